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
mod terragrunt;
mod tree;
mod types;
mod unknown;
mod value;
mod variables;

use std::path::Path;
use std::rc::Rc;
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

/// Whether a file makes its directory a root module, or is a part of one.
pub fn is_of_module(path: &Path) -> bool {
    is_source(path) || path.ends_with(terragrunt::FILE_NAME)
}

/// For text that has no name to tell by.
pub fn looks_like_source(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("resource \"") || line.starts_with("module \""))
}

/// What a root module and the modules that it calls deploy.
pub fn root_module(directory: &Path, context: &Context<'_>) -> (Deployment, Vec<Problem>) {
    let modules = Modules::new(directory, context);
    let (own, listed) = (modules.get(directory), context.list(directory));
    // Variables files beside a module's source win over Terragrunt's inputs.
    let has_variables = || listed.iter().any(|it| it.to_string_lossy().contains(".tfvars"));
    let is_unit = listed.iter().any(|it| it.ends_with(terragrunt::FILE_NAME))
        && (own.files.is_empty() || !has_variables());
    match is_unit.then(|| modules.file(terragrunt::FILE_NAME)).flatten() {
        Some(unit) => apply(&modules, unit, own),
        None => evaluate(&modules, own),
    }
}

/// What a Terragrunt unit deploys: the module that it applies, and any source of its `own`.
fn apply(modules: &Modules<'_>, unit: &Module, own: &Module) -> (Deployment, Vec<Problem>) {
    let variables = variables::Variables::default();
    let configuration = Configuration::new(modules, &variables);
    let Some(instance) = configuration.applied_by(unit) else { return evaluate(modules, own) };
    let (mut deployment, mut problems) =
        if own.files.is_empty() || instance.contents.module.directory == own.directory {
            (Deployment::new(configuration.stack.clone(), Vec::new()), Vec::new())
        } else {
            evaluate(modules, own)
        };
    if modules.may_have_tables(instance.contents.module) {
        let mut resources = configuration.resources(&instance);
        let name = instance.calls().map(|it| Text::from(it.block.label(0))).next();
        resources.iter_mut().for_each(|it| it.aliases.extend(name.clone()));
        deployment.tables.extend(shape::tables(&resources, &configuration.stack));
    } else if modules.context.inputs.needs_history {
        history::record(&instance, modules.context);
    }
    problems.extend(modules.problems.take());
    add_functions(&configuration, &instance, &mut deployment);
    (deployment, problems)
}

fn add_functions<'c>(
    configuration: &'c Configuration<'_>,
    instance: &Rc<Instance<'c>>,
    deployment: &mut Deployment,
) {
    let (modules, mut others) = (configuration.modules, Vec::new());
    configuration.add_others(instance, &mut others);
    let is_whole = modules.problems.take().is_empty()
        && !configuration.budget.is_spent()
        && !modules.has_broken_file();
    deployment::add_functions(deployment, &others, is_whole);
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
            add_functions(&configuration, &instance, &mut deployment);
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
