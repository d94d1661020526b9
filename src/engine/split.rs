//! Split for heat: DynamoDB can cut a busy partition by sort key, but that does not always help.

use super::{Charge, Key, Schema};

/// Why no split can spread a stream of requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    /// An LSI keeps each of the table's item collections on one partition.
    LocalIndex,
    OneItem,
    /// The sort key only rises or only falls, so each request lands past the last cut.
    MovingEnd,
}

impl Pin {
    /// The fewest successive charges that tell a moving end from scattered traffic.
    pub const SAMPLES: usize = 3;

    /// Judges a stream from the charges that its successive requests put on one partition.
    pub fn of(schema: &Schema, stream: &[&Charge]) -> Option<Self> {
        let first = stream.first()?;
        if first.partition.global_index.is_none() && schema.has_local_index() {
            return Some(Self::LocalIndex);
        }
        if stream.len() < Self::SAMPLES {
            return None;
        }
        if stream.iter().all(|charge| charge.position == first.position) {
            return Some(Self::OneItem);
        }
        // Index entries with equal sort keys have no defined order, so only the sort key counts.
        let index = first.index.as_ref().and_then(|name| schema.index(name));
        let width = index.map_or(&schema.key, |index| &index.key).sort.len();
        let keys: Vec<Key> =
            stream.iter().map(|it| it.position.iter().take(width).cloned().collect()).collect();
        (keys.is_sorted_by(|a, b| a < b) || keys.is_sorted_by(|a, b| a > b))
            .then_some(Self::MovingEnd)
    }
}
