//! Finds modules by their paths.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Language, Module, ModuleId};
use crate::source::{directory_of, distance};

/// Where a compiler puts what it makes from the source beside them.
pub const BUILD_DIRECTORIES: [&str; 6] = ["dist", "build", "out", "lib", ".build", "bin"];

type Lookup<T> = FxHashMap<Language, FxHashMap<Box<OsStr>, T>>;

/// Each path goes without its extension, and a file that stands for its directory has that path too.
#[derive(Default)]
pub struct Paths {
    /// By language and by the last part of the path.
    by_name: Lookup<Vec<(PathBuf, ModuleId)>>,
    by_stem: Lookup<ModuleId>,
}

impl Paths {
    pub(super) fn new(modules: &[Arc<Module>]) -> Self {
        let mut paths = Self::default();
        for (at, module) in modules.iter().enumerate().filter(|(_, it)| it.is_file()) {
            let (stem, family) = (Self::stem(module.path()), module.language.family());
            let directory =
                stem.ends_with(family.index_stem()).then(|| directory_of(&stem).to_owned());
            for path in directory.into_iter().chain([stem]) {
                paths
                    .by_stem
                    .entry(family)
                    .or_default()
                    .insert(path.as_os_str().into(), ModuleId::new(at));
                let name = path.file_name().unwrap_or_default().into();
                let named = paths.by_name.entry(family).or_default().entry(name).or_default();
                named.push((path, ModuleId::new(at)));
            }
        }
        paths
    }

    pub(super) fn stem(path: &Path) -> PathBuf {
        if Language::of(path).is_some() { path.with_extension("") } else { path.to_owned() }
    }

    pub fn file(&self, path: &Path) -> Option<ModuleId> {
        self.at(
            &Self::stem(path),
            Language::of(path).map_or(Language::JavaScript, Language::family),
        )
    }

    pub(super) fn at(&self, stem: &Path, family: Language) -> Option<ModuleId> {
        self.by_stem.get(&family)?.get(stem.components().as_path().as_os_str()).copied()
    }

    /// The module at a path or, if that is in a build directory, the one that it is built from.
    pub fn source_of(&self, stem: &Path, family: Language) -> Option<ModuleId> {
        let built =
            || stem.ancestors().find(|it| BUILD_DIRECTORIES.iter().any(|name| it.ends_with(name)));
        let source = |root: &str| {
            let inside = stem.strip_prefix(built()?).ok()?;
            self.at(&directory_of(built()?).join(root).join(inside), family)
        };
        self.at(stem, family).or_else(|| ["src", ""].into_iter().find_map(source))
    }

    pub fn ending_with<'a>(
        &'a self,
        tail: &'a Path,
        family: Language,
    ) -> impl Iterator<Item = &'a (PathBuf, ModuleId)> {
        let named = self.by_name.get(&family).and_then(|it| it.get(tail.file_name()?));
        named.into_iter().flatten().filter(move |(path, _)| path.ends_with(tail))
    }

    /// Of the modules whose paths end so, the one that is nearest to a directory, if one is.
    pub(super) fn nearest(&self, tail: &Path, from: &Path, family: Language) -> Option<ModuleId> {
        let shared = |path: &Path| {
            from.components().zip(path.components()).take_while(|(a, b)| a == b).count()
        };
        let mut ranked: Vec<_> = self
            .ending_with(tail, family)
            .map(|(path, module)| ((Reverse(shared(path)), distance(from, path)), *module))
            .collect();
        ranked.sort_unstable();
        match ranked.as_slice() {
            [(best, _), (next, _), ..] if best == next => None,
            _ => ranked.first().map(|(_, module)| *module),
        }
    }
}
