use oxc_ast::ast::{self, BinaryOperator, Expression, LogicalOperator, UnaryOperator};

use super::{Lowering, extent, types};
use crate::syntax::{
    Access, Binary, Expr, ExprKind, Extent, FunctionKind, Lookup, Member, Reach, SUPER, Target,
    Type, Unary,
};

impl Lowering {
    pub fn expression(&self, node: &Expression<'_>) -> Expr {
        let cast = if let Expression::TSAsExpression(it) = node {
            Some(&it.type_annotation)
        } else {
            None
        };
        let node = node.get_inner_expression();
        let kind =
            self.nesting.within(|| self.lower(node)).unwrap_or(ExprKind::Unknown(Vec::new()));
        // A cast to a plain type is often untrue, and is written to quiet the compiler.
        let declared = cast.and_then(types::declared).filter(|it| matches!(it, Type::Named(_)));
        Expr::new(extent(node), kind).typed(declared)
    }

    pub fn or_undefined(&self, node: Option<&Expression<'_>>, at: Extent) -> Expr {
        node.map_or(Expr::new(at, ExprKind::Undefined), |it| self.expression(it))
    }

    fn lower(&self, node: &Expression<'_>) -> ExprKind {
        let lower = |node| self.expression(node);
        match node {
            Expression::BooleanLiteral(it) => ExprKind::Bool(it.value),
            Expression::NullLiteral(_) => ExprKind::Null,
            Expression::NumericLiteral(it) => ExprKind::Number(it.value.into()),
            Expression::StringLiteral(it) => ExprKind::Text(it.value.as_str().into()),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::TaggedTemplateExpression(it) => {
                ExprKind::Unknown(it.quasi.expressions.iter().map(lower).collect())
            }
            Expression::RegExpLiteral(it) => {
                let parts = [it.regex.pattern.text.as_str(), &it.regex.flags.to_string()];
                let parts = parts.map(|text| Expr::text(extent(node), text));
                Expr::outside_call(extent(node), "RegExp", parts.into()).kind
            }
            Expression::Identifier(it) if it.name == "undefined" => ExprKind::Undefined,
            Expression::Identifier(it) => ExprKind::Name(it.name.as_str().into()),
            Expression::ThisExpression(_) => ExprKind::Name("this".into()),
            Expression::Super(_) => ExprKind::Name(SUPER.into()),
            Expression::ArrayExpression(it) => {
                ExprKind::List(it.elements.iter().filter_map(|it| self.element(it)).collect())
            }
            Expression::ObjectExpression(it) => {
                ExprKind::Object(it.properties.iter().map(|it| self.property(it)).collect())
            }
            Expression::ArrowFunctionExpression(it) => self.arrow(it),
            Expression::FunctionExpression(it) => ExprKind::Function(self.function(it).into()),
            Expression::ClassExpression(it) => self.class(it),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => self.update(it),
            Expression::AwaitExpression(it) => lower(&it.argument).kind,
            Expression::YieldExpression(it) => {
                let value = self.or_undefined(it.argument.as_ref(), extent(node));
                ExprKind::Yield(Box::new(if it.delegate {
                    Member::Spread(value)
                } else {
                    Member::Plain(value)
                }))
            }
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => {
                ExprKind::binary(logical(it.operator), lower(&it.left), lower(&it.right))
            }
            Expression::UnaryExpression(it) => match (it.operator, lower(&it.argument)) {
                (UnaryOperator::LogicalNot, operand) => operand.negated().kind,
                (UnaryOperator::UnaryNegation, operand) => {
                    ExprKind::Unary(Unary::Negate, Box::new(operand))
                }
                (UnaryOperator::Typeof, operand) => {
                    ExprKind::Unary(Unary::TypeOf, Box::new(operand))
                }
                (UnaryOperator::UnaryPlus, operand) => {
                    Expr::outside_call(extent(node), "Number", vec![operand]).kind
                }
                (UnaryOperator::Void, operand) => ExprKind::Sequence(
                    vec![operand, Expr::new(extent(node), ExprKind::Undefined)],
                    1,
                ),
                (UnaryOperator::Delete, Expr { kind: ExprKind::Access(access), .. }) => {
                    ExprKind::Delete(access)
                }
                (_, operand) => ExprKind::Unknown(vec![operand]),
            },
            Expression::ConditionalExpression(it) => ExprKind::Conditional(Box::new(
                [&it.test, &it.consequent, &it.alternate].map(lower),
            )),
            Expression::SequenceExpression(it) => match it.expressions.as_slice() {
                // Compilers write `(0, module.function)(...)`.
                [Expression::NumericLiteral(_), last] => lower(last).kind,
                all => {
                    ExprKind::Sequence(all.iter().map(lower).collect(), all.len().saturating_sub(1))
                }
            },
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::ImportExpression(it) => {
                module_named(&it.source).unwrap_or(ExprKind::Unknown(Vec::new()))
            }
            Expression::ChainExpression(it) => {
                let mut chain = match &it.expression {
                    ast::ChainElement::CallExpression(it) => self.call(&it.callee, &it.arguments),
                    ast::ChainElement::TSNonNullExpression(it) => lower(&it.expression).kind,
                    other => self.access(other.as_member_expression()),
                };
                make_optional(&mut chain);
                chain
            }
            Expression::JSXElement(_) | Expression::JSXFragment(_) => self.markup(node),
            other => self.access(other.as_member_expression()),
        }
    }

    /// Markup is not followed, but the variables that it names are handed to it.
    fn markup(&self, node: &Expression<'_>) -> ExprKind {
        let (mut parts, mut pending) = (Vec::new(), Vec::new());
        let mut open = |element: Option<&'_ ast::JSXElement<'_>>| {
            let attributes = element.iter().flat_map(|it| &it.opening_element.attributes);
            parts.extend(attributes.filter_map(|attribute| match attribute {
                ast::JSXAttributeItem::SpreadAttribute(it) => Some(self.expression(&it.argument)),
                ast::JSXAttributeItem::Attribute(it) => match it.value.as_ref()? {
                    ast::JSXAttributeValue::ExpressionContainer(it) => {
                        Some(self.expression(it.expression.as_expression()?))
                    }
                    _ => None,
                },
            }));
        };
        match node {
            Expression::JSXElement(it) => pending.extend(&it.children),
            Expression::JSXFragment(it) => pending.extend(&it.children),
            _ => {}
        }
        open(if let Expression::JSXElement(it) = node { Some(it) } else { None });
        let mut inner = Vec::new();
        while let Some(child) = pending.pop() {
            match child {
                ast::JSXChild::Element(it) => {
                    open(Some(it));
                    pending.extend(&it.children);
                }
                ast::JSXChild::Fragment(it) => pending.extend(&it.children),
                ast::JSXChild::ExpressionContainer(it) => {
                    inner.extend(it.expression.as_expression())
                }
                _ => {}
            }
        }
        parts.extend(inner.into_iter().map(|it| self.expression(it)));
        ExprKind::Unknown(parts)
    }

    fn template(&self, node: &ast::TemplateLiteral<'_>) -> ExprKind {
        let mut parts = Vec::new();
        for (at, quasi) in node.quasis.iter().enumerate() {
            parts.push(Expr::text(
                extent(quasi),
                quasi.value.cooked.unwrap_or(quasi.value.raw).as_str(),
            ));
            parts.extend(node.expressions.get(at).map(|it| self.expression(it)));
        }
        ExprKind::Template(parts)
    }

    fn element(&self, node: &ast::ArrayExpressionElement<'_>) -> Option<Member> {
        match node {
            ast::ArrayExpressionElement::SpreadElement(it) => {
                Some(Member::Spread(self.expression(&it.argument)))
            }
            other => Some(Member::Plain(self.expression(other.as_expression()?))),
        }
    }

    fn property(&self, node: &ast::ObjectPropertyKind<'_>) -> Member {
        match node {
            ast::ObjectPropertyKind::SpreadProperty(it) => {
                Member::Merged(self.expression(&it.argument))
            }
            ast::ObjectPropertyKind::ObjectProperty(it) => {
                let (key, mut value) = (self.key(&it.key), self.expression(&it.value));
                if let (ast::PropertyKind::Get, Expression::FunctionExpression(getter)) =
                    (it.kind, &it.value)
                {
                    value.kind = self.method(getter, "", FunctionKind::Getter);
                } else if let ExprKind::Text(name) = &key.kind {
                    value.name_function(name);
                }
                Member::Keyed(key, value)
            }
        }
    }

    pub fn key(&self, node: &ast::PropertyKey<'_>) -> Expr {
        match (node.name(), node.as_expression()) {
            (Some(name), _) => Expr::text(extent(node), name),
            (_, Some(computed)) => self.expression(computed),
            _ => Expr::unknown(extent(node)),
        }
    }

    fn object_and_key(&self, node: &ast::MemberExpression<'_>) -> (Expr, Expr) {
        let key = match node {
            ast::MemberExpression::ComputedMemberExpression(it) => self.expression(&it.expression),
            ast::MemberExpression::StaticMemberExpression(it) => {
                Expr::text(extent(&it.property), it.property.name.as_str())
            }
            ast::MemberExpression::PrivateFieldExpression(it) => {
                Expr::text(extent(&it.field), it.field.name.as_str())
            }
        };
        (self.expression(node.object()), key)
    }

    fn access(&self, node: Option<&ast::MemberExpression<'_>>) -> ExprKind {
        node.map(|it| self.object_and_key(it))
            .map_or(ExprKind::Unknown(Vec::new()), |(object, key)| {
                ExprKind::access(object, key, Lookup::Plain)
            })
    }

    fn call(&self, callee: &Expression<'_>, arguments: &[ast::Argument<'_>]) -> ExprKind {
        let required = arguments
            .first()
            .and_then(|it| module_named(it.as_expression()?))
            .filter(|_| callee.is_specific_id("require"));
        let argument = |node: &ast::Argument<'_>| match node {
            ast::Argument::SpreadElement(it) => Some(Member::Spread(self.expression(&it.argument))),
            other => Some(Member::Plain(self.expression(other.as_expression()?))),
        };
        required.unwrap_or_else(|| {
            ExprKind::Call(
                Box::new(self.expression(callee)),
                arguments.iter().filter_map(argument).collect(),
            )
        })
    }

    fn binary(&self, node: &ast::BinaryExpression<'_>) -> ExprKind {
        let kind =
            operation(node.operator, self.expression(&node.left), self.expression(&node.right));
        match node.operator {
            BinaryOperator::Inequality | BinaryOperator::StrictInequality => {
                Expr::new(extent(node), kind).negated().kind
            }
            _ => kind,
        }
    }

    fn update(&self, node: &ast::UpdateExpression<'_>) -> ExprKind {
        let (at, target) = (extent(node), self.simple_target(&node.argument));
        let operator = if node.operator == ast::UpdateOperator::Increment {
            Binary::Add
        } else {
            Binary::Subtract
        };
        let old = value_of(&target, at);
        let new = Expr::new(at, ExprKind::binary(operator, old.clone(), Expr::number(at, 1.0)));
        let assignment = ExprKind::assign(target, new);
        if node.prefix {
            assignment
        } else {
            ExprKind::Sequence(vec![old, Expr::new(at, assignment)], 0)
        }
    }

    fn assignment(&self, node: &ast::AssignmentExpression<'_>) -> ExprKind {
        let (target, value) = (self.target(&node.left), self.expression(&node.right));
        let new = match (node.operator.to_logical_operator(), node.operator.to_binary_operator()) {
            (Some(operator), _) => {
                ExprKind::binary(logical(operator), value_of(&target, extent(&node.left)), value)
            }
            (_, Some(operator)) => {
                operation(operator, value_of(&target, extent(&node.left)), value)
            }
            _ => return ExprKind::assign(target, value),
        };
        ExprKind::assign(target, Expr::new(extent(node), new))
    }

    pub fn target(&self, node: &ast::AssignmentTarget<'_>) -> Target {
        let with_default = |node: &ast::AssignmentTargetMaybeDefault<'_>| match node {
            ast::AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                self.target(&it.binding).or_default(Some(self.expression(&it.init)))
            }
            other => other.as_assignment_target().map_or(Target::Nothing, |it| self.target(it)),
        };
        let property = |node: &ast::AssignmentTargetProperty<'_>| match node {
            ast::AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let name = it.binding.name.as_str();
                let default = it.init.as_ref().map(|it| self.expression(it));
                (
                    Expr::text(extent(node), name),
                    Target::Name(name.into(), Reach::Existing).or_default(default),
                )
            }
            ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                (self.key(&it.name), with_default(&it.binding))
            }
        };
        let rest = |node: Option<&ast::AssignmentTargetRest<'_>>| {
            node.map(|it| Box::new(self.target(&it.target)))
        };
        let lower = || match node {
            ast::AssignmentTarget::ObjectAssignmentTarget(it) => Target::Entries(
                it.properties.iter().map(property).collect(),
                rest(it.rest.as_deref()),
            ),
            ast::AssignmentTarget::ArrayAssignmentTarget(it) => {
                let elements =
                    it.elements.iter().map(|it| it.as_ref().map_or(Target::Nothing, with_default));
                Target::Elements(elements.collect(), rest(it.rest.as_deref()))
            }
            other => other
                .as_simple_assignment_target()
                .map_or(Target::Nothing, |it| self.simple_target(it)),
        };
        self.nesting.within(lower).unwrap_or(Target::Nothing)
    }

    fn simple_target(&self, node: &ast::SimpleAssignmentTarget<'_>) -> Target {
        let member = node
            .as_member_expression()
            .or_else(|| node.get_expression()?.get_inner_expression().as_member_expression());
        match (node, member.map(|it| self.object_and_key(it))) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => {
                Target::Name(it.name.as_str().into(), Reach::Existing)
            }
            (_, Some((object, key))) => {
                Target::Access(Access { object, key, lookup: Lookup::Plain })
            }
            _ => Target::Nothing,
        }
    }
}

/// After one `?.`, the rest of a chain is skipped too.
fn make_optional(mut link: &mut ExprKind) {
    loop {
        link = match link {
            ExprKind::Access(access) => {
                access.lookup = Lookup::Optional;
                &mut access.object.kind
            }
            ExprKind::Call(callee, _) => &mut callee.kind,
            _ => return,
        }
    }
}

/// What a target holds now. One that takes work to find is unknown, so that the work is done once.
fn value_of(target: &Target, at: Extent) -> Expr {
    fn is_path(expression: &Expr) -> bool {
        match &expression.kind {
            ExprKind::Access(it) => is_path(&it.object) && is_path(&it.key),
            ExprKind::Template(parts) => parts.iter().all(is_path),
            kind => matches!(kind, ExprKind::Name(_) | ExprKind::Text(_) | ExprKind::Number(_)),
        }
    }
    match target {
        Target::Name(name, _) => Expr::name(at, name.clone()),
        Target::Access(it) if is_path(&it.object) && is_path(&it.key) => {
            Expr::new(at, ExprKind::Access(Box::new(it.clone())))
        }
        _ => Expr::unknown(at),
    }
}

/// An inequality comes out as its equality.
fn operation(operator: BinaryOperator, left: Expr, right: Expr) -> ExprKind {
    let operator = match operator {
        BinaryOperator::StrictEquality | BinaryOperator::StrictInequality => Binary::Equal,
        BinaryOperator::Equality | BinaryOperator::Inequality => Binary::LooselyEqual,
        BinaryOperator::LessThan => Binary::Less,
        BinaryOperator::LessEqualThan => Binary::LessOrEqual,
        BinaryOperator::GreaterThan => Binary::Greater,
        BinaryOperator::GreaterEqualThan => Binary::GreaterOrEqual,
        BinaryOperator::In => Binary::In,
        BinaryOperator::Addition => Binary::Add,
        BinaryOperator::Subtraction => Binary::Subtract,
        BinaryOperator::Multiplication => Binary::Multiply,
        BinaryOperator::Division => Binary::Divide,
        BinaryOperator::Remainder => Binary::Remainder,
        BinaryOperator::Exponential => Binary::Power,
        BinaryOperator::BitwiseOR => Binary::BitOr,
        _ => return ExprKind::Unknown(vec![left, right]),
    };
    ExprKind::binary(operator, left, right)
}

fn logical(operator: LogicalOperator) -> Binary {
    match operator {
        LogicalOperator::And => Binary::And,
        LogicalOperator::Or => Binary::Or,
        LogicalOperator::Coalesce => Binary::Coalesce,
    }
}

fn module_named(node: &Expression<'_>) -> Option<ExprKind> {
    if let Expression::StringLiteral(name) = node {
        Some(ExprKind::Module(name.value.as_str().into()))
    } else {
        None
    }
}
