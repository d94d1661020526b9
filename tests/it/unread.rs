//! Nothing that was not read passes in silence.

use serde_json::json;

use crate::support::{Project, Run, Table, assert_contains, dynalint, invalid_template, place};

const CDK: &str =
    "import { Table } from 'aws-cdk-lib/aws-dynamodb';\nnew Table(this, 'Orders', props);\n";
const RUST: &str = "fn all(db: &aws_sdk_dynamodb::Client) {}\n";
const CREATION: &str = "import boto3\nboto3.client('dynamodb').create_table(KeySchema=keys())\n";

#[test]
fn a_table_in_a_form_that_is_not_read_is_reported_on_its_line() {
    for (name, text, form) in [
        ("stack.ts", CDK, "CDK"),
        ("stack.py", "from aws_cdk import aws_dynamodb as ddb\nddb.TableV2(\n  self, 'T')", "CDK"),
        ("t.py", "from aws_cdk.aws_dynamodb import Table\nclass Users(Table): pass", "CDK"),
        (
            "S.java",
            "import software.amazon.awscdk.services.dynamodb.*;\nt = Table.Builder.create(this);",
            "CDK",
        ),
        (
            "s.go",
            "import \"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb\"\nawsdynamodb.NewTable(s)",
            "CDK",
        ),
        ("S.cs", "using Amazon.CDK.AWS.DynamoDB;\nvar t = new Table(this, \"T\");", "CDK"),
        ("db.js", "import { Table } from 'sst/constructs';\nnew Table(stack, 'T', {});", "SST"),
        (
            "serverless.ts",
            "export const T = {\n  Type: 'AWS::DynamoDB::Table', Properties: { KeySchema } };",
            "as code",
        ),
        (
            "resource.ts",
            "import { a } from '@aws-amplify/backend';\nexport default other({ Note: a.model({}) });",
            "Amplify",
        ),
        ("t.yml.erb", "<%= id %>:\n  Type: AWS::DynamoDB::Table\n  KeySchema: []", "text template"),
        ("t.yaml", "apiVersion: dynamodb.services.k8s.aws/v1alpha1\nkind: Table\n", "Kubernetes"),
        ("setup.py", CREATION, "CreateTable"),
    ] {
        let report = Project::new().with(name, text).check();
        assert_eq!(report.headlines(), ["warning[unchecked-table]"], "{name}");
        assert_eq!(place(&report.findings()[0]), format!("{name}:2"));
        let words = report.words("unchecked-table");
        assert_contains(&words, form);
        assert_eq!(words.contains("cdk synth"), form == "CDK", "{words}");
    }
}

#[test]
fn what_only_resembles_a_definition_is_not() {
    let import = "import { aws_dynamodb as ddb, aws_glue as glue } from 'aws-cdk-lib';\n";
    for (name, text) in [
        ("a.ts", format!("{import}ddb.Table.fromTableName(this, 'T', 't');")),
        ("a.ts", format!("{import}new glue.CfnTable(this, 'T', {{}});")),
        ("a.ts", format!("{import}// new ddb.Table(this, 'T', {{}});")),
        ("test/a.ts", CDK.to_owned()),
        ("a.py", "trail = {'Type': 'AWS::DynamoDB::Table', 'Values': []}".to_owned()),
        ("a.go", "// This could move to DynamoDB one day.".to_owned()),
    ] {
        assert_eq!(Project::new().with(name, &text).check().headlines(), [""; 0], "{text}");
    }
    let local_copy = Project::of(&Table::new("id"), "").with("setup.py", CREATION);
    assert_eq!(local_copy.check().headlines(), [""; 0]);
}

#[test]
fn following_the_help_clears_the_finding() {
    let project = Project::new()
        .with("stack.ts", CDK)
        .with(".gitignore", "cdk.out\n")
        .with("cdk.out/App.template.json", Table::new("id").template());
    assert_eq!(project.check().status, 1);
    assert_contains(&project.run(&["tables"]).stderr, "stack.ts:2:1: a table is defined here");
    assert_eq!(project.check_with(&[".", "cdk.out"]).headlines(), [""; 0]);
    project
        .write("stack.ts", CDK.replace("new", "// dynalint: ignore[unchecked-table] a cache\nnew"));
    let run = project.run(&["check"]);
    assert_eq!(run.status, 0, "{}", run.stdout);
    assert_contains(&run.stderr, "1 suppressed. Not checked: tables in 1 place.");
}

#[test]
fn a_project_of_which_nothing_is_read_fails_once_and_one_with_calls_does_not() {
    let project = Project::new().with("b.rs", RUST).with("c.rs", RUST);
    let report = project.check();
    assert_contains(&report.words("unchecked-table"), "its language is not read");
    assert_eq!(
        report.json["gaps"].as_array().unwrap().iter().map(place).collect::<Vec<_>>(),
        ["b.rs:1", "c.rs:1"]
    );
    project.write(
        "app.py",
        "import boto3\nboto3.resource('dynamodb').Table('t').get_item(Key={'id': 1})\n",
    );
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn new_only_hides_what_the_base_could_not_read_either() {
    for (text, extension) in [(CDK, "ts"), (RUST, "rs")] {
        let project = Project::new().with(&format!("b.{extension}"), text).committed();
        project.git(&format!("mv b.{extension} c.{extension}"));
        let status = || project.check_with(&["--base", "HEAD", "--new-only"]).status;
        assert_eq!(status(), 0);
        project.write(&format!("a.{extension}"), format!("// Another\n{text}// file\n\n"));
        project.git("add --all");
        assert_eq!(status(), i32::from(text == CDK));
    }
}

/// A path past the system's limit cannot be listed even by root, whom permissions do not stop.
#[cfg(target_os = "linux")]
#[test]
fn a_directory_that_cannot_be_listed_is_reported() {
    let project = Project::of(&Table::new("id"), "");
    let deep = vec!["d".repeat(200); 25].join("/");
    project.command("mkdir").args(["-p", &deep]).assert().success();
    assert_contains(&project.check().words("unchecked-table"), "cannot be listed");
    assert_contains(&project.run(&["check"]).stdout, "warning[unchecked-table]");
}

#[test]
fn a_named_file_that_is_not_understood_is_an_error() {
    for (name, content, expected) in [
        ("plan.txt", "  # aws_dynamodb_table.main will be destroyed\n", "terraform show -json"),
        ("tfplan", "PK\u{3}\u{4} tfplan", "terraform show -json"),
        ("plan.json", "", "is empty"),
        ("table.json", r#"{"Wrapped": {"KeySchema": []}}"#, "no form that is understood"),
    ] {
        assert_contains(
            &Project::new().with(name, content).check_with(&[name]).problems(),
            expected,
        );
    }
    let project = Project::of(&Table::new("id"), "")
        .with("README.md", "See KeySchema.")
        .with("queue.yaml", "Resources: {Q: {Type: 'AWS::SQS::Queue'}}");
    assert_eq!(project.check_with(&["README.md", "queue.yaml", "template.json"]).status, 0);
    assert_eq!(project.check_with(&["queue.yaml"]).status, 0);
    assert_eq!(Run::of(dynalint(project.path()).args(["check", "-"]).write_stdin("")).status, 2);
}

#[test]
fn the_summary_counts_what_was_read() {
    let run = Project::new().with("a.json", invalid_template()).with("b.rs", RUST).run(&["check"]);
    assert_contains(
        &run.stderr,
        "Checked 1 table in 1 file: 1 error. Not checked: 1 place in code",
    );
    assert_eq!(Project::new().check().json["gaps"], json!([]));
}
