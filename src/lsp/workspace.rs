//! The latest check of the editor's documents, and what makes it out of date.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::documents::Documents;
use super::settings::Settings;
use crate::check::{self, Options, Project, Report, Session, Stamps};
use crate::source::{Files, Overlay, SourceFile};

pub(super) struct Workspace {
    pub documents: Documents,
    /// What the user is yet to be told.
    pub warnings: Vec<String>,
    settings: Settings,
    session: Session,
    stamps: Stamps,
    /// Whether the session may have come to depend on paths that have no stamp.
    needs_stamps: bool,
    latest: Option<Arc<Checked>>,
}

pub(super) struct Checked {
    pub project: Project,
    pub report: Report,
    /// The files as they were checked.
    pub files: Overlay,
}

pub(super) enum Change {
    Edited(PathBuf),
    OpenedOrClosed(PathBuf),
    /// Something on disk: these paths, if the client says.
    Disk(Vec<PathBuf>),
    Folders,
    Settings(Value),
}

impl Workspace {
    pub fn new(documents: Documents, settings: &Value) -> Self {
        let mut workspace = Self {
            documents,
            warnings: Vec::new(),
            settings: Settings::default(),
            session: Session::new(Options::default()),
            stamps: Stamps::default(),
            needs_stamps: true,
            latest: None,
        };
        workspace.take_in(Change::Settings(settings.clone()));
        workspace
    }

    pub fn take_in(&mut self, change: Change) {
        match change {
            Change::Edited(path) => self.forget(&path),
            Change::OpenedOrClosed(path) => {
                self.forget(&path);
                self.choose_paths();
            }
            Change::Disk(reported) => self.look_at_disk(reported),
            Change::Folders => {
                let inputs = self.settings.inputs(self.documents.folders());
                self.session = Session::new(Options { inputs, ..Options::default() });
                self.choose_paths();
            }
            Change::Settings(settings) => {
                let faults;
                (self.settings, faults) = Settings::read(&settings);
                let warning =
                    |name| format!("the setting `{name}` has the wrong type, and is not used");
                self.warnings.extend(faults.iter().map(warning));
                self.take_in(Change::Folders);
            }
        }
    }

    fn choose_paths(&mut self) {
        self.session.set_paths(self.documents.paths_to_check());
        (self.latest, self.needs_stamps) = (None, true);
    }

    fn forget(&mut self, path: &Path) {
        if self.session.path_changed(path) {
            self.latest = None;
        }
    }

    /// The client's word counts too, since two changes within one tick of the file system's clock
    /// can leave the same stamp.
    fn look_at_disk(&mut self, mut reported: Vec<PathBuf>) {
        let names_any = !reported.is_empty();
        reported.retain(|path| !check::is_never_read(path, self.documents.folders()));
        if names_any && reported.is_empty() {
            return;
        }
        for path in self.stamps.changed().into_iter().chain(reported) {
            self.forget(&path);
        }
        self.needs_stamps = true;
    }

    /// `None` if the documents changed before the check was done.
    pub fn checked_unless_outdated(&mut self) -> Option<Arc<Checked>> {
        if self.latest.is_none() {
            let files = self.documents.files.clone();
            let project = self.session.load(&files);
            if files.is_outdated() {
                return None;
            }
            self.latest = Some(Arc::new(self.judged(project, files)));
        }
        if std::mem::take(&mut self.needs_stamps) {
            self.stamps.follow(self.session.dependencies());
        }
        self.latest.clone()
    }

    pub fn checked(&mut self) -> Arc<Checked> {
        let latest = self.latest.clone().unwrap_or_else(|| Arc::new(self.checked_with(None)));
        Arc::clone(self.latest.insert(latest))
    }

    /// What a check would give if a file had other contents. It is never cut short.
    pub fn checked_with(&mut self, file: Option<Arc<SourceFile>>) -> Checked {
        let mut files = Overlay { outdated: Arc::default(), ..self.documents.files.clone() };
        let path = file.as_ref().map(|it| it.path().to_owned());
        files.buffers.extend(path.clone().zip(file));
        path.iter().for_each(|it| _ = self.session.path_changed(it));
        let project = self.session.load(&files);
        let checked = self.judged(project, files);
        path.iter().for_each(|it| _ = self.session.path_changed(it));
        checked
    }

    fn judged(&mut self, project: Project, files: Overlay) -> Checked {
        Checked { report: self.session.check(&project, None, &files), project, files }
    }

    /// The file that the user is typing in, if it cannot be read as it stands.
    pub fn half_typed(&self, checked: &Checked) -> Option<PathBuf> {
        self.documents.typed_in.clone().filter(|path| {
            self.session.has_flaw(path)
                || checked.report.problems.iter().any(|it| it.span.path() == path)
        })
    }
}
