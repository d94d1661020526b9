//! An example of each known difference, with the answer that AWS's documentation calls for. The
//! engine must give it. dynoxide must not, or the difference is no longer one to allow for.

use dynalint::engine;
use dynalint_oracle::endpoint::Endpoint;
use dynalint_oracle::known::DIFFERENCES;
use serde_json::{Value as Json, json};

struct Example {
    name: &'static str,
    /// Each goes to the table `sorted` unless it names another.
    requests: Vec<(&'static str, Json)>,
    /// A JSON pointer into the last reply, and what belongs there.
    pointer: &'static str,
    expected: Json,
}

fn key_schema(names: &[&str]) -> Json {
    let elements = names.iter().zip(["HASH", "RANGE"]);
    elements.map(|(name, role)| json!({"AttributeName": name, "KeyType": role})).collect()
}

fn strings(names: &[&str]) -> Json {
    names.iter().map(|name| json!({"AttributeName": name, "AttributeType": "S"})).collect()
}

fn index(name: &str, key: &[&str], projection: &str) -> Json {
    json!({"IndexName": name, "KeySchema": key_schema(key), "Projection": {"ProjectionType": projection}})
}

fn table(name: &str, key: &[&str], more: Json) -> (&'static str, Json) {
    let base = json!({
        "TableName": name,
        "KeySchema": key_schema(key),
        "AttributeDefinitions": strings(key),
        "BillingMode": "PAY_PER_REQUEST",
    });
    ("CreateTable", with(base, more))
}

fn with(mut base: Json, more: Json) -> Json {
    more.as_object().into_iter().flatten().for_each(|(name, member)| base[name] = member.clone());
    base
}

fn key(sort: &str) -> Json {
    json!({"pk": {"S": "p"}, "sk": {"S": sort}})
}

fn put(sort: &str, more: Json) -> (&'static str, Json) {
    ("PutItem", json!({"Item": with(key(sort), more), "ReturnConsumedCapacity": "INDEXES"}))
}

fn text(bytes: usize) -> Json {
    json!({"S": "x".repeat(bytes)})
}

fn query(more: Json) -> (&'static str, Json) {
    let base = json!({
        "KeyConditionExpression": "pk = :p",
        "ExpressionAttributeValues": {":p": {"S": "p"}},
        "ReturnConsumedCapacity": "INDEXES",
    });
    ("Query", with(base, more))
}

fn update(expression: &str, returned: &str, more: Json) -> (&'static str, Json) {
    (
        "UpdateItem",
        with(
            json!({"Key": key("a"), "UpdateExpression": expression, "ReturnValues": returned}),
            more,
        ),
    )
}

fn transact(operation: &'static str, kind: &str, action: Json) -> (&'static str, Json) {
    let action = with(json!({"TableName": "sorted", "Key": key("a")}), action);
    (operation, json!({"TransactItems": [{kind: action}], "ReturnItemCollectionMetrics": "SIZE"}))
}

fn answered(
    name: &'static str,
    requests: &[(&'static str, Json)],
    pointer: &'static str,
    expected: Json,
) -> Example {
    Example { name, requests: requests.to_vec(), pointer, expected }
}

fn refused(name: &'static str, request: (&'static str, Json)) -> Example {
    answered(
        name,
        &[request],
        "/__type",
        json!("com.amazonaws.dynamodb.v20120810#ValidationException"),
    )
}

/// They start from the item `a`, which is in every index of `sorted`.
fn examples() -> Vec<Example> {
    let values = |value| json!({"ExpressionAttributeValues": {":p": value}});
    let mut wide = index("wide", &["pk"], "INCLUDE");
    wide["Projection"]["NonKeyAttributes"] = (0..21).map(|n| format!("a{n}")).collect();
    let unprovisioned = json!({
        "BillingMode": "PROVISIONED",
        "ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1},
        "GlobalSecondaryIndexes": [index("gsi", &["pk"], "ALL")],
    });
    let new_index = json!({
        "AttributeDefinitions": strings(&["marks"]),
        "GlobalSecondaryIndexUpdates": [{"Create": index("new", &["marks"], "ALL")}],
    });
    let only = json!({"pk": {"S": "p"}});
    let large = |sort| put(sort, json!({"x": text(300_000)}));
    vec![
        refused(
            "gsi-unprojected",
            query(json!({"IndexName": "gsi", "ProjectionExpression": "seq"})),
        ),
        refused("empty-key-in-query", query(values(text(0)))),
        refused(
            "long-projection",
            table("other", &["pk"], json!({"GlobalSecondaryIndexes": [wide]})),
        ),
        refused("gsi-without-capacity", table("other", &["pk"], unprovisioned)),
        refused("lsi-item-size", put("b", json!({"m": text(1), "x": text(210_000)}))),
        refused(
            "late-checks",
            transact("TransactWriteItems", "Update", json!({"UpdateExpression": "REMOVE sk"})),
        ),
        answered(
            "lsi-scan-capacity",
            &[("Scan", json!({"IndexName": "lsi", "ReturnConsumedCapacity": "INDEXES"}))],
            "/ConsumedCapacity/LocalSecondaryIndexes/lsi/CapacityUnits",
            json!(0.5),
        ),
        answered(
            "lsi-fetch",
            &[query(json!({"IndexName": "lsi", "ProjectionExpression": "marks"}))],
            "/Items/0/marks/NS",
            json!(["1.5"]),
        ),
        answered(
            "start-key-without-sort-key",
            &[
                table("other", &["pk"], json!({})),
                ("PutItem", json!({"TableName": "other", "Item": only})),
                query(json!({"TableName": "other", "ExclusiveStartKey": only})),
            ],
            "/Count",
            json!(0),
        ),
        answered(
            "page-edge",
            &[large("b"), large("c"), large("d"), large("e"), query(json!({}))],
            "/Count",
            json!(5),
        ),
        answered(
            "updated-list-element",
            &[update("REMOVE seq[1]", "UPDATED_OLD", json!({}))],
            "/Attributes/seq/L",
            json!([text(2)]),
        ),
        answered(
            "old-item-of-upsert",
            &[update("REMOVE x", "ALL_OLD", json!({"Key": key("b")}))],
            "/Attributes",
            Json::Null,
        ),
        answered(
            "transaction-projection",
            &[transact("TransactGetItems", "Get", json!({"ProjectionExpression": "l"}))],
            "/Responses/0/Item",
            json!({"l": text(1)}),
        ),
        answered(
            "transaction-collection-sizes",
            &[transact("TransactWriteItems", "Delete", json!({}))],
            "/ItemCollectionMetrics/sorted/0/ItemCollectionKey",
            only.clone(),
        ),
        answered(
            "set-member-spelling",
            &[update("DELETE marks :p", "ALL_NEW", values(json!({"NS": ["1.50"]})))],
            "/Attributes/marks",
            Json::Null,
        ),
        answered(
            "backfill-violation",
            &[
                put("b", json!({"marks": {"N": "1"}})),
                ("UpdateTable", new_index),
                ("Scan", json!({"IndexName": "new"})),
            ],
            "/Count",
            json!(0),
        ),
        // Not measured on AWS. With 3 bytes for the number, the item takes 1,025.
        answered(
            "number-size",
            &[put("b", json!({"n": {"N": "110"}, "x": text(1014)}))],
            "/ConsumedCapacity/Table/CapacityUnits",
            json!(2.0),
        ),
    ]
}

fn run(endpoint: &mut dyn Endpoint, example: &Example) -> Json {
    let indexes = json!({
        "AttributeDefinitions": strings(&["pk", "sk", "l", "m"]),
        "GlobalSecondaryIndexes": [index("gsi", &["pk"], "KEYS_ONLY")],
        "LocalSecondaryIndexes": [index("lsi", &["pk", "l"], "KEYS_ONLY"), index("all", &["pk", "m"], "ALL")],
    });
    let item = json!({"l": text(1), "m": text(1), "seq": {"L": [text(1), text(2)]}, "marks": {"NS": ["1.5"]}});
    let mut reply = Ok(Json::Null);
    for (operation, request) in
        [table("sorted", &["pk", "sk"], indexes), put("a", item)].iter().chain(&example.requests)
    {
        assert!(reply.is_ok(), "{}: {reply:?}", example.name);
        reply = endpoint.call(operation, &with(json!({"TableName": "sorted"}), request.clone()));
    }
    reply.unwrap_or_else(|body| body).pointer(example.pointer).cloned().unwrap_or_default()
}

#[test]
fn the_engine_follows_aws_and_dynoxide_does_not() {
    for example in examples() {
        let Example { name, expected, .. } = &example;
        assert_eq!(run(&mut engine::Database::default(), &example), *expected, "{name}");
        assert_ne!(run(&mut dynoxide::Database::memory().unwrap(), &example), *expected, "{name}");
    }
}

#[test]
fn each_difference_has_an_example_and_a_source() {
    let names: Vec<_> = examples().iter().map(|example| example.name).collect();
    for (name, _) in DIFFERENCES {
        assert!(names.contains(name), "{name} has no example");
    }
    for name in names {
        assert!(
            include_str!("../../../docs/proofs.md").contains(&format!("| `{name}` |")),
            "{name}"
        );
    }
}
