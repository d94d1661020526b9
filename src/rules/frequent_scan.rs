//! A Scan that costs more than an index would.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, savings};
use crate::config::Severity;
use crate::model::Operation;
use crate::proof::Fix;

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
        if !has_size || design.kept_share(step).is_none() {
            continue;
        }
        let Some(proved) = savings::prove_cheaper_read(context, pattern, step, Vec::new()) else {
            let note = savings::search_elsewhere(context, pattern, step);
            context.findings.extend(note);
            continue;
        };
        let Fix::AddIndex(index) = &proved.fix else { continue };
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
            "{}: {} a run",
            savings::add_index(index),
            counted(proved.after.read_units_per_run, "read unit")
        ));
        context.findings.push(savings::with_follow_up(finding, design, step, &proved.fix));
    }
}
