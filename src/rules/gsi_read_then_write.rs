//! A write that acts on what a GSI read returned.

use super::words::{counted, figure};
use super::{Basis, Context, Finding, Label, words};
use crate::config::Severity;

use crate::model::{Index, Pattern, Step};
use crate::proof::witness::{RoundTrips, StaleWrite};
use crate::proof::{Amendment, Candidate, Fix};

mod in_code;

/// A read of a GSI, and one write that depends on it.
struct Pair<'a> {
    pattern: &'a Pattern,
    index: &'a Index,
    read: usize,
    write: usize,
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    in_code::uniqueness_checks(context);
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
            if step.call.is_some() {
                in_code::check(context, pattern, index, read);
                continue;
            }
            let writes =
                || pattern.steps.iter().enumerate().filter(|(_, it)| it.depends_on == Some(read));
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
    let message = format!(
        "{name} acts on what it read from index {index}, which can be out of date at any load"
    );
    let interference = proved
        .before
        .changed
        .map_or("deleted the item".to_owned(), |it| format!("changed the item's `{it}`"));
    let help =
        guard_advice(operation, &words::names(pair.index.key.names()), proved.before.is_same_item);
    let primary = Label::new(&write.span, "goes through even if the item has changed");
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Declared, message, primary)
        .story(format!("another writer {interference}; {index} still returned it, and the {operation} went through. With a condition it was refused"))
        .help(help);
    context.findings.push(pair.complete(finding, "may return an item that no longer matches"));
}

fn guard_advice(operation: &str, attributes: &str, is_same_item: bool) -> String {
    if is_same_item {
        format!(
            "give the {operation} a ConditionExpression that the item still has the {attributes} that was read, and read again when it fails"
        )
    } else {
        format!(
            "make the {operation} a transaction, with a ConditionCheck that the item that was read still has the same {attributes}"
        )
    }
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
