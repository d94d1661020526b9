//! A request that DynamoDB refuses.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::engine::Invalid;
use crate::engine::parse::Fault;
use crate::model::{Call, Design, Index, Operation, Pattern, Reach, Step, Table};
use crate::proof::witness::{Refused, Rejection, WholeTransaction};
use crate::proof::{Amendment, Candidate, Fix};
use crate::source::{Located, Span, did_you_mean, nearest};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let is_own =
        |pattern: &&Arc<Pattern>| pattern.steps.first().is_some_and(|it| it.elsewhere.is_none());
    for pattern in
        design.patterns.iter().filter(is_own).filter(|it| it.transaction && it.items_written() > 1)
    {
        long_transaction(context, pattern);
    }
    let mut refusals = Vec::new();
    for (pattern, step) in design.every_step().filter(|(_, step)| is_suspect(design, step)) {
        let amend = |amendment| Fix::Amend { request: step.id(), amendment };
        let meant = step
            .index_name()
            .and_then(|name| nearest(name, index_names(design)))
            .map(|name| amend(Amendment::Target(Some(name.into()))));
        let widen = step.index.as_ref().map(|it| Fix::Project {
            indexes: vec![it.value.clone()],
            attributes: None,
            fetching: Vec::new(),
        });
        let amendments = [
            Amendment::Alias,
            Amendment::Eventual,
            Amendment::Unfiltered,
            Amendment::Target(None),
            Amendment::Drop,
        ];
        let fixes = meant.into_iter().chain(widen).chain(amendments.map(amend)).collect();
        let proved =
            context.prover.prove(Candidate { design, witness: Rejection(step.id()), fixes });
        refusals.extend(proved.and_then(|it| Some((pattern, step, it.before?, it.proof))));
    }
    let mut refused_variants = FxHashSet::default();
    for (_, step, refused, _) in &refusals {
        let occurrences = step.call.iter().flat_map(|it| it.occurrences.iter());
        refused_variants.extend(occurrences.map(|it| {
            (Arc::as_ptr(&it.requests).addr(), it.at, it.request.variant, refused.message.clone())
        }));
    }
    for (pattern, step, refused, proof) in refusals {
        let call = step.call.as_deref();
        let Some(severity) = call.map_or(Some(Severity::Error), |it| {
            severity(it, &refused, &design.table, &refused_variants)
        }) else {
            continue;
        };
        let index = step.index_name().and_then(|name| design.table.index(name));
        let in_code = call.and_then(|call| word_in_code(design, step, call, &refused));
        let (fault, span, help) = in_code.unwrap_or_else(|| word(design, step, index, &refused));
        let when = if severity == Severity::Error { "" } else { ", for some of its inputs" };
        let fault = format!("{fault}{when}");
        let finding = Finding::new(
            proof,
            severity,
            Basis::Declared,
            refusal(pattern, step, &fault),
            Label::new(span, "refused"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .at_step(pattern, step)
        .on_any_table(call.is_some() && refused.reason == Invalid::Expression)
        .about(format!("{:?} in {}", refused.reason, pattern.name))
        .related(index.map(|it| Label::new(&it.name.span, "the index")))
        .story("the request was refused with a ValidationException; mended, it was no longer refused for this");
        context.findings.push(help.into_iter().fold(finding, Finding::help));
    }
    super::misused_request::check(context);
}

/// `None` if no run is known to send the request. A variant goes by its run, its event, its number
/// and why it is refused.
fn severity(
    call: &Call,
    refused: &Refused,
    table: &Table,
    refused_variants: &FxHashSet<(usize, usize, usize, String)>,
) -> Option<Severity> {
    let is_for_other_rule = refused.reason == Invalid::KeyUpdate
        && table.key.names().any(|it| call.request.changes(it));
    if is_for_other_rule || (table.is_stand_in && refused.reason != Invalid::Expression) {
        return None;
    }
    // A word that stands in the expression's own text is refused whenever that text is sent.
    let fault = call.request.written.as_ref().and_then(|it| it.fault.as_ref());
    if matches!(fault, Some(Located { value: Fault::ReservedWord(word), span }) if span.text() == word)
    {
        return Some(Severity::Error);
    }
    let reaches = call.occurrences.iter().map(|it| {
        it.reach(|variant| {
            refused_variants.contains(&(
                Arc::as_ptr(&it.requests).addr(),
                it.at,
                variant,
                refused.message.clone(),
            ))
        })
    });
    match reaches.max()? {
        // An expression that an empty input leaves unfinished may never get such an input.
        Reach::OnOneTest if matches!(fault, Some(Located { value: Fault::Expected(_), .. })) => {
            Some(Severity::Warning)
        }
        Reach::Always | Reach::OnOneTest => Some(Severity::Error),
        Reach::OnSeveralTests => Some(Severity::Warning),
        Reach::Unknown => None,
    }
}

fn long_transaction(context: &mut Context<'_>, pattern: &Pattern) {
    let (witness, fixes) =
        (WholeTransaction(pattern.name.clone()), vec![Fix::SplitTransaction(pattern.name.clone())]);
    let Some(proved) = context.prover.prove(Candidate { design: context.design, witness, fixes })
    else {
        return;
    };
    let items = words::counted(pattern.items_written() as f64, "item");
    let message = format!(
        "DynamoDB refuses the transaction in {}: it writes {items}, and the limit is 100",
        pattern.name
    );
    let finding = Finding::new(
        proved.proof,
        Severity::Error,
        Basis::Declared,
        message,
        Label::new(&pattern.span, "refused"),
    )
    .in_pattern(Some(&pattern.name))
    .about(format!("transaction in {}", pattern.name))
    .story("TransactWriteItems was refused with a ValidationException, and a shorter one was not")
    .help("keep in the transaction only what must change together, and write the rest in batches");
    context.findings.push(finding);
}

fn index_names(design: &Design) -> impl Iterator<Item = &str> {
    design.table.indexes.iter().filter_map(|index| index.name.as_str())
}

/// Only an index, a filter or its own text gives a request a way to be refused. What is unknown about an
/// index is never held against it.
fn is_suspect(design: &Design, step: &Step) -> bool {
    let indexes = &design.table.indexes;
    match step.index_name().map(|name| design.table.index(name)) {
        None => match &step.call {
            Some(call) => {
                call.request.written.is_some()
                    && step.depends_on.is_none()
                    && design.table.key.is_known()
            }
            None => !step.filter.is_empty(),
        },
        Some(None) => {
            indexes.complete
                && indexes.iter().all(|it| !it.name.is_unknown())
                && !design.table.is_provisional
        }
        Some(Some(index)) => {
            let is_plain = step.call.is_none()
                && step.reads_many()
                && !step.consistent
                && step.filter.is_empty()
                && design.fetched_by(step).is_empty();
            !is_plain && index.key.is_known() && index.projection().is_some()
        }
    }
}

fn refusal(pattern: &Pattern, step: &Step, fault: &str) -> String {
    format!("DynamoDB refuses the {} in {}: {fault}", step.operation.word(), pattern.name)
}

fn word<'a>(
    design: &Design,
    step: &'a Step,
    index: Option<&Index>,
    refused: &Refused,
) -> (String, &'a Span, Vec<String>) {
    let (name, at_index) = (
        step.index_name().unwrap_or_default(),
        step.index.as_ref().map_or(&step.span, |it| &it.span),
    );
    match (refused.reason, index) {
        (Invalid::UnknownIndex, _) => (
            format!("table {} has no index {name}", design.table.id),
            at_index,
            vec![did_you_mean(name, index_names(design))],
        ),
        (Invalid::Key, _) if !step.reads_many() => {
            let help = if step.operation == Operation::Get {
                "query the index instead"
            } else {
                "find the item with a query of the index, and write to the table by its own key"
            };
            (
                format!("only a Query or a Scan can address index {name}"),
                at_index,
                vec![help.to_owned()],
            )
        }
        (Invalid::ConsistentIndexRead, _) => {
            let help = "read it without asking for a consistent read; where the latest data matters, follow with a consistent get from the table";
            (
                format!("{name} is a GSI, which cannot be read consistently"),
                at_index,
                vec![help.to_owned()],
            )
        }
        (Invalid::Unprojected, Some(index)) => {
            let entities: Vec<_> =
                step.entities.iter().filter_map(|it| design.entity(it)).collect();
            let used = step
                .returns
                .iter()
                .flatten()
                .map(|it| (&it.value, &it.span))
                .chain(step.filter.iter().map(|it| (&it.test.attribute, &it.test.span)));
            let is_lacking = |name: &&crate::source::Text| {
                !index.holds(name)
                    && !design
                        .outside_keys(std::iter::once(*name), index.name.as_str(), &entities)
                        .is_empty()
            };
            let lacking: Vec<_> = used.filter(|(name, _)| is_lacking(name)).collect();
            let names = words::names(lacking.iter().map(|(name, _)| name));
            let help = vec![
                format!(
                    "get {names} from the table by the keys that the index returns, or project it"
                ),
                advice::replace_index(&design.table, index),
            ];
            (
                format!("index {name} does not project {names}"),
                lacking.first().map_or(at_index, |(_, span)| span),
                help,
            )
        }
        (Invalid::KeyCondition, _) => {
            let span = step
                .filter
                .iter()
                .find(|it| refused.message.contains(&format!("`{}`", it.test.attribute)))
                .map_or(&step.span, |it| &it.test.span);
            (
                refused.message.clone(),
                span,
                vec!["put it in the key condition, by listing it under `by`".to_owned()],
            )
        }
        _ => (refused.message.clone(), &step.span, vec!["mend the request".to_owned()]),
    }
}

/// The fault, its place and the help. `None` for a reason that a declared request can have too.
fn word_in_code<'a>(
    design: &Design,
    step: &'a Step,
    call: &'a Call,
    refused: &Refused,
) -> Option<(String, &'a Span, Vec<String>)> {
    let written = call.request.written.as_ref()?;
    let at = |field| {
        written
            .expressions
            .iter()
            .find(|(name, _)| *name == field)
            .map_or(&step.span, |(_, it)| &it.span)
    };
    let store = words::store(&design.table, step.index_name());
    let key = design.table.key_of(step.index_name());
    let (fault, span, help) = match (refused.reason, &written.fault) {
        (Invalid::Expression, Some(Located { value: fault @ Fault::ReservedWord(word), span })) => {
            (
                fault.to_string(),
                span,
                format!(
                    "write `#{word}` in the expression, and add \"#{word}\": \"{word}\" to ExpressionAttributeNames"
                ),
            )
        }
        (Invalid::Expression, Some(Located { value: fault @ Fault::Undefined(name), span })) => (
            fault.to_string(),
            span,
            format!(
                "add it to ExpressionAttribute{}",
                if name.starts_with('#') { "Names" } else { "Values" }
            ),
        ),
        (Invalid::Expression, Some(fault)) => (
            fault.value.to_string(),
            &fault.span,
            "mend the expression; a name with punctuation in it needs a `#` placeholder".to_owned(),
        ),
        (Invalid::Expression, None) => {
            (refused.message.clone(), &step.span, "remove the placeholder, or use it".to_owned())
        }
        (Invalid::Key, _) if step.operation == Operation::Put => {
            let lacking = words::names(
                key?.names().filter(|it| !written.key.iter().flatten().any(|given| given == *it)),
            );
            (
                format!("its item has no {lacking}, which {store} is keyed on"),
                &step.span,
                format!("give every item {lacking}"),
            )
        }
        (Invalid::Key, _) => {
            let fault = format!(
                "its Key has {}, but {store} is keyed on {}",
                words::names(written.key.as_ref()?),
                words::names(key?.names())
            );
            (fault, &step.span, "give exactly those attributes as the Key; to find an item by any others, query an index".to_owned())
        }
        (Invalid::KeyUpdate, _) => {
            let restated = words::names(
                key?.names().filter(|name| step.changes().any(|it| it.attribute == **name)),
            );
            (
                format!("it sets {restated}, which is part of the key of {store}"),
                at("UpdateExpression"),
                format!("leave {restated} out of the UpdateExpression; the Key already gives it"),
            )
        }
        (Invalid::KeyCondition, _) => {
            let partition = words::names(key?.partition().filter_map(|it| it.value()));
            let help = format!(
                "{store} is keyed on {}: test {partition} with `=`, and keep keys in the key condition and all else in the filter",
                words::names(key?.names())
            );
            (refused.message.clone(), at("KeyConditionExpression"), help)
        }
        (Invalid::Unprojected, _) => (
            refused.message.clone(),
            at("ProjectionExpression"),
            format!(
                "ask only for what {store} projects, and get the rest from the table by the keys that it returns"
            ),
        ),
        _ => return None,
    };
    Some((fault, span, vec![help]))
}
