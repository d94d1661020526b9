//! Finds the calls in a tree without running it.

use super::{Expr, ExprKind, Extent, Function, Member, Stmt, Type};

/// A call as it is written.
pub struct WrittenCall<'a> {
    pub at: Extent,
    pub callee: &'a Expr,
    pub arguments: &'a [Member],
    /// The functions that it is in, outermost first.
    pub functions: &'a [Extent],
    /// The name of the innermost of those that has one.
    pub function_name: &'a str,
}

pub fn for_each_call(body: &[Stmt], visit: &mut dyn FnMut(WrittenCall<'_>)) {
    Walk { functions: Vec::new(), name: "", visit }.statements(body);
}

struct Walk<'v, 't> {
    name: &'t str,
    functions: Vec<Extent>,
    visit: &'v mut dyn FnMut(WrittenCall<'_>),
}

impl<'t> Walk<'_, 't> {
    fn statements(&mut self, body: &'t [Stmt]) {
        for statement in body {
            match statement {
                Stmt::Expr(value) | Stmt::Return(value) | Stmt::Throw(value) => {
                    self.expression(value)
                }
                Stmt::Lazy(_, value) => self.expression(value),
                Stmt::If(test, yes, no) => {
                    self.expression(test);
                    self.statements(yes);
                    self.statements(no);
                }
                Stmt::Each(_, items, body) => {
                    self.expression(items);
                    self.statements(body);
                }
                Stmt::Loop(it) => {
                    self.expressions(it.test.iter().chain(&it.update));
                    self.statements(&it.body);
                }
                Stmt::Try(it) => [&it.body, &it.otherwise, &it.finally]
                    .into_iter()
                    .chain(&it.handler)
                    .for_each(|part| self.statements(part)),
                Stmt::Labelled(_, body) | Stmt::Block(body) => self.statements(body),
                Stmt::Import { .. } | Stmt::ImportAll(_) | Stmt::Break(_) | Stmt::Continue => {}
            }
        }
    }

    fn expressions(&mut self, all: impl IntoIterator<Item = &'t Expr>) {
        all.into_iter().for_each(|it| self.expression(it));
    }

    fn members(&mut self, members: &'t [Member]) {
        self.expressions(members.iter().map(|member| match member {
            Member::Plain(it) | Member::Keyed(_, it) | Member::Spread(it) | Member::Merged(it) => {
                it
            }
        }));
    }

    fn function(&mut self, function: &'t Function) {
        let outer = self.name;
        if !function.name.is_empty() {
            self.name = &function.name;
        }
        self.functions.push(function.at);
        self.expressions(function.parameters.iter().flat_map(|it| &it.default));
        self.statements(&function.body);
        self.functions.pop();
        self.name = outer;
    }

    fn expression(&mut self, expression: &'t Expr) {
        match &expression.kind {
            ExprKind::Call(callee, arguments) => {
                let (at, functions) = (expression.at, self.functions.as_slice());
                (self.visit)(WrittenCall {
                    at,
                    callee,
                    arguments,
                    functions,
                    function_name: self.name,
                });
                self.expression(callee);
                self.members(arguments);
            }
            // A literal counts as a call of its type.
            ExprKind::Composite(Type::Named(callee), arguments) => {
                let (at, functions) = (expression.at, self.functions.as_slice());
                (self.visit)(WrittenCall {
                    at,
                    callee,
                    arguments,
                    functions,
                    function_name: self.name,
                });
                self.members(arguments);
            }
            ExprKind::Function(function) => self.function(function),
            ExprKind::Class(class) => {
                class.methods.iter().for_each(|it| self.function(it));
                self.statements(&class.statics);
                self.expressions(class.members.iter().map(|(_, value)| value));
                self.expressions(class.fields.iter().flat_map(|it| &it.value));
            }
            ExprKind::Unknown(parts) | ExprKind::Template(parts) | ExprKind::Sequence(parts, _) => {
                self.expressions(parts)
            }
            ExprKind::Object(members)
            | ExprKind::Enum(members)
            | ExprKind::List(members)
            | ExprKind::Composite(_, members) => self.members(members),
            ExprKind::Collect(body) => self.statements(body),
            ExprKind::Yield(member) => self.members(std::slice::from_ref(member)),
            ExprKind::Access(it) | ExprKind::Delete(it) => self.expressions([&it.object, &it.key]),
            ExprKind::Unary(_, it) | ExprKind::Assign(_, it) | ExprKind::Typed(it, _) => {
                self.expression(it)
            }
            ExprKind::Binary(_, parts) => self.expressions(parts.iter()),
            ExprKind::Conditional(parts) => self.expressions(parts.iter()),
            _ => {}
        }
    }
}
