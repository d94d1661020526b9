//! The API's own documents: the input of CreateTable and the output of DescribeTable.

use super::reader::{Place, Reader};
use super::{Claim, Context, Format, api_shape, mentions, only_tables};
use crate::engine::{CreateTable, STORAGE_OVERHEAD_BYTES};
use crate::model::{Definition, Deployer, Deployment, Fact, Table};
use crate::source::{Node, Problem, Text};

pub(super) const FORMAT: Format = Format { claim, read };

const FIRST_KEYS: [&str; 5] =
    ["Table", "TableDescription", "TableName", "AttributeDefinitions", "KeySchema"];

fn claim(text: &str) -> Claim {
    if !(mentions(text, "KeySchema") && mentions(text, "AttributeDefinitions")) {
        return Claim::No;
    }
    let first_key = text.trim_start().strip_prefix('{').and_then(|rest| rest.split('"').nth(1));
    if first_key.is_some_and(|key| FIRST_KEYS.contains(&key)) { Claim::Yes } else { Claim::Maybe }
}

/// Only a whole document is a table. Deeper inside one, the same shape is an example or a test.
fn read(root: &Node, _: &Context<'_>) -> Result<Deployment, Problem> {
    let documents = std::iter::once(root).chain(root.items());
    let unwrapped =
        documents.map(|it| it.get("Table").or(it.get("TableDescription")).unwrap_or(it));
    Ok(only_tables(root, unwrapped.filter_map(table).map(Definition::from).collect()))
}

fn table(node: &Node) -> Option<Table> {
    let (key, name) = (node.entry("KeySchema")?, node.get("TableName"));
    // The CLI's skeleton has every field, and nothing in any.
    if !node.get("AttributeDefinitions")?.is_list()
        || name.is_some_and(|it| it.as_str() == Some(""))
    {
        return None;
    }
    let file_stem = node.span.path().file_stem().unwrap_or_default().to_string_lossy();
    let span = name.map_or(&key.key.span, |name| &name.span);
    let mut table =
        Table::new(name.and_then(Node::as_str).unwrap_or(&file_stem), span, Deployer::Api);
    let (mut reader, place) = (Reader::default(), Place::new(node, span));
    api_shape::read(&mut reader, place, &mut table);
    // What lacks a name is completed by flags or by code, which may add anything else too.
    table.is_provisional = name.is_none();
    if ["TableStatus", "TableArn", "BillingModeSummary"].iter().any(|it| node.get(it).is_some()) {
        read_description(&mut reader, place, &mut table);
        table.described_bytes = stored_bytes(node);
    }
    table.unknowns = reader.unknowns;
    Some(table)
}

/// What the table and each index hold, with the overhead of each item.
fn stored_bytes(table: &Node) -> Vec<(Option<Text>, f64)> {
    let indexes = ["GlobalSecondaryIndexes", "LocalSecondaryIndexes"].map(|it| table.items_at(it));
    let of = |store: &Node| {
        let bytes = store.get("TableSizeBytes").or(store.get("IndexSizeBytes"))?.as_number()?;
        let items = store.get("ItemCount").and_then(Node::as_number).unwrap_or(0.0);
        let stored = bytes + items * STORAGE_OVERHEAD_BYTES as f64;
        (stored >= 0.0).then(|| (store.get_str("IndexName").map(Text::from), stored))
    };
    std::iter::once(table).chain(indexes.into_iter().flatten()).filter_map(of).collect()
}

fn read_description(reader: &mut Reader, place: Place<'_>, table: &mut Table) {
    table.billing_mode = reader.text_at(reader.at(place, "BillingModeSummary"), "BillingMode");
    // A table that has always been on demand may have no summary, and then shows no capacity.
    if table.billing_mode.is_unset() && table.capacity.provisioned.write.is_unset() {
        table.billing_mode = Fact::known(CreateTable::ON_DEMAND.into(), place.label);
    }
    table.table_class = reader.text_at(reader.at(place, "TableClassSummary"), "TableClass");
    // Only DescribeTimeToLive tells.
    table.time_to_live = Fact::unknown(place.label);
}
