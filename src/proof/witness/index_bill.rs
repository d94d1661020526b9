//! What some indexes cost to write, store and read.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::cost::{Tariff, Usage};
use crate::engine::Access;
use crate::model::Design;
use crate::proof::ledger::{Ledger, per_second};
use crate::proof::{ProofKind, tidy};
use crate::source::Text;

pub struct IndexBill {
    pub indexes: Vec<Text>,
    /// Whether the saving must reach `min-saving`. With stand-in rates, any in write units counts.
    pub needs_minimum: bool,
}

pub struct Bill {
    /// Its reads include those of the table, which a narrower index may add to.
    pub usage: Usage,
    pub monthly_usd: f64,
}

impl Sealed for IndexBill {}

impl Witness for IndexBill {
    type Reading = Bill;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, config: &Config) -> Option<Bill> {
        let indexes = self.indexes.iter().map(|index| Ledger::of(design, Some(index)));
        let ledgers =
            indexes.chain([Ledger::of_table_reads(design)]).collect::<Option<Vec<_>>>()?;
        let lines = || ledgers.iter().flat_map(|ledger| &ledger.lines);
        let usage = Usage {
            write_units_per_second: per_second(lines(), Access::Write),
            read_units_per_second: per_second(lines(), Access::Read),
            stored_bytes: ledgers.iter().filter_map(|ledger| ledger.stored_bytes).sum(),
        };
        Some(Bill {
            usage,
            monthly_usd: Tariff::of(&design.table, &config.prices).monthly_usd(&usage),
        })
    }

    fn shows_fault(&self, bill: &Bill) -> bool {
        bill.monthly_usd > 0.0
    }

    fn is_cured(&self, before: &Bill, after: &Bill, config: &Config) -> bool {
        let saving = tidy(before.monthly_usd - after.monthly_usd);
        let writes_less = after.usage.write_units_per_second < before.usage.write_units_per_second;
        saving > 0.0
            && if self.needs_minimum { saving >= config.limits.min_saving } else { writes_less }
    }

    fn measure(&self, before: &Bill, after: &Bill) -> (&'static str, [f64; 2]) {
        match [before, after].map(|bill| bill.usage.write_units_per_second) {
            [from, to] if from == to => ("USD a month", [before.monthly_usd, after.monthly_usd]),
            units => ("the index's write units a second", units),
        }
    }

    fn price(&self, bill: &Bill) -> Option<f64> {
        Some(bill.monthly_usd)
    }
}
