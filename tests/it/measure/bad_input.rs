//! Bad data gets a clear error that quotes no value, and leaves the measured file as it was.

use super::*;
use crate::support::assert_contains;

const PART: &str = "export/data/1.json.gz";
const SUMMARY: &str = "export/manifest-summary.json";

fn measured() -> Project {
    let item = |n: i64| typed(&json!({ "PK": format!("USER#secret{n}"), "SK": "A#secret" }));
    project()
        .with_export(&[(0..50).map(item).collect(), (50..99).map(item).collect()])
        .measured(&["export"])
}

#[track_caller]
fn assert_refused(project: &Project, data: &[&str], reason: &str) {
    let before = project.read(MEASURED);
    let run = project.run(&[&["measure"], data].concat());
    assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{}", run.stderr);
    assert_contains(
        &run.stderr.split_whitespace().filter(|it| *it != "│").collect::<Vec<_>>().join(" "),
        reason,
    );
    assert!(!run.stderr.contains("secret"), "{}", run.stderr);
    assert_eq!(project.read(MEASURED), before);
}

#[test]
fn a_damaged_export_is_refused() {
    type Damage = fn(&Project, Vec<u8>);
    let cases: [(Damage, &str); 9] = [
        (|it, bytes| it.write(PART, &bytes[..bytes.len() / 2]), "cut short"),
        (|it, bytes| it.write(PART, [&bytes[..bytes.len() - 8], &[0; 8]].concat()), "corrupt"),
        (|it, _| it.write(PART, ""), "has 0 items, but the manifest says 49"),
        (|it, _| std::fs::remove_file(it.path().join(PART)).unwrap(), "the export lacks"),
        (
            |it, _| it.write("export/manifest-files.json", ""),
            "lists 0 items, but the export has 99",
        ),
        (|it, _| it.edit(SUMMARY, "DYNAMODB_JSON", "ION"), "Amazon Ion"),
        (|it, _| it.edit(SUMMARY, "{", "{\"exportType\":\"INCREMENTAL_EXPORT\","), "incremental"),
        (
            |it, _| it.edit(SUMMARY, "table/orders", "table/users"),
            "table `users`, which is none of",
        ),
        (|it, _| it.edit(SUMMARY, "}", ""), "cut short"),
    ];
    for (damage, reason) in cases {
        let project = measured();
        damage(&project, std::fs::read(project.path().join(PART)).unwrap());
        assert_refused(&project, &["export"], reason);
    }
}

#[test]
fn a_damaged_file_is_refused() {
    let project = measured();
    let deep = format!(r#"{{"PK":"secret","SK":"b","c":{}"#, "[".repeat(100_000));
    for (text, reason) in [
        (r#"{"Items": [{"PK": {"S": "secret"}, "SK": {"S": "b"}}"#, "cut short"),
        (
            "{\"PK\": \"a\", \"SK\": \"b\"}\n{\"PK\": secret}",
            "item 2 cannot be read: it is not valid JSON",
        ),
        (r#"{"PK": {"S": "a"}, "SK": {"secret": "b"}}"#, "not in DynamoDB's JSON form"),
        (r#"{"PK": {"S": "a"}, "SK": {"S": "b"}, "n": {"N": "secret"}}"#, "number is not valid"),
        (r#"{"id": {"S": "secret"}}"#, "lacks the key attribute `PK`"),
        (r#"{"PK": {"N": "1"}, "SK": {"S": "secret"}}"#, "wrong type in the key attribute `PK`"),
        (&deep, "nested deeper"),
        ("$ion_1_0 {Item:{PK:\"secret\"}}", "Amazon Ion"),
        (
            r#"{"Metadata":{"WriteTimestampMicros":{"N":"1"}},"Keys":{"PK":{"S":"secret"}}}"#,
            "incremental",
        ),
        ("PK,SK\nsecret,b\n", "not JSON"),
        ("", "empty"),
        (r#"{"Items": [], "Count": 0, "ScannedCount": 0}"#, "holds no figures"),
        (
            r#"{"KeyLabels": ["PartitionKey"], "Contributors": [{"Keys": [secret]}]}"#,
            "not valid JSON",
        ),
        (r#"{"KeyLabels": [], "AggregateValue": 0, "Contributors": []}"#, "holds no figures"),
        (&description(1, 1, 1).replace("orders", "users"), "none of the project's tables"),
        (&description(1, 1, 1).replace("SK", "at"), "another key"),
        (&reply(&[hourly("orders ConsumedReadCapacityUnits", &[])]), "Check the Region"),
        (&reply(&[hourly("users ConsumedReadCapacityUnits", &[1.0; 2])]), "table `users`"),
        (&reply(&[hourly("latency", &[1.0])]), "no result here"),
        (
            &reply(&[hourly("ReadThrottleEvents", &[1.0])]).replace("Complete", "Forbidden"),
            "Forbidden",
        ),
    ] {
        project.write("data.json", text);
        assert_refused(&project, &["data.json"], reason);
    }
    project.write("data.json", order(1, 1, 0).to_string());
    assert_refused(&project, &["export", "data.json"], "count them twice");
    assert_refused(&project, &["export", "--table", "Mian"], "did you mean `Main`");
    assert_refused(&project, &["nothing.json"], "cannot be read");
}

#[test]
fn a_copy_under_another_name_is_measured_only_if_its_table_is_named() {
    let project = measured();
    project.edit(SUMMARY, "table/orders", "table/orders-restored");
    assert_refused(&project, &["export"], "--table");
    assert_eq!(project.measure(&["export", "--table", "Main"])["items"], 99);
}

#[test]
fn a_damaged_measured_file_fails_a_check_until_it_is_measured_again() {
    for (old, new, reason) in [
        ("version: 1", "version: 2", "only version 1"),
        ("\nitems: 99", "\nitems: -1", "not a measured figure"),
        ("\nitems: 99", "\nitems: many", "damaged"),
        ("2026-11-06", "yesterday", "damaged"),
    ] {
        let project = measured();
        project.edit(MEASURED, old, new);
        assert_contains(&project.check().problems(), reason);
        assert_eq!(project.measured(&["export"]).check().status, 0);
    }
}

#[test]
fn data_that_is_named_to_another_command_is_not_passed_over() {
    let project = project().with("scan.json", json!({ "Items": [order(1, 1, 0)] }).to_string());
    assert_contains(&project.check_with(&["scan.json"]).problems(), "`dynalint measure`");
}
