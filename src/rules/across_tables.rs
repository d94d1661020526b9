//! Settles the findings on calls that more than one table was given.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Finding, Verdict};

/// A fault that does not depend on the table is kept once. So is one that all of a call's possible
/// tables have; if only some have it, it is a note.
pub fn across_tables(mut verdicts: Vec<Arc<Verdict>>) -> Vec<Arc<Verdict>> {
    let is_shared = |it: &Finding| !it.needs_table || it.candidate_tables > 1;
    let identity =
        |it: &Finding| (it.rule, it.primary.span.path().to_owned(), it.primary.span.range());
    let mut tables = FxHashMap::<_, usize>::default();
    for verdict in &verdicts {
        let own: FxHashSet<_> =
            verdict.findings.iter().filter(|it| is_shared(it)).map(identity).collect();
        own.into_iter().for_each(|it| *tables.entry(it).or_default() += 1);
    }
    let mut seen = FxHashSet::default();
    for verdict in verdicts.iter_mut().filter(|it| it.findings.iter().any(is_shared)) {
        Arc::make_mut(verdict).findings.retain_mut(|finding| {
            if !is_shared(finding) {
                return true;
            }
            if tables.get(&identity(finding)).is_some_and(|it| *it < finding.candidate_tables) {
                finding.doubt(format!("this is a note because the call may be for any of {} tables, and not all have the fault", finding.candidate_tables));
            }
            seen.insert((identity(finding), finding.severity()))
        });
    }
    verdicts
}
