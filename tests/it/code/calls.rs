//! The ways in which a call can be written.

use super::{TEMPLATE, python, requests, stack, typescript};
use crate::support::Project;

#[test]
fn javascript_clients() {
    let cases = [
        ("const AWS = require('aws-sdk'); const db = new AWS.DynamoDB.DocumentClient();
          exports.handler = (e, c, done) => db.get({ TableName: process.env.TABLE, Key: { PK: e.a, SK: e.b } }, done);", "GetItem Orders"),
        ("const { DynamoDB } = require('aws-sdk');
          module.exports = { handler: async e => new DynamoDB().putItem({ TableName: process.env.TABLE, Item: e }).promise() };", "PutItem Orders"),
        ("import { DynamoDBClient, ScanCommand as All } from '@aws-sdk/client-dynamodb';
          const { TABLE } = process.env;
          export async function handler() { const command = new All({ TableName: TABLE }); await new DynamoDBClient().send(command); }", "Scan Orders"),
        ("import * as lib from '@aws-sdk/lib-dynamodb';
          export async function handler(e) { for await (const page of lib.paginateScan({ client: e }, { TableName: process.env.TABLE, IndexName: 'ByEmail' })) {} }", "Scan Orders ByEmail"),
    ];
    for (code, expected) in cases {
        assert_eq!(requests(&stack().with("src/app.js", code)), [expected], "{code}");
    }
}

#[test]
fn python_clients() {
    let cases = [
        ("table.get_item(Key={'PK': event['a'], 'SK': 'x'})", "GetItem Orders"),
        ("client.delete_item(TableName=os.getenv('TABLE'), Key=event)", "DeleteItem Orders"),
        (
            "with table.batch_writer() as batch:\n    batch.put_item(Item=event)",
            "BatchWriteItem Orders",
        ),
        ("list(client.get_paginator('scan').paginate(TableName=table.name))", "Scan Orders"),
        (
            "options = dict(FilterExpression=Attr('a').gt(1))\noptions['IndexName'] = 'By' + 'Email'\ntable.scan(**options)",
            "Scan Orders ByEmail",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(requests(&python(body)), ["Query Orders ByEmail", expected], "{body}");
    }
}

#[test]
fn look_alikes_are_no_calls() {
    let body = "await s3.get({ Bucket: 'b', Key: 'k' }); await pool.query('select 1'); cache.delete(event.id); await glue.getTable({ DatabaseName: 'd', TableName });";
    assert_eq!(requests(&typescript(body)), [""; 0]);
}

#[test]
fn values_are_followed_across_files() {
    let project = stack()
        .with("src/names.ts", "export enum Index { Email = 'ByEmail' }\nexport const config = { get table() { return process.env.TABLE; } };")
        .with("src/store.ts", "import { QueryCommand } from '@aws-sdk/lib-dynamodb';
            import { config } from './names';
            export class Store { constructor(private db: any, private name = config.table) {}
              find(extra: object) { return this.db.send(new QueryCommand({ TableName: this.name, ...extra })); } }")
        .with("src/app.ts", "import { Store } from './store.js'; import { Index } from './names';
            export const handler = async (e) => { const store = new Store(e.db);
              await store.find({ IndexName: Index.Email }); await store.find({}); };");
    assert_eq!(requests(&project), ["Query Orders", "Query Orders ByEmail"]);
}

#[test]
fn electrodb_entities() {
    let code = "import { Entity } from 'electrodb';
        const User = new Entity({ model: { entity: 'user', version: '1', service: 'shop' },
          attributes: { id: { type: 'string' }, mail: { type: 'string' } },
          indexes: { user: { pk: { field: 'PK', composite: ['id'] }, sk: { field: 'SK', composite: [] } },
                     byMail: { index: 'ByEmail', pk: { field: 'email', composite: ['mail'] } } } }, { table: process.env.TABLE });
        export const handler = async (e) => { await User.create(e).go();
          await User.query.byMail({ mail: e.mail }).go(); };";
    assert_eq!(
        requests(&stack().with("src/app.ts", code)),
        ["PutItem Orders", "Query Orders ByEmail"]
    );
}

#[test]
fn resolvers_and_state_machines() {
    let resources = r#"
  Source:
    Type: AWS::AppSync::DataSource
    Properties: {Type: AMAZON_DYNAMODB, DynamoDBConfig: {TableName: !Ref Orders}}
  Find:
    Type: AWS::AppSync::Resolver
    Properties:
      DataSourceName: !GetAtt Source.Name
      RequestMappingTemplate: |
        { "version": "2018-05-29", "operation": "Query", "index": "ByEmail",
          "query": { "expression": "email = :e", "expressionValues": { ":e": $util.dynamodb.toDynamoDBJson($ctx.args.email) } } }
  Remove:
    Type: AWS::AppSync::Resolver
    Properties:
      DataSourceName: !GetAtt Source.Name
      Code: |
        import { remove } from '@aws-appsync/utils/dynamodb';
        export const request = (ctx) => remove({ key: { PK: ctx.args.a, SK: ctx.args.b } });
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties: {DefinitionUri: flow.asl.json, DefinitionSubstitutions: {Name: !Ref Orders}}
"#;
    let flow = r#"{"States": {"Save": {"Type": "Task", "Resource": "arn:aws:states:::dynamodb:putItem",
        "Parameters": {"TableName": "${Name}", "Item": {"PK": {"S.$": "$.id"}, "SK": {"S": "A"}}}}}}"#;
    let project = Project::new()
        .with("template.yaml", TEMPLATE.to_owned() + resources)
        .with("flow.asl.json", flow);
    assert_eq!(requests(&project), ["PutItem Orders", "Query Orders ByEmail", "DeleteItem Orders"]);
}

#[test]
fn tests_and_others_code_are_left_out() {
    let code = "new (require('aws-sdk').DynamoDB)().scan({ TableName: 'x' });\n";
    let project =
        ["src/app.test.js", "tests/a.js", "dist/a.js", "vendor/a.js", "node_modules/a/a.js"]
            .iter()
            .fold(stack(), |project, name| project.with(name, code));
    assert_eq!(requests(&project.with("src/bundle.js", code.trim().repeat(200))), [""; 0]);
}

#[test]
fn recursion_and_growth_are_bounded() {
    let doubling: String = (0..60)
        .map(|n| format!("const f{} = (s) => f{n}(s + s) + f{n}([s, s]);\n", n + 1))
        .collect();
    let body = format!(
        "await db.send(new ScanCommand({{ TableName }}));\nconst again = (x) => again(again(x));\nconst f0 = (s) => s;\n{doubling}again(1); f60('a');"
    );
    assert!(requests(&typescript(&body)).contains(&"Scan Orders".to_owned()));
}
