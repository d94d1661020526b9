use dynalint::engine::{Database, wire};
use serde_json::{Value, json};

use crate::support::{Project, Report, Run, Table, assert_contains, dynalint, repository, text};

fn proofs_of_fixtures() -> Vec<Value> {
    let run = Run::of(dynalint(repository()).args(["prove", "--format", "json", "fixtures"]));
    run.json()["proofs"].as_array().unwrap().clone()
}

#[test]
fn every_finding_has_a_replay_with_the_same_figures() {
    let report = Report::in_directory(repository(), &["fixtures"]);
    let summary =
        |it: &Value| json!([it["rule"], it["table"], it["proof"]["before"], it["proof"]["after"]]);
    assert_eq!(
        proofs_of_fixtures().iter().map(summary).collect::<Vec<_>>(),
        report.findings().iter().map(summary).collect::<Vec<_>>()
    );
}

#[test]
fn the_steps_replay_one_after_another_and_leave_nothing_behind() {
    let (mut database, mut compared) = (Database::default(), 0);
    for step in proofs_of_fixtures()
        .iter()
        .flat_map(|it| [&it["before"], &it["after"]])
        .flat_map(|it| it.as_array().unwrap())
    {
        let (operation, request) = (text(&step["operation"]), &step["request"]);
        assert!(request["TableName"].as_str().is_none_or(|it| it.starts_with("dynalint-proof-")));
        assert_eq!(request["ReturnConsumedCapacity"] == "INDEXES", !operation.ends_with("Table"));
        let answer = wire::answer(&mut database, operation, request);
        if step["modelled"] != true {
            compared += 1;
            match answer {
                Ok(response) => assert_eq!(
                    (&response["ConsumedCapacity"], &response["Items"], &Value::Null),
                    (
                        &step["response"]["ConsumedCapacity"],
                        &step["response"]["Items"],
                        &step["error"]
                    )
                ),
                Err(refusal) => assert_eq!(refusal.error.kind.exception(), step["error"]),
            }
        }
    }
    assert!(compared > 50);
    assert_eq!(
        wire::answer(&mut database, "ListTables", &json!({})).ok().unwrap()["TableNames"],
        json!([])
    );
}

#[test]
fn a_refusal_needs_nothing_modelled_and_throttling_does() {
    let table = Table::new("id").gsi("ByFeed", "feed", "ALL");
    let usage = "entities: {E: {keys: {feed: ALL}, attributes: {id: id}}},
        patterns: {add: {put: E, rate: 1500/s}, list: {query: E, index: ByFeed, items: 50, consistent: true}}";
    let project = Project::of(&table, usage);
    let before = |rule| {
        project.run(&["prove", "--format", "json", "--rule", rule]).json()["proofs"][0]["before"]
            .clone()
    };
    let refusal = before("invalid-request");
    assert_eq!(
        (&refusal[2]["operation"], &refusal[2]["error"]),
        (&json!("Query"), &json!("ValidationException"))
    );
    assert!(refusal.as_array().unwrap().iter().all(|step| step.get("modelled").is_none()));
    let load = &before("fat-partition")[1];
    assert_eq!(
        (&load["modelled"], &load["repeated"]),
        (&json!(true), &json!({ "sent": 1500.0, "accepted": 1000.0 }))
    );
    assert_contains(
        &project.run(&["prove"]).stdout,
        "1 unit on ByFeed [1,500 a second, 500 throttled]",
    );
}

#[test]
fn a_replay_shows_the_hot_index_key_and_the_fix_that_is_offered() {
    let prove = |fixture: &str, rule: &str| {
        let directory = repository().join("fixtures").join(fixture);
        Run::of(dynalint(&directory).args(["prove", "--rule", rule])).stdout
    };
    let table = Table::new("id").gsi("ByFeed", "feed", "ALL");
    let usage = "entities: {E: {keys: {feed: NEWS}, attributes: {id: id}}}, patterns: {add: {put: E, rate: 1500/s}}";
    let hot = Project::of(&table, usage).run(&["prove"]).stdout;
    assert_contains(&hot, "feed=NEWS ");
    assert_contains(&hot, "feed=NEWS#");
    let full = prove("inbox/faulty", "lsi-collection-limit");
    let (before, after) = full.split_once("With the fix:").unwrap();
    assert_contains(before, "with LSI ");
    assert_contains(after, "with GSI ");
}
