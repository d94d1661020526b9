//! DynamoDB's limits. Sizes are binary: a KB is 1,024 bytes.

use std::time::Duration;

pub const PAGE_BYTES: u64 = 1 << 20;
pub const PARTITION_KEY_BYTES: usize = 2048;
pub const SORT_KEY_BYTES: usize = 1024;
pub const VALUE_NESTING: usize = 32;
pub const BATCH_GET_KEYS: usize = 100;
pub const BATCH_WRITES: usize = 25;
pub const TRANSACTION_ACTIONS: usize = 100;
pub const TRANSACTION_BYTES: usize = 4 << 20;
pub const BATCH_GET_BYTES: usize = 16 << 20;
pub const EXPRESSION_BYTES: usize = 4096;
pub const EXPRESSION_OPERATORS: usize = 300;
pub const PLACEHOLDER_BYTES: usize = 255;
pub const SCAN_SEGMENTS: i64 = 1_000_000;
pub const LISTED_TABLES: i64 = 100;
pub const TOKEN_BYTES: usize = 36;
pub const TOKEN_LIFETIME: Duration = Duration::from_secs(600);

/// Added to each item and index entry for storage, but not for capacity or the item limit.
pub const STORAGE_OVERHEAD_BYTES: u64 = 100;

/// The limits that an account, or a test, may set differently.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub global_indexes: usize,
    pub collection_bytes: u64,
    pub partition_write_units: f64,
    pub partition_read_units: f64,
}

impl Limits {
    pub const ITEM_BYTES: u64 = 400 << 10;
    pub const LOCAL_INDEXES: usize = 5;
    pub const PROJECTED_PER_INDEX: usize = 20;
    pub const PROJECTED_PER_TABLE: usize = 100;

    pub fn partition_units(&self, access: super::Access) -> f64 {
        match access {
            super::Access::Read => self.partition_read_units,
            super::Access::Write => self.partition_write_units,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            global_indexes: 20,
            collection_bytes: 10 << 30,
            partition_write_units: 1000.0,
            partition_read_units: 3000.0,
        }
    }
}
