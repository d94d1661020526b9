//! Loads the pieces of a project, and remembers which files each was made from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::Comment;
use super::in_code::InCode;
use crate::link::Placements;
use crate::load::code::{self, Format, Script};
use crate::load::patterns::{self, Section};
use crate::load::terraform::{self, SyntaxCache};
use crate::load::unread::{self, Sighting};
use crate::load::{self, Context, Inputs, Unchecked, map_in_parallel};
use crate::model::{Definition, Deployment, History};
use crate::source::{Files, Problem, SourceFile, Span, directory_of};
use crate::syntax::{Program, Resolutions};

/// What is loaded in one go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Unit {
    Definitions(PathBuf),
    Patterns(PathBuf),
    /// A directory of Terraform source.
    Module(PathBuf),
    Code(PathBuf),
    /// A file in a form that no loader reads, which is only searched for signs of a table.
    Unread(PathBuf),
}

#[derive(Default)]
pub(super) struct Loaded {
    pub deployments: Vec<Deployment>,
    /// The tables of all of `deployments`.
    pub definitions: Vec<Definition>,
    pub sections: Vec<Section>,
    pub script: Option<Arc<Script>>,
    /// The file, if it says how modules are found.
    pub manifest: Option<Arc<SourceFile>>,
    pub problems: Vec<Problem>,
    pub unchecked: Vec<Unchecked>,
    pub sighting: Option<Sighting>,
    /// Whether a run has shown that what looks like a table in the file is none.
    pub has_no_table: bool,
    pub comments: Vec<Comment>,
    /// The paths of other units that are part of this one.
    pub included: Vec<PathBuf>,
    pub history: Arc<History>,
    pub taken_parameters: Vec<String>,
    pub taken_variable_files: Vec<PathBuf>,
    /// Whether there is anything at the unit's path.
    pub exists: bool,
    /// The files and directories that were looked at.
    depends_on: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub(super) struct Units {
    loaded: FxHashMap<Unit, Arc<Loaded>>,
    pub syntax: SyntaxCache,
    pub resolutions: Resolutions,
    pub runs: code::Cache,
    pub stack_runs: load::in_code::Cache,
    pub in_code: Option<Arc<InCode>>,
    pub placements: Placements,
    /// The stacks that `placements` were made for.
    placed_for: Vec<Arc<Loaded>>,
}

impl Unit {
    pub fn is_candidate(path: &Path) -> bool {
        load::may_define_tables(path)
            || load::has_own_syntax(path)
            || terraform::is_of_module(path)
            || Format::of(path).is_some()
            || Program::is_manifest(path)
            || unread::is_unread_form(path)
    }

    /// The unit of a file that walking `root` finds, unless it is a test or someone else's code.
    pub fn found(path: &Path, root: &Path, files: &dyn Files) -> Option<Self> {
        let unit = Self::of_found(path, files);
        (!matches!(unit, Self::Code(_) | Self::Unread(_))
            || code::is_application_code(path.strip_prefix(root).unwrap_or(path)))
        .then_some(unit)
    }

    /// The unit of a file that nobody named. Its content counts only if its name leaves a doubt.
    pub fn of_found(path: &Path, files: &dyn Files) -> Self {
        if patterns::may_be_pattern_file(path) {
            Self::by_content(path, files)
        } else {
            Self::named(path)
        }
    }

    /// The unit of a file that may hold anything, whatever it is called.
    pub fn by_content(path: &Path, files: &dyn Files) -> Self {
        let is_large =
            path.metadata().is_ok_and(|it| it.len() > patterns::MAX_SNIFFED_BYTES as u64);
        let holds_patterns = || files.read(path).is_ok_and(|it| patterns::holds_patterns(&it));
        match Self::named(path) {
            Self::Definitions(path) if !is_large && holds_patterns() => Self::Patterns(path),
            Self::Unread(path) => Self::Definitions(path),
            unit => unit,
        }
    }

    /// The unit that a file belongs to, going by its name.
    pub fn named(path: &Path) -> Self {
        if patterns::is_pattern_file(path) {
            Self::Patterns(path.to_owned())
        } else if terraform::is_of_module(path) {
            Self::Module(directory_of(path).to_owned())
        } else if Format::of(path).is_some() {
            Self::Code(path.to_owned())
        } else if unread::is_unread_form(path) && !load::has_own_syntax(path) {
            Self::Unread(path.to_owned())
        } else {
            Self::Definitions(path.to_owned())
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Definitions(path)
            | Self::Patterns(path)
            | Self::Module(path)
            | Self::Unread(path)
            | Self::Code(path) => path,
        }
    }

    fn load(&self, context: Context<'_>) -> Loaded {
        let mut loaded = Loaded::default();
        match self {
            Self::Definitions(path)
                if !load::may_define_tables(path)
                    && path.extension().is_none_or(|it| it != "md")
                    && let Some(file) = context
                        .read(path)
                        .ok()
                        .filter(|it| terraform::looks_like_source(it.text())) =>
            {
                loaded.add_module(terraform::lone_file(file, &context));
            }
            Self::Definitions(path) => {
                if let Err(problem) =
                    context.read(path).and_then(|file| loaded.add_document(&file, &context))
                {
                    loaded.problems.push(problem);
                }
            }
            Self::Unread(path) => _ = context.read(path),
            Self::Code(path) => {
                let file = context.read(path).map_err(|problem| loaded.problems.push(problem));
                let file = file.ok().zip(Format::of(path));
                loaded.script =
                    file.and_then(|(file, format)| Script::of_file(&file, format)).map(Arc::new);
            }
            Self::Patterns(path) => {
                match context.read(path).map_err(|it| vec![it]).and_then(|it| patterns::read(&it)) {
                    Ok(sections) => loaded.sections = sections,
                    Err(problems) => loaded.problems = problems,
                }
            }
            Self::Module(directory) => {
                loaded.add_module(terraform::root_module(directory, &context))
            }
        }
        let seen = context.finish();
        loaded.unchecked = seen.unchecked;
        loaded.taken_variable_files = seen.taken_variable_files;
        if loaded.definitions.is_empty() && loaded.unchecked.is_empty() {
            let own = seen.files.first().filter(|it| it.path() == self.path());
            loaded.sighting = own.and_then(Sighting::first_in);
        }
        let has_code = loaded.script.as_ref().is_some_and(|it| it.is_read)
            || loaded
                .deployments
                .iter()
                .any(|it| !it.functions.is_empty() || !it.children.is_empty());
        if has_code
            || loaded.sighting.is_some()
            || !loaded.unchecked.is_empty()
            || !(loaded.definitions.is_empty() && loaded.sections.is_empty())
        {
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
        loaded.taken_parameters = seen.taken_parameters;
        loaded.exists = !seen.files.is_empty();
        loaded.depends_on =
            seen.files.iter().map(|file| file.path().to_owned()).chain(seen.other_paths).collect();
        loaded
    }
}

impl Loaded {
    fn add_module(&mut self, (deployment, problems): (Deployment, Vec<Problem>)) {
        (self.definitions, self.problems) = (deployment.tables.clone(), problems);
        self.deployments.push(deployment);
    }

    fn add_document(
        &mut self,
        file: &Arc<SourceFile>,
        context: &Context<'_>,
    ) -> Result<(), Problem> {
        self.manifest = Program::is_manifest(file.path()).then(|| Arc::clone(file));
        self.deployments = load::deployments(file, context)?;
        self.definitions =
            self.deployments.iter().flat_map(Deployment::all_tables).cloned().collect();
        if self.deployments.is_empty() && code::has_tasks(file.text()) {
            self.script = Script::of_file(file, Format::States).map(Arc::new);
        }
        Ok(())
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
            let start = std::time::Instant::now();
            let loaded = load::catch_panic(|| unit.load(Context::new(files, inputs, &self.syntax)))
                .unwrap_or_else(|panic| Loaded {
                    problems: vec![panic.problem_at(&Span::of_path(unit.path()))],
                    depends_on: files
                        .list(unit.path())
                        .into_iter()
                        .chain([unit.path().to_owned()])
                        .collect(),
                    ..Loaded::default()
                });
            log::debug!("{} took {:.1?}", unit.path().display(), start.elapsed());
            (Unit::clone(unit), Arc::new(loaded))
        };
        let loaded = map_in_parallel(&missing, load);
        self.loaded.extend(loaded);
    }

    pub fn get(&self, unit: &Unit) -> Option<&Arc<Loaded>> {
        self.loaded.get(unit)
    }

    /// Forgets which tables the requests go to, unless these units have the same stacks as before.
    pub fn set_stacks<'a>(&mut self, units: impl Iterator<Item = &'a Arc<Loaded>>) {
        let stacks: Vec<_> = units.filter(|it| !it.deployments.is_empty()).cloned().collect();
        if !stacks.iter().map(Arc::as_ptr).eq(self.placed_for.iter().map(Arc::as_ptr)) {
            (self.placed_for, self.placements) = (stacks, Placements::default());
        }
    }

    /// Tells whether any unit depended on one of the paths.
    pub fn forget(&mut self, paths: &[&Path]) -> bool {
        let (before, touched) = (
            self.loaded.len(),
            paths.iter().map(|path| path.as_os_str()).collect::<FxHashSet<_>>(),
        );
        let is_touched =
            |paths: &[PathBuf]| paths.iter().any(|it| touched.contains(it.as_os_str()));
        self.loaded.retain(|_, loaded| !is_touched(&loaded.depends_on));
        let in_code = self.in_code.take_if(|it| is_touched(&it.depends_on));
        paths.iter().for_each(|path| self.syntax.forget(path));
        self.loaded.len() < before || in_code.is_some()
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &PathBuf> {
        let in_code = self.in_code.iter().flat_map(|it| &it.depends_on);
        self.loaded.values().flat_map(|loaded| &loaded.depends_on).chain(in_code)
    }
}
