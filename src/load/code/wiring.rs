//! A function's settings, as the machine takes them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::source::{Partial, Reference, TableAttribute, Text};

/// The setting that holds the table of an AppSync resolver.
pub const DATA_SOURCE: &str = "";
/// Starts a text that stands for a table, and parts its stack from its id. No name has it.
const MARK: char = '\u{1}';

type Values = Vec<Partial<Reference>>;

/// The stack and the id of the table that a text stands for.
pub fn table_of(text: &str) -> Option<(&Path, &str)> {
    let mut parts = text.split(MARK).skip(1);
    Some((Path::new(parts.next()?), parts.next()?))
}

fn setting(mut values: Values) -> Setting {
    if values.len() > 1 {
        values.retain(|it| !it.pieces().is_empty());
    }
    let [value] = values.as_slice() else { return Setting::Unknown(Text::default()) };
    let text = value.fill(|hole| match hole {
        Reference::Table { stack, id, attribute: TableAttribute::Name | TableAttribute::Arn } => {
            Partial::literal(format!("{MARK}{}{MARK}{id}{MARK}", stack.path().display()))
        }
        _ => Partial::hole(hole.clone()),
    });
    match text.to_string() {
        whole if whole.contains(MARK) || text.as_literal().is_some() => {
            Setting::Known(whole.into())
        }
        whole => Setting::Unknown(whole.into()),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Known(Text),
    /// With the names of what it is made from.
    Unknown(Text),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment(Arc<BTreeMap<Text, Setting>>);

impl Environment {
    pub fn new(mut settings: BTreeMap<Text, Values>, data_source: Option<Values>) -> Self {
        settings.extend(data_source.map(|it| (DATA_SOURCE.into(), it)));
        Self(Arc::new(settings.into_iter().map(|(name, values)| (name, setting(values))).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Text, &Setting)> {
        self.0.iter()
    }

    /// The settings of both, of which one that they give differently is unknown.
    pub fn agreed_with(mut self, other: &Self) -> Self {
        for (name, setting) in other.iter() {
            match self.get(name) {
                Some(own) if own == setting => {}
                Some(_) => {
                    _ = Arc::make_mut(&mut self.0)
                        .insert(name.clone(), Setting::Unknown(Text::default()))
                }
                None => _ = Arc::make_mut(&mut self.0).insert(name.clone(), setting.clone()),
            }
        }
        self
    }
}
