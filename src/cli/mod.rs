//! The command line: one file for each command.

mod check;
mod console;
mod cost;
mod explain;
mod init;
mod listing;
mod logging;
mod lsp;
mod measure;
mod progress;
mod prove;
mod scope;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};

use self::console::Console;
use crate::load::catch_panic;
use crate::load::patterns::SCHEMA;
use crate::report::{patterns, tables};

/// Finds faults in DynamoDB designs, and reproduces each one before it is shown.
#[derive(Parser)]
#[command(name = "dynalint", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log each stage and its time on standard error; twice, each file too
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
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
    /// Take sizes, skew and rates from a table's own data and metrics, and keep them beside its definition
    Measure(measure::Arguments),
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
    let Cli { command, verbose } = Cli::parse();
    logging::start(verbose);
    let status = catch_panic(|| dispatch(command, &Console::new()?))
        .unwrap_or_else(|panic| Err(io::Error::other(panic.to_string())));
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
        Command::Measure(arguments) => measure::run(arguments, console),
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
