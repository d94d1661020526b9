//! The editor's folders, buffers and settings, and the latest check of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gen_lsp_types::{self as lsp, TextDocumentContentChangeEvent as Change, Uri};
use serde_json::Value;

use super::positions::Encoding;
use crate::check::{self, Options, Project, Report, Session, Stamps};
use crate::load::Inputs;
use crate::source::{Files, Overlay, SourceFile, Span, normalize};

pub(super) struct Workspace {
    pub encoding: Encoding,
    pub can_create_files: bool,
    /// What the user is yet to be told.
    pub warnings: Vec<String>,
    folders: Vec<PathBuf>,
    settings: Settings,
    files: Overlay,
    /// Each open file's URI as the client spells it, and its version.
    documents: BTreeMap<PathBuf, (Uri, i32)>,
    session: Session,
    stamps: Stamps,
    /// Whether the session may have come to depend on paths that have no stamp.
    needs_stamps: bool,
    latest: Option<Rc<Checked>>,
}

pub(super) struct Checked {
    pub project: Project,
    pub report: Report,
}

/// What the command line takes as flags. Paths start from the first folder.
#[derive(Default)]
struct Settings {
    var_files: Vec<PathBuf>,
    parameters: BTreeMap<String, String>,
}

impl Settings {
    /// Takes what is usable, and gives the names of the settings that are not.
    fn read(settings: &Value) -> (Self, Vec<String>) {
        let (mut read, mut faults) = (Self::default(), Vec::new());
        let (files, parameters) = (&settings["varFiles"], &settings["parameters"]);
        faults.extend((!files.is_array() && !files.is_null()).then(|| "varFiles".to_owned()));
        faults.extend(
            (!parameters.is_object() && !parameters.is_null()).then(|| "parameters".to_owned()),
        );
        for (at, file) in files.as_array().into_iter().flatten().enumerate() {
            match file.as_str() {
                Some(path) => read.var_files.push(path.into()),
                None => faults.push(format!("varFiles[{at}]")),
            }
        }
        for (name, value) in parameters.as_object().into_iter().flatten() {
            match value {
                Value::String(text) => _ = read.parameters.insert(name.clone(), text.clone()),
                Value::Number(_) | Value::Bool(_) => {
                    _ = read.parameters.insert(name.clone(), value.to_string())
                }
                _ => faults.push(format!("parameters.{name}")),
            }
        }
        (read, faults)
    }
}

fn path_of(uri: &Uri) -> Option<PathBuf> {
    (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten().map(|path| normalize(&path))
}

fn folder_paths(folders: &Value) -> impl Iterator<Item = PathBuf> {
    folders
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|folder| path_of(&folder["uri"].as_str()?.parse().ok()?))
}

impl Workspace {
    pub fn new(initialization: &Value, encoding: Encoding) -> Self {
        let mut folders: Vec<_> = folder_paths(&initialization["workspaceFolders"]).collect();
        let root = || path_of(&initialization["rootUri"].as_str()?.parse().ok()?);
        folders.extend(folders.is_empty().then(root).flatten());
        let operations =
            &initialization["capabilities"]["workspace"]["workspaceEdit"]["resourceOperations"];
        let mut workspace = Self {
            encoding,
            can_create_files: operations.as_array().is_some_and(|it| it.contains(&"create".into())),
            warnings: Vec::new(),
            folders,
            settings: Settings::default(),
            files: Overlay::default(),
            documents: BTreeMap::new(),
            session: Session::new(Options::default()),
            stamps: Stamps::default(),
            needs_stamps: true,
            latest: None,
        };
        workspace.configure(&initialization["initializationOptions"]);
        workspace
    }

    pub fn configure(&mut self, settings: &Value) {
        let faults;
        (self.settings, faults) = Settings::read(settings);
        self.warnings.extend(
            faults
                .iter()
                .map(|name| format!("the setting `{name}` has the wrong type, and is not used")),
        );
        let base = self.folders.first().map_or(Path::new(""), PathBuf::as_path);
        let inputs = Inputs {
            parameters: self.settings.parameters.clone(),
            variable_files: self
                .settings
                .var_files
                .iter()
                .map(|path| normalize(&base.join(path)))
                .collect(),
            roots: self.folders.clone(),
            needs_history: false,
        };
        self.session = Session::new(Options { inputs, ..Options::default() });
        self.choose_paths();
    }

    pub fn change_folders(&mut self, event: &Value) {
        let removed: Vec<_> = folder_paths(&event["removed"]).collect();
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(folder_paths(&event["added"]));
        self.choose_paths();
    }

    /// The folders, and the open files that walking them would not find.
    fn choose_paths(&mut self) {
        let is_elsewhere = |path: &&PathBuf| {
            check::is_checked(path)
                && (!self.folders.iter().any(|it| path.starts_with(it)) || !path.exists())
        };
        self.session.set_paths(
            self.folders
                .iter()
                .chain(self.documents.keys().filter(is_elsewhere))
                .cloned()
                .collect(),
        );
        self.files.roots.clone_from(&self.folders);
        (self.latest, self.needs_stamps) = (None, true);
    }

    pub fn open(&mut self, document: lsp::TextDocumentItem) {
        let Some(path) = path_of(&document.uri) else { return };
        self.documents.insert(path.clone(), (document.uri, document.version));
        self.set_buffer(
            &path,
            Some(SourceFile::new(&path, document.text.trim_start_matches('\u{feff}'))),
        );
        self.choose_paths();
    }

    pub fn edit(&mut self, edits: lsp::DidChangeTextDocumentParams) {
        let Some(path) = path_of(&edits.text_document.text_document_identifier.uri) else { return };
        let (Some(mut file), Some((_, version))) =
            (self.files.buffers.get(&path).cloned(), self.documents.get_mut(&path))
        else {
            return;
        };
        *version = edits.text_document.version;
        for change in edits.content_changes {
            file = SourceFile::new(
                &path,
                match change {
                    Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
                    Change::TextDocumentContentChangePartial(part) => {
                        let [start, end] = [part.range.start, part.range.end]
                            .map(|it| self.encoding.offset(&file, it));
                        file.edited(start..end.max(start), &part.text)
                    }
                },
            );
        }
        self.set_buffer(&path, Some(file));
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(path) = path_of(uri) else { return };
        self.documents.remove(&path);
        self.set_buffer(&path, None);
        self.choose_paths();
    }

    fn set_buffer(&mut self, path: &Path, file: Option<Arc<SourceFile>>) {
        match file {
            Some(file) => self.files.buffers.insert(path.to_owned(), file),
            None => self.files.buffers.remove(path),
        };
        self.forget(path);
    }

    fn forget(&mut self, path: &Path) {
        if self.session.path_changed(path) {
            self.latest = None;
        }
    }

    /// Takes in what has changed on disk. The client's word counts too, since two changes within
    /// one tick of the file system's clock can leave the same stamp.
    pub fn look_at_disk(&mut self, events: Vec<lsp::FileEvent>) {
        let reported: Vec<_> = events
            .iter()
            .filter_map(|event| path_of(&event.uri))
            .filter(|path| !check::is_never_read(path, &self.folders))
            .collect();
        if reported.is_empty() && !events.is_empty() {
            return;
        }
        for path in self.stamps.changed().into_iter().chain(reported) {
            self.forget(&path);
        }
        self.needs_stamps = true;
    }

    pub fn checked(&mut self) -> Rc<Checked> {
        let (session, files) = (&mut self.session, &self.files);
        let latest =
            Rc::clone(self.latest.get_or_insert_with(|| Rc::new(check_with(session, files))));
        if std::mem::take(&mut self.needs_stamps) {
            self.stamps.follow(self.session.dependencies());
        }
        latest
    }

    /// What a check would give if a file had other contents.
    pub fn checked_with(&mut self, file: Arc<SourceFile>) -> Checked {
        let mut files = self.files.clone();
        let path = file.path().to_owned();
        files.buffers.insert(path.clone(), file);
        self.session.path_changed(&path);
        let checked = check_with(&mut self.session, &files);
        self.session.path_changed(&path);
        checked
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
        self.folders.iter().map(PathBuf::as_path).find(|folder| path.starts_with(folder))
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.documents.get(path).map(|(_, version)| *version)
    }

    pub fn uri(&self, path: &Path) -> Option<Uri> {
        self.documents
            .get(path)
            .map(|(uri, _)| uri.clone())
            .or_else(|| Uri::from_file_path(path).ok())
    }

    pub fn location(&self, span: &Span) -> Option<lsp::Location> {
        Some(lsp::Location { uri: self.uri(span.path())?, range: self.encoding.range(span) })
    }
}

fn check_with(session: &mut Session, files: &Overlay) -> Checked {
    let project = session.load(files);
    Checked { report: session.check(&project, None, files), project }
}
