//! A module's files, each parsed only when something in it is needed.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::syntax::{Block, Body, Expr};
use super::{is_source, json, native};
use crate::load::stacks::terraform::{deployment, shape};
use crate::load::{Context, map_in_parallel, mentions};
use crate::source::{Problem, SourceFile, Text, directory_of};

/// Spans in a directory of this name are not the user's to edit.
pub(super) const INSTALLED_DIRECTORY: &str = ".terraform";

/// Inputs that only a module which makes a table takes.
const KEY_INPUTS: [&str; 3] = ["hash_key", "range_key", "global_secondary_indexes"];
/// Words in the source of a module that serves a table and makes none.
const BESIDE_TABLES: [&str; 8] =
    ["alarm", "autoscal", "backup", "endpoint", "iam", "monitor", "policy", "stream"];

/// The files that have been read, which many root modules may share.
#[derive(Default)]
pub struct SyntaxCache(Mutex<FxHashMap<PathBuf, Arc<File>>>);

pub(super) struct File {
    pub source: Arc<SourceFile>,
    /// Every string that follows `source =`. Some may be commented out, or not be of a module.
    pub sources: Vec<Text>,
    pub mentions_dynamodb: bool,
    pub mentions_table: bool,
    /// Whether a module call in it may be one that makes a table, wherever that module is.
    pub hints_at_table: bool,
    mentions_scaling: bool,
    pub has_history: bool,
    has_variables: bool,
    has_locals: bool,
    is_override: bool,
    body: OnceLock<Result<Body, Problem>>,
}

pub(super) struct Module {
    pub directory: PathBuf,
    /// In the order in which Terraform reads them: overrides last.
    pub files: Vec<Arc<File>>,
}

/// A module's blocks by name, each kind indexed when it is first asked for.
pub(super) struct Contents<'a> {
    pub module: &'a Module,
    variables: OnceCell<Blocks<'a>>,
    outputs: OnceCell<Blocks<'a>>,
    resources: OnceCell<Blocks<'a>>,
    calls: OnceCell<Blocks<'a>>,
    providers: OnceCell<Vec<&'a Block>>,
    locals: OnceCell<FxHashMap<&'a str, &'a Expr>>,
}

/// Blocks by their first two labels, with overrides applied.
pub(super) type Blocks<'a> =
    IndexMap<(&'a str, &'a str), Cow<'a, Block>, rustc_hash::FxBuildHasher>;

impl Clone for SyntaxCache {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}

impl SyntaxCache {
    pub fn forget(&self, path: &Path) {
        self.lock().remove(path);
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Arc<File>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl File {
    fn new(source: Arc<SourceFile>) -> Self {
        let text = source.text();
        let name = source.path().file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split('.').next().unwrap_or_default();
        let is_declared = |at: usize| {
            text[..at].trim_end().trim_end_matches('"').trim_end().ends_with("resource")
                || text[..at].ends_with('"') && name.ends_with(".json")
        };
        let declares =
            |kind: &&str| memchr::memmem::find_iter(text.as_bytes(), kind).any(is_declared);
        let has_any = mentions(text, "_dynamodb_");
        let sources = if mentions(text, "module") { source_strings(text) } else { Vec::new() };
        Self {
            hints_at_table: !sources.is_empty()
                && (sources.iter().any(|it| is_table_source(it))
                    || KEY_INPUTS.iter().any(|it| mentions(text, it))),
            sources,
            mentions_dynamodb: has_any,
            mentions_table: has_any
                && shape::TYPES.iter().filter(|it| **it != shape::SCALING_TARGET).any(declares),
            mentions_scaling: declares(&shape::SCALING_TARGET) && mentions(text, "dynamodb"),
            has_history: (has_any || mentions(text, "module."))
                && ["moved", "removed", "import"].iter().any(|kind| opens_block(text, kind)),
            has_variables: mentions(text, "variable"),
            has_locals: mentions(text, "locals"),
            is_override: stem == "override" || stem.ends_with("_override"),
            body: OnceLock::new(),
            source,
        }
    }

    pub fn is_broken(&self) -> bool {
        self.body.get().is_some_and(Result::is_err)
    }

    pub fn bears_on_tables(&self) -> bool {
        self.mentions_table
            || self.mentions_scaling
            || (self.has_history && mentions(self.source.text(), "_dynamodb_"))
    }

    pub fn body(&self) -> &Result<Body, Problem> {
        let keep = |kind: &str, label: &str| match kind {
            "resource" | "data" if deployment::arguments_of(kind, label).is_some() => true,
            "resource" => shape::TYPES.contains(&label),
            _ => matches!(
                kind,
                "variable"
                    | "terraform"
                    | "include"
                    | "provider"
                    | "locals"
                    | "module"
                    | "output"
                    | "moved"
                    | "removed"
                    | "import"
            ),
        };
        let is_json = self.source.path().extension().is_some_and(|it| it == "json");
        self.body.get_or_init(|| {
            if is_json {
                json::parse(&self.source, keep)
            } else {
                native::parse(&self.source, keep)
            }
        })
    }
}

/// Whether a call looks like one to a module that makes a table, by its source or its inputs.
pub(super) fn may_make_tables(call: &Block) -> bool {
    call.body.attribute("source").and_then(Expr::as_word).is_some_and(|it| is_table_source(it))
        || KEY_INPUTS.iter().any(|it| call.body.attribute(it).is_some())
}

fn is_table_source(source: &str) -> bool {
    let name = source.split('?').next().unwrap_or(source).to_lowercase();
    name.contains("dynamo") && !BESIDE_TABLES.iter().any(|it| name.contains(it))
}

fn opens_block(text: &str, kind: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), kind).any(|at| {
        text[at + kind.len()..].trim_start_matches([' ', '\t', '"', ':']).starts_with(['{', '['])
    })
}

fn source_strings(text: &str) -> Vec<Text> {
    let value_at = |at: usize| {
        let rest = text[at + "source".len()..]
            .trim_start_matches('"')
            .trim_start()
            .strip_prefix(['=', ':'])?;
        Some(Text::from(rest.trim_start().strip_prefix('"')?.split(['"', '\n']).next()?))
    };
    memchr::memmem::find_iter(text.as_bytes(), "source").filter_map(value_at).collect()
}

impl Module {
    pub fn read(directory: &Path, context: &Context<'_>, problems: &mut Vec<Problem>) -> Self {
        let paths: Vec<_> =
            context.list(directory).into_iter().filter(|path| is_source(path)).collect();
        let uses_tofu = paths.iter().any(|path| path.to_string_lossy().contains(".tofu"));
        // OpenTofu reads `main.tofu` in place of `main.tf`.
        let is_replaced = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.rsplit_once(".tf").is_some_and(|(stem, rest)| {
                paths.contains(&directory.join(format!("{stem}.tofu{rest}")))
            })
        };
        let mut files = Vec::new();
        for path in paths.iter().filter(|path| !(uses_tofu && is_replaced(path))) {
            let cached = context.syntax.lock().get(path).cloned();
            match cached
                .inspect(|file| context.depend_on(&file.source))
                .map_or_else(|| context.read(path).map(|it| Arc::new(File::new(it))), Ok)
            {
                Ok(file) => files
                    .push(Arc::clone(context.syntax.lock().entry(path.clone()).or_insert(file))),
                Err(problem) => problems.push(problem),
            }
        }
        files.sort_by_key(|file| file.is_override);
        Self { directory: directory.to_owned(), files }
    }

    pub fn of_file(source: Arc<SourceFile>) -> Self {
        Self {
            directory: directory_of(source.path()).to_owned(),
            files: vec![Arc::new(File::new(source))],
        }
    }

    /// A stand-in for `terraform-aws-modules/dynamodb-table/aws`.
    pub fn registry_table() -> &'static Self {
        static MODULE: LazyLock<Module> = LazyLock::new(|| {
            let (head, resource) =
                include_str!("registry_table.tf").split_once("# ----").unwrap_or_default();
            let resources = [
                ("this", ""),
                ("autoscaled", ""),
                ("autoscaled_gsi_ignore", "global_secondary_index"),
            ]
            .map(|(name, ignored)| resource.replace("RESOURCE", name).replace("IGNORED", ignored));
            Module::of_file(SourceFile::new(
                Path::new(INSTALLED_DIRECTORY).join("main.tf"),
                format!("{head}{}", resources.concat()),
            ))
        });
        &MODULE
    }

    /// The blocks of a kind, from the files that may have some.
    pub fn blocks(
        &self,
        kind: &'static str,
        may_have: impl Fn(&File) -> bool,
    ) -> impl Iterator<Item = (&File, &Block)> {
        let files: Vec<_> =
            self.files.iter().map(Arc::as_ref).filter(|file| may_have(file)).collect();
        let unparsed: Vec<_> = files.iter().filter(|file| file.body.get().is_none()).collect();
        map_in_parallel(&unparsed, |file| _ = file.body());
        files.into_iter().flat_map(move |file| {
            file.body()
                .iter()
                .flat_map(move |body| body.blocks_of(kind))
                .map(move |block| (file, block))
        })
    }

    pub fn named_blocks(&self, kind: &'static str, may_have: impl Fn(&File) -> bool) -> Blocks<'_> {
        let mut named = Blocks::default();
        for (file, block) in self.blocks(kind, |file| file.is_override || may_have(file)) {
            match named.get_mut(&(block.label(0), block.label(1))) {
                Some(original) if file.is_override => original.to_mut().body.overlay(&block.body),
                _ if file.is_override => {}
                _ => _ = named.insert((block.label(0), block.label(1)), Cow::Borrowed(block)),
            }
        }
        named
    }
}

impl<'a> Contents<'a> {
    pub fn new(module: &'a Module) -> Self {
        let empty = OnceCell::new;
        Self {
            module,
            variables: empty(),
            outputs: empty(),
            resources: empty(),
            calls: empty(),
            providers: OnceCell::new(),
            locals: OnceCell::new(),
        }
    }

    pub fn variable(&self, name: &str) -> Option<&Block> {
        find(
            self.variables
                .get_or_init(|| self.module.named_blocks("variable", |file| file.has_variables)),
            name,
            "",
        )
    }

    pub fn outputs(&self) -> &Blocks<'a> {
        self.outputs.get_or_init(|| {
            self.module.named_blocks("output", |file| mentions(file.source.text(), "output"))
        })
    }

    pub fn resources(&self) -> &Blocks<'a> {
        self.resources.get_or_init(|| {
            let mut blocks = self.module.named_blocks("resource", File::bears_on_tables);
            blocks.retain(|(kind, _), _| shape::TYPES.contains(kind));
            blocks
        })
    }

    pub fn call(&self, name: &str) -> Option<&Block> {
        find(
            self.calls.get_or_init(|| {
                self.module.named_blocks("module", |file| !file.sources.is_empty())
            }),
            name,
            "",
        )
    }

    pub fn providers(&self) -> &[&'a Block] {
        let may_have = |file: &File| mentions(file.source.text(), "provider \"aws\"");
        self.providers
            .get_or_init(|| self.module.blocks("provider", may_have).map(|it| it.1).collect())
    }

    pub fn local(&self, name: &str) -> Option<&'a Expr> {
        let all = || {
            self.module
                .blocks("locals", |file| file.has_locals)
                .flat_map(|(_, block)| &block.body.attributes)
        };
        self.locals
            .get_or_init(|| all().map(|(name, value)| (name.value.as_str(), value)).collect())
            .get(name)
            .copied()
    }
}

pub(super) fn find<'a>(blocks: &'a Blocks<'_>, first: &str, second: &str) -> Option<&'a Block> {
    let position = blocks.get_index_of(&(first, second))?;
    blocks.get_index(position).map(|(_, block)| block.as_ref())
}
