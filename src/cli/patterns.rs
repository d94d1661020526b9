use std::io;

use super::console::Console;
use super::scope::Scope;
use super::{Status, TextOrJson};
use crate::check::Session;
use crate::report::patterns;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    scope: Scope,

    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let (options, files) = arguments.scope.open(console)?;
    let project = Session::new(options).load(&files);
    console.results(|view, out| match arguments.format {
        TextOrJson::Text => patterns::write_text(&project, view, out),
        TextOrJson::Json => patterns::write_as_json(&project, view, out),
    })?;
    console.loading_notes(&project.problems, project.subjects.len())
}
