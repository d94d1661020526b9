use super::heap::{Object, ObjectId, ObjectKind, Slot};
use super::value::Import;
use super::{Condition, Exit, Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{Expr, ExprKind, Lookup, Reach, Stmt, Target, Try};

/// A handler sees the state before each of this many statements of its `try`.
const MAX_THROWING_STATEMENTS: usize = 6;

impl Interpreter<'_> {
    pub(super) fn run(&mut self, body: &[Stmt]) {
        for statement in body {
            if self.is_dead() || !self.spend(1) {
                return;
            }
            let before = self.path;
            self.budget.before_statement = self.budget.spent;
            self.statement(statement);
            self.keep_path_small(before);
            self.budget.before_statement = self.budget.spent;
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expression) => _ = self.evaluate(expression),
            Stmt::Import { name, module, member } => {
                let import = Import {
                    importer: self.frame.module,
                    module: module.clone(),
                    member: member.clone(),
                    lazy: None,
                };
                self.declare(name, Value::Import(import.into()));
            }
            Stmt::Lazy(name, value) => self.declare_lazily(name, value),
            Stmt::ImportAll(module) => {
                if let ObjectKind::Module { wholly_imported, .. } =
                    &mut self.heap.unjournalled(self.frame.scope).kind
                {
                    wholly_imported.push(module.clone());
                }
            }
            Stmt::Return(expression) => {
                let value = self.evaluate(expression);
                let path = self.leave();
                self.frame.returns.push((path, value));
            }
            Stmt::Throw(expression) => {
                let error = self.evaluate(expression);
                self.escape(&error);
                self.throw();
            }
            Stmt::Break(label) => self.jump(label.as_ref(), |exit| &mut exit.broken),
            Stmt::Continue => self.jump(None, |exit| &mut exit.continued),
            Stmt::If(test, yes, no) => self.conditional(test, yes, no),
            Stmt::Each(target, items, body) => {
                let items = self.evaluate(items);
                self.each(target, &items, body);
            }
            Stmt::Loop(it) => self.repeat(it),
            Stmt::Labelled(label, body) => {
                let exit = self.with_exit(Some(label.clone()), |this| this.run(body));
                self.path = self.logic.or(self.path, exit.broken);
            }
            Stmt::Try(it) => self.attempt(it),
            Stmt::Block(body) => self.scoped(false, |this| this.run(body)),
        }
    }

    /// Ends the current path, and gives it.
    fn leave(&mut self) -> Condition {
        std::mem::replace(&mut self.path, Condition::FALSE)
    }

    pub fn throw(&mut self) {
        let path = self.leave();
        self.thrown = self.logic.or(self.thrown, path);
    }

    fn jump(&mut self, label: Option<&Text>, paths: fn(&mut Exit) -> &mut Condition) {
        let path = self.leave();
        if let Some(exit) = self.frame.exits.iter_mut().rfind(|it| it.label.as_ref() == label) {
            *paths(exit) = self.logic.or(*paths(exit), path);
        }
    }

    pub(super) fn with_exit(&mut self, label: Option<Text>, act: impl FnOnce(&mut Self)) -> Exit {
        let unused = |label| Exit { label, broken: Condition::FALSE, continued: Condition::FALSE };
        self.frame.exits.push(unused(label));
        act(self);
        self.frame.exits.pop().unwrap_or(unused(None))
    }

    fn conditional(&mut self, test: &Expr, yes: &[Stmt], no: &[Stmt]) {
        let test = self.evaluate(test);
        let test = self.test(&test);
        self.branch(test, |this, holds| {
            let (body, calls) = (if holds { yes } else { no }, this.outside_calls);
            this.run(body);
            // An outside function at the end of a branch, such as `abort(404)`, may never return.
            if this.outside_calls > calls && !this.is_dead() && ends_with_call(body) {
                this.distrust(test);
            }
            Value::Undefined
        });
    }

    fn attempt(&mut self, it: &Try) {
        let (before, outer) = (self.path, std::mem::replace(&mut self.thrown, Condition::FALSE));
        self.frame.open_tries += 1;
        match &it.body[..] {
            body if it.handler.is_none() => self.run(body),
            [Stmt::Block(body)] => self.scoped(false, |this| this.run_throwing(body)),
            body => self.run_throwing(body),
        }
        self.frame.open_tries -= 1;
        let caught = std::mem::replace(&mut self.thrown, outer);
        self.run(&it.otherwise);
        let succeeded = std::mem::replace(&mut self.path, caught);
        match &it.handler {
            Some(handler) => self.run(handler),
            None => self.throw(),
        }
        self.path = self.logic.or(succeeded, self.path);
        if !it.finally.is_empty() {
            let goes_on = std::mem::replace(&mut self.path, before);
            self.run(&it.finally);
            self.assume(goes_on);
        }
    }

    fn run_throwing(&mut self, body: &[Stmt]) {
        let (first, rest) = body.split_at(body.len().min(MAX_THROWING_STATEMENTS));
        for statement in first {
            let fails = self.undecided(&[]);
            self.when(fails, Self::throw);
            self.run(std::slice::from_ref(statement));
        }
        self.run(rest);
    }

    pub(super) fn scoped<T>(&mut self, is_function: bool, act: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.frame.scope;
        self.frame.scope =
            self.heap.add(Object::new(ObjectKind::Scope { parent, is_function }, self.path));
        let result = act(self);
        self.frame.scope = parent;
        result
    }

    /// Innermost first.
    pub(super) fn scopes(&self) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(self.frame.scope), |id| match self.heap.get(*id).kind {
            ObjectKind::Scope { parent, .. } if parent < *id => Some(parent),
            _ => None,
        })
    }

    /// Makes a variable of the innermost scope.
    pub(super) fn declare(&mut self, name: &Text, value: Value) {
        self.heap.set(self.frame.scope, name, Slot { value, site: Site::default() });
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value, site: Site) {
        match target {
            Target::Name(name, reach) => {
                self.assign_variable(name, *reach, named(value, name), site)
            }
            Target::Access(access) => {
                let (object, key) = (self.evaluate(&access.object), self.evaluate(&access.key));
                let value = key.as_str().map_or(value.clone(), |name| named(value, &name.into()));
                self.store(&object, &key, value, site);
            }
            Target::Entries(parts, rest) => {
                let keys: Vec<_> = parts.iter().map(|(key, _)| self.evaluate(key)).collect();
                for (key, (written, part)) in keys.iter().zip(parts) {
                    let member = self.access(&value, key, Lookup::Plain, self.site(written.at));
                    self.assign(part, member, site);
                }
                if let Some(rest) = rest {
                    let others = self.merged(std::slice::from_ref(&value));
                    keys.iter().for_each(|key| self.store(&others, key, Value::Absent, site));
                    self.assign(rest, others, site);
                }
            }
            Target::Elements(parts, rest) => {
                for (at, part) in parts.iter().enumerate() {
                    let element =
                        self.access(&value, &Value::number(at as f64), Lookup::Plain, site);
                    self.assign(part, element, site);
                }
                if let Some(rest) = rest {
                    let others =
                        self.slice(&value, &Value::number(parts.len() as f64), &Value::Undefined);
                    self.assign(rest, others, site);
                }
            }
            Target::Default(inner, default) => {
                let value = self.or_default(&value, &mut |this| this.evaluate(default));
                self.assign(inner, value, site);
            }
            Target::Nothing => {}
        }
    }

    fn assign_variable(&mut self, name: &Text, reach: Reach, value: Value, site: Site) {
        if reach == Reach::Existing && self.is_typed() {
            return self.assign_declared(name, value, site);
        }
        let is_home = |id: &ObjectId| match (&self.heap.get(*id).kind, reach) {
            (ObjectKind::Scope { is_function, .. }, Reach::Function) => *is_function,
            (ObjectKind::Scope { .. }, Reach::Existing) => {
                self.heap.get(*id).entries.contains_key(name)
            }
            _ => true,
        };
        let home = self.scopes().find(is_home).unwrap_or(self.frame.scope);
        // To read a variable on a path that never set it is an exception.
        if reach == Reach::Block || !self.heap.get(home).entries.contains_key(name) {
            self.heap.set(home, name, Slot { value, site });
        } else {
            self.set_entry(home, name, value, site);
        }
    }
}

fn ends_with_call(body: &[Stmt]) -> bool {
    match body.last() {
        Some(Stmt::Expr(Expr { kind: ExprKind::Call(..), .. })) => true,
        Some(Stmt::Block(inner)) => ends_with_call(inner),
        _ => false,
    }
}

/// An unknown value that has no name takes that of its variable.
pub(super) fn named(value: Value, name: &Text) -> Value {
    match value.as_hole() {
        Some(hole) if hole.name.is_empty() => {
            Hole { name: name.clone(), ..Hole::clone(hole) }.into()
        }
        _ => value,
    }
}
