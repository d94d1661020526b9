//! Works out what a write would change and cost, without changing anything.

use super::capacity::write_units;
use super::limits::STORAGE_OVERHEAD_BYTES;
use super::store::{Address, Row};
use super::table::Table;
use super::{
    Access, Charge, Consumed, Error, ErrorKind, IndexKind, Invalid, Item, Limits, Name, Write,
    WriteAction, update,
};

#[derive(Debug)]
pub(super) struct Change {
    pub table: Name,
    pub address: Address,
    pub before: Option<Row>,
    pub after: Option<Row>,
    pub entries: Vec<EntryChange>,
}

/// What becomes of an item's entry in one index.
#[derive(Debug)]
pub(super) struct EntryChange {
    pub index: usize,
    pub kind: IndexKind,
    pub before: Option<(Address, Row)>,
    pub after: Option<(Address, Row)>,
}

impl Table {
    /// The address of a write, once what it does to the table's key is checked.
    pub fn address_of_write(&self, write: &Write) -> Result<Address, Error> {
        match &write.action {
            WriteAction::Put(item) => self.address_of_item(item),
            WriteAction::Update { key, actions } => {
                let mut changed = actions.iter().map(|action| &action.path().attribute);
                match changed.find(|attribute| self.schema.key.contains(attribute)) {
                    Some(attribute) => Err(Invalid::KeyUpdate.because(format!(
                        "`{attribute}` is part of the key and cannot be updated"
                    ))),
                    None => self.address_of_key(key),
                }
            }
            WriteAction::Delete { key } | WriteAction::Check { key } => self.address_of_key(key),
        }
    }

    pub fn plan_write(
        &self,
        write: &Write,
        address: Address,
        limits: &Limits,
    ) -> Result<Change, Error> {
        let before = self.rows.get(&address);
        let nothing = Item::new();
        let stored = before.map_or(&nothing, |row| &row.item);
        let passes = write.condition.as_ref().is_none_or(|condition| condition.holds(stored));
        let after = match &write.action {
            WriteAction::Put(item) => Some(Row::new(item.clone(), 1)),
            WriteAction::Update { key, actions } if passes => {
                let item = update::apply(actions, if before.is_some() { stored } else { key })?;
                Some(Row::new(item, before.map_or(1, |row| row.copies)))
            }
            WriteAction::Delete { .. } => None,
            WriteAction::Update { .. } | WriteAction::Check { .. } => before.cloned(),
        };
        let kept = if matches!(write.action, WriteAction::Put(_)) { &nothing } else { stored };
        let change = self.change(address, after, kept)?;
        if !passes {
            let error = ErrorKind::ConditionFailed.because("the condition does not hold");
            return Err(Error { consumed: Consumed(vec![self.item_charge(&change)]), ..error });
        }
        let (old_bytes, new_bytes) = change.collection_bytes();
        if new_bytes > old_bytes && new_bytes - old_bytes > self.room_in(&change.address, limits) {
            return Err(
                ErrorKind::CollectionFull.because("the item collection has reached its size limit")
            );
        }
        Ok(change)
    }

    /// The change that leaves `after` at an address.
    ///
    /// An item that is older than an index may hold a key value that does not suit it. Such an item
    /// has no entry, and may go on holding the values that it has `kept`.
    pub fn change(
        &self,
        address: Address,
        after: Option<Row>,
        kept: &Item,
    ) -> Result<Change, Error> {
        let before = self.rows.get(&address).cloned();
        let mut entries = Vec::new();
        for (position, index) in self.schema.indexes.iter().enumerate() {
            let entry = |row: &Option<Row>| {
                row.as_ref().map_or(Ok(None), |row| Self::entry_in(index, row, &address))
            };
            let unsuited = |_| {
                let mut given =
                    after.as_ref().map(|row| index.key.pick(&row.item)).unwrap_or_default();
                given.retain(|name, value| kept.get(name) != Some(value));
                index.key.values(&given).map(|_| None)
            };
            let (before, after) =
                (entry(&before).unwrap_or(None), entry(&after).or_else(unsuited)?);
            if before.is_some() || after.is_some() {
                entries.push(EntryChange { index: position, kind: index.kind, before, after });
            }
        }
        let change = Change { table: self.schema.name.clone(), address, before, after, entries };
        if let Some(row) = &change.after {
            row.item.values().try_for_each(|value| value.validate(0))?;
            if row.item.contains_key("") {
                return Err(Invalid::Value.because("an attribute's name is empty"));
            }
            check_item_size(change.size_with_local_entries())?;
        }
        Ok(change)
    }

    /// The bytes by which an item collection may still grow. Only an LSI sets a limit.
    pub fn room_in(&self, address: &Address, limits: &Limits) -> u64 {
        if self.schema.has_local_index() {
            limits.collection_bytes.saturating_sub(self.collection_bytes(&address.partition))
        } else {
            u64::MAX
        }
    }

    /// The table pays for the larger of the item before and after, however little changed.
    pub fn item_charge(&self, change: &Change) -> Charge {
        let bytes = change.before.iter().chain(&change.after).map(|row| row.bytes).max();
        self.charge(Access::Write, write_units(bytes.unwrap_or(0)), None, &change.address)
    }

    /// An index pays only for an entry that changes, and twice for one that moves.
    pub fn index_charges(&self, change: &Change, charges: &mut Vec<Charge>) {
        for entry in &change.entries {
            let index = self.schema.indexes.get(entry.index);
            let mut charge =
                |bytes, at| charges.push(self.charge(Access::Write, write_units(bytes), index, at));
            match (&entry.before, &entry.after) {
                (Some((from, old)), Some((to, new))) if from == to => {
                    if old.item != new.item {
                        charge(old.bytes.max(new.bytes), to);
                    }
                }
                (before, after) => {
                    before.iter().chain(after).for_each(|(at, row)| charge(row.bytes, at))
                }
            }
        }
    }
}

pub(super) fn check_item_size(bytes: u64) -> Result<(), Error> {
    if bytes > Limits::ITEM_BYTES {
        return Err(Invalid::ItemSize
            .because(format!("the item takes {bytes} bytes, over the limit of 400 KB")));
    }
    Ok(())
}

impl Change {
    fn local_entries(&self) -> impl Iterator<Item = &EntryChange> {
        self.entries.iter().filter(|entry| entry.kind == IndexKind::Local)
    }

    fn rows_after(&self) -> impl Iterator<Item = &Row> {
        self.after
            .iter()
            .chain(self.local_entries().filter_map(|entry| Some(&entry.after.as_ref()?.1)))
    }

    fn size_with_local_entries(&self) -> u64 {
        self.rows_after().map(|row| row.bytes).sum()
    }

    /// What one copy of the new item adds to its collection.
    pub fn collection_bytes_per_copy(&self) -> u64 {
        self.rows_after().map(|row| row.bytes + STORAGE_OVERHEAD_BYTES).sum()
    }

    /// The item's part of its collection, before and after.
    pub fn collection_bytes(&self) -> (u64, u64) {
        let old_entries = self.local_entries().filter_map(|entry| Some(&entry.before.as_ref()?.1));
        let add = |sum: u64, row: &Row| sum.saturating_add(row.stored_bytes());
        (self.before.iter().chain(old_entries).fold(0, add), self.rows_after().fold(0, add))
    }
}
