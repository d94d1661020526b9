//! Answers a hover from a check that may be a few keystrokes old, in the client's format.

use gen_lsp_types::{self as lsp, MarkupKind};
use serde_json::Value;

use super::documents::Documents;
use super::hover;
use super::workspace::Checked;
use crate::source::Files;

#[derive(Clone, Copy)]
pub(super) enum HoverFormat {
    Markdown,
    PlainText,
}

impl HoverFormat {
    /// The client lists its formats by preference.
    pub fn negotiate(formats: &Value) -> Self {
        if formats[0] == "markdown" { Self::Markdown } else { Self::PlainText }
    }

    pub fn reply(
        self,
        checked: &Checked,
        documents: &Documents,
        place: &lsp::TextDocumentPositionParams,
    ) -> Option<lsp::Hover> {
        let (file, offset) = documents.locate(&place.text_document.uri, place.position)?;
        let earlier = checked.files.read(file.path()).ok()?;
        let offset = offset_before_edits(earlier.text(), file.text(), offset)?;
        let markdown = hover::at(checked, &earlier, offset)?;
        let (kind, value) = match self {
            Self::Markdown => (MarkupKind::Markdown, markdown),
            Self::PlainText => (MarkupKind::PlainText, without_markup(&markdown)),
        };
        let contents = lsp::Contents::MarkupContent(lsp::MarkupContent { kind, value });
        Some(lsp::Hover { contents, range: None })
    }
}

/// `None` for a place in the part that has changed.
fn offset_before_edits(old: &str, new: &str, offset: usize) -> Option<usize> {
    let (before, after) = new.split_at_checked(offset)?;
    let from_start = old.starts_with(before).then_some(offset);
    from_start.or_else(|| old.strip_suffix(after).map(str::len))
}

fn without_markup(markdown: &str) -> String {
    let (mut letters, mut plain, mut is_code) = (markdown.chars(), String::new(), false);
    while let Some(letter) = letters.next() {
        is_code ^= letter == '`';
        match letter {
            '\\' if !is_code => plain.extend(letters.next()),
            '*' if !is_code => {}
            _ => plain.push(letter),
        }
    }
    plain
}
