//! A request as the code writes it: its own expressions and placeholders, and the values of a run.

use serde_json::{Map, Value as Json};

use super::run::Run;
use crate::engine::{Item, Scalar, Value, wire};
use crate::model::{Api, AttributeKind, Operation, Placeholder, Request, Step, Written};

/// Which values a request is sent with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Values {
    /// The code's own, as far as they are known.
    Own,
    /// Ones that DynamoDB has nothing against, so that a refusal is for the text alone.
    Harmless,
}

fn harmless(kind: AttributeKind) -> Value {
    match kind {
        AttributeKind::Number => Value::number(1_u64),
        AttributeKind::List => Value::List(Vec::new()),
        AttributeKind::Set => Value::Set([Scalar::String("S".into())].into()),
        // "S" is also a valid type name, should the value be an argument of `attribute_type`.
        _ => Value::string("S"),
    }
}

pub(super) fn request(
    run: &Run<'_>,
    step: &Step,
    (code, written): (&Request, &Written),
    values: Values,
) -> wire::RawRequest {
    let test_table = run.test_table;
    let value = |it: &Placeholder| {
        let own = run.passed(code, &it.name).filter(|_| values == Values::Own);
        let value = own.unwrap_or_else(|| harmless(it.kind));
        (it.name.clone(), run.typed(it.attribute.as_deref().unwrap_or_default(), value))
    };
    let mut request = Map::new();
    let mut add = |name: &str, value: Json| _ = request.insert(name.to_owned(), value);
    add("TableName", test_table.schema.name.as_str().into());
    if let Some(name) = step.index_name() {
        add("IndexName", test_table.index(name).map_or(name, |it| &it.name).into());
    }
    if !step.reads_many() {
        let mut item = if values == Values::Own { run.attributes(code) } else { Item::new() };
        let is_put = step.operation == Operation::Put;
        let own: Vec<_> = test_table.schema.key.attributes().map(|it| it.name.clone()).collect();
        let names = written.key.as_ref().unwrap_or(&own);
        run.fill(&mut item, names.iter().filter(|it| !is_put || own.contains(it)));
        item.retain(|name, _| names.contains(name));
        add(if is_put { "Item" } else { "Key" }, wire::encode_item(&item));
    }
    written.expressions.iter().for_each(|(field, text)| add(field, text.value.as_str().into()));
    if !written.names.is_empty() {
        add(
            "ExpressionAttributeNames",
            written.names.iter().map(|(alias, name)| (alias.as_str(), name.as_str())).collect(),
        );
    }
    if !written.values.is_empty() {
        let values = written.values.iter().map(value).collect();
        add("ExpressionAttributeValues", wire::encode_item(&values));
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
