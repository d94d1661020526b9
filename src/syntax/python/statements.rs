use ruff_python_ast as ast;

use super::expressions::operation;
use super::{Lowering, extent};
use crate::source::Text;
use crate::syntax::control::{SUBJECT, first_that_holds, label};
use crate::syntax::{Binary, Expr, ExprKind, Extent, Loop, Reach, Stmt, Target, Try};

/// The most targets of one assignment.
const MAX_TARGETS: usize = 8;

impl Lowering {
    pub fn statements(&self, nodes: &[ast::Stmt]) -> Vec<Stmt> {
        let mut body = Vec::with_capacity(nodes.len());
        nodes.iter().for_each(|node| _ = self.nesting.within(|| self.statement(node, &mut body)));
        body
    }

    fn statement(&self, node: &ast::Stmt, out: &mut Vec<Stmt>) {
        let (at, lower) = (extent(node), |node| self.expression(node));
        let or_none = |node: Option<&ast::Expr>| {
            node.map_or(Expr::new(at, ExprKind::Null), |it| self.expression(it))
        };
        match node {
            ast::Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
            ast::Stmt::Expr(it) => out.push(Stmt::Expr(lower(&it.value))),
            ast::Stmt::Assert(it) => {
                out.push(Stmt::If(lower(&it.test), Vec::new(), vec![Stmt::Throw(or_none(None))]))
            }
            ast::Stmt::FunctionDef(it) => {
                out.push(self.function(it, false).assigned_to(self.variable(&it.name)))
            }
            ast::Stmt::ClassDef(it) => {
                out.push(Expr::new(at, self.class(it)).assigned_to(self.variable(&it.name)))
            }
            ast::Stmt::Assign(it) => {
                let assign =
                    |value, target| Expr::new(at, ExprKind::assign(self.target(target), value));
                out.push(Stmt::Expr(
                    it.targets.iter().take(MAX_TARGETS).fold(lower(&it.value), assign),
                ));
            }
            ast::Stmt::AnnAssign(it) => out.extend(it.value.as_deref().map(|value| {
                lower(value)
                    .typed(self.declared(&it.annotation))
                    .assigned_to(self.target(&it.target))
            })),
            ast::Stmt::AugAssign(it) => {
                let (old, value) = (lower(&it.target), lower(&it.value));
                let new = match it.op {
                    ast::Operator::Add => Expr::outside_call(at, "operator.iadd", vec![old, value]),
                    ast::Operator::BitOr => {
                        Expr::outside_call(at, "operator.ior", vec![old, value])
                    }
                    other => Expr::new(at, operation(other, old, value)),
                };
                out.push(new.assigned_to(self.target(&it.target)))
            }
            ast::Stmt::Delete(it) => {
                out.extend(it.targets.iter().filter_map(|it| match lower(it).kind {
                    ExprKind::Access(access) => {
                        Some(Stmt::Expr(Expr::new(at, ExprKind::Delete(access))))
                    }
                    _ => None,
                }))
            }
            ast::Stmt::Return(it) => out.push(Stmt::Return(or_none(it.value.as_deref()))),
            ast::Stmt::Raise(it) => out.push(Stmt::Throw(or_none(it.exc.as_deref()))),
            ast::Stmt::Break(_) => out.push(Stmt::Break(self.break_label.borrow().clone())),
            ast::Stmt::Continue(_) => out.push(Stmt::Continue),
            ast::Stmt::If(it) => out.extend(self.conditional(it)),
            ast::Stmt::For(it) => self.repeat(at, &it.body, &it.orelse, out, |body| {
                Stmt::Each(Box::new(self.target(&it.target)), lower(&it.iter), body)
            }),
            ast::Stmt::While(it) => self.repeat(at, &it.body, &it.orelse, out, |body| {
                let test =
                    Some(lower(&it.test)).filter(|it| !matches!(it.kind, ExprKind::Bool(true)));
                Stmt::Loop(Box::new(Loop { test, tests_first: true, body, update: None }))
            }),
            ast::Stmt::With(it) => {
                out.extend(it.items.iter().map(|item| {
                    let target =
                        item.optional_vars.as_deref().map_or(Target::Nothing, |it| self.target(it));
                    lower(&item.context_expr).assigned_to(target)
                }));
                out.extend(self.statements(&it.body));
            }
            ast::Stmt::Match(it) => {
                out.push(
                    lower(&it.subject).assigned_to(Target::Name(SUBJECT.into(), Reach::Function)),
                );
                let case = |case: &ast::MatchCase| {
                    let tests = [self.matches(&case.pattern)]
                        .into_iter()
                        .chain(case.guard.as_deref().map(|it| self.expression(it)));
                    (Expr::chain(Binary::And, tests.collect()), self.statements(&case.body))
                };
                out.push(first_that_holds(at, it.cases.iter().map(case)));
            }
            ast::Stmt::Try(it) => out.push(self.attempt(it)),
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

    fn conditional(&self, node: &ast::StmtIf) -> Vec<Stmt> {
        let (test, body) = (self.expression(&node.test), self.statements(&node.body));
        let clause = |it: &ast::ElifElseClause| {
            (it.test.as_ref().map(|it| self.expression(it)), self.statements(&it.body))
        };
        match &node.elif_else_clauses[..] {
            [] => vec![Stmt::If(test, body, Vec::new())],
            [only] if only.test.is_none() => {
                vec![Stmt::If(test, body, self.statements(&only.body))]
            }
            others => vec![first_that_holds(
                extent(node),
                [(Some(test), body)].into_iter().chain(others.iter().map(clause)),
            )],
        }
    }

    /// A `break` also skips the loop's `else`, so there it leaves a block around both.
    fn repeat(
        &self,
        at: Extent,
        body: &[ast::Stmt],
        otherwise: &[ast::Stmt],
        out: &mut Vec<Stmt>,
        make: impl FnOnce(Vec<Stmt>) -> Stmt,
    ) {
        let outer = self.break_label.replace((!otherwise.is_empty()).then(|| label(at)));
        let repeat = make(self.statements(body));
        out.push(match self.break_label.replace(outer) {
            Some(label) => Stmt::Labelled(
                label,
                [repeat].into_iter().chain(self.statements(otherwise)).collect(),
            ),
            None => repeat,
        });
    }

    fn matches(&self, pattern: &ast::Pattern) -> Expr {
        let (at, subject) = (extent(pattern), Expr::name(extent(pattern), SUBJECT));
        let lower = || match pattern {
            ast::Pattern::MatchValue(it) => Some(Expr::new(
                at,
                ExprKind::binary(Binary::Equal, subject.clone(), self.expression(&it.value)),
            )),
            ast::Pattern::MatchOr(it) => {
                Expr::chain(Binary::Or, it.patterns.iter().map(|it| self.matches(it)).collect())
            }
            _ if pattern.is_wildcard() => Some(Expr::new(at, ExprKind::Bool(true))),
            _ => None,
        };
        self.nesting
            .within(lower)
            .flatten()
            .unwrap_or_else(|| Expr::new(at, ExprKind::Unknown(vec![subject])))
    }

    fn attempt(&self, node: &ast::StmtTry) -> Stmt {
        let at = extent(node);
        let clause =
            |(nth, ast::ExceptHandler::ExceptHandler(it)): (usize, &ast::ExceptHandler)| {
                let error =
                    it.name.as_ref().map(|name| Expr::unknown(at).assigned_to(self.variable(name)));
                let test = (nth + 1 < node.handlers.len()).then(|| Expr::unknown(at));
                (test, error.into_iter().chain(self.statements(&it.body)).collect())
            };
        let handler = || vec![first_that_holds(at, node.handlers.iter().enumerate().map(clause))];
        Stmt::Try(Box::new(Try {
            body: self.statements(&node.body),
            handler: (!node.handlers.is_empty()).then(handler),
            otherwise: self.statements(&node.orelse),
            finally: self.statements(&node.finalbody),
        }))
    }
}
