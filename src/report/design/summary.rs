//! One step or one entity in a few lines, as an editor shows it.

use super::access::deployed_in;
use super::{keys, requests, samples, store_name, stores};
use crate::model::{Design, Entity, Pattern, Step};
use crate::rules::words;

const MAX_ATTRIBUTES: usize = 8;

/// A title, and the lines under it. What stands between backticks is code.
pub fn of_step(design: &Design, pattern: &Pattern, step: &Step) -> (String, Vec<String>) {
    let row = requests::row(design, pattern, step);
    let index = step.index_name().map(|it| format!("index {it} of ")).unwrap_or_default();
    let key: Vec<_> = row.key.iter().map(|it| format!("`{it}`")).collect();
    let lines = [
        ("key: ", key.join(" and ")),
        ("", row.rest),
        ("entity: ", row.entities),
        ("deployed in: ", words::list(deployed_in(step))),
    ];
    let lines = lines
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(label, text)| format!("{label}{text}"));
    (
        format!("{}: {} on {index}table {}", pattern.name, row.operation, design.table.id),
        lines.collect(),
    )
}

pub fn of_entity(design: &Design, entity: &Entity) -> (String, Vec<String>) {
    let keys = stores(design).filter_map(|index| {
        let key = keys::key_in(design, entity, index);
        let key: Vec<_> =
            key.iter().map(|it| format!("`{} = {}`", it.attribute, it.template)).collect();
        (!key.is_empty()).then(|| format!("{}: {}", store_name(index), key.join(", ")))
    });
    let mut item = samples::item(design, entity, 1);
    item.sort_by_key(|name, _| {
        design.table.key.names().position(|it| it == name).unwrap_or(usize::MAX)
    });
    let item: Vec<_> =
        item.iter().take(MAX_ATTRIBUTES).map(|(name, value)| format!("{name}: {value}")).collect();
    let users = |writes: bool| {
        let steps = design
            .every_step()
            .filter(|(_, it)| it.touches(&entity.name) && it.operation.is_write() == writes);
        words::list(steps.map(|(it, _)| &it.name).collect::<indexmap::IndexSet<_>>())
    };
    let source = design.measured.as_deref().filter(|_| !entity.measured_as.is_empty());
    let source = source.and_then(|it| Some(words::provenance(it, it.figures.item_input()?)));
    let rest = [
        ("", keys::volume(design, entity)),
        ("", source.unwrap_or_default()),
        ("written by: ", users(true)),
        ("read by: ", users(false)),
        ("a made-up item: ", format!("`{}`", item.join(", "))),
    ];
    let rest = rest
        .into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|(label, text)| format!("{label}{text}"));
    (format!("entity {} of table {}", entity.name, design.table.id), keys.chain(rest).collect())
}
