//! What the runs so far have covered, from which the next entry points are chosen.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::{Entry, Outcome, Roots, Site};
use crate::syntax::ModuleId;

#[derive(Default)]
pub struct Coverage {
    loaded: FxHashSet<ModuleId>,
    /// For each module, the functions in it that were run.
    entered: FxHashMap<ModuleId, FxHashSet<Site>>,
    reached: FxHashSet<Site>,
}

impl Coverage {
    pub fn add(&mut self, outcome: &Outcome) {
        for function in &outcome.entered {
            self.entered.entry(function.module).or_default().insert(*function);
        }
        self.loaded.extend(&outcome.loaded);
        self.reached.extend(&outcome.reached);
    }

    pub fn has_loaded(&self, module: ModuleId) -> bool {
        self.loaded.contains(&module)
    }

    pub fn has_run(&self, function: Site) -> bool {
        self.entered.get(&function.module).is_some_and(|it| it.contains(&function))
    }

    /// Only a watched call can be reached.
    pub fn has_reached(&self, call: Site) -> bool {
        self.reached.contains(&call)
    }

    /// The entry with those of a module's functions that have not been run.
    pub fn rest_of(&self, module: ModuleId) -> Entry {
        let mut done: Vec<_> = self.entered.get(&module).into_iter().flatten().copied().collect();
        done.sort_unstable();
        Entry { module, roots: Roots::AllBut(done) }
    }
}
