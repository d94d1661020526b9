//! Reads wire JSON into typed requests.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::fields::{Fields, boolean, filled_list, invalid, name, resource_name, text};
use super::respond::{Capacity, Returned, Wanted};
use super::table::{decode_create_table, decode_update_table};
use super::value::decode_item;
use crate::engine::limits::{LISTED_TABLES, PLACEHOLDER_BYTES, SCAN_SEGMENTS, TOKEN_BYTES};
use crate::engine::parse::{self, Bindings, ParseError, Placeholders};
use crate::engine::segment::ScanSegment;
use crate::engine::{
    CreateTable, Error, ErrorKind, Get, Invalid, Item, Name, Read, Request, Select, UpdateTable,
    Write, WriteAction,
};

const LEGACY_PARAMETERS: [&str; 7] = [
    "AttributesToGet",
    "AttributeUpdates",
    "ConditionalOperator",
    "Expected",
    "KeyConditions",
    "QueryFilter",
    "ScanFilter",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    CreateTable(CreateTable),
    UpdateTable(UpdateTable),
    DescribeTable(Name),
    DeleteTable(Name),
    ListTables { after: Option<Name>, limit: usize },
    Data(DataCommand),
}

/// A data request, with what only the wire can add to it.
#[derive(Clone, Debug, PartialEq)]
pub struct DataCommand {
    pub request: Request,
    pub(super) wanted: Wanted,
    pub(super) segment: Option<ScanSegment>,
    pub(super) token: Option<Name>,
}

/// Checks all that can be checked without a table.
pub fn decode(operation: &str, request: &Json) -> Result<Command, Error> {
    let fields = Fields::of(request)?;
    Ok(match operation {
        "CreateTable" => Command::CreateTable(decode_create_table(fields)?),
        "UpdateTable" => Command::UpdateTable(decode_update_table(fields)?),
        "DescribeTable" => Command::DescribeTable(fields.table()?),
        "DeleteTable" => Command::DeleteTable(fields.table()?),
        "ListTables" => Command::ListTables {
            after: fields.optional("ExclusiveStartTableName", |it| resource_name(text(it)?))?,
            limit: fields.integer("Limit", 1..=LISTED_TABLES)?.unwrap_or(LISTED_TABLES) as usize,
        },
        _ => Command::Data(data_command(operation, fields)?),
    })
}

fn data_command(operation: &str, fields: Fields<'_>) -> Result<DataCommand, Error> {
    let (mut wanted, mut segment, mut token) = (Wanted::default(), None, None);
    let mut single_write = |kind, returned| {
        wanted.item = fields.choice("ReturnValues", returned)?.flatten();
        write(fields, kind, &mut wanted).map(Request::Write)
    };
    let request = match operation {
        "PutItem" => single_write("Put", Returned::ON_PUT_OR_DELETE)?,
        "DeleteItem" => single_write("Delete", Returned::ON_PUT_OR_DELETE)?,
        "UpdateItem" => single_write("Update", Returned::ON_UPDATE)?,
        "GetItem" => Request::Get(get(fields)?),
        "Query" => read(fields, true)?.into(),
        "Scan" => {
            segment = scan_segment(fields)?;
            read(fields, false)?.into()
        }
        "BatchGetItem" => Request::BatchGet(batch(fields, batch_gets)?),
        "BatchWriteItem" => Request::BatchWrite(batch(fields, |table, json| {
            filled_list(json, |member| batch_write(table, Fields::of(member)?))
        })?),
        "TransactGetItems" => Request::TransactGet(fields.each("TransactItems", |json| {
            Fields::of(json)?.required("Get", |json| get(Fields::of(json)?))
        })?),
        "TransactWriteItems" => {
            token = fields.optional("ClientRequestToken", client_token)?;
            let action = |json| transaction_action(Fields::of(json)?, &mut wanted);
            Request::TransactWrite(fields.each("TransactItems", action)?)
        }
        _ => {
            return Err(
                ErrorKind::UnknownOperation.because(format!("there is no operation `{operation}`"))
            );
        }
    };
    wanted.capacity = fields.choice("ReturnConsumedCapacity", Capacity::WORDS)?.flatten();
    let sizes = fields.choice("ReturnItemCollectionMetrics", &[("NONE", false), ("SIZE", true)])?;
    wanted.collection_sizes = sizes.unwrap_or(false);
    Ok(DataCommand { request, wanted, segment, token })
}

/// The expressions of one request or action, and the placeholders that they share.
struct Expressions<'a> {
    fields: Fields<'a>,
    bindings: Bindings,
}

impl<'a> Expressions<'a> {
    /// Reads some expressions, which must use every placeholder between them.
    fn read<T>(
        fields: Fields<'a>,
        values: Item,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(legacy) = LEGACY_PARAMETERS.iter().find(|it| fields.has(it)) {
            return Err(invalid(format!("{legacy} is not supported; use an expression")));
        }
        let names = placeholders(fields, "ExpressionAttributeNames", |json| {
            let members = Fields::of(json)?.members();
            members
                .map(|(placeholder, json)| match name(json)? {
                    name if name.is_empty() => Err(invalid("an attribute's name is empty")),
                    name => Ok((placeholder.into(), name)),
                })
                .collect()
        })?;
        let mut expressions = Self { fields, bindings: Bindings::new(names, values) };
        let parsed = read(&mut expressions)?;
        match expressions.bindings.unused().next() {
            Some(unused) => Err(Invalid::Expression
                .because(format!("the placeholder `{unused}` is unused in the expressions"))),
            None => Ok(parsed),
        }
    }

    fn parse<T>(
        &mut self,
        member: &str,
        grammar: fn(&str, &mut dyn Placeholders) -> Result<T, ParseError>,
    ) -> Result<Option<T>, Error> {
        self.fields.optional(member, |json| {
            grammar(text(json)?, &mut self.bindings)
                .map_err(|error| Invalid::Expression.because(error.to_string()))
        })
    }
}

fn values(fields: Fields<'_>) -> Result<Item, Error> {
    placeholders(fields, "ExpressionAttributeValues", decode_item)
}

fn placeholders<T>(
    fields: Fields<'_>,
    member: &str,
    read: impl FnOnce(&Json) -> Result<BTreeMap<Name, T>, Error>,
) -> Result<BTreeMap<Name, T>, Error> {
    let defined = fields.optional(member, |json| match read(json)? {
        all if all.is_empty() => Err(invalid("there are no placeholders in it")),
        all if all.keys().any(|it| it.len() > PLACEHOLDER_BYTES) => {
            Err(invalid("a placeholder is longer than 255 bytes"))
        }
        all => Ok(all),
    });
    Ok(defined?.unwrap_or_default())
}

fn get(fields: Fields<'_>) -> Result<Get, Error> {
    let options = get_options(fields.table()?, fields)?;
    Ok(Get { key: fields.required("Key", decode_item)?, ..options })
}

fn get_options(table: Name, fields: Fields<'_>) -> Result<Get, Error> {
    let projection = Expressions::read(fields, Item::new(), |it| {
        it.parse("ProjectionExpression", parse::projection)
    })?;
    Ok(Get { table, consistent: fields.flag("ConsistentRead")?, projection, ..Get::default() })
}

/// `kind` is as a transaction spells it.
fn write(fields: Fields<'_>, kind: &str, wanted: &mut Wanted) -> Result<Write, Error> {
    let table = fields.table()?;
    let on_failure = [("NONE", false), ("ALL_OLD", true)];
    let on_failure = fields.choice("ReturnValuesOnConditionCheckFailure", &on_failure)?;
    wanted.item_on_failure.push(on_failure.unwrap_or(false));
    let key = || fields.required("Key", decode_item);
    Expressions::read(fields, values(fields)?, |expressions| {
        let action = match kind {
            "Put" => WriteAction::Put(fields.required("Item", decode_item)?),
            "Update" => WriteAction::Update {
                key: key()?,
                actions: expressions.parse("UpdateExpression", parse::update)?.unwrap_or_default(),
            },
            "Delete" => WriteAction::Delete { key: key()? },
            _ => WriteAction::Check { key: key()? },
        };
        let condition = expressions.parse("ConditionExpression", parse::condition)?;
        Ok(Write { table, action, condition })
    })
}

fn transaction_action(fields: Fields<'_>, wanted: &mut Wanted) -> Result<Write, Error> {
    let (kind, action) = fields.only_one(&["Put", "Update", "Delete", "ConditionCheck"])?;
    let action = Fields::of(action)?;
    match kind {
        "Update" => _ = action.required("UpdateExpression", text)?,
        "ConditionCheck" => _ = action.required("ConditionExpression", text)?,
        _ => {}
    }
    write(action, kind, wanted)
}

fn client_token(json: &Json) -> Result<Name, Error> {
    let token = Some(name(json)?).filter(|token| (1..=TOKEN_BYTES).contains(&token.len()));
    token.ok_or_else(|| invalid("a token takes 1 to 36 characters"))
}

fn batch<T>(
    fields: Fields<'_>,
    members: impl Fn(&Name, &Json) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    fields.required("RequestItems", |json| {
        let mut all = Vec::new();
        for (table, json) in Fields::of(json)?.members() {
            all.extend(members(&resource_name(table)?, json)?);
        }
        Ok(all)
    })
}

fn batch_gets(table: &Name, json: &Json) -> Result<Vec<Get>, Error> {
    let fields = Fields::of(json)?;
    let options = get_options(table.clone(), fields)?;
    let keys = fields.required("Keys", |json| filled_list(json, decode_item))?;
    Ok(keys.into_iter().map(|key| Get { key, ..options.clone() }).collect())
}

fn batch_write(table: &Name, fields: Fields<'_>) -> Result<Write, Error> {
    let (kind, json) = fields.only_one(&["PutRequest", "DeleteRequest"])?;
    let action = match kind {
        "PutRequest" => WriteAction::Put(Fields::of(json)?.required("Item", decode_item)?),
        _ => WriteAction::Delete { key: Fields::of(json)?.required("Key", decode_item)? },
    };
    Ok(Write::new(table, action))
}

fn read(fields: Fields<'_>, is_query: bool) -> Result<Read, Error> {
    let mut read = Read {
        table: fields.table()?,
        index: fields.optional("IndexName", |json| resource_name(text(json)?))?,
        consistent: fields.flag("ConsistentRead")?,
        limit: fields.integer("Limit", 1..=i64::from(i32::MAX))?.map(i64::unsigned_abs),
        start_after: fields.optional("ExclusiveStartKey", decode_item)?,
        ..Read::default()
    };
    let paths = Expressions::read(fields, values(fields)?, |expressions| {
        if is_query {
            fields.required("KeyConditionExpression", text)?;
            read.key_condition = expressions.parse("KeyConditionExpression", parse::condition)?;
            read.descending = fields.optional("ScanIndexForward", boolean)? == Some(false);
        }
        read.filter = expressions.parse("FilterExpression", parse::condition)?;
        expressions.parse("ProjectionExpression", parse::projection)
    })?;
    read.select = match (fields.optional("Select", text)?, paths) {
        (None | Some("SPECIFIC_ATTRIBUTES"), Some(paths)) => Select::Paths(paths),
        (None, None) => Select::Projected,
        (Some("ALL_PROJECTED_ATTRIBUTES"), None) if read.index.is_some() => Select::Projected,
        (Some("ALL_ATTRIBUTES"), None) => Select::All,
        (Some("COUNT"), None) => Select::Count,
        (Some(select), _) => {
            return Err(invalid(format!(
                "Select: `{select}` does not suit the request's IndexName and ProjectionExpression"
            )));
        }
    };
    Ok(read)
}

fn scan_segment(fields: Fields<'_>) -> Result<Option<ScanSegment>, Error> {
    let total = fields.integer("TotalSegments", 1..=SCAN_SEGMENTS)?;
    match (fields.integer("Segment", 0..=total.unwrap_or(SCAN_SEGMENTS) - 1)?, total) {
        (Some(number), Some(total)) => {
            Ok(ScanSegment::new(number.unsigned_abs(), total.unsigned_abs()))
        }
        (None, None) => Ok(None),
        _ => Err(invalid("Segment and TotalSegments must be given together")),
    }
}
