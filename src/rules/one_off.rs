//! Code that someone runs once, by hand or with a deploy. It meets no traffic of its own.

use super::names;
use crate::model::{Call, Occurrence};
use crate::source::{Span, directory_of};

/// Their warnings and notes rest on code that runs often, or twice at once.
pub(super) const RULES_OF_TRAFFIC: [&str; 5] = [
    "frequent-scan",
    "wasteful-filter",
    "lost-update",
    "gsi-read-then-write",
    "mutable-primary-key",
];

const MIGRATION_DIRECTORIES: [&str; 3] = ["migrations", "migration", "seeds"];
/// A function that is deployed from one of these is no script.
const SCRIPT_DIRECTORIES: [&str; 3] = ["scripts", "tools", "bin"];

const MAX_DEPTH_IN_CUSTOM_RESOURCE: usize = 4;

/// Whether only a migration or a script makes a call.
pub(super) fn makes(call: &Call) -> bool {
    call.occurrences.iter().all(is_one_off)
}

fn is_one_off(it: &Occurrence) -> bool {
    let is_in_job = |span: &Span| {
        let directory = directory_of(span.path()).file_name().unwrap_or_default();
        let is_in = |names: &[&str]| names.iter().any(|it| directory == *it);
        let mut nearby = span.path().iter().rev().take(MAX_DEPTH_IN_CUSTOM_RESOURCE);
        nearby.any(|it| it == "custom-resource" || it == "custom_resource")
            || span
                .path()
                .file_stem()
                .is_some_and(|it| names::suggests_migration(&it.to_string_lossy()))
            || is_in(&MIGRATION_DIRECTORIES)
            || (is_in(&SCRIPT_DIRECTORIES) && !it.is_from_handler)
    };
    is_in_job(it.event().callers.last().unwrap_or(&it.event().span))
}
