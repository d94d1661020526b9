//! Tables that are written in roundabout ways: each is read, or the run says that it was not.

use crate::support::{Project, assert_contains};

const TABLE: &str = "{Type: AWS::Serverless::SimpleTable, Properties: {TableName: NAME}}";

fn include(location: &str) -> String {
    format!("{{'Fn::Transform': {{Name: 'AWS::Include', Parameters: {{Location: '{location}'}}}}}}")
}

fn service(resources: &str) -> Project {
    Project::new().with(
        "serverless.yml",
        format!("service: s\nprovider: {{name: aws}}\nresources: {resources}"),
    )
}

#[test]
fn anchors_and_snippets_are_read() {
    let properties =
        format!("{{T: {{Type: AWS::Serverless::SimpleTable, Properties: {}}}}}", include("p.yaml"));
    for template in [
        "Metadata: {x: &type AWS::Serverless::SimpleTable}\nResources: {T: {Type: *type, Properties: {TableName: NAME}}}".to_owned(),
        format!("Resources: {}", include("./tables.yaml")),
        format!("Resources: {}", include("s3://bucket/tables.yaml")),
        format!("Resources: {properties}"),
    ] {
        let mut project = Project::new().with("t.yaml", &template).with("p.yaml", "TableName: NAME");
        if template.contains("tables.yaml") {
            project = project.with("tables.yaml", format!("T: {TABLE}"));
        }
        assert_eq!(project.table_fields("/name", &[]), ["NAME"], "{template}");
        assert_eq!(project.check().headlines(), [""; 0], "{template}");
    }
}

#[test]
fn what_cannot_be_read_is_said_with_its_cause() {
    let file = |name, text: String| Project::new().with(name, text);
    let looped = format!("Resources:\n<% all.each do |t| %>\n  <%= t %>: {TABLE}\n<% end %>");
    let name_from_file =
        format!("{{Resources: {{T: {}}}}}", TABLE.replace("NAME", "'${file(n.yml):name}'"));
    let macro_made =
        "Resources: {T: {Type: AWS::DynamoDB::Table, Properties: {'Fn::Transform': {Name: Ours}}}}";
    let nested = "Resources: {S: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://b/dynamo.yaml'}}}";
    let cdk = "import { Table } from 'aws-cdk-lib/aws-dynamodb';\nnew Table(this, 'T', {";
    for (project, cause) in [
        (file("stack.ts", cdk.to_owned()), "but it does not parse"),
        (
            file("stack.ts", format!("{cdk} partitionKey: {{ name: 'id' }} }});"))
                .with("cdk.json", r#"{"context": {},}"#),
            "cdk.json does not parse",
        ),
        (
            file("stack.ts", format!("{cdk} partitionKey: {{ name: 'id' }} }});"))
                .with("cdk.json", r#"{"app": "tsx app.ts"}"#)
                .with("app.ts", "import './stack';\nnew App({"),
            "this app is not followed",
        ),
        (
            file("template.yaml", format!("Parameters: {{P: {{}}}}\nResources: {{T: {TABLE}}}"))
                .with("samconfig.toml", "version = 0.1\n\n[prod"),
            "mend samconfig.toml at line 3",
        ),
        (file("t.yaml", looped), "template engine"),
        (
            file("t.yaml", format!("Resources:\n  T: {TABLE}\n  T: {{Type: AWS::SQS::Queue}}")),
            "`T` is repeated",
        ),
        (
            file("t.yaml", format!("Resources: {{T: {TABLE}}}\nResources: {{}}")),
            "`Resources` is repeated",
        ),
        (
            file("t.yaml", format!("Resources: {}", include("s3://b/dynamo.yaml"))),
            "snippet is not in the project",
        ),
        (file("t.yaml", macro_made.to_owned()), "a macro fills in"),
        (file("t.yaml", nested.to_owned()), "template of S was not found"),
        (service(&name_from_file).with("n.yml", "name: ["), "n.yml does not parse"),
        (service("${file(tables.yml)}"), "tables.yml cannot be read"),
        (
            service("${file(r.js)}")
                .with("r.js", "module.exports = require('a')('AWS::DynamoDB::Table')"),
            "only running r.js",
        ),
    ] {
        assert_contains(&format!("{:?}", project.check().findings()), cause);
    }
    assert_eq!(service("${file(queues.yml)}").check().headlines(), [""; 0]);
}

#[test]
fn secrets_beside_a_tables_values_are_never_shown() {
    let named = |name| format!("{{Resources: {{T: {}}}}}", TABLE.replace("NAME", name));
    let secret_parameter =
        "Parameters: {P: {Type: String, NoEcho: true, Default: 'hunter2 !'}}\nResources:";
    for project in [
        service(&named("'${file(s.json):name}'"))
            .with("s.json", r#"{"name": "a b", "key": "hunter2"}"#),
        service(&format!("{}\nuseDotenv: true", named("'${env:NAME}'")))
            .with(".env", "NAME=a b # hunter2"),
        Project::new().with(
            "t.yaml",
            format!("{secret_parameter} {{T: {}}}", TABLE.replace("NAME", "!Ref P")),
        ),
    ] {
        for arguments in [&["check"][..], &["tables"], &["tables", "--format", "json"], &["prove"]]
        {
            let run = project.run(arguments);
            assert!(
                run.status < 2 && !(run.stdout + &run.stderr).contains("hunter2"),
                "{arguments:?}"
            );
        }
    }
}

#[test]
fn parts_of_a_service_merge_by_position_and_an_extension_replaces() {
    let indexes = |names: &str| {
        let list: String = names.split(' ').map(|it| format!("{{IndexName: {it}}}, ")).collect();
        format!(
            "{{T: {{Type: AWS::DynamoDB::Table, Properties: {{GlobalSecondaryIndexes: [{list}]}}}}}}"
        )
    };
    for (section, second) in [("Resources", "b"), ("extensions", "null")] {
        let project = service(&format!(
            "[{{Resources: {}}}, {{{section}: {}}}]",
            indexes("a b"),
            indexes("c")
        ));
        let indexes = &project.tables(&[])[0]["indexes"];
        assert_eq!(
            (indexes[0]["name"].as_str(), indexes[1]["name"].as_str().unwrap_or("null")),
            (Some("c"), second)
        );
    }
}

#[test]
fn str_to_bool_takes_four_words() {
    for (word, name) in [("TRUE", "yes"), ("1", "yes"), ("false", "no"), ("0", "no")] {
        let test =
            format!("!If [!Equals [\"${{strToBool(${{env:X, '{word}'}})}}\", true], yes, no]");
        let project = service(&format!("{{Resources: {{T: {}}}}}", TABLE.replace("NAME", &test)));
        assert_eq!(project.table_fields("/name", &[]), [name]);
    }
}
