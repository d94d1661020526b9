//! The pipeline that the command line and the editor share: find files, load them, run the rules.

mod discover;
mod judge;
mod once;
mod project;
mod suppress;
mod unit;
mod walk;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use project::{Project, Subject};

use self::discover::Discovery;
use self::judge::Verdicts;
use self::unit::Units;
use crate::config::FailOn;
use crate::load::Inputs;
use crate::rules::Finding;
use crate::source::{Files, Problem};

/// The name under which standard input is laid over the working directory.
pub const STDIN_NAME: &str = "<stdin>";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Absolute paths of files and directories.
    pub paths: Vec<PathBuf>,
    /// Settings to use everywhere, in place of the nearest.
    pub config: Option<PathBuf>,
    /// The rules to run; with none, all that are not off.
    pub rules: Vec<String>,
    pub fail_on: Option<FailOn>,
    pub inputs: Inputs,
}

/// Remembers its work, so that a second run redoes only what a change touched.
pub struct Session {
    options: Options,
    discovery: Option<Discovery>,
    units: Units,
    verdicts: Verdicts,
}

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub summary: Summary,
    /// Whether a finding is at or above its `fail-on`.
    pub fails: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    /// The files that hold tables or patterns.
    pub files: usize,
    pub tables: usize,
    pub patterns: usize,
    pub refuted: usize,
    pub suppressed: usize,
}

impl Session {
    pub fn new(options: Options) -> Self {
        Self { options, discovery: None, units: Units::default(), verdicts: Verdicts::default() }
    }

    pub fn load(&mut self, files: &dyn Files) -> Project {
        let discovery = self.discovery.get_or_insert_with(|| Discovery::new(&self.options, files));
        Project::load(discovery, &mut self.units, files, &self.options)
    }

    pub fn check(&mut self, project: &Project) -> Report {
        judge::report(project, &self.options, &mut self.verdicts)
    }

    /// Forgets what was made from a file's contents.
    pub fn file_changed(&mut self, path: &Path) {
        self.units.forget(path);
    }

    /// Forgets which files there are, and their settings.
    pub fn tree_changed(&mut self) {
        self.discovery = None;
    }
}
