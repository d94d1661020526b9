//! What each table of a project costs, and what it cost at the base.

use rustc_hash::FxHashMap;

use super::{Baseline, Project, Subject, lineage};
use crate::load::map_in_parallel;
use crate::proof::Estimate;
use crate::source::Files;

pub struct Costing<'a> {
    /// The project's tables, then those that it has removed.
    pub tables: Vec<TableCost<'a>>,
    pub has_base: bool,
}

pub struct TableCost<'a> {
    pub subject: &'a Subject,
    /// `None` if the table is removed.
    pub now: Option<Estimate>,
    /// `None` if the base did not have the table.
    pub base: Option<Estimate>,
}

impl<'a> Costing<'a> {
    pub fn new(project: &'a Project, baseline: Option<&'a Baseline>, files: &dyn Files) -> Self {
        let earlier = baseline.map_or(&[][..], |it| &it.project.subjects);
        let lineages = lineage::trace(earlier, project, baseline, files).lineages;
        let forebears: FxHashMap<_, _> = lineages
            .iter()
            .filter_map(|it| Some((std::ptr::from_ref(it.after?), it.before)))
            .collect();
        let present = project
            .subjects
            .iter()
            // Another environment's table is not paid for beside the default's, unless its use is declared.
            .filter(|it| it.design.table.environment.is_default() || !it.sections.is_empty())
            .map(|it| (it, Some(it), forebears.get(&std::ptr::from_ref(it)).copied()));
        let removed = lineages
            .iter()
            .filter(|it| it.after.is_none() && !it.is_released)
            .map(|it| (it.before, None, Some(it.before)));
        let estimate = |subject: &Subject| Estimate::of(&subject.design, &subject.config);
        let tables = map_in_parallel(
            &present.chain(removed).collect::<Vec<_>>(),
            |&(subject, now, base)| TableCost {
                subject,
                now: now.map(estimate),
                base: base.map(estimate),
            },
        );
        Self { tables, has_base: baseline.is_some() }
    }

    pub fn estimates(&self) -> impl Iterator<Item = (&'a Subject, &Estimate)> {
        self.tables.iter().filter_map(|it| Some((it.subject, it.now.as_ref()?)))
    }

    /// The sum of all that is known, or `None` if nothing is.
    pub fn monthly_usd(&self) -> Option<f64> {
        self.estimates().filter_map(|(_, it)| it.monthly_usd()).reduce(|a, b| a + b)
    }

    /// Dollars a month more than at the base, over the tables for which that is known.
    pub fn change_usd(&self) -> Option<f64> {
        self.tables
            .iter()
            .filter_map(TableCost::change_usd)
            .reduce(|a, b| a + b)
            .filter(|_| self.has_base)
    }
}

impl TableCost<'_> {
    pub fn change_usd(&self) -> Option<f64> {
        self.change_in(|estimate| Some(estimate.monthly_usd()))
    }

    /// The change in an index, or in the table without its indexes for `None`.
    pub fn store_change_usd(&self, index: Option<&str>) -> Option<f64> {
        self.change_in(|estimate| Some(estimate.store(index)?.figures.monthly_usd))
    }

    /// What does not exist costs nothing, but what has no figure is unknown.
    fn change_in(&self, cost: impl Fn(&Estimate) -> Option<Option<f64>>) -> Option<f64> {
        let [base, now] =
            [&self.base, &self.now].map(|it| it.as_ref().and_then(&cost).unwrap_or(Some(0.0)));
        Some(now? - base?)
    }
}
