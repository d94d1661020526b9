use serde_json::{Value, json};

use crate::support::{Project, assert_contains};

const SECRET: &str = "not-for-the-log";

fn plan(values: &Value, unknown: &Value) -> Value {
    let address = "module.a[\"x\"].aws_dynamodb_table.t";
    let table = json!({ "address": address, "mode": "managed", "type": "aws_dynamodb_table", "name": "t", "values": values });
    let data = json!({ "address": "data.aws_dynamodb_table.t", "mode": "data", "type": "aws_dynamodb_table", "name": "t", "values": {} });
    json!({
        "terraform_version": "1.9.0",
        "variables": { "password": { "value": SECRET } },
        "planned_values": { "root_module": { "resources": [data], "child_modules": [{ "child_modules": [{ "resources": [table] }] }] } },
        "resource_changes": [{ "address": address, "type": "aws_dynamodb_table", "change": { "after_unknown": unknown } }],
    })
}

fn without_key() -> Value {
    json!({ "tags": { "token": SECRET }, "billing_mode": "PAY_PER_REQUEST", "attribute": [{ "name": "id", "type": "S" }] })
}

#[test]
fn a_value_that_is_known_after_apply_causes_no_finding() {
    let status = |unknown| {
        Project::new().with("plan.json", plan(&without_key(), &unknown).to_string()).check().status
    };
    assert_eq!([status(json!({})), status(json!({ "hash_key": true }))], [1, 0]);
}

#[test]
fn nothing_but_the_tables_design_is_shown() {
    let plan = plan(&without_key(), &json!({})).to_string();
    let broken = plan.replacen(&format!("\"{SECRET}\""), SECRET, 1);
    for content in [&plan, &broken] {
        let run = Project::new().with("plan.json", content).run(&["check"]);
        assert_contains(&(run.stdout.clone() + &run.stderr), "plan.json:1:");
        assert!(!run.stdout.contains(SECRET) && !run.stderr.contains(SECRET));
    }
}
