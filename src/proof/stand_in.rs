//! Figures to replay with where nobody gave any. A finding that uses them is only ever a note.

use std::sync::Arc;

use super::sample;
use crate::model::{Attribute, AttributeKind, Design, Entity, Operation, Pattern, Step};
use crate::source::Text;

pub const STAND_IN_ITEM_BYTES: usize = 4096;

const ENTITY: &str = "Item";
const PADDING: &str = "otherAttributes";

/// A design whose one entity has every key attribute and fills 4 KB. Each key attribute is an id
/// unless `describe` changes it.
pub fn with_stand_in_entity(design: &Design, describe: impl Fn(&mut Attribute)) -> Design {
    let table = &design.table;
    let mut entity = Entity::new(ENTITY, &table.span);
    let mut seen = rustc_hash::FxHashSet::default();
    for fact in table.keys().flat_map(|key| key.iter()).map(|element| &element.name) {
        if let Some(name) = fact.value().filter(|name| seen.insert(*name)) {
            let mut attribute = Attribute::new(name.clone(), AttributeKind::Id, &fact.span);
            describe(&mut attribute);
            entity.attributes.push(attribute);
        }
    }
    let taken: usize =
        entity.attributes.iter().map(|it| it.name.len() + sample::nth(it, 0).size()).sum();
    // A little room is left for key attributes that turn out to be unknown.
    let size = Some(STAND_IN_ITEM_BYTES.saturating_sub(taken + PADDING.len() + 96));
    entity
        .attributes
        .push(Attribute { size, ..Attribute::new(PADDING, AttributeKind::String, &table.span) });
    Design { entities: vec![Arc::new(entity)], ..Design::new(Arc::clone(table)) }
}

/// A design with one put a second, of an item that is under 1 KB and in every index.
pub fn with_small_stand_in_writes(design: &Design) -> Design {
    let mut small = with_stand_in_entity(design, |attribute| attribute.size = Some(4));
    small.edit_entities(&[ENTITY.into()], |entity| {
        entity.attributes.retain(|it| it.name != PADDING)
    });
    with_stand_in_writes(&small, &ENTITY.into(), 1.0)
}

/// A design whose only traffic is puts of one entity.
pub fn with_stand_in_writes(design: &Design, entity: &Text, per_second: f64) -> Design {
    let span = &design.table.span;
    let put = Step::new(Operation::Put, vec![entity.clone()], span);
    let pattern = Pattern::new("writes", span, vec![put]).at_rate(per_second);
    Design { patterns: vec![Arc::new(pattern)], ..design.clone() }
}
