//! Typed requests written as wire JSON.

use dynalint::engine::wire::{self, Command, RawRequest};
use dynalint::engine::{
    Comparator, Condition, CreateTable, Get, IndexUpdate, Item, Name, Operand, Path, Read, Request,
    Scalar, Segment, Select, SetValue, Throughput, UpdateAction, UpdateOperand, UpdateTable, Value,
    Write, WriteAction,
};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::{TABLE, definition, get, holding, item, put, query, set, write};
use crate::support::seeded;

fn name() -> impl Strategy<Value = Name> + Clone {
    select(&["a", "b", "status", "1", "2", "a.b", "#a", "é x"][..]).prop_map(Name::from)
}

fn value() -> BoxedStrategy<Value> {
    let text = || name().prop_map(Scalar::String);
    let number = || {
        (any::<i64>(), -100..100).prop_map(|(digits, exponent)| {
            Scalar::Number(format!("{digits}E{exponent}").parse().unwrap())
        })
    };
    let bytes = || vec(any::<u8>(), 0..5).prop_map(|bytes| Scalar::Binary(bytes.into()));
    let leaf = prop_oneof![
        prop_oneof![text(), number(), bytes()].prop_map(Value::Scalar),
        prop_oneof![btree_set(text(), 1..3), btree_set(number(), 1..3), btree_set(bytes(), 1..3)]
            .prop_map(Value::Set),
        select(vec![Value::Null, Value::Bool(true), Value::Bool(false)]),
    ];
    leaf.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::List),
            btree_map(name(), inner, 0..3).prop_map(Value::Map),
        ]
    })
    .boxed()
}

fn any_item() -> BoxedStrategy<Item> {
    btree_map(name(), value(), 0..3).boxed()
}

fn path() -> BoxedStrategy<Path> {
    let segment =
        prop_oneof![name().prop_map(Segment::Member), (0..20_usize).prop_map(Segment::Element)];
    (name(), vec(segment, 0..3)).prop_map(|(attribute, nested)| Path { attribute, nested }).boxed()
}

fn condition() -> BoxedStrategy<Condition> {
    use Comparator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let operand = prop_oneof![
        path().prop_map(Operand::Path),
        path().prop_map(Operand::Size),
        value().prop_map(Operand::Value),
    ];
    let comparator = select(vec![Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]);
    let parts = (0..8, [operand.clone(), operand.clone(), operand], comparator, path());
    let test = parts.prop_map(|(kind, [a, b, c], comparator, path)| match kind {
        0 => Condition::Compare(a, comparator, b),
        1 => Condition::Between(a, b, c),
        2 => Condition::In(a, vec![b, c]),
        3 => Condition::Exists(path),
        4 => Condition::NotExists(path),
        5 => Condition::HasType(path, a),
        6 => Condition::BeginsWith(a, b),
        _ => Condition::Contains(a, b),
    });
    test.prop_recursive(4, 12, 2, |inner| {
        (0..3, inner.clone(), inner).prop_map(|(kind, a, b)| match kind {
            0 => Condition::Not(a.into()),
            1 => Condition::And(a.into(), b.into()),
            _ => Condition::Or(a.into(), b.into()),
        })
    })
    .boxed()
}

/// Grouped by clause, as an update expression has them.
fn actions() -> impl Strategy<Value = Vec<UpdateAction>> {
    let leaf =
        prop_oneof![path().prop_map(UpdateOperand::Path), value().prop_map(UpdateOperand::Value)];
    let operand = leaf.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            (path(), inner.clone()).prop_map(|(a, b)| UpdateOperand::IfNotExists(a, b.into())),
            (inner.clone(), inner).prop_map(|(a, b)| UpdateOperand::ListAppend(a.into(), b.into())),
        ]
    });
    vec((0..6, path(), value(), operand.clone(), operand), 1..5).prop_map(|mut parts| {
        parts.sort_by_key(|(kind, ..)| *kind);
        let actions = parts.into_iter().map(|(kind, path, value, a, b)| match kind {
            0 => UpdateAction::Remove(path),
            1 => UpdateAction::Set(path, SetValue::Operand(a)),
            2 => UpdateAction::Set(path, SetValue::Plus(a, b)),
            3 => UpdateAction::Set(path, SetValue::Minus(a, b)),
            4 => UpdateAction::Add(path, value),
            _ => UpdateAction::Delete(path, value),
        });
        actions.collect()
    })
}

fn any_write() -> BoxedStrategy<Write> {
    let parts = (0..3, any_item(), actions(), maybe(condition()));
    let write = parts.prop_map(|(kind, key, actions, condition)| {
        let action = match kind {
            0 => WriteAction::Put(key),
            1 => WriteAction::Update { key, actions },
            _ => WriteAction::Delete { key },
        };
        Write { condition, ..write(action) }
    });
    write.boxed()
}

fn any_get() -> impl Strategy<Value = Get> {
    (any_item(), any::<bool>(), maybe(vec(path(), 1..3))).prop_map(
        |(key, consistent, projection)| Get { table: TABLE.into(), key, consistent, projection },
    )
}

fn any_read() -> impl Strategy<Value = Read> {
    let chosen = prop_oneof![
        select(vec![Select::Projected, Select::All, Select::Count]),
        vec(path(), 1..3).prop_map(Select::Paths),
    ];
    let conditions = (maybe(condition()), maybe(condition()));
    (conditions, chosen, any::<[bool; 3]>(), maybe(1..999_u64), maybe(any_item())).prop_map(
        |((key_condition, filter), select, [indexed, consistent, backward], limit, start_after)| {
            Read {
                table: TABLE.into(),
                index: indexed.then(|| "gsi".into()),
                descending: backward && key_condition.is_some(),
                key_condition,
                filter,
                select,
                consistent,
                limit,
                start_after,
                every_page: false,
            }
        },
    )
}

fn request() -> impl Strategy<Value = Request> {
    let check = (any_item(), condition())
        .prop_map(|(key, it)| Write { condition: Some(it), ..write(WriteAction::Check { key }) });
    prop_oneof![
        any_get().prop_map(Request::Get),
        any_write().prop_map(Request::Write),
        any_read().prop_map(Request::from),
        (any_get(), any_item(), any_get()).prop_map(|(first, key, other)| {
            let second = Get { key, ..first.clone() };
            Request::BatchGet(vec![first, second, Get { table: "other".into(), ..other }])
        }),
        (any_item(), any_item()).prop_map(|(item, key)| {
            Request::BatchWrite(vec![put(item), write(WriteAction::Delete { key })])
        }),
        vec(any_get().prop_map(|get| Get { consistent: false, ..get }), 1..3)
            .prop_map(Request::TransactGet),
        vec(prop_oneof![any_write(), check], 1..4).prop_map(Request::TransactWrite),
    ]
}

fn decoded(raw: &RawRequest) -> Command {
    wire::decode(raw.operation, &raw.request).unwrap()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_request_decodes_to_what_was_encoded(request in request()) {
        let raw = wire::encode(&request).unwrap();
        prop_assert_eq!(&raw.request["ReturnConsumedCapacity"], "INDEXES");
        let Command::Data(command) = decoded(&raw) else { panic!("{raw:?}") };
        prop_assert_eq!(command.request, request);
    }
}

#[test]
fn a_table_decodes_to_what_was_encoded() {
    let units = Throughput { read: Some(5.0), write: Some(7.0) };
    let mut provisioned =
        CreateTable { billing_mode: None, provisioned: units, ..definition(None) };
    provisioned.indexes[0].provisioned = units;
    let capped = CreateTable {
        on_demand_maximum: Throughput { read: None, ..units },
        deletion_protection: true,
        ..definition(Some("KEYS_ONLY"))
    };
    for table in [provisioned, capped] {
        assert_eq!(
            decoded(&wire::encode_create_table(&table)),
            Command::CreateTable(table.clone())
        );
        let indexes =
            vec![IndexUpdate::Create(table.indexes[0].clone()), IndexUpdate::Delete("old".into())];
        let update = UpdateTable { table: table.name, attributes: table.attributes, indexes };
        let raw = wire::encode_update_table(&update).unwrap();
        assert_eq!(decoded(&raw), Command::UpdateTable(update));
    }
}

#[test]
fn a_read_of_every_page_is_sent_as_its_first_request() {
    let raw = wire::encode(&Read { every_page: true, ..query(Some("gsi")) }.into()).unwrap();
    let request = json!({
        "TableName": "table",
        "IndexName": "gsi",
        "KeyConditionExpression": "#g = :v1",
        "ExpressionAttributeNames": {"#g": "g"},
        "ExpressionAttributeValues": {":v1": {"S": "a"}},
        "ReturnConsumedCapacity": "INDEXES",
    });
    assert_eq!(raw, RawRequest { operation: "Query", request });
}

#[test]
fn what_the_wire_cannot_say_is_not_encoded() {
    for request in [
        write(WriteAction::Check { key: item("") }).into(),
        Request::BatchWrite(vec![set("a", "b")]),
        Request::BatchGet(vec![get("sk=1", true), get("sk=2", false)]),
        Read { select: Select::Paths(Vec::new()), ..query(None) }.into(),
    ] {
        assert_eq!(wire::encode(&request), None, "{request:?}");
    }
}

#[test]
fn a_response_gives_the_capacity_of_each_index() {
    let request = put(item("g=a l=1")).into();
    let response = holding("ALL", []).execute(&request).unwrap();
    let expected = json!({"ConsumedCapacity": {
        "TableName": "table",
        "CapacityUnits": 3.0,
        "Table": {"CapacityUnits": 1.0},
        "GlobalSecondaryIndexes": {"gsi": {"CapacityUnits": 1.0}},
        "LocalSecondaryIndexes": {"lsi": {"CapacityUnits": 1.0}},
    }});
    assert_eq!(wire::encode_response(&request, &response), expected);
    let raw = wire::encode(&request).unwrap();
    assert_eq!(
        wire::answer(&mut holding("ALL", []), raw.operation, &raw.request).unwrap(),
        expected
    );
}
