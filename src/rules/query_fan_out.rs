//! A read that asks bucket by bucket for what one range could give.

use super::words::{counted, figure};
use super::{Basis, Context, Finding, Label, advice, savings};
use crate::config::Severity;
use crate::model::{Design, Operation, Step};
use crate::proof::{Candidate, Fix};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step) in design.steps().filter(|(it, step)| {
        it.rate.is_some() && step.operation == Operation::Query && step.requests > 1.0
    }) {
        // Shards are there to spread writes, and a read that spans them is their price.
        let ([bucket], [entity]) = (step.across.as_slice(), step.entities.as_slice()) else {
            continue;
        };
        let is_settled = step.index_name().is_some_and(|name| context.has_condemned(name));
        if !design.is_bucket(step, bucket) || is_settled || !is_free_to_change(design, step) {
            continue;
        }
        let index = step.index.as_ref().map(|it| &it.value);
        let fixes = vec![Fix::MergeBuckets {
            index: index.cloned(),
            entity: entity.clone(),
            bucket: bucket.clone(),
        }];
        let Some(proved) =
            context.prover.prove(Candidate { design, witness: savings::of_read(step, &[]), fixes })
        else {
            continue;
        };
        let message = format!(
            "{} makes {} a run, one for each `{bucket}`, for {} read units where one range would take {}, at a cost of {} a month",
            pattern.name,
            counted(step.requests, "request"),
            figure(proved.before.read_units_per_run),
            figure(proved.after.read_units_per_run),
            proved.saving()
        );
        let rollout = index.and_then(|name| design.table.index(name)).map_or_else(
            || advice::replace_table(&design.table),
            |it| advice::replace_index(&design.table, it),
        );
        let finding = Finding::new(proved.proof.clone(), Severity::Warning, Basis::Declared, message, Label::new(&step.span, "each request is rounded up by itself"))
            .on_index(index)
            .in_pattern(Some(&pattern.name))
            .about(pattern.name.as_str())
            .story(format!("{}, found the same items, and throttled nothing", proved.story("with the coarser key")))
            .help(format!("take `{bucket}` out of the partition key, with a constant in its place if nothing else is left, and ask for a range of time on the sort key"))
            .help(rollout);
        context.findings.push(finding);
    }
}

/// The key must have no other entity in it, and an LSI must keep the table's partition key.
fn is_free_to_change(design: &Design, step: &Step) -> bool {
    let is_global = step
        .index_name()
        .and_then(|name| design.table.index(name))
        .is_some_and(|it| it.is_global());
    design.members_of(step.index_name()).count() == 1
        && (is_global || !design.table.has_local_index())
}
