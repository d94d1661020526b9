//! Index changes that CloudFormation refuses to make in one update.

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::model::{Deployer, Fate, Index};
use crate::proof::witness::Deployment;
use crate::proof::{Candidate, Difference, Fix, deploys};

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    let Some(change) = design
        .change
        .as_deref()
        .filter(|it| it.fate == Fate::Kept && table.deployer == Deployer::CloudFormation)
    else {
        return;
    };
    let difference = Difference::between(&change.before, table);
    if !difference.causes.is_empty() || difference.index_changes() == 0 {
        return;
    }
    let candidate =
        Candidate { design, witness: Deployment::Update, fixes: vec![Fix::InSteps, Fix::Revert] };
    let Some(proved) = context.prover.prove(candidate) else { return };

    let named = |verb: &str, indexes: &[&Index]| {
        (!indexes.is_empty()).then(|| {
            format!("{verb} {}", words::list(indexes.iter().filter_map(|it| it.name.value())))
        })
    };
    let vectors = (!difference.vector_indexes.is_empty()).then(|| {
        format!("adds or removes the vector index {}", words::list(&difference.vector_indexes))
    });
    let acts = [
        named("edits", &difference.edited),
        named("adds", &difference.added),
        named("removes", &difference.removed),
        vectors,
    ];
    let limit = if difference.edited.is_empty() {
        "one update can add or remove only one index"
    } else {
        "an index's keys and projection cannot be edited"
    };
    let message = format!(
        "this change to table {} {}, but {limit}, so the stack rolls back",
        table.id,
        acts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    );
    let edited = difference.edited.iter().map(|it| (it, "edited in place"));
    let mut labels = edited
        .chain(difference.added.iter().map(|it| (it, "added")))
        .map(|(index, text)| Label::new(&index.name.span, text));
    let primary =
        labels.next().unwrap_or_else(|| Label::new(&table.span, "changes several indexes at once"));
    let steps = deploys(&change.before, table);
    let finding = Finding::new(proved.proof, Severity::Error, Basis::Schema, message, primary)
        .on_index(
            difference.edited.iter().chain(&difference.added).next().and_then(|it| it.name.value()),
        )
        .related(labels)
        .story(format!(
            "UpdateTable was refused; made in {}, every call went through",
            words::counted(steps.len() as f64, "deploy")
        ))
        .help(advice::index_steps(table, &steps));
    context.findings.push(finding);
}
