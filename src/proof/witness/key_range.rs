//! Keys that are spelt so that a Query gives other items, or another order, than the code means.

use super::{Witness, sealed::Sealed};
use crate::engine::{Item, Read, Value};
use crate::model::{Design, StepId};
use crate::proof::item_group::ItemGroup;
use crate::proof::run::Run;
use crate::proof::{ProofKind, ReplayContext, sample};
use crate::source::Text;

/// Stores items with one of the code's writes, and reads them with one of its queries.
pub struct KeyRange {
    pub write: StepId,
    pub read: StepId,
    /// The attribute of the sort key.
    pub attribute: Text,
    pub trial: Trial,
}

#[derive(Clone, Copy)]
pub enum Trial {
    /// The unknown value with this id is 1 in one item and 12 in another. The read asks for 1.
    LongerValue(u64),
    /// One item is written now, and the read should find it.
    Present,
    /// The unknown value with this id is 9 and then 10, and the items should come in that order.
    Order(u64),
}

/// Sort keys, in the order in which they came.
pub struct Keys {
    pub wanted: Vec<String>,
    pub got: Vec<String>,
}

impl Keys {
    fn wrong(&self) -> usize {
        (0..self.wanted.len().max(self.got.len()))
            .filter(|at| self.wanted.get(*at) != self.got.get(*at))
            .count()
    }
}

impl Sealed for KeyRange {}

impl Witness for KeyRange {
    type Reading = Keys;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Keys> {
        let (write, read) = (design.request(&self.write)?, design.request(&self.read)?);
        let (mut sandbox, index) = (context.sandbox(), read.index_name());
        let table = sandbox.create_around(design, index)?;
        let (run, key) = (Run::alike(&table), table.key(index)?);
        let (makers, wanted) = match self.trial {
            Trial::LongerValue(id) => (vec![run.clone(), run.with(id, 12)], 1),
            Trial::Present => (vec![run.clone()], 1),
            Trial::Order(id) => (vec![run.with(id, 9), run.with(id, 10)], 2),
        };
        let mut items: Vec<Item> = makers.iter().map(|it| it.stored(write, key)).collect();
        // They share a collection of the index, and are still two items of the table.
        let first = items.first()?.clone();
        for item in items.iter_mut().skip(1) {
            let own = table.schema.key.attributes().find(|it| !key.contains(&it.name));
            let other = Value::string("2");
            item.extend(own.map(|it| (it.name.clone(), sample::convert(&other, it.kind))));
        }
        for item in &items {
            sandbox.send(run.storing(write, item)).ok()?;
        }
        let range = match self.trial {
            Trial::Order(_) => None,
            _ => Some(run.condition(read, read.key_test(&self.attribute)?)),
        };
        let query: Read = run.collection(index, &first, range)?;
        let spelt = |item: &Item| Some(sample::spell(item.get(&self.attribute)?).into_owned());
        let got: Vec<_> =
            sandbox.send(query).ok()?.page.items.iter().filter_map(|it| spelt(it)).collect();
        let mut keys = Keys { wanted: items.iter().take(wanted).filter_map(spelt).collect(), got };
        match self.trial {
            // An item that is in another collection says nothing of the order.
            Trial::Order(_) => keys.wanted.retain(|it| keys.got.contains(it)),
            _ => keys.got.sort_by_key(|it| !keys.wanted.contains(it)),
        }
        Some(keys)
    }

    fn shows_fault(&self, keys: &Keys) -> bool {
        keys.wrong() > 0
    }

    fn measure(&self, before: &Keys, after: &Keys) -> (&'static str, [f64; 2]) {
        let is_order = matches!(self.trial, Trial::Order(_));
        let measure = if is_order { "misordered items" } else { "wrong or missing items" };
        (measure, [before, after].map(|it| it.wrong() as f64))
    }
}

/// Stores an item in each of two shards, and reads as many shards as a declared step does. The
/// reading is the items missed.
pub struct Shards {
    pub read: StepId,
    pub field: Text,
}

impl Sealed for Shards {}

impl Witness for Shards {
    type Reading = u64;

    fn kind(&self) -> ProofKind {
        ProofKind::Illustrated
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<u64> {
        let (step, mut sandbox) = (design.step(&self.read)?.1, context.sandbox());
        let (table, entity) = (
            sandbox.create_around(design, step.index_name())?,
            design.entity(step.entities.first()?)?,
        );
        let group = ItemGroup::with_key(entity, &table.schema.key);
        let item = |n| {
            let mut values = group.member(|_| n);
            let own =
                entity.attributes.iter().zip(&mut values).find(|(it, _)| it.name == self.field);
            own.into_iter().for_each(|(attribute, value)| *value = Some(sample::nth(attribute, n)));
            sample::item(&table, entity, &values, n)
        };
        let (items, mut found) = ([0, 1].map(item), 0);
        for item in &items {
            sandbox.put(&table, item).ok()?;
        }
        for item in items.iter().take(if step.across.contains(&self.field) { 2 } else { 1 }) {
            found += sandbox
                .send(Run::new(&table).collection(step.index_name(), item, None)?)
                .ok()?
                .page
                .count;
        }
        Some(2u64.saturating_sub(found))
    }

    fn shows_fault(&self, missed: &u64) -> bool {
        *missed > 0
    }

    fn measure(&self, before: &u64, after: &u64) -> (&'static str, [f64; 2]) {
        ("wrong or missing items", [before, after].map(|it| *it as f64))
    }
}

/// Puts two items, with equal values in their keys' fields. The reading is whether the second replaced
/// the first.
pub struct Collision(pub [Put; 2]);

pub enum Put {
    Entity(Text),
    Written(StepId),
}

impl Sealed for Collision {}

impl Witness for Collision {
    type Reading = bool;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<bool> {
        let mut sandbox = context.sandbox();
        let (table, mut replaces) = (sandbox.create_around(design, None)?, false);
        for put in &self.0 {
            let item = match put {
                Put::Entity(name) => {
                    let entity = design.entity(name)?;
                    let values = ItemGroup::with_key(entity, &table.schema.key).member(|_| 0);
                    sample::item(&table, entity, &values, 0)
                }
                Put::Written(step) => {
                    Run::alike(&table).stored(design.request(step)?, &table.schema.key)
                }
            };
            let earlier = sandbox.put(&table, &item).ok()?.items;
            replaces = earlier.iter().any(Option::is_some);
        }
        Some(replaces)
    }

    fn shows_fault(&self, replaces: &bool) -> bool {
        *replaces
    }

    fn measure(&self, before: &bool, after: &bool) -> (&'static str, [f64; 2]) {
        ("items overwritten", [before, after].map(|it| f64::from(*it)))
    }
}
