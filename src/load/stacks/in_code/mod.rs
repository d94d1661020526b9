//! Stacks that are defined by a program, which is run on the interpreter.

mod amplify;
mod cdk;
mod create_table;
mod mappers;
mod pulumi;
pub(super) mod serverless;
mod sources;
mod survey;
mod tree;

use std::sync::Arc;

pub use self::sources::Cache;
use self::sources::Sources;
use crate::load::{Context, catch_panic};
use crate::model::Deployment;
use crate::source::{Problem, SourceFile};
use crate::syntax::{Module, Program, Resolutions};

const FRAMEWORKS: &[Framework] = &[
    cdk::FRAMEWORK,
    serverless::FRAMEWORK,
    pulumi::FRAMEWORK,
    amplify::FRAMEWORK,
    create_table::FRAMEWORK,
    mappers::FRAMEWORK,
];

/// A way of defining stacks in code.
struct Framework {
    /// A quick look at a module. A framework that claims none is never run.
    claims: fn(&Module) -> bool,
    /// Runs entry points with the framework's libraries, and reads what those recorded.
    read: fn(&mut Sources<'_>) -> Vec<Deployment>,
}

/// Whether a module may define a stack by itself.
pub fn is_claimed(module: &Module) -> bool {
    FRAMEWORKS.iter().any(|it| (it.claims)(module))
}

/// What a project's programs deploy. What they leave unchecked is told to `context`.
pub fn deployments(
    modules: &[Arc<Module>],
    manifests: &[Arc<SourceFile>],
    context: &Context<'_>,
    resolutions: &mut Resolutions,
    cache: &mut Cache,
) -> (Vec<Deployment>, Vec<Problem>) {
    let (program, earlier) = (std::cell::OnceCell::new(), std::mem::take(cache));
    let (mut deployments, mut problems) = (Vec::new(), Vec::new());
    for (position, framework) in FRAMEWORKS.iter().enumerate() {
        let Some(first) = modules.iter().find(|it| (framework.claims)(it)) else { continue };
        let program = program.get_or_init(|| Program::new(modules, manifests, resolutions));
        let mut sources = Sources::new(program, position, framework.claims, context, &earlier);
        match catch_panic(|| (framework.read)(&mut sources)) {
            Ok(found) => deployments.extend(found),
            Err(panic) => problems.push(panic.problem_at(&first.span.first_line())),
        }
        problems.extend(sources.finish(cache));
    }
    (deployments, problems)
}
