//! Adds the stacks that a project's programs define to the files that they are written in.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::discover::{Discovery, Standing};
use super::unit::{Loaded, Unit, Units};
use crate::load::{Context, Inputs, in_code};
use crate::source::Files;

/// A second `Loaded` for each file of code that has a stack, a table or a complaint.
pub(super) fn load(
    discovery: &Discovery,
    units: &mut Units,
    files: &dyn Files,
    inputs: &Inputs,
) -> Vec<(Unit, Loaded, Standing)> {
    let all = || discovery.units.keys().filter_map(|it| units.get(it));
    let scripts = all().filter_map(|it| it.script.as_ref()).filter(|it| it.is_read);
    let modules: Vec<_> = scripts.map(|it| Arc::clone(&it.module)).collect();
    let manifests: Vec<_> = all().filter_map(|it| it.manifest.clone()).collect();
    let context = Context::new(files, inputs, &units.syntax);
    let (deployments, problems) = in_code::deployments(
        &modules,
        &manifests,
        &context,
        &mut units.resolutions,
        &mut units.stack_runs,
    );
    let seen = context.finish();

    let mut by_file = IndexMap::<Unit, Loaded>::new();
    let unit = |places: &[&Path]| {
        let mut known =
            places.iter().filter_map(|it| discovery.units.get_key_value(&Unit::named(it)));
        let reported = known.clone().find(|(_, standing)| standing.is_reported);
        reported.or(known.next()).map(|(unit, _)| unit.clone())
    };
    for deployment in deployments {
        let Some(home) = unit(&[deployment.stack.path()]) else { continue };
        for definition in deployment.all_tables() {
            let place = unit(&[definition.table.span.path(), home.path()]);
            let loaded = by_file.entry(place.unwrap_or_else(|| home.clone())).or_default();
            loaded.definitions.push(definition.clone());
        }
        by_file.entry(home).or_default().deployments.push(deployment);
    }
    // What is said of a file that is no unit goes with the first stack.
    let first = by_file.keys().next().cloned();
    for problem in problems {
        if let Some(unit) = unit(&[problem.span.path()]).or(first.clone()) {
            by_file.entry(unit).or_default().problems.push(problem);
        }
    }
    for unchecked in seen.unchecked {
        if let Some(unit) = unit(&[unchecked.span.path()]).or(first.clone()) {
            by_file.entry(unit).or_default().unchecked.push(unchecked);
        }
    }
    for unit in seen.without_tables.iter().filter_map(|it| unit(&[it])) {
        by_file.entry(unit).or_default().has_no_table = true;
    }
    if let Some((_, loaded)) = by_file.first_mut() {
        (loaded.included, loaded.taken_parameters) = (seen.included, seen.taken_parameters);
    }
    let with_standing = |(unit, loaded)| {
        let standing = discovery.units.get(&unit)?.clone();
        Some((unit, loaded, standing))
    };
    by_file.into_iter().filter_map(with_standing).collect()
}
