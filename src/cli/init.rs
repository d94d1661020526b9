use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::Status;
use super::console::Console;
use super::scope::Settings;
use crate::check::Session;
use crate::report::starter;
use crate::rules::words::counted;
use crate::source::{Overlay, directory_of};

const FILE_NAME: &str = "patterns.dynalint.yaml";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The directory to describe and write in, or one definition file
    #[arg(default_value = ".")]
    path: PathBuf,

    #[command(flatten)]
    settings: Settings,

    /// Print the file, and write nothing
    #[arg(long)]
    stdout: bool,
}

pub(super) fn run(arguments: Arguments, console: &Console) -> io::Result<Status> {
    let path = console.absolute(&arguments.path);
    // The next `cdk synth` would take away a file inside its output.
    let inside =
        path.ancestors().find(|it| it.ends_with("cdk.out")).or(path.is_file().then_some(&path));
    let directory = inside.map_or(path.as_path(), directory_of);
    let options = arguments.settings.options(vec![path.clone()], console)?;
    let files = Overlay { roots: options.inputs.roots.clone(), ..Overlay::default() };
    let project = Session::new(options).load(&files);
    // What could not be read may be the very file that describes a table.
    if console.loading_notes(&project)? != Status::Clean || project.subjects.is_empty() {
        return Ok(Status::Trouble);
    }
    let subjects: Vec<_> = project.subjects.iter().filter(|it| starter::is_lacking(it)).collect();
    if subjects.is_empty() {
        return Err(io::Error::other(
            "every table and call here is already in an access-pattern file, so nothing was written",
        ));
    }
    let text = starter::text(&subjects, directory);
    let target = directory.join(FILE_NAME);
    let shown = console.relative(&target);
    if arguments.stdout || target.exists() {
        console.results(|_, out| out.write_all(text.as_bytes()))?;
        if !arguments.stdout {
            console.remark(&format!(
                "{shown} exists, and was left as it is. Add to it what it lacks, above."
            ))?;
        }
        return Ok(Status::Clean);
    }
    let mut file = File::create_new(&target)
        .map_err(|error| io::Error::other(format!("{shown} cannot be created: {error}")))?;
    // Half a file would fail every check, and stand in the way of a second try.
    file.write_all(text.as_bytes()).inspect_err(|_| _ = std::fs::remove_file(&target))?;
    let tables = counted(subjects.len() as f64, "table");
    console.remark(&format!(
        "Wrote {shown} for {tables}. Add rates and sizes, then run `dynalint check`."
    ))?;
    Ok(Status::Clean)
}
