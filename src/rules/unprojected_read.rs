//! Code that uses an attribute which the GSI that it read does not hold.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::proof::witness::Projected;
use crate::proof::{Candidate, Fix};

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    for (pattern, step, call) in design.calls() {
        let Some((name, index)) =
            step.index.as_ref().and_then(|it| Some((&it.value, table.index(&it.value)?)))
        else {
            continue;
        };
        let lacking: Vec<_> =
            call.uses.iter().filter(|it| table.leaves_out(index, &it.value)).collect();
        let Some((first, others)) = lacking.split_first() else { continue };
        let attributes: Vec<_> = lacking.iter().map(|it| it.value.clone()).collect();
        let listed = index.non_key_attributes.iter().filter_map(|it| it.value());
        let project = |attributes| Fix::Project {
            indexes: vec![name.clone()],
            attributes,
            fetching: Vec::new(),
        };
        let fixes =
            vec![project(Some(listed.chain(&attributes).cloned().collect())), project(None)];
        let names = words::names(&attributes);
        let Some(proved) = context.prover.prove(Candidate {
            design,
            witness: Projected { read: step.id(), attributes },
            fixes,
        }) else {
            continue;
        };
        let Fix::Project { attributes: projection, .. } = &proved.fix else { continue };
        let message = format!(
            "{} uses {names} of items from index {name}, which does not project {}, so the value is always missing",
            pattern.name,
            if others.is_empty() { "it" } else { "them" }
        );
        let story = format!(
            "an item that had {names} came back from {name} with {} missing; with the wider projection, {}",
            counted(proved.before.missing() as f64, "value"),
            figure(proved.after.missing() as f64)
        );
        let finding = Finding::new(
            proved.proof,
            Severity::Error,
            Basis::Code,
            message,
            Label::new(&first.span, "never there"),
        )
        .on_index(Some(name))
        .in_pattern(Some(&pattern.name))
        .about(format!("{names} in {}", pattern.name))
        .related(others.iter().map(|it| Label::new(&it.span, "never there")))
        .related([
            Label::new(&step.span, format!("reads {name}")),
            Label::new(&index.projection_type.span, format!("leaves out {names}")),
        ])
        .story(story)
        .help(format!(
            "get the item from the table by the keys that the index returns, or project {}",
            advice::projection(projection.as_deref())
        ))
        .help(advice::replace_index(table, index));
        context.findings.push(finding);
    }
}
