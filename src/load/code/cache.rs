//! Remembers what each entry point did, so that an edit runs again only those that it bears on.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Script;
use crate::interpret::{self, Entry, Outcome, World};
use crate::syntax::{Imports, Module, ModuleId};

#[derive(Clone, Default)]
pub struct Cache {
    outcomes: FxHashMap<Entry, Arc<Remembered>>,
    /// The scripts of inline code, by the address of their modules.
    inline: FxHashMap<usize, Arc<Script>>,
}

pub struct Remembered {
    pub outcome: Outcome,
    /// The modules that the run loaded or could have loaded next.
    inputs: Vec<Input>,
}

struct Input {
    id: ModuleId,
    module: Arc<Module>,
    imports: Imports,
    is_relevant: bool,
}

fn inputs<'a>(world: World<'a>, loaded: &'a [ModuleId]) -> impl Iterator<Item = ModuleId> {
    let mut seen = FxHashSet::default();
    loaded
        .iter()
        .flat_map(move |it| std::iter::once(*it).chain(world.program.imports(*it)))
        .filter(move |it| seen.insert(*it))
}

impl Remembered {
    pub fn inputs(&self) -> impl Iterator<Item = ModuleId> {
        self.inputs.iter().map(|it| it.id)
    }

    fn holds_in(&self, world: World<'_>) -> bool {
        let is_same_list = |a: &Imports, b: &Imports| Arc::ptr_eq(a, b) || a == b;
        let is_same = |it: &Input| {
            world.relevant.get(it.id.index()) == Some(&it.is_relevant)
                && Arc::ptr_eq(world.program.module(it.id), &it.module)
                && is_same_list(world.program.named_imports(it.id), &it.imports)
        };
        self.inputs.iter().all(is_same) && self.outcome.has_same_implementations(world)
    }
}

impl Cache {
    pub fn run(&self, world: World<'_>, entry: &Entry) -> Arc<Remembered> {
        if let Some(known) = self.outcomes.get(entry).filter(|it| it.holds_in(world)) {
            return Arc::clone(known);
        }
        let start = std::time::Instant::now();
        let outcome = interpret::run(world, entry);
        log::debug!(
            "running {} took {:.1?}",
            world.program.module(entry.module).path().display(),
            start.elapsed()
        );
        let input = |id: ModuleId| Input {
            id,
            module: Arc::clone(world.program.module(id)),
            imports: Arc::clone(world.program.named_imports(id)),
            is_relevant: world.relevant[id.index()],
        };
        let inputs = inputs(world, &outcome.loaded).map(input).collect();
        Arc::new(Remembered { outcome, inputs })
    }

    pub fn keep_outcomes(&mut self, outcomes: impl IntoIterator<Item = (Entry, Arc<Remembered>)>) {
        self.outcomes = outcomes.into_iter().collect();
    }

    pub(super) fn add_outcomes(&mut self, outcomes: Vec<(Entry, Arc<Remembered>)>) {
        self.outcomes.extend(outcomes);
    }

    pub(super) fn script_of(&self, module: &Arc<Module>) -> Arc<Script> {
        let known = self.inline.get(&Arc::as_ptr(module).addr()).cloned();
        known.unwrap_or_else(|| Arc::new(Script::new(Arc::clone(module), true)))
    }

    pub(super) fn keep_scripts(&mut self, inline: &[Arc<Script>]) {
        self.inline =
            inline.iter().map(|it| (Arc::as_ptr(&it.module).addr(), Arc::clone(it))).collect();
    }
}
