use oxc_ast::ast::{self, Statement};

use super::{Lowering, extent};
use crate::source::Text;
use crate::syntax::{Binary, Expr, ExprKind, Loop, Reach, Stmt, Target, Try};

/// Names that no variable or label of the program can have.
const SUBJECT: &str = "the subject of the switch";
const FALLS_THROUGH: &str = "a case has matched";
const SWITCH: Text = Text::new_static("the switch");

fn continue_label(label: &str) -> Text {
    format!("the next pass of {label}").into()
}

impl Lowering {
    pub fn statements(&self, nodes: &[Statement<'_>]) -> Vec<Stmt> {
        let is_early = |node: &ast::Declaration<'_>| {
            matches!(
                node,
                ast::Declaration::FunctionDeclaration(_)
                    | ast::Declaration::TSInterfaceDeclaration(_)
                    | ast::Declaration::TSTypeAliasDeclaration(_)
            )
        };
        let is_hoisted = |node: &&Statement<'_>| match node {
            Statement::ImportDeclaration(_) => true,
            Statement::ExportDeclaration(it) => is_early(&it.declaration),
            other => other.as_declaration().is_some_and(is_early),
        };
        let mut body = Vec::with_capacity(nodes.len());
        for node in nodes.iter().filter(is_hoisted).chain(nodes.iter().filter(|it| !is_hoisted(it)))
        {
            self.nesting.within(|| self.statement(node, None, &mut body));
        }
        body
    }

    /// Statements in a scope of their own, if they declare anything.
    fn block(&self, nodes: &[Statement<'_>]) -> Vec<Stmt> {
        let body = self.statements(nodes);
        if nodes.iter().any(Statement::is_declaration) { vec![Stmt::Block(body)] } else { body }
    }

    fn nested(&self, node: &Statement<'_>) -> Vec<Stmt> {
        self.statements(std::slice::from_ref(node))
    }

    fn loop_body(&self, node: &Statement<'_>, label: Option<&str>) -> Vec<Stmt> {
        let outer = self.is_in_switch.replace(false);
        let body = self.nested(node);
        self.is_in_switch.set(outer);
        match label {
            Some(label) => vec![Stmt::Labelled(continue_label(label), body)],
            None => body,
        }
    }

    fn statement(&self, node: &Statement<'_>, label: Option<&str>, out: &mut Vec<Stmt>) {
        let at = extent(node);
        let repeat = |test: Option<&ast::Expression<'_>>, tests_first, body, update| {
            let test = test.map(|it| self.expression(it));
            let test = test.filter(|it| !matches!(it.kind, ExprKind::Bool(true)));
            Stmt::Loop(Box::new(Loop {
                test,
                tests_first,
                body: self.loop_body(body, label),
                update,
            }))
        };
        match node {
            Statement::BlockStatement(it) => out.extend(self.block(&it.body)),
            Statement::ExpressionStatement(it) => {
                out.push(Stmt::Expr(self.expression(&it.expression)))
            }
            Statement::BreakStatement(it) => {
                let label = it.label.as_ref().map(|it| it.name.as_str().into());
                out.push(Stmt::Break(label.or(self.is_in_switch.get().then_some(SWITCH))))
            }
            Statement::ContinueStatement(it) => out.push(match &it.label {
                Some(label) => Stmt::Break(Some(continue_label(&label.name))),
                None => Stmt::Continue,
            }),
            Statement::ReturnStatement(it) => {
                out.push(Stmt::Return(self.or_undefined(it.argument.as_ref(), at)))
            }
            Statement::ThrowStatement(it) => out.push(Stmt::Throw(self.expression(&it.argument))),
            Statement::LabeledStatement(it) => {
                let mut body = Vec::new();
                self.nesting.within(|| self.statement(&it.body, Some(&it.label.name), &mut body));
                out.push(Stmt::Labelled(it.label.name.as_str().into(), body));
            }
            Statement::IfStatement(it) => out.push(Stmt::If(
                self.expression(&it.test),
                self.nested(&it.consequent),
                it.alternate.as_ref().map(|it| self.nested(it)).unwrap_or_default(),
            )),
            Statement::WhileStatement(it) => out.push(repeat(Some(&it.test), true, &it.body, None)),
            Statement::DoWhileStatement(it) => {
                out.push(repeat(Some(&it.test), false, &it.body, None))
            }
            Statement::ForStatement(it) => {
                let start = it.init.as_ref().and_then(|it| it.as_expression());
                let mut block: Vec<_> =
                    start.map(|it| Stmt::Expr(self.expression(it))).into_iter().collect();
                if let Some(ast::ForStatementInit::VariableDeclaration(variables)) = &it.init {
                    self.variables(variables, &mut block);
                }
                let update = it.update.as_ref().map(|it| self.expression(it));
                block.push(repeat(it.test.as_ref(), true, &it.body, update));
                out.push(Stmt::Block(block));
            }
            Statement::ForOfStatement(it) => out.push(self.each(
                &it.left,
                self.expression(&it.right),
                self.loop_body(&it.body, label),
            )),
            Statement::ForInStatement(it) => {
                let keys = Expr::outside_call(at, "Object.keys", vec![self.expression(&it.right)]);
                out.push(self.each(&it.left, keys, self.loop_body(&it.body, label)))
            }
            Statement::SwitchStatement(it) => out.push(self.switch(it)),
            Statement::TryStatement(it) => out.push(self.attempt(it)),
            other => match (other.as_declaration(), other.as_module_declaration()) {
                (Some(declaration), _) => self.declaration(declaration, out),
                (_, Some(declaration)) => self.module_declaration(declaration, out),
                _ => {}
            },
        }
    }

    fn attempt(&self, node: &ast::TryStatement<'_>) -> Stmt {
        let handler = node.handler.as_ref().map(|clause| {
            let error = clause.param.as_ref().map(|it| self.binding(&it.pattern, Reach::Block));
            let caught =
                Expr::unknown(extent(&**clause)).assigned_to(error.unwrap_or(Target::Nothing));
            vec![Stmt::Block(
                [caught].into_iter().chain(self.statements(&clause.body.body)).collect(),
            )]
        });
        let finally = node.finalizer.as_ref().map(|it| self.block(&it.body)).unwrap_or_default();
        let body = vec![Stmt::Block(self.statements(&node.block.body))];
        Stmt::Try(Box::new(Try { body, handler, otherwise: Vec::new(), finally }))
    }

    fn each(&self, left: &ast::ForStatementLeft<'_>, items: Expr, body: Vec<Stmt>) -> Stmt {
        let target = match left {
            ast::ForStatementLeft::VariableDeclaration(it) => {
                it.declarations.first().map(|it| self.binding(&it.id, Reach::Block))
            }
            other => other.as_assignment_target().map(|it| self.target(it)),
        };
        Stmt::Each(Box::new(target.unwrap_or(Target::Nothing)), items, body)
    }

    /// Each case becomes an `if` of its own, so that a long switch does not nest.
    fn switch(&self, node: &ast::SwitchStatement<'_>) -> Stmt {
        let (at, outer) = (extent(node), self.is_in_switch.replace(true));
        let matches = |case: &ast::SwitchCase<'_>| {
            let value = self.expression(case.test.as_ref()?);
            Some(Expr::new(at, ExprKind::binary(Binary::Equal, Expr::name(at, SUBJECT), value)))
        };
        let set = |holds, reach| {
            Expr::new(at, ExprKind::Bool(holds))
                .assigned_to(Target::Name(FALLS_THROUGH.into(), reach))
        };
        let subject = self.expression(&node.discriminant);
        let mut body = vec![
            subject.assigned_to(Target::Name(SUBJECT.into(), Reach::Block)),
            set(false, Reach::Block),
        ];
        let mut tests = Vec::new();
        for (position, case) in node.cases.iter().enumerate() {
            let no_later_match = || {
                let later = node.cases[position..].iter().filter_map(matches).collect();
                Expr::chain(Binary::Or, later)
                    .map_or(Expr::new(at, ExprKind::Bool(true)), Expr::negated)
            };
            tests.push(matches(case).unwrap_or_else(no_later_match));
            if !case.consequent.is_empty() {
                tests.push(Expr::name(at, FALLS_THROUGH));
                let mut taken = self.statements(&case.consequent);
                taken.push(set(true, Reach::Existing));
                let test = Expr::chain(Binary::Or, std::mem::take(&mut tests));
                body.extend(test.map(|test| Stmt::If(test, taken, Vec::new())));
            }
        }
        self.is_in_switch.set(outer);
        Stmt::Labelled(SWITCH, vec![Stmt::Block(body)])
    }
}
