//! Findings in Markdown, for a job summary or a comment on a pull request.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{View, printable, summary};
use crate::check::Report;

/// A job summary holds at most 1 MB.
const MAX_LISTED: usize = 200;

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
            escape(&finding.message)
        )?;
        finding.notes().try_for_each(|note| writeln!(out, "  - {}", escape(&note)))?;
    }
    match findings.len().saturating_sub(MAX_LISTED) {
        0 => Ok(()),
        rest => writeln!(out, "\n{rest} more are not listed."),
    }
}

/// Text that Markdown shows as it is. A plain name in backticks stays code.
pub fn escape(text: &str) -> String {
    let text = printable(text);
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || "_-.: ".contains(it))
    };
    let (mut escaped, mut rest) = (String::with_capacity(text.len()), &*text);
    while let Some(letter) = rest.chars().next() {
        let code = rest
            .strip_prefix('`')
            .and_then(|it| it.split_once('`'))
            .filter(|(name, after)| is_name(name) && !after.starts_with('`'));
        let taken = code.map_or(letter.len_utf8(), |(name, _)| name.len() + 2);
        let starts_link = rest.starts_with("://") || (letter == '.' && escaped.ends_with("www"));
        match letter {
            _ if code.is_some() => escaped.push_str(&rest[..taken]),
            // GitHub finds mentions and bare links after it has undone escapes.
            '@' => escaped.push_str("@\u{2060}"),
            _ if starts_link => escaped.extend(['\u{2060}', letter]),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '#' | '$' | '!' => {
                escaped.extend(['\\', letter])
            }
            _ => escaped.push(letter),
        }
        rest = &rest[taken..];
    }
    escaped
}
