//! A GSI with less write capacity than it is sent.

mod measured;

use super::words::{counted, figure, percent};
use super::{Basis, Context, Edit, Finding, Label, advice};
use crate::config::Severity;
use crate::model::{Fact, Index};
use crate::proof::witness::IndexCapacity;
use crate::proof::{Candidate, Fix, with_small_stand_in_writes};

pub(super) fn check(context: &mut Context<'_>) {
    let table = &context.design.table;
    for index in table
        .indexes
        .iter()
        .filter(|it| it.is_global() && table.is_addressable(it) && it.key.is_known())
    {
        if let Some(ceiling) = table.write_ceiling(Some(index)).filter(|it| it.value().is_some()) {
            judge(context, index, ceiling);
        }
    }
}

fn judge(context: &mut Context<'_>, index: &Index, ceiling: &Fact<f64>) {
    let (declared, table) = (context.design, &context.design.table);
    let (Some(name), Some(&units)) = (index.name.value(), ceiling.value()) else { return };
    let members: Vec<_> = declared.members_of(Some(name)).collect();
    let has_rates = declared.steps().any(|(it, step)| {
        it.peak.is_some()
            && step.operation.is_write()
            && members.iter().any(|entity| step.touches(&entity.name))
    });
    if !has_rates && measured::check(context, index, ceiling).is_some() {
        return;
    }
    let table_units = table
        .write_ceiling(None)
        .and_then(Fact::value)
        .copied()
        .filter(|it| *it > units && !declared.complete);
    let mut design = declared.clone();
    if !has_rates {
        let Some(table_units) = table_units else { return };
        design = with_small_stand_in_writes(declared);
        design.patterns = design
            .patterns
            .iter()
            .map(|it| crate::model::Pattern::clone(it).at_rate(table_units).into())
            .collect();
    }
    let candidate = Candidate {
        design: &design,
        witness: IndexCapacity(name.clone()),
        fixes: vec![Fix::RaiseCapacity(name.clone())],
    };
    let Some(proved) = context.prover.prove(candidate) else { return };
    let setting = match () {
        () if table.is_on_demand() => "on-demand maximum",
        () if !index.capacity.autoscaling_maximum.write.is_unset() => "autoscaling maximum",
        () => "write capacity",
    };
    let (asked, enough) =
        (counted(proved.before.asked, "write unit"), figure(proved.parameter as f64));
    let (severity, basis, message) = if has_rates {
        (
            Severity::Error,
            Basis::Declared,
            format!(
                "index {name} is sent {asked} a second at peak, but its {setting} is {}, which throttles writes to table {}",
                figure(units),
                table.id
            ),
        )
    } else {
        let message = format!(
            "if every write reaches index {name}, its {setting} throttles table {} above {} a second, though the table takes {}",
            table.id,
            counted(units, "small write"),
            figure(proved.before.asked)
        );
        (Severity::Note, Basis::Assumed, message)
    };
    let is_written_out = ceiling.span.text().trim_matches(['"', '\'']).parse() == Ok(units);
    let edit = is_written_out.then(|| Edit {
        title: format!("Raise the {setting} of {name} to {enough}"),
        span: ceiling.span.clone(),
        replacement: proved.parameter.to_string(),
    });
    let finding = Finding::new(
        proved.proof,
        severity,
        basis,
        message,
        Label::new(
            &ceiling.span,
            format!("{} a second short", counted(proved.before.refused, "unit")),
        ),
    )
    .on_index(Some(name))
    .story(format!(
        "replaying {asked} a second throttled {} of them, and with them the writes to the table",
        percent(proved.before.refused / proved.before.asked)
    ))
    .help(format!(
        "raise its {setting} to at least {enough}, which can be done on a deployed table"
    ))
    .with_edit(edit);
    context.findings.push(if has_rates { finding } else { finding.help(advice::DECLARE_FIGURES) });
}
