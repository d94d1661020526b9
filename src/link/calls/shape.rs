//! A value of the code as a key template with its fields.

use crate::interpret::{Data, DataKind, Kind, Meaning, Unknown};
use crate::model::{Attribute, AttributeKind, Part, Request, Template};
use crate::source::{Piece, Span, Text};

pub(super) struct Shape {
    pub template: Template,
    pub fields: Vec<Attribute>,
    pub span: Span,
    /// The value's type, if it is known not to be text.
    pub kind: Option<AttributeKind>,
}

/// A request with the shape of each value of its key, and of each that it assigns.
pub(super) struct Shaped<'a> {
    pub request: &'a Request,
    pub span: &'a Span,
    shapes: Vec<(&'a Text, Shape)>,
    /// What a Query asks a sort key attribute to begin with.
    pub prefix: Option<(&'a Text, Shape)>,
}

/// A template's constant parts, with `None` for each run of fields.
pub(super) type Skeleton = Vec<Option<Text>>;

pub(super) fn skeleton(template: Option<&Template>) -> Skeleton {
    let parts = template
        .iter()
        .flat_map(|it| &it.parts)
        .map(|part| if let Part::Literal(text) = part { Some(text.clone()) } else { None });
    let mut skeleton: Vec<_> = parts.collect();
    skeleton.dedup();
    if skeleton.is_empty() { vec![None] } else { skeleton }
}

impl<'a> Shaped<'a> {
    pub fn new(request: &'a Request, span: &'a Span) -> Self {
        let shapes = request
            .key
            .iter()
            .chain(&request.assigned)
            .map(|(name, value)| (name, Shape::of(value, span)))
            .collect();
        let prefix = request.prefix.as_ref().map(|(name, value)| (name, Shape::of(value, span)));
        Self { request, span, shapes, prefix }
    }

    pub fn shape_of(&self, attribute: &str) -> Option<&Shape> {
        self.shapes[..self.request.key.len()]
            .iter()
            .find(|(name, _)| *name == attribute)
            .map(|(_, shape)| shape)
    }

    pub fn attributes(&self) -> impl Iterator<Item = (&'a Text, &Shape)> {
        self.shapes
            .iter()
            .filter(|(name, _)| *name != Request::OTHER_ATTRIBUTES)
            .map(|(name, shape)| (*name, shape))
    }
}

impl Shape {
    fn of(value: &Data, request: &Span) -> Self {
        let (span, mut fields) = (value.span.as_ref().unwrap_or(request).clone(), Vec::new());
        let part = |piece| match piece {
            Piece::Literal(text) => Part::Literal(text),
            Piece::Hole(hole) => {
                let hole: std::sync::Arc<Unknown> = hole;
                let field = field(&hole, &span);
                let part = Part::Field { name: field.name.clone(), width: hole.facts.width };
                fields.push(field);
                part
            }
        };
        let template = Template { parts: value.spelt().into_iter().map(part).collect() };
        let kind = match &value.kind {
            DataKind::Bool(_) => Some(AttributeKind::Boolean),
            DataKind::Number(_) => Some(AttributeKind::Number),
            DataKind::Unknown(it) if matches!(it.facts.kind, Kind::Number | Kind::Float) => {
                Some(AttributeKind::Number)
            }
            DataKind::List(_) => Some(AttributeKind::List),
            DataKind::Set(_) => Some(AttributeKind::Set),
            DataKind::Map(_) => Some(AttributeKind::Map),
            _ => None,
        };
        Self { template, fields, span, kind }
    }

    pub fn constant(&self) -> Option<&Text> {
        if let [Part::Literal(text)] = self.template.parts.as_slice() { Some(text) } else { None }
    }
}

fn field(hole: &Unknown, span: &Span) -> Attribute {
    let is_word = |it: &&Text| {
        it.starts_with(char::is_alphabetic)
            && it.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    let (kind, unnamed) = match (hole.facts.meaning, hole.facts.kind) {
        (Meaning::RandomId | Meaning::RisingId, _) => (AttributeKind::Id, "id"),
        (Meaning::Instant { .. } | Meaning::Clock { .. }, _) => (AttributeKind::Timestamp, "value"),
        (Meaning::Day { .. }, _) => (AttributeKind::Date, "value"),
        (_, Kind::Number | Kind::Float) => (AttributeKind::Number, "value"),
        _ => (AttributeKind::String, "value"),
    };
    let plain =
        Attribute::new(hole.names.first().filter(is_word).map_or(unnamed, |it| it), kind, span);
    let values: indexmap::IndexSet<_> =
        hole.facts.values.iter().filter(|it| !it.is_empty()).collect();
    let share = (values.len() as f64).recip();
    Attribute {
        values: values.into_iter().map(|it| (it.clone(), share)).collect(),
        rising: plain.rising || hole.facts.meaning == Meaning::RisingId,
        ..plain
    }
}
