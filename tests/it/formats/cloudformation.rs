use serde_json::json;

use crate::support::{Project, assert_contains, place};

fn template(sections: &str, properties: &str) -> Project {
    let table = format!(
        "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties: {{BillingMode: PAY_PER_REQUEST, {properties}}}\n"
    );
    Project::new().with("t.yaml", format!("{sections}\n{table}"))
}

#[test]
fn functions_resolve_in_either_form() {
    let sections = "Parameters:
  Stage: {Type: String, Default: dev}
  Names: {Type: CommaDelimitedList, Default: 'a, b'}
  Open: {Type: String}
  Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /path}
Mappings: {Keys: {dev: {Hash: devId}}}
Conditions:
  IsDev: !Equals [!Ref Stage, dev]
  Both: !And [!Condition IsDev, !Not [{Condition: IsDev}]]
  Loop: !Not [!Condition Loop]";
    for (expression, expected) in [
        ("!Ref Stage", "dev"),
        ("{Ref: Stage}", "dev"),
        ("!Sub '${Stage}-${Stage}'", "dev-dev"),
        ("{'Fn::Sub': ['${A}_${Stage}', {A: !Select [1, !Ref Names]}]}", "b_dev"),
        ("!Join ['.', [x, !Ref 'AWS::NoValue', !Select ['0', !Split ['|', 'y|z']]]]", "x.y"),
        ("!FindInMap [Keys, !Ref Stage, Hash]", "devId"),
        ("!FindInMap [Keys, prod, Hash, {DefaultValue: other}]", "other"),
        ("!If [IsDev, yes1, no1]", "yes1"),
        ("!If [Both, yes1, no1]", "no1"),
        ("!If [Loop, yes1, no1]", "null"),
        ("!Ref Open", "null"),
        ("!Ref Stored", "null"),
        ("!Sub '${AWS::Region}'", "null"),
        ("!GetAtt Other.Name", "null"),
    ] {
        assert_eq!(
            template(sections, &format!("TableName: {expression}")).table_fields("/name", &[]),
            [expected],
            "{expression}"
        );
    }
    let open = template(sections, "TableName: !Ref Open");
    assert_eq!(open.table_fields("/name", &["--parameter", "Open=a=b"]), ["a=b"]);
    assert_contains(
        &open.run(&["tables"]).stdout,
        "TableName, because parameter Open has no default",
    );
}

/// An index under one condition, and its attribute's definition under another.
fn conditional(parameter: &str, attribute_if: &str, index_if: &str) -> Project {
    let sections = format!(
        "Parameters: {{Stage: {parameter}}}\nConditions: {{A: {attribute_if}, B: {index_if}}}"
    );
    template(&sections, "KeySchema: [{AttributeName: id, KeyType: HASH}],
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}, !If [A, {AttributeName: x, AttributeType: S}, !Ref AWS::NoValue]],
      GlobalSecondaryIndexes: [!If [B, {IndexName: ByX, KeySchema: [{AttributeName: x, KeyType: HASH}], Projection: {ProjectionType: ALL}}, !Ref AWS::NoValue]]")
}

#[test]
fn an_open_condition_is_taken_both_ways_but_never_against_itself() {
    let (prod, not_dev) = ("!Equals [!Ref Stage, prod]", "!Not [!Equals [dev, {Ref: Stage}]]");
    assert_eq!(
        conditional("{Type: String}", prod, "{'Fn::Equals': [prod, {Ref: Stage}]}")
            .check()
            .headlines(),
        [""; 0]
    );
    assert_eq!(
        conditional("{Type: String, AllowedValues: [dev, prod]}", prod, not_dev)
            .check()
            .headlines(),
        [""; 0]
    );
    let three = conditional("{Type: String, AllowedValues: [dev, test, prod]}", prod, not_dev);
    assert_contains(
        &three.check().words("invalid-table"),
        "is not defined (when Stage is not \"prod\" and Stage is not \"dev\")",
    );
    assert_eq!(three.check_with(&["--parameter", "Stage=prod"]).headlines(), [""; 0]);
}

#[test]
fn a_table_exists_unless_its_condition_is_settled_false() {
    let resources: String = ["Never", "Perhaps"]
        .map(|it| format!("  {it}: {{Type: AWS::Serverless::SimpleTable, Condition: {it}}}\n"))
        .concat();
    let conditions =
        "Conditions: {Never: !Equals [a, b], Perhaps: !Equals [!Ref 'AWS::Region', us-east-1]}";
    assert_eq!(
        Project::new()
            .with("t.yaml", format!("{conditions}\nResources:\n{resources}"))
            .table_fields("/id", &[]),
        ["Perhaps"]
    );
}

#[test]
fn loops_nest() {
    let template = "Resources:
  Fn::ForEach::Outer:
    - Kind
    - [a-1, b-2]
    - Fn::ForEach::Inner:
        - N
        - [x]
        - 'T&{Kind}${N}': {Type: AWS::Serverless::SimpleTable, Properties: {TableName: !Sub '${Kind}.${N}'}}";
    let project = Project::new().with("t.yaml", template);
    assert_eq!(
        [project.table_fields("/id", &[]), project.table_fields("/name", &[])],
        [["Ta1x", "Tb2x"], ["a-1.x", "b-2.x"]]
    );
}

#[test]
fn a_default_is_reported_where_it_was_written() {
    let project = template(
        "Parameters:\n  Key: {Type: String, Default: nope}",
        "KeySchema: [{AttributeName: !Ref Key, KeyType: HASH}]",
    );
    assert_eq!(place(project.check().of("invalid-table").unwrap()), "t.yaml:2");
}

#[test]
fn other_resource_types_and_their_settings() {
    let template = "Resources:
  Amplify:
    Type: Custom::AmplifyDynamoDBTable
    Metadata: {'aws:cdk:path': App/Todo/Default}
    Properties: {billingMode: PAY_PER_REQUEST, keySchema: [{attributeName: id, keyType: HASH}]}
  Scaled:
    Type: AWS::Serverless::SimpleTable
    Properties:
      PrimaryKey: {Name: n, Type: Number}
      ProvisionedThroughput: {ReadCapacityUnits: '5', WriteCapacityUnits: 5}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties: {MaxCapacity: 90, ResourceId: !Sub 'table/${Scaled}', ScalableDimension: 'dynamodb:table:WriteCapacityUnits'}";
    let project = Project::new().with("t.yaml", template);
    assert_contains(&project.check().words("invalid-table"), "(CDK construct App/Todo/Default)");
    let scaled = &project.tables(&[])[1];
    assert_eq!(scaled["attributes"], json!([{ "name": "n", "type": "N" }]));
    assert_eq!(
        (&scaled["capacity"]["provisioned"]["read"], &scaled["capacity"]["autoscaling_maximum"]),
        (&json!(5.0), &json!({ "read": null, "write": 90.0 }))
    );
}
