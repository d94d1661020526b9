//! A project's modules as one framework sees them, and the runs that it asks for.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::{Entry, Library, Site, World};
use crate::load::code::{self, Importers, Remembered};
use crate::load::{Context, catch_panic};
use crate::source::{Problem, Text};
use crate::syntax::{Module, ModuleId, Program};

/// The runs of each framework, by its position and by what its libraries were given.
#[derive(Clone, Default)]
pub struct Cache(FxHashMap<(usize, Text), code::Cache>);

pub(super) struct Sources<'a> {
    pub program: &'a Program<'a>,
    pub context: &'a Context<'a>,
    /// The modules that the framework claims.
    pub claimed: Vec<ModuleId>,
    pub problems: Vec<Problem>,
    /// The calls of which each run says whether it made them.
    pub watched: FxHashSet<Site>,
    importers: Importers,
    relevant: Vec<bool>,
    framework: usize,
    earlier: &'a Cache,
    done: FxHashMap<Text, Vec<(Entry, Arc<Remembered>)>>,
}

impl<'a> Sources<'a> {
    pub fn new(
        program: &'a Program<'a>,
        framework: usize,
        claims: fn(&Module) -> bool,
        context: &'a Context<'a>,
        earlier: &'a Cache,
    ) -> Self {
        let claimed: Vec<_> = program.ids().filter(|it| claims(program.module(*it))).collect();
        let importers = Importers::new(program);
        let relevant = marked(program, &importers, claimed.iter().copied());
        let (problems, watched, done) = Default::default();
        Self {
            program,
            context,
            claimed,
            problems,
            watched,
            importers,
            relevant,
            framework,
            earlier,
            done,
        }
    }

    /// Some modules and all that import them, each in a later wave than its importers.
    pub fn waves(&self, modules: impl IntoIterator<Item = ModuleId>) -> Vec<Vec<ModuleId>> {
        code::waves(self.program, &marked(self.program, &self.importers, modules))
    }

    /// Runs an entry point, unless an earlier run still holds. `given` is the text of whatever
    /// the libraries were made from, other than modules. `None` if the run failed.
    pub fn run(
        &mut self,
        entry: Entry,
        libraries: &[&dyn Library],
        given: &str,
    ) -> Option<Arc<Remembered>> {
        let (watched, empty) = (&self.watched, code::Cache::default());
        let world = World { program: self.program, libraries, relevant: &self.relevant, watched };
        let cache = self.earlier.0.get(&(self.framework, given.into())).unwrap_or(&empty);
        match catch_panic(|| cache.run(world, &entry)) {
            Ok(known) => {
                self.done.entry(given.into()).or_default().push((entry, Arc::clone(&known)));
                Some(known)
            }
            Err(panic) => {
                let span = self.program.module(entry.module).span.first_line();
                self.problems.push(panic.problem_at(&span));
                None
            }
        }
    }

    pub fn finish(mut self, cache: &mut Cache) -> Vec<Problem> {
        let inputs = self.done.values().flatten().flat_map(|(_, it)| it.inputs());
        inputs.for_each(|it| self.relevant[it.index()] = true);
        let used = self.program.ids().filter(|it| self.relevant[it.index()]);
        used.for_each(|it| self.context.depend_on(self.program.module(it).span.file()));
        for (given, outcomes) in self.done {
            cache.0.entry((self.framework, given)).or_default().keep_outcomes(outcomes);
        }
        self.problems
    }
}

/// For each module, whether it is one of some or imports one.
fn marked(
    program: &Program<'_>,
    importers: &Importers,
    modules: impl IntoIterator<Item = ModuleId>,
) -> Vec<bool> {
    let found = importers.of(modules);
    program.ids().map(|it| found.contains(&it)).collect()
}
