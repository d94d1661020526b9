//! One line for each finding.

use std::io::{self, Write};

use super::{View, printable};
use crate::check::Report;

pub(super) fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    report.findings.iter().try_for_each(|finding| {
        let place = view.place(&finding.primary.span);
        writeln!(
            out,
            "{place}: {}[{}]: {}",
            finding.severity(),
            finding.rule,
            printable(&finding.message)
        )
    })
}
