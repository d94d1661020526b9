//! The DynamoDB tasks of a state machine.

use super::Outgoing;
use crate::interpret::{Arguments, Interpreter, Library, Selector, Value};
use crate::model::{Api, tag};

pub const SIGNS: &[&str] = &[":states:::dynamodb:", ":states:::aws-sdk:dynamodb:"];

/// Takes an action's name, its request, and whether the machine looks at what is left to do.
pub const TASK: &str = "states.task";

pub struct Client;

impl Library for Client {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let api = Api::named(arguments.positional.first().filter(|_| name == TASK)?.as_str()?)?;
        let tags: &[_] =
            if matches!(arguments.nth(2), Value::Bool(true)) { &[tag::REPEATS] } else { &[] };
        let response =
            Outgoing { api, request: &arguments.nth(1), tags, site: arguments.site }.send(run);
        let items = run.part(&response, Selector::Member("Items".into()));
        run.escape(&items);
        Some(Value::Undefined)
    }
}
