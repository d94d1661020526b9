//! A Query whose filter drops most of what it pays for.

use super::words::{self, counted, figure, percent};
use super::{Basis, Context, Finding, Label, advice, frequent_scan, names, savings};
use crate::config::Severity;
use crate::engine::Value;
use crate::model::{Design, Expressions, Operation, Pattern, Request, Step};
use crate::proof::Fix;
use crate::proof::witness::QueryKey;
use crate::source::Text;

pub(super) fn check(context: &mut Context<'_>) {
    by_figures(context);
    for (pattern, step, call) in context.design.calls() {
        if step.operation == Operation::Query && pattern.rate.is_none() && !call.is_described {
            in_code(context, pattern, step, &call.request);
        }
    }
}

/// A Query of a constant partition that filters by the caller's value is a Scan in all but name.
fn in_code(context: &mut Context<'_>, pattern: &Pattern, step: &Step, request: &Request) {
    let Some(filter) = &request.expressions.filter else { return };
    let is_constant = !request.key.is_empty()
        && request.ranged.is_empty()
        && request.key.iter().all(|(_, it)| it.spelt().as_literal().is_some());
    let is_asked = |(name, marker): &(&Text, &Value)| {
        let given = request.passed_for(marker).map(|it| it.unknowns()).unwrap_or_default();
        given.iter().any(|it| it.setting.is_none()) && !names::suggests_few_values(name)
    };
    let is_named = filter.value.paths().into_iter().all(Expressions::is_named);
    let Some((name, _)) =
        filter.value.equalities().find(is_asked).filter(|_| is_constant && is_named)
    else {
        return;
    };
    let Some((proof, story)) =
        frequent_scan::prove_query(context, step, QueryKey::New(name.clone()))
    else {
        return;
    };
    let message = format!(
        "{} reads a partition of {} that is the same for every caller, and pays for all that its filter on `{name}` drops",
        pattern.name,
        words::store(&context.design.table, step.index_name())
    );
    let label = Label::new(&filter.span, "applied after the items are paid for");
    let finding = Finding::new(proof, Severity::Note, Basis::Code, message, label)
        .on_index(step.index.as_ref().map(|it| &it.value))
        .at_step(pattern, step)
        .about(pattern.name.as_str())
        .story(story)
        .help(format!(
            "if the partition grows or this runs often, query a GSI keyed on `{name}`; {}",
            advice::DECLARE_FIGURES
        ));
    context.findings.push(finding);
}

fn by_figures(context: &mut Context<'_>) {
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
