//! A proof means something only if it can fail. In each design here a rule suspects a fault, and the
//! engine shows that there is none.

use serde_json::json;

use crate::code::python;
use crate::support::{Project, Table};

#[track_caller]
fn assert_refuted(rule: &str, table: &Table, patterns: &str) {
    let usage = format!(
        "complete: true, entities: {{Run: {{count: 10k, keys: {{rank: '{{score:08}}'}}, attributes: {{
           user: {{type: id, distinct: 100}}, at: timestamp, day: date, score: number,
           kind: {{values: {{race: 10%, jog: 90%}}}}, route: {{size: 2000}}
         }}}}}}, patterns: {{{patterns}}}"
    );
    assert_refuted_in(rule, &Project::of(table, &usage), &[]);
}

#[track_caller]
fn assert_refuted_in(rule: &str, project: &Project, arguments: &[&str]) {
    let report = project.check_with(&[&["--rule", rule], arguments].concat());
    assert_eq!(report.headlines(), [""; 0], "{rule}");
    assert_ne!(report.json["summary"]["refuted"], 0, "{rule}");
    assert_eq!(report.json["summary"]["not_replayed"], 0, "{rule}");
}

fn runs() -> Table {
    Table::new("user at")
}

#[test]
fn limits_that_are_not_reached() {
    let put = "log: {put: Run, rate: 1/min}";
    // The busiest user asks for 300 write units a second.
    assert_refuted("fat-partition", &runs(), "log: {put: Run, rate: 10000/s}");
    let almost_full = "entities: {Row: {attributes: {id: id, body: {size: 409500}}}}";
    assert_refuted_in("oversized-item", &Project::of(&Table::new("id"), almost_full), &[]);
    assert_refuted("lsi-collection-limit", &runs().lsi("ByDay", "user day", "ALL"), put);
    let maximum = json!({ "MaxWriteRequestUnits": 10 });
    let capped = runs()
        .gsi("ByDay", "day", "ALL")
        .set("/GlobalSecondaryIndexes/0/OnDemandThroughput", maximum);
    assert_refuted("underprovisioned-index", &capped, put);
}

#[test]
fn reads_that_work() {
    assert_refuted("unserved-pattern", &runs(), "p: {query: Run, order_by: at}");
    let ranked = runs().gsi("ByRank", "user rank", "KEYS_ONLY");
    assert_refuted("wrong-sort-order", &ranked, "p: {query: Run, index: ByRank, order_by: score}");
}

#[test]
fn savings_that_are_too_small() {
    let with_read =
        |read: &str| format!("log: {{put: Run, rate: 1/min}}, p: {{{read}, rate: 1/h}}");
    let (global, local) =
        (runs().gsi("I1x", "day at", "ALL"), runs().lsi("I1x", "user day", "KEYS_ONLY"));
    for (rule, table, read) in [
        ("wasteful-filter", &runs(), "query: Run, items: 100, filter: {kind: race}"),
        ("frequent-scan", &runs(), "scan: Run, filter: {kind: race}"),
        ("oversized-projection", &global, "query: Run, index: I1x, returns: [score]"),
        ("query-fan-out", &global, "query: Run, index: I1x, requests: 7, across: day"),
        ("lsi-fetch", &local, "query: Run, index: I1x, returns: [score]"),
        ("unprofitable-index", &local, "query: Run, index: I1x"),
    ] {
        assert_refuted(rule, table, &with_read(read));
    }
}

#[test]
fn code_that_only_looks_wrong() {
    for (rule, body) in [
        ("invalid-request", "table.query(KeyConditionExpression='PK = :a', ExpressionAttributeValues={':a': 'a'})"),
        (
            "lost-update",
            "item = table.get_item(Key=key)['Item']
table.put_item(Item={**item, 'v': item['v'] + 1}, ConditionExpression=Attr('v').eq(item['v']))",
        ),
        (
            "gsi-read-then-write",
            "key['PK'] = event['email']
if not by_email(event['email']):
    table.put_item(Item={**key, 'email': event['email']}, ConditionExpression=Attr('PK').not_exists())",
        ),
        (
            "stale-read",
            "table.put_item(Item=key)
return table.query(KeyConditionExpression=Key('PK').eq(event['id']) & Key('SK').begins_with('B'))['Items']",
        ),
        ("limit-before-filter", "table.scan(Limit=5, FilterExpression=Attr('PK').exists())"),
        (
            "dropped-batch-items",
            "client.batch_write_item(RequestItems={os.environ['TABLE']: [{'DeleteRequest': {'Key': key}}]})",
        ),
        (
            "wrong-key-range",
            "table.put_item(Item={'PK': event['van'], 'SK': f\"{event['van']}#{event['stop']}\"})
table.query(KeyConditionExpression=Key('PK').eq(event['van']) & Key('SK').begins_with(event['van']))",
        ),
    ] {
        let project = python(&format!("key = {{'PK': event['id'], 'SK': 'A'}}\n{body}"));
        assert_refuted_in(rule, &project, &[]);
    }
}

#[test]
fn a_scan_of_a_table_that_fits_one_page() {
    let usage = "tables: {Orders: {entities: {Order: {count: 100, attributes: {PK: id, SK: id}}}}}";
    let project = python("return table.scan()['Items']").with("app.dynalint.yaml", usage);
    assert_refuted_in("unpaginated-read", &project, &[]);
}

#[test]
fn keys_whose_values_never_meet() {
    let entity = |kind| format!("{{attributes: {{user: id, kind: {{values: [{kind}]}}}}}}");
    let usage = format!(
        "entities: {{Cart: {}, Wish: {}}}, patterns: {{a: {{put: Cart}}, b: {{put: Wish}}}}",
        entity("cart"),
        entity("wish")
    );
    assert_refuted_in("key-collision", &Project::of(&Table::new("user kind"), &usage), &[]);
}

#[test]
fn a_stream_that_has_no_removals() {
    let project = python("print(event['Records'][0]['dynamodb']['NewImage']['PK'])");
    let source =
        "Events: {Changes: {Type: DynamoDB, Properties: {Stream: !GetAtt Orders.StreamArn}}}";
    let template = project
        .read("template.yaml")
        .replace("CodeUri: src", &format!("CodeUri: src\n      {source}"))
        + "      StreamSpecification: {StreamViewType: NEW_IMAGE}\n";
    assert_refuted_in("missing-stream-image", &project.with("template.yaml", template), &[]);
}

#[test]
fn one_new_index_deploys() {
    let project = Project::new().with("template.json", runs().template()).committed();
    let project = project.with("template.json", runs().gsi("ByDay", "day", "ALL").template());
    assert_refuted_in("undeployable-change", &project, &["--base", "HEAD"]);
}

#[test]
fn what_reading_alone_settles_is_only_illustrated() {
    let table = (1..=6).fold(Table::new("id"), |it, n| it.gsi(&format!("Copy{n}"), "mail", "ALL"));
    let usage = "complete: true, entities: {User: {attributes: {id: id, mail: id}}}";
    let report = Project::of(&table, usage).check();
    let also = Project::of(&table, "").check();
    let kinds = |rule: &str| {
        let all = report.findings().iter().chain(also.findings()).filter(|it| it["rule"] == rule);
        all.map(|it| it["proof"]["kind"].clone()).collect::<Vec<_>>()
    };
    for rule in ["unused-index", "redundant-index", "excess-indexes"] {
        assert!(
            !kinds(rule).is_empty() && kinds(rule).iter().all(|it| it == "illustrated"),
            "{rule}"
        );
    }
}

#[test]
fn a_fault_that_no_fix_clears_is_still_reported() {
    // Moving attributes out leaves a pointer of 100 bytes for each, and 5,000 of those are too many.
    let attributes: Vec<_> = (0..5000).map(|n| format!("a{n}: {{size: 100}}")).collect();
    let usage = format!("entities: {{Row: {{attributes: {{id: id, {}}}}}}}", attributes.join(", "));
    let report = Project::of(&Table::new("id"), &usage).check();
    let finding = report.of("oversized-item").unwrap();
    assert_eq!(
        (&finding["severity"], &finding["proof"]["fixed"]),
        (&json!("error"), &json!(false))
    );
    assert!(finding["help"].as_str().unwrap().starts_with("no fix that was tried"));
    assert_eq!(report.json["summary"]["unfixed"], 1);
}
