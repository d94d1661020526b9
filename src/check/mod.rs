//! The pipeline that the command line and the editor share: find files, load them, run the rules.

mod base;
mod code;
mod comments;
mod copies;
mod costing;
mod discover;
mod git;
mod in_code;
mod judge;
mod known;
mod lineage;
mod links;
mod measuring;
mod moved_stacks;
mod past;
mod project;
#[cfg(test)]
mod properties;
mod report;
mod stamps;
mod suppress;
mod unit;
mod unread;
mod untracked;
mod walk;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use crate::model::Gap;
pub use base::Baseline;
pub use comments::suppression_comment;
pub use costing::{Costing, TableCost};
pub use discover::Reason;
pub use git::{Base, Revision};
pub use measuring::Measuring;
pub use project::{Project, Subject};
pub use report::{Report, Summary};
pub use stamps::Stamps;
pub use suppress::ignore_entry;

use self::discover::Discovery;
use self::judge::Verdicts;
use self::unit::Units;
use crate::config::{self, Config, FailOn};
use crate::load::Inputs;
use crate::source::Files;

/// The name under which standard input is laid over the working directory.
pub const STDIN_NAME: &str = "<stdin>";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Absolute paths of files and directories.
    pub paths: Vec<PathBuf>,
    /// Whether a file among `paths` that is not understood is an error. An editor names any open file.
    pub are_paths_deliberate: bool,
    /// Settings to use everywhere, in place of the nearest.
    pub config: Option<PathBuf>,
    /// The rules to run; with none, all that are not off.
    pub rules: Vec<String>,
    pub fail_on: Option<FailOn>,
    /// Against a base, hide the findings that it had too.
    pub new_only: bool,
    /// Keep the requests that each proof ran.
    pub records_proofs: bool,
    pub inputs: Inputs,
}

/// Remembers its work, so that a second run redoes only what a change touched.
pub struct Session {
    options: Options,
    discovery: Option<Discovery>,
    units: Units,
    verdicts: Verdicts,
}

impl Options {
    /// Whether a path was named, or is under one that was.
    fn asks_for(&self, path: &Path) -> bool {
        self.paths.iter().any(|it| path.starts_with(it))
    }

    /// Naming a rule on the command line turns it on.
    fn runs(&self, rule: &str, config: &Config) -> bool {
        if self.rules.is_empty() {
            config.rules.get(rule) != Some(&None)
        } else {
            self.rules.iter().any(|it| it == rule)
        }
    }
}

impl Session {
    pub fn new(options: Options) -> Self {
        Self { options, discovery: None, units: Units::default(), verdicts: Verdicts::default() }
    }

    pub fn load(&mut self, files: &dyn Files) -> Project {
        let discovery = self
            .discovery
            .get_or_insert_with(|| timed("finding files", || Discovery::new(&self.options, files)));
        let project =
            timed("loading", || Project::load(discovery, &mut self.units, files, &self.options));
        log::info!("files: {}, tables: {}", discovery.files.len(), project.subjects.len());
        project
    }

    pub fn check(
        &mut self,
        project: &Project,
        baseline: Option<&Baseline>,
        files: &dyn Files,
    ) -> Report {
        timed("proving", || {
            Report::new(project, baseline, &self.options, &mut self.verdicts, files)
        })
    }

    pub fn set_paths(&mut self, paths: Vec<PathBuf>) {
        if paths != self.options.paths {
            (self.options.paths, self.discovery) = (paths, None);
        }
    }

    /// Forgets what was made from a file or a directory, and tells whether anything was.
    pub fn path_changed(&mut self, path: &Path) -> bool {
        let is_setting = path.ends_with(config::FILE_NAME) || path.ends_with(".gitignore");
        let shaped_discovery =
            self.discovery.take_if(|it| is_setting || it.depends_on.contains(path)).is_some();
        self.units.forget(&[path]) || shaped_discovery
    }

    /// Whether a file is code that does not parse.
    pub fn has_flaw(&self, path: &Path) -> bool {
        let loaded = self.units.get(&unit::Unit::named(path));
        loaded.and_then(|it| it.script.as_ref()?.module.flaw()).is_some()
    }

    /// The files and directories that the last run looked at.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.discovery
            .iter()
            .flat_map(|it| &it.depends_on)
            .chain(self.units.dependencies())
            .map(PathBuf::as_path)
    }
}

/// Logs how long a stage takes.
fn timed<R>(stage: &str, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    log::info!("{stage} took {:.1?}", start.elapsed());
    result
}

/// Whether a file of this name may hold anything to check.
pub fn is_checked(path: &Path) -> bool {
    unit::Unit::is_candidate(path)
}

/// Whether a path lies in a part of some roots that is never walked.
pub fn is_never_read(path: &Path, roots: &[PathBuf]) -> bool {
    let inside = roots.iter().find_map(|root| path.strip_prefix(root).ok());
    inside.is_some_and(|inside| {
        inside.iter().any(|name| name != ".terraform" && walk::is_skipped(name))
    })
}
