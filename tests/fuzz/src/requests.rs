//! Each line is an operation and its JSON request, or else an expression.

use dynalint::engine::parse::{self, Placeholders};
use dynalint::engine::{Database, Name, Value, wire};
use serde_json::{Value as Json, json};

/// Defines every placeholder.
struct Anything;

impl Placeholders for Anything {
    fn name(&mut self, placeholder: &str) -> Option<Name> {
        Some(placeholder.into())
    }

    fn value(&mut self, _: &str) -> Option<Value> {
        Some(Value::Null)
    }
}

pub fn run(data: &[u8]) {
    let mut database = Database::default();
    for line in String::from_utf8_lossy(data).lines() {
        let call = line.split_once(' ').and_then(|(operation, request)| {
            Some((operation, serde_json::from_str::<Json>(request).ok()?))
        });
        match call {
            Some((operation, request)) => send(&mut database, operation, &request),
            None => expression(&mut database, line),
        }
    }
}

fn send(database: &mut Database, operation: &str, request: &Json) {
    if let Ok(wire::Command::Data(command)) = wire::decode(operation, request) {
        wire::encode(&command.request);
    }
    if let Err(refusal) = wire::answer(database, operation, request) {
        refusal.body();
    }
}

/// One that parses is then run on the table `Things`, if an earlier line has made it.
fn expression(database: &mut Database, text: &str) {
    let uses = [
        ("Query", "KeyConditionExpression", parse::condition(text, &mut Anything).err()),
        ("Scan", "FilterExpression", parse::condition(text, &mut Anything).err()),
        ("UpdateItem", "UpdateExpression", parse::update(text, &mut Anything).err()),
        ("GetItem", "ProjectionExpression", parse::projection(text, &mut Anything).err()),
    ];
    for (operation, member, error) in uses {
        if let Some(error) = error {
            assert!(text.get(error.span).is_some(), "an error's span is not in the text");
            continue;
        }
        let mut request =
            json!({"TableName": "Things", "Key": {"pk": {"S": "a"}, "sk": {"N": "1"}}});
        request[member] = text.into();
        let values = [
            (":s", json!({"S": "a"})),
            (":n", json!({"N": "9.9e125"})),
            (":l", json!({"L": [{"M": {}}]})),
            (":t", json!({"SS": ["a"]})),
        ];
        for (placeholder, value) in values.into_iter().filter(|(it, _)| text.contains(it)) {
            request["ExpressionAttributeValues"][placeholder] = value;
        }
        send(database, operation, &request);
    }
}
