//! The modules that a root module can call: local ones, installed ones, and the registry's table.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use elsa::FrozenMap;
use rustc_hash::FxHashMap;

use super::instance::Instance;
use super::module::{File, INSTALLED_DIRECTORY, Module};
use super::syntax::Block;
use crate::load::Context;
use crate::source::{Node, Problem, Text, normalize, parse_json};

const REGISTRY_SOURCES: [&str; 2] = [
    "terraform-aws-modules/dynamodb-table/aws",
    "terraform-aws-modules/terraform-aws-dynamodb-table",
];
const MAX_MODULE_DEPTH: usize = 32;

pub(super) struct Modules<'a> {
    /// Of the root module.
    pub directory: &'a Path,
    pub context: &'a Context<'a>,
    pub problems: RefCell<Vec<Problem>>,
    read: FrozenMap<PathBuf, Box<Module>>,
    directories: RefCell<Vec<PathBuf>>,
    leads_to_tables: RefCell<FxHashMap<PathBuf, bool>>,
    /// The directory of each installed module, by the names of the calls that lead to it.
    installed: OnceCell<FxHashMap<Text, PathBuf>>,
}

impl<'a> Modules<'a> {
    pub fn new(directory: &'a Path, context: &'a Context<'a>) -> Self {
        Self {
            directory,
            context,
            problems: RefCell::default(),
            read: FrozenMap::new(),
            directories: RefCell::default(),
            leads_to_tables: RefCell::default(),
            installed: OnceCell::new(),
        }
    }

    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// Whether a file that was parsed so far is not valid.
    pub fn has_broken_file(&self) -> bool {
        let directories = self.directories.borrow().clone();
        directories.iter().flat_map(|it| &self.get(it).files).any(|it| it.is_broken())
    }

    pub fn get(&self, directory: &Path) -> &Module {
        self.read.get(directory).unwrap_or_else(|| {
            let module = Module::read(directory, self.context, &mut self.problems.borrow_mut());
            self.directories.borrow_mut().push(directory.to_owned());
            self.read.insert(directory.to_owned(), Box::new(module))
        })
    }

    /// A Terragrunt configuration, by its path from the root.
    pub fn file(&self, path: &str) -> Option<&Module> {
        let path = self.context.within(self.directory, path)?;
        self.read.get(&path).or_else(|| {
            let module = Module::of_file(self.context.read_if_there(&path).ok()?);
            Some(self.read.insert(path, Box::new(module)))
        })
    }

    /// The module that a call brings in, if it can be had and is not one of its own callers.
    pub fn callee(&self, caller: &Instance<'_>, block: &Block) -> Option<&Module> {
        let source = block.body.attribute("source")?.as_word()?;
        let installed = || {
            let mut names: Vec<_> = std::iter::once(block)
                .chain(caller.calls().map(|call| &call.block))
                .map(|it| it.label(0))
                .collect();
            names.reverse();
            Some(self.get(self.installed().get(names.join(".").as_str())?))
                .filter(|module| !module.files.is_empty())
        };
        let module = match local_directory(caller.contents.module, source) {
            Some(directory) => self.get(&directory),
            None => {
                installed().or_else(|| is_registry_table(source).then(Module::registry_table))?
            }
        };
        if caller.calls().count() >= MAX_MODULE_DEPTH {
            self.report(Problem::new(
                format!("modules are nested deeper than the limit of {MAX_MODULE_DEPTH}"),
                block.span(),
            ));
            return None;
        }
        Some(module).filter(|it| !caller.is_within(&it.directory))
    }

    pub fn is_circular(&self, caller: &Instance<'_>, block: &Block) -> bool {
        let source = block.body.attribute("source").and_then(|it| it.as_word());
        let directory = source.and_then(|it| local_directory(caller.contents.module, it));
        directory.is_some_and(|it| caller.is_within(&it))
    }

    /// Whether a file may call a module that defines tables, judged from its text alone.
    pub fn may_call_tables(&self, module: &Module, file: &File) -> bool {
        self.may_call_tables_at(module, file, 0)
    }

    pub fn may_have_tables(&self, module: &Module) -> bool {
        self.may_have_tables_at(module, 0)
    }

    fn may_call_tables_at(&self, module: &Module, file: &File, depth: usize) -> bool {
        file.hints_at_table
            || file.sources.iter().any(|source| match local_directory(module, source) {
                Some(directory) => self.may_have_tables_at(self.get(&directory), depth + 1),
                None => is_registry_table(source) || !self.installed().is_empty(),
            })
    }

    fn may_have_tables_at(&self, module: &Module, depth: usize) -> bool {
        if let Some(known) = self.leads_to_tables.borrow().get(&module.directory) {
            return *known;
        }
        // Entered first, so that a cycle ends.
        let has_own =
            depth > MAX_MODULE_DEPTH || module.files.iter().any(|file| file.bears_on_tables());
        self.leads_to_tables.borrow_mut().insert(module.directory.clone(), has_own);
        let answer =
            has_own || module.files.iter().any(|file| self.may_call_tables_at(module, file, depth));
        self.leads_to_tables.borrow_mut().insert(module.directory.clone(), answer);
        answer
    }

    fn installed(&self) -> &FxHashMap<Text, PathBuf> {
        self.installed.get_or_init(|| {
            let manifest = self.context.read_if_there(
                &self.directory.join(INSTALLED_DIRECTORY).join("modules/modules.json"),
            );
            let Some(manifest) = manifest.ok().and_then(|file| parse_json(&file).ok()) else {
                return FxHashMap::default();
            };
            let entry = |it: &Node| {
                Some((
                    it.get_str("Key")?.into(),
                    normalize(&self.directory.join(it.get_str("Dir")?)),
                ))
            };
            manifest.items_at("Modules").iter().filter_map(entry).collect()
        })
    }
}

fn local_directory(module: &Module, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    let is_local =
        source == "." || source == ".." || source.starts_with("./") || source.starts_with("../");
    is_local.then(|| normalize(&module.directory.join(source)))
}

fn is_registry_table(source: &str) -> bool {
    // `//` after the name picks a submodule, such as its wrapper, whose inputs differ.
    REGISTRY_SOURCES
        .iter()
        .any(|name| source.split_once(name).is_some_and(|(_, rest)| !rest.contains("//")))
}
