//! Turns the paths that were named into the units to load.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::unit::Unit;
use super::walk::{Found, Walker};
use super::{Options, STDIN_NAME};
use crate::config::Config;
use crate::load::code::Format;
use crate::load::patterns;
use crate::rules::Rule;
use crate::source::{Files, Problem, boundary_of, directory_of, repository_root};

#[derive(Clone, Default)]
pub(super) struct Discovery {
    pub units: IndexMap<Unit, Standing, rustc_hash::FxBuildHasher>,
    /// The directories that were read whole.
    pub walked: Vec<PathBuf>,
    /// The directories that were read only for the sake of a named file.
    surroundings: Vec<PathBuf>,
    /// The files that were named, on the command line or as a `source`.
    pub named: FxHashSet<PathBuf>,
    /// Every file that was named or found.
    pub files: Vec<PathBuf>,
    /// The code that was left out as tests, or as someone else's.
    pub skipped: Vec<(PathBuf, Standing)>,
    pub problems: Vec<Problem>,
    /// The directories that could not be listed, each with the reason and its settings.
    pub unlisted: Vec<(PathBuf, String, Arc<Config>)>,
    pub omissions: Vec<Omission>,
    /// The directories and settings whose change may change what is found.
    pub depends_on: FxHashSet<PathBuf>,
    /// The settings of each directory that a named path is, or is in.
    pub configs: FxHashMap<PathBuf, Arc<Config>>,
    /// The files in each directory that a named file is in.
    neighbours: FxHashMap<PathBuf, Vec<PathBuf>>,
}

/// How a unit is treated.
#[derive(Clone)]
pub(super) struct Standing {
    pub config: Arc<Config>,
    /// If not, the unit is loaded only for what it says about those that are.
    pub is_reported: bool,
}

/// Something that is left out on purpose, and that a reader may expect to be checked.
#[derive(Clone, Debug)]
pub struct Omission {
    pub path: PathBuf,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A link that leads out of the project.
    LeadsOut,
    /// A file that is no part of the next commit.
    Untracked,
    /// A repository of which git could not tell what it tracks.
    NoGit,
    /// A named directory of generated stacks, of which the base has nothing to compare with.
    NotInBase,
    /// A stack of the base whose source is gone. Its tables stay until someone deletes the stack.
    DeletedStack,
    /// A table that changed, and that DynamoDB would have refused as it was at the base.
    InvalidAtBase,
}

impl Discovery {
    pub fn new(options: &Options, files: &dyn Files) -> Self {
        let mut discovery = Self::default();
        for path in &options.paths {
            discovery.add_named(path, true, options, files);
        }
        let named_files =
            options.paths.iter().filter(|path| !path.ends_with(STDIN_NAME) && path.is_file());
        for path in named_files {
            if Format::of(path).is_some_and(|it| it != Format::Other) {
                // Code needs its tables, its settings and what it imports, wherever those are.
                let root = options
                    .inputs
                    .roots
                    .iter()
                    .map(PathBuf::as_path)
                    .filter(|root| *root != path && path.starts_with(root))
                    .min();
                let root = repository_root(path).or(root).unwrap_or(directory_of(path));
                discovery.add_surroundings(root, |_| true, options, files);
            } else {
                discovery.add_neighbours(path, files);
            }
        }
        discovery
    }

    /// Adds a file or a directory, whether or not it is ignored.
    pub fn add_named(
        &mut self,
        path: &Path,
        is_reported: bool,
        options: &Options,
        files: &dyn Files,
    ) {
        let is_directory = path.is_dir();
        let config = match self.config_of(
            if is_directory { path } else { directory_of(path) },
            options,
            files,
        ) {
            Ok(config) => config,
            Err(problem) => return self.problems.push(problem),
        };
        if !is_directory {
            // A module would load without the file, and so hide a slip in its name.
            if let (Unit::Module(_), Err(error)) = (Unit::named(path), path.metadata())
                && files.read(path).is_err()
            {
                return self.problems.push(Problem::unreadable(path, &error));
            }
            self.named.insert(path.to_owned());
            self.files.push(path.to_owned());
            return self.add(Unit::by_content(path, files), Standing { config, is_reported });
        }
        self.walk(path, Standing { config, is_reported }, |_| true, options, files);
    }

    /// Adds what is wanted from the directory around a named file, without reporting on it.
    pub fn add_surroundings(
        &mut self,
        directory: &Path,
        wanted: fn(&Unit) -> bool,
        options: &Options,
        files: &dyn Files,
    ) {
        if !self.walked.iter().chain(&self.surroundings).any(|root| directory.starts_with(root))
            && let Ok(config) = self.config_of(directory, options, files)
        {
            self.surroundings.push(directory.to_owned());
            self.walk(directory, Standing { config, is_reported: false }, wanted, options, files);
        }
    }

    fn walk(
        &mut self,
        path: &Path,
        standing: Standing,
        wanted: fn(&Unit) -> bool,
        options: &Options,
        files: &dyn Files,
    ) {
        let Standing { config, is_reported } = standing;
        let rule_ids = Rule::ids();
        let read_config = |path: &Path| Config::read(path, files, &rule_ids).map(Arc::new);
        let walker = Walker {
            is_wanted: |path| Unit::is_candidate(path),
            boundary: boundary_of(path, &options.inputs.roots).unwrap_or(path),
            read_config: options.config.is_none().then_some(&read_config),
        };
        for found in walker.walk(path, config) {
            match found {
                Found::Directory(path) | Found::Influence(path) => _ = self.depends_on.insert(path),
                Found::Unlisted(path, error, config) if is_reported => {
                    self.unlisted.push((path, error, config))
                }
                Found::Omission(omission) if is_reported => self.omissions.push(omission),
                Found::Unlisted(..) | Found::Omission(_) | Found::Link(..) => {}
                Found::File(file, config) => {
                    let unit = Unit::found(&file, path, files);
                    if unit.is_none() && Format::of(&file).is_some() {
                        self.skipped.push((file, Standing { config, is_reported }));
                    } else if let Some(unit) = unit.filter(&wanted) {
                        // Another keystroke may make it an access-pattern file.
                        if matches!(unit, Unit::Definitions(_))
                            && patterns::may_be_pattern_file(&file)
                        {
                            self.depends_on.insert(file.clone());
                        }
                        self.add(unit, Standing { config, is_reported });
                        self.files.push(file);
                    }
                }
                Found::Problem(problem) => self.problems.push(problem),
            }
        }
        self.walked.extend(is_reported.then(|| path.to_owned()));
    }

    /// Whether a path is under a directory that was read whole.
    pub fn walks(&self, path: &Path) -> bool {
        self.walked.iter().any(|root| path.starts_with(root))
    }

    /// Adds a file of `past` that has since been renamed, with the standing that it has now.
    pub fn add_former(&mut self, path: &Path, past: &dyn Files, standing: Standing) {
        self.add(Unit::by_content(path, past), standing);
    }

    /// Adds a file of `past` that walking would have found when it still existed.
    pub fn add_deleted(
        &mut self,
        path: &Path,
        past: &dyn Files,
        options: &Options,
        files: &dyn Files,
    ) {
        let Ok(config) = self.config_of(directory_of(path), options, files) else { return };
        let is_walked = |above: &&Path| {
            self.walked.iter().any(|root| above.starts_with(root) && *above != root)
        };
        let unit = self
            .walked
            .iter()
            .filter(|root| path.starts_with(root))
            .find_map(|root| Unit::found(path, root, past));
        if let Some(unit) = unit.filter(|_| {
            !path.ancestors().take_while(is_walked).any(|it| config.excludes(it, it != path))
        }) {
            self.add(unit, Standing { config, is_reported: true });
        }
    }

    /// A definition brings the access-pattern files beside it, and the other way round.
    fn add_neighbours(&mut self, path: &Path, files: &dyn Files) {
        let directory = directory_of(path);
        let Some(config) = self.configs.get(directory).cloned() else { return };
        let names_patterns = self.units.contains_key(&Unit::Patterns(path.to_owned()));
        if self.neighbours.contains_key(directory) && !names_patterns {
            return;
        }
        let listed =
            self.neighbours.entry(directory.to_owned()).or_insert_with(|| files.list(directory));
        let units: Vec<_> = listed
            .iter()
            .filter(|it| Unit::is_candidate(it))
            .filter(|it| *it != path)
            .map(|it| Unit::of_found(it, files))
            .filter(|it| !matches!(it, Unit::Code(_) | Unit::Unread(_)))
            .collect();
        let is_patterns = |unit: &Unit| matches!(unit, Unit::Patterns(_));
        if names_patterns || units.iter().any(is_patterns) {
            for unit in units {
                let is_reported = names_patterns || is_patterns(&unit);
                self.add(unit, Standing { config: Arc::clone(&config), is_reported });
            }
        }
    }

    fn add(&mut self, unit: Unit, standing: Standing) {
        let is_reported = standing.is_reported;
        self.units.entry(unit).or_insert(standing).is_reported |= is_reported;
    }

    fn config_of(
        &mut self,
        directory: &Path,
        options: &Options,
        files: &dyn Files,
    ) -> Result<Arc<Config>, Problem> {
        if let Some(config) = self.configs.get(directory) {
            return Ok(Arc::clone(config));
        }
        self.depends_on.insert(directory.to_owned());
        self.depends_on.extend(directory.ancestors().map(|it| it.join(crate::config::FILE_NAME)));
        let config = Arc::new(match &options.config {
            Some(path) => Config::read(path, files, &Rule::ids())?,
            None => Config::nearest(directory, files, &Rule::ids())?,
        });
        self.configs.insert(directory.to_owned(), Arc::clone(&config));
        Ok(config)
    }
}
