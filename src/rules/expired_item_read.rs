//! A read that takes an item for live because DynamoDB has not yet deleted it.

use std::sync::Arc;

use super::words::counted;
use super::{Basis, Context, Finding, Label, names};
use crate::config::Severity;
use crate::engine::{Condition, Path};
use crate::interpret::{Meaning, Selector, UseKind};
use crate::model::{Call, DAY_SECONDS, Expressions, Occurrence, Operation, Request, Step};
use crate::proof::witness::LateRead;
use crate::proof::{Candidate, Fix};
use crate::source::{Located, Text};

/// Whether a run may tell an expired item from a live one, by its expiry or by any other time in it.
fn may_check_time(read: &Occurrence, attribute: &str) -> bool {
    let is_time = |name: &str| {
        name == attribute || names::suggests_expiry(name) || names::suggests_time(name)
    };
    let tests_time = |request: &Arc<Request>| {
        let Expressions { filter, condition, .. } = &request.expressions;
        let mut paths = filter.iter().chain(condition).flat_map(|it| it.value.paths());
        paths.any(|it| is_time(&it.attribute) || !Expressions::is_named(it))
    };
    let request = &read.request;
    // A key with the time in it asks only for what is recent.
    let mut meanings = request.values().flat_map(|it| it.unknowns()).map(|it| it.facts.meaning);
    read.items_escape()
        || read
            .item_uses()
            .any(|(path, _)| matches!(path, Some([Selector::Member(name), ..]) if is_time(name)))
        || read.requests.iter().skip(read.at).flatten().any(tests_time)
        || (request.expressions.filter.is_none()
            && request.may_have(&["FilterExpression", "QueryFilter"]))
        || !request.ranged.is_empty()
        || meanings.any(|it| {
            matches!(it, Meaning::Clock { .. } | Meaning::Instant { .. } | Meaning::Day { .. })
        })
}

/// Whether the code looks up one item. A list of many, such as of open connections, seldom minds a stale one.
fn is_look_up(call: &Call) -> bool {
    let is_listed =
        |it: &Occurrence| it.event().uses.iter().any(|it| it.path.contains(&Selector::Any));
    let mut uses = call.occurrences.iter().flat_map(Occurrence::item_uses);
    match call.request.operation() {
        Some(Operation::Get) => uses.next().is_some(),
        Some(Operation::Query) => {
            !call.occurrences.iter().any(is_listed)
                && uses.any(|(_, it)| it.kind == UseKind::Decides)
        }
        _ => false,
    }
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(attribute) = design.table.time_to_live.value() else { return };
    let writes: Vec<_> = design
        .occurrences()
        .flat_map(|(_, step, it)| {
            it.request.stored_in(attribute).into_iter().map(move |given| (step, it, given))
        })
        .collect();
    for (pattern, step, call) in design.calls() {
        if !is_look_up(call) || call.peers.iter().any(|it| may_check_time(it, attribute)) {
            continue;
        }
        let meets = |write: &Step| write.entities.iter().any(|it| step.touches(it));
        let short = writes.iter().filter(|(write, ..)| meets(write)).find_map(
            |(write, occurrence, given)| {
                let (ticks_per_second, offset) = given.clock()?;
                let seconds = offset
                    .filter(|it| *it > 0.0 && *it <= DAY_SECONDS && ticks_per_second < 2.0)?;
                Some((write, occurrence, given.data.span.as_ref().unwrap_or(&write.span), seconds))
            },
        );
        let Some((write, occurrence, set_at, seconds)) = short else { continue };
        let design = &design.with_request(&write.id(), &occurrence.request);
        let fixes = vec![Fix::Rewrite { request: step.id(), to: filtered(call, step, attribute) }];
        let witness = LateRead { write: write.id(), read: step.id(), seconds };
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let life = match seconds {
            ..7200.0 => counted(seconds / 60.0, "minute"),
            _ => counted(seconds / 3600.0, "hour"),
        };
        let message = format!(
            "{} never looks at `{attribute}`, so it takes an item that expires after {life} for live until DynamoDB deletes it, which can take days",
            pattern.name
        );
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, Label::new(&step.span, "also returns expired items"))
            .at_step(pattern, step)
            .about(pattern.name.as_str())
            .related([Label::new(set_at, format!("expires after {life}"))])
            .story("a minute after it expired, the item was still returned; with a test of its expiry it was not")
            .help(format!("treat an item as missing if `{attribute}` is in the past: compare it in the code, or in a Query's filter"));
        context.findings.push(finding);
    }
}

/// The read with a filter on the expiry time.
fn filtered(call: &Call, step: &Step, attribute: &Text) -> Arc<Request> {
    let mut request = Request::clone(&call.request);
    request.expressions.filter =
        Some(Located::new(Condition::Exists(Path::top(attribute.clone())), &step.span));
    Arc::new(request)
}
