//! The editor's folders and open files, as they are at one moment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, TextDocumentContentChangeEvent as Change, Uri};
use serde_json::Value;

use super::positions::Encoding;
use crate::check;
use crate::source::{Files, Overlay, SourceFile, Span, normalize};

#[derive(Clone)]
pub(super) struct Documents {
    pub encoding: Encoding,
    pub can_create_files: bool,
    /// Its roots are the folders.
    pub files: Overlay,
    /// The file that the user is typing in, until it is saved or closed.
    pub typed_in: Option<PathBuf>,
    /// Each open file's URI as the client spells it, and its version.
    open: BTreeMap<PathBuf, (Uri, i32)>,
}

pub(super) fn path_of(uri: &Uri) -> Option<PathBuf> {
    (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten().map(|path| normalize(&path))
}

fn folder_paths(folders: &Value) -> impl Iterator<Item = PathBuf> {
    folders
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|folder| path_of(&folder["uri"].as_str()?.parse().ok()?))
}

impl Documents {
    pub fn new(initialization: &Value, encoding: Encoding) -> Self {
        let mut roots: Vec<_> = folder_paths(&initialization["workspaceFolders"]).collect();
        let root = || path_of(&initialization["rootUri"].as_str()?.parse().ok()?);
        roots.extend(roots.is_empty().then(root).flatten());
        let operations =
            &initialization["capabilities"]["workspace"]["workspaceEdit"]["resourceOperations"];
        Self {
            encoding,
            can_create_files: operations.as_array().is_some_and(|it| it.contains(&"create".into())),
            files: Overlay { roots, ..Overlay::default() },
            typed_in: None,
            open: BTreeMap::new(),
        }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.files.roots
    }

    pub fn change_folders(&mut self, event: &Value) {
        let removed: Vec<_> = folder_paths(&event["removed"]).collect();
        self.files.roots.retain(|folder| !removed.contains(folder));
        self.files.roots.extend(folder_paths(&event["added"]));
    }

    /// The folders, and the open files that walking them would not find.
    pub fn paths_to_check(&self) -> Vec<PathBuf> {
        let is_elsewhere = |path: &&PathBuf| {
            check::is_checked(path) && (self.folder_of(path).is_none() || !path.exists())
        };
        self.folders().iter().chain(self.open.keys().filter(is_elsewhere)).cloned().collect()
    }

    pub fn open(&mut self, document: lsp::TextDocumentItem) -> Option<PathBuf> {
        let path = path_of(&document.uri)?;
        let file = SourceFile::new(&path, document.text.trim_start_matches('\u{feff}'));
        self.open.insert(path.clone(), (document.uri, document.version));
        self.files.buffers.insert(path.clone(), file);
        Some(path)
    }

    pub fn edit(&mut self, edits: lsp::DidChangeTextDocumentParams) -> Option<PathBuf> {
        let path = path_of(&edits.text_document.text_document_identifier.uri)?;
        let file = self.files.buffers.get_mut(&path)?;
        self.open.get_mut(&path)?.1 = edits.text_document.version;
        for change in edits.content_changes {
            let text = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let [start, end] =
                        [part.range.start, part.range.end].map(|it| self.encoding.offset(file, it));
                    file.edited(start..end.max(start), &part.text)
                }
            };
            *file = SourceFile::new(&path, text);
        }
        self.typed_in = Some(path.clone());
        Some(path)
    }

    pub fn close(&mut self, uri: &Uri) -> Option<PathBuf> {
        let path = path_of(uri)?;
        self.open.remove(&path);
        self.files.buffers.remove(&path);
        self.typed_in.take_if(|it| *it == path);
        Some(path)
    }

    pub fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.files.read(path).ok()
    }

    /// A file, and the offset of a position in it.
    pub fn locate(&self, uri: &Uri, position: lsp::Position) -> Option<(Arc<SourceFile>, usize)> {
        let file = self.read(&path_of(uri)?)?;
        let offset = self.encoding.offset(&file, position);
        Some((file, offset))
    }

    pub fn folder_of(&self, path: &Path) -> Option<&Path> {
        self.folders().iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder))
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.open.get(path).map(|(_, version)| *version)
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.open.get(path).map(|(uri, _)| uri.clone()).or_else(|| Uri::from_file_path(path).ok())
    }

    pub fn location(&self, span: &Span) -> Option<lsp::Location> {
        Some(lsp::Location { uri: self.uri(span.path())?, range: self.encoding.range(span) })
    }
}
