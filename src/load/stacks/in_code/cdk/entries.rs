//! Chooses the modules to run: each app from its start, and then what the apps left that may matter.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::interpret::{Entry, Outcome, Roots, Site};
use crate::load::Context;
use crate::load::code::Coverage;
use crate::load::stacks::in_code::Sources;
use crate::load::stacks::mentions_tables;
use crate::load::stacks::unchecked::report_broken_file;
use crate::source::{Node, Problem, boundary_of, directory_of, normalize, parse_documents};
use crate::syntax::{Language, Module, ModuleId, for_each_call};

/// The files that mark the directory which a program is run from.
const MANIFESTS: [&str; 5] =
    ["cdk.json", "sst.config.ts", "sst.config.js", "sst.config.mjs", "sst.json"];
/// A call that makes a table or a function has one of these in the name of what it calls.
const MAKERS: [&str; 4] = ["Table", "DynamoDB", "CfnResource", "Function"];
const TABLE_CLASSES: [&str; 4] = ["Table", "TableV2", "CfnTable", "CfnGlobalTable"];

/// Where a module's program is run from, and what its cdk.json says.
#[derive(Clone)]
pub(super) struct AppRoot<'a> {
    pub directory: &'a Path,
    pub manifest: Option<Node>,
    /// Why cdk.json does not parse.
    pub flaw: Option<Problem>,
}

/// A call, as it is written, that may make a table or a function.
struct Maker {
    call: Site,
    function: Option<Site>,
    is_table_class: bool,
}

pub(super) struct Entries {
    /// The modules that are left, last first, each with whether an app starts there.
    pending: Vec<(ModuleId, bool)>,
    makers: FxHashMap<ModuleId, Vec<Maker>>,
    coverage: Coverage,
}

/// For each directory, the nearest at or above it that has a manifest.
#[derive(Default)]
pub(super) struct AppRoots<'a>(FxHashMap<&'a Path, Option<AppRoot<'a>>>);

impl<'a> AppRoots<'a> {
    pub fn of(&mut self, module: &'a Path, context: &Context<'_>) -> AppRoot<'a> {
        let directory = directory_of(module);
        self.above(directory, context).unwrap_or(AppRoot { directory, manifest: None, flaw: None })
    }

    /// Reports each cdk.json that does not parse, if its app uses DynamoDB.
    pub fn report_flaws(&mut self, sources: &Sources<'a>) {
        let modules = sources.claimed.iter().map(|it| sources.program.module(*it));
        let mut reported = FxHashSet::default();
        for module in modules.filter(|it| it.mentions("ynamo")) {
            let AppRoot { directory, flaw, .. } = self.of(module.path(), sources.context);
            if let Some(problem) = flaw.filter(|_| reported.insert(directory)) {
                report_broken_file(&problem, &problem.span, sources.context);
            }
        }
    }

    fn above(&mut self, directory: &'a Path, context: &Context<'_>) -> Option<AppRoot<'a>> {
        if let Some(known) = self.0.get(directory) {
            return known.clone();
        }
        let file = MANIFESTS.iter().find_map(|it| context.read_if_there(&directory.join(it)).ok());
        let own = file.map(|file| {
            let parsed = file.path().ends_with("cdk.json").then(|| parse_documents(&file));
            match parsed.unwrap_or(Ok(Vec::new())) {
                Ok(documents) => {
                    AppRoot { directory, manifest: documents.first().cloned(), flaw: None }
                }
                Err(problem) => {
                    file.mark_confidential();
                    AppRoot { directory, manifest: None, flaw: Some(problem) }
                }
            }
        });
        let home = own.or_else(|| {
            let boundary = boundary_of(directory, &context.inputs.roots)?;
            self.above(directory.parent().filter(|it| it.starts_with(boundary))?, context)
        });
        self.0.entry(directory).or_insert(home).clone()
    }
}

impl AppRoot<'_> {
    /// Whether the command under `app` names a module, or what is built from it.
    fn starts_in(&self, module: ModuleId, sources: &Sources<'_>) -> bool {
        let command = self.manifest.as_ref().and_then(|it| it.get("app")?.as_str());
        command.into_iter().flat_map(str::split_whitespace).any(|word| {
            let path = normalize(&self.directory.join(word.trim_matches(['"', '\''])));
            Language::of(&path).is_some_and(|it| {
                sources.program.paths.source_of(&path.with_extension(""), it.family())
                    == Some(module)
            })
        })
    }
}

fn makers_in(module: &Module, id: ModuleId) -> Vec<Maker> {
    let mut makers = Vec::new();
    for_each_call(module.body(), &mut |call| {
        let written = module.locate(call.callee.at);
        if MAKERS.iter().any(|it| written.text().contains(it)) {
            let name = call.callee.last_name();
            makers.push(Maker {
                call: Site { module: id, at: call.at },
                function: call.functions.last().map(|at| Site { module: id, at: *at }),
                is_table_class: name.is_some_and(|it| TABLE_CLASSES.contains(&it.as_str())),
            });
        }
    });
    makers
}

impl Entries {
    pub fn new<'a>(sources: &mut Sources<'a>, roots_of_apps: &mut AppRoots<'a>) -> Self {
        let program = sources.program;
        let seeds =
            sources.claimed.iter().filter(|it| mentions_tables(program.module(**it).text()));
        let makers: FxHashMap<_, _> =
            seeds.map(|it| (*it, makers_in(program.module(*it), *it))).collect();
        sources.watched = makers.values().flatten().map(|it| it.call).collect();
        let mut waves = sources.waves(makers.keys().copied());
        // In Go and Java, a file that starts an app or adds to one imports the CDK itself.
        let is_part = |it: &ModuleId| {
            !program.module(*it).language.is_typed() || sources.claimed.binary_search(it).is_ok()
        };
        waves.iter_mut().for_each(|it| it.retain(is_part));
        // Several configurations of SST may share stacks, whose paths start from the outermost.
        let depth = |it: &ModuleId| program.module(*it).path().iter().count();
        waves.iter_mut().take(1).for_each(|it| it.sort_by_key(depth));
        let mut is_start = |it| {
            roots_of_apps.of(program.module(it).path(), sources.context).starts_in(it, sources)
        };
        let mut pending: Vec<_> = waves.concat().into_iter().map(|it| (it, is_start(it))).collect();
        pending.sort_by_key(|(_, is_start)| !is_start);
        pending.reverse();
        Self { pending, makers, coverage: Coverage::default() }
    }

    pub fn next(&mut self) -> Option<Entry> {
        while let Some((module, is_start)) = self.pending.pop() {
            if is_start {
                return Some(Entry { module, roots: Roots::Program });
            }
            if !self.coverage.has_loaded(module) || self.makers(module).any(|it| self.is_left(it)) {
                return Some(self.coverage.rest_of(module));
            }
        }
        None
    }

    pub fn note(&mut self, outcome: &Outcome) {
        self.coverage.add(outcome);
    }

    fn makers(&self, module: ModuleId) -> impl Iterator<Item = &Maker> {
        self.makers.get(&module).into_iter().flatten()
    }

    fn is_left(&self, maker: &Maker) -> bool {
        !self.coverage.has_reached(maker.call)
            && maker.function.is_some_and(|it| !self.coverage.has_run(it))
    }

    /// The modules that seem to make tables, and were seen to make none: every run passed by each
    /// such call, or it only `wraps` a table from elsewhere.
    pub fn without_tables(&self, wraps: impl Fn(Site) -> bool) -> impl Iterator<Item = ModuleId> {
        let makes_none = move |it: &Maker| match self.coverage.has_reached(it.call) {
            true => wraps(it.call),
            false => it.function.is_some_and(|it| self.coverage.has_run(it)),
        };
        self.makers.iter().filter_map(move |(module, makers)| {
            let mut tables = makers.iter().filter(|it| it.is_table_class).peekable();
            (tables.peek().is_some() && tables.all(&makes_none)).then_some(*module)
        })
    }
}
