//! Findings and problems as diagnostics, sent only for the files in which they changed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, DiagnosticSeverity};
use rustc_hash::FxHashMap;

use super::documents::Documents;
use super::workspace::{Checked, Workspace};
use crate::check::Report;
use crate::config::Severity;
use crate::rules::{Finding, Label};
use crate::source::{Problem, Span};

#[derive(Default)]
pub(super) struct Published {
    /// The check whose diagnostics the client has.
    checked: Option<Arc<Checked>>,
    /// The half-typed files for which it has those of a later check.
    half_typed: Vec<PathBuf>,
    /// The last such check.
    later: Option<Arc<Checked>>,
}

#[derive(Default, PartialEq)]
struct InFile<'a> {
    findings: Vec<&'a Finding>,
    problems: Vec<&'a Problem>,
}

impl Published {
    /// While a file is half typed, the others keep their diagnostics.
    pub fn updates(
        &mut self,
        checked: &Arc<Checked>,
        workspace: &Workspace,
    ) -> Vec<lsp::PublishDiagnosticsParams> {
        let is_this =
            |it: &Option<Arc<Checked>>| it.as_ref().is_some_and(|it| Arc::ptr_eq(it, checked));
        let (half_typed, documents) = (workspace.half_typed(checked), &workspace.documents);
        if is_this(&self.checked) || (half_typed.is_some() && is_this(&self.later)) {
            return Vec::new();
        }
        let (earlier, mut changed) = match half_typed.clone() {
            Some(path) => {
                self.half_typed.extend((!self.half_typed.contains(&path)).then(|| path.clone()));
                self.later = Some(Arc::clone(checked));
                (None, vec![path])
            }
            None => {
                self.later = None;
                (self.checked.replace(Arc::clone(checked)), std::mem::take(&mut self.half_typed))
            }
        };
        let (old, new) = (
            earlier.as_ref().map(|it| by_file(&it.report)).unwrap_or_default(),
            by_file(&checked.report),
        );
        if half_typed.is_none() {
            let differs = |path: &&&OsStr| old.get(*path) != new.get(*path);
            changed.extend(new.keys().chain(old.keys()).filter(differs).map(PathBuf::from));
        }
        changed.sort_unstable();
        changed.dedup();
        let update = |path: PathBuf| {
            let path = path.as_os_str();
            let findings = new
                .get(path)
                .into_iter()
                .flat_map(|it| &it.findings)
                .map(|it| of_finding(it, documents));
            let problems = new
                .get(path)
                .into_iter()
                .flat_map(|it| &it.problems)
                .map(|it| of_problem(it, documents));
            let path = Path::new(path);
            Some(lsp::PublishDiagnosticsParams {
                uri: documents.uri(path)?,
                version: documents.version(path),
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

pub(super) fn of_finding(finding: &Finding, documents: &Documents) -> lsp::Diagnostic {
    let related = |label: &Label| {
        Some(lsp::DiagnosticRelatedInformation {
            location: documents.location(&label.span)?,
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
        ..diagnostic(&finding.primary.span, &finding.headline(), finding.help.first(), documents)
    }
}

fn of_problem(problem: &Problem, documents: &Documents) -> lsp::Diagnostic {
    diagnostic(&problem.span.first_line(), &problem.message, problem.help.as_ref(), documents)
}

fn diagnostic(
    span: &Span,
    message: &str,
    help: Option<&String>,
    documents: &Documents,
) -> lsp::Diagnostic {
    let message = crate::report::printable(message);
    let help =
        help.map(|help| format!("\nhelp: {}", crate::report::printable(help))).unwrap_or_default();
    lsp::Diagnostic {
        range: documents.encoding.range(span),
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
