//! Gathers a project's code, and what its stacks say about it.

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::discover::{Discovery, Standing};
use super::unit::{Loaded, Unit, Units};
use crate::link::{Linked, Linker, link_calls};
use crate::load::code::{Application, deployed_files, is_application_code};
use crate::model::{Definition, Deployment, Design, Gap};
use crate::source::{Files, Problem, directory_of};
use crate::syntax::BUILD_DIRECTORIES;

/// Adds the calls on each table to its design, and gives what could not be added.
pub(super) fn add_calls(
    project: &[(&Unit, &Loaded, &Standing)],
    definitions: &[&Definition],
    designs: &mut [Design],
    units: &mut Units,
    files: &dyn Files,
) -> (Linked, Vec<Problem>) {
    let scripts: Vec<_> = project.iter().filter_map(|(_, it, _)| it.script.clone()).collect();
    let roots = || project.iter().flat_map(|(_, it, _)| &it.deployments);
    let deployments: Vec<_> = roots().flat_map(Deployment::with_descendants).collect();
    let functions: Vec<_> = deployments
        .iter()
        .flat_map(|it| it.functions.iter().map(|function| (&it.stack, function)))
        .collect();
    let manifests = project.iter().filter_map(|(_, it, _)| it.manifest.clone()).collect();
    let mut analysis =
        Application { scripts: scripts.clone(), manifests, functions: &functions, files }
            .analyse(&mut units.resolutions, &mut units.runs);
    let unread = deployments.iter().flat_map(|it| &it.unread_requests);
    analysis.gaps.extend(unread.map(|it| Gap::in_code(it, "requests of this kind are not read")));
    if analysis.runs.is_empty() && analysis.gaps.is_empty() && scripts.is_empty() {
        return (Linked::default(), analysis.problems);
    }
    let start = std::time::Instant::now();
    let linked = link_calls(
        &analysis,
        &scripts,
        &Linker::new(roots()),
        &functions,
        definitions,
        designs,
        &mut units.placements,
    );
    log::info!("linking calls took {:.1?}", start.elapsed());
    (linked, analysis.problems)
}

/// Adds the code that a stack deploys from a place that is taken for tests or for someone else's.
pub(super) fn add_deployed<'a>(
    discovery: &mut Cow<'_, Discovery>,
    units: &'a Units,
    in_code: impl Iterator<Item = &'a Loaded>,
) {
    if discovery.skipped.is_empty() {
        return;
    }
    let deployments = discovery
        .units
        .keys()
        .filter_map(|it| units.get(it))
        .map(AsRef::as_ref)
        .chain(in_code)
        .flat_map(|it| &it.deployments);
    let functions = deployments.flat_map(Deployment::with_descendants).flat_map(|it| &it.functions);
    let deployed: FxHashSet<_> = functions.flat_map(deployed_files).collect();
    // What a build made is read in its source.
    let is_built = |path: &Path| {
        let is_output = |part: &std::ffi::OsStr| {
            part == "cdk.out" || BUILD_DIRECTORIES.iter().any(|it| part == *it)
        };
        path.iter().any(is_output)
            && discovery.units.keys().any(
                |it| matches!(it, Unit::Code(source) if source.file_stem() == path.file_stem()),
            )
    };
    let paths = discovery.skipped.iter().map(|(path, _)| path.as_path());
    let handlers: Vec<_> = paths
        .filter(|it| {
            !deployed.is_empty() && deployed.contains(&it.with_extension("")) && !is_built(it)
        })
        .collect();
    let is_deployed = |path: &Path| {
        handlers.iter().any(|it| {
            path == *it || path.strip_prefix(directory_of(it)).is_ok_and(is_application_code)
        })
    };
    let added: Vec<_> = discovery
        .skipped
        .iter()
        .filter(|(path, _)| is_deployed(path))
        .map(|(path, standing)| (Unit::Code(path.clone()), standing.clone()))
        .collect();
    if !added.is_empty() {
        discovery.to_mut().units.extend(added);
    }
}
