//! Code and an access-pattern file describe one design.

use crate::support::{Project, Table, assert_contains, text};
use serde_json::json;

const PRELUDE: &str = "import boto3
from boto3.dynamodb.conditions import Key
table = boto3.resource('dynamodb').Table('shop')
";

fn shop(usage: &str, code: &str) -> Project {
    let table =
        Table::new("PK SK").gsi("Feed", "FeedPK SK", "ALL").set("/TableName", json!("shop"));
    Project::of(&table, usage).with("shop.py", format!("{PRELUDE}{code}"))
}

const CHECKOUT: &str = "
def checkout(cart, sku, note):
    table.meta.client.transact_write_items(TransactItems=[
        {'Put': {'TableName': 'shop', 'Item': {'PK': f'CART#{cart}', 'SK': 'HEAD', 'paid': False, 'note': note}}},
        {'Put': {'TableName': 'shop', 'Item': {'PK': f'CART#{cart}', 'SK': f'LINE#{sku}', 'count': 1, 'tags': []}}}])

def lines(cart):
    return table.query(KeyConditionExpression=Key('PK').eq(f'CART#{cart}') & Key('SK').begins_with('LINE#'),
                       ProjectionExpression='tags', Limit=40)['Items']

def fetch(pk, sk):
    return table.get_item(Key={'PK': pk, 'SK': sk})
";

#[test]
fn init_keeps_what_the_code_shows_and_then_prints_only_what_is_missing() {
    let project = shop("", CHECKOUT);
    assert_eq!(project.run(&["init"]).status, 0);
    let file = project.read("patterns.dynalint.yaml");
    for part in [
        "- { put: Head }\n          - { put: Line }\n        transaction: true",
        "query: Line\n        returns: [tags]\n        items: 40",
        "paid: { type: boolean }",
        "count: { type: number }",
        "tags: { type: list }",
    ] {
        assert_contains(&file, part);
    }
    assert_eq!(file.matches("# count:").count(), 2, "a head and a line:\n{file}");
    assert_eq!(project.check().status, 0);
    assert_contains(&project.run(&["init"]).stderr, "already in an access-pattern file");

    let more = "\ndef drop(cart, sku):\n    table.delete_item(Key={'PK': f'CART#{cart}', 'SK': f'LINE#{sku}'})\n";
    project.write("shop.py", format!("{PRELUDE}{CHECKOUT}{more}"));
    let missing = project.run(&["init"]).stdout;
    assert_contains(&missing, "shop-drop:\n        delete: Line");
    assert!(!missing.contains("entities:") && !missing.contains("checkout"), "{missing}");
    assert_eq!(project.read("patterns.dynalint.yaml"), file);
}

#[test]
fn a_call_takes_the_figures_of_the_pattern_with_its_sort_key() {
    let usage = "attributes: {user: id, id: id}, entities: {
        Card: {keys: {PK: 'U#{user}', SK: 'CARD#{id}'}},
        Visit: {keys: {PK: 'U#{user}', SK: 'VISIT#{id}'}}
      }, patterns: {a: {query: Visit, items: 50000}, b: {query: Card, items: 3}}";
    let read = |kind: &str| {
        let code = format!(
            "def total(user):\n    return len(table.query(KeyConditionExpression=Key('PK').eq(f'U#{{user}}') & Key('SK').begins_with('{kind}#'))['Items'])\n"
        );
        shop(usage, &code).check().severity("unpaginated-read").map(str::to_owned)
    };
    assert_eq!([read("VISIT"), read("CARD")], [Some("warning".to_owned()), None]);
}

#[test]
fn a_fault_of_a_call_and_its_pattern_is_reported_once() {
    let usage = "entities: {Post: {attributes: {PK: id, SK: id, FeedPK: id}}},
        patterns: {feed: {query: Post, index: Feed, consistent: true}}";
    let code = "def feed(key):\n    return table.query(IndexName='Feed', ConsistentRead=True, Limit=9, KeyConditionExpression=Key('FeedPK').eq(key))\n";
    let report = shop(usage, code).check();
    let finding = report.of("invalid-request").unwrap();
    assert_eq!(finding["location"]["file"], "shop.py");
    assert_contains(&finding["related"].to_string(), "declared here");
}

#[test]
fn sharding_a_key_only_in_the_file_clears_nothing() {
    let usage = "entities: {Post: {keys: {PK: 'POST#{id}', SK: BODY, FeedPK: 'NEWS#{shard}'}, attributes: {id: id, shard: {type: number, distinct: 8}}}},
        patterns: {add: {put: Post, rate: 1500/s}, feed: {query: Post, index: Feed, across: shard, requests: 8}}";
    let writing = |key: &str| {
        let code = format!(
            "def add(id, n):\n    table.put_item(Item={{'PK': f'POST#{{id}}', 'SK': 'BODY', 'FeedPK': {key}}})\n"
        );
        shop(usage, &code).check()
    };
    let unsharded = writing("'NEWS'");
    assert_eq!(unsharded.proved("fat-partition").unwrap().1, 1500.0);
    assert_contains(
        text(&unsharded.json["gaps"][0]["reason"]),
        "writes `FeedPK` as \"NEWS\", but Post declares \"NEWS#{shard}\"",
    );
    for key in ["f'NEWS#{n}'", "'NEWS#3'", "n"] {
        let report = writing(key);
        assert_eq!((report.headlines().len(), &report.json["gaps"]), (0, &json!([])), "{key}");
    }
}

#[test]
fn an_update_by_a_key_that_was_read_is_of_the_same_item() {
    let code = "
def post(id, feed):
    table.put_item(Item={'PK': f'POST#{id}', 'SK': 'BODY', 'FeedPK': f'FEED#{feed}'})

def like(id, user):
    table.put_item(Item={'PK': f'POST#{id}', 'SK': f'LIKE#{user}'})

def pin(feed):
    first = table.query(IndexName='Feed', Limit=1, KeyConditionExpression=Key('FeedPK').eq(f'FEED#{feed}'))['Items'][0]
    table.update_item(Key={'PK': first['PK'], 'SK': first['SK']}, UpdateExpression='SET pinned = :p', ExpressionAttributeValues={':p': True})
";
    assert_contains(
        &shop("", code).check().words("gsi-read-then-write"),
        "give the update a ConditionExpression",
    );
}
