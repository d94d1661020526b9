use std::io;

use super::Status;
use super::console::Console;
use super::scope::{Scope, load};
use crate::check::{Costing, Report};
use crate::report::cost;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scope: Scope,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Also show the difference from this git revision; `auto` is the branch that it will be merged into
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
    /// One page with charts and findings, for a design review
    Html,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let (options, files) = arguments.scope.open(console)?;
    let (mut session, project, baseline) = load(options, arguments.base.as_deref(), &files)?;
    console.begin("Replaying patterns");
    let costing = Costing::new(&project, baseline.as_ref(), &files);
    let report = if matches!(arguments.format, Format::Html) {
        session.check(&project, baseline.as_ref(), &files)
    } else {
        Report::default()
    };
    console.results(|view, out| match arguments.format {
        Format::Text => cost::write_text(&costing, view, out),
        Format::Json => cost::write_json(&costing, view, out),
        Format::Markdown => cost::write_markdown(&costing, out),
        Format::Html => cost::write_html(&costing, &report, view, out),
    })?;
    console.loading_notes(&project)
}
