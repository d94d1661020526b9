//! Made-up items, grouped by partition as NoSQL Workbench shows them. Nothing here is measured data.

use indexmap::IndexMap;

use super::entities;
use crate::model::{Attribute, AttributeKind, Design, Entity, Fact, Part};
use crate::source::Text;

const MAX_ENTITIES: usize = 24;
const MAX_ATTRIBUTES: usize = 4;

pub struct Partition {
    pub key: String,
    /// In the order of their sort keys.
    pub items: Vec<Item>,
}

pub struct Item {
    pub entity: String,
    pub sort_key: String,
    /// The first few that the store holds besides its key, with their values.
    pub attributes: Vec<(String, String)>,
}

/// Up to two items of each entity, as the table or an index holds them.
pub fn partitions(design: &Design, index: Option<&str>) -> Vec<Partition> {
    let (table, mut all) = (&design.table, IndexMap::<_, Vec<_>>::new());
    let Some(key) = table.key_of(index) else { return Vec::new() };
    for entity in entities(design).into_iter().filter(|it| it.fills(key)).take(MAX_ENTITIES) {
        let count = if entity.fields_of(table.key.names()).is_empty() { 1 } else { 2 };
        for values in (1..=count).map(|nth| item(design, entity, nth)) {
            let join = |names: &mut dyn Iterator<Item = &Fact<Text>>| {
                names
                    .filter_map(|it| values.get(it.value()?).map(String::as_str))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            let is_shown = |name: &Text| {
                let is_key = table.keys().any(|it| it.names().any(|it| it == name));
                !is_key && index.and_then(|it| table.index(it)).is_none_or(|it| it.holds(name))
            };
            let of_table = table.key.names().filter(|name| key.names().all(|it| it != *name));
            let others = values.keys().filter(|it| is_shown(it));
            let shown = of_table
                .chain(others)
                .take(MAX_ATTRIBUTES)
                .filter_map(|it| Some((it.to_string(), values.get(it)?.clone())));
            let item = Item {
                entity: entity.name.to_string(),
                sort_key: join(&mut key.sort()),
                attributes: shown.collect(),
            };
            all.entry(join(&mut key.partition())).or_default().push(item);
        }
    }
    all.values_mut().for_each(|items| items.sort_by(|a, b| a.sort_key.cmp(&b.sort_key)));
    all.into_iter().map(|(key, items)| Partition { key, items }).collect()
}

/// An entity's first or second item. The two share a partition if their sort keys can differ.
pub(super) fn item(design: &Design, entity: &Entity, nth: usize) -> IndexMap<Text, String> {
    let key = &design.table.key;
    let shared = entity.fields_of(key.partition().filter_map(Fact::value));
    let can_share = entity.fields_of(key.names()).len() > shared.len();
    let value = |attribute: &Attribute| {
        let nth =
            if can_share && shared.iter().any(|it| it.name == attribute.name) { 1 } else { nth };
        let mut tests =
            entity.keys.iter().flat_map(|it| &it.when).filter(|it| it.attribute == attribute.name);
        tests
            .find_map(|it| it.value.as_ref().map(Text::to_string))
            .unwrap_or_else(|| made_up(entity, attribute, nth))
    };
    let built = entity.keys.iter().map(|rule| {
        let spell = |part: &Part| match part {
            Part::Literal(text) => text.to_string(),
            Part::Field { name, width } => {
                format!("{:0>width$}", entity.attribute(name).map(value).unwrap_or_default())
            }
        };
        (rule.attribute.clone(), rule.template.parts.iter().map(spell).collect())
    });
    let stored =
        entity.attributes.iter().filter(|it| it.stored).map(|it| (it.name.clone(), value(it)));
    stored.chain(built).collect()
}

fn made_up(entity: &Entity, attribute: &Attribute, nth: usize) -> String {
    if let Some((listed, _)) = attribute.values.get(nth - 1).or(attribute.values.first()) {
        return listed.to_string();
    }
    let time = |default| {
        let moment = jiff::tz::Offset::UTC
            .to_timestamp(jiff::civil::date(2026, 1, 14 + nth as i8).at(9, 30, 0, 0));
        let format = attribute.format.as_deref().unwrap_or(default);
        moment.and_then(|it| jiff::fmt::strtime::format(format, it)).unwrap_or_default()
    };
    match attribute.kind {
        AttributeKind::String | AttributeKind::Id => {
            format!("{}{nth}", stem(entity, &attribute.name))
        }
        AttributeKind::Number => (nth * 10).to_string(),
        AttributeKind::Boolean => (nth == 1).to_string(),
        AttributeKind::Timestamp => time("%FT%TZ"),
        AttributeKind::Date => time("%F"),
        AttributeKind::Binary => "(bytes)".to_owned(),
        AttributeKind::List | AttributeKind::Set => "[…]".to_owned(),
        AttributeKind::Map => "{…}".to_owned(),
    }
}

/// The word before a field in a key, so that entities which call it otherwise still meet in one
/// partition. Failing that, its name.
fn stem(entity: &Entity, field: &str) -> String {
    let mut pairs = entity.keys.iter().flat_map(|it| it.template.parts.windows(2));
    let word = pairs.find_map(|pair| match pair {
        [Part::Literal(text), Part::Field { name, .. }] if name == field => {
            text.rsplit(|it: char| !it.is_alphabetic()).find(|it| !it.is_empty())
        }
        _ => None,
    });
    word.map_or_else(|| format!("{field}-"), |it| it.to_lowercase().chars().take(1).collect())
}
