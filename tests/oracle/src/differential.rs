//! Sends the same random requests to both engines and compares what comes back.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use dynalint::engine;
use serde_json::{Value as Json, json};

use crate::case::Case;
use crate::endpoint::Endpoint;
use crate::known;
use crate::outcome::canonical;
use crate::random::{self, Dice, Table};

pub const SUCCEEDED: &str = "succeeded";
const STEPS_PER_SEED: usize = 250;
/// More than any table here can fill, so that a page that never advances ends as a disagreement.
const MAX_PAGES: usize = 500;

#[derive(Default)]
pub struct Tally {
    pub requests: usize,
    /// How often each operation had each outcome on the engine.
    pub outcomes: BTreeMap<(&'static str, String), usize>,
    pub known: BTreeMap<&'static str, usize>,
    pub disagreements: Vec<String>,
}

/// Runs one seed after another until at least `requests` have been compared.
pub fn run(first_seed: u64, requests: usize) -> Result<Tally> {
    let mut tally = Tally::default();
    let mut seed = first_seed;
    while tally.requests < requests {
        let (ours, theirs) = (engine::Database::default(), dynoxide::Database::memory()?);
        Pair { seed, ours, theirs, tally: &mut tally }.play();
        seed = seed.wrapping_add(1);
    }
    Ok(tally)
}

struct Pair<'a> {
    seed: u64,
    ours: engine::Database,
    theirs: dynoxide::Database,
    tally: &'a mut Tally,
}

impl Pair<'_> {
    /// Ends early, with `None`, once the two may hold different items.
    fn play(&mut self) -> Option<()> {
        let dice = Dice::new(self.seed);
        let mut tables = ["first", "second"].map(|name| Table::new(&dice, name.into()));
        for table in &tables {
            self.compare("CreateTable", &table.definition(), &tables)?;
        }
        for _ in 0..STEPS_PER_SEED {
            let (operation, request) = match dice.below(300) {
                0 => ("UpdateTable", tables[0].alter(&dice)),
                _ => random::request(&dice, &tables),
            };
            self.compare(operation, &request, &tables)?;
        }
        for table in &tables {
            self.compare("Scan", &json!({"TableName": table.name}), &tables)?;
            for index in &table.indexes {
                self.compare(
                    "Scan",
                    &json!({"TableName": table.name, "IndexName": index.name}),
                    &tables,
                )?;
            }
            self.compare("DeleteTable", &json!({"TableName": table.name}), &[])?;
            self.compare("CreateTable", &table.damaged_definition(&dice), &[])?;
        }
        Some(())
    }

    fn compare(&mut self, operation: &'static str, request: &Json, tables: &[Table]) -> Option<()> {
        let ours = pages(&mut self.ours, operation, request);
        let theirs = pages(&mut self.theirs, operation, request);
        self.tally.requests += ours.len();
        for page in &ours {
            let outcome = page["error"].as_str().unwrap_or(SUCCEEDED);
            *self.tally.outcomes.entry((operation, outcome.into())).or_default() += 1;
        }
        if ours == theirs {
            return Some(());
        }
        let table = tables.iter().find(|table| request["TableName"] == table.name);
        let table = table.map(Table::definition).unwrap_or_default();
        let mut case = Case { operation, request, table: &table, ours, theirs };
        let leaves_the_same_items = case.leaves_the_same_items();
        let Some(differences) = known::reconcile(&mut case) else {
            self.tally.disagreements.push(format!("seed {}: {case}", self.seed));
            return None;
        };
        differences.into_iter().for_each(|name| *self.tally.known.entry(name).or_default() += 1);
        leaves_the_same_items.then_some(())
    }
}

/// Sends a request, and if it is a read, follows it through every page of every segment.
fn pages(endpoint: &mut dyn Endpoint, operation: &str, first: &Json) -> Vec<Json> {
    let mut pages = Vec::new();
    for segment in 0..first["TotalSegments"].as_u64().unwrap_or(1) {
        let mut request = first.clone();
        if segment > 0 {
            request["Segment"] = segment.into();
        }
        while pages.len() < MAX_PAGES {
            let page = canonical(operation, &endpoint.call(operation, &request));
            let next = page.get("LastEvaluatedKey").cloned();
            pages.push(page);
            let Some(key) = next.filter(|key| request["ExclusiveStartKey"] != *key) else { break };
            request["ExclusiveStartKey"] = key;
        }
    }
    pages
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for disagreement in &self.disagreements {
            writeln!(f, "{disagreement}\n")?;
        }
        for ((operation, outcome), count) in &self.outcomes {
            writeln!(f, "{count:>9}  {operation} {outcome}")?;
        }
        for (difference, count) in &self.known {
            writeln!(f, "{count:>9}  known difference: {difference}")?;
        }
        write!(f, "{} requests, {} disagreements", self.requests, self.disagreements.len())
    }
}
