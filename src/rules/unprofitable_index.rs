//! An index that costs more to keep than its reads would cost without it.

use super::{Basis, Context, Finding, Label, advice, frequent_scan, wasteful_filter, words};
use crate::config::Severity;
use crate::model::{Design, Index, Operation};
use crate::proof::witness::{Goal, Measure, Saving};
use crate::proof::{Candidate, Fix, Source};

const MAX_READS_SHOWN: usize = 3;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for index in design.table.indexes.iter().filter(|it| design.table.is_addressable(it)) {
        if !judge(context, index, false) {
            judge(context, index, true);
        }
    }
}

/// Tells whether there was a finding.
fn judge(context: &mut Context<'_>, index: &Index, scans: bool) -> bool {
    let (design, Some(name)) = (
        context.design,
        index
            .name
            .value()
            .filter(|it| !context.has_condemned(it) && context.design.knows_reads_of(it)),
    ) else {
        return false;
    };
    let reads: Vec<_> = design.reads_of(name).collect();
    let read_table = |source| Fix::ReadTable { index: name.clone(), source };
    let fix = read_table(if scans { Source::WholeTable } else { Source::Collection });
    let is_comparable = !reads.is_empty()
        && reads.iter().all(|(pattern, step)| {
            pattern.rate.is_some() && (scans || step.operation == Operation::Query)
        });
    let Some(without) = is_comparable.then(|| fix.apply(design, 0)).flatten() else { return false };
    let ids: Vec<_> = reads.iter().map(|(_, step)| step.id()).collect();
    let candidate = |design| Candidate {
        design,
        witness: Saving {
            stores: vec![None, Some(name.clone())],
            reads: ids.clone(),
            goal: Goal::MoneyByOtherReads,
            measure: Measure::Dollars,
        },
        fixes: vec![fix.clone()],
    };
    let Some(proved) = context.prover.prove(candidate(design)) else { return false };
    // Reading the table gets dearer as it grows, and is dearest for its largest key.
    let grown = design.at_horizon();
    if context.prover.prove(candidate(&grown)).is_none() {
        return false;
    }
    let serves_largest = || {
        let largest = read_table(Source::LargestCollection).apply(&grown, 0);
        largest.is_some_and(|it| context.prover.is_within_limits(&grown, &it))
    };
    // If some other index would beat reading the table, dropping this one is not the advice.
    let is_rewritten = |finding: &Finding| {
        finding.severity() > Severity::Note
            && reads.iter().any(|(pattern, _)| Some(&pattern.name) == finding.pattern.as_ref())
    };
    let rival = if scans { frequent_scan::check } else { wasteful_filter::check };
    if (!scans && !serves_largest()) || context.would_find(&without, rival).iter().any(is_rewritten)
    {
        return false;
    }

    let patterns = words::list(
        reads.iter().map(|(pattern, _)| &pattern.name).collect::<indexmap::IndexSet<_>>(),
    );
    let (way, caveat) = match scans {
        true => (
            "scanning the table".to_owned(),
            "; a scan is slow, and gets dearer as the table grows",
        ),
        false => (format!("querying the table by {} and filtering", collection(design)), ""),
    };
    let severity = if design.complete && !scans { Severity::Warning } else { Severity::Note };
    let message = format!(
        "index {name} costs {} a month more than serving {patterns} by {way}",
        proved.saving()
    );
    let finding = Finding::new(
        proved.proof.clone(),
        severity,
        Basis::Declared,
        message,
        Label::new(&index.name.span, "costs more than it saves"),
    )
    .against_index(name)
    .related(
        ids.iter()
            .take(MAX_READS_SHOWN)
            .map(|read| Label::new(&read.span, "finds the same items without it")),
    )
    .story(proved.story("without it"))
    .help(format!(
        "serve {patterns} by {way}, sorting in the application if need be, and {}{caveat}",
        advice::drop_index(&design.table, index)
    ));
    let restated = ids.iter().take(MAX_READS_SHOWN).filter_map(|it| advice::restate(&without, it));
    context.findings.push(restated.fold(finding, Finding::help));
    true
}

fn collection(design: &Design) -> String {
    words::names(design.table.key.partition().filter_map(|it| it.value()))
}
