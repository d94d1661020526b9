//! HCL's JSON syntax into the syntax tree. A nested block has the shape of an object in a list, so
//! it is read as one.

use std::sync::Arc;

use super::native;
use super::syntax::{Block, Body, Expr, Form};
use crate::source::{Entry, Kind, Located, Node, Problem, SourceFile, Text, parse_json};

/// Parses a configuration file, keeping the blocks for which `keep(kind, first label)` holds.
pub(super) fn parse(file: &Arc<SourceFile>, keep: fn(&str, &str) -> bool) -> Result<Body, Problem> {
    let mut body = Body::default();
    for entry in members(&parse_json(file)?) {
        let labels = match entry.key.value.as_str() {
            "resource" | "data" => 2,
            "variable" | "module" | "output" | "provider" => 1,
            _ => 0,
        };
        blocks(&entry.key, &mut Vec::new(), labels, &entry.value, &mut body.blocks);
    }
    body.blocks.retain(|block| keep(&block.kind.value, block.label(0)));
    Ok(body)
}

/// Any object may be given as a list of objects, and `//` is a comment.
fn members(node: &Node) -> impl Iterator<Item = &Entry> {
    std::iter::once(node)
        .chain(node.items())
        .flat_map(Node::entries)
        .filter(|entry| entry.key.value != "//")
}

fn blocks(
    kind: &Located<Text>,
    labels: &mut Vec<Located<Text>>,
    wanted: usize,
    node: &Node,
    out: &mut Vec<Block>,
) {
    if labels.len() == wanted {
        let bodies = std::iter::once(node).chain(node.items()).filter(|it| it.is_map());
        out.extend(bodies.map(|it| Block {
            kind: kind.clone(),
            labels: labels.clone(),
            body: body(&kind.value, it),
            extent: it.span.clone(),
        }));
        return;
    }
    for entry in members(node) {
        labels.push(entry.key.clone());
        blocks(kind, labels, wanted, &entry.value, out);
        labels.pop();
    }
}

fn body(kind: &str, node: &Node) -> Body {
    let mut body = Body::default();
    for Entry { key, value } in members(node) {
        let holds_dynamic = || members(value).any(|it| it.key.value == "dynamic");
        let is_nested = matches!(key.value.as_str(), "lifecycle" | "content") || holds_dynamic();
        let bare = |text| native::parse_expression(text, &value.span);
        let expression = match (kind, key.value.as_str()) {
            ("variable", "default") => literal(value),
            ("variable", "type") | ("moved" | "removed" | "import", "from" | "to") => {
                value.as_str().and_then(bare).unwrap_or_else(|| literal(value))
            }
            ("locals" | "module" | "output" | "variable", _) => expression(value),
            (_, name) if name == "dynamic" || is_nested => {
                blocks(
                    key,
                    &mut Vec::new(),
                    usize::from(name == "dynamic"),
                    value,
                    &mut body.blocks,
                );
                continue;
            }
            _ => expression(value),
        };
        body.attributes.push((key.clone(), expression));
    }
    body
}

fn literal(node: &Node) -> Expr {
    Expr { span: node.span.clone(), form: Form::Literal(node.kind.clone()) }
}

fn expression(node: &Node) -> Expr {
    let form = match &node.kind {
        Kind::Text(text) if text.contains("${") || text.contains("%{") => {
            match native::parse_template(text, &node.span) {
                Some(template) => template.form,
                None => Form::Literal(Kind::unknown("its template is not valid")),
            }
        }
        Kind::List(items) => Form::List(items.iter().map(expression).collect()),
        Kind::Map(_) => {
            let pair = |it: &Entry| {
                (expression(&Node::text(it.key.value.clone(), &it.key.span)), expression(&it.value))
            };
            Form::Object(node.entries().iter().map(pair).collect())
        }
        other => Form::Literal(other.clone()),
    };
    Expr { span: node.span.clone(), form }
}
