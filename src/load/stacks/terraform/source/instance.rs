//! A root module in one environment, and the instances of the modules that it calls.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::evaluate::Bindings;
use super::module::{Contents, Module};
use super::modules::Modules;
use super::syntax::Block;
use super::value::Value;
use super::variables::Variables;
use crate::load::Context;
use crate::source::{Stack, Text};

pub(super) struct Configuration<'a> {
    pub directory: &'a Path,
    pub stack: Stack,
    pub context: &'a Context<'a>,
    pub modules: &'a Modules<'a>,
    pub variables: &'a Variables,
    pub budget: Budget,
    pub depth: Cell<usize>,
    /// How often a root variable's empty default has been read. Such a default is often there only
    /// to be overridden.
    pub empty_defaults_used: Cell<usize>,
}

/// One module, as called once.
pub(super) struct Instance<'c> {
    pub contents: Contents<'c>,
    pub call: Option<Call<'c>>,
    /// As in `module.tables["orders"].`; empty for the root.
    prefix: String,
    /// Each value that has been worked out, and whether it rests on an empty default.
    pub memory: RefCell<FxHashMap<[Text; 3], (Value, bool)>>,
}

pub(super) struct Call<'c> {
    pub parent: Rc<Instance<'c>>,
    pub block: Block,
    pub bindings: Bindings,
    doubt: Option<Value>,
}

/// One of the instances that `count` or `for_each` makes of a block.
#[derive(Default)]
pub(super) struct Repetition {
    pub key: Option<Value>,
    pub bindings: Bindings,
    /// The `count` or the key, if that is unknown, so that the instance may not exist.
    pub doubt: Option<Value>,
}

impl<'c> Instance<'c> {
    pub fn root(module: &'c Module) -> Rc<Self> {
        Rc::new(Self {
            contents: Contents::new(module),
            call: None,
            prefix: String::new(),
            memory: RefCell::default(),
        })
    }

    pub fn called(
        parent: &Rc<Self>,
        block: &Block,
        module: &'c Module,
        repetition: Repetition,
    ) -> Rc<Self> {
        let prefix = parent.address(&format!("module.{}", block.label(0)), &repetition) + ".";
        let call = Call {
            parent: Rc::clone(parent),
            block: block.clone(),
            bindings: repetition.bindings,
            doubt: repetition.doubt,
        };
        Rc::new(Self {
            contents: Contents::new(module),
            call: Some(call),
            prefix,
            memory: RefCell::default(),
        })
    }

    /// The module that a Terragrunt unit applies, whose addresses are those of a root.
    pub fn applied(
        unit: &Rc<Self>,
        block: Block,
        module: &'c Module,
        bindings: Bindings,
    ) -> Rc<Self> {
        Rc::new(Self {
            contents: Contents::new(module),
            call: Some(Call { parent: Rc::clone(unit), block, bindings, doubt: None }),
            prefix: String::new(),
            memory: RefCell::default(),
        })
    }

    pub fn address(&self, name: &str, repetition: &Repetition) -> String {
        let key = repetition.key.as_ref().map(instance_key);
        format!("{}{name}{}", self.prefix, key.unwrap_or_default())
    }

    /// The unknown `count` or key of a call that leads here.
    pub fn doubt(&self) -> Option<Value> {
        self.calls().find_map(|call| call.doubt.clone())
    }

    /// Whether this module, or one that calls it, is the one in a directory.
    pub fn is_within(&self, directory: &Path) -> bool {
        let mut chain = std::iter::once(self).chain(self.calls().map(|call| call.parent.as_ref()));
        chain.any(|it| it.contents.module.directory == directory)
    }

    /// The calls that lead here, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Call<'c>> {
        std::iter::successors(self.call.as_ref(), |call| call.parent.call.as_ref())
    }
}

impl<'a> Configuration<'a> {
    pub fn new(modules: &'a Modules<'a>, variables: &'a Variables) -> Self {
        Self {
            directory: modules.directory,
            stack: Stack::Module(modules.directory.into()),
            context: modules.context,
            modules,
            variables,
            budget: Budget::default(),
            depth: Cell::new(0),
            empty_defaults_used: Cell::new(0),
        }
    }
}

/// The part of an address that tells instances apart, as in `[0]` or `["orders"]`.
pub(super) fn instance_key(key: &Value) -> String {
    match (key.as_number(), key.as_str()) {
        (Some(position), _) => format!("[{position}]"),
        (_, Some(text)) => format!("[{}]", serde_json::Value::from(text)),
        _ => "[?]".to_owned(),
    }
}
