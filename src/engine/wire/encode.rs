//! Writes typed data requests as wire JSON.

use serde_json::{Value as Json, json};

use super::print::Printer;
use super::{RawRequest, encode_item, object};
use crate::engine::{Get, Path, Read, Request, Select, Write, WriteAction};

/// The request as DynamoDB takes it, asking for the capacity used on each index. A read of every
/// page becomes the request for its first.
///
/// `None` if the wire has no way to say it: a condition check outside a transaction, a batch with
/// an update or a condition, gets of one table in a batch that differ in their options, or a
/// projection of nothing.
pub fn encode(request: &Request) -> Option<RawRequest> {
    let (operation, mut json) = match request {
        Request::Get(get) => ("GetItem", single_get(get, get.consistent)?),
        Request::Write(write) => {
            let operation = match write.action {
                WriteAction::Put(_) => "PutItem",
                WriteAction::Update { .. } => "UpdateItem",
                WriteAction::Delete { .. } => "DeleteItem",
                WriteAction::Check { .. } => return None,
            };
            (operation, single_write(write))
        }
        Request::Read(read) => {
            (if read.key_condition.is_some() { "Query" } else { "Scan" }, query_or_scan(read)?)
        }
        Request::BatchGet(gets) => ("BatchGetItem", object([("RequestItems", batch_gets(gets)?)])),
        Request::BatchWrite(writes) => {
            let tables =
                by_table(writes, |write| &write.table).into_iter().map(|(table, writes)| {
                    Some((table, writes.into_iter().map(batch_write).collect::<Option<Json>>()?))
                });
            ("BatchWriteItem", object([("RequestItems", tables.collect::<Option<_>>()?)]))
        }
        Request::TransactGet(gets) => {
            let actions = gets.iter().map(|get| Some(object([("Get", single_get(get, false)?)])));
            ("TransactGetItems", object([("TransactItems", actions.collect::<Option<_>>()?)]))
        }
        Request::TransactWrite(writes) => {
            let actions = writes.iter().map(transaction_action).collect();
            ("TransactWriteItems", object([("TransactItems", actions)]))
        }
    };
    json["ReturnConsumedCapacity"] = json!("INDEXES");
    Some(RawRequest { operation, request: json })
}

/// Groups members by their table, in the order in which the tables first come.
pub(super) fn by_table<'a, T>(
    members: impl IntoIterator<Item = T>,
    table: impl Fn(&T) -> &'a str,
) -> indexmap::IndexMap<&'a str, Vec<T>> {
    let mut groups = indexmap::IndexMap::<_, Vec<T>>::new();
    for member in members {
        groups.entry(table(&member)).or_default().push(member);
    }
    groups
}

fn single_get(get: &Get, consistent: bool) -> Option<Json> {
    let target = [("TableName", get.table.as_str().into()), ("Key", encode_item(&get.key))];
    with_get_options(target, get, consistent)
}

pub(super) fn batch_gets(gets: &[Get]) -> Option<Json> {
    let tables = by_table(gets, |get| &get.table).into_iter().map(|(table, gets)| {
        let options = |get: &&'_ Get| (get.consistent, get.projection.clone());
        let first =
            gets.first().filter(|first| gets.iter().all(|it| options(it) == options(first)))?;
        let keys = gets.iter().map(|get| encode_item(&get.key)).collect();
        Some((table, with_get_options([("Keys", keys)], first, first.consistent)?))
    });
    tables.collect()
}

fn with_get_options(
    target: impl IntoIterator<Item = (&'static str, Json)>,
    get: &Get,
    consistent: bool,
) -> Option<Json> {
    let mut printer = Printer::default();
    let options = [
        ("ConsistentRead", consistent.then_some(true).into()),
        ("ProjectionExpression", projection(&mut printer, get.projection.as_deref())?),
    ];
    Some(object(target.into_iter().chain(options).chain(printer.into_members())))
}

fn projection(printer: &mut Printer, paths: Option<&[Path]>) -> Option<Json> {
    match paths {
        Some([]) => None,
        paths => Some(paths.map(|paths| printer.projection(paths)).into()),
    }
}

fn single_write(write: &Write) -> Json {
    let mut printer = Printer::default();
    let (target, item, actions) = match &write.action {
        WriteAction::Put(item) => ("Item", item, &[][..]),
        WriteAction::Update { key, actions } => ("Key", key, actions.as_slice()),
        WriteAction::Delete { key } | WriteAction::Check { key } => ("Key", key, &[][..]),
    };
    let members = [
        ("TableName", write.table.as_str().into()),
        (target, encode_item(item)),
        ("UpdateExpression", (!actions.is_empty()).then(|| printer.update(actions)).into()),
        ("ConditionExpression", write.condition.as_ref().map(|it| printer.condition(it)).into()),
    ];
    object(members.into_iter().chain(printer.into_members()))
}

fn batch_write(write: &Write) -> Option<Json> {
    match (&write.action, &write.condition) {
        (WriteAction::Put(item), None) => Some(json!({"PutRequest": {"Item": encode_item(item)}})),
        (WriteAction::Delete { key }, None) => {
            Some(json!({"DeleteRequest": {"Key": encode_item(key)}}))
        }
        _ => None,
    }
}

fn transaction_action(write: &Write) -> Json {
    let kind = match write.action {
        WriteAction::Put(_) => "Put",
        WriteAction::Update { .. } => "Update",
        WriteAction::Delete { .. } => "Delete",
        WriteAction::Check { .. } => "ConditionCheck",
    };
    object([(kind, single_write(write))])
}

fn query_or_scan(read: &Read) -> Option<Json> {
    let mut printer = Printer::default();
    let (select, paths) = match &read.select {
        Select::Projected => (None, None),
        Select::All => (Some("ALL_ATTRIBUTES"), None),
        Select::Count => (Some("COUNT"), None),
        Select::Paths(paths) => (None, Some(paths.as_slice())),
    };
    let is_backward = read.descending && read.key_condition.is_some();
    let members = [
        ("TableName", read.table.as_str().into()),
        ("IndexName", read.index.as_deref().into()),
        (
            "KeyConditionExpression",
            read.key_condition.as_ref().map(|it| printer.condition(it)).into(),
        ),
        ("FilterExpression", read.filter.as_ref().map(|it| printer.condition(it)).into()),
        ("ProjectionExpression", projection(&mut printer, paths)?),
        ("Select", select.into()),
        ("ConsistentRead", read.consistent.then_some(true).into()),
        ("ScanIndexForward", is_backward.then_some(false).into()),
        // The wire takes 32 bits, which is far more than a page holds.
        ("Limit", read.limit.map(|limit| limit.min(i32::MAX as u64)).into()),
        ("ExclusiveStartKey", read.start_after.as_ref().map(encode_item).into()),
    ];
    Some(object(members.into_iter().chain(printer.into_members())))
}
