//! Two puts in code that spell one key for plainly different kinds of item.

use std::sync::Arc;

use heck::ToSnakeCase;
use indexmap::IndexMap;

use crate::config::Severity;
use crate::interpret::{Data, Meaning, Unknown};
use crate::model::{Operation, Pattern, Request, Step, Table, tag};
use crate::proof::witness::{Collision, Put};
use crate::proof::{Candidate, Fix};
use crate::rules::sort_keys::respelt;
use crate::rules::{Basis, Context, Finding, Label, names};
use crate::source::{Partial, Piece, Text};

/// A put is compared with this many earlier ones of the same key.
const MAX_RIVALS: usize = 16;

#[derive(Clone, Copy)]
struct Writer<'a> {
    pattern: &'a Pattern,
    step: &'a Step,
    request: &'a Request,
}

/// A key with the name of each field in its place. `None` if a field may be the item's own.
fn template(request: &Request, table: &Table) -> Option<Vec<String>> {
    let part = |piece: Piece<Arc<Unknown>>| match piece {
        Piece::Literal(text) => Some(text.to_string()),
        Piece::Hole(it) => {
            let name = it.names.first()?.to_snake_case();
            let is_shared = it.facts.meaning == Meaning::Plain
                && it.sources.is_empty()
                && name != "id"
                && !names::suggests_time(&name);
            is_shared.then(|| format!("{{{name}}}"))
        }
    };
    let spell = |name: &Text| request.value_of(name)?.spelt().into_iter().map(part).collect();
    let template: Vec<String> = table.key.names().map(spell).collect::<Option<_>>()?;
    // A table that is keyed on one bare id holds one kind of thing, in whatever state.
    let is_bare = matches!(&template[..], [only] if only.starts_with('{') && only.ends_with('}'));
    (!is_bare).then_some(template)
}

/// Whether two puts name different kinds and each has an attribute of its own, or have several
/// attributes each and none in common.
fn are_different_kinds<'a>(a: &'a Request, b: &'a Request, table: &Table) -> bool {
    let contents = |request: &'a Request| -> Vec<&'a (Text, Data)> {
        let is_content = |name: &Text| {
            table.keys().all(|key| key.names().all(|it| it != name))
                && !names::suggests_time(name)
                && !names::suggests_expiry(name)
        };
        request.key.iter().filter(|(name, _)| is_content(name)).collect()
    };
    let (ours, theirs) = (contents(a), contents(b));
    let shared = ours.iter().filter(|(name, _)| b.value_of(name).is_some()).count();
    let names_other_kind = |(name, value): &&(Text, Data)| {
        let words = value.as_str().zip(b.value_of(name).and_then(Data::as_str));
        names::suggests_kind(name) && words.is_some_and(|(a, b)| !a.contains(b) && !b.contains(a))
    };
    let fewest = ours.len().min(theirs.len());
    (shared == 0 && fewest > 1) || (fewest > shared && ours.iter().any(names_other_kind))
}

pub(super) fn check(context: &mut Context<'_>) {
    let table = &context.design.table;
    let mut by_template = IndexMap::<_, Vec<Writer<'_>>>::new();
    for (pattern, step, call) in context.design.calls() {
        let is_blind_put = step.operation == Operation::Put
            && !step.condition
            && !call.is_described
            && !call.is_guess()
            && call.request.is_key_whole
            && call.occurrences.iter().all(|it| !it.has_tag(tag::MAPPED));
        let Some(template) = template(&call.request, table).filter(|_| is_blind_put) else {
            continue;
        };
        let (own, earlier) = (
            Writer { pattern, step, request: &call.request },
            by_template.entry(template).or_default(),
        );
        let rival = earlier.iter().find(|it| {
            it.step.span != step.span && are_different_kinds(it.request, own.request, table)
        });
        match rival {
            Some(rival) => _ = judge(context, *rival, own),
            None => earlier.extend((earlier.len() < MAX_RIVALS).then_some(own)),
        }
    }
}

fn judge(context: &mut Context<'_>, first: Writer<'_>, second: Writer<'_>) -> Option<()> {
    let design = context.design;
    let attribute = design.table.key.names().last()?;
    let value = second.request.value_of(attribute)?;
    let own = Partial::literal("OTHER#").into_iter().chain(value.spelt()).collect();
    let fixes =
        vec![Fix::Rewrite { request: second.step.id(), to: respelt(second.request, value, &own) }];
    let witness = Collision([first, second].map(|it| Put::Written(it.step.id())));
    let proved = context.prover.prove(Candidate { design, witness, fixes })?;
    let (earlier, later) = (&first.pattern.name, &second.pattern.name);
    let message = format!(
        "{earlier} and {later} put different kinds of item under the same key, so one replaces the other"
    );
    let label = Label::new(&second.step.span, "replaces the other kind of item");
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, label)
        .at_step(second.pattern, second.step)
        .about(format!("{earlier} and {later}"))
        .related([Label::new(&first.step.span, "builds the same key")])
        .story("after both puts, with the same inputs, only the second item was left")
        .help(format!(
            "start `{attribute}` with a word for each kind; or, if they are parts of one item, write them with updates"
        ));
    context.findings.push(finding);
    Some(())
}
