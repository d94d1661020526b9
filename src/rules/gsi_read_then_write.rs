//! A write that acts on what a GSI read returned.

use super::words::{counted, figure};
use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;
use crate::interpret::Data;
use crate::model::{Index, Occurrence, Operation, Pattern, Request, Step, Table};
use crate::proof::witness::{RoundTrips, StaleWrite};
use crate::proof::{Amendment, Candidate, Fix};

/// A read of a GSI, and one write that depends on it.
struct Pair<'a> {
    pattern: &'a Pattern,
    index: &'a Index,
    read: usize,
    write: usize,
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for pattern in &design.patterns {
        for (read, step) in
            pattern.steps.iter().enumerate().filter(|(_, step)| step.elsewhere.is_none())
        {
            let Some(index) = step
                .index_name()
                .and_then(|name| design.table.index(name))
                .filter(|it| it.is_global())
            else {
                continue;
            };
            let writes = || {
                pattern.steps.iter().enumerate().filter(|(_, it)| {
                    it.depends_on == Some(read) && acts_on(it, step, &design.table)
                })
            };
            // In a transaction, one condition guards every write.
            let is_all_guarded = pattern.transaction && writes().any(|(_, it)| it.condition);
            let unguarded = writes().find(|(_, it)| !it.condition && !is_all_guarded);
            match (unguarded, writes().next()) {
                (Some((write, _)), _) => stale(context, &Pair { pattern, index, read, write }),
                (None, Some((write, _))) => {
                    extra_request(context, &Pair { pattern, index, read, write })
                }
                (None, None) => {}
            }
        }
    }
}

/// A declared write acts on the read that it is said to depend on. In code, the trace tells.
fn acts_on(write: &Step, read: &Step, table: &Table) -> bool {
    let Some((writes, reads)) = write.call.as_ref().zip(read.call.as_ref()) else { return true };
    let is_same_run =
        |a: &Occurrence, b: &Occurrence| std::sync::Arc::ptr_eq(&a.requests, &b.requests);
    write.elsewhere.is_none()
        && writes.occurrences.iter().any(|write| {
            reads.occurrences.iter().any(|read| {
                is_same_run(write, read) && changes_what_was_read(write, read.at, table)
            })
        })
}

/// Whether a write changes an item that a read chose, or writes back what the read returned. A new
/// item that only mentions it does neither.
fn changes_what_was_read(write: &Occurrence, read: usize, table: &Table) -> bool {
    let (request, is_from_read) =
        (&write.request, |value: &Data| value.sources().iter().any(|it| it.event == read));
    let key = || {
        table.key.names().filter_map(|name| {
            request.value_of(name).or_else(|| request.value_of(Request::OTHER_ATTRIBUTES))
        })
    };
    let acts = match request.operation() {
        Some(Operation::Put) => {
            key().any(is_from_read) && key().all(|it| is_from_read(it) || it.unknowns().is_empty())
        }
        _ => key().any(is_from_read) || request.assigned.iter().any(|(_, it)| is_from_read(it)),
    };
    let mut between = write.requests.get(read..write.at).unwrap_or_default().iter().flatten();
    acts && !between.any(|it| it.is_consistent() && it.values().any(is_from_read))
}

impl Pair<'_> {
    fn steps(&self) -> (&Step, &Step) {
        (&self.pattern.steps[self.read], &self.pattern.steps[self.write])
    }

    fn index_name(&self) -> &str {
        self.index.name.as_str().unwrap_or_default()
    }

    fn complete(&self, finding: Finding, on_read: &str) -> Finding {
        let read = Label::new(&self.steps().0.span, on_read);
        let index = Label::new(&self.index.name.span, "a GSI, which is only eventually consistent");
        finding
            .on_index(self.index.name.value())
            .at_step(self.pattern, self.steps().1)
            .about(format!("{} in {}", self.steps().1.operation.word(), self.pattern.name))
            .related([read, index])
    }
}

fn stale(context: &mut Context<'_>, pair: &Pair<'_>) {
    let (name, (_, write)) = (&pair.pattern.name, pair.steps());
    let witness = StaleWrite { write: write.id() };
    let fixes = vec![Fix::Amend { request: write.id(), amendment: Amendment::Guard }];
    let Some(proved) = context.prover.prove(Candidate { design: context.design, witness, fixes })
    else {
        return;
    };
    let (index, operation) = (pair.index_name(), write.operation.word());
    let (actor, reader) = if write.call.is_some() {
        (format!("this {operation}"), name.as_str())
    } else {
        (name.to_string(), "it")
    };
    let message = format!(
        "{actor} acts on what {reader} read from index {index}, which can be out of date at any load"
    );
    let interference = proved
        .before
        .changed
        .map_or("deleted the item".to_owned(), |it| format!("changed the item's `{it}`"));
    let keys = words::names(pair.index.key.names());
    let help = if proved.before.is_same_item {
        format!(
            "give the {operation} a ConditionExpression that the item still has the {keys} that was read, and read again when it fails"
        )
    } else {
        format!(
            "make the {operation} a transaction, with a ConditionCheck that the item that was read still has the same {keys}"
        )
    };
    let primary = Label::new(&write.span, "goes through even if the item has changed");
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Declared, message, primary)
        .story(format!("another writer {interference}; {index} still returned it, and the {operation} went through. With a condition it was refused"))
        .help(help);
    context.findings.push(pair.complete(finding, "may return an item that no longer matches"));
}

fn extra_request(context: &mut Context<'_>, pair: &Pair<'_>) {
    let name = &pair.pattern.name;
    let witness = RoundTrips { write: pair.steps().1.id() };
    let fixes = vec![Fix::Amend { request: pair.steps().0.id(), amendment: Amendment::Drop }];
    let Some(proved) = context.prover.prove(Candidate { design: context.design, witness, fixes })
    else {
        return;
    };
    let (before, after) = (counted(proved.before, "request"), figure(proved.after));
    let message = format!(
        "{name} takes {before} a run where {after} would do, because it looks the item up in index {}",
        pair.index_name()
    );
    let primary = Label::new(&pair.steps().1.span, "safe, thanks to its condition");
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Declared, message, primary)
        .story(format!("one run made {before}; without the read it made {after}"))
        .help(format!(
            "let the caller keep the table's key, {}, so that it can write directly",
            words::names(context.design.table.key.names())
        ));
    context.findings.push(pair.complete(finding, "only finds the key to write to"));
}
