use super::branches::Truth;
use super::heap::{Id, Kind, Object};
use super::value::{Choice, Hole, Import, Value};
use super::{Flow, Machine};
use crate::load::code::found::mark_stuck;
use crate::load::code::syntax::{Reach, Stmt, Target};
use crate::source::Text;

/// A loop goes through no more of a list's elements than this.
const MAX_PASSES: usize = 16;
/// Loops inside more loops than this get no second pass.
const MAX_REPEATED_LOOPS: usize = 2;

impl Machine<'_> {
    pub(super) fn run(&mut self, body: &[Stmt]) -> Flow {
        body.iter()
            .map(|it| self.statement(it))
            .find(|flow| *flow != Flow::Next)
            .unwrap_or(Flow::Next)
    }

    fn statement(&mut self, statement: &Stmt) -> Flow {
        if !self.spend(1) {
            return Flow::Return;
        }
        match statement {
            Stmt::Expr(expression) => _ = self.evaluate(expression),
            Stmt::Import { name, module, member } => {
                let import = Import {
                    importer: self.frame.script,
                    module: module.clone(),
                    member: member.clone(),
                };
                self.declare(name, Reach::Block, Value::Import(import.into()));
            }
            Stmt::ImportAll(module) => {
                if let Kind::Module { wholly_imported, .. } =
                    &mut self.heap.edit(self.frame.scope).kind
                {
                    wholly_imported.push(module.clone());
                }
            }
            Stmt::Return(expression) => {
                let value = self.evaluate(expression);
                self.frame.returns.push(value);
                return Flow::Return;
            }
            Stmt::Throw => return Flow::Throw,
            Stmt::Continue => return Flow::Continue,
            Stmt::Break => {
                self.frame
                    .loops
                    .last_mut()
                    .into_iter()
                    .for_each(|it| it.extend(self.assumed.last().map(|(choice, _)| *choice)));
                return Flow::Break;
            }
            Stmt::If(test, yes, no) => {
                let test = self.evaluate(test);
                return self
                    .branch(&test, |this, holds| {
                        (this.run(if holds { yes } else { no }), Value::Absent)
                    })
                    .0;
            }
            Stmt::Each(target, items, body) => {
                let items = self.evaluate(items);
                self.for_each(&items, &mut |this, item| {
                    this.assign(target, item);
                    this.pass(body);
                });
            }
            Stmt::Repeat(body) => self.perhaps(|this| this.repeat(body)),
            Stmt::While(test) => {
                let test = self.evaluate(test);
                if let (Truth::Open(choice, _), Some(ends_on)) =
                    (self.truth(&test), self.frame.loops.last_mut())
                {
                    ends_on.push(choice);
                }
            }
            Stmt::Try(body, handler) => return self.attempt(body, handler),
            Stmt::Block(body) => return self.scoped(false, |this| this.run(body)),
        }
        Flow::Next
    }

    pub(super) fn scoped<T>(&mut self, is_function: bool, act: impl FnOnce(&mut Self) -> T) -> T {
        let parent = self.frame.scope;
        self.frame.scope = self.heap.add(Object::of(Kind::Scope { parent, is_function }));
        let result = act(self);
        self.frame.scope = parent;
        result
    }

    fn attempt(&mut self, body: &[Stmt], handler: &[Stmt]) -> Flow {
        let succeeds = self.new_choice();
        let side = |this: &mut Self, succeeds: bool| {
            this.frame.open_tries += usize::from(succeeds);
            let flow = this.run(if succeeds { body } else { handler });
            this.frame.open_tries -= usize::from(succeeds);
            (flow, Value::Absent)
        };
        self.fork(succeeds, side).0
    }

    /// One pass of a loop. Gives the choices on which the loop ends.
    fn pass(&mut self, body: &[Stmt]) -> Vec<Choice> {
        let known = self.assumed.len();
        self.frame.loops.push(Vec::new());
        self.run(body);
        self.assumed.truncate(known);
        self.frame.loops.pop().unwrap_or_default()
    }

    /// A loop that reads gets a second pass, which shows whether it goes on from where it was.
    fn repeat(&mut self, body: &[Stmt]) {
        let before = self.outcome.calls.len();
        let mut ends_on = self.pass(body);
        let second = self.outcome.calls.len();
        if self.frame.loops.len() < MAX_REPEATED_LOOPS
            && self.outcome.calls[before..].iter().any(|it| it.api.has_pages())
        {
            ends_on.extend(self.pass(body));
            mark_stuck(&mut self.outcome.calls, before..second, &ends_on);
        }
    }

    /// Does something with each element that a value may have.
    pub fn for_each(&mut self, items: &Value, act: &mut dyn FnMut(&mut Self, Value)) {
        for element in self.elements(items).into_iter().take(MAX_PASSES) {
            self.with_present(&element, act);
        }
    }

    fn with_present(&mut self, element: &Value, act: &mut dyn FnMut(&mut Self, Value)) {
        match self.narrow(element.clone()) {
            Value::Absent => {}
            Value::Either(it) if it.sides.iter().any(|side| matches!(side, Value::Absent)) => {
                self.fork(it.choice, |this, yes| {
                    this.with_present(&it.sides[usize::from(!yes)], act);
                    (Flow::Next, Value::Absent)
                });
            }
            element => act(self, element),
        }
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) {
        match target {
            Target::Name(name, reach) => self.declare(name, *reach, named(value, name)),
            Target::Access(object, key) => {
                let (object, key) = (self.evaluate(object), self.evaluate(key));
                self.store(&object, &key, value);
            }
            Target::Parts(parts, rest) => {
                let mut taken = Vec::new();
                for (key, part) in parts {
                    let (site, key) = (self.site(key.at), self.evaluate(key));
                    let member = self.access(&value, &key, site, false);
                    self.assign(part, member);
                    taken.extend(key.literal().cloned());
                }
                if let Some(rest) = rest {
                    let mut others = Object::default();
                    self.merge_into(&mut others, &value);
                    others.entries.retain(|name, _| !taken.contains(name));
                    let others = if self.heap.object(&value).is_some_and(|it| !it.is_list()) {
                        Value::Object(self.heap.add(others))
                    } else {
                        value
                    };
                    self.assign(rest, others);
                }
            }
            Target::Default(inner, default) => {
                let value = self.or_else(&value, &mut |this| this.evaluate(default));
                self.assign(inner, value);
            }
            Target::Nothing => {}
        }
    }

    /// A value, with another in place of each alternative that is nothing.
    pub(super) fn or_else(
        &mut self,
        value: &Value,
        default: &mut dyn FnMut(&mut Self) -> Value,
    ) -> Value {
        match value {
            Value::Absent | Value::Null => default(self),
            Value::Unknown(hole) if hole.is_setting && hole.values.is_empty() => Hole {
                values: default(self).literal().cloned().into_iter().collect(),
                ..(**hole).clone()
            }
            .into(),
            Value::Either(it) => {
                self.fork(it.choice, |this, yes| {
                    (Flow::Next, this.or_else(&it.sides[usize::from(!yes)], default))
                })
                .1
            }
            other => other.clone(),
        }
    }

    pub(super) fn declare(&mut self, name: &Text, reach: Reach, value: Value) {
        let is_home = |id: &Id| match (&self.heap.get(*id).kind, reach) {
            (Kind::Scope { is_function, .. }, Reach::Function) => *is_function,
            (Kind::Scope { .. }, Reach::Existing) => self.heap.get(*id).entries.contains_key(name),
            _ => true,
        };
        let home = self.scopes().find(is_home).unwrap_or(self.frame.scope);
        self.heap.edit(home).entries.insert(name.clone(), value);
    }

    /// Innermost first.
    pub(super) fn scopes(&self) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(self.frame.scope), |id| {
            if let Kind::Scope { parent, .. } = self.heap.get(*id).kind {
                Some(parent)
            } else {
                None
            }
        })
    }
}

/// An unknown value that has no name takes that of its variable.
fn named(value: Value, name: &Text) -> Value {
    match value.hole() {
        Some(hole) if hole.name.is_empty() => {
            Hole { name: name.clone(), ..(**hole).clone() }.into()
        }
        _ => value,
    }
}
