//! Code actions: a fix that is safe on a deployed table, and ways to suppress a finding.

use std::path::Path;

use gen_lsp_types as lsp;
use serde_json::{Value, json};

use super::diagnostics;
use super::workspace::{Checked, Workspace};
use crate::check::{self, Subject};
use crate::config;
use crate::rules::{Edit, Finding, UNUSED_SUPPRESSION};
use crate::source::{SourceFile, Span};

pub(super) fn at(workspace: &mut Workspace, request: &lsp::CodeActionParams) -> Option<Vec<Value>> {
    // Editors ask on every save for the kinds that they apply by themselves.
    let is_ours = |kind: &lsp::CodeActionKind| ["", "quickfix"].iter().any(|it| json!(kind) == *it);
    if request.context.only.as_ref().is_some_and(|kinds| !kinds.iter().any(is_ours)) {
        return Some(Vec::new());
    }
    let (file, start) =
        workspace.documents.locate(&request.text_document.uri, request.range.start)?;
    let end = workspace.documents.encoding.offset(&file, request.range.end);
    let lines = file.line_range(file.line_of(start)).start..file.line_range(file.line_of(end)).end;
    let checked = workspace.checked();
    let mut actions = Vec::new();
    for finding in checked
        .report
        .findings
        .iter()
        .filter(|it| it.primary.span.touches(file.path(), lines.clone()))
    {
        let fix = finding.edit.clone().filter(|edit| is_safe(workspace, &checked, finding, edit));
        let suppressions =
            [check::suppression_comment(finding), settings_entry(workspace, &checked, finding)];
        let suppressions =
            suppressions.into_iter().flatten().filter(|_| finding.rule != UNUSED_SUPPRESSION);
        let edits =
            fix.map(|edit| (edit, true)).into_iter().chain(suppressions.map(|edit| (edit, false)));
        actions
            .extend(edits.filter_map(|(edit, is_fix)| action(workspace, finding, &edit, is_fix)));
    }
    Some(actions)
}

/// Tries an edit. It must remove the finding, add none, and leave every key and index as it is: the
/// text may be shared, through a variable or an anchor, with a table that needs it.
fn is_safe(workspace: &mut Workspace, before: &Checked, finding: &Finding, edit: &Edit) -> bool {
    let file = edit.span.file();
    let after = workspace.checked_with(Some(SourceFile::new(
        file.path(),
        file.edited(edit.span.range(), &edit.replacement),
    )));
    let count = |checked: &Checked, like: &Finding| {
        checked.report.findings.iter().filter(|it| it.identity() == like.identity()).count()
    };
    let shape = |subject: &Subject| {
        subject.definition.branches().map(|table| table.shape()).collect::<Vec<_>>()
    };
    after.report.problems.len() <= before.report.problems.len()
        && count(&after, finding) < count(before, finding)
        && after.report.findings.iter().all(|it| count(before, it) > 0)
        && after.project.subjects.iter().map(shape).eq(before.project.subjects.iter().map(shape))
}

/// An `[[ignore]]` entry at the end of the finding's settings, or of new ones in its folder.
fn settings_entry(workspace: &Workspace, checked: &Checked, finding: &Finding) -> Option<Edit> {
    let subject = checked.project.subjects.iter().find(|it| finding.is_about(&it.design.table))?;
    let new_path = || {
        Some(workspace.documents.folder_of(finding.primary.span.path())?.join(config::FILE_NAME))
            .filter(|_| workspace.documents.can_create_files)
    };
    let path = subject.config.path.clone().or_else(new_path)?;
    let file = workspace.documents.read(&path).unwrap_or_else(|| SourceFile::new(&path, ""));
    let end = file.text().len();
    let gap = if end == 0 {
        ""
    } else if file.text().ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let replacement = format!("{gap}{}", check::ignore_entry(finding));
    Some(Edit {
        title: format!("Suppress {} in {}", finding.rule, config::FILE_NAME),
        span: Span::new(&file, end..end),
        replacement,
    })
}

fn action(workspace: &Workspace, finding: &Finding, edit: &Edit, is_fix: bool) -> Option<Value> {
    let path: &Path = edit.span.path();
    let (uri, change) = (
        workspace.documents.uri(path)?,
        lsp::TextEdit {
            range: workspace.documents.encoding.range(&edit.span),
            new_text: edit.replacement.clone(),
        },
    );
    let changes = if workspace.documents.read(path).is_some() {
        json!({ "changes": { uri: [change] } })
    } else {
        let create = json!({ "kind": "create", "uri": uri, "options": { "ignoreIfExists": true } });
        json!({ "documentChanges": [create, { "textDocument": { "uri": uri, "version": null }, "edits": [change] }] })
    };
    Some(
        json!({ "title": edit.title, "kind": "quickfix", "isPreferred": is_fix, "diagnostics": [diagnostics::of_finding(finding, &workspace.documents)], "edit": changes }),
    )
}
