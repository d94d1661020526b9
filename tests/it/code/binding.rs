//! Which table a call is for.

use super::{requests, stack, typescript};
use crate::support::{Project, Table, assert_contains};

const WRONG_INDEX: &str = "await db.send(new ScanCommand({ TableName, IndexName: 'Nowhere' }));";

#[test]
fn a_guess_is_at_most_a_note_whatever_the_settings_ask() {
    let body = "await db.send(new UpdateCommand({ TableName: event.where, Key: { PK: event.a, SK: event.b }, UpdateExpression: 'SET SK = :s', ExpressionAttributeValues: { ':s': event.b } }));";
    let project = typescript(body)
        .with("dynalint.toml", "[rules]\ninvalid-request = 'error'\nunused-index = 'off'\n");
    assert_eq!(requests(&project), ["UpdateItem Orders?"]);
    let report = project.check();
    assert_eq!((report.status, report.headlines()), (0, vec!["note[invalid-request]".to_owned()]));
    assert_contains(&report.words("invalid-request"), "no stack says which table");
}

#[test]
fn an_index_is_not_unused_while_anything_may_read_it() {
    let writer = || {
        stack().with(
            "src/app.js",
            "const db = new (require('aws-sdk').DynamoDB)();\nexports.handler = (Item) => db.put({ TableName: process.env.TABLE, Item });",
        )
    };
    assert_eq!(writer().check().severity("unused-index"), Some("note"));
    let doubts = [
        ("worker/main.rb", "require 'aws-sdk-dynamodb'\nclient.query(index_name: name)\n"),
        ("src/broken.py", "import boto3\nboto3.client('dynamodb').query(IndexName=((\n"),
        ("src/model.js", "import { Table } from 'dynamodb-onetable';\nnew Table({ indexes });\n"),
        (
            "src/other.py",
            "import boto3\ndef f(name, index):\n    boto3.client('dynamodb').query(TableName=name, IndexName=index, KeyConditionExpression=name)\n",
        ),
        (
            "src/sql.py",
            "import boto3\ndef f(s):\n    boto3.client('dynamodb').execute_statement(Statement=s)\n",
        ),
        ("src/orm.js", "orm.find().using('ByEmail');\n"),
    ];
    for (name, code) in doubts {
        let report = writer().with(name, code).check();
        assert_eq!((report.status, report.headlines()), (0, Vec::new()), "{name}");
    }
    let writes_only = writer().with("src/model.js", "import { Table } from 'dynamodb-onetable';\n");
    assert_eq!(writes_only.check().severity("unused-index"), Some("note"));
}

#[test]
fn a_named_code_file_brings_its_project_but_only_its_own_findings() {
    let project =
        typescript(WRONG_INDEX).with("other.json", crate::support::invalid_template()).committed();
    assert_eq!(project.check_with(&["src/app.ts"]).headlines(), ["error[invalid-request]"]);
    assert_eq!(
        stack().with("src/app.ts", "").committed().check_with(&["src/app.ts"]).headlines(),
        [""; 0]
    );
}

#[test]
fn a_cdk_app_is_bound_by_the_setting_that_its_bundles_get() {
    let function = serde_json::json!({ "Type": "AWS::Lambda::Function", "Properties": {
        "Handler": "index.handler", "Code": { "S3Key": "a.zip" }, "Environment": { "Variables": { "USERS": { "Ref": "Main" } } } } });
    let template = serde_json::json!({ "Resources": { "Main": Table::new("id").resource(), "Get": function } });
    let code = "import AWS from 'aws-sdk'; export const handler = (e) => new AWS.DynamoDB.DocumentClient().get({ TableName: process.env.USERS, Key: e, ProjectionExpression: 'name' });";
    let project = Project::new()
        .with(".gitignore", "cdk.out")
        .with("cdk.out/App.template.json", template.to_string())
        .with(&format!("cdk.out/asset.{}/index.js", "0".repeat(64)), code)
        .with("lambda/get-user.ts", code);
    let report = project.check_with(&[".", "cdk.out"]);
    assert_eq!(report.headlines(), ["error[invalid-request]"]);
    assert_eq!(crate::support::place(&report.findings()[0]), "lambda/get-user.ts:1");
}
