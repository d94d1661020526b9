//! Findings as JSON.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::{Location, View, write_json};
use crate::check::{Base, Reason, Report, Summary};
use crate::config::Severity;
use crate::proof::Proof;
use crate::rules::{Basis, Finding};
use crate::source::Span;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<JsonFinding<'a>>,
    problems: Vec<JsonProblem<'a>>,
    gaps: Vec<JsonGap<'a>>,
    base: Option<&'a Base>,
    summary: Summary,
}

#[derive(Serialize)]
struct JsonGap<'a> {
    reason: Cow<'a, str>,
    location: Location,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'a str,
    severity: Severity,
    basis: Basis,
    message: String,
    help: String,
    table: Option<&'a str>,
    index: Option<&'a str>,
    pattern: Option<&'a str>,
    location: Location,
    related: Vec<Related<'a>>,
    proof: Option<JsonProof<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    label: &'a str,
    location: Location,
}

#[derive(Serialize)]
struct JsonProof<'a> {
    #[serde(flatten)]
    figures: &'a Proof,
    story: &'a str,
}

#[derive(Serialize)]
struct JsonProblem<'a> {
    message: &'a str,
    help: Option<&'a str>,
    location: Location,
}

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let problems = report.problems.iter().map(|it| JsonProblem {
        message: &it.message,
        help: it.help.as_deref(),
        location: view.location(&it.span),
    });
    let gaps = report
        .gaps
        .iter()
        .map(|it| JsonGap { reason: it.reason.as_str().into(), location: view.location(&it.span) });
    let omissions = report.omissions.iter().map(|it| {
        JsonGap {
        reason: match it.reason {
            Reason::LeadsOut => "it is a link that leads out of the project",
            Reason::Untracked => "git does not track it, so it is no part of the change",
            Reason::NotInBase => {
                "git does not track it, so its tables were not compared with the base"
            }
            Reason::DeletedStack => {
                "this stack's source was deleted; its tables stay until the stack is"
            }
            Reason::InvalidAtBase => {
 "a table here was invalid at the base, so it is taken as never deployed and was not compared"
 }
            Reason::NoGit => "git failed, so tracked files that match .gitignore were not read",
        }.into(),
        location: view.location(&Span::of_path(&it.path)),
    }
    });
    let not_replayed = report.not_replayed.iter().map(|(rule, table)| JsonGap {
        reason: format!("{rule} suspects a fault in this table, but could not replay it").into(),
        location: view.location(table),
    });
    let findings = report.findings.iter().map(|it| finding(it, view));
    write_json(
        &Document {
            version: 1,
            findings: findings.collect(),
            problems: problems.collect(),
            gaps: gaps.chain(omissions).chain(not_replayed).collect(),
            base: report.base.as_ref(),
            summary: report.summary,
        },
        out,
    )
}

fn finding<'a>(finding: &'a Finding, view: View<'_>) -> JsonFinding<'a> {
    JsonFinding {
        rule: finding.rule,
        severity: finding.severity(),
        basis: finding.basis,
        message: finding.headline(),
        help: finding.help.join("\n"),
        table: finding.table.as_deref(),
        index: finding.index.as_deref(),
        pattern: finding.pattern.as_deref(),
        location: view.location(&finding.primary.span),
        related: finding
            .related
            .iter()
            .map(|it| Related { label: &it.text, location: view.location(&it.span) })
            .collect(),
        proof: finding
            .proof()
            .map(|figures| JsonProof { figures, story: finding.proof_in_words() }),
    }
}
