//! Cuts an expression into tokens.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An attribute, a keyword or a function.
    Word,
    NamePlaceholder,
    ValuePlaceholder,
    Digits,
    /// Punctuation, or a character that the language has no use for.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// Keywords match in any letter case.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let tail = &rest[first.len_utf8()..];
        let run = |belongs: fn(char) -> bool| tail.len() - tail.trim_start_matches(belongs).len();
        let (kind, more) = match first {
            'a'..='z' | 'A'..='Z' => (Kind::Word, run(is_word_character)),
            '0'..='9' => (Kind::Digits, run(|it| it.is_ascii_digit())),
            '#' if tail.starts_with(is_word_character) => {
                (Kind::NamePlaceholder, run(is_word_character))
            }
            ':' if tail.starts_with(is_word_character) => {
                (Kind::ValuePlaceholder, run(is_word_character))
            }
            '<' if tail.starts_with(['=', '>']) => (Kind::Symbol, 1),
            '>' if tail.starts_with('=') => (Kind::Symbol, 1),
            _ => (Kind::Symbol, 0),
        };
        let (taken, left) = rest.split_at(first.len_utf8() + more);
        tokens.push(Token { kind, text: taken, start: text.len() - rest.len() });
        rest = left.trim_ascii_start();
    }
    tokens
}
