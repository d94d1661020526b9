//! A string key that does not sort as its contents do.

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::model::{AttributeKind, Operation};
use crate::proof::witness::Lookup;
use crate::proof::{Amendment, Candidate, Fix, PADDED_DIGITS};

pub(super) fn check(context: &mut Context<'_>) {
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
