//! The environments of a root module: the variables files that it can be applied with.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::instance::Instance;
use super::syntax::{Expr, Form};
use super::{is_source, native};
use crate::load::Context;
use crate::model::{Assumption, Choice, Environment};
use crate::source::{Problem, Span, Text, directory_of, display_path, parse_json};

const SUBJECT: &str = "the variables file";
const MAX_ENVIRONMENTS: usize = 64;
/// How far below a module its variables files are looked for, as in `env/prod/eu/`.
const MAX_DEPTH: usize = 3;
/// Folders that hold a file for each environment. Only these are also looked for beside the module.
const FOLDERS: [&str; 9] = [
    "config",
    "configs",
    "env",
    "environment",
    "environments",
    "envs",
    "tfvars",
    "variables",
    "vars",
];
/// Files that are given along with each environment's own.
const SHARED: [&str; 8] =
    ["base", "common", "defaults", "global", "globals", "secret", "secrets", "shared"];
const EXAMPLES: [&str; 3] = ["example", "sample", "template"];

/// The values of root variables in one environment.
#[derive(Clone, Default)]
pub(super) struct Variables {
    values: FxHashMap<Text, Expr>,
    /// A file could not be read, and may have set any variable.
    pub is_broken: bool,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Expr> {
        self.values.get(name)
    }

    fn add(&mut self, other: &Self) {
        self.values.extend(other.values.iter().map(|(name, it)| (name.clone(), it.clone())));
        self.is_broken |= other.is_broken;
    }
}

/// Each environment with its values, the default first. `--var-file` chooses one.
pub(super) fn environments(
    root: &Instance<'_>,
    context: &Context<'_>,
    has_tables: bool,
    problems: &mut Vec<Problem>,
) -> Vec<(Environment, Variables)> {
    let directory = &root.contents.module.directory;
    let (mut automatic, named): (Vec<_>, Vec<_>) =
        files_of(directory, context).into_iter().partition(|it| is_automatic(it, directory));
    automatic.sort_by_key(|path| (stem(path) != "terraform", path.clone()));
    let mut default = Variables::default();
    automatic.iter().for_each(|path| default.add(&read_or_report(path, context, has_tables)));
    for path in &context.inputs.variable_files {
        let given = read(path, context).unwrap_or_else(|problem| {
            problems.push(problem);
            Variables { is_broken: true, ..Variables::default() }
        });
        if given.values.is_empty()
            || given.values.keys().any(|it| root.contents.variable(it).is_some())
        {
            context.take_variable_file(path);
        }
        default.add(&given);
    }
    let named = match context.inputs.variable_files.is_empty() {
        true => named_environments(named, root, context, has_tables),
        false => IndexMap::new(),
    };
    if named.is_empty() {
        let defaults = vec![Assumption::is(SUBJECT, "none", Choice::Default)];
        return vec![(Environment { defaults, ..Environment::default() }, default)];
    }
    // A module that needs a value which only its files give is never applied without one.
    let needs_file = named.values().flat_map(|it| it.values.keys()).any(|name| {
        default.get(name).is_none()
            && named.values().all(|it| it.is_broken || it.get(name).is_some())
            && root.contents.variable(name).is_some_and(|it| it.body.attribute("default").is_none())
    });
    let choice = if needs_file { Choice::Open } else { Choice::Override };
    let each = named.iter().map(|(path, own)| {
        let mut variables = default.clone();
        variables.add(own);
        (Environment::named(SUBJECT, &display_path(path, directory), choice), variables)
    });
    let plain = (Environment::named(SUBJECT, "none", Choice::Default), default.clone());
    Some(plain).filter(|_| !needs_file).into_iter().chain(each).collect()
}

/// By the file or, where a folder's files each set other variables, by the folder.
fn named_environments(
    paths: Vec<PathBuf>,
    root: &Instance<'_>,
    context: &Context<'_>,
    has_tables: bool,
) -> IndexMap<PathBuf, Variables> {
    let directory = &root.contents.module.directory;
    let is_declared = |name: &Text| root.contents.variable(name).is_some();
    // One that sets nothing of this module's is a backend's, or another module's.
    let own_file = |path: PathBuf| {
        if !path.starts_with(directory) {
            let variables = read(&path, context).ok()?;
            let is_own = !variables.values.is_empty() && variables.values.keys().all(is_declared);
            return is_own.then_some((path, variables));
        }
        let variables = read_or_report(&path, context, has_tables);
        let is_own = variables.values.is_empty() || variables.values.keys().any(is_declared);
        (is_own && !stem(&path).contains("backend")).then_some((path, variables))
    };
    let files: Vec<_> = paths.into_iter().filter_map(own_file).collect();
    let (shared, mut own): (Vec<_>, Vec<_>) =
        files.iter().partition(|(path, _)| SHARED.contains(&stem(path).as_str()));
    if own.is_empty() {
        own.extend(shared.first());
    }
    if let Some((path, _)) = own.get(MAX_ENVIRONMENTS).filter(|_| has_tables)
        && let Ok(file) = context.read(path)
    {
        context.unchecked(
            &Span::new(&file, 0..0),
            format!("only {MAX_ENVIRONMENTS} variables files of a module are checked"),
            "check each of the others with --var-file",
        );
    }
    own.truncate(MAX_ENVIRONMENTS);
    let mut environments = IndexMap::<PathBuf, Variables>::new();
    for (path, variables) in &own {
        let folder = directory_of(path);
        let beside = own.iter().filter(|(it, _)| it != path && directory_of(it) == folder);
        let is_part = folder != directory
            && !is_conventional(folder)
            && beside.flat_map(|(_, it)| it.values.keys()).all(|it| variables.get(it).is_none());
        let with_shared = || {
            let mut all = Variables::default();
            let above = shared.iter().filter(|(it, _)| path.starts_with(directory_of(it)));
            above.for_each(|(_, it)| all.add(it));
            all
        };
        let name = if is_part { folder } else { path };
        environments.entry(name.to_owned()).or_insert_with(with_shared).add(variables);
    }
    environments
}

/// The variables files in a module, and in the folders under or beside it that are not modules.
fn files_of(directory: &Path, context: &Context<'_>) -> Vec<PathBuf> {
    let beside = context.within(directory, "..").map(|it| context.folders(&it)).unwrap_or_default();
    let beside = beside.into_iter().filter(|it| is_conventional(it) && it != directory);
    let mut pending: Vec<_> = beside.map(|it| (it, 1)).chain([(directory.to_owned(), 0)]).collect();
    let mut found = Vec::new();
    while let Some((folder, depth)) = pending.pop() {
        let listed = context.list(&folder);
        if depth > 0 && listed.iter().any(|it| is_source(it)) {
            continue;
        }
        found.extend(listed.into_iter().filter(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            (name.ends_with(".tfvars") || name.ends_with(".tfvars.json"))
                && (is_automatic(path, directory) || !is_example(path))
        }));
        let is_searched = |it: &PathBuf| {
            let name = it.file_name().unwrap_or_default().to_string_lossy();
            !name.starts_with('.')
                && !is_example(it)
                && !["node_modules", "test", "tests"].contains(&name.as_ref())
        };
        if depth < MAX_DEPTH {
            let below = context.folders(&folder).into_iter().filter(is_searched);
            pending.extend(below.map(|it| (it, depth + 1)));
        }
    }
    found.sort();
    found
}

/// A file's name up to `.tfvars`, in lower case.
fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.rsplit_once(".tfvars").map_or(name.as_str(), |(stem, _)| stem).to_owned()
}

fn is_automatic(path: &Path, module: &Path) -> bool {
    directory_of(path) == module && (stem(path) == "terraform" || stem(path).ends_with(".auto"))
}

fn is_example(path: &Path) -> bool {
    EXAMPLES.iter().any(|it| stem(path).contains(it))
}

fn is_conventional(folder: &Path) -> bool {
    FOLDERS.contains(&stem(folder).as_str())
}

fn read_or_report(path: &Path, context: &Context<'_>, has_tables: bool) -> Variables {
    read(path, context).unwrap_or_else(|problem| {
        if has_tables {
            context.unchecked(
            &problem.span,
            "this variables file cannot be read, so the tables that depend on it are not checked",
            format!("mend it: {}", problem.message),
        );
        }
        Variables { is_broken: true, ..Variables::default() }
    })
}

fn read(path: &Path, context: &Context<'_>) -> Result<Variables, Problem> {
    let file = context.read(path)?;
    file.mark_confidential();
    let values = if path.extension().is_some_and(|it| it == "json") {
        let root = parse_json(&file)?;
        let literal = |it: &crate::source::Entry| {
            let form = Form::Literal(it.value.kind.clone());
            (it.key.value.clone(), Expr { span: it.value.span.clone(), form })
        };
        root.entries().iter().map(literal).collect()
    } else {
        let attributes = native::parse(&file, |_, _| false)?.attributes;
        attributes.into_iter().map(|(name, value)| (name.value, value)).collect()
    };
    Ok(Variables { values, is_broken: false })
}
