//! Annotations for GitHub Actions, as workflow commands.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::{View, plain_lines, printable};
use crate::check::Report;
use crate::config::Severity;
use crate::source::Span;

/// The worst come first, since GitHub shows only ten of each level.
pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let view = view.in_repository();
    for problem in &report.problems {
        let lines = std::iter::once(problem.message.clone()).chain(problem.help.clone());
        annotate("error", "dynalint", &problem.span, lines, view, out)?;
    }
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|finding| (Reverse(finding.severity()), finding.is_guess()));
    findings.into_iter().try_for_each(|finding| {
        let level = match finding.severity() {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let lines = plain_lines(finding, view);
        annotate(
            level,
            &format!("dynalint: {}", finding.rule),
            &finding.primary.span,
            lines,
            view,
            out,
        )
    })
}

fn annotate(
    level: &str,
    title: &str,
    span: &Span,
    lines: impl Iterator<Item = String>,
    view: View<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let place = view.location(&span.first_line());
    let message = lines.map(|line| escape(&line)).collect::<Vec<_>>().join("%0A");
    let [file, title] =
        [&place.file, title].map(|text| escape(text).replace(':', "%3A").replace(',', "%2C"));
    // GitHub's last column is the last one that is marked.
    let (line, column, last_column) =
        (place.line, place.column, place.end_column.saturating_sub(1).max(place.column));
    writeln!(
        out,
        "::{level} file={file},line={line},endLine={line},col={column},endColumn={last_column},title={title}::{message}"
    )
}

fn escape(text: &str) -> String {
    printable(text).replace('%', "%25")
}
