//! The code's own filtered read, over items that pass the filter and items that do not.

use std::sync::Arc;

use super::answer::Tally;
use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{Condition, IndexKind, Item, Read, Value, WriteAction};
use crate::model::{Design, Fact, Index, KeyElement, Remedy, StepId};
use crate::proof::run::{Run, fitted};
use crate::proof::satisfy::{in_range_of, satisfy, shifted};
use crate::proof::{ProofKind, ReplayContext, STAND_IN_ITEM_BYTES};
use crate::source::Text;

/// A Scan's order cannot be foreseen, so this many keys are tried for the item that is to come first.
const ORDERS_TRIED: u64 = 8;
/// The items that a Scan's filter drops.
const OTHER_ITEMS: u64 = 1_000;
const NEW_INDEX: &str = "ForTheFilter";

/// Makes an item as large as a stand-in.
pub(super) fn padded(mut item: Item) -> Item {
    const PADDING: &str = "otherAttributes";
    let room = STAND_IN_ITEM_BYTES.saturating_sub(crate::engine::item_size(&item) + PADDING.len());
    item.insert(PADDING.into(), Value::string("x".repeat(room)));
    item
}

/// An item in a read's range that passes or fails its filter. The key attributes that the read
/// leaves open are moved on by `step`.
fn item(run: &Run<'_>, read: &Read, passes: bool, step: u64) -> Item {
    let mut item = in_range_of(read);
    run.fill_keys(&mut item);
    let keys = item.clone();
    read.filter.iter().for_each(|it| satisfy(it, passes, &mut item));
    let pinned = read.key_condition.iter().chain(read.filter.iter().filter(|_| passes));
    let pinned: Vec<_> = pinned.flat_map(Condition::equalities).map(|(name, _)| name).collect();
    for (name, value) in keys {
        let value = item.entry(name.clone()).or_insert(value);
        if step > 0 && !pinned.contains(&&name) {
            *value = shifted(value, step);
        }
    }
    item
}

/// Reads with the code's `Limit` where that many items fail the filter before one passes it.
pub struct LimitedPage(pub StepId);

impl Sealed for LimitedPage {}

impl Witness for LimitedPage {
    type Reading = Tally;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Tally> {
        let step = design.step(&self.0)?.1;
        let call = step.call.as_ref()?;
        let (design, mut sandbox) = (fitted(design, &call.request), context.sandbox());
        let test_table = sandbox.create_around(&design, step.index_name())?;
        let run = Run::new(&test_table);
        let read = run.page(step, &call.request)?;
        let every_page = Read { limit: None, every_page: true, ..read.clone() };
        let mut tally = Tally { wanted: 0, got: 0 };
        for attempt in 0..ORDERS_TRIED {
            let [first, second] = if attempt % 2 == 0 { [0, attempt + 1] } else { [attempt, 0] };
            let (dropped, kept) =
                (item(&run, &read, false, first), item(&run, &read, true, second));
            match read.limit? {
                1 => sandbox.put(&test_table, &dropped).map(drop).ok()?,
                copies => sandbox.load(&test_table, &dropped, copies).map(drop).ok()?,
            }
            sandbox.put(&test_table, &kept).ok()?;
            let wanted = sandbox.send(every_page.clone()).ok()?.page.count.min(read.limit?);
            let got =
                if call.repeats { wanted } else { sandbox.send(read.clone()).ok()?.page.count };
            tally = Tally { wanted, got };
            if tally.missing() > 0 || call.repeats {
                break;
            }
            for it in [dropped, kept] {
                sandbox
                    .send(test_table.write(WriteAction::Delete { key: test_table.key_of(&it) }))
                    .ok()?;
            }
        }
        Some(tally)
    }

    fn shows_fault(&self, tally: &Tally) -> bool {
        tally.missing() > 0
    }

    fn measure(&self, before: &Tally, after: &Tally) -> (&'static str, [f64; 2]) {
        ("items missed", [before, after].map(|it| it.missing() as f64))
    }
}

/// Finds one item among many with the code's Scan or, once mended, with a Query.
pub struct ScanForOne {
    pub scan: StepId,
    pub key: QueryKey,
}

pub enum QueryKey {
    /// That of an index, or of the table for `None`.
    Existing(Option<Text>),
    /// That of a new GSI on this attribute, which the item is given if the filter does not name it.
    New(Text),
}

pub struct Effort {
    pub read_units: f64,
    pub scanned: u64,
    pub found: u64,
}

impl Sealed for ScanForOne {}

impl Witness for ScanForOne {
    type Reading = Effort;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Effort> {
        let step = design.step(&self.scan)?.1;
        let (mut design, is_query) =
            (Design::new(Arc::clone(&design.table)), step.has(Remedy::Query));
        let index = match &self.key {
            _ if !is_query => step.index_name(),
            QueryKey::Existing(index) => index.as_deref(),
            QueryKey::New(attribute) => {
                let named = |name: &str| Fact::known(Text::from(name), &step.span);
                let mut index = Index::new(IndexKind::Global, named(NEW_INDEX), &step.span);
                index.key.items.push(KeyElement::hash(named(attribute)));
                index.projection_type = named("ALL");
                Arc::make_mut(&mut design.table).indexes.items.push(index);
                Some(NEW_INDEX)
            }
        };
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(&design, index)?;
        let run = Run::new(&test_table);
        let on_table = crate::model::Step { index: None, ..step.clone() };
        let mut read = Read {
            every_page: true,
            limit: None,
            ..run.page(&on_table, &step.call.as_ref()?.request)?
        };
        read.index = index.and_then(|it| Some(test_table.index(it)?.name.clone()));
        read.consistent &= index.is_none();
        let (kept, dropped) =
            (padded(item(&run, &read, true, 0)), padded(item(&run, &read, false, 7)));
        sandbox.put(&test_table, &kept).ok()?;
        sandbox.load(&test_table, &dropped, OTHER_ITEMS).ok()?;
        if is_query {
            let key = test_table.key(index)?;
            let values = key.partition.iter().filter_map(|it| kept.get_key_value(&it.name));
            read.key_condition = Condition::all(
                values.map(|(name, value)| Condition::equals(name.clone(), value.clone())),
            );
            let is_filtered =
                |it: &&Condition| it.paths().iter().all(|it| !key.contains(&it.attribute));
            read.filter = Condition::all(
                read.filter.iter().flat_map(Condition::conjuncts).filter(is_filtered).cloned(),
            );
        }
        let response = sandbox.send(read).ok()?;
        let (scanned, found) = (response.page.scanned_count, response.page.count);
        Some(Effort { read_units: response.consumed.total(), scanned, found })
    }

    fn shows_fault(&self, effort: &Effort) -> bool {
        effort.found > 0 && effort.scanned > effort.found
    }

    fn is_cured(&self, before: &Effort, after: &Effort, _: &Config) -> bool {
        after.found == before.found && after.read_units < before.read_units
    }

    fn measure(&self, before: &Effort, after: &Effort) -> (&'static str, [f64; 2]) {
        ("read units per run", [before.read_units, after.read_units])
    }
}
