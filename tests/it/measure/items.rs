//! The forms that items come in, samples, and the entities that are found.

use serde_json::{Value, json};

use super::*;
use crate::support::assert_contains;

#[test]
fn every_form_of_the_same_items_gives_the_same_figures() {
    let plain = [
        json!({ "PK": "USER#é", "SK": "ORDER#1", "total": 123 }),
        json!({ "PK": "USER#é", "SK": "ORDER#2", "total": 5 }),
    ];
    let items: Vec<_> = plain.iter().map(typed).collect();
    let page = |at: usize| json!({ "Count": 1, "Items": [items[at]], "LastEvaluatedKey": items[at], "ScannedCount": 1 });
    let scan = format!(
        "{:#}",
        json!({ "Items": items, "Count": 2, "ScannedCount": 2, "ConsumedCapacity": null })
    );
    let utf16 =
        std::iter::once(0xfeff).chain(scan.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; 9] = [
        scan.clone().into(),
        format!("\u{feff}{}", scan.replace('\n', "\r\n")).into(),
        utf16,
        scan.replace('é', "\\u00e9").into(),
        lines([page(0), page(1), json!({ "Items": [], "Count": 0 })]).into(),
        lines(items.clone()).into(),
        [0, 1].map(|at| gzip(&json!({ "Item": items[at] }).to_string())).concat(),
        json!(items).to_string().into(),
        lines(plain).into(),
    ];
    for (nth, form) in forms.into_iter().enumerate() {
        let table = project().with("items", form).measure(&["items"]);
        // Each has 9 bytes in each key and 5 in a name, and its number takes 3 or 2.
        let figures =
            ["items", "bytes", "largest_item_bytes", "partition_keys", "largest_collection_bytes"]
                .map(|it| &table[it]);
        assert_eq!(figures, [2, 51, 26, 1, 251], "form {nth}");
        assert_eq!(entities(&table), ["Order: USER#{user} ORDER#{order} 2"]);
    }
}

#[test]
fn an_item_may_be_larger_than_the_buffer() {
    let item =
        |n: usize| typed(&json!({ "PK": "p", "SK": n.to_string(), "b": "\"".repeat(200_000) }));
    let table = project().with("items.json", lines((0..3).map(item))).measure(&["items.json"]);
    assert_eq!([&table["items"], &table["bytes"]], [3, 3 * 200_007]);
}

#[test]
fn entities_are_told_by_the_words_in_their_keys() {
    let mut items = Vec::new();
    for n in 0..120 {
        let user = format!("USER#{n}");
        items.push(json!({ "PK": user, "SK": "PROFILE", "name": "x" }));
        let status = ["OPEN", "PAID"][n % 2];
        items.push(json!({ "PK": user, "SK": format!("ORDER#{n}#{status}#1"), "total": n }));
        items.push(json!({ "PK": user, "SK": format!("ORDER#{n}#LINE#1"), "sku": "x" }));
        items.push(json!({ "PK": format!("team#{n}"), "SK": user, "role": "x" }));
    }
    let table = project().with_export(&[items.iter().map(typed).collect()]).measure(&["export"]);
    assert_eq!(
        entities(&table),
        [
            "Order: USER#{user} ORDER#{order}#LINE#{line} 120",
            "Order2: USER#{user} ORDER#{order} 120",
            "Profile: USER#{user} PROFILE 120",
            "User: team#{team} USER#{user} 120",
        ]
    );
}

#[test]
fn a_declared_entity_gives_its_name_and_its_words() {
    let usage = "entities: {Settings: {keys: {PK: 'USER#{id}', SK: prefs}, attributes: {id: id}}}";
    let item = typed(&json!({ "PK": "USER#1", "SK": "prefs" }));
    let table = Project::of(&table(), usage).with("a.json", item.to_string()).measure(&["a.json"]);
    assert_eq!(entities(&table), ["Settings: USER#{user} prefs 1"]);
}

#[test]
fn a_part_of_an_export_is_scaled_by_its_manifest() {
    let part = |from: i64| (from..from + 200).map(|n| order(n, 800, 0)).collect::<Vec<_>>();
    let project = project().with_export(&[part(0), part(200), part(400), part(600)]);
    let table = project.measure(&["export/data/1.json.gz"]);
    assert_eq!(
        [&table["items"], &table["partition_keys"], &table["indexes"][0]["items"]],
        [800; 3]
    );
    assert_eq!(
        (&table["sample"], &table["indexes"][0]["partition_keys"]),
        (&json!(true), &json!(1))
    );
    assert_contains(
        &project.run(&["measure", "export/data/1.json.gz"]).stdout,
        "sample of 200 items, scaled by 4",
    );
    for whole in ["export", "export/data", "export/manifest-summary.json"] {
        assert_eq!(project.measure(&[whole])["sample"], false, "{whole}");
    }
}

#[test]
fn a_scan_is_scaled_by_a_description_and_by_what_its_filter_kept() {
    let items: Vec<_> = (0..10).map(|n| order(n, 10, 0)).collect();
    let scan =
        |scanned: u64| json!({ "Items": items, "Count": 10, "ScannedCount": scanned }).to_string();
    let project = project()
        .with("all.json", scan(10))
        .with("some.json", scan(40))
        .with("d.json", description(5000, 777_000, 4000));
    let table = project.measure(&["all.json", "d.json"]);
    assert_eq!(
        [
            &table["items"],
            &table["bytes"],
            &table["indexes"][0]["items"],
            &table["entities"][0]["items"]
        ],
        [5000, 777_000, 4000, 5000]
    );
    assert_eq!(project.measure(&["some.json", "d.json"])["entities"][0]["items"], 1250);
    assert_contains(&project.run(&["measure", "all.json"]).stdout, "not scaled");
}

#[test]
fn a_workbench_model_gives_its_facets() {
    let item = |sort: &str| json!({ "PK": { "S": "b#1" }, "SK": { "S": sort }, "tags": { "M": { "a": true } } });
    let key = |name: &str| json!({ "AttributeName": name, "AttributeType": "S" });
    let model = json!({ "ModelName": "Library", "DataModel": [{
        "TableName": "Books",
        "KeyAttributes": { "PartitionKey": key("PK"), "SortKey": key("SK") },
        "TableFacets": [
            { "FacetName": "book", "TableData": [item("info")] },
            { "FacetName": "loan", "TableData": [item("l#1"), item("l#2")] },
        ],
        "TableData": [item("info")],
    }] });
    let project = Project::new().with("model.json", model.to_string());
    assert_eq!(
        entities(&project.measure(&["model.json"])),
        ["book: b#{b} info 1", "loan: b#{b} l#{l} 2"]
    );
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn data_finds_its_table_by_name_or_by_key() {
    let other = Table::new("id").template().replace("Main", "Sessions");
    let project = project()
        .with("auth/stack.json", other)
        .with_export(&[vec![order(1, 1, 0)]])
        .with("a.json", r#"{"id":{"S":"x"}}"#);
    assert_eq!(project.measure(&["export"])["file"], MEASURED);
    assert_eq!(project.measure(&["a.json"])["file"], "auth/Sessions.measured.dynalint.yaml");
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn the_file_is_the_same_on_any_number_of_threads() {
    let parts: Vec<Vec<Value>> =
        (0..12).map(|part| (0..20).map(|n| order(part * 20 + n, 7, n * DAY)).collect()).collect();
    let project = project().with_export(&parts);
    let [one, many] = ["1", "5"].map(|threads| {
        crate::support::dynalint(project.path())
            .env("RAYON_NUM_THREADS", threads)
            .args(["measure", "export"])
            .assert()
            .success();
        project.read(MEASURED)
    });
    assert_eq!(one, many);
}

#[test]
fn with_no_data_it_prints_commands_and_writes_nothing() {
    let project = project();
    let run = project.run(&["measure"]);
    for part in [
        "table=orders",
        "export-table-to-point-in-time",
        "GlobalSecondaryIndexName,Value=Feed",
        "get-insight-rule-report",
    ] {
        assert_contains(&run.stdout, part);
    }
    assert_eq!((run.status, project.path().join(MEASURED).exists()), (0, false));
    let hostile = table().gsi("a$(id)", "x", "ALL").set("/TableName", "b`id`".into());
    let script = Project::of(&hostile, "").run(&["measure"]).stdout;
    assert!(!script.contains("$(id)") && !script.contains("`id`"), "{script}");
}
