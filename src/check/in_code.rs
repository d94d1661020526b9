//! Adds the stacks that a project's programs define to the files that they are written in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::discover::{Discovery, Standing};
use super::unit::{Loaded, Unit, Units};
use crate::load::{Context, Inputs, in_code};
use crate::source::{Files, SourceFile};
use crate::syntax::{Language, Module};

/// The stacks of a project's programs, with what they were read from.
pub(super) struct InCode {
    /// All modules, each with whether its findings are reported.
    modules: Vec<(Arc<Module>, bool)>,
    manifests: Vec<Arc<SourceFile>>,
    /// The files and directories that were looked at, among them the modules that may have been run.
    pub depends_on: Vec<PathBuf>,
    by_file: Vec<(Unit, Arc<Loaded>)>,
}

impl InCode {
    /// A module that was not looked at counts only if it now may define a stack, or import one.
    fn holds_for(&self, modules: &[(Arc<Module>, bool)], manifests: &[Arc<SourceFile>]) -> bool {
        // Files of one package use each other with no import.
        let has_packages =
            || self.depends_on.iter().any(|it| Language::of(it).is_some_and(Language::is_typed));
        let is_alike = |old: &Arc<Module>, new: &Arc<Module>| {
            Arc::ptr_eq(old, new)
                || (old.path() == new.path()
                    && old.imports == new.imports
                    && !in_code::is_claimed(new)
                    && !(new.language.is_typed() && has_packages()))
        };
        self.manifests.iter().map(Arc::as_ptr).eq(manifests.iter().map(Arc::as_ptr))
            && self.modules.len() == modules.len()
            && self
                .modules
                .iter()
                .zip(modules)
                .all(|(old, new)| old.1 == new.1 && is_alike(&old.0, &new.0))
    }
}

/// A second `Loaded` for each file of code that has a stack, a table or a complaint.
pub(super) fn load(
    discovery: &Discovery,
    units: &mut Units,
    files: &dyn Files,
    inputs: &Inputs,
) -> Vec<(Unit, Arc<Loaded>, Standing)> {
    let (mut modules, mut manifests) = (Vec::new(), Vec::new());
    for (loaded, standing) in
        discovery.units.iter().filter_map(|(it, standing)| Some((units.get(it)?, standing)))
    {
        let script = loaded.script.as_ref().filter(|it| it.is_read);
        modules.extend(script.map(|it| (Arc::clone(&it.module), standing.is_reported)));
        manifests.extend(loaded.manifest.clone());
    }
    let known = units.in_code.take().filter(|it| it.holds_for(&modules, &manifests));
    let stacks = known
        .unwrap_or_else(|| Arc::new(read(modules, manifests, discovery, units, files, inputs)));
    let with_standing = |(unit, loaded): &(Unit, Arc<Loaded>)| {
        Some((unit.clone(), Arc::clone(loaded), discovery.units.get(unit)?.clone()))
    };
    units.in_code.insert(stacks).by_file.iter().filter_map(with_standing).collect()
}

fn read(
    modules: Vec<(Arc<Module>, bool)>,
    manifests: Vec<Arc<SourceFile>>,
    discovery: &Discovery,
    units: &mut Units,
    files: &dyn Files,
    inputs: &Inputs,
) -> InCode {
    let context = Context::new(files, inputs, &units.syntax);
    let (deployments, problems) = in_code::deployments(
        &Vec::from_iter(modules.iter().map(|(it, _)| Arc::clone(it))),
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
    let mut depends_on = seen.other_paths;
    depends_on.extend(seen.files.iter().map(|it| it.path().to_owned()));
    let by_file = by_file.into_iter().map(|(unit, it)| (unit, Arc::new(it))).collect();
    InCode { modules, manifests, depends_on, by_file }
}
