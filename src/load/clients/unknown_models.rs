//! Calls that look like a mapper's requests, on something that is not known to be a model. They
//! become gaps.

use super::{MAPPERS, Outgoing};
use crate::interpret::{Arguments, Hole, Interpreter, Library, Value};
use crate::model::{Api, tag};

pub const SIGNS: &[&str] = &[];

/// A mapper gives these no more than options or a callback, unlike a router's `go` or a pattern's `exec`.
const WITHOUT_SUBJECT: [&str; 4] = ["go", "exec", "send", "save"];

pub struct Client;

impl Library for Client {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let hole = receiver.as_hole().filter(|it| !it.is_result())?;
        let api = MAPPERS.iter().find_map(|mapper| {
            let named = |methods: &[(&str, Api)]| Some(methods.iter().find(|it| it.0 == name)?.1);
            let common = || named(mapper.common_methods).filter(|_| is_named_as_model(hole));
            let api = named(mapper.rare_methods).or_else(common)?;
            (suits(run, name, &arguments.nth(0)) && run.is_near_package(mapper.package))
                .then_some(api)
        })?;
        arguments.values().for_each(|it| run.escape(it));
        let (request, tags) = (run.unknown(), &[tag::SUSPECTED, tag::MAPPED]);
        Some(Outgoing { api, request: &request, tags, site: arguments.site }.send(run))
    }
}

fn is_named_as_model(receiver: &Hole) -> bool {
    let name = receiver.name.to_ascii_lowercase();
    ["model", "model_class", "model_cls", "entity"].iter().any(|it| name.ends_with(it))
}

/// Whether a mapper's method could be given this first argument.
fn suits(run: &mut Interpreter<'_>, method: &str, first: &Value) -> bool {
    if WITHOUT_SUBJECT.contains(&method) {
        let may_be_options = match method {
            "go" => run.is_map(first) || first.as_hole().is_some(),
            _ => method == "save" && run.is_map(first),
        };
        return may_be_options || first.is_nothing() || matches!(first, Value::Function(_));
    }
    // SQL clients have `query` too.
    method != "query" || !run.pieces(first).prefix().trim().contains(char::is_whitespace)
}
