//! Measured figures as JSON. What is unknown is `null`.

use std::io::{self, Write};

use serde_json::{Map, Value as Json, json};

use crate::check::Measuring;
use crate::model::{MeasuredEntity, Table};
use crate::report::{View, write_json};
use crate::source::display_path;

pub fn write(tables: &[Measuring<'_>], view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let tables: Vec<_> = tables.iter().map(|it| table(it, view)).collect();
    write_json(&json!({ "version": 1, "tables": tables }), out)
}

/// The members of one object, and then those of another that it lacks.
fn joined(first: Json, second: Json) -> Json {
    let mut members = Map::new();
    for (name, value) in
        [first, second].into_iter().filter_map(|it| it.as_object().cloned()).flatten()
    {
        members.entry(name).or_insert(value);
    }
    members.into()
}

fn table(measuring: &Measuring<'_>, view: View<'_>) -> Json {
    let (measured, table) = (&measuring.measured, &measuring.subject.design.table);
    let entity = |(name, it): (&String, &MeasuredEntity)| {
        joined(json!({ "name": name, "items": it.items, "keys": keys(it, table) }), json!(it))
    };
    let own = json!({
        "id": measured.table,
        "items": measured.own.items,
        "bytes": measured.own.bytes,
        "largest_item_bytes": measured.largest_item_bytes,
        "partition_keys": measured.own.partition_keys,
        "largest_collection_bytes": measured.collections.first().map(|it| it.bytes),
        "file": display_path(&measuring.path, view.base),
        "sample": measured.item_input().is_some_and(|it| it.is_sample()),
        "inputs": measured.inputs,
        "entities": measured.entities.iter().map(entity).collect::<Vec<_>>(),
        "indexes": measured.indexes.iter().map(|(name, it)| joined(json!({ "name": name }), json!(it))).collect::<Vec<_>>(),
        "collections": measured.collections,
    });
    joined(own, json!(measured.own))
}

/// The template of each key attribute that the entity has.
fn keys(entity: &MeasuredEntity, table: &Table) -> Map<String, Json> {
    let names = table.keys().flat_map(|it| it.names());
    names
        .filter_map(|name| Some((name.to_string(), entity.template_of(name)?.to_string().into())))
        .collect()
}
