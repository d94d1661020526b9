//! Replays a candidate's witness on the engine, before and after a fix. Only this module can make
//! a [`Proof`], and no finding about a table exists without one.

mod caller_read;
mod create_request;
mod difference;
mod equivalence;
mod estimate;
mod fix;
mod item_group;
mod ledger;
mod repair;
mod rollout;
mod sample;
mod sandbox;
mod scenario;
mod search;
mod stand_in;
mod transcript;
pub mod witness;
mod written;

use std::sync::Arc;

use serde::Serialize;

pub use create_request::{defects, is_certain};
pub use difference::{Cause, Difference, keys_differ, uncompared};
pub use estimate::{Estimate, Figures, Hottest, PatternEstimate, StoreEstimate};
pub use fix::{Amendment, Fix, NewIndex, PADDED_DIGITS};
pub use rollout::{Deploy, deploys};
pub use stand_in::{
    STAND_IN_ITEM_BYTES, with_small_stand_in_writes, with_stand_in_entity, with_stand_in_writes,
};
pub use transcript::{Exchange, Interaction, Modelled, ReplayContext};
pub use witness::Growth;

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

/// A candidate whose fault appeared in the replay, and was gone after `fix`.
pub struct Proved<R> {
    pub proof: Proof,
    pub before: R,
    pub after: R,
    pub fix: Fix,
    /// The smallest value of the fix's parameter that works, if it has one.
    pub parameter: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    kind: ProofKind,
    measure: &'static str,
    before: f64,
    after: f64,
    /// The requests made before and after the fix. Both are empty unless they were asked for.
    #[serde(skip)]
    transcripts: [Arc<[Exchange]>; 2],
    #[cfg(test)]
    #[serde(skip)]
    pub fix: (Fix, u64),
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

/// Transcripts are left out, since the figures come from them.
impl PartialEq for Proof {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.measure, self.before, self.after)
            == (other.kind, other.measure, other.before, other.after)
    }
}

impl Proof {
    pub fn transcripts(&self) -> &[Arc<[Exchange]>; 2] {
        &self.transcripts
    }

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
    records: bool,
    refuted: usize,
}

impl<'a> Prover<'a> {
    /// With `records`, each proof keeps the requests that it ran.
    pub fn new(config: &'a Config, records: bool) -> Self {
        Self { config, records, refuted: 0 }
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
        let context = || ReplayContext::recording_if(self.records, self.config);
        let first_run = context();
        let before = witness.replay(design, &first_run).filter(|it| witness.shows_fault(it))?;
        let mut working = fixes.into_iter().filter_map(|fix| {
            let clears = |parameter| {
                let (fixed, runs) = (fix.apply(design, parameter)?, [context(), context()]);
                let after = witness.replay(&fixed, &runs[1])?;
                let works = witness.is_cured(&before, &after, self.config)
                    && witness.permits((design, &runs[0]), (&fixed, &runs[1]));
                works.then_some((after, runs))
            };
            let (parameter, (after, runs)) =
                search::smallest(fix.parameters(design), witness.estimate(&before), clears)?;
            Some((fix, parameter, after, runs))
        });
        let first = working.next()?;
        let (fix, parameter, after, [comparison, last_run]) = match witness.price(&first.2) {
            None => first,
            Some(_) => working.fold(first, |best, it| {
                if witness.price(&it.2) < witness.price(&best.2) { it } else { best }
            }),
        };
        let (measure, [from, to]) = witness.measure(&before, &after);
        let proof = Proof {
            kind: witness.kind(),
            measure,
            before: tidy(from),
            after: tidy(to),
            transcripts: [
                [first_run, comparison]
                    .into_iter()
                    .flat_map(ReplayContext::into_transcript)
                    .collect(),
                last_run.into_transcript().into(),
            ],
            #[cfg(test)]
            fix: (fix.clone(), parameter),
        };
        Some(Proved { proof, before, after, fix, parameter })
    }
}

/// DynamoDB's limits with the account's own quota.
fn account_limits(config: &Config) -> Limits {
    Limits { global_indexes: config.limits.gsi_quota, ..Limits::default() }
}

/// Rounds away floating-point noise, so that a figure exactly at a limit does not exceed it.
fn tidy(figure: f64) -> f64 {
    if figure == 0.0 || !figure.is_finite() {
        return 0.0;
    }
    let scale = 10f64.powi((11 - figure.abs().log10().floor() as i32).clamp(0, 22));
    (figure * scale).round() / scale
}
