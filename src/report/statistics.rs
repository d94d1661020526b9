//! How many findings each rule has.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::rules::Finding;

/// A line for each rule and severity, the gravest last.
pub fn write<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    for finding in findings {
        *counts.entry((finding.severity(), finding.rule)).or_default() += 1;
    }
    let width = counts.values().max().map_or(0, |most| most.to_string().len());
    counts.iter().try_for_each(|((severity, rule), count)| {
        writeln!(out, "{count:>width$} {severity}[{rule}]")
    })
}
