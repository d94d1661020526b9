//! What some indexes cost to write, store and read.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::cost::{Tariff, Usage};
use crate::model::{Design, Operation};
use crate::proof::cohort::{Cohort, Effect, Turn};
use crate::proof::lab::{Lab, Site};
use crate::proof::scene::Script;
use crate::proof::{ProofKind, sample, tidy};
use crate::source::Text;

pub struct IndexBill {
    pub indexes: Vec<Text>,
    /// Whether the saving must reach `min-saving`. With stand-in rates, any in write units counts.
    pub needs_minimum: bool,
}

pub struct Bill {
    /// Its reads include all gets from the table, which a narrower index may add to.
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
        let mut lab = Lab::new();
        let site = match self.indexes.as_slice() {
            [only] => lab.create_around(design, Some(only))?,
            _ => lab.create(design)?,
        };
        let mut usage = Usage::default();
        for index in &self.indexes {
            usage.write_units_per_second += write_units(&mut lab, &site, index)?;
            usage.stored_bytes += stored_bytes(&mut lab, &site, index)?;
        }
        for (pattern, step) in design.steps() {
            let counts = step
                .index
                .as_ref()
                .map_or(step.operation == Operation::Get, |it| self.indexes.contains(&it.value));
            let Some(rate) = pattern.rate.filter(|_| counts) else { continue };
            for scene in Script::new(&site, pattern, step).all_scenes() {
                usage.read_units_per_second +=
                    lab.charges(&site, &scene).total() * scene.weight * rate;
            }
        }
        usage.write_units_per_second = tidy(usage.write_units_per_second);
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

fn write_units(lab: &mut Lab, site: &Site<'_>, index: &str) -> Option<f64> {
    let schema = site.index(index)?;
    let mut units = 0.0;
    for entity in site.design.members_of(Some(index)) {
        let cohort = [Cohort::with_key(entity, &schema.key).with_cost_variety(&site.schema)];
        for (pattern, step) in site
            .design
            .steps()
            .filter(|(_, it)| it.operation.is_write() && it.touches(&entity.name))
        {
            let Some(rate) = pattern.rate else { continue };
            for scene in Script::new(site, pattern, step).scenes(&cohort) {
                units += lab.charges(site, &scene).on(Some(&schema.name)) * scene.weight * rate;
            }
        }
    }
    Some(units)
}

fn stored_bytes(lab: &mut Lab, site: &Site<'_>, index: &str) -> Option<f64> {
    let schema = site.index(index)?;
    let mut bytes = 0.0;
    for entity in site.design.members_of(Some(index)) {
        let Some(count) = entity.count else { continue };
        let cohort = Cohort::with_key(entity, &schema.key).with_cost_variety(&site.schema);
        for case in cohort.cases(Turn::nth(0), false, |_| Effect::default()) {
            let item = sample::item(site, entity, &case.before, 0);
            let entry = lab.holding(site, &item, |lab| {
                lab.database.stored_bytes(&site.schema.name, Some(&schema.name))
            });
            bytes += entry.unwrap_or(0) as f64 * case.weight * count;
        }
    }
    Some(bytes)
}
