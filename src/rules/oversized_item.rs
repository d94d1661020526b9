//! An item over 400 KB.

mod measured;

use super::words::{self, bytes};
use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::engine::{Limits, Operand, SetValue, UpdateAction, UpdateOperand};
use crate::model::{Expressions, Operation, Request};
use crate::proof::witness::{GrowingList, ItemSize};
use crate::proof::{Amendment, Candidate, Fix};

/// No item is near the limit without an attribute of at least this size, or a great many.
const LARGE_BYTES: usize = 1024;
const MANY_ATTRIBUTES: usize = 50;

pub(super) fn check(context: &mut Context<'_>) {
    check_entities(context);
    check_lists(context);
    measured::check(context);
}

pub(super) fn check_entities(context: &mut Context<'_>) {
    // Mean sizes may add up to more than any stored item has.
    let unmeasured = context.design.unmeasured();
    let design = unmeasured.as_ref().unwrap_or(context.design);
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

/// Whether an action sets an attribute to itself with more elements.
fn appends(action: &UpdateAction) -> bool {
    let UpdateAction::Set(path, SetValue::Operand(UpdateOperand::ListAppend(a, b))) = action else {
        return false;
    };
    let is_own = |it: &UpdateOperand| matches!(it, UpdateOperand::Path(own) | UpdateOperand::IfNotExists(own, _) if own == path);
    path.nested.is_empty() && Expressions::is_named(path) && (is_own(a) || is_own(b))
}

/// Lists that code appends to, and that no update shortens, replaces or tests.
fn check_lists(context: &mut Context<'_>) {
    let design = context.design;
    let updates = || design.calls().filter(|(_, it, _)| it.operation == Operation::Update);
    let mut seen = Vec::new();
    for (pattern, step, call) in updates() {
        for attribute in
            call.request.update_actions().filter(|it| appends(it)).map(|it| &it.path().attribute)
        {
            let bounds = |request: &Request| {
                let mut tested = request
                    .expressions
                    .condition
                    .iter()
                    .flat_map(|it| it.value.tests())
                    .flat_map(|it| it.operands());
                request.update_actions().any(|it| it.path().attribute == *attribute && !appends(it))
                    || tested.any(|it| matches!(it, Operand::Size(_)))
            };
            if seen.contains(&attribute) || updates().any(|(.., it)| bounds(&it.request)) {
                continue;
            }
            seen.push(attribute);
            let witness = GrowingList { update: step.id(), attribute: attribute.clone() };
            let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Drop }];
            let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
                continue;
            };
            let message = format!(
                "{} appends to `{attribute}` and no update shortens it, so the item can grow until DynamoDB refuses it at {}",
                pattern.name,
                bytes(Limits::ITEM_BYTES as f64)
            );
            let finding = Finding::new(proved.proof, Severity::Note, Basis::Code, message, Label::new(&step.span, "only ever grows"))
                .at_step(pattern, step)
                .about(attribute.as_str())
                .story(format!(
                    "with {} of {}, the next append was refused",
                    words::counted(proved.before.elements as f64, "element"),
                    bytes(GrowingList::ELEMENT_BYTES as f64)
                ))
                .help("if nothing else bounds the list, store each element as an item of its own; every append is also charged for the whole item");
            context.findings.push(finding);
        }
    }
}
