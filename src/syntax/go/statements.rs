//! Go's statements.

use super::Lowering;
use super::declarations::local;
use crate::syntax::concrete::{Node, operation};
use crate::syntax::control::{self, Clause, SUBJECT, scoped};
use crate::syntax::{Binary, Expr, ExprKind, Lookup, Loop, Member, Reach, Stmt, Target, Try};

fn list(at: crate::syntax::Extent, mut values: Vec<Expr>) -> Expr {
    match values.pop() {
        Some(only) if values.is_empty() => only,
        last => Expr::new(
            at,
            ExprKind::List(values.into_iter().chain(last).map(Member::Plain).collect()),
        ),
    }
}

impl Lowering {
    /// The statements of a block or of a clause.
    pub fn statements(&self, holder: Option<Node<'_>>) -> Vec<Stmt> {
        let list = holder.and_then(|it| it.child("statement_list"));
        self.sequence(&list.map(Node::children).unwrap_or_default())
    }

    fn sequence(&self, nodes: &[Node<'_>]) -> Vec<Stmt> {
        let mut body = Vec::with_capacity(nodes.len());
        for (at, node) in nodes.iter().enumerate() {
            if node.kind() == "defer_statement" {
                body.push(Stmt::Try(Box::new(Try {
                    body: self
                        .nesting
                        .within(|| self.sequence(&nodes[at + 1..]))
                        .unwrap_or_default(),
                    handler: None,
                    otherwise: Vec::new(),
                    finally: vec![Stmt::Expr(self.part(*node, node.first()))],
                })));
                break;
            }
            self.statement(*node, None, &mut body);
        }
        body
    }

    fn statement(&self, node: Node<'_>, label: Option<&str>, out: &mut Vec<Stmt>) {
        let at = node.at();
        self.nesting.within(|| match node.kind() {
            "expression_statement" | "go_statement" | "defer_statement" => {
                out.push(Stmt::Expr(self.part(node, node.first())))
            }
            "short_var_declaration" | "assignment_statement" | "receive_statement" => {
                out.push(Stmt::Expr(self.assignment(node)))
            }
            "inc_statement" | "dec_statement" if let Some(operand) = node.first() => {
                let operator = if node.kind() == "inc_statement" { "+" } else { "-" };
                let value = operation(operator, self.expression(operand), Expr::number(at, 1.0));
                out.push(value.assigned_to(self.target(operand, false)));
            }
            "send_statement" => {
                let value = self.part(node, node.field("value"));
                out.push(Stmt::Expr(Expr::outside_call(at, "(hand on)", vec![value])))
            }
            "const_declaration" | "type_declaration" | "var_declaration" => {
                self.declaration(node, false, out)
            }
            "return_statement" => out.push(Stmt::Return(self.returned(node))),
            // What follows a jump is not known.
            "goto_statement" => out.push(Stmt::Return(Expr::unknown(at))),
            "break_statement" => out.push(self.breaks.leave(node.first().map(Node::text))),
            "continue_statement" => out.push(control::continued(node.first().map(Node::text))),
            "block" => out.extend(scoped(self.statements(Some(node)))),
            "labeled_statement" if let [name, inner] = node.children()[..] => {
                let mut body = Vec::new();
                self.statement(inner, Some(name.text()), &mut body);
                out.push(Stmt::Labelled(name.text().into(), body));
            }
            "if_statement" => {
                let (mut body, mut otherwise) = (self.initializer(node), Vec::new());
                node.field("alternative").inspect(|it| self.statement(*it, None, &mut otherwise));
                let test = self.part(node, node.field("condition"));
                body.push(Stmt::If(
                    test,
                    scoped(self.statements(node.field("consequence"))),
                    otherwise,
                ));
                out.extend(scoped(body));
            }
            "for_statement" => out.extend(scoped(self.repetition(node, label))),
            "expression_switch_statement" | "type_switch_statement" | "select_statement" => {
                out.push(Stmt::Block(self.switch(node)))
            }
            _ => {}
        });
    }

    fn initializer(&self, node: Node<'_>) -> Vec<Stmt> {
        self.sequence(node.field("initializer").as_slice())
    }

    /// Several results are one list.
    fn returned(&self, node: Node<'_>) -> Expr {
        let (at, results) = (node.at(), self.results.borrow().clone());
        let values: Vec<_> = match node.first().map(Node::children) {
            Some(given) if given.len() == results.len() => (given.into_iter().zip(results))
                .map(|(it, (_, declared))| self.expression(it).typed(declared))
                .collect(),
            Some(given) => given.into_iter().map(|it| self.expression(it)).collect(),
            None => results.into_iter().filter_map(|it| Some(Expr::name(at, it.0?))).collect(),
        };
        if values.is_empty() { Expr::new(at, ExprKind::Undefined) } else { list(at, values) }
    }

    pub fn target(&self, node: Node<'_>, declares: bool) -> Target {
        match node.kind() {
            "identifier" if declares || node.text() == "_" => local(node.text()),
            "identifier" => Target::Name(node.text().into(), Reach::Existing),
            "index_expression" => {
                let [object, key] = ["operand", "index"].map(|it| self.part(node, node.field(it)));
                Target::member(Expr::new(node.at(), ExprKind::access(object, key, Lookup::Plain)))
            }
            _ => Target::member(self.expression(node)),
        }
    }

    fn assignment(&self, node: Node<'_>) -> Expr {
        let (at, operator) = (node.at(), node.text_of("operator").trim_end_matches('='));
        let declares = node.child(":=").is_some();
        let left = node.field("left").map(Node::children).unwrap_or_default();
        let right = node.field("right").filter(|it| it.kind() == "expression_list");
        let right = right.map(Node::children).unwrap_or_default();
        let value = match (&left[..], &right[..]) {
            ([old], [new]) if !operator.is_empty() => {
                operation(operator, self.expression(*old), self.expression(*new))
            }
            ([old], [new]) if let Some(grown) = self.appended_to(*old, *new) => grown,
            ([_], [new]) if new.text().starts_with('*') => {
                Expr::outside_call(at, "(copy)", vec![self.expression(*new)])
            }
            ([_, _], [only]) => self.with_success(*only),
            (_, []) => Expr::unknown(at),
            _ => list(at, right.iter().map(|it| self.expression(*it)).collect()),
        };
        let assign = |target, value| Expr::new(at, ExprKind::assign(target, value));
        match left[..] {
            [only]
                if only.kind() == "unary_expression"
                    && let Some(pointer) = only.field("operand") =>
            {
                let written =
                    Expr::outside_call(at, "(write)", vec![self.expression(pointer), value]);
                assign(self.target(pointer, false), written)
            }
            [only] => assign(self.target(only, declares), value),
            _ => {
                let targets = left.iter().map(|it| self.target(*it, declares)).collect();
                assign(Target::Elements(targets, None), value)
            }
        }
    }

    fn repetition(&self, node: Node<'_>, label: Option<&str>) -> Vec<Stmt> {
        let body = self.breaks.within(None, || scoped(self.statements(node.field("body"))));
        let body = control::loop_body(label, body);
        let head = node.first().filter(|it| it.kind() != "block");
        if let Some(range) = head.filter(|it| it.kind() == "range_clause") {
            let names = range.field("left").map(Node::children).unwrap_or_default();
            let declares = range.child(":=").is_some();
            let mut targets: Vec<_> = names.iter().map(|it| self.target(*it, declares)).collect();
            let (view, target) = match targets[..] {
                [] | [Target::Nothing, ..] => {
                    ("(values)", targets.pop().unwrap_or(Target::Nothing))
                }
                _ => ("(pairs)", Target::Elements(targets, None)),
            };
            let items = vec![self.part(range, range.field("right"))];
            return vec![Stmt::Each(
                Box::new(target),
                Expr::outside_call(range.at(), view, items),
                body,
            )];
        }
        let clause = head.filter(|it| it.kind() == "for_clause");
        let test = clause.map_or(head, |it| it.field("condition")).map(|it| self.expression(it));
        let update = match self.sequence(clause.and_then(|it| it.field("update")).as_slice()).pop()
        {
            Some(Stmt::Expr(update)) => Some(update),
            _ => None,
        };
        let mut whole = clause.map(|it| self.initializer(it)).unwrap_or_default();
        whole.push(Stmt::Loop(Box::new(Loop { test, tests_first: true, body, update })));
        whole
    }

    fn switch(&self, node: Node<'_>) -> Vec<Stmt> {
        let (at, mut body, subject) = (node.at(), self.initializer(node), node.field("value"));
        let name = node.field("alias").map_or(SUBJECT, Node::text);
        body.extend(subject.map(|it| self.expression(it).assigned_to(local(name))));
        let matches = |value: Node<'_>| match subject {
            Some(_) => operation("==", Expr::name(value.at(), name), self.expression(value)),
            None => self.expression(value),
        };
        let clause = |it: Node<'_>| {
            let test = match it.kind() {
                "expression_case" => {
                    let values = it.field("value")?.children().into_iter().map(matches);
                    Expr::chain(Binary::Or, values.collect())
                }
                "type_case" | "communication_case" => {
                    let subject = subject.map(|_| Expr::name(at, name));
                    Some(Expr::new(it.at(), ExprKind::Unknown(subject.into_iter().collect())))
                }
                "default_case" => None,
                _ => return None,
            };
            let mut body = self.sequence(it.field("communication").as_slice());
            body.extend(self.statements(Some(it)));
            let falls = it.child("statement_list").and_then(|it| it.child("fallthrough_statement"));
            Some(Clause { test, body: scoped(body), falls_through: falls.is_some() })
        };
        let clauses = || node.children().into_iter().filter_map(clause).collect();
        body.push(control::switch(at, self.breaks.within(Some(at), clauses)));
        body
    }
}
