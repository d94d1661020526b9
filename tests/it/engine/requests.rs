use dynalint::engine::{
    AttributeDefinition, Comparator, Condition, Database, ErrorKind, Get, Invalid, Item,
    KeyElement, Limits, Operand, Path, Read, Request, Segment, Select, SetValue, UpdateAction,
    UpdateOperand, Value, Write,
};

use super::{
    database, definition, delete, get, holding, item, put, query, send, set, sized, update,
};

fn attribute(name: &str) -> Operand {
    Operand::Path(Path::top(name))
}

fn text(value: &str) -> Operand {
    Operand::Value(Value::string(value))
}

fn and(read: Read, condition: Condition) -> Read {
    Read {
        key_condition: Condition::all(read.key_condition.clone().into_iter().chain([condition])),
        ..read
    }
}

fn sort_keys(database: &mut Database, read: Read) -> Vec<Value> {
    send(database, read).unwrap().page.items.iter().map(|item| item["sk"].clone()).collect()
}

fn strings(values: &str) -> Vec<Value> {
    values.split_whitespace().map(Value::string).collect()
}

fn stored(database: &mut Database) -> Option<Item> {
    send(database, Request::Get(get("", true))).unwrap().items[0].as_deref().cloned()
}

#[test]
fn key_conditions_order_and_sparse_indexes() {
    let mut table =
        holding("ALL", ["sk=b l=1", "sk=ab g=a", "sk=aa l=2", "sk=c", "pk=q sk=a"].map(item));
    for (read, expected) in [
        (query(None), "aa ab b c"),
        (Read { descending: true, limit: Some(2), ..query(None) }, "c b"),
        (Read { descending: true, start_after: Some(item("sk=b")), ..query(None) }, "ab aa"),
        (and(query(None), Condition::BeginsWith(attribute("sk"), text("a"))), "aa ab"),
        (and(query(None), Condition::Between(attribute("sk"), text("ab"), text("b"))), "ab b"),
        (
            and(query(None), Condition::Compare(attribute("sk"), Comparator::Greater, text("b"))),
            "c",
        ),
        (
            Read { filter: Some(Condition::Exists(Path::top("l"))), limit: Some(2), ..query(None) },
            "aa",
        ),
        (query(Some("lsi")), "b aa"),
        (query(Some("gsi")), "ab"),
    ] {
        assert_eq!(sort_keys(&mut table, read.clone()), strings(expected), "{read:?}");
    }
}

#[test]
fn a_page_ends_at_one_megabyte() {
    let mut table = holding("ALL", (0..5).map(|n| sized(&format!("sk={n}"), "x", 300_000)));
    let scan = Read { key_condition: None, ..query(None) };
    let first = send(&mut table, scan.clone()).unwrap().page;
    assert_eq!((first.count, &first.last_key), (4, &Some(item("sk=3"))));
    let second = send(&mut table, Read { start_after: first.last_key, ..scan }).unwrap().page;
    assert_eq!((second.count, second.last_key), (1, None));
}

#[test]
fn a_multi_attribute_key_is_used_from_the_left() {
    let mut wide = definition(None);
    wide.indexes[0].key.extend([
        KeyElement::hash("h"),
        KeyElement::range("r1"),
        KeyElement::range("r2"),
    ]);
    wide.attributes.extend(
        ["h", "r1", "r2"]
            .map(|name| AttributeDefinition { name: name.into(), attribute_type: "S".into() }),
    );
    let mut table = database(&wide, Limits::default());
    for attributes in ["sk=1 g=a h=a r1=b r2=a", "sk=2 g=a h=a r1=a r2=z", "sk=3 g=a h=a r1=a"] {
        send(&mut table, put(item(attributes))).unwrap();
    }
    let equals = |name| Condition::equals(name, Value::string("a"));
    let partition = and(query(Some("gsi")), equals("h"));
    assert_eq!(sort_keys(&mut table, partition.clone()), strings("2 1"));
    assert!(
        send(&mut table, query(Some("gsi"))).is_err()
            && send(&mut table, and(partition, equals("r2"))).is_err()
    );
}

#[test]
fn updates_read_the_item_as_it_was() {
    let mut before = item("a=1 b=2");
    before.extend([("n".into(), Value::number(5)), ("list".into(), Value::List(strings("x y z")))]);
    let mut table = holding("ALL", [before]);
    let from = |name| UpdateOperand::Path(Path::top(name));
    let element = |at| Path { attribute: "list".into(), nested: vec![Segment::Element(at)] };
    let actions = [
        UpdateAction::Set(Path::top("a"), SetValue::Operand(from("b"))),
        UpdateAction::Set(
            Path::top("b"),
            SetValue::Operand(UpdateOperand::IfNotExists(Path::top("none"), Box::new(from("a")))),
        ),
        UpdateAction::Add(Path::top("n"), Value::number(2)),
        UpdateAction::Remove(element(0)),
        UpdateAction::Remove(element(1)),
        UpdateAction::Set(element(9), SetValue::Operand(from("a"))),
    ];
    send(&mut table, update(actions)).unwrap();
    let mut after = item("a=2 b=1");
    after.extend([("n".into(), Value::number(7)), ("list".into(), Value::List(strings("z 1")))]);
    assert_eq!(stored(&mut table), Some(after));

    let part =
        send(&mut table, Request::Get(Get { projection: Some(vec![element(1)]), ..get("", true) }))
            .unwrap();
    assert_eq!(
        part.items[0].as_deref(),
        Some(&Item::from([("list".into(), Value::List(strings("1")))]))
    );
}

#[test]
fn a_transaction_is_all_or_nothing() {
    let mut table = holding("ALL", [item("")]);
    let guarded =
        Write { condition: Some(Condition::Exists(Path::top("pk"))), ..put(item("sk=other")) };
    let error = send(&mut table, Request::TransactWrite(vec![delete(), guarded])).unwrap_err();
    assert_eq!(
        error.kind,
        ErrorKind::TransactionCanceled(vec![None, Some(ErrorKind::ConditionFailed)])
    );
    assert_eq!(stored(&mut table), Some(item("")));
}

#[test]
fn requests_that_dynamodb_rejects() {
    let unprojected = || Some(Condition::Exists(Path::top("other")));
    let null_key = update([UpdateAction::set("g", Value::Null)]);
    let cases: [(Request, Invalid); 13] = [
        (set("sk", "t").into(), Invalid::KeyUpdate),
        (set("g", "").into(), Invalid::Key),
        (null_key.into(), Invalid::Key),
        (Request::Get(get("extra=1", false)), Invalid::Key),
        (
            update([UpdateAction::Remove(Path::top("a")), UpdateAction::set("a", Value::Null)])
                .into(),
            Invalid::Expression,
        ),
        (query(Some("missing")).into(), Invalid::UnknownIndex),
        (Read { consistent: true, ..query(Some("gsi")) }.into(), Invalid::ConsistentIndexRead),
        (Read { select: Select::All, ..query(Some("gsi")) }.into(), Invalid::Unprojected),
        (Read { filter: unprojected(), ..query(Some("gsi")) }.into(), Invalid::Unprojected),
        (
            and(query(None), Condition::equals("other", Value::string("x"))).into(),
            Invalid::KeyCondition,
        ),
        (
            Read { filter: Some(Condition::Exists(Path::top("sk"))), ..query(None) }.into(),
            Invalid::KeyCondition,
        ),
        (Request::BatchWrite(vec![delete(), delete()]), Invalid::Parameter),
        (
            Request::BatchWrite((0..26).map(|n| put(item(&format!("sk={n}")))).collect()),
            Invalid::Parameter,
        ),
    ];
    for (request, expected) in cases {
        assert_eq!(
            send(&mut holding("ALL", []), request.clone()).unwrap_err().kind,
            ErrorKind::Invalid(expected),
            "{request:?}"
        );
    }
}
