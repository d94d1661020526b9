//! Calling the project's functions. Each is run anew for each caller.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::classes::Inherited;
use super::entry::ROOT_STEPS;
use super::heap::{ObjectId, ObjectKind, Slot};
use super::hole::Origin;
use super::repeats::{Plan, Run};
use super::value::Closure;
use super::{Arguments, Condition, Frame, Hole, Interpreter, Selector, Site, UseKind, Value};
use crate::syntax::{Function, Lookup, Parameter, SUPER};

pub(super) const MAX_CALL_DEPTH: usize = 64;
/// A function that is running this many times over is not entered again.
const MAX_RECURSION: usize = 2;
/// The steps for a call that cannot lead to a library. Past them it is taken for outside code.
const HELPER_STEPS: usize = 3_000;
/// In Go and Java, what builds more than a key or a name has to import a library.
const TYPED_HELPER_STEPS: usize = 500;
/// A program that is past the steps of a root ends once it has run no new function for this many.
const STALE_STEPS: usize = 100_000;

impl Interpreter<'_> {
    pub fn call(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        self.distribute_present(callee, Lookup::Optional, &mut |this, callee| match callee {
            Value::Function(closure) => this.invoke(closure, arguments, Some(arguments.site)),
            Value::Object(id) => match this.heap.get(*id).kind {
                ObjectKind::Class(_) if this.is_typed() => this.construct(*id, arguments),
                ObjectKind::Class(_) => this.instantiate(*id, arguments),
                ObjectKind::Enum => arguments.nth(0),
                _ if this.own_or_inherited(*id, "__call__").is_some() => {
                    this.call_named(callee, "__call__", arguments)
                }
                _ => this.call_unread(callee, arguments),
            },
            Value::Native(native) => native
                .call(this, None, arguments)
                .unwrap_or_else(|| this.call_unread(callee, arguments)),
            Value::Unknown(hole) => match (&hole.origin, &hole.parent) {
                (Origin::MemberOf(receiver), _) => this.call_named(receiver, &hole.name, arguments),
                (Origin::Outside(_), _) | (_, None) => this.call_hole(hole, arguments),
                (_, Some((receiver, Selector::Member(name)))) => {
                    this.call_named(&Value::Unknown(Rc::clone(receiver)), name, arguments)
                }
                _ => this.call_hole(hole, arguments),
            },
            _ => this.call_unread(callee, arguments),
        })
    }

    pub fn call_named(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        self.call_method(receiver, &Value::text(name), Lookup::Plain, arguments)
    }

    pub(super) fn call_method(
        &mut self,
        receiver: &Value,
        key: &Value,
        lookup: Lookup,
        arguments: &Arguments,
    ) -> Value {
        let key = self.spread_out(key);
        self.distribute(&key, &mut |this, key| {
            this.distribute_present(receiver, lookup, &mut |this, receiver| {
                let name = key
                    .as_str()
                    .or(matches!(receiver, Value::Native(_)).then_some(super::UNKNOWN_METHOD));
                if let Some(name) = name.filter(|_| this.is_typed())
                    && let Some(result) = this.call_declared(receiver, name, arguments)
                {
                    return result;
                }
                let known = name.and_then(|name| this.call_known_method(receiver, name, arguments));
                let known = known.map(|it| this.bounded(it));
                known.unwrap_or_else(|| match receiver {
                    Value::Unknown(hole)
                        if this.heap.overlay(hole).is_none_or(|it| {
                            key.as_str().is_none_or(|name| this.heap.get(it).value(name).is_none())
                        }) =>
                    {
                        this.call_hole_method(hole, key, arguments)
                    }
                    Value::Object(id) if !this.heap.get(*id).is_list() => {
                        let callee = this.access(receiver, key, Lookup::Plain, arguments.site);
                        this.distribute(&callee, &mut |this, callee| match callee {
                            Value::Undefined => this.call_unread(receiver, arguments),
                            _ => this.call(callee, arguments),
                        })
                    }
                    _ => this.call_unread(receiver, arguments),
                })
            })
        })
    }

    /// A method of a library's object, or one that a library or the language claims.
    pub(super) fn call_known_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match receiver {
            Value::Native(native)
                if let Some(result) = native.call(self, Some(name), arguments) =>
            {
                return Some(result);
            }
            // A Python dictionary's entries are not its attributes.
            Value::Object(_) if self.is_python() && self.is_map(receiver) => {}
            Value::Object(id) if matches!(self.heap.get(*id).kind, ObjectKind::Module { .. }) => {
                return None;
            }
            Value::Object(id) if self.own_or_inherited(*id, name).is_some() => return None,
            Value::Object(_)
                if let Value::Native(native) = self.extended(receiver)
                    && let Some(result) = native.call(self, Some(name), arguments) =>
            {
                return Some(result);
            }
            Value::Unknown(hole)
                if let Origin::Outside(qualified) = hole.qualified_with([".", name]) =>
            {
                if let Some(result) =
                    self.libraries().find_map(|it| it.call(self, &qualified, arguments))
                {
                    return Some(result);
                }
                // A package's functions are not methods, though they may have the same names.
                if !qualified.contains("()") {
                    return self
                        .world
                        .libraries
                        .iter()
                        .find_map(|it| it.method(self, receiver, name, arguments));
                }
            }
            _ => {}
        }
        let mut libraries =
            self.world.libraries.iter().chain(super::builtins::of(self.module().language));
        libraries.find_map(|it| it.method(self, receiver, name, arguments))
    }

    pub(super) fn times_running(&self, closure: &Closure) -> usize {
        self.frames()
            .filter_map(|it| it.closure.as_ref())
            .filter(|it| it.site() == closure.site())
            .count()
    }

    pub(super) fn invoke(
        &mut self,
        closure: &Rc<Closure>,
        arguments: &Arguments,
        called_from: Option<Site>,
    ) -> Value {
        let operands = || arguments.values().cloned().collect::<Vec<_>>();
        let key = match self.plan_call(closure, arguments) {
            Plan::Run(key) => key,
            Plan::Idle => {
                arguments.values().for_each(|it| self.note_escaped(it));
                return self.computed(&operands());
            }
            Plan::Seen => {
                (self.effects, self.outside_calls) = (self.effects + 1, self.outside_calls + 1);
                return self.blurred(&operands());
            }
        };
        let ((spent, calls), floor) = (self.progress(), self.heap.next_id());
        let changed = std::mem::replace(&mut self.heap.oldest_changed, floor);
        let result = self.enter(closure, arguments, called_from);
        let has_changed = self.heap.oldest_changed < floor;
        // To be skipped exposes a function's arguments, but not its object or the variables around it.
        let has_state = closure.receiver.is_some() || !self.heap.outlives_root(closure.scope);
        let run = Run {
            steps: self.budget.spent - spent,
            has_effects: has_changed || self.recorder.calls != calls || self.is_dead(),
            has_changed_state: has_changed && has_state,
            is_needed: self.is_dead()
                || (key.is_some() && self.carries_code(std::iter::once(&result))),
        };
        self.heap.oldest_changed = self.heap.oldest_changed.min(changed);
        self.frame.idle_from = self.frame.idle_from.map(|it| it + run.steps);
        (self.recorder.calls != calls).then(|| self.end_idling());
        self.note_run(closure.site(), key, &run);
        result
    }

    fn enter(
        &mut self,
        closure: &Rc<Closure>,
        arguments: &Arguments,
        called_from: Option<Site>,
    ) -> Value {
        let is_helper = !self.is_relevant(closure.module)
            && !self.carries_code(arguments.values().chain(&closure.receiver));
        let is_stale = |last: usize| self.budget.spent > ROOT_STEPS.max(last + STALE_STEPS);
        if self.loading.len() == 1 && self.budget.last_advance.is_some_and(is_stale) {
            self.budget.spent = self.budget.spent.max(self.budget.root_limit + 1);
        }
        let depth = self.times_running(closure);
        if self.callers.len() >= MAX_CALL_DEPTH && !is_helper {
            self.note_cut(closure.site());
        }
        if self.callers.len() >= MAX_CALL_DEPTH || depth >= MAX_RECURSION || !self.spend(1) {
            self.skip_method(closure);
            return self.blurred(&arguments.values().cloned().collect::<Vec<_>>());
        }
        // The last level of a recursion stands for all that follow, which may be given anything.
        let arguments =
            if depth + 1 == MAX_RECURSION { &self.generalized(arguments) } else { arguments };
        let (outer_limit, before) = (self.budget.limit, self.path);
        self.budget.limit = if is_helper {
            outer_limit.min(
                self.budget.spent + if self.is_typed() { TYPED_HELPER_STEPS } else { HELPER_STEPS },
            )
        } else {
            self.budget.root_limit
        };
        let frame = Frame {
            closure: Some(Rc::clone(closure)),
            module: closure.module,
            scope: closure.scope,
            floor: self.heap.next_id(),
            called_from,
            ..Frame::default()
        };
        let ((), Frame { mut returns, yields, floor, .. }) = self.within(frame, |this| {
            this.scoped(true, |this| {
                this.bind(closure, arguments);
                this.run(&closure.function.body)
            })
        });
        if self.budget.spent > std::mem::replace(&mut self.budget.limit, outer_limit) {
            self.path = before;
            self.abandon(floor);
            self.skip_method(closure);
            return self.call_unread(&Value::Undefined, arguments);
        }
        if self.is_relevant(closure.module) && self.outcome.entered.insert(closure.site()) {
            self.budget.last_advance = self.budget.last_advance.map(|_| self.budget.spent);
        }
        let is_python =
            self.world.program.module(closure.module).language == crate::syntax::Language::Python;
        returns.push((self.path, if is_python { Value::Null } else { Value::Undefined }));
        returns.retain(|(path, _)| *path != Condition::FALSE);
        self.path = self.any(returns.iter().rev().map(|it| it.0));
        if closure.function.is_generator {
            return self.list_of(yields);
        }
        let cases =
            returns.into_iter().map(|(path, value)| (self.simplified(path), value)).collect();
        self.joined(cases)
    }

    /// In Go and Java an object's fields are taken for zero until they are set, as a method that is not
    /// run to its end may have done.
    fn skip_method(&mut self, method: &Closure) {
        if let Some(receiver) = method.receiver.as_ref().filter(|_| self.is_typed()) {
            let limit = std::mem::replace(&mut self.budget.limit, self.budget.root_limit);
            self.blurred(std::slice::from_ref(receiver));
            self.budget.limit = limit;
        }
    }

    /// The rest of a function that was cut short may have done anything with its variables, which
    /// are in the scope `first` and in those inside it.
    fn abandon(&mut self, first: ObjectId) {
        if self.budget.spent <= self.budget.root_limit {
            return;
        }
        let (mut scopes, mut values) = (FxHashSet::default(), Vec::new());
        for id in first..self.heap.next_id() {
            let object = self.heap.get(id);
            if matches!(object.kind, ObjectKind::Scope { parent, .. } if id == first || scopes.contains(&parent))
            {
                scopes.insert(id);
                values.extend(object.entries.values().map(|it| it.value.clone()));
            }
        }
        let budget = self.budget;
        self.budget.limit = budget.spent + HELPER_STEPS;
        self.note_all(&values, UseKind::Escaped);
        self.budget = budget;
    }

    /// Whether any of some values is, or directly holds, something that can be called.
    pub(super) fn carries_code<'v>(&self, values: impl Iterator<Item = &'v Value>) -> bool {
        let is_code = |value: &Value| match value {
            Value::Function(closure) => self.is_relevant(closure.module),
            Value::Object(id) => {
                matches!(self.heap.get(*id).kind, ObjectKind::Instance(class) if self.is_relevant_class(class))
            }
            Value::Native(native) => !self.is_typed() || native.parts().is_empty(),
            _ => false,
        };
        let entries = |value: &Value| {
            self.heap.object(value).into_iter().flat_map(|it| it.entries.values()).take(32)
        };
        values
            .flat_map(Value::leaves)
            .any(|it| is_code(it) || entries(it).flat_map(|it| it.value.leaves()).any(is_code))
    }

    fn generalized(&mut self, arguments: &Arguments) -> Arguments {
        let general = |value: &Value| {
            if value.as_number().is_some() { self.unknown() } else { value.clone() }
        };
        Arguments {
            positional: arguments.positional.iter().map(general).collect(),
            ..arguments.clone()
        }
    }

    fn bind(&mut self, closure: &Closure, arguments: &Arguments) {
        let Function { receiver, parameters, rest, named_rest, annotations, .. } =
            &*closure.function;
        let mut positional = arguments.positional.iter();
        if let Some(name) = receiver {
            // In Python, a method that is taken from its class is given its receiver first.
            let given = closure
                .receiver
                .clone()
                .or_else(|| self.is_python().then(|| positional.next().cloned()).flatten());
            let this = given.unwrap_or_else(|| {
                Hole { name: name.clone(), id: self.new_id(), ..Hole::default() }.into()
            });
            if let Some(class) = closure.class {
                self.declare(
                    &SUPER.into(),
                    Value::native(Inherited { class, receiver: this.clone() }),
                );
            }
            self.declare(name, this);
        }
        let by_position = parameters.len().saturating_sub(closure.function.named_only);
        for (at, parameter) in parameters.iter().enumerate() {
            let value = match (at < by_position).then(|| positional.next()).flatten() {
                Some(given) => given.clone(),
                None => self.not_by_position(parameter, arguments, !annotations.is_empty()),
            };
            let value = match &parameter.default {
                Some(default) => self.or_default(&value, &mut |this| this.evaluate(default)),
                None => value,
            };
            let value = match &parameter.declared {
                Some(declared) => self.as_declared(value, declared),
                None => value,
            };
            self.assign(&parameter.target, value, arguments.site);
        }
        if let Some(target) = rest {
            let others = self.list(positional.cloned());
            if let (Value::Object(id), Some(more)) = (&others, &arguments.rest) {
                let when = self.undecided(&[]);
                self.append(
                    *id,
                    super::Element { value: more.clone(), when, count: super::Count::ANY },
                );
            }
            self.assign(target, others, arguments.site);
        }
        if let Some(target) = named_rest {
            let others =
                self.merged(&[arguments.named.clone(), arguments.rest.clone().unwrap_or_default()]);
            if let Value::Object(id) = others {
                for name in parameters.iter().filter_map(|it| it.target.name()) {
                    self.heap.set(id, name, Slot { value: Value::Absent, site: arguments.site });
                }
            }
            self.assign(target, others, arguments.site);
        }
    }

    fn not_by_position(
        &mut self,
        parameter: &Parameter,
        arguments: &Arguments,
        is_decorated: bool,
    ) -> Value {
        let name = parameter.target.name().cloned().unwrap_or_default();
        let named = self.member(&arguments.named, &name);
        match (&named, &arguments.rest) {
            (Value::Undefined, Some(Value::Unknown(rest)))
                if matches!(rest.origin, Origin::Input) =>
            {
                Hole { id: self.new_id(), name, origin: Origin::Input, ..Hole::default() }.into()
            }
            (Value::Undefined, Some(rest)) => {
                Hole { name, ..self.computed_hole(std::slice::from_ref(rest)) }.into()
            }
            // A decorator may pass what its caller does not, and in Python something must have.
            (Value::Undefined, None) if self.is_python() && parameter.default.is_none() => {
                self.unknown()
            }
            (Value::Undefined, None) if is_decorated || self.is_typed() => {
                Hole { name, ..self.computed_hole(&[]) }.into()
            }
            _ => named,
        }
    }
}
