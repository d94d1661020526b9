//! Calls that look like requests, on something that is not known to be a client. They become gaps.

use super::Outgoing;
use super::boto3::{self, Handle};
use crate::interpret::{Arguments, Interpreter, Library, Value};
use crate::model::{Api, tag};
use crate::syntax::{Expr, ExprKind, Language, Member, WrittenCall};

pub const SIGNS: &[&str] = &[
    "TableName",
    "RequestItems",
    "TransactItems",
    "KeyCondition",
    "FilterExpression",
    "UpdateExpression",
    ".get_item(",
    ".put_item(",
    ".update_item(",
    ".delete_item(",
    "able.scan(",
    "able.query(",
];

/// A request to DynamoDB has one of these.
const FIELDS: [&str; 8] = [
    "TableName",
    "RequestItems",
    "TransactItems",
    "KeyConditionExpression",
    "FilterExpression",
    "UpdateExpression",
    "Key",
    "Item",
];
/// Requests to Glue, Timestream and S3 share some of those, and have one of these.
const FOREIGN_FIELDS: [&str; 2] = ["DatabaseName", "Bucket"];

pub struct Client;

fn is_telling(receiver: &str) -> bool {
    let name = receiver.to_ascii_lowercase();
    ["dynamo", "ddb", "docclient", "documentclient"].iter().any(|it| name.contains(it))
}

/// The operation that a method's call looks like.
fn resembles(method: &str, receiver: &str, has_field: impl Fn(&str) -> bool) -> Option<Api> {
    let api = Api::named(method)?;
    let is_on_table = receiver.to_ascii_lowercase().ends_with("table")
        && (method.ends_with("_item") || method == "scan");
    let has_fields =
        FIELDS.into_iter().any(&has_field) && !FOREIGN_FIELDS.into_iter().any(&has_field);
    (has_fields || is_on_table || is_telling(receiver)).then_some(api)
}

/// The operation that a call looks like as it is written, before anything is run.
pub fn written_call(call: &WrittenCall<'_>, language: Language) -> Option<Api> {
    let name = call.callee.last_name()?;
    if language.is_typed() {
        let (api, _) = super::go_sdk::operation(name).or(super::java_sdk::operation(name))?;
        return (!call.arguments.is_empty() && matches!(call.callee.kind, ExprKind::Access(_)))
            .then_some(api);
    }
    if let Some(api) =
        name.strip_suffix("Command").or(name.strip_prefix("paginate")).and_then(Api::named)
    {
        return Some(api);
    }
    let ExprKind::Access(access) = &call.callee.kind else { return None };
    let has_key = |members: &[Member], field: &str| {
        members.iter().any(|it| matches!(it, Member::Keyed(Expr { kind: ExprKind::Text(key), .. }, _) if key == field))
    };
    let has_field = |field: &str| match call.arguments.first() {
        Some(Member::Plain(Expr { kind: ExprKind::Object(members), .. })) => {
            has_key(members, field)
        }
        _ => has_key(call.arguments, field),
    };
    resembles(name, access.object.last_name().map_or("", |it| it), has_field)
}

impl Library for Client {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let hole = receiver.as_hole().filter(|it| !it.is_result())?;
        if run.module().language.is_typed() && super::java_sdk::operation(name).is_none() {
            return None;
        }
        let table = |name: Value| Value::native(Handle::Table { name, is_suspected: true });
        match name {
            "Table"
                if is_telling(&hole.name)
                    && hole.qualified().is_none_or(|it| it.contains("()")) =>
            {
                return Some(table(arguments.get(run, 0, "name")));
            }
            "batch_writer" => {
                return Some(run.call_named(&table(receiver.clone()), name, arguments));
            }
            _ => {}
        }
        let by_keywords = arguments.positional.is_empty();
        let given = if by_keywords { arguments.named.clone() } else { arguments.nth(0) };
        // A map or a cache has `get` and `delete` too.
        let receiver_name = if by_keywords || run.is_map(&given) { hole.name.as_str() } else { "" };
        let api = resembles(name, receiver_name, |field| run.may_have(&given, field))?;
        let request = if by_keywords {
            let table = (!run.may_have(&given, "TableName")).then_some(receiver);
            boto3::request(run, table, arguments)
        } else {
            given
        };
        let response =
            Outgoing { api, request: &request, tags: &[tag::SUSPECTED], site: arguments.site }
                .send(run);
        arguments.positional.iter().skip(1).for_each(|it| run.escape(it));
        Some(response)
    }
}
