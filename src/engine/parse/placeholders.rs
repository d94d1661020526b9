//! What `#name` and `:value` stand for.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{Name, Value};

/// Resolves placeholders, which are given with their `#` or `:`. `None` means undefined.
pub trait Placeholders {
    fn name(&mut self, placeholder: &str) -> Option<Name>;
    fn value(&mut self, placeholder: &str) -> Option<Value>;
}

/// A request's `ExpressionAttributeNames` and `ExpressionAttributeValues`, which all of its
/// expressions share.
#[derive(Debug, Default)]
pub struct Bindings {
    names: BTreeMap<Name, Name>,
    values: BTreeMap<Name, Value>,
    used: BTreeSet<Name>,
}

impl Bindings {
    pub fn new(names: BTreeMap<Name, Name>, values: BTreeMap<Name, Value>) -> Self {
        Self { names, values, used: BTreeSet::new() }
    }

    /// The placeholders that no expression has asked for. DynamoDB refuses a request with any.
    pub fn unused(&self) -> impl Iterator<Item = &Name> {
        let is_used = |placeholder: &Name, sigil| {
            placeholder.starts_with(sigil) && self.used.contains(placeholder)
        };
        let names = self.names.keys().filter(move |it| !is_used(it, '#'));
        names.chain(self.values.keys().filter(move |it| !is_used(it, ':')))
    }
}

impl Placeholders for Bindings {
    fn name(&mut self, placeholder: &str) -> Option<Name> {
        self.used.insert(placeholder.into());
        self.names.get(placeholder).cloned()
    }

    fn value(&mut self, placeholder: &str) -> Option<Value> {
        self.used.insert(placeholder.into());
        self.values.get(placeholder).cloned()
    }
}
