//! Times the fixtures' proofs on the engine and on embedded dynoxide.
//!
//! Reading and writing JSON is not timed, nor is opening a database.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use dynalint::engine::Database;
use dynalint::engine::wire::{self, Command};
use dynalint_oracle::endpoint::prepare;
use dynalint_oracle::proofs::{self, Step, Witness};

const ROUNDS: usize = 101;

/// The time for a whole witness, and for its data requests alone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Spent {
    whole: Duration,
    data: Duration,
}

impl Spent {
    fn on<T>(&mut self, step: &Step, work: impl FnOnce() -> T) {
        let start = Instant::now();
        drop(black_box(work()));
        let time = start.elapsed();
        self.whole += time;
        if !step.operation.ends_with("Table") {
            self.data += time;
        }
    }
}

fn main() -> Result<()> {
    println!("{:<48} {:>12} {:>12} {:>8}", "witness", "engine", "dynoxide", "ratio");
    let mut all = Vec::new();
    for witness in proofs::of_fixtures()? {
        let times = [median(&witness, on_engine)?, median(&witness, on_dynoxide)?];
        print_row(&witness.name, times.map(|spent| spent.whole));
        all.push(times);
    }
    let sum =
        |part: fn(Spent) -> Duration| [0, 1].map(|side| all.iter().map(|it| part(it[side])).sum());
    print_row("all", sum(|spent| spent.whole));
    print_row("all, without creating and deleting tables", sum(|spent| spent.data));
    Ok(())
}

fn print_row(name: &str, [ours, theirs]: [Duration; 2]) {
    let ratio = theirs.div_duration_f64(ours);
    println!("{name:<48} {ours:>12.1?} {theirs:>12.1?} {ratio:>7.1}x");
}

fn median(witness: &Witness, time: fn(&Witness) -> Result<Spent>) -> Result<Spent> {
    let mut times = (0..ROUNDS).map(|_| time(witness)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[ROUNDS / 2])
}

fn on_engine(witness: &Witness) -> Result<Spent> {
    let (mut database, mut spent) = (Database::default(), Spent::default());
    for step in &witness.steps {
        // A request that is refused as it is read never reaches the database.
        let Ok(command) = wire::decode(&step.operation, &step.request) else { continue };
        match command {
            Command::CreateTable(table) => spent.on(step, || database.create_table(&table)),
            Command::UpdateTable(update) => spent.on(step, || database.update_table(&update)),
            Command::DeleteTable(name) => spent.on(step, || database.delete_table(&name)),
            Command::Data(data) => spent.on(step, || database.execute(&data.request)),
            other => bail!("no proof should send {other:?}"),
        }
    }
    Ok(spent)
}

fn on_dynoxide(witness: &Witness) -> Result<Spent> {
    let (database, mut spent) = (dynoxide::Database::memory()?, Spent::default());
    for step in &witness.steps {
        let Ok(call) = prepare(&step.operation, &step.request) else { continue };
        spent.on(step, || call(&database));
    }
    Ok(spent)
}
