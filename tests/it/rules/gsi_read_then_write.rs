use serde_json::json;

use crate::support::{Project, Report, Table, assert_contains};

const RULE: &str = "gsi-read-then-write";

fn run(steps: &str) -> Report {
    let main = Table::new("org user")
        .gsi("ByEmail", "email", "ALL")
        .gsi("Inverse", "user org", "ALL")
        .lsi("ByName", "org name", "ALL");
    let template =
        json!({ "Resources": { "Main": main.resource(), "Audit": Table::new("id").resource() } });
    let patterns = format!(
        "tables:
           Main:
             entities: {{User: {{attributes: {{org: id, user: id, email: id, name: id, plan: string}}}}}}
             patterns: {{upgrade: {{steps: [{steps}]}}}}
           Audit:
             entities: {{Entry: {{attributes: {{id: id}}}}}}"
    );
    Project::new().with("t.json", template.to_string()).with("a.dynalint.yaml", patterns).check()
}

#[test]
fn every_kind_of_write_goes_through_on_stale_data() {
    for index in ["ByEmail", "Inverse"] {
        for write in ["update: User, set: [plan]", "put: User", "delete: User"] {
            assert_eq!(
                run(&format!("{{query: User, index: {index}}}, {{{write}}}")).proved(RULE),
                Some(("warning", 1.0, 0.0)),
                "{index} {write}"
            );
        }
    }
}

#[test]
fn a_condition_leaves_only_the_extra_request() {
    assert_eq!(
        run("{query: User, index: ByEmail}, {update: User, set: [plan], condition: true}")
            .proved(RULE),
        Some(("note", 2.0, 1.0))
    );
}

#[test]
fn a_write_to_another_table_needs_a_transaction() {
    let report = run("{query: User, index: ByEmail, name: find}, {put: Audit.Entry, from: find}");
    assert_eq!(report.proved(RULE), Some(("warning", 1.0, 0.0)));
    assert_contains(&report.words(RULE), "ConditionCheck");
}

#[test]
fn writes_that_do_not_rest_on_a_gsi_are_fine() {
    for steps in [
        "{query: User, index: ByName}, {delete: User}",
        "{query: User, index: ByEmail}, {get: User, consistent: true}, {delete: User}",
        "{query: User, index: ByEmail}, {delete: User, from: none}",
        "{query: User, index: ByEmail}, {put: Audit.Entry}",
        "{delete: User}, {query: User, index: ByEmail}",
    ] {
        assert_eq!(run(steps).of(RULE), None, "{steps}");
    }
}
