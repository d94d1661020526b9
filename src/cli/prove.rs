use std::io;

use super::check::Selection;
use super::console::Console;
use super::scope::{Scope, load};
use super::{Status, TextOrJson};
use crate::check::Options;
use crate::report::{self, prove};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scope: Scope,

    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,

    #[command(flatten)]
    selection: Selection,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let (options, files) = arguments.scope.open(console)?;
    let Selection { base, new_only, rules } = arguments.selection;
    let options = Options { rules, new_only, records_proofs: true, ..options };
    let (mut session, project, baseline) = load(options, base.as_deref(), &files)?;
    console.begin("Proving findings");
    let report = session.check(&project, baseline.as_ref(), &files);
    console.results(|view, out| match arguments.format {
        TextOrJson::Text => prove::write_text(&report, view, out),
        TextOrJson::Json => prove::write_json(&report, view, out),
    })?;
    if matches!(arguments.format, TextOrJson::Text) || report.summary.tables == 0 {
        console.remark(&report::summary(&report))?;
    }
    console.problems(&report.problems)
}
