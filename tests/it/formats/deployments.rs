//! What a stack gives its functions: tables through settings, grants and streams.

use serde_json::{Value, json};

use crate::support::Project;

const TABLES: &str = "
  A: {Type: AWS::Serverless::SimpleTable, Properties: {TableName: !Sub '${Env}-a'}}
  B: {Type: AWS::Serverless::SimpleTable, Properties: {TableName: plain}}";

fn functions(project: &Project) -> Vec<Value> {
    let run = project.run(&["tables", "--format", "json"]);
    run.json()["functions"].as_array().unwrap().clone()
}

/// A template with the two tables, a function with some properties, and other resources.
fn template(properties: &str, others: &str) -> Project {
    let template = format!(
        "Parameters: {{Env: {{Type: String}}, Stored: {{Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/table}}}}
Conditions: {{Prod: !Equals [!Ref Env, prod]}}
Resources:{TABLES}
  F: {{Type: AWS::Serverless::Function, Properties: {{Handler: app.run, {properties}}}}}
  {others}"
    );
    Project::new().with("app/t.yaml", template)
}

/// Each grant as `Effect actions on resources`, and whether those are all.
fn grants(function: &Value) -> (Vec<String>, bool) {
    let words = |list: &Value| {
        let words = list.as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        words.collect::<Vec<_>>().join(" ").replace("dynamodb:", "")
    };
    let line = |it: &Value| {
        let condition = if it["has_condition"] == true { " if" } else { "" };
        let effect = it["effect"].as_str().unwrap();
        format!("{effect} {} on {}{condition}", words(&it["actions"]), words(&it["resources"]))
    };
    let lines = function["grants"].as_array().unwrap().iter().map(line);
    (lines.collect(), function["grants_are_complete"] == true)
}

#[test]
fn a_setting_leads_to_each_table_that_it_can_name() {
    let shared = "Resources:
  C: {Type: AWS::Serverless::SimpleTable}
  P: {Type: AWS::SSM::Parameter, Properties: {Name: /shop/table, Value: !Ref C}}
Outputs:
  Arn: {Value: !GetAtt C.Arn, Export: {Name: !Sub '${AWS::StackName}-SharedArn'}}";
    for (value, expected) in [
        ("!Ref A", json!(["${A}"])),
        ("!GetAtt A.Arn", json!(["${A.Arn}"])),
        ("!If [Prod, !Ref A, !Ref B]", json!(["${A}", "${B}"])),
        ("!Join ['-', [!Ref Env, a]]", json!(["${A}"])),
        ("plain", json!(["${B}"])),
        (
            "!Sub 'arn:aws:dynamodb:${AWS::Region}:1:table/${B}/index/X'",
            json!(["${B.Arn}/index/X"]),
        ),
        ("!Ref Stored", json!(["${C}"])),
        ("'{{resolve:ssm:/shop/table:3}}'", json!(["${C}"])),
        ("!ImportValue {'Fn::Sub': '${Env}-SharedArn'}", json!(["${C.Arn}"])),
        ("!Select [1, !Split ['/', !ImportValue data-SharedArn]]", json!(["${C}"])),
        ("!ImportValue data-OtherArn", Value::Null),
        ("!Sub '${Env}-b'", Value::Null),
    ] {
        let project = template(&format!("Environment: {{Variables: {{T: {value}}}}}"), "");
        let project = project.with("data/t.yaml", shared);
        assert_eq!(functions(&project)[0]["settings"]["T"], expected, "{value}");
    }
}

#[test]
fn a_table_goes_out_of_one_nested_stack_and_into_another() {
    let data =
        "Resources: {C: {Type: AWS::Serverless::SimpleTable}}\nOutputs: {Name: {Value: !Ref C}}";
    let api = "Parameters: {Table: {Type: String}}
Resources:
  F: {Type: AWS::Serverless::Function, Properties: {Environment: {Variables: {T: !Ref Table}}}}";
    for (url, path) in [
        ("data.yaml", "data.yaml"),
        ("!Sub 'https://${Bucket}.s3.amazonaws.com/v1/data.yaml'", "templates/data.yaml"),
        ("https://bucket.s3.amazonaws.com/data.yaml", "far/away/data.yaml"),
    ] {
        let root = format!(
            "Resources:
  Data: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {url}}}}}
  Api:
    Type: AWS::Serverless::Application
    Properties: {{Location: api.yaml, Parameters: {{Table: !GetAtt Data.Outputs.Name}}}}"
        );
        let project = Project::new().with("root.yaml", root).with(path, data).with("api.yaml", api);
        let [function] = &functions(&project)[..] else { panic!("{url}") };
        assert_eq!(
            (&function["id"], &function["settings"]),
            (&json!("Api/F"), &json!({ "T": ["${C}"] }))
        );
        assert_eq!(project.table_fields("/id", &[]), ["C"]);
    }
}

#[test]
fn a_role_has_what_all_of_its_policies_grant() {
    let document = "{Statement: {Effect: Deny, Action: 'dynamodb:Scan', Resource: !GetAtt B.Arn, Condition: {Bool: {k: v}}}}";
    let denied = "Deny Scan on ${B.Arn} if";
    let role = "R: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {}}}";
    let attached = |id| {
        format!(
            "P: {{Type: AWS::IAM::Policy, Properties: {{Roles: [!Ref {id}], PolicyDocument: {document}}}}}"
        )
    };
    let connector = "C: {Type: AWS::Serverless::Connector, Properties: {Source: {Id: F}, Destination: {Id: A}, Permissions: [Read]}}";
    for (properties, others, expected, is_complete) in [
        ("", "", "", true),
        (
            "Policies: [{DynamoDBWritePolicy: {TableName: !Ref A}}, {SQSPollerPolicy: {QueueName: q}}]",
            "",
            "Allow PutItem UpdateItem BatchWriteItem on ${A.Arn} ${A.Arn}/index/*",
            true,
        ),
        (&format!("Policies: {document}"), "", denied, true),
        ("Policies: AmazonDynamoDBFullAccess", "", "Allow * on *", true),
        ("Policies: ['arn:aws:iam::1:policy/Ours']", "", "", false),
        ("Policies: [!If [Prod, {Statement: []}, !Ref AWS::NoValue]]", "", "", false),
        ("", &attached("FRole"), denied, true),
        ("Role: !GetAtt R.Arn", &format!("{role}\n  {}", attached("R")), denied, true),
        (
            "Role: !GetAtt R.Arn",
            &format!("{role}\nOutputs: {{O: {{Value: !Ref R, Export: {{Name: r}}}}}}"),
            "",
            false,
        ),
        ("Role: !ImportValue role", "", "", false),
        (
            "",
            connector,
            "Allow GetItem Query Scan BatchGetItem ConditionCheckItem PartiQLSelect on ${A.Arn} ${A.Arn}/index/*",
            true,
        ),
    ] {
        let (lines, complete) = grants(&functions(&template(properties, others))[0]);
        assert_eq!(
            (lines.concat().as_str(), complete),
            (expected, is_complete),
            "{properties} {others}"
        );
    }
}

#[test]
fn streams_come_from_events_and_from_mappings() {
    let project = template(
        "Events: {E: {Type: DynamoDB, Properties: {Stream: !GetAtt A.StreamArn}}}",
        "M: {Type: AWS::Lambda::EventSourceMapping, Properties: {FunctionName: !Ref F, EventSourceArn: !GetAtt S.StreamArn, FilterCriteria: {}}}
  S: {Type: AWS::DynamoDB::Table, Properties: {StreamSpecification: {StreamViewType: KEYS_ONLY}, ResourcePolicy: {}}}",
    );
    let function = &functions(&project)[0];
    let streams = function["streams"].as_array().unwrap().iter();
    let streams: Vec<_> =
        streams.map(|it| format!("{} {}", it["stream"], it["has_filter"])).collect();
    assert_eq!(streams, ["\"${A.StreamArn}\" false", "\"${S.StreamArn}\" true"]);
    assert_eq!(project.table_fields("/stream", &[]), ["null", "null", "KEYS_ONLY"]);
    assert_eq!(project.table_fields("/has_resource_policy", &[]), ["false", "false", "true"]);
}

#[test]
fn a_service_shares_a_role_among_functions_that_have_none() {
    let service = "service: shop
provider:
  runtime: nodejs22.x
  environment: {T: '${opt:prefix}-a', KEY: secret}
  iam: {role: {statements: [{Effect: Allow, Action: ['dynamodb:GetItem'], Resource: !GetAtt A.Arn}]}}
functions:
  shared: {handler: a.run, events: [{stream: {type: dynamodb, arn: !GetAtt A.StreamArn}}]}
  own: {handler: a.run, iamRoleStatements: [{Effect: Allow, Action: 'dynamodb:Scan', Resource: '*'}]}
  foreign: {handler: a.run, role: 'arn:aws:iam::1:role/r'}
resources:
  Resources:
    A: {Type: AWS::Serverless::SimpleTable, Properties: {TableName: '${opt:prefix}-a'}}";
    let functions = functions(&Project::new().with("serverless.yml", service));
    assert_eq!(functions[0]["settings"], json!({ "T": ["${A}"] }));
    assert_eq!(functions[0]["streams"][0]["stream"], "${A.StreamArn}");
    assert_eq!(functions[0]["runtime"], "nodejs22.x");
    assert_eq!(
        functions.iter().map(grants).collect::<Vec<_>>(),
        [
            (vec!["Allow GetItem on ${A.Arn}".to_owned()], true),
            (vec!["Allow Scan on *".to_owned()], true),
            (vec![], false)
        ]
    );
}
