//! The sorted rows of a table or of one index.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use super::limits::STORAGE_OVERHEAD_BYTES;
use super::{Item, Key, item_size};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub partition: Key,
    pub position: Key,
}

/// An item or an index entry.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub item: Arc<Item>,
    pub bytes: u64,
    /// How many items of this size, side by side in the collection, the row stands for.
    pub copies: u64,
}

impl Row {
    pub fn new(item: Item, copies: u64) -> Self {
        Self { bytes: item_size(&item) as u64, item: Arc::new(item), copies }
    }

    pub fn stored_bytes(&self) -> u64 {
        (self.bytes + STORAGE_OVERHEAD_BYTES).saturating_mul(self.copies)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Store {
    collections: BTreeMap<Key, Collection>,
}

#[derive(Clone, Debug, Default)]
struct Collection {
    rows: BTreeMap<Key, Row>,
    stored_bytes: u64,
}

pub(super) type Rows<'a> = Box<dyn Iterator<Item = (&'a Key, &'a Key, &'a Row)> + 'a>;

impl Store {
    pub fn get(&self, address: &Address) -> Option<&Row> {
        self.collections.get(&address.partition)?.rows.get(&address.position)
    }

    pub fn insert(&mut self, address: Address, row: Row) {
        let collection = self.collections.entry(address.partition).or_default();
        let added = row.stored_bytes();
        let replaced =
            collection.rows.insert(address.position, row).map_or(0, |old| old.stored_bytes());
        collection.stored_bytes =
            collection.stored_bytes.saturating_sub(replaced).saturating_add(added);
    }

    pub fn remove(&mut self, address: &Address) {
        let Some(collection) = self.collections.get_mut(&address.partition) else { return };
        let removed = collection.rows.remove(&address.position).map_or(0, |old| old.stored_bytes());
        collection.stored_bytes = collection.stored_bytes.saturating_sub(removed);
        if collection.rows.is_empty() {
            self.collections.remove(&address.partition);
        }
    }

    pub fn stored_bytes(&self) -> u64 {
        self.collections.values().fold(0, |sum, it| sum.saturating_add(it.stored_bytes))
    }

    pub fn stored_bytes_in(&self, partition: &Key) -> u64 {
        self.collections.get(partition).map_or(0, |collection| collection.stored_bytes)
    }

    /// One partition's rows, as partition, position and row, from just past `after`.
    pub fn partition<'a>(&'a self, key: &Key, after: Option<&Key>, descending: bool) -> Rows<'a> {
        let Some((key, collection)) = self.collections.get_key_value(key) else {
            return Box::new(std::iter::empty());
        };
        let start = after.map_or(Bound::Unbounded, Bound::Excluded);
        let with_partition = move |(position, row)| (key, position, row);
        if descending {
            Box::new(
                collection
                    .rows
                    .range::<Key, _>((Bound::Unbounded, start))
                    .rev()
                    .map(with_partition),
            )
        } else {
            Box::new(collection.rows.range::<Key, _>((start, Bound::Unbounded)).map(with_partition))
        }
    }

    /// Every row from just past `after`.
    pub fn scan<'a>(&'a self, after: Option<&Address>) -> Rows<'a> {
        let start = after.map_or(Bound::Unbounded, |after| Bound::Excluded(&after.partition));
        let later = self.collections.range::<Key, _>((start, Bound::Unbounded));
        let later = later
            .flat_map(|(key, it)| it.rows.iter().map(move |(position, row)| (key, position, row)));
        match after {
            Some(after) => Box::new(
                self.partition(&after.partition, Some(&after.position), false).chain(later),
            ),
            None => Box::new(later),
        }
    }
}
