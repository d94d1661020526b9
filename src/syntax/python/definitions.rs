//! Functions, classes and their declared types.

use std::sync::Arc;

use ruff_python_ast as ast;

use super::expressions::member_name;
use super::{Lowering, extent};
use crate::source::Text;
use crate::syntax::{
    Class, Expr, ExprKind, Field, Function, FunctionKind, Parameter, Reach, Target, Type,
};

/// Decorators that leave a function's arguments as they are.
const PLAIN_DECORATORS: [&str; 9] = [
    "abstractmethod",
    "cache",
    "cached_property",
    "classmethod",
    "contextmanager",
    "lru_cache",
    "property",
    "staticmethod",
    "wraps",
];

fn last_name(node: &ast::Expr) -> Option<&str> {
    match node {
        ast::Expr::Name(it) => Some(it.id.as_str()),
        ast::Expr::Attribute(it) => Some(it.attr.as_str()),
        _ => None,
    }
}

/// The name of what is called, or of a plain name.
fn callee_name(node: &ast::Expr) -> Option<&str> {
    last_name(node.as_call_expr().map_or(node, |it| &it.func))
}

fn is_decorated(node: &ast::StmtFunctionDef, name: &str) -> bool {
    node.decorator_list.iter().any(|it| callee_name(&it.expression) == Some(name))
}

/// Whether a method leaves its work to a subclass.
fn is_abstract(node: &ast::StmtFunctionDef) -> bool {
    is_decorated(node, "abstractmethod")
        || match &node.body[..] {
            [ast::Stmt::Raise(it)] | [ast::Stmt::Expr(_), ast::Stmt::Raise(it)] => {
                it.exc.as_deref().and_then(callee_name) == Some("NotImplementedError")
            }
            [.., ast::Stmt::Expr(it)] => it.value.is_ellipsis_literal_expr(),
            _ => false,
        }
}

impl Lowering {
    pub fn signature(&self, node: &ast::Parameters) -> Function {
        let local = |it: &ast::Parameter| Target::Name(it.name.as_str().into(), Reach::Function);
        let parameter = |it: &ast::ParameterWithDefault| Parameter {
            target: local(&it.parameter),
            default: it.default.as_deref().map(|it| self.expression(it)),
            declared: it.parameter.annotation.as_deref().and_then(|it| self.declared(it)),
        };
        Function {
            parameters: node.iter_non_variadic_params().map(parameter).collect(),
            named_only: node.kwonlyargs.len(),
            rest: node.vararg.as_deref().map(local),
            named_rest: node.kwarg.as_deref().map(local),
            ..Function::default()
        }
    }

    /// Nothing checks an annotation, so one of a plain type says nothing of what is passed.
    pub fn declared(&self, node: &ast::Expr) -> Option<Type> {
        let lower = || match node {
            ast::Expr::Name(_) | ast::Expr::Attribute(_) => {
                Some(Type::Named(Arc::new(self.expression(node))))
            }
            ast::Expr::StringLiteral(it) => {
                Some(Type::Named(Arc::new(Expr::name(extent(node), it.value.to_str()))))
            }
            ast::Expr::BinOp(it) if it.right.is_none_literal_expr() => self.declared(&it.left),
            ast::Expr::Subscript(it) => match last_name(&it.value)? {
                "Optional" | "Final" => self.declared(&it.slice),
                "Literal" => {
                    let text =
                        |it: &ast::Expr| Some(it.as_string_literal_expr()?.value.to_str().into());
                    it.slice
                        .as_tuple_expr()?
                        .elts
                        .iter()
                        .map(text)
                        .collect::<Option<_>>()
                        .map(Type::OneOf)
                }
                _ => None,
            },
            _ => None,
        };
        self.nesting.within(lower)?
    }

    pub fn function(&self, node: &ast::StmtFunctionDef, is_method: bool) -> Expr {
        let mut function = self.signature(&node.parameters);
        if is_method && !is_decorated(node, "staticmethod") && !function.parameters.is_empty() {
            function.receiver = function.parameters.remove(0).target.name().cloned();
        }
        let outer = (self.outer_names.take(), self.has_yield.replace(false));
        function.body = self.statements(&node.body);
        self.outer_names.replace(outer.0);
        let kind = match () {
            () if is_decorated(node, "property") || is_decorated(node, "cached_property") => {
                FunctionKind::Getter
            }
            () if is_decorated(node, "classmethod") => FunctionKind::OfClass,
            () => FunctionKind::Plain,
        };
        let decorators = node.decorator_list.iter().map(|it| &it.expression);
        let decorators = decorators
            .filter(|it| callee_name(it).is_none_or(|it| !PLAIN_DECORATORS.contains(&it)));
        let function = Function {
            name: node.name.as_str().into(),
            at: extent(node),
            kind,
            annotations: decorators.map(|it| self.expression(it)).collect(),
            is_generator: self.has_yield.replace(outer.1),
            ..function
        };
        let function = Expr::new(function.at, ExprKind::Function(Arc::new(function)));
        if is_decorated(node, "contextmanager") && !is_method {
            return Expr::outside_call(function.at, "contextlib.contextmanager", vec![function]);
        }
        function
    }

    pub fn class(&self, node: &ast::StmtClassDef) -> ExprKind {
        let bases = node.bases().iter().map(|it| it.as_subscript_expr().map_or(it, |it| &it.value));
        let is_plain =
            |name| matches!(name, "str" | "int" | "object" | "ABC" | "Generic" | "Protocol");
        let mut class = Class {
            name: node.name.as_str().into(),
            implements: bases.clone().filter_map(last_name).map(Text::from).collect(),
            bases: bases
                .filter(|it| !last_name(it).is_some_and(is_plain))
                .map(|it| self.expression(it))
                .collect(),
            ..Class::default()
        };
        let name_of = |target: &ast::Expr| Some(Text::from(target.as_name_expr()?.id.as_str()));
        for statement in &node.body {
            match statement {
                ast::Stmt::FunctionDef(it) if is_abstract(it) => {
                    class.is_abstract |= !is_decorated(it, "overload")
                }
                ast::Stmt::FunctionDef(it) if !is_decorated(it, "setter") => {
                    class.members.push((member_name(&it.name), self.function(it, true)));
                }
                ast::Stmt::ClassDef(it) => {
                    let inner = self.nesting.within(|| Expr::new(extent(it), self.class(it)));
                    class.members.extend(inner.map(|inner| (it.name.as_str().into(), inner)));
                }
                ast::Stmt::Assign(it) => class.members.extend(
                    it.targets
                        .first()
                        .and_then(name_of)
                        .map(|name| (name, self.expression(&it.value))),
                ),
                ast::Stmt::AnnAssign(it) if let Some(name) = name_of(&it.target) => {
                    class
                        .members
                        .extend(it.value.as_deref().map(|it| (name.clone(), self.expression(it))));
                    class.fields.push(Field {
                        name,
                        declared: self.declared(&it.annotation),
                        ..Field::default()
                    });
                }
                _ => {}
            }
        }
        ExprKind::Class(Arc::new(class))
    }
}
