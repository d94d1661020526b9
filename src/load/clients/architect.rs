//! The data client of `@architect/functions`.

use super::{Outgoing, javascript_sdk};
use crate::interpret::{Arguments, Interpreter, Library, Native, UNKNOWN_METHOD, Value};
use crate::model::{Api, tag};
use crate::source::Text;

pub const SIGNS: &[&str] = &["@architect/functions"];

pub struct Client;

/// What `tables()` gives.
struct Tables;

struct Table {
    name: Value,
}

/// The setting that stands for the deployed name of a table in the manifest.
pub fn table_setting(name: &str) -> Text {
    format!("table {name}").into()
}

impl Library for Client {
    fn call(&self, _: &mut Interpreter<'_>, name: &str, _: &Arguments) -> Option<Value> {
        (name == "@architect/functions.tables").then(|| Value::native(Tables))
    }
}

impl Native for Tables {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(match name {
            "_doc" | "_client" => javascript_sdk::client(true),
            "_db" => javascript_sdk::client(false),
            "name" | "_name" | "reflect" | "then" | "catch" | "finally" => return None,
            _ => Value::native(Table { name: run.setting(&table_setting(name)) }),
        })
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        match method? {
            "name" | "_name" => {
                Some(run.distribute(&arguments.nth(0), &mut |run, name| match name.as_str() {
                    Some(name) => run.setting(&table_setting(name)),
                    None => run.computed(std::slice::from_ref(name)),
                }))
            }
            "then" => {
                let given = Arguments::new([Value::native(Self)], arguments.site);
                Some(run.call(&arguments.nth(0), &given))
            }
            _ => None,
        }
    }
}

impl Native for Table {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (method, given, site) = (method?, arguments.nth(0), arguments.site);
        let api = match method {
            "scanAll" => Api::named("scan")?,
            UNKNOWN_METHOD => Api::Unknown,
            _ => Api::named(method)?,
        };
        let fields = match method {
            "get" | "delete" => run.map([("Key", given.clone())]),
            "put" => run.map([("Item", given.clone())]),
            _ => given.clone(),
        };
        let table = run.map([("TableName", self.name.clone())]);
        let request = run.merged(&[fields, table]);
        let tags: &[_] = match method {
            "scanAll" => &[tag::PLAIN_VALUES, tag::REPEATS],
            _ => &[tag::PLAIN_VALUES],
        };
        let response = Outgoing { api, request: &request, tags, site }.send(run);
        let result = match method {
            "get" => run.member(&response, "Item"),
            "scanAll" => run.member(&response, "Items"),
            "put" => given,
            _ => response,
        };
        Some(javascript_sdk::call_back(run, result, arguments))
    }
}
