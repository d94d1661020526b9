//! A read of an LSI that fetches from the table what the index does not project.

use super::words::{self, figure};
use super::{Basis, Context, Finding, Label, advice, savings};
use crate::config::Severity;
use crate::engine::{IndexKind, Limits};
use crate::model::Fact;
use crate::proof::witness::{Goal, Measure, Saving};
use crate::proof::{Candidate, Fix};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for index in design.table.indexes_of(IndexKind::Local).filter(|it| it.projection().is_some()) {
        let Some(name) = index.name.value().filter(|name| !context.has_condemned(name)) else {
            continue;
        };
        let fetching: Vec<_> = design
            .reads_of(name)
            .filter(|(it, _)| it.rate.is_some())
            .map(|(pattern, step)| (pattern, step, design.fetched_by(step)))
            .filter(|it| !it.2.is_empty())
            .collect();
        // Each read's attributes, and then all of them together; the cheapest wins.
        let all = fetching
            .iter()
            .flat_map(|(.., names)| names)
            .cloned()
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect();
        let widen = |added: &Vec<_>| {
            let attributes: Vec<_> = index
                .non_key_attributes
                .iter()
                .filter_map(Fact::value)
                .chain(added)
                .cloned()
                .collect();
            Some(attributes).filter(|it| it.len() <= Limits::PROJECTED_PER_INDEX)
        };
        let project = |added| Fix::Project {
            indexes: vec![name.clone()],
            attributes: widen(added),
            fetching: Vec::new(),
        };
        // A GSI adds nothing to an item collection, so it works where a wider LSI would fill one.
        let copy = design.table.unused_index_name();
        let can_copy = savings::has_room_for_gsi(context)
            && design.reads_of(name).all(|(it, step)| savings::can_read_gsi(design, it, step));
        let to_global = can_copy.then(|| Fix::CopyToGlobal {
            index: name.clone(),
            copy: copy.clone(),
            attributes: widen(&all),
        });
        let options: indexmap::IndexSet<_> =
            fetching.iter().map(|(.., names)| names).take(8).chain([&all]).collect();
        let Some((pattern, step, _)) = fetching
            .iter()
            .max_by(|a, b| a.0.rate.partial_cmp(&b.0.rate).unwrap_or(std::cmp::Ordering::Equal))
        else {
            continue;
        };
        let reads = design.reads_of(name).map(|(_, step)| step.id()).collect();
        let witness = Saving {
            stores: vec![Some(name.clone()), Some(copy)],
            reads,
            goal: Goal::MoneyByOtherReads,
            measure: Measure::ReadsPerRun,
        };
        let Some(proved) = context.prover.prove(Candidate {
            design,
            witness,
            fixes: options.into_iter().map(project).chain(to_global).collect(),
        }) else {
            continue;
        };
        let (Fix::Project { attributes, .. } | Fix::CopyToGlobal { attributes, .. }) = &proved.fix
        else {
            continue;
        };
        let projection = advice::projection(attributes.as_deref());
        let help = match proved.fix {
            Fix::Project { .. } => [
                format!("project {projection}"),
                format!(
                    "a GSI with that key and projection can be added at any time, if the reads need not be consistent; {}",
                    advice::replace_index(&design.table, index)
                ),
            ],
            _ => [
                format!(
                    "add a GSI with the key of {name} that projects {projection}, and read that"
                ),
                format!("{name} stays, since an LSI cannot be removed, and its cost is counted"),
            ],
        };

        let added = words::names(
            all.iter().filter(|it| attributes.as_ref().is_none_or(|kept| kept.contains(it))),
        );
        let message = format!(
            "reads of index {name} fetch {added} from the table item by item, for {} read units a run where {} would do, at a cost of {} a month",
            figure(proved.before.read_units_per_run),
            figure(proved.after.read_units_per_run),
            proved.saving()
        );
        let finding = Finding::new(
            proved.proof.clone(),
            Severity::Warning,
            Basis::Declared,
            message,
            Label::new(&index.projection_type.span, format!("lacks {added}")),
        )
        .on_index(Some(name))
        .in_pattern(Some(&pattern.name))
        .related([Label::new(&step.span, "one more read for each item")])
        .story(proved.story("with the wider projection"));
        context.findings.push(help.into_iter().fold(finding, Finding::help));
    }
}
