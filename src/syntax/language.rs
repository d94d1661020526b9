use std::path::Path;

use super::packages::Names;
use super::{Flaw, Stmt, go, java, javascript, python, stack};
use crate::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    JavaScript,
    TypeScript,
    TypeScriptWithMarkup,
    Python,
    Go,
    Java,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::TypeScriptWithMarkup,
            "py" => Self::Python,
            "go" => Self::Go,
            "java" => Self::Java,
            _ => return None,
        })
    }

    /// The language whose modules and built-ins this one shares.
    pub fn family(self) -> Self {
        match self {
            Self::TypeScript | Self::TypeScriptWithMarkup => Self::JavaScript,
            other => other,
        }
    }

    /// Whether a compiler checks its types, and its packages are made of several files.
    pub fn is_typed(self) -> bool {
        matches!(self, Self::Go | Self::Java)
    }

    /// The name, less its extension, of the file that stands for its directory.
    pub(super) fn index_stem(self) -> &'static str {
        if self == Self::Python { "__init__" } else { "index" }
    }

    /// The modules that a text may import, found without parsing it.
    pub(super) fn imports(self, text: &str) -> Vec<Text> {
        match self {
            Self::Python => python::imports(text),
            Self::Go => go::imports(text),
            Self::Java => java::imports(text),
            _ => javascript::imports(text),
        }
    }

    pub(super) fn names(self, text: &str) -> Names {
        match self {
            Self::Go => go::names(text),
            Self::Java => java::names(text),
            _ => Names::default(),
        }
    }

    pub(super) fn lower(self, text: &str) -> (Vec<Stmt>, Option<Flaw>) {
        // These parsers do not recurse.
        match self {
            Self::Go => return go::lower(text),
            Self::Java => return java::lower(text),
            _ => {}
        }
        let lower = || match self {
            Self::Python => python::lower(text),
            _ => javascript::lower(text, self),
        };
        stack::with_room_for(text, lower).unwrap_or((Vec::new(), Some(Flaw::TooDeep)))
    }
}
