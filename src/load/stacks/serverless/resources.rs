//! A service's `resources`, as one CloudFormation template.

use super::merge::merge;
use super::variables::Resolver;
use crate::load::stacks::cloudformation::bears_on_tables;
use crate::source::{Entry, Node};

/// Unless the template is wanted `whole`, only what bears on tables is resolved.
pub(super) fn template(resolver: &mut Resolver<'_>, whole: bool) -> Node {
    let nothing = Node::map([], &resolver.root.span);
    let Some(resources) = resolver.root.get("resources") else { return nothing };
    let resources = resolver.holder_of_tables(resources);
    let parts =
        if resources.is_list() { resources.items() } else { std::slice::from_ref(&resources) };
    let parts: Vec<_> = parts.iter().map(|it| part(resolver, it, whole)).collect();
    let template = merge(&parts.iter().collect::<Vec<_>>()).unwrap_or(nothing);
    let Some((own, extensions)) = template.entry("Resources").zip(template.get("extensions"))
    else {
        return template;
    };
    let extended = own.value.entries().iter().map(|Entry { key, value }| Entry {
        key: key.clone(),
        value: extensions.get(&key.value).map_or_else(|| value.clone(), |it| extend(value, it)),
    });
    let resources = Entry { key: own.key.clone(), value: Node::map(extended, &own.value.span) };
    Node::map(template.entries().iter().cloned().chain([resources]), &template.span)
}

fn part(resolver: &mut Resolver<'_>, written: &Node, whole: bool) -> Node {
    let part = resolver.holder_of_tables(written);
    let sections = part.entries().iter().filter_map(|Entry { key, value }| {
        let value = match key.value.as_str() {
            "Parameters" | "Conditions" | "Mappings" | "Rules" | "extensions" => {
                resolver.for_tables(value)
            }
            "Outputs" if whole => resolver.deep(value),
            "Resources" => {
                let resources = resolver.holder_of_tables(value);
                let entries = resources.entries().iter();
                Node::map(entries.map(|it| resource(resolver, it, whole)), &resources.span)
            }
            _ => return None,
        };
        Some(Entry { key: key.clone(), value })
    });
    Node::map(sections, &part.span)
}

fn resource(resolver: &mut Resolver<'_>, entry: &Entry, whole: bool) -> Entry {
    // A file of code stays a part of the application.
    if crate::load::may_define_tables(entry.key.span.path()) {
        resolver.context.include(entry.key.span.path());
    }
    let resource = resolver.holder_of_tables(&entry.value);
    let kind = resource.get("Type").map(|it| resolver.shallow(it));
    let value = match kind.as_ref().and_then(Node::as_str).is_none_or(bears_on_tables) {
        true => resolver.for_tables(&resource),
        false if whole => resolver.deep(&resource),
        false => resource,
    };
    Entry { key: entry.key.clone(), value }
}

/// An extension replaces each property that it names, whole.
fn extend(resource: &Node, extension: &Node) -> Node {
    let attributes = extension.entries().iter().map(|entry| match resource.get("Properties") {
        Some(own) if entry.key.value == "Properties" && own.is_map() && entry.value.is_map() => {
            let properties = own.entries().iter().chain(entry.value.entries()).cloned();
            Entry { key: entry.key.clone(), value: Node::map(properties, &own.span) }
        }
        _ => entry.clone(),
    });
    Node::map(resource.entries().iter().cloned().chain(attributes), &resource.span)
}
