//! A table key that is built from something that changes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{self, counted};
use super::{Basis, Context, Finding, Label, advice, names};
use crate::config::Severity;
use crate::model::{
    Call, Design, Entity, Operation, Pattern, Reach, Sent, Step, Table, is_same_value,
};
use crate::proof::witness::KeyChange;
use crate::proof::{Candidate, Fix, with_stand_in_entity};
use crate::source::{Span, Text};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let mut reported: Vec<(&Text, Text)> = Vec::new();
    for entity in design.members_of(None) {
        let mut key_parts: Vec<_> =
            entity.fields_of(design.table.key.names()).iter().map(|it| it.name.clone()).collect();
        let likeliest = names::likeliest_to_change(&entity.fields_of(design.table.key.names()));
        key_parts.extend(design.table.key.names().cloned());
        for (pattern, step) in design.every_step().filter(|(_, step)| {
            step.touches(&entity.name)
                && step.call.as_ref().is_none_or(|call| {
                    step.depends_on.is_none() && changes_key(call, &design.table)
                })
        }) {
            // Code can set a field without rewriting the key that was built from it.
            let is_key = |name: &Text| {
                if step.call.is_some() {
                    design.table.key.names().any(|it| it == name)
                } else {
                    key_parts.contains(name)
                }
            };
            let changes: Vec<_> = step.changes().filter(|it| is_key(&it.attribute)).collect();
            let mut fields: Vec<_> = changes.iter().map(|it| it.attribute.clone()).collect();
            let is_move = || {
                pattern
                    .steps
                    .iter()
                    .any(|it| it.operation == Operation::Delete && it.touches(&entity.name))
            };
            match (step.operation, changes.first(), &pattern.moves) {
                (Operation::Update, Some(first), _) => {
                    rejected(context, entity, &fields, &first.span, Some((pattern, step)))
                }
                (Operation::Put, _, Some(span)) if is_move() => {
                    let mutable = entity
                        .attributes
                        .iter()
                        .find(|it| it.mutable.is_some() && key_parts.contains(&it.name));
                    fields.extend(
                        mutable
                            .map(|it| it.name.clone())
                            .or(likeliest.clone())
                            .filter(|_| changes.is_empty()),
                    );
                    moved(context, entity, &fields, span, (pattern, pattern.transaction));
                }
                _ => continue,
            }
            reported.extend(fields.into_iter().map(|field| (&entity.name, field)));
        }
        for field in entity.fields_of(design.table.key.names()) {
            if let Some(span) = field
                .mutable
                .as_ref()
                .filter(|_| !reported.contains(&(&entity.name, field.name.clone())))
            {
                rejected(context, entity, std::slice::from_ref(&field.name), span, None);
                reported.push((&entity.name, field.name.clone()));
            }
        }
    }
    moves_in_code(context);
    if design.patterns.iter().all(|it| !it.is_declared()) && reported.is_empty() {
        guess(context);
    }
}

/// Finds code that reads an item, deletes it, and puts it back under another key.
fn moves_in_code(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    let sequences = design.sequences();
    let event_of = |it: &Sent<'_>| (Arc::as_ptr(&it.occurrence.requests).addr(), it.occurrence.at);
    let deletes = sequences.iter().filter(|(read, it)| {
        it.step.operation == Operation::Delete
            && !read.step.operation.is_write()
            && read.occurrence.shares_item_with(&it.occurrence.request, table)
    });
    let deletes: FxHashMap<_, _> = deletes.map(|(read, it)| (event_of(read), it)).collect();
    let mut tried = FxHashSet::default();
    for (read, put) in &sequences {
        let (found, request) = (read.occurrence, &put.occurrence.request);
        let Some(delete) =
            deletes.get(&event_of(read)).filter(|_| found.is_rewritten_by(request, table))
        else {
            continue;
        };
        let is_new = |name: &&Text| {
            request.value_of(name).is_some_and(|value| {
                found.found_in(value).all(|it| it.attribute() != Some(name))
                    && found.request.value_of(name).is_none_or(|it| !is_same_value(it, value))
            })
        };
        let fields: Vec<_> = table.key.names().filter(is_new).cloned().collect();
        let [first, second] =
            if delete.occurrence.at < put.occurrence.at { [delete, put] } else { [put, delete] };
        let is_transaction = first.occurrence.at == second.occurrence.at;
        let is_one_run = is_transaction
            || second
                .occurrence
                .event()
                .precedents
                .iter()
                .any(|it| it.event == first.occurrence.at);
        if let Some(entity) = put.step.entities.first().and_then(|it| design.entity(it))
            && is_one_run
            && !fields.is_empty()
            && tried.insert(put.step.span.order())
        {
            // What changes is the last field of each key that is built from others.
            let changed =
                |name: &Text| entity.fields_of([name]).last().map_or(name, |it| &it.name).clone();
            let fields: Vec<_> = fields.iter().map(changed).collect();
            moved(
                context,
                entity,
                &fields,
                &put.step.span,
                (put.pattern, is_transaction && !put.call.api.is_batch()),
            );
        }
    }
}

/// An update that only states its key again is a slip, which `invalid-request` reports.
fn changes_key(call: &Call, table: &Table) -> bool {
    call.occurrences.iter().any(|it| {
        let changes = |variant| {
            it.requests[it.at]
                .iter()
                .any(|it| it.variant == variant && table.key.names().any(|name| it.changes(name)))
        };
        changes(it.request.variant) && it.reach(changes) >= Reach::OnOneTest
    })
}

fn stable_key(entity: &Entity, fields: &[Text]) -> Vec<Fix> {
    vec![Fix::StableKey { entity: entity.name.clone(), fields: fields.to_vec() }]
}

/// The element of the table's key that holds one of some fields.
fn key_label(design: &Design, entity: &Entity, fields: &[Text], text: &str) -> Option<Label> {
    let holds = |name: &Text| {
        fields.contains(name) || entity.fields_of([name]).iter().any(|it| fields.contains(&it.name))
    };
    let element = design.table.key.iter().find(|it| it.name.value().is_some_and(holds))?;
    Some(Label::new(&element.name.span, text))
}

fn with_remedy(finding: Finding, design: &Design, fields: &[Text]) -> Finding {
    let fields = words::names(fields);
    let subject = format!("{fields} in {}", finding.pattern.as_deref().unwrap_or_default());
    finding
        .about(subject)
        .help(format!("key the table on an id that never changes, and put {fields} in the key of a GSI, where an update may change it"))
        .help(advice::replace_table(&design.table))
}

fn rejected(
    context: &mut Context<'_>,
    entity: &Entity,
    fields: &[Text],
    span: &Span,
    update: Option<(&Pattern, &Step)>,
) {
    let (design, witness) = (context.design, KeyChange::by_update(&entity.name, fields.to_vec()));
    let Some(proved) =
        context.prover.prove(Candidate { design, witness, fixes: stable_key(entity, fields) })
    else {
        return;
    };
    let (changed, table) = (words::names(fields), &design.table.id);
    let message = match update {
        Some((pattern, _)) => format!(
            "{} changes {changed}, which is part of the key of table {table}, so DynamoDB rejects every such update",
            pattern.name
        ),
        None => format!(
            "{changed} of {} is mutable but part of the key of table {table}, so DynamoDB rejects every update of it",
            entity.name
        ),
    };
    let finding = Finding::new(proved.proof, Severity::Error, Basis::Declared, message, Label::new(span, "a key cannot be updated"))
        .related(key_label(design, entity, fields, "the table's key"))
        .story("UpdateItem was refused with a ValidationException; with the attribute in a GSI's key instead, it went through");
    let finding =
        update.into_iter().fold(finding, |finding, (pattern, step)| finding.at_step(pattern, step));
    context.findings.push(with_remedy(finding, design, fields));
}

fn moved(
    context: &mut Context<'_>,
    entity: &Entity,
    fields: &[Text],
    span: &Span,
    (pattern, transaction): (&Pattern, bool),
) {
    let (design, witness) =
        (context.design, KeyChange::by_move(&entity.name, fields.to_vec(), transaction));
    let Some(proved) =
        context.prover.prove(Candidate { design, witness, fixes: stable_key(entity, fields) })
    else {
        return;
    };
    let risk = if transaction {
        "and every reference to its old key breaks"
    } else {
        "and a failure between the two loses or doubles it"
    };
    let message = format!(
        "{} deletes and rewrites a whole {} to change {}, {risk}",
        pattern.name,
        entity.name,
        words::names(fields)
    );
    let story = format!(
        "the move wrote {} for {}; with a stable key and a GSI, one update took {}",
        counted(proved.before.items_written as f64, "item"),
        counted(proved.before.write_units, "write unit"),
        counted(proved.after.write_units, "write unit"),
    );
    let finding = Finding::new(
        proved.proof,
        Severity::Warning,
        Basis::Declared,
        message,
        Label::new(span, "the item changes its key"),
    )
    .in_pattern(Some(&pattern.name))
    .related(key_label(design, entity, fields, "the table's key"))
    .story(story);
    context.findings.push(with_remedy(finding, design, fields));
}

fn guess(context: &mut Context<'_>) {
    let declared = context.design;
    let suspects = |entity: &Entity| -> Vec<Text> {
        let fields =
            entity.fields_of(declared.table.key.names()).into_iter().map(|it| it.name.clone());
        fields.filter(|name| names::suggests_change(name)).collect()
    };
    let stand_in;
    let design = if declared.entities.iter().any(|it| !it.is_inferred) {
        declared
    } else if declared.table.key.names().any(|name| names::suggests_change(name))
        && !names::is_lookup_key(&declared.table)
    {
        stand_in = with_stand_in_entity(declared, |_| {});
        &stand_in
    } else {
        return;
    };
    let Some((entity, fields)) =
        design.entities.iter().map(|it| (it, suspects(it))).find(|(_, it)| !it.is_empty())
    else {
        return;
    };
    let Some(primary) = key_label(design, entity, &fields, "may change, but a key cannot") else {
        return;
    };
    let witness = KeyChange::by_update(&entity.name, fields.clone());
    let Some(proved) =
        context.prover.prove(Candidate { design, witness, fixes: stable_key(entity, &fields) })
    else {
        return;
    };
    let message = format!(
        "if {} changes, as its name suggests, table {} rejects every update of it, because it is part of the key",
        words::names(&fields),
        design.table.id
    );
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Assumed, message, primary)
        .story("UpdateItem was refused with a ValidationException; with the attribute in a GSI's key instead, it went through")
        .help("if each value is meant to be an item of its own, as in a history, nothing needs to change");
    context.findings.push(with_remedy(finding, design, &fields));
}
