//! The segments of a parallel Scan.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Key;

/// One of some disjoint parts of a table or an index. Each holds whole partitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ScanSegment {
    number: u64,
    total: u64,
}

impl ScanSegment {
    pub fn new(number: u64, total: u64) -> Option<Self> {
        (number < total).then_some(Self { number, total })
    }

    pub fn holds(self, partition: &Key) -> bool {
        FxBuildHasher.hash_one(partition) % self.total == self.number
    }
}
