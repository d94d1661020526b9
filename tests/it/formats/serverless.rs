use crate::support::{Project, assert_contains, place};

const FRAGMENT: &str = "Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: NAME
      BillingMode: PAY_PER_REQUEST
      KeySchema: ${self:custom.key}
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
";

fn service(name: &str) -> Project {
    let service = "service: shop
provider: {name: aws, stage: \"${opt:stage, 'test'}\"}
params: {default: {size: small}, test: {colour: red}}
custom:
  key: [{AttributeName: id, KeyType: HASH}]
  names: {test: for-test}
  loop: ${self:custom.loop}
  data: ${file(./data.json)}
resources:
  - Outputs: {}
  - ${file(resources/table.yml)}
";
    Project::new()
        .with("serverless.yml", service)
        .with("resources/table.yml", FRAGMENT.replace("NAME", name))
        .with("data.json", r#"{"a": {"b": "deep"}}"#)
}

#[test]
fn variables_resolve_and_the_included_table_counts_once() {
    for (name, expected) in [
        ("${self:service}-${sls:stage}", "shop-test"),
        ("${self:custom.names.${self:provider.stage}}", "for-test"),
        ("${env:PATH, self:custom.missing, 'a,b'}", "a,b"),
        ("${opt:name, ${self:service}}", "shop"),
        ("t-${env:N, 5}", "t-5"),
        ("${file(data.json):a.b}-${self:custom.data.a.b}", "deep-deep"),
        ("${param:colour}-${param:size}", "red-small"),
        ("${env:PATH}", "null"),
        ("${ssm:/name, 'fallback'}", "null"),
        ("${self:custom.loop}", "null"),
        ("${file(config.js):name}", "null"),
        ("!Sub '${AWS::StackName}-${self:service}'", "null"),
    ] {
        assert_eq!(service(name).table_fields("/name", &[]), [expected], "{name}");
    }
}

#[test]
fn a_fault_is_reported_in_the_file_that_holds_it() {
    assert_eq!(place(service("x").check().of("invalid-table").unwrap()), "resources/table.yml:5");
    assert_contains(&service("[").check().problems(), "resources/table.yml:");
}
