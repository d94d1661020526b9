//! Replacing an index leaves one unread, or a twin of the other, for a time. A change that is such a
//! step fails no build.

use super::{Finding, Verdict, redundant_index};
use crate::config::Severity;
use crate::model::Design;

const GO_ON: &str = "if this change is a step in replacing an index, go on: move reads to the new one once it is active, and then remove the old one";

impl Verdict {
    /// The verdict as it is for a change from `before`, if that differs.
    pub fn in_migration_from(&self, before: &Design) -> Option<Self> {
        let mut eased = self.findings.iter().any(|it| is_step(it, before)).then(|| self.clone())?;
        for finding in eased.findings.iter_mut().filter(|it| is_step(it, before)) {
            finding.set_severity(Severity::Note);
            finding.help.insert(0, GO_ON.to_owned());
        }
        Some(eased)
    }
}

/// Whether the change adds the finding's index or its twin, or stops reading it.
fn is_step(finding: &Finding, before: &Design) -> bool {
    let Some(name) = finding.index.as_deref().filter(|_| finding.severity() > Severity::Note)
    else {
        return false;
    };
    let earlier = before.table.index(name);
    match finding.rule {
        "unused-index" => earlier.is_none() || !before.is_unread(name),
        "redundant-index" => earlier.is_none_or(|it| !redundant_index::is_copy(before, it)),
        _ => false,
    }
}
