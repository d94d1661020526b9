//! Lists the files of a project: all that git would not ignore, less dependencies, build output and
//! test snapshots. Git ignores no file that it tracks.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::discover::{Omission, Reason};
use super::git::Tracked;
use crate::config::{self, Config};
use crate::source::{Problem, repository_root, start_threads};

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
const LOCK_FILES: [&str; 3] = ["npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml"];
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
    /// No link is followed out of this directory.
    pub boundary: &'a Path,
    /// Reads a directory's own settings; `None` where one file's settings hold everywhere.
    pub read_config: Option<&'a ReadConfig<'a>>,
}

type ReadConfig<'a> = dyn Fn(&Path) -> Result<Arc<Config>, Problem> + Sync + 'a;

pub(super) enum Found {
    File(PathBuf, Arc<Config>),
    /// A directory that was listed.
    Directory(PathBuf),
    /// A file that decided what is in a directory.
    Influence(PathBuf),
    /// A directory that could not be listed, and why.
    Unlisted(PathBuf, String, Arc<Config>),
    /// A link that is yet to be followed.
    Link(PathBuf, Filter),
    Omission(Omission),
    Problem(Problem),
}

/// What decides, in one directory, which entries are left out.
#[derive(Clone)]
pub(super) struct Filter {
    /// Outermost first.
    gitignores: Vec<Arc<Gitignore>>,
    repository: Option<Arc<Repository>>,
    /// Whether the directory is ignored, and is read only for its tracked files.
    is_ignored: bool,
    pub config: Arc<Config>,
    obeys_exclude: bool,
}

/// Git is asked what it tracks only once something is ignored, which most runs never need.
struct Repository {
    root: PathBuf,
    tracked: OnceLock<Option<Tracked>>,
}

impl Repository {
    fn at(root: &Path) -> Arc<Self> {
        Arc::new(Self { root: root.to_owned(), tracked: OnceLock::new() })
    }

    fn tracks(&self, path: &Path) -> bool {
        let read = || Tracked::read(&self.root).inspect_err(|error| log::info!("{error}")).ok();
        self.tracked.get_or_init(read).as_ref().is_some_and(|it| it.holds(path))
    }

    fn omission(&self) -> Option<Found> {
        let omission = || Omission { path: self.root.clone(), reason: Reason::NoGit };
        matches!(self.tracked.get(), Some(None)).then(omission).map(Found::Omission)
    }
}

/// Whether an entry of this name is left out wherever it is.
pub(super) fn is_skipped(name: &OsStr) -> bool {
    let is_snapshot = |suffix: &&str| name.as_encoded_bytes().ends_with(suffix.as_bytes());
    SKIPPED_DIRECTORIES.iter().chain(&LOCK_FILES).any(|it| name == *it)
        || SNAPSHOT_SUFFIXES.iter().any(is_snapshot)
}

impl Walker<'_> {
    /// The wanted files under a directory, in the order of their paths.
    pub fn walk(&self, root: &Path, config: Arc<Config>) -> Vec<Found> {
        let repository = repository_root(root).map(Repository::at);
        let mut filter = Filter {
            gitignores: outer_gitignores(root),
            repository: repository.clone(),
            is_ignored: false,
            config,
            obeys_exclude: true,
        };
        // A directory that is named is read even if it, or everything in it, is ignored.
        let anything_inside = root.join("-");
        let hides_root = |it: &Arc<Gitignore>| {
            it.matched_path_or_any_parents(&anything_inside, false).is_ignore()
        };
        if filter.gitignores.iter().any(hides_root) {
            filter.gitignores.clear();
        }
        filter.obeys_exclude = !filter.config.excludes(&anything_inside, false);
        let mut found = self.follow_links(self.visit(root, filter, true), root);
        found.extend(repository.and_then(|it| it.omission()));
        found
    }

    pub(super) fn visit(&self, directory: &Path, mut filter: Filter, is_root: bool) -> Vec<Found> {
        let listing = WalkDir::new(directory).min_depth(1).max_depth(1).sort_by_file_name();
        let entries = match listing.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(entries) => entries,
            Err(error) if is_root => {
                return vec![Found::Problem(Problem::unreadable(directory, &error.into()))];
            }
            Err(error) => {
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                return vec![Found::Unlisted(directory.to_owned(), cause, filter.config)];
            }
        };
        let own =
            |name: &str| entries.iter().find(|entry| entry.file_name() == name).map(DirEntry::path);
        let influences = [own(config::FILE_NAME), own(".gitignore")]
            .into_iter()
            .flatten()
            .map(|it| Found::Influence(it.to_owned()))
            .chain([Found::Directory(directory.to_owned())]);
        // A submodule has its own index and its own ignore files.
        if !is_root && own(".git").is_some() {
            filter.gitignores = outer_gitignores(directory);
            (filter.repository, filter.is_ignored) = (Some(Repository::at(directory)), false);
        }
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
                && (!entry.file_type().is_file() || (self.is_wanted)(entry.path()))
        };
        let candidates: Vec<_> = entries.iter().filter(is_candidate).collect();
        if let Some(path) = own(".gitignore").filter(|it| !candidates.is_empty() && it.is_file()) {
            let gitignore = read_gitignore(directory, path);
            let hides_all = is_root
                && gitignore.matched(directory.join("-"), false).is_ignore()
                && gitignore.num_whitelists() == 0;
            filter.gitignores.extend((!hides_all).then_some(gitignore));
        }
        let visit_entry = |entry: &DirEntry| {
            let (path, kind) = (entry.path(), entry.file_type());
            let is_directory = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            let is_ignored = filter.ignores(path, is_directory);
            let is_tracked = || filter.repository.as_ref().is_some_and(|it| it.tracks(path));
            if filter.excludes(path, is_directory) || (is_ignored && !is_tracked()) {
                Vec::new()
            } else if kind.is_dir() {
                self.visit(path, Filter { is_ignored, ..filter.clone() }, false)
            } else if kind.is_file() {
                vec![Found::File(path.to_owned(), Arc::clone(&filter.config))]
            } else if kind.is_symlink() {
                vec![Found::Link(path.to_owned(), Filter { is_ignored: false, ..filter.clone() })]
            } else {
                Vec::new()
            }
        };
        let mut found: Vec<_> = influences.collect();
        if candidates.iter().filter(|entry| entry.file_type().is_dir()).count() > 1 {
            start_threads();
            found.par_extend(candidates.into_par_iter().flat_map_iter(visit_entry));
        } else {
            found.extend(candidates.into_iter().flat_map(visit_entry));
        }
        found
    }
}

impl Filter {
    fn ignores(&self, path: &Path, is_directory: bool) -> bool {
        let verdict = self
            .gitignores
            .iter()
            .rev()
            .map(|it| it.matched(path, is_directory))
            .find(|it| !it.is_none());
        self.is_ignored || verdict.is_some_and(|it| it.is_ignore())
    }

    fn excludes(&self, path: &Path, is_directory: bool) -> bool {
        self.obeys_exclude && self.config.excludes(path, is_directory)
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
