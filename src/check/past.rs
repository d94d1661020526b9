//! The work tree with a revision's changes undone.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::git::{Former, Revision};
use crate::source::{Files, SourceFile, directory_of, is_inside};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub(super) struct Past<'a> {
    present: &'a dyn Files,
    revision: &'a Revision,
    /// Project files that git does not have yet. What it ignores, such as local variable files and
    /// installed modules, is taken to have been as it is now.
    untracked: &'a FxHashSet<PathBuf>,
    changed_by_directory: FxHashMap<&'a Path, Vec<&'a Path>>,
    /// Why a blob could not be read, if one could not.
    pub failure: OnceLock<String>,
}

impl<'a> Past<'a> {
    pub fn new(
        present: &'a dyn Files,
        revision: &'a Revision,
        untracked: &'a FxHashSet<PathBuf>,
    ) -> Self {
        let mut changed_by_directory = FxHashMap::<_, Vec<_>>::default();
        for path in revision.changed.keys() {
            changed_by_directory.entry(directory_of(path)).or_default().push(path.as_path());
        }
        Self { present, revision, untracked, changed_by_directory, failure: OnceLock::new() }
    }

    /// Whether the revision has nothing to read at a path.
    pub fn lacks(&self, path: &Path) -> bool {
        resolve(self.revision, path).is_none_or(|real| match self.revision.changed.get(&*real) {
            Some(former) => matches!(former, Former::Absent),
            None => self.untracked.contains(path) || self.untracked.contains(&*real),
        })
    }
}

/// Where a path led at a revision. `None` if its links loop, or leave the repository.
pub(super) fn resolve<'p>(revision: &Revision, path: &'p Path) -> Option<Cow<'p, Path>> {
    let mut path = Cow::Borrowed(path);
    if revision.links.is_empty() {
        return Some(path);
    }
    for _ in 0..MAX_LINKS {
        let links = path.ancestors().filter_map(|it| revision.links.get_key_value(it));
        let Some((link, target)) = links.last() else { return Some(path) };
        let rest = path.strip_prefix(link).ok().filter(|_| is_inside(target, &revision.root))?;
        path = Cow::Owned(target.iter().chain(rest).collect());
    }
    None
}

impl Files for Past<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let real = resolve(self.revision, path).filter(|_| !self.lacks(path));
        let real = real.ok_or(io::ErrorKind::NotFound)?;
        match self.revision.changed.get(&*real) {
            Some(Former::File(blob)) => {
                let bytes = blob.read().inspect_err(|error| {
                    if error.kind() != io::ErrorKind::FileTooLarge {
                        let failure =
                            format!("{} cannot be read at the base: {error}", path.display());
                        _ = self.failure.set(failure);
                    }
                })?;
                Ok(SourceFile::from_bytes(path, bytes))
            }
            _ if real == path => self.present.read(path),
            _ => Ok(SourceFile::new(path, self.present.read(&real)?.text())),
        }
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let Some(real) = resolve(self.revision, directory) else { return Vec::new() };
        let present = self.present.list(&real);
        let changed = self.changed_by_directory.get(&*real).into_iter().flatten().copied();
        let mut paths: Vec<_> = (present.iter().map(PathBuf::as_path).chain(changed))
            .filter_map(|path| Some(directory.join(path.file_name()?)))
            .filter(|path| !self.lacks(path))
            .collect();
        paths.sort();
        paths.dedup();
        paths
    }
}
