//! Reads an entity, with its keys and attributes.

use super::fields::{Fields, binding};
use super::quantity;
use crate::model::{Attribute, AttributeKind, Entity, KeyRule, Share};
use crate::source::{Entry, Node, Problem, Text};

/// Shares that were rounded by hand may come to a little more than the whole.
const MOST_SHARES_ADD_UP_TO: f64 = 1.02;

/// `shared` are the attributes that are declared for the whole table.
pub(super) fn read(entry: &Entry, shared: &[Attribute], problems: &mut Vec<Problem>) -> Entity {
    let mut entity = Entity::new(entry.key.value.clone(), &entry.key.span);
    entity.attributes = attributes(&entry.value, shared, problems);
    entity.keys =
        entry.value.entries_at("keys").iter().filter_map(|it| key_rule(it, problems)).collect();
    for attribute in shared {
        let is_in_key = entity.keys.iter().any(|rule| {
            let tested = rule.when.iter().map(|it| &it.attribute);
            rule.template.fields().chain(tested).any(|it| *it == attribute.name)
        });
        if is_in_key && entity.attribute(&attribute.name).is_none() {
            entity.attributes.push(attribute.clone());
        }
    }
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

/// The `attributes` of a table or an entity. What one leaves unsaid comes from the shared one of
/// its name.
pub(super) fn attributes(
    owner: &Node,
    shared: &[Attribute],
    problems: &mut Vec<Problem>,
) -> Vec<Attribute> {
    let read = |entry: &Entry| {
        attribute(entry, shared.iter().find(|it| it.name == entry.key.value), problems)
    };
    owner.entries_at("attributes").iter().map(read).collect()
}

fn attribute(entry: &Entry, shared: Option<&Attribute>, problems: &mut Vec<Problem>) -> Attribute {
    let node = &entry.value;
    let mut fields = Fields::new(node, problems);
    let values = values(&mut fields);
    let all_boolean =
        !values.is_empty() && values.iter().all(|(value, _)| value == "true" || value == "false");
    let written = node.as_str().or_else(|| node.get_str("type"));
    let default = if all_boolean { AttributeKind::Boolean } else { AttributeKind::String };
    let kind = AttributeKind::ALL.into_iter().find(|it| Some(it.word()) == written);
    let base = match shared {
        Some(shared) => Attribute { kind: kind.unwrap_or(shared.kind), ..shared.clone() },
        None => Attribute::new(entry.key.value.clone(), kind.unwrap_or(default), &entry.key.span),
    };
    Attribute {
        size: fields.figure("size", quantity::size).or(base.size),
        distinct: fields.figure("distinct", quantity::positive_count).or(base.distinct),
        values: if values.is_empty() { base.values } else { values },
        hottest: fields.figure("hottest", quantity::share).or(base.hottest),
        largest: fields.figure("largest", quantity::share).or(base.largest),
        present: fields.figure("present", quantity::share).unwrap_or(base.present),
        rising: fields.flag("rising").unwrap_or(base.rising),
        mutable: fields.flag("mutable").map_or(base.mutable, |_| fields.flag_span("mutable")),
        stored: fields.flag("stored").unwrap_or(base.stored),
        format: fields.figure("format", quantity::time_format).or(base.format),
        ..base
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
