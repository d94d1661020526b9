//! The DynamoDB tasks of a Step Functions state machine.

use crate::load::clients::step_functions::{SIGNS, TASK};
use crate::load::mentions;
use crate::source::{Entry, Kind, Node, Partial, Piece, SourceFile, parse_yaml};
use crate::syntax::{Expr, ExprKind, Extent, Flaw, Member, Stmt};

pub fn has_tasks(text: &str) -> bool {
    SIGNS.iter().any(|it| mentions(text, it))
}

pub(super) fn lower(text: &str) -> (Vec<Stmt>, Option<Flaw>) {
    parse_yaml(&SourceFile::new("", text)).map_or_else(
        |_| (Vec::new(), Some(Flaw::Syntax)),
        |documents| (from_tree(&documents, text), None),
    )
}

/// `text` is all that the definition was read from.
pub(super) fn from_tree(roots: &[Node], text: &str) -> Vec<Stmt> {
    let continues = mentions(text, "Unprocessed") || mentions(text, "LastEvaluatedKey");
    let (mut body, mut pending) = (Vec::new(), roots.iter().collect::<Vec<_>>());
    while let Some(node) = pending.pop() {
        let task = node.get("Resource").and_then(|resource| {
            let action = SIGNS.iter().find_map(|it| resource.as_str()?.split_once(it))?.1;
            let request = node
                .get("Parameters")
                .or(node.get("Arguments"))
                .map_or(Expr::unknown(extent(resource)), expression);
            let at = extent(resource);
            Some(Expr::outside_call(
                at,
                TASK,
                vec![Expr::text(at, action), request, Expr::new(at, ExprKind::Bool(continues))],
            ))
        });
        match task {
            Some(task) => body.push(Stmt::Expr(task)),
            None => {
                pending.extend(node.entries().iter().map(|it| &it.value).chain(node.items()).rev())
            }
        }
    }
    body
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
            Kind::Null => ExprKind::Null,
            Kind::Bool(flag) => ExprKind::Bool(*flag),
            Kind::Number(number) => number
                .parse::<f64>()
                .map_or(ExprKind::Unknown(Vec::new()), |it| ExprKind::Number(it.into())),
            Kind::Text(text) if text.starts_with("{%") => ExprKind::Unknown(Vec::new()),
            Kind::Text(text) => substituted(text, at),
            Kind::List(items) => {
                ExprKind::List(items.iter().map(|it| Member::Plain(expression(it))).collect())
            }
            Kind::Map(_) => ExprKind::Object(node.entries().iter().map(member).collect()),
            Kind::Tagged(_) | Kind::Unknown(_) => ExprKind::Unknown(Vec::new()),
        },
    )
}

/// A path into the state's input, as an unknown value named after its last part.
fn input(node: &Node) -> Expr {
    let at = extent(node);
    let name = node.as_str().filter(|it| it.starts_with('$')).and_then(|it| it.rsplit('.').next());
    name.map_or(Expr::unknown(at), |name| Expr::unknown(at).member(name))
}

fn substituted(text: &str, at: Extent) -> ExprKind {
    let part = |piece: Piece<&str>| match piece {
        Piece::Literal(text) => Expr::text(at, text),
        Piece::Hole(name) => Expr::new(at, ExprKind::Setting(name.into())),
    };
    ExprKind::Template(Partial::scan(text).into_iter().map(part).collect())
}
