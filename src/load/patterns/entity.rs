//! Reads an entity, with its keys and attributes.

use super::fields::{Fields, binding};
use super::quantity;
use crate::model::{Attribute, AttributeKind, Entity, KeyRule, Share};
use crate::source::{Entry, Node, Problem, Text};

/// Shares that were rounded by hand may come to a little more than the whole.
const MOST_SHARES_ADD_UP_TO: f64 = 1.02;

pub(super) fn read(entry: &Entry, problems: &mut Vec<Problem>) -> Entity {
    let mut entity = Entity::new(entry.key.value.clone(), &entry.key.span);
    entity.attributes =
        entry.value.entries_at("attributes").iter().map(|it| attribute(it, problems)).collect();
    entity.keys =
        entry.value.entries_at("keys").iter().filter_map(|it| key_rule(it, problems)).collect();
    let mut fields = Fields::new(&entry.value, problems);
    entity.count = fields.figure("count", quantity::count);
    entity.retention_seconds = fields.figure("retention", quantity::duration);
    entity
}

fn key_rule(entry: &Entry, problems: &mut Vec<Problem>) -> Option<KeyRule> {
    let written = entry.value.get("template").unwrap_or(&entry.value);
    let template = written.as_str()?.parse().map_err(|help: String| {
        problems.push(Problem::new("this is not a key template", &written.span).with_help(help));
    });
    Some(KeyRule {
        attribute: entry.key.value.clone(),
        template: template.ok()?,
        when: entry.value.entries_at("when").iter().map(binding).collect(),
        span: written.span.clone(),
    })
}

fn attribute(entry: &Entry, problems: &mut Vec<Problem>) -> Attribute {
    let node = &entry.value;
    let mut fields = Fields::new(node, problems);
    let values = values(&mut fields);
    let all_boolean =
        !values.is_empty() && values.iter().all(|(value, _)| value == "true" || value == "false");
    let written = node.as_str().or_else(|| node.get_str("type"));
    let default = if all_boolean { AttributeKind::Boolean } else { AttributeKind::String };
    let kind =
        AttributeKind::ALL.into_iter().find(|it| Some(it.word()) == written).unwrap_or(default);
    let plain = Attribute::new(entry.key.value.clone(), kind, &entry.key.span);
    Attribute {
        size: fields.figure("size", quantity::size),
        distinct: fields.figure("distinct", quantity::positive_count),
        values,
        hottest: fields.figure("hottest", quantity::share),
        largest: fields.figure("largest", quantity::share),
        present: fields.figure("present", quantity::share).unwrap_or(plain.present),
        rising: fields.flag("rising").unwrap_or(plain.rising),
        mutable: fields.flag_span("mutable"),
        stored: fields.flag("stored").unwrap_or(plain.stored),
        format: fields.figure("format", quantity::time_format),
        ..plain
    }
}

fn values(fields: &mut Fields<'_>) -> Vec<(Text, Share)> {
    let Some(node) = fields.node.get("values") else { return Vec::new() };
    let even = 1.0 / node.items().len() as f64;
    let mut values: Vec<_> =
        node.items().iter().filter_map(Node::as_str).map(|it| (Text::from(it), even)).collect();
    for entry in node.entries() {
        values.extend(
            fields
                .parse(&entry.value, quantity::share)
                .map(|share| (entry.key.value.clone(), share)),
        );
    }
    let total: f64 = values.iter().map(|(_, share)| share).sum();
    if total > MOST_SHARES_ADD_UP_TO {
        fields.refuse(
            format!("these shares add up to {:.0}%", total * 100.0),
            &node.span,
            "they must not pass 100%",
        );
    }
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    values
}
