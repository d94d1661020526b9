use std::sync::Arc;

use ruff_python_ast::{self as ast, CmpOp};

use super::{Lowering, extent};
use crate::load::code::syntax::{
    CONSTRUCTOR, Expr, Extent, Form, Function, MAX_NESTING, Member, Operator, Reach, Stmt, Target,
};
use crate::source::Text;

impl Lowering {
    pub fn expression(&self, node: &ast::Expr) -> Expr {
        Expr::new(
            extent(node),
            self.depth.within(|| self.form(node)).unwrap_or(Form::Opaque(Vec::new())),
        )
    }

    fn form(&self, node: &ast::Expr) -> Form {
        let (at, lower) = (extent(node), |node| self.expression(node));
        match node {
            ast::Expr::NoneLiteral(_) => Form::Null,
            ast::Expr::BooleanLiteral(it) => Form::Bool(it.value),
            ast::Expr::NumberLiteral(ast::ExprNumberLiteral {
                value: ast::Number::Int(it),
                ..
            }) => Form::Number(it.to_string().into()),
            ast::Expr::StringLiteral(it) => Form::Text(it.value.to_str().into()),
            ast::Expr::FString(it) => {
                Form::Template(it.value.iter().flat_map(|part| self.formatted(part)).collect())
            }
            ast::Expr::Name(it) => Form::Name(it.id.as_str().into()),
            ast::Expr::Attribute(it) => {
                Form::access(lower(&it.value), Expr::text(extent(&it.attr), member_name(&it.attr)))
            }
            ast::Expr::Subscript(it) => match &*it.slice {
                ast::Expr::Slice(slice) => {
                    let bounds = [&slice.lower, &slice.upper]
                        .map(|it| it.as_deref().map_or(Expr::position(at, 0), lower));
                    lower(&it.value).method("slice", bounds.into()).form
                }
                key => Form::Access {
                    parts: Box::new([lower(&it.value), lower(key)]),
                    must_exist: true,
                },
            },
            ast::Expr::Call(it) if it.func.as_name_expr().is_some_and(|it| it.id == "super") => {
                Form::Name("super".into())
            }
            ast::Expr::Call(it) => {
                let named = it.arguments.keywords.iter().map(|it| match &it.arg {
                    Some(name) => {
                        Member::Keyed(Expr::text(extent(name), name.as_str()), lower(&it.value))
                    }
                    None => Member::Merged(lower(&it.value)),
                });
                Form::Call(
                    Box::new(lower(&it.func)),
                    self.elements(&it.arguments.args).into_iter().chain(named).collect(),
                )
            }
            ast::Expr::Dict(it) => {
                let member = |it: &ast::DictItem| match &it.key {
                    Some(key) => Member::Keyed(self.expression(key), self.expression(&it.value)),
                    None => Member::Merged(self.expression(&it.value)),
                };
                Form::Object(it.items.iter().map(member).collect())
            }
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. })
            | ast::Expr::Set(ast::ExprSet { elts, .. }) => Form::List(self.elements(elts)),
            ast::Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | ast::Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | ast::Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(lower(elt), generators)
            }
            ast::Expr::DictComp(it) => {
                let pair = [it.key.as_deref().map_or(Expr::unknown(at), lower), lower(&it.value)]
                    .map(Member::Plain);
                let pairs = Expr::new(
                    at,
                    self.comprehension(Expr::new(at, Form::List(pair.into())), &it.generators),
                );
                Expr::name(at, "Object").method("fromEntries", vec![pairs]).form
            }
            ast::Expr::BoolOp(it) => {
                let operator = if it.op == ast::BoolOp::And { Operator::And } else { Operator::Or };
                self.chain(operator, &it.values, at)
            }
            ast::Expr::BinOp(it) => operation(it.op, lower(&it.left), lower(&it.right)),
            ast::Expr::UnaryOp(it) if matches!(it.op, ast::UnaryOp::Not | ast::UnaryOp::Invert) => {
                Form::Not(Box::new(lower(&it.operand)))
            }
            ast::Expr::UnaryOp(it) => Form::Opaque(vec![lower(&it.operand)]),
            ast::Expr::Compare(it) => self.comparison(it),
            ast::Expr::If(it) => {
                Form::Conditional(Box::new([&*it.test, &it.body, &it.orelse].map(lower)))
            }
            ast::Expr::Named(it) => Form::assign(self.target(&it.target), lower(&it.value)),
            ast::Expr::Lambda(it) => {
                let signature =
                    it.parameters.as_ref().map(|it| self.signature(it)).unwrap_or_default();
                Form::Function(Arc::new(Function {
                    at,
                    body: vec![Stmt::Return(lower(&it.body))],
                    ..signature
                }))
            }
            ast::Expr::Await(it) => lower(&it.value).form,
            ast::Expr::Yield(it) => {
                it.value.as_deref().map_or(Form::Null, |it| Form::Yield(Box::new(lower(it))))
            }
            ast::Expr::YieldFrom(it) => Form::Yield(Box::new(Expr::new(
                at,
                Form::access(lower(&it.value), Expr::unknown(at)),
            ))),
            _ => Form::Opaque(Vec::new()),
        }
    }

    /// Splits in halves, so that a long chain does not nest deeply.
    fn chain(&self, operator: Operator, operands: &[ast::Expr], at: Extent) -> Form {
        match operands {
            [] => Form::Null,
            [only] => self.expression(only).form,
            _ => {
                let (left, right) = operands.split_at(operands.len() / 2);
                let [left, right] =
                    [left, right].map(|half| Expr::new(at, self.chain(operator, half, at)));
                Form::binary(operator, left, right)
            }
        }
    }

    fn formatted(&self, part: &ast::FStringPart) -> Vec<Expr> {
        let element = |element: &ast::InterpolatedStringElement| match element {
            ast::InterpolatedStringElement::Literal(it) => Expr::text(extent(it), &*it.value),
            ast::InterpolatedStringElement::Interpolation(it) if it.format_spec.is_none() => {
                self.expression(&it.expression)
            }
            ast::InterpolatedStringElement::Interpolation(it) => {
                Expr::new(extent(it), Form::Opaque(vec![self.expression(&it.expression)]))
            }
        };
        match part {
            ast::FStringPart::Literal(it) => vec![Expr::text(extent(it), &*it.value)],
            ast::FStringPart::FString(it) => it.elements.iter().map(element).collect(),
        }
    }

    fn elements(&self, nodes: &[ast::Expr]) -> Vec<Member> {
        let element = |node: &ast::Expr| match node {
            ast::Expr::Starred(it) => Member::Spread(self.expression(&it.value)),
            other => Member::Plain(self.expression(other)),
        };
        nodes.iter().map(element).collect()
    }

    fn comprehension(&self, element: Expr, generators: &[ast::Comprehension]) -> Form {
        let mut body = vec![Stmt::Expr(Expr::new(element.at, Form::Yield(Box::new(element))))];
        for generator in generators.iter().take(MAX_NESTING).rev() {
            let test = self.chain(Operator::And, &generator.ifs, extent(generator));
            if !generator.ifs.is_empty() {
                body = vec![Stmt::If(Expr::new(extent(generator), test), body, Vec::new())];
            }
            body = vec![Stmt::Each(
                self.target(&generator.target),
                self.expression(&generator.iter),
                body,
            )];
        }
        Form::Collect(body)
    }

    fn comparison(&self, node: &ast::ExprCompare) -> Form {
        let left = self.expression(&node.left);
        let (operator, is_negated) = match *node.ops {
            [CmpOp::Eq | CmpOp::Is] => (Operator::Equal, false),
            [CmpOp::NotEq | CmpOp::IsNot] => (Operator::Equal, true),
            [CmpOp::In] => (Operator::In, false),
            [CmpOp::NotIn] => (Operator::In, true),
            _ => {
                return Form::Opaque(
                    std::iter::once(left)
                        .chain(node.comparators.iter().map(|it| self.expression(it)))
                        .collect(),
                );
            }
        };
        let at = extent(node);
        let test = Form::binary(
            operator,
            left,
            node.comparators.first().map_or(Expr::unknown(at), |it| self.expression(it)),
        );
        if is_negated { Form::Not(Box::new(Expr::new(at, test))) } else { test }
    }

    pub fn variable(&self, name: &str) -> Target {
        let is_outer = self.outer_names.borrow().iter().any(|it| it == name);
        Target::Name(name.into(), if is_outer { Reach::Existing } else { Reach::Function })
    }

    pub fn target(&self, node: &ast::Expr) -> Target {
        match node {
            ast::Expr::Name(it) => self.variable(&it.id),
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let parts = || {
                    elts.iter()
                        .enumerate()
                        .map(|(at, it)| (Expr::position(extent(it), at), self.target(it)))
                        .collect()
                };
                Target::Parts(self.depth.within(parts).unwrap_or_default(), None)
            }
            other => match self.expression(other).form {
                Form::Access { parts, .. } => {
                    let [object, key] = *parts;
                    Target::Access(object, key)
                }
                _ => Target::Nothing,
            },
        }
    }
}

pub(super) fn member_name(name: &str) -> Text {
    if name == "__init__" { CONSTRUCTOR } else { name }.into()
}

pub(super) fn operation(operator: ast::Operator, left: Expr, right: Expr) -> Form {
    match operator {
        ast::Operator::Add => Form::binary(Operator::Add, left, right),
        ast::Operator::Mod => Form::binary(Operator::Percent, left, right),
        ast::Operator::BitAnd => Form::binary(Operator::BitAnd, left, right),
        ast::Operator::BitOr => Form::binary(Operator::BitOr, left, right),
        _ => Form::Opaque(vec![left, right]),
    }
}
