//! Serverless Framework services, whose `resources` are CloudFormation once variables are resolved.

mod variables;
mod wiring;

use std::sync::Arc;

use self::variables::Resolver;
pub(super) use self::wiring::add_wiring;
use super::{Claim, Context, Format, cloudformation, mentions};
use crate::model::{Definition, Stack};
use crate::source::{Entry, Kind, Map, Node, Problem};

pub(super) const FORMAT: Format = Format { claim, read };

pub(super) fn is_service(text: &str) -> bool {
    mentions(text, "service") && mentions(text, "provider")
}

fn claim(text: &str) -> Claim {
    if !(is_service(text) && mentions(text, "resources")) {
        return Claim::No;
    }
    let indirect = if mentions(text, "${file(") { Claim::Maybe } else { Claim::No };
    cloudformation::claim(text).max(indirect)
}

fn read(root: &Node, context: &Context<'_>) -> Result<Vec<Definition>, Problem> {
    let Some(resources) = root.get("resources").filter(|_| root.get("service").is_some()) else {
        return Ok(Vec::new());
    };
    let mut resolver = Resolver::new(root, context);
    let resources = resolver.shallow(resources);
    let mut parts = Vec::new();
    for part in
        if resources.is_list() { resources.items() } else { std::slice::from_ref(&resources) }
    {
        let part = resolver.shallow(part);
        parts.push(template_part(&mut resolver, &part));
    }
    let mut template =
        merge(&parts.iter().collect::<Vec<_>>()).unwrap_or_else(|| resources.clone());
    if let Some(extensions) = template.entry("extensions") {
        let renamed = Node::map(
            [Entry::new("Resources", &extensions.key.span, extensions.value.clone())],
            &resources.span,
        );
        template = merge(&[&template, &renamed]).unwrap_or(template);
    }
    resolver.finish()?;

    let mut definitions = cloudformation::read(&template, context)?;
    for definition in &mut definitions {
        for table in std::iter::once(&mut definition.table).chain(&mut definition.other_branches) {
            context.include(table.span.path());
            Arc::make_mut(table).stack = Stack::File(root.span.path().into());
        }
    }
    Ok(definitions)
}

/// One piece of `resources`, with only what bears on tables resolved.
fn template_part(resolver: &mut Resolver<'_>, part: &Node) -> Node {
    let mut sections = Vec::new();
    for Entry { key, value } in part.entries() {
        let value = match key.value.as_str() {
            "Parameters" | "Conditions" | "Mappings" | "extensions" => resolver.deep(value),
            "Resources" => {
                let resources = resolver.shallow(value);
                let resolve = |entry: &Entry| {
                    let resource = resolver.shallow(&entry.value);
                    let matters =
                        resource.get_str("Type").is_none_or(cloudformation::bears_on_tables);
                    Entry {
                        key: entry.key.clone(),
                        value: if matters { resolver.deep(&resource) } else { resource },
                    }
                };
                Node::map(resources.entries().iter().map(resolve), &resources.span)
            }
            _ => continue,
        };
        sections.push(Entry { key: key.clone(), value });
    }
    Node::map(sections, &part.span)
}

/// Maps are merged key by key. Of anything else, the last holds.
fn merge(nodes: &[&Node]) -> Option<Node> {
    let last = nodes.last()?;
    if nodes.len() == 1 || !last.is_map() {
        return Some(Node::clone(last));
    }
    let mut by_key: indexmap::IndexMap<_, (_, Vec<&Node>)> = indexmap::IndexMap::new();
    for entry in nodes.iter().flat_map(|node| node.entries()) {
        by_key.entry(&entry.key.value).or_insert((&entry.key, Vec::new())).1.push(&entry.value);
    }
    let merged = by_key
        .into_values()
        .filter_map(|(key, values)| Some(Entry { key: key.clone(), value: merge(&values)? }));
    Some(Node::new(Kind::Map(Arc::new(merged.collect::<Map>())), &last.span))
}
