//! What a table's measured file adds to its sheet.

use super::sheet::store_name;
use crate::engine::Access;
use crate::model::{DAY_SECONDS, Design};
use crate::proof::Estimate;
use crate::report::grid::Grid;
use crate::report::measure::limits_of;
use crate::rules::words::{self, bytes, days, dollars, figure};

/// The units that the patterns give, beside those that CloudWatch metered.
pub(super) fn beside_model(estimate: &Estimate) -> Option<Grid> {
    let mut grid =
        Grid::new(["units/s", "", "by the patterns", "metered", "metered peak", "throttled"], 2);
    let or_dash = |it: Option<f64>| it.map_or("-".to_owned(), figure);
    for store in &estimate.stores {
        for (access, load) in [(Access::Write, store.writes), (Access::Read, store.reads)] {
            grid.rows.extend(load.metered.map(|it| {
                let figures = [
                    load.modelled,
                    Some(it.average),
                    Some(it.peak),
                    it.throttled.map(|it| it as f64),
                ];
                [store_name(store), format!("{}s", words::access(access))]
                    .into_iter()
                    .chain(figures.map(or_dash))
                    .collect()
            }));
        }
    }
    Some(grid).filter(|it| !it.rows.is_empty())
}

pub(super) fn remarks(design: &Design, estimate: &Estimate) -> Vec<String> {
    let Some(measurement) = &design.measured else { return Vec::new() };
    let figures = &measurement.figures;
    let sources = figures.inputs.iter().map(|it| words::provenance(measurement, it));
    let sources = sources
        .enumerate()
        .map(|(nth, it)| if nth == 0 { it } else { it.replacen("measured ", "", 1) });
    let is_metered = figures.own.writes.is_some();
    let billing = estimate.billing.map(|it| {
        format!(
            "For the metered load, units cost {} a month on demand, about {} provisioned with autoscaling, and {} provisioned for the peak.",
            dollars(it.on_demand),
            dollars(it.autoscaled),
            dollars(it.fixed)
        )
    });
    let growth = estimate.stored_at_horizon.map(|it| {
        let horizon = days(design.horizon_seconds / DAY_SECONDS);
        format!("With items created and kept as they are now, the table and its indexes hold {} in {horizon}.", bytes(it))
    });
    let has_created =
        !is_metered && figures.entities.values().any(|it| it.created_per_day.is_some());
    let remarks = [
        Some(format!("What is not declared is {}.", words::list(sources))),
        limits_of(figures),
        has_created.then(|| "Write rates from creation times are a lower bound.".to_owned()),
        (is_metered && design.table.has_local_index())
            .then(|| "The table's metered units include those of its LSIs.".to_owned()),
        billing,
        growth,
    ];
    remarks.into_iter().flatten().collect()
}
