use std::sync::Arc;

use ruff_python_ast as ast;

use super::expressions::{member_name, operation};
use super::{Lowering, extent};
use crate::load::code::syntax::{
    Class, Expr, Form, Function, Member, Parameter, Reach, Stmt, Target,
};
use crate::source::Text;

impl Lowering {
    pub fn statements(&self, nodes: &[ast::Stmt]) -> Vec<Stmt> {
        let mut body = Vec::with_capacity(nodes.len());
        nodes.iter().for_each(|node| _ = self.depth.within(|| self.statement(node, &mut body)));
        body
    }

    fn statement(&self, node: &ast::Stmt, out: &mut Vec<Stmt>) {
        let (at, lower) = (extent(node), |node| self.expression(node));
        let maybe = |body: &[ast::Stmt]| {
            (!body.is_empty())
                .then(|| Stmt::If(Expr::unknown(at), self.statements(body), Vec::new()))
        };
        match node {
            ast::Stmt::Expr(it) => out.push(Stmt::Expr(lower(&it.value))),
            ast::Stmt::Assert(it) => out.push(Stmt::Expr(lower(&it.test))),
            ast::Stmt::FunctionDef(it) => {
                out.push(self.function(it, false).assigned_to(self.variable(&it.name)))
            }
            ast::Stmt::ClassDef(it) => {
                out.push(Expr::new(at, self.class(it)).assigned_to(self.variable(&it.name)))
            }
            ast::Stmt::Assign(it) => {
                let assign =
                    |value, target| Expr::new(at, Form::assign(self.target(target), value));
                out.push(Stmt::Expr(it.targets.iter().take(8).fold(lower(&it.value), assign)));
            }
            ast::Stmt::AnnAssign(it) => out.extend(
                it.value.as_deref().map(|value| lower(value).assigned_to(self.target(&it.target))),
            ),
            ast::Stmt::AugAssign(it) => out.push(
                Expr::new(at, operation(it.op, lower(&it.target), lower(&it.value)))
                    .assigned_to(self.target(&it.target)),
            ),
            ast::Stmt::Delete(it) => {
                out.extend(it.targets.iter().filter_map(|it| match lower(it).form {
                    Form::Access { parts, .. } => {
                        Some(Stmt::Expr(Expr::new(at, Form::Delete(parts))))
                    }
                    _ => None,
                }))
            }
            ast::Stmt::Return(it) => {
                out.push(Stmt::Return(it.value.as_deref().map_or(Expr::new(at, Form::Null), lower)))
            }
            ast::Stmt::Raise(_) => out.push(Stmt::Throw),
            ast::Stmt::Break(_) => out.push(Stmt::Break),
            ast::Stmt::Continue(_) => out.push(Stmt::Continue),
            ast::Stmt::If(it) => out.push(Stmt::If(
                lower(&it.test),
                self.statements(&it.body),
                self.clauses(&it.elif_else_clauses),
            )),
            ast::Stmt::For(it) => out.extend(
                [Stmt::Each(self.target(&it.target), lower(&it.iter), self.statements(&it.body))]
                    .into_iter()
                    .chain(maybe(&it.orelse)),
            ),
            ast::Stmt::While(it) => {
                let pass =
                    [Stmt::While(lower(&it.test))].into_iter().chain(self.statements(&it.body));
                out.extend([Stmt::Repeat(pass.collect())].into_iter().chain(maybe(&it.orelse)));
            }
            ast::Stmt::With(it) => {
                let target = |item: &ast::WithItem| {
                    item.optional_vars.as_deref().map_or(Target::Nothing, |it| self.target(it))
                };
                out.extend(
                    it.items.iter().map(|item| lower(&item.context_expr).assigned_to(target(item))),
                );
                out.extend(self.statements(&it.body));
            }
            ast::Stmt::Match(it) => out.extend(
                [Stmt::Expr(lower(&it.subject))]
                    .into_iter()
                    .chain(it.cases.iter().filter_map(|case| maybe(&case.body))),
            ),
            ast::Stmt::Try(it) => {
                let bodies = it
                    .handlers
                    .iter()
                    .map(|ast::ExceptHandler::ExceptHandler(handler)| &handler.body);
                let (last, others) = (bodies.clone().next_back(), bodies.rev().skip(1));
                let handlers = others
                    .filter_map(|it| maybe(it))
                    .chain(last.map_or(vec![Stmt::Throw], |it| self.statements(it)));
                // What must run in any case goes first, since the body may leave.
                out.extend(maybe(&it.finalbody));
                out.push(Stmt::Try(
                    [&it.body, &it.orelse].into_iter().flat_map(|it| self.statements(it)).collect(),
                    handlers.collect(),
                ));
            }
            ast::Stmt::Import(it) => out.extend(it.names.iter().map(|alias| {
                let package = alias.name.split('.').next().unwrap_or_default();
                let (name, module) = alias
                    .asname
                    .as_ref()
                    .map_or((package, package), |name| (name.as_str(), alias.name.as_str()));
                Stmt::Import { name: name.into(), module: module.into(), member: None }
            })),
            ast::Stmt::ImportFrom(it) => {
                let module = Text::from(
                    ".".repeat(it.level as usize) + it.module.as_deref().unwrap_or_default(),
                );
                out.extend(it.names.iter().map(|alias| match alias.name.as_str() {
                    "*" => Stmt::ImportAll(module.clone()),
                    member => Stmt::Import {
                        name: alias.asname.as_deref().unwrap_or(member).into(),
                        module: module.clone(),
                        member: Some(member.into()),
                    },
                }));
            }
            ast::Stmt::Global(ast::StmtGlobal { names, .. })
            | ast::Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.outer_names
                    .borrow_mut()
                    .extend(names.iter().map(|it| Text::from(it.as_str())));
            }
            _ => {}
        }
    }

    fn clauses(&self, clauses: &[ast::ElifElseClause]) -> Vec<Stmt> {
        let Some((first, rest)) = clauses.split_first() else { return Vec::new() };
        let lower = || match &first.test {
            Some(test) => vec![Stmt::If(
                self.expression(test),
                self.statements(&first.body),
                self.clauses(rest),
            )],
            None => self.statements(&first.body),
        };
        self.depth.within(lower).unwrap_or_default()
    }

    pub fn signature(&self, node: &ast::Parameters) -> Function {
        let local = |it: &ast::Parameter| Target::Name(it.name.as_str().into(), Reach::Function);
        let parameter = |it: &ast::ParameterWithDefault| Parameter {
            target: local(&it.parameter)
                .or_default(it.default.as_deref().map(|it| self.expression(it))),
            annotation: it.parameter.annotation.as_deref().and_then(|it| self.annotation(it)),
        };
        Function {
            parameters: node.iter_non_variadic_params().map(parameter).collect(),
            rest: node.vararg.as_deref().map(local),
            named_rest: node.kwarg.as_deref().map(local),
            ..Function::default()
        }
    }

    fn annotation(&self, node: &ast::Expr) -> Option<Expr> {
        match node {
            ast::Expr::Name(_) => Some(self.expression(node)),
            ast::Expr::Subscript(it)
                if it.value.as_name_expr().is_some_and(|it| it.id == "Literal") =>
            {
                let texts = it.slice.as_tuple_expr()?.elts.iter().map(|it| {
                    it.is_string_literal_expr().then(|| Member::Plain(self.expression(it)))
                });
                Some(Expr::new(extent(node), Form::List(texts.collect::<Option<_>>()?)))
            }
            _ => None,
        }
    }

    /// Decorators are taken to leave a function as it is, but for those that say how it is called.
    fn function(&self, node: &ast::StmtFunctionDef, is_method: bool) -> Expr {
        let has = |wanted: &str| {
            node.decorator_list
                .iter()
                .any(|it| it.expression.as_name_expr().is_some_and(|it| it.id.ends_with(wanted)))
        };
        let mut function = self.signature(&node.parameters);
        if is_method && !has("staticmethod") && !function.parameters.is_empty() {
            function.receiver = function.parameters.remove(0).target.name().cloned();
        }
        let outer = self.outer_names.take();
        function.body = self.statements(&node.body);
        self.outer_names.replace(outer);
        let function = Function {
            name: node.name.as_str().into(),
            at: extent(node),
            is_getter: has("property"),
            ..function
        };
        Expr::new(function.at, Form::Function(Arc::new(function)))
    }

    fn class(&self, node: &ast::StmtClassDef) -> Form {
        let is_mixin = |base: &&ast::Expr| {
            base.as_name_expr()
                .is_some_and(|it| ["str", "int", "object", "ABC"].contains(&it.id.as_str()))
        };
        let base = node.bases().iter().find(|it| !is_mixin(it));
        let generic = |base| {
            if let &ast::Expr::Subscript(ast::ExprSubscript { ref value, .. }) = base {
                &**value
            } else {
                base
            }
        };
        let mut class =
            Class { base: base.map(|it| self.expression(generic(it))), ..Class::default() };
        let name_of = |target: &ast::Expr| Some(Text::from(target.as_name_expr()?.id.as_str()));
        for statement in &node.body {
            match statement {
                ast::Stmt::FunctionDef(it)
                    if !it.decorator_list.iter().any(|it| {
                        it.expression
                            .as_attribute_expr()
                            .is_some_and(|it| it.attr.as_str() == "setter")
                    }) =>
                {
                    class.members.push((member_name(&it.name), self.function(it, true)));
                }
                ast::Stmt::Assign(it) => class.members.extend(
                    it.targets
                        .first()
                        .and_then(name_of)
                        .map(|name| (name, self.expression(&it.value))),
                ),
                ast::Stmt::AnnAssign(it) => {
                    class.members.extend(
                        name_of(&it.target).zip(it.value.as_deref().map(|it| self.expression(it))),
                    );
                    class.fields.extend(name_of(&it.target).map(|name| (name, None)));
                }
                _ => {}
            }
        }
        Form::Class(Arc::new(class))
    }
}
