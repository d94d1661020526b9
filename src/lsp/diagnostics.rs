//! Findings and problems as diagnostics, sent only for the files in which they changed.

use std::ffi::OsStr;
use std::path::Path;
use std::rc::Rc;

use gen_lsp_types::{self as lsp, DiagnosticSeverity};
use rustc_hash::FxHashMap;

use super::workspace::{Checked, Workspace};
use crate::check::Report;
use crate::config::Severity;
use crate::rules::{Finding, Label};
use crate::source::{Problem, Span};

/// The check whose diagnostics the client has.
#[derive(Default)]
pub(super) struct Published(Option<Rc<Checked>>);

#[derive(Default, PartialEq)]
struct InFile<'a> {
    findings: Vec<&'a Finding>,
    problems: Vec<&'a Problem>,
}

impl Published {
    pub fn updates(&mut self, workspace: &mut Workspace) -> Vec<lsp::PublishDiagnosticsParams> {
        let checked = workspace.checked();
        let earlier = self.0.replace(Rc::clone(&checked));
        if earlier.as_ref().is_some_and(|earlier| Rc::ptr_eq(earlier, &checked)) {
            return Vec::new();
        }
        let (old, new) = (
            earlier.as_ref().map(|it| by_file(&it.report)).unwrap_or_default(),
            by_file(&checked.report),
        );
        let cleared = old.keys().filter(|path| !new.contains_key(*path));
        let mut changed: Vec<_> =
            new.keys().filter(|path| old.get(*path) != new.get(*path)).chain(cleared).collect();
        changed.sort_unstable();
        let update = |path: &&OsStr| {
            let findings = new
                .get(path)
                .into_iter()
                .flat_map(|it| &it.findings)
                .map(|it| of_finding(it, workspace));
            let problems = new
                .get(path)
                .into_iter()
                .flat_map(|it| &it.problems)
                .map(|it| of_problem(it, workspace));
            let path = Path::new(path);
            Some(lsp::PublishDiagnosticsParams {
                uri: workspace.uri(path)?,
                version: workspace.version(path),
                diagnostics: problems.chain(findings).collect(),
            })
        };
        changed.into_iter().filter_map(update).collect()
    }
}

fn by_file(report: &Report) -> FxHashMap<&OsStr, InFile<'_>> {
    let mut files = FxHashMap::<_, InFile<'_>>::default();
    report.findings.iter().for_each(|it| {
        files.entry(it.primary.span.path().as_os_str()).or_default().findings.push(it)
    });
    report
        .problems
        .iter()
        .for_each(|it| files.entry(it.span.path().as_os_str()).or_default().problems.push(it));
    files
}

pub(super) fn of_finding(finding: &Finding, workspace: &Workspace) -> lsp::Diagnostic {
    let related = |label: &Label| {
        Some(lsp::DiagnosticRelatedInformation {
            location: workspace.location(&label.span)?,
            message: label.text.clone(),
        })
    };
    lsp::Diagnostic {
        severity: Some(match finding.severity() {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        code: Some(lsp::Code::String(finding.rule.to_owned())),
        related_information: Some(finding.related.iter().filter_map(related).collect()),
        ..diagnostic(&finding.primary.span, &finding.headline(), finding.help.first(), workspace)
    }
}

fn of_problem(problem: &Problem, workspace: &Workspace) -> lsp::Diagnostic {
    diagnostic(&problem.span.first_line(), &problem.message, problem.help.as_ref(), workspace)
}

fn diagnostic(
    span: &Span,
    message: &str,
    help: Option<&String>,
    workspace: &Workspace,
) -> lsp::Diagnostic {
    let message = crate::report::printable(message);
    let help =
        help.map(|help| format!("\nhelp: {}", crate::report::printable(help))).unwrap_or_default();
    lsp::Diagnostic {
        range: workspace.encoding.range(span),
        severity: Some(DiagnosticSeverity::Error),
        code: None,
        code_description: None,
        source: Some("dynalint".to_owned()),
        message: lsp::Message::String(format!("{message}{help}")),
        tags: None,
        related_information: None,
        data: None,
    }
}
