//! Incomplete responses that the code takes for whole: pages, unprocessed items, unprojected
//! attributes.

use std::time::Duration;

use super::filtered::padded;
use super::{Witness, sealed::Sealed};
use crate::engine::{Focus, Gauge, Read, Request};
use crate::interpret::Count;
use crate::model::{
    Attribute, AttributeKind, Design, Occurrence, Operation, Step, StepId, member_lists,
};

use crate::proof::run::{Run, fitted};
use crate::proof::satisfy::in_range_of;
use crate::proof::scenario::ScenarioBuilder;
use crate::proof::{ProofKind, ReplayContext, with_small_stand_in_writes};
use crate::source::Text;

/// This many items fill more than a page, even in an index that holds only their keys.
const STAND_IN_ITEMS: u64 = 200_000;
/// The most that a batch of writes can hold.
const BATCH_ITEMS: u64 = 25;

/// Runs a step's read with or without paging, as its code does, and counts the items returned.
pub struct Pages {
    pub read: StepId,
    /// If false, the items' sizes and number are stand-ins.
    pub uses_declared_sizes: bool,
}

#[derive(Clone, Copy)]
pub struct Tally {
    pub wanted: u64,
    pub got: u64,
}

impl Tally {
    pub fn missing(self) -> u64 {
        self.wanted.saturating_sub(self.got)
    }
}

impl Sealed for Pages {}

impl Witness for Pages {
    type Reading = Tally;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Tally> {
        let (pattern, step) = design.step(&self.read)?;
        if !self.uses_declared_sizes {
            return first_page(design, step, context);
        }
        let mut step =
            Step { filter: Vec::new(), returns: None, consistent: false, ..step.clone() };
        step.items = step.items.take().or_else(|| largest_collection(design, &step));
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, step.index_name())?;
        test_table.key(step.index_name())?;
        let scenario =
            ScenarioBuilder::new(&test_table, pattern, &step).all_scenarios().into_iter().next()?;
        let Request::Read(read) = &scenario.request else { return None };
        let read =
            Read { limit: None, every_page: step.call.as_ref()?.repeats, ..Read::clone(read) };
        let got = sandbox
            .stage(&test_table, &scenario, |sandbox| sandbox.send(read).ok())?
            .page
            .scanned_count;
        Some(Tally {
            wanted: scenario.stored.iter().fold(0, |sum, (_, copies)| sum.saturating_add(*copies)),
            got,
        })
    }

    fn shows_fault(&self, tally: &Tally) -> bool {
        tally.missing() > 0
    }

    fn measure(&self, before: &Tally, after: &Tally) -> (&'static str, [f64; 2]) {
        ("items missed", [before, after].map(|it| it.missing() as f64))
    }
}

/// Sends the code's own read, over stand-in items that its key condition takes in.
fn first_page(design: &Design, step: &Step, context: &ReplayContext<'_>) -> Option<Tally> {
    let call = step.call.as_ref()?;
    let (design, mut sandbox) = (fitted(design, &call.request), context.sandbox());
    let test_table = sandbox.create_around(&design, step.index_name())?;
    let run = Run::new(&test_table);
    let read = Read { every_page: call.repeats, limit: None, ..run.page(step, &call.request)? };
    let mut item = in_range_of(&read);
    run.fill_keys(&mut item);
    let wanted = sandbox.load(&test_table, &padded(item), STAND_IN_ITEMS).ok()?.stored;
    // A read that is refused misses nothing in silence.
    Some(Tally { wanted, got: sandbox.send(read).map_or(wanted, |it| it.page.scanned_count) })
}

/// For a Query of a whole collection, how many of each entity the largest one holds.
fn largest_collection(design: &Design, step: &Step) -> Option<Vec<f64>> {
    let key = design
        .table
        .key_of(step.index_name())
        .filter(|_| step.operation == Operation::Query && step.range.is_none())?;
    let items = |name: &Text| {
        let entity = design.entity(name)?;
        let is_sparse =
            key.names().filter_map(|it| entity.key_rule(it)).any(|it| !it.when.is_empty());
        let present: f64 = entity.fields_of(key.names()).iter().map(|it| it.present).product();
        let shares = entity
            .fields_of(key.partition().filter_map(|it| it.value()))
            .into_iter()
            .map(Attribute::stored_share);
        Some(entity.count.filter(|_| !is_sparse)? * present * shares.product::<Option<f64>>()?)
    };
    step.entities.iter().map(items).collect()
}

/// Sends a batch while other traffic fills the partition of one of its items. DynamoDB then answers
/// with success, and names that item as unprocessed.
pub struct BusyBatch(pub StepId);

impl Sealed for BusyBatch {}

impl Witness for BusyBatch {
    type Reading = Tally;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Tally> {
        let step = design.step(&self.0)?.1;
        let call = step.call.as_ref()?;
        let (design, mut sandbox) = (fitted(design, &call.request), context.sandbox());
        let test_table = sandbox.create_around(&design, None)?;
        let run = Run::new(&test_table);
        let member = |serial| match step.operation {
            Operation::Get => {
                Some(Request::Get(run.member(serial).get(&call.request, step.consistent)))
            }
            _ => run.member(serial).write(&call.request).map(Request::from),
        };
        let size = call.occurrences.iter().map(batch_size).max()?;
        let mut pending: Vec<Request> = (0..size).map(member).collect::<Option<_>>()?;
        let charge = sandbox.execute(pending.first()?).ok()?.consumed.0.into_iter().next()?;
        let (gauge, limit) =
            (Gauge::Partition(charge.partition), sandbox.limits().partition_units(charge.access));
        sandbox.offer(pending.first()?, limit / charge.units, Focus::Only(&gauge)).ok()?;
        for _ in 0..if step.call.as_ref()?.repeats { 2 } else { 1 } {
            pending.retain(|request| {
                !sandbox.offer(request, 1.0, Focus::Only(&gauge)).is_ok_and(|it| it.admitted > 0.0)
            });
            sandbox.database.advance(Duration::from_secs(1));
        }
        // A batch of which nothing is done fails with an exception, and so loses nothing in silence.
        let lost = Some(pending.len() as u64).filter(|it| *it < size).unwrap_or(0);
        Some(Tally { wanted: size, got: size - lost })
    }

    fn shows_fault(&self, tally: &Tally) -> bool {
        tally.missing() > 0
    }

    fn measure(&self, before: &Tally, after: &Tally) -> (&'static str, [f64; 2]) {
        ("items lost", [before, after].map(|it| it.missing() as f64))
    }
}

/// As many members as the code may give a batch, up to a full one.
fn batch_size(batch: &Occurrence) -> u64 {
    let most = |it: &std::sync::Arc<crate::model::Request>| match it.count {
        Count::One => 1,
        Count::Each => BATCH_ITEMS,
        Count::Many { at_most } => at_most.map_or(BATCH_ITEMS, |it| it as u64),
    };
    // A member that a callback adds is seen once, however often that is called.
    let variants = batch.event().variants.iter().flat_map(|it| member_lists(&it.argument));
    if variants.flatten().any(|it| it.count == Count::One && it.data.is_optional) {
        return BATCH_ITEMS;
    }
    batch.members().map(most).fold(0, u64::saturating_add).clamp(1, BATCH_ITEMS)
}

/// Stores an item with some attributes, reads it through an index, and counts those that come back.
pub struct Projected {
    pub read: StepId,
    pub attributes: Vec<Text>,
}

impl Sealed for Projected {}

impl Witness for Projected {
    type Reading = Tally;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Tally> {
        let (pattern, step) = design.step(&self.read)?;
        let mut stand_in = with_small_stand_in_writes(design);
        let entities = vec![stand_in.entities.first()?.name.clone()];
        stand_in.edit_entities(&entities, |entity| {
            let new: Vec<_> =
                self.attributes.iter().filter(|it| entity.attribute(it).is_none()).collect();
            entity.attributes.extend(
                new.into_iter()
                    .map(|name| Attribute::new(name.clone(), AttributeKind::String, &step.span)),
            );
        });
        let step =
            Step { index: step.index.clone(), ..Step::new(step.operation, entities, &step.span) };
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(&stand_in, step.index_name())?;
        let scenario = ScenarioBuilder::new(&test_table, pattern, &step).smallest_scenario()?;
        let item = sandbox.play(&test_table, &scenario)?.page.items.into_iter().next()?;
        Some(Tally {
            wanted: self.attributes.len() as u64,
            got: self.attributes.iter().filter(|it| item.contains_key(*it)).count() as u64,
        })
    }

    fn shows_fault(&self, tally: &Tally) -> bool {
        tally.missing() > 0
    }

    fn measure(&self, before: &Tally, after: &Tally) -> (&'static str, [f64; 2]) {
        ("missing values", [before, after].map(|it| it.missing() as f64))
    }
}
