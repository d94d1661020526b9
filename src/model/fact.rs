//! Values of a definition, which may be missing or impossible to know before deployment.

use crate::source::{Partial, Reference, Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Fact<T> {
    pub state: State<T>,
    /// Where the value was written or, if it was not, what it is missing from.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State<T> {
    Known(T),
    Unset,
    Unknown,
}

/// A list of which perhaps only some items are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Listing<T> {
    pub items: Vec<T>,
    pub complete: bool,
    pub span: Span,
}

/// Something about a table that stayed unknown, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    pub what: Text,
    pub why: Text,
    /// What it is made of. Where two revisions agree on that, they give the same value.
    pub source: Option<Partial<Reference>>,
    pub span: Span,
}

impl<T> Fact<T> {
    pub fn known(value: T, span: &Span) -> Self {
        Self { state: State::Known(value), span: span.clone() }
    }

    pub fn unset(span: &Span) -> Self {
        Self { state: State::Unset, span: span.clone() }
    }

    pub fn unknown(span: &Span) -> Self {
        Self { state: State::Unknown, span: span.clone() }
    }

    pub fn value(&self) -> Option<&T> {
        match &self.state {
            State::Known(value) => Some(value),
            State::Unset | State::Unknown => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.state, State::Unknown)
    }

    pub fn is_unset(&self) -> bool {
        matches!(self.state, State::Unset)
    }

    /// Treats a value for which `means_unset` holds as if it had not been written.
    pub fn unset_if(self, means_unset: impl FnOnce(&T) -> bool) -> Self {
        if self.value().is_some_and(means_unset) { Self::unset(&self.span) } else { self }
    }
}

impl Fact<Text> {
    pub fn as_str(&self) -> Option<&str> {
        self.value().map(Text::as_str)
    }

    pub fn is(&self, text: &str) -> bool {
        self.as_str() == Some(text)
    }
}

impl<T> Listing<T> {
    pub fn new(items: Vec<T>, span: &Span) -> Self {
        Self { items, complete: true, span: span.clone() }
    }

    pub fn empty(span: &Span) -> Self {
        Self::new(Vec::new(), span)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    /// Adds another list's items. The span stays with whichever list has some first.
    pub fn append(&mut self, other: Self) {
        if self.items.is_empty() && !other.items.is_empty() {
            self.span = other.span;
        }
        self.items.extend(other.items);
        self.complete &= other.complete;
    }
}
