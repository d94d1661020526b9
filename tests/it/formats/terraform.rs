use serde_json::json;

use crate::support::{Project, Run, assert_contains, dynalint, place, terraform_table};

const MODULE: &str = r#"variable "name" {}
variable "indexes" {
  type    = list(object({ name = string, key = string, projection = optional(string, "KEYS_ONLY") }))
  default = []
}
resource "aws_dynamodb_table" "this" {
  name         = var.name
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  dynamic "attribute" {
    for_each = toset(["id", "email"])
    content {
      name = attribute.key
      type = "S"
    }
  }
  dynamic "global_secondary_index" {
    for_each = var.indexes
    iterator = it
    content {
      name            = it.value.name
      hash_key        = it.value.key
      projection_type = it.value.projection
    }
  }
}
output "name" { value = aws_dynamodb_table.this.name }
"#;

fn call(source: &str, index_key: &str) -> String {
    format!(
        "module \"users\" {{\n  source = \"{source}\"\n  name = \"users\"\n  indexes = [\n    {{ name = \"ByEmail\", key = \"email\" }},\n    {{ name = \"Other\", key = \"{index_key}\" }},\n  ]\n}}\n"
    )
}

#[test]
fn a_called_module_counts_through_its_caller_and_values_keep_their_place() {
    let project = Project::new()
        .with("modules/table/main.tf", MODULE)
        .with("prod/main.tf", call("../modules/table", "undefined"));
    assert_eq!(project.table_fields("/id", &[]), ["module.users.aws_dynamodb_table.this"]);
    assert_eq!(project.table_fields("/indexes/0/projection", &[]), ["KEYS_ONLY"]);
    assert_eq!(place(project.check().of("invalid-table").unwrap()), "prod/main.tf:6");
}

#[test]
fn an_empty_default_of_an_uncalled_module_is_not_held_against_it() {
    assert_eq!(Project::new().with("main.tf", MODULE).check().headlines(), [""; 0]);
    let called = Project::new()
        .with("m/main.tf", MODULE)
        .with("main.tf", "module \"m\" {\n  source = \"./m\"\n}\n");
    assert_contains(
        &called.check().words("invalid-table"),
        "`email` is defined, but no key uses it",
    );
}

#[test]
fn an_installed_module_is_reported_at_its_call() {
    let manifest = json!({ "Modules": [{ "Key": "users", "Dir": ".terraform/modules/users" }] });
    let project = Project::new()
        .with("main.tf", call("acme/table/aws", "email"))
        .with(".terraform/modules/modules.json", manifest.to_string())
        .with(
            ".terraform/modules/users/main.tf",
            MODULE.replace("\"S\"", "attribute.key == \"id\" ? \"X\" : \"S\""),
        );
    assert_eq!(place(project.check().of("invalid-table").unwrap()), "main.tf:1");
}

#[test]
fn the_registry_module_is_known_without_being_installed() {
    let main = r#"module "orders" {
  source              = "terraform-aws-modules/dynamodb-table/aws"
  name                = var.unknown
  hash_key            = "id"
  attributes          = [{ name = "id", type = "N" }]
  billing_mode        = "PROVISIONED"
  read_capacity       = 5
  write_capacity      = 5
  autoscaling_enabled = true
  autoscaling_write   = { max_capacity = 40 }
}"#;
    let project = Project::new().with("main.tf", main);
    assert_eq!(
        project.table_fields("/id", &[]),
        ["module.orders.aws_dynamodb_table.autoscaled[0]"]
    );
    assert_eq!(project.table_fields("/capacity/autoscaling_maximum/write", &[]), ["40.0"]);
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn later_variable_files_win() {
    let project = Project::new().with(
        "main.tf",
        terraform_table("main", "name = var.name") + "variable \"name\" { default = \"default\" }",
    );
    let name = |arguments| project.table_fields("/name", arguments).remove(0);
    project.write("prod.tfvars", "name = \"given\"");
    assert_eq!(name(&[]), "default");
    for (file, content, expected) in [
        ("terraform.tfvars", "name = \"plain\"", "plain"),
        ("a.auto.tfvars.json", r#"{"name": "first"}"#, "first"),
        ("b.auto.tfvars", "name = \"second\"", "second"),
    ] {
        project.write(file, content);
        assert_eq!(name(&[]), expected);
    }
    assert_eq!(name(&["--var-file", "prod.tfvars"]), "given");
    assert_eq!(
        Run::of(dynalint(project.path()).env("TF_VAR_name", "environment").arg("tables")).stdout,
        project.run(&["tables"]).stdout
    );
}

#[test]
fn instances_have_their_addresses_and_an_unsettled_table_exists() {
    let tables = [
        terraform_table("none", "count = 0"),
        terraform_table("two", "count = 2"),
        terraform_table("each", "for_each = { b = 1, a = 2 }"),
        terraform_table("perhaps", "count = var.on ? 1 : 0"),
        terraform_table("some", "for_each = data.x.y.z"),
    ];
    let ids = Project::new().with("main.tf", tables.concat()).table_fields("/id", &[]);
    let ids: Vec<_> = ids.iter().map(|id| id.trim_start_matches("aws_dynamodb_table.")).collect();
    assert_eq!(ids, ["two[0]", "two[1]", "each[\"a\"]", "each[\"b\"]", "perhaps[0]", "some[?]"]);
}

#[test]
fn other_resources_find_their_table_even_if_its_name_is_unknown() {
    let others = r#"
resource "aws_dynamodb_global_secondary_index" "extra" {
  table_name = aws_dynamodb_table.main["b"].name
  index_name = "Extra"
  projection { projection_type = "ALL" }
  dynamic "key_schema" {
    for_each = ["x", "y"]
    content {
      attribute_name = key_schema.value
      attribute_type = "N"
      key_type       = "HASH"
    }
  }
}
resource "aws_dynamodb_table_replica" "west" {
  global_table_arn = aws_dynamodb_table.main["a"].arn
}"#;
    let project = Project::new().with(
        "main.tf",
        terraform_table("main", "for_each = toset([\"a\", \"b\"])\n  name = var.prefix") + others,
    );
    assert_eq!(project.table_fields("/indexes/0/partition_key", &[]), ["null", r#"["x","y"]"#]);
    assert_eq!(project.table_fields("/regions", &[]), ["2", "1"]);
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn outputs_overrides_and_tofu_files() {
    let project = Project::new()
        .with("m/main.tf", MODULE)
        .with("main.tf", call("./m", "email"))
        .with("copy.tf", terraform_table("ignored", ""))
        .with("copy.tofu", terraform_table("copy", "name = \"overridden\""))
        .with("copy_override.tf", "resource \"aws_dynamodb_table\" \"copy\" {\n  name = \"${module.users.name}-copy\"\n}\n");
    assert_eq!(project.table_fields("/name", &["main.tf"]), ["users-copy", "users"]);
}

#[test]
fn modules_that_call_each_other_end() {
    let module = |name: &str, other: &str| {
        terraform_table(name, "") + &format!("module \"other\" {{\n  source = \"../{other}\"\n}}\n")
    };
    let project =
        Project::new().with("a/main.tf", module("a", "b")).with("b/main.tf", module("b", "a"));
    assert_eq!(
        project.table_fields("/id", &[]),
        ["aws_dynamodb_table.a", "module.other.aws_dynamodb_table.b"]
    );
}

#[test]
fn files_are_read_inside_the_repository_and_nowhere_else() {
    let name = |path: &str| {
        terraform_table(
            &path.replace(['.', '/'], "_"),
            &format!("name = yamldecode(file(\"${{path.module}}/{path}\")).name"),
        )
    };
    let project = Project::new()
        .with("secret.yaml", "name: outside")
        .with("repo/.git/HEAD", "")
        .with("repo/names.yaml", "other: hidden\nname: x")
        .with(
            "repo/infra/main.tf",
            ["../names.yaml", "../../secret.yaml", "link.yaml"].map(name).concat(),
        );
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../secret.yaml", project.path().join("repo/infra/link.yaml"))
        .unwrap();
    assert_eq!(project.table_fields("/name", &[]), ["x", "null", "null"]);
    assert_eq!(place(project.check().of("invalid-table").unwrap()), "repo/names.yaml:2");
}

#[test]
fn only_a_broken_file_that_bears_on_tables_is_reported() {
    let project = Project::new()
        .with("m/main.tf", MODULE)
        .with("main.tf", call("./m", "email"))
        .with("other.tf", "variable \"x\" {");
    assert_eq!(project.check().json["problems"], json!([]));
    project.write("main.tf", call("./m", "email") + "}");
    assert_contains(&project.check().problems(), "main.tf:9: not valid HCL");
}

#[test]
fn the_provider_ignores_an_on_demand_indexs_capacity() {
    let index = "global_secondary_index {\n name = \"Same\"\n hash_key = \"id\"\n projection_type = \"ALL\"\n range_key = \"\"\n write_capacity = 5\n }";
    let table = terraform_table("main", "INDEX").replace("INDEX", index);
    assert_eq!(Project::new().with("main.tf", table).check().of("invalid-table"), None);
}
