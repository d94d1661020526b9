use std::io;
use std::path::{Path, PathBuf};

use super::console::Console;
use super::scope::{Settings, load};
use super::{Status, TextOrJson};
use crate::load::data::{Data, Refusal};
use crate::load::patterns::is_pattern_file;
use crate::report::measure;
use crate::source::{Overlay, Problem};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An export's directory, or files of items, describe-table output, metrics and Contributor
    /// Insights reports. With none, prints the `aws` commands that fetch them
    #[arg(value_name = "DATA")]
    data: Vec<PathBuf>,

    /// The directory or file that defines the tables
    #[arg(long, value_name = "PATH", default_value = ".")]
    project: PathBuf,

    /// The table that the data is of, if the data does not say or calls it otherwise
    #[arg(long, value_name = "ID")]
    table: Option<String>,

    #[command(flatten)]
    settings: Settings,

    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let paths: Vec<_> = arguments.data.iter().map(|it| console.absolute(it)).collect();
    let data = match Data::find(&paths) {
        Ok(data) => data,
        Err(problem) => return console.problems(&[problem]),
    };
    let roots =
        std::iter::once(console.absolute(&arguments.project)).chain(data.definitions().cloned());
    let options = arguments.settings.options(roots.collect(), console)?;
    let files = Overlay { roots: options.inputs.roots.clone(), ..Overlay::default() };
    let (_, mut project, _) = load(options, None, &files)?;
    // A fault of a measured or an access-pattern file may be one that measuring mends. An excerpt of
    // data would show its values.
    let is_of_project =
        |it: &Problem| !is_pattern_file(it.span.path()) && !data.includes(it.span.path());
    project.problems.retain(is_of_project);
    if project.subjects.is_empty() || !project.problems.is_empty() {
        return console.loading_notes(&project).map(|_| Status::Trouble);
    }
    let chosen = arguments.table.as_deref();
    if paths.is_empty() {
        let is_wanted = |table: &&crate::check::Subject| {
            chosen.is_none_or(|name| table.design.table.names().any(|it| it == name))
        };
        let subjects: Vec<_> = project.subjects.iter().filter(is_wanted).collect();
        if let Some(name) = chosen.filter(|_| subjects.is_empty()) {
            return Err(io::Error::other(format!("--table {name}: the project has no such table")));
        }
        console.results(|_, out| match arguments.format {
            TextOrJson::Text => measure::write_commands(&subjects, out),
            TextOrJson::Json => measure::write_commands_as_json(&subjects, out),
        })?;
        return Ok(Status::Clean);
    }
    let measured = project.measure(&data, chosen, &console.begin_counted("Reading items"));
    let tables = match measured {
        Ok(tables) => tables,
        Err(Refusal::Usage(message)) => return Err(io::Error::other(message)),
        Err(Refusal::Data(problem)) => return console.problems(&[problem]),
    };
    let (tables, empty): (Vec<_>, Vec<_>) =
        tables.into_iter().partition(|it| !it.measured.inputs.is_empty());
    empty.iter().flat_map(|it| &it.remarks).try_for_each(|it| console.remark(it))?;
    if tables.is_empty() {
        return Err(io::Error::other("the data holds no figures, so nothing was written"));
    }
    for table in &tables {
        replace(&table.path, &measure::file_text(&table.measured)).map_err(|error| {
            io::Error::other(format!(
                "{} cannot be written: {error}",
                console.relative(&table.path)
            ))
        })?;
    }
    console.results(|view, out| match arguments.format {
        TextOrJson::Text => measure::write_text(&tables, out),
        TextOrJson::Json => measure::write_as_json(&tables, view, out),
    })?;
    for table in &tables {
        table.remarks.iter().try_for_each(|it| console.remark(it))?;
        console.remark(&format!(
            "Wrote {}. Commit it, and run `dynalint check`.",
            console.relative(&table.path)
        ))?;
    }
    Ok(Status::Clean)
}

/// Writes a file whole or not at all, and through no link.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let mut file = std::fs::File::create_new(&draft)?;
    let written = io::Write::write_all(&mut file, text.as_bytes());
    drop(file);
    written
        .and_then(|()| std::fs::rename(&draft, path))
        .inspect_err(|_| _ = std::fs::remove_file(&draft))
}
