//! Code that uses an attribute which the GSI that it read does not hold.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::interpret::{Use, UseKind};
use crate::model::{Call, Design, Index, Occurrence};
use crate::proof::witness::Projected;
use crate::proof::{Candidate, Fix};
use crate::source::{Located, Text};

/// The attributes that the code takes from the items, and that the index leaves out.
fn lacking(design: &Design, call: &Call, index: &Index) -> Vec<Located<Text>> {
    let mut lacking = Vec::<Located<Text>>::new();
    // What a projection asks for is refused, or else is a choice of the code.
    for occurrence in call
        .occurrences
        .iter()
        .filter(|it| !it.request.may_have(&["ProjectionExpression", "AttributesToGet"]))
    {
        for (name, read) in occurrence
            .attributes_read()
            .into_iter()
            .filter(|(name, _)| design.table.leaves_out(index, name))
        {
            let must_exist = read.kind == UseKind::Read { is_required: true }
                && occurrence.event().variants.len() == 1;
            if lacking.iter().all(|it| it.value != *name)
                && (must_exist || !serves_whole_items(design, occurrence, name, read))
            {
                lacking.extend(read.span.as_ref().map(|span| Located::new(name.clone(), span)));
            }
        }
    }
    lacking
}

/// Code that also gets items which have the attribute may well be meant to do without it.
fn serves_whole_items(design: &Design, occurrence: &Occurrence, name: &str, read: &Use) -> bool {
    let is_same = |other: &Use| other.span == read.span && other.path.last() == read.path.last();
    let has_it = |index: Option<&str>| {
        index
            .and_then(|it| design.table.index(it))
            .is_none_or(|it| !design.table.leaves_out(it, name))
    };
    let mut in_same_run = occurrence.trace.events.iter().zip(occurrence.requests.iter());
    in_same_run.any(|(event, requests)| {
        event.uses.iter().any(is_same) && requests.iter().any(|it| has_it(it.index_name()))
    }) || design.calls().any(|(_, step, call)| {
        has_it(step.index_name())
            && call.occurrences.iter().flat_map(|it| &it.event().uses).any(is_same)
    })
}

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    for (pattern, step, call) in design.calls() {
        let Some((name, index)) =
            step.index.as_ref().and_then(|it| Some((&it.value, table.index(&it.value)?)))
        else {
            continue;
        };
        let lacking = lacking(design, call, index);
        let Some((first, others)) = lacking.split_first() else { continue };
        let attributes: Vec<_> = lacking.iter().map(|it| it.value.clone()).collect();
        let listed = index.non_key_attributes.iter().filter_map(|it| it.value());
        let project = |attributes| Fix::Project {
            indexes: vec![name.clone()],
            attributes,
            fetching: Vec::new(),
        };
        let fixes =
            vec![project(Some(listed.chain(&attributes).cloned().collect())), project(None)];
        let names = words::names(&attributes);
        let Some(proved) = context.prover.prove(Candidate {
            design,
            witness: Projected { read: step.id(), attributes },
            fixes,
        }) else {
            continue;
        };
        let Fix::Project { attributes: projection, .. } = &proved.fix else { continue };
        let message = format!(
            "{} uses {names} of items from index {name}, which does not project {}, so the value is always missing",
            pattern.name,
            if others.is_empty() { "it" } else { "them" }
        );
        let story = format!(
            "an item that had {names} came back from {name} with {} missing; with the wider projection, {}",
            counted(proved.before.missing() as f64, "value"),
            figure(proved.after.missing() as f64)
        );
        let finding = Finding::new(
            proved.proof,
            Severity::Error,
            Basis::Code,
            message,
            Label::new(&first.span, "never there"),
        )
        .on_index(Some(name))
        .at_step(pattern, step)
        .about(format!("{names} in {}", pattern.name))
        .related(others.iter().map(|it| Label::new(&it.span, "never there")))
        .related([
            Label::new(&step.span, format!("reads {name}")),
            Label::new(&index.projection_type.span, format!("leaves out {names}")),
        ])
        .story(story)
        .help(format!(
            "get the item from the table by the keys that the index returns, or project {}",
            advice::projection(projection.as_deref())
        ))
        .help(advice::replace_index(table, index));
        context.findings.push(finding);
    }
}
