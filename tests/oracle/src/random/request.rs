//! Random data requests.

use serde_json::{Value as Json, json};

use super::expression::Draft;
use super::{Dice, Table};

/// An operation's name and its request.
pub fn request(dice: &Dice, tables: &[Table]) -> (&'static str, Json) {
    let any_table = || &tables[dice.below(tables.len())];
    let table = any_table();
    let (operation, mut json) = match dice.below(100) {
        0..22 => ("PutItem", single_write(dice, table, "Put")),
        22..44 => ("UpdateItem", single_write(dice, table, "Update")),
        44..49 => ("DeleteItem", single_write(dice, table, "Delete")),
        49..57 => (
            "GetItem",
            get(
                dice,
                table,
                json!({"TableName": table.name, "Key": table.any_key(dice), "ConsistentRead": dice.percent(50)}),
            ),
        ),
        57..79 => ("Query", read(dice, table, true)),
        79..84 => ("Scan", read(dice, table, false)),
        84..87 => (
            "BatchGetItem",
            batch(dice, tables, |table| {
                let keys = dice.some(3, || table.any_key(dice));
                get(dice, table, json!({"Keys": keys, "ConsistentRead": dice.percent(50)}))
            }),
        ),
        87..91 => (
            "BatchWriteItem",
            batch(dice, tables, |table| {
                json!(dice.some(3, || match dice.percent(75) {
                    true => json!({"PutRequest": {"Item": table.any_item(dice)}}),
                    false => json!({"DeleteRequest": {"Key": table.any_key(dice)}}),
                }))
            }),
        ),
        91..93 => {
            let action = |table: &Table| json!({"Get": get(dice, table, json!({"TableName": table.name, "Key": table.any_key(dice)}))});
            ("TransactGetItems", json!({"TransactItems": dice.some(3, || action(any_table()))}))
        }
        _ => {
            let action = |kind: &str| json!({kind: write(dice, any_table(), kind, false)});
            let kinds = ["Put", "Update", "Delete", "ConditionCheck"];
            (
                "TransactWriteItems",
                json!({"TransactItems": dice.some(3, || action(dice.pick(&kinds)))}),
            )
        }
    };
    json["ReturnConsumedCapacity"] =
        json!(if dice.percent(90) { "INDEXES" } else { dice.pick(&["TOTAL", "NONE"]) });
    // AWS does not say which of two faults it reports, so this is the request's only likely one.
    if dice.slips() && json.get("TableName").is_some() && !json.to_string().contains("Expression") {
        json["TableName"] = json!("absent");
    }
    (operation, json)
}

fn batch(dice: &Dice, tables: &[Table], members: impl Fn(&Table) -> Json) -> Json {
    let chosen = dice.distinct(2, &tables.iter().collect::<Vec<_>>());
    json!({"RequestItems": chosen.into_iter().map(|table| (&table.name, members(table))).collect::<Json>()})
}

fn get(dice: &Dice, table: &Table, target: Json) -> Json {
    let mut draft = Draft::new(dice, table, target);
    draft.maybe(40, "ProjectionExpression", Draft::projection);
    draft.json
}

fn write(dice: &Dice, table: &Table, kind: &str, is_reckless: bool) -> Json {
    let mut draft = Draft::new(dice, table, json!({"TableName": table.name}));
    draft.is_reckless = is_reckless;
    match kind {
        "Put" => draft.json["Item"] = table.any_item(dice),
        _ => draft.json["Key"] = table.any_key(dice),
    }
    if kind == "Update" {
        draft.maybe(99, "UpdateExpression", Draft::update);
    }
    if !is_reckless {
        draft.maybe(
            if kind == "ConditionCheck" { 99 } else { 25 },
            "ConditionExpression",
            Draft::condition,
        );
    }
    if dice.percent(30) {
        draft.json["ReturnValuesOnConditionCheckFailure"] = json!("ALL_OLD");
    }
    draft.json
}

fn single_write(dice: &Dice, table: &Table, kind: &str) -> Json {
    let mut json = write(dice, table, kind, dice.percent(5));
    let returned = ["NONE", "ALL_OLD", "ALL_NEW", "UPDATED_OLD", "UPDATED_NEW"];
    let allowed = if kind == "Update" || dice.slips() { &returned[..] } else { &returned[..2] };
    json["ReturnValues"] = json!(dice.pick(allowed));
    json
}

fn read(dice: &Dice, table: &Table, is_query: bool) -> Json {
    let index = table.indexes.get(dice.below(table.indexes.len() + 1));
    let mut draft = Draft::new(dice, table, json!({"TableName": table.name}));
    if is_query {
        let key = index.map_or(&table.key, |index| &index.key);
        draft.maybe(100, "KeyConditionExpression", |draft| draft.key_condition(key));
        draft.json["ScanIndexForward"] = json!(dice.percent(60));
    }
    draft.maybe(35, "FilterExpression", Draft::condition);
    draft.maybe(20, "ProjectionExpression", Draft::projection);
    let mut json = draft.json;
    if let Some(index) = index {
        json["IndexName"] = json!(if dice.slips() { "absent" } else { &index.name });
    }
    json["ConsistentRead"] =
        json!(dice.percent(if index.is_some_and(|it| it.is_global) { 2 } else { 50 }));
    if dice.percent(15) {
        let choices = [
            "COUNT",
            "COUNT",
            "ALL_ATTRIBUTES",
            "ALL_ATTRIBUTES",
            "ALL_PROJECTED_ATTRIBUTES",
            "SPECIFIC_ATTRIBUTES",
        ];
        json["Select"] = json!(dice.pick(&choices));
    }
    if dice.percent(25) {
        json["Limit"] = json!(if dice.slips() { 0 } else { dice.pick(&[1, 2, 3, 10]) });
    }
    if is_query && index.is_none() && dice.percent(10) {
        json["ExclusiveStartKey"] = table.any_key(dice);
    }
    if !is_query && dice.percent(15) {
        json["Segment"] = json!(0);
        json["TotalSegments"] = json!(1 + dice.below(3));
    }
    json
}
