//! Java's expressions.

use std::sync::Arc;

use super::Lowering;
use super::classes::local;
use crate::syntax::concrete::{self, Node, operation, unescaped, unquoted};
use crate::syntax::{
    Class, Expr, ExprKind, Function, Lookup, Member, Reach, SUPER, Stmt, THIS, Target, Unary,
};

/// A name that no variable of the program can have.
const GIVEN: &str = "what a reference is called with";

impl Lowering {
    pub fn expression(&self, node: Node<'_>) -> Expr {
        let kind = self.nesting.within(|| self.lower(node)).flatten();
        Expr::new(node.at(), kind.unwrap_or(ExprKind::Unknown(Vec::new())))
    }

    /// A part of a node, which is unknown if it is missing.
    pub fn part(&self, node: Node<'_>, part: Option<Node<'_>>) -> Expr {
        part.map_or(Expr::unknown(node.at()), |it| self.expression(it))
    }

    pub fn arguments(&self, call: Node<'_>) -> Vec<Expr> {
        let given = call.field("arguments").map(Node::children).unwrap_or_default();
        given.into_iter().map(|it| self.expression(it)).collect()
    }

    fn lower(&self, node: Node<'_>) -> Option<ExprKind> {
        let (at, part) = (node.at(), |name| self.part(node, node.field(name)));
        let member = |object, name: Node<'_>| {
            ExprKind::access(object, Expr::text(name.at(), name.text()), Lookup::Plain)
        };
        Some(match node.kind() {
            "identifier" => ExprKind::Name(node.text().into()),
            "this" => ExprKind::Name(THIS.into()),
            "super" => ExprKind::Name(SUPER.into()),
            "null_literal" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "decimal_integer_literal" | "hex_integer_literal" => {
                concrete::number(node.text(), false)
            }
            "decimal_floating_point_literal" => concrete::number(node.text(), true),
            "string_literal" if let Some(block) = node.text().strip_prefix("\"\"\"") => {
                unescaped(&without_indent(block.strip_suffix("\"\"\"")?)?)
            }
            "string_literal" | "character_literal" => unescaped(unquoted(node.text())),
            "parenthesized_expression" => self.expression(node.first()?).kind,
            "class_literal" => self.type_name(node.first()?).kind,
            "type_identifier" | "scoped_type_identifier" | "generic_type" => {
                self.type_name(node).kind
            }
            "annotation" | "marker_annotation" => self.annotation(node),
            "field_access" => match (node.text_of("object"), node.field("field")?) {
                (_, field) if field.kind() == "this" => return None,
                ("super", field) => member(Expr::name(at, THIS), field),
                (_, field) => member(part("object"), field),
            },
            "array_access" => ExprKind::access(part("array"), part("index"), Lookup::Plain),
            "method_invocation" => {
                let name = node.field("name")?;
                let callee = match node.field("object") {
                    Some(object) => member(self.expression(object), name),
                    None => ExprKind::Method(name.text().into()),
                };
                Expr::new(at, callee).called_with(self.arguments(node)).kind
            }
            "object_creation_expression" => {
                let mut class = self.type_name(node.field("type")?);
                if let Some(body) = node.child("class_body") {
                    class = self.class(Class { bases: vec![class], ..Class::default() }, body);
                }
                class.called_with(self.arguments(node)).kind
            }
            "array_creation_expression" => self.expression(node.field("value")?).kind,
            "array_initializer" | "element_value_array_initializer" => {
                let elements = node.children().into_iter().map(|it| self.expression(it));
                ExprKind::List(elements.map(Member::Plain).collect())
            }
            "lambda_expression" => {
                let body = node.field("body")?;
                ExprKind::Function(Arc::new(self.function(node, None, || match body.kind() {
                    "block" => self.statements(Some(body)),
                    _ => vec![Stmt::Return(self.expression(body))],
                })))
            }
            "method_reference" => self.reference(node)?,
            "switch_expression" => {
                let function = self.function(node, None, || vec![self.switch(node, true)]);
                Expr::new(at, ExprKind::Function(Arc::new(function))).called_with(Vec::new()).kind
            }
            "binary_expression" => node.chain(|it| self.expression(it)),
            "unary_expression" => match node.text_of("operator") {
                "!" => ExprKind::Unary(Unary::Not, Box::new(part("operand"))),
                "-" => ExprKind::Unary(Unary::Negate, Box::new(part("operand"))),
                _ => ExprKind::Unknown(vec![part("operand")]),
            },
            "ternary_expression" => ExprKind::Conditional(Box::new(
                ["condition", "consequence", "alternative"].map(part),
            )),
            "cast_expression" => match node.text_of("type") {
                "int" | "long" => Expr::outside_call(at, "(whole)", vec![part("value")]).kind,
                "double" | "float" => Expr::outside_call(at, "(float)", vec![part("value")]).kind,
                _ => part("value").typed(self.declared(node.field("type")?)).kind,
            },
            "instanceof_expression" => match node.field("right") {
                Some(class) => self.instance_test(part("left"), class, node.field("name")).kind,
                None => self.taken_apart(part("left")).kind,
            },
            "assignment_expression" => {
                let (left, right) = (node.field("left")?, part("right"));
                match node.text_of("operator").trim_end_matches('=') {
                    "" => ExprKind::assign(self.target(left), right),
                    operator => self.changed(left, operator, right)?,
                }
            }
            "update_expression" => {
                let (operand, sign) =
                    (node.first()?, if node.child("++").is_some() { "+" } else { "-" });
                let change = self.changed(operand, sign, Expr::number(at, 1.0))?;
                let is_after = operand.at().start == at.start;
                let old = is_after.then(|| self.expression(operand));
                ExprKind::Sequence(old.into_iter().chain([Expr::new(at, change)]).collect(), 0)
            }
            _ => return None,
        })
    }

    fn target(&self, node: Node<'_>) -> Target {
        match node.kind() {
            "identifier" => Target::Name(node.text().into(), Reach::Existing),
            _ => Target::member(self.expression(node)),
        }
    }

    /// The place is lowered twice, so one with another change in it is not read.
    fn changed(&self, place: Node<'_>, operator: &str, by: Expr) -> Option<ExprKind> {
        let is_plain = !["=", "++", "--"].iter().any(|it| place.text().contains(it));
        let value = operation(operator, is_plain.then(|| self.expression(place))?, by);
        Some(ExprKind::assign(self.target(place), value))
    }

    /// A record pattern's variables are not followed, so what it is matched against is handed on.
    pub fn taken_apart(&self, value: Expr) -> Expr {
        let at = value.at;
        Expr::new(at, ExprKind::Unknown(vec![Expr::outside_call(at, "(hand on)", vec![value])]))
    }

    pub fn instance_test(&self, mut value: Expr, class: Node<'_>, name: Option<Node<'_>>) -> Expr {
        let at = value.at;
        if let Some(name) = name {
            value = Expr::new(
                at,
                ExprKind::assign(local(name.text()), value.typed(self.declared(class))),
            );
        }
        Expr::outside_call(at, "(instance of)", vec![value, self.type_name(class)])
    }

    /// `holder::name`, as a lambda.
    fn reference(&self, node: Node<'_>) -> Option<ExprKind> {
        let (at, holder) = (node.at(), self.expression(node.first()?));
        let callee = match node.text().rsplit([':', '>']).next()?.trim() {
            "new" => holder,
            name => Expr::outside_call(holder.at, "(referent)", vec![holder]).member(name),
        };
        let call = ExprKind::Call(Box::new(callee), vec![Member::Spread(Expr::name(at, GIVEN))]);
        let body = vec![Stmt::Return(Expr::new(at, call))];
        let function = Function { at, rest: Some(local(GIVEN)), body, ..Function::default() };
        Some(ExprKind::Function(Arc::new(function)))
    }
}

/// The lines of a text block, less the first and the indentation that they share.
fn without_indent(block: &str) -> Option<String> {
    let lines: Vec<_> = block.split_once('\n')?.1.split('\n').collect();
    let counted = lines.iter().filter(|it| !it.trim().is_empty()).chain(lines.last());
    let indent = counted.map(|it| it.len() - it.trim_start().len()).min()?;
    let lines: Vec<_> =
        lines.iter().map(|it| it.get(indent..).unwrap_or_default().trim_end()).collect();
    Some(lines.join("\n"))
}
