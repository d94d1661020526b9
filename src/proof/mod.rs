//! Replays a candidate's witness on the engine, before and after a fix. Only this module can make
//! a [`Proof`], and no finding about a table exists without one.

mod blueprint;
mod cohort;
mod difference;
mod estimate;
mod fix;
mod lab;
mod ledger;
mod repair;
mod rollout;
mod sample;
mod scene;
mod search;
mod stand_in;
pub mod witness;

use serde::Serialize;

pub use blueprint::{defects, is_certain};
pub use difference::{Cause, Difference, keys_differ};
pub use estimate::Estimate;
pub use fix::Fix;
pub use rollout::{Deploy, deploys};
pub use stand_in::{STAND_IN_ITEM_BYTES, with_stand_in_entity, with_stand_in_writes};

use self::witness::Witness;
use crate::config::Config;
use crate::engine::Limits;
use crate::model::Design;

/// A fault that a rule suspects.
pub struct Candidate<'a, W> {
    pub design: &'a Design,
    pub witness: W,
    /// In order of preference. The last one must always work.
    pub fixes: Vec<Fix>,
}

/// A candidate whose fault appeared, and went with `fix`.
pub struct Proved<R> {
    pub proof: Proof,
    pub before: R,
    pub after: R,
    pub fix: Fix,
    /// The smallest value of the fix's parameter that works, if it has one.
    pub parameter: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Proof {
    kind: ProofKind,
    measure: &'static str,
    before: f64,
    after: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofKind {
    /// Plain requests show the fault.
    Reproduced,
    /// It takes throttling, lag, the 10 GB limit or a deployment, which follow AWS's documented
    /// rules but which no emulator can confirm.
    Modelled,
}

impl Proof {
    pub fn measure(&self) -> &'static str {
        self.measure
    }

    pub fn before(&self) -> f64 {
        self.before
    }

    pub fn after(&self) -> f64 {
        self.after
    }
}

/// Runs candidates under one project's settings, and counts those that it refutes.
pub struct Prover<'a> {
    config: &'a Config,
    refuted: usize,
}

impl<'a> Prover<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, refuted: 0 }
    }

    pub fn refuted(&self) -> usize {
        self.refuted
    }

    pub fn prove<W: Witness>(&mut self, candidate: Candidate<'_, W>) -> Option<Proved<W::Reading>> {
        let proved = self.attempt(candidate);
        self.refuted += usize::from(proved.is_none());
        proved
    }

    fn attempt<W: Witness>(&self, candidate: Candidate<'_, W>) -> Option<Proved<W::Reading>> {
        let Candidate { design, witness, fixes } = candidate;
        let before = witness.replay(design, self.config).filter(|it| witness.shows_fault(it))?;
        let mut working = fixes.into_iter().filter_map(|fix| {
            let clears = |parameter| {
                let after = witness.replay(&fix.apply(design, parameter)?, self.config)?;
                witness.is_cured(&before, &after, self.config).then_some(after)
            };
            let (parameter, after) =
                search::smallest(fix.parameters(design), witness.estimate(&before), clears)?;
            Some((fix, parameter, after))
        });
        let first = working.next()?;
        let (fix, parameter, after) = match witness.price(&first.2) {
            None => first,
            Some(_) => working.fold(first, |best, it| {
                if witness.price(&it.2) < witness.price(&best.2) { it } else { best }
            }),
        };
        let (measure, [from, to]) = witness.measure(&before, &after);
        let proof = Proof { kind: witness.kind(), measure, before: tidy(from), after: tidy(to) };
        Some(Proved { proof, before, after, fix, parameter })
    }
}

/// DynamoDB's limits with the account's own quota.
fn account_limits(config: &Config) -> Limits {
    Limits { global_indexes: config.limits.gsi_quota, ..Limits::default() }
}

/// Drops the noise that sums of shares leave in the last digits, so that exactly a limit is not
/// taken for more than it.
fn tidy(figure: f64) -> f64 {
    if figure == 0.0 || !figure.is_finite() {
        return 0.0;
    }
    let scale = 10f64.powi((11 - figure.abs().log10().floor() as i32).clamp(0, 22));
    (figure * scale).round() / scale
}
