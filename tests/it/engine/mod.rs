//! The engine, held against AWS's documentation and against figures that others measured on AWS.

mod capacity;
mod encoding;
mod endpoint;
mod expressions;
mod load;
mod requests;
mod scaling;
mod sizes;

use dynalint::engine::{
    AttributeDefinition, Condition, CreateTable, Database, Error, Get, IndexDefinition, IndexKind,
    Item, KeyElement, Limits, Read, Request, Response, Throughput, UpdateAction, Value, Write,
    WriteAction, item_size,
};

const TABLE: &str = "table";

/// Keyed on `pk` and `sk`, with the GSI `gsi` on `g` that includes `proj`, and the LSI `lsi` on `l`.
fn definition(local_projection: Option<&str>) -> CreateTable {
    let index = |name: &str, kind, key, projection: &str| IndexDefinition {
        name: name.into(),
        kind,
        key,
        projection_type: Some(projection.into()),
        non_key_attributes: if projection == "INCLUDE" { vec!["proj".into()] } else { Vec::new() },
        provisioned: Throughput::default(),
        on_demand_maximum: Throughput::default(),
    };
    let local = local_projection.map(|it| {
        index("lsi", IndexKind::Local, vec![KeyElement::hash("pk"), KeyElement::range("l")], it)
    });
    let names = ["pk", "sk", "g"].into_iter().chain(local_projection.map(|_| "l"));
    CreateTable {
        name: TABLE.into(),
        attributes: names
            .map(|name| AttributeDefinition { name: name.into(), attribute_type: "S".into() })
            .collect(),
        key: vec![KeyElement::hash("pk"), KeyElement::range("sk")],
        indexes: [index("gsi", IndexKind::Global, vec![KeyElement::hash("g")], "INCLUDE")]
            .into_iter()
            .chain(local)
            .collect(),
        billing_mode: Some("PAY_PER_REQUEST".into()),
        ..CreateTable::default()
    }
}

fn database(definition: &CreateTable, limits: Limits) -> Database {
    let mut database = Database::new(limits);
    database.create_table(definition).unwrap();
    database
}

/// A table whose LSI has some projection, holding some items.
fn holding(local_projection: &str, items: impl IntoIterator<Item = Item>) -> Database {
    let mut database = database(&definition(Some(local_projection)), Limits::default());
    items.into_iter().for_each(|item| _ = send(&mut database, put(item)).unwrap());
    database
}

fn send(database: &mut Database, request: impl Into<Request>) -> Result<Response, Error> {
    database.execute(&request.into())
}

/// An item of strings, written as `name=value`. Its `pk` is `p` and its `sk` is `s` unless they are given.
fn item(attributes: &str) -> Item {
    let pairs = ["pk=p", "sk=s"]
        .into_iter()
        .chain(attributes.split_whitespace())
        .map(|it| it.split_once('=').unwrap());
    pairs.map(|(name, value)| (name.into(), Value::string(value))).collect()
}

/// An item brought to an exact size by one more attribute.
fn sized(attributes: &str, filler: &str, bytes: usize) -> Item {
    let mut item = item(attributes);
    item.insert(filler.into(), Value::string("x".repeat(bytes - item_size(&item) - filler.len())));
    item
}

fn write(action: WriteAction) -> Write {
    Write::new(&TABLE.into(), action)
}

fn put(item: Item) -> Write {
    write(WriteAction::Put(item))
}

fn update(actions: impl IntoIterator<Item = UpdateAction>) -> Write {
    write(WriteAction::Update { key: item(""), actions: actions.into_iter().collect() })
}

fn set(name: &str, value: &str) -> Write {
    update([UpdateAction::set(name, Value::string(value))])
}

fn delete() -> Write {
    write(WriteAction::Delete { key: item("") })
}

fn get(key: &str, consistent: bool) -> Get {
    Get { table: TABLE.into(), key: item(key), consistent, projection: None }
}

/// A Query of the partition `p`, or in the GSI of `a`.
fn query(index: Option<&str>) -> Read {
    let (name, value) = if index == Some("gsi") { ("g", "a") } else { ("pk", "p") };
    let key_condition = Some(Condition::equals(name, Value::string(value)));
    Read { table: TABLE.into(), index: index.map(Into::into), key_condition, ..Read::default() }
}
