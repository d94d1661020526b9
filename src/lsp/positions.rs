//! Between byte offsets and LSP positions, in whichever unit the client counts columns.

use gen_lsp_types::{Position, Range};
use serde_json::Value;

use crate::source::{SourceFile, Span};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client's first choice. Every client must take UTF-16.
    pub fn negotiate(offered: &Value) -> Self {
        let known = |name: &Value| {
            [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|it| name == it.name())
        };
        offered.as_array().into_iter().flatten().find_map(known).unwrap_or(Self::Utf16)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn width(self, letter: char) -> usize {
        match self {
            Self::Utf8 => letter.len_utf8(),
            Self::Utf16 => letter.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    pub fn position(self, file: &SourceFile, offset: usize) -> Position {
        let line = file.line_of(offset);
        let before = &file.text()[file.line_range(line).start..offset];
        let character = if before.is_ascii() {
            before.len()
        } else {
            before.chars().map(|letter| self.width(letter)).sum()
        };
        Position { line: line as u32, character: character as u32 }
    }

    pub fn range(self, span: &Span) -> Range {
        Range {
            start: self.position(span.file(), span.range().start),
            end: self.position(span.file(), span.range().end),
        }
    }

    /// A position past the end of its line is that end.
    pub fn offset(self, file: &SourceFile, position: Position) -> usize {
        let line = file.line_range(position.line as usize);
        let mut units = 0;
        let is_there = |(_, letter): &(usize, char)| {
            units += self.width(*letter);
            units > position.character as usize
        };
        file.text()[line.clone()]
            .char_indices()
            .find(is_there)
            .map_or(line.end, |(at, _)| line.start + at)
    }
}
