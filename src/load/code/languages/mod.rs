//! One front end for each language.

mod javascript;
mod python;
mod stack;
pub(super) mod states;
mod velocity;

use std::path::Path;

pub(super) use self::python::submodule;
use super::syntax::Lowered;
use crate::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    TypeScript,
    TypeScriptWithMarkup,
    Python,
    Velocity,
    /// A state machine, in JSON or YAML.
    States,
    /// One that is not read. Its mention of DynamoDB is a gap in what is known.
    Other,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::TypeScriptWithMarkup,
            "py" => Self::Python,
            "vtl" => Self::Velocity,
            "go" | "java" | "kt" | "scala" | "groovy" | "clj" | "cs" | "fs" | "rb" | "rs"
            | "php" | "swift" | "dart" | "ex" | "cpp" => Self::Other,
            _ => return None,
        })
    }

    pub fn comment_sign(self) -> &'static str {
        match self {
            Self::Python | Self::States => "#",
            Self::Velocity => "##",
            _ => "//",
        }
    }

    pub(super) fn is_javascript(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::TypeScriptWithMarkup)
    }

    /// The modules that a text may import, found without parsing it.
    pub(super) fn imports(self, text: &str) -> Vec<Text> {
        match self {
            Self::Python => python::imports(text),
            _ if self.is_javascript() => javascript::imports(text),
            _ => Vec::new(),
        }
    }

    pub(super) fn lower(self, text: &str) -> Lowered {
        let lowered = stack::with_room_for(text, || match self {
            Self::Python => python::lower(text),
            Self::Velocity => velocity::lower(text),
            Self::States => states::lower(text),
            Self::Other => Lowered::default(),
            _ => javascript::lower(text, self),
        });
        lowered.unwrap_or_default()
    }
}
