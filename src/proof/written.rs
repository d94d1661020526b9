//! A request as the code writes it: its own expressions and placeholders, with made-up values.

use serde_json::{Map, Value as Json, json};

use super::sandbox::TestTable;
use crate::engine::{ScalarType, wire};
use crate::model::{Api, AttributeKind, Operation, Step, Written};
use crate::source::Text;

pub(super) fn request(
    test_table: &TestTable<'_>,
    step: &Step,
    written: &Written,
) -> wire::RawRequest {
    let value = |attribute: Option<&Text>, kind| {
        let key = test_table.schema.key_attributes().find(|it| Some(&it.name) == attribute);
        match (key.map(|it| it.kind), kind) {
            (Some(ScalarType::Binary), _) => json!({"B": "AQ=="}),
            (Some(ScalarType::Number), _) | (_, AttributeKind::Number) => json!({"N": "1"}),
            (_, AttributeKind::List) => json!({"L": []}),
            (_, AttributeKind::Set) => json!({"SS": ["S"]}),
            // "S" is also a valid type name, should the value be an argument of `attribute_type`.
            _ => json!({"S": "S"}),
        }
    };
    let mut request = Map::new();
    let mut add = |name: &str, value: Json| _ = request.insert(name.to_owned(), value);
    add("TableName", test_table.schema.name.as_str().into());
    if let Some(name) = step.index_name() {
        add("IndexName", test_table.index(name).map_or(name, |it| &it.name).into());
    }
    if !step.reads_many() {
        let own: Vec<_> = test_table.schema.key.attributes().map(|it| it.name.clone()).collect();
        let names = written
            .key
            .as_ref()
            .unwrap_or(&own)
            .iter()
            .filter(|it| step.operation != Operation::Put || own.contains(it));
        add(
            if step.operation == Operation::Put { "Item" } else { "Key" },
            names.map(|name| (name.as_str(), value(Some(name), AttributeKind::String))).collect(),
        );
    }
    written.expressions.iter().for_each(|(field, text)| add(field, text.value.as_str().into()));
    if !written.names.is_empty() {
        add(
            "ExpressionAttributeNames",
            written.names.iter().map(|(alias, name)| (alias.as_str(), name.as_str())).collect(),
        );
    }
    if !written.values.is_empty() {
        add(
            "ExpressionAttributeValues",
            written
                .values
                .iter()
                .map(|it| (it.name.as_str(), value(it.attribute.as_ref(), it.kind)))
                .collect(),
        );
    }
    if step.consistent && !step.operation.is_write() {
        add("ConsistentRead", true.into());
    }
    if written.selects_all && step.reads_many() {
        add("Select", "ALL_ATTRIBUTES".into());
    }
    add("ReturnConsumedCapacity", "INDEXES".into());
    wire::RawRequest { operation: Api::of(step.operation).name(), request: request.into() }
}
