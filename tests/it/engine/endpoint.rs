//! Requests in wire JSON. The answers are those of the DynamoDB API reference.

use std::time::Duration;

use dynalint::engine::{BACKFILL_TIME, Database, wire};
use serde_json::{Value as Json, json};

use super::{TABLE, holding, item, sized};

/// The body of the response or of the error. A request goes to the usual table unless it names one.
fn call(database: &mut Database, operation: &str, mut request: Json) -> Json {
    if request.get("TableName").is_none() {
        request["TableName"] = TABLE.into();
    }
    wire::answer(database, operation, &request).unwrap_or_else(|refusal| refusal.body())
}

fn exception(body: &Json) -> &str {
    body["__type"].as_str().and_then(|name| name.rsplit('#').next()).unwrap_or("none")
}

fn wired(attributes: &str) -> Json {
    wire::encode_item(&item(attributes))
}

fn update(expression: &str, value: Json) -> Json {
    json!({
        "TableName": TABLE,
        "Key": wired(""),
        "UpdateExpression": expression,
        "ExpressionAttributeValues": {":v": value},
    })
}

fn with(mut request: Json, member: &str, value: Json) -> Json {
    request[member] = value;
    request
}

#[test]
fn values_come_back_in_their_normal_form() {
    let mut table = holding("ALL", []);
    let given = json!({"L": [{"N": "+0042.10"}, {"N": "-0"}, {"NS": ["1e2"]}, {"B": "/wA="}]});
    call(&mut table, "PutItem", json!({"Item": with(wired(""), "a", given)}));
    assert_eq!(
        call(&mut table, "GetItem", json!({"Key": wired(""), "ProjectionExpression": "a"})),
        json!({"Item": {"a": {"L": [{"N": "42.1"}, {"N": "0"}, {"NS": ["100"]}, {"B": "/wA="}]}}})
    );
}

#[test]
fn values_that_are_refused() {
    let nested = |levels| (1..levels).fold(json!({"NULL": true}), |inner, _| json!({"L": [inner]}));
    for (value, expected) in [
        (nested(32), "none"),
        (nested(33), "ValidationException"),
        (json!({}), "ValidationException"),
        (json!({"S": "a", "N": "1"}), "ValidationException"),
        (json!({"NULL": false}), "ValidationException"),
        (json!({"SS": []}), "ValidationException"),
        (json!({"NS": ["1", "1.0"]}), "ValidationException"),
        (json!({"N": "1".repeat(39)}), "ValidationException"),
        (json!({"N": "1e-9223372036854775808"}), "ValidationException"),
        (json!({"N": 1}), "SerializationException"),
        (json!({"B": "not base64"}), "SerializationException"),
    ] {
        let request = json!({"Item": with(wired(""), "a", value.clone())});
        assert_eq!(
            exception(&call(&mut holding("ALL", []), "PutItem", request)),
            expected,
            "{value}"
        );
    }
}

#[test]
fn requests_that_are_invalid_before_their_table_is_looked_up() {
    let text = || json!({"S": "a"});
    let filter = |expression: &str, value| {
        let values = json!({":v": value, ":w": {"N": "1"}});
        json!({"FilterExpression": format!("{expression} AND b = :w"), "ExpressionAttributeValues": values})
    };
    for (operation, request) in [
        ("UpdateItem", update("SET status = :v", text())),
        ("UpdateItem", update("SET a = :other", text())),
        ("UpdateItem", update("REMOVE a", text())),
        ("UpdateItem", update("SET a = :v REMOVE a.b", text())),
        ("UpdateItem", update("SET a = a + :v", text())),
        ("UpdateItem", update("SET a = list_append(a, :v)", text())),
        ("UpdateItem", update("ADD a :v", text())),
        ("UpdateItem", update("DELETE a :v", json!({"N": "1"}))),
        ("PutItem", json!({"Item": wired(""), "ReturnValues": "ALL_NEW"})),
        ("PutItem", json!({"Item": wired(""), "ExpressionAttributeNames": {}})),
        ("PutItem", json!({"Item": wired(""), "Expected": {}})),
        ("GetItem", json!({"Key": wired(""), "ProjectionExpression": "a[0], a.b"})),
        ("Query", json!({})),
        ("Scan", filter("a BETWEEN :v AND :w", json!({"N": "2"}))),
        ("Scan", filter("a < :v", json!({"BOOL": true}))),
        ("Scan", filter("begins_with(a, :v)", json!({"N": "1"}))),
        ("Scan", filter("attribute_type(a, :v)", text())),
        ("Scan", json!({"Limit": 0})),
        ("Scan", json!({"Segment": 0})),
        ("Scan", json!({"Segment": 2, "TotalSegments": 2})),
        ("Scan", json!({"Select": "SPECIFIC_ATTRIBUTES"})),
        ("Scan", json!({"Select": "ALL_PROJECTED_ATTRIBUTES"})),
        ("Scan", json!({"Select": "COUNT", "ProjectionExpression": "a"})),
        ("Scan", json!({"TableName": "ab"})),
        ("BatchGetItem", json!({"RequestItems": {}})),
        ("TransactWriteItems", json!({"TransactItems": [{}]})),
    ] {
        let body = call(&mut Database::default(), operation, request.clone());
        assert_eq!(exception(&body), "ValidationException", "{request}");
    }
}

#[test]
fn an_update_returns_what_is_asked_for() {
    let (old, new) = (json!({"S": "1"}), json!({"S": "3"}));
    for (returned, expected) in [
        ("NONE", Json::Null),
        ("ALL_OLD", wired("a=1 b=1 c=1")),
        ("ALL_NEW", wired("a=3 c=1")),
        ("UPDATED_OLD", json!({"a": old, "b": old})),
        ("UPDATED_NEW", json!({"a": new})),
    ] {
        let request =
            with(update("SET a = :v REMOVE b", new.clone()), "ReturnValues", returned.into());
        let body = call(&mut holding("ALL", [item("a=1 b=1 c=1")]), "UpdateItem", request);
        assert_eq!(body["Attributes"], expected, "{returned}");
    }
}

#[test]
fn a_failed_condition_can_return_the_item() {
    let mut table = holding("ALL", [item("a=1")]);
    let delete =
        json!({"TableName": TABLE, "Key": wired(""), "ConditionExpression": "attribute_exists(b)"});
    assert_eq!(call(&mut table, "DeleteItem", delete.clone())["Item"], Json::Null);
    let delete = with(delete, "ReturnValuesOnConditionCheckFailure", "ALL_OLD".into());
    assert_eq!(call(&mut table, "DeleteItem", delete.clone())["Item"], wired("a=1"));
    let actions = json!([{"Put": {"TableName": TABLE, "Item": wired("sk=t")}}, {"Delete": delete}]);
    assert_eq!(
        call(&mut table, "TransactWriteItems", json!({"TransactItems": actions}))["CancellationReasons"],
        json!([{"Code": "None"}, {"Code": "ConditionalCheckFailed", "Item": wired("a=1")}])
    );
}

#[test]
fn a_transaction_is_cancelled_by_its_table_and_refused_for_its_own_faults() {
    let put = |item| json!({"Put": {"TableName": TABLE, "Item": item}});
    let partial = json!({"TableName": TABLE, "Key": {"pk": {"S": "p"}}});
    let (cancelled, refused) = ("TransactionCanceledException", "ValidationException");
    for (operation, action, expected) in [
        ("TransactGetItems", json!({"Get": partial}), cancelled),
        ("TransactWriteItems", json!({"Delete": partial}), cancelled),
        (
            "TransactWriteItems",
            json!({"Update": update("SET g = :v", json!({"N": "1"}))}),
            cancelled,
        ),
        ("TransactWriteItems", json!({"Update": update("SET g = :v", json!({"S": ""}))}), refused),
        ("TransactWriteItems", put(wired("sk=")), refused),
        ("TransactWriteItems", put(wire::encode_item(&sized("", "x", 409_601))), refused),
    ] {
        let body = call(&mut holding("ALL", []), operation, json!({"TransactItems": [action]}));
        assert_eq!(exception(&body), expected, "{body}");
    }
}

#[test]
fn a_token_makes_a_transaction_run_once_in_ten_minutes() {
    let mut table = holding("ALL", []);
    let add = |table: &mut Database, amount: &str| {
        let actions = json!([{"Update": update("ADD n :v", json!({"N": amount}))}]);
        let request = json!({"TransactItems": actions, "ClientRequestToken": "once"});
        let body = call(table, "TransactWriteItems", request);
        let stored = call(table, "GetItem", json!({"Key": wired("")}));
        json!([exception(&body), stored["Item"]["n"]["N"]])
    };
    assert_eq!(add(&mut table, "1"), json!(["none", "1"]));
    assert_eq!(add(&mut table, "1"), json!(["none", "1"]));
    assert_eq!(add(&mut table, "2"), json!(["IdempotentParameterMismatchException", "1"]));
    table.advance(Duration::from_secs(600));
    assert_eq!(add(&mut table, "2"), json!(["none", "3"]));
}

#[test]
fn the_segments_of_a_scan_share_out_its_items() {
    let mut table = holding("ALL", (0..40).map(|n| item(&format!("pk={n}"))));
    let counts = [0, 1, 2].map(|segment| {
        let request = json!({"Segment": segment, "TotalSegments": 3, "Select": "COUNT"});
        call(&mut table, "Scan", request)["Count"].as_u64().unwrap()
    });
    assert!(counts.iter().sum::<u64>() == 40 && !counts.contains(&0), "{counts:?}");
}

#[test]
fn a_batch_hands_back_the_keys_beyond_sixteen_megabytes() {
    let keys: Vec<_> = (0..100).map(|n| format!("sk={n}")).collect();
    let mut table = holding("ALL", keys.iter().map(|key| sized(key, "x", 320 << 10)));
    let keys: Vec<_> = keys.iter().map(|key| wired(key)).collect();
    let request = json!({"RequestItems": {TABLE: {"Keys": keys, "ConsistentRead": true}}});
    let body = call(&mut table, "BatchGetItem", request);
    assert_eq!(body["Responses"][TABLE].as_array().unwrap().len(), 16 * 1024 / 320);
    assert_eq!(
        body["UnprocessedKeys"],
        json!({TABLE: {"Keys": keys[51..], "ConsistentRead": true}})
    );
}

#[test]
fn a_write_can_report_its_collection() {
    let mut table = holding("ALL", []);
    table.load(TABLE, &sized("sk=many", "x", 924), 5 << 19).unwrap();
    let request = json!({"Item": wired(""), "ReturnItemCollectionMetrics": "SIZE"});
    assert_eq!(
        call(&mut table, "PutItem", request)["ItemCollectionMetrics"],
        json!({"ItemCollectionKey": {"pk": {"S": "p"}}, "SizeEstimateRangeGB": [2.0, 3.0]})
    );
}

#[test]
fn an_item_that_does_not_suit_a_new_index_stays_out_of_it_and_in_use() {
    let mut table = holding("ALL", [item("n=text"), item("sk=t n=text")]);
    let index = json!({
        "IndexName": "new",
        "KeySchema": [{"AttributeName": "n", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    });
    let request = json!({
        "AttributeDefinitions": [{"AttributeName": "n", "AttributeType": "N"}],
        "GlobalSecondaryIndexUpdates": [{"Create": index}],
    });
    call(&mut table, "UpdateTable", request);
    table.advance(BACKFILL_TIME);
    for (operation, request, expected, entries) in [
        ("DeleteItem", json!({"Key": wired("sk=t")}), "none", 0),
        ("UpdateItem", update("SET a = :v", json!({"S": "a"})), "none", 0),
        ("UpdateItem", update("SET n = :v", json!({"S": "a"})), "ValidationException", 0),
        ("PutItem", json!({"Item": wired("n=text")}), "ValidationException", 0),
        ("UpdateItem", update("SET n = :v", json!({"N": "1"})), "none", 1),
    ] {
        assert_eq!(exception(&call(&mut table, operation, request)), expected, "{operation}");
        assert_eq!(call(&mut table, "Scan", json!({"IndexName": "new"}))["Count"], entries);
    }
}

#[test]
fn tables_are_listed_described_and_deleted() {
    let mut database = holding("ALL", []);
    let key = json!([{"AttributeName": "id", "KeyType": "HASH"}]);
    let other = json!({
        "TableName": "other",
        "KeySchema": key,
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    });
    call(&mut database, "CreateTable", other.clone());
    assert_eq!(call(&mut database, "DescribeTable", other.clone())["Table"]["KeySchema"], key);
    assert_eq!(
        exception(&call(&mut database, "CreateTable", other.clone())),
        "ResourceInUseException"
    );
    assert_eq!(
        call(&mut database, "ListTables", json!({"Limit": 1})),
        json!({"TableNames": ["other"], "LastEvaluatedTableName": "other"})
    );
    let rest = json!({"TableNames": [TABLE]});
    assert_eq!(
        call(&mut database, "ListTables", json!({"ExclusiveStartTableName": "other"})),
        rest
    );
    call(&mut database, "DeleteTable", other);
    assert_eq!(call(&mut database, "ListTables", json!({})), rest);
}
