//! Keeps a table from being counted twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::Standing;
use super::unit::{Loaded, Unit};
use crate::model::{Definition, Deployer, Stack, Table, UNKNOWN_INSTANCE};
use crate::source::Partial;

/// The units that are not part of another: a called module, or a file that a service includes, is
/// checked through what brings it in. Of modules that only call each other, the first stands.
pub(super) fn standing_alone<'a>(
    units: &[(&'a Unit, &'a Loaded, &'a Standing)],
) -> Vec<(&'a Unit, &'a Loaded, &'a Standing)> {
    let mut includers: FxHashMap<&Path, Vec<usize>> = FxHashMap::default();
    for (at, (_, loaded, _)) in units.iter().enumerate() {
        loaded.included.iter().for_each(|path| includers.entry(path).or_default().push(at));
    }
    let stands_alone = |at: &usize| {
        let (unit, loaded, standing) = units[*at];
        includers.get(unit.path()).into_iter().flatten().all(|&other| {
            let (includer, _, its_standing) = units[other];
            let is_mutual =
                other > *at && loaded.included.iter().any(|path| path == includer.path());
            is_mutual || (standing.is_reported && !its_standing.is_reported)
        })
    };
    (0..units.len()).filter(stands_alone).map(|at| units[at]).collect()
}

/// A template that was synthesized from source which is read repeats its tables, perhaps as they once
/// were. It counts only if it has a table that the source does not show.
pub(super) fn drop_synthesized_copies(units: &mut Vec<(&Unit, &Loaded, &Standing)>) {
    let is_source = |it: &&Definition| matches!(it.table.stack.root(), Stack::Named(..));
    let reported = units.iter().filter(|(.., standing)| standing.is_reported);
    let sources: Vec<_> =
        reported.flat_map(|(_, it, _)| &it.definitions).filter(is_source).collect();
    let ids: FxHashSet<_> = sources.iter().map(|it| it.table.id.clone()).collect();
    let unsettled: Vec<_> = sources
        .iter()
        .filter(|it| it.table.id.contains(UNKNOWN_INSTANCE))
        .map(|it| it.table.clone())
        .collect();
    let is_copy = |it: &Definition| {
        let is_alike = |source: &Arc<Table>| {
            source.key.is_known()
                && source.key.names().eq(it.table.key.names())
                && source.id.split('[').next().is_some_and(|start| it.table.id.contains(start))
        };
        let is_synthesized = it.table.construct_path.is_some()
            || it.table.span.path().to_string_lossy().ends_with(".template.json")
            || ends_in_hash(&it.table.id);
        !is_source(&it)
            && is_synthesized
            && (ids.contains(&it.table.id) || unsettled.iter().any(is_alike))
    };
    units.retain(|(_, it, _)| it.definitions.is_empty() || !it.definitions.iter().all(is_copy));
}

/// Whether a logical id ends as the CDK's do.
fn ends_in_hash(id: &str) -> bool {
    id.bytes().rev().take_while(|it| matches!(it, b'0'..=b'9' | b'A'..=b'F')).count() >= 8
}

/// A plan or a state that lies beside its source, or beside another export, repeats its tables,
/// perhaps as they once were. It counts only if it was named.
pub(super) fn drop_exported_copies(
    definitions: &mut Vec<(&Definition, &Standing)>,
    named: &FxHashSet<PathBuf>,
) {
    let is_export = |it: &Definition| it.table.is_terraform_export();
    if !definitions.iter().any(|(it, _)| is_export(it)) {
        return;
    }
    let is_preferred = |it: &Definition| !is_export(it) || named.contains(it.table.stack.path());
    let terraform =
        definitions.iter().map(|(it, _)| *it).filter(|it| it.table.deployer == Deployer::Terraform);
    let (from_exports, from_source): (Vec<_>, Vec<_>) =
        terraform.filter(|it| is_preferred(it)).partition(|it| is_export(it));
    let modules: FxHashSet<_> = from_source.iter().map(|it| it.table.stack.directory()).collect();
    let identity = |it: &Definition| {
        (it.table.stack.directory().to_owned(), it.table.id.clone(), it.table.name.value().cloned())
    };
    let mut exported: FxHashSet<_> = from_exports.into_iter().map(identity).collect();
    let addresses: FxHashSet<_> =
        from_source.iter().map(|it| (it.table.stack.directory(), it.table.id.as_str())).collect();
    definitions.retain(|(it, _)| {
        let directory = it.table.stack.directory();
        let has_source = || {
            modules.contains(directory)
                || directory
                    .ancestors()
                    .any(|above| addresses.contains(&(above, it.table.id.as_str())))
        };
        is_preferred(it) || (!has_source() && exported.insert(identity(it)))
    });
}

/// Code that creates a table is most often making a local copy of one that a stack deploys. Beside a
/// stack, it counts only if its name is known, and no deployed table has that name or its key.
pub(super) fn drop_local_copies(definitions: &mut Vec<(&Definition, &Standing)>) {
    let (created, deployed): (Vec<_>, Vec<_>) =
        definitions.iter().map(|(it, _)| &it.table).partition(|it| it.is_made_by_application);
    if created.is_empty() || deployed.is_empty() {
        return;
    }
    let keys: FxHashSet<_> = deployed.iter().map(|it| it.key.names().next().cloned()).collect();
    let names: Vec<_> = deployed.iter().filter_map(|it| it.full_name()).collect();
    definitions.retain(|(it, _)| {
        let is_own = |name| names.iter().all(|it| !it.may_equal(&Partial::<()>::literal(name)));
        !it.table.is_made_by_application
            || (it.table.name.as_str().is_some_and(is_own)
                && !keys.contains(&None)
                && !keys.contains(&it.table.key.names().next().cloned()))
    });
}

/// The description of a table that the project also defines was fetched to be measured. It counts as
/// a table only if it was named.
pub(super) fn drop_described_copies(
    definitions: &mut Vec<(&Definition, &Standing)>,
    named: &FxHashSet<PathBuf>,
) {
    let is_description = |it: &Definition| !it.table.described_bytes.is_empty();
    if !definitions.iter().any(|(it, _)| is_description(it)) {
        return;
    }
    let defined: Vec<_> =
        definitions.iter().map(|it| it.0).filter(|it| !is_description(it)).collect();
    definitions.retain(|(it, _)| {
        let name = it.table.id.as_str();
        let is_original = |table: &Arc<Table>| {
            // A generated name has the table's id in it.
            let may_have_name = table.full_name().map_or(name.contains(table.id.as_str()), |it| {
                it.may_equal(&Partial::<()>::literal(name))
            });
            may_have_name && table.key.names().eq(it.table.key.names())
        };
        !is_description(it)
            || named.contains(it.table.span.path())
            || !defined.iter().flat_map(|it| it.branches()).any(is_original)
    });
}
