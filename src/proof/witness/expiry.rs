//! Items that outlive their time to live.

use std::time::Duration;

use super::{Witness, sealed::Sealed};
use crate::engine::{
    Comparator, Condition, EXPIRY_DELAY, Get, Operand, Path, Read, Request, START_SECOND, Value,
};
use crate::model::{Design, Operation, StepId};
use crate::proof::item_group::ItemGroup;
use crate::proof::run::Run;
use crate::proof::sandbox::{Sandbox, TestTable};
use crate::proof::{ProofKind, ReplayContext, sample};
use crate::source::Text;

/// Writes an item, waits until DynamoDB should have deleted it, and looks for it.
pub struct Expiry {
    pub subject: Expiring,
    /// How long the item is meant to last.
    pub seconds: f64,
}

pub enum Expiring {
    Written(StepId),
    /// An item of a declared entity, which is given the right expiry time if the table has a TTL.
    Entity(Text),
    /// An item with the value that its entity lists, which stands for so many measured ones.
    Stored {
        entity: Text,
        items: f64,
    },
}

pub struct Remains {
    pub is_there: bool,
    /// What the TTL attribute held.
    pub stored: Option<String>,
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn get(sandbox: &mut Sandbox, table: &TestTable<'_>, item: &crate::engine::Item) -> Option<bool> {
    let get = Get {
        table: table.schema.name.clone(),
        key: table.key_of(item),
        consistent: true,
        projection: None,
    };
    Some(sandbox.send(Request::Get(get)).ok()?.items.iter().any(Option::is_some))
}

impl Sealed for Expiry {}

impl Witness for Expiry {
    type Reading = Remains;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn only_illustrates(&self, _: &Remains) -> bool {
        matches!(self.subject, Expiring::Entity(_))
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Remains> {
        let mut sandbox = context.sandbox();
        let (table, attribute) =
            (sandbox.create_around(design, None)?, design.table.time_to_live.value());
        let item = match &self.subject {
            Expiring::Written(write) => {
                let (request, run) = (design.request(write)?, Run::alike(&table));
                let item = run.stored(request, &table.schema.key);
                sandbox.send(run.storing(request, &item)).ok()?;
                item
            }
            Expiring::Entity(name) | Expiring::Stored { entity: name, .. } => {
                let entity = design.entity(name)?;
                let values = ItemGroup::with_key(entity, &table.schema.key).member(|_| 0);
                let mut item = sample::item(&table, entity, &values, 0);
                let expiry = Value::number(START_SECOND.saturating_add(self.seconds as u64));
                let is_given = matches!(self.subject, Expiring::Entity(_));
                item.extend(attribute.filter(|_| is_given).map(|it| (it.clone(), expiry)));
                sandbox.put(&table, &item).ok()?;
                item
            }
        };
        sandbox.wait(&table, duration(self.seconds).saturating_add(2 * EXPIRY_DELAY));
        Some(Remains {
            is_there: get(&mut sandbox, &table, &item)?,
            stored: attribute.and_then(|it| item.get(it)).map(|it| sample::spell(it).into_owned()),
        })
    }

    fn shows_fault(&self, remains: &Remains) -> bool {
        remains.is_there
    }

    fn measure(&self, before: &Remains, after: &Remains) -> (&'static str, [f64; 2]) {
        let items = if let Expiring::Stored { items, .. } = self.subject { items } else { 1.0 };
        ("items that never expire", [before, after].map(|it| items * f64::from(it.is_there)))
    }
}

/// Writes an item, and reads it a minute after it has expired. The reading is whether it came back.
pub struct LateRead {
    pub write: StepId,
    pub read: StepId,
    pub seconds: f64,
}

impl Sealed for LateRead {}

impl Witness for LateRead {
    type Reading = bool;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<bool> {
        let (write, read) = (design.request(&self.write)?, design.request(&self.read)?);
        let (mut sandbox, index) = (context.sandbox(), read.index_name());
        let (table, attribute) =
            (sandbox.create_around(design, index)?, design.table.time_to_live.value()?);
        let run = Run::alike(&table);
        let item = run.stored(write, table.key(index)?);
        sandbox.send(run.storing(write, &item)).ok()?;
        let waited = duration(self.seconds + 60.0);
        sandbox.wait(&table, waited);
        let mut tested = read.expressions.filter.iter().flat_map(|it| it.value.paths());
        let filter = tested.any(|it| it.attribute == *attribute).then(|| {
            let now = Value::number(START_SECOND.saturating_add(waited.as_secs()));
            Condition::Compare(
                Operand::Path(Path::top(attribute.clone())),
                Comparator::Greater,
                Operand::Value(now),
            )
        });
        if read.operation() == Some(Operation::Get) && filter.is_none() {
            return get(&mut sandbox, &table, &item);
        }
        let query = Read { filter, ..run.collection(index, &item, None)? };
        Some(sandbox.send(query).ok()?.page.count > 0)
    }

    fn shows_fault(&self, is_returned: &bool) -> bool {
        *is_returned
    }

    fn measure(&self, before: &bool, after: &bool) -> (&'static str, [f64; 2]) {
        ("expired items returned", [before, after].map(|it| f64::from(*it)))
    }
}
