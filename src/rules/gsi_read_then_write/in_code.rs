//! Reads of a GSI in code, where the trace tells what a write takes from them and what it checks.

use rustc_hash::FxHashSet;

use super::{Pair, extra_request, guard_advice};
use crate::config::Severity;
use crate::interpret::Data;
use crate::model::{
    Design, Index, Occurrence, Operation, Pattern, Remedy, Request, Step, Table, is_same_value,
};
use crate::proof::witness::{Race, Rival};
use crate::proof::{Candidate, Fix};
use crate::rules::{Basis, Context, Finding, Label, words};
use crate::source::Text;

/// Reports the worst of the writes that follow from one read.
pub(super) fn check(context: &mut Context<'_>, pattern: &Pattern, index: &Index, read: usize) {
    let table = &context.design.table;
    let (mut note, mut guarded) = (None, None);
    for (write, step) in pattern.steps.iter().enumerate() {
        let is_own = step.depends_on == Some(read) && step.elsewhere.is_none();
        let Some(run) = acting_run(&pattern.steps[read], step, table).filter(|_| is_own) else {
            continue;
        };
        let pair = Pair { pattern, index, read, write };
        match stale(context, &pair, run) {
            Some(it) if it.severity() > Severity::Note => return context.findings.push(it),
            Some(it) => note = note.or(Some(it)),
            None => guarded = guarded.or(step.condition.then_some(pair)),
        }
    }
    match (note, guarded) {
        (None, Some(pair)) => extra_request(context, &pair),
        (note, _) => context.findings.extend(note),
    }
}

/// The read and the write of a run in which the one acts on what the other returned.
fn acting_run<'a>(read: &'a Step, write: &'a Step, table: &Table) -> Option<[&'a Occurrence; 2]> {
    let (reads, writes) = (&read.call.as_ref()?.occurrences, &write.call.as_ref()?.occurrences);
    let mut runs = writes.iter().flat_map(|write| reads.iter().map(move |read| [read, write]));
    runs.find(|[read, write]| {
        std::sync::Arc::ptr_eq(&read.requests, &write.requests) && acts_on(read, write, table)
    })
}

/// Whether a write changes an item that a read chose, or writes back what the read returned. An item
/// that only mentions it does neither.
fn acts_on(read: &Occurrence, write: &Occurrence, table: &Table) -> bool {
    let request = &write.request;
    let is_from_read = |value: &Data| value.sources().iter().any(|it| it.event == read.at);
    let key = || {
        table.key.names().filter_map(|name| {
            request.value_of(name).or_else(|| request.value_of(Request::OTHER_ATTRIBUTES))
        })
    };
    let is_chosen = key().any(is_from_read)
        && (request.operation() != Some(Operation::Put)
            || key().all(|it| is_from_read(it) || it.unknowns().is_empty()));
    let mut between = write.requests.get(read.at..write.at).unwrap_or_default().iter().flatten();
    let is_read_again = between.any(|it| {
        it.index.is_none()
            && it.operation().is_some_and(|it| !it.is_write())
            && it.table == request.table
            && it.values().any(is_from_read)
    });
    (is_chosen && !is_read_again)
        || (read.shares_item_with(request, table) && !read.recomputed_by(request, table).is_empty())
}

/// Whether some update takes an item to another place in an index.
fn is_changed(design: &Design, attribute: &Text) -> bool {
    let mut updates = design.every_step().filter(|(_, it)| it.operation == Operation::Update);
    updates.any(|(_, step)| step.changes().any(|it| it.attribute == *attribute))
}

/// The attributes that a write's conditions watch: any other writer is taken to change them too.
fn watched<'a>(read: &Occurrence, write: &'a Occurrence, step: &Step) -> Vec<&'a Text> {
    let mut names = Vec::new();
    for (member, test) in
        write.members().flat_map(|it| it.condition_tests().map(move |test| (it, test)))
    {
        let is_from_read = member.values_in(test).any(|it| read.found_in(it).next().is_some());
        names.extend(test.paths().into_iter().map(|it| &it.attribute).filter(|name| {
            is_from_read
                || member.value_of(name).is_some()
                || step.changes().any(|it| it.attribute == **name)
        }));
    }
    names
}

fn stale(
    context: &mut Context<'_>,
    pair: &Pair<'_>,
    [read, write]: [&Occurrence; 2],
) -> Option<Finding> {
    let (design, (read_step, step)) = (context.design, pair.steps());
    let table = &design.table;
    if write.has_unknown_condition() {
        return None;
    }
    let is_movable = |name: &&Text| table.key.names().all(|it| it != *name);
    let movable: Vec<_> = pair.index.key.names().filter(is_movable).collect();
    let mut changing: Vec<_> =
        movable.iter().copied().filter(|it| is_changed(design, it)).collect();
    changing.extend(read.recomputed_by(&write.request, table));
    let changes = |names: &[&Text]| {
        let all = names.iter().copied().chain(watched(read, write, step)).filter(is_movable);
        Rival::Changes(all.cloned().collect::<indexmap::IndexSet<_>>().into_iter().collect())
    };
    let mut rivals = Vec::new();
    if !changing.is_empty() {
        rivals.push((changes(&changing), Severity::Warning));
    }
    // Deleting what is gone does no harm, unless the run also puts it back somewhere.
    let is_put_back = write
        .requests
        .iter()
        .flatten()
        .any(|it| it.table == write.request.table && read.is_rewritten_by(it, table));
    if step.operation != Operation::Delete || is_put_back {
        rivals.push((Rival::Deletes, Severity::Warning));
    } else if changing.is_empty() && !movable.is_empty() && !step.condition {
        rivals.push((changes(&movable), Severity::Note));
    }
    let (proved, rival, severity) = rivals.into_iter().find_map(|(rival, severity)| {
        let witness =
            Race { read: (read_step.id(), read), write: (step.id(), write), rival: rival.clone() };
        let fixes = vec![Fix::remedy(step, Remedy::Guard)];
        Some((context.prover.prove(Candidate { design, witness, fixes })?, rival, severity))
    })?;
    let (index, operation) = (pair.index_name(), step.operation.word());
    let (interference, checked) = match &rival {
        Rival::Changes(names) => {
            (format!("changed the item's {}", words::names(names)), words::names(names))
        }
        _ => ("deleted the item".to_owned(), words::names(pair.index.key.names())),
    };
    let harm = match severity {
        Severity::Note => format!("which matters if anything ever changes {checked}"),
        _ => "which can be out of date at any load".to_owned(),
    };
    let message = format!(
        "this {operation} acts on what {} read from index {index}, {harm}",
        pair.pattern.name
    );
    let primary = Label::new(&step.span, "goes through even if the item has changed");
    let help = guard_advice(operation, &checked, proved.before.is_same_item);
    let finding = Finding::new(proved.proof, severity, Basis::Code, message, primary)
        .story(format!("another writer {interference}; {index} still returned it, and the {operation} went through. With a condition on what was read it was refused"))
        .help(help);
    Some(pair.complete(finding, "may return an item that no longer matches"))
}

/// Reports each write of a value that is made because a GSI did not have that value.
pub(super) fn uniqueness_checks(context: &mut Context<'_>) {
    let (design, mut tried) = (context.design, FxHashSet::default());
    for (read, write) in design.sequences() {
        let index = read.step.index_name().and_then(|it| design.table.index(it));
        let Some(index) = index.filter(|it| it.is_global()) else { continue };
        let (sought, written) = (&read.occurrence.request.key, &write.occurrence.request);
        let is_written = |(name, value): &(Text, Data)| {
            let mut values = written.key.iter().chain(&written.assigned);
            values.any(|it| it.0 == *name && is_same_value(&it.1, value))
        };
        let is_suspect = matches!(write.step.operation, Operation::Put | Operation::Update)
            && read.occurrence.must_find_nothing_for(write.occurrence)
            && !sought.is_empty()
            && sought.iter().all(is_written)
            && !write.occurrence.has_unknown_condition()
            && tried.insert((read.step.span.order(), write.step.span.order()));
        if !is_suspect {
            continue;
        }
        let witness = Race {
            read: (read.step.id(), read.occurrence),
            write: (write.step.id(), write.occurrence),
            rival: Rival::Creates,
        };
        let fixes = vec![Fix::remedy(write.step, Remedy::Guard)];
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let (name, operation) = (&write.pattern.name, write.step.operation.word());
        let (store, keys) = (
            words::store(&design.table, read.step.index_name()),
            words::names(sought.iter().map(|it| &it.0)),
        );
        let message = format!(
            "{name} writes because {store} had no item with the same {keys}, but a GSI can miss a recent one, so duplicates get in"
        );
        let primary = Label::new(&write.step.span, "goes through even if there is such an item");
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, primary)
            .on_index(index.name.value())
            .at_step(write.pattern, write.step)
            .about(format!("{operation} of a unique value in {name}"))
            .related([Label::new(&read.step.span, "may miss an item that was just written")])
            .story(format!("one run wrote; a second found nothing in {store} yet, and its {operation} went through too. With a claim it was refused"))
            .help(format!("in one transaction with the {operation}, put a second item whose table key is made from {keys}, under the condition `attribute_not_exists`"));
        context.findings.push(finding);
    }
}
