//! Which functions read and write which table.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Design, Pattern, Step};

/// What one function does with one table.
#[derive(Default)]
pub struct Use {
    /// The table, as `None`, and the indexes.
    pub reads: BTreeSet<Option<String>>,
    pub writes: bool,
}

/// By function, and then by the table's position among `designs`.
pub fn access(designs: &[&Design]) -> BTreeMap<String, BTreeMap<usize, Use>> {
    let mut all = BTreeMap::<_, BTreeMap<_, Use>>::new();
    for (at, design) in designs.iter().enumerate() {
        for (pattern, step, _) in design.calls().filter(|(_, it, _)| it.depends_on.is_none()) {
            let deployed = deployed_in(step);
            for function in if deployed.is_empty() { unattached(pattern) } else { deployed } {
                let own = all.entry(function).or_default().entry(at).or_default();
                own.writes |= step.operation.is_write();
                own.reads.extend(
                    (!step.operation.is_write()).then(|| step.index_name().map(str::to_owned)),
                );
            }
        }
    }
    all
}

/// The deployed functions whose handlers make a call.
pub(super) fn deployed_in(step: &Step) -> BTreeSet<String> {
    let occurrences = step.call.iter().flat_map(|it| it.occurrences.iter());
    occurrences.flat_map(|it| it.executors.iter()).map(|it| it.id.to_string()).collect()
}

/// Code that no known handler reaches goes by its file.
fn unattached(pattern: &Pattern) -> BTreeSet<String> {
    let file = pattern.name.rsplit_once('.').map_or(pattern.name.as_str(), |it| it.0);
    BTreeSet::from([format!("code in {file}")])
}
