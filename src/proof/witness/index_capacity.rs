//! One second of peak writes against a GSI's own capacity.

use std::sync::Arc;

use super::{Witness, sealed::Sealed};
use crate::engine::{Access, Focus, Gauge};
use crate::model::{Design, Fact};
use crate::proof::ReplayContext;
use crate::proof::item_group::ItemGroup;
use crate::proof::scenario::ScenarioBuilder;
use crate::proof::{ProofKind, tidy};
use crate::source::Text;

pub struct IndexCapacity(pub Text);

/// Write units a second.
pub struct Shortfall {
    pub asked: f64,
    pub refused: f64,
}

impl Sealed for IndexCapacity {}

impl Witness for IndexCapacity {
    type Reading = Shortfall;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Shortfall> {
        // At steady state, autoscaling has raised capacity as far as it may.
        let mut design = design.clone();
        let ceiling = design.table.write_ceiling(design.table.index(&self.0))?.clone();
        let index = Arc::make_mut(&mut design.table)
            .indexes
            .items
            .iter_mut()
            .find(|it| it.name.is(&self.0))?;
        if !index.capacity.autoscaling_maximum.write.is_unset() {
            index.capacity.provisioned.write = Fact::known(*ceiling.value()?, &ceiling.span);
        }

        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(&design, Some(&self.0))?;
        let index = test_table.index(&self.0)?;
        let gauge = Gauge::Capacity {
            table: test_table.schema.name.clone(),
            global_index: Some(index.name.clone()),
        };
        for entity in design.members_of(Some(&self.0)) {
            let group =
                [ItemGroup::with_key(entity, &index.key).with_cost_variety(&test_table.schema)];
            for (pattern, step) in
                design.steps().filter(|(_, it)| it.operation.is_write() && it.touches(&entity.name))
            {
                let Some(peak) = pattern.peak else { continue };
                for scenario in ScenarioBuilder::new(&test_table, pattern, step).scenarios(&group) {
                    sandbox.stage(&test_table, &scenario, |sandbox| {
                        sandbox
                            .offer(&scenario.request, peak * scenario.weight, Focus::Only(&gauge))
                            .ok()
                    });
                }
            }
        }
        let demand = sandbox.database.demand(&gauge, Access::Write);
        Some(Shortfall {
            asked: tidy(demand.asked),
            refused: tidy(tidy(demand.asked) - tidy(demand.served)),
        })
    }

    fn shows_fault(&self, shortfall: &Shortfall) -> bool {
        shortfall.refused > 0.0
    }

    fn measure(&self, before: &Shortfall, after: &Shortfall) -> (&'static str, [f64; 2]) {
        ("write units a second refused", [before.refused, after.refused])
    }

    fn estimate(&self, before: &Shortfall) -> Option<u64> {
        Some(before.asked.ceil() as u64)
    }
}
