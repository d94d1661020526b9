//! Holds dynalint against Terraform itself. `DYNALINT_CASES` and `DYNALINT_SEED` give a longer or
//! another run.

mod expressions;
mod plans;

use assert_cmd::Command;

use crate::support::{Project, Run};

/// SplitMix64, so that a seed gives the same cases everywhere.
struct Random(u64);

impl Random {
    fn seeded() -> Self {
        Self(setting("DYNALINT_SEED", 1) as u64)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

/// Terraform with nothing of the user's: no settings, no credentials and no update check.
fn terraform(project: &Project) -> Command {
    let mut command = Command::new("terraform");
    command
        .current_dir(project.path())
        .timeout(std::time::Duration::from_secs(120))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", project.path())
        .env("CHECKPOINT_DISABLE", "1")
        .env("TF_CLI_ARGS", "-no-color");
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    run
}
