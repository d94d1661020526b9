//! An eventually consistent read of what the same run has just written.

use rustc_hash::FxHashSet;

use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::interpret::Data;
use crate::model::{Occurrence, Operation, Remedy, Sent, Table, is_same_value};
use crate::proof::witness::ReadAfterWrite;
use crate::proof::{Candidate, Fix};

fn is_eventual(read: Sent<'_>, table: &Table) -> bool {
    let request = &read.occurrence.request;
    let is_global = |name| table.index(name).is_some_and(|it| it.is_global());
    matches!(read.call.api.operation(), Some(Operation::Get | Operation::Query))
        && match request.index {
            Some(_) => request.index_name().is_some_and(is_global),
            None => {
                !request.may_have(&["ConsistentRead"])
                    || request.fields.get("ConsistentRead").and_then(Data::as_bool) == Some(false)
            }
        }
}

/// Whether the read comes after the write has succeeded, and only once. A read that is made again
/// is waiting for the item, or belongs to the next pass of a loop.
fn follows(read: &Occurrence, write: &Occurrence) -> bool {
    let event = read.event();
    let is_after = event.precedents.iter().any(|it| {
        // A read that follows only some conditional writes may be handling their failure.
        it.event == write.at
            && (it.is_enough || (it.is_needed && !write.request.may_have_condition()))
    });
    let is_repeat = |it: &&crate::interpret::Event| {
        it.root == event.root && it.span == event.span && it.callers == event.callers
    };
    is_after && read.trace.events.iter().filter(is_repeat).count() == 1
}

fn asks_for_what_was_written(read: &Occurrence, write: Sent<'_>) -> bool {
    let (asked, written) = (&read.request, &write.occurrence.request);
    let inherited = write.occurrence.origin_of_item().into_iter().flat_map(|(_, get)| &get.key);
    let inherited: Vec<_> =
        inherited.filter(|(name, _)| written.value_of(name).is_none()).collect();
    let is_written = |(name, value): &(_, Data)| {
        written
            .key
            .iter()
            .chain(&written.assigned)
            .chain(inherited.iter().copied())
            .any(|it| it.0 == *name && is_same_value(&it.1, value))
    };
    let uses_change = match write.step.operation {
        Operation::Put => read.item_uses().any(|(path, _)| path.is_some()) || read.items_escape(),
        Operation::Update => {
            let is_changed = |name| write.step.changes().any(|it| it.attribute == name);
            let returned = read.request.expressions.projection.as_ref();
            returned.is_none_or(|it| it.value.iter().any(|it| is_changed(it.attribute.clone())))
                && (read.items_escape()
                    || read.attributes_read().into_iter().any(|(name, _)| is_changed(name.clone())))
        }
        _ => false,
    };
    uses_change && !asked.key.is_empty() && asked.key.iter().all(is_written)
}

pub(super) fn check(context: &mut Context<'_>) {
    let (design, mut tried) = (context.design, FxHashSet::default());
    for (write, read) in design.sequences() {
        let is_suspect = is_eventual(read, &design.table)
            && asks_for_what_was_written(read.occurrence, write)
            && !read.occurrence.key_names(&design.table).is_empty()
            && follows(read.occurrence, write.occurrence)
            && tried.insert((read.step.span.order(), write.step.span.order()));
        if !is_suspect {
            continue;
        }
        let witness =
            ReadAfterWrite { write: write.occurrence, read: (read.step.id(), read.occurrence) };
        let fixes = vec![Fix::remedy(read.step, Remedy::ReadConsistently)];
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let (index, operation) = (read.step.index_name(), write.step.operation.word());
        let message = format!(
            "{} reads {} just after the {operation} in {}, and may not see it yet",
            read.pattern.name,
            words::store(&design.table, index),
            write.pattern.name
        );
        let help = match index {
            Some(_) => {
                "a GSI cannot be read consistently: use the values that were written, or get the item from the table with ConsistentRead"
            }
            None => {
                "set ConsistentRead; or do without the read, and use the values that were written, which an update gives with ReturnValues ALL_NEW"
            }
        };
        let label = Label::new(&read.step.span, "eventually consistent");
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, label)
            .on_index(read.step.index.as_ref().map(|it| &it.value))
            .at_step(read.pattern, read.step)
            .on_any_table(read.step.operation == Operation::Get)
            .about(read.pattern.name.as_str())
            .related([Label::new(&write.step.span, "the write")])
            .story(format!("the read missed the {operation} until replication had caught up; a consistent read saw it at once"))
            .help(help);
        context.findings.push(finding);
    }
}
