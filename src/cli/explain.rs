use std::io;

use clap::builder::PossibleValuesParser;

use super::Status;
use super::console::Console;
use crate::rules::{RULES, Rule};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(value_parser = PossibleValuesParser::new(Rule::ids()), hide_possible_values = true)]
    rule: Option<String>,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> io::Result<Status> {
    console.results(|_, out| match arguments.rule.as_deref().and_then(Rule::named) {
        Some(rule) => out.write_all(rule.page.as_bytes()),
        None => {
            let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
            RULES
                .iter()
                .try_for_each(|rule| writeln!(out, "{:width$}  {}", rule.id, rule.summary()))
        }
    })?;
    Ok(Status::Clean)
}
