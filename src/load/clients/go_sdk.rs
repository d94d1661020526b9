//! Versions 1 and 2 of the AWS SDK for Go. Their structs have the shape of DynamoDB's API, and are held as maps.

mod expression;
pub(super) mod marshal;

use heck::ToShoutySnakeCase;

use self::marshal::Tags;
use super::Outgoing;
use super::encoding;
use crate::interpret::{Arguments, Interpreter, Library, Native, Site, Value};
use crate::model::{Api, tag};
use crate::syntax::Language;

pub const SIGNS: &[&str] = &[];
/// Its packages have one of these in their paths.
pub const IMPORTS: [&str; 2] = ["/service/dynamodb", "/feature/dynamodb"];

/// A request has one of these.
const REQUEST_FIELDS: [&str; 4] = ["TableName", "RequestItems", "TransactItems", "Statement"];

pub struct Client;

struct Connection;

/// Holds the one response that stands for each page.
struct Paginator(Value);

/// A name's package within the SDK, whichever version that is, and the rest of it.
fn member(name: &str) -> Option<(&str, &str)> {
    let (path, member) = name.strip_prefix("github.com/aws/aws-sdk-go")?.split_once('.')?;
    let package = path
        .rsplit('/')
        .next()
        .filter(|it| *it == "aws" || path.contains("/dynamodb") && !path.contains("streams"))?;
    Some((package, member))
}

/// The operation of a client's method, and whether it goes through all pages.
pub(super) fn operation(method: &str) -> Option<(Api, bool)> {
    let method = method.trim_end_matches("WithContext");
    let name = method.trim_end_matches("Pages");
    let api = Api::named(name).filter(|it| it.name() == name || *it == Api::ExecuteStatement)?;
    Some((api, name != method))
}

/// A result, with no error.
pub(super) fn success(run: &mut Interpreter<'_>, result: Value) -> Value {
    run.list([result, Value::Null])
}

/// The error of a request. Only a write with a condition is expected to fail.
pub(super) fn error_of(run: &mut Interpreter<'_>, request: &Value) -> Value {
    let may_fail =
        ["ConditionExpression", "TransactItems"].iter().any(|it| run.may_have(request, it));
    if may_fail { run.unknown() } else { Value::Null }
}

impl Library for Client {
    fn value(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let (_, name) = member(name).filter(|it| matches!(it.0, "dynamodb" | "types"))?;
        let constant = encoding::ENUMS.iter().find_map(|it| name.strip_prefix(it))?;
        (constant.starts_with(char::is_uppercase))
            .then(|| Value::text(constant.to_shouty_snake_case()))
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, site) = (arguments.nth(0), arguments.site);
        if name.starts_with("github.com/aws/aws-lambda-go/lambda.Start") {
            let handler =
                arguments.positional.iter().find(|it| it.as_hole().is_none()).unwrap_or(&first);
            let (inputs, is_object) = (run.inputs(site), run.declared_class(handler).is_some());
            let result = if is_object {
                run.call_named(handler, "Invoke", &inputs)
            } else {
                run.call(handler, &inputs)
            };
            run.escape(&result);
            return Some(Value::Undefined);
        }
        let (package, name) = member(name)?;
        let is_literal = !arguments.named.is_nothing();
        Some(match (package, name) {
            ("aws", _)
                if !is_literal
                    && ["String", "Int", "Bool", "Float", "Time", "To"]
                        .iter()
                        .any(|it| name.starts_with(it)) =>
            {
                first
            }
            ("dynamodb", "New" | "NewFromConfig")
            | ("dynamodb", "Client" | "DynamoDB")
            | ("dynamodbiface", _) => Value::native(Connection),
            ("dynamodb", _)
                if let Some(api) = name
                    .strip_prefix("New")
                    .and_then(|it| Api::named(it.strip_suffix("Paginator")?)) =>
            {
                let response =
                    Outgoing { api, request: &arguments.nth(1), tags: &[tag::REPEATS], site }
                        .send(run);
                Value::native(Paginator(response))
            }
            ("types", _) if let Some(code) = name.strip_prefix("AttributeValueMember") => {
                let value =
                    Some(run.member(&arguments.named, "Value")).filter(|it| !it.is_nothing());
                let value = value.unwrap_or_else(|| run.unknown());
                run.map([(code, value)])
            }
            ("types", "AttributeValue") => Value::Null,
            // An error or an output is declared to be filled in.
            ("dynamodb" | "types", _)
                if is_literal && !name.ends_with("Exception") && !name.ends_with("Output") =>
            {
                arguments.named.clone()
            }
            ("attributevalue", _) => marshal::call(run, Tags::OWN, name, arguments)?,
            ("dynamodbattribute", _) => marshal::call(run, Tags::OWN_OR_JSON, name, arguments)?,
            ("expression", _) => expression::call(run, name, arguments)?,
            _ => return None,
        })
    }

    /// A query that is made for no caller in the project is there for a library to send.
    fn returned(&self, run: &mut Interpreter<'_>, _: &str, value: &Value, site: Site) {
        if run.module().language != Language::Go {
            return;
        }
        run.distribute(value, &mut |run, value| {
            let request = if run.is_list(value) { run.element_at(value, 0) } else { value.clone() };
            if run.may_have(&request, "KeyConditionExpression") {
                let condition = run.member(&request, "KeyConditionExpression");
                let site = condition.site().filter(|it| site.contains(*it)).unwrap_or(site);
                run.call_unread(&Value::Undefined, &Arguments::new([request.clone()], site));
                let response =
                    Outgoing { api: Api::Query, request: &request, tags: &[tag::REPEATS], site }
                        .send(run);
                run.escape(&response);
            }
            Value::Undefined
        });
    }

    fn instance(&self, _: &mut Interpreter<'_>, class: &str, _: &Value) -> Option<Value> {
        let (package, name) = member(class)?;
        let is_client = package == "dynamodbiface"
            || matches!(name, "Client" | "DynamoDB")
            || name.ends_with("APIClient");
        is_client.then(|| Value::native(Connection))
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if run.module().language != Language::Go {
            return None;
        } else if let Some(field) =
            name.strip_prefix("Set").filter(|it| !it.is_empty() && run.is_map(receiver))
        {
            run.store(receiver, &Value::text(field), arguments.nth(0), arguments.site);
            return Some(receiver.clone());
        }
        // An input says what it is, whichever interface the client is behind.
        receiver.as_hole()?;
        let has = |fields: &[&str]| {
            arguments.positional.iter().any(|it| fields.iter().any(|field| run.may_have(it, field)))
        };
        match operation(name) {
            Some(_) if has(&REQUEST_FIELDS) => Connection.call(run, Some(name), arguments),
            Some((api, _))
                if has(&["Key", "Item", "KeyConditionExpression"])
                    || name.contains("Item") && run.module().mentions("/service/dynamodb") =>
            {
                Some(suspected(run, api, arguments))
            }
            None if has(&["KeyConditionExpression", "KeyConditions"]) => {
                Some(suspected(run, Api::Query, arguments))
            }
            _ => None,
        }
    }
}

/// A call of something that may change its input before it sends it.
fn suspected(run: &mut Interpreter<'_>, api: Api, arguments: &Arguments) -> Value {
    let result = run.call_unread(&Value::Undefined, arguments);
    let request = arguments.positional.iter().find(|it| run.is_map(it)).unwrap_or(&result);
    let request = if run.is_map(request) {
        request.clone()
    } else {
        encoding::vague_request(run, api, [result.clone(), Value::Undefined], &[])
    };
    Outgoing { api, request: &request, tags: &[tag::SUSPECTED], site: arguments.site }.send(run);
    result
}

impl Native for Connection {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, site) = (method?, arguments.site);
        // Version 1 can also give a request, to be sent later.
        if let Some((api, _)) = name.strip_suffix("Request").and_then(operation) {
            return Some(suspected(run, api, arguments));
        }
        let (api, has_pages) = operation(name)?;
        let has_context =
            name.ends_with("WithContext") || (!has_pages && arguments.positional.len() > 1);
        let request = arguments.nth(usize::from(has_context));
        let tags: &[_] = if has_pages { &[tag::REPEATS] } else { &[] };
        let response = Outgoing { api, request: &request, tags, site }.send(run);
        if has_pages {
            let page = Arguments::new([response, run.unknown()], site);
            let callback = arguments.nth(1 + usize::from(has_context));
            let pages = super::pages(run, Value::Undefined);
            let pages = run.elements(&pages);
            run.for_each(&pages, &mut |run, _| run.call(&callback, &page));
            return Some(Value::Null);
        }
        let error = error_of(run, &request);
        Some(run.list([response, error]))
    }
}

impl Native for Paginator {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        _: &Arguments,
    ) -> Option<Value> {
        match method? {
            "HasMorePages" => Some(run.undecided(&[]).into()),
            "NextPage" => Some(success(run, self.0.clone())),
            _ => None,
        }
    }

    fn parts(&self) -> Vec<(crate::source::Text, Value)> {
        vec![("response".into(), self.0.clone())]
    }
}
