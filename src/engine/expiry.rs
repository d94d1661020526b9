//! Time to live: which items DynamoDB deletes by itself, and when.

use std::time::Duration;

use super::table::Table;
use super::{Number, Scalar, Value, Write, WriteAction};

/// Where the virtual clock starts, in seconds since 1970: 2026-01-01T12:00:00Z.
pub const START_SECOND: u64 = 1_767_268_800;
/// How long an expired item stays. AWS says only "within a few days".
pub const EXPIRY_DELAY: Duration = Duration::from_secs(2 * 86_400);
/// A time that lies further back than this is ignored.
pub const MAX_EXPIRY_AGE_SECONDS: u64 = 5 * 365 * 86_400;

impl Table {
    /// The deletes that are made while the clock goes from one time to another.
    pub fn expiring(&self, attribute: &str, from: Duration, to: Duration) -> Vec<Write> {
        let second = |time: Duration| START_SECOND.saturating_add(time.as_secs());
        let due = Number::from(second(from) - MAX_EXPIRY_AGE_SECONDS)
            ..=Number::from(second(to) - EXPIRY_DELAY.as_secs());
        let items = self.rows.scan(None).map(|(.., row)| &row.item);
        items
            .filter(|item| {
                matches!(item.get(attribute), Some(Value::Scalar(Scalar::Number(it))) if due.contains(it))
            })
            .map(|item| WriteAction::Delete { key: self.schema.key.pick(item) })
            .map(|action| Write::new(&self.schema.name, action))
            .collect()
    }
}
