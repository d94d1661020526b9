//! A change that replaces or deletes a deployed table.

use super::{Basis, Context, Finding, Label, advice, words};
use crate::config::Severity;
use crate::model::{Change, Deployer, Fate, Lifecycle, Table};
use crate::proof::witness::{Deployed, Deployment, Refusal};
use crate::proof::{Candidate, Cause, Difference, Fix};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(change) = design.change.as_deref() else { return };
    let (table, causes) =
        (&design.table, Difference::between(&change.before, &design.table).causes);
    if change.fate == Fate::Kept && !change.is_replacement_planned.unwrap_or(!causes.is_empty()) {
        return report_emptied_sandbox(context, change);
    }
    if change.fate == Fate::Readdressed && table.lifecycle.may_have_alias {
        return;
    }
    let Some(proved) = context.prover.prove(Candidate {
        design,
        witness: Deployment::Items,
        fixes: vec![Fix::Revert],
    }) else {
        return;
    };
    let (deployed, old_id) = (&proved.before, &change.before.id);
    let (action, primary) = match (&change.fate, causes.first()) {
        (Fate::Removed(span), _) => (
            format!("table {old_id} is removed"),
            Label::new(span, format!("{old_id} is no longer here")),
        ),
        (Fate::Readdressed, _) => {
            let noun = match table.deployer {
                Deployer::Terraform => "address",
                Deployer::Pulumi | Deployer::Amplify => "name",
                _ => "logical id",
            };
            (
                format!("table {old_id} is now {}, and a new {noun} means a new table", table.id),
                Label::new(table.callers.last().unwrap_or(&table.span), format!("was {old_id}")),
            )
        }
        (Fate::Kept, Some(first)) => {
            let verb = if causes.iter().all(|it| it.may_be_refused) {
                "either fails the deploy or replaces"
            } else {
                "replaces"
            };
            let changed = words::list(causes.iter().map(|it| &it.what));
            (
                format!("changing {changed} {verb} table {}", table.id),
                Label::new(&first.span, "cannot be changed in place"),
            )
        }
        (Fate::Kept, None) => {
            (format!("this plan replaces table {}", table.id), Label::new(&table.span, "replaced"))
        }
    };
    let is_let_go = matches!(change.fate, Fate::Removed(_)) && change.is_released;
    let severity = if is_let_go { Severity::Note } else { Severity::Error };
    let message = format!("{action}: {}", outcome(deployed, change, table));
    let mut finding = Finding::new(proved.proof, severity, Basis::Schema, message, primary)
        .related(
            causes
                .iter()
                .skip(1)
                .filter(|_| change.fate == Fate::Kept)
                .map(|Cause { span, .. }| Label::new(span, "nor can this")),
        )
        .story(story(deployed));
    if is_let_go {
        finding = finding.help("it is billed until someone deletes it");
    } else {
        let acknowledge = format!(
            "if this is meant, say so until it is deployed, with an [[ignore]] entry in dynalint.toml for rule table-replacement and table {}",
            table.id
        );
        finding = finding.help(remedy(change, table)).help(acknowledge);
    }
    context.findings.push(finding);
}

/// In a sandbox, Amplify Gen 2 replaces a table whose indexes change. A branch keeps its data.
fn report_emptied_sandbox(context: &mut Context<'_>, change: &Change) {
    let table = &context.design.table;
    let difference = Difference::between(&change.before, table);
    if table.lifecycle.resource_type != Lifecycle::AMPLIFY_TABLE || difference.index_changes() == 0
    {
        return;
    }
    let mut design = context.design.clone();
    design.change = Some(Change { is_replacement_planned: Some(true), ..change.clone() }.into());
    let candidate =
        Candidate { design: &design, witness: Deployment::Items, fixes: vec![Fix::Revert] };
    let Some(proved) = context.prover.prove(candidate) else { return };
    let changed = difference.edited.iter().chain(&difference.added).next();
    let primary = Label::new(changed.map_or(&table.span, |it| &it.span), "its indexes change");
    let message = format!(
        "changing the indexes of table {} empties it in a sandbox, where Amplify replaces it",
        table.id
    );
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Schema, message, primary)
        .story(story(&proved.before))
        .help("export any sandbox data that you need first; a branch's table keeps its data");
    context.findings.push(finding);
}

fn outcome(deployed: &Deployed, change: &Change, table: &Table) -> String {
    let is_removed = matches!(change.fate, Fate::Removed(_));
    let is_retained = if change.fate == Fate::Kept {
        table.lifecycle.is_retained_on_replacement
    } else {
        change.is_released
    };
    let keeper = if is_retained { "it is retained" } else { "deletion protection keeps it" };
    match deployed.refusal {
        Some(Refusal::PreventDestroy) if table.deployer == Deployer::Pulumi => "the deploy is refused because of `protect`, and no data is lost".to_owned(),
        Some(Refusal::PreventDestroy) => "the plan is refused because of `prevent_destroy`, and no data is lost".to_owned(),
        Some(Refusal::DeletionProtection) => "the apply is refused because of deletion protection, and no data is lost".to_owned(),
        Some(_) => "the deploy is refused because the old table still has the name, and no data is lost".to_owned(),
        None if deployed.items_lost > 0 && is_removed => "it is deleted, and all of its data is lost".to_owned(),
        None if deployed.items_lost > 0 && change.fate == Fate::Kept && change.before.lifecycle.is_retained_on_removal => {
            "the old one is deleted, since DeletionPolicy does not cover replacement, and all of its data is lost".to_owned()
        }
        None if deployed.items_lost > 0 => "the old one is deleted, and all of its data is lost".to_owned(),
        None if is_removed => format!("{keeper}, so its data is orphaned outside the stack"),
        None => format!("the application gets an empty table, and the data is orphaned in the old one, because {keeper}"),
    }
}

fn story(deployed: &Deployed) -> String {
    let result = match deployed.refusal {
        Some(Refusal::PreventDestroy) => "the change was stopped before any request",
        Some(Refusal::DeletionProtection) => "DeleteTable was refused",
        Some(_) => "CreateTable was refused with ResourceInUseException",
        None if deployed.items_lost > 0 => "after the change, no table held any",
        None => "after the change, only the old table held them",
    };
    format!(
        "{} were put in the table as it is deployed; {result}",
        words::counted(deployed.items_put as f64, "item")
    )
}

fn remedy(change: &Change, table: &Table) -> String {
    let (old, new) = (&change.before.id, &table.id);
    match (&change.fate, table.deployer) {
        (Fate::Removed(_), _) => format!("to keep the data, {}", advice::release_table(table)),
        (Fate::Readdressed, Deployer::Terraform) => {
            format!("add a `moved` block with `from = {old}` and `to = {new}`")
        }
        (Fate::Readdressed, _) if table.construct_path.is_some() => {
            format!(
                "keep the logical id: call `overrideLogicalId(\"{old}\")` on the table's `node.defaultChild`"
            )
        }
        (Fate::Readdressed, Deployer::Pulumi) => {
            format!("keep the name {old}, or list it in the resource's `aliases` option")
        }
        (Fate::Readdressed, Deployer::Amplify) => {
            "keep the model's name; a GraphQL schema can give the old one in `@mapsTo`".to_owned()
        }
        (Fate::Readdressed, _) => {
            format!("keep the logical id {old}; in the CDK, `overrideLogicalId` does that")
        }
        (Fate::Kept, _) => {
            format!("undo the change, and get there in steps: {}", advice::new_table_steps(table))
        }
    }
}
