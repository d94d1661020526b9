//! Follows a setting through parameters, outputs and exports to the table that it names.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Environment, Setting, Settings, Wiring};
use crate::load::next_reference;
use crate::model::{Definition, Table};
use crate::source::{Text, distance};

/// How many references are followed for one setting.
const MAX_STEPS: usize = 200;
/// Starts a text that stands for a table, and parts its stack from its id. No name has it.
const MARK: char = '\u{1}';

/// The stack and the id of the table that a text stands for.
pub fn table_of(text: &str) -> Option<(&Path, &str)> {
    let mut parts = text.split(MARK).skip(1);
    Some((Path::new(parts.next()?), parts.next()?))
}

fn standing_for(table: &Table) -> String {
    format!("{MARK}{}{MARK}{}{MARK}", table.stack.path().display(), table.id)
}

pub struct Linker<'a> {
    wirings: FxHashMap<&'a Path, &'a Wiring>,
    /// By stack, and by id or name.
    tables: FxHashMap<(&'a Path, &'a str), &'a Table>,
    parents: FxHashMap<&'a Path, Vec<(&'a Path, &'a Settings)>>,
    /// By what is constant in their names.
    published: FxHashMap<String, Vec<(&'a Path, &'a Text)>>,
    steps: Cell<usize>,
}

fn find<'a>(settings: &'a Settings, name: &str) -> Option<&'a Text> {
    settings.iter().find(|(known, _)| known == name).map(|(_, value)| value)
}

/// A text without its references.
fn skeleton(mut text: &str) -> String {
    let mut constant = String::new();
    while let Some((before, _, after)) = next_reference(text) {
        constant.extend([before, "*"]);
        text = after;
    }
    constant + text
}

impl<'a> Linker<'a> {
    pub fn new(wirings: &[(&'a Path, &'a Wiring)], definitions: &[&'a Definition]) -> Self {
        let mut linker = Self {
            wirings: wirings.iter().copied().collect(),
            tables: FxHashMap::default(),
            parents: FxHashMap::default(),
            published: FxHashMap::default(),
            steps: Cell::new(0),
        };
        for table in definitions.iter().map(|it| Arc::as_ref(&it.table)) {
            let names = [Some(table.id.as_str()), table.name.as_str()].into_iter().flatten();
            linker.tables.extend(names.map(|name| ((table.stack.path(), name), table)));
        }
        for (stack, wiring) in wirings {
            wiring.children.iter().for_each(|child| {
                linker.parents.entry(&child.path).or_default().push((stack, &child.parameters))
            });
        }
        for (stack, wiring) in wirings {
            for (name, value) in &wiring.published {
                // Two stacks may fill in one name from parameters that have other defaults.
                let forms: indexmap::IndexSet<_> =
                    [skeleton(&linker.follow(name, stack)), skeleton(name)].into();
                forms.into_iter().for_each(|form| {
                    linker.published.entry(form).or_default().push((stack, value))
                });
            }
        }
        linker
    }

    pub fn environment(&self, settings: &Settings, stack: &'a Path) -> Environment {
        Environment(Arc::new(
            settings
                .iter()
                .rev()
                .map(|(name, text)| (name.clone(), self.setting(text, stack)))
                .collect(),
        ))
    }

    fn setting(&self, written: &str, stack: &'a Path) -> Setting {
        let text = self.follow(written, stack);
        let names = self.wirings.get(stack).into_iter().flat_map(|it| &it.table_names);
        let named = || {
            names
                .clone()
                .find(|(name, _)| {
                    name == written || (text.contains("${") && self.follow(name, stack) == text)
                })
                .map(|(_, id)| id.as_str())
        };
        let literal = text.rsplit(":table/").next().unwrap_or_default();
        let table = self
            .tables
            .get(&(stack, literal))
            .filter(|it| it.name.is(literal))
            .or_else(|| self.tables.get(&(stack, named()?)));
        match table {
            Some(table) => Setting::Known(standing_for(table).into()),
            None if text.contains(MARK) || !text.contains("${") => Setting::Known(text.into()),
            None => Setting::Unknown(text.into()),
        }
    }

    fn follow(&self, text: &str, stack: &'a Path) -> String {
        self.steps.set(0);
        self.expand(text, stack)
    }

    fn expand(&self, mut text: &str, stack: &'a Path) -> String {
        let mut expanded = String::new();
        while let Some((before, reference, after)) = next_reference(text) {
            expanded.push_str(before);
            expanded.push_str(
                &self.reference(reference, stack).unwrap_or_else(|| format!("${{{reference}}}")),
            );
            text = after;
        }
        expanded + text
    }

    fn reference(&self, reference: &str, stack: &'a Path) -> Option<String> {
        self.steps.set(Some(self.steps.get() + 1).filter(|it| *it <= MAX_STEPS)?);
        if reference.starts_with("import:") || reference.starts_with("ssm:") {
            let publishers = self
                .published
                .get(&skeleton(&self.expand(reference, stack)))
                .or_else(|| self.published.get(&skeleton(reference)))?;
            let nearest = publishers.iter().map(|(other, _)| distance(stack, other)).min()?;
            let mut values = publishers
                .iter()
                .filter(|(other, _)| distance(stack, other) == nearest)
                .map(|(other, value)| self.expand(value, other));
            return values.next().filter(|first| values.all(|it| it == *first));
        }
        let (id, attribute) = reference.split_once('.').unwrap_or((reference, ""));
        let is_identity = matches!(attribute, "" | "Arn" | "TableName");
        if let Some(table) = self
            .tables
            .get(&(stack, reference))
            .or(self.tables.get(&(stack, id)).filter(|_| is_identity))
            .filter(|it| it.id == reference || it.id == id)
        {
            return Some(standing_for(table));
        }
        let wiring = self.wirings.get(stack)?;
        if let Some(output) = attribute.strip_prefix("Outputs.") {
            let (path, child) = self
                .wirings
                .get_key_value(wiring.children.iter().find(|it| it.id == id)?.path.as_path())?;
            return Some(self.expand(find(&child.outputs, output)?, path));
        }
        let passed =
            self.parents.get(stack).into_iter().flatten().filter_map(|(parent, parameters)| {
                Some(self.expand(find(parameters, reference)?, parent))
            });
        match passed.collect::<indexmap::IndexSet<_>>() {
            values if values.is_empty() => {
                Some(self.expand(find(&wiring.defaults, reference)?, stack))
            }
            mut values => values.pop().filter(|_| values.is_empty()),
        }
    }
}
