//! What Terraform writes: `terraform show -json` of a plan or a state, and state files.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::shape::{self, Resource};
use crate::load::stacks::{Claim, Context, Format, mentions};
use crate::model::{Definition, Stack};
use crate::source::{Entry, Kind, Node, Problem, SourceFile, Text, parse_json_keeping};

pub(in crate::load::stacks) const FORMAT: Format = Format {
    claim,
    read: |root, context| Ok(crate::load::stacks::only_tables(root, read(root, context)?)),
};

/// Arguments that the provider works out when they are not set. A plan calls them unknown, though
/// nobody asked for them.
const COMPUTED_WHEN_UNSET: [&str; 2] = ["ttl", "replica"];

const NOT_APPLIED: &str = "it is known only after apply";

/// Whether a file is a plan or a state, which hold every resource's secrets. Terraform writes these
/// keys at the top; a tool that sorts keys leaves `terraform_version` near the end.
pub(in crate::load::stacks) fn is_export(text: &str) -> bool {
    let has = |key| mentions(text, key);
    (has("\"terraform_version\"") || has("\"planned_values\"")) && json_range(text).is_some()
}

/// Where the JSON is. A wrapper, such as CI's, may print lines of its own around Terraform's one.
fn json_range(text: &str) -> Option<Range<usize>> {
    if text.trim_start().starts_with('{') {
        return Some(0..text.len());
    }
    let start = text.find("\n{\"format_version\"")? + 1;
    Some(start..text[start..].find('\n').map_or(text.len(), |length| start + length))
}

/// Parses an export, keeping only the resources that bear on tables.
pub(in crate::load::stacks) fn parse(file: &Arc<SourceFile>) -> Result<Node, Problem> {
    let (text, range) = (file.text(), json_range(file.text()).unwrap_or_default());
    // Blanks take the place of a wrapper's lines, so that positions stay those of the file.
    let bare = (range.len() < text.len()).then(|| {
        let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
        let before: String = text[..range.start].bytes().map(blank).collect();
        SourceFile::new(file.path(), before + &text[range])
    });
    let file = bare.as_ref().inspect(|it| it.mark_confidential()).unwrap_or(file);
    parse_json_keeping(file, &|list, item| match list {
        "resources" | "resource_changes" | "resource_drift" => is_wanted(item),
        "child_modules" => {
            !(item.items_at("resources").is_empty() && item.items_at("child_modules").is_empty())
        }
        _ => true,
    })
}

fn claim(text: &str) -> Claim {
    Claim::yes_if(mentions(text, "_dynamodb_table\"") && is_export(text))
}

fn is_wanted(resource: &Node) -> bool {
    resource.get_str("mode") != Some("data")
        && resource.get_str("type").is_some_and(|it| shape::TYPES.contains(&it))
}

fn read(root: &Node, context: &Context<'_>) -> Result<Vec<Definition>, Problem> {
    let mut resources = Vec::new();
    if let Some(module) =
        root.get("planned_values").or(root.get("values")).and_then(|it| it.get("root_module"))
    {
        let unknowns = root.items_at("resource_changes").iter();
        let unknowns = unknowns.filter_map(|it| {
            Some((it.get_str("address")?, it.get_path(&["change", "after_unknown"])?))
        });
        read_module(module, &unknowns.collect(), &mut resources);
    } else {
        resources.extend(
            root.items_at("resources").iter().filter(|it| is_wanted(it)).flat_map(state_instances),
        );
    }
    let stack = Stack::File(root.span.path().into());
    record_plan(root.items_at("resource_changes"), &stack, context);
    Ok(shape::tables(&resources, &stack))
}

/// A plan holds each resource as it is now, under the address that it will have.
fn record_plan(changes: &[Node], stack: &Stack, context: &Context<'_>) {
    let current = || changes.iter().filter(|it| is_wanted(it) && it.get("deposed").is_none());
    let as_it_is = |node: &Node| {
        resource(
            node,
            node.get_str("address")?.into(),
            concealed(
                node.get_path(&["change", "before"])?,
                node.get_path(&["change", "before_sensitive"]),
            ),
        )
    };
    let actions = |node: &'_ Node| {
        node.get("change")
            .map_or(&[][..], |it| it.items_at("actions"))
            .iter()
            .filter_map(|it| it.as_str().map(Text::from))
            .collect::<Vec<_>>()
    };
    let actions: FxHashMap<_, _> =
        current().filter_map(|it| Some((it.get_str("address")?, actions(it)))).collect();
    let does = |address: &str, action: &str| {
        actions.get(address).is_some_and(|all| all.iter().any(|it| it == action))
    };
    let before = shape::tables(&current().filter_map(as_it_is).collect::<Vec<_>>(), stack);
    context.record(|history| {
        history
            .released
            .extend(before.iter().map(|it| it.table.id.clone()).filter(|id| does(id, "forget")));
        history.imported.extend(
            current()
                .filter(|it| it.get_path(&["change", "importing"]).is_some())
                .filter_map(|it| it.get_str("address"))
                .map(Text::from),
        );
        // What is imported is read into `before`, but is not the stack's yet.
        let managed = before.into_iter().filter(|it| !history.imported.contains(&it.table.id));
        let with_action = |it: Definition| {
            let is_replaced = does(&it.table.id, "create");
            (it, is_replaced)
        };
        let planned = managed.map(with_action).collect();
        history.planned = planned;
    });
}

fn read_module(module: &Node, unknowns: &FxHashMap<&str, &Node>, resources: &mut Vec<Resource>) {
    for node in module.items_at("resources").iter().filter(|it| is_wanted(it)) {
        let (Some(address), Some(values)) = (node.get_str("address"), node.get("values")) else {
            continue;
        };
        if node.get("deposed_key").is_none() {
            let arguments = unknowns
                .get(address)
                .map_or_else(|| values.clone(), |it| mark_unknown(values, it, NOT_APPLIED));
            let arguments = concealed(&arguments, node.get("sensitive_values"));
            resources.extend(resource(node, address.into(), arguments));
        }
    }
    for child in module.items_at("child_modules") {
        read_module(child, unknowns, resources);
    }
}

fn state_instances(node: &Node) -> impl Iterator<Item = Resource> {
    let live = node.items_at("instances").iter().filter(|it| it.get("deposed").is_none());
    live.filter_map(move |instance| {
        let module = node.get_str("module").map(|module| format!("{module}.")).unwrap_or_default();
        let key = instance
            .get("index_key")
            .map(|key| format!("[{}]", key.span.text()))
            .unwrap_or_default();
        let address = format!("{module}{}.{}{key}", node.get_str("type")?, node.get_str("name")?);
        // Of a path to a sensitive value, the first step is the argument.
        let paths = instance.items_at("sensitive_attributes").iter();
        let marks = paths.filter_map(|path| path.items().first()?.get_str("value"));
        let marks =
            marks.map(|name| Entry::new(name, &node.span, Node::new(Kind::Bool(true), &node.span)));
        let marks = Node::map(marks, &node.span);
        resource(node, address.into(), concealed(instance.get("attributes")?, Some(&marks)))
    })
}

fn resource(node: &Node, address: Text, arguments: Node) -> Option<Resource> {
    let name = node.get("name")?;
    Some(Resource {
        kind: node.get_str("type")?.into(),
        aliases: super::aliases(&address, name.as_str()?),
        address,
        span: node.get("address").unwrap_or(name).span.clone(),
        callers: Vec::new(),
        is_provisional: false,
        arguments,
    })
}

fn concealed(value: &Node, marks: Option<&Node>) -> Node {
    marks.map_or_else(|| value.clone(), |marks| mark_unknown(value, marks, "it is sensitive"))
}

/// A plan marks the place of an unknown or a sensitive value with `true` in a second tree.
fn mark_unknown(value: &Node, marks: &Node, reason: &str) -> Node {
    // A file holds other secrets beside this value, so the span takes in no text.
    let unknown = || Node::unknown(reason, &value.span.start_only());
    match (&value.kind, &marks.kind) {
        (_, Kind::Bool(true)) => unknown(),
        (Kind::List(items), Kind::List(_)) => {
            let marked = |(at, item)| {
                marks
                    .items()
                    .get(at)
                    .map_or_else(|| Node::clone(item), |mark| mark_unknown(item, mark, reason))
            };
            Node::list(items.iter().enumerate().map(marked), &value.span.start_only())
        }
        (Kind::Map(_), Kind::Map(_)) => {
            let marks = marks
                .entries()
                .iter()
                .filter(|mark| !COMPUTED_WHEN_UNSET.contains(&mark.key.value.as_str()));
            let marked = marks.filter_map(|mark| match value.entry(&mark.key.value) {
                Some(entry) => Some(Entry {
                    key: entry.key.clone(),
                    value: mark_unknown(&entry.value, &mark.value, reason),
                }),
                None => (mark.value.as_bool()?)
                    .then(|| Entry::new(mark.key.value.clone(), &unknown().span, unknown())),
            });
            Node::map(value.entries().iter().cloned().chain(marked), &value.span.start_only())
        }
        _ => value.clone(),
    }
}
