//! How an evaluation fails, and the limit on its work.

use std::cell::Cell;

use crate::source::Text;

const MAX_STEPS: usize = 20_000_000;
/// The most values inside one. Steps alone would let a list grow to a gigabyte.
const MAX_PARTS: usize = 500_000;

/// What Terraform is sure to report as an error, and `try` to catch.
#[derive(Clone, Debug)]
pub(super) struct Failure(pub Text);

/// The reason may be shown, so it never quotes a value, which may come from a variables file.
pub(super) fn fail<T>(reason: impl Into<Text>) -> Result<T, Failure> {
    Err(Failure(reason.into()))
}

/// Counts the work done for one root module.
#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<(), Failure> {
        self.0.set(self.0.get().saturating_add(steps));
        if self.is_spent() { fail("the configuration is too large") } else { Ok(()) }
    }

    pub fn make_room_for(&self, parts: usize) -> Result<(), Failure> {
        self.spend(if parts > MAX_PARTS { usize::MAX } else { 0 })
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > MAX_STEPS
    }
}
