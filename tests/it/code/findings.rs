//! The proofs and labels of findings in code. `tests/code` has the cases of each rule.

use super::python;
use crate::support::{Project, assert_contains, place};

#[track_caller]
fn expect(rule: &str, project: fn(&str) -> Project, cases: &[(Option<&str>, &str)]) {
    let verdict = |body: &str| project(body).check().severity(rule).map(str::to_owned);
    let wrong: Vec<_> =
        cases.iter().filter(|(severity, body)| verdict(body).as_deref() != *severity).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const NOTE: Option<&str> = Some("note");

#[test]
fn a_reserved_word_is_pointed_at_and_proved() {
    let project = python("table.get_item(Key=event,\n    ProjectionExpression='PK, name')");
    let report = project.check();
    assert_eq!(report.proved("invalid-request"), Some(("error", 1.0, 0.0)));
    assert_eq!(place(report.of("invalid-request").unwrap()), "src/app.py:10");
    let proofs = project.run(&["prove", "--format", "json", "--rule", "invalid-request"]).json();
    let read = |side: &str| {
        proofs["proofs"][0][side]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["operation"] == "GetItem")
            .unwrap()
            .clone()
    };
    assert_eq!(read("before")["request"]["ProjectionExpression"], "PK, name");
    assert_eq!(read("before")["error"], "ValidationException");
    assert!(read("after")["response"].is_object());
}

#[test]
fn a_stale_write_labels_the_write_the_read_and_the_index() {
    let report =
        python("table.delete_item(Key={'PK': by_email(event)[0]['PK'], 'SK': 'A'})").check();
    let finding = report.of("gsi-read-then-write").unwrap();
    let related: Vec<_> = finding["related"].as_array().unwrap().iter().map(place).collect();
    assert_eq!((place(finding).as_str(), &finding["basis"]), ("src/app.py:9", &"code".into()));
    assert_eq!(related[..2], ["src/app.py:7", "template.yaml:19"]);
}

#[test]
fn declared_sizes_say_whether_one_page_is_enough() {
    let project = |items: u32| {
        let patterns = format!(
            "tables:\n  Orders:\n    entities: {{Order: {{attributes: {{PK: id, SK: id, body: {{size: 10 KB}}}}}}}}\n    patterns: {{list: {{query: Order, items: {items}}}}}\n"
        );
        python("return table.query(KeyConditionExpression=Key('PK').eq(event))['Items']")
            .with("a.dynalint.yaml", patterns)
            .check()
    };
    assert_eq!(project(90).severity("unpaginated-read"), None);
    // A page of 1 MB holds 101 of these and a part of another.
    let (severity, missed, after) =
        project(500).proved("unpaginated-read").map(|(a, b, c)| (a.to_owned(), b, c)).unwrap();
    assert!(
        severity == "warning" && (398.0..=399.0).contains(&missed) && after == 0.0,
        "{severity} {missed}"
    );
}

#[test]
fn key_shapes_tell_a_hot_key_from_a_spread_one() {
    expect(
        "fat-partition",
        python,
        &[
            (NOTE, "table.put_item(Item={'PK': event['id'], 'SK': 'A', 'email': 'ALL'})"),
            (NOTE, "table.put_item(Item={'PK': 'EVENTS', 'SK': event['id']})"),
            (
                NOTE,
                "import datetime\ntable.put_item(Item={'PK': datetime.date.today().isoformat(), 'SK': event['id']})",
            ),
            (
                None,
                "table.put_item(Item={'PK': f'USER#{event[\"id\"]}', 'SK': 'A', 'email': event['email']})",
            ),
            (
                None,
                "import random\ntable.put_item(Item={'PK': f'EVENTS#{random.randint(0, 99)}', 'SK': event['id']})",
            ),
        ],
    );
    let report = python("table.put_item(Item={'PK': 'EVENTS', 'SK': event['id']})").check();
    assert_contains(&report.words("fat-partition"), "above 1,000 writes a second");
}
