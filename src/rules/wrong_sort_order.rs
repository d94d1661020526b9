//! A string key that does not sort as its contents do.

use std::sync::Arc;

use super::sort_keys::{Pair, pairs, respelt};
use super::{Basis, Context, Finding, Label, advice, names, words};
use crate::config::Severity;
use crate::engine::{Condition, Operand};
use crate::interpret::{Facts, Kind, Meaning, Unknown};
use crate::model::{AttributeKind, Given, Operation, Request};
use crate::proof::witness::{Lookup, Trial};
use crate::proof::{Amendment, Candidate, Fix, PADDED_DIGITS};
use crate::source::Partial;

pub(super) fn check(context: &mut Context<'_>) {
    check_declared(context);
    check_code(context);
}

fn check_declared(context: &mut Context<'_>) {
    let design = context.design;
    let mut reported = Vec::new();
    for (pattern, step) in design.steps().filter(|(_, step)| step.operation == Operation::Query) {
        let Some((order, entity)) =
            step.order_by.as_ref().zip(step.entities.first().and_then(|name| design.entity(name)))
        else {
            continue;
        };
        let Some(field) = design
            .free_sort_fields(step, entity)
            .first()
            .copied()
            .filter(|it| it.name == order.value)
        else {
            continue;
        };
        let Some(key) = design.sort_attribute_with(step, entity, &field.name) else { continue };
        let is_text = design.table.definition_of(key).is_some_and(|it| it.attribute_type.is("S"));
        if !is_text
            || (field.kind != AttributeKind::Number && field.format.is_none())
            || reported.contains(&(&entity.name, key))
        {
            continue;
        }
        let sortable = Fix::MakeSortable {
            entity: entity.name.clone(),
            key: key.clone(),
            field: field.name.clone(),
        };
        let fixes = vec![sortable, Fix::Amend { request: step.id(), amendment: Amendment::Drop }];
        let witness = Lookup { read: step.id(), tries_awkward_values: true };
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        reported.push((&entity.name, key));

        let (cause, help) = match (&field.format, entity.template_of(key)) {
            (Some(format), _) => (
                format!("written as \"{format}\""),
                "write it in ISO 8601, with the year first and a 24-hour clock".to_owned(),
            ),
            (None, template) => {
                let padded = template
                    .map(|it| it.padding(&field.name, PADDED_DIGITS).to_string())
                    .unwrap_or_default();
                (
                    "a number in a string".to_owned(),
                    format!(
                        "pad it with zeros to the most digits that it can have, as in \"{padded}\", or make it a sort key of type N"
                    ),
                )
            }
        };
        let message = format!(
            "{} needs items in order of `{}`, but in `{key}` that is {cause}, which sorts as text",
            pattern.name, field.name
        );
        let rollout = match step.index_name() {
            Some(_) => "existing items keep the old form until they are rewritten".to_owned(),
            None => format!(
                "an item's key cannot be updated, so existing items must be copied to their new keys; or {}",
                advice::new_table_steps(&design.table)
            ),
        };
        let finding = Finding::new(
            proved.proof,
            Severity::Warning,
            Basis::Declared,
            message,
            Label::new(entity.span_of(key).unwrap_or(&field.span), "sorts as text"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(format!("{key} of {}", entity.name))
        .related([Label::new(&order.span, "the order that is needed")])
        .story(format!("a Query returned {}, in that order", words::list(&proved.before.order)))
        .help(help)
        .help(rollout);
        context.findings.push(finding);
    }
}

/// Whether a Query relies on the order of its items, and does not only fetch them.
fn relies_on_order(query: &Request) -> bool {
    let mut tests = query.ranged.iter().filter_map(|it| query.key_test(it));
    query.fields.get("ScanIndexForward").is_some()
        || tests.any(|it| !matches!(it, Condition::BeginsWith(..)))
}

/// Keys that code starts with a number which it does not pad.
fn check_code(context: &mut Context<'_>) {
    let design = context.design;
    for pair in pairs(design, relies_on_order) {
        let (Pair { pattern, read, write, attribute, value, .. }, written) =
            (&pair, pair.value.spelt());
        let is_bare_number = |it: &&Arc<Unknown>| {
            matches!(it.facts.kind, Kind::Number | Kind::Float)
                && (it.facts.meaning, it.facts.width) == (Meaning::Plain, 0)
                && !it
                    .names
                    .first()
                    .into_iter()
                    .chain([*attribute])
                    .any(|it| names::suggests_fixed_length(it))
        };
        let Some(number) = written.holes().next().filter(is_bare_number) else { continue };
        // A range of keys with another start is one of other items.
        let mut bounds =
            pair.query.key_test(attribute).into_iter().flat_map(Condition::operands).filter_map(
                |it| {
                    let Operand::Value(marker) = it else { return None };
                    Some(Given::each(pair.query.passed_for(marker)?).first()?.data.spelt())
                },
            );
        let span = value.span.as_ref().unwrap_or(&write.span);
        if !bounds.all(|it| {
            written.prefix().starts_with(it.prefix()) || it.prefix().starts_with(written.prefix())
        }) || context.has_reported(span)
        {
            continue;
        }
        let padded = written.fill(|it| {
            let width = if it.id == number.id { PADDED_DIGITS } else { it.facts.width };
            Partial::hole(Arc::new(Unknown {
                facts: Facts { width, ..it.facts.clone() },
                ..Unknown::clone(it)
            }))
        });
        let fixes =
            vec![Fix::Rewrite { request: write.id(), to: respelt(pair.request, value, &padded) }];
        let witness = pair.witness(Trial::Order(number.id));
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let message = format!(
            "{} relies on the order of `{attribute}`, but that is written with a number in a string, which sorts as text",
            pattern.name
        );
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, Label::new(span, "sorts as text"))
            .on_index(read.index.as_ref().map(|it| &it.value))
            .at_step(pattern, read)
            .about(format!("{attribute} in {}", pattern.name))
            .related([Label::new(&read.span, "the order that is needed"), Label::new(&write.span, "written here")])
            .story(format!("a Query returned {}, in that order", words::list(&proved.before.got)))
            .help("pad the number with zeros to the most digits that it can have, wherever the key is written or asked for")
            .help("existing items keep the old form until they are copied to their new keys");
        context.findings.push(finding);
    }
}
