//! Each entity's keys, in the table and in every index.

use super::{entities, store_name, stores};
use crate::model::{Design, Entity};
use crate::rules::words::{self, bytes, figure};

/// One key attribute of one entity.
pub struct Key {
    pub attribute: String,
    pub template: String,
}

pub struct Keys {
    /// Each store's name, and what it projects.
    pub stores: Vec<(String, String)>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub entity: String,
    /// Its count and size, as far as they are known.
    pub volume: String,
    /// For each store. Empty where the entity is not in it.
    pub keys: Vec<Vec<Key>>,
}

pub fn keys(design: &Design) -> Keys {
    let row = |entity: &Entity| Row {
        entity: entity.name.to_string(),
        volume: volume(design, entity),
        keys: stores(design).map(|it| key_in(design, entity, it)).collect(),
    };
    let stores = stores(design).map(|it| (store_name(it), terms(design, it)));
    Keys { stores: stores.collect(), rows: entities(design).into_iter().map(row).collect() }
}

pub(super) fn key_in(design: &Design, entity: &Entity, index: Option<&str>) -> Vec<Key> {
    let names = design
        .table
        .key_of(index)
        .filter(|it| entity.fills(it))
        .into_iter()
        .flat_map(|it| it.names());
    let key = |name: &crate::source::Text| {
        let tests = entity.key_rule(name).into_iter().flat_map(|it| &it.when);
        let tests = words::list(
            tests.map(|it| format!("{} is {}", it.attribute, it.value.as_deref().unwrap_or("set"))),
        );
        let when = if tests.is_empty() { tests } else { format!(", while {tests}") };
        Some(Key {
            attribute: name.to_string(),
            template: format!("{}{when}", entity.template_of(name)?),
        })
    };
    names.filter_map(key).collect()
}

pub(super) fn volume(design: &Design, entity: &Entity) -> String {
    let (items, total) = design
        .measured_entities(entity)
        .fold((0.0, 0.0), |sum, it| (sum.0 + it.items as f64, sum.1 + it.bytes as f64));
    let count = entity.count.map(|it| format!("{} items", figure(it)));
    let size = (items > 0.0).then(|| format!("{} each", bytes(total / items)));
    count.into_iter().chain(size).collect::<Vec<_>>().join(", ")
}

/// As in "GSI on a, b; ALL".
fn terms(design: &Design, index: Option<&str>) -> String {
    let key =
        design.table.key_of(index).into_iter().flat_map(|it| it.names()).map(|it| it.as_str());
    let key = key.collect::<Vec<_>>().join(", ");
    let Some(index) = index.and_then(|it| design.table.index(it)) else { return key };
    let projection = match index.projection() {
        Some((kind, names)) if names.is_empty() => kind.to_owned(),
        Some((_, names)) => format!("with {}", words::list(names)),
        None => "projection unknown".to_owned(),
    };
    format!("{} on {key}; {projection}", if index.is_global() { "GSI" } else { "LSI" })
}
