//! Worked examples. Rows 1 to 28, 36 and 37 were measured on AWS by the nubo-db projects; the rest
//! are from AWS's documentation.

use dynalint::engine::{
    Condition, Database, Item, Path, Read, Request, Select, UpdateAction, Value, Write, WriteAction,
};

use super::{delete, get, holding, item, put, query, send, set, sized, update, write};

const BOTH: &str = "g=a l=1 proj=x other=x";

fn transact(write: Write) -> Request {
    Request::TransactWrite(vec![write])
}

/// An item whose GSI entry is all of it.
fn entry(key: &str, bytes: usize) -> Item {
    sized(&format!("g={key}"), "proj", bytes)
}

#[test]
fn writes_are_charged_to_the_table_and_each_index() {
    let both = || Some(item(BOTH));
    let shrink = update([UpdateAction::set("x", Value::string("x".repeat(110)))]);
    let check = Write {
        condition: Some(Condition::Exists(Path::top("pk"))),
        ..write(WriteAction::Check { key: item("") })
    };
    let batch = |items: [Item; 2]| Request::BatchWrite(items.map(put).into());
    let rows: [(u32, Option<Item>, Request, [u32; 3]); 29] = [
        (1, None, put(item("")).into(), [1, 0, 0]),
        (2, None, put(item("g=a")).into(), [1, 1, 0]),
        (3, None, put(item("l=1")).into(), [1, 0, 1]),
        (4, None, put(item(BOTH)).into(), [1, 1, 1]),
        (5, both(), put(item(BOTH)).into(), [1, 0, 0]),
        (6, both(), set("other", "y").into(), [1, 0, 1]),
        (7, both(), set("proj", "y").into(), [1, 1, 1]),
        (8, both(), set("g", "b").into(), [1, 2, 1]),
        (9, both(), update([UpdateAction::Remove(Path::top("g"))]).into(), [1, 1, 1]),
        (10, both(), set("l", "2").into(), [1, 0, 2]),
        (11, both(), delete().into(), [1, 1, 1]),
        (12, Some(item("")), delete().into(), [1, 0, 0]),
        (13, None, batch([item("g=a"), item("sk=t")]), [2, 1, 0]),
        (14, None, put(sized("g=a proj=xxxxxx", "other", 3023)).into(), [3, 1, 0]),
        (15, Some(entry("a", 3017)), put(entry("a", 18)).into(), [3, 3, 0]),
        (16, Some(entry("a", 18)), put(entry("a", 3020)).into(), [3, 3, 0]),
        (17, Some(entry("a", 1517)), set("proj", &"y".repeat(1505)).into(), [2, 2, 0]),
        (18, Some(entry("a", 1517)), set("g", "b").into(), [2, 4, 0]),
        (19, Some(entry("a", 3017)), put(entry("b", 18)).into(), [3, 4, 0]),
        (20, Some(entry("a", 3017)), delete().into(), [3, 3, 0]),
        (21, Some(sized("", "x", 2017)), shrink.into(), [2, 0, 0]),
        (22, None, transact(put(item(BOTH))), [2, 1, 1]),
        (23, both(), transact(set("g", "b")), [2, 2, 1]),
        (24, both(), transact(put(item(BOTH))), [2, 0, 0]),
        (25, Some(entry("a", 1517)), transact(set("g", "b")), [4, 4, 0]),
        (26, Some(entry("a", 3017)), transact(delete()), [6, 3, 0]),
        (27, Some(sized("", "x", 3017)), transact(check), [6, 0, 0]),
        (28, None, transact(delete()), [2, 0, 0]),
        (33, None, batch([sized("", "x", 500), sized("sk=t", "x", 3584)]), [5, 0, 0]),
    ];
    for (row, stored, request, expected) in rows {
        let consumed = send(&mut holding("ALL", stored), request).unwrap().consumed;
        assert_eq!(
            [None, Some("gsi"), Some("lsi")].map(|index| consumed.on(index)),
            expected.map(f64::from),
            "row {row}"
        );
        assert_eq!(consumed.total(), f64::from(expected.iter().sum::<u32>()), "row {row}");
    }
}

fn units(database: &mut Database, request: impl Into<Request>) -> f64 {
    send(database, request).unwrap().consumed.total()
}

fn many(count: usize, make: impl Fn(&str) -> Item) -> impl Iterator<Item = Item> {
    (0..count).map(move |n| make(&format!("sk={n:04}")))
}

#[test]
fn gets_round_each_item() {
    let mut table =
        holding("ALL", [sized("", "x", 8192), sized("sk=a", "x", 1536), sized("sk=b", "x", 6656)]);
    let row_29 = [
        Request::Get(get("", false)),
        Request::Get(get("", true)),
        Request::TransactGet(vec![get("", false)]),
    ];
    assert_eq!(row_29.map(|request| units(&mut table, request)), [1.0, 2.0, 4.0]);
    assert_eq!(
        units(&mut table, Request::BatchGet(vec![get("sk=a", true), get("sk=b", true)])),
        3.0,
        "row 30"
    );
    assert_eq!(units(&mut table, Request::Get(get("sk=missing", false))), 0.5);
}

#[test]
fn queries_round_once() {
    let strong = || Read { consistent: true, ..query(None) };
    assert_eq!(
        units(&mut holding("ALL", many(10, |key| sized(key, "x", 4178))), strong()),
        11.0,
        "row 31"
    );
    assert_eq!(
        units(&mut holding("ALL", many(1500, |key| sized(key, "x", 64))), strong()),
        24.0,
        "row 32"
    );
    assert_eq!(
        units(
            &mut holding("ALL", many(8, |key| sized(&format!("{key} g=a"), "proj", 2000))),
            query(Some("gsi"))
        ),
        2.0,
        "row 34"
    );

    let mut days = holding("ALL", ["sk=1 g=a", "sk=2 g=a", "sk=3 g=b", "sk=4 g=c"].map(item));
    let of_day = |day| Read {
        key_condition: Some(Condition::equals("g", Value::string(day))),
        ..query(Some("gsi"))
    };
    assert_eq!(
        ["a", "b", "c", "d"].map(|day| units(&mut days, of_day(day))).iter().sum::<f64>(),
        2.0,
        "row 38"
    );
}

#[test]
fn an_lsi_fetch_pays_for_each_item() {
    let fetch = |items, consistent| {
        let consumed = send(
            &mut holding("INCLUDE", items),
            Read { select: Select::All, consistent, ..query(Some("lsi")) },
        )
        .unwrap()
        .consumed;
        [consumed.on(Some("lsi")), consumed.on(None)]
    };
    let items = |count, bytes| {
        many(count, |key| sized(&format!("{key} l=1 proj={}", "x".repeat(185)), "x", bytes))
            .collect::<Vec<_>>()
    };
    assert_eq!(fetch(items(4, 300), true), [1.0, 4.0], "row 35");
    assert_eq!(fetch(items(3, 300), false), [0.5, 1.5], "row 36");
    assert_eq!(
        [fetch(items(3, 9216), false)[1], fetch(items(3, 9216), true)[1]],
        [4.5, 9.0],
        "row 37"
    );
}

#[test]
fn filters_and_failed_conditions_still_cost() {
    let mut table = holding("ALL", [sized("", "x", 9000)]);
    let never = || Some(Condition::Exists(Path::top("absent")));
    assert_eq!(
        units(&mut table, Read { filter: never(), select: Select::Count, ..query(None) }),
        1.5
    );
    assert_eq!(
        send(&mut table, Write { condition: never(), ..delete() }).unwrap_err().consumed.total(),
        9.0
    );
}
