//! The graph of imports, read from the imported end.

use crate::syntax::{ModuleId, Program};

/// For each module, those that import it.
pub struct Importers(Vec<Vec<ModuleId>>);

impl Importers {
    pub fn new(program: &Program<'_>) -> Self {
        let mut importers: Vec<_> = program.ids().map(|_| Vec::new()).collect();
        program
            .ids()
            .for_each(|id| program.imports(id).for_each(|it| importers[it.index()].push(id)));
        Self(importers)
    }

    pub fn direct(&self, module: ModuleId) -> &[ModuleId] {
        &self.0[module.index()]
    }

    /// Some modules, and all that import one of them through any others.
    pub fn of(
        &self,
        modules: impl IntoIterator<Item = ModuleId>,
    ) -> indexmap::IndexSet<ModuleId, rustc_hash::FxBuildHasher> {
        let (mut found, mut next): (indexmap::IndexSet<_, _>, _) =
            (modules.into_iter().collect(), 0);
        while let Some(&module) = found.get_index(next) {
            found.extend(&self.0[module.index()]);
            next += 1;
        }
        found
    }
}

/// The relevant modules, each in a later wave than those that import it, unless they are in a cycle.
pub fn waves(program: &Program<'_>, relevant: &[bool]) -> Vec<Vec<ModuleId>> {
    let imports = |module| program.imports(module).filter(|it: &ModuleId| relevant[it.index()]);
    let (mut order, mut is_seen) = (Vec::new(), vec![false; relevant.len()]);
    let mut pending: Vec<_> =
        program.ids().filter(|it| relevant[it.index()]).map(|it| (it, false)).collect();
    while let Some((module, is_done)) = pending.pop() {
        if is_done {
            order.push(module);
        } else if !std::mem::replace(&mut is_seen[module.index()], true) {
            pending.push((module, true));
            pending.extend(imports(module).map(|it| (it, false)));
        }
    }
    let (mut waves, mut wave_of) = (Vec::<Vec<_>>::new(), vec![0; relevant.len()]);
    for module in order.into_iter().rev() {
        let wave = wave_of[module.index()];
        imports(module).for_each(|it| wave_of[it.index()] = wave_of[it.index()].max(wave + 1));
        waves.resize(waves.len().max(wave + 1), Vec::new());
        waves[wave].push(module);
    }
    waves
}
