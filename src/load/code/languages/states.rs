//! The DynamoDB tasks of a Step Functions state machine.

use crate::load::code::syntax::{Expr, Extent, Form, Lowered, Member, Service, Stmt};
use crate::load::mentions;
use crate::source::{Entry, Kind, Node, SourceFile, parse_yaml};

const INTEGRATIONS: [&str; 2] = [":states:::dynamodb:", ":states:::aws-sdk:dynamodb:"];

pub fn has_tasks(text: &str) -> bool {
    INTEGRATIONS.iter().any(|it| mentions(text, it))
}

pub(super) fn lower(text: &str) -> Lowered {
    parse_yaml(&SourceFile::new("", text))
        .map_or_else(|_| Lowered::default(), |documents| from_tree(&documents, text))
}

/// `text` is all that the definition was read from.
pub(in crate::load::code) fn from_tree(roots: &[Node], text: &str) -> Lowered {
    let continues = mentions(text, "Unprocessed") || mentions(text, "LastEvaluatedKey");
    let (mut body, mut pending) = (Vec::new(), roots.iter().collect::<Vec<_>>());
    while let Some(node) = pending.pop() {
        let task = node.get("Resource").and_then(|resource| {
            let action = INTEGRATIONS.iter().find_map(|it| resource.as_str()?.split_once(it))?.1;
            let request = node
                .get("Parameters")
                .or(node.get("Arguments"))
                .map_or(Expr::unknown(extent(resource)), expression);
            Some(Expr::new(
                extent(resource),
                Form::Declared(
                    Service::StepFunctions { action: action.into(), continues },
                    Box::new(request),
                ),
            ))
        });
        match task {
            Some(task) => body.push(Stmt::Expr(task)),
            None => {
                pending.extend(node.entries().iter().map(|it| &it.value).chain(node.items()).rev())
            }
        }
    }
    Lowered { body, is_whole: true }
}

fn extent(node: &Node) -> Extent {
    Extent { start: node.span.range().start as u32, end: node.span.range().end as u32 }
}

fn expression(node: &Node) -> Expr {
    let at = extent(node);
    let member = |entry: &Entry| match entry.key.value.strip_suffix(".$") {
        Some(key) => Member::Keyed(Expr::text(at, key), input(&entry.value)),
        None => Member::Keyed(
            Expr::new(at, substituted(&entry.key.value, at)),
            expression(&entry.value),
        ),
    };
    Expr::new(
        at,
        match &node.kind {
            Kind::Null => Form::Null,
            Kind::Bool(flag) => Form::Bool(*flag),
            Kind::Number(number) => Form::Number(number.clone()),
            Kind::Text(text) if text.starts_with("{%") => Form::Opaque(Vec::new()),
            Kind::Text(text) => substituted(text, at),
            Kind::List(items) => {
                Form::List(items.iter().map(|it| Member::Plain(expression(it))).collect())
            }
            Kind::Map(_) => Form::Object(node.entries().iter().map(member).collect()),
            Kind::Tagged(_) | Kind::Unknown(_) => Form::Opaque(Vec::new()),
        },
    )
}

/// A path into the state's input, as an unknown value named after its last part.
fn input(node: &Node) -> Expr {
    let at = extent(node);
    let name = node.as_str().filter(|it| it.starts_with('$')).and_then(|it| it.rsplit('.').next());
    name.map_or(Expr::unknown(at), |name| {
        Expr::new(at, Form::access(Expr::unknown(at), Expr::text(at, name)))
    })
}

fn substituted(mut text: &str, at: Extent) -> Form {
    let mut parts = Vec::new();
    while let Some((before, (name, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        parts.extend([Expr::text(at, before), Expr::new(at, Form::Setting(name.into()))]);
        text = after;
    }
    parts.push(Expr::text(at, text));
    Form::Template(parts)
}
