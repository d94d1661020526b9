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
