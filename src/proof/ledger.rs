//! What the engine charges each pattern, and what it stores, in a table or one of its indexes.

use indexmap::IndexMap;

use super::cohort::{Cohort, Effect, Turn};
use super::lab::{Lab, Site};
use super::scene::Script;
use super::{Terms, sample, tidy};
use crate::engine::Access;
use crate::model::{Design, Pattern, Step};
use crate::source::Text;

/// The units that one run of a pattern takes from one store.
#[derive(Clone, Debug)]
pub struct Line {
    pub pattern: Text,
    /// An index, or `None` for the table.
    pub store: Option<Text>,
    pub access: Access,
    pub units_per_run: f64,
    pub runs_per_second: Option<f64>,
}

/// What it takes to keep a table or an index up.
#[derive(Default)]
pub(super) struct Upkeep {
    pub writes: Vec<Line>,
    /// `None` if no entity in the store has a `count`.
    pub stored_bytes: Option<f64>,
}

impl Line {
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

/// The units a second of those lines that have a rate.
pub(super) fn per_second<'a>(lines: impl IntoIterator<Item = &'a Line>) -> f64 {
    tidy(
        lines.into_iter().filter_map(|line| Some(line.units_per_run * line.runs_per_second?)).sum(),
    )
}

/// `None` if the design has no such index.
pub(super) fn upkeep(design: &Design, terms: &Terms<'_>, store: Option<&str>) -> Option<Upkeep> {
    let mut lab = terms.lab();
    let site = lab.create_around(design, store)?;
    let key = site.key(store)?;
    let billed_as = store.and_then(|name| Some(site.index(name)?.name.clone()));
    let mut upkeep = Upkeep::default();
    for entity in design.members_of(store) {
        let cohort = [Cohort::with_key(entity, key).with_cost_variety(&site.schema)];
        for (pattern, step) in
            design.steps().filter(|(_, it)| it.operation.is_write() && it.touches(&entity.name))
        {
            let scenes = Script::new(&site, pattern, step).scenes(&cohort);
            let units = scenes
                .iter()
                .map(|it| lab.charges(&site, it).on(billed_as.as_deref()) * it.weight)
                .sum();
            upkeep.writes.extend(Line::new(pattern, store, Access::Write, units));
        }
        if let Some(count) = entity.count {
            *upkeep.stored_bytes.get_or_insert(0.0) +=
                count * mean_bytes(&mut lab, &site, &cohort[0], billed_as.as_deref());
        }
    }
    Some(upkeep)
}

/// The lines of the reads for which `counts` holds. A read of an LSI may have one on the table too.
pub(super) fn reads(
    design: &Design,
    terms: &Terms<'_>,
    counts: impl Fn(&Step) -> bool,
) -> Vec<Line> {
    let mut by_store: IndexMap<_, Vec<_>> = IndexMap::new();
    for (pattern, step) in
        design.steps().filter(|(_, step)| !step.operation.is_write() && counts(step))
    {
        by_store.entry(step.index_name()).or_default().push((pattern, step));
    }
    let mut lines = Vec::new();
    for (store, steps) in by_store {
        let mut lab = terms.lab();
        let Some(site) = lab.create_around(design, store) else { continue };
        for (pattern, step) in steps {
            let (mut on_table, mut on_index) = (0.0, 0.0);
            for scene in Script::new(&site, pattern, step).all_scenes() {
                let consumed = lab.charges(&site, &scene);
                on_table += consumed.on(None) * scene.weight;
                on_index += (consumed.total() - consumed.on(None)) * scene.weight;
            }
            lines.extend(
                Line::new(pattern, store, Access::Read, on_index).into_iter().chain(Line::new(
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
fn mean_bytes(lab: &mut Lab, site: &Site<'_>, cohort: &Cohort<'_>, store: Option<&str>) -> f64 {
    let weighed =
        cohort.cases(Turn::nth(0), false, |_| Effect::default()).into_iter().map(|case| {
            let item = sample::item(site, cohort.entity, &case.before, 0);
            let bytes =
                lab.holding(site, &item, |lab| lab.database.stored_bytes(&site.schema.name, store));
            bytes.unwrap_or(0) as f64 * case.weight
        });
    weighed.sum()
}
