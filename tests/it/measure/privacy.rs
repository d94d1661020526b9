//! No value of an item is written or shown.

use super::*;

/// Letters that differ for each number.
fn letters(n: usize) -> String {
    n.to_string().bytes().map(|it| char::from(it - b'0' + b'a')).collect()
}

#[track_caller]
fn assert_hidden(project: &Project, data: &[&str]) {
    let mut shown = String::new();
    let measure = [&["measure"], data].concat();
    let as_json = [&measure[..], &["--format", "json"]].concat();
    for command in
        [&measure[..], &as_json, &["prove"], &["cost", "--format", "html"], &["init", "--stdout"]]
    {
        let run = project.run(command);
        assert!(run.status < 2, "{}", run.stderr);
        shown += &(run.stdout + &run.stderr);
    }
    shown += &project.read(MEASURED);
    assert!(!shown.to_lowercase().contains("secret"), "{shown}");
}

#[test]
fn values_that_look_like_fixed_text_are_not_taken_for_it() {
    type Maker = fn(usize) -> Value;
    let cases: [(usize, Maker); 13] = [
        (
            3,
            |n| json!({ "PK": format!("secret{}#1", letters(n)), "SK": format!("secret{}#2", letters(n)) }),
        ),
        (3, |n| json!({ "PK": format!("secret{}#1", letters(n)), "SK": "A#1" })),
        (400, |n| json!({ "PK": format!("secret{}#1", letters(n)), "SK": "A#1" })),
        (40, |n| json!({ "PK": format!("SECRET{}#1", letters(n).to_uppercase()), "SK": "A#1" })),
        (400, |n| json!({ "PK": (["secreta", "secretb"][n % 2]), "SK": format!("A#{n}") })),
        (400, |n| json!({ "PK": (["SECRETA", "SECRETB"][n % 2]), "SK": format!("A#{n}") })),
        (400, |n| json!({ "PK": "TENANT#secret", "SK": format!("A#secret#{n}") })),
        (
            400,
            |n| json!({ "PK": n.to_string(), "SK": "A#1", "feed": "secret@example.com", "createdAt": "x" }),
        ),
        (
            5,
            |n| json!({ "PK": n.to_string(), "SK": "SECRET", "feed": "secret", "createdAt": "secret#1" }),
        ),
        (1, |_| json!({ "PK": "secret@example.com#1", "SK": "1#SECRET#2" })),
        (
            400,
            |n| json!({ "PK": format!("secret-{n}"), "SK": format!("secret_{n}"), "status": "secret" }),
        ),
        (
            400,
            |n| json!({ "PK": n.to_string(), "SK": "A#1", (format!("secret{}", letters(n))): 1 }),
        ),
        (
            2,
            |n| json!({ "PK": n.to_string(), "SK": "A#1", "secret@example.com": 1, "ttl": "secret 1" }),
        ),
    ];
    for (count, make) in cases {
        let items: Vec<_> = (0..count).map(|n| typed(&make(n))).collect();
        let parts: Vec<_> = items.chunks(90).map(<[_]>::to_vec).collect();
        assert_hidden(&project().with_export(&parts), &["export"]);
    }
}

#[test]
fn a_sample_of_one_customer_does_not_name_them() {
    let items = (0..300).map(|n| typed(&json!({ "PK": "secret", "SK": format!("A#{n}") })));
    assert_hidden(&project().with("items.json", lines(items)), &["items.json"]);
}

#[test]
fn the_hottest_key_is_not_named() {
    let top = json!({ "Keys": ["USER#secret"], "ApproximateAggregateValue": 9, "Datapoints": [] });
    let report =
        json!({ "KeyLabels": ["PartitionKey"], "AggregateValue": 10, "Contributors": [top] });
    assert_hidden(&project().with("report.json", report.to_string()), &["report.json"]);
}
