//! CloudWatch metrics and Contributor Insights reports.

use super::*;
use crate::support::assert_contains;

const TWO_WEEKS: usize = 14 * 24;
const TABLE_READS: &str = "orders ConsumedReadCapacityUnits";
const INDEX_READS: &str = "orders Feed ConsumedReadCapacityUnits";

fn metered(results: &[Value]) -> Project {
    project().with("m.json", reply(results)).measured(&["m.json"])
}

#[test]
fn pages_are_joined_and_missing_periods_are_zero() {
    let page = |seconds: [i64; 2], sums: [f64; 2], status: &str| {
        reply(&[
            json!({ "Id": "a", "Label": "ConsumedWriteCapacityUnits", "Timestamps": seconds.map(|it| NOW + it), "Values": sums, "StatusCode": status }),
        ])
    };
    let project = project()
        .with("1.json", page([540, 480], [60.0, 6000.0], "PartialData"))
        .with("2.json", page([60, 0], [120.0, 420.0], "Complete"));
    let writes = &project.measure(&["1.json", "2.json"])["writes"];
    assert_eq!([&writes["average"], &writes["peak"]], [11.0, 100.0]);
    assert_contains(&project.run(&["measure", "1.json"]).stderr, "a later page is missing");
}

#[test]
fn an_index_is_unread_only_if_a_whole_result_says_so() {
    let busy = |hours: usize| hourly(TABLE_READS, &vec![9.0; hours]);
    let mut partial = hourly(INDEX_READS, &[]);
    partial["StatusCode"] = "PartialData".into();
    for (results, severity) in [
        (vec![busy(TWO_WEEKS), hourly(INDEX_READS, &[])], Some("warning")),
        (
            vec![busy(TWO_WEEKS), hourly("Feed ConsumedReadCapacityUnits", &[0.0; 9])],
            Some("warning"),
        ),
        (vec![busy(48), hourly(INDEX_READS, &[])], Some("note")),
        (vec![busy(TWO_WEEKS), hourly(INDEX_READS, &[0.5])], None),
        (vec![busy(TWO_WEEKS), partial], None),
        (vec![busy(TWO_WEEKS)], None),
    ] {
        assert_eq!(metered(&results).check().severity("unused-index"), severity);
    }
}

#[test]
fn metered_reads_refute_that_no_pattern_reads_an_index() {
    let project = metered(&[hourly(INDEX_READS, &[9.0; 2])])
        .with("app.dynalint.yaml", "tables: {Main: {complete: true}}");
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn the_hottest_keys_share_of_the_metered_peak_is_its_load() {
    let top =
        |value: f64| json!({ "Keys": ["k"], "ApproximateAggregateValue": value, "Datapoints": [] });
    let report = json!({ "KeyLabels": ["PartitionKey"], "AggregationStatistic": "Sum", "AggregateValue": 1000, "Contributors": [top(100.0), top(600.0)] });
    let writes = |label| hourly(label, &[2000.0 * 3600.0, 0.0]);
    let metrics = reply(&[
        writes("orders ConsumedWriteCapacityUnits"),
        writes("orders Feed ConsumedWriteCapacityUnits"),
    ]);
    for (name, index) in [("keys.json", Value::Null), ("keys-Feed.json", json!("Feed"))] {
        let report = project()
            .with(name, report.to_string())
            .with("m.json", &metrics)
            .measured(&[name, "m.json"])
            .check();
        assert_eq!(
            report.proved("fat-partition").map(|it| (it.0, it.1)),
            Some(("warning", 1200.0))
        );
        assert_eq!(report.of("fat-partition").unwrap()["index"], index);
    }
}

#[test]
fn an_index_that_throttles_at_its_capacity_is_underprovisioned() {
    let capacity = json!({ "ReadCapacityUnits": 50, "WriteCapacityUnits": 50 });
    let table = table()
        .set("/BillingMode", Value::Null)
        .set("/ProvisionedThroughput", capacity.clone())
        .set("/GlobalSecondaryIndexes/0/ProvisionedThroughput", capacity);
    for (units, expected) in [(50.0, Some(("error", 10.0, 0.0))), (20.0, None)] {
        let metrics = reply(&[
            hourly("Feed ConsumedWriteCapacityUnits", &[units * 3600.0; 2]),
            hourly("Feed WriteThrottleEvents", &[36_000.0]),
        ]);
        let report = Project::of(&table, "").with("m.json", metrics).measured(&["m.json"]).check();
        assert_eq!(report.proved("underprovisioned-index"), expected);
    }
}

#[test]
fn results_that_are_not_used_are_named() {
    let labels = [TABLE_READS, "orders Old ConsumedReadCapacityUnits", "SuccessfulRequestLatency"];
    let project = project().with("m.json", reply(&labels.map(|it| hourly(it, &[3600.0; 2]))));
    let said = project.run(&["measure", "m.json"]).stderr;
    assert_contains(&said, "an index that is not defined");
    assert_contains(&said, "neither consumed units nor throttling");
    assert_eq!(project.measure(&["m.json"])["reads"]["average"], 1.0);
}

#[test]
fn a_run_says_what_it_drops_from_the_last() {
    let project =
        metered(&[hourly(TABLE_READS, &[9.0; 2])]).with("a.json", order(0, 1, 0).to_string());
    assert_contains(
        &project.run(&["measure", "a.json"]).stderr,
        "from CloudWatch metrics are not kept",
    );
    assert!(!project.read(MEASURED).contains("reads"));
}
