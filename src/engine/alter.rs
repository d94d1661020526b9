//! UpdateTable, as far as it concerns indexes.

use std::sync::Arc;
use std::time::Duration;

use super::table::Table;
use super::{
    AttributeDefinition, Error, ErrorKind, IndexDefinition, IndexKind, Invalid, Limits, Name,
    Schema,
};

/// How long a new index cannot be read. DynamoDB promises no time; it takes minutes or hours.
pub const BACKFILL_TIME: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq)]
pub struct UpdateTable {
    pub table: Name,
    /// Definitions for the keys of a new index.
    pub attributes: Vec<AttributeDefinition>,
    pub indexes: Vec<IndexUpdate>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IndexUpdate {
    Create(IndexDefinition),
    Delete(Name),
    /// A vector index comes or goes. The engine keeps none, but it counts as the call's one change.
    Vector(Name),
}

impl Table {
    /// The table after an update, with its items and with every index filled from them.
    pub fn altered(
        &self,
        update: &UpdateTable,
        limits: &Limits,
        now: Duration,
    ) -> Result<Self, Error> {
        let mut definition = self.schema.definition.clone();
        let is_named = |index: &IndexDefinition, name: &Name| {
            index.name == *name && index.kind == IndexKind::Global
        };
        match update.indexes.as_slice() {
            [IndexUpdate::Create(index)]
                if index.kind == IndexKind::Local || self.schema.index(&index.name).is_some() =>
            {
                return Err(Invalid::Parameter
                    .because("an existing index cannot be changed, nor an LSI added"));
            }
            [IndexUpdate::Create(index)] => definition.indexes.push(index.clone()),
            [IndexUpdate::Delete(name)]
                if definition.indexes.iter().any(|it| is_named(it, name)) =>
            {
                definition.indexes.retain(|it| !is_named(it, name))
            }
            [IndexUpdate::Delete(name)] => {
                return Err(
                    ErrorKind::ResourceNotFound.because(format!("the table has no GSI `{name}`"))
                );
            }
            [] | [IndexUpdate::Vector(_)] => {}
            _ => {
                return Err(ErrorKind::LimitExceeded
                    .because("one update can create or delete only one index"));
            }
        }
        // A new type for an attribute that is already defined is ignored.
        let is_new = |it: &&AttributeDefinition| {
            self.schema.definition.attributes.iter().all(|old| old.name != it.name)
        };
        definition.attributes.extend(update.attributes.iter().filter(is_new).cloned());
        let keys = definition.key_elements().map(|element| &element.name);
        let used: Vec<_> = keys.chain(&definition.search_attributes).cloned().collect();
        definition.attributes.retain(|attribute| used.contains(&attribute.name));

        let mut table = Self::new(Arc::new(Schema::new(&definition, limits)?));
        table.rows = self.rows.clone();
        table.readable_from.clone_from(&self.readable_from);
        if let [IndexUpdate::Create(index)] = update.indexes.as_slice() {
            table.readable_from.insert(index.name.clone(), now.saturating_add(BACKFILL_TIME));
        }
        for (index, store) in table.schema.indexes.iter().zip(&mut table.entries) {
            // An item whose key value does not suit the index is left out of it.
            let entries = self.rows.scan(None).filter_map(|(.., row)| {
                Self::entry_in(index, row, &self.address_of_item(&row.item).ok()?).ok()?
            });
            entries.for_each(|(address, entry)| store.insert(address, entry));
        }
        Ok(table)
    }
}
