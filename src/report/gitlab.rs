//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{View, digest, fingerprints, printable, write_json};
use crate::check::Report;
use crate::config::Severity;
use crate::source::Span;

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let view = view.in_repository();
    let entry = |check: &str, severity: &str, message: &str, span: &Span, fingerprint: String| {
        let location = json!({ "path": view.path(span), "lines": { "begin": span.start().line } });
        json!({ "description": printable(message), "check_name": check, "fingerprint": fingerprint, "severity": severity, "location": location })
    };
    let problems = report.problems.iter().map(|it| {
        entry(
            "unreadable-input",
            "blocker",
            &it.message,
            &it.span,
            digest(&[&view.place(&it.span), &it.message]),
        )
    });
    let findings =
        report.findings.iter().zip(fingerprints(report, view)).map(|(finding, fingerprint)| {
            let severity = match finding.severity() {
                Severity::Error => "critical",
                Severity::Warning => "major",
                Severity::Note => "info",
            };
            entry(finding.rule, severity, &finding.headline(), &finding.primary.span, fingerprint)
        });
    write_json(&problems.chain(findings).collect::<Value>(), out)
}
