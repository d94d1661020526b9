//! The arguments that say what to read, which most commands share.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::console::Console;
use crate::check::{Baseline, Options, Project, Revision, STDIN_NAME, Session};
use crate::load::Inputs;
use crate::source::{Overlay, SourceFile, read_limited};

#[derive(clap::Args)]
pub(super) struct Scope {
    /// Files or directories; `-` is standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
pub(super) struct Settings {
    /// Use these settings in place of the nearest dynalint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Read Terraform variables from this file too
    #[arg(long = "var-file", value_name = "FILE")]
    variable_files: Vec<PathBuf>,

    /// Choose an environment: give a template's parameter, or a service's stage or option, a value
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = key_and_value)]
    parameters: Vec<(String, String)>,
}

impl Scope {
    pub fn open(self, console: &Console) -> io::Result<(Options, Overlay)> {
        let mut files = Overlay::default();
        let mut paths = Vec::new();
        for path in &self.paths {
            if path.as_os_str() != "-" {
                paths.push(console.absolute(path));
            } else if files.buffers.is_empty() {
                let file = standard_input(console)?;
                paths.push(file.path().to_owned());
                files.buffers.insert(file.path().to_owned(), file);
            }
        }
        let options = self.settings.options(paths, console)?;
        options.paths.iter().chain(&options.config).try_for_each(|it| files.take_in_stream(it))?;
        files.roots.clone_from(&options.inputs.roots);
        Ok((options, files))
    }
}

impl Settings {
    pub fn options(self, paths: Vec<PathBuf>, console: &Console) -> io::Result<Options> {
        if let Some(missing) = self.variable_files.iter().find(|path| !path.is_file()) {
            return Err(io::Error::other(format!(
                "--var-file {} is not a file",
                missing.display()
            )));
        }
        let inputs = Inputs {
            parameters: self.parameters.into_iter().collect(),
            variable_files: self.variable_files.iter().map(|path| console.absolute(path)).collect(),
            roots: paths.iter().cloned().chain([console.absolute(Path::new("."))]).collect(),
            needs_history: false,
        };
        console.begin("Reading files");
        let config = self.config.map(|path| console.absolute(&path));
        Ok(Options { paths, are_paths_deliberate: true, config, inputs, ..Options::default() })
    }
}

/// Loads a project and, if a revision is named, the project as it was then.
pub(super) fn load(
    mut options: Options,
    base: Option<&str>,
    files: &Overlay,
) -> io::Result<(Session, Project, Option<Baseline>)> {
    options.inputs.needs_history = base.is_some();
    let paths = options.paths.clone();
    let mut session = Session::new(options);
    // Git works out what changed while the work tree is being loaded.
    let (mut project, revision) = std::thread::scope(|scope| {
        let finding = base.map(|reference| scope.spawn(|| Revision::find(reference, &paths)));
        (
            session.load(files),
            finding.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        )
    });
    if let Some(stray) = project.stray_parameters.first().filter(|_| project.problems.is_empty()) {
        return Err(io::Error::other(format!(
            "--parameter {stray}: no template or service has that parameter and allows that value"
        )));
    }
    if let Some(path) = project.stray_variable_file.as_ref().filter(|_| project.problems.is_empty())
    {
        return Err(io::Error::other(format!(
            "--var-file {}: no Terraform module has any of its variables",
            path.display()
        )));
    }
    let baseline =
        revision.map(|revision| session.load_base(revision?, &mut project, files)).transpose()?;
    Ok((session, project, baseline))
}

fn standard_input(console: &Console) -> io::Result<Arc<SourceFile>> {
    let bytes = read_limited(io::stdin().lock(), 0)?;
    Ok(SourceFile::from_bytes(console.absolute(Path::new(STDIN_NAME)), bytes))
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY=VALUE")
}
