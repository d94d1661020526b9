//! Reduces replies to what DynamoDB promises about them.

use serde_json::{Value as Json, json};

use crate::endpoint::Reply;

/// A reply without its wording, and with everything that has no defined order sorted.
pub fn canonical(operation: &str, reply: &Reply) -> Json {
    let mut json = match reply {
        Ok(body) if operation.ends_with("Table") => table(&body["TableDescription"]),
        Ok(body) => body.clone(),
        Err(body) => error(body),
    };
    sort_sets(&mut json);
    for member in ["Responses", "ItemCollectionMetrics"] {
        let tables = json.get_mut(member).and_then(Json::as_object_mut);
        tables.into_iter().flat_map(|tables| tables.values_mut()).for_each(sort);
    }
    if let Some(tables) = json.get_mut("ConsumedCapacity") {
        sort(tables);
    }
    json
}

fn error(body: &Json) -> Json {
    let name = body["__type"].as_str().and_then(|name| name.rsplit('#').next());
    let reasons = body["CancellationReasons"].as_array().into_iter().flatten();
    let reasons: Json = reasons.map(|reason| json!([reason["Code"], reason["Item"]])).collect();
    json!({"error": name, "Item": body["Item"], "reasons": reasons})
}

/// A table's shape, without its status, dates and identifiers.
fn table(description: &Json) -> Json {
    let indexes = |kind: &str| {
        let all = description[kind].as_array().into_iter().flatten();
        let all = all.map(|it| json!([it["IndexName"], it["KeySchema"], it["Projection"]]));
        sorted(all.collect())
    };
    json!({
        "name": description["TableName"],
        "key": description["KeySchema"],
        "global": indexes("GlobalSecondaryIndexes"),
        "local": indexes("LocalSecondaryIndexes"),
    })
}

fn sort_sets(json: &mut Json) {
    match json {
        Json::Array(elements) => elements.iter_mut().for_each(sort_sets),
        Json::Object(members) => {
            members.sort_keys();
            for (name, member) in members {
                sort_sets(member);
                if ["SS", "NS", "BS"].contains(&name.as_str()) {
                    sort(member);
                }
            }
        }
        _ => {}
    }
}

fn sort(json: &mut Json) {
    if let Some(elements) = json.as_array_mut() {
        elements.sort_by_cached_key(Json::to_string);
    }
}

fn sorted(mut json: Json) -> Json {
    sort(&mut json);
    json
}

/// What canonical pages promise when the order of their items is open: in a Scan, or among index
/// entries with equal keys. `ordered_by` are the attributes whose order is promised all the same.
pub fn in_any_order(request: &Json, pages: &[Json], ordered_by: &[&str]) -> Json {
    let items = || pages.iter().filter_map(|page| page["Items"].as_array()).flatten();
    let order: Json =
        items().flat_map(|item| ordered_by.iter().map(|name| item[name].clone())).collect();
    // What a page costs depends on which items share it.
    let costs_are_defined =
        request.get("Segment").is_none() && (pages.len() == 1 || request["Limit"] == 1);
    let costs = pages.iter().map(|page| page["ConsumedCapacity"].clone());
    json!({
        "error": pages.iter().find_map(|page| page.get("error")),
        "Items": sorted(items().cloned().collect()),
        "order": order,
        "Count": total(pages, "Count"),
        "ScannedCount": total(pages, "ScannedCount"),
        "ConsumedCapacity": costs_are_defined.then(|| sorted(costs.collect())),
    })
}

pub fn total(pages: &[Json], member: &str) -> u64 {
    pages.iter().filter_map(|page| page[member].as_u64()).sum()
}
