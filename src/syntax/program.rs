//! A project's modules, and which of them import which.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Language, Module, Packages, Paths, go, javascript, python};
use crate::source::{SourceFile, Text, map_in_parallel};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u32);

pub struct Program<'a> {
    modules: &'a [Arc<Module>],
    pub paths: Paths,
    pub packages: Packages<'a>,
    imports: Vec<Imports>,
}

/// The module that each of a module's imports names. Go and Java find theirs by the names in them, so
/// there the keys are only numbers.
pub type Imports = Arc<IndexMap<Text, ModuleId, FxBuildHasher>>;

/// What the imports of the last program named. That holds until a module's own imports change, or
/// the paths of the modules, or a manifest.
#[derive(Clone, Default)]
pub struct Resolutions {
    modules: Vec<(Arc<Module>, Imports)>,
    manifests: Vec<Arc<SourceFile>>,
}

impl Resolutions {
    fn hold_for(&self, modules: &[Arc<Module>], manifests: &[Arc<SourceFile>]) -> bool {
        fn place((at, it): (usize, &Arc<Module>)) -> Option<(usize, &OsStr)> {
            (it.is_file() && Language::of(it.path()).is_some()).then(|| (at, it.path().as_os_str()))
        }
        let earlier = self.modules.iter().map(|(it, _)| it).enumerate().filter_map(place);
        self.manifests.iter().map(Arc::as_ptr).eq(manifests.iter().map(Arc::as_ptr))
            && earlier.eq(modules.iter().enumerate().filter_map(place))
    }

    fn of(&self, at: usize, module: &Arc<Module>) -> Option<Imports> {
        let (old, imports) = self.modules.get(at)?;
        let is_alike = || old.path() == module.path() && old.imports == module.imports;
        (Arc::ptr_eq(old, module) || is_alike()).then(|| Arc::clone(imports))
    }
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
    pub fn is_manifest(path: &Path) -> bool {
        javascript::is_manifest(path) || go::is_manifest(path)
    }

    pub fn new(
        modules: &'a [Arc<Module>],
        manifests: &[Arc<SourceFile>],
        known: &mut Resolutions,
    ) -> Self {
        if !known.hold_for(modules, manifests) {
            *known = Resolutions { modules: Vec::new(), manifests: manifests.to_vec() };
        }
        let paths = Paths::new(modules);
        let resolver = LazyLock::new(|| javascript::Resolver::new(modules, manifests));
        let typed: Vec<_> = modules.iter().filter(|it| it.language.is_typed()).collect();
        map_in_parallel(&typed, |it| _ = it.names());
        let packages = Packages::new(modules, manifests);
        // What one file of a package declares decides what the others use.
        let mut pairs = known.modules.iter().zip(modules);
        let has_same_names = pairs
            .all(|((old, _), new)| Arc::ptr_eq(old, new) || old.names().offers_same(new.names()));
        let imports_of = |&(at, module): &(usize, &'a Arc<Module>)| {
            if module.language.is_typed() {
                let is_same = has_same_names
                    && known.modules.get(at).is_some_and(|it| Arc::ptr_eq(&it.0, module));
                let numbered = |it: ModuleId| (smol_str::format_smolstr!("{}", it.0), it);
                let used = || {
                    Arc::new(
                        packages.used_by(ModuleId::new(at)).into_iter().map(numbered).collect(),
                    )
                };
                return known.of(at, module).filter(|_| is_same).unwrap_or_else(used);
            }
            let resolve = |name: &'a Text| {
                let found = match module.language {
                    Language::Python => python::resolve(&paths, module.path(), name),
                    _ => resolver.resolve(&paths, module.path(), name),
                };
                Some((name.clone(), found.filter(|it| it.index() != at)?))
            };
            let resolved = || Arc::new(module.imports.iter().filter_map(resolve).collect());
            known.of(at, module).unwrap_or_else(resolved)
        };
        let imports: Vec<Imports> =
            map_in_parallel(&Vec::from_iter(modules.iter().enumerate()), imports_of);
        known.modules = modules.iter().cloned().zip(imports.iter().cloned()).collect();
        Self { modules, paths, packages, imports }
    }

    pub fn ids(&self) -> impl Iterator<Item = ModuleId> + use<> {
        (0..self.modules.len()).map(ModuleId::new)
    }

    pub fn module(&self, id: ModuleId) -> &'a Arc<Module> {
        &self.modules[id.index()]
    }

    pub fn imports(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.imports[id.index()].values().copied()
    }

    pub fn named_imports(&self, id: ModuleId) -> &Imports {
        &self.imports[id.index()]
    }

    pub fn resolve(&self, importer: ModuleId, name: &str) -> Option<ModuleId> {
        self.imports[importer.index()].get(name).copied()
    }
}
