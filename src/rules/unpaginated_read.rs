//! Code that reads only the first page of a Query or a Scan.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::model::{Call, Paging, Pattern, Step};
use crate::proof::witness::Pages;
use crate::proof::{Amendment, Candidate, Fix, STAND_IN_ITEM_BYTES};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step, call) in design.calls().filter(|(.., call)| call.paging != Paging::Sound) {
        let has_sizes = step.items.is_some()
            || step.entities.iter().filter_map(|it| design.entity(it)).any(|it| it.count.is_some());
        if !(has_sizes && judge(context, pattern, step, call, true)) {
            judge(context, pattern, step, call, false);
        }
    }
}

/// Tells whether there was a finding.
fn judge(
    context: &mut Context<'_>,
    pattern: &Pattern,
    step: &Step,
    call: &Call,
    uses_declared_sizes: bool,
) -> bool {
    let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Paginate }];
    let witness = Pages { read: step.id(), uses_declared_sizes };
    let Some(proved) = context.prover.prove(Candidate { design: context.design, witness, fixes })
    else {
        return false;
    };
    let (name, read, tally) = (&pattern.name, call.api.name(), proved.before);
    let store = words::store(&context.design.table, step.index_name());
    let (got, wanted) = (figure(tally.got as f64), counted(tally.wanted as f64, "item"));
    let page =
        format!("1 MB ({got} items, if they are of {})", words::bytes(STAND_IN_ITEM_BYTES as f64));
    let (severity, message) = match call.paging {
        Paging::Stuck => (
            Severity::Warning,
            format!(
                "{name} asks for the first page of {store} again and again, so its loop never ends once there is a second page"
            ),
        ),
        _ if uses_declared_sizes => (
            Severity::Warning,
            format!(
                "{name} reads one page of {store}, and so gets {got} of {wanted}, with no error"
            ),
        ),
        _ => (
            Severity::Note,
            format!(
                "{name} reads one page of {store}, and misses the rest with no error once its {read} covers more than {page}"
            ),
        ),
    };
    let filter =
        if step.filter.is_empty() { "" } else { "; the 1 MB is counted before the filter" };
    let label = if call.paging == Paging::Stuck {
        "never given an ExclusiveStartKey"
    } else {
        "LastEvaluatedKey is never looked at"
    };
    let mut finding = Finding::new(proved.proof, severity, Basis::Code, message, Label::new(&step.span, label))
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(name))
        .about(name.as_str())
        .story(format!("with {wanted} to read, one page held {got}; following LastEvaluatedKey read all {}", figure(proved.after.got as f64)))
        .help(format!("pass each answer's LastEvaluatedKey as the next ExclusiveStartKey until there is none, or use the SDK's paginator{filter}"));
    if severity == Severity::Note {
        finding = finding.help(format!(
            "if the first few items are all that is wanted, say so with a Limit; {}",
            advice::DECLARE_FIGURES
        ));
    }
    context.findings.push(finding);
    true
}
