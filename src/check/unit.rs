//! Loads the pieces of a project, and remembers which files each was made from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::suppress::Comment;
use crate::load::patterns::{self, Section};
use crate::load::terraform::{self, SyntaxCache};
use crate::load::{self, Context, Inputs};
use crate::model::{Definition, History};
use crate::source::{Files, Problem, directory_of};

/// Below this many pieces of work, starting threads takes longer than the work.
pub(super) const PARALLEL_FROM: usize = 8;

/// What is loaded in one go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Definitions(PathBuf),
    Patterns(PathBuf),
    /// A directory of Terraform source.
    Module(PathBuf),
}

#[derive(Default)]
pub(super) struct Loaded {
    pub definitions: Vec<Definition>,
    pub sections: Vec<Section>,
    pub problems: Vec<Problem>,
    pub comments: Vec<Comment>,
    /// The paths of other units that are part of this one.
    pub included: Vec<PathBuf>,
    pub history: Arc<History>,
    /// Whether there is anything at the unit's path.
    pub exists: bool,
    /// The files and directories that were looked at.
    depends_on: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub(super) struct Units {
    loaded: FxHashMap<Unit, Arc<Loaded>>,
    syntax: SyntaxCache,
}

impl Unit {
    pub fn is_candidate(path: &Path) -> bool {
        load::may_define_tables(path) || terraform::is_source(path)
    }

    /// The unit that a file belongs to.
    pub fn named(path: &Path) -> Self {
        if patterns::is_pattern_file(path) {
            Self::Patterns(path.to_owned())
        } else if terraform::is_source(path) {
            Self::Module(directory_of(path).to_owned())
        } else {
            Self::Definitions(path.to_owned())
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Definitions(path) | Self::Patterns(path) | Self::Module(path)) = self;
        path
    }

    fn load(&self, context: Context<'_>) -> Loaded {
        let mut loaded = Loaded::default();
        match self {
            Self::Definitions(path)
                if path.ends_with(super::STDIN_NAME)
                    && let Some(file) = context
                        .read(path)
                        .ok()
                        .filter(|it| terraform::looks_like_source(it.text())) =>
            {
                (loaded.definitions, loaded.problems) = terraform::lone_file(file, &context);
            }
            Self::Definitions(path) => {
                match context.read(path).and_then(|file| load::definitions(&file, &context)) {
                    Ok(definitions) => loaded.definitions = definitions,
                    Err(problem) => loaded.problems.push(problem),
                }
            }
            Self::Patterns(path) => {
                match context.read(path).map_err(|it| vec![it]).and_then(|it| patterns::read(&it)) {
                    Ok(sections) => loaded.sections = sections,
                    Err(problems) => loaded.problems = problems,
                }
            }
            Self::Module(directory) => {
                (loaded.definitions, loaded.problems) = terraform::root_module(directory, &context)
            }
        }
        let seen = context.finish();
        if !(loaded.definitions.is_empty() && loaded.sections.is_empty()) {
            let mut scanned = FxHashSet::default();
            loaded.comments = seen
                .files
                .iter()
                .filter(|it| scanned.insert(it.path().as_os_str()))
                .flat_map(Comment::all_in)
                .collect();
        }
        loaded.included = seen.included.into_iter().filter(|path| path != self.path()).collect();
        loaded.included.dedup();
        loaded.history = Arc::new(seen.history);
        loaded.exists = !seen.files.is_empty();
        loaded.depends_on =
            seen.files.iter().map(|file| file.path().to_owned()).chain(seen.other_paths).collect();
        loaded
    }
}

impl Units {
    pub fn load<'a>(
        &mut self,
        units: impl Iterator<Item = &'a Unit>,
        files: &dyn Files,
        inputs: &Inputs,
    ) {
        let missing: Vec<_> = units.filter(|unit| !self.loaded.contains_key(unit)).collect();
        let load = |unit: &&Unit| {
            (Unit::clone(unit), Arc::new(unit.load(Context::new(files, inputs, &self.syntax))))
        };
        let loaded = map_in_parallel(&missing, load);
        self.loaded.extend(loaded);
    }

    pub fn get(&self, unit: &Unit) -> Option<&Arc<Loaded>> {
        self.loaded.get(unit)
    }

    /// Tells whether any unit depended on one of the paths.
    pub fn forget(&mut self, paths: &[&Path]) -> bool {
        let (before, touched) = (
            self.loaded.len(),
            paths.iter().map(|path| path.as_os_str()).collect::<FxHashSet<_>>(),
        );
        self.loaded.retain(|_, loaded| {
            !loaded.depends_on.iter().any(|it| touched.contains(it.as_os_str()))
        });
        paths.iter().for_each(|path| self.syntax.forget(path));
        self.loaded.len() < before
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &PathBuf> {
        self.loaded.values().flat_map(|loaded| &loaded.depends_on)
    }
}

/// Results come in the order of `items`.
pub(super) fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    if items.len() < PARALLEL_FROM {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}
