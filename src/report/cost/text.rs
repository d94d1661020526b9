//! Costs for a terminal.

use std::io::{self, Write};

use super::sheet::{Sheet, conclusion};
use crate::check::Costing;
use crate::report::{View, printable};

pub fn write(costing: &Costing<'_>, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    for cost in &costing.tables {
        let sheet = Sheet::new(cost, costing.has_base);
        let place = view.place(&cost.subject.design.table.span);
        writeln!(out, "table {} ({})  {place}", printable(&sheet.title), sheet.terms)?;
        for grid in std::iter::once(&sheet.stores).chain(&sheet.metered).chain(&sheet.patterns) {
            grid.write_text(out)?;
            writeln!(out)?;
        }
        sheet.remarks.iter().try_for_each(|remark| writeln!(out, "  {remark}\n"))?;
    }
    conclusion(costing)
        .iter()
        .filter(|_| !costing.tables.is_empty())
        .try_for_each(|line| writeln!(out, "{line}"))
}
