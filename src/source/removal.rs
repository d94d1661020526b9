//! What to delete so that an element leaves its list, in YAML, JSON or HCL.

use super::Span;

impl Span {
    /// This element with its dash or its comma, and with its lines if it has them to itself.
    pub fn with_separator(&self) -> Self {
        let (text, range) = (self.file().text(), self.range());
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let blank = [' ', '\t'];
        let (start, end) =
            match (before.trim_end().strip_suffix(','), after.trim_start().strip_prefix(',')) {
                (_, Some(rest)) => (range.start, text.len() - rest.trim_start_matches(blank).len()),
                (Some(earlier), None) => return Self::new(self.file(), earlier.len()..range.end),
                (None, None) => (
                    before.trim_end_matches(blank).strip_suffix('-').map_or(range.start, str::len),
                    range.end,
                ),
            };
        let (first, last) = (self.file().line_of(start), self.file().line_of(end));
        let (line_start, line_end) =
            (self.file().line_range(first).start, self.file().line_range(last).end);
        if text[line_start..start].trim().is_empty()
            && text[end.min(line_end)..line_end].trim().is_empty()
        {
            return Self::new(self.file(), line_start..self.file().line_range(last + 1).start);
        }
        Self::new(self.file(), start..end)
    }
}

#[cfg(test)]
mod tests {
    use crate::source::{SourceFile, Span};

    #[test]
    fn an_element_goes_with_its_separator() {
        for (text, expected) in [
            ("k:\n  - a\n  - X\n  - b\n", "k:\n  - a\n  - b\n"),
            ("[X, b]", "[b]"),
            ("[\n  a,\n  X\n]", "[\n  a\n]"),
            ("[\r\n  X,\r\n  b\r\n]", "[\r\n  b\r\n]"),
            ("a {}\n  X\nb {}", "a {}\nb {}"),
        ] {
            let (file, at) = (SourceFile::new("f", text), text.find('X').unwrap());
            assert_eq!(
                file.edited(Span::new(&file, at..at + 1).with_separator().range(), ""),
                expected
            );
        }
    }
}
