//! `dynalint cost`. A month has 730 hours, or 2,628,000 seconds.

use serde_json::{Value, json};

use crate::support::{Project, Table, assert_contains};

/// A document takes 1,948 bytes, and so 2 KB when stored. Its index entry takes 79, and 179.
const USAGE: &str = "complete: true,
    entities: {Doc: {count: 524288, attributes: {id: id, owner: {type: id, distinct: 1k, hottest: 10%}, body: {size: 1865}}}},
    patterns: {save: {put: Doc, rate: 100/s, peak: 500/s}, open: {get: Doc, consistent: true, rate: 40/s}, mine: {query: Doc, index: ByOwner, items: 10, rate: 20/s}}";

fn documents() -> Table {
    Table::new("id").gsi("ByOwner", "owner", "KEYS_ONLY")
}

fn cost(project: &Project, arguments: &[&str]) -> Value {
    let run = project.run(&[&["cost", "--format", "json"], arguments].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.json()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 0.001, "{value} is not {expected}");
}

const GIGABYTES: f64 = 1.0 + 179.0 / 2048.0;

#[test]
fn each_table_index_and_pattern_on_demand() {
    let cost = cost(&Project::of(&documents(), USAGE), &[]);
    let (table, index) = (&cost["tables"][0], &cost["tables"][0]["indexes"][0]);
    for (store, [writes, reads, bytes]) in
        [(table, [200.0, 40.0, 2048.0]), (index, [100.0, 10.0, 179.0])]
    {
        assert_near(&store["write_units_per_second"], writes);
        assert_near(&store["read_units_per_second"], reads);
        assert_near(&store["stored_bytes"], bytes * 524_288.0);
        assert_near(
            &store["monthly_usd"],
            2.628 * (writes * 0.625 + reads * 0.125) + 0.25 * bytes / 2048.0,
        );
    }
    assert_near(&cost["monthly_usd"], 2.628 * (300.0 * 0.625 + 50.0 * 0.125) + 0.25 * GIGABYTES);
    assert_near(&table["write_multiplier"], 1.5);
    assert_near(&index["hottest_partition"]["share_of_limit"], 0.05);
    assert_near(&table["patterns"][0]["monthly_usd"], 2.628 * 300.0 * 0.625);
    assert_eq!((&cost["partial"], &cost["prices_as_of"]), (&json!(false), &json!("2026-10-28")));
}

#[test]
fn billing_mode_class_regions_and_prices() {
    let total = |project: Project| cost(&project, &[])["monthly_usd"].clone();
    let capacity = json!({ "ReadCapacityUnits": 100, "WriteCapacityUnits": 400 });
    let provisioned = documents()
        .set("/BillingMode", Value::Null)
        .set("/ProvisionedThroughput", capacity.clone())
        .set("/GlobalSecondaryIndexes/0/ProvisionedThroughput", capacity);
    assert_near(
        &total(Project::of(&provisioned, USAGE)),
        730.0 * (800.0 * 0.00065 + 200.0 * 0.00013) + 0.25 * GIGABYTES,
    );

    let infrequent = documents().set("/TableClass", json!("STANDARD_INFREQUENT_ACCESS"));
    assert_near(
        &total(Project::of(&infrequent, USAGE)),
        2.628 * (300.0 * 0.78 + 50.0 * 0.155) + 0.1 * GIGABYTES,
    );

    let replicated =
        documents().set("/Replicas", json!([{ "Region": "us-east-1" }, { "Region": "eu-west-1" }]));
    let global = Project::of(&replicated, USAGE)
        .with("template.json", replicated.template().replace("::Table", "::GlobalTable"));
    assert_near(&total(global), 2.628 * (600.0 * 0.625 + 50.0 * 0.125) + 0.5 * GIGABYTES);

    let repriced = Project::of(&documents(), USAGE)
        .with("dynalint.toml", "[prices]\nmillion-write-units = 1\ngb-month = 0");
    assert_near(&total(repriced), 2.628 * (300.0 + 50.0 * 0.125));
}

#[test]
fn what_is_not_declared_is_unknown() {
    let bare = Project::of(&documents(), "");
    let table = &cost(&bare, &[])["tables"][0];
    for figure in ["write_units_per_second", "read_units_per_second", "stored_bytes", "monthly_usd"]
    {
        assert_eq!((&table[figure], &table["indexes"][0][figure]), (&Value::Null, &Value::Null));
    }
    assert_contains(&bare.run(&["cost"]).stdout, "Total: unknown.");
    let partial = Project::of(&documents(), &USAGE.replace(", rate: 40/s", ""));
    assert_eq!(cost(&partial, &[])["tables"][0]["read_units_per_second"], Value::Null);
    assert_contains(&partial.run(&["cost"]).stdout, "Total: at least $");
}

#[test]
fn the_day_on_which_a_collection_is_full() {
    // An item takes 924 bytes and its entry 111, each with 100 more: 1,235 in all.
    let usage = "entities: {E: {attributes: {a: {type: id, distinct: 1}, b: id, c: id, d: {size: 812}}}}, patterns: {add: {put: E, rate: 1/s}}";
    let cost = cost(&Project::of(&Table::new("a b").lsi("ByC", "a c", "KEYS_ONLY"), usage), &[]);
    assert_near(
        &cost["tables"][0]["largest_collection"]["full_in_days"],
        (10_737_418_240.0_f64 / 1235.0 / 86_400.0).ceil(),
    );
}

#[test]
fn the_difference_that_a_change_makes() {
    let usage = USAGE.replace(", mine: {query: Doc, index: ByOwner, items: 10, rate: 20/s}", "");
    let project = Project::of(&documents(), &usage).committed();
    assert_near(&cost(&project, &["--base", "HEAD"])["change_usd"], 0.0);
    project.write("template.json", Table::new("id").template());
    let (changed, saving) =
        (cost(&project, &["--base", "HEAD"]), 2.628 * 100.0 * 0.625 + 0.25 * 179.0 / 2048.0);
    assert_near(&changed["change_usd"], -saving);
    assert_near(&changed["tables"][0]["removed_indexes"][0]["change_usd"], -saving);
    let markdown = project.run(&["cost", "--base", "HEAD", "--format", "markdown"]).stdout;
    assert_contains(&markdown, "| index ByOwner |  |  |  |  | removed | -\\$164 |");
}

#[test]
fn names_stay_text_in_every_format() {
    let name = "<script>alert(1)</script>|\u{1b}[31m\"'";
    let usage = USAGE.replace("save:", &format!("{}:", json!(name))).replace("500/s", "50k/s");
    let project = Project::of(&documents(), &usage);
    let output = |format| project.run(&["cost", "--format", format]).stdout;
    for format in ["text", "json", "markdown", "html"] {
        assert!(!output(format).contains('\u{1b}'), "{format}");
    }
    assert_contains(&output("markdown"), "\\<script\\>alert(1)\\</script\\>\\|");
    let page = output("html");
    assert_contains(&page, "replaying &lt;script&gt;alert(1)");
    assert!(["<script", "src=", "url("].iter().all(|it| !page.contains(it)));
    assert_eq!(page.matches("href=").count(), page.matches("href=\"#").count());
}

#[test]
fn keys_of_a_sparse_index_that_come_together() {
    let usage = "entities: {E: {attributes: {id: id, agent: {present: 2%}, since: {type: timestamp, present: 2%}}}}, patterns: {add: {put: E, rate: 100/s}}";
    let cost =
        cost(&Project::of(&Table::new("id").gsi("Escalated", "agent since", "ALL"), usage), &[]);
    assert_near(&cost["tables"][0]["indexes"][0]["write_units_per_second"], 2.0);
}

#[test]
fn replicas_and_autoscaling_pay_for_their_least_capacity() {
    let total = |resources: Value| {
        let project = Project::new().with("t.json", json!({ "Resources": resources }).to_string());
        cost(&project, &[])["monthly_usd"].clone()
    };
    let capacity = json!({ "ReadCapacityUnits": 10, "WriteCapacityUnits": 5 });
    let plain = Table::new("id").set("/BillingMode", Value::Null);
    let provisioned = plain.clone().set("/ProvisionedThroughput", capacity).resource();
    let target = json!({ "Type": "AWS::ApplicationAutoScaling::ScalableTarget", "Properties": {
        "ResourceId": { "Fn::Sub": "table/${Main}" }, "MinCapacity": 100, "MaxCapacity": 400,
        "ScalableDimension": "dynamodb:table:WriteCapacityUnits",
    } });
    let replica = json!({ "Type": "Custom::DynamoDBReplica", "Properties": { "TableName": { "Ref": "Main" } } });
    assert_near(
        &total(json!({ "Main": provisioned, "Target": target, "Replica": replica })),
        730.0 * 2.0 * (100.0 * 0.00065 + 10.0 * 0.00013),
    );

    let scaled =
        json!({ "ReadCapacityAutoScalingSettings": { "MinCapacity": 30, "MaxCapacity": 90 } });
    let replicas = json!([
        { "Region": "us-east-1", "ReadProvisionedThroughputSettings": { "ReadCapacityUnits": 1000 } },
        { "Region": "eu-west-1", "ReadProvisionedThroughputSettings": scaled },
    ]);
    let global = json!({ "Type": "AWS::DynamoDB::GlobalTable", "Properties": plain.set("/Replicas", replicas).0 });
    assert_near(&total(json!({ "Main": global })), 730.0 * 1030.0 * 0.00013);
}
