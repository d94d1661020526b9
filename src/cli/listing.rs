//! The commands that show what was loaded.

use std::io::{self, Write};

use super::console::Console;
use super::scope::Scope;
use super::{Status, TextOrJson};
use crate::check::{Project, Session};
use crate::report::View;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scope: Scope,

    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

type Writer = fn(&Project, View<'_>, &mut dyn Write) -> io::Result<()>;

pub(super) fn run(
    arguments: Arguments,
    as_text: Writer,
    as_json: Writer,
    console: &Console,
) -> io::Result<Status> {
    let (options, files) = arguments.scope.open(console)?;
    let project = Session::new(options).load(&files);
    console.results(|view, out| match arguments.format {
        TextOrJson::Text => as_text(&project, view, out),
        TextOrJson::Json => as_json(&project, view, out),
    })?;
    console.loading_notes(&project)
}
