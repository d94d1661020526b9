//! Makes advice whole. A fix that lets a refused read through, or sends one elsewhere, moves load,
//! and what that raises is mended in the same help.

use super::Finding;
use crate::config::Severity;
use crate::model::Design;
use crate::proof::PLAINLY_WORSE;

const RULES_THAT_MOVE_LOAD: [&str; 9] = [
    "fat-partition",
    "invalid-request",
    "unserved-pattern",
    "redundant-index",
    "unprofitable-index",
    "oversized-projection",
    "wasteful-filter",
    "query-fan-out",
    "frequent-scan",
];
/// Each takes a whole check of the table, so they are bounded.
const MAX_FINDINGS: usize = 12;
/// A table with many steps gets fewer of those checks: this many, divided by its steps.
const STEP_BUDGET: usize = 240;
const MAX_FOLLOW_UPS: usize = 4;

/// `check` runs the rules on another design.
pub(super) fn complete(
    findings: &mut [Finding],
    design: &Design,
    check: impl Fn(&Design) -> Vec<Finding>,
) {
    if design.patterns.iter().all(|it| it.peak.is_none()) {
        return;
    }
    let fails = |finding: &Finding| finding.severity() > Severity::Note;
    let known: Vec<_> = findings.iter().filter(|it| fails(it)).cloned().collect();
    let is_new = |it: &Finding| fails(it) && !known.iter().any(|old| covers(old, it));
    let moving =
        findings.iter_mut().filter(|it| fails(it) && RULES_THAT_MOVE_LOAD.contains(&it.rule));
    for finding in moving.take(MAX_FINDINGS.min(STEP_BUDGET / design.steps().count().max(1))) {
        for _ in 0..MAX_FOLLOW_UPS {
            let raised = finding.mend(design).and_then(|it| check(&it).into_iter().find(is_new));
            let Some(raised) = raised else { break };
            finding.follow_up(raised);
        }
    }
}

/// Whether a finding after a fix is one from before it, and not plainly worse.
fn covers(old: &Finding, new: &Finding) -> bool {
    let has_grown = old.proof().zip(new.proof()).is_some_and(|(then, now)| {
        then.measure() == now.measure() && now.before() > then.before() * PLAINLY_WORSE
    });
    let drop_one_index = old.drops_index && new.drops_index && old.index == new.index;
    (old.identity() == new.identity() || drop_one_index)
        && new.severity() <= old.severity()
        && !has_grown
}
