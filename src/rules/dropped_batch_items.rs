//! Code that ignores what a batch left undone.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::model::{Call, Occurrence, tag};
use crate::proof::witness::BusyBatch;
use crate::proof::{Amendment, Candidate, Fix};

/// One run that handles what is left shows that the code provides for it.
fn drops_unprocessed(call: &Call) -> bool {
    let retries = |it: &Occurrence| {
        it.has_tag(tag::REPEATS) || it.acts_on(&["UnprocessedItems", "UnprocessedKeys"])
    };
    call.api.is_batch() && !call.peers.iter().any(retries)
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step, _) in design
        .calls()
        .filter(|(_, step, call)| drops_unprocessed(call) && step.depends_on.is_none())
    {
        let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Retry }];
        let Some(proved) =
            context.prover.prove(Candidate { design, witness: BusyBatch(step.id()), fixes })
        else {
            continue;
        };
        let (left, loss, python) = if step.operation.is_write() {
            ("UnprocessedItems", "writes are lost", "; boto3's batch_writer does that by itself")
        } else {
            ("UnprocessedKeys", "items are missed", "")
        };
        let python =
            if step.span.path().extension().is_some_and(|it| it == "py") { python } else { "" };
        let message = format!(
            "{} ignores {left}, so {loss} with no error whenever a partition of {} is busy",
            pattern.name,
            words::store(&design.table, None)
        );
        let story = format!(
            "with one partition at its limit, a batch of {} left {} undone; sent again a second later, {} were left",
            counted(proved.before.wanted as f64, "item"),
            figure(proved.before.missing() as f64),
            figure(proved.after.missing() as f64)
        );
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, Label::new(&step.span, "succeeds even if only part of it is done"))
            .at_step(pattern, step)
            .on_any_table(true)
            .about(pattern.name.as_str())
            .story(story)
            .help(format!("send the answer's {left} again, waiting longer each time, until it is empty; the SDK's own retries do not cover it{python}"));
        context.findings.push(finding);
    }
}
