//! A declared figure that is far from the measured one. The declared one is what the rules use.

use std::sync::Arc;

use super::words::{self, bytes, figure, percent};
use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::engine::Access;
use crate::model::{Attribute, Entity, Input, InputKind};
use crate::proof::witness::{Drift, Figure};
use crate::proof::{Candidate, Fix};
use crate::source::Span;

/// A field of an attribute in an access-pattern file.
struct Field {
    name: &'static str,
    read: fn(&Attribute) -> Option<f64>,
    spell: fn(f64) -> String,
    /// Two figures that are both under this are as good as equal.
    negligible: f64,
}

const FIELDS: [Field; 5] = [
    Field { name: "size", read: |it| it.size.map(|it| it as f64), spell: bytes, negligible: 200.0 },
    Field { name: "distinct", read: |it| it.distinct, spell: figure, negligible: 0.0 },
    Field { name: "largest", read: |it| it.largest, spell: percent, negligible: 0.01 },
    Field { name: "hottest", read: |it| it.hottest, spell: percent, negligible: 0.01 },
    Field {
        name: "present",
        read: |it| Some(it.present).filter(|it| *it < 1.0),
        spell: percent,
        negligible: 0.01,
    },
];

/// A figure to be compared, and how to speak of it.
struct Comparison<'a> {
    drift: Drift,
    fix: Fix,
    /// As in "the `count` of Order".
    subject: String,
    spell: fn(f64) -> String,
    span: &'a Span,
    input: &'a Input,
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(measurement) = &design.measured else { return };
    let of_items = measurement.figures.item_input().filter(|it| it.kind != InputKind::Workbench);
    for own in measurement.own_entities.iter().filter(|it| !it.is_inferred) {
        let measured = design.entity(&own.name).and_then(|it| design.as_measured(it));
        if let Some((mut measured, input)) = measured.zip(of_items) {
            // A sample of unknown scale may already have more items than are declared.
            let seen = design.measured_entities(&measured).map(|it| it.items as f64).sum();
            measured.count = measured.count.or(Some(seen).filter(|it| Some(*it) > own.count));
            compare_entity(context, own, &Arc::new(measured), input);
        }
    }
    if let Some(input) =
        measurement.figures.input(InputKind::Description).filter(|_| of_items.is_none())
    {
        compare_total(context, &measurement.own_entities, input);
    }
    if let Some(input) = measurement.figures.input(InputKind::Metrics) {
        [Access::Write, Access::Read]
            .into_iter()
            .for_each(|it| _ = compare_rates(context, it, input));
    }
}

fn compare_entity(context: &mut Context<'_>, own: &Entity, measured: &Arc<Entity>, input: &Input) {
    let mut compare = |figure, pair: (f64, f64), subject, spell, span| {
        let drift = Drift { figure, measured: pair.1 };
        if drift.is_far(pair.0) {
            let fix = Fix::Restate(Arc::clone(measured));
            report(context, Comparison { drift, fix, subject, spell, span, input });
        }
    };
    if let Some(pair) = own.count.zip(measured.count) {
        let subject = format!("the `count` of {}", own.name);
        compare(
            Figure::Count(vec![own.name.clone()]),
            pair,
            subject,
            figure as fn(f64) -> String,
            &own.span,
        );
    }
    for (attribute, field) in
        own.attributes.iter().flat_map(|it| FIELDS.iter().map(move |field| (it, field)))
    {
        let pair =
            (field.read)(attribute).zip(measured.attribute(&attribute.name).and_then(field.read));
        // A sample shows only a lower bound of how keys are spread.
        let is_shown = !input.is_sample() || matches!(field.name, "size" | "present");
        if let Some(pair) = pair.filter(|(a, b)| is_shown && a.max(*b) >= field.negligible) {
            let figure = Figure::OfAttribute {
                entity: own.name.clone(),
                attribute: attribute.name.clone(),
                read: field.read,
            };
            let subject = format!("the `{}` of {}.{}", field.name, own.name, attribute.name);
            compare(figure, pair, subject, field.spell, &attribute.span);
        }
    }
}

/// A description counts the table's items, and not each entity's.
fn compare_total(context: &mut Context<'_>, entities: &[Arc<Entity>], input: &Input) -> Option<()> {
    let measured = context.design.measured_store(None)?.items? as f64;
    let declared =
        entities.iter().map(|it| it.count).sum::<Option<f64>>().filter(|it| *it > 0.0)?;
    let names: Vec<_> = entities.iter().map(|it| it.name.clone()).collect();
    let subject = format!("the `count` of {}", words::list(&names));
    let scaled = |it: &Arc<Entity>| {
        let count = it.count.map(|count| count * measured / declared);
        Fix::Restate(Arc::new(Entity { count, ..Entity::clone(it) }))
    };
    let (drift, fix) = (
        Drift { figure: Figure::Count(names), measured },
        Fix::All(entities.iter().map(scaled).collect()),
    );
    let span = &entities.first()?.span;
    drift
        .is_far(declared)
        .then(|| report(context, Comparison { drift, fix, subject, spell: figure, span, input }))
}

fn compare_rates(context: &mut Context<'_>, access: Access, input: &Input) -> Option<()> {
    let design = context.design;
    let measured =
        Some(design.measured_store(None)?.metered(access)?.average).filter(|it| *it > 0.0)?;
    let (pattern, _) =
        design.steps().find(|(it, step)| it.rate.is_some() && step.operation.access() == access)?;
    let declared = context.prover.declared_units(design, access).filter(|it| *it > 0.0)?;
    let drift = Drift { figure: Figure::Units(access), measured };
    // Patterns that are not declared may make up the rest.
    if drift.is_far(declared)
        && declared.max(measured) >= 1.0
        && (declared > measured || design.complete)
    {
        let subject = format!("the table's {} load", words::access(access));
        let spell = |units| format!("{} units a second", figure(units));
        let fix = Fix::ScaleRates(measured / declared);
        report(context, Comparison { drift, fix, subject, spell, span: &pattern.span, input });
    }
    Some(())
}

fn report(context: &mut Context<'_>, comparison: Comparison<'_>) {
    let Comparison { drift, fix, subject, spell, span, input } = comparison;
    let (design, measured) = (context.design, spell(drift.measured));
    let Some(measurement) = &design.measured else { return };
    let Some(proved) = context.prover.prove(Candidate { design, witness: drift, fixes: vec![fix] })
    else {
        return;
    };
    let message = format!(
        "{subject} is declared as {}, but was measured as {measured}",
        spell(proved.before)
    );
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Measured, message, Label::new(span, "this is what is checked"))
        .about(subject)
        .story("findings and costs follow the declared figure")
        .help("correct it, or take it out to use the measured one; keep it if it is a plan for the future");
    context.findings.push(finding.measured_from(measurement, input));
}
