//! A project's modules, and which of them import which.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Language, Module, Paths, javascript, python};
use crate::source::{SourceFile, Text};

/// Below this many modules, starting threads takes longer than the work.
const MODULES_PER_THREAD: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);

pub struct Program<'a> {
    modules: &'a [Arc<Module>],
    pub paths: Paths,
    /// For each module, the one that each of its imports names.
    imports: Vec<Vec<(&'a Text, ModuleId)>>,
}

impl ModuleId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'a> Program<'a> {
    /// Whether a file says how modules are found.
    pub fn is_manifest(file: &SourceFile) -> bool {
        javascript::is_manifest(file.path())
    }

    pub fn new(modules: &'a [Arc<Module>], manifests: &[Arc<SourceFile>]) -> Self {
        let paths = Paths::new(modules);
        let packages = javascript::Resolver::new(modules, manifests);
        let imports_of = |(at, module): (usize, &'a Arc<Module>)| {
            let resolve = |name: &'a Text| {
                let found = match module.language {
                    Language::Python => python::resolve(&paths, module.path(), name),
                    _ => packages.resolve(&paths, module.path(), name),
                };
                Some((name, found.filter(|it| it.index() != at)?))
            };
            module.imports.iter().filter_map(resolve).collect()
        };
        let imports = if modules.len() < MODULES_PER_THREAD {
            modules.iter().enumerate().map(imports_of).collect()
        } else {
            modules
                .par_iter()
                .enumerate()
                .with_min_len(MODULES_PER_THREAD)
                .map(imports_of)
                .collect()
        };
        Self { modules, paths, imports }
    }

    pub fn ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len()).map(ModuleId::new)
    }

    pub fn module(&self, id: ModuleId) -> &'a Arc<Module> {
        &self.modules[id.index()]
    }

    pub fn imports(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.imports[id.index()].iter().map(|(_, imported)| *imported)
    }

    pub fn resolve(&self, importer: ModuleId, name: &str) -> Option<ModuleId> {
        let imports = &self.imports[importer.index()];
        imports.iter().find(|(known, _)| *known == name).map(|(_, imported)| *imported)
    }
}
