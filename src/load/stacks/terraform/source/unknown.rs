//! Values that are not known before a plan. Each says what it is made from, so that a string can
//! still name a resource, and two revisions can be told to give the same value.

use std::rc::Rc;

use super::budget::Failure;
use super::types::Type;
use super::value::{Data, Evaluated, Value, fingerprint};
use crate::source::{Partial, Piece, Span, Text};

/// A longer operation is a piece of source, and not the name of a function.
const MAX_NAME: usize = 24;

#[derive(Clone)]
pub(super) struct Unknown {
    pub reason: Text,
    pub kind: Type,
    /// One hole, unless it is a string of which some parts are known.
    pub text: Partial<Hole>,
    /// A number that is within rounding of it.
    pub estimate: Option<f64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Hole {
    /// An attribute of a resource of this configuration, by its address.
    Attribute { resource: Text, attribute: Text },
    /// Anything else: the input that it comes from, as in `var.stage`, and a fingerprint of what was
    /// done to that, which is 0 if nothing was.
    Opaque { input: Text, fingerprint: u64 },
}

impl Unknown {
    /// Whether the parts that are known already rule a value out.
    pub fn differs_from(&self, other: &Value) -> bool {
        self.text.as_hole().is_none()
            && (other.is_null()
                || other
                    .as_str()
                    .is_some_and(|it| !self.text.may_equal(&Partial::<()>::literal(it))))
    }

    fn input(&self) -> Text {
        match self.text.holes().next() {
            Some(Hole::Attribute { resource, attribute }) => {
                format!("{resource}.{attribute}").into()
            }
            Some(Hole::Opaque { input, .. }) => input.clone(),
            None => Text::default(),
        }
    }
}

impl Value {
    pub fn hole(hole: Hole, reason: impl Into<Text>, span: &Span) -> Self {
        let (reason, text) = (reason.into(), Partial::hole(hole));
        let unknown = Unknown { reason, kind: Type::Unknown, text, estimate: None };
        Self::new(Data::Unknown(Rc::new(unknown)), span)
    }

    /// Something from outside the configuration, by its name there.
    pub fn input(name: impl Into<Text>, reason: impl Into<Text>, span: &Span) -> Self {
        Self::hole(Hole::Opaque { input: name.into(), fingerprint: 0 }, reason, span)
    }

    /// Known only by how it is written.
    pub fn unknown(reason: impl Into<Text>, span: &Span) -> Self {
        let written = span.text().as_bytes();
        let fingerprint = fingerprint(written.get(..256).unwrap_or(written));
        Self::hole(Hole::Opaque { input: Text::default(), fingerprint }, reason, span)
    }

    /// What an operation gives that cannot be carried out on these operands.
    pub fn derived<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Self>,
        span: &Span,
    ) -> Self {
        let (mut sum, mut cause) = (fingerprint(operation), None);
        for operand in operands {
            sum = fingerprint((sum, operand.fingerprint()));
            cause = cause.or(operand.as_unknown());
        }
        let hole =
            Hole::Opaque { input: cause.map(Unknown::input).unwrap_or_default(), fingerprint: sum };
        let not_followed = || match operation.len() {
            ..=MAX_NAME => format!("this use of `{operation}` is not evaluated").into(),
            _ => "it is not evaluated".into(),
        };
        Self::hole(hole, cause.map_or_else(not_followed, |it| it.reason.clone()), span)
    }

    /// Stands in for a value that must not be shown. That it changes can still be seen.
    pub fn concealed(&self, input: &str, span: &Span) -> Self {
        if self.is_null() || self.as_unknown().is_some_and(|it| it.text.as_hole().is_some()) {
            return self.at(span);
        }
        // Too few bits are kept to give the value back.
        let hole =
            Hole::Opaque { input: input.into(), fingerprint: 1 + self.fingerprint() % 65_521 };
        Self::hole(hole, "it is sensitive", span).of_type(self.kind())
    }

    /// Strings end to end. What is known of them stays known.
    pub fn concatenation(parts: &[Self], span: &Span) -> Evaluated {
        let Some(first) = parts.iter().find_map(Self::as_unknown) else {
            let texts = parts.iter().map(Self::to_text).collect::<Result<Vec<_>, _>>()?;
            return Ok(Self::string(texts.concat(), span));
        };
        let mut text = Partial::default();
        for part in parts {
            text.extend(part.to_partial()?);
        }
        let unknown = Unknown { kind: Type::String, text, estimate: None, ..first.clone() };
        Ok(Self::new(Data::Unknown(Rc::new(unknown)), span))
    }

    pub fn to_partial(&self) -> Result<Partial<Hole>, Failure> {
        self.as_unknown()
            .map_or_else(|| self.to_text().map(Partial::literal), |it| Ok(it.text.clone()))
    }

    /// About how many bytes it takes as text.
    pub fn text_bytes(&self) -> usize {
        let bytes = |piece: &_| match piece {
            Piece::Literal(text) => Text::len(text),
            Piece::Hole(_) => 64,
        };
        let of_unknown = self.as_unknown().map(|it| it.text.pieces().iter().map(bytes).sum());
        of_unknown.or(self.as_str().map(str::len)).unwrap_or(8)
    }

    /// An attribute or an element of an unknown value.
    pub fn unknown_member(&self, name: &str, span: &Span) -> Self {
        match self.as_unknown().and_then(|it| Some((it, it.text.as_hole()?))) {
            Some((unknown, Hole::Opaque { input, fingerprint: 0 })) if input.len() < 256 => {
                Self::input(format!("{input}.{name}"), unknown.reason.clone(), span)
            }
            Some((unknown, Hole::Attribute { resource, attribute })) if attribute.is_empty() => {
                let hole = Hole::Attribute { resource: resource.clone(), attribute: name.into() };
                Self::hole(hole, unknown.reason.clone(), span)
            }
            _ => Self::derived(name, [self], span),
        }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Data::Unknown(unknown) = &self.data { Some(unknown) } else { None }
    }

    pub fn is_unknown(&self) -> bool {
        self.as_unknown().is_some()
    }

    pub fn of_type(self, kind: Type) -> Self {
        self.edit_unknown(|it| it.kind = kind)
    }

    /// An unknown string with the parts that are known rewritten.
    pub fn with_literals(&self, rewrite: impl Fn(&str) -> String) -> Self {
        let piece = |piece| match piece {
            Piece::Literal(text) => Piece::Literal(rewrite(&text).into()),
            hole => hole,
        };
        self.clone().edit_unknown(|it| it.text = it.text.clone().into_iter().map(piece).collect())
    }

    pub fn near(self, estimate: f64) -> Self {
        self.edit_unknown(|it| it.estimate = Some(estimate))
    }

    fn edit_unknown(mut self, edit: impl FnOnce(&mut Unknown)) -> Self {
        if let Data::Unknown(unknown) = &mut self.data {
            edit(Rc::make_mut(unknown));
        }
        self
    }
}
