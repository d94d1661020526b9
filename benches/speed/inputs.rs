//! Generated projects. Tables vary in their keys, indexes and faults, as those of a real estate do.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

const SPARE_KEYS: [&str; 7] = ["ownerId", "shopId", "email", "status", "sku", "region", "parentId"];

pub fn write(path: PathBuf, content: impl AsRef<[u8]>) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// The partition keys and projections of table number `n`'s GSIs.
fn indexes(n: usize) -> impl Iterator<Item = (&'static str, &'static str)> {
    (0..n % 4).map(move |at| {
        (SPARE_KEYS[(n + at) % SPARE_KEYS.len()], ["ALL", "KEYS_ONLY", "ALL"][(n / 4 + at) % 3])
    })
}

fn attributes(n: usize) -> impl Iterator<Item = &'static str> {
    ["PK", "createdAt"].into_iter().chain(indexes(n).map(|(key, _)| key))
}

/// The `Resources` entry of table number `n`.
pub fn resource(n: usize) -> String {
    let key = |name: &str, indent: usize| {
        let element = |name, role| {
            format!("{0}- AttributeName: {name}\n{0}  KeyType: {role}\n", " ".repeat(indent))
        };
        element(name, "HASH") + &element("createdAt", "RANGE")
    };
    let mut text = format!(
        "  Table{n}:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      TableName: !Sub ${{Stage}}-table-{n}\n      BillingMode: PAY_PER_REQUEST\n      AttributeDefinitions:\n"
    );
    attributes(n).for_each(|name| {
        _ = write!(text, "        - AttributeName: {name}\n          AttributeType: S\n")
    });
    _ = write!(text, "      KeySchema:\n{}", key("PK", 8));
    for (at, (name, projection)) in indexes(n).enumerate() {
        let heading = if at == 0 { "      GlobalSecondaryIndexes:\n" } else { "" };
        _ = write!(
            text,
            "{heading}        - IndexName: by-{name}\n          KeySchema:\n{}          Projection:\n            ProjectionType: {projection}\n",
            key(name, 12)
        );
    }
    text
}

/// An app in which each table is in a construct of its own, with a function that reads it.
pub fn cdk_app(root: &Path, tables: usize) {
    write(root.join("cdk.json"), r#"{"app": "node app.js"}"#);
    let service = "const { aws_dynamodb: db, aws_lambda: lambda } = require('aws-cdk-lib');
const { Construct } = require('constructs');
const text = (name) => ({ name, type: db.AttributeType.STRING });
exports.Service = class extends Construct {
  constructor(scope, id, indexes) {
    super(scope, id);
    const sortKey = text('createdAt');
    const table = new db.TableV2(this, 'Table', { partitionKey: text('PK'), sortKey });
    for (const key of indexes) {
      table.addGlobalSecondaryIndex({ indexName: `by-${key}`, partitionKey: text(key), sortKey });
    }
    table.grantReadData(new lambda.Function(this, 'Reader', {
      runtime: lambda.Runtime.PYTHON_3_13, handler: 'read.main', code: lambda.Code.fromAsset('src'),
      environment: { TABLE: table.tableName },
    }));
  }
};
";
    write(root.join("service.js"), service);
    let handler = "import os, boto3
table = boto3.resource('dynamodb').Table(os.environ['TABLE'])
def main(event, context):
    return table.get_item(Key={'PK': event['id'], 'createdAt': event['at']})
";
    write(root.join("src/read.py"), handler);
    let mut app = "const { App, Stack } = require('aws-cdk-lib');
const { Service } = require('./service');
const stack = new Stack(new App(), 'Shop');
"
    .to_owned();
    for n in 0..tables {
        let keys: Vec<_> = indexes(n + 1).map(|(key, _)| key).collect();
        _ = writeln!(app, "new Service(stack, 'Service{n}', {keys:?});");
    }
    write(root.join("app.js"), app);
}

pub fn template(tables: impl Iterator<Item = usize>) -> String {
    let function = "  Api:\n    Type: AWS::Serverless::Function\n    Properties:\n      Handler: app.handler\n      Runtime: python3.12\n      CodeUri: src\n";
    format!(
        "Parameters:\n  Stage:\n    Type: String\n    Default: dev\nResources:\n{function}{}",
        tables.map(resource).collect::<String>()
    )
}

/// The section of an access-pattern file for table number `n`, with some patterns repeated.
pub fn usage(n: usize, repeats: usize) -> String {
    let mut text = format!(
        "  Table{n}:\n    complete: true\n    entities:\n      Item:\n        count: 5M\n        keys: {{ PK: \"USER#{{userId}}\" }}\n        attributes:\n"
    );
    let spare = indexes(n).map(|(key, _)| {
        format!("{key}: {{ distinct: {} }}", if key == "status" { 3 } else { 50_000 })
    });
    let own = [
        "userId: { type: id, distinct: 1M }",
        "createdAt: timestamp",
        "title: string",
        "body: { size: 2500 }",
    ]
    .map(str::to_owned);
    own.into_iter().chain(spare).for_each(|line| _ = writeln!(text, "          {line}"));
    text.push_str("    patterns:\n");
    for at in 0..repeats {
        _ = writeln!(
            text,
            "      create-{at}: {{ put: Item, rate: 20/s, peak: {}/s }}",
            100 * (1 + n % 13)
        );
        _ = writeln!(
            text,
            "      edit-{at}: {{ update: Item, set: [title], rate: 5/s }}\n      list-{at}: {{ query: Item, items: 20, rate: 50/s }}"
        );
        indexes(n).for_each(|(key, _)| _ = writeln!(text, "      by-{key}-{at}: {{ query: Item, index: by-{key}, items: 10, returns: [createdAt], rate: 30/s }}"));
    }
    text
}

/// A directory for each of some services, and the paths of their templates.
pub fn services(root: &Path, numbers: std::ops::Range<usize>, with_patterns: bool) -> Vec<PathBuf> {
    let service = |n: usize| {
        if with_patterns {
            write(
                root.join(format!("service-{n}/app.dynalint.yaml")),
                format!("version: 1\ntables:\n{}", usage(n, 1)),
            );
        }
        write(root.join(format!("service-{n}/template.yaml")), template(n..n + 1))
    };
    numbers.map(service).collect()
}

/// One root module with a file for each table.
pub fn terraform(root: &Path, tables: usize) {
    write(
        root.join("variables.tf"),
        "variable \"stage\" {\n  type    = string\n  default = \"dev\"\n}\n",
    );
    for n in 0..tables {
        let mut text = format!(
            "resource \"aws_dynamodb_table\" \"table_{n}\" {{\n  name         = \"${{var.stage}}-table-{n}\"\n  billing_mode = \"PAY_PER_REQUEST\"\n  hash_key     = \"PK\"\n  range_key    = \"createdAt\"\n"
        );
        attributes(n).for_each(|name| {
            _ = write!(text, "  attribute {{\n    name = \"{name}\"\n    type = \"S\"\n  }}\n")
        });
        for (key, projection) in indexes(n) {
            _ = write!(
                text,
                "  global_secondary_index {{\n    name            = \"by-{key}\"\n    hash_key        = \"{key}\"\n    range_key       = \"createdAt\"\n    projection_type = \"{projection}\"\n  }}\n"
            );
        }
        write(root.join(format!("table_{n}.tf")), text + "}\n");
    }
}

pub fn many_patterns(root: &Path, repeats: usize) {
    write(root.join("template.yaml"), template(3..4));
    // Each repeat has six patterns.
    write(root.join("app.dynalint.yaml"), format!("tables:\n{}", usage(3, repeats.div_ceil(6))));
}

/// One table whose every index is written and read.
pub fn many_indexes(root: &Path, count: usize) {
    let each = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let definitions = each(|n| format!("        - {{AttributeName: k{n}, AttributeType: S}}\n"));
    let indexes = each(|n| {
        format!(
            "        - {{IndexName: by-k{n}, KeySchema: [{{AttributeName: k{n}, KeyType: HASH}}], Projection: {{ProjectionType: ALL}}}}\n"
        )
    });
    let table = "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties:\n      BillingMode: PAY_PER_REQUEST\n      KeySchema: [{AttributeName: id, KeyType: HASH}]\n      AttributeDefinitions:\n        - {AttributeName: id, AttributeType: S}\n";
    write(
        root.join("template.yaml"),
        format!("{table}{definitions}      GlobalSecondaryIndexes:\n{indexes}"),
    );
    let entities = each(|n| {
        format!(
            "      E{n}: {{count: 1M, attributes: {{id: id, k{n}: id, body: {{size: 2000}}}}}}\n"
        )
    });
    let patterns = each(|n| {
        format!(
            "      put-{n}: {{put: E{n}, rate: 10/s}}\n      by-{n}: {{query: E{n}, index: by-k{n}, items: 5, returns: [id], rate: 5/s}}\n"
        )
    });
    write(
        root.join("app.dynalint.yaml"),
        format!("tables:\n  Main:\n    entities:\n{entities}    patterns:\n{patterns}"),
    );
}

pub fn many_findings(root: &Path, count: usize) {
    write(
        root.join("template.yaml"),
        template(0..count).replace(
            "AttributeName: PK\n          AttributeType: S",
            "AttributeName: PK\n          AttributeType: X",
        ),
    );
}

/// Services of twenty handlers each, which share a module and a table.
pub fn application(root: &Path, files: usize) {
    const STORE: &str = "import { DynamoDBDocumentClient, QueryCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
const db = DynamoDBDocumentClient.from({}), TableName = process.env.TABLE;
export const find = async (IndexName: string, email: string) => (await db.send(new QueryCommand({
  TableName, IndexName, Limit: 5, KeyConditionExpression: 'email = :e', ExpressionAttributeValues: { ':e': email } }))).Items;
export const touch = (PK: string, createdAt: string) => db.send(new UpdateCommand({
  TableName, Key: { PK, createdAt }, UpdateExpression: 'SET seen = :t', ExpressionAttributeValues: { ':t': Date.now() } }));
";
    for service in 0..files / 20 {
        let directory = root.join(format!("service-{service}"));
        let mut text = template(2..3).replace("by-email", "ByEmail");
        for n in 0..20 {
            _ = write!(
                text,
                "  F{n}:\n    Type: AWS::Serverless::Function\n    Properties:\n      CodeUri: src\n      Handler: orders{n}.handler\n      Environment: {{Variables: {{TABLE: !Ref Table2}}}}\n"
            );
            let body = format!(
                "  const [user] = await find('ByEmail', event.email);\n  await touch(`KIND{n}#${{event.id}}`, event.at);\n  return {{ statusCode: 200, body: JSON.stringify(user) }};\n"
            );
            write(
                directory.join(format!("src/orders{n}.ts")),
                format!(
                    "import {{ find, touch }} from './store';\nexport async function handler(event: any) {{\n{body}}}\n"
                ),
            );
        }
        write(directory.join("src/store.ts"), STORE);
        write(directory.join("template.yaml"), text);
    }
}

/// A Terraform plan on one line, in which one resource in a thousand is a table.
pub fn plan(root: &Path, bytes: usize) {
    let mut text = String::from(
        r#"{"format_version":"1.2","terraform_version":"1.9.0","planned_values":{"root_module":{"resources":["#,
    );
    let policy = r#"{\"Effect\":\"Allow\",\"Action\":\"s3:GetObject\"},"#.repeat(15);
    for n in 0.. {
        let (kind, values) = match n % 1000 {
            0 => ("aws_dynamodb_table", r#""billing_mode":"PAY_PER_REQUEST","hash_key":"id","attribute":[{"name":"id","type":"S"}]"#.to_owned()),
            _ => ("aws_iam_policy", format!(r#""policy":"{policy}","tags":{{"team":"a","stage":"b"}}"#)),
        };
        _ = write!(
            text,
            r#"{{"address":"{kind}.r{n}","mode":"managed","type":"{kind}","name":"r{n}","values":{{"name":"name-{n}",{values}}}}}"#
        );
        if text.len() >= bytes {
            break;
        }
        text.push(',');
    }
    write(root.join("plan.json"), text + "]}}}");
}
