//! Times whole processes.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

const BUDGET: Duration = Duration::from_millis(500);
const RUNS: std::ops::RangeInclusive<usize> = 3..=200;

#[derive(Clone, Copy)]
pub struct Timing {
    pub milliseconds: f64,
    pub megabytes: f64,
}

pub fn dynalint(directory: &Path, arguments: &[&str]) -> Timing {
    time(env!("CARGO_BIN_EXE_dynalint"), directory, arguments, &[0, 1]).unwrap()
}

/// A check of a project that may have broken input.
pub fn any_check(directory: &Path) -> Timing {
    time(env!("CARGO_BIN_EXE_dynalint"), directory, &["check"], &[0, 1, 2]).unwrap()
}

/// The median of several runs after a first, and the peak memory. `None` if the program is not
/// installed.
pub fn time(
    program: &str,
    directory: &Path,
    arguments: &[impl AsRef<OsStr>],
    good_statuses: &[i32],
) -> Option<Timing> {
    let mut command = Command::new(program);
    command
        .current_dir(directory)
        .args(arguments)
        .env("TFLINT_DISABLE_VERSION_CHECK", "1")
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut run = || {
        let start = Instant::now();
        let usage = command.spawn().ok()?.wait4().unwrap();
        assert!(
            usage.status.code().is_some_and(|it| good_statuses.contains(&it)),
            "{program} ended with {}",
            usage.status
        );
        Some(Timing {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            megabytes: usage.rusage.maxrss as f64 / 1e6,
        })
    };
    run()?;
    let (start, mut runs) = (Instant::now(), Vec::new());
    while runs.len() < *RUNS.start() || (runs.len() < *RUNS.end() && start.elapsed() < BUDGET) {
        runs.push(run()?);
    }
    let megabytes = runs.iter().map(|it| it.megabytes).fold(0.0, f64::max);
    Some(Timing {
        milliseconds: median(runs.iter().map(|it| it.milliseconds).collect()),
        megabytes,
    })
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

impl std::fmt::Display for Timing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.1} ms, {:.0} MB", self.milliseconds, self.megabytes)
    }
}
