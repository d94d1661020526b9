//! Completion and go-to-definition for the names in access-pattern files.

use std::sync::Arc;

use gen_lsp_types::{self as lsp, CompletionItemKind};

use super::workspace::Workspace;
use crate::load::patterns::{self, Named};
use crate::source::{Located, SourceFile, Span, Text, directory_of, distance, parse_documents};

pub(super) fn completions(
    workspace: &mut Workspace,
    place: &lsp::TextDocumentPositionParams,
) -> Option<Vec<lsp::CompletionItem>> {
    let (file, offset) = workspace.documents.locate(&place.text_document.uri, place.position)?;
    let (named, mut names) =
        half_typed(&file, offset).find_map(|whole| names_at(workspace, &whole, offset))?;
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|name| seen.insert(name.value.clone()));
    let kind = match named {
        Named::Table => CompletionItemKind::Module,
        Named::Index => CompletionItemKind::Reference,
        Named::Entity => CompletionItemKind::Class,
        Named::Attribute => CompletionItemKind::Field,
    };
    let range = workspace.documents.encoding.range(&word_at(&file, offset));
    let item = |name: Located<Text>| lsp::CompletionItem {
        label: name.value.to_string(),
        kind: Some(kind),
        text_edit: Some(lsp::CompletionItemTextEdit::TextEdit(lsp::TextEdit {
            range,
            new_text: name.value.into(),
        })),
        ..lsp::CompletionItem::default()
    };
    Some(names.into_iter().map(item).collect())
}

pub(super) fn definition(
    workspace: &mut Workspace,
    place: &lsp::TextDocumentPositionParams,
) -> Option<lsp::Location> {
    let (file, offset) = workspace.documents.locate(&place.text_document.uri, place.position)?;
    let (word, line) = (word_at(&file, offset), file.line_range(file.line_of(offset)));
    // A name may hold more than a word does, as a Terraform address with a key can.
    let is_written_here = |name: &Located<Text>| {
        let mut places = file.text()[line.clone()]
            .match_indices(name.value.as_str())
            .map(|(at, _)| line.start + at);
        places.any(|start| {
            start <= word.range().start && word.range().end <= start + name.value.len()
        })
    };
    let (_, names) = names_at(workspace, &file, offset)?;
    workspace.documents.location(&names.into_iter().find(is_written_here)?.span)
}

fn names_at(
    workspace: &mut Workspace,
    file: &Arc<SourceFile>,
    offset: usize,
) -> Option<(Named, Vec<Located<Text>>)> {
    if !patterns::holds_patterns(file) {
        return None;
    }
    let checked = workspace.checked();
    let mut subjects: Vec<_> = checked.project.subjects.iter().collect();
    subjects.sort_by_cached_key(|subject| {
        let is_described_here = subject.sections.iter().any(|span| span.path() == file.path());
        (
            !is_described_here,
            distance(directory_of(file.path()), subject.design.table.stack.directory()),
        )
    });
    let tables: Vec<_> = subjects.iter().map(|subject| subject.design.table.as_ref()).collect();
    parse_documents(file).ok()?.iter().find_map(|root| patterns::names_at(root, offset, &tables))
}

/// Ways of making a file whole in which a name is being typed: with a letter at the cursor, then
/// also as a key, then also with what is open on its line closed.
fn half_typed(file: &Arc<SourceFile>, offset: usize) -> impl Iterator<Item = Arc<SourceFile>> {
    let line = file.line_range(file.line_of(offset));
    let mut open = Vec::new();
    for letter in file.text()[line.clone()].chars() {
        match (open.last(), letter) {
            (Some(closer), _) if *closer == letter => _ = open.pop(),
            (Some('"' | '\''), _) => {}
            (_, '"' | '\'') => open.push(letter),
            (_, '[') => open.push(']'),
            (_, '{') => open.push('}'),
            _ => {}
        }
    }
    let (rest, closers) = (&file.text()[offset..line.end], open.iter().rev().collect::<String>());
    let endings = [format!("x{rest}"), format!("x{rest}: "), format!("x{rest}{closers}")];
    endings
        .into_iter()
        .map(move |ending| SourceFile::new(file.path(), file.edited(offset..line.end, &ending)))
}

fn word_at(file: &Arc<SourceFile>, offset: usize) -> Span {
    let is_part = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    let (before, after) = file.text().split_at(offset);
    Span::new(
        file,
        before.trim_end_matches(is_part).len()
            ..file.text().len() - after.trim_start_matches(is_part).len(),
    )
}
