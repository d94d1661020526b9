use serde_json::json;

use crate::support::{Project, Table, assert_contains};

const RULE: &str = "oversized-projection";
const TITLES: &str =
    "titles: {query: Doc, index: ByOwner, items: 1, returns: [id, title], rate: 100/s}";

fn table() -> Table {
    Table::new("id").gsi("ByOwner", "owner", "ALL")
}

/// Without its body an entry is 2 + 36, 5 + 36 and 5 + 20 bytes, and the body's name adds 4.
fn documents(table: &Table, body: u32, patterns: &str) -> Project {
    let entity = format!(
        "Doc: {{attributes: {{id: id, owner: id, title: string, body: {{size: {body}}}}}}}"
    );
    Project::of(
        table,
        &format!("complete: true, entities: {{{entity}}}, patterns: {{{TITLES}, {patterns}}}"),
    )
}

#[test]
fn an_entry_must_pass_one_kilobyte_to_cost_more() {
    let saving = |body| documents(&table(), body, "save: {put: Doc, rate: 100/s}").check();
    assert_eq!(saving(1024 - 108).proved(RULE), None);
    assert_eq!(
        saving(1024 - 108).json["summary"]["refuted"],
        saving(1025 - 108).json["summary"]["refuted"].as_u64().unwrap() + 1
    );
    assert_eq!(saving(1025 - 108).proved(RULE), Some(("warning", 200.0, 100.0)));
    assert_contains(&saving(2000).words(RULE), "project INCLUDE with `title`\n");
}

#[test]
fn the_saving_must_reach_the_minimum() {
    // One write unit a second costs 0.625 * 3,600 * 730 / 1,000,000 = $1.6425 a month.
    let at_rate = |rate| documents(&table(), 1500, &format!("save: {{put: Doc, rate: {rate}/s}}"));
    assert_eq!(at_rate(6.08).check().of(RULE), None);
    assert_contains(&at_rate(6.1).check().words(RULE), "$10.02 a month");
    assert_eq!(at_rate(6.1).with("dynalint.toml", "limits.min-saving = 11").check().of(RULE), None);
    assert_contains(
        &at_rate(6.1)
            .with("dynalint.toml", "prices.million-write-units = 1.25")
            .check()
            .words(RULE),
        "$20.04",
    );
}

#[test]
fn every_region_pays() {
    let global =
        table().set("/Replicas", json!([{ "Region": "us-east-1" }, { "Region": "eu-west-1" }]));
    assert_contains(
        &documents(&global, 1500, "save: {put: Doc, rate: 10/s}").check().words(RULE),
        "$32.85",
    );
}

#[test]
fn a_rare_read_can_fetch_and_a_common_one_cannot() {
    let with_read = |read: &str| {
        documents(&table(), 3000, &format!("save: {{put: Doc, rate: 100/s}}, bodies: {{query: Doc, index: ByOwner, items: 5, {read}}}")).check()
    };
    assert_contains(
        &with_read("returns: [body], rate: 1/min").words(RULE),
        "let bodies get the rest from the table",
    );
    assert_eq!(with_read("returns: [body], rate: 50/s").of(RULE), None);
    assert_eq!(with_read("returns: [id], filter: {body: {keeps: 5%}}, rate: 1/min").of(RULE), None);
    assert_contains(
        &with_read("rate: 1/day").words(RULE),
        "let bodies get the rest from the table",
    );
    assert_eq!(with_read("rate: 50/s").of(RULE), None);
}

#[test]
fn storage_alone_is_measured_in_dollars() {
    let entity = "Doc: {count: 1073741824, attributes: {id: id, owner: id, title: string, body: {size: 396}}}";
    let report = Project::of(
        &table(),
        &format!("complete: true, entities: {{{entity}}}, patterns: {{{TITLES}}}"),
    )
    .check();
    let (_, before, after) = report.proved(RULE).unwrap();
    assert!((before - after - 400.0 * 0.25).abs() < 1e-6, "400 GB fewer at $0.25");
}

#[test]
fn three_full_indexes_get_one_note() {
    let two = table().gsi("Two", "b", "ALL");
    assert_eq!(Project::of(&two, "").check().of(RULE), None);
    assert_eq!(
        Project::of(&two.gsi("Three", "c", "ALL"), "").check().proved(RULE),
        Some(("note", 12.0, 3.0))
    );
}
