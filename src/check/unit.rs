//! Loads the pieces of a project, and remembers which files each was made from.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::suppress::Comment;
use crate::load::patterns::{self, Section};
use crate::load::{self, Context, Inputs};
use crate::model::Definition;
use crate::source::{Files, Problem, SourceFile};

/// Below this many pieces of work, starting threads takes longer than the work.
pub(super) const PARALLEL_FROM: usize = 8;

/// What is loaded in one go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Definitions(PathBuf),
    Patterns(PathBuf),
}

#[derive(Default)]
pub(super) struct Loaded {
    pub definitions: Vec<Definition>,
    pub sections: Vec<Section>,
    pub problems: Vec<Problem>,
    pub comments: Vec<Comment>,
    /// The files and directories that were looked at.
    depends_on: Vec<PathBuf>,
}

#[derive(Default)]
pub(super) struct Units {
    loaded: FxHashMap<Unit, Arc<Loaded>>,
}

impl Unit {
    pub fn is_candidate(path: &Path) -> bool {
        load::may_define_tables(path)
    }

    pub fn named(path: &Path) -> Self {
        if patterns::is_pattern_file(path) {
            Self::Patterns(path.to_owned())
        } else {
            Self::Definitions(path.to_owned())
        }
    }

    pub fn path(&self) -> &Path {
        let (Self::Definitions(path) | Self::Patterns(path)) = self;
        path
    }

    fn load(&self, files: &dyn Files, inputs: &Inputs) -> Loaded {
        let recorder = Recorder { files, seen: Mutex::default() };
        let read = |path| recorder.read(path).map_err(|error| Problem::unreadable(path, &error));
        let mut loaded = Loaded::default();
        match self {
            Self::Definitions(path) => match read(path)
                .and_then(|it| load::definitions(&it, &Context { files: &recorder, inputs }))
            {
                Ok(definitions) => loaded.definitions = definitions,
                Err(problem) => loaded.problems.push(problem),
            },
            Self::Patterns(path) => {
                match read(path).map_err(|it| vec![it]).and_then(|it| patterns::read(&it)) {
                    Ok(sections) => loaded.sections = sections,
                    Err(problems) => loaded.problems = problems,
                }
            }
        }
        let matters = !(loaded.definitions.is_empty() && loaded.sections.is_empty());
        for (path, file) in recorder.seen.into_inner().unwrap_or_else(PoisonError::into_inner) {
            loaded.comments.extend(file.iter().filter(|_| matters).flat_map(Comment::all_in));
            loaded.depends_on.push(path);
        }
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
        self.loaded.extend(map_in_parallel(&missing, |unit| {
            (Unit::clone(unit), Arc::new(unit.load(files, inputs)))
        }));
    }

    pub fn get(&self, unit: &Unit) -> Option<&Arc<Loaded>> {
        self.loaded.get(unit)
    }

    pub fn forget(&mut self, path: &Path) {
        let is_touched = |it: &PathBuf| {
            it.as_os_str() == path.as_os_str()
                || Some(it.as_os_str()) == path.parent().map(Path::as_os_str)
        };
        self.loaded.retain(|_, loaded| !loaded.depends_on.iter().any(is_touched));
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

struct Recorder<'a> {
    files: &'a dyn Files,
    seen: Mutex<Vec<(PathBuf, Option<Arc<SourceFile>>)>>,
}

impl Recorder<'_> {
    fn record(&self, path: &Path, file: Option<&Arc<SourceFile>>) {
        self.seen
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((path.to_owned(), file.cloned()));
    }
}

impl Files for Recorder<'_> {
    fn read(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        let file = self.files.read(path);
        self.record(path, file.as_ref().ok());
        file
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        self.record(directory, None);
        self.files.list(directory)
    }
}
