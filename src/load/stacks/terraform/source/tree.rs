//! A value as the shared tree, which is what the readers of resources take.

use super::unknown::Hole;
use super::value::{Data, Value};
use crate::load::stacks::terraform::shape;
use crate::load::stacks::terraform::source::module::INSTALLED_DIRECTORY;
use crate::source::{Entry, Kind, Node, Partial, Reference, Span, Stack, TableAttribute};

pub(super) struct Converter<'a> {
    pub stack: &'a Stack,
    /// The innermost module call that the user can edit.
    pub call: Option<&'a Span>,
}

pub(super) fn is_installed(span: &Span) -> bool {
    crate::load::mentions(&span.path().to_string_lossy(), INSTALLED_DIRECTORY)
        && span.path().components().any(|it| it.as_os_str() == INSTALLED_DIRECTORY)
}

impl Converter<'_> {
    /// What an installed module says is reported at the call to it.
    pub fn editable(&self, span: &Span) -> Span {
        self.call.filter(|_| is_installed(span)).unwrap_or(span).clone()
    }

    pub fn node(&self, value: &Value) -> Node {
        let mut span = self.editable(&value.span);
        // A collection in a variables file may hold secrets beside what the table takes from it.
        if span.file().is_confidential() && value.to_text().is_err() {
            span = span.start_only();
        }
        match &value.data {
            Data::Unknown(it) => Node::partial(self.text(&it.text), it.reason.clone(), &span),
            Data::Null(_) => Node::new(Kind::Null, &span),
            Data::Bool(flag) => Node::new(Kind::Bool(*flag), &span),
            Data::Number(number) => Node::new(Kind::Number(number.to_string().into()), &span),
            Data::String(text) => Node::text(text.clone(), &span),
            Data::Collection(_) if value.is_mapping() => {
                let entry = |(key, member): (&Value, &Value)| {
                    Some(Entry::new(key.as_str()?, &self.editable(&key.span), self.node(member)))
                };
                Node::map(value.entries().filter_map(entry), &span)
            }
            Data::Collection(_) => {
                Node::list(value.members().iter().map(|it| self.node(it)), &span)
            }
        }
    }

    fn text(&self, text: &Partial<Hole>) -> Partial<Reference> {
        text.fill(|hole| Partial::hole(self.reference(hole)))
    }

    fn reference(&self, hole: &Hole) -> Reference {
        let (id, attribute) = match hole {
            Hole::Opaque { input, fingerprint: 0 } => return Reference::Input(input.clone()),
            Hole::Opaque { input, fingerprint } => {
                return Reference::Opaque(format!("{input} {fingerprint}").into());
            }
            Hole::Attribute { resource, attribute } => (resource.clone(), attribute),
        };
        let of_table = match attribute.as_str() {
            "name" => Some(TableAttribute::Name),
            "arn" => Some(TableAttribute::Arn),
            "stream_arn" => Some(TableAttribute::StreamArn),
            _ => None,
        };
        let stack = self.stack.clone();
        match of_table.filter(|_| shape::is_table_address(&id)) {
            Some(attribute) => Reference::Table { stack, id, attribute },
            None => {
                let attribute = Some(attribute.clone()).filter(|it| !it.is_empty());
                Reference::Resource { stack, id, attribute }
            }
        }
    }
}
