//! An index that nothing reads.

mod measured;

use self::measured::Use;
use super::words::{counted, figure};
use super::{Basis, Context, Finding, Label, advice, redundant_index};
use crate::config::Severity;
use crate::proof::witness::{Goal, Measure, Saving};
use crate::proof::{
    Candidate, Fix, with_index_usage, with_measured_writes, with_small_stand_in_writes,
};

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    // A read of an index that does not exist is likely to be meant for one that does.
    let has_stray_read = design.steps().any(|(_, step)| table.key_of(step.index_name()).is_none());
    let knows_patterns = (!design.patterns.is_empty() || design.complete) && !has_stray_read;
    for index in table.indexes.iter().filter(|it| table.is_addressable(it) && it.key.is_known()) {
        let Some(name) = index.name.value() else { continue };
        let is_unread = || design.is_unread(name) && !redundant_index::is_spare_copy(design, index);
        let idle = match measured::use_of(context, index, name) {
            Use::Idle(idle) => Some(idle),
            Use::Unknown if knows_patterns && is_unread() => None,
            Use::Read | Use::Unknown => continue,
        };
        let loaded = with_measured_writes(design, context.config, name).or_else(|| {
            with_index_usage(design, context.config, name).filter(|_| !design.is_declared())
        });
        let mut prove = |design| {
            let witness = Saving {
                stores: vec![Some(name.clone())],
                reads: Vec::new(),
                goal: Goal::Illustration,
                measure: Measure::IndexWrites,
            };
            context.prover.prove(Candidate {
                design,
                witness,
                fixes: vec![Fix::DropIndex { index: name.clone(), successor: None }],
            })
        };
        let has_figures = loaded.is_some()
            || design.patterns.iter().any(|it| it.rate.is_some())
            || design.entities.iter().any(|it| it.count.is_some());
        let (stand_in, declared) = (
            with_small_stand_in_writes(design),
            has_figures.then(|| prove(loaded.as_ref().unwrap_or(design))).flatten(),
        );
        let cost = declared
            .as_ref()
            .map_or("yet every write that reaches it is paid for".to_owned(), |it| {
                format!("yet it costs {} a month", it.saving())
            });
        let story = declared.as_ref().map(|it| it.story("without it"));
        let Some(proved) = declared.or_else(|| prove(&stand_in)) else { continue };
        let units = proved.before.usage.write_units_per_second;
        let story = story.unwrap_or_else(|| {
            format!(
                "a small put with its key took {} there, and {} without it",
                counted(units, "write unit"),
                figure(proved.after.usage.write_units_per_second)
            )
        });
        let (severity, subject, caution) = match design.complete {
            true if index.is_global() => (Severity::Warning, "nothing", ""),
            // Only a new table is rid of an LSI, which may cost more than the index does.
            true => (Severity::Note, "nothing", "if it is worth a new table, "),
            false => (Severity::Note, "no known pattern", "if nothing else does, "),
        };
        let (severity, message, label, caution) = match &idle {
            Some(it) if it.is_empty => (it.severity, it.fault.clone(), "holds nothing", it.caution),
            Some(it) => (it.severity, format!("{}, {cost}", it.fault), "never read", it.caution),
            None => {
                (severity, format!("{subject} reads index {name}, {cost}"), "never read", caution)
            }
        };
        let primary = Label::new(&index.name.span, label);
        let finding = Finding::new(proved.proof, severity, Basis::Declared, message, primary)
            .against_index(name)
            .story(story)
            .help(format!("{caution}{}", advice::drop_index(table, index)));
        context.findings.push(match idle.zip(design.measured.as_ref()) {
            Some((idle, measurement)) => finding.measured_from(measurement, idle.input),
            None => finding,
        });
    }
}
