//! `unused-index`, `redundant-index` and `underprovisioned-index`.

use serde_json::json;

use crate::support::{Project, Report, Table};

fn users(table: &Table, complete: bool, patterns: &str) -> Report {
    let entities = "User: {attributes: {id: id, mail: id, name: string, bio: {size: 2500}}}";
    Project::of(
        table,
        &format!("complete: {complete}, entities: {{{entities}}}, patterns: {{{patterns}}}"),
    )
    .check()
}

#[test]
fn an_unread_index_is_one_finding() {
    let table = Table::new("id").gsi("ByMail", "mail", "ALL");
    let report = users(&table, true, "save: {put: User, rate: 50/s}");
    assert_eq!(report.headlines(), ["warning[unused-index]"]);
    assert_eq!(report.proved("unused-index"), Some(("warning", 150.0, 0.0)), "3 KB entries");
    assert_eq!(
        users(&table, false, "save: {put: User, rate: 50/s}").headlines(),
        ["note[unused-index]"]
    );
    assert_eq!(
        users(&table, true, "save: {put: User}, all: {scan: User, index: ByMail}").headlines(),
        [""; 0]
    );
    assert_eq!(Project::of(&table, "").check().headlines(), [""; 0]);
}

#[test]
fn twins() {
    let check = |table: Table| Project::of(&table, "").check();
    let base = || Table::new("id").gsi("One", "mail", "name bio");
    assert_eq!(
        check(base().gsi("Two", "mail", "bio name")).proved("redundant-index"),
        Some(("warning", 3.0, 2.0))
    );
    assert_eq!(check(base().gsi("Two", "mail", "name")).severity("redundant-index"), Some("note"));
    assert_eq!(
        check(base().gsi("Two", "id", "KEYS_ONLY")).severity("redundant-index"),
        Some("note")
    );
    assert_eq!(check(base().gsi("Two", "mail", "other")).of("redundant-index"), None);
    assert_eq!(check(base().gsi("Two", "mail name", "bio")).of("redundant-index"), None);
}

#[test]
fn of_identical_indexes_the_one_that_is_read_stays() {
    let table = Table::new("id").gsi("One", "mail", "ALL").gsi("Two", "mail", "ALL");
    let report = users(&table, true, "find: {query: User, index: Two}");
    assert_eq!(report.headlines(), ["warning[redundant-index]"]);
    assert_eq!(report.findings()[0]["index"], "One");
}

#[test]
fn an_index_on_either_side_of_its_capacity() {
    let capacity = |write: u32| json!({ "ReadCapacityUnits": 5, "WriteCapacityUnits": write });
    let table = Table::new("id").gsi("ByMail", "mail", "KEYS_ONLY");
    let on_demand = table.clone().set(
        "/GlobalSecondaryIndexes/0/OnDemandThroughput",
        json!({ "MaxWriteRequestUnits": 100 }),
    );
    let provisioned = table
        .set("/BillingMode", json!("PROVISIONED"))
        .set("/ProvisionedThroughput", capacity(1000))
        .set("/GlobalSecondaryIndexes/0/ProvisionedThroughput", capacity(100));
    for table in [&on_demand, &provisioned] {
        let refused = |patterns| {
            users(table, false, patterns)
                .proved("underprovisioned-index")
                .map(|it| (it.0.to_owned(), it.1, it.2))
        };
        assert_eq!(refused("save: {put: User, rate: 1/s, peak: 100/s}"), None);
        assert_eq!(
            refused("save: {put: User, rate: 1/s, peak: 130/s}"),
            Some(("error".to_owned(), 30.0, 0.0))
        );
        assert_eq!(
            refused("rename: {update: User, set: [name], rate: 300/s}"),
            None,
            "not projected"
        );
        assert_eq!(
            refused("move: {update: User, set: [mail], rate: 60/s}"),
            Some(("error".to_owned(), 20.0, 0.0)),
            "a delete and a put"
        );
    }
    assert_eq!(
        Project::of(&provisioned, "").check().proved("underprovisioned-index"),
        Some(("note", 900.0, 0.0))
    );
}
