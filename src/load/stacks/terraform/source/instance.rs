//! A root module, the modules that it calls, and their instances.

use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use elsa::FrozenMap;
use rustc_hash::FxHashMap;

use super::evaluate::{Bindings, Evaluator};
use super::module::{Contents, File, INSTALLED_DIRECTORY, Module};
use super::native;
use super::syntax::{Block, Expr, Form};
use super::value::Budget;
use crate::load::Context;
use crate::source::{Node, Problem, Text, normalize, parse_json};

const REGISTRY_SOURCES: [&str; 2] = [
    "terraform-aws-modules/dynamodb-table/aws",
    "terraform-aws-modules/terraform-aws-dynamodb-table",
];
pub(super) const MAX_MODULE_DEPTH: usize = 32;

pub(super) struct Configuration<'a> {
    pub directory: &'a Path,
    pub context: &'a Context<'a>,
    pub problems: RefCell<Vec<Problem>>,
    pub budget: Budget,
    pub depth: Cell<usize>,
    pub unknown_keys: Cell<usize>,
    /// How often a root variable's empty default has been read. Such a default is often there only
    /// to be overridden.
    pub empty_defaults_used: Cell<usize>,
    modules: FrozenMap<PathBuf, Box<Module>>,
    leads_to_tables: RefCell<FxHashMap<PathBuf, bool>>,
    /// The directory of each installed module, by the names of the calls that lead to it.
    installed: OnceCell<FxHashMap<Text, PathBuf>>,
    variables: OnceCell<FxHashMap<Text, Expr>>,
}

/// One module, as called once.
pub(super) struct Instance<'c> {
    pub contents: Contents<'c>,
    pub call: Option<Call<'c>>,
    /// As in `module.tables["orders"].`; empty for the root.
    prefix: String,
    /// Each value that has been worked out, and whether it rests on an empty default.
    pub memory: RefCell<FxHashMap<[Text; 3], (Node, bool)>>,
}

pub(super) struct Call<'c> {
    pub parent: Rc<Instance<'c>>,
    pub block: Block,
    pub bindings: Bindings,
}

/// One of the instances that `count` or `for_each` makes of a block.
#[derive(Default)]
pub(super) struct Repetition {
    pub key: Option<Node>,
    pub bindings: Bindings,
}

impl<'c> Instance<'c> {
    pub fn root(module: &'c Module) -> Rc<Self> {
        Rc::new(Self {
            contents: Contents::new(module),
            call: None,
            prefix: String::new(),
            memory: RefCell::default(),
        })
    }

    pub fn called(
        parent: &Rc<Self>,
        block: &Block,
        module: &'c Module,
        repetition: Repetition,
    ) -> Rc<Self> {
        let prefix = parent.address(&format!("module.{}", block.label(0)), &repetition) + ".";
        let call =
            Call { parent: Rc::clone(parent), block: block.clone(), bindings: repetition.bindings };
        Rc::new(Self {
            contents: Contents::new(module),
            call: Some(call),
            prefix,
            memory: RefCell::default(),
        })
    }

    pub fn address(&self, name: &str, repetition: &Repetition) -> String {
        let key = repetition.key.as_ref().map(|key| match (&key.kind, key.as_str()) {
            (crate::source::Kind::Number(position), _) => format!("[{position}]"),
            (_, Some(text)) => format!("[{}]", serde_json::Value::from(text)),
            (_, None) => "[?]".to_owned(),
        });
        format!("{}{name}{}", self.prefix, key.unwrap_or_default())
    }

    /// The calls that lead here, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Call<'c>> {
        std::iter::successors(self.call.as_ref(), |call| call.parent.call.as_ref())
    }
}

impl<'a> Configuration<'a> {
    pub fn new(directory: &'a Path, context: &'a Context<'a>) -> Self {
        Self {
            directory,
            context,
            problems: RefCell::default(),
            budget: Budget::default(),
            depth: Cell::new(0),
            unknown_keys: Cell::new(0),
            empty_defaults_used: Cell::new(0),
            modules: FrozenMap::new(),
            leads_to_tables: RefCell::default(),
            installed: OnceCell::new(),
            variables: OnceCell::new(),
        }
    }

    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    pub fn module(&self, directory: &Path) -> &Module {
        self.modules.get(directory).unwrap_or_else(|| {
            let module = Module::read(directory, self.context, &mut self.problems.borrow_mut());
            self.modules.insert(directory.to_owned(), Box::new(module))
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
            Some(self.module(self.installed().get(names.join(".").as_str())?))
                .filter(|module| !module.files.is_empty())
        };
        let module = match local_directory(caller.contents.module, source) {
            Some(directory) => self.module(&directory),
            None => {
                installed().or_else(|| is_registry_table(source).then(Module::registry_table))?
            }
        };
        let mut callers =
            std::iter::once(caller).chain(caller.calls().map(|call| call.parent.as_ref()));
        if caller.calls().count() >= MAX_MODULE_DEPTH {
            self.report(Problem::new(
                format!("modules are nested deeper than the limit of {MAX_MODULE_DEPTH}"),
                block.span(),
            ));
            return None;
        }
        callers.all(|it| it.contents.module.directory != module.directory).then_some(module)
    }

    /// Whether a file may call a module that defines tables, judged from its text alone.
    pub fn may_call_tables(&self, module: &Module, file: &File) -> bool {
        self.may_call_tables_at(module, file, 0)
    }

    pub fn may_have_tables(&self, module: &Module) -> bool {
        self.may_have_tables_at(module, 0)
    }

    fn may_call_tables_at(&self, module: &Module, file: &File, depth: usize) -> bool {
        file.sources.iter().any(|source| match local_directory(module, source) {
            Some(directory) => self.may_have_tables_at(self.module(&directory), depth + 1),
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

    /// A root variable's value from the files that Terraform loads by itself, or was given.
    pub fn root_variable(&self, name: &str, evaluator: &mut Evaluator<'_, '_>) -> Option<Node> {
        let variables = self.variables.get_or_init(|| {
            let listed = self.context.list(self.directory);
            let ending = |ends: &'static [&str]| {
                listed.iter().filter(move |path| {
                    ends.iter().any(|end| path.to_string_lossy().replace('\\', "/").ends_with(end))
                })
            };
            let automatic = ending(&["/terraform.tfvars", "/terraform.tfvars.json"])
                .chain(ending(&[".auto.tfvars", ".auto.tfvars.json"]));
            let files = automatic.chain(&self.context.inputs.variable_files);
            files
                .filter_map(|path| {
                    self.variable_file(path).map_err(|problem| self.report(problem)).ok()
                })
                .flatten()
                .collect()
        });
        variables.get(name).map(|expression| evaluator.settle(expression))
    }

    fn variable_file(&self, path: &Path) -> Result<Vec<(Text, Expr)>, Problem> {
        let file = self.context.read(path)?;
        file.mark_confidential();
        if path.extension().is_some_and(|it| it == "json") {
            let literal = |value: &Node| Expr {
                span: value.span.clone(),
                form: Form::Literal(value.kind.clone()),
            };
            return Ok(parse_json(&file)?
                .entries()
                .iter()
                .map(|it| (it.key.value.clone(), literal(&it.value)))
                .collect());
        }
        Ok(native::parse(&file, |_, _| false)?
            .attributes
            .into_iter()
            .map(|(name, value)| (name.value, value))
            .collect())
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
