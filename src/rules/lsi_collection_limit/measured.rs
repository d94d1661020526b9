//! The real largest item collection, and the one that grows fastest.

use super::judge;
use crate::config::Severity;
use crate::model::Index;
use crate::proof::with_collection;
use crate::rules::Context;
use crate::rules::words::bytes;

/// Tells whether the collections were measured well enough to leave nothing to guess.
pub(super) fn check(context: &mut Context<'_>, index: &Index) -> bool {
    let design = context.design;
    let Some(measurement) = &design.measured else { return false };
    let Some(input) = measurement.figures.item_input() else { return false };
    let groups = design.collections_of(None);
    let mut findings = Vec::new();
    for collection in &measurement.figures.collections {
        let Some(entity) = design.entity_measured_as(&collection.entity) else { continue };
        let is_covered = groups.iter().any(|it| {
            it.iter().any(|it| it.name == entity.name) && design.has_only_measured_volume(it)
        });
        let Some(filled) =
            with_collection(design, context.config, collection).filter(|_| is_covered)
        else {
            continue;
        };
        let group: Vec<_> = filled.entity(&entity.name).into_iter().collect();
        for mut finding in context.judge_on(&filled, |it| judge(it, index, &group)) {
            let is_over = collection.bytes > crate::engine::Limits::default().collection_bytes;
            if let Some(growth) = collection.bytes_per_day.filter(|_| !is_over) {
                let (size, growth) = (bytes(collection.bytes as f64), bytes(growth as f64));
                finding.message += &format!(
                    "; they came to {size} and, as a lower bound from creation times, grow by {growth} a day"
                );
            }
            let most = if is_over { Severity::Error } else { Severity::Warning };
            findings.push(finding.at_most(most).measured_from(measurement, input));
        }
    }
    // The later is the one that fills first.
    let worst = findings.into_iter().max_by_key(|it| it.severity());
    let mut attributes =
        measurement.figures.entities.values().flat_map(|it| it.attributes.values());
    let is_settled = worst.is_some() || (!input.is_sample() && attributes.any(|it| it.rising));
    context.findings.extend(worst);
    is_settled
}
