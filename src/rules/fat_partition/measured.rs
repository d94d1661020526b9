//! The hottest key by a table's own creation times, metrics and Contributor Insights.

use super::{Store, judge};
use crate::config::Severity;
use crate::engine::Access;
use crate::model::{Design, Input, InputKind, Measured, MeasuredStore};
use crate::proof::{with_key_load, with_stand_in_entity};
use crate::rules::Context;
use crate::rules::words::{counted, percent};
use crate::source::Text;

/// Units a second on one key, by one account.
struct Load<'a> {
    units: f64,
    /// The measured entity that the key is of.
    entity: Option<&'a str>,
    input: &'a Input,
    /// Whether the units were seen on that key, and not worked out from a share or a sample.
    is_firm: bool,
    remark: String,
}

/// Tells whether the writes to a key were measured, which leaves nothing to guess.
pub(super) fn check(context: &mut Context<'_>, store: Store<'_>) -> bool {
    let (design, index) = (context.design, store.name().map(Text::as_str));
    let Some((measurement, figures)) = design.measured.as_ref().zip(design.measured_store(index))
    else {
        return false;
    };
    for access in [Access::Write, Access::Read] {
        let loads = loads(&measurement.figures, figures, access).into_iter().flatten();
        let Some(load) =
            loads.max_by(|a, b| a.units.total_cmp(&b.units)).filter(|it| it.units > 0.0)
        else {
            continue;
        };
        let named = load.entity.and_then(|it| design.entity_measured_as(it));
        let largest = || design.members_of(index).max_by_key(|it| it.count.map(|it| it as u64));
        let stand_in;
        let (design, entity): (&Design, _) = match named.or_else(largest) {
            Some(entity) => (design, &entity.name),
            None => {
                stand_in = with_stand_in_entity(design, |_| {});
                (&stand_in, &stand_in.entities[0].name)
            }
        };
        if store
            .witness(vec![entity.clone()], access)
            .steps(design)
            .any(|(it, _)| it.peak.is_some())
        {
            continue;
        }
        let loaded = with_key_load(
            design,
            context.config,
            (entity, store.name()),
            (access, load.units),
            &measurement.span,
        );
        let Some(loaded) = loaded else { continue };
        let group: Vec<_> = loaded.entity(entity).into_iter().collect();
        for mut finding in context.judge_on(&loaded, |it| _ = judge(it, store, &group, access)) {
            finding.message += &format!("; {}", load.remark);
            if let Some(events) =
                figures.metered(access).and_then(|it| it.throttled).filter(|it| *it > 0)
            {
                finding.message += &format!(
                    ", and CloudWatch counted {}",
                    counted(events as f64, "throttling event")
                );
            }
            let most = if load.is_firm { Severity::Error } else { Severity::Warning };
            context.findings.push(
                finding.in_pattern(None).at_most(most).measured_from(measurement, load.input),
            );
        }
    }
    figures.busiest_minute.is_some()
        || (figures.writes.is_some() && share(&measurement.figures, figures).is_some())
}

/// The hottest key's share of the traffic: all of it if there is no other key.
fn share(measured: &Measured, store: &MeasuredStore) -> Option<f64> {
    let is_only_key = store.partition_keys == Some(1) && measured.has_totals();
    is_only_key.then_some(1.0).or(store.hottest_key.as_ref().map(|it| it.share.min(1.0)))
}

fn loads<'a>(
    measured: &'a Measured,
    store: &'a MeasuredStore,
    access: Access,
) -> [Option<Load<'a>>; 3] {
    let hottest = store.hottest_key.as_ref();
    let entity = hottest.and_then(|it| it.entity.as_deref());
    let created = || {
        let (burst, input) = (
            store.busiest_minute.as_ref().filter(|_| access == Access::Write)?,
            measured.item_input()?,
        );
        Some(Load {
            units: burst.write_units_per_second,
            entity: Some(&burst.entity),
            input,
            is_firm: !input.is_sample(),
            remark: "that is a lower bound, from the items created in its busiest minute"
                .to_owned(),
        })
    };
    let metered = || {
        let (metered, share) = (store.metered(access)?, share(measured, store)?);
        Some(Load {
            // Each throttled request asked for at least one unit.
            units: (metered.peak + metered.throttled_peak.unwrap_or(0.0)) * share,
            entity,
            input: measured.input(InputKind::Metrics)?,
            is_firm: share == 1.0 && measured.has(InputKind::Export),
            remark: format!("that key takes {} of the metered load", percent(share)),
        })
    };
    let reported = || {
        Some(Load {
            units: hottest?
                .peak_units
                .filter(|_| access == Access::Read && store.reads.is_none())?,
            entity,
            input: measured.input(InputKind::Insights)?,
            is_firm: false,
            remark: "the report counts each write unit as three read units".to_owned(),
        })
    };
    [created(), metered(), reported()]
}
