//! A write that rests on a read of the same item, with no condition that the read still holds.

use rustc_hash::FxHashSet;

use super::{Basis, Context, Finding, Label, names, words};
use crate::config::Severity;
use crate::interpret::{Data, Meaning};
use crate::model::{Occurrence, Operation, Remedy, Sent, Table};
use crate::proof::witness::{Race, Rival};
use crate::proof::{Candidate, Fix};
use crate::source::Text;

/// How a write rests on the read.
enum Reliance<'a> {
    /// It stores new values of these attributes, worked out from the old.
    Recomputes(Vec<&'a Text>),
    /// It puts the whole item back.
    Rewrites,
    /// It is made because there was no item.
    Creates,
    /// It changes an attribute that the code has tested.
    Tests(&'a Text),
}

fn reliance<'a>(read: &Occurrence, write: &'a Occurrence, table: &Table) -> Option<Reliance<'a>> {
    let request = &write.request;
    let is_put = request.operation() == Some(Operation::Put);
    // No two runs make up the same id.
    let mut key = read.request.values().flat_map(Data::unknowns);
    if key.any(|it| matches!(it.facts.meaning, Meaning::RandomId | Meaning::RisingId))
        || !read.shares_item_with(request, table)
        || write.has_unknown_condition()
    {
        return None;
    }
    if read.must_find_nothing_for(write) {
        return is_put.then_some(Reliance::Creates);
    }
    let recomputed = read.recomputed_by(request, table);
    if !recomputed.is_empty() {
        Some(Reliance::Recomputes(recomputed))
    } else if read.is_rewritten_by(request, table) {
        Some(Reliance::Rewrites)
    } else {
        let key = read.key_names(table);
        // To store what a caller gave, unless it is there already, is the same in any order.
        let is_step = |(name, value): &(Text, Data)| {
            value.unknowns().is_empty()
                || read.found_in(value).next().is_some()
                || names::suggests_stage(name)
                || names::suggests_stock(name)
        };
        let is_written = |name: &&Text| {
            let mut written = request.key.iter().chain(&request.assigned);
            !key.contains(name) && written.any(|it| it.0 == **name && is_step(it))
        };
        read.tested_for(write).find(is_written).map(Reliance::Tests)
    }
}

pub(super) fn check(context: &mut Context<'_>) {
    let (design, mut tried) = (context.design, FxHashSet::default());
    for (read, write) in design.sequences() {
        let is_pair = !read.step.operation.is_write()
            && read.step.operation != Operation::Scan
            && read.occurrence.request.index.is_none()
            && matches!(write.step.operation, Operation::Put | Operation::Update);
        if is_pair
            && let Some(reliance) = reliance(read.occurrence, write.occurrence, &design.table)
            && tried.insert((
                write.step.span.order(),
                write.step.variant,
                std::mem::discriminant(&reliance),
            ))
        {
            report(context, read, write, &reliance);
        }
    }
}

/// Whether either run's item may do: code that hands on what it finds may be filling a cache, and
/// defaults are the same in every run.
fn is_either_enough(read: &Occurrence, put: &Occurrence) -> bool {
    let key: Vec<_> = read.request.values().flat_map(Data::unknowns).map(|it| it.id).collect();
    let mut stored = put.request.values().flat_map(Data::unknowns);
    read.items_escape()
        || stored.all(|it| {
            key.contains(&it.id)
                || it.setting.is_some()
                || matches!(it.facts.meaning, Meaning::Instant { .. } | Meaning::Clock { .. })
        })
}

fn report(context: &mut Context<'_>, read: Sent<'_>, write: Sent<'_>, reliance: &Reliance<'_>) {
    let design = context.design;
    let witness = Race {
        read: (read.step.id(), read.occurrence),
        write: (write.step.id(), write.occurrence),
        rival: if matches!(reliance, Reliance::Creates) { Rival::Creates } else { Rival::Rewrites },
    };
    let fixes = vec![Fix::remedy(write.step, Remedy::Guard)];
    let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else { return };
    let (name, operation) = (&write.pattern.name, write.step.operation.word());
    let version = "keep a version number in the item, raise it with each write under the condition that it is still the one read, and read again when that fails";
    let (severity, message, help) = match reliance {
        Reliance::Recomputes(names) => (
            Severity::Warning,
            format!(
                "{name} writes back {} from an earlier read, so of two runs at once, one loses its change",
                words::names(names)
            ),
            format!("let an update work the value out, with ADD or list_append; or {version}"),
        ),
        Reliance::Rewrites => (
            Severity::Warning,
            format!(
                "{name} puts back a whole item that was read earlier, which undoes any change made in between"
            ),
            format!("update only the attributes that change; or {version}"),
        ),
        Reliance::Creates => (
            if is_either_enough(read.occurrence, write.occurrence) {
                Severity::Note
            } else {
                Severity::Warning
            },
            format!(
                "{name} puts an item because a read found none, so of two runs at once, the second overwrites the first"
            ),
            format!(
                "give the put the ConditionExpression `attribute_not_exists({})`, and treat its failure as finding the item",
                read.occurrence.key_names(&design.table).first().map_or("", |it| it.as_str())
            ),
        ),
        Reliance::Tests(attribute) => (
            Severity::Note,
            format!(
                "{name} changes `{attribute}` after testing it in an earlier read, so two runs at once both pass the test"
            ),
            format!(
                "make the test of `{attribute}` the {operation}'s ConditionExpression; or {version}"
            ),
        ),
    };
    let label = Label::new(&write.step.span, "goes through even if the item has changed");
    let finding = Finding::new(proved.proof, severity, Basis::Code, message, label)
        .at_step(write.pattern, write.step)
        .on_any_table(read.step.operation == Operation::Get)
        .about(format!("{operation} in {name}"))
        .related([Label::new(&read.step.span, "the read")])
        .story(format!("two runs read, then both wrote, and the second {operation} went through over the first. With a condition it was refused"))
        .help(help);
    context.findings.push(finding);
}
