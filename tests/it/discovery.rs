//! Which files are read, and that each table is found once.

use serde_json::json;

use crate::support::{
    Project, Run, Table, assert_contains, dynalint, invalid_template, terraform_table,
};

fn files(project: &Project, arguments: &[&str]) -> Vec<String> {
    project.table_fields("/location/file", arguments)
}

#[test]
fn ignored_files_are_read_only_when_named() {
    let project = [
        "app/t.json",
        "app/t.gen.json",
        "app/keep.gen.json",
        "cdk.out/t.json",
        "node_modules/x/t.json",
        "it.js.snapshot/t.json",
    ]
    .into_iter()
    .fold(Project::new(), |project, name| project.with(name, invalid_template()))
    .with(".git/HEAD", "")
    .with(".gitignore", "cdk.out/*\n*.gen.json\n")
    .with("app/.gitignore", "!keep.gen.json\n");
    assert_eq!(files(&project, &[]), ["app/keep.gen.json", "app/t.json"]);
    assert_eq!(files(&project, &["app"]), ["app/keep.gen.json", "app/t.json"]);
    assert_eq!(
        files(&project, &["cdk.out", "it.js.snapshot"]),
        ["cdk.out/t.json", "it.js.snapshot/t.json"]
    );
    assert_eq!(files(&project, &[".", "app", "app/t.json"]).len(), 2);
}

#[test]
fn look_alikes_are_not_tables() {
    let properties = Table::new("id").0;
    let tree = json!({ "tree": { "attributes": { "aws:cdk:cloudformation:type": "AWS::DynamoDB::Table", "aws:cdk:cloudformation:props": properties } } });
    let project = Project::new()
        .with("tree.json", tree.to_string())
        .with("examples-1.json", json!({ "examples": { "CreateTable": [{ "input": properties }] } }).to_string())
        .with("schema.json", json!({ "typeName": "AWS::DynamoDB::Table", "properties": { "KeySchema": {}, "AttributeDefinitions": {} } }).to_string())
        .with("skeleton.json", Table::new("").set("/TableName", json!("")).0.to_string())
        .with("main.tf", "data \"aws_dynamodb_table\" \"other\" {\n  name = \"other\"\n}\n# resource \"aws_dynamodb_table\" \"old\" {}\n");
    assert_eq!(files(&project, &[]), [""; 0]);
}

#[test]
fn a_definition_and_its_access_patterns_bring_each_other() {
    let usage = "entities: {Item: {attributes: {id: {mutable: true}}}}";
    let project = Project::of(&Table::new("id"), usage)
        .with("other.json", invalid_template().replace("Main", "Other"));
    assert_eq!(project.check_with(&["template.json"]).headlines(), ["error[mutable-primary-key]"]);
    assert_eq!(
        project.check_with(&["app.dynalint.yaml"]).headlines(),
        ["error[mutable-primary-key]", "error[invalid-table]"]
    );
}

#[test]
fn a_state_beside_its_source_counts_only_when_named() {
    let instance = json!({ "attributes": { "name": "old", "hash_key": "id" } });
    let state = json!({ "terraform_version": "1.9.0", "resources": [{ "mode": "managed", "type": "aws_dynamodb_table", "name": "main", "instances": [instance] }] });
    let project = Project::new()
        .with("main.tf", terraform_table("main", ""))
        .with("terraform.tfstate", state.to_string());
    assert_eq!(files(&project, &[]), ["main.tf"]);
    assert_eq!(files(&project, &["terraform.tfstate"]), ["terraform.tfstate"]);
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let yaml = "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      KeySchema: [{AttributeName: größe, KeyType: HASH}]\n";
    for (name, clean) in [
        ("t.yaml", yaml.to_owned()),
        ("t.json", invalid_template()),
        ("t.tf", terraform_table("main", "range_key = \"größe\"")),
    ] {
        let expected = Project::new().with(name, &clean).check();
        assert_eq!(expected.status, 1);
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
        {
            assert_eq!(Project::new().with(name, saved).check().json, expected.json, "{name}");
        }
    }
}

#[cfg(unix)]
#[test]
fn links_neither_loop_nor_count_a_table_twice() {
    let project = Project::of(&Table::new("id"), "");
    std::os::unix::fs::symlink(".", project.path().join("loop")).unwrap();
    std::os::unix::fs::symlink("template.json", project.path().join("link.json")).unwrap();
    assert_eq!(files(&project, &[]), ["template.json"]);
}

#[test]
fn input_past_a_limit_is_refused_in_words() {
    let table = "Resources: {Main: {Type: AWS::DynamoDB::Table}}\n";
    let aliases: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let loops = (0..9).fold("X: {Type: AWS::DynamoDB::Table}".to_owned(), |body, n| {
        format!("'Fn::ForEach::L{n}': [I{n}, [a, b, c, d, e, f, g, h], {{{body}}}]")
    });
    let doubling: String =
        (1..60).map(|n| format!("  s{n} = \"${{local.s{0}}}${{local.s{0}}}\"\n", n - 1)).collect();
    for (name, content, expected) in [
        (
            "t.yaml",
            format!("{table}x: {}{}", "[".repeat(129), "]".repeat(129)),
            "deeper than the limit of 128",
        ),
        (
            "t.json",
            format!("{{\"Type\": \"AWS::DynamoDB::Table\", \"x\": {}", "[".repeat(50_000)),
            "deeper than the limit of 128",
        ),
        ("t.yaml", format!("{table}a0: &a0 x\n{aliases}"), "aliases expand past the limit"),
        ("t.yaml", format!("Resources: {{{loops}}}"), "expand past the limit"),
        ("t.tf", terraform_table("main", "count = 10001"), "limit of 10,000"),
        (
            "t.tf",
            terraform_table("main", "name = local.s59")
                + &format!("locals {{\n  s0 = \"xxxx\"\n{doubling}}}\n"),
            "expands past the limit",
        ),
    ] {
        assert_contains(&Project::new().with(name, content).check().problems(), expected);
    }
    let nested = (0..40).fold(Project::new(), |project, depth| {
        project.with(
            &format!("{}main.tf", "m/".repeat(depth)),
            terraform_table("main", "") + "module \"m\" {\n  source = \"./m\"\n}\n",
        )
    });
    assert_contains(&nested.check().problems(), "deeper than the limit of 32");
}

#[test]
fn git_ignores_no_tracked_file() {
    let names = ["env/prod/t.json", "t.gen.json"];
    let project = names.iter().fold(Project::new(), |it, name| it.with(name, invalid_template()));
    let project = project.committed().with(".gitignore", "env/\n*.gen.json\n");
    project.write("env/prod/local.json", invalid_template());
    assert_eq!(files(&project, &[]), names);
    let without_git = Run::of(dynalint(project.path()).arg("check").env("PATH", ""));
    assert_contains(&without_git.stderr, "since git failed");
}

#[test]
fn access_patterns_are_known_by_a_plain_name_or_when_named() {
    let usage = "tables: {Main: {entities: {Item: {attributes: {id: {mutable: true}}}}}}";
    let with = |name, text| Project::of(&Table::new("id"), "").with(name, text);
    for name in ["dynalint.yaml", "Dynalint.YML", "app-dynalint.yaml", ".dynalint/app.yaml"] {
        assert_eq!(with(name, usage).check().headlines(), ["error[mutable-primary-key]"], "{name}");
    }
    let project = with("usage.txt", usage);
    assert_eq!((project.check().status, project.check_with(&["usage.txt"]).status), (0, 1));
    assert_eq!(with(".github/workflows/dynalint.yml", "on: push\njobs: {}").check().status, 0);
    assert_eq!(with("dynalint.yaml", "tables:\n  Main: {entities: [").check().status, 2);
    let source = Project::new().with("main.hcl", terraform_table("main", ""));
    assert_eq!(files(&source, &["main.hcl"]), ["main.hcl"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_inside_the_project_only() {
    let outside = Project::new().with("t.json", invalid_template()).with("secret", "SECRET = [");
    let project = Project::new()
        .with("shared/t.json", invalid_template())
        .with("app/main.tf", terraform_table("main", ""))
        .committed();
    let link = |target: &std::path::Path, name: &str| {
        std::os::unix::fs::symlink(target, project.path().join(name)).unwrap();
    };
    link("../shared".as_ref(), "app/data");
    link("..".as_ref(), "app/up");
    link(outside.path(), "app/out");
    link(&outside.path().join("t.json"), "app/out.json");
    assert_eq!(files(&project, &["app"]), ["app/main.tf", "app/data/t.json"]);
    assert_eq!(files(&project, &[]), ["app/main.tf", "shared/t.json"]);
    assert_contains(&project.run(&["check"]).stderr, "2 links out of the project");

    project.write(".git/secret", "SECRET = [");
    for target in [outside.path().join("secret"), project.path().join(".git/secret")] {
        for name in ["app/terraform.tfvars", "app/more.tf", "app/dynalint.toml"] {
            link(&target, name);
            let run = project.run(&["check"]);
            assert!(!(run.stdout + &run.stderr).contains("SECRET"), "{name}");
            std::fs::remove_file(project.path().join(name)).unwrap();
        }
    }
    project.write("app/main.tf", terraform_table("main", "range_key = file(\"../.git/secret\")"));
    assert!(!project.run(&["tables"]).stdout.contains("SECRET"));
}
