//! `-v`: what dynalint is doing, and when, on standard error.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use crate::report::printable;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

struct Logger;

pub(super) fn start(verbosity: u8) {
    LazyLock::force(&START);
    let levels = [LevelFilter::Off, LevelFilter::Info];
    log::set_max_level(levels.get(usize::from(verbosity)).copied().unwrap_or(LevelFilter::Debug));
    _ = log::set_logger(&Logger);
    // Whoever catches a panic reports it. The default hook would print its message uncut.
    std::panic::set_hook(Box::new(|panic| {
        panic.location().inspect(|location| log::error!("internal error at {location}"));
    }));
}

impl Log for Logger {
    /// Libraries log what they parse, which may be secret.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let (seconds, message) = (START.elapsed().as_secs_f64(), record.args().to_string());
            _ = writeln!(io::stderr(), "[{seconds:7.3}s] {}", printable(&message));
        }
    }

    fn flush(&self) {}
}
