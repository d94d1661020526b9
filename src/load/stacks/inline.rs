//! Code that stands in a definition. Each value that is filled in on deployment becomes a setting.

use std::sync::Arc;

use crate::load::code::Format;
use crate::model::{Code, Setting};
use crate::source::{Entry, Node, Partial, Reference, Span, Text};

pub(super) fn script(
    text: &Partial<Reference>,
    span: &Span,
    format: Format,
    function: Option<&str>,
    settings: &mut Vec<Setting>,
) -> Code {
    let module = format.module(span.clone(), Some(with_settings(text, settings)));
    Code::Inline { module: Arc::new(module), function: function.map(Text::from) }
}

/// A state machine that is part of a definition's evaluated tree.
pub(super) fn states(definition: &Node, settings: &mut Vec<Setting>) -> Code {
    let module = Format::states_module(&filled(definition, settings));
    Code::Inline { module: Arc::new(module), function: None }
}

fn filled(node: &Node, settings: &mut Vec<Setting>) -> Node {
    if node.is_map() {
        let entries = node.entries().iter();
        Node::map(
            entries.map(|it| Entry { key: it.key.clone(), value: filled(&it.value, settings) }),
            &node.span,
        )
    } else if node.is_list() {
        Node::list(node.items().iter().map(|it| filled(it, settings)), &node.span)
    } else if let Some(text) = node.unresolved().and(node.as_partial()) {
        Node::text(with_settings(&text, settings), &node.span)
    } else {
        node.clone()
    }
}

/// The text with `${name}` for each hole, where `name` is a setting that is added for it.
fn with_settings(text: &Partial<Reference>, settings: &mut Vec<Setting>) -> String {
    let named = text.fill(|reference| {
        let written = reference.to_string();
        let is_word = written.chars().all(|it| it.is_alphanumeric() || it == '_');
        let name =
            Text::from(if is_word { written } else { format!("reference{}", settings.len()) });
        settings.push(Setting { name: name.clone(), value: Partial::hole(reference.clone()) });
        Partial::hole(name)
    });
    named.to_string()
}
