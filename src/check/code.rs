//! Gathers a project's code, and what its stacks say about it.

use super::discover::Standing;
use super::unit::{Loaded, Unit, Units};
use crate::load::code::{Application, Gap};
use crate::load::{Inputs, Outlook};
use crate::model::{Definition, Design};
use crate::source::{Files, directory_of};

/// Adds the calls on each table to its design, and gives what could not be added.
pub(super) fn describe(
    project: &[(&Unit, &Loaded, &Standing)],
    definitions: &[&Definition],
    designs: &mut [Design],
    units: &mut Units,
    files: &dyn Files,
    inputs: &Inputs,
) -> Vec<Gap> {
    let scripts: Vec<_> = project.iter().filter_map(|(_, it, _)| it.script.clone()).collect();
    let wanted = if scripts.iter().any(|it| it.is_read() && it.may_make_requests()) {
        Outlook::Settings
    } else {
        Outlook::Requests
    };
    let stacks = project.iter().filter(|(_, it, _)| it.outlook >= wanted);
    let stacks: Vec<_> =
        stacks.map(|(unit, ..)| Unit::Wiring(Box::new(Unit::clone(unit)))).collect();
    if scripts.is_empty() && stacks.is_empty() {
        return Vec::new();
    }
    units.load(stacks.iter(), files, inputs);
    let mut analyses = std::mem::take(&mut units.analyses);
    let package = |(unit, loaded, _): &(&Unit, &Loaded, _)| {
        Some((loaded.package.clone()?, directory_of(unit.path()).to_owned()))
    };
    let wirings =
        stacks.iter().filter_map(|unit| Some((unit.path(), &units.get(unit)?.wiring))).collect();
    let gaps =
        Application { scripts, packages: project.iter().filter_map(package).collect(), wirings }
            .describe(definitions, designs, &mut analyses);
    units.analyses = analyses;
    gaps
}
