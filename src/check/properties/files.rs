//! Writes designs back as a template and an access-pattern file.

use serde_json::{Map, Value, json};

use crate::model::{Attribute, Binding, Design, Entity, Index, KeyElement, Listing, Pattern, Step};
use crate::source::{Located, Text};

/// A table that is `retained` outlives its removal from the template.
pub fn template(designs: &[&Design], retained: Option<&Text>) -> String {
    let resource = |design: &&Design| {
        let table = &design.table;
        let names: indexmap::IndexSet<_> = table.keys().flat_map(|key| key.names()).collect();
        let define = |name: &&Text| {
            let kind = table.definition_of(name).and_then(|it| it.attribute_type.as_str());
            json!({ "AttributeName": name.as_str(), "AttributeType": kind.unwrap_or("S") })
        };
        let indexes = |global: bool| {
            unless_empty(table.indexes.iter().filter(|it| it.is_global() == global).map(index))
        };
        let resource = json!({
            "Type": "AWS::DynamoDB::Table",
            "DeletionPolicy": (retained == Some(&table.id)).then_some("Retain"),
            "Properties": {
                "BillingMode": "PAY_PER_REQUEST",
                "AttributeDefinitions": names.iter().map(define).collect::<Value>(),
                "KeySchema": key(&table.key),
                "GlobalSecondaryIndexes": indexes(true),
                "LocalSecondaryIndexes": indexes(false),
            },
        });
        (table.id.clone(), resource)
    };
    without_nulls(json!({ "Resources": map(designs.iter().map(resource)) })).to_string()
}

pub fn access_patterns(designs: &[&Design]) -> String {
    let section = |design: &&Design| {
        let patterns = design.patterns.iter().filter(|it| !it.steps.is_empty());
        let section = json!({
            "complete": design.complete,
            "entities": map(design.entities.iter().map(|it| (it.name.as_str(), entity(it)))),
            "patterns": map(patterns.map(|it| (it.name.as_str(), pattern(it)))),
        });
        (design.table.id.clone(), section)
    };
    without_nulls(json!({ "tables": map(designs.iter().map(section)) })).to_string()
}

fn key(key: &Listing<KeyElement>) -> Value {
    let element = |it: &KeyElement| json!({ "AttributeName": it.name.as_str(), "KeyType": it.key_type.as_str() });
    key.iter().map(element).collect()
}

fn index(index: &Index) -> Value {
    let included = index.non_key_attributes.iter().map(|it| json!(it.as_str()));
    let maximum = index.capacity.on_demand_maximum.write.value();
    json!({
        "IndexName": index.name.as_str(),
        "KeySchema": key(&index.key),
        "Projection": { "ProjectionType": index.projection_type.as_str(), "NonKeyAttributes": unless_empty(included) },
        "OnDemandThroughput": maximum.map(|it| json!({ "MaxWriteRequestUnits": *it as u64 })),
    })
}

fn entity(entity: &Entity) -> Value {
    let keys = entity.keys.iter().map(|it| {
        (
            it.attribute.as_str(),
            json!({ "template": it.template.to_string(), "when": bindings(&it.when) }),
        )
    });
    json!({
        "count": entity.count,
        "retention": entity.retention_seconds.map(|it| format!("{} days", it / 86_400.0)),
        "keys": map(keys),
        "attributes": map(entity.attributes.iter().map(|it| (it.name.as_str(), attribute(it)))),
    })
}

fn attribute(attribute: &Attribute) -> Value {
    let values = attribute.values.iter().map(|(value, it)| (value.as_str(), share(*it)));
    json!({
        "type": attribute.kind.word(),
        "size": attribute.size,
        "distinct": attribute.distinct,
        "values": (!attribute.values.is_empty()).then(|| map(values)),
        "hottest": attribute.hottest.map(share),
        "largest": attribute.largest.map(share),
        "stored": attribute.stored,
    })
}

fn pattern(pattern: &Pattern) -> Value {
    let rate = |rate: Option<f64>| rate.map(|it| format!("{it}/s"));
    json!({
        "rate": rate(pattern.rate),
        "peak": rate(pattern.peak),
        "steps": pattern.steps.iter().map(step).collect::<Value>(),
    })
}

fn step(step: &Step) -> Value {
    let name = |it: &Located<Text>| json!(it.value.as_str());
    let filter = step.filter.iter().map(|it| {
        let test = it.keeps.map(|keeps| json!({ "keeps": share(keeps) }));
        (it.test.attribute.as_str(), test.unwrap_or(json!(it.test.value.as_deref())))
    });
    json!({
        step.operation.word(): step.entities[0].as_str(),
        "index": step.index_name(),
        "order_by": step.order_by.as_ref().or(step.sorted_in_app.as_ref()).map(name),
        "sort_in_app": step.sorted_in_app.as_ref().map(|_| true),
        "by": step.by.as_deref().map(|by| bindings(by).unwrap_or(json!([]))),
        "items": step.item_count().map(f64::ceil),
        "requests": step.requests.ceil(),
        "across": unless_empty(step.across.iter().map(|it| json!(it.as_str()))),
        "filter": (!step.filter.is_empty()).then(|| map(filter)),
        "returns": step.returns.as_ref().map(|names| names.iter().map(name).collect::<Value>()),
        "consistent": step.consistent,
        "set": bindings(&step.set),
        "replaces": (step.replaces > 0.0).then(|| share(step.replaces)),
        "condition": step.condition.then_some(true),
    })
}

/// A list of names, or a map if any has a value. There, the others get an example.
fn bindings(bindings: &[Binding]) -> Option<Value> {
    if bindings.iter().all(|it| it.value.is_none()) {
        return unless_empty(bindings.iter().map(|it| json!(it.attribute.as_str())));
    }
    let value = |it: &Binding| json!(it.value.as_deref().unwrap_or("x"));
    Some(map(bindings.iter().map(|it| (it.attribute.as_str(), value(it)))))
}

fn share(share: f64) -> Value {
    json!(format!("{}%", share * 100.0))
}

fn map(entries: impl Iterator<Item = (impl ToString, Value)>) -> Value {
    Value::Object(entries.map(|(key, value)| (key.to_string(), value)).collect())
}

fn unless_empty(items: impl Iterator<Item = Value>) -> Option<Value> {
    Some(Vec::from_iter(items)).filter(|it| !it.is_empty()).map(Value::Array)
}

fn without_nulls(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        Value::Object(fields) => {
            let present = fields.into_iter().filter(|(_, it)| !it.is_null());
            Value::Object(present.map(|(key, it)| (key, without_nulls(it))).collect::<Map<_, _>>())
        }
        other => other,
    }
}
