//! What was not understood in application code.

use super::{Api, Table};
use crate::source::{Span, Text};
use std::sync::Arc;

/// A request that did not become a step of a table, or code whose requests cannot be seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub span: Span,
    /// The call and its pattern's name, if a call was seen.
    pub call: Option<(Api, Text)>,
    pub table: Option<Arc<Table>>,
    pub index: Option<Text>,
    pub reason: String,
}

impl Gap {
    pub fn in_code(span: &Span, reason: impl Into<String>) -> Self {
        Self {
            span: span.first_line(),
            call: None,
            table: None,
            index: None,
            reason: reason.into(),
        }
    }
}
