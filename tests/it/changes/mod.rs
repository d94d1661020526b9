//! Checks against a base revision, or within a plan.

mod base;
mod cloudformation;
mod git;
mod plans;
mod terraform;
mod variables;

use crate::support::{Project, Report, text};

/// Commits one version of a file, and checks another against it.
fn change(name: &str, before: &str, after: &str) -> Report {
    Project::new().with(name, before).committed().with(name, after).check_with(&["--base", "HEAD"])
}

/// The findings about the change, each as `severity[rule] measure: message`.
fn verdict(report: &Report) -> String {
    report.headlines();
    let is_about_change = |it: &&serde_json::Value| {
        ["table-replacement", "undeployable-change", "index-rebuild"].contains(&text(&it["rule"]))
    };
    let line = |it: &serde_json::Value| {
        assert!(
            it["proof"]["before"].as_f64() > Some(0.0) && it["proof"]["after"] == 0.0,
            "{it:#}"
        );
        format!(
            "{}[{}] {}: {}\n",
            text(&it["severity"]),
            text(&it["rule"]),
            text(&it["proof"]["measure"]),
            text(&it["message"])
        )
    };
    report.findings().iter().filter(is_about_change).map(line).collect()
}

const LOST: &str = "error[table-replacement] items lost";
const ORPHANED: &str = "error[table-replacement] items orphaned";
const REFUSED: &str = "error[table-replacement] rejected deploys";
const LET_GO: &str = "note[table-replacement] items orphaned";
const UNDEPLOYABLE: &str = "error[undeployable-change] rejected requests";
const REBUILT: &str = "warning[index-rebuild] failed reads";
const FINE: &str = "";

#[track_caller]
fn assert_verdict(report: &Report, expected: &str, case: &str) {
    let verdict = verdict(report);
    assert!(
        verdict.starts_with(expected) && verdict.lines().count() == usize::from(expected != FINE),
        "{case}: expected {expected:?}, got:\n{verdict}"
    );
}
