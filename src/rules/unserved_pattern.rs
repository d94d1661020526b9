//! A read whose `by` or `order_by` does not fit the key of what it reads.

use super::{Basis, Context, Finding, Label, advice, savings, unprofitable_index, words};
use crate::config::Severity;
use crate::model::{Attribute, AttributeKind, Binding, Design, Entity, Fact, Operation, Step};
use crate::proof::witness::{Answer, Lookup};
use crate::proof::{Amendment, Candidate, Fix, NewIndex};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step) in design.steps().filter(|(_, it)| it.call.is_none()) {
        let Some((entity, key)) = step
            .entities
            .first()
            .and_then(|name| design.entity(name))
            .zip(design.table.key_of(step.index_name()))
        else {
            continue;
        };
        let is_suspect = match step.operation {
            Operation::Query => step.by.is_some() || step.order_by.is_some() || !entity.fills(key),
            Operation::Scan => !entity.fills(key),
            Operation::Get | Operation::Update | Operation::Delete => {
                step.index.is_none() && names_a_lookup(step)
            }
            Operation::Put => false,
        };
        if !is_suspect || !key.is_known() || !design.table.key.is_known() {
            continue;
        }
        // Without `by`, the caller knows what the key that it reads now asks for.
        let mut pinned = design.clone();
        let by: Vec<_> = design
            .known_fields(step, entity)
            .iter()
            .map(|it| Binding::new(&it.name, &step.span))
            .collect();
        pinned.edit_steps(
            |it| it.is(&step.id()) && it.by.is_none() && it.operation == Operation::Query,
            |it| it.by = Some(by.clone()),
        );

        let amend = |amendment| Fix::Amend { request: step.id(), amendment };
        let indexes = design
            .table
            .indexes
            .iter()
            .filter(|it| entity.fills(&it.key) && !step.operation.is_write());
        let stores = std::iter::once(None)
            .chain(indexes.filter_map(|it| it.name.value().cloned()).map(Some));
        let added = NewIndex::for_read(design, step)
            .map(|it| Fix::AddIndex(it.existing(design).unwrap_or(it)));
        let fixes = stores
            .map(|store| amend(Amendment::Target(store)))
            .chain(added)
            .chain([amend(Amendment::Drop)])
            .collect();
        let candidate = |fixes| Candidate {
            design: &pinned,
            witness: Lookup { read: step.id(), tries_awkward_values: false },
            fixes,
        };
        let Some(proved) = context.prover.prove(candidate(fixes)) else { continue };
        let cheaper = cheaper_than(context, &proved.fix)
            .and_then(|it| context.prover.prove(candidate(vec![it])));
        let proved = cheaper.filter(|it| it.proof.is_fixed()).unwrap_or(proved);

        let (fault, primary, story) = word(design, step, entity, &proved.before);
        let sorts_in_app = matches!(proved.fix, Fix::All(_));
        let then_write = if step.operation.is_write() {
            " for the item's key, and then write with a condition"
        } else {
            ""
        };
        let help = match &proved.fix {
            Fix::Amend { amendment: Amendment::Target(Some(index)), .. } => {
                format!("query index {index}, whose key fits")
            }
            Fix::Amend { amendment: Amendment::Target(None), .. } => {
                "read the table itself, whose key fits".to_owned()
            }
            Fix::AddIndex(index) => format!("{}{then_write}", savings::add_index(index)),
            Fix::All(_) => {
                let restated =
                    proved.proof.mend(design).and_then(|it| advice::restate(&it, &step.id()));
                format!(
                    "an index for it would cost more than it saves, so read the whole item collection, and pick and sort in the application; {}",
                    restated.unwrap_or_default()
                )
            }
            _ => "no key can serve this as it is; read more, and pick and sort in the application"
                .to_owned(),
        };
        let finding = Finding::new(
            proved.proof,
            Severity::Error,
            Basis::Declared,
            format!("{} {fault}", pattern.name),
            primary,
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(pattern.name.as_str())
        .related([Label::new(&key.span, "the key that is read")])
        .story(story)
        .help(help);
        let key_fields = entity.fields_of(key.partition().filter_map(Fact::value));
        let is_shard = |it: &&&Attribute| {
            it.kind == AttributeKind::Number
                && it.distinct.is_some()
                && !step.knows(&it.name)
                && !step.across.contains(&it.name)
        };
        let shard = key_fields.iter().find(is_shard).filter(|_| step.by.is_some());
        let across = shard.map(|it| format!("but if the caller asks for every `{0}` in turn, as with shards, only say `across: {0}`", it.name));
        let sorting = (proved.before.misordered > 0 && !sorts_in_app).then(|| {
            "but if the application reads all of these items and sorts them itself, only say `sort_in_app: true`".to_owned()
        });
        context.findings.push(across.into_iter().chain(sorting).fold(finding, Finding::help));
    }
}

/// For a fix that adds an index, what the rules about money would have in its place.
fn cheaper_than(context: &Context<'_>, fix: &Fix) -> Option<Fix> {
    let Fix::AddIndex(index) = fix else { return None };
    match savings::objection_to(context, index, unprofitable_index::check) {
        Some(objection) => Some(Fix::All(vec![fix.clone(), objection.proof()?.fix().clone()])),
        None => savings::narrowed(context, fix),
    }
}

/// A `by` that holds only values says what state the item is in, and not how it is found.
fn names_a_lookup(step: &Step) -> bool {
    step.by.as_ref().is_some_and(|by| {
        step.operation == Operation::Get || by.iter().any(|it| it.value.is_none())
    })
}

fn word(design: &Design, step: &Step, entity: &Entity, answer: &Answer) -> (String, Label, String) {
    let store = words::store(&design.table, step.index_name());
    let key = design.table.key_of(step.index_name()).unwrap_or(&design.table.key);
    if answer.is_missing {
        let lacking = words::names(key.names().filter(|name| entity.template_of(name).is_none()));
        let label = Label::new(
            step.index.as_ref().map_or(&step.span, |it| &it.span),
            format!("holds no {}", entity.name),
        );
        return (
            format!("reads {store}, which holds no {}, since that has no {lacking}", entity.name),
            label,
            "after a put, the index was still empty".to_owned(),
        );
    }
    let sorted_by =
        words::names(design.free_sort_fields(step, entity).iter().take(1).map(|it| &it.name));
    if let Some(order) = step.order_by.as_ref().filter(|_| !answer.is_rejected) {
        let actual = if sorted_by.is_empty() {
            "has no sort key for it".to_owned()
        } else {
            format!("sorts them by {sorted_by}")
        };
        let story =
            format!("{} came back out of order", words::counted(answer.misordered as f64, "item"));
        return (
            format!("needs items in order of `{}`, but {store} {actual}", order.value),
            Label::new(&order.span, "not the sort order"),
            story,
        );
    }
    let known = design.known_fields(step, entity);
    let needed = if step.reads_many() {
        entity.fields_of(key.partition().filter_map(Fact::value))
    } else {
        entity.fields_of(key.names())
    };
    let lacking: Vec<_> = needed
        .iter()
        .filter(|field| known.iter().all(|it| it.name != field.name))
        .map(|it| &it.name)
        .collect();
    let by = if known.is_empty() {
        "nothing".to_owned()
    } else {
        words::names(known.iter().map(|it| &it.name))
    };
    let fault = if lacking.is_empty() {
        format!("looks items up by {by}, but that is not how the key of {store} begins")
    } else {
        format!("knows {by}, but {store} needs {}", words::names(lacking))
    };
    let span = step.by.iter().flatten().next().map_or(&step.span, |it| &it.span);
    (
        fault,
        Label::new(span, "does not fit the key"),
        "a request with only what the caller knows was refused with a ValidationException"
            .to_owned(),
    )
}
