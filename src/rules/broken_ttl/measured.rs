//! Stored TTL values that DynamoDB will never act on.

use std::sync::Arc;

use crate::config::Severity;
use crate::engine::START_SECOND;
use crate::model::{Attribute, AttributeKind, DAY_SECONDS, Design, Entity, NeverExpiring};
use crate::proof::witness::{Expiring, Expiry};
use crate::proof::{Candidate, Fix};
use crate::rules::words::{self, counted, figure};
use crate::rules::{Basis, Context, Finding, Label};

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let (Some(measurement), Some(attribute)) =
        (&design.measured, design.table.time_to_live.value())
    else {
        return;
    };
    let Some(input) = measurement.figures.item_input() else { return };
    let tomorrow = START_SECOND + DAY_SECONDS as u64;
    for (name, measured) in measurement
        .figures
        .entities
        .iter()
        .filter(|(_, it)| it.attributes.contains_key(attribute.as_str()))
    {
        let NeverExpiring { milliseconds, strings, too_old } = measured.never_expiring;
        // Each with a made-up value of its kind.
        let mut flaws = vec![
            (milliseconds, "in milliseconds", AttributeKind::Number, tomorrow * 1000),
            (strings, "as a string", AttributeKind::String, tomorrow),
            (
                too_old,
                "as a length of time, or over five years ago",
                AttributeKind::Number,
                DAY_SECONDS as u64,
            ),
        ];
        flaws.retain(|it| it.0 > 0);
        flaws.sort_by_key(|it| std::cmp::Reverse(it.0));
        let (Some(&(_, _, kind, value)), Some(entity)) =
            (flaws.first(), design.entity_measured_as(name))
        else {
            continue;
        };
        let holding = |kind, value: u64| {
            let mut entity = Entity::clone(entity);
            entity.attributes.retain(|it| it.name != *attribute);
            let values = vec![(value.to_string().into(), 1.0)];
            entity.attributes.push(Attribute {
                values,
                ..Attribute::new(attribute.clone(), kind, &entity.span)
            });
            Arc::new(entity)
        };
        let items = flaws.iter().map(|it| it.0 as f64).sum();
        let candidate = Candidate {
            design: &Design {
                entities: vec![holding(kind, value)],
                ..Design::new(Arc::clone(&design.table))
            },
            witness: Expiry {
                subject: Expiring::Stored { entity: entity.name.clone(), items },
                seconds: DAY_SECONDS,
            },
            fixes: vec![Fix::Restate(holding(AttributeKind::Number, tomorrow))],
        };
        let Some(proved) = context.prover.prove(candidate) else { continue };
        let message = format!(
            "{}{} of table {} will never expire: the TTL attribute `{attribute}` is written {}",
            if input.is_sample() && input.scale.is_some() { "about " } else { "" },
            counted(items, &format!("{} item", entity.name)),
            design.table.id,
            words::list(flaws.iter().map(|it| it.1))
        );
        let primary =
            Label::new(&design.table.time_to_live.span, "takes a number of seconds since 1970");
        let finding = Finding::new(proved.proof, Severity::Warning, Basis::Measured, message, primary)
            .about(format!("stored {}", entity.name))
            .related([Label::new(measurement.span_of(name), format!("{} of {} items", figure(items), figure(measured.items as f64)))])
            .story("an item with such a value was still there days after it should have gone; with seconds since 1970 it was deleted")
            .help(format!("write the time at which the item expires to `{attribute}`, as a number of seconds since 1970"))
            .help("items that are already stored stay until they are rewritten");
        context.findings.push(finding.measured_from(measurement, input));
    }
}
