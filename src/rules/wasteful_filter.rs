//! A Query whose filter drops most of what it pays for.

use super::words::{self, counted, figure, percent};
use super::{Basis, Context, Finding, Label, names, savings};
use crate::config::Severity;
use crate::model::{Design, Operation, Step};
use crate::proof::Fix;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step) in design.steps().filter(|(it, step)| {
        it.rate.is_some() && step.operation == Operation::Query && step.items.is_some()
    }) {
        let Some((kept, first)) = design
            .kept_share(step)
            .filter(|kept| *kept < savings::LITTLE_KEPT)
            .zip(step.filter.first())
        else {
            continue;
        };
        let prefix = can_take_prefix(design, step).then(|| Fix::PrefixSortKey { read: step.id() });
        let Some(proved) =
            savings::prove_cheaper_read(context, pattern, step, Vec::from_iter(prefix))
        else {
            let note = savings::search_elsewhere(context, pattern, step);
            context.findings.extend(note);
            continue;
        };
        let units = counted(proved.after.read_units_per_run, "read unit");
        let help = match &proved.fix {
            Fix::AddIndex(index) => {
                format!("{}: {units} a run", savings::add_index(index))
            }
            _ => format!(
                "put {} at the front of the sort key, and ask for it with begins_with: {units} a run; existing items must be rewritten with the new key",
                words::names(step.filter.iter().map(|it| &it.test.attribute))
            ),
        };
        let message = format!(
            "{} pays {} read units a run and then drops {} of what it read, at a cost of {} a month",
            pattern.name,
            figure(proved.before.read_units_per_run),
            percent(1.0 - kept),
            proved.saving()
        );
        let finding = Finding::new(
            proved.proof.clone(),
            Severity::Warning,
            Basis::Declared,
            message,
            Label::new(&first.test.span, "applied after the items are paid for"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(pattern.name.as_str())
        .story(format!("{}, and found the same items", proved.story("with the fix")))
        .help(help);
        context.findings.push(savings::with_follow_up(finding, design, step, &proved.fix));
    }
}

/// A new prefix changes the key for everything that uses it, so nothing else may; and what is in the
/// table's own key must never change.
fn can_take_prefix(design: &Design, step: &Step) -> bool {
    let ([name], Some(key)) = (step.entities.as_slice(), design.table.key_of(step.index_name()))
    else {
        return false;
    };
    let (Some(entity), Some(sort)) =
        (design.entity(name), key.sort().next().and_then(|it| it.value()))
    else {
        return false;
    };
    let uses_key = |other: &Step| {
        other.touches(name)
            && other.index_name() == step.index_name()
            && (other.operation != Operation::Put || other.replaces > 0.0)
    };
    let is_fit = |filter: &crate::model::Filter| {
        let attribute = entity
            .attribute(&filter.test.attribute)
            .filter(|it| it.present >= 1.0 && filter.test.value.is_some());
        attribute.is_some_and(|it| {
            step.index.is_some()
                || (it.mutable.is_none()
                    && !names::suggests_stage(&it.name)
                    && !design.updates(entity, &it.name))
        })
    };
    design.complete
        && design.table.definition_of(sort).is_some_and(|it| it.attribute_type.is("S"))
        && design.table.keys().filter(|key| key.names().any(|it| it == sort)).count() == 1
        && design.steps().all(|(_, other)| other.is(&step.id()) || !uses_key(other))
        && step.filter.iter().all(is_fit)
}
