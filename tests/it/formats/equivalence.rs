//! One table, written in every format, gives the same model and the same findings.

use heck::{ToLowerCamelCase, ToSnakeCase};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Project, Table, seeded, text};

const ATTRIBUTES: [&str; 7] =
    ["id", "status", "createdAt", "updatedAt", "score:N", "owner", "blob:B"];

fn any_table() -> impl Strategy<Value = Table> {
    let key = || {
        prop::sample::subsequence(&ATTRIBUTES[..], 1..=2)
            .prop_shuffle()
            .prop_map(|names| names.join(" "))
    };
    let projection = prop::sample::select(&["ALL", "ALL", "KEYS_ONLY", "title body"][..]);
    let index = (key(), projection, prop::bool::weighted(0.25));
    (key(), prop::collection::vec(index, 0..8)).prop_map(|(key, indexes)| {
        let table = Table::new(&key).set("/TableName", json!("orders"));
        indexes.iter().enumerate().fold(table, |table, (n, (index_key, projection, is_local))| {
            match is_local {
                true => table.lsi(
                    &format!("lsi{n}"),
                    &format!("{} local{n}", key.split(' ').next().unwrap()),
                    projection,
                ),
                false => table.gsi(&format!("gsi{n}"), index_key, projection),
            }
        })
    })
}

fn list<'a>(value: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    value[name].as_array().into_iter().flatten()
}

fn respelt(value: &Value, spell: fn(&str) -> String) -> Value {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, value)| (spell(name), respelt(value, spell))).collect()
        }
        Value::Array(items) => items.iter().map(|item| respelt(item, spell)).collect(),
        other => other.clone(),
    }
}

fn terraform_arguments(table: &Value, uses_key_schema: bool) -> Value {
    let key = |it: &Value, at: usize| it["KeySchema"][at]["AttributeName"].clone();
    let index = |it: &Value| json!({ "name": it["IndexName"], "range_key": key(it, 1), "projection_type": it["Projection"]["ProjectionType"], "non_key_attributes": it["Projection"]["NonKeyAttributes"] });
    let global = |it: &Value| {
        let mut index = index(it);
        if uses_key_schema {
            (index["key_schema"], index["range_key"]) =
                (respelt(&it["KeySchema"], str::to_snake_case), Value::Null);
        } else {
            index["hash_key"] = key(it, 0);
        }
        index
    };
    json!({
        "name": table["TableName"],
        "billing_mode": table["BillingMode"],
        "hash_key": key(table, 0),
        "range_key": key(table, 1),
        "attribute": list(table, "AttributeDefinitions").map(|it| json!({ "name": it["AttributeName"], "type": it["AttributeType"] })).collect::<Value>(),
        "global_secondary_index": list(table, "GlobalSecondaryIndexes").map(global).collect::<Value>(),
        "local_secondary_index": list(table, "LocalSecondaryIndexes").map(index).collect::<Value>(),
    })
}

/// JSON values are HCL too. With `blocks`, each object in a list becomes a block.
fn hcl_body(arguments: &Value, blocks: bool) -> String {
    let line = |(name, value): (&String, &Value)| match value
        .as_array()
        .filter(|items| blocks && items.iter().all(Value::is_object))
    {
        Some(items) => {
            items.iter().map(|item| format!("{name} {{\n{}}}\n", hcl_body(item, true))).collect()
        }
        None => format!("{name} = {value}\n"),
    };
    arguments.as_object().unwrap().iter().map(line).collect()
}

fn workbench(table: &Value) -> Value {
    let key = |it: &Value| -> Value {
        let definition = |element: &Value| {
            list(table, "AttributeDefinitions")
                .find(|it| it["AttributeName"] == element["AttributeName"])
                .cloned()
        };
        ["PartitionKey", "SortKey"]
            .into_iter()
            .zip(list(it, "KeySchema").map(definition))
            .map(|(side, it)| (side, json!(it)))
            .collect()
    };
    let indexes = |name| {
        list(table, name).map(|it| json!({ "IndexName": it["IndexName"], "KeyAttributes": key(it), "Projection": it["Projection"] })).collect::<Value>()
    };
    json!({ "DataModel": [{
        "TableName": table["TableName"],
        "BillingMode": table["BillingMode"],
        "KeyAttributes": key(table),
        "GlobalSecondaryIndexes": indexes("GlobalSecondaryIndexes"),
        "LocalSecondaryIndexes": indexes("LocalSecondaryIndexes"),
    }] })
}

fn every_format(table: &Table) -> Vec<(&'static str, String)> {
    let properties = &table.0;
    let resource = |kind: &str, properties: &Value| json!({ "Resources": { "Main": { "Type": kind, "Properties": properties } } });
    let arguments = terraform_arguments(properties, false);
    let block = |kind: &str, body: String| format!("resource \"{kind}\" \"main\" {{\n{body}}}\n");
    let instance = json!({ "address": "aws_dynamodb_table.main", "mode": "managed", "type": "aws_dynamodb_table", "name": "main", "values": arguments, "instances": [{ "attributes": arguments }] });
    let module = json!({ "root_module": { "resources": [instance] } });
    let inputs = hcl_body(&arguments, false)
        .replace("attribute =", "attributes =")
        .replace("_index =", "_indexes =");
    let described = table
        .clone()
        .set("/BillingMode", Value::Null)
        .set("/BillingModeSummary", json!({ "BillingMode": "PAY_PER_REQUEST" }));
    let service = json!({ "service": "s", "provider": {}, "custom": { "table": properties }, "resources": resource("AWS::DynamoDB::Table", &json!("${self:custom.table}")) });
    vec![
        ("cloudformation.json", table.template()),
        (
            "cloudformation.yaml",
            format!(
                "Resources:\n  Main:\n    Type: AWS::DynamoDB::Table\n    Properties: {}",
                properties.to_string().replace('"', "").replace(':', ": ")
            ),
        ),
        ("global.json", resource("AWS::DynamoDB::GlobalTable", properties).to_string()),
        (
            "amplify.json",
            resource(
                "Custom::AmplifyDynamoDBTable",
                &respelt(properties, str::to_lower_camel_case),
            )
            .to_string(),
        ),
        ("serverless.yml", service.to_string()),
        ("create-table.json", properties.to_string()),
        ("describe-table.json", json!({ "Table": described.0 }).to_string()),
        ("workbench.json", workbench(properties).to_string()),
        ("hcl/main.tf", block("aws_dynamodb_table", hcl_body(&arguments, true))),
        (
            "key-schema/main.tofu",
            block("aws_dynamodb_table", hcl_body(&terraform_arguments(properties, true), true)),
        ),
        (
            "json/main.tf.json",
            json!({ "resource": { "aws_dynamodb_table": { "main": arguments } } }).to_string(),
        ),
        (
            "awscc/main.tf",
            block(
                "awscc_dynamodb_table",
                hcl_body(&respelt(properties, str::to_snake_case), false),
            ),
        ),
        (
            "registry/main.tf",
            format!(
                "module \"main\" {{\nsource = \"terraform-aws-modules/dynamodb-table/aws\"\n{inputs}}}\n"
            ),
        ),
        (
            "plan/plan.json",
            json!({ "terraform_version": "1.9.0", "planned_values": module }).to_string(),
        ),
        ("show/state.json", json!({ "terraform_version": "1.9.0", "values": module }).to_string()),
        (
            "state/terraform.tfstate",
            json!({ "terraform_version": "1.9.0", "resources": [instance] }).to_string(),
        ),
    ]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_format_gives_the_same_model_and_findings(table in any_table()) {
        let files = every_format(&table);
        let project = files.iter().fold(Project::new(), |project, (name, content)| project.with(name, content));
        let (tables, report) = (project.tables(&[]), project.check());
        prop_assert_eq!(tables.len(), files.len());
        let outcome = |file: &str| {
            let is_here = |it: &&Value| text(&it["location"]["file"]) == file;
            let table = tables.iter().find(is_here).unwrap();
            let mut attributes: Vec<_> = list(table, "attributes").map(Value::to_string).collect();
            attributes.sort();
            let model = ["name", "partition_key", "sort_key", "indexes", "billing_mode"].map(|field| table[field].to_string());
            // DescribeTable does not show a TTL, so the guess that rests on there being none is not made.
            let findings = report.findings().iter().filter(is_here).filter(|it| it["rule"] != "lsi-collection-limit" || file == "describe-table.json");
            let mut findings: Vec<_> = findings.map(|it| json!([it["rule"], it["severity"], it["index"], it["proof"]]).to_string()).collect();
            findings.sort();
            (model, attributes, findings)
        };
        let expected = outcome(files[0].0);
        prop_assert_eq!(&expected.0[1], &json!([table.0["KeySchema"][0]["AttributeName"]]).to_string());
        for (file, _) in &files[1..] {
            prop_assert_eq!(&outcome(file), &expected, "{}", file);
        }
    }
}
