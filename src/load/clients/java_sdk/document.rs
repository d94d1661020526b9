//! Version 1's document API. Only a request's operation, table and index are read.

use crate::interpret::{Arguments, Interpreter, Native, Value};
use crate::load::clients::Outgoing;
use crate::load::clients::encoding::vague_request;
use crate::model::{Api, tag};

pub(super) struct Database;

/// A table's name, and an index's if it is one of those.
struct Table([Value; 2]);

pub(super) fn table(name: Value) -> Value {
    Value::native(Table([name, Value::Undefined]))
}

/// Sends a request of which little is known, and whose response goes to code that is not read.
pub(super) fn send_vaguely(
    run: &mut Interpreter<'_>,
    api: Api,
    place: [Value; 2],
    arguments: &Arguments,
) -> Value {
    let request = match api {
        _ if api.is_batch() => {
            let members = run.computed(&arguments.positional);
            crate::load::clients::batch(run, &place[0], members)
        }
        _ => vague_request(run, api, place, &arguments.positional),
    };
    let response = Outgoing {
        api,
        request: &request,
        tags: &[tag::MAPPED, tag::REPEATS],
        site: arguments.site,
    }
    .send(run);
    run.escape(&response);
    run.unknown()
}

impl Native for Database {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if method? == "getTable" {
            return Some(table(arguments.nth(0)));
        }
        let (api, _) = super::operation(method?.trim_end_matches("Unprocessed"))?;
        let place = [run.unknown(), Value::Undefined];
        Some(send_vaguely(run, api, place, arguments))
    }
}

impl Native for Table {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        Some(match method? {
            "getIndex" => Value::native(Self([self.0[0].clone(), arguments.nth(0)])),
            "getTableName" => self.0[0].clone(),
            name => send_vaguely(
                run,
                super::operation(name.trim_end_matches("Outcome"))?.0,
                self.0.clone(),
                arguments,
            ),
        })
    }

    fn weight(&self) -> usize {
        self.0.iter().map(Value::weight).sum()
    }
}
