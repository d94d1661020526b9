//! Where dynoxide departs from DynamoDB. `docs/proofs.md` gives AWS's word on each.

use serde_json::{Value as Json, json};

use crate::case::{Case, attributes_in, elements, key_attributes};
use crate::outcome::total;

const INVALID: &str = "ValidationException";

/// Each takes one difference out of the replies, if the request is one that meets it, and leaves
/// the rest to be compared.
type Remedy = fn(&mut Case<'_>) -> Option<()>;

pub const DIFFERENCES: &[(&str, Remedy)] = &[
    ("gsi-unprojected", gsi_unprojected),
    ("lsi-scan-capacity", lsi_scan_capacity),
    ("lsi-fetch", lsi_fetch),
    ("start-key-without-sort-key", start_key_without_sort_key),
    ("empty-key-in-query", empty_key_in_query),
    ("long-projection", long_projection),
    ("updated-list-element", updated_list_element),
    ("page-edge", page_edge),
    ("old-item-of-upsert", old_item_of_upsert),
    ("transaction-projection", transaction_projection),
];

/// The known differences that account for a case, or `None` if something else is left.
pub fn reconcile(case: &mut Case<'_>) -> Option<Vec<&'static str>> {
    let mut met = Vec::new();
    for (name, remedy) in DIFFERENCES {
        if !case.agrees() && remedy(case).is_some() {
            met.push(*name);
        }
    }
    case.agrees().then_some(met)
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

fn remove(json: &mut Json, member: &str) -> Option<Json> {
    json.as_object_mut()?.shift_remove(member)
}

/// For a request that one engine rightly refuses, there is nothing more to compare.
fn excuse(case: &mut Case<'_>, applies: bool) -> Option<()> {
    applies.then(|| case.theirs.clone_from(&case.ours))
}

fn gsi_unprojected(case: &mut Case<'_>) -> Option<()> {
    let index = case.index("Global")?;
    let asks = case.names_unprojected(index, "ProjectionExpression")
        || (case.operation == "Query" && case.names_unprojected(index, "FilterExpression"));
    excuse(case, asks && case.errors() == [INVALID, ""])
}

fn lsi_scan_capacity(case: &mut Case<'_>) -> Option<()> {
    let name = case.index("Local").filter(|_| case.operation == "Scan")?["IndexName"].as_str()?;
    require(case.request["ReturnConsumedCapacity"] == "INDEXES")?;
    for page in &mut case.theirs {
        let capacity = page.get_mut("ConsumedCapacity")?;
        let units = std::mem::replace(&mut capacity["Table"], json!({"CapacityUnits": 0.0}));
        capacity["LocalSecondaryIndexes"] = json!({name: units});
        capacity.sort_all_objects();
    }
    Some(())
}

/// What the index itself holds and charges is still compared.
fn lsi_fetch(case: &mut Case<'_>) -> Option<()> {
    let index = case.index("Local").filter(|it| it["Projection"]["ProjectionType"] != "ALL")?;
    let filters = case.names_unprojected(index, "FilterExpression");
    let selects = case.request["Select"] == "ALL_ATTRIBUTES"
        || case.names_unprojected(index, "ProjectionExpression");
    require(selects || (filters && case.operation == "Query"))?;
    let [mut ours, mut theirs] = [&mut case.ours, &mut case.theirs].map(std::mem::take);
    for page in ours.iter_mut().chain(&mut theirs) {
        if let Some(capacity) = page.get_mut("ConsumedCapacity") {
            remove(capacity, "CapacityUnits");
            remove(capacity, "Table");
        }
        if filters {
            remove(page, "Items");
            remove(page, "Count");
        }
        let items = page.get_mut("Items").and_then(Json::as_array_mut).into_iter().flatten();
        items
            .filter_map(Json::as_object_mut)
            .for_each(|item| item.retain(|name, _| case.projects(index, name)));
    }
    (case.ours, case.theirs) = (ours, theirs);
    Some(())
}

/// The pages that follow a starting key are left out.
fn start_key_without_sort_key(case: &mut Case<'_>) -> Option<()> {
    require(case.operation == "Query" && case.request.get("IndexName").is_none())?;
    require(key_attributes(case.table, &["RANGE"]).is_empty() && case.errors() == ["", ""])?;
    require(case.ours.last()?["ScannedCount"] == 0)?;
    let kept = usize::from(case.request.get("ExclusiveStartKey").is_none());
    case.ours.truncate(kept);
    case.theirs.truncate(kept);
    Some(())
}

fn empty_key_in_query(case: &mut Case<'_>) -> Option<()> {
    let mut words = case.request["KeyConditionExpression"].as_str()?.split([' ', ')']);
    let values = &case.request["ExpressionAttributeValues"];
    let is_empty = words.any(|word| values[word]["S"] == "" || values[word]["B"] == "");
    excuse(case, is_empty && case.errors() == [INVALID, ""])
}

fn long_projection(case: &mut Case<'_>) -> Option<()> {
    let lists = ["GlobalSecondaryIndexes", "LocalSecondaryIndexes"];
    let mut indexes = lists.iter().flat_map(|list| elements(&case.request[list]));
    let is_long =
        indexes.any(|index| elements(&index["Projection"]["NonKeyAttributes"]).count() > 20);
    excuse(case, is_long && case.errors() == [INVALID, ""])
}

fn updated_list_element(case: &mut Case<'_>) -> Option<()> {
    require(case.request["ReturnValues"].as_str()?.starts_with("UPDATED"))?;
    require(case.request["UpdateExpression"].as_str()?.contains('['))?;
    case.ours.iter_mut().chain(&mut case.theirs).for_each(|reply| _ = remove(reply, "Attributes"));
    Some(())
}

/// Where dynoxide ends a page for its size, the pages are compared as one.
fn page_edge(case: &mut Case<'_>) -> Option<()> {
    let is_full = |page: &Json| {
        page.get("LastEvaluatedKey").is_some() && page["ScannedCount"] != case.request["Limit"]
    };
    let read = |pages: &[Json]| {
        let items: Json = pages.iter().flat_map(|page| elements(&page["Items"])).cloned().collect();
        vec![json!({"Items": items, "Count": total(pages, "Count")})]
    };
    require(case.errors() == ["", ""] && case.theirs.iter().any(is_full))?;
    (case.ours, case.theirs) = (read(&case.ours), read(&case.theirs));
    Some(())
}

fn old_item_of_upsert(case: &mut Case<'_>) -> Option<()> {
    require(case.operation == "UpdateItem" && case.request["ReturnValues"] == "ALL_OLD")?;
    require(case.ours.first()?.get("Attributes").is_none())?;
    let theirs = case.theirs.first_mut()?;
    require(
        theirs["Attributes"]
            .as_object()?
            .keys()
            .all(|name| case.request["Key"].get(name).is_some()),
    )?;
    remove(theirs, "Attributes").map(drop)
}

fn transaction_projection(case: &mut Case<'_>) -> Option<()> {
    require(case.operation == "TransactGetItems")?;
    let responses = case.theirs.first_mut()?.get_mut("Responses")?.as_array_mut()?;
    for (action, response) in elements(&case.request["TransactItems"]).zip(responses) {
        let asked = attributes_in(&action["Get"], "ProjectionExpression");
        if let Some(Json::Object(item)) = response.get_mut("Item").filter(|_| !asked.is_empty()) {
            item.retain(|name, _| {
                asked.contains(&name.as_str()) || action["Get"]["Key"].get(name).is_none()
            });
        }
    }
    Some(())
}
