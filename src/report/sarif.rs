//! SARIF 2.1.0, as GitHub code scanning takes it.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{View, fingerprints, write_json};
use crate::check::Report;
use crate::rules::{Finding, RULES, Rule};
use crate::source::Span;

const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let view = view.in_repository();
    let results = report
        .findings
        .iter()
        .zip(fingerprints(report, view))
        .map(|(finding, fingerprint)| result(finding, &fingerprint, view));
    let problems = report.problems.iter().map(|it| json!({ "level": "error", "message": { "text": plain(&it.message) }, "locations": [location(&it.span, view)] }));
    let mut run = json!({
        "tool": { "driver": { "name": "dynalint", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": RULES.iter().map(rule).collect::<Value>() } },
        "invocations": [{ "executionSuccessful": report.problems.is_empty(), "toolExecutionNotifications": problems.collect::<Value>() }],
        "columnKind": "unicodeCodePoints",
    });
    run["results"] = results.collect();
    let mut document =
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0" });
    document["runs"] = Value::Array(vec![run]);
    write_json(&document, out)
}

fn rule(rule: &Rule) -> Value {
    let summary = json!({ "text": rule.summary() });
    json!({ "id": rule.id, "shortDescription": summary, "fullDescription": summary, "help": { "text": rule.page, "markdown": rule.page } })
}

fn result(finding: &Finding, fingerprint: &str, view: View<'_>) -> Value {
    // GitHub shows a related location only if the message links to it.
    let links = finding
        .related
        .iter()
        .enumerate()
        .map(|(at, label)| format!("[{}]({})", plain(&label.text), at + 1));
    let text: Vec<_> = std::iter::once(finding.headline())
        .chain(finding.notes())
        .map(|line| plain(&line))
        .chain(links)
        .collect();
    let related = finding.related.iter().enumerate().map(|(at, label)| {
        let mut related = location(&label.span, view);
        (related["id"], related["message"]) =
            (json!(at + 1), json!({ "text": plain(&label.text) }));
        related
    });
    json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.id == finding.rule),
        "level": finding.severity(),
        "message": { "text": text.join("\n") },
        "locations": [location(&finding.primary.span, view)],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": { "primaryLocationLineHash": fingerprint },
        "properties": { "basis": finding.basis, "table": finding.table.as_deref(), "index": finding.index.as_deref() },
    })
}

fn location(span: &Span, view: View<'_>) -> Value {
    let place = view.location(span);
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": utf8_percent_encode(&place.file, NOT_IN_PATHS).to_string() },
        "region": { "startLine": place.line, "startColumn": place.column, "endLine": place.end_line, "endColumn": place.end_column },
    } })
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn plain(text: &str) -> String {
    super::printable(text)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
