//! Generous bounds on what a replay can show, so that a candidate which is far from any threshold is
//! not replayed. They decide no finding, and give no figure.

use super::sample;
use crate::cost::{Tariff, Usage};
use crate::engine::IndexKind;
use crate::model::{Attribute, AttributeKind, Design, Entity, Operation, Part, Step};

/// More than a value of no declared size takes, with the bytes around any value.
const VALUE_BYTES: usize = 128;
const WRITE_UNIT_BYTES: f64 = 1024.0;
const READ_UNIT_BYTES: f64 = 4096.0;

fn most_value_bytes(attribute: &Attribute) -> f64 {
    let listed = attribute.values.iter().map(|(it, _)| it.len()).max().unwrap_or(0);
    let time = attribute.format.as_ref().map_or(0, |it| sample::moment(0, it).len() * 2);
    attribute.size.unwrap_or(0) as f64 + (listed + time + VALUE_BYTES) as f64
}

/// The most that an item takes, or its entry in an index.
pub(super) fn most_item_bytes(design: &Design, entity: &Entity) -> f64 {
    let part = |part: &Part| match part {
        Part::Literal(text) => text.len() as f64,
        Part::Field { name, width } => {
            entity.attribute(name).map_or(0.0, most_value_bytes) + *width as f64
        }
    };
    let stored = entity.attributes.iter().map(|it| it.name.len() as f64 + most_value_bytes(it));
    let built = entity
        .keys
        .iter()
        .map(|it| it.attribute.len() as f64 + it.template.parts.iter().map(part).sum::<f64>());
    let conditions = entity.keys.iter().flat_map(|it| &it.when).flat_map(|it| &it.value);
    let unnamed_keys = design.table.key.items.len() * VALUE_BYTES;
    stored.chain(built).sum::<f64>()
        + (conditions.map(|it| it.len()).sum::<usize>() + unnamed_keys) as f64
}

/// The most units that one run of a step takes of the table with its LSIs, or of one GSI.
pub(super) fn most_units_per_run(design: &Design, step: &Step) -> f64 {
    let met: Vec<_> = match step.operation {
        Operation::Scan => design.members_of(None).collect(),
        _ => design.entities_of(step),
    };
    let given = step.set.iter().chain(step.by.iter().flatten()).flat_map(|it| &it.value);
    // A value that the step names may also be a part of every key.
    let given = given.map(|it| it.len()).sum::<usize>() as f64;
    let bytes = |it: &&Entity| most_item_bytes(design, it) + given * (1 + it.keys.len()) as f64;
    let bytes = met.iter().map(bytes).fold(0.0, f64::max);
    if step.operation.is_write() {
        // A transaction doubles the units, and a move in an index writes it twice.
        let stores = 1 + design.table.indexes_of(IndexKind::Local).count();
        return 4.0 * step.repeats() * stores as f64 * (bytes / WRITE_UNIT_BYTES).ceil();
    }
    let scanned =
        met.iter().filter(|_| step.operation == Operation::Scan).filter_map(|it| it.count);
    let items = step.item_count().unwrap_or(0.0) + scanned.sum::<f64>();
    // Each request rounds its items up, and an LSI may fetch each from the table.
    2.0 * (2.0 * items + step.requests * met.len() as f64) * (bytes / READ_UNIT_BYTES).ceil()
}

/// The most dollars a month that an index costs, with its reads.
pub(super) fn most_cost_of(design: &Design, index: &str, tariff: Tariff) -> f64 {
    let mut usage = Usage::default();
    for (pattern, step) in design.steps() {
        let units = || pattern.rate.unwrap_or(0.0) * most_units_per_run(design, step);
        if step.operation.is_write() {
            usage.write_units_per_second += units();
        } else if step.index_name() == Some(index) {
            usage.read_units_per_second += units();
        }
    }
    let bytes = |it: &Entity| Some(it.count? * (most_item_bytes(design, it) + VALUE_BYTES as f64));
    usage.stored_bytes = design.members_of(Some(index)).filter_map(bytes).sum();
    tariff.monthly_usd(&usage)
}

/// The fewest dollars a month that Scans of the table cost in place of the reads of an index.
pub(super) fn least_cost_of_scans(design: &Design, index: &str, tariff: Tariff) -> f64 {
    let least_bytes = |it: &Attribute| {
        let is_filled = it.kind == AttributeKind::String && it.values.is_empty();
        it.name.len() as f64 + it.size.filter(|_| is_filled).unwrap_or(0) as f64
    };
    let bytes = |entity: &Entity| {
        let key = || design.table.key.names();
        let is_always_there = entity.fields_of(key()).iter().all(|it| it.present >= 1.0)
            && entity
                .keys
                .iter()
                .all(|it| it.when.is_empty() || key().all(|name| *name != it.attribute));
        let is_tested = |it: &Attribute| {
            entity.keys.iter().flat_map(|it| &it.when).any(|test| test.attribute == it.name)
        };
        let sure =
            entity.attributes.iter().filter(|it| it.stored && it.present >= 1.0 && !is_tested(it));
        Some(entity.count.filter(|_| is_always_there)?.floor() * sure.map(least_bytes).sum::<f64>())
    };
    let bytes: f64 = design.members_of(None).filter_map(bytes).sum();
    let runs: f64 = design.reads_of(index).filter_map(|(it, _)| it.rate).sum();
    // An eventually consistent read takes half a unit.
    let read_units_per_second = runs * bytes / READ_UNIT_BYTES / 2.0;
    tariff.monthly_usd(&Usage { read_units_per_second, ..Usage::default() })
}
