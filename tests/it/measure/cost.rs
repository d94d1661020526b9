//! Costs from measured figures.

use super::*;
use crate::support::assert_contains;

const GB: u64 = 1 << 30;

fn cost(project: &Project) -> Value {
    project.run(&["cost", "--format", "json", "template.json"]).json()["tables"][0].take()
}

#[track_caller]
fn assert_close(figure: &Value, expected: f64) {
    assert!((figure.as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{figure} is not {expected}");
}

#[test]
fn a_description_gives_its_own_storage() {
    let table = cost(&Project::new().with("template.json", description(1000, 8 * GB, 10)));
    assert_close(&table["monthly_usd"], 2.0);
    assert_eq!(table["indexes"][0]["stored_bytes"], 10.0 * 150.0);
}

#[test]
fn metered_units_are_priced_and_shown_beside_the_model() {
    // 100 units a second in one hour of four.
    let metrics = reply(&[hourly("ConsumedWriteCapacityUnits", &[360_000.0, 0.0, 0.0, 0.0])]);
    let project = project()
        .with("m.json", metrics)
        .with("d.json", description(0, 4 * GB, 0))
        .measured(&["m.json", "d.json"]);
    assert_eq!(project.table_fields("/id", &[]), ["Main"]);
    let table = cost(&project);
    let on_demand = 25.0 * 3600.0 * 730.0 * 0.625 / 1e6;
    assert_close(&table["monthly_usd"], on_demand + 1.0);
    assert_close(&table["metered_usd"]["on_demand"], on_demand);
    assert_close(&table["metered_usd"]["autoscaled"], 25.0 / 0.7 * 0.00065 * 730.0);
    assert_close(&table["metered_usd"]["fixed"], 100.0 * 0.00065 * 730.0);

    let usage = "tables: {Main: {entities: {A: {attributes: {PK: id, SK: id}}}, patterns: {add: {put: A, rate: 90/s}}}}";
    let project = project.with("app.dynalint.yaml", usage);
    let table = cost(&project);
    assert_eq!(
        [
            &table["write_units_per_second"],
            &table["writes"]["modelled"],
            &table["writes"]["metered"]["average"]
        ],
        [90.0, 90.0, 25.0]
    );
    assert_contains(&project.run(&["cost"]).stdout, "by the patterns");
    assert_contains(
        &project.check().words("outdated-figure"),
        "declared as 90 units a second, but was measured as 25",
    );
}

#[test]
fn storage_follows_from_a_rate_and_a_retention() {
    let usage = "entities: {A: {retention: 1 day, attributes: {id: id}}}, patterns: {add: {put: A, rate: 10/s}}";
    assert_eq!(cost(&Project::of(&Table::new("id"), usage))["stored_bytes"], 864_000.0 * 138.0);
}

#[test]
fn measured_items_grow_until_their_ttl_takes_them() {
    // Ten a day for ten days, each kept for thirty.
    let item = |n: i64| {
        let created = NOW - (n + 1) * DAY / 10;
        typed(
            &json!({ "PK": format!("A#{n:03}"), "SK": "B#1", "created": time(created), "ttl": created + 30 * DAY }),
        )
    };
    let table = cost(&project().with_export(&[(0..100).map(item).collect()]).measured(&["export"]));
    let grown = table["stored_bytes_at_horizon"].as_f64().unwrap()
        / table["stored_bytes"].as_f64().unwrap();
    assert!((2.9..3.15).contains(&grown), "{grown}");
}
