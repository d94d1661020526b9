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
mod providers;
mod references;
mod resources;
mod syntax;
mod tree;
mod types;
mod unknown;
mod value;
mod variables;
mod wiring;

use std::path::Path;
use std::sync::Arc;

pub use module::SyntaxCache;

use self::instance::{Configuration, Instance};
use self::module::Module;
use self::modules::Modules;
use super::shape;
use crate::load::Context;
use crate::model::{Definition, Function};
use crate::source::{Problem, SourceFile};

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

/// The tables of a root module and of the modules that it calls.
pub fn root_module(directory: &Path, context: &Context<'_>) -> (Vec<Definition>, Vec<Problem>) {
    let modules = Modules::new(directory, context);
    tables(&modules, modules.get(directory))
}

/// What a root module says about its code. One that is broken says less.
pub fn wiring(directory: &Path, context: &Context<'_>) -> Vec<Function> {
    let (modules, mut functions) = (Modules::new(directory, context), Vec::new());
    let root = modules.get(directory);
    let environments = variables::environments(&Instance::root(root), context, &mut Vec::new());
    if let Some((_, variables)) = environments.first() {
        Configuration::new(&modules, variables).add_wiring(&Instance::root(root), &mut functions);
    }
    functions
}

/// The tables of one file, taken as a whole root module.
pub fn lone_file(file: Arc<SourceFile>, context: &Context<'_>) -> (Vec<Definition>, Vec<Problem>) {
    let module = Module::of_file(file);
    tables(&Modules::new(&module.directory, context), &module)
}

fn tables(modules: &Modules<'_>, root: &Module) -> (Vec<Definition>, Vec<Problem>) {
    let (context, mut problems) = (modules.context, Vec::new());
    if !modules.may_have_tables(root) {
        if context.inputs.needs_history {
            history::record(&Instance::root(root), context);
        }
        return (Vec::new(), modules.problems.take());
    }
    let mut environments = Vec::new();
    for (environment, variables) in
        variables::environments(&Instance::root(root), context, &mut problems)
    {
        let configuration = Configuration::new(modules, &variables);
        let tables = shape::tables(&configuration.resources(root), &configuration.stack);
        context.record(|history| history.environments.push(environment.clone()));
        environments.push((environment, tables));
        if configuration.budget.is_spent() {
            break;
        }
    }
    problems.extend(modules.problems.take());
    (Definition::across(environments), problems)
}
