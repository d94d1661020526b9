use serde_json::{Value, json};

use super::{FINE, LET_GO, LOST, REBUILT, assert_verdict};
use crate::support::Project;

fn table(key: &str, projection: &str) -> Value {
    json!({
        "name": "orders",
        "billing_mode": "PAY_PER_REQUEST",
        "hash_key": key,
        "attribute": [{ "name": key, "type": "S" }, { "name": "a", "type": "S" }],
        "global_secondary_index": [{ "name": "One", "hash_key": "a", "projection_type": projection }],
    })
}

#[test]
fn a_plan_needs_no_base() {
    let before = table("id", "ALL");
    for (actions, after, expected) in [
        (json!(["delete", "create"]), table("other", "ALL"), LOST),
        (json!(["delete", "create"]), before.clone(), LOST),
        (json!(["update"]), table("id", "KEYS_ONLY"), REBUILT),
        (json!(["no-op"]), before.clone(), FINE),
        (json!(["delete"]), Value::Null, LOST),
        (json!(["forget"]), Value::Null, LET_GO),
    ] {
        let resource = json!({
            "address": "aws_dynamodb_table.main", "mode": "managed", "type": "aws_dynamodb_table", "name": "main",
            "values": after,
            "change": { "actions": actions, "before": before, "after": after },
        });
        let planned = if after.is_null() { json!({}) } else { json!({ "resources": [resource] }) };
        let plan = json!({ "terraform_version": "1.9.0", "planned_values": { "root_module": planned }, "resource_changes": [resource] });
        assert_verdict(
            &Project::new().with("plan.json", plan.to_string()).check(),
            expected,
            &actions.to_string(),
        );
    }
}

#[test]
fn a_wrappers_lines_are_passed_over_and_sensitive_values_are_not_shown() {
    let resource = json!({
        "address": "aws_dynamodb_table.main", "mode": "managed", "type": "aws_dynamodb_table", "name": "main",
        "values": table("id", "ALL"), "sensitive_values": { "name": true },
    });
    let plan = json!({ "format_version": "1.2", "planned_values": { "root_module": { "resources": [resource] } } });
    let project = Project::new()
        .with("plan.json", format!("[command]terraform show\n{plan}\n::debug::done\n"));
    assert_eq!(project.table_fields("/partition_key/0", &[]), ["id"]);
    assert!(!project.run(&["tables"]).stdout.contains("orders"));
}
