//! The words for the reasons that lie in a request's own text.

use crate::engine::Invalid;
use crate::engine::parse::Fault;
use crate::model::{Call, Design, Operation, Step};
use crate::proof::witness::Refused;
use crate::rules::words;
use crate::source::{Located, Span};

/// The fault, its place and the help. `None` for a reason that a declared request can have too.
pub(super) fn word<'a>(
    design: &Design,
    step: &'a Step,
    call: &'a Call,
    refused: &Refused,
) -> Option<(String, &'a Span, Vec<String>)> {
    let written = call.written.as_ref()?;
    let at = |field| {
        written
            .expressions
            .iter()
            .find(|(name, _)| *name == field)
            .map_or(&step.span, |(_, it)| &it.span)
    };
    let store = words::store(&design.table, step.index_name());
    let key = design.table.key_of(step.index_name());
    let (fault, span, help) = match (refused.reason, &written.fault) {
        (Invalid::Expression, Some(Located { value: fault @ Fault::ReservedWord(word), span })) => {
            (
                fault.to_string(),
                span,
                format!(
                    "write `#{word}` in the expression, and add \"#{word}\": \"{word}\" to ExpressionAttributeNames"
                ),
            )
        }
        (Invalid::Expression, Some(Located { value: fault @ Fault::Undefined(name), span })) => (
            fault.to_string(),
            span,
            format!(
                "add it to ExpressionAttribute{}",
                if name.starts_with('#') { "Names" } else { "Values" }
            ),
        ),
        (Invalid::Expression, Some(fault)) => (
            fault.value.to_string(),
            &fault.span,
            "mend the expression; a name with punctuation in it needs a `#` placeholder".to_owned(),
        ),
        (Invalid::Expression, None) => {
            (refused.message.clone(), &step.span, "remove the placeholder, or use it".to_owned())
        }
        (Invalid::Key, _) if step.operation == Operation::Put => {
            let lacking = words::names(
                key?.names().filter(|it| !written.key.iter().flatten().any(|given| given == *it)),
            );
            (
                format!("its item has no {lacking}, which {store} is keyed on"),
                &step.span,
                format!("give every item {lacking}"),
            )
        }
        (Invalid::Key, _) => {
            let fault = format!(
                "its Key has {}, but {store} is keyed on {}",
                words::names(written.key.as_ref()?),
                words::names(key?.names())
            );
            (fault, &step.span, "give exactly those attributes as the Key; to find an item by any others, query an index".to_owned())
        }
        (Invalid::KeyCondition, _) => {
            let partition = words::names(key?.partition().filter_map(|it| it.value()));
            let help = format!(
                "{store} is keyed on {}: test {partition} with `=`, and keep keys in the key condition and all else in the filter",
                words::names(key?.names())
            );
            (refused.message.clone(), at("KeyConditionExpression"), help)
        }
        (Invalid::Unprojected, _) => (
            refused.message.clone(),
            at("ProjectionExpression"),
            format!(
                "ask only for what {store} projects, and get the rest from the table by the keys that it returns"
            ),
        ),
        _ => return None,
    };
    Some((fault, span, vec![help]))
}
