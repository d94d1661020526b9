//! Java's statements.

use super::Lowering;
use super::classes::{is_class, local};
use crate::syntax::concrete::{Node, operation};
use crate::syntax::control::{self, Clause, SUBJECT, scoped};
use crate::syntax::{Binary, Expr, ExprKind, Loop, OTHER_CONSTRUCTOR, SUPER, Stmt, Try};

impl Lowering {
    /// The statements of a block.
    pub fn statements(&self, block: Option<Node<'_>>) -> Vec<Stmt> {
        self.sequence(&block.map(Node::children).unwrap_or_default())
    }

    fn sequence(&self, nodes: &[Node<'_>]) -> Vec<Stmt> {
        let mut body = Vec::with_capacity(nodes.len());
        nodes.iter().for_each(|it| self.statement(*it, None, &mut body));
        body
    }

    fn statement(&self, node: Node<'_>, label: Option<&str>, out: &mut Vec<Stmt>) {
        let (at, inner) = (node.at(), |name| self.sequence(node.field(name).as_slice()));
        let first =
            || node.first().map_or(Expr::new(at, ExprKind::Undefined), |it| self.expression(it));
        self.nesting.within(|| match node.kind() {
            "expression_statement" => {
                match node.first().filter(|it| it.kind() == "switch_expression") {
                    Some(switch) => out.push(self.switch(switch, false)),
                    None => out.push(Stmt::Expr(first())),
                }
            }
            "local_variable_declaration" => {
                out.extend(node.fields("declarator").into_iter().map(|it| self.variable(node, it)))
            }
            "return_statement" => {
                let value = first();
                out.push(Stmt::Return(value.typed(self.result.borrow().clone())))
            }
            "yield_statement" => out.push(Stmt::Return(first())),
            "throw_statement" => out.push(Stmt::Throw(first())),
            "break_statement" => out.push(self.breaks.leave(node.first().map(Node::text))),
            "continue_statement" => out.push(control::continued(node.first().map(Node::text))),
            "block" => out.extend(scoped(self.statements(Some(node)))),
            "synchronized_statement" => out.extend(inner("body")),
            "labeled_statement" if let [name, inner] = node.children()[..] => {
                let mut body = Vec::new();
                self.statement(inner, Some(name.text()), &mut body);
                out.push(Stmt::Labelled(name.text().into(), body));
            }
            "if_statement" => {
                let test = self.part(node, node.field("condition"));
                out.push(Stmt::If(test, inner("consequence"), inner("alternative")))
            }
            "for_statement" | "enhanced_for_statement" | "while_statement" | "do_statement" => {
                let body = control::loop_body(label, self.breaks.within(None, || inner("body")));
                out.extend(scoped(self.repetition(node, body)))
            }
            "switch_expression" => out.push(self.switch(node, false)),
            "try_statement" | "try_with_resources_statement" => out.push(self.attempt(node)),
            "explicit_constructor_invocation" => {
                let mut callee = Expr::name(at, SUPER);
                if node.text_of("constructor") == "this" {
                    callee = callee.member(OTHER_CONSTRUCTOR);
                }
                out.push(Stmt::Expr(callee.called_with(self.arguments(node))))
            }
            _ if is_class(node) => {
                out.push(self.named_class(node).assigned_to(local(node.text_of("name"))))
            }
            _ => {}
        });
    }

    /// `typed` has the variable's type, and `named` its name and its value.
    fn variable(&self, typed: Node<'_>, named: Node<'_>) -> Stmt {
        let declared = typed.field("type").and_then(|it| self.declared(it));
        let value = self.part(named, named.field("value"));
        value.typed(declared).assigned_to(local(named.text_of("name")))
    }

    fn repetition(&self, node: Node<'_>, mut body: Vec<Stmt>) -> Vec<Stmt> {
        if let Some(items) = node.field("value") {
            let (name, declared) =
                (node.text_of("name"), node.field("type").and_then(|it| self.declared(it)));
            if declared.is_some() {
                body.insert(
                    0,
                    Expr::name(node.at(), name).typed(declared).assigned_to(local(name)),
                );
            }
            return vec![Stmt::Each(Box::new(local(name)), self.expression(items), body)];
        }
        let mut whole = Vec::new();
        for it in node.fields("init") {
            match it.kind() {
                "local_variable_declaration" => self.statement(it, None, &mut whole),
                _ => whole.push(Stmt::Expr(self.expression(it))),
            }
        }
        let test = node.field("condition").map(|it| self.expression(it));
        let updates = node.fields("update").into_iter().map(|it| self.expression(it)).collect();
        whole.push(Stmt::Loop(Box::new(Loop {
            test: test.filter(|it| !matches!(it.kind, ExprKind::Bool(true))),
            tests_first: node.kind() != "do_statement",
            body,
            update: Some(Expr::new(node.at(), ExprKind::Sequence(updates, 0))),
        })));
        whole
    }

    /// A switch that `gives_value` returns it, and so must be the body of a function.
    pub fn switch(&self, node: Node<'_>, gives_value: bool) -> Stmt {
        let at = node.at();
        let clause = |it: Node<'_>| {
            let (labels, parts): (Vec<_>, Vec<_>) =
                it.children().into_iter().partition(|it| it.kind() == "switch_label");
            let tests: Option<Vec<_>> = labels.into_iter().map(|it| self.matches(it)).collect();
            let is_rule = it.kind() == "switch_rule";
            let body = match parts[..] {
                [only] if is_rule && gives_value && only.kind() == "expression_statement" => {
                    vec![Stmt::Return(self.part(only, only.first()))]
                }
                _ => self.sequence(&parts),
            };
            let jumps = matches!(
                body.last(),
                Some(Stmt::Break(_) | Stmt::Continue | Stmt::Return(_) | Stmt::Throw(_))
            );
            let test = tests.and_then(|it| Expr::chain(Binary::Or, it));
            Clause { test, body, falls_through: !is_rule && !jumps }
        };
        let groups = node.field("body").map(Node::children).unwrap_or_default();
        let clauses = self.breaks.within(Some(at), || groups.into_iter().map(clause).collect());
        let subject = self.part(node, node.field("condition")).assigned_to(local(SUBJECT));
        Stmt::Block(vec![subject, control::switch(at, clauses)])
    }

    /// `None` for the default.
    fn matches(&self, label: Node<'_>) -> Option<Expr> {
        let (at, subject) = (label.at(), || Expr::name(label.at(), SUBJECT));
        let test = |it: Node<'_>| match it.kind() {
            // A name may be a constant of the subject's own enum.
            "identifier" => {
                let parts = vec![subject(), self.expression(it), Expr::text(at, it.text())];
                Expr::outside_call(at, "(case)", parts)
            }
            "pattern" => match it.first().map(Node::children).as_deref() {
                Some([class, name]) if name.kind() == "identifier" => {
                    self.instance_test(subject(), *class, Some(*name))
                }
                _ => self.taken_apart(subject()),
            },
            _ => operation("==", subject(), self.expression(it)),
        };
        let (guards, values): (Vec<_>, Vec<_>) =
            label.children().into_iter().partition(|it| it.kind() == "guard");
        let any = Expr::chain(Binary::Or, values.into_iter().map(test).collect())?;
        let guards = guards.into_iter().map(|it| self.part(it, it.first()));
        Expr::chain(Binary::And, [any].into_iter().chain(guards).collect())
    }

    fn attempt(&self, node: Node<'_>) -> Stmt {
        let at = node.at();
        let resources = node.field("resources").map(Node::children).unwrap_or_default();
        let opened = resources.into_iter().filter(|it| it.field("value").is_some());
        let mut body: Vec<_> = opened.map(|it| self.variable(it, it)).collect();
        body.extend(self.statements(node.field("body")));
        let mut catches = node.children();
        catches.retain(|it| it.kind() == "catch_clause");
        let clause = |(nth, it): (usize, &Node<'_>)| {
            let error =
                it.first().map(|it| Expr::unknown(at).assigned_to(local(it.text_of("name"))));
            let body = error.into_iter().chain(self.statements(it.field("body"))).collect();
            ((nth + 1 < catches.len()).then(|| Expr::unknown(at)), vec![Stmt::Block(body)])
        };
        let handler =
            || vec![control::first_that_holds(at, catches.iter().enumerate().map(clause))];
        Stmt::Try(Box::new(Try {
            body: vec![Stmt::Block(body)],
            handler: (!catches.is_empty()).then(handler),
            otherwise: Vec::new(),
            finally: scoped(self.statements(node.child("finally_clause").and_then(Node::first))),
        }))
    }
}
