//! One file's text, and the way from byte offsets to lines and columns.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Characters are counted ahead in blocks of this many bytes, so that finding a column does not
/// take longer as a line grows.
const BLOCK: usize = 4096;

pub struct SourceFile {
    path: PathBuf,
    text: String,
    confidential: AtomicBool,
    line_starts: OnceLock<Vec<usize>>,
    characters_before_block: OnceLock<Vec<usize>>,
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl SourceFile {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            confidential: AtomicBool::new(false),
            line_starts: OnceLock::new(),
            characters_before_block: OnceLock::new(),
        })
    }

    /// Decodes UTF-8, or UTF-16 that starts with a byte order mark.
    pub fn from_bytes(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Arc<Self> {
        let decode = |bytes: &[u8]| encoding_rs::UTF_8.decode(bytes).0.into_owned();
        // Plain UTF-8 is kept as it is, since a copy would double what a large file takes.
        let text = match encoding_rs::Encoding::for_bom(&bytes) {
            Some(_) => decode(&bytes),
            None => String::from_utf8(bytes).unwrap_or_else(|error| decode(error.as_bytes())),
        };
        Self::new(path, text)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text with a range of it replaced.
    pub fn edited(&self, range: Range<usize>, replacement: &str) -> String {
        [&self.text[..range.start], replacement, &self.text[range.end..]].concat()
    }

    /// Marks a file that may hold secrets: an excerpt then shows a span and nothing around it.
    pub fn mark_confidential(&self) {
        self.confidential.store(true, Ordering::Relaxed);
    }

    pub fn is_confidential(&self) -> bool {
        self.confidential.load(Ordering::Relaxed)
    }

    /// The line, counted from 0, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset).saturating_sub(1)
    }

    /// The bytes of a line, counted from 0, without its line break.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |line| self.line_starts().get(line).copied().unwrap_or(self.text.len());
        let start = start_of(line);
        let whole = &self.text[start..start_of(line.saturating_add(1))];
        start..start + whole.trim_end_matches(['\r', '\n']).len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let line = self.line_of(offset);
        let start = self.line_starts()[line];
        let before = if offset - start < BLOCK {
            count_characters(&self.text.as_bytes()[start..offset])
        } else {
            self.characters_before(offset) - self.characters_before(start)
        };
        Position { line: line + 1, column: before + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let blocks = self.characters_before_block.get_or_init(|| {
            let totals = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += count_characters(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        blocks[offset / BLOCK] + count_characters(&bytes[offset - offset % BLOCK..offset])
    }

    /// Lines end at LF, CRLF or a lone CR, as they do in YAML and in LSP.
    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }
}

/// Counts the bytes that start a character, so the slice need not end on a boundary.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0b1100_0000 != 0b1000_0000).count()
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_counts_once() {
        let file = SourceFile::new("f", "a\r\nb\rc\nd");
        let lines: Vec<_> = [0, 3, 5, 7].map(|offset| file.position(offset).line).into();
        assert_eq!(lines, [1, 2, 3, 4]);
        assert_eq!(file.line_range(0), 0..1);
    }

    #[test]
    fn columns_count_characters_on_short_and_long_lines() {
        for length in [3, 10_000] {
            let file = SourceFile::new("f", format!("é\n{}x", "€".repeat(length)));
            assert_eq!(file.position(3 + 3 * length), Position { line: 2, column: length + 1 });
        }
    }
}
