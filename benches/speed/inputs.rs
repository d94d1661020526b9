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
