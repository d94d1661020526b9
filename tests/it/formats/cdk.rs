//! CDK source. `tests/cdk/differential.py` compares far more of it with the real CDK.

use crate::support::{Project, assert_contains};

const KEY: &str = "partitionKey: { name: 'id', type: db.AttributeType.STRING }";

fn app(body: &str) -> String {
    format!(
        "import {{ App, Stack, aws_dynamodb as db, aws_lambda as lambda }} from 'aws-cdk-lib';
         import {{ Construct }} from 'constructs';
         const stack = new Stack(new App(), 'Shop');
         {body}"
    )
}

fn table(scope: &str) -> String {
    format!("const table = new db.Table({scope}, 'Orders', {{ {KEY} }});")
}

fn after_change(body: &str) -> Vec<String> {
    let project = Project::new().with("app.ts", app(&table("stack"))).committed();
    project.write("app.ts", app(body));
    project.check_with(&["--base", "HEAD"]).headlines()
}

#[test]
fn a_moved_table_is_replaced_only_if_its_path_is_known() {
    let moved = |id: &str| table(&format!("new Construct(stack, {id})"));
    assert_eq!(after_change(&moved("'Data'")), ["error[table-replacement]"]);
    assert_eq!(after_change(&moved("'Default'")), [""; 0]);
    assert_eq!(after_change(&moved("process.env.ID")), ["warning[unchecked-table]"]);
}

#[test]
fn an_index_is_missing_only_if_the_table_was_followed_to_its_end() {
    let handler = "import boto3, os
def main(event, context):
    table = boto3.resource('dynamodb').Table(os.environ['NAME'])
    return table.query(IndexName='ByEmail', KeyConditionExpression='email = :e',
                       ExpressionAttributeValues={':e': event['e']})
";
    let function = "const reader = new lambda.Function(stack, 'Reader', {
        code: lambda.Code.fromAsset('src'), handler: 'read.main', environment: { NAME: table.tableName } });
        table.grantReadData(reader);";
    let check = |more: &str| {
        let source = app(&format!("{}{function}{more}", table("stack")));
        Project::new().with("app.ts", source).with("src/read.py", handler).check()
    };
    assert_contains(&check("").words("invalid-request"), "ByEmail");
    assert_eq!(check("require('tuner').tune(table);").severity("invalid-request"), None);
}

fn function(more: &str) -> String {
    format!(
        "const reader = new lambda.Function(stack, 'Reader', {{
           code: lambda.Code.fromAsset('src'), handler: 'read.main', {more} }});"
    )
}

fn functions(project: &Project) -> serde_json::Value {
    project.run(&["tables", "--format", "json"]).json()["functions"].clone()
}

#[test]
fn tables_whose_ids_are_unknown_are_told_apart() {
    let body = format!(
        "new db.Table(stack, process.env.A, {{ {KEY} }});
         const users = new db.Table(stack, process.env.B, {{ {} }}); {}",
        KEY.replace("'id'", "'email'"),
        function("environment: { NAME: users.tableName }")
    );
    let handler = "import boto3, os
def main(event, context):
    return boto3.resource('dynamodb').Table(os.environ['NAME'].strip()).get_item(Key={'KEY': event['e']})
";
    let check = |key| {
        let project = Project::new().with("app.ts", app(&body));
        project.with("src/read.py", handler.replace("KEY", key)).check()
    };
    assert_eq!(check("email").severity("invalid-request"), None);
    assert_eq!(check("id").severity("invalid-request"), Some("error"));
}

#[test]
fn a_grant_allows_only_its_own_actions() {
    let handler = "import boto3, os
def main(event, context):
    boto3.resource('dynamodb').Table(os.environ['NAME']).put_item(Item={'id': event['id']})
";
    let check = |grant: &str| {
        let reader = function("environment: { NAME: table.tableName }");
        let source = app(&format!("{}{reader}table.{grant};", table("stack")));
        Project::new().with("app.ts", source).with("src/read.py", handler).check()
    };
    for (grant, severity) in [
        ("grantReadData(reader)", Some("error")),
        ("grant(reader, 'dynamodb:UpdateItem')", Some("error")),
        ("grant(reader, 'dynamodb:PutItem')", None),
        ("grantReadWriteData(reader)", None),
        ("grantReadData(reader); require('more').allow(reader)", None),
    ] {
        assert_eq!(check(grant).severity("missing-permission"), severity, "{grant}");
    }
}

#[test]
fn a_stream_source_gives_its_handler_the_images_of_the_view() {
    let handler = "def main(event, context):
    for record in event['Records']:
        if record['eventName'] == 'MODIFY':
            print(record['dynamodb']['OldImage']['id'])
";
    let check = |view: &str| {
        let source = app(&format!(
            "const {{ DynamoEventSource }} = require('aws-cdk-lib/aws-lambda-event-sources');
             const table = new db.Table(stack, 'Orders', {{ {KEY}, stream: db.StreamViewType.{view} }});
             {} reader.addEventSource(new DynamoEventSource(table, {{}}));",
            function("")
        ));
        Project::new().with("app.ts", source).with("src/read.py", handler).check()
    };
    assert_eq!(check("NEW_IMAGE").severity("missing-stream-image"), Some("warning"));
    assert_eq!(check("NEW_AND_OLD_IMAGES").severity("missing-stream-image"), None);
}

#[test]
fn source_and_its_synthesized_template_are_one_table() {
    // The id is the one that the CDK gives to `Shop/Orders/Resource`.
    let template = r#"{"Resources": {"OrdersA9B65338": {"Type": "AWS::DynamoDB::Table", "Properties": {
        "BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}]}}}}"#;
    for path in ["cdk.out/Shop.template.json", "snapshots/Shop.json"] {
        let project = Project::new().with("app.ts", app(&table("stack"))).with(path, template);
        assert_eq!(project.table_fields("/location/file", &[".", path]), ["app.ts"], "{path}");
    }
}

#[test]
fn a_table_that_no_run_makes_is_not_unchecked() {
    let feature = format!(
        "import * as db from 'aws-cdk-lib/aws-dynamodb';
         export const feature = (scope, given) => given ?? new db.Table(scope, 'Own', {{ {KEY} }});"
    );
    let source = app(&format!("{} require('./feature').feature(stack, table);", table("stack")));
    let project = Project::new().with("app.ts", source).with("feature.ts", feature);
    assert_eq!(project.check().headlines(), [""; 0]);
}

#[test]
fn a_stack_of_sst_is_one_however_many_configurations_list_it() {
    let stacks = "import { Api, Table, use } from 'sst/constructs';
        export function Data({ stack }) {
          return new Table(stack, 'notes', {
            fields: { id: 'string', owner: 'string' }, primaryIndex: { partitionKey: 'id' },
            globalIndexes: { byOwner: { partitionKey: 'owner', projection: 'keys_only' } } });
        }
        export function Web({ stack }) {
          new Api(stack, 'api', { defaults: { function: { bind: [use(Data)] } }, routes: { 'GET /': 'src/list.main' } });
        }";
    let config = |path: &str| {
        format!(
            "import {{ Data, Web }} from '{path}/stacks';
             export default {{ stacks(app) {{ app.stack(Data).stack(Web); }} }};"
        )
    };
    let handler = "import { DynamoDB } from 'aws-sdk';
        import { Table } from 'sst/node/table';
        export const main = (event) => new DynamoDB.DocumentClient()
          .get({ TableName: Table.notes.tableName, Key: { owner: event.owner } }).promise();";
    let project = Project::new()
        .with("stacks.ts", stacks)
        .with("sst.config.ts", config("."))
        .with("other/sst.config.ts", config(".."))
        .with("src/list.ts", handler);
    assert_eq!(project.table_fields("/indexes/0/projection", &[]), ["KEYS_ONLY"]);
    assert_eq!(functions(&project).as_array().map(Vec::len), Some(1));
    assert_eq!(project.check().severity("invalid-request"), Some("error"));
}

const GO_APP: &str = r#"package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	db "github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"
)

func main() {
	stack := awscdk.NewStack(awscdk.NewApp(nil), jsii.String("Shop"), nil)
	key := func(name string) *db.Attribute { return &db.Attribute{Name: &name, Type: db.AttributeType_STRING} }
	table := db.NewTable(stack, jsii.String("Orders"), &db.TableProps{PartitionKey: key("id")})
	table.AddGlobalSecondaryIndex(&db.GlobalSecondaryIndexProps{IndexName: jsii.String("ByEmail"), PartitionKey: key("email")})
	function := awslambda.NewFunction(stack, jsii.String("Api"), &awslambda.FunctionProps{
		Runtime:     awslambda.Runtime_PYTHON_3_12(),
		Code:        awslambda.Code_FromAsset(jsii.String("src"), nil),
		Handler:     jsii.String("app.main"),
		Environment: &map[string]*string{"NAME": table.TableName()},
	})
	table.GrantReadData(function)
}
"#;

const JAVA_APP: &str = r#"
import java.util.Map;
import software.amazon.awscdk.*;
import software.amazon.awscdk.services.dynamodb.*;
import software.amazon.awscdk.services.lambda.Code;
import software.amazon.awscdk.services.lambda.Function;
import software.amazon.awscdk.services.lambda.FunctionProps;
import software.amazon.awscdk.services.lambda.Runtime;

public class Shop extends Stack {
    static Attribute key(String name) { return Attribute.builder().name(name).type(AttributeType.STRING).build(); }

    Shop(App app) {
        super(app, "Shop");
        Table table = Table.Builder.create(this, "Orders").partitionKey(key("id")).build();
        table.addGlobalSecondaryIndex(GlobalSecondaryIndexProps.builder().indexName("ByEmail").partitionKey(key("email")).build());
        table.grantReadData(new Function(this, "Api", FunctionProps.builder()
            .runtime(Runtime.PYTHON_3_12).code(Code.fromAsset("src")).handler("app.main")
            .environment(Map.of("NAME", table.getTableName())).build()));
    }

    public static void main(String[] arguments) { new Shop(new App()); }
}
"#;

#[test]
fn go_and_java_give_the_tables_settings_and_grants() {
    let handler = "import boto3, os
def main(event, context):
    table = boto3.resource('dynamodb').Table(os.environ['NAME'])
    table.query(IndexName='ByEmail', KeyConditionExpression='email = :e', ExpressionAttributeValues={':e': event['e']})
    table.delete_item(Key={'id': event['id']})
";
    for (name, source) in [("main.go", GO_APP), ("Shop.java", JAVA_APP)] {
        let project = Project::new().with(name, source).with("src/app.py", handler);
        let check =
            project.check_with(&["--rule", "missing-permission", "--rule", "invalid-request"]);
        assert_eq!(check.headlines(), ["error[missing-permission]"], "{name}");
    }
}
