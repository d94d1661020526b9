//! A project's scripts, and which of them import which.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::languages::Language;
use super::script::Script;
use crate::load::map_in_parallel;
use crate::source::{Text, directory_of, distance, normalize};

/// Where a compiler puts what it makes from the source beside them.
const BUILD_DIRECTORIES: [&str; 6] = ["dist", "build", "out", "lib", ".build", "bin"];
/// Python modules that a project's own files do not stand in for.
const PYTHON_LIBRARIES: [&str; 14] = [
    "boto3", "botocore", "os", "sys", "json", "time", "datetime", "uuid", "logging", "typing",
    "enum", "decimal", "copy", "requests",
];

pub(super) struct Program<'a> {
    scripts: &'a [Arc<Script>],
    finder: Finder<'a>,
    /// For each script, the one that each of its imports names.
    imports: Vec<Vec<(&'a Text, usize)>>,
    leads_to_requests: Vec<bool>,
}

struct Finder<'a> {
    scripts: &'a [Arc<Script>],
    /// By path without the extension; an index or `__init__` file by its directory too.
    by_stem: FxHashMap<(PathBuf, bool), usize>,
    /// Those paths by their last part.
    by_name: FxHashMap<(Text, bool), Vec<(PathBuf, usize)>>,
    packages: &'a [(Text, PathBuf)],
}

impl<'a> Program<'a> {
    /// The first `files` of the scripts are whole files.
    pub fn new(scripts: &'a [Arc<Script>], files: usize, packages: &'a [(Text, PathBuf)]) -> Self {
        let finder = Finder::new(&scripts[..files], packages);
        let imports =
            map_in_parallel(&scripts.iter().collect::<Vec<_>>(), |script: &&'a Arc<Script>| {
                script
                    .imports
                    .iter()
                    .filter_map(|name| Some((name, finder.module(script, name)?)))
                    .collect::<Vec<_>>()
            });
        let mut importers = vec![Vec::new(); scripts.len()];
        for (importer, imported) in imports.iter().enumerate() {
            imported.iter().for_each(|(_, it)| importers[*it].push(importer));
        }
        let mut leads_to_requests = vec![false; scripts.len()];
        let mut pending: Vec<_> = (0..scripts.len())
            .filter(|at| scripts[*at].may_make_requests && scripts[*at].language != Language::Other)
            .collect();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut leads_to_requests[at], true) {
                pending.extend(&importers[at]);
            }
        }
        Self { scripts, finder, imports, leads_to_requests }
    }

    pub fn scripts(&self) -> &'a [Arc<Script>] {
        self.scripts
    }

    pub fn script(&self, at: usize) -> &'a Script {
        &self.scripts[at]
    }

    pub fn leads_to_requests(&self, script: usize) -> bool {
        self.leads_to_requests[script]
    }

    pub fn imports(&self, script: usize) -> impl Iterator<Item = usize> {
        self.imports[script].iter().map(|(_, imported)| *imported)
    }

    pub fn resolve(&self, importer: usize, module: &str) -> Option<usize> {
        self.imports[importer]
            .iter()
            .find(|(name, _)| *name == module)
            .map(|(_, imported)| *imported)
    }

    pub fn file(&self, path: &Path) -> Option<usize> {
        let is_python = Language::of(path) == Some(Language::Python);
        self.finder.by_stem.get(&(stem(path), is_python)).copied()
    }

    /// The script and the function that a Lambda handler names. `directory` is where its code is
    /// said to be, which may be what a build makes; `home` is where that is said.
    pub fn handler(
        &self,
        directory: Option<&Path>,
        home: &Path,
        handler: &str,
    ) -> Option<(usize, Text)> {
        let (module, function) = handler.rsplit_once('.')?;
        let forms = [(module.to_owned(), false), (module.replace('.', "/"), true)]
            .map(|(path, is_python)| (PathBuf::from(path), is_python));
        let exact = |(path, is_python): &(PathBuf, bool)| {
            self.finder.source_of(&normalize(&directory?.join(path)), *is_python)
        };
        let only = |(path, is_python): &(PathBuf, bool)| {
            let tail: PathBuf = path
                .iter()
                .filter(|part| !BUILD_DIRECTORIES.iter().any(|it| part == it) && *part != ".")
                .collect();
            let within = directory.and_then(|it| {
                it.ancestors().take_while(|it| *it != home).find(|it| {
                    it.is_dir() && !BUILD_DIRECTORIES.iter().any(|name| it.ends_with(name))
                })
            });
            let mut named = self.finder.ending_with(&tail, *is_python).filter(|(path, _)| {
                path.starts_with(within.or(directory.and(Some(home))).unwrap_or(Path::new("")))
            });
            named.next().filter(|_| named.next().is_none()).map(|(_, script)| *script)
        };
        Some((
            forms.iter().find_map(exact).or_else(|| forms.iter().find_map(only))?,
            function.into(),
        ))
    }
}

fn stem(path: &Path) -> PathBuf {
    if Language::of(path).is_some_and(|it| it.is_javascript() || it == Language::Python) {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}

impl<'a> Finder<'a> {
    fn new(scripts: &'a [Arc<Script>], packages: &'a [(Text, PathBuf)]) -> Self {
        let mut finder = Self {
            scripts,
            by_stem: FxHashMap::default(),
            by_name: FxHashMap::default(),
            packages,
        };
        for (at, script) in scripts.iter().enumerate() {
            let (stem, is_python) = (stem(script.path()), script.language == Language::Python);
            let directory = Some(directory_of(&stem).to_owned())
                .filter(|_| stem.ends_with(if is_python { "__init__" } else { "index" }));
            for path in directory.into_iter().chain([stem]) {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into();
                finder.by_name.entry((name, is_python)).or_default().push((path.clone(), at));
                finder.by_stem.insert((path, is_python), at);
            }
        }
        finder
    }

    fn at(&self, path: &Path, is_python: bool) -> Option<usize> {
        self.by_stem.get(&(path.to_owned(), is_python)).copied()
    }

    /// The script at a path or, if that is in a build directory, the one that it is built from.
    fn source_of(&self, path: &Path, is_python: bool) -> Option<usize> {
        let built =
            || path.ancestors().find(|it| BUILD_DIRECTORIES.iter().any(|name| it.ends_with(name)));
        let source = |name: &str| {
            self.at(
                &directory_of(built()?)
                    .join(name)
                    .join(path.strip_prefix(built()?).ok()?)
                    .components()
                    .collect::<PathBuf>(),
                is_python,
            )
        };
        self.at(path, is_python).or_else(|| ["src", ""].into_iter().find_map(source))
    }

    fn ending_with<'s>(
        &'s self,
        tail: &'s Path,
        is_python: bool,
    ) -> impl Iterator<Item = &'s (PathBuf, usize)> {
        let named = self
            .by_name
            .get(&(tail.file_name().unwrap_or_default().to_string_lossy().into(), is_python));
        named.into_iter().flatten().filter(move |(path, _)| path.ends_with(tail))
    }

    /// The one nearest to a directory of the scripts whose paths end so.
    fn nearest(&self, tail: &Path, from: &Path, is_python: bool) -> Option<usize> {
        let shared = |path: &Path| {
            from.components().zip(path.components()).take_while(|(a, b)| a == b).count()
        };
        let mut ranked: Vec<_> = self
            .ending_with(tail, is_python)
            .map(|(path, script)| {
                ((std::cmp::Reverse(shared(path)), distance(from, path)), *script)
            })
            .collect();
        ranked.sort_unstable();
        match ranked.as_slice() {
            [(best, _), (next, _), ..] if best == next => None,
            _ => ranked.first().map(|(_, script)| *script),
        }
    }

    fn module(&self, importer: &Script, name: &str) -> Option<usize> {
        let here = directory_of(importer.path());
        let found = if importer.language == Language::Python {
            self.python_module(here, name)
        } else {
            self.javascript_module(here, name)
        };
        found.filter(|at| !std::ptr::eq(&*self.scripts[*at], importer))
    }

    fn python_module(&self, here: &Path, name: &str) -> Option<usize> {
        let dotted = name.trim_start_matches('.');
        let tail: PathBuf = dotted.split('.').collect();
        match name.len() - dotted.len() {
            0 if dotted.split('.').next().is_some_and(|it| PYTHON_LIBRARIES.contains(&it)) => None,
            0 if self.ending_with(&tail, true).next().is_none() => None,
            // What is not under a directory above comes from a layer, or a package beside this one.
            0 => here
                .ancestors()
                .find_map(|root| self.at(&root.join(&tail), true))
                .or_else(|| self.nearest(&tail, here, true)),
            dots => self.at(
                &here.ancestors().nth(dots - 1)?.join(tail).components().collect::<PathBuf>(),
                true,
            ),
        }
    }

    fn javascript_module(&self, here: &Path, name: &str) -> Option<usize> {
        if name.starts_with('.') {
            return self.source_of(&stem(&normalize(&here.join(name))), false);
        }
        let in_package = |(package, directory): &(Text, PathBuf)| {
            let rest = name
                .strip_prefix(package.as_str())
                .filter(|it| it.is_empty() || it.starts_with('/'))?
                .trim_start_matches('/');
            let path =
                |root| stem(&directory.join(root).join(rest).components().collect::<PathBuf>());
            Some((
                distance(here, directory),
                ["src", "", "lib"]
                    .into_iter()
                    .find_map(|root| self.source_of(&path(root), false))?,
            ))
        };
        let top = name.split('/').next().unwrap_or_default();
        let start = self.packages.partition_point(|(package, _)| package.as_str() < top);
        let packaged = self.packages[start..]
            .iter()
            .take_while(|(package, _)| package.starts_with(top))
            .filter_map(in_package)
            .min();
        // An alias such as `@/db` or `@libs/db`, a path from the project's root, or a layer.
        let aliased = || {
            let is_library = ["@aws", "@middy", "@smithy", "@types", "aws-", "node:"]
                .iter()
                .any(|it| name.starts_with(it));
            let tail = name
                .strip_prefix("/opt/")
                .map_or(name, |it| it.trim_start_matches("nodejs/"))
                .trim_start_matches(['@', '~', '#', '/']);
            (!is_library && (tail != name || name.contains('/')))
                .then(|| self.nearest(&stem(Path::new(tail)), here, false))
                .flatten()
        };
        packaged.map(|(_, script)| script).or_else(aliased)
    }
}
