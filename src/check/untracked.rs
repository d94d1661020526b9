//! Files that git does not have yet: a tracked file under a new name, or scratch work that is no part
//! of the next commit.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::{Discovery, Omission, Reason};
use super::git::{Former, Revision};
use super::unit::Unit;
use super::{Project, Session, past};
use crate::source::{Files, SourceFile, directory_of};

/// Past this many pairs of a deleted and an untracked file, only staged renames are seen.
const MAX_PAIRS: usize = 10_000;

pub(super) fn among(discovery: &Discovery, revision: &Revision) -> FxHashSet<PathBuf> {
    let is_tracked = |path: &Path| {
        revision.is_tracked(path)
            || past::resolve(revision, path).is_some_and(|real| revision.is_tracked(&real))
    };
    discovery.files.iter().filter(|path| !is_tracked(path)).cloned().collect()
}

/// Pairs each deleted file with the untracked one that shares most of its lines, if that is at least
/// half of them. Git does much the same once both are staged.
pub(super) fn renames(
    revision: &Revision,
    untracked: &FxHashSet<PathBuf>,
    files: &dyn Files,
) -> FxHashMap<PathBuf, PathBuf> {
    let deleted: Vec<_> = (revision.changed.iter())
        .filter(|(path, _)| Unit::is_candidate(path) && !revision.renames.contains_key(*path))
        .filter(|(path, _)| !path.exists())
        .collect();
    if !(1..=MAX_PAIRS).contains(&(deleted.len() * untracked.len())) {
        return FxHashMap::default();
    }
    let new: Vec<_> = untracked.iter().filter_map(|path| files.read(path).ok()).collect();
    let new: Vec<_> = new.iter().map(|file| (file.path(), lines_of(file))).collect();
    let mut pairs = Vec::new();
    for (path, former) in deleted {
        let Former::File(blob) = former else { continue };
        let Ok(old) = blob.read().map(|it| SourceFile::from_bytes(path, it)) else { continue };
        let old = lines_of(&old);
        for (new_path, new) in &new {
            let percent = 100 * old.intersection(new).count() / old.len().max(new.len()).max(1);
            pairs.extend((percent >= 50).then_some((std::cmp::Reverse(percent), path, *new_path)));
        }
    }
    pairs.sort();
    let (mut renames, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for (_, from, to) in pairs {
        if !renames.contains_key(from) && taken.insert(to) {
            renames.insert(from.clone(), to.to_owned());
        }
    }
    renames
}

fn lines_of(file: &SourceFile) -> FxHashSet<&str> {
    file.text().lines().filter(|line| !line.trim().is_empty()).collect()
}

/// The work tree with some files left out of its directories.
struct Without<'a> {
    files: &'a dyn Files,
    hidden: FxHashSet<&'a Path>,
}

impl Files for Without<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.files.read(path)
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        let mut paths = self.files.list(directory);
        paths.retain(|path| !self.hidden.contains(path.as_path()));
        paths
    }
}

impl Session {
    /// Loads the project again without its scratch files, if it has any. A file that is named is not
    /// one, nor is anything in a named directory of which git has nothing, such as `cdk.out`.
    pub(super) fn load_without_scratch(
        &mut self,
        revision: &Revision,
        untracked: &FxHashSet<PathBuf>,
        files: &dyn Files,
    ) -> Option<Project> {
        let discovery = self.discovery.as_mut()?;
        let renamed: FxHashSet<_> = revision.renames.values().collect();
        let is_asked_for = |path: &Path| {
            discovery.named.contains(path)
                || discovery
                    .walked
                    .iter()
                    .any(|it| path.starts_with(it) && !revision.is_tracked(it))
        };
        let scratch: FxHashSet<_> = (untracked.iter())
            .filter(|path| !renamed.contains(path) && !is_asked_for(path))
            .map(PathBuf::as_path)
            .collect();
        if scratch.is_empty() {
            return None;
        }
        let kept = discovery.files.iter().filter(|path| !scratch.contains(path.as_path()));
        let kept: FxHashSet<_> = kept.map(|path| directory_of(path)).collect();
        discovery.units.retain(|unit, _| match unit {
            Unit::Module(directory) => kept.contains(directory.as_path()),
            _ => !scratch.contains(unit.path()),
        });
        // A wholly untracked module stays readable, for a tracked one that calls it.
        let hidden: FxHashSet<_> =
            scratch.iter().copied().filter(|path| kept.contains(directory_of(path))).collect();
        self.units.forget(&hidden.iter().map(|path| directory_of(path)).collect::<Vec<_>>());
        let omit = |path: &&Path| Omission { path: path.to_path_buf(), reason: Reason::Untracked };
        discovery.omissions.extend(scratch.iter().map(omit));
        Some(self.load(&Without { files, hidden }))
    }
}
