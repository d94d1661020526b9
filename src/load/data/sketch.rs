//! Summaries of a stream of keys that take bounded memory and can be merged. They hold hashes, and
//! never a key.

use std::hash::BuildHasher;

use rustc_hash::{FxHashMap, FxHashSet};

/// The same on every run.
pub(super) fn hash(value: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::with_seed(0).hash_one(value)
}

/// Counts distinct keys: exactly while they are few, and then by HyperLogLog, with a standard error
/// of 0.4%.
#[derive(Clone, Default)]
pub(super) struct Distinct {
    exact: FxHashSet<u64>,
    /// Empty while the count is exact.
    registers: Vec<u8>,
}

impl Distinct {
    const MAX_EXACT: usize = 3500;
    const INDEX_BITS: u32 = 16;
    const MAX_RANK: usize = 65 - Self::INDEX_BITS as usize;

    pub fn add(&mut self, hash: u64) {
        if let Some(register) = self.registers.get_mut((hash >> (64 - Self::INDEX_BITS)) as usize) {
            let rank = ((hash << Self::INDEX_BITS).leading_zeros() + 1).min(Self::MAX_RANK as u32);
            *register = (*register).max(rank as u8);
        } else if self.exact.insert(hash) && self.exact.len() > Self::MAX_EXACT {
            self.use_registers();
        }
    }

    fn use_registers(&mut self) {
        self.registers.resize(1 << Self::INDEX_BITS, 0);
        std::mem::take(&mut self.exact).into_iter().for_each(|it| self.add(it));
    }

    pub fn merge(&mut self, other: &Self) {
        other.exact.iter().for_each(|it| self.add(*it));
        if !other.registers.is_empty() {
            self.use_registers();
            let pairs = self.registers.iter_mut().zip(&other.registers);
            pairs.for_each(|(own, other)| *own = (*own).max(*other));
        }
    }

    /// Ertl's improved estimator, which has no bias while some registers are still empty.
    pub fn count(&self) -> u64 {
        if self.registers.is_empty() {
            return self.exact.len() as u64;
        }
        let size = self.registers.len() as f64;
        let empty = self.registers.iter().filter(|it| **it == 0).count() as f64 / size;
        let sigma =
            empty + (1..32).map(|k| empty.powf(2f64.powi(k)) * 2f64.powi(k - 1)).sum::<f64>();
        let filled = self.registers.iter().filter(|it| **it > 0);
        let sum = size * sigma + filled.map(|it| 0.5f64.powi(i32::from(*it))).sum::<f64>();
        (size * size / (2.0 * std::f64::consts::LN_2 * sum)).round() as u64
    }
}

/// What is summed for one key.
pub(super) trait Sum {
    /// The most keys that are kept.
    const CAPACITY: usize;

    fn weight(&self) -> u64;
    fn absorb(&mut self, other: Self);
}

/// The sums of the heaviest keys. A sum is never too high. It is exact if the key stood out from the
/// start, or if its items came together, as those of one partition key do in an export.
pub(super) struct Heaviest<T> {
    /// Each with the weight that the key may have had before it was last let in.
    sums: FxHashMap<u64, (T, u64)>,
    forgotten: u64,
}

impl<T> Default for Heaviest<T> {
    fn default() -> Self {
        Self { sums: FxHashMap::default(), forgotten: 0 }
    }
}

impl<T: Sum> Heaviest<T> {
    pub fn add(&mut self, key: u64, sum: T) {
        if let Some((known, _)) = self.sums.get_mut(&key) {
            return known.absorb(sum);
        }
        if self.sums.len() >= T::CAPACITY {
            self.prune();
        }
        self.sums.insert(key, (sum, self.forgotten));
    }

    /// Keeps the keys that are heaviest, and those that may be: a newcomer needs time to show it.
    fn prune(&mut self) {
        let cut = |rank: fn(u64, u64) -> u64| {
            let sums = self.sums.iter();
            let mut ranks: Vec<_> =
                sums.map(|(key, it)| (rank(it.0.weight(), it.1), *key)).collect();
            *ranks.select_nth_unstable_by(T::CAPACITY / 4, |a, b| b.cmp(a)).1
        };
        let (seen, possible) = (cut(|weight, _| weight), cut(u64::saturating_add));
        let is_kept = |(key, (sum, earlier)): &(u64, (T, u64))| {
            (sum.weight(), *key) > seen || (sum.weight().saturating_add(*earlier), *key) > possible
        };
        // Removing in place would leave tombstones, and the table would double.
        let kept: Vec<_> = self.sums.drain().filter(is_kept).collect();
        self.sums.extend(kept);
        self.forgotten = possible.0;
    }

    pub fn merge(&mut self, other: Self, convert: impl Fn(T) -> T) {
        other.sums.into_iter().for_each(|(key, (sum, _))| self.add(key, convert(sum)));
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.sums.values().map(|(sum, _)| sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Sum for u64 {
        const CAPACITY: usize = 64;

        fn weight(&self) -> u64 {
            *self
        }

        fn absorb(&mut self, other: Self) {
            *self += other;
        }
    }

    #[test]
    fn merged_counts_are_within_two_percent() {
        for count in [0, 1, 3500, 3501, 20_000, 170_000, 600_000u64] {
            let (mut low, mut high) = (Distinct::default(), Distinct::default());
            (0..count * 2 / 3).for_each(|it| low.add(hash(format!("USER#{it}"))));
            (count / 3..count).for_each(|it| high.add(hash(format!("USER#{it}"))));
            low.merge(&high);
            assert!(low.count().abs_diff(count) <= count / 50, "{} for {count}", low.count());
        }
    }

    #[test]
    fn a_heavy_key_outlasts_many_light_ones() {
        let mut keys = Heaviest::default();
        (0..20).for_each(|_| keys.add(hash("early"), 1u64));
        for n in 0..100_000u64 {
            keys.add(hash(n), 1);
            if n >= 50_000 && n % 10 == 0 {
                keys.add(hash("late"), 1);
            }
        }
        assert!(keys.iter().any(|it| *it == 20));
        assert!(keys.iter().any(|it| (4950..=5000).contains(it)));
        assert!(keys.iter().count() <= 64);
    }
}
