use serde_json::json;

use crate::support::{Project, Report, Table, assert_contains};

const RULE: &str = "lsi-collection-limit";
const LIMIT: u64 = 10 << 30;
/// An item of 924 bytes and its full LSI entry, each with 100 bytes of overhead.
const BYTES_EACH: u64 = 2048;

fn table() -> Table {
    Table::new("device at").lsi("ByKind", "device kind", "ALL")
}

/// device 6 + 36, at 2 + 24, kind 4 + 20 and body 4 + 828 come to 924 bytes.
fn readings(table: &Table, entity: &str, device: &str, pattern: &str) -> Report {
    let attributes =
        format!("device: {{type: id, {device}}}, at: timestamp, kind: string, body: {{size: 828}}");
    Project::of(table, &format!("entities: {{Reading: {{attributes: {{{attributes}}}, {entity}}}}}, patterns: {{{pattern}}}")).check()
}

#[test]
fn one_item_either_side_of_the_limit_and_of_half_of_it() {
    let holding = |count: u64| readings(&table(), &format!("count: {count}"), "distinct: 1", "");
    let most = LIMIT / BYTES_EACH;
    assert_eq!(holding(most / 2).of(RULE), None);
    assert_eq!(holding(most / 2 + 1).severity(RULE), Some("note"));
    assert_eq!(holding(most).proved(RULE), Some(("note", LIMIT as f64, 0.0)));
    assert_eq!(holding(most + 1).proved(RULE), Some(("error", (LIMIT + BYTES_EACH) as f64, 0.0)));
}

#[test]
fn growth_says_when_and_what_retention_would_do() {
    // 5,242,880 items fit: 60.7 days at one a second. Half of that is 30.3 days.
    let report = readings(&table(), "", "distinct: 10", "add: {put: Reading, rate: 10/s}");
    assert_contains(&report.words(RULE), "within 61 days");
    assert_contains(&report.words(RULE), "at most 30 days");
    assert_contains(&report.words(RULE), "stays at 4.94 GB");
    assert_contains(&report.words(RULE), "\nuse a GSI");
    assert_contains(&report.words(RULE), "\nor, only if these items may be deleted");
}

#[test]
fn retention_deletes_and_overwrites_bound_growth() {
    let add = "add: {put: Reading, rate: 1/s}";
    let severity = |entity, pattern: &str| {
        readings(&table(), entity, "distinct: 1", pattern).severity(RULE).map(str::to_owned)
    };
    assert_eq!(severity("retention: 30 days", add), None);
    assert_eq!(severity("retention: 60 days", add).unwrap(), "note");
    assert_eq!(severity("retention: 61 days", add).unwrap(), "error");
    assert_eq!(severity("", &format!("{add}, drop: {{delete: Reading, rate: 1/s}}")), None);
    assert_eq!(severity("", "add: {put: Reading, rate: 1/s, replaces: 99%}"), None);
}

#[test]
fn keys_bound_growth() {
    let severity = |partition: &str, sort: &str| {
        let usage = format!(
            "entities: {{Row: {{attributes: {{device: {partition}, at: {sort}, kind: string}}}}}}, patterns: {{add: {{put: Row, rate: 100/s}}}}"
        );
        Project::of(&table(), &usage).check().severity(RULE).map(str::to_owned)
    };
    assert_eq!(severity("{distinct: 1}", "id").unwrap(), "error");
    assert_eq!(
        [
            severity("{distinct: 1}", "{distinct: 1M}"),
            severity("{distinct: 1}", "date"),
            severity("date", "id")
        ],
        [None, None, None]
    );
}

#[test]
fn a_ttl_of_unknown_length_makes_it_a_guess() {
    let expiring = table()
        .set("/TimeToLiveSpecification", json!({ "AttributeName": "kind", "Enabled": true }));
    assert_eq!(
        readings(&expiring, "", "distinct: 1", "add: {put: Reading, rate: 1/s}").severity(RULE),
        Some("note")
    );
}

#[test]
fn without_figures_only_a_time_series_with_no_ttl_gets_a_note() {
    let series = Table::new("device createdAt").lsi("ByKind", "device kind", "ALL");
    assert_eq!(Project::of(&series, "").check().severity(RULE), Some("note"));
    let expiring = series
        .set("/TimeToLiveSpecification", json!({ "AttributeName": "expires", "Enabled": "true" }));
    assert_eq!(Project::of(&expiring, "").check().of(RULE), None);
    assert_eq!(
        Project::of(&Table::new("user sku").lsi("ByKind", "user kind", "ALL"), "").check().of(RULE),
        None
    );
}
