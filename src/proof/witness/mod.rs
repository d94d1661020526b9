//! The experiments by which faults are shown. Each replays a design and reads figures off the engine.

mod answer;
mod collection;
mod creation;
mod denial;
mod deployment;
mod expiry;
mod filtered;
mod growing_list;
mod hot_key;
mod index_capacity;
mod item_size;
mod key_change;
mod key_range;
mod lookup;
mod measured;
mod misuse;
mod race;
mod rejection;
mod saving;
mod stale_read;
mod stale_write;
mod stream;

pub use answer::{BusyBatch, Pages, Projected};
pub use collection::{CollectionSize, Growth, LargestCollection};
pub use creation::{Creation, IndexCount};
pub use denial::Denial;
pub use deployment::{Deployed, Deployment, Refusal};
pub use expiry::{Expiring, Expiry, LateRead};
pub use filtered::{LimitedPage, QueryKey, ScanForOne};
pub use growing_list::GrowingList;
pub use hot_key::{Heat, HotKey};
pub use index_capacity::IndexCapacity;
pub use item_size::ItemSize;
pub use key_change::KeyChange;
pub use key_range::{Collision, KeyRange, Put, Shards, Trial};
pub use lookup::{Answer, Lookup};
pub use measured::{Drift, Figure, Headroom};
pub use misuse::{Misuse, Misused};
pub use race::{Race, Rival};
pub use rejection::{Refused, Rejection, WholeTransaction};
pub use saving::{Bill, Goal, Measure, Saving};
pub use stale_read::ReadAfterWrite;
pub use stale_write::{RoundTrips, StaleWrite};
pub use stream::MissingImage;

use super::{Fix, ProofKind};
use crate::config::Config;
use crate::model::Design;
use crate::proof::ReplayContext;

/// Keeps witnesses inside this module, where they can only be written against the engine.
mod sealed {
    pub trait Sealed {}
}

pub trait Witness: sealed::Sealed {
    type Reading;

    fn kind(&self) -> ProofKind;

    /// Whether this reading was settled before the engine ran, so that it could not have refuted it.
    fn only_illustrates(&self, _before: &Self::Reading) -> bool {
        false
    }

    /// Whether bounds alone show that a replay would find nothing.
    fn is_out_of_reach(&self, _design: &Design, _fixes: &[Fix], _config: &Config) -> bool {
        false
    }

    /// `None` if the design gives nothing to replay.
    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Self::Reading>;

    fn shows_fault(&self, reading: &Self::Reading) -> bool;

    /// What is measured, and its figure before and after the fix.
    fn measure(&self, before: &Self::Reading, after: &Self::Reading) -> (&'static str, [f64; 2]);

    fn is_cured(&self, _before: &Self::Reading, after: &Self::Reading, _config: &Config) -> bool {
        !self.shows_fault(after)
    }

    /// Whether a fix that cures the fault does no harm of its own.
    fn permits(
        &self,
        _original: (&Design, &ReplayContext<'_>),
        _fixed: (&Design, &ReplayContext<'_>),
    ) -> bool {
        true
    }

    /// Where to start looking for a fix's parameter.
    fn estimate(&self, _before: &Self::Reading) -> Option<u64> {
        None
    }

    /// If a witness has prices, the cheapest fix that works wins, and not the first.
    fn price(&self, _reading: &Self::Reading) -> Option<f64> {
        None
    }
}
