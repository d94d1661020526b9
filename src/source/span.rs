use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::{Position, SourceFile};

/// A range of bytes in a file. It keeps the file alive, so it can always be shown.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    /// The range is cut to the file and to whole characters.
    pub fn new(file: &Arc<SourceFile>, range: Range<usize>) -> Self {
        let start = file.text().floor_char_boundary(range.start);
        let end = file.text().ceil_char_boundary(range.end).max(start);
        Self { file: Arc::clone(file), start: start as u32, end: end as u32 }
    }

    /// Stands for a file or a directory whose text is not at hand.
    pub fn of_path(path: &Path) -> Self {
        Self::new(&SourceFile::new(path, ""), 0..0)
    }

    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text()[self.range()]
    }

    pub fn start(&self) -> Position {
        self.file.position(self.start as usize)
    }

    pub fn end(&self) -> Position {
        self.file.position(self.end as usize)
    }

    /// The place where the span starts, which takes in no text.
    pub fn start_only(&self) -> Self {
        Self { end: self.start, ..self.clone() }
    }

    /// The part of the span that lies on its first line.
    pub fn first_line(&self) -> Self {
        let Range { start, end } = self.range();
        let line = self.file.line_range(self.file.line_of(start));
        Self::new(&self.file, start..end.min(line.end))
    }

    /// Whether the span overlaps or borders on a range of a file.
    pub fn touches(&self, path: &Path, range: Range<usize>) -> bool {
        self.start as usize <= range.end && range.start <= self.end as usize && self.path() == path
    }

    /// A key that sorts spans by file, then by place.
    pub fn order(&self) -> (&std::ffi::OsStr, u32, u32) {
        (self.path().as_os_str(), self.start, self.end)
    }
}

/// Spans into two readings of a file differ, since the text may have changed between them.
impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && Arc::ptr_eq(&self.file, &other.file)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:?}", self.path().display(), self.range())
    }
}

/// A value and the place where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Located<T> {
    pub fn new(value: T, span: &Span) -> Self {
        Self { value, span: span.clone() }
    }
}
