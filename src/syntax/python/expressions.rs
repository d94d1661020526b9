use std::sync::Arc;

use ruff_python_ast::{self as ast, CmpOp};

use super::{Lowering, extent};
use crate::source::Text;
use crate::syntax::nesting::MAX_NESTING;
use crate::syntax::{
    Binary, CONSTRUCTOR, Expr, ExprKind, Function, Lookup, Member, Number, Reach, SUPER, Stmt,
    Target, Unary,
};

impl Lowering {
    pub fn expression(&self, node: &ast::Expr) -> Expr {
        Expr::new(
            extent(node),
            self.nesting.within(|| self.lower(node)).unwrap_or(ExprKind::Unknown(Vec::new())),
        )
    }

    fn lower(&self, node: &ast::Expr) -> ExprKind {
        let (at, lower) = (extent(node), |node| self.expression(node));
        match node {
            ast::Expr::NoneLiteral(_) => ExprKind::Null,
            ast::Expr::BooleanLiteral(it) => ExprKind::Bool(it.value),
            ast::Expr::NumberLiteral(it) => match &it.value {
                ast::Number::Int(whole) if let Some(whole) = whole.as_u64() => {
                    ExprKind::Number((whole as f64).into())
                }
                ast::Number::Float(value) => {
                    ExprKind::Number(Number { value: *value, is_float: true })
                }
                _ => ExprKind::Unknown(Vec::new()),
            },
            ast::Expr::StringLiteral(it) => ExprKind::Text(it.value.to_str().into()),
            ast::Expr::FString(it) => {
                ExprKind::Template(it.value.iter().flat_map(|part| self.formatted(part)).collect())
            }
            ast::Expr::Name(it) => ExprKind::Name(it.id.as_str().into()),
            ast::Expr::Attribute(it) => ExprKind::access(
                lower(&it.value),
                Expr::text(extent(&it.attr), member_name(&it.attr)),
                Lookup::Plain,
            ),
            ast::Expr::Subscript(it) => match &*it.slice {
                ast::Expr::Slice(slice) if slice.step.is_none() => {
                    let bounds = [&slice.lower, &slice.upper]
                        .map(|it| it.as_deref().map_or(Expr::new(at, ExprKind::Null), lower));
                    Expr::outside_call(
                        at,
                        "operator.getslice",
                        [lower(&it.value)].into_iter().chain(bounds).collect(),
                    )
                    .kind
                }
                ast::Expr::Slice(_) => ExprKind::Unknown(vec![lower(&it.value)]),
                key => ExprKind::access(lower(&it.value), lower(key), Lookup::Required),
            },
            ast::Expr::Call(it) if it.func.as_name_expr().is_some_and(|it| it.id == "super") => {
                ExprKind::Name(SUPER.into())
            }
            ast::Expr::Call(it) => {
                let named = it.arguments.keywords.iter().map(|it| match &it.arg {
                    Some(name) => {
                        Member::Keyed(Expr::text(extent(name), name.as_str()), lower(&it.value))
                    }
                    None => Member::Merged(lower(&it.value)),
                });
                ExprKind::Call(
                    Box::new(lower(&it.func)),
                    self.elements(&it.arguments.args).into_iter().chain(named).collect(),
                )
            }
            ast::Expr::Dict(it) => {
                let member = |it: &ast::DictItem| match &it.key {
                    Some(key) => Member::Keyed(self.expression(key), self.expression(&it.value)),
                    None => Member::Merged(self.expression(&it.value)),
                };
                ExprKind::Object(it.items.iter().map(member).collect())
            }
            ast::Expr::List(ast::ExprList { elts, .. })
            | ast::Expr::Tuple(ast::ExprTuple { elts, .. }) => ExprKind::List(self.elements(elts)),
            ast::Expr::Set(it) => {
                Expr::outside_call(
                    at,
                    "set",
                    vec![Expr::new(at, ExprKind::List(self.elements(&it.elts)))],
                )
                .kind
            }
            ast::Expr::SetComp(it) => {
                Expr::outside_call(
                    at,
                    "set",
                    vec![Expr::new(at, self.comprehension(lower(&it.elt), &it.generators))],
                )
                .kind
            }
            ast::Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | ast::Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => {
                self.comprehension(lower(elt), generators)
            }
            ast::Expr::DictComp(it) => {
                let pair = [it.key.as_deref().map_or(Expr::unknown(at), lower), lower(&it.value)]
                    .map(Member::Plain);
                let pairs = Expr::new(
                    at,
                    self.comprehension(Expr::new(at, ExprKind::List(pair.into())), &it.generators),
                );
                Expr::outside_call(at, "dict", vec![pairs]).kind
            }
            ast::Expr::BoolOp(it) => {
                let operator = if it.op == ast::BoolOp::And { Binary::And } else { Binary::Or };
                Expr::chain(operator, it.values.iter().map(lower).collect())
                    .map_or(ExprKind::Null, |it| it.kind)
            }
            ast::Expr::BinOp(it) => operation(it.op, lower(&it.left), lower(&it.right)),
            ast::Expr::UnaryOp(it) => match it.op {
                ast::UnaryOp::Not => ExprKind::Unary(Unary::Not, Box::new(lower(&it.operand))),
                ast::UnaryOp::Invert => {
                    ExprKind::Unary(Unary::Invert, Box::new(lower(&it.operand)))
                }
                ast::UnaryOp::USub => ExprKind::Unary(Unary::Negate, Box::new(lower(&it.operand))),
                ast::UnaryOp::UAdd => lower(&it.operand).kind,
            },
            ast::Expr::Compare(it) => self.comparison(it),
            ast::Expr::If(it) => {
                ExprKind::Conditional(Box::new([&*it.test, &it.body, &it.orelse].map(lower)))
            }
            ast::Expr::Named(it) => ExprKind::assign(self.target(&it.target), lower(&it.value)),
            ast::Expr::Lambda(it) => {
                let signature =
                    it.parameters.as_ref().map(|it| self.signature(it)).unwrap_or_default();
                ExprKind::Function(Arc::new(Function {
                    at,
                    body: vec![Stmt::Return(lower(&it.body))],
                    ..signature
                }))
            }
            ast::Expr::Await(it) => lower(&it.value).kind,
            ast::Expr::Yield(it) => self.yielded(Member::Plain(
                it.value.as_deref().map_or(Expr::new(at, ExprKind::Null), lower),
            )),
            ast::Expr::YieldFrom(it) => self.yielded(Member::Spread(lower(&it.value))),
            _ => ExprKind::Unknown(Vec::new()),
        }
    }

    fn yielded(&self, member: Member) -> ExprKind {
        self.has_yield.set(true);
        ExprKind::Yield(Box::new(member))
    }

    fn formatted(&self, part: &ast::FStringPart) -> Vec<Expr> {
        let element = |element: &ast::InterpolatedStringElement| match element {
            ast::InterpolatedStringElement::Literal(it) => Expr::text(extent(it), &*it.value),
            ast::InterpolatedStringElement::Interpolation(it) => {
                let (at, value) = (extent(it), self.expression(&it.expression));
                let is_plain = it.conversion.is_none() && it.debug_text.is_none();
                match it.format_spec.as_ref().map(|it| &it.elements[..]) {
                    None if is_plain => value,
                    Some([ast::InterpolatedStringElement::Literal(spec)]) if is_plain => {
                        Expr::outside_call(at, "format", vec![value, Expr::text(at, &*spec.value)])
                    }
                    _ => Expr::new(at, ExprKind::Unknown(vec![value])),
                }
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

    fn comprehension(&self, element: Expr, generators: &[ast::Comprehension]) -> ExprKind {
        let mut body = vec![Stmt::Expr(Expr::new(
            element.at,
            ExprKind::Yield(Box::new(Member::Plain(element))),
        ))];
        for generator in generators.iter().take(MAX_NESTING).rev() {
            if let Some(test) = Expr::chain(
                Binary::And,
                generator.ifs.iter().map(|it| self.expression(it)).collect(),
            ) {
                body = vec![Stmt::If(test, body, Vec::new())];
            }
            body = vec![Stmt::Each(
                Box::new(self.target(&generator.target)),
                self.expression(&generator.iter),
                body,
            )];
        }
        ExprKind::Collect(body)
    }

    fn comparison(&self, node: &ast::ExprCompare) -> ExprKind {
        let (at, left) = (extent(node), self.expression(&node.left));
        let others = node.comparators.iter().map(|it| self.expression(it));
        let [operator] = *node.ops else {
            return ExprKind::Unknown([left].into_iter().chain(others).collect());
        };
        let binary = match operator {
            CmpOp::Eq | CmpOp::Is | CmpOp::NotEq | CmpOp::IsNot => Binary::LooselyEqual,
            CmpOp::In | CmpOp::NotIn => Binary::In,
            CmpOp::Lt => Binary::Less,
            CmpOp::LtE => Binary::LessOrEqual,
            CmpOp::Gt => Binary::Greater,
            CmpOp::GtE => Binary::GreaterOrEqual,
        };
        let test = Expr::new(
            at,
            ExprKind::binary(binary, left, others.last().unwrap_or(Expr::unknown(at))),
        );
        if matches!(operator, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn) {
            test.negated().kind
        } else {
            test.kind
        }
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
                let star = elts.iter().position(ast::Expr::is_starred_expr).unwrap_or(elts.len());
                let lower = || {
                    let rest = elts.get(star).and_then(|it| it.as_starred_expr());
                    let parts = elts[..star].iter().map(|it| self.target(it)).collect();
                    Target::Elements(parts, rest.map(|it| Box::new(self.target(&it.value))))
                };
                self.nesting.within(lower).unwrap_or(Target::Nothing)
            }
            other => Target::member(self.expression(other)),
        }
    }
}

pub(super) fn member_name(name: &str) -> Text {
    if name == "__init__" { CONSTRUCTOR } else { name }.into()
}

pub(super) fn operation(operator: ast::Operator, left: Expr, right: Expr) -> ExprKind {
    let operator = match operator {
        ast::Operator::Add => Binary::Add,
        ast::Operator::Sub => Binary::Subtract,
        ast::Operator::Mult => Binary::Multiply,
        ast::Operator::Div => Binary::Divide,
        ast::Operator::FloorDiv => Binary::FloorDivide,
        ast::Operator::Mod => Binary::Remainder,
        ast::Operator::Pow => Binary::Power,
        ast::Operator::BitAnd => Binary::BitAnd,
        ast::Operator::BitOr => Binary::BitOr,
        _ => return ExprKind::Unknown(vec![left, right]),
    };
    ExprKind::binary(operator, left, right)
}
