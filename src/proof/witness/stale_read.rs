//! A read that comes before the run's own write has reached every copy of the data.

use super::race::first_item;
use super::{Witness, sealed::Sealed};
use crate::engine::{Request, Write};
use crate::model::{Design, Occurrence, Remedy, StepId};
use crate::proof::run::{Run, fitted};
use crate::proof::sandbox::LAG;
use crate::proof::{ProofKind, ReplayContext};

/// Writes, reads at once, and reads again later. The reading is whether the two answers differ.
pub struct ReadAfterWrite<'a> {
    pub write: &'a Occurrence,
    pub read: (StepId, &'a Occurrence),
}

impl Sealed for ReadAfterWrite<'_> {}

impl Witness for ReadAfterWrite<'_> {
    type Reading = bool;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<bool> {
        let (step, request) = (design.step(&self.read.0)?.1, &self.read.1.request);
        let (design, mut sandbox) = (fitted(design, request), context.sandbox());
        let test_table = sandbox.create_around(&design, step.index_name())?;
        let mut run = Run::new(&test_table);
        run.seen = self.write.origin_of_item().map(|(at, get)| (at, run.attributes(get)));
        // The read is only of interest after a write whose condition held.
        let write = Write { condition: None, ..run.write(&self.write.request)? };
        let reading = if step.has(Remedy::ReadConsistently) {
            Request::Get(run.get(&self.write.request, true))
        } else {
            run.read(step, request)?
        };
        sandbox.set_replication_lag(LAG);
        sandbox.send(write).ok()?;
        let at_once = first_item(sandbox.execute(&reading).ok()?);
        sandbox.database.advance(LAG);
        Some(at_once != first_item(sandbox.execute(&reading).ok()?))
    }

    fn shows_fault(&self, is_stale: &bool) -> bool {
        *is_stale
    }

    fn measure(&self, before: &bool, after: &bool) -> (&'static str, [f64; 2]) {
        ("stale reads", [before, after].map(|it| f64::from(*it)))
    }
}
