//! Loads the project as it was at a revision. Only what differs from the work tree is read again.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::git::Revision;
use super::unit::Unit;
use super::{Options, Project, Session, is_never_read};
use crate::source::{Files, SourceFile, directory_of};

pub struct Baseline {
    pub(super) project: Project,
    /// Tables in changed files outside the paths that were named, where one may have moved to.
    pub(super) elsewhere: Project,
    renames: FxHashMap<PathBuf, PathBuf>,
}

impl Baseline {
    /// Where a file of the base is now, if it was renamed.
    pub(super) fn renamed(&self, former: &Path) -> Option<&Path> {
        self.renames.get(former).map(PathBuf::as_path)
    }
}

/// The work tree with a revision's changes undone.
struct Past<'a> {
    present: &'a dyn Files,
    revision: &'a Revision,
    /// Project files that git does not have yet. What it ignores, such as local variable files and
    /// installed modules, is taken to have been as it is now.
    untracked: FxHashSet<&'a Path>,
    failure: OnceLock<String>,
}

impl Files for Past<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        match self.revision.changed.get(path) {
            Some(Some(blob)) => {
                let note = |error: &io::Error| {
                    _ = self
                        .failure
                        .set(format!("{} cannot be read at the base: {error}", path.display()))
                };
                let bytes = self.revision.blob(blob).inspect_err(|error| {
                    if error.kind() != io::ErrorKind::FileTooLarge {
                        note(error)
                    }
                })?;
                Ok(SourceFile::from_bytes(path, bytes))
            }
            _ if self.is_new(path) => Err(io::ErrorKind::NotFound.into()),
            _ => self.present.read(path),
        }
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let mut paths = self.present.list(directory);
        paths.extend(
            self.revision
                .changed
                .keys()
                .filter(|path| directory_of(path).as_os_str() == directory.as_os_str())
                .cloned(),
        );
        paths.retain(|path| !self.is_new(path));
        paths.sort();
        paths.dedup();
        paths
    }
}

impl Past<'_> {
    fn is_new(&self, path: &Path) -> bool {
        self.revision
            .changed
            .get(path)
            .map_or_else(|| self.untracked.contains(path), Option::is_none)
    }
}

impl Session {
    /// Must follow [`Session::load`].
    pub fn load_base(&self, revision: &Revision, files: &dyn Files) -> io::Result<Baseline> {
        let Some(present) = &self.discovery else {
            return Err(io::Error::other("the project is not loaded"));
        };
        let untracked = present
            .files
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| !revision.is_tracked(path))
            .collect();
        let past = Past { present: files, revision, untracked, failure: OnceLock::new() };
        let differing: Vec<&Path> = revision
            .changed
            .keys()
            .map(PathBuf::as_path)
            .chain(past.untracked.iter().copied())
            .collect();

        let (mut discovery, mut units) = (present.clone(), self.units.clone());
        units.forget(
            &differing.iter().flat_map(|path| [*path, directory_of(path)]).collect::<Vec<_>>(),
        );
        discovery
            .units
            .retain(|unit, _| matches!(unit, Unit::Module(_)) || !past.is_new(unit.path()));
        let mut candidates: Vec<_> =
            differing.iter().filter(|path| Unit::is_candidate(path)).collect();
        candidates.sort();
        let mut elsewhere = Vec::new();
        for path in candidates {
            match (present.walked.iter().any(|root| path.starts_with(root)), path.exists()) {
                (true, false) if !past.is_new(path) && !is_never_read(path, &present.walked) => {
                    discovery.add_deleted(path, &self.options, files)
                }
                (false, true) if !present.units.contains_key(&Unit::named(path)) => {
                    elsewhere.push(path.to_path_buf())
                }
                _ => {}
            }
        }
        let project = Project::load(&discovery, &mut units, &past, &self.options);
        let elsewhere =
            Session::new(Options { paths: elsewhere, ..self.options.clone() }).load(files);
        past.failure.into_inner().map_or(
            Ok(Baseline { project, elsewhere, renames: revision.renames.clone() }),
            |failure| Err(io::Error::other(failure)),
        )
    }
}
