//! A stored item that is near 400 KB.

use crate::config::Severity;
use crate::engine::Limits;
use crate::proof::witness::Headroom;
use crate::proof::{Candidate, Fix, with_item_of};
use crate::rules::words::{bytes, percent};
use crate::rules::{Basis, Context, Finding, Label};

/// The shares of the limit from which an item gets a note, and a warning.
const NEAR: f64 = 0.76;
const VERY_NEAR: f64 = 0.9;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(measurement) = &design.measured else { return };
    let Some(input) = measurement.figures.item_input() else { return };
    for (name, measured) in &measurement.figures.entities {
        let size = measured.largest_with_lsi_entry_bytes.unwrap_or(measured.largest_item_bytes);
        let share = size as f64 / Limits::ITEM_BYTES as f64;
        let Some(entity) = design.entity_measured_as(name).filter(|_| share >= NEAR) else {
            continue;
        };
        let Some(alone) = with_item_of(design, context.config, entity, size) else { continue };
        let fixes = vec![Fix::MoveOut { entity: entity.name.clone() }];
        let candidate = Candidate { design: &alone, witness: Headroom(entity.name.clone()), fixes };
        let Some(proved) = context.prover.prove(candidate) else { continue };
        let message = format!(
            "the largest {} takes {}{}, {} of the {} past which DynamoDB refuses to write it",
            entity.name,
            bytes(size as f64),
            if size > measured.largest_item_bytes { " with its LSI entry" } else { "" },
            percent(share),
            bytes(Limits::ITEM_BYTES as f64)
        );
        let severity = if share >= VERY_NEAR { Severity::Warning } else { Severity::Note };
        let primary = Label::new(&design.table.span, "has items near the limit");
        let finding = Finding::new(proved.proof, severity, Basis::Measured, message, primary)
            .about(format!("largest {}", entity.name))
            .related([Label::new(measurement.span_of(name), format!("up to {}", bytes(size as f64)))])
            .story("PutItem of such an item was refused once it had grown by a third")
            .help("keep what grows in S3 and store only where it is, or compress it, or split it over several items");
        context.findings.push(finding.measured_from(measurement, input));
    }
}
