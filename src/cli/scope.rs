//! The arguments that say what to read, which most commands share.

use std::io;
use std::path::{Path, PathBuf};

use super::console::Console;
use crate::check::{Options, STDIN_NAME};
use crate::load::Inputs;
use crate::source::{Overlay, SourceFile, read_limited};

#[derive(clap::Args)]
pub(super) struct Scope {
    /// Files or directories; `-` is standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Use these settings in place of the nearest dynalint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Give a CloudFormation parameter a value
    #[arg(long = "parameter", value_name = "KEY=VALUE", value_parser = key_and_value)]
    parameters: Vec<(String, String)>,
}

impl Scope {
    pub fn open(self, console: &Console) -> io::Result<(Options, Overlay)> {
        let mut files = Overlay::default();
        let stdin = console.absolute(Path::new(STDIN_NAME));
        let is_stdin = |path: &PathBuf| path.as_os_str() == "-";
        if self.paths.iter().any(is_stdin) {
            files.buffers.insert(
                stdin.clone(),
                SourceFile::from_bytes(&stdin, &read_limited(io::stdin().lock(), 0)?),
            );
        }
        let options = Options {
            paths: self
                .paths
                .iter()
                .map(|path| if is_stdin(path) { stdin.clone() } else { console.absolute(path) })
                .collect(),
            config: self.config.map(|path| console.absolute(&path)),
            inputs: Inputs {
                parameters: self.parameters.into_iter().collect(),
                ..Inputs::default()
            },
            ..Options::default()
        };
        Ok((options, files))
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("expected KEY=VALUE")
}
