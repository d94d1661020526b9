//! AppSync's requests to a DynamoDB data source, from templates and from JavaScript resolvers.

use super::{Outgoing, batch_write};
use crate::interpret::{Arguments, Facts, Interpreter, Kind, Library, Meaning, Site, Value};
use crate::model::{Api, Function};

pub const SIGNS: &[&str] = &["\"operation\"", "@aws-appsync/utils"];

/// The utilities, which templates have too.
pub const UTILITIES: &str = "@aws-appsync/utils.util";
/// Takes the request that a template gives.
pub const TEMPLATE: &str = "appsync.template";

/// Each field that holds an expression, with that expression's name in DynamoDB's API.
const EXPRESSIONS: [(&str, &str); 5] = [
    ("query", "KeyConditionExpression"),
    ("filter", "FilterExpression"),
    ("update", "UpdateExpression"),
    ("condition", "ConditionExpression"),
    ("projection", "ProjectionExpression"),
];
const RENAMED: [(&str, &str); 5] = [
    ("index", "IndexName"),
    ("limit", "Limit"),
    ("nextToken", "ExclusiveStartKey"),
    ("consistentRead", "ConsistentRead"),
    ("select", "Select"),
];

pub struct Client;

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        if name == TEMPLATE {
            send(run, &arguments.nth(0), arguments.site);
            return Some(Value::Undefined);
        }
        if let Some(function) = name.strip_prefix("@aws-appsync/utils/dynamodb.") {
            return helper(run, function, &arguments.nth(0), arguments.site);
        }
        let meaning = match name.strip_prefix(UTILITIES)? {
            ".autoId" => Facts::meaning(Kind::Text, Meaning::RandomId),
            ".autoUlid" | ".autoKsuid" => Facts::meaning(Kind::Text, Meaning::RisingId),
            ".time.nowISO8601" => {
                Facts::meaning(Kind::Text, Meaning::Instant { offset: Some(0.0) })
            }
            ".time.nowEpochSeconds" => Facts::meaning(
                Kind::Number,
                Meaning::Clock { ticks_per_second: 1.0, offset: Some(0.0) },
            ),
            ".time.nowEpochMilliSeconds" => Facts::meaning(
                Kind::Number,
                Meaning::Clock { ticks_per_second: 1000.0, offset: Some(0.0) },
            ),
            other if other == ".toJson" || other.starts_with(".dynamodb.to") => {
                return Some(arguments.nth(0));
            }
            _ => return None,
        };
        Some(run.computed_as(&[], meaning))
    }

    fn returned(&self, run: &mut Interpreter<'_>, function: &str, value: &Value, site: Site) {
        if function == "request" {
            run.distribute(value, &mut |run, request| send(run, request, site).unwrap_or_default());
        }
    }
}

/// `None` if the value is not a request to DynamoDB.
fn send(run: &mut Interpreter<'_>, request: &Value, site: Site) -> Option<Value> {
    let operation = run.may_have(request, "operation").then(|| run.member(request, "operation"))?;
    let (name, site) = (operation.as_str()?, operation.site().unwrap_or(site));
    let api = match name {
        "BatchPutItem" | "BatchDeleteItem" => Api::BatchWriteItem,
        "Sync" => Api::Scan,
        // An HTTP or a search request has an operation too.
        _ => Api::named(name).filter(|it| it.name() == name)?,
    };
    let translated = match api {
        _ if api.is_batch() => batch(run, name, request),
        Api::TransactGetItems | Api::TransactWriteItems => {
            let members = run.member(request, "transactItems");
            let members = run.elements(&members);
            let actions = run.for_each(&members, &mut |run, member| {
                let (kind, table) =
                    (run.member(&member, "operation"), run.member(&member, "table"));
                let action = single(run, &member, table, kind.as_str() == Some("PutItem"));
                run.map([(kind.as_str().unwrap_or("Get"), action)])
            });
            let actions = run.list_of(actions);
            run.map([("TransactItems", actions)])
        }
        _ => {
            let table = run.setting(Function::DATA_SOURCE);
            single(run, request, table, api == Api::PutItem)
        }
    };
    let response = Outgoing { api, request: &translated, tags: &[], site }.send(run);
    // The response is dealt with elsewhere.
    run.escape(&response);
    Some(Value::Undefined)
}

fn single(run: &mut Interpreter<'_>, request: &Value, table: Value, is_put: bool) -> Value {
    let own = |run: &mut Interpreter<'_>, name: &str| {
        if run.may_have(request, name) { run.member(request, name) } else { Value::Undefined }
    };
    let (names, values) = (run.map([]), run.map([]));
    let key_parts =
        [if is_put { own(run, "attributeValues") } else { Value::Undefined }, own(run, "key")];
    let mut fields = vec![("TableName", table)];
    if key_parts.iter().any(|it| !it.is_nothing()) {
        fields.push((if is_put { "Item" } else { "Key" }, run.merged(&key_parts)));
    }
    fields.extend(RENAMED.map(|(from, to)| (to, own(run, from))));
    for (from, to) in EXPRESSIONS {
        let part = own(run, from);
        let [text, own_names, own_values] = ["expression", "expressionNames", "expressionValues"]
            .map(|name| run.member(&part, name));
        run.update(&names, &[own_names]);
        run.update(&values, &[own_values]);
        fields.push((to, text));
    }
    fields.extend([("ExpressionAttributeNames", names), ("ExpressionAttributeValues", values)]);
    let translated = run.map(fields);
    if !run.is_open(request) {
        return translated;
    }
    let rest = run.unknown();
    run.merged(&[rest, translated])
}

fn batch(run: &mut Interpreter<'_>, operation: &str, request: &Value) -> Value {
    let (tables, translated) = (run.member(request, "tables"), run.map([]));
    for (table, members) in run.pairs(&tables) {
        let members = if operation == "BatchGetItem" {
            let keys = if run.is_list(&members.value) {
                members.value
            } else {
                run.member(&members.value, "keys")
            };
            run.map([("Keys", keys)])
        } else {
            let subjects = run.elements(&members.value);
            let writes = run.for_each(&subjects, &mut |run, it| {
                batch_write(run, operation == "BatchPutItem", it)
            });
            run.list_of(writes)
        };
        run.store(&translated, &table, members, Site::default());
    }
    run.map([("RequestItems", translated)])
}

/// The functions of `@aws-appsync/utils/dynamodb`, which write the expressions themselves.
fn helper(run: &mut Interpreter<'_>, name: &str, input: &Value, site: Site) -> Option<Value> {
    let operation = match name {
        "remove" => "DeleteItem",
        "sync" => "Sync",
        _ => Api::named(name).filter(|it| it.operation().is_some())?.name(),
    };
    let mut fields = vec![
        ("operation", Value::Text(operation.into(), site)),
        ("attributeValues", run.member(input, "item")),
    ];
    fields.extend(
        ["key", "index", "limit", "nextToken", "consistentRead"]
            .map(|name| (name, run.member(input, name))),
    );
    for part in ["query", "filter", "update", "condition"] {
        if run.may_have(input, part) || run.is_open(input) {
            fields.push((part, run.unknown()));
        }
    }
    Some(run.map(fields))
}
