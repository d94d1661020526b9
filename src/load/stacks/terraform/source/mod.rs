//! Terraform and OpenTofu source. Only what a table needs is evaluated, and what cannot be known
//! before a plan stays unknown.

mod evaluate;
mod functions;
mod history;
mod instance;
mod json;
mod module;
mod native;
mod references;
mod resources;
mod syntax;
mod types;
mod value;
mod wiring;

use std::path::Path;
use std::sync::Arc;

pub use module::SyntaxCache;

use self::instance::{Configuration, Instance};
use self::module::Module;
use super::shape;
use crate::load::Context;
use crate::load::code::Wiring;
use crate::model::{Definition, Stack};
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
    let configuration = Configuration::new(directory, context);
    tables(&configuration, configuration.module(directory))
}

/// What a root module says about its code. One that is broken says less.
pub fn wiring(directory: &Path, context: &Context<'_>) -> Wiring {
    let (configuration, mut wiring) = (Configuration::new(directory, context), Wiring::default());
    configuration.add_wiring(&Instance::root(configuration.module(directory)), &mut wiring);
    wiring
}

/// The tables of one file, taken as a whole root module.
pub fn lone_file(file: Arc<SourceFile>, context: &Context<'_>) -> (Vec<Definition>, Vec<Problem>) {
    let module = Module::of_file(file);
    tables(&Configuration::new(&module.directory, context), &module)
}

fn tables(configuration: &Configuration<'_>, root: &Module) -> (Vec<Definition>, Vec<Problem>) {
    let stack = Stack::Module(Arc::from(configuration.directory));
    (shape::tables(&configuration.resources(root), &stack), configuration.problems.take())
}
