//! Seeded random tables and requests, written straight as wire JSON so that nothing of the
//! engine's own shapes them. Names and values come from small pools, so that requests meet.

mod expression;
mod request;
mod table;
mod value;

use std::cell::RefCell;

pub use request::request;
pub use table::Table;

/// Shared, so that one roll can be an argument of another.
pub struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(seed)))
    }

    /// The same on every platform, which a `usize` range is not.
    pub fn below(&self, bound: usize) -> usize {
        self.0.borrow_mut().u64(..bound as u64) as usize
    }

    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// Whether to make a mistake on purpose. A request has many chances to.
    fn slips(&self) -> bool {
        self.below(250) == 0
    }

    fn pick<T: Copy>(&self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// From one to `most` things.
    fn some<T>(&self, most: usize, make: impl FnMut() -> T) -> Vec<T> {
        std::iter::repeat_with(make).take(1 + self.below(most)).collect()
    }

    /// From one to `most` of the options, each at most once.
    fn distinct<T: Copy>(&self, most: usize, options: &[T]) -> Vec<T> {
        let mut left = options.to_vec();
        self.some(most.min(options.len()), || left.swap_remove(self.below(left.len())))
    }
}
