use std::io;
use std::path::Path;

use super::Span;

/// Input that could not be read or understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>, span: &Span) -> Self {
        Self { message: message.into(), span: span.clone(), help: None }
    }

    /// A problem with a file as a whole.
    pub fn in_file(message: impl Into<String>, path: &Path) -> Self {
        Self::new(message, &Span::of_path(path))
    }

    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        Self::in_file(format!("cannot be read: {error}"), path)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
