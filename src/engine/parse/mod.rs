//! The parser of DynamoDB's expression language.
//!
//! It judges the text alone and never looks inside a value, so a caller that does not know the
//! values can hand it markers. Types, keys and overlapping paths are checked when a request runs.

mod condition;
mod parser;
mod placeholders;
mod token;
mod update;

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use self::parser::Parser;
pub use self::placeholders::{Bindings, Placeholders};
use super::{Condition, Name, Path, UpdateAction};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault}")]
pub struct ParseError {
    pub fault: Fault,
    /// Bytes of the expression's text. Empty if the text ends too soon.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Reported only for an expression that has no other fault.
    #[error("`{0}` is a reserved word")]
    ReservedWord(Name),
    #[error("syntax error: expected {0}")]
    Expected(&'static str),
    #[error("the placeholder `{0}` is not defined")]
    Undefined(Name),
    #[error("`{0}` is not a function that can be used here")]
    Function(Name),
    #[error("an update can have only one {0} clause")]
    RepeatedClause(&'static str),
    #[error("the expression has redundant parentheses")]
    RedundantParentheses,
    #[error("the expression is longer than 4 KB")]
    TooLong,
    #[error("the expression has more than 300 operators and functions")]
    TooManyOperators,
    #[error("the expression is nested too deeply")]
    TooDeep,
}

/// A key condition, a condition or a filter. They share one grammar.
pub fn condition(text: &str, placeholders: &mut dyn Placeholders) -> Result<Condition, ParseError> {
    Parser::run(text, placeholders, Parser::condition)
}

pub fn update(
    text: &str,
    placeholders: &mut dyn Placeholders,
) -> Result<Vec<UpdateAction>, ParseError> {
    Parser::run(text, placeholders, Parser::update)
}

pub fn projection(
    text: &str,
    placeholders: &mut dyn Placeholders,
) -> Result<Vec<Path>, ParseError> {
    Parser::run(text, placeholders, |parser| parser.separated(Parser::path))
}

/// Whether an attribute of this name, in any letter case, needs a `#` placeholder.
pub fn is_reserved(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("reserved_words.txt").lines().collect());
    WORDS.contains(word.to_ascii_uppercase().as_str())
}

/// Whether a text can follow the `#` or `:` of a placeholder.
pub(super) fn is_label(text: &str) -> bool {
    !text.is_empty() && text.chars().all(token::is_word_character)
}
