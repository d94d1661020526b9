//! Turns what a program built into the tree that templates are read from.

use crate::interpret::{Count, Data, DataKind, Unknown};
use crate::source::{Entry, Kind, Node, Partial, Reference, Span};

pub(super) const AT_RUN_TIME: &str = "only running the program gives it";

/// `around` stands in where the code does not spell a value out. What may be missing is unknown.
/// A map that may have other entries has only those that are named.
pub(super) fn node(data: &Data, around: &Span) -> Node {
    let span = data.span.as_ref().unwrap_or(around);
    let kind = match &data.kind {
        _ if data.is_optional => Kind::unknown(AT_RUN_TIME),
        DataKind::Undefined | DataKind::Null => Kind::Null,
        DataKind::Bool(flag) => Kind::Bool(*flag),
        DataKind::Number(number) => Kind::Number(number.value.to_string().into()),
        DataKind::Text(_) => return Node::partial(text(data), AT_RUN_TIME, span),
        DataKind::List(all) | DataKind::Set(all) => {
            let items = all.iter().map(|it| match it.count {
                Count::One => node(&it.data, span),
                _ => Node::unknown(AT_RUN_TIME, span),
            });
            return Node::list(items, span);
        }
        DataKind::Map(map) => {
            let entries = map.entries.iter().map(|(key, value)| {
                let value = node(value, span);
                Entry::new(key.clone(), &value.span.clone(), value)
            });
            return Node::map(entries, span);
        }
        DataKind::Unknown(_) | DataKind::OneOf(_) => Kind::unknown(AT_RUN_TIME),
    };
    Node::new(kind, span)
}

/// A value as text, in which a setting is an input of the stack.
pub(super) fn text(data: &Data) -> Partial<Reference> {
    data.spelt().fill(|it| Partial::hole(reference(it)))
}

fn reference(unknown: &Unknown) -> Reference {
    match &unknown.setting {
        Some((name, _)) => Reference::Input(name.clone()),
        None => Reference::Opaque(unknown.names.first().cloned().unwrap_or_else(|| "?".into())),
    }
}
