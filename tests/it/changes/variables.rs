//! Terraform's environments, and what must not be shown or passed over in them.

use super::{FINE, LOST, REFUSED, assert_verdict, change};
use crate::support::{Project, assert_contains, terraform_table};

const TABLES: &str = r#"variable "tables" { default = {} }
resource "aws_dynamodb_table" "each" {
  for_each     = var.tables
  name         = each.key
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = each.value.key
  attribute {
    name = each.value.key
    type = try(each.value.type, "S")
  }
}
"#;

fn two_environments() -> Project {
    Project::new()
        .with("main.tf", TABLES)
        .with("env/dev.tfvars", "tables = { users = { key = \"a\" } }")
        .with("env/prod.tfvars", "tables = { users = { key = \"b\" } }")
        .committed()
}

#[test]
fn each_variables_file_is_compared_with_itself() {
    for (file, tables, expected) in [
        ("env/prod.tfvars", "{ users = { key = \"b\" }, more = { key = \"a\" } }", FINE),
        ("env/staging.tfvars", "{ users = { key = \"c\" } }", FINE),
        ("env/prod.tfvars", "{ users = { key = \"a\" } }", LOST),
        ("env/prod.tfvars", "{}", LOST),
    ] {
        let project = two_environments().with(file, format!("tables = {tables}"));
        let report = project.check_with(&["--base", "HEAD"]);
        assert_verdict(&report, expected, tables);
        assert_eq!(report.of("unchecked-table"), None);
        if expected == LOST {
            assert_contains(&report.words("table-replacement"), "env/prod.tfvars");
        }
    }
}

#[test]
fn a_fault_of_every_environment_is_reported_once() {
    let project = two_environments().with(
        "main.tf",
        TABLES.replace("  attribute {", "  range_key = \"missing\"\n  attribute {"),
    );
    assert_eq!(project.check().headlines(), ["error[invalid-table]"]);
}

#[test]
fn a_variables_file_that_is_broken_or_not_taken_does_not_pass() {
    let project = two_environments().with("env/prod.tfvars", "tables = {");
    let report = project.check_with(&["--base", "HEAD"]);
    assert!(
        report.headlines().iter().all(|it| it == "warning[unchecked-table]") && report.status == 1
    );
    project.write("other.tfvars", "unrelated = 1");
    assert_eq!(project.run(&["check", "--var-file", "other.tfvars"]).status, 2);
}

#[test]
fn nothing_is_shown_of_a_variables_file_but_the_tables_own_values() {
    let named = terraform_table("named", "name = \"t-${var.token}\"\n  range_key = \"missing\"");
    let project = Project::new()
        .with("main.tf", format!("{TABLES}{named}variable \"token\" {{ sensitive = true }}\n"))
        .with("prod.tfvars", "token = \"SECRET\"\ntables = { users = { key = \"a\", type = \"X\", password = \"SECRET\" } }");
    for command in ["check", "tables", "prove"] {
        let run = project.run(&[command]);
        assert!(
            run.stdout.contains("users") && !(run.stdout + &run.stderr).contains("SECRET"),
            "{command}"
        );
    }
}

#[test]
fn a_change_to_what_is_unknown_is_said_to_be_uncompared() {
    let table = |arguments: &str| {
        terraform_table("main", arguments) + "variable \"a\" {}\nvariable \"b\" {}\n"
    };
    for (before, after, expected) in [
        ("name = var.a", "name = \"${var.a}\"", None),
        ("name = var.a", "name = var.b", Some("warning")),
        ("name = lower(var.a)", "name = upper(var.a)", Some("warning")),
        ("name = \"orders\"", "name = var.a", Some("warning")),
        ("", "count = var.a ? 1 : 0", Some("warning")),
        ("count = var.a ? 1 : 0", "", None),
        ("", "for_each = var.a", Some("warning")),
    ] {
        let report = change("main.tf", &table(before), &table(after));
        assert_verdict(&report, FINE, after);
        assert_eq!(report.severity("unchecked-table"), expected, "{before} to {after}");
    }
}

#[test]
fn a_missing_module_that_makes_tables_is_unchecked_and_not_removed() {
    let call = |source| format!("module \"data\" {{\n source = \"{source}\"\n}}\n");
    let project = Project::new()
        .with("main.tf", call("./tables") + &call("acme/vpc/aws").replace("data", "network"))
        .with("tables/main.tf", terraform_table("main", ""))
        .committed()
        .with("main.tf", call("acme/dynamodb/aws"));
    assert_eq!(project.check_with(&["--base", "HEAD"]).headlines(), ["warning[unchecked-table]"]);
}

#[test]
fn only_a_region_that_is_written_on_the_table_moves_it() {
    let table = |region: &str| {
        terraform_table("main", &format!("region = {region}"))
            + "provider \"aws\" { region = \"us-east-1\" }\n"
    };
    for (before, after, expected) in [
        ("null", "\"eu-west-1\"", LOST),
        ("null", "\"us-east-1\"", FINE),
        ("\"eu-west-1\"", "null", FINE),
    ] {
        assert_verdict(&change("main.tf", &table(before), &table(after)), expected, after);
    }
}

#[test]
fn prevent_destroy_refuses_the_loss_of_one_instance() {
    let table = |count: usize| {
        terraform_table(
            "main",
            &format!("count = {count}\n  lifecycle {{ prevent_destroy = true }}"),
        )
    };
    assert_verdict(&change("main.tf", &table(2), &table(1)), REFUSED, "count");
}

#[test]
fn the_summary_says_that_an_invalid_base_was_not_compared() {
    let project = Project::new()
        .with("main.tf", terraform_table("main", "range_key = \"missing\""))
        .committed()
        .with("main.tf", terraform_table("main", ""));
    let run = project.run(&["check", "--base", "HEAD"]);
    assert_eq!(run.status, 0);
    assert_contains(&(run.stdout + &run.stderr), "tables that were invalid at the base");
}
