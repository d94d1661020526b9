//! The AWS CDK in TypeScript, JavaScript, Python, Go and Java, and SST's constructs on top of it.
//!
//! A run only records the objects that a program makes. Each table then becomes the resource that
//! the CDK would write, and is read as any template is.

mod addresses;
mod app;
mod assembly;
mod entries;
mod functions;
mod given;
mod graph;
mod jsii;
mod library;
mod names;
mod overrides;
mod roles;
mod schema;
mod solutions;
mod sst;
mod tables;

use rustc_hash::FxHashSet;

use self::addresses::{Addresses, SstApps};
use self::app::App;
use self::assembly::Assembly;
use self::entries::{AppRoot, AppRoots, Entries};
use self::graph::Graph;
use self::library::Cdk;
use super::{Framework, Sources};
use crate::interpret::Roots;
use crate::model::Deployment;
use crate::syntax::Module;

pub(super) const FRAMEWORK: Framework = Framework { claims, read };

fn claims(module: &Module) -> bool {
    // `constructs` alone may be CDK for Terraform's.
    module.imports.iter().any(|it| {
        (names::is_package(it) && !it.starts_with("constructs"))
            || it.starts_with("software.amazon.awscdk")
            || it.starts_with("github.com/aws/aws-cdk-go")
    })
}

/// An app is followed from its start. What that does not come to is read by itself, with unknown
/// properties.
fn read(sources: &mut Sources<'_>) -> Vec<Deployment> {
    let (program, context) = (sources.program, sources.context);
    let mut roots_of_apps = AppRoots::default();
    roots_of_apps.report_flaws(sources);
    let (mut entries, mut assembly) =
        (Entries::new(sources, &mut roots_of_apps), Assembly::default());
    let (mut sst_apps, mut wrappers) = (SstApps::default(), FxHashSet::default());
    while let Some(entry) = entries.next() {
        let (module, path) = (program.module(entry.module), program.module(entry.module).path());
        // A file that speaks of tables is reported for those.
        if let Some(flaw) =
            module.flaw().filter(|_| entry.roots == Roots::Program && !module.mentions("ynamo"))
        {
            let cause = format!(
                "this app is not followed, so what it gives to its stacks is not checked: {flaw}"
            );
            context.unchecked(&module.span.first_line(), cause, "mend the file");
        }
        let AppRoot { directory, manifest, .. } = roots_of_apps.of(path, context);
        let cdk = Cdk { context: manifest.and_then(|it| it.get("context").cloned()) };
        let given = cdk.context.as_ref().map_or("", |it| it.span.text());
        let Some(run) = sources.run(entry, &[&jsii::Jsii(&cdk), &cdk], given) else { continue };
        entries.note(&run.outcome);
        let graph = Graph::new(&run.outcome);
        let wrapping =
            graph.steps.iter().filter(|it| sst::wraps_table(it)).map(|it| &it.event.made_at);
        wrappers.extend(wrapping.map(|it| (it.path().to_owned(), it.range())));
        let addresses = Addresses::new(&graph, path, &mut sst_apps);
        assembly.add(&App { graph: &graph, addresses, directory }, &program.paths, context);
    }
    let wraps = |call: crate::interpret::Site| {
        let span = program.module(call.module).locate(call.at);
        wrappers.contains(&(span.path().to_owned(), span.range()))
    };
    entries
        .without_tables(wraps)
        .for_each(|it| context.note_no_table_in(program.module(it).path()));
    sources.problems.append(&mut assembly.problems);
    assembly.finish(context)
}
