use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use dynalint_oracle::differential;
use dynalint_oracle::front::Front;

/// Holds dynalint's engine against other implementations of DynamoDB.
#[derive(Parser)]
enum Command {
    /// Compare the engine with dynoxide on random requests
    Compare {
        #[arg(long, default_value_t = 1_000_000)]
        requests: usize,
        /// The first seed. A disagreement names its own, which replays it
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
    /// Serve the engine over HTTP on 127.0.0.1
    Serve {
        #[arg(long, default_value_t = 8000)]
        port: u16,
    },
}

fn main() -> Result<ExitCode> {
    match Command::parse() {
        Command::Compare { requests, seed } => {
            let tally = differential::run(seed, requests)?;
            println!("{tally}");
            Ok(if tally.disagreements.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
        Command::Serve { port } => {
            let mut front = Front::bind(port)?;
            eprintln!("listening on http://{}", front.address());
            loop {
                front.serve_one()?;
            }
        }
    }
}
