//! A GSI whose metered writes pass its capacity.

use super::judge;
use crate::config::Severity;
use crate::engine::Access;
use crate::model::{Fact, Index, InputKind};
use crate::proof::{with_key_load, with_small_stand_in_writes};
use crate::rules::Context;
use crate::rules::words::counted;

/// `None` if the index's writes were not metered.
pub(super) fn check(context: &mut Context<'_>, index: &Index, ceiling: &Fact<f64>) -> Option<()> {
    let (design, name) = (context.design, index.name.value()?);
    let (measurement, writes) =
        (design.measured.as_ref()?, design.measured_store(Some(name))?.writes?);
    let input = measurement.figures.input(InputKind::Metrics)?;
    // Each throttled request asked for at least one unit.
    let asked = writes.peak + writes.throttled_peak.unwrap_or(0.0);
    // Throttling below the capacity is that of a hot partition.
    if writes.throttled.is_some_and(|it| it == 0)
        || ceiling.value().is_some_and(|it| writes.peak < 0.9 * it)
    {
        return Some(());
    }
    let small = with_small_stand_in_writes(design);
    let load = (Access::Write, asked);
    let loaded = with_key_load(
        &small,
        context.config,
        (&small.entities.first()?.name, Some(name)),
        load,
        &measurement.span,
    )?;
    for mut finding in context.judge_on(&loaded, |it| judge(it, index, ceiling)) {
        if let Some(events) = writes.throttled {
            finding.message +=
                &format!("; CloudWatch counted {}", counted(events as f64, "throttling event"));
        }
        // Without throttling events, burst capacity may have taken the peak.
        let most = if writes.throttled.is_some() { Severity::Error } else { Severity::Warning };
        context.findings.push(finding.at_most(most).measured_from(measurement, input));
    }
    Some(())
}
