//! The command line: one file for each command.

mod check;
mod console;
mod cost;
mod explain;
mod init;
mod listing;
mod lsp;
mod progress;
mod prove;
mod scope;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use self::console::Console;
use crate::load::patterns::SCHEMA;
use crate::report::{patterns, tables};

/// Finds faults in DynamoDB designs, and reproduces each one before it is shown.
#[derive(Parser)]
#[command(name = "dynalint", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check tables and access patterns for design faults
    Check(check::Arguments),
    /// Show the tables as they are understood
    Tables(listing::Arguments),
    /// Show the access patterns, declared or found in code, and the calls that are not understood
    Patterns(listing::Arguments),
    /// Show the requests that reproduce each finding, before and after its fix
    Prove(prove::Arguments),
    /// Show the load and the monthly cost of each table, index and pattern
    Cost(cost::Arguments),
    /// Write a starter access-pattern file
    Init(init::Arguments),
    /// Describe a rule, or list them all
    Explain(explain::Arguments),
    /// Print the JSON Schema of access-pattern files
    Schema,
    /// Serve an editor over standard input and output
    Lsp {
        /// Accepted because some clients always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TextOrJson {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Clean = 0,
    Findings = 1,
    /// Bad usage, or input that could not be read.
    Trouble = 2,
}

pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    let status = Console::new().and_then(|console| dispatch(command, &console));
    ExitCode::from(status.unwrap_or_else(|error| console::fail(&error)) as u8)
}

fn dispatch(command: Command, console: &Console) -> io::Result<Status> {
    match command {
        Command::Check(arguments) => check::run(arguments, console),
        Command::Tables(arguments) => {
            listing::run(arguments, tables::write_text, tables::write_as_json, console)
        }
        Command::Patterns(arguments) => {
            listing::run(arguments, patterns::write_text, patterns::write_as_json, console)
        }
        Command::Prove(arguments) => prove::run(arguments, console),
        Command::Cost(arguments) => cost::run(arguments, console),
        Command::Init(arguments) => init::run(arguments, console),
        Command::Explain(arguments) => explain::run(&arguments, console),
        Command::Lsp { .. } => lsp::run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dynalint", &mut script);
            console.results(|_, out| out.write_all(&script)).map(|()| Status::Clean)
        }
        Command::Schema => {
            console.results(|_, out| out.write_all(SCHEMA.as_bytes())).map(|()| Status::Clean)
        }
    }
}
