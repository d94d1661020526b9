//! The trees that tree-sitter gives, and the literals that Go and Java spell alike.

use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::{Binary, Expr, ExprKind, Extent, Flaw, Number, Stmt};

/// The parser reports after each hundred steps. Real code takes fewer than two steps a byte.
const BYTES_PER_REPORT: usize = 8;
const STACK_BYTES: usize = 4 << 20;
/// A longer chain of one operator is joined in halves.
const MAX_CHAIN: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    node: tree_sitter::Node<'t>,
    source: &'t str,
}

/// A file with any error in it is not read: what the parser recovers is seldom what was meant.
pub(super) fn lower(
    text: &str,
    grammar: tree_sitter::Language,
    lower: impl FnOnce(Node<'_>) -> (Vec<Stmt>, Option<Flaw>),
) -> (Vec<Stmt>, Option<Flaw>) {
    let mut parser = Parser::new();
    let mut reports_left = 100 + text.len() / BYTES_PER_REPORT;
    let mut on_progress = |state: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if state.has_error() || reports_left == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tree = parser.set_language(&grammar).ok().and_then(|()| {
        let options = ParseOptions::new().progress_callback(&mut on_progress);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    });
    match tree.as_ref().map(tree_sitter::Tree::root_node).filter(|it| !it.has_error()) {
        Some(node) => {
            stacker::maybe_grow(STACK_BYTES / 4, STACK_BYTES, || lower(Node { node, source: text }))
        }
        None if reports_left == 0 => (Vec::new(), Some(Flaw::TooDeep)),
        None => (Vec::new(), Some(Flaw::Syntax)),
    }
}

impl<'t> Node<'t> {
    pub fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub fn text(self) -> &'t str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    pub fn at(self) -> Extent {
        Extent { start: self.node.start_byte() as u32, end: self.node.end_byte() as u32 }
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| Self { node, ..self })
    }

    /// The text of a field, which is empty if there is none.
    pub fn text_of(self, name: &str) -> &'t str {
        self.field(name).map_or("", Self::text)
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        let mut cursor = self.node.walk();
        self.parts(self.node.children_by_field_name(name, &mut cursor))
    }

    /// Its parts, less punctuation, keywords and comments.
    pub fn children(self) -> Vec<Self> {
        self.parts(self.node.children(&mut self.node.walk()))
    }

    fn parts(self, nodes: impl Iterator<Item = tree_sitter::Node<'t>>) -> Vec<Self> {
        let parts = nodes.filter(|it| it.is_named() && !it.is_extra());
        parts.map(|node| Self { node, ..self }).collect()
    }

    pub fn first(self) -> Option<Self> {
        let named = (0..).map_while(|at| self.node.named_child(at));
        named.map(|node| Self { node, ..self }).find(|it| !it.node.is_extra())
    }

    /// Its first part of a kind, which may be a keyword or an operator.
    pub fn child(self, kind: &str) -> Option<Self> {
        let found = self.node.children(&mut self.node.walk()).find(|it| it.kind() == kind);
        found.map(|node| Self { node, ..self })
    }

    /// A chain of one operator, such as `a + b + c`, whose operands `lower` gives.
    pub fn chain(self, lower: impl Fn(Self) -> Expr) -> ExprKind {
        let (operator, mut operands, mut left) = (self.text_of("operator"), Vec::new(), Some(self));
        while let Some(link) =
            left.filter(|it| it.kind() == self.kind() && it.text_of("operator") == operator)
        {
            operands.extend(link.field("right"));
            left = link.field("left");
        }
        let operands: Vec<_> = operands.into_iter().chain(left).rev().map(lower).collect();
        let joined = match binary(operator) {
            _ if operands.len() <= MAX_CHAIN => {
                operands.into_iter().reduce(|left, right| operation(operator, left, right))
            }
            Some(it @ (Binary::Add | Binary::And | Binary::Or)) => Expr::chain(it, operands),
            _ => return ExprKind::Unknown(operands),
        };
        joined.map_or(ExprKind::Unknown(Vec::new()), |it| it.kind)
    }
}

fn binary(operator: &str) -> Option<Binary> {
    Some(match operator {
        "&&" => Binary::And,
        "||" => Binary::Or,
        "==" | "!=" => Binary::Equal,
        "<" => Binary::Less,
        "<=" => Binary::LessOrEqual,
        ">" => Binary::Greater,
        ">=" => Binary::GreaterOrEqual,
        "+" => Binary::Add,
        "-" => Binary::Subtract,
        "*" => Binary::Multiply,
        "/" => Binary::Divide,
        "%" => Binary::Remainder,
        _ => return None,
    })
}

pub(super) fn operation(operator: &str, left: Expr, right: Expr) -> Expr {
    let at = Extent { start: left.at.start, end: right.at.end };
    let result = match (binary(operator), &left.kind, &right.kind) {
        (Some(Binary::Equal), _, ExprKind::Null) => Expr::outside_call(at, "(is null)", vec![left]),
        (Some(Binary::Equal), ExprKind::Null, _) => {
            Expr::outside_call(at, "(is null)", vec![right])
        }
        (Some(it), ..) => Expr::new(at, ExprKind::binary(it, left, right)),
        (None, ..) => Expr::new(at, ExprKind::Unknown(vec![left, right])),
    };
    if operator == "!=" { result.negated() } else { result }
}

pub(super) fn number(written: &str, is_float: bool) -> ExprKind {
    let digits = written.replace('_', "").to_ascii_lowercase();
    let digits = digits.trim_end_matches('l');
    let value = match digits.strip_prefix("0x") {
        _ if is_float => digits.trim_end_matches(['f', 'd']).parse().ok(),
        Some(hex) => u32::from_str_radix(hex, 16).ok().map(f64::from),
        None => digits.parse().ok().filter(|_| digits == "0" || !digits.starts_with('0')),
    };
    match value.filter(|it| *it < 1e15) {
        Some(value) => ExprKind::Number(Number { value, is_float }),
        None => ExprKind::Unknown(Vec::new()),
    }
}

/// The text between a literal's quotes. It is unknown if it has an uncommon escape.
pub(super) fn unescaped(written: &str) -> ExprKind {
    let (mut text, mut letters) = (String::new(), written.chars());
    while let Some(letter) = letters.next() {
        text.push(match (letter == '\\').then(|| letters.next()).flatten() {
            None => letter,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('\n') => continue,
            Some(it @ ('\\' | '"' | '\'')) => it,
            Some(_) => return ExprKind::Unknown(Vec::new()),
        });
    }
    ExprKind::Text(text.into())
}

/// What lies between the first and the last letter, which are quotes.
pub(super) fn unquoted(written: &str) -> &str {
    written.get(1..written.len().saturating_sub(1)).unwrap_or_default()
}
