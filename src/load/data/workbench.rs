//! The sample items of a NoSQL Workbench model. A facet is an entity.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::input::list;
use super::layout::Layout;
use super::stream::read_items;
use super::tally::Tally;
use crate::engine::Value;

/// Where a model has no facets, these attributes name an item's entity.
const TYPE_ATTRIBUTES: [&str; 4] = ["entitytype", "entity", "typename", "itemtype"];

/// Each item of a table, with its facet.
pub(super) fn items(table: &Json) -> impl Iterator<Item = (Option<&str>, &Json)> {
    let in_facets = list(&table["TableFacets"]).iter().flat_map(|facet| {
        list(&facet["TableData"]).iter().map(|item| (facet["FacetName"].as_str(), item))
    });
    in_facets.chain(list(&table["TableData"]).iter().map(|item| (None, item)))
}

pub(super) fn tally<'a>(table: &Json, layout: &'a Layout) -> Result<Tally<'a>, String> {
    let (mut tally, mut keys) = (Tally::new(layout), FxHashSet::default());
    for (facet, item) in items(table) {
        // An item may be listed both in its facet and in the table.
        let key = layout
            .names
            .iter()
            .take(layout.table_key_width())
            .map(|it| item[it.as_str()].to_string());
        if keys.insert(key.collect::<Vec<_>>()) {
            let label = facet.or_else(|| type_of(item)).filter(|it| !it.is_empty());
            read_items(typed_members(item).to_string().as_bytes(), |fields| {
                tally.add(fields, label)
            })
            .map_err(|it| it.replacen("item 1", "an item", 1))?;
        }
    }
    Ok(tally)
}

fn typed_members(map: &Json) -> Json {
    let members = map.as_object().into_iter().flatten();
    Json::Object(members.map(|(name, it)| (name.clone(), typed(it))).collect())
}

/// A value in DynamoDB's form. Workbench keeps what was typed into a map or a list as it is, with
/// type codes or without.
fn typed(value: &Json) -> Json {
    let only = value.as_object().filter(|it| it.len() == 1).and_then(|it| it.iter().next());
    match (only.map(|(code, it)| (code.as_str(), it)), value) {
        (Some(("M" | "L", inner)), _) => typed(inner),
        (Some((code, _)), _) if Value::TYPE_CODES.contains(&code) => value.clone(),
        (_, Json::Object(_)) => json!({ "M": typed_members(value) }),
        (_, Json::Array(items)) => json!({ "L": items.iter().map(typed).collect::<Vec<_>>() }),
        (_, Json::String(_)) => json!({ "S": value }),
        (_, Json::Number(number)) => json!({ "N": number.to_string() }),
        (_, Json::Bool(_)) => json!({ "BOOL": value }),
        (_, Json::Null) => json!({ "NULL": true }),
    }
}

fn type_of(item: &Json) -> Option<&str> {
    let is_type = |name: &str| {
        TYPE_ATTRIBUTES.contains(&name.to_lowercase().replace(['_', '-'], "").as_str())
    };
    item.as_object()?.iter().find(|(name, _)| is_type(name))?.1["S"].as_str()
}
