//! Gathers a project's code, and what its stacks say about it.

use super::discover::Standing;
use super::unit::{Loaded, Unit, Units};
use crate::link::Linker;
use crate::load::code::{Application, Environment, Gap};
use crate::model::{Definition, Deployment, Design};
use crate::source::directory_of;

/// Adds the calls on each table to its design, and gives what could not be added.
pub(super) fn describe(
    project: &[(&Unit, &Loaded, &Standing)],
    definitions: &[&Definition],
    designs: &mut [Design],
    units: &mut Units,
) -> Vec<Gap> {
    let scripts: Vec<_> = project.iter().filter_map(|(_, it, _)| it.script.clone()).collect();
    let roots = || project.iter().flat_map(|(_, it, _)| &it.deployments);
    let deployments: Vec<_> = roots().flat_map(Deployment::with_descendants).collect();
    if scripts.is_empty()
        && deployments.iter().all(|it| it.functions.is_empty() && it.unread_requests.is_empty())
    {
        return Vec::new();
    }
    let linker = Linker::new(roots());
    let mut functions = Vec::new();
    for Deployment { stack, functions: own, .. } in deployments.iter().copied() {
        functions.extend(own.iter().map(|function| {
            let data_source = function.data_source.as_ref().map(|it| linker.resolve(it, stack));
            (stack, function, Environment::new(linker.settings(function, stack), data_source))
        }));
    }
    let package = |(unit, loaded, _): &(&Unit, &Loaded, _)| {
        Some((loaded.package.clone()?, directory_of(unit.path()).to_owned()))
    };
    let packages = project.iter().filter_map(package).collect();
    let unread = deployments.iter().flat_map(|it| &it.unread_requests).collect();
    Application { scripts, packages, functions, unread }.describe(
        definitions,
        designs,
        &mut units.analyses,
    )
}
