//! After any series of edits, the editor shows what a check from cold does.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::start;
use crate::support::{Project, seeded};

/// A file, and the changes that may be typed into it or taken out again.
struct File {
    name: &'static str,
    text: &'static str,
    swaps: &'static [(&'static str, &'static str)],
}

const FILES: [File; 11] = [
    File {
        name: "template.yaml",
        text: "Resources:
  Users:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}, {AttributeName: email, AttributeType: S}]
      GlobalSecondaryIndexes:
        - {IndexName: ByEmail, KeySchema: [{AttributeName: email, KeyType: HASH}], Projection: {ProjectionType: ALL}}
  Find:
    Type: AWS::Serverless::Function
    Properties: {Handler: find.handler, CodeUri: src, Environment: {Variables: {TABLE: !Ref Users}}}
",
        swaps: &[("ByEmail", "ByMail"), ("ALL", "KEYS_ONLY"), ("TABLE:", "OTHER:"), ("find.", "list.")],
    },
    File {
        name: "app.dynalint.yaml",
        text: "tables:
  Users:
    entities:
      User: {count: 1M, attributes: {id: id, email: {distinct: 2}}}
    patterns:
      join: {put: User, rate: 10/s}
",
        swaps: &[("10/s", "9000/s"), ("  Users:", "  Jobs:"), ("put: User,", "put: Usr,")],
    },
    File {
        name: "src/db.ts",
        text: "import { DynamoDB } from 'aws-sdk';
const db = new DynamoDB.DocumentClient();
export const query = (request) => db.query({ TableName: process.env.TABLE, ...request }).promise();
export const get = (TableName, Key) => db.get({ TableName, Key }).promise();
",
        swaps: &[("...request", "ConsistentRead: true, ...request"), ("db.get(", "log("), ("aws-sdk", "other")],
    },
    File {
        name: "src/index.ts",
        text: "export * from './db';\nexport const INDEX = 'ByEmail';\n",
        swaps: &[("ByEmail", "ByName"), ("./db", "./gone")],
    },
    File {
        name: "src/find.ts",
        text: "import { query, INDEX } from './index';
export async function handler(event) {
  const found = await query({ IndexName: INDEX, KeyConditionExpression: 'email = :e', ExpressionAttributeValues: { ':e': event.email } });
  return found.Items[0].nickname;
}
",
        swaps: &[("'email =", "'name ="), ("import {", "\n\nimport {"), ("[0].nickname", ".length"), ("./index", "@lib/index")],
    },
    File {
        name: "src/list.ts",
        text: "import { get } from './db';
export const handler = (event) => get('jobs', { jobId: event.id });
export const other = (event) => get('tags', { tag: event.id });
",
        swaps: &[("jobId", "id"), ("{ tag:", "{ label:"), ("export const other", "// dynalint: ignore[invalid-request] known\nexport const other")],
    },
    File {
        name: "tsconfig.json",
        text: r#"{"compilerOptions": {"paths": {"@lib/*": ["./src/*"]}}}"#,
        swaps: &[("./src/*", "./infra/*")],
    },
    File {
        name: "infra/stack.ts",
        text: "import { App, Stack, aws_dynamodb as ddb } from 'aws-cdk-lib';
const stack = new Stack(new App(), 'Work');
new ddb.Table(stack, 'Jobs', { tableName: 'jobs', partitionKey: { name: 'jobId', type: ddb.AttributeType.STRING } });
",
        swaps: &[("name: 'jobId'", "name: 'id'"), ("STRING", "NUMBER"), ("'jobs'", "'tasks'")],
    },
    File {
        name: "infra/main.tf",
        text: "resource \"aws_dynamodb_table\" \"tags\" {
  name         = \"tags\"
  billing_mode = \"PAY_PER_REQUEST\"
  hash_key     = \"tag\"
  attribute {
    name = \"tag\"
    type = \"S\"
  }
}
",
        swaps: &[("\"tag\"", "\"label\""), ("\"S\"", "\"X\"")],
    },
    File {
        name: "worker/store.go",
        text: r#"package worker
import (
	"github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/service/dynamodb"
)
func Load(db *dynamodb.DynamoDB, id string) {
	db.GetItem(&dynamodb.GetItemInput{TableName: aws.String("jobs"), Key: map[string]*dynamodb.AttributeValue{keyName: {S: aws.String(id)}}})
}
"#,
        swaps: &[("\"jobs\"", "\"tags\""), ("keyName", "otherName")],
    },
    File {
        name: "worker/names.go",
        text: "package worker\nconst keyName = \"jobId\"\n",
        swaps: &[("jobId", "taskId"), ("keyName", "otherName")],
    },
];

/// Each file's findings, as their rules, lines and messages.
fn cold_check(texts: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    let report = project_of(texts).run(&["check", "--format", "json"]).json();
    for it in ["problems", "findings"].iter().flat_map(|it| report[it].as_array().unwrap()) {
        let (place, message) = (&it["location"], it["message"].as_str().unwrap());
        let line = place["line"].as_u64().unwrap_or(1);
        let name = place["file"].as_str().unwrap().to_owned();
        found.entry(name).or_default().push(format!("{} {line} {message}", it["rule"]));
    }
    found
}

fn spelt(diagnostic: &Value) -> String {
    let line = diagnostic["range"]["start"]["line"].as_u64().unwrap() + 1;
    let message = diagnostic["message"].as_str().unwrap().split("\nhelp: ").next().unwrap();
    format!("{} {line} {message}", diagnostic["code"])
}

fn project_of(texts: &[String]) -> Project {
    FILES.iter().zip(texts).fold(Project::new(), |it, (file, text)| it.with(file.name, text))
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(6) })]

    #[test]
    fn diagnostics_equal_those_of_a_cold_check(
        edits in prop::collection::vec((0..FILES.len(), 0..60_usize, 0..6_u8), 30),
    ) {
        let mut whole: Vec<_> = FILES.iter().map(|it| it.text.to_owned()).collect();
        let (project, mut texts) = (project_of(&whole), whole.clone());
        let mut client = start(&project);
        FILES.iter().for_each(|it| client.open(it.name, it.text));
        for (at, choice, manner) in edits {
            let File { name, swaps, .. } = FILES[at];
            let (old, new) = swaps[choice % swaps.len()];
            let is_typed = whole[at].contains(new);
            whole[at] = if is_typed { whole[at].replace(new, old) } else { whole[at].replace(old, new) };
            let end = if manner == 0 { whole[at].len() * choice / 60 } else { whole[at].len() };
            texts[at] = whole[at][..end].to_owned();
            client.change(name, &json!({ "text": texts[at] }));
            // The other edits follow at once, and so may cut a check short.
            if manner < 3 {
                client.notify("textDocument/didSave", json!({ "textDocument": { "uri": client.uri(name) } }));
                client.ask("codeAction", name, &json!({ "line": 0, "character": 0 }));
                let expected = cold_check(&texts);
                println!("after an edit of {name}: {expected:#?}");
                for File { name, .. } in FILES {
                    let expected = expected.get(name).map_or(&[][..], Vec::as_slice);
                    client.wait_for(name, |found| found.iter().map(spelt).eq(expected.iter().cloned()));
                }
            }
        }
    }
}

#[test]
fn a_half_typed_file_keeps_the_diagnostics_of_the_others() {
    let mut texts: Vec<_> = FILES.iter().map(|it| it.text.to_owned()).collect();
    texts[4] = texts[4].replace("'email =", "'name =");
    let project = project_of(&texts);
    let mut client = start(&project);
    client.open("template.yaml", &texts[0]);
    let has_refusal = |found: &[Value]| found.iter().any(|it| it["code"] == "invalid-request");
    client.wait_for("src/find.ts", has_refusal);
    client.change("template.yaml", &json!({ "text": texts[0].replace("HASH}]", "HASH") }));
    let found = client.wait_for("template.yaml", |it| it.iter().any(|it| it["code"].is_null()));
    assert_eq!(found.len(), 1);
    let before = client.wait_for("src/find.ts", has_refusal);

    client.open("src/db.ts", &texts[2]);
    client.change("template.yaml", &json!({ "text": texts[0] }));
    client.wait_for("template.yaml", |it| it.iter().all(|it| it["code"].is_string()));
    client.change("src/db.ts", &json!({ "text": texts[2].replace("...request }", "") }));
    for _ in 0..3 {
        client.ask("codeAction", "src/db.ts", &json!({ "line": 0, "character": 0 }));
    }
    assert_eq!(client.wait_for("src/find.ts", |_| true), before);
}
