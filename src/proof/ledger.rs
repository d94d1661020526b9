//! What the engine charges each pattern, and what it stores, in a table or one of its indexes.

use super::cohort::{Cohort, Effect, Turn};
use super::lab::{Lab, Site};
use super::scene::Script;
use super::{sample, tidy};
use crate::engine::Access;
use crate::model::{Design, Pattern, Step};
use crate::source::Text;

/// The units that one run of a pattern takes from one store.
#[derive(Clone, Debug)]
pub struct Line {
    /// An index, or `None` for the table.
    pub store: Option<Text>,
    pub access: Access,
    pub units_per_run: f64,
    pub runs_per_second: Option<f64>,
}

/// One store's side of a design.
pub(super) struct Ledger {
    /// The writes that reach the store, and the reads that are addressed to it. A read of an LSI
    /// may have a line on the table too.
    pub lines: Vec<Line>,
    /// `None` if no entity in the store has a `count`.
    pub stored_bytes: Option<f64>,
}

impl Line {
    fn new(pattern: &Pattern, store: Option<&str>, access: Access, units_per_run: f64) -> Self {
        Self { store: store.map(Text::from), access, units_per_run, runs_per_second: pattern.rate }
    }
}

/// The units a second of those lines that have a rate.
pub(super) fn per_second<'a>(lines: impl IntoIterator<Item = &'a Line>, access: Access) -> f64 {
    let rated = lines.into_iter().filter(|line| line.access == access);
    tidy(rated.filter_map(|line| Some(line.units_per_run * line.runs_per_second?)).sum())
}

impl Ledger {
    /// `None` if the design has no such index.
    pub fn of(design: &Design, store: Option<&str>) -> Option<Self> {
        let mut lab = Lab::new();
        let site = lab.create_around(design, store)?;
        let key = site.key(store)?;
        let billed_as = store.and_then(|name| Some(site.index(name)?.name.clone()));
        let mut ledger = Self { lines: Vec::new(), stored_bytes: None };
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
                ledger.add(Line::new(pattern, store, Access::Write, units));
            }
            if let Some(count) = entity.count {
                *ledger.stored_bytes.get_or_insert(0.0) +=
                    count * mean_bytes(&mut lab, &site, &cohort[0], billed_as.as_deref());
            }
        }
        ledger.add_reads(&mut lab, &site, |step| step.index_name() == store);
        Some(ledger)
    }

    /// The reads of the table itself.
    pub fn of_table_reads(design: &Design) -> Option<Self> {
        let mut lab = Lab::new();
        let site = lab.create_around(design, None)?;
        let mut ledger = Self { lines: Vec::new(), stored_bytes: None };
        ledger.add_reads(&mut lab, &site, |step| step.index.is_none());
        Some(ledger)
    }

    fn add_reads(&mut self, lab: &mut Lab, site: &Site<'_>, counts: impl Fn(&Step) -> bool) {
        for (pattern, step) in
            site.design.steps().filter(|(_, step)| !step.operation.is_write() && counts(step))
        {
            let (mut on_table, mut on_index) = (0.0, 0.0);
            for scene in Script::new(site, pattern, step).all_scenes() {
                let consumed = lab.charges(site, &scene);
                on_table += consumed.on(None) * scene.weight;
                on_index += (consumed.total() - consumed.on(None)) * scene.weight;
            }
            self.add(Line::new(pattern, step.index_name(), Access::Read, on_index));
            self.add(Line::new(pattern, None, Access::Read, on_table));
        }
    }

    fn add(&mut self, line: Line) {
        self.lines.extend((line.units_per_run > 0.0).then_some(line));
    }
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
