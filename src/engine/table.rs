//! A table's rows, and the entries that they have in its indexes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::store::{Address, Row, Store};
use super::{
    Access, Charge, Error, IndexKind, IndexSchema, Invalid, Item, Key, Name, Partition, Projection,
    Schema,
};

#[derive(Debug)]
pub(super) struct Table {
    pub schema: Arc<Schema>,
    /// For an index that was added later, the time at which its backfill ends.
    pub readable_from: BTreeMap<Name, Duration>,
    pub rows: Store,
    /// One for each of the schema's indexes.
    pub entries: Vec<Store>,
}

impl Table {
    pub fn new(schema: Arc<Schema>) -> Self {
        let entries = schema.indexes.iter().map(|_| Store::default()).collect();
        Self { schema, readable_from: BTreeMap::new(), rows: Store::default(), entries }
    }

    pub fn address_of_item(&self, item: &Item) -> Result<Address, Error> {
        match self.schema.key.values(item)? {
            Some((partition, position)) => Ok(Address { partition, position }),
            None => Err(Invalid::Key.because("an attribute of the table's key is missing")),
        }
    }

    /// The address that a request's `Key` names. It may hold nothing else.
    pub fn address_of_key(&self, key: &Item) -> Result<Address, Error> {
        if key.len() != self.schema.key.attributes().count() {
            return Err(Invalid::Key.because("the key does not match the table's key schema"));
        }
        self.address_of_item(key)
    }

    /// Where an item sits in an index, if it has all of the index's key attributes.
    pub fn address_in(
        index: &IndexSchema,
        item: &Item,
        in_table: &Address,
    ) -> Result<Option<Address>, Error> {
        Ok(index.key.values(item)?.map(|(partition, mut position)| {
            position.extend(in_table.partition.iter().chain(&in_table.position).cloned());
            Address { partition, position }
        }))
    }

    pub fn entry_in(
        index: &IndexSchema,
        row: &Row,
        in_table: &Address,
    ) -> Result<Option<(Address, Row)>, Error> {
        let Some(address) = Self::address_in(index, &row.item, in_table)? else { return Ok(None) };
        let entry = match &index.projection {
            Projection::All => row.clone(),
            Projection::Only(names) => {
                let held = names.iter().filter_map(|name| row.item.get_key_value(name));
                Row::new(
                    held.map(|(name, value)| (name.clone(), value.clone())).collect(),
                    row.copies,
                )
            }
        };
        Ok(Some((address, entry)))
    }

    /// The size of an item collection: the table's items and their entries in every LSI.
    pub fn collection_bytes(&self, partition: &Key) -> u64 {
        let stores = self.schema.indexes.iter().zip(&self.entries);
        let local = stores.filter(|(index, _)| index.kind == IndexKind::Local);
        local.fold(self.rows.stored_bytes_in(partition), |sum, (_, store)| {
            sum.saturating_add(store.stored_bytes_in(partition))
        })
    }

    pub fn charge(
        &self,
        access: Access,
        units: f64,
        index: Option<&IndexSchema>,
        at: &Address,
    ) -> Charge {
        let global_index = index.filter(|index| index.kind == IndexKind::Global);
        Charge {
            access,
            units,
            index: index.map(|index| index.name.clone()),
            partition: Partition {
                table: self.schema.name.clone(),
                global_index: global_index.map(|index| index.name.clone()),
                key: at.partition.clone(),
            },
            position: at.position.clone(),
        }
    }
}
