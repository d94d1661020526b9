//! The part of a source line that is safe and useful to show.

use std::ops::Range;

use super::printable;
use crate::source::Span;

const MAX_LINE_BYTES: usize = 200;

pub(super) struct Excerpt {
    pub text: String,
    /// For each span, where it lies in `text`.
    pub marks: Vec<Range<usize>>,
}

impl Excerpt {
    /// The line on which all of `spans` start. A very long line, or one that may hold secrets, is
    /// cut to the spans.
    pub fn new(spans: &[&Span]) -> Self {
        let mut excerpt = Self { text: String::new(), marks: Vec::new() };
        let Some(file) = spans.first().map(|span| span.file()) else { return excerpt };
        let line = file.line_range(file.line_of(spans[0].range().start));
        let ranges = spans
            .iter()
            .map(|span| span.range().start.min(line.end)..span.range().end.min(line.end));
        let shown =
            |range: Range<usize>| printable(&file.text()[range].replace('\t', "    ")).into_owned();
        if line.len() <= MAX_LINE_BYTES && !file.is_confidential() {
            excerpt.text = shown(line.clone());
            let offset = |at: usize| excerpt.text.floor_char_boundary(shown(line.start..at).len());
            excerpt.marks = ranges.map(|range| offset(range.start)..offset(range.end)).collect();
            return excerpt;
        }
        for range in ranges {
            excerpt.text.push_str("… ");
            let start = excerpt.text.len();
            // In a plan, a list or a map may take in values that are not the table's design.
            let is_compound =
                file.is_confidential() && file.text()[range.clone()].starts_with(['{', '[']);
            let room = if is_compound { 1 } else { MAX_LINE_BYTES };
            excerpt.text.push_str(&shown(
                range.start..file.text().floor_char_boundary(range.end.min(range.start + room)),
            ));
            excerpt.marks.push(start..excerpt.text.len());
            excerpt.text.push(' ');
        }
        excerpt.text.push('…');
        excerpt
    }
}
