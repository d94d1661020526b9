use oxc_ast::ast::{self, BinaryOperator, Expression, LogicalOperator, UnaryOperator};

use super::{Lowering, extent};
use crate::load::code::syntax::{Expr, Form, Member, Operator, Reach, Target};

impl Lowering {
    pub fn expression(&self, node: &Expression<'_>) -> Expr {
        let node = node.get_inner_expression();
        Expr::new(
            extent(node),
            self.depth.within(|| self.form(node)).unwrap_or(Form::Opaque(Vec::new())),
        )
    }

    fn form(&self, node: &Expression<'_>) -> Form {
        let lower = |node| self.expression(node);
        match node {
            Expression::BooleanLiteral(it) => Form::Bool(it.value),
            Expression::NullLiteral(_) => Form::Null,
            Expression::NumericLiteral(it) => Form::Number(it.value.to_string().into()),
            Expression::StringLiteral(it) => Form::Text(it.value.as_str().into()),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::TaggedTemplateExpression(it) => {
                Form::Opaque(it.quasi.expressions.iter().map(lower).collect())
            }
            Expression::Identifier(it) if it.name == "undefined" => Form::Null,
            Expression::Identifier(it) => Form::Name(it.name.as_str().into()),
            Expression::ThisExpression(_) => Form::Name("this".into()),
            Expression::Super(_) => Form::Name("super".into()),
            Expression::ArrayExpression(it) => {
                Form::List(it.elements.iter().filter_map(|it| self.element(it)).collect())
            }
            Expression::ObjectExpression(it) => {
                Form::Object(it.properties.iter().map(|it| self.property(it)).collect())
            }
            Expression::ArrowFunctionExpression(it) => self.arrow(it),
            Expression::FunctionExpression(it) => Form::Function(self.function(it).into()),
            Expression::ClassExpression(it) => self.class(it),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => {
                Form::assign(self.simple_target(&it.argument), Expr::unknown(extent(node)))
            }
            Expression::AwaitExpression(it) => lower(&it.argument).form,
            Expression::YieldExpression(it) => {
                it.argument.as_ref().map_or(Form::Null, |it| Form::Yield(Box::new(lower(it))))
            }
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => {
                Form::binary(logical(it.operator), lower(&it.left), lower(&it.right))
            }
            Expression::UnaryExpression(it) => match (it.operator, lower(&it.argument)) {
                (UnaryOperator::LogicalNot, operand) => Form::Not(Box::new(operand)),
                (UnaryOperator::Delete, Expr { form: Form::Access { parts, .. }, .. }) => {
                    Form::Delete(parts)
                }
                (_, operand) => Form::Opaque(vec![operand]),
            },
            Expression::ConditionalExpression(it) => {
                Form::Conditional(Box::new([&it.test, &it.consequent, &it.alternate].map(lower)))
            }
            Expression::SequenceExpression(it) => match it.expressions.as_slice() {
                // Compilers write `(0, module.function)(...)`.
                [Expression::NumericLiteral(_), last] => lower(last).form,
                all => Form::Opaque(all.iter().map(lower).collect()),
            },
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::ImportExpression(it) => {
                module_named(&it.source).unwrap_or(Form::Opaque(Vec::new()))
            }
            Expression::ChainExpression(it) => match &it.expression {
                ast::ChainElement::CallExpression(it) => self.call(&it.callee, &it.arguments),
                ast::ChainElement::TSNonNullExpression(it) => lower(&it.expression).form,
                other => self.access(other.as_member_expression()),
            },
            other => self.access(other.as_member_expression()),
        }
    }

    fn template(&self, node: &ast::TemplateLiteral<'_>) -> Form {
        let mut parts = Vec::new();
        for (at, quasi) in node.quasis.iter().enumerate() {
            parts.push(Expr::text(
                extent(quasi),
                quasi.value.cooked.unwrap_or(quasi.value.raw).as_str(),
            ));
            parts.extend(node.expressions.get(at).map(|it| self.expression(it)));
        }
        Form::Template(parts)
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
                    value.form = self.method(getter, "", true);
                } else if let Form::Text(name) = &key.form {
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

    fn access(&self, node: Option<&ast::MemberExpression<'_>>) -> Form {
        node.map(|it| self.object_and_key(it))
            .map_or(Form::Opaque(Vec::new()), |(object, key)| Form::access(object, key))
    }

    fn call(&self, callee: &Expression<'_>, arguments: &[ast::Argument<'_>]) -> Form {
        let required = arguments
            .first()
            .and_then(|it| module_named(it.as_expression()?))
            .filter(|_| callee.is_specific_id("require"));
        let argument = |node: &ast::Argument<'_>| match node {
            ast::Argument::SpreadElement(it) => Some(Member::Spread(self.expression(&it.argument))),
            other => Some(Member::Plain(self.expression(other.as_expression()?))),
        };
        required.unwrap_or_else(|| {
            Form::Call(
                Box::new(self.expression(callee)),
                arguments.iter().filter_map(argument).collect(),
            )
        })
    }

    fn binary(&self, node: &ast::BinaryExpression<'_>) -> Form {
        let (left, right) = (self.expression(&node.left), self.expression(&node.right));
        match node.operator {
            BinaryOperator::Addition => Form::binary(Operator::Add, left, right),
            BinaryOperator::Equality | BinaryOperator::StrictEquality => {
                Form::binary(Operator::Equal, left, right)
            }
            BinaryOperator::Inequality | BinaryOperator::StrictInequality => Form::Not(Box::new(
                Expr::new(extent(node), Form::binary(Operator::Equal, left, right)),
            )),
            BinaryOperator::In => Form::binary(Operator::In, left, right),
            _ => Form::Opaque(vec![left, right]),
        }
    }

    fn assignment(&self, node: &ast::AssignmentExpression<'_>) -> Form {
        let (target, value) = (self.target(&node.left), self.expression(&node.right));
        if node.operator.is_assign() {
            return Form::assign(target, value);
        }
        let old = Expr::new(
            extent(&node.left),
            match &target {
                Target::Name(name, _) => Form::Name(name.clone()),
                _ => self.access(node.left.as_member_expression()),
            },
        );
        let adds = (node.operator == ast::AssignmentOperator::Addition).then_some(Operator::Add);
        let new = match node.operator.to_logical_operator().map(logical).or(adds) {
            Some(operator) => Form::binary(operator, old, value),
            None => Form::Opaque(vec![old, value]),
        };
        Form::assign(target, Expr::new(extent(node), new))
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
                (Expr::text(extent(node), name), Target::Name(name.into(), Reach::Existing))
            }
            ast::AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                (self.key(&it.name), with_default(&it.binding))
            }
        };
        let lower = || match node {
            ast::AssignmentTarget::ObjectAssignmentTarget(it) => {
                Target::Parts(it.properties.iter().map(property).collect(), None)
            }
            ast::AssignmentTarget::ArrayAssignmentTarget(it) => {
                let elements = it.elements.iter().enumerate().filter_map(|(at, it)| {
                    Some((Expr::position(extent(node), at), with_default(it.as_ref()?)))
                });
                Target::Parts(elements.collect(), None)
            }
            other => other
                .as_simple_assignment_target()
                .map_or(Target::Nothing, |it| self.simple_target(it)),
        };
        self.depth.within(lower).unwrap_or(Target::Nothing)
    }

    fn simple_target(&self, node: &ast::SimpleAssignmentTarget<'_>) -> Target {
        let member = node
            .as_member_expression()
            .or_else(|| node.get_expression()?.get_inner_expression().as_member_expression());
        match (node, member.map(|it| self.object_and_key(it))) {
            (ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it), _) => {
                Target::Name(it.name.as_str().into(), Reach::Existing)
            }
            (_, Some((object, key))) => Target::Access(object, key),
            _ => Target::Nothing,
        }
    }
}

fn logical(operator: LogicalOperator) -> Operator {
    match operator {
        LogicalOperator::And => Operator::And,
        LogicalOperator::Or => Operator::Or,
        LogicalOperator::Coalesce => Operator::Coalesce,
    }
}

fn module_named(node: &Expression<'_>) -> Option<Form> {
    if let Expression::StringLiteral(name) = node {
        Some(Form::Module(name.value.as_str().into()))
    } else {
        None
    }
}
