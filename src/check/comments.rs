//! Reads and writes the comments that suppress findings.

use crate::load::code::Format;
use crate::rules::{Edit, Finding};
use crate::source::{Located, SourceFile, Span};
use std::sync::Arc;

const MARKER: &str = "dynalint:";

/// One rule of a `# dynalint: ignore[rule, ...] reason` comment.
#[derive(Clone, Debug)]
pub(super) struct Comment {
    /// Empty if the comment names none.
    pub rule: Located<String>,
    /// The line that it covers, counted from 0.
    pub line: usize,
    /// What to delete to be rid of it.
    pub removal: Span,
}

impl Comment {
    pub fn all_in(file: &Arc<SourceFile>) -> Vec<Self> {
        let text = file.text();
        let mut comments = Vec::new();
        let mut last = None;
        for at in memchr::memmem::find_iter(text.as_bytes(), MARKER) {
            let own_line = file.line_of(at);
            if last.is_some_and(|(line, _)| line == own_line) {
                continue;
            }
            let range = file.line_range(own_line);
            let rest = text[at + MARKER.len()..range.end].trim_start().strip_prefix("ignore");
            let Some((code, rest)) = code_before_comment(&text[range.start..at]).zip(rest) else {
                continue;
            };
            let line = match last {
                _ if !code.trim().is_empty() => own_line,
                Some((_, covered)) if covered > own_line => covered,
                _ => next_code_line(file, own_line),
            };
            last = Some((own_line, line));
            let whole = Span::new(
                file,
                if line == own_line {
                    range.start + code.trim_end().len()..range.end
                } else {
                    range.start..file.line_range(own_line + 1).start
                },
            );
            let Some((list, _)) =
                rest.trim_start().strip_prefix('[').and_then(|it| it.split_once(']'))
            else {
                let rule =
                    Located::new(String::new(), &Span::new(file, at..range.end - rest.len()));
                comments.push(Self { rule, line, removal: whole });
                continue;
            };
            let mut start = range.end - rest.trim_start().len() + 1;
            for part in list.split(',') {
                let from = start + part.len() - part.trim_start().len();
                let rule = Located::new(
                    part.trim().to_owned(),
                    &Span::new(file, from..from + part.trim().len()),
                );
                let removal =
                    if list.contains(',') { rule.span.with_separator() } else { whole.clone() };
                comments.push(Self { rule, line, removal });
                start += part.len() + 1;
            }
        }
        comments
    }
}

/// What precedes the comment sign that ends `before`, unless that sign is inside a string.
fn code_before_comment(before: &str) -> Option<&str> {
    let before = before.trim_end();
    let code = ["#", "//", "/*"]
        .into_iter()
        .find_map(|sign| before.strip_suffix(sign))?
        .trim_end_matches(['#', '/']);
    let mut open = None;
    let mut previous = ' ';
    for letter in code.chars() {
        match (open, letter) {
            (None, '"' | '\'' | '`') if !previous.is_alphanumeric() => open = Some(letter),
            (Some(quote), _) if letter == quote && previous != '\\' => open = None,
            _ => {}
        }
        previous = letter;
    }
    open.is_none().then_some(code)
}

fn next_code_line(file: &SourceFile, line: usize) -> usize {
    let is_code = |line: &usize| {
        let text = file.text()[file.line_range(*line)].trim_start();
        !(text.is_empty() || text.starts_with('#') || text.starts_with("//"))
    };
    (line + 1..=file.line_of(file.text().len())).find(is_code).unwrap_or(line)
}

/// A comment above a finding's line that suppresses it. JSON has no comments.
pub fn suppression_comment(finding: &Finding) -> Option<Edit> {
    let (span, file) = (&finding.primary.span, finding.primary.span.file());
    if file.text().trim_start().starts_with(['{', '[']) {
        return None;
    }
    let line = file.line_range(file.line_of(span.range().start));
    let text = &file.text()[line.clone()];
    let (indent, ending) = (
        &text[..text.len() - text.trim_start().len()],
        if file.text()[line.end..].starts_with('\r') { "\r\n" } else { "\n" },
    );
    let sign = Format::of(file.path()).map_or("#", Format::comment_sign);
    let replacement = format!("{indent}{sign} {MARKER} ignore[{}]{ending}", finding.rule);
    Some(Edit {
        title: format!("Suppress {} with a comment", finding.rule),
        span: Span::new(file, line.start..line.start),
        replacement,
    })
}
