use super::{FINE, LET_GO, LOST, REBUILT, REFUSED, UNDEPLOYABLE, assert_verdict, change};
use crate::support::Project;

const TABLE: &str = r#"resource "aws_dynamodb_table" "main" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  range_key    = "at"
  attribute    = [{ name = "id", type = "S" }, { name = "at", type = "S" }]
  warm_throughput { write_units_per_second = 5000 }
  global_secondary_index {
    name            = "One"
    hash_key        = "at"
    projection_type = "ALL"
    warm_throughput { read_units_per_second = 13000 }
  }
  # more
}
"#;

const STANDALONE: &str = r#"resource "aws_dynamodb_global_secondary_index" "extra" {
  table_name = aws_dynamodb_table.main.name
  index_name = "Extra"
  key_schema = [{ attribute_name = "x", attribute_type = "S", key_type = "HASH" }]
  projection { projection_type = "KEYS_ONLY" }
}
"#;

fn with(arguments: &str) -> String {
    TABLE.replace("# more", arguments)
}

fn index(kind: &str, name: &str, key: &str) -> String {
    format!(
        "{kind}_secondary_index {{\n name = \"{name}\"\n {key} = \"at\"\n projection_type = \"KEYS_ONLY\"\n}}\n"
    )
}

#[test]
fn each_kind_of_change() {
    let key_schema = "key_schema {\n attribute_name = \"at\"\n key_type = \"HASH\"\n }";
    let without_index = format!("{}}}\n", &TABLE[..TABLE.find("  global").unwrap()]);
    for (case, after, expected) in [
        ("name", TABLE.replace("orders", "sales"), LOST),
        ("hash key", TABLE.replace("\"id\"", "\"other\""), LOST),
        ("range key", TABLE.replace("range_key    = \"at\"", ""), LOST),
        ("LSI", with(&index("local", "Local", "range_key")), LOST),
        ("restore time", with("restore_date_time = \"2026-01-01T00:00:00Z\""), LOST),
        ("restore to latest", with("restore_to_latest_time = true"), LOST),
        ("restore source", with("restore_source_name = \"old\""), LOST),
        ("restore source ARN", with("restore_source_table_arn = \"arn\""), LOST),
        ("import", with("import_table {\n s3_bucket_source { bucket = \"b\" }\n }"), LOST),
        ("less warm", TABLE.replace("5000", "4000"), LOST),
        ("warmer", TABLE.replace("5000", "6000"), FINE),
        ("projection", TABLE.replace("ALL", "KEYS_ONLY"), REBUILT),
        ("GSI key", TABLE.replace("hash_key        = \"at\"", "hash_key = \"id\""), REBUILT),
        ("GSI less warm", TABLE.replace("13000", "12000"), REBUILT),
        ("GSI renamed", TABLE.replace("One", "Two"), REBUILT),
        ("the same key as key_schema", TABLE.replace("hash_key        = \"at\"", key_schema), FINE),
        (
            "two GSIs",
            with(&(index("global", "Two", "hash_key") + &index("global", "Three", "hash_key"))),
            FINE,
        ),
        ("last GSI removed", without_index, "warning[undeployable-change]"),
        (
            "a type alone, which gives no plan",
            TABLE.replace("\"id\", type = \"S\"", "\"id\", type = \"N\""),
            UNDEPLOYABLE,
        ),
        (
            "ignored",
            with("lifecycle { ignore_changes = [global_secondary_index] }")
                .replace("ALL", "KEYS_ONLY"),
            FINE,
        ),
        ("gains count", with("count = 1"), FINE),
        ("count of zero", with("count = 0"), LOST),
        ("unknown for_each", with("for_each = var.unknown"), FINE),
    ] {
        assert_verdict(&change("main.tf", TABLE, &after), expected, case);
    }
    let restored = with("restore_source_name = \"old\"");
    assert_verdict(&change("main.tf", &restored, TABLE), FINE, "a restore source taken away");
    let local = with(&index("local", "Local", "range_key"));
    assert_verdict(
        &change("main.tf", &local, &local.replace("KEYS_ONLY", "ALL")),
        UNDEPLOYABLE,
        "LSI projection",
    );
}

#[test]
fn a_standalone_index_is_rebuilt_on_any_change() {
    let before = format!("{TABLE}{STANDALONE}");
    for (old, new) in [("KEYS_ONLY", "ALL"), ("\"x\"", "\"y\""), ("\"Extra\"", "\"Other\"")] {
        assert_verdict(&change("main.tf", &before, &before.replace(old, new)), REBUILT, new);
    }
}

#[test]
fn guards_refuse_the_change_while_they_are_there() {
    let prevented = with("lifecycle { prevent_destroy = true }");
    for (guarded, on_removal) in [
        (prevented.clone(), LOST),
        (with("deletion_protection_enabled = true"), REFUSED),
        (with("lifecycle { create_before_destroy = true }"), LOST),
    ] {
        assert_verdict(
            &change("main.tf", &guarded, &guarded.replace("\"id\"", "\"other\"")),
            REFUSED,
            &guarded,
        );
        assert_verdict(&change("main.tf", &guarded, "locals {}\n"), on_removal, &guarded);
    }
    assert_verdict(
        &change("main.tf", &prevented, &prevented.replace("ALL", "KEYS_ONLY")),
        REBUILT,
        "an inline GSI is not guarded",
    );
}

#[test]
fn addresses_follow_moved_removed_and_import_blocks() {
    let renamed = TABLE.replace("\"main\"", "\"next\"");
    let moved = |from: &str, to: &str| {
        format!("moved {{\n from = aws_dynamodb_table.{from}\n to = aws_dynamodb_table.{to}\n}}\n")
    };
    let removed = |destroy| {
        format!(
            "removed {{\n from = aws_dynamodb_table.main\n lifecycle {{ destroy = {destroy} }}\n}}\n"
        )
    };
    let import = "import {\n to = aws_dynamodb_table.next\n id = \"orders\"\n}\n";
    for (case, after, expected) in [
        ("renamed", renamed.clone(), LOST),
        ("moved twice", moved("between", "next") + &moved("main", "between") + &renamed, FINE),
        (
            "moved to an instance",
            moved("main", "main[\"a\"]") + &with("for_each = toset([\"a\"])"),
            FINE,
        ),
        (
            "moved, with a new key",
            moved("main", "next") + &renamed.replace("\"id\"", "\"other\""),
            LOST,
        ),
        ("let go", removed(false), LET_GO),
        ("destroyed", removed(true), LOST),
        ("let go and made again", removed(false) + &renamed, REFUSED),
        ("let go and imported", removed(false) + import + &renamed, FINE),
    ] {
        assert_verdict(&change("main.tf", TABLE, &after), expected, case);
    }
}

#[test]
fn a_table_can_move_into_a_module_and_with_it() {
    let call = |name: &str| format!("module \"{name}\" {{\n source = \"./tables\"\n}}\n");
    let project = Project::new()
        .with("main.tf", TABLE)
        .committed()
        .with("tables/main.tf", TABLE)
        .with("main.tf", call("data"));
    assert_verdict(&project.check_with(&["--base", "HEAD"]), LOST, "no moved block");
    project.write(
        "moves.tf",
        "moved {\n from = aws_dynamodb_table.main\n to = module.data.aws_dynamodb_table.main\n}\n",
    );
    assert_verdict(&project.check_with(&["--base", "HEAD"]), FINE, "into a module");
    let project = project.committed().with(
        "main.tf",
        call("storage") + "moved {\n from = module.data\n to = module.storage\n}\n",
    );
    assert_verdict(&project.check_with(&["--base", "HEAD"]), FINE, "with its module");
}

#[test]
fn ignored_variables_hold_for_the_base_too() {
    let main =
        TABLE.replace("\"orders\"", "var.name") + "variable \"name\" { default = \"orders\" }\n";
    let project = Project::new()
        .with(".gitignore", "*.tfvars")
        .with("main.tf", &main)
        .committed()
        .with("terraform.tfvars", "name = \"mine\"")
        .with("main.tf", main + "\n");
    assert_verdict(&project.check_with(&["--base", "HEAD"]), FINE, "local variables");
}
