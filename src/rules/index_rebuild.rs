//! An edit for which the deploying tool drops a GSI and builds it again.

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::model::{Deployer, Fate, Index};
use crate::proof::witness::Deployment;
use crate::proof::{Candidate, Deploy, Difference, Fix, deploys, keys_differ};
use crate::source::Text;

pub(super) fn check(context: &mut Context<'_>) {
    let table = &context.design.table;
    let Some(change) = context
        .design
        .change
        .as_deref()
        .filter(|it| it.fate == Fate::Kept && table.deployer != Deployer::CloudFormation)
    else {
        return;
    };
    let difference = Difference::between(&change.before, table);
    if change.is_replacement_planned.unwrap_or(!difference.causes.is_empty()) {
        return;
    }
    let steps = deploys(&change.before, table);
    for index in &difference.edited {
        let successor = steps.iter().find_map(|step| match step {
            Deploy::Add { index: new, replaces } if replaces.as_ref() == index.name.value() => {
                new.name.value()
            }
            _ => None,
        });
        report(context, index, index.name.value().zip(successor), &steps);
    }
    for index in difference.added.iter().filter(|it| it.key.is_known()) {
        let former = difference
            .removed
            .iter()
            .find(|old| old.key.is_known() && !keys_differ(&old.key, &index.key));
        report(
            context,
            index,
            former.and_then(|it| it.name.value()).zip(index.name.value()),
            &steps,
        );
    }
}

/// `names` are the index's old name and the one that it ends up with.
fn report(
    context: &mut Context<'_>,
    index: &Index,
    names: Option<(&Text, &Text)>,
    steps: &[Deploy],
) {
    let (design, Some((old, new))) = (context.design, names) else { return };
    let witness = Deployment::Reads(vec![old.clone(), new.clone()]);
    let Some(proved) =
        context.prover.prove(Candidate { design, witness, fixes: vec![Fix::InSteps, Fix::Revert] })
    else {
        return;
    };
    let act = if index.name.is(old) {
        format!("editing index {old}")
    } else {
        format!("renaming index {old} to {new}")
    };
    let message = format!(
        "{act} of table {} makes {} delete it and build it again, and reads of it fail until that is done",
        design.table.id,
        design.table.deployer.name()
    );
    let is_own = |step: &&Deploy| match step {
        Deploy::Add { index, .. } => index.name.is(new),
        Deploy::Remove(name) => name == old,
        Deploy::Vector(_) | Deploy::Replica(_) => false,
    };
    let own_steps: Vec<_> = steps.iter().filter(is_own).cloned().collect();
    let failures = words::counted(proved.before.failed_reads as f64, "read");
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Schema, message, Label::new(&index.name.span, "offline while it is rebuilt"))
        .on_index(index.name.value())
        .story(format!("reading after each of the provider's calls, {failures} failed; with the new index added first, none did"))
        .help(advice::index_steps(&design.table, &own_steps));
    context.findings.push(finding);
}
