//! The code's own requests, with a made-up value for each that only a real run would know.

use std::sync::Arc;

use super::sample;
use super::sandbox::TestTable;
use crate::engine::{
    Condition, Item, KeySchema, Operand, Read, START_SECOND, Scalar, UpdateAction, Value, Write,
    WriteAction,
};
use crate::interpret::{DataKind, Kind, Meaning, Unknown};
use crate::model::{DAY_SECONDS, Given, Operation, Request};
use crate::source::Piece;

/// Stands for a day of which it is not known how far back it lies.
const SOME_DAY_OFFSET: f64 = -30.0 * DAY_SECONDS;

/// Makes values for one table, at the start of the virtual clock. A plain unknown value is 1.
#[derive(Clone, Copy)]
pub(super) struct MadeUp<'a> {
    pub table: &'a TestTable<'a>,
    /// An unknown value, by its id, that is to be another number.
    pub chosen: Option<(u64, u64)>,
}

impl<'a> MadeUp<'a> {
    pub fn new(table: &'a TestTable<'a>) -> Self {
        Self { table, chosen: None }
    }

    pub fn with(self, unknown: u64, value: u64) -> Self {
        Self { chosen: Some((unknown, value)), ..self }
    }

    fn spell(self, unknown: &Unknown) -> String {
        let second = |offset: Option<f64>| START_SECOND as f64 + offset.unwrap_or(0.0);
        match unknown.facts.meaning {
            Meaning::Clock { ticks_per_second, offset } => {
                format!("{:.0}", second(offset) * ticks_per_second)
            }
            Meaning::Instant { offset } => {
                sample::moment(second(offset) as i64, sample::DEFAULT_FORMAT)
            }
            Meaning::Day { offset } => {
                sample::moment(second(offset.or(Some(SOME_DAY_OFFSET))) as i64, "%Y-%m-%d")
            }
            _ => {
                let number = self.chosen.filter(|it| it.0 == unknown.id).map_or(1, |it| it.1);
                format!("{number:0width$}", width = unknown.facts.width.min(64))
            }
        }
    }

    pub fn value(self, Given { code, data }: Given<'_>) -> Value {
        let is_number = match &data.kind {
            DataKind::Bool(flag) => return Value::Bool(*flag),
            DataKind::List(_) | DataKind::Set(_) => return Value::List(Vec::new()),
            DataKind::Map(_) => return Value::Map(Item::new()),
            _ if code.is_some() => code == Some("N"),
            DataKind::Unknown(it) => {
                matches!(it.facts.kind, Kind::Number | Kind::Float)
                    || matches!(it.facts.meaning, Meaning::Clock { .. })
            }
            other => matches!(other, DataKind::Number(_)),
        };
        let spell = |piece: Piece<Arc<Unknown>>| match piece {
            Piece::Literal(text) => text.to_string(),
            Piece::Hole(hole) => self.spell(&hole),
        };
        let text: String = data.spelt().into_iter().map(spell).collect();
        match text.parse() {
            Ok(number) if is_number => Value::Scalar(Scalar::Number(number)),
            _ => Value::string(text),
        }
    }

    /// A key of the wrong type is another fault, so each is given one that the table takes.
    fn fitted(self, attribute: &str, value: Value) -> Value {
        match self.table.schema.key_attributes().find(|it| it.name == attribute) {
            Some(key) if value == Value::string("") => {
                sample::convert(&Value::string("1"), key.kind)
            }
            Some(key) => sample::convert(&value, key.kind),
            None => value,
        }
    }

    /// What a write stores, with all attributes of the table's key and of one more.
    pub fn item(self, request: &Request, key: &KeySchema) -> Item {
        let mut item = Item::new();
        for (name, data) in request.stored() {
            if let Some(given) = Given::each(data).first() {
                item.entry(name.clone()).or_insert_with(|| self.fitted(name, self.value(*given)));
            }
        }
        for it in self.table.schema.key.attributes().chain(key.attributes()) {
            item.entry(it.name.clone())
                .or_insert_with(|| self.fitted(&it.name, Value::string("1")));
        }
        item
    }

    /// The put or the update that stores an item as a request does, without its condition.
    pub fn write(self, request: &Request, item: &Item) -> Write {
        let key = self.table.key_of(item);
        let others = item.iter().filter(|(name, _)| !key.contains_key(*name));
        let actions =
            others.map(|(name, it)| UpdateAction::set(name.clone(), it.clone())).collect();
        self.table.write(match request.operation() {
            Some(Operation::Update) => WriteAction::Update { key, actions },
            _ => WriteAction::Put(item.clone()),
        })
    }

    /// A Query of the collection that holds an item.
    pub fn query(self, index: Option<&str>, item: &Item, range: Option<Condition>) -> Option<Read> {
        let partition = self.table.key(index)?.partition.iter();
        let equal = partition
            .filter_map(|it| Some(Condition::equals(it.name.clone(), item.get(&it.name)?.clone())));
        Some(Read {
            table: self.table.schema.name.clone(),
            index: index.and_then(|it| self.table.index(it)).map(|it| it.name.clone()),
            key_condition: Condition::all(equal.chain(range)),
            ..Read::default()
        })
    }

    /// The test that a Query makes of one key attribute, with its values.
    pub fn range(self, request: &Request, attribute: &str) -> Option<Condition> {
        let fill = |operand: &Operand| match operand {
            Operand::Value(marker) => {
                let given = *Given::each(request.passed_for(marker)?).first()?;
                Some(Operand::Value(self.fitted(attribute, self.value(given))))
            }
            other => Some(other.clone()),
        };
        Some(match request.key_test(attribute)? {
            Condition::Compare(a, comparator, b) => {
                Condition::Compare(fill(a)?, *comparator, fill(b)?)
            }
            Condition::Between(a, low, high) => {
                Condition::Between(fill(a)?, fill(low)?, fill(high)?)
            }
            Condition::BeginsWith(a, b) => Condition::BeginsWith(fill(a)?, fill(b)?),
            _ => return None,
        })
    }
}
