//! An item over 400 KB.

use super::words::{self, bytes};
use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::engine::Limits;
use crate::proof::witness::ItemSize;
use crate::proof::{Candidate, Fix};

/// No item is near the limit without an attribute of at least this size, or a great many.
const LARGE_BYTES: usize = 1024;
const MANY_ATTRIBUTES: usize = 50;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for entity in design.members_of(None) {
        let by_size = entity.movable_attributes(&design.table);
        let Some(largest) = by_size
            .first()
            .filter(|it| it.size >= Some(LARGE_BYTES) || by_size.len() > MANY_ATTRIBUTES)
        else {
            continue;
        };
        let candidate = Candidate {
            design,
            witness: ItemSize(entity.name.clone()),
            fixes: vec![Fix::MoveOut { entity: entity.name.clone() }],
        };
        let Some(proved) = context.prover.prove(candidate) else { continue };
        let (weighed, limit) = (&proved.before, bytes(Limits::ITEM_BYTES as f64));
        let entries = if weighed.entry_bytes.is_empty() { "" } else { " with its LSI entries" };
        let (severity, verb) = if weighed.is_over_on_any_reading() {
            (Severity::Error, "refuses")
        } else {
            (Severity::Warning, "may refuse")
        };
        let size = if bytes(weighed.bytes() as f64) == limit {
            format!("{} bytes", words::figure(weighed.bytes() as f64))
        } else {
            bytes(weighed.bytes() as f64)
        };
        let message = format!(
            "one {} takes {size}{entries}, over the limit of {limit}, so DynamoDB {verb} to write it",
            entity.name
        );
        let moved = words::names(by_size.iter().take(proved.parameter as usize).map(|it| &it.name));
        let mut finding = Finding::new(proved.proof.clone(), severity, Basis::Declared, message, Label::new(&largest.span, "the largest attribute"))
            .about(entity.name.as_str())
            .story(format!("PutItem was refused with a ValidationException, and accepted at {}", bytes(proved.after.bytes() as f64)))
            .help(format!("keep {moved} in S3 and store only where it is, or compress it, or split it over several items"));
        if weighed.own_bytes <= Limits::ITEM_BYTES {
            finding = finding.help("the item alone fits, so an LSI that projects less would do too, but that takes a new table");
        }
        context.findings.push(finding);
    }
}
