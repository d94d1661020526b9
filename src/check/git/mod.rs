//! Reads a revision through the `git` command, without touching the work tree or the index.

mod base_commit;
mod command;
mod index;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::base_commit::Base;
use self::command::Git;
pub(super) use self::index::Tracked;
use self::index::{Edited, Entry, Mode};
use crate::source::{directory_of, normalize, repository_root};

/// A revision, as it differs from the work tree.
pub struct Revision {
    pub(super) base: Base,
    pub(super) root: PathBuf,
    /// What the revision has for each tracked path that may differ.
    pub(super) changed: FxHashMap<PathBuf, Former>,
    /// From each renamed file's former path to its present one.
    pub(super) renames: FxHashMap<PathBuf, PathBuf>,
    /// Every symbolic link of the revision, with its target.
    pub(super) links: FxHashMap<PathBuf, PathBuf>,
    /// The changed files whose blobs have been through a filter, such as encryption.
    pub(super) filtered: FxHashSet<PathBuf>,
    /// The submodules whose clones lack the commit that the revision names.
    pub(super) lost_submodules: Vec<PathBuf>,
    /// For the repository and each submodule.
    tracked: Vec<Tracked>,
}

pub(super) enum Former {
    Absent,
    File(Blob),
    Link,
}

pub(super) struct Blob {
    git: Arc<Git>,
    id: String,
}

impl Blob {
    pub fn read(&self) -> io::Result<Vec<u8>> {
        self.git.blob(&self.id)
    }
}

/// The mode and the object that a path has in a commit, if it is there.
type Version = Option<(Mode, String)>;

impl Revision {
    /// The merge base of `reference` and `HEAD` in the repository that holds some paths.
    pub fn find(reference: &str, paths: &[PathBuf]) -> io::Result<Self> {
        let roots = paths.iter().filter_map(|path| repository_root(path));
        let root = roots.min().filter(|root| paths.iter().all(|path| path.starts_with(root)));
        let git = Arc::new(Git::at(root.ok_or_else(|| {
            io::Error::other("--base needs every path to be in one git repository")
        })?));
        let entries = index::entries(&git)?;
        let edited = index::edited(&git, &entries)?;
        let is_clean = || {
            let staged = git.run(&["diff-index", "--cached", "--name-only", "HEAD", "--"])?;
            Ok(staged.is_empty() && !edited.iter().any(|it| it.is_really_edited(&git)))
        };
        let base = base_commit::choose(&git, reference, is_clean)?;
        log::info!("the base is {}", base.name);
        let commit = base.commit.clone();
        let mut revision = Self {
            base,
            root: git.root.clone(),
            changed: FxHashMap::default(),
            renames: FxHashMap::default(),
            links: FxHashMap::default(),
            filtered: FxHashSet::default(),
            lost_submodules: Vec::new(),
            tracked: Vec::new(),
        };
        revision.add_repository(&git, commit.as_deref(), &entries, &edited)?;
        Ok(revision)
    }

    /// Whether git has a file now, or any file under a directory, here or in a submodule.
    pub(super) fn is_tracked(&self, path: &Path) -> bool {
        !path.starts_with(&self.root) || self.tracked.iter().any(|it| it.holds(path))
    }

    fn add_repository(
        &mut self,
        git: &Arc<Git>,
        commit: Option<&str>,
        entries: &[Entry],
        edited: &[Edited<'_>],
    ) -> io::Result<()> {
        self.tracked.push(Tracked::new(&git.root, entries.iter().map(|it| it.name.as_slice())));
        let mut versions = match commit {
            Some(commit) => self.staged_changes(git, commit)?,
            None => entries.iter().map(|it| (it.name.clone(), None)).collect(),
        };
        let files = versions.iter().filter(|(_, it)| matches!(it, Some((Mode::File, _))));
        let mut filtered = index::filtered(git, files.map(|(name, _)| name.as_slice()))?;
        filtered.extend(edited.iter().filter(|it| it.is_filtered).map(|it| it.entry.name.clone()));
        self.filtered.extend(filtered.iter().map(|name| git.root.join(name.to_path_lossy())));

        // Where nothing is staged, the index has what the commit has.
        let special = entries.iter().filter(|it| it.mode != Mode::File);
        for entry in edited.iter().map(|it| it.entry).chain(special) {
            versions.entry(entry.name.clone()).or_insert(Some((entry.mode, entry.object.clone())));
        }
        for (name, version) in versions {
            let path = git.root.join(name.to_path_lossy());
            let former = match version {
                Some((Mode::Submodule, commit)) => {
                    self.add_submodule(&path, Some(&commit))?;
                    continue;
                }
                Some((Mode::Link, id)) => {
                    let Ok(text) = git.blob(&id) else { continue };
                    // Where links are turned off, git checks one out as a file that names its target.
                    let is_stand_in =
                        |it: std::fs::Metadata| it.is_file() && it.len() == text.len() as u64;
                    if path.symlink_metadata().is_ok_and(is_stand_in) {
                        continue;
                    }
                    let target = directory_of(&path).join(text.to_path_lossy());
                    self.links.insert(path.clone(), normalize(&target));
                    Former::Link
                }
                Some((Mode::File, id)) => Former::File(Blob { git: Arc::clone(git), id }),
                None => {
                    self.add_submodule(&path, None)?;
                    Former::Absent
                }
            };
            self.changed.insert(path, former);
        }
        Ok(())
    }

    /// Does nothing unless a submodule is checked out at `path`.
    fn add_submodule(&mut self, path: &Path, commit: Option<&str>) -> io::Result<()> {
        if path.is_symlink() || !path.join(".git").exists() {
            return Ok(());
        }
        let git = Arc::new(Git::at(path));
        let is_lost = commit.map(|it| git.commit(it)).transpose()? == Some(None);
        self.lost_submodules.extend(is_lost.then(|| path.to_owned()));
        let entries = index::entries(&git)?;
        let commit = if is_lost { Some("HEAD") } else { commit };
        self.add_repository(&git, commit, &entries, &index::edited(&git, &entries)?)
    }

    /// What a commit has for each path at which the index differs from it. Notes renames too.
    fn staged_changes(
        &mut self,
        git: &Git,
        commit: &str,
    ) -> io::Result<FxHashMap<Vec<u8>, Version>> {
        let diff = |renames| {
            let form = ["--raw", "-z", "--no-abbrev", "--ignore-submodules=none"];
            git.run(&[&["diff-index", "--cached", renames], &form[..], &[commit, "--"]].concat())
        };
        // Finding renames reads blobs, which a partial clone may lack.
        let listing = diff("--find-renames").or_else(|_| diff("--no-renames"))?;
        let (mut versions, mut fields) = (FxHashMap::default(), listing.split_str("\0"));
        while let (Some(details), Some(name)) = (fields.next(), fields.next()) {
            let details: Vec<_> = details.trim_start_with(|it| it == ':').fields().collect();
            let [old_mode, _, old_object, _, status] = details[..] else { continue };
            let object = old_object.to_str_lossy().into_owned();
            versions.insert(name.to_vec(), Mode::parse(old_mode).map(|mode| (mode, object)));
            if status.starts_with(b"R")
                && let Some(new_name) = fields.next()
            {
                versions.insert(new_name.to_vec(), None);
                let [from, to] = [name, new_name].map(|it| git.root.join(it.to_path_lossy()));
                self.renames.insert(from, to);
            }
        }
        Ok(versions)
    }
}
