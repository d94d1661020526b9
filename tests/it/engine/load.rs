//! What emulators leave out: throttling, splits, lag and the size of a collection.

use std::time::Duration;

use dynalint::engine::{Database, ErrorKind, Focus, Item, Limits, Pin, Request};

use super::{database, definition, delete, get, holding, item, put, query, send, sized};

fn admitted(database: &mut Database, request: impl Into<Request>, times: f64) -> f64 {
    database.offer(&request.into(), times, Focus::Everything).unwrap().admitted
}

#[test]
fn a_partition_takes_1000_write_and_3000_read_units_each_second() {
    let mut table = holding("ALL", []);
    assert_eq!(admitted(&mut table, put(sized("", "x", 4096)), 400.0), 250.0);
    assert_eq!(admitted(&mut table, put(item("sk=t")), 1.0), 0.0);
    assert_eq!(admitted(&mut table, put(item("pk=q")), 1.0), 1.0);
    assert_eq!(admitted(&mut table, Request::Get(get("", true)), 4000.0), 3000.0);
    table.advance(Duration::from_secs(1));
    assert_eq!(
        admitted(&mut table, put(item("sk=t l=1")), 600.0),
        500.0,
        "an LSI draws on the table's partition"
    );
}

#[test]
fn a_gsi_that_cannot_keep_up_throttles_its_table() {
    let mut table = holding("ALL", []);
    assert_eq!(admitted(&mut table, put(item("pk=1 g=a")), 900.0), 900.0);
    assert_eq!(admitted(&mut table, put(item("pk=2 g=a")), 900.0), 100.0);

    let mut capped = definition(None);
    capped.indexes[0].on_demand_maximum.write = Some(50.0);
    assert_eq!(admitted(&mut database(&capped, Limits::default()), put(item("g=a")), 200.0), 50.0);
}

#[test]
fn a_split_helps_only_scattered_traffic_without_an_lsi() {
    let pin = |local_projection, keys: [&str; 3]| {
        let mut table = Database::default();
        let schema = table.create_table(&definition(local_projection)).unwrap();
        let charges = keys.map(|key| {
            send(&mut table, put(item(&format!("sk={key}")))).unwrap().consumed.0.remove(0)
        });
        Pin::of(&schema, &charges.each_ref())
    };
    assert_eq!(pin(None, ["b", "c", "a"]), None);
    assert_eq!(pin(None, ["c", "b", "a"]), Some(Pin::MovingEnd));
    assert_eq!(pin(None, ["a", "a", "a"]), Some(Pin::OneItem));
    assert_eq!(pin(Some("ALL"), ["b", "c", "a"]), Some(Pin::LocalIndex));
}

#[test]
fn a_gsi_lags_and_an_lsi_does_not() {
    let mut table = holding("ALL", [item("g=a l=1")]);
    table.set_replication_lag(Duration::from_millis(300));
    send(&mut table, delete()).unwrap();
    let counts = |table: &mut Database| {
        ["gsi", "lsi"].map(|index| send(table, query(Some(index))).unwrap().page.count)
    };
    table.advance(Duration::from_millis(299));
    assert_eq!(counts(&mut table), [1, 0]);
    table.advance(Duration::from_millis(1));
    assert_eq!(counts(&mut table), [0, 0]);
}

#[test]
fn a_full_collection_refuses_only_growth() {
    let mut table = holding("ALL", [item("")]);
    let large: Item = sized("sk=many", "x", 924);
    assert_eq!(table.load("table", &large, 11 << 20).unwrap().stored, (10 << 20) - 1);
    assert_eq!(
        send(&mut table, put(sized("sk=t", "x", 924))).unwrap_err().kind,
        ErrorKind::CollectionFull
    );
    assert!(
        send(&mut table, put(sized("pk=q", "x", 924))).is_ok()
            && send(&mut table, delete()).is_ok()
    );
    assert_eq!(
        database(&definition(None), Limits::default())
            .load("table", &large, 11 << 20)
            .unwrap()
            .stored,
        11 << 20
    );
}
