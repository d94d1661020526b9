//! Lists the files of a project: all that git would not ignore, less dependencies, build output and
//! test snapshots.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::config::{self, Config};
use crate::source::{Problem, repository_root};

const SKIPPED_DIRECTORIES: [&str; 15] = [
    ".aws-sam",
    ".git",
    ".hg",
    ".serverless",
    ".sst",
    ".terraform",
    ".terragrunt-cache",
    ".tox",
    ".venv",
    "#current-cloud-backend",
    "__pycache__",
    "__snapshots__",
    "bower_components",
    "node_modules",
    "site-packages",
];
const SNAPSHOT_SUFFIXES: [&str; 6] = [
    ".snapshot",
    ".snapshots",
    ".snapshot.json",
    ".snap.json",
    ".expected.json",
    ".validation.json",
];

pub(super) struct Walker<'a> {
    pub is_wanted: fn(&Path) -> bool,
    /// Reads a directory's own settings; `None` where one file's settings hold everywhere.
    pub read_config: Option<&'a ReadConfig<'a>>,
}

type ReadConfig<'a> = dyn Fn(&Path) -> Result<Arc<Config>, Problem> + Sync + 'a;

pub(super) enum Found {
    File(PathBuf, Arc<Config>),
    /// A directory that was listed, or a file that decided what is in it.
    Influence(PathBuf),
    Problem(Problem),
}

/// What decides, in one directory, which entries are left out.
#[derive(Clone)]
struct Filter {
    /// Outermost first.
    gitignores: Vec<Arc<Gitignore>>,
    config: Arc<Config>,
    obeys_exclude: bool,
}

/// Whether an entry of this name is left out wherever it is.
pub(super) fn is_skipped(name: &OsStr) -> bool {
    let is_snapshot = |suffix: &&str| name.as_encoded_bytes().ends_with(suffix.as_bytes());
    SKIPPED_DIRECTORIES.iter().any(|it| name == *it) || SNAPSHOT_SUFFIXES.iter().any(is_snapshot)
}

impl Walker<'_> {
    /// The wanted files under a directory, in the order of their paths.
    pub fn walk(&self, root: &Path, config: Arc<Config>) -> Vec<Found> {
        let mut filter = Filter { gitignores: outer_gitignores(root), config, obeys_exclude: true };
        // A directory that is named is read even if it, or everything in it, is ignored.
        let anything_inside = root.join("-");
        let hides_root = |it: &Arc<Gitignore>| {
            it.matched_path_or_any_parents(&anything_inside, false).is_ignore()
        };
        if filter.gitignores.iter().any(hides_root) {
            filter.gitignores.clear();
        }
        filter.obeys_exclude = !filter.config.excludes(&anything_inside, false);
        self.visit(root, filter, true)
    }

    fn visit(&self, directory: &Path, mut filter: Filter, is_root: bool) -> Vec<Found> {
        let listing = WalkDir::new(directory).min_depth(1).max_depth(1).sort_by_file_name();
        let entries = match listing.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(entries) => entries,
            Err(error) if is_root => {
                return vec![Found::Problem(Problem::unreadable(directory, &error.into()))];
            }
            // Nothing says that it holds tables, and git passes over such a directory too.
            Err(_) => return Vec::new(),
        };
        let own =
            |name: &str| entries.iter().find(|entry| entry.file_name() == name).map(DirEntry::path);
        let influences = [Some(directory), own(config::FILE_NAME), own(".gitignore")]
            .into_iter()
            .flatten()
            .map(|it| Found::Influence(it.to_owned()));
        if let Some((read, path)) =
            self.read_config.zip(own(config::FILE_NAME)).filter(|_| !is_root)
        {
            match read(path) {
                Ok(config) => (filter.config, filter.obeys_exclude) = (config, true),
                Err(problem) => return influences.chain([Found::Problem(problem)]).collect(),
            }
        }
        let is_candidate = |entry: &&DirEntry| {
            !is_skipped(entry.file_name())
                && (entry.file_type().is_dir() || (self.is_wanted)(entry.path()))
        };
        let candidates: Vec<_> = entries.iter().filter(is_candidate).collect();
        if let Some(path) = own(".gitignore").filter(|it| !candidates.is_empty() && it.is_file()) {
            let gitignore = read_gitignore(directory, path);
            let hides_all = is_root
                && gitignore.matched(directory.join("-"), false).is_ignore()
                && gitignore.num_whitelists() == 0;
            filter.gitignores.extend((!hides_all).then_some(gitignore));
        }
        let visit_entry = |entry: &DirEntry| match entry.file_type() {
            kind if filter.leaves_out(entry.path(), kind.is_dir()) => Vec::new(),
            kind if kind.is_dir() => self.visit(entry.path(), filter.clone(), false),
            kind if kind.is_file() => {
                vec![Found::File(entry.path().to_owned(), Arc::clone(&filter.config))]
            }
            // What a link points to is found in its own place, or is not part of the project.
            _ => Vec::new(),
        };
        let mut found: Vec<_> = influences.collect();
        if candidates.iter().filter(|entry| entry.file_type().is_dir()).count() > 1 {
            found.par_extend(candidates.into_par_iter().flat_map_iter(visit_entry));
        } else {
            found.extend(candidates.into_iter().flat_map(visit_entry));
        }
        found
    }
}

impl Filter {
    fn leaves_out(&self, path: &Path, is_directory: bool) -> bool {
        let verdict = self
            .gitignores
            .iter()
            .rev()
            .map(|it| it.matched(path, is_directory))
            .find(|it| !it.is_none());
        verdict.is_some_and(|it| it.is_ignore())
            || (self.obeys_exclude && self.config.excludes(path, is_directory))
    }
}

/// The ignore files that reach into a directory from the repository above it.
fn outer_gitignores(directory: &Path) -> Vec<Arc<Gitignore>> {
    let Some(root) = repository_root(directory) else { return Vec::new() };
    let mut above: Vec<_> =
        directory.ancestors().skip(1).take_while(|it| it.starts_with(root)).collect();
    above.reverse();
    let repository_wide = ignore::gitignore::gitconfig_excludes_path()
        .into_iter()
        .chain([root.join(".git/info/exclude")]);
    let files = repository_wide
        .map(|path| (root, path))
        .chain(above.into_iter().map(|it| (it, it.join(".gitignore"))));
    files
        .filter(|(_, path)| path.is_file())
        .map(|(base, path)| read_gitignore(base, &path))
        .collect()
}

/// As in git, a line that is not a valid pattern matches nothing.
fn read_gitignore(base: &Path, path: &Path) -> Arc<Gitignore> {
    let mut builder = GitignoreBuilder::new(base);
    builder.add(path);
    Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
}
