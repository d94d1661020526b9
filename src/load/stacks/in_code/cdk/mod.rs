//! The AWS CDK in TypeScript, JavaScript and Python, and SST's constructs on top of it.
//!
//! A run only records the objects that a program makes. Each table then becomes the resource that
//! the CDK would write, and is read as any template is.

mod addresses;
mod app;
mod assembly;
mod functions;
mod given;
mod graph;
mod library;
mod names;
mod overrides;
mod roles;
mod schema;
mod solutions;
mod sst;
mod tables;

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use self::addresses::Addresses;
use self::app::App;
use self::assembly::Assembly;
use self::graph::Graph;
use self::library::Cdk;
use super::{Framework, Sources};
use crate::interpret::{Entry, Roots, Site};
use crate::load::Context;
use crate::load::stacks::mentions_tables;
use crate::model::Deployment;
use crate::source::{Node, directory_of, parse_documents};
use crate::syntax::{Module, ModuleId};

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

/// The files that mark the directory which a program is run from.
const MANIFESTS: [&str; 4] = ["cdk.json", "sst.config.ts", "sst.config.js", "sst.json"];

fn claims(module: &Module) -> bool {
    // `constructs` alone may be CDK for Terraform's.
    module.imports.iter().any(|it| names::is_package(it) && !it.starts_with("constructs"))
}

/// Importers go first, so an app is followed from its start. What that does not come to is read by
/// itself, with unknown properties.
fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let (program, context) = (sources.program, sources.context);
    let seeds: FxHashSet<_> = sources
        .claimed
        .iter()
        .copied()
        .filter(|it| mentions_tables(program.module(*it).text()))
        .collect();
    let (mut loaded, mut entered) =
        (FxHashSet::default(), FxHashMap::<ModuleId, Vec<Site>>::default());
    let mut assembly = Assembly::default();
    for module in sources.waves(seeds.iter().copied()).into_iter().flatten() {
        if loaded.contains(&module) && !seeds.contains(&module) {
            continue;
        }
        let path = program.module(module).path();
        let (directory, settings) = home(path, context);
        let given = settings.as_ref().map_or("", |it| it.span.text());
        let mut done = entered.get(&module).cloned().unwrap_or_default();
        done.sort_unstable();
        done.dedup();
        let cdk = Cdk { context: settings.clone() };
        let Some(run) = sources.run(Entry { module, roots: Roots::AllBut(done) }, &[&cdk], given)
        else {
            continue;
        };
        let outcome = &run.outcome;
        outcome.entered.iter().for_each(|it| entered.entry(it.module).or_default().push(*it));
        loaded.extend(outcome.loaded.iter().copied());
        let graph = Graph::new(outcome);
        let app = App { graph: &graph, addresses: Addresses::new(&graph, path), directory };
        assembly.add(&app, &program.paths, context);
    }
    sources.problems.append(&mut assembly.problems);
    assembly.finish(context)
}

/// The directory that a module's program is run from, and the context that cdk.json gives it.
fn home<'a>(module: &'a Path, context: &Context<'_>) -> (&'a Path, Option<Node>) {
    let own = directory_of(module);
    let mut inside = own
        .ancestors()
        .take_while(|it| it.to_str().and_then(|it| context.within(own, it)).is_some());
    let found = inside.find_map(|directory| {
        let file = MANIFESTS.iter().find_map(|it| context.read_within(directory, it).ok())?;
        let root = file.path().ends_with("cdk.json").then(|| parse_documents(&file).ok()).flatten();
        Some((directory, root.and_then(|it| it.first()?.get("context").cloned())))
    });
    found.unwrap_or((own, None))
}
