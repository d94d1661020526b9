//! What a part of a design costs, and whether another design does the same for less.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::cost::{Tariff, Usage};
use crate::model::{Design, StepId};
use crate::proof::ReplayContext;
use crate::proof::equivalence::{is_within_limits, returns_the_same};
use crate::proof::ledger::{self, per_second};
use crate::proof::{Fix, ProofKind, Source, bounds, tidy};
use crate::source::Text;

pub struct Saving {
    /// The stores whose writes and storage count, `None` being the table. A design may lack some.
    pub stores: Vec<Option<Text>>,
    /// The reads that count.
    pub reads: Vec<StepId>,
    pub goal: Goal,
    pub measure: Measure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Shows the write units of something that the definition alone says is needless.
    Illustration,
    /// Fewer write units, whatever they are worth.
    FewerWrites,
    /// Saves at least `min-saving`, with the same reads of a narrower index.
    Money,
    /// Saves at least `min-saving` with different reads, which must return the same items and not
    /// throttle.
    MoneyByOtherReads,
}

#[derive(Clone, Copy)]
pub enum Measure {
    /// The index's write units a second, or dollars if the fix leaves those unchanged.
    IndexWrites,
    WritesPerItem,
    ReadsPerRun,
    Dollars,
}

pub struct Bill {
    pub usage: Usage,
    pub read_units_per_run: f64,
    pub monthly_usd: f64,
}

impl Sealed for Saving {}

impl Witness for Saving {
    type Reading = Bill;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn only_illustrates(&self, _: &Bill) -> bool {
        self.goal == Goal::Illustration
    }

    fn is_out_of_reach(&self, design: &Design, fixes: &[Fix], config: &Config) -> bool {
        let [Fix::ReadTable { index, source: Source::WholeTable }] = fixes else { return false };
        let tariff = Tariff::of(&design.table, &config.prices);
        bounds::most_cost_of(design, index, tariff)
            < bounds::least_cost_of_scans(design, index, tariff)
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Bill> {
        let existing =
            self.stores.iter().filter(|store| design.table.key_of(store.as_deref()).is_some());
        let upkeeps = existing
            .map(|store| ledger::upkeep(design, context, store.as_deref()))
            .collect::<Option<Vec<_>>>()?;
        let reads = ledger::reads(design, context, |step| self.reads.iter().any(|it| step.is(it)));
        let usage = Usage {
            write_units_per_second: per_second(upkeeps.iter().flat_map(|it| &it.writes)),
            read_units_per_second: per_second(&reads),
            stored_bytes: tidy(upkeeps.iter().filter_map(|it| it.stored_bytes).sum()),
        };
        // A read that is refused costs nothing, which is no saving.
        let is_read = self.reads.iter().any(|read| design.step(read).is_some());
        (!is_read || !reads.is_empty()).then(|| Bill {
            usage,
            read_units_per_run: reads.iter().map(|line| line.units_per_run).sum(),
            monthly_usd: Tariff::of(&design.table, &context.config.prices).monthly_usd(&usage),
        })
    }

    fn shows_fault(&self, bill: &Bill) -> bool {
        bill.monthly_usd > 0.0 || bill.usage.write_units_per_second > 0.0
    }

    fn is_cured(&self, before: &Bill, after: &Bill, config: &Config) -> bool {
        let (saving, (_, [from, to])) =
            (tidy(before.monthly_usd - after.monthly_usd), self.measure(before, after));
        to < from
            && (matches!(self.goal, Goal::Illustration | Goal::FewerWrites)
                || (saving > 0.0 && saving >= config.limits.min_saving))
    }

    fn permits(
        &self,
        original: (&Design, &ReplayContext<'_>),
        fixed: (&Design, &ReplayContext<'_>),
    ) -> bool {
        self.goal != Goal::MoneyByOtherReads
            || (self.reads.iter().all(|read| returns_the_same(original, fixed, read))
                && is_within_limits(
                    original.0,
                    fixed.0,
                    &self.stores,
                    &ReplayContext::new(fixed.1.config),
                ))
    }

    fn measure(&self, before: &Bill, after: &Bill) -> (&'static str, [f64; 2]) {
        let both = |figure: fn(&Bill) -> f64| [figure(before), figure(after)];
        let writes = both(|bill| bill.usage.write_units_per_second);
        match self.measure {
            Measure::IndexWrites if writes[1] < writes[0] => {
                ("the index's write units a second", writes)
            }
            Measure::WritesPerItem => ("write units per item written", writes),
            Measure::ReadsPerRun => ("read units per run", both(|bill| bill.read_units_per_run)),
            Measure::IndexWrites | Measure::Dollars => {
                ("USD a month", both(|bill| bill.monthly_usd))
            }
        }
    }

    fn price(&self, bill: &Bill) -> Option<f64> {
        Some(bill.monthly_usd)
    }
}
