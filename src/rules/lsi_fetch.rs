//! A read of an LSI that fetches from the table what the index does not project.

use super::words::{self, figure};
use super::{Basis, Context, Finding, Label, advice};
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
        let members: Vec<_> = design.members_of(Some(name)).collect();
        let lacking = |step| {
            design
                .attributes_needed(step, &members)
                .unwrap_or_default()
                .into_iter()
                .filter(|it| !index.holds(it))
                .collect::<Vec<_>>()
        };
        let fetching: Vec<_> = design
            .reads_of(name)
            .filter(|(it, _)| it.rate.is_some())
            .map(|(pattern, step)| (pattern, step, lacking(step)))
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
            Fix::Project {
                indexes: vec![name.clone()],
                attributes: Some(attributes).filter(|it| it.len() <= Limits::PROJECTED_PER_INDEX),
                fetching: Vec::new(),
            }
        };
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
            stores: vec![Some(name.clone())],
            reads,
            goal: Goal::MoneyByOtherReads,
            measure: Measure::ReadsPerRun,
        };
        let Some(proved) = context.prover.prove(Candidate {
            design,
            witness,
            fixes: options.into_iter().map(widen).collect(),
        }) else {
            continue;
        };
        let Fix::Project { attributes, .. } = &proved.fix else { continue };

        let added = words::names(
            all.iter().filter(|it| attributes.as_ref().is_none_or(|kept| kept.contains(it))),
        );
        let message = format!(
            "reads of index {name} fetch {added} from the table item by item, for {} read units a run where {} would do, at a cost of {} a month",
            figure(proved.before.read_units_per_run),
            figure(proved.after.read_units_per_run),
            proved.saving()
        );
        let finding = Finding::new(proved.proof.clone(), Severity::Warning, Basis::Declared, message, Label::new(&index.projection_type.span, format!("lacks {added}")))
            .on_index(Some(name))
            .in_pattern(Some(&pattern.name))
            .related([Label::new(&step.span, "one more read for each item")])
            .story(proved.story("with the wider projection"))
            .help(format!("project {}", advice::projection(attributes.as_deref())))
            .help(format!("a GSI with that key and projection can be added at any time, if the reads need not be consistent; {}", advice::replace_index(&design.table, index)));
        context.findings.push(finding);
    }
}
