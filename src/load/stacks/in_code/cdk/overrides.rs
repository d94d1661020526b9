//! The escape hatches by which a program changes a resource after it is made.

use heck::ToUpperCamelCase;

use super::app::App;
use super::given::Given;
use super::graph::Step;
use super::library::ASSIGN;
use super::names::is_same;
use crate::load::stacks::in_code::tree::AT_RUN_TIME;
use crate::source::{Entry, Kind, MAX_NESTING, Node};

const POLICIES: [&str; 2] = ["DeletionPolicy", "UpdateReplacePolicy"];

pub(super) fn with_removal_policy(resource: &Node, policy: &Given) -> Node {
    POLICIES
        .iter()
        .fold(resource.clone(), |it, name| with_value_at(&it, &[name], &removal(policy), false))
}

fn removal(policy: &Given) -> Node {
    match policy.as_str() {
        Some(name) if name.starts_with("RETAIN") => Node::text("Retain", &policy.span),
        Some(_) => Node::text("Delete", &policy.span),
        None => Node::unknown(AT_RUN_TIME, &policy.span),
    }
}

pub(super) fn apply(app: &App<'_>, table: &Step<'_>, mut resource: Node) -> Node {
    let uses = || app.graph.uses(table);
    // The CDK applies overrides last, whenever they were added.
    let is_override = |it: &&Step<'_>| it.name.starts_with("add") && it.name.ends_with("override");
    for step in uses().filter(|it| !is_override(it)).chain(uses().filter(is_override)) {
        let (first, span) = (step.argument(0, "path"), step.span());
        let value = step.argument(1, "value");
        let value = if step.is_sure { value } else { Given::unknown(&span) };
        resource = match (step.name, first.as_str()) {
            ("applyremovalpolicy", _) if step.is_sure => {
                with_removal_policy(&resource, &step.argument(0, "policy"))
            }
            ("applyremovalpolicy", _) => with_removal_policy(&resource, &Given::unknown(&span)),
            (ASSIGN, Some(name)) => match POLICIES.iter().find(|it| is_same(it, name)) {
                Some(policy) => with_value_at(&resource, &[policy], &removal(&value), false),
                None => {
                    let path = ["Properties", &name.to_upper_camel_case()];
                    with_value_at(&resource, &path, &app.capitalized(&value), false)
                }
            },
            (name, _) if is_override(&step) => {
                let is_property = name.contains("property");
                let written = first.clone().or(step.argument(0, "propertyPath"));
                let path = app.text(&written);
                // Of a path that is partly known, all that lies under its known start is unknown.
                let (known, value) = match path.as_literal() {
                    Some(whole) => (whole, app.node(&value)),
                    None => {
                        let start = path.prefix().rsplit_once('.').map_or("", |it| it.0);
                        (start, Node::unknown(AT_RUN_TIME, &span))
                    }
                };
                let keys = known.split('.').filter(|it| !it.is_empty());
                let mut keys: Vec<_> =
                    is_property.then_some("Properties").into_iter().chain(keys).collect();
                keys.extend(keys.is_empty().then_some("Properties"));
                keys.truncate(MAX_NESTING);
                with_value_at(&resource, &keys, &value, true)
            }
            _ => continue,
        };
    }
    match app.graph.has_general_policy {
        true => with_removal_policy(&resource, &Given::unknown(&table.span())),
        false => resource,
    }
}

/// A tree with a value at a path. Where it `merges`, a map adds to the one that is there.
fn with_value_at(node: &Node, path: &[&str], value: &Node, merges: bool) -> Node {
    let Some((key, rest)) = path.split_first() else {
        let add =
            |it: Node, entry: &Entry| with_value_at(&it, &[&entry.key.value], &entry.value, true);
        return match merges && node.is_map() && value.is_map() {
            true => value.entries().iter().fold(node.clone(), add),
            false => value.clone(),
        };
    };
    if node.is_unknown() {
        return node.clone();
    }
    if let (true, Ok(position)) = (node.is_list(), key.parse::<usize>()) {
        // A position means nothing in a list of which some is unknown.
        if position >= node.items().len() || node.items().iter().any(Node::is_unknown) {
            return Node::unknown(AT_RUN_TIME, &value.span);
        }
        let mut items = node.items().to_vec();
        items[position] = with_value_at(&items[position], rest, value, merges);
        return Node::list(items, &node.span);
    }
    let absent = Node::new(Kind::Null, &value.span);
    let inner = with_value_at(node.get(key).unwrap_or(&absent), rest, value, merges);
    let others = node.entries().iter().filter(|it| it.key.value != *key).cloned();
    let own = (!inner.is_null()).then(|| Entry::new(*key, &inner.span.clone(), inner));
    let entries: Vec<_> = others.chain(own).collect();
    if entries.is_empty() { absent } else { Node::map(entries, &node.span) }
}
