//! A Scan that costs more than an index would.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, savings};
use crate::config::Severity;
use crate::model::Operation;
use crate::proof::{Candidate, Fix};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step) in
        design.steps().filter(|(it, step)| it.rate.is_some() && step.operation == Operation::Scan)
    {
        let has_size = step.items.is_some()
            || step
                .entities
                .iter()
                .all(|name| design.entity(name).is_some_and(|it| it.count.is_some()));
        let Some(index) = savings::index_for(context, pattern, step)
            .filter(|_| has_size && design.kept_share(step).is_some())
        else {
            continue;
        };
        let (witness, help) =
            (savings::of_read(step, Some(&index.name)), savings::describe_index(&index));
        let Some(proved) =
            context.prover.prove(Candidate { design, witness, fixes: vec![Fix::AddIndex(index)] })
        else {
            continue;
        };
        let store = words::store(&design.table, step.index_name());
        let message = format!(
            "{} scans {store} for {} read units a run, which costs {} a month more than an index would",
            pattern.name,
            figure(proved.before.read_units_per_run),
            proved.saving()
        );
        let finding = Finding::new(
            proved.proof.clone(),
            Severity::Warning,
            Basis::Declared,
            message,
            Label::new(&step.span, "reads every item, whatever it keeps"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(pattern.name.as_str())
        .story(format!("{}, and found the same items", proved.story("with the index")))
        .help(format!(
            "add {help}, and read that: {} a run",
            counted(proved.after.read_units_per_run, "read unit")
        ));
        context.findings.push(
            savings::leftover(design, step, &proved.fix).into_iter().fold(finding, Finding::help),
        );
    }
}
