//! One line for each finding.

use std::io::{self, Write};

use super::{View, printable};
use crate::check::Report;
use crate::rules::Finding;

/// The gravest come last.
pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut findings: Vec<_> = report.findings.iter().collect();
    findings.sort_by_key(|it| it.severity());
    findings.iter().try_for_each(|finding| writeln!(out, "{}", line(finding, view)))
}

pub(super) fn line(finding: &Finding, view: View<'_>) -> String {
    let headline = finding.headline();
    let (place, message) = (view.place(&finding.primary.span), printable(&headline));
    format!("{place}: {}[{}]: {message}", finding.severity(), finding.rule)
}
