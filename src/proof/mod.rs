//! Replays a candidate's witness on the engine, before and after a fix. Only this module can make
//! a [`Proof`], and no finding about a table exists without one.

mod bounds;
mod caller_read;
mod create_request;
mod difference;
mod equivalence;
mod estimate;
mod fix;
mod item_group;
mod ledger;
mod measured;
mod repair;
mod rollout;
mod run;
mod sample;
mod sandbox;
mod satisfy;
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
pub use equivalence::PLAINLY_WORSE;
pub use estimate::{Estimate, Figures, Hottest, Load, PatternEstimate, StoreEstimate};
pub use fix::{Amendment, Fix, NewIndex, PADDED_DIGITS, Redeploy, Source, Sparse};
pub use measured::{
    with_collection, with_index_usage, with_item_of, with_key_load, with_measured_writes,
};
pub use rollout::{Deploy, deploys};
pub use stand_in::{
    STAND_IN_ITEM_BYTES, with_small_stand_in_writes, with_stand_in_entity, with_stand_in_writes,
};
pub use transcript::{Exchange, Interaction, Modelled, ReplayContext};
pub use witness::Growth;

use self::witness::Witness;
use crate::config::Config;
use crate::engine::{Access, Limits};
use crate::model::Design;

/// A fault that a rule suspects.
pub struct Candidate<'a, W> {
    pub design: &'a Design,
    pub witness: W,
    /// In order of preference. The last one must always work.
    pub fixes: Vec<Fix>,
}

/// A candidate whose fault appeared in the replay, and was gone after `fix`. If no fix worked, `fix`
/// is [`Fix::Nothing`] and both readings are of the design as it is.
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
    /// Whether a fix cleared the fault.
    fixed: bool,
    /// The requests made before and after the fix. Both are empty unless they were asked for.
    #[serde(skip)]
    transcripts: [Arc<[Exchange]>; 2],
    /// The fix, with its parameter.
    #[serde(skip)]
    fix: Arc<(Fix, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofKind {
    /// Plain requests show the fault.
    Reproduced,
    /// It takes throttling, lag, expiry, a stream, a role, the 10 GB limit or a deployment, which
    /// follow AWS's documented rules but which no emulator can confirm.
    Modelled,
    /// Reading the design settles it, and the run only shows the effect.
    Illustrated,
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

    pub fn kind(&self) -> ProofKind {
        self.kind
    }

    pub fn fix(&self) -> &Fix {
        &self.fix.0
    }

    /// A design with the fix made.
    pub fn mend(&self, design: &Design) -> Option<Design> {
        self.fix.0.apply(design, self.fix.1)
    }

    pub fn is_fixed(&self) -> bool {
        self.fixed
    }

    pub fn before(&self) -> f64 {
        self.before
    }

    pub fn after(&self) -> f64 {
        self.after
    }
}

/// Why a candidate has no proof.
enum Unproved {
    /// The fault did not appear, or the saving was too small.
    Refuted,
    /// The design could not be turned into requests, so nothing is known either way.
    NotReplayed,
}

/// How many candidates came to nothing, by the reason.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub refuted: usize,
    pub not_replayed: usize,
}

/// Runs candidates under one project's settings.
pub struct Prover<'a> {
    config: &'a Config,
    records: bool,
    tally: Tally,
    ledger: ledger::Memo,
}

impl<'a> Prover<'a> {
    /// With `records`, each proof keeps the requests that it ran.
    pub fn new(config: &'a Config, records: bool) -> Self {
        Self { config, records, tally: Tally::default(), ledger: ledger::Memo::default() }
    }

    pub fn records(&self) -> bool {
        self.records
    }

    /// The units a second that the declared rates take from the table and its LSIs.
    pub fn declared_units(&self, design: &Design, access: Access) -> Option<f64> {
        Estimate::declared_units(design, &ReplayContext::new(self.config), access)
    }

    pub fn tally(&self) -> Tally {
        self.tally
    }

    pub fn prove<W: Witness>(&mut self, candidate: Candidate<'_, W>) -> Option<Proved<W::Reading>> {
        if candidate.witness.is_out_of_reach(candidate.design, &candidate.fixes, self.config) {
            debug_assert!(self.attempt(candidate).is_err(), "a bound left out a fault");
            return None;
        }
        let outcome = self.attempt(candidate);
        match outcome {
            Ok(_) => {}
            Err(Unproved::Refuted) => self.tally.refuted += 1,
            Err(Unproved::NotReplayed) => self.tally.not_replayed += 1,
        }
        outcome.ok()
    }

    /// Whether a change leaves the table's own keys and item collections within their limits.
    pub fn is_within_limits(&self, original: &Design, changed: &Design) -> bool {
        equivalence::is_within_limits(original, changed, &[None], &ReplayContext::new(self.config))
    }

    fn attempt<W: Witness>(
        &self,
        candidate: Candidate<'_, W>,
    ) -> Result<Proved<W::Reading>, Unproved> {
        let Candidate { design, witness, fixes } = candidate;
        let context = || match self.records {
            true => ReplayContext::recording(self.config),
            false => ReplayContext::remembering(self.config, &self.ledger),
        };
        let first_run = context();
        let before = witness.replay(design, &first_run).ok_or(Unproved::NotReplayed)?;
        if !witness.shows_fault(&before) {
            return Err(Unproved::Refuted);
        }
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
        let (fix, parameter, after, [comparison, last_run]) = match working.next() {
            Some(first) if witness.price(&first.2).is_none() => first,
            Some(first) => working.fold(first, |best, it| {
                if witness.price(&it.2) < witness.price(&best.2) { it } else { best }
            }),
            // A cost is a fault only beside a cheaper design.
            None if witness.price(&before).is_some() => return Err(Unproved::Refuted),
            None => {
                let again = witness.replay(design, &context()).ok_or(Unproved::NotReplayed)?;
                (Fix::Nothing, 0, again, [context(), context()])
            }
        };
        let (measure, [from, to]) = witness.measure(&before, &after);
        let proof = Proof {
            kind: if witness.only_illustrates(&before) {
                ProofKind::Illustrated
            } else {
                witness.kind()
            },
            measure,
            before: tidy(from),
            after: tidy(to),
            fixed: !matches!(fix, Fix::Nothing),
            transcripts: [
                [first_run, comparison]
                    .into_iter()
                    .flat_map(ReplayContext::into_transcript)
                    .collect(),
                last_run.into_transcript().into(),
            ],
            fix: Arc::new((fix.clone(), parameter)),
        };
        Ok(Proved { proof, before, after, fix, parameter })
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
