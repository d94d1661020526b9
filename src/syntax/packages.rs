//! Finds the file that declares a name, in the languages whose packages are made of several files.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Language, Module, ModuleId, go};
use crate::source::{SourceFile, Text, directory_of, distance};

/// What a file declares and uses, found without parsing it.
#[derive(Default)]
pub struct Names {
    /// In Java, its package.
    pub(super) package: Text,
    /// Those at its top. A Go method is `Type.Method`, and its file also declares `Type.`.
    pub(super) declared: Vec<Text>,
    /// Each name that it may take from another file, with the position of the import that leads there.
    pub(super) used: Vec<(Option<usize>, Text)>,
    /// Each type, after a trait of it: a supertype in Java, and a method in Go.
    pub(super) traits: Vec<(Text, Text)>,
}

impl Names {
    pub(super) fn offers_same(&self, other: &Self) -> bool {
        (&self.package, &self.declared, &self.traits)
            == (&other.package, &other.declared, &other.traits)
    }
}

/// A package, by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackageId(usize);

#[derive(Default)]
pub struct Packages<'a> {
    modules: &'a [Arc<Module>],
    members: Vec<FxHashMap<&'a str, Vec<ModuleId>>>,
    /// The packages that an import may name, each with a file of it.
    by_path: FxHashMap<Text, Vec<(PackageId, ModuleId)>>,
    of_module: FxHashMap<ModuleId, PackageId>,
    /// The Go files with a `main`.
    pub mains: Vec<ModuleId>,
    by_trait: FxHashMap<(Language, &'a str), Vec<(ModuleId, &'a Text)>>,
}

impl<'a> Packages<'a> {
    pub(super) fn new(modules: &'a [Arc<Module>], manifests: &[Arc<SourceFile>]) -> Self {
        let roots = go::module_roots(manifests);
        let (mut packages, mut known) = (Self { modules, ..Self::default() }, FxHashMap::default());
        for (at, module) in modules.iter().enumerate().filter(|(_, it)| it.language.is_typed()) {
            let (id, names, is_go) =
                (ModuleId::new(at), module.names(), module.language == Language::Go);
            let directory = directory_of(module.path());
            let key = if is_go { directory.as_os_str() } else { names.package.as_str().as_ref() };
            let package = *known.entry(key).or_insert_with(|| {
                let package = PackageId(packages.members.len());
                packages.members.push(FxHashMap::default());
                let path = match is_go {
                    true => go::import_path(&roots, directory),
                    false => Some(names.package.clone()),
                };
                if let Some(path) = path {
                    packages.by_path.entry(path).or_default().push((package, id));
                }
                package
            });
            packages.of_module.insert(id, package);
            packages
                .mains
                .extend((is_go && names.declared.iter().any(|it| it == "main")).then_some(id));
            for name in &names.declared {
                packages.members[package.0].entry(name).or_default().push(id);
            }
            for (own, name) in &names.traits {
                packages.by_trait.entry((module.language, own)).or_default().push((id, name));
            }
        }
        packages
    }

    pub fn of(&self, module: ModuleId) -> Option<PackageId> {
        self.of_module.get(&module).copied()
    }

    pub fn named(&self, path: &str, from: ModuleId) -> Option<PackageId> {
        self.nearest(self.by_path.get(path)?, from, |it| it.1).map(|it| it.0)
    }

    pub fn find(&self, package: PackageId, name: &str, from: ModuleId) -> Option<ModuleId> {
        self.nearest(self.declaring(package, name), from, |it| it)
    }

    /// The file of a Java class, and the part of its qualified name from that file's class on.
    pub fn class<'n>(&self, qualified: &'n str, from: ModuleId) -> Option<(ModuleId, &'n str)> {
        qualified.rmatch_indices('.').take(4).find_map(|(at, _)| {
            let (package, rest) = (self.named(&qualified[..at], from)?, &qualified[at + 1..]);
            Some((self.find(package, rest.split('.').next()?, from)?, rest))
        })
    }

    /// The file of a Java class at the top of its package that is nearest to a directory, and its simple name.
    pub fn class_near<'n>(
        &self,
        qualified: &'n str,
        directory: &Path,
    ) -> Option<(ModuleId, &'n str)> {
        let (package, name) = qualified.rsplit_once('.').unwrap_or(("", qualified));
        let files = self.declaring(self.by_path.get(package)?.first()?.0, name).iter().copied();
        // What is deployed is often a file in the build directory beside the source.
        let shared = |it: &ModuleId| {
            directory
                .iter()
                .zip(self.modules[it.index()].path())
                .take_while(|(a, b)| a == b)
                .count()
        };
        Some((files.max_by_key(shared)?, name))
    }

    /// The Java classes with a supertype, or the Go types with a method.
    pub fn with_trait<'s>(
        &'s self,
        language: Language,
        name: &'s str,
    ) -> &'s [(ModuleId, &'s Text)] {
        self.by_trait.get(&(language, name)).map_or(&[], Vec::as_slice)
    }

    pub fn declaring(&self, package: PackageId, name: &str) -> &[ModuleId] {
        self.members[package.0].get(name).map_or(&[], Vec::as_slice)
    }

    /// Projects in one repository may use the same names.
    fn nearest<T: Copy>(
        &self,
        candidates: &[T],
        from: ModuleId,
        module: impl Fn(T) -> ModuleId,
    ) -> Option<T> {
        let path = |it: ModuleId| -> &Path { self.modules[it.index()].path() };
        match candidates {
            [only] => Some(*only),
            _ => {
                candidates.iter().copied().min_by_key(|it| distance(path(from), path(module(*it))))
            }
        }
    }

    /// The files that a file may lead to.
    pub(super) fn used_by(&self, id: ModuleId) -> Vec<ModuleId> {
        let module = &self.modules[id.index()];
        let (names, mut used) = (module.names(), Vec::new());
        let imported: Vec<_> = module.imports.iter().map(|it| self.named(it, id)).collect();
        let mut open = Vec::from_iter(self.of(id));
        if module.language == Language::Java {
            open.extend(imported.iter().flatten());
            used.extend(module.imports.iter().filter_map(|it| Some(self.class(it, id)?.0)));
            // Whoever uses an interface may be given any class that implements it.
            let heirs = names.declared.iter().flat_map(|it| self.with_trait(Language::Java, it));
            used.extend(heirs.map(|it| it.0).filter(|it| self.may_see(*it, id)));
        }
        for (import, name) in &names.used {
            let packages = match import {
                Some(at) => imported.get(*at).map_or(&[][..], Option::as_slice),
                None => &open,
            };
            let mut found = packages.iter().filter_map(|it| Some((*it, self.find(*it, name, id)?)));
            if let Some((package, declaring)) = found.next() {
                used.push(declaring);
                if module.language == Language::Go {
                    used.extend(self.declaring(package, &smol_str::format_smolstr!("{name}.")));
                }
            }
        }
        used.sort_unstable();
        used.dedup();
        used.retain(|it| *it != id);
        used
    }

    /// Whether one Java file is in another's package, or imports from it.
    pub fn may_see(&self, user: ModuleId, used: ModuleId) -> bool {
        let package = self.modules[used.index()].names().package.as_str();
        self.of(user) == self.of(used)
            || self.modules[user.index()].imports.iter().any(|it| it.starts_with(package))
    }
}
