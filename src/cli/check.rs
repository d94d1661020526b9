use std::io;

use clap::builder::PossibleValuesParser;

use super::Status;
use super::console::Console;
use super::scope::{Scope, load};
use crate::check::Options;
use crate::config::FailOn;
use crate::report::{self, Format};
use crate::rules::Rule;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scope: Scope,

    /// [default: full, with annotations on GitHub Actions]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// The least severity that gives exit status 1 [default: warning]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,

    /// Give every note in full, however many there are
    #[arg(long)]
    show_notes: bool,

    /// Only count each rule's findings
    #[arg(long, conflicts_with_all = ["format", "show_notes"])]
    statistics: bool,

    #[command(flatten)]
    selection: Selection,
}

/// The arguments that say which findings to look for.
#[derive(clap::Args)]
pub(super) struct Selection {
    /// Also check the change since this git revision; `auto` is the branch that it will be merged into
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,

    /// Hide the findings that the base already had, and leave out untracked files
    #[arg(long, requires = "base")]
    pub new_only: bool,

    /// Run only this rule; may be repeated
    #[arg(long = "rule", value_name = "ID", value_parser = PossibleValuesParser::new(Rule::ids()), hide_possible_values = true)]
    pub rules: Vec<String>,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let (options, files) = arguments.scope.open(console)?;
    let Selection { base, new_only, rules } = arguments.selection;
    let options = Options { rules, new_only, fail_on: arguments.fail_on, ..options };
    let (mut session, project, baseline) = load(options, base.as_deref(), &files)?;
    console.begin("Proving findings");
    let report = session.check(&project, baseline.as_ref(), &files);
    let format = arguments.format.unwrap_or_default();
    console.results(|view, out| match format {
        _ if arguments.statistics => report::write_statistics(&report.findings, out),
        Format::Full if arguments.show_notes => report::write_with_notes(&report, view, out),
        _ => format.write(&report, view, out),
    })?;
    if arguments.format.is_none()
        && std::env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true")
    {
        console.results(|view, out| Format::Github.write(&report, view, out))?;
    }
    let loading = console.problems(&report.problems)?;
    if format.is_for_people() || report.summary.tables == 0 {
        console.remark(&report::summary(&report))?;
    }
    let status =
        if loading == Status::Clean && report.fails() { Status::Findings } else { loading };
    // The process is about to end, which frees memory far faster than dropping it would.
    std::mem::forget((session, project, baseline, report));
    Ok(status)
}
