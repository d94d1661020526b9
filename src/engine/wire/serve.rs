//! Answers wire requests from a database.

use serde_json::{Value as Json, json};

use super::encode::{batch_gets, by_table};
use super::respond::{Wanted, respond};
use super::table::describe;
use super::{Command, DataCommand, decode, encode_item, encode_table_response, object};
use crate::engine::limits::BATCH_GET_BYTES;
use crate::engine::{Database, Error, ErrorKind, Get, Item, Request, Write, item_size};

const GIGABYTE: u64 = 1 << 30;

/// An error as an endpoint reports it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{error}")]
pub struct Refusal {
    pub error: Box<Error>,
    /// For each write that asked for it, the item that is stored.
    stored: Vec<Option<Json>>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error: Box::new(error), stored: Vec::new() }
    }
}

impl Refusal {
    /// The body of the HTTP response.
    pub fn body(&self) -> Json {
        let stored = |position: usize| Json::from(self.stored.get(position).cloned().flatten());
        let reason = |(position, reason): (usize, &Option<ErrorKind>)| match reason {
            None => json!({"Code": "None"}),
            Some(ErrorKind::ConditionFailed) => {
                object([("Code", "ConditionalCheckFailed".into()), ("Item", stored(position))])
            }
            Some(ErrorKind::CollectionFull) => json!({"Code": "ItemCollectionSizeLimitExceeded"}),
            Some(_) => json!({"Code": "ValidationError"}),
        };
        let detail = match &self.error.kind {
            ErrorKind::ConditionFailed => Some(("Item", stored(0))),
            ErrorKind::TransactionCanceled(reasons) => {
                Some(("CancellationReasons", reasons.iter().enumerate().map(reason).collect()))
            }
            _ => None,
        };
        let kind = format!("com.amazonaws.dynamodb.v20120810#{}", self.error.kind.exception());
        let members = [("__type", kind.into()), ("message", self.error.message.as_str().into())];
        object(members.into_iter().chain(detail))
    }
}

/// Runs one request, such as `PutItem`, and gives DynamoDB's response.
pub fn answer(database: &mut Database, operation: &str, request: &Json) -> Result<Json, Refusal> {
    let schema = match decode(operation, request)? {
        Command::Data(command) => return answer_data(database, &command),
        Command::ListTables { after, limit } => {
            let is_later = |name: &&str| after.as_deref().is_none_or(|after| *name > after);
            let mut later = database.table_names().filter(is_later);
            let names: Vec<_> = later.by_ref().take(limit).collect();
            let last = later.next().and(names.last().copied());
            let mut json = object([("LastEvaluatedTableName", last.into())]);
            json["TableNames"] = names.into();
            return Ok(json);
        }
        Command::DescribeTable(name) => {
            return Ok(json!({"Table": describe(&*database.schema(&name)?, "ACTIVE")}));
        }
        Command::CreateTable(definition) => database.create_table(&definition)?,
        Command::UpdateTable(update) => {
            database.update_table(&update)?;
            database.schema(&update.table)?
        }
        Command::DeleteTable(name) => {
            let schema = database.schema(&name)?;
            database.delete_table(&name)?;
            schema
        }
    };
    Ok(encode_table_response(operation, &schema))
}

fn answer_data(database: &mut Database, command: &DataCommand) -> Result<Json, Refusal> {
    let DataCommand { request, wanted, segment, token } = command;
    let outcome = match (request, segment, token) {
        (Request::BatchGet(gets), ..) => return Ok(answer_batch_get(database, gets, wanted)?),
        (Request::Read(read), Some(segment), _) => database.scan_segment(read, *segment),
        (Request::TransactWrite(writes), _, Some(token)) => database.transact_once(token, writes),
        _ => database.execute(request),
    };
    let writes = match request {
        Request::Write(write) => std::slice::from_ref(write),
        Request::BatchWrite(writes) | Request::TransactWrite(writes) => writes,
        _ => &[],
    };
    let response = outcome.map_err(|error| {
        let asked = writes.iter().zip(&wanted.item_on_failure);
        let stored = asked.map(|(write, is_wanted)| is_wanted.then(|| stored(database, write))?);
        Refusal { stored: stored.collect(), ..error.into() }
    })?;
    let mut json = respond(request, &response, wanted);
    if wanted.collection_sizes {
        let mut sizes = collection_sizes(database, writes);
        match (request, sizes.first_mut()) {
            (_, None) => {}
            (Request::Write(_), Some((_, only))) => json["ItemCollectionMetrics"] = only[0].take(),
            _ => json["ItemCollectionMetrics"] = sizes.into_iter().collect(),
        }
    }
    Ok(json)
}

/// Keys whose items would take the response past 16 MB are handed back.
fn answer_batch_get(database: &mut Database, gets: &[Get], wanted: &Wanted) -> Result<Json, Error> {
    let mut request = Request::BatchGet(gets.to_vec());
    let mut response = database.execute(&request)?;
    let mut bytes = 0;
    let fitting = response.items.iter().take_while(|item| {
        bytes += item.as_deref().map_or(0, item_size);
        bytes <= BATCH_GET_BYTES
    });
    let (served, left) = gets.split_at(fitting.count());
    if !left.is_empty() {
        request = Request::BatchGet(served.to_vec());
        response = database.execute(&request)?;
    }
    let mut json = respond(&request, &response, wanted);
    json["UnprocessedKeys"] = batch_gets(left).into();
    Ok(json)
}

fn stored(database: &mut Database, write: &Write) -> Option<Json> {
    let key = database.schema(&write.table).ok()?.key.pick(write.action.target());
    let get = Get { table: write.table.clone(), key, ..Get::default() };
    database.execute(&Request::Get(get)).ok()?.items.first()?.as_deref().map(encode_item)
}

/// For each table with an LSI, the size of each item collection that was written to.
fn collection_sizes<'a>(database: &Database, writes: &'a [Write]) -> Vec<(&'a str, Json)> {
    let size = |write: &Write| {
        let schema = database.schema(&write.table).ok()?;
        let (name, value) =
            write.action.target().get_key_value(&schema.key.partition.first()?.name)?;
        let bytes = database.collection_bytes(&write.table, &vec![value.as_scalar()?.clone()])?;
        let low = (bytes / GIGABYTE) as f64;
        let key = encode_item(&Item::from([(name.clone(), value.clone())]));
        Some(json!({"ItemCollectionKey": key, "SizeEstimateRangeGB": [low, low + 1.0]}))
    };
    let tables =
        by_table(writes, |write| &write.table).into_iter().filter_map(|(table, writes)| {
            let sizes: indexmap::IndexSet<_> = writes.into_iter().filter_map(size).collect();
            (!sizes.is_empty()).then(|| (table, sizes.into_iter().collect()))
        });
    tables.collect()
}
