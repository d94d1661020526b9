//! A request that DynamoDB refuses.

mod in_code;

use std::sync::Arc;

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::engine::Invalid;
use crate::model::{Design, Index, Operation, Pattern, Step};
use crate::proof::witness::{Refused, Rejection, WholeTransaction};
use crate::proof::{Amendment, Candidate, Fix};
use crate::source::{Span, did_you_mean, nearest};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let is_own =
        |pattern: &&Arc<Pattern>| pattern.steps.first().is_some_and(|it| it.elsewhere.is_none());
    for pattern in
        design.patterns.iter().filter(is_own).filter(|it| it.transaction && it.items_written() > 1)
    {
        long_transaction(context, pattern);
    }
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
        let Some(proved) =
            context.prover.prove(Candidate { design, witness: Rejection(step.id()), fixes })
        else {
            continue;
        };
        let Some(refused) = &proved.before else { continue };
        let index = step.index_name().and_then(|name| design.table.index(name));
        let in_code =
            step.call.as_ref().and_then(|call| in_code::word(design, step, call, refused));
        let (fault, span, help) = in_code.unwrap_or_else(|| word(design, step, index, refused));
        let finding = Finding::new(
            proved.proof,
            Severity::Error,
            Basis::Declared,
            refusal(pattern, step, &fault),
            Label::new(span, "refused"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(format!("{:?} in {}", refused.reason, pattern.name))
        .related(index.map(|it| Label::new(&it.name.span, "the index")))
        .story("the request was refused with a ValidationException; mended, it was no longer refused for this");
        context.findings.push(help.into_iter().fold(finding, Finding::help));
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
                call.written.is_some() && step.depends_on.is_none() && design.table.key.is_known()
            }
            None => !step.filter.is_empty(),
        },
        Some(None) => {
            indexes.complete
                && indexes.iter().all(|it| !it.name.is_unknown())
                && !design.table.is_provisional
        }
        Some(Some(index)) => index.key.is_known() && index.projection().is_some(),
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
