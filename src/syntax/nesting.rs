use std::cell::Cell;

use super::{Flaw, Stmt};

/// What lies deeper than this in a file is left out.
pub(super) const MAX_NESTING: usize = 100;

/// Counts how deep a front end is, and notes whether it left anything out.
#[derive(Default)]
pub struct Nesting {
    level: Cell<usize>,
    is_cut: Cell<bool>,
}

impl Nesting {
    pub fn within<T>(&self, lower: impl FnOnce() -> T) -> Option<T> {
        if self.level.get() >= MAX_NESTING {
            self.is_cut.set(true);
            return None;
        }
        self.level.set(self.level.get() + 1);
        let lowered = lower();
        self.level.set(self.level.get() - 1);
        Some(lowered)
    }

    pub fn finish(&self, body: Vec<Stmt>) -> (Vec<Stmt>, Option<Flaw>) {
        (body, self.is_cut.get().then_some(Flaw::TooDeep))
    }
}
