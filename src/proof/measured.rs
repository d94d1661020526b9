//! Designs that put a measured load or size on the engine. Each is scaled until the engine's own
//! figure for it is the measured one.

use std::sync::Arc;

use super::ledger::{self, per_second};
use super::witness::{HotKey, LargestCollection, Witness};
use super::{ReplayContext, sample, with_small_stand_in_writes};
use crate::config::Config;
use crate::engine::{Access, item_size};
use crate::model::{
    Attribute, AttributeKind, DAY_SECONDS, Design, Entity, Fact, MeasuredCollection, Operation,
    Pattern, Step,
};
use crate::source::{Located, Span, Text};

pub(super) const LOAD: &str = "the measured load";
const PADDING: &str = "otherAttributes";

fn pattern(
    name: &str,
    operation: Operation,
    entity: &Text,
    span: &Span,
    per_second: f64,
) -> Pattern {
    Pattern::new(name, span, vec![Step::new(operation, vec![entity.clone()], span)])
        .at_rate(per_second)
}

/// The design with no rates and no counts, and with all of an entity's items under one value of a key.
fn on_one_key(design: &Design, entity: &Text, index: Option<&str>) -> Option<Design> {
    let mut design = Design { measured: None, ..design.clone() };
    design.patterns.iter_mut().map(Arc::make_mut).for_each(|it| (it.rate, it.peak) = (None, None));
    design.entities.iter_mut().for_each(|it| Arc::make_mut(it).count = None);
    let key = design.table.key_of(index)?.clone();
    design.edit_entities(std::slice::from_ref(entity), |entity| {
        let names =
            |fields: Vec<&Attribute>| fields.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
        let partition = names(entity.fields_of(key.partition().filter_map(Fact::value)));
        let whole = names(entity.fields_of(key.names()));
        entity
            .keys
            .iter_mut()
            .filter(|it| key.names().any(|name| *name == it.attribute))
            .for_each(|it| it.when.clear());
        for field in entity.attributes.iter_mut().filter(|it| whole.contains(&it.name)) {
            field.present = 1.0;
            if partition.contains(&field.name) {
                (field.hottest, field.largest) = (Some(1.0), Some(1.0));
                field.values.clear();
            } else {
                (field.hottest, field.largest, field.distinct) = (None, None, None);
            }
        }
    });
    Some(design)
}

/// A design whose only load is so many units a second on one partition key of a GSI or the table.
pub fn with_key_load(
    design: &Design,
    config: &Config,
    (entity, index): (&Text, Option<&Text>),
    (access, units): (Access, f64),
    span: &Span,
) -> Option<Design> {
    let mut loaded = on_one_key(design, entity, index.map(Text::as_str))?;
    let operation = if access == Access::Write { Operation::Put } else { Operation::Query };
    let mut load = pattern(LOAD, operation, entity, span, 1.0);
    load.steps[0].index =
        index.filter(|_| access == Access::Read).map(|it| Located::new(it.clone(), span));
    loaded.patterns = vec![Arc::new(load.clone())];
    let witness = HotKey { index: index.cloned(), entities: vec![entity.clone()], access };
    let each = witness.replay(&loaded, &ReplayContext::new(config))?.asked;
    loaded.patterns = vec![Arc::new(load.at_rate(units / each))];
    Some(loaded).filter(|_| each > 0.0)
}

/// A design whose only items are those of one measured collection, growing as it does.
pub fn with_collection(
    design: &Design,
    config: &Config,
    collection: &MeasuredCollection,
) -> Option<Design> {
    /// Enough that the kinds of item in an entity are in proportion.
    const PROBE_ITEMS: f64 = 1000.0;
    let (entity, span) =
        (&design.entity_measured_as(&collection.entity)?.name, &design.measured.as_ref()?.span);
    let mut filled = on_one_key(design, entity, None)?;
    let set_count = |design: &mut Design, count| {
        design.edit_entities(std::slice::from_ref(entity), |it| it.count = Some(count))
    };
    set_count(&mut filled, PROBE_ITEMS);
    let witness = LargestCollection { entities: vec![entity.clone()], index: None };
    let each = Some(witness.replay(&filled, &ReplayContext::new(config))?.bytes / PROBE_ITEMS)
        .filter(|it| *it > 0.0)?;
    set_count(&mut filled, collection.bytes as f64 / each);
    let per_second = collection.bytes_per_day.unwrap_or(0) as f64 / DAY_SECONDS / each;
    filled.patterns.push(Arc::new(pattern(LOAD, Operation::Put, entity, span, per_second)));
    Some(filled)
}

/// The design with puts of each measured entity that no declared rate covers, as fast as its items
/// were created. `None` if that adds nothing.
pub fn with_created_items(design: &Design) -> Option<Design> {
    with_puts(design, |entity| {
        let per_day = design.measured_entities(entity).filter_map(|it| it.created_per_day);
        per_day.reduce(|a, b| a + b).map(|it| it / DAY_SECONDS)
    })
}

/// The same for the writes of one index, but as many as CloudWatch metered, if it did.
pub fn with_measured_writes(design: &Design, config: &Config, index: &str) -> Option<Design> {
    let metered = || {
        let units = design.measured_store(Some(index))?.writes?.average;
        let probe = with_created_items(design)
            .or_else(|| with_puts(design, |it| it.count.or(Some(1.0))))?;
        let writes = ledger::upkeep(&probe, &ReplayContext::new(config), Some(index))?.writes;
        let (added, declared): (Vec<_>, Vec<_>) = writes.iter().partition(|it| it.pattern == LOAD);
        let factor = Some((units - per_second(declared)).max(0.0) / per_second(added))
            .filter(|it| it.is_finite())?;
        let mut scaled = probe;
        for pattern in scaled.patterns.iter_mut().filter(|it| it.name == LOAD) {
            *pattern = Arc::new(Pattern::clone(pattern).at_rate(pattern.rate? * factor));
        }
        Some(scaled)
    };
    metered().or_else(|| with_created_items(design))
}

/// A design whose stand-in items cost an index what it was metered and found to hold. It serves where
/// no items were read.
pub fn with_index_usage(design: &Design, config: &Config, index: &str) -> Option<Design> {
    let store = design
        .measured_store(Some(index))
        .filter(|it| it.writes.is_some() || it.bytes.is_some())?;
    let mut probe = with_small_stand_in_writes(design);
    Arc::make_mut(probe.entities.first_mut()?).count = Some(1.0);
    let each = ledger::upkeep(&probe, &ReplayContext::new(config), Some(index))?;
    Arc::make_mut(probe.entities.first_mut()?).count =
        Some(store.stored_bytes().unwrap_or(0.0) / each.stored_bytes?);
    let rate = store.writes.map_or(0.0, |it| it.average) / per_second(&each.writes);
    probe.patterns = vec![Arc::new(Pattern::clone(probe.patterns.first()?).at_rate(rate))];
    Some(probe).filter(|_| rate.is_finite())
}

fn with_puts(design: &Design, rate_of: impl Fn(&Entity) -> Option<f64>) -> Option<Design> {
    let measurement = design.measured.as_ref()?;
    let puts =
        design.entities.iter().filter(|it| !design.has_write_rate(it)).filter_map(|entity| {
            let span = measurement.span_of(entity.measured_as.first()?);
            Some(Arc::new(pattern(LOAD, Operation::Put, &entity.name, span, rate_of(entity)?)))
        });
    let patterns: Vec<_> = design.patterns.iter().cloned().chain(puts).collect();
    (patterns.len() > design.patterns.len()).then(|| Design { patterns, ..design.clone() })
}

/// A design with no index, whose one entity has its table key and fills so many bytes.
pub fn with_item_of(
    design: &Design,
    config: &Config,
    entity: &Entity,
    bytes: u64,
) -> Option<Design> {
    let key: Vec<_> = entity.fields_of(design.table.key.names()).into_iter().cloned().collect();
    let mut item = Entity { attributes: key, ..entity.clone() };
    item.keys.retain(|it| design.table.key.names().any(|name| *name == it.attribute));
    let mut alone = Design::new(Arc::clone(&design.table));
    Arc::make_mut(&mut alone.table).indexes.items.clear();
    let taken = {
        let mut sandbox = ReplayContext::new(config).sandbox();
        let values = item.attributes.iter().map(|it| Some(sample::usual(it, 0))).collect();
        item_size(&sample::item(&sandbox.create_around(&alone, None)?, &item, &values, 0))
    };
    let size = (bytes.min(1 << 20) as usize).checked_sub(taken + PADDING.len());
    item.attributes
        .push(Attribute { size, ..Attribute::new(PADDING, AttributeKind::String, &entity.span) });
    alone.entities.push(Arc::new(item));
    Some(alone)
}
