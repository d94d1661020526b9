use oxc_ast::ast::{self, Statement};

use super::{Lowering, extent};
use crate::load::code::syntax::{Expr, Form, Member, Operator, Reach, Stmt, Target};

impl Lowering {
    pub fn statements(&self, nodes: &[Statement<'_>]) -> Vec<Stmt> {
        let is_function =
            |node: &ast::Declaration<'_>| matches!(node, ast::Declaration::FunctionDeclaration(_));
        let is_hoisted = |node: &&Statement<'_>| match node {
            Statement::ImportDeclaration(_) => true,
            Statement::ExportDeclaration(it) => is_function(&it.declaration),
            other => other.as_declaration().is_some_and(is_function),
        };
        let mut body = Vec::with_capacity(nodes.len());
        for node in nodes.iter().filter(is_hoisted).chain(nodes.iter().filter(|it| !is_hoisted(it)))
        {
            self.depth.within(|| self.statement(node, &mut body));
        }
        body
    }

    fn nested(&self, node: &Statement<'_>) -> Vec<Stmt> {
        self.statements(std::slice::from_ref(node))
    }

    fn evaluated(&self, node: Option<&ast::Expression<'_>>) -> Vec<Stmt> {
        node.map(|it| Stmt::Expr(self.expression(it))).into_iter().collect()
    }

    fn test(&self, node: Option<&ast::Expression<'_>>) -> Vec<Stmt> {
        node.map(|it| Stmt::While(self.expression(it))).into_iter().collect()
    }

    fn statement(&self, node: &Statement<'_>, out: &mut Vec<Stmt>) {
        let at = extent(node);
        match node {
            Statement::BlockStatement(it) => out.push(Stmt::Block(self.statements(&it.body))),
            Statement::ExpressionStatement(it) => out.extend(self.evaluated(Some(&it.expression))),
            Statement::BreakStatement(_) => out.push(Stmt::Break),
            Statement::ContinueStatement(_) => out.push(Stmt::Continue),
            Statement::ReturnStatement(it) => out.push(Stmt::Return(
                it.argument.as_ref().map_or(Expr::new(at, Form::Null), |it| self.expression(it)),
            )),
            Statement::ThrowStatement(it) => {
                out.extend([Stmt::Expr(self.expression(&it.argument)), Stmt::Throw])
            }
            Statement::LabeledStatement(it) => out.extend(self.nested(&it.body)),
            Statement::IfStatement(it) => {
                let otherwise = it.alternate.as_ref().map(|it| self.nested(it)).unwrap_or_default();
                out.push(Stmt::If(
                    self.expression(&it.test),
                    self.nested(&it.consequent),
                    otherwise,
                ));
            }
            Statement::WhileStatement(it) => out.push(Stmt::Repeat(
                [self.test(Some(&it.test)), self.nested(&it.body)].into_iter().flatten().collect(),
            )),
            Statement::DoWhileStatement(it) => out.push(Stmt::Repeat(
                [self.nested(&it.body), self.test(Some(&it.test))].into_iter().flatten().collect(),
            )),
            Statement::ForStatement(it) => {
                let mut block = self.evaluated(it.init.as_ref().and_then(|it| it.as_expression()));
                if let Some(ast::ForStatementInit::VariableDeclaration(variables)) = &it.init {
                    self.variables(variables, &mut block);
                }
                // With the update first, a counter stands for any pass and not for the first.
                let pass = [
                    self.evaluated(it.update.as_ref()),
                    self.test(it.test.as_ref()),
                    self.nested(&it.body),
                ];
                block.push(Stmt::Repeat(pass.into_iter().flatten().collect()));
                out.push(Stmt::Block(block));
            }
            Statement::ForOfStatement(it) => {
                out.push(self.each(&it.left, self.expression(&it.right), &it.body))
            }
            Statement::ForInStatement(it) => out.push(self.each(
                &it.left,
                Expr::name(at, "Object").method("keys", vec![self.expression(&it.right)]),
                &it.body,
            )),
            Statement::SwitchStatement(it) => self.switch(it, out),
            Statement::TryStatement(it) => {
                let handler = it.handler.as_ref().map_or(vec![Stmt::Throw], |it| {
                    vec![Stmt::Block(self.statements(&it.body.body))]
                });
                // What must run in any case goes first, since the body may leave.
                out.extend(
                    it.finalizer.as_ref().map(|it| {
                        Stmt::If(Expr::unknown(at), self.statements(&it.body), Vec::new())
                    }),
                );
                out.push(Stmt::Try(vec![Stmt::Block(self.statements(&it.block.body))], handler));
            }
            other => match (other.as_declaration(), other.as_module_declaration()) {
                (Some(declaration), _) => self.declaration(declaration, out),
                (_, Some(declaration)) => self.module_declaration(declaration, out),
                _ => {}
            },
        }
    }

    fn each(&self, left: &ast::ForStatementLeft<'_>, items: Expr, body: &Statement<'_>) -> Stmt {
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(it) => {
                it.declarations.first().map(|it| self.binding(&it.id, Reach::Block))
            }
            other => other.as_assignment_target().map(|it| self.target(it)),
        };
        Stmt::Block(vec![Stmt::Each(target.unwrap_or(Target::Nothing), items, self.nested(body))])
    }

    /// Each case becomes an `if` of its own, so that a long switch does not nest.
    fn switch(&self, node: &ast::SwitchStatement<'_>, out: &mut Vec<Stmt>) {
        const SUBJECT: &str = "the subject of the switch";
        let (at, mut tests) = (extent(node), Vec::new());
        let mut cases = Vec::new();
        for case in &node.cases {
            let is_subject = |test| {
                Form::binary(Operator::Equal, Expr::name(at, SUBJECT), self.expression(test))
            };
            tests.push(case.test.as_ref().map_or(Form::Bool(true), is_subject));
            if !case.consequent.is_empty() {
                let test =
                    if tests.len() == 1 { tests.remove(0) } else { Form::Opaque(Vec::new()) };
                cases.push((
                    case.test.is_none(),
                    Stmt::If(Expr::new(at, test), self.statements(&case.consequent), Vec::new()),
                ));
                tests.clear();
            }
        }
        cases.sort_by_key(|(is_default, _)| *is_default);
        let subject = self
            .expression(&node.discriminant)
            .assigned_to(Target::Name(SUBJECT.into(), Reach::Block));
        // A loop of one pass gives `break` something to leave.
        let once = Expr::new(at, Form::List(vec![Member::Plain(Expr::position(at, 0))]));
        out.push(Stmt::Block(vec![
            subject,
            Stmt::Each(Target::Nothing, once, cases.into_iter().map(|(_, case)| case).collect()),
        ]));
    }
}
