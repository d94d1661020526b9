//! One run of the user's code: its requests, with made-up inputs and with what its read returned.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::sample;
use super::sandbox::TestTable;
use super::satisfy::{converted, shifted, spelling};
use crate::engine::{
    Condition, Get, Item, KeySchema, Operand, Path, Read, Request, START_SECOND, Scalar,
    ScalarType, SetValue, UpdateAction, UpdateOperand, Value, Write, WriteAction,
};
use crate::interpret::{Data, DataKind, Kind, Meaning, Unknown};
use crate::model::{
    self, Action, DAY_SECONDS, Design, Expressions, Fact, Found, Given, Occurrence, Operation,
    Step, Table,
};
use crate::source::{Piece, Text};

/// Stands for a `Limit` that the code works out.
const STAND_IN_LIMIT: u64 = 10;
/// Stands for a day of which it is not known how far back it lies.
const SOME_DAY_OFFSET: f64 = -30.0 * DAY_SECONDS;
const MAX_PADDING: usize = 64;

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
    pub inputs: Inputs,
}

/// The values of inputs, other than times.
#[derive(Clone, Copy)]
pub(super) enum Inputs {
    /// Each has its own.
    Distinct,
    /// Each is 1, so that requests from different functions meet.
    Alike,
    /// The same, but the input with this id is this number.
    AlikeBut(u64, u64),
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
        Self {
            test_table,
            serial: 1,
            shared: FxHashSet::default(),
            seen: None,
            verbatim: None,
            inputs: Inputs::Distinct,
        }
    }

    pub fn alike(test_table: &'a TestTable<'a>) -> Self {
        Self { inputs: Inputs::Alike, ..Self::new(test_table) }
    }

    /// The run in which one input is a number, and all others are 1.
    pub fn with(&self, input: u64, number: u64) -> Self {
        Self { inputs: Inputs::AlikeBut(input, number), ..self.clone() }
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
        let serial = if is_shared { 1 } else { self.serial };
        // The first run is at the start of the virtual clock, and each other a second later.
        let second =
            |offset: Option<f64>| START_SECOND as f64 + offset.unwrap_or(0.0) + serial as f64 - 1.0;
        let moment = |offset, format| Value::string(sample::moment(second(offset) as i64, format));
        let (number, word) = match self.inputs {
            Inputs::Distinct => ((it.id % 99_991 + 1) * 100 + serial, "value-"),
            Inputs::AlikeBut(input, number) if input == it.id => (number, ""),
            Inputs::Alike | Inputs::AlikeBut(..) => (1, ""),
        };
        match (it.facts.meaning, it.facts.kind, it.facts.width.min(MAX_PADDING)) {
            (Meaning::Clock { ticks_per_second, offset }, ..) => {
                Value::number((second(offset) * ticks_per_second).round() as u64)
            }
            (Meaning::Instant { offset }, ..) => moment(offset, sample::DEFAULT_FORMAT),
            (Meaning::Day { offset }, ..) => moment(offset.or(Some(SOME_DAY_OFFSET)), "%Y-%m-%d"),
            (_, Kind::Number | Kind::Float, 0) => Value::number(number),
            (.., width) => Value::string(format!("{word}{number:0width$}")),
        }
    }

    /// A value in the type that its type code names, if it has one.
    fn given(&self, Given { code, data }: Given<'_>) -> Value {
        match (code, self.value(data)) {
            (Some("N"), value) => converted(value, ScalarType::Number),
            (Some("S"), value) => Value::string(spelling(&value)),
            (_, value) => value,
        }
    }

    /// What the code passes for a `:value`.
    pub fn passed(&self, request: &model::Request, name: &str) -> Option<Value> {
        Some(self.given(*Given::each(request.placeholder(name)?).first()?))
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
                    Piece::Hole(it) => spelling(&self.unknown(it)),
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

    /// What a write stores, in the types that it gives, with all attributes of the table's key and of
    /// one more.
    pub fn stored(&self, request: &model::Request, key: &KeySchema) -> Item {
        let mut item = Item::new();
        for (name, data) in request.stored() {
            if let Some(given) = Given::each(data).first() {
                item.entry(name.clone()).or_insert_with(|| self.typed(name, self.given(*given)));
            }
        }
        let keys = self.test_table.schema.key.attributes().chain(key.attributes());
        self.fill(&mut item, keys.map(|it| &it.name));
        item
    }

    /// The put or the update that stores an item as a request does, without its condition.
    pub fn storing(&self, request: &model::Request, item: &Item) -> Write {
        let key = self.test_table.key_of(item);
        let others = item.iter().filter(|(name, _)| !key.contains_key(*name));
        let actions =
            others.map(|(name, it)| UpdateAction::set(name.clone(), it.clone())).collect();
        self.test_table.write(match request.operation() {
            Some(Operation::Update) => WriteAction::Update { key, actions },
            _ => WriteAction::Put(item.clone()),
        })
    }

    /// A Query of the collection that holds an item.
    pub fn collection(
        &self,
        index: Option<&str>,
        item: &Item,
        range: Option<Condition>,
    ) -> Option<Read> {
        let partition = self.test_table.key(index)?.partition.iter();
        let equal = partition
            .filter_map(|it| Some(Condition::equals(it.name.clone(), item.get(&it.name)?.clone())));
        Some(Read {
            table: self.test_table.schema.name.clone(),
            index: index.and_then(|it| Some(self.test_table.index(it)?.name.clone())),
            key_condition: Condition::all(equal.chain(range)),
            ..Read::default()
        })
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
        let mut item = self.attributes(request);
        self.fill_keys(&mut item);
        let partition = self.collection(step.index_name(), &item, None)?;
        let known = |it: &Option<crate::source::Located<Condition>>| {
            let it =
                it.as_ref().filter(|it| it.value.paths().into_iter().all(Expressions::is_named));
            it.map(|it| self.condition(request, &it.value))
        };
        let limit = request.fields.get("Limit").map(|it| match &it.kind {
            DataKind::Number(number) => (number.value as u64).max(1),
            _ => STAND_IN_LIMIT,
        });
        let is_query = request.operation() == Some(Operation::Query);
        Some(Read {
            key_condition: known(&request.expressions.key_condition)
                .or(partition.key_condition)
                .filter(|_| is_query),
            filter: known(&request.expressions.filter),
            consistent: step.consistent,
            descending: request.fields.get("ScanIndexForward").and_then(Data::as_bool)
                == Some(false),
            limit,
            ..partition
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
