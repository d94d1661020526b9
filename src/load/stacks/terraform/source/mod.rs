//! Terraform and OpenTofu source. Only what a table needs is evaluated, and what cannot be known
//! before a plan stays unknown.

mod budget;
mod constraint;
mod evaluate;
mod functions;
mod history;
mod instance;
mod json;
mod module;
mod modules;
mod native;
mod number;
mod others;
mod providers;
mod references;
mod resources;
mod syntax;
mod tree;
mod types;
mod unknown;
mod value;
mod variables;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use module::SyntaxCache;

use self::instance::{Configuration, Instance};
use self::module::Module;
use self::modules::Modules;
use super::{deployment, shape};
use crate::load::Context;
use crate::model::{Definition, Deployment, Environment};
use crate::source::{Problem, SourceFile, Stack, Text};

const SUFFIXES: [&str; 4] = [".tf", ".tofu", ".tf.json", ".tofu.json"];

pub fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    // Terraform passes over hidden files, which is where editors keep their locks.
    !name.starts_with(b".") && SUFFIXES.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}

/// For text that has no name to tell by.
pub fn looks_like_source(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("resource \"") || line.starts_with("module \""))
}

/// What a root module and the modules that it calls deploy.
pub fn root_module(directory: &Path, context: &Context<'_>) -> (Deployment, Vec<Problem>) {
    let modules = Modules::new(directory, context);
    evaluate(&modules, modules.get(directory))
}

/// What one file deploys, taken as a whole root module.
pub fn lone_file(file: Arc<SourceFile>, context: &Context<'_>) -> (Deployment, Vec<Problem>) {
    let module = Module::of_file(file);
    evaluate(&Modules::new(&module.directory, context), &module)
}

/// The tables are those of every environment, and the functions those of the first.
fn evaluate(modules: &Modules<'_>, root: &Module) -> (Deployment, Vec<Problem>) {
    let (context, has_tables) = (modules.context, modules.may_have_tables(root));
    let mut deployment = Deployment::new(Stack::Module(modules.directory.into()), Vec::new());
    let (mut problems, mut tables) = (Vec::new(), Vec::new());
    let environments =
        variables::environments(&Instance::root(root), context, has_tables, &mut problems);
    for (at, (environment, variables)) in environments.into_iter().enumerate() {
        let configuration = Configuration::new(modules, &variables);
        let instance = Instance::root(root);
        context.record(|history| history.environments.push(environment.clone()));
        if has_tables {
            let resources = configuration.resources(&instance);
            tables.push((environment, shape::tables(&resources, &configuration.stack)));
        } else if context.inputs.needs_history {
            history::record(&instance, context);
        }
        // What is wrong with the rest of a configuration is not this tool's to report.
        let of_tables = modules.problems.take();
        problems
            .extend(of_tables.into_iter().filter(|it| !problems.contains(it)).collect::<Vec<_>>());
        if configuration.budget.is_spent() {
            break;
        }
        if at == 0 {
            let mut others = Vec::new();
            configuration.add_others(&instance, &mut others);
            let is_whole = modules.problems.take().is_empty()
                && !configuration.budget.is_spent()
                && !modules.has_broken_file();
            deployment::add_functions(&mut deployment, &others, is_whole);
        }
    }
    deployment.tables = across(tables);
    (deployment, problems)
}

/// An instance is not known to be absent where its resource has one whose key is unknown.
fn across(environments: Vec<(Environment, Vec<Definition>)>) -> Vec<Definition> {
    let resource = |it: &Definition| it.table.id.split('[').next().map(Text::from);
    let mut unsettled = FxHashMap::<_, Vec<Environment>>::default();
    for (environment, tables) in &environments {
        for table in tables.iter().filter(|it| it.table.id.contains("[?]")) {
            unsettled.entry(resource(table)).or_default().push(environment.clone());
        }
    }
    let mut definitions = Definition::across(environments);
    for definition in &mut definitions {
        if let Some(open) = unsettled.get(&resource(definition)) {
            definition.absent_from.retain(|it| !open.contains(it));
        }
    }
    definitions
}
