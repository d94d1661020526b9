//! An expiry time that DynamoDB will never act on.

mod measured;

use std::sync::Arc;

use super::words::days;
use super::{Basis, Context, Finding, Label, names};
use crate::config::Severity;
use crate::interpret::{Data, DataKind, Facts, Kind, Meaning, Unknown};
use crate::model::{DAY_SECONDS, Entity, Given, Operation, Pattern, Request, Step, YEAR_SECONDS};
use crate::proof::witness::{Expiring, Expiry};
use crate::proof::{Candidate, Fix, Redeploy};
use crate::source::Text;

/// A constant in this range is a length of time. Others are marks for "never", or true times.
const DURATIONS: std::ops::Range<f64> = 60.0..20.0 * YEAR_SECONDS;

/// What is wrong with a value of the TTL attribute.
fn flaw(given: &Given<'_>) -> Option<&'static str> {
    let is_text = match &given.data.kind {
        DataKind::Text(text) => text.as_literal().is_none(),
        DataKind::Unknown(it) => it.facts.sure_kind() == Kind::Text,
        _ => false,
    };
    let constant = given.data.spelt().as_literal().and_then(|it| it.parse::<f64>().ok());
    let is_too_fine = given.clock().is_some_and(|(ticks_per_second, _)| ticks_per_second > 100.0);
    match (is_text && given.code.is_none_or(|it| it == "S"), is_too_fine) {
        (true, true) => Some("a string of milliseconds"),
        (true, false) => Some("a string"),
        (false, true) => Some("milliseconds"),
        _ => constant.is_some_and(|it| DURATIONS.contains(&it)).then_some("a length of time"),
    }
}

/// How long a value is meant to keep its item, or a day if the code does not say.
fn lifetime(given: &Given<'_>) -> f64 {
    given.clock().and_then(|(_, offset)| offset).filter(|it| *it > 0.0).unwrap_or(DAY_SECONDS)
}

/// The request with a value written as seconds since 1970.
fn in_seconds(request: &Request, given: &Given<'_>) -> Arc<Request> {
    let meaning = Meaning::Clock { ticks_per_second: 1.0, offset: Some(lifetime(given)) };
    let facts = Facts::meaning(Kind::Number, meaning);
    let seconds = Data::from(DataKind::Unknown(Arc::new(Unknown { facts, ..Unknown::default() })));
    let is_it = |value: &Data| Given::each(value).iter().any(|it| it.data == given.data);
    Arc::new(request.with_values(&|value| is_it(value).then(|| seconds.clone())))
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(attribute) = design.table.time_to_live.value() else {
        let entities = design.members_of(None).filter(|_| design.table.time_to_live.is_unset());
        return entities.for_each(|it| judge_retention(context, it));
    };
    measured::check(context);
    let is_ever_written = design.occurrences().any(|(.., it)| it.request.may_write(attribute));
    for (pattern, step, occurrence) in design.occurrences() {
        let request = &occurrence.request;
        let values = request.stored_in(attribute);
        // Where only some are wrong, a test that is not understood may keep those out.
        if let Some(given) = values.first().filter(|_| values.iter().all(|it| flaw(it).is_some())) {
            judge(context, (pattern, step), request, attribute, given);
        }
        // An update may be of an item that was put, with its expiry, by code that is not read.
        let is_astray = !is_ever_written && step.operation == Operation::Put;
        let others = request
            .stored()
            .into_iter()
            .filter(|(name, _)| is_astray && names::suggests_expiry(name));
        let is_ahead =
            |it: &Given<'_>| it.clock().is_some_and(|(_, offset)| offset.is_none_or(|it| it > 0.0));
        for (name, value) in others.take(1) {
            if let Some(given) = Given::each(value).first().filter(|it| is_ahead(it)) {
                judge(context, (pattern, step), request, name, given);
            }
        }
    }
}

/// `written_to` is the attribute that the request gives the expiry time.
fn judge(
    context: &mut Context<'_>,
    (pattern, step): (&Pattern, &Step),
    request: &Arc<Request>,
    written_to: &Text,
    given: &Given<'_>,
) {
    let (table, span) = (&context.design.table, given.data.span.as_ref().unwrap_or(&step.span));
    let Some(attribute) = table.time_to_live.value() else { return };
    if context.has_reported(span) {
        return;
    }
    let design = &context.design.with_request(&step.id(), request);
    let fix = Fix::All(vec![
        Fix::Redeploy(Redeploy::TimeToLive(written_to.clone())),
        Fix::Rewrite { request: step.id(), to: in_seconds(request, given) },
    ]);
    let witness = Expiry { subject: Expiring::Written(step.id()), seconds: lifetime(given) };
    let Some(proved) = context.prover.prove(Candidate { design, witness, fixes: vec![fix] }) else {
        return;
    };
    let (what, label) = match flaw(given).filter(|_| written_to == attribute) {
        Some(flaw) => (format!("the TTL attribute `{attribute}` as {flaw}"), flaw.to_owned()),
        None => (
            format!(
                "an expiry time to `{written_to}`, and nothing writes the TTL attribute `{attribute}`"
            ),
            format!("goes to `{written_to}`"),
        ),
    };
    let message =
        format!("{} writes {what}, so items of table {} never expire", pattern.name, table.id);
    let held = proved
        .before
        .stored
        .as_ref()
        .map_or_else(|| format!("no `{attribute}`"), |it| format!("`{attribute}` {it}"));
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, Label::new(span, label))
        .at_step(pattern, step)
        .about(format!("{written_to} in {}", pattern.name))
        .related([
            Label::new(&step.span, "written here"),
            Label::new(&table.time_to_live.span, "takes a number of seconds since 1970"),
        ])
        .story(format!("an item with {held} was still there days after it should have gone; with seconds since 1970 it was deleted"))
        .help(format!("write the time at which the item expires to `{attribute}`, as a number of seconds since 1970"))
        .help("items that are already stored stay until they are rewritten");
    context.findings.push(finding);
}

fn judge_retention(context: &mut Context<'_>, entity: &Entity) {
    let design = context.design;
    let Some(seconds) = entity.retention_seconds else { return };
    if design
        .every_step()
        .any(|(_, it)| it.operation == Operation::Delete && it.touches(&entity.name))
    {
        return;
    }
    let witness = Expiry { subject: Expiring::Entity(entity.name.clone()), seconds };
    let fixes = vec![Fix::Redeploy(Redeploy::TimeToLive("expiresAt".into()))];
    let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else { return };
    let message = format!(
        "{} items are said to be kept for {}, but table {} has no TTL and no pattern deletes them",
        entity.name,
        days(seconds / DAY_SECONDS),
        design.table.id
    );
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Declared, message, Label::new(&entity.span, "has a `retention`"))
        .about(entity.name.as_str())
        .story("an item was still there days after its retention; with a TTL it was deleted")
        .help("turn on the table's TTL and write an expiry time, or declare the delete; growth and cost are worked out as if the items went");
    context.findings.push(finding);
}
