//! One run of the user's code: its requests, with made-up inputs and with what its read returned.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::sandbox::TestTable;
use super::satisfy::{converted, shifted};
use crate::engine::{
    Condition, Get, Item, Operand, Path, Read, Request, Scalar, ScalarType, SetValue, UpdateAction,
    UpdateOperand, Value, Write, WriteAction,
};
use crate::interpret::{Data, DataKind, Kind, Meaning, Unknown};
use crate::model::{
    self, Action, Design, Expressions, Fact, Found, Occurrence, Operation, Step, Table,
};
use crate::source::{Piece, Text};

/// Stands for a `Limit` that the code works out.
const STAND_IN_LIMIT: u64 = 10;

#[derive(Clone)]
pub(super) struct Run<'a> {
    pub test_table: &'a TestTable<'a>,
    /// Tells this run's inputs from those of another.
    pub serial: u64,
    /// The inputs that are the same in every run.
    pub shared: FxHashSet<u64>,
    /// The position of its read, and the item that came back.
    pub seen: Option<(usize, Item)>,
    /// A key attribute that is sent with this value, whatever its type should be.
    pub verbatim: Option<(Text, Value)>,
}

/// The design itself or, where the table is not known, one with the key that a request implies.
pub(super) fn fitted<'d>(design: &'d Design, request: &model::Request) -> Cow<'d, Design> {
    let is_get = request.operation() == Some(Operation::Get);
    let mut names: Vec<_> =
        request.key.iter().map(|(name, _)| name).chain(&request.ranged).collect();
    names.retain(|it| !it.is_empty());
    if !design.table.is_stand_in || !(is_get || request.operation() == Some(Operation::Query)) {
        return Cow::Borrowed(design);
    }
    let mut table = Table::clone(&design.table);
    for ((element, definition), name) in
        table.key.items.iter_mut().zip(&mut table.attributes.items).zip(&names)
    {
        element.name = Fact::known(Text::clone(name), &element.name.span);
        definition.name = element.name.clone();
    }
    if is_get && names.len() == 1 {
        table.key.items.truncate(1);
        table.attributes.items.truncate(1);
    }
    Cow::Owned(Design::new(Arc::new(table)))
}

impl<'a> Run<'a> {
    pub fn new(test_table: &'a TestTable<'a>) -> Self {
        Self { test_table, serial: 1, shared: FxHashSet::default(), seen: None, verbatim: None }
    }

    /// Makes the inputs in some values the same in every run. A clock or a new id never is.
    pub fn share<'d>(&mut self, values: impl IntoIterator<Item = &'d Data>) {
        let inputs = values.into_iter().flat_map(Data::unknowns);
        let repeatable = inputs.filter(|it| it.facts.meaning == Meaning::Plain);
        self.shared.extend(repeatable.map(|it| it.id));
    }

    /// Another run of the same code.
    pub fn nth(&self, serial: u64) -> Self {
        Self { serial, ..self.clone() }
    }

    /// The run as it makes one member of a batch, each of which has a partition of its own.
    pub fn member(&self, serial: u64) -> Self {
        let own = |it: &crate::engine::KeyAttribute| {
            (it.name.clone(), converted(Value::number(serial), it.kind))
        };
        Self { verbatim: self.test_table.schema.key.partition.first().map(own), ..self.nth(serial) }
    }

    fn unknown(&self, it: &Unknown) -> Value {
        let found = self.seen.as_ref().and_then(|(at, item)| {
            let own = it.sources.iter().filter(|it| it.event == *at);
            own.filter_map(|it| Found::at(&it.path)?.attribute()).find_map(|name| item.get(name))
        });
        if let Some(value) = found {
            return if it.is_source { value.clone() } else { shifted(value, self.serial) };
        }
        let is_shared = self.shared.contains(&it.id) || it.setting.is_some();
        let number = (it.id % 99_991 + 1) * 100 + if is_shared { 0 } else { self.serial };
        match it.facts.kind {
            Kind::Number | Kind::Float => Value::number(number),
            _ => Value::string(format!("value-{number}")),
        }
    }

    pub fn value(&self, data: &Data) -> Value {
        match &data.kind {
            DataKind::Undefined | DataKind::Null => Value::Null,
            DataKind::Bool(flag) => Value::Bool(*flag),
            DataKind::Number(it) => {
                converted(Value::string(it.value.to_string()), ScalarType::Number)
            }
            DataKind::Unknown(it) => self.unknown(it),
            DataKind::Text(text) => {
                let spell = |piece: &Piece<Arc<Unknown>>| match piece {
                    Piece::Literal(text) => text.to_string(),
                    Piece::Hole(it) => super::satisfy::spelling(&self.unknown(it)),
                };
                Value::string(text.pieces().iter().map(spell).collect::<String>())
            }
            DataKind::List(all) | DataKind::Set(all) => {
                Value::List(all.iter().map(|it| self.value(&it.data)).collect())
            }
            DataKind::Map(map) => {
                let named = map.entries.iter().map(|(name, it)| (name.clone(), self.value(it)));
                let rest = map.rest.iter().map(|it| ("rest".into(), self.unknown(it)));
                Value::Map(named.chain(rest).collect())
            }
            // Of a value and its default, the value says more.
            DataKind::OneOf(all) => {
                let rank = |it: &&Data| (it.sources().len(), it.unknowns().len(), !it.is_nothing());
                all.iter().max_by_key(rank).map_or(Value::Null, |it| self.value(it))
            }
        }
    }

    /// A value as an attribute can hold it.
    pub fn typed(&self, attribute: &str, value: Value) -> Value {
        let key = self.test_table.schema.key_attributes().find(|it| it.name == attribute);
        match (&self.verbatim, key) {
            (Some((name, given)), _) if name == attribute => given.clone(),
            (_, Some(key)) => converted(value, key.kind),
            _ => value,
        }
    }

    /// Gives an item each attribute of some that it lacks.
    pub fn fill<'n>(&self, item: &mut Item, names: impl IntoIterator<Item = &'n Text>) {
        for name in names {
            item.entry(name.clone())
                .or_insert_with(|| self.typed(name, Value::number(self.serial)));
        }
    }

    /// Gives an item the keys that put it into the table and its indexes.
    pub fn fill_keys(&self, item: &mut Item) {
        self.fill(item, self.test_table.schema.key_attributes().map(|it| &it.name));
    }

    fn placeholder(&self, request: &model::Request, marker: &Value, path: &Path) -> Value {
        let given = match marker.as_scalar() {
            Some(Scalar::String(name)) => request.placeholder(name),
            _ => None,
        };
        self.typed(&path.attribute, self.value(given.map_or(&Data::unknown(), model::plain)))
    }

    pub fn condition(&self, request: &model::Request, it: &Condition) -> Condition {
        let inner = |it: &Condition| Box::new(self.condition(request, it));
        let operand = |operand: &Operand| match (operand, it.paths().first()) {
            (Operand::Value(marker), Some(path)) => {
                Operand::Value(self.placeholder(request, marker, path))
            }
            _ => operand.clone(),
        };
        match it {
            Condition::And(a, b) => Condition::And(inner(a), inner(b)),
            Condition::Or(a, b) => Condition::Or(inner(a), inner(b)),
            Condition::Not(a) => Condition::Not(inner(a)),
            Condition::Compare(a, how, b) => Condition::Compare(operand(a), *how, operand(b)),
            Condition::Between(a, low, high) => {
                let mut bounds = [operand(low), operand(high)];
                // Made-up bounds come in any order.
                bounds.sort_by_key(|it| match it {
                    Operand::Value(value) => value.as_scalar().cloned(),
                    _ => None,
                });
                let [low, high] = bounds;
                Condition::Between(operand(a), low, high)
            }
            Condition::In(a, all) => Condition::In(operand(a), all.iter().map(operand).collect()),
            Condition::BeginsWith(a, b) => Condition::BeginsWith(operand(a), operand(b)),
            Condition::Contains(a, b) => Condition::Contains(operand(a), operand(b)),
            Condition::HasType(path, code) => Condition::HasType(path.clone(), operand(code)),
            Condition::Exists(_) | Condition::NotExists(_) => it.clone(),
        }
    }

    /// The attributes that a request names, over those of the item that it takes the rest from.
    pub fn attributes(&self, request: &model::Request) -> Item {
        let mut item = Item::new();
        for (name, value) in &request.key {
            match &self.seen {
                _ if !name.is_empty() => {
                    item.insert(name.clone(), self.typed(name, self.value(value)));
                }
                Some((at, seen)) if value.sources().iter().any(|it| it.event == *at) => {
                    item = seen.clone().into_iter().chain(item).collect();
                }
                _ => {}
            }
        }
        self.fill(&mut item, self.test_table.schema.key.attributes().map(|it| &it.name));
        item
    }

    /// A get, or else a read of one page.
    pub fn read(&self, step: &Step, request: &model::Request) -> Option<Request> {
        if request.operation() != Some(Operation::Get) {
            return self.page(step, request).map(Request::from);
        }
        Some(Request::Get(self.get(request, step.consistent)))
    }

    pub fn get(&self, request: &model::Request, consistent: bool) -> Get {
        let key = self.test_table.key_of(&self.attributes(request));
        Get { table: self.test_table.schema.name.clone(), key, consistent, projection: None }
    }

    /// A Query or a Scan. A key condition that is not known is taken to name a partition.
    pub fn page(&self, step: &Step, request: &model::Request) -> Option<Read> {
        let key = self.test_table.key(step.index_name())?;
        let known = |it: &Option<crate::source::Located<Condition>>| {
            let it =
                it.as_ref().filter(|it| it.value.paths().into_iter().all(Expressions::is_named));
            it.map(|it| self.condition(request, &it.value))
        };
        let partition = || {
            let mut item = self.attributes(request);
            self.fill_keys(&mut item);
            let values = key.partition.iter().filter_map(|it| item.remove_entry(&it.name));
            Condition::all(values.map(|(name, value)| Condition::equals(name, value)))
        };
        let limit = request.fields.get("Limit").map(|it| match &it.kind {
            DataKind::Number(number) => (number.value as u64).max(1),
            _ => STAND_IN_LIMIT,
        });
        let is_query = request.operation() == Some(Operation::Query);
        Some(Read {
            table: self.test_table.schema.name.clone(),
            index: step.index_name().and_then(|it| Some(self.test_table.index(it)?.name.clone())),
            key_condition: known(&request.expressions.key_condition)
                .or_else(partition)
                .filter(|_| is_query),
            filter: known(&request.expressions.filter),
            consistent: step.consistent,
            descending: request.fields.get("ScanIndexForward").and_then(Data::as_bool)
                == Some(false),
            limit,
            ..Read::default()
        })
    }

    pub fn write(&self, request: &model::Request) -> Option<Write> {
        let item = self.attributes(request);
        let key = self.test_table.key_of(&item);
        let action = match request.action {
            Action::Known(Operation::Put) => WriteAction::Put(item),
            Action::Known(Operation::Update) => {
                WriteAction::Update { key, actions: self.actions(request) }
            }
            Action::Known(Operation::Delete) => WriteAction::Delete { key },
            Action::Check => WriteAction::Check { key },
            _ => return None,
        };
        let condition = request.expressions.condition.as_ref();
        let condition = condition.map(|it| self.condition(request, &it.value));
        Some(Write { condition, ..self.test_table.write(action) })
    }

    /// A write, first, and the members of its transaction that have a condition.
    pub fn writes(&self, it: &Occurrence) -> Option<Vec<Write>> {
        let mut writes = vec![self.write(&it.request)?];
        let others = it.members().filter(|other| {
            !Arc::ptr_eq(other, &it.request) && other.expressions.condition.is_some()
        });
        for other in others {
            let other = self.write(other)?;
            let key = |it: &Write| self.test_table.key_of(it.action.target());
            writes.extend(writes.iter().all(|it| key(it) != key(&other)).then_some(other));
        }
        Some(writes)
    }

    /// An update's actions. One that needs more of the stored item than its type sets the attribute.
    fn actions(&self, request: &model::Request) -> Vec<UpdateAction> {
        let assigned = request
            .assigned
            .iter()
            .map(|(name, it)| UpdateAction::set(name.clone(), self.typed(name, self.value(it))));
        let written = request.expressions.update.iter().flat_map(|it| &it.value);
        let others = written.filter(|it| Expressions::is_named(it.path())).map(|action| {
            let (path, name) = (action.path(), &action.path().attribute);
            let number =
                |marker| converted(self.placeholder(request, marker, path), ScalarType::Number);
            match action {
                UpdateAction::Remove(_) if path.nested.is_empty() => action.clone(),
                UpdateAction::Add(_, marker)
                | UpdateAction::Set(_, SetValue::Plus(_, UpdateOperand::Value(marker)))
                    if path.nested.is_empty() =>
                {
                    UpdateAction::Add(path.clone(), number(marker))
                }
                _ => UpdateAction::set(
                    name.clone(),
                    self.typed(name, Value::number(self.serial + 10)),
                ),
            }
        });
        let mut named = FxHashSet::default();
        let is_allowed = |it: &UpdateAction| {
            let name = &it.path().attribute;
            !self.test_table.schema.key.contains(name) && named.insert(name.clone())
        };
        assigned.chain(others).filter(is_allowed).collect()
    }
}

/// Some writes that succeed or fail together.
pub(super) fn together(mut writes: Vec<Write>) -> Request {
    match writes.len() {
        1 => writes.swap_remove(0).into(),
        _ => Request::TransactWrite(writes),
    }
}
