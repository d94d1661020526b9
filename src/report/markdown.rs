//! Findings in Markdown, for a job summary or a comment on a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{View, printable, summary};
use crate::check::Report;

/// A job summary holds at most 1 MB.
const MAX_LISTED: usize = 200;
/// Shows as nothing, and keeps two characters from being read together.
const WORD_JOINER: char = '\u{2060}';

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let view = view.in_repository();
    writeln!(out, "## dynalint\n\n{}\n", escape(&summary(report)))?;
    for problem in report.problems.iter().take(MAX_LISTED) {
        writeln!(
            out,
            "- **Could not be read** {}: {}",
            escape(&view.place(&problem.span)),
            escape(&problem.message)
        )?;
    }
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity()));
    for finding in findings.iter().take(MAX_LISTED) {
        let place = escape(&view.place(&finding.primary.span));
        writeln!(
            out,
            "- **{}** `{}` {place}: {}",
            finding.severity(),
            finding.rule,
            escape(&finding.headline())
        )?;
        finding.notes().try_for_each(|note| writeln!(out, "  - {}", escape(&note)))?;
    }
    match findings.len().saturating_sub(MAX_LISTED) {
        0 => Ok(()),
        rest => writeln!(out, "\n{rest} more are not listed."),
    }
}

/// Text that Markdown shows as it is. What stands between two backticks stays code, unless it could
/// end a table's cell or be taken for HTML.
pub fn escape(text: &str) -> String {
    let text = printable(text);
    let parts: Vec<_> = text.split('`').collect();
    let mut escaped = String::with_capacity(text.len());
    for (at, part) in parts.iter().enumerate() {
        let is_closed = at + 1 < parts.len();
        if at % 2 == 0 {
            push_plain(&mut escaped, part);
        } else if is_closed && !part.trim().is_empty() && !part.contains(['|', '<', '\\']) {
            // Backticks side by side would be one longer delimiter.
            escaped.extend(escaped.ends_with('`').then_some(WORD_JOINER));
            escaped.extend(["`", part, "`"]);
        } else {
            push_plain(&mut escaped, &["`", part, if is_closed { "`" } else { "" }].concat());
        }
    }
    escaped
}

fn push_plain(escaped: &mut String, text: &str) {
    for (at, letter) in text.char_indices() {
        let starts_link =
            text[at..].starts_with("://") || (letter == '.' && escaped.ends_with("www"));
        match letter {
            // GitHub finds mentions and bare links after it has undone escapes.
            '@' => escaped.extend(['@', WORD_JOINER]),
            _ if starts_link => escaped.extend([WORD_JOINER, letter]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' | '!' => {
                escaped.extend(['\\', letter])
            }
            _ => escaped.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::escape;

    #[test]
    fn backticks_are_taken_in_pairs() {
        assert_eq!(escape("`a#b` and `c_d`, not e_f"), r"`a#b` and `c_d`, not e\_f");
        assert_eq!(escape("`a|b` and `c`"), r"\`a\|b\` and `c`");
        assert_eq!(escape("`a` and `*b*"), r"`a` and \`\*b\*");
        assert_eq!(escape("`a``b`"), "`a`\u{2060}`b`");
    }
}
