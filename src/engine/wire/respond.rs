//! Writes the responses to data requests.

use serde_json::{Value as Json, json};

use super::encode::by_table;
use super::{encode_item, object};
use crate::engine::expression::project;
use crate::engine::{
    Access, Charge, Consumed, Item, Request, Response, Select, UpdateAction, Write, WriteAction,
};

/// What a caller asks to be told beyond a request's plain answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Wanted {
    pub capacity: Option<Capacity>,
    pub item: Option<Returned>,
    pub collection_sizes: bool,
    /// For each write, whether a failed condition comes with the item that failed it.
    pub item_on_failure: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Capacity {
    Total,
    Indexes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Returned {
    AllOld,
    AllNew,
    UpdatedOld,
    UpdatedNew,
}

impl Capacity {
    pub const WORDS: &[(&str, Option<Self>)] =
        &[("NONE", None), ("TOTAL", Some(Self::Total)), ("INDEXES", Some(Self::Indexes))];
}

impl Returned {
    pub const ON_UPDATE: &[(&str, Option<Self>)] = &[
        ("NONE", None),
        ("ALL_OLD", Some(Self::AllOld)),
        ("ALL_NEW", Some(Self::AllNew)),
        ("UPDATED_OLD", Some(Self::UpdatedOld)),
        ("UPDATED_NEW", Some(Self::UpdatedNew)),
    ];
    pub const ON_PUT_OR_DELETE: &[(&str, Option<Self>)] = Self::ON_UPDATE.split_at(2).0;
}

/// DynamoDB's answer to what [`encode`](super::encode) makes of the request.
pub fn encode_response(request: &Request, response: &Response) -> Json {
    respond(request, response, &Wanted { capacity: Some(Capacity::Indexes), ..Wanted::default() })
}

pub(super) fn respond(request: &Request, response: &Response, wanted: &Wanted) -> Json {
    let found = |item: Option<&Item>| object([("Item", item.map(encode_item).into())]);
    let mut json = match request {
        Request::Get(_) => found(response.items.first().and_then(Option::as_deref)),
        Request::Write(write) => {
            let item = wanted.item.and_then(|returned| attributes(write, response, returned));
            object([("Attributes", item.into())])
        }
        Request::Read(read) => {
            let page = &response.page;
            let mut json = object([
                ("Count", page.count.into()),
                ("ScannedCount", page.scanned_count.into()),
                ("LastEvaluatedKey", page.last_key.as_ref().map(encode_item).into()),
            ]);
            if read.select != Select::Count {
                json["Items"] = page.items.iter().map(|item| encode_item(item)).collect();
            }
            json
        }
        Request::BatchGet(gets) => {
            let tables = by_table(gets.iter().zip(&response.items), |(get, _)| &get.table);
            let responses = tables.into_iter().map(|(table, answers)| {
                let items = answers.into_iter().filter_map(|(_, item)| item.as_deref());
                (table, items.map(encode_item).collect::<Json>())
            });
            object([("Responses", responses.collect()), ("UnprocessedKeys", json!({}))])
        }
        Request::BatchWrite(_) => json!({"UnprocessedItems": {}}),
        Request::TransactGet(_) => {
            // Unlike GetItem, it leaves out an item of which the projection finds nothing.
            let items = response.items.iter().map(|it| it.as_deref().filter(|it| !it.is_empty()));
            object([("Responses", items.map(found).collect())])
        }
        Request::TransactWrite(_) => json!({}),
    };
    if let Some(detail) = wanted.capacity {
        json["ConsumedCapacity"] = capacity(request, &response.consumed, detail);
    }
    json
}

fn attributes(write: &Write, response: &Response, returned: Returned) -> Option<Json> {
    let is_new = matches!(returned, Returned::AllNew | Returned::UpdatedNew);
    let item = if is_new { &response.written } else { &response.items }.first()?.as_deref()?;
    let (Returned::UpdatedOld | Returned::UpdatedNew, WriteAction::Update { actions, .. }) =
        (returned, &write.action)
    else {
        return Some(encode_item(item));
    };
    // What now stands where a list's element was removed is not something that was updated.
    let updated = actions.iter().filter(|it| !(is_new && matches!(it, UpdateAction::Remove(_))));
    let part = project(item, &updated.map(|action| action.path().clone()).collect::<Vec<_>>());
    (!part.is_empty()).then(|| encode_item(&part))
}

fn capacity(request: &Request, consumed: &Consumed, detail: Capacity) -> Json {
    let is_transaction = matches!(request, Request::TransactGet(_) | Request::TransactWrite(_));
    let tables = by_table(&consumed.0, |charge| &charge.partition.table);
    let mut tables = tables
        .iter()
        .map(|(table, charges)| table_capacity(table, charges, detail, is_transaction));
    match request {
        Request::Get(_) | Request::Write(_) | Request::Read(_) => tables.next().into(),
        _ => tables.collect(),
    }
}

/// Only a transaction's figures also say whether they are of reading or of writing.
fn table_capacity(table: &str, charges: &[&Charge], detail: Capacity, by_access: bool) -> Json {
    let units = |counts: &dyn Fn(&Charge) -> bool| {
        let sum = charges.iter().filter(|it| counts(it)).fold(0.0, |sum, it| sum + it.units);
        let mut json = json!({"CapacityUnits": sum});
        match charges.first().filter(|_| by_access).map(|charge| charge.access) {
            Some(Access::Read) => json["ReadCapacityUnits"] = sum.into(),
            Some(Access::Write) => json["WriteCapacityUnits"] = sum.into(),
            None => {}
        }
        json
    };
    let mut json = units(&|_| true);
    json["TableName"] = table.into();
    if detail == Capacity::Indexes {
        json["Table"] = units(&|charge| charge.index.is_none());
        for charge in charges {
            let Some(index) = charge.index.as_deref() else { continue };
            let is_global = charge.partition.global_index.is_some();
            let kind = if is_global { "GlobalSecondaryIndexes" } else { "LocalSecondaryIndexes" };
            json[kind][index] = units(&|other| other.index == charge.index);
        }
    }
    json
}
