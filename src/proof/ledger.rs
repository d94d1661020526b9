//! What the engine charges each pattern, and what it stores, in a table or one of its indexes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::item_group::{Effect, ItemGroup, Serials};
use super::sandbox::{Sandbox, TestTable};
use super::scenario::ScenarioBuilder;
use super::{ReplayContext, sample, tidy};
use crate::engine::Access;
use crate::model::{Design, Index, Pattern, Step};
use crate::source::Text;

/// The capacity units that one run of a pattern consumes in one store: the table or an index.
#[derive(Clone, Debug)]
pub struct Charge {
    pub pattern: Text,
    /// An index, or `None` for the table.
    pub store: Option<Text>,
    pub access: Access,
    pub units_per_run: f64,
    pub runs_per_second: Option<f64>,
}

/// The writes and the storage that a table or an index costs.
#[derive(Clone, Default)]
pub(super) struct Upkeep {
    pub writes: Vec<Charge>,
    /// `None` if no entity in the store has a `count`.
    pub stored_bytes: Option<f64>,
}

impl Charge {
    /// `None` if nothing is charged.
    fn new(
        pattern: &Pattern,
        store: Option<&str>,
        access: Access,
        units_per_run: f64,
    ) -> Option<Self> {
        let store = store.map(Text::from);
        (units_per_run > 0.0).then(|| Self {
            pattern: pattern.name.clone(),
            store,
            access,
            units_per_run,
            runs_per_second: pattern.rate,
        })
    }
}

/// The units a second of the charges that have a rate.
pub(super) fn per_second<'a>(lines: impl IntoIterator<Item = &'a Charge>) -> f64 {
    tidy(
        lines.into_iter().filter_map(|line| Some(line.units_per_run * line.runs_per_second?)).sum(),
    )
}

/// The upkeeps that were last replayed, each with its design and its store.
#[derive(Default)]
pub(super) struct Memo(RefCell<VecDeque<(Design, Option<Text>, Upkeep)>>);

/// Enough for the table and each of its GSIs, with a few fixes.
const MAX_REMEMBERED: usize = 32;

/// Whether two designs agree in all that the upkeep of a store depends on. A fix shares with its
/// design whatever it does not edit.
fn have_same_upkeep(a: &Design, b: &Design, store: Option<&str>) -> bool {
    fn writers(design: &Design) -> impl Iterator<Item = *const Pattern> {
        let writes = |it: &&Arc<Pattern>| it.steps.iter().any(|it| it.operation.is_write());
        design.patterns.iter().filter(writes).map(Arc::as_ptr)
    }
    // An overwrite keeps what places its item in any index.
    let overwrites = || a.steps().any(|(_, it)| it.replaces > 0.0);
    let counts = |it: &&Index| !it.is_global() || it.name.as_str() == store || overwrites();
    let (ours, theirs) = (&a.table, &b.table);
    a.entities.iter().map(Arc::as_ptr).eq(b.entities.iter().map(Arc::as_ptr))
        && writers(a).eq(writers(b))
        && (Arc::ptr_eq(ours, theirs)
            || ((&ours.key, &ours.attributes) == (&theirs.key, &theirs.attributes)
                && ours.indexes.iter().filter(counts).eq(theirs.indexes.iter().filter(counts))))
}

/// `None` if the design has no such index.
pub(super) fn upkeep(
    design: &Design,
    context: &ReplayContext<'_>,
    store: Option<&str>,
) -> Option<Upkeep> {
    let Some(Memo(known)) = context.memo else { return replay_upkeep(design, context, store) };
    let mut known = known.borrow_mut();
    let same = known
        .iter()
        .position(|it| it.1.as_deref() == store && have_same_upkeep(&it.0, design, store));
    let entry = match same.and_then(|at| known.remove(at)) {
        Some(entry) => entry,
        None => (design.clone(), store.map(Text::from), replay_upkeep(design, context, store)?),
    };
    let upkeep = entry.2.clone();
    known.push_front(entry);
    known.truncate(MAX_REMEMBERED);
    Some(upkeep)
}

fn replay_upkeep(
    design: &Design,
    context: &ReplayContext<'_>,
    store: Option<&str>,
) -> Option<Upkeep> {
    let mut sandbox = context.sandbox();
    let test_table = sandbox.create_around(design, store)?;
    let key = test_table.key(store)?;
    let billed_as = store.and_then(|name| Some(test_table.index(name)?.name.clone()));
    let mut writes = FxHashMap::<_, Vec<_>>::default();
    for (pattern, step) in design.steps().filter(|(_, it)| it.operation.is_write()) {
        step.entities.iter().for_each(|it| writes.entry(it).or_default().push((pattern, step)));
    }
    let mut upkeep = Upkeep::default();
    for entity in design.members_of(store) {
        let group = [ItemGroup::with_key(entity, key).with_cost_variety(&test_table.schema)];
        for (pattern, step) in writes.remove(&entity.name).unwrap_or_default() {
            let scenarios = ScenarioBuilder::new(&test_table, pattern, step).scenarios(&group);
            let units = scenarios
                .iter()
                .map(|it| sandbox.charges(&test_table, it).on(billed_as.as_deref()) * it.weight)
                .sum();
            upkeep.writes.extend(Charge::new(pattern, store, Access::Write, units));
        }
        if let Some(count) = entity.count {
            *upkeep.stored_bytes.get_or_insert(0.0) +=
                count * mean_bytes(&mut sandbox, &test_table, &group[0], billed_as.as_deref());
        }
    }
    Some(upkeep)
}

/// The charges of the reads for which `counts` holds. A read of an LSI may be charged to the table
/// too.
pub(super) fn reads(
    design: &Design,
    context: &ReplayContext<'_>,
    counts: impl Fn(&Step) -> bool,
) -> Vec<Charge> {
    let mut by_store: IndexMap<_, Vec<_>> = IndexMap::new();
    for (pattern, step) in
        design.steps().filter(|(_, step)| !step.operation.is_write() && counts(step))
    {
        by_store.entry(step.index_name()).or_default().push((pattern, step));
    }
    let mut lines = Vec::new();
    for (store, steps) in by_store {
        let mut sandbox = context.sandbox();
        let Some(test_table) = sandbox.create_around(design, store) else { continue };
        for (pattern, step) in steps {
            let (mut on_table, mut on_index) = (0.0, 0.0);
            for scenario in ScenarioBuilder::new(&test_table, pattern, step).all_scenarios() {
                let consumed = sandbox.charges(&test_table, &scenario);
                on_table += consumed.on(None) * scenario.weight;
                on_index += (consumed.total() - consumed.on(None)) * scenario.weight;
            }
            lines.extend(
                Charge::new(pattern, store, Access::Read, on_index).into_iter().chain(Charge::new(
                    pattern,
                    None,
                    Access::Read,
                    on_table,
                )),
            );
        }
    }
    lines
}

/// What one of an entity's items adds to a store, on average.
fn mean_bytes(
    sandbox: &mut Sandbox,
    test_table: &TestTable<'_>,
    group: &ItemGroup<'_>,
    store: Option<&str>,
) -> f64 {
    let weighed =
        group.cases(Serials::nth(0), false, |_| Effect::default()).into_iter().map(|case| {
            let item = sample::item(test_table, group.entity, &case.before, 0);
            let bytes = sandbox.holding(test_table, &item, |sandbox| {
                sandbox.database.stored_bytes(&test_table.schema.name, store)
            });
            bytes.unwrap_or(0) as f64 * case.weight
        });
    weighed.sum()
}
