//! The output of `aws dynamodb describe-table`. DynamoDB updates its figures about every six hours.

use serde_json::Value as Json;

use super::input::list;
use crate::model::{Measured, Table};

pub(super) fn table_of(json: &Json) -> &Json {
    json.get("Table").or(json.get("TableDescription")).unwrap_or(json)
}

fn key_of(store: &Json) -> Vec<&str> {
    list(&store["KeySchema"]).iter().filter_map(|it| it["AttributeName"].as_str()).collect()
}

/// The number of items, if the description is of a table with this key.
pub(super) fn items(description: &Json, table: &Table) -> Result<u64, String> {
    if !key_of(description).into_iter().eq(table.key.names().map(|it| it.as_str())) {
        return Err(format!("this describes a table with another key than {} has", table.id));
    }
    let items = description["ItemCount"].as_u64();
    items.ok_or_else(|| {
        "this defines a table, but has no `ItemCount`, as the output of describe-table does"
            .to_owned()
    })
}

pub(super) fn add(description: &Json, table: &Table, measured: &mut Measured) {
    let indexes =
        ["GlobalSecondaryIndexes", "LocalSecondaryIndexes"].map(|it| list(&description[it]));
    for store in std::iter::once(description).chain(indexes.into_iter().flatten()) {
        let index = store["IndexName"].as_str();
        let is_defined = table
            .key_of(index)
            .is_some_and(|key| key.names().map(|it| it.as_str()).eq(key_of(store)));
        let bytes = store.get("TableSizeBytes").unwrap_or(&store["IndexSizeBytes"]);
        if is_defined && store["IndexStatus"] != "CREATING" {
            let own = measured.store_mut(index);
            own.items = store["ItemCount"].as_u64().or(own.items);
            own.bytes = bytes.as_u64().or(own.bytes);
        }
    }
}
