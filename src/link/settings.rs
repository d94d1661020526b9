//! Follows a setting through outputs, exports and stored parameters to the tables that it names.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsStr;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::model::{Deployment, Function, Table};
use crate::source::{Partial, Piece, Reference, Stack, TableAttribute, Text, distance};

/// How many references are followed for one value.
const MAX_STEPS: usize = 200;
/// A value with more alternatives than this is left as it was written.
const MAX_ALTERNATIVES: usize = 16;

/// How many letters of a partly known name make a match with a whole one more than chance.
const MIN_CONSTANT: usize = 6;

type Value = Partial<Reference>;

/// Each setting with the values that it can have. The empty text stands for no value.
pub type Settings = BTreeMap<Text, Vec<Value>>;

#[derive(Default)]
pub struct Linker<'a> {
    deployments: FxHashMap<&'a Stack, &'a Deployment>,
    by_file_name: FxHashMap<&'a OsStr, Vec<&'a Deployment>>,
    by_id: FxHashMap<(&'a Stack, &'a str), &'a Table>,
    /// By root stack, and by the name in any environment.
    by_name: FxHashMap<(&'a Stack, Value), Vec<&'a Table>>,
    exports: FxHashMap<ExportKey, Vec<(&'a Stack, &'a Value)>>,
    steps: Cell<usize>,
}

/// Stacks name their inputs differently, so an export goes by what is constant in its name.
#[derive(PartialEq, Eq, Hash)]
enum ExportKey {
    Import(Partial<()>),
    Stored(Partial<()>),
}

impl ExportKey {
    fn of(reference: &Reference) -> Option<Self> {
        match reference {
            Reference::Import(name) if name.as_hole().is_none() => {
                Some(Self::Import(name.outline()))
            }
            Reference::Stored(name) if name.as_hole().is_none() => {
                Some(Self::Stored(name.outline()))
            }
            _ => None,
        }
    }

    /// Whether one name is whole, and the other has enough that is constant and agrees with it.
    fn may_equal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Import(a), Self::Import(b)) | (Self::Stored(a), Self::Stored(b)) => {
                let is_telling = |it: &Partial<()>| {
                    it.prefix()
                        .chars()
                        .chain(it.suffix().chars())
                        .filter(|it| it.is_alphanumeric())
                        .count()
                        >= MIN_CONSTANT
                };
                (a.as_literal().is_some() || b.as_literal().is_some())
                    && is_telling(a)
                    && is_telling(b)
                    && a.may_equal(b)
            }
            _ => false,
        }
    }
}

impl<'a> Linker<'a> {
    /// Takes root deployments.
    pub fn new(roots: impl IntoIterator<Item = &'a Deployment>) -> Self {
        let mut linker = Self::default();
        for root in roots {
            linker
                .by_file_name
                .entry(root.stack.path().file_name().unwrap_or_default())
                .or_default()
                .push(root);
            root.with_descendants().into_iter().for_each(|it| linker.add(it));
        }
        linker
    }

    fn add(&mut self, deployment: &'a Deployment) {
        self.deployments.insert(&deployment.stack, deployment);
        for definition in &deployment.tables {
            let table = &*definition.table;
            self.by_id.insert((&table.stack, &table.id), table);
            let names: IndexSet<_> =
                definition.branches().filter_map(|it| it.full_name()).collect();
            for name in names {
                self.by_name.entry((table.stack.root(), name)).or_default().push(table);
            }
        }
        for (name, value) in &deployment.exports {
            if let Some(key) = ExportKey::of(name) {
                self.exports.entry(key).or_default().push((&deployment.stack, value));
            }
        }
    }

    pub fn settings(&self, function: &Function, stack: &'a Stack) -> Settings {
        let settings = function.settings.iter().rev();
        settings.map(|it| (it.name.clone(), self.resolve(&it.value, stack))).collect()
    }

    /// What a value in a stack can be, with a `Reference::Table` for each table's name or ARN.
    pub fn resolve(&self, value: &Value, stack: &'a Stack) -> Vec<Value> {
        self.steps.set(0);
        self.expand(value, stack)
    }

    fn expand(&self, value: &Value, stack: &'a Stack) -> Vec<Value> {
        let mut texts = vec![Value::default()];
        for piece in value.pieces() {
            let endings = match piece {
                Piece::Hole(reference) => self.follow(reference, stack),
                Piece::Literal(_) => None,
            };
            let endings = endings
                .filter(|it| (1..=MAX_ALTERNATIVES / texts.len()).contains(&it.len()))
                .unwrap_or_else(|| vec![[piece.clone()].into_iter().collect()]);
            if let [ending] = endings.as_slice() {
                texts.iter_mut().for_each(|it| it.extend(ending.clone()));
            } else {
                let pairs = texts
                    .iter()
                    .flat_map(|start| endings.iter().map(move |end| [start.clone(), end.clone()]));
                texts = pairs.map(|pair| Partial::join(pair, "")).collect();
            }
        }
        let named = texts
            .into_iter()
            .flat_map(|it| self.tables_named(&it, stack).unwrap_or_else(|| vec![it]));
        named.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// `None` if nothing more is known of the reference.
    fn follow(&self, reference: &Reference, from: &'a Stack) -> Option<Vec<Value>> {
        self.steps.set(Some(self.steps.get() + 1).filter(|it| *it <= MAX_STEPS)?);
        match reference {
            Reference::Resource { stack, id, attribute } => {
                let attribute = match attribute.as_deref() {
                    None | Some("TableName") => TableAttribute::Name,
                    Some("Arn" | "TableArn") => TableAttribute::Arn,
                    Some("StreamArn" | "TableStreamArn") => TableAttribute::StreamArn,
                    Some(_) => return None,
                };
                Some(vec![refer_to(self.by_id.get(&(stack, id.as_str()))?, attribute)])
            }
            Reference::Output { stack, name } => {
                let child = self.deployed_as(stack)?;
                Some(
                    self.expand(
                        &child.outputs.iter().find(|it| it.name == *name)?.value,
                        &child.stack,
                    ),
                )
            }
            Reference::Import(_) | Reference::Stored(_) => {
                self.imported(&ExportKey::of(reference)?, from)
            }
            Reference::NameInArn(arn) => {
                let name = |arn: Value| match arn.as_hole()? {
                    Reference::Table { stack, id, attribute }
                        if *attribute != TableAttribute::Name =>
                    {
                        Some(refer_to(self.by_id.get(&(stack, id.as_str()))?, TableAttribute::Name))
                    }
                    _ => None,
                };
                self.expand(arn, from).into_iter().map(name).collect()
            }
            Reference::OneOf(values) => {
                Some(values.iter().flat_map(|it| self.expand(it, from)).collect())
            }
            Reference::Table { .. } | Reference::Input(_) | Reference::Opaque(_) => None,
        }
    }

    /// A nested stack whose template was not found is the project's only one of that file name.
    fn deployed_as(&self, stack: &Stack) -> Option<&'a Deployment> {
        let child = *self.deployments.get(stack)?;
        match self.by_file_name.get(child.stack.path().as_os_str()).map(Vec::as_slice) {
            Some([only]) => Some(only),
            _ => Some(child),
        }
    }

    /// The value that the nearest stacks export under a name, if they agree on it.
    fn imported(&self, key: &ExportKey, from: &Stack) -> Option<Vec<Value>> {
        let mut exports: Vec<_> = match self.exports.get(key) {
            Some(exact) => exact.iter().collect(),
            None => self
                .exports
                .iter()
                .filter(|(it, _)| it.may_equal(key))
                .flat_map(|it| it.1)
                .collect(),
        };
        // A stack cannot import what it exports.
        exports.retain(|(other, _)| *other != from || matches!(key, ExportKey::Stored(_)));
        let distance = |other: &Stack| distance(from.path(), other.path());
        let nearest = exports.iter().map(|(other, _)| distance(other)).min()?;
        let nearest = exports.iter().filter(|(other, _)| distance(other) == nearest);
        let mut values = nearest.map(|(other, value)| self.expand(value, other));
        values.next().filter(|first| values.all(|it| it == *first))
    }

    /// The tables of the same root stack whose name or ARN a text spells out.
    fn tables_named(&self, text: &Value, stack: &'a Stack) -> Option<Vec<Value>> {
        let named = |name: &Value| match name.as_hole() {
            Some(Reference::Table { stack, id, attribute: TableAttribute::Name }) => {
                Some(vec![*self.by_id.get(&(stack, id.as_str()))?])
            }
            _ => self.by_name.get(&(stack.root(), name.clone())).cloned(),
        };
        let Some((_, path)) = text.split_once(":table/") else {
            return Some(
                named(text)?.into_iter().map(|it| refer_to(it, TableAttribute::Name)).collect(),
            );
        };
        let (name, rest) =
            path.split_once("/").map_or((path, None), |(name, rest)| (name, Some(rest)));
        let arn = |table| {
            Partial::join(
                [refer_to(table, TableAttribute::Arn)].into_iter().chain(rest.clone()),
                "/",
            )
        };
        Some(named(&name)?.into_iter().map(arn).collect())
    }
}

fn refer_to(table: &Table, attribute: TableAttribute) -> Value {
    Partial::hole(Reference::Table { stack: table.stack.clone(), id: table.id.clone(), attribute })
}
