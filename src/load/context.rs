//! What a loader may reach beyond the file that it is given.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::terraform::SyntaxCache;
use crate::model::History;
use crate::source::{
    Files, Problem, SourceFile, Span, boundary_of, is_inside, leads_out, normalize,
};

/// The values that a deployment would be given.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub parameters: BTreeMap<String, String>,
    pub variable_files: Vec<PathBuf>,
    /// Outside a git repository, the directories that count as the project.
    pub roots: Vec<PathBuf>,
    /// Whether to read how resources move, which matters only against a base.
    pub needs_history: bool,
}

pub struct Context<'a> {
    files: &'a dyn Files,
    pub(super) inputs: &'a Inputs,
    pub(super) syntax: &'a SyntaxCache,
    seen: RefCell<Seen>,
}

/// What loading looked at.
#[derive(Default)]
pub struct Seen {
    pub files: Vec<Arc<SourceFile>>,
    /// Directories that were listed, and files that were not there.
    pub other_paths: Vec<PathBuf>,
    /// Files and modules that are part of what was loaded, and so do not stand on their own.
    pub included: Vec<PathBuf>,
    pub history: History,
    /// The names of the command line's parameters that a stack took.
    pub taken_parameters: Vec<String>,
    /// The command line's variables files that set something of a root module's.
    pub taken_variable_files: Vec<PathBuf>,
    pub unchecked: Vec<Unchecked>,
    /// Files that look as if they define a table, and were seen not to.
    pub without_tables: Vec<PathBuf>,
}

/// A table that could not be read or compared. It becomes an `unchecked-table` finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Unchecked {
    pub span: Span,
    /// The finding's message. With the file, it identifies the finding across revisions, so it holds
    /// no line number.
    pub cause: String,
    /// The finding's help.
    pub way_round: String,
}

impl<'a> Context<'a> {
    pub fn new(files: &'a dyn Files, inputs: &'a Inputs, syntax: &'a SyntaxCache) -> Self {
        Self { files, inputs, syntax, seen: RefCell::default() }
    }

    pub fn finish(self) -> Seen {
        self.seen.into_inner()
    }

    /// Reports a table that is defined at `span` and cannot be read. Repeats are reported once.
    pub fn unchecked(&self, span: &Span, cause: impl Into<String>, way_round: impl Into<String>) {
        let (span, cause, way_round) = (span.clone(), cause.into(), way_round.into());
        self.seen.borrow_mut().unchecked.push(Unchecked { span, cause, way_round });
    }

    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, Problem> {
        self.read_if_there(path).map_err(|error| Problem::unreadable(path, &error))
    }

    pub(super) fn read_if_there(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let file = self.files.read(path);
        match &file {
            Ok(file) => self.depend_on(file),
            Err(_) => self.seen.borrow_mut().other_paths.push(path.to_owned()),
        }
        file
    }

    /// Reads a file that the project names, unless it lies outside the repository that holds
    /// `directory`, from which a relative path starts.
    pub(super) fn read_within(
        &self,
        directory: &Path,
        path: &str,
    ) -> Result<Arc<SourceFile>, String> {
        let full = self
            .within(directory, path)
            .ok_or_else(|| format!("{path} is outside the repository"))?;
        self.read_if_there(&full).map_err(|_| format!("{path} cannot be read"))
    }

    pub(super) fn within(&self, directory: &Path, path: &str) -> Option<PathBuf> {
        let boundary = boundary_of(directory, &self.inputs.roots).unwrap_or(directory);
        let full = normalize(&directory.join(path));
        (is_inside(&full, boundary) && !leads_out(&full, boundary)).then_some(full)
    }

    pub(super) fn list(&self, directory: &Path) -> Vec<PathBuf> {
        self.seen.borrow_mut().other_paths.push(directory.to_owned());
        self.files.list(directory)
    }

    pub(super) fn folders(&self, directory: &Path) -> Vec<PathBuf> {
        self.seen.borrow_mut().other_paths.push(directory.to_owned());
        self.files.folders(directory)
    }

    pub(super) fn depend_on(&self, file: &Arc<SourceFile>) {
        self.seen.borrow_mut().files.push(Arc::clone(file));
    }

    pub(super) fn record(&self, add: impl FnOnce(&mut History)) {
        add(&mut self.seen.borrow_mut().history);
    }

    pub(super) fn take_parameter(&self, name: &str) {
        self.seen.borrow_mut().taken_parameters.push(name.to_owned());
    }

    pub(super) fn take_variable_file(&self, path: &Path) {
        self.seen.borrow_mut().taken_variable_files.push(path.to_owned());
    }

    pub(super) fn note_no_table_in(&self, path: &Path) {
        self.seen.borrow_mut().without_tables.push(path.to_owned());
    }

    pub(super) fn include(&self, path: &Path) {
        self.seen.borrow_mut().included.push(path.to_owned());
    }
}
