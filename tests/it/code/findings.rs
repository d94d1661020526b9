//! What the rules make of code. Each case is a handler's body, with the severity that it earns.

use super::{python, typescript};
use crate::support::{Project, assert_contains, place};

#[track_caller]
fn expect(rule: &str, project: fn(&str) -> Project, cases: &[(Option<&str>, &str)]) {
    let verdict = |body: &str| project(body).check().severity(rule).map(str::to_owned);
    let wrong: Vec<_> =
        cases.iter().filter(|(severity, body)| verdict(body).as_deref() != *severity).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const ERROR: Option<&str> = Some("error");
const WARNING: Option<&str> = Some("warning");
const NOTE: Option<&str> = Some("note");

#[test]
fn refused_requests() {
    expect(
        "invalid-request",
        python,
        &[
            (ERROR, "table.put_item(Item={'PK': event['a'], 'b': 1})"),
            (None, "item = {'PK': event['a']}\ncontext.complete(item)\ntable.put_item(Item=item)"),
            (
                None,
                "values = {':a': 1}\ncontext.complete(values)\ntable.scan(FilterExpression='a = :a AND b = :b', ExpressionAttributeValues=values)",
            ),
            (
                ERROR,
                "table.query(IndexName='ByMail', KeyConditionExpression=Key('email').eq(event))",
            ),
            (
                ERROR,
                "table.query(IndexName='ByEmail', KeyConditionExpression=Key('email').eq(event), ConsistentRead=True)",
            ),
            (
                ERROR,
                "table.query(IndexName='ByEmail', KeyConditionExpression=Key('email').eq(event), ProjectionExpression='price')",
            ),
            (
                ERROR,
                "table.query(IndexName='ByEmail', KeyConditionExpression=Key('email').eq(event), Select='ALL_ATTRIBUTES')",
            ),
            (ERROR, "table.query(KeyConditionExpression=Key('SK').eq(event))"),
            (ERROR, "table.query(KeyConditionExpression=Key('PK').begins_with(event))"),
            (
                ERROR,
                "table.query(KeyConditionExpression=Key('PK').eq(event), FilterExpression=Attr('SK').eq(1))",
            ),
            (ERROR, "table.get_item(Key={'PK': event})"),
            (ERROR, "table.get_item(Key=event, ProjectionExpression='PK, name')"),
            (ERROR, "table.scan(FilterExpression='a = :a', ExpressionAttributeValues={':b': 1})"),
            (
                ERROR,
                "table.scan(FilterExpression='a = :a', ExpressionAttributeValues={':a': 1, ':b': 1})",
            ),
            (
                ERROR,
                "text = 'SET status = :s'\nif event:\n    text += ', b = :s'\ntable.update_item(Key=event, UpdateExpression=text, ExpressionAttributeValues={':s': 1})",
            ),
            (
                None,
                "table.query(KeyConditionExpression=Key('PK').eq(event) & Key('SK').between('a', 'b'), FilterExpression=Attr('status').eq(1))",
            ),
            (None, "table.query(KeyConditionExpression=Key('PK').eq(event), ConsistentRead=True)"),
            (
                None,
                "table.update_item(Key=event, UpdateExpression='SET #s = :s, a.b = :s, n = n + :one ADD m :one', ExpressionAttributeNames={'#s': 'status'}, ExpressionAttributeValues={':s': 'x', ':one': 1})",
            ),
            (
                None,
                "values = {f':{k}': v for k, v in event.items()}\ntable.update_item(Key=event, UpdateExpression='SET a = :a', ExpressionAttributeValues=values)",
            ),
            (
                None,
                "key = {'PK': event['a']}\nif event['b']:\n    key['SK'] = event['b']\ntable.get_item(Key={**key, **event})",
            ),
            (
                None,
                "table.scan(FilterExpression='attribute_type(a, :t) AND size(b) > :n', ExpressionAttributeValues={':t': 'S', ':n': 1})",
            ),
        ],
    );
}

#[test]
fn a_reserved_word_is_pointed_at_and_proved() {
    let project = python("table.get_item(Key=event,\n    ProjectionExpression='PK, name')");
    let report = project.check();
    assert_eq!(report.proved("invalid-request"), Some(("error", 1.0, 0.0)));
    assert_eq!(place(report.of("invalid-request").unwrap()), "src/app.py:10");
    let proofs = project.run(&["prove", "--format", "json", "--rule", "invalid-request"]).json();
    let read = |side: &str| {
        proofs["proofs"][0][side]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["operation"] == "GetItem")
            .unwrap()
            .clone()
    };
    assert_eq!(read("before")["request"]["ProjectionExpression"], "PK, name");
    assert_eq!(read("before")["error"], "ValidationException");
    assert!(read("after")["response"].is_object());
}

#[test]
fn updates_of_the_key() {
    expect("mutable-primary-key", typescript, &[
(ERROR, "const names = ['SK', 'a']; await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET ' + names.map(k => `${k} = :v`).join(), ExpressionAttributeValues: { ':v': 1 } }));"),
(None, "const names = ['SK', 'a'].slice(1); await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET ' + names.map(k => `${k} = :v`).join(), ExpressionAttributeValues: { ':v': 1 } }));"),
(None, "const names = ['SK', 'a']; names.shift(); await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET ' + names.map(k => `${k} = :v`).join(), ExpressionAttributeValues: { ':v': 1 } }));"),
(None, "const item = { SK: 1, a: 2 }; delete item[event.sortKey]; const names = Object.keys(item); await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET ' + names.map(k => `${k} = :v`).join(), ExpressionAttributeValues: { ':v': 1 } }));"),
        (ERROR, "await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET #k = :v', ExpressionAttributeNames: { '#k': 'SK' }, ExpressionAttributeValues: { ':v': event.v } }));"),
        (None, "await db.send(new UpdateCommand({ TableName, Key: { PK: `USER#${event.email}`, SK: 'A' }, UpdateExpression: 'SET email = :v', ExpressionAttributeValues: { ':v': event.v } }));"),
        (None, "const parts = Object.keys({ SK: 1, a: 2 }).filter(k => !event.keys.includes(k)).map(k => `${k} = :v`);
                await db.send(new UpdateCommand({ TableName, Key: event.key, UpdateExpression: 'SET ' + parts.join(', '), ExpressionAttributeValues: { ':v': 1 } }));"),
    ]);
}

#[test]
fn writes_that_trust_a_gsi() {
    expect(
        "gsi-read-then-write",
        python,
        &[
            (
                WARNING,
                "for user in by_email(event):\n    table.delete_item(Key={'PK': user['PK'], 'SK': user['SK']})",
            ),
            (WARNING, "user = by_email(event)[0]\nuser['plan'] = 'pro'\ntable.put_item(Item=user)"),
            (
                NOTE,
                "user = by_email(event)[0]\ntable.delete_item(Key={'PK': user['PK'], 'SK': 'A'}, ConditionExpression=Attr('email').eq(event))",
            ),
            (None, "by_email(event)\ntable.delete_item(Key={'PK': event['a'], 'SK': 'A'})"),
            (
                None,
                "user = by_email(event)[0]\ntable.put_item(Item={'PK': event['id'], 'SK': 'LOG', 'by': user['PK']})",
            ),
            (
                None,
                "key = {'PK': by_email(event)[0]['PK'], 'SK': 'A'}\nif table.get_item(Key=key, ConsistentRead=True):\n    table.delete_item(Key=key)",
            ),
        ],
    );
    expect("gsi-read-then-write", typescript, &[
(WARNING, "const { Items } = await db.send(new QueryCommand(byEmail(event.email))); await db.send(new TransactWriteCommand({ TransactItems: Items.map(({ PK, SK }) => ({ Delete: { TableName, Key: { PK, SK } } })) }));"),
        (WARNING, "const { Items = [] } = await db.send(new QueryCommand(byEmail(event.email)));
                   await Promise.all(Items.map(({ PK, SK }) => db.send(new DeleteCommand({ TableName, Key: { PK, SK } }))));"),
        (NOTE, "const [user] = (await db.send(new QueryCommand(byEmail(event.email)))).Items;
                await db.send(new TransactWriteCommand({ TransactItems: [
                  { ConditionCheck: { TableName, Key: { PK: user.PK, SK: user.SK }, ConditionExpression: 'attribute_exists(email)' } },
                  { Delete: { TableName, Key: { PK: user.PK, SK: 'CART' } } }] }));"),
    ]);
}

#[test]
fn a_stale_write_labels_the_write_the_read_and_the_index() {
    let report =
        python("table.delete_item(Key={'PK': by_email(event)[0]['PK'], 'SK': 'A'})").check();
    let finding = report.of("gsi-read-then-write").unwrap();
    let related: Vec<_> = finding["related"].as_array().unwrap().iter().map(place).collect();
    assert_eq!((place(finding).as_str(), &finding["basis"]), ("src/app.py:9", &"code".into()));
    assert_eq!(related[..2], ["src/app.py:7", "template.yaml:19"]);
}

#[test]
fn first_pages() {
    expect(
        "unpaginated-read",
        typescript,
        &[
            (NOTE, "return (await db.send(new ScanCommand({ TableName }))).Items;"),
            (
                NOTE,
                "return (await db.send(new ScanCommand({ TableName, FilterExpression: 'attribute_exists(a)' }))).Items[0];",
            ),
            (
                WARNING,
                "let last; do { const page = await db.send(new ScanCommand({ TableName })); console.log(page.Items); last = page.LastEvaluatedKey; } while (last);",
            ),
            (
                None,
                "let last; do { const page = await db.send(new ScanCommand({ TableName, ExclusiveStartKey: last })); console.log(page.Items); last = page.LastEvaluatedKey; } while (last);",
            ),
            (
                None,
                "const input: any = { TableName }; while (true) { const page = await db.send(new ScanCommand(input)); console.log(page.Items); if (!page.LastEvaluatedKey) break; input.ExclusiveStartKey = page.LastEvaluatedKey; }",
            ),
            (None, "return (await db.send(new ScanCommand({ TableName, Limit: 10 }))).Items;"),
            (
                None,
                "return (await db.send(new QueryCommand({ TableName, KeyConditionExpression: 'PK = :a AND SK = :a', ExpressionAttributeValues: { ':a': event.a } }))).Items;",
            ),
            (None, "return (await db.send(new QueryCommand(byEmail(event.email)))).Items[0];"),
            (
                None,
                "for await (const page of paginateQuery({ client: db }, byEmail(event.email))) console.log(page.Items);",
            ),
        ],
    );
}

#[test]
fn declared_sizes_say_whether_one_page_is_enough() {
    let project = |items: u32| {
        let patterns = format!(
            "tables:\n  Orders:\n    entities: {{Order: {{attributes: {{PK: id, SK: id, body: {{size: 10 KB}}}}}}}}\n    patterns: {{list: {{query: Order, items: {items}}}}}\n"
        );
        python("return table.query(KeyConditionExpression=Key('PK').eq(event))['Items']")
            .with("a.dynalint.yaml", patterns)
            .check()
    };
    assert_eq!(project(90).severity("unpaginated-read"), None);
    // A page of 1 MB holds 101 of these and a part of another.
    let (severity, missed, after) =
        project(500).proved("unpaginated-read").map(|(a, b, c)| (a.to_owned(), b, c)).unwrap();
    assert!(
        severity == "warning" && (398.0..=399.0).contains(&missed) && after == 0.0,
        "{severity} {missed}"
    );
}

#[test]
fn batches() {
    expect(
        "dropped-batch-items",
        typescript,
        &[
            (
                WARNING,
                "// UnprocessedItems can wait\nawait db.send(new BatchWriteCommand({ RequestItems: { [TableName]: event.all } }));",
            ),
            (
                WARNING,
                "await db.send(new BatchWriteCommand({ RequestItems: { [TableName]: event.all.map(Item => ({ PutRequest: { Item } })) } }));",
            ),
            (
                WARNING,
                "await db.send(new BatchWriteCommand({ RequestItems: { [TableName]: [{ PutRequest: { Item: event.a } }, { DeleteRequest: { Key: event.b } }] } }));",
            ),
            (
                WARNING,
                "return (await db.send(new BatchGetCommand({ RequestItems: { [TableName]: { Keys: event.keys } } }))).Responses[TableName];",
            ),
            (
                None,
                "let RequestItems = { [TableName]: event.all }; while (Object.keys(RequestItems).length) ({ UnprocessedItems: RequestItems } = await db.send(new BatchWriteCommand({ RequestItems })));",
            ),
            (
                None,
                "event.library.retry(await db.send(new BatchWriteCommand({ RequestItems: { [TableName]: event.all } })));",
            ),
        ],
    );
}

#[test]
fn attributes_that_the_index_lacks() {
    expect(
        "unprojected-read",
        python,
        &[
            (ERROR, "return {**by_email(event)[0]}['price']"),
            (None, "return {**event, **by_email(event)[0]}['price']"),
            (None, "user = by_email(event)[0]\nuser.update(event)\nreturn user['price']"),
            (None, "user = by_email(event)[0]\nuser.setdefault('price', 0)\nreturn user['price']"),
            (None, "user = by_email(event)[0]\ncontext.enrich(user)\nreturn user['price']"),
            (None, "user = by_email(event)[0]\nuser[event['field']] = 1\nreturn user['price']"),
            (ERROR, "return [user['price'] for user in by_email(event)]"),
            (ERROR, "return by_email(event)[0].get('price')"),
            (
                None,
                "return [(user['plan'], user['PK'], user['email']) for user in by_email(event)]",
            ),
            (None, "user = by_email(event)[0]\nuser['price'] = 1\nreturn user['price']"),
            (
                None,
                "user = by_email(event)[0]\nuser = table.get_item(Key={'PK': user['PK'], 'SK': user['SK']})['Item']\nreturn user['price']",
            ),
            (
                None,
                "show = lambda user: user.get('price')\nreturn show(by_email(event)[0]), show(table.get_item(Key=event)['Item'])",
            ),
        ],
    );
    expect(
        "unprojected-read",
        typescript,
        &[
            (
                ERROR,
                "const { price } = (await db.send(new QueryCommand(byEmail(event.email)))).Items![0]; return price;",
            ),
            (
                None,
                "const { Items } = await db.send(new QueryCommand(byEmail(event.email))); return Items.map(it => ({ ...it, price: 1 })).map(it => it.price).length;",
            ),
        ],
    );
}

#[test]
fn key_shapes_tell_a_hot_key_from_a_spread_one() {
    expect(
        "fat-partition",
        python,
        &[
            (NOTE, "table.put_item(Item={'PK': event['id'], 'SK': 'A', 'email': 'ALL'})"),
            (NOTE, "table.put_item(Item={'PK': 'EVENTS', 'SK': event['id']})"),
            (
                NOTE,
                "import datetime\ntable.put_item(Item={'PK': datetime.date.today().isoformat(), 'SK': event['id']})",
            ),
            (
                None,
                "table.put_item(Item={'PK': f'USER#{event[\"id\"]}', 'SK': 'A', 'email': event['email']})",
            ),
            (
                None,
                "import random\ntable.put_item(Item={'PK': f'EVENTS#{random.randint(0, 99)}', 'SK': event['id']})",
            ),
        ],
    );
    let report = python("table.put_item(Item={'PK': 'EVENTS', 'SK': event['id']})").check();
    assert_contains(&report.words("fat-partition"), "above 1,000 writes a second");
}
