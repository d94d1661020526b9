//! Changes that CloudFormation refuses to make in one update, and edits that Terraform never applies.

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::model::{Change, Deployer, Fate, Index};
use crate::proof::witness::Deployment;
use crate::proof::{Candidate, Difference, Fix, deploys};

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    let Some(change) = design.change.as_deref().filter(|it| it.fate == Fate::Kept) else { return };
    let difference = Difference::between(&change.before, table);
    match table.deployer {
        _ if !difference.causes.is_empty() => {}
        // A plan holds what will be applied, and not what was written.
        Deployer::Terraform | Deployer::Pulumi if change.is_replacement_planned.is_none() => {
            report_unapplied(context, &difference)
        }
        Deployer::CloudFormation if difference.index_changes() + difference.replicas.len() > 0 => {
            report_refused(context, change, &difference)
        }
        _ => {}
    }
}

fn report_unapplied(context: &mut Context<'_>, difference: &Difference<'_>) {
    let (design, [first, others @ ..]) = (context.design, difference.unapplied.as_slice()) else {
        return;
    };
    let candidate = Candidate { design, witness: Deployment::Update, fixes: vec![Fix::Revert] };
    let Some(proved) = context.prover.prove(candidate) else { return };
    let message = format!(
        "{} plans nothing for {}, so table {} keeps its old form and no longer matches its definition",
        design.table.deployer.name(),
        words::list(difference.unapplied.iter().map(|it| &it.what)),
        design.table.id
    );
    let primary = Label::new(&first.span, "never applied");
    let (severity, help) = if difference.keeps_removed_indexes == difference.unapplied.len() {
        let help = "recent AWS providers take no `global_secondary_index` block to mean that GSIs are managed elsewhere. Unless the plan shows the removal, delete the index with `aws dynamodb update-table`";
        (Severity::Warning, help.to_owned())
    } else {
        let steps = advice::new_table_steps(&design.table);
        let help = format!(
            "undo it: an LSI and a key's type are fixed when they are made. For a GSI's key, use a new attribute in a new index; otherwise {steps}"
        );
        (Severity::Error, help)
    };
    let finding = Finding::new(proved.proof, severity, Basis::Schema, message, primary)
        .related(others.iter().map(|it| Label::new(&it.span, "nor is this")))
        .story("after the provider's calls, the table did not have the edit")
        .help(help);
    context.findings.push(finding);
}

fn report_refused(context: &mut Context<'_>, change: &Change, difference: &Difference<'_>) {
    let (design, table) = (context.design, &context.design.table);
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
        (!difference.replicas.is_empty()).then(|| {
            format!("adds or removes the replicas in {}", words::list(&difference.replicas))
        }),
    ];
    let limit = if difference.replicas.len() > 1 {
        "one update can add or remove only one replica"
    } else if difference.edited.is_empty() {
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
        labels.next().unwrap_or_else(|| Label::new(&table.span, "changes too much at once"));
    let steps = deploys(&change.before, table);
    let finding = Finding::new(proved.proof, Severity::Error, Basis::Schema, message, primary)
        .on_index(
            difference.edited.iter().chain(&difference.added).next().and_then(|it| it.name.value()),
        )
        .related(labels)
        .story(format!(
            "the update was refused; made in {}, every call went through",
            words::counted(steps.len() as f64, "deploy")
        ))
        .help(advice::index_steps(table, &steps));
    context.findings.push(finding);
}
