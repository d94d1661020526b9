//! Costs in Markdown, for a pull request.

use std::io::{self, Write};

use super::sheet::{Sheet, conclusion};
use crate::check::Costing;
use crate::report::escape_markdown;

pub fn write(costing: &Costing<'_>, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "## DynamoDB cost\n")?;
    conclusion(costing).iter().try_for_each(|line| writeln!(out, "{}\n", escape_markdown(line)))?;
    for cost in &costing.tables {
        let sheet = Sheet::new(cost, costing.has_base);
        writeln!(out, "### {} ({})\n", escape_markdown(&sheet.title), sheet.terms)?;
        for grid in std::iter::once(&sheet.stores).chain(&sheet.metered).chain(&sheet.patterns) {
            grid.write_markdown(out)?;
            writeln!(out)?;
        }
        sheet.remarks.iter().try_for_each(|remark| writeln!(out, "{remark}\n"))?;
    }
    Ok(())
}
