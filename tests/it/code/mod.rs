//! Access patterns that are found in application code.

mod binding;
mod calls;
mod commands;
mod differential;
mod findings;
mod markdown;

use crate::support::{Project, text};

/// The table `Orders`, and a function that gets its name as `TABLE`.
const TEMPLATE: &str = include_str!("../../code/template.txt");

const TYPESCRIPT: &str = "import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocumentClient, GetCommand, PutCommand, UpdateCommand, DeleteCommand, QueryCommand, ScanCommand,
  BatchWriteCommand, BatchGetCommand, TransactWriteCommand, paginateQuery } from '@aws-sdk/lib-dynamodb';
const db = DynamoDBDocumentClient.from(new DynamoDBClient({}));
const TableName = process.env.TABLE!;
const byEmail = (email: string) => ({ TableName, IndexName: 'ByEmail', KeyConditionExpression: 'email = :e', ExpressionAttributeValues: { ':e': email } });
";

const PYTHON: &str = "import os
import boto3
from boto3.dynamodb.conditions import Attr, Key
client = boto3.client('dynamodb')
table = boto3.resource('dynamodb').Table(os.environ['TABLE'])
def by_email(email):
    return table.query(IndexName='ByEmail', KeyConditionExpression=Key('email').eq(email), Limit=5)['Items']
";

fn stack() -> Project {
    Project::new().with("template.yaml", TEMPLATE)
}

/// A project with a handler of this body.
fn typescript(body: &str) -> Project {
    stack().with(
        "src/app.ts",
        format!("{TYPESCRIPT}export const handler = async (event: any) => {{\n{body}\n}};\n"),
    )
}

pub fn python(body: &str) -> Project {
    stack().with(
        "src/app.py",
        format!("{PYTHON}def handler(event, context):\n    {}\n", body.replace('\n', "\n    ")),
    )
}

/// Each request as `Operation Table Index`, with `?` after a guess and `!` if it is unresolved.
fn requests(project: &Project) -> Vec<String> {
    let listing = project.run(&["patterns", "--format", "json"]).json();
    let line = |it: &serde_json::Value| {
        let words: Vec<_> =
            ["operation", "table", "index"].iter().filter_map(|name| it[name].as_str()).collect();
        let mark = if it["unresolved"].is_string() {
            "!"
        } else if it["guessed"] == true {
            "?"
        } else {
            ""
        };
        words.join(" ") + mark
    };
    listing["requests"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| text(&it["basis"]) == "code")
        .map(line)
        .collect()
}
