//! Findings from a table's items.

use super::*;
use crate::support::assert_contains;

fn padded(mut item: Value, bytes: usize) -> Value {
    item["body"] = json!({ "S": "x".repeat(bytes) });
    item
}

/// In one minute, 12 orders of 90 write units each second: 1,080 units on the key of `Feed`.
fn burst() -> Project {
    let small = project()
        .with_export(&[(0..720).map(|n| order(n, 720, DAY - n / 12)).collect()])
        .measured(&["export"]);
    small.edit(MEASURED, "write_units_per_second: 12 ", "write_units_per_second: 1080 ");
    small
}

#[test]
fn the_busiest_minute_of_a_constant_key_is_a_lower_bound() {
    let report = burst().check();
    assert_eq!(report.proved("fat-partition"), Some(("error", 1080.0, 360.0)));
    assert_eq!(report.of("fat-partition").unwrap()["basis"], "measured");
    for part in ["index Feed", "\"ORDERS\"", "lower bound", "an export of 2026-11-06"] {
        assert_contains(&report.words("fat-partition"), part);
    }
}

#[test]
fn a_sample_gives_no_error_and_an_old_one_says_its_age() {
    let project = burst();
    project.edit(
        MEASURED,
        "kind: export, date: \"2026-11-06\"",
        "kind: scan, date: \"2020-01-01\"",
    );
    let report = project.check();
    assert_eq!(report.severity("fat-partition"), Some("warning"));
    assert_contains(&report.words("fat-partition"), " years ago");
}

#[test]
fn times_that_were_rounded_or_copied_make_no_hot_key() {
    let project = project().with_export(&[(0..720).map(|n| order(n, 720, DAY)).collect()]);
    assert_eq!(project.measure(&["export"])["indexes"][0]["busiest_minute"], Value::Null);
}

#[test]
fn an_index_whose_key_has_changed_has_no_figures() {
    let project = burst();
    project.write("template.json", table().template().replace("createdAt", "updatedAt"));
    assert_eq!(project.check().headlines(), [""; 0]);
}

/// Ten days in which one user got 100 orders, each stored twice with 100 bytes of overhead.
fn collection(key: &str, ends_ago: i64) -> Project {
    let item = |n: i64| {
        let mut item = padded(order(n, 1, ends_ago + (n + 1) * DAY / 10), 1000);
        item["PK"]["S"] = key.into();
        item
    };
    Project::of(&table().lsi("Newest", "PK createdAt", "ALL"), "")
        .with_export(&[(0..100).map(item).collect()])
}

#[test]
fn a_collection_is_a_warning_while_it_grows_and_an_error_once_it_is_full() {
    let project = collection("USER#u0", 0);
    // An item has 1,066 bytes.
    let measured = project.measure(&["export"]);
    assert_eq!(
        measured["collections"],
        json!([{ "entity": "Order", "items": 100, "bytes": 233_200, "bytes_per_day": 23_320 }])
    );
    assert_eq!(project.check().severity("lsi-collection-limit"), None);

    project.edit(
        MEASURED,
        "bytes: 233200, bytes_per_day: 23320",
        "bytes: 5368709120, bytes_per_day: 110000000",
    );
    let report = project.check();
    assert_eq!(report.severity("lsi-collection-limit"), Some("warning"));
    assert_contains(&report.words("lsi-collection-limit"), "within 49 days");
    project.edit(MEASURED, "5368709120", "11000000000");
    assert_eq!(project.check().severity("lsi-collection-limit"), Some("error"));
}

#[test]
fn a_key_that_is_dated_or_has_gone_quiet_does_not_grow() {
    for project in [collection("MONTH#2026-11", 0), collection("USER#u0", 8 * DAY)] {
        assert_eq!(project.measure(&["export"])["collections"][0]["bytes_per_day"], Value::Null);
    }
}

#[test]
fn stored_expiry_times_are_held_to_what_dynamodb_takes() {
    for (value, fault) in [
        (json!((NOW + DAY) * 1000), Some("in milliseconds")),
        (json!((NOW + DAY).to_string()), Some("as a string")),
        (json!(3600), Some("as a length of time")),
        (json!(NOW + DAY), None),
        (json!(NOW - DAY), None),
        (json!(0), None),
        (json!(253_402_300_799i64), None),
        (json!(9_007_199_254_740_991i64), None),
    ] {
        let item = |n: i64| {
            typed(
                &json!({ "PK": n.to_string(), "SK": "LOGIN#1", "ttl": if n < 3 { value.clone() } else { json!(NOW) } }),
            )
        };
        let report =
            project().with_export(&[(0..5).map(item).collect()]).measured(&["export"]).check();
        assert_eq!(report.proved("broken-ttl"), fault.map(|_| ("warning", 3.0, 0.0)), "{value}");
        fault.into_iter().for_each(|it| assert_contains(&report.words("broken-ttl"), it));
    }
}

#[test]
fn an_item_near_the_limit_is_reported_at_its_own_size() {
    for (kilobytes, severity) in [(300, None), (320, Some("note")), (400, Some("warning"))] {
        let items = vec![order(0, 1, 0), padded(order(1, 1, 0), kilobytes * 1024 - 66)];
        let report = project().with_export(&[items]).measured(&["export"]).check();
        assert_eq!(
            report.proved("oversized-item").map(|it| (it.0, it.1)),
            severity.map(|it| (it, kilobytes as f64 * 1024.0))
        );
    }
}

#[test]
fn only_a_whole_export_shows_that_an_index_is_empty() {
    let item = typed(&json!({ "PK": "a", "SK": "b" }));
    let project = project().with_export(&[vec![item.clone()]]).with("a.json", item.to_string());
    let project = project.measured(&["export"]);
    assert_contains(&project.check().words("unused-index"), "index Feed is empty");
    assert_eq!(project.measured(&["a.json"]).check().headlines(), [""; 0]);
}

const ORDER: &str = "keys: {PK: 'USER#{user}', SK: 'ORDER#{id}'}";

#[test]
fn a_declared_rate_meets_the_measured_skew_and_size() {
    let usage = format!(
        "entities: {{Sale: {{{ORDER}, attributes: {{user: id, id: id}}}}}}, patterns: {{buy: {{put: Sale, rate: 1500/s}}}}"
    );
    let item = |n: i64| {
        padded(
            typed(&json!({ "PK": format!("USER#{}", n % 2 * n), "SK": format!("ORDER#{n}") })),
            1100,
        )
    };
    let project =
        Project::of(&Table::new("PK SK"), &usage).with_export(&[(0..1000).map(item).collect()]);
    assert_eq!(project.check().headlines(), [""; 0]);
    // Half of the puts, at two units each.
    let project = project.measured(&["export"]);
    let report = project.check();
    assert_eq!(report.proved("fat-partition").map(|it| (it.0, it.1)), Some(("warning", 1500.0)));
    assert_eq!(report.of("fat-partition").unwrap()["basis"], "measured");

    project.edit("app.dynalint.yaml", "user: id", "user: {type: id, hottest: 1%}");
    let report = project.check();
    assert_eq!(report.headlines(), ["note[outdated-figure]"]);
    assert_contains(
        &report.words("outdated-figure"),
        "`hottest` of Sale.user is declared as 1%, but was measured as 50%",
    );
}

#[test]
fn a_finding_that_needs_no_measurement_keeps_its_basis() {
    let usage = format!(
        "entities: {{Sale: {{{ORDER}, attributes: {{user: id, id: id}}}}}}, patterns: {{list: {{query: Sale, index: Fed}}}}"
    );
    let report = Project::of(&table(), &usage)
        .with_export(&[vec![order(0, 1, 0)]])
        .measured(&["export"])
        .check();
    assert_eq!(report.of("invalid-request").unwrap()["basis"], "declared");
}

#[test]
fn a_projection_is_priced_for_the_attributes_that_code_uses() {
    let code = "const db = new (require('aws-sdk').DynamoDB.DocumentClient)();
exports.latest = async () => {
  const { Items } = await db.query({ TableName: 'orders', IndexName: 'Feed', Limit: 5,
    KeyConditionExpression: 'feed = :f', ExpressionAttributeValues: { ':f': 'ORDERS' } }).promise();
  return Items.map((it) => it.title);
};";
    let item = |n: i64| {
        let mut item = padded(order(n, 100, 0), 3500);
        item["title"] = json!({ "S": "x" });
        item
    };
    let writes = reply(&[hourly("orders Feed ConsumedWriteCapacityUnits", &[40.0 * 3600.0; 2])]);
    let project = project()
        .with("app.js", code)
        .with("m.json", writes)
        .with_export(&[(0..100).map(item).collect()]);
    let report = project.measured(&["export", "m.json"]).check();
    // An entry takes four units with `body`, and one without.
    assert_eq!(report.proved("oversized-projection"), Some(("note", 40.0, 10.0)));
    assert_eq!(report.of("oversized-projection").unwrap()["basis"], "code");
    assert_contains(&report.words("oversized-projection"), "INCLUDE with `title`");
}

#[test]
fn a_pattern_may_name_an_entity_that_only_the_items_show() {
    let items = (0..720).map(|n| order(n, 720, 0)).collect();
    let project =
        Project::of(&table(), "patterns: {buy: {put: Order, rate: 1200/s}}").with_export(&[items]);
    assert_contains(&project.check().problems(), "no entity `Order`");
    assert_eq!(
        project.measured(&["export"]).check().proved("fat-partition"),
        Some(("error", 1200.0, 400.0))
    );
}

#[test]
fn a_description_alone_counts_a_tables_only_entity_and_prices_an_idle_index() {
    let described = || project().with("d.json", description(5_000_000, 1 << 30, 1 << 30));
    let usage = |count| {
        format!(
            "tables: {{Main: {{entities: {{Sale: {{{count} attributes: {{PK: id, SK: id}}}}}}}}}}"
        )
    };
    let project = described().with("app.dynalint.yaml", usage("count: 1k,")).measured(&["d.json"]);
    assert_eq!(project.check().proved("outdated-figure"), Some(("note", 1e3, 5e6)));
    assert_eq!(project.with("app.dynalint.yaml", usage("")).check().headlines(), [""; 0]);

    // 150 GB at $0.25, and ten units a second at $1.6425.
    let metrics = reply(&[
        hourly("Feed ConsumedReadCapacityUnits", &[]),
        hourly("Feed ConsumedWriteCapacityUnits", &[36_000.0; 2]),
    ]);
    let report = described().with("m.json", metrics).measured(&["d.json", "m.json"]).check();
    assert_contains(&report.words("unused-index"), "costs $53.9");
}
