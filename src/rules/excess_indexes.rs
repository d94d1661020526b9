//! More indexes than DynamoDB allows, or than are good for a table.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::engine::{IndexKind, Limits};
use crate::model::{Index, Table};
use crate::proof::witness::IndexCount;
use crate::proof::{Candidate, Fix};

const DEFAULT_MAX_INDEXES: usize = 5;
const MANY_ON_ONE_KEY: usize = 3;

pub(super) fn check(context: &mut Context<'_>) {
    let quotas = [
        (IndexKind::Global, context.config.limits.gsi_quota),
        (IndexKind::Local, Limits::LOCAL_INDEXES),
    ];
    let before = context.findings.len();
    quotas.into_iter().for_each(|(kind, quota)| over_quota(context, kind, quota));
    if context.findings.len() == before {
        over_budget(context);
    }
}

fn over_quota(context: &mut Context<'_>, kind: IndexKind, quota: usize) {
    let design = context.design;
    let Some(first_extra) = design.table.indexes_of(kind).nth(quota) else { return };
    let candidate = Candidate {
        design,
        witness: IndexCount::Quota(kind),
        fixes: vec![Fix::DropLast { kind: Some(kind) }],
    };
    let Some(proved) = context.prover.prove(candidate) else { return };
    let (noun, bound, remedy) = match kind {
        IndexKind::Global => (
            "GSI",
            "the account's quota",
            "or have AWS raise the quota and set `gsi-quota` in dynalint.toml",
        ),
        IndexKind::Local => ("LSI", "the fixed limit", "or use GSIs in their place"),
    };
    let (before, after) = (counted(proved.before.indexes as f64, noun), quota);
    let message = format!(
        "table {} has {before}, over {bound} of {after}, so DynamoDB refuses to create it",
        design.table.id
    );
    let finding = Finding::new(
        proved.proof,
        Severity::Error,
        Basis::Schema,
        message,
        Label::new(&first_extra.name.span, "the first one too many"),
    )
    .about(format!("{} {noun}s", proved.before.indexes))
    .story(format!("CreateTable was refused with {before}, and accepted with {after}"))
    .help(format!("remove {}, {remedy}", counted(proved.parameter as f64, noun)));
    context.findings.push(with_shared_key_help(finding, &design.table));
}

fn over_budget(context: &mut Context<'_>) {
    let (design, budget) = (context.design, context.config.limits.max_indexes);
    let most = budget.unwrap_or(DEFAULT_MAX_INDEXES);
    let Some(first_extra) = design.table.indexes.items.get(most) else { return };
    let candidate = Candidate {
        design,
        witness: IndexCount::Budget(most),
        fixes: vec![Fix::DropLast { kind: None }],
    };
    let Some(proved) = context.prover.prove(candidate) else { return };
    let [before, after] =
        [&proved.before, &proved.after].map(|it| figure(it.write_multiplier.unwrap_or(1.0)));
    let (severity, limit) = match budget {
        Some(_) => (Severity::Warning, format!(", over the `max-indexes` of {most}")),
        None => (Severity::Note, String::new()),
    };
    let indexes = counted(proved.before.indexes as f64, "index");
    let message = format!(
        "table {} has {indexes}{limit}; a write that reaches all of them costs {before} times what it would with none",
        design.table.id
    );
    let finding = Finding::new(proved.proof, severity, Basis::Schema, message, Label::new(&first_extra.name.span, format!("index number {}", most + 1)))
        .about(indexes.as_str())
.story(format!("a small put took {before} write units with {indexes}, and {after} with {}", proved.after.indexes))
        .help(format!("let several entities share one index through generic key attributes, or drop GSIs that are seldom read{}", advice::one_index_at_a_time(&design.table)));
    context.findings.push(with_shared_key_help(finding, &design.table));
}

fn with_shared_key_help(finding: Finding, table: &Table) -> Finding {
    let mut by_key: indexmap::IndexMap<Vec<_>, Vec<&Index>> = indexmap::IndexMap::new();
    for index in table.indexes.iter().filter(|index| index.key.is_known()) {
        by_key
            .entry(index.key.partition().filter_map(|it| it.value()).collect())
            .or_default()
            .push(index);
    }
    match by_key.iter().max_by_key(|(_, indexes)| indexes.len()).filter(|(_, it)| it.len() >= MANY_ON_ONE_KEY) {
        Some((key, indexes)) => finding.help(format!(
            "{} indexes share the partition key {}: query one, and filter and sort in the application, or leave such searches to a search engine",
            indexes.len(), words::names(key)
        )),
        None => finding,
    }
}
