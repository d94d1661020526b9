//! Code that is not read: what it returns is unknown, and it may do anything with what it is given.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::hole::{Origin, derived};
use super::operators::identity;
use super::{Arguments, Facts, Hole, Interpreter, Selector, Shared, Site, UseKind, Value};

/// An unknown value remembers this many of the values that it was worked out from, and of the
/// functions that it was made of.
const MAX_INPUTS: usize = 24;
const MAX_HELD: usize = 64;

impl Interpreter<'_> {
    pub fn unknown(&mut self) -> Value {
        self.computed(&[])
    }

    /// The arguments of a function that is called with anything at all.
    pub fn inputs(&mut self, site: Site) -> Arguments {
        let inputs = Hole { id: self.new_id(), origin: Origin::Input, ..Hole::default() };
        Arguments { rest: Some(inputs.into()), ..Arguments::new([], site) }
    }

    /// An unknown value that is worked out from others, which stay as they are.
    pub fn computed(&mut self, operands: &[Value]) -> Value {
        self.computed_hole(operands).into()
    }

    pub fn computed_as(&mut self, operands: &[Value], facts: Facts) -> Value {
        Hole { facts, ..self.computed_hole(operands) }.into()
    }

    pub fn computed_named(&mut self, operands: &[Value], name: &str, facts: Facts) -> Value {
        Hole { facts, name: name.into(), ..self.computed_hole(operands) }.into()
    }

    /// The same, where doing the same `step` to the same value always gives the same.
    pub fn derived(&mut self, operand: &Value, step: &str, facts: Facts) -> Value {
        let hole = self.computed_hole(std::slice::from_ref(operand));
        Hole { id: identity(operand).map_or(hole.id, |it| derived(it, step)), facts, ..hole }.into()
    }

    pub fn computed_hole(&mut self, operands: &[Value]) -> Hole {
        let name =
            operands.iter().find_map(Value::as_hole).map(|it| it.name.clone()).unwrap_or_default();
        Hole { id: self.new_id(), name, inputs: self.bases_of(operands), ..Hole::default() }
    }

    /// The inputs and the parts of results that some values depend on.
    pub(super) fn bases_of(&mut self, values: &[Value]) -> Shared<Rc<Hole>> {
        let mut bases = Shared::<Rc<Hole>>::default();
        let mut more = Vec::<Rc<Hole>>::new();
        self.visit(values, &mut |this, value| {
            let tested;
            let (own, takes_results) = match value {
                Value::Unknown(hole) if bases.is_empty() && more.is_empty() => {
                    return bases = hole.shared_bases();
                }
                Value::Unknown(hole) if std::ptr::eq(hole.bases(), &*bases) => return,
                Value::Unknown(hole) => (hole.bases(), true),
                Value::Either(it) => {
                    tested = this.bases_of_condition(it.test);
                    (&*tested, false)
                }
                _ => return,
            };
            for base in own.iter().filter(|it| takes_results || !it.is_result()) {
                if bases.iter().chain(&more).any(|it| it.id == base.id) {
                } else if bases.len() + more.len() < MAX_INPUTS {
                    more.push(Rc::clone(base));
                } else {
                    this.note_use(base, UseKind::Escaped);
                }
            }
        });
        if more.is_empty() { bases } else { [&bases[..], &more].concat().into() }
    }

    /// Goes through some values, and all the data that they hold.
    fn visit(&mut self, values: &[Value], see: &mut dyn FnMut(&mut Self, &Value)) {
        self.visit_all(values, false, see);
    }

    /// An instance that extends a library's object stands for that alone, unless its fields are wanted.
    fn visit_all(
        &mut self,
        values: &[Value],
        wants_fields: bool,
        see: &mut dyn FnMut(&mut Self, &Value),
    ) {
        let (mut given, mut pending) = (values.iter().rev().cloned(), Vec::new());
        let (mut seen, mut seen_choices) = (FxHashSet::default(), FxHashSet::default());
        while let Some(value) = pending.pop().or_else(|| given.next()).filter(|_| self.spend(1)) {
            match &value {
                Value::Either(it) if !seen_choices.insert(Rc::as_ptr(it)) => continue,
                // To ask about each choice deep inside a value would take longer than all the rest.
                Value::Either(it) if seen.len() > 1 => {
                    pending.extend([it.yes.clone(), it.no.clone()])
                }
                Value::Either(it) => match self.simplified(it.test).known() {
                    Some(holds) => pending.push(if holds { &it.yes } else { &it.no }.clone()),
                    None => pending.extend([it.yes.clone(), it.no.clone()]),
                },
                Value::Template(it) => pending.extend(it.text.holes().cloned()),
                Value::Native(it) => pending.extend(it.parts().into_iter().map(|(_, part)| part)),
                Value::Unknown(hole) => pending.extend(self.heap.overlay(hole).map(Value::Object)),
                Value::Object(id) if !self.heap.get(*id).is_data() || !seen.insert(*id) => continue,
                Value::Object(_)
                    if !wants_fields && let extended @ Value::Native(_) = self.extended(&value) =>
                {
                    pending.push(extended)
                }
                Value::Object(id) => {
                    let object = self.heap.get(*id);
                    pending.extend(
                        object
                            .entries
                            .values()
                            .map(|it| &it.value)
                            .chain(object.elements.iter().map(|it| &it.value))
                            .cloned(),
                    );
                    pending.extend(
                        object
                            .computed
                            .iter()
                            .flat_map(|(key, value, _)| [key.clone(), value.clone()]),
                    );
                    pending.extend(object.rest.iter().cloned().map(Value::Unknown));
                }
                Value::Function(_) => {}
                _ => continue,
            }
            see(self, &value);
        }
    }

    /// Notes that the results in a value can be seen by code that is not read.
    pub(super) fn note_escaped(&mut self, value: &Value) {
        if self.recorder.has_events() {
            self.note_all(std::slice::from_ref(value), UseKind::Escaped);
        }
    }

    pub(super) fn note_all(&mut self, values: &[Value], kind: UseKind) {
        self.visit(values, &mut |this, value| match value {
            Value::Unknown(hole) => hole.bases().iter().for_each(|it| this.note_use(it, kind)),
            Value::Either(it) => this.note_tested(it.test, UseKind::Decides),
            _ => {}
        });
    }

    /// Hands a value to code that may read it and call what is in it, but does not change it.
    pub fn escape(&mut self, value: &Value) {
        let held = self.hand_over(std::slice::from_ref(value), false);
        self.call_back(&held, &[]);
    }

    /// One unknown value in place of some that are too many, or too large, to follow.
    pub(super) fn blurred(&mut self, values: &[Value]) -> Value {
        let hole = self.computed_hole(values);
        Hole { holds: self.hand_over(values, true).into(), ..hole }.into()
    }

    /// Gives the functions among some values, which the receiver may call.
    fn hand_over(&mut self, values: &[Value], may_change: bool) -> Vec<Value> {
        let mut held = Vec::<Value>::new();
        self.visit_all(values, true, &mut |this, value| match value {
            Value::Unknown(hole) => {
                let is_exposed = may_change && hole.is_result();
                hole.bases().iter().for_each(|it| {
                    this.note_use(it, if is_exposed { UseKind::Exposed } else { UseKind::Escaped })
                });
                held.extend(hole.holds.iter().cloned());
            }
            Value::Either(it) => this.note_tested(it.test, UseKind::Decides),
            Value::Object(id) if may_change && !this.heap.get(*id).is_exposed => {
                // A library has no reason to add to an inner list, or to an instance of the project's class.
                let is_open = this.is_map(value)
                    || values.iter().any(|it| it.is_same(value) && this.is_list(it));
                // In Go and Java it may set a field by reflection.
                (is_open || (this.is_typed() && !this.is_list(value)))
                    .then(|| this.heap.edit(*id).is_exposed = true);
            }
            Value::Function(closure) if this.is_relevant(closure.module) => {
                held.push(value.clone())
            }
            Value::Native(native) => native.escape(this),
            _ => {}
        });
        let mut distinct = Vec::<Value>::new();
        for function in held.into_iter().rev() {
            if distinct.len() < MAX_HELD && !distinct.iter().any(|it| it.is_same(&function)) {
                distinct.push(function);
            }
        }
        distinct
    }

    /// Runs functions as outside code might. At the top of a module that is left for later, since
    /// a handler may be being wrapped.
    fn call_back(&mut self, functions: &[Value], given: &[Value]) -> Vec<Value> {
        let mut results = Vec::new();
        for function in
            functions.iter().filter(|_| self.is_in_function()).cloned().collect::<Vec<_>>()
        {
            let Value::Function(closure) = &function else { continue };
            if self.times_running(closure) == 0 && self.is_new_callback(closure) {
                let arguments = Arguments {
                    rest: Some(self.computed(given)),
                    ..Arguments::new([], closure.site())
                };
                // Outside code calls a function that it is given, but seldom each method of an object.
                let is_given = given.iter().flat_map(Value::leaves).any(|it| it.is_same(&function));
                let doubted = self.doubted;
                self.doubted = doubted.or((!is_given && !given.is_empty()).then(Site::default));
                results.push(self.call_apart(|this| this.invoke(closure, &arguments, None)));
                self.doubted = doubted;
            }
        }
        results.iter().for_each(|it| self.escape(it));
        results
    }

    /// Makes a call that may or may not happen, and whose failure does not end the current path.
    pub fn call_apart(&mut self, act: impl FnOnce(&mut Self) -> Value) -> Value {
        let (path, thrown) = (self.path, self.thrown);
        let happens = self.undecided(&[]);
        self.assume(happens);
        let result = act(self);
        (self.path, self.thrown) = (path, thrown);
        result
    }

    /// A call about which nothing is known. `callee` is what may have gone into its result.
    pub fn call_unread(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        self.unread_result(callee, arguments).into()
    }

    fn unread_result(&mut self, callee: &Value, arguments: &Arguments) -> Hole {
        (self.effects, self.outside_calls) = (self.effects + 1, self.outside_calls + 1);
        let mut operands: Vec<_> = arguments.values().cloned().collect();
        // It may refuse some of what an argument can be, as an assertion does.
        for operand in &operands {
            self.cases(operand).into_iter().for_each(|(when, _)| self.distrust(when));
        }
        let mut holds = self.hand_over(&operands, true);
        let wrapped = match callee {
            Value::Unknown(hole) => hole.holds.to_vec(),
            Value::Native(_) | Value::Function(_) => Vec::new(),
            other => self.hand_over(std::slice::from_ref(other), true),
        };
        operands.insert(0, callee.clone());
        let results = self.call_back(&holds, &operands);
        operands.extend(results);
        holds.extend(wrapped);
        holds.truncate(MAX_HELD);
        Hole { holds: holds.into(), name: Default::default(), ..self.computed_hole(&operands) }
    }

    pub(super) fn call_hole(&mut self, hole: &Rc<Hole>, arguments: &Arguments) -> Value {
        if let Some(name) = hole.qualified()
            && let Some(known) = self.libraries().find_map(|it| it.call(self, name, arguments))
        {
            return self.bounded(known);
        }
        let result = self.unread_result(&Value::Unknown(Rc::clone(hole)), arguments);
        // What outside code made of some functions most likely calls them as it is called.
        if self.is_in_function() && !hole.holds.is_empty() && hole.parent.is_none() {
            let results = hole
                .holds
                .iter()
                .map(|it| self.call_apart(|this| this.call(it, arguments)))
                .collect();
            return self.any_of(results, &[]);
        }
        Hole { origin: hole.qualified_with(["()", ""]), ..result }.into()
    }

    pub(super) fn call_hole_method(
        &mut self,
        receiver: &Rc<Hole>,
        key: &Value,
        arguments: &Arguments,
    ) -> Value {
        let method = receiver.part(key.as_key().map_or(Selector::Any, Selector::Member), 0);
        self.note_use(receiver, UseKind::Exposed);
        let result = self.unread_result(&Value::Unknown(Rc::clone(receiver)), arguments);
        // A method with no other input, such as `toLowerCase()`, gives another form of its object.
        let is_form =
            receiver.qualified().is_none() && arguments.values().all(|it| it.as_key().is_some());
        let getter = key
            .as_str()
            .filter(|_| self.is_typed())
            .and_then(|it| it.strip_prefix("get").or(it.strip_prefix("Get")));
        let name = match getter.filter(|it| !it.is_empty()) {
            Some(property) => property.into(),
            None if is_form => receiver.name.clone(),
            None => Default::default(),
        };
        Hole { origin: method.qualified_with(["()", ""]), name, ..result }.into()
    }

    /// Calls something by its qualified name.
    pub fn call_outside(&mut self, name: &str, operands: &[Value], site: Site) -> Value {
        self.call_hole(
            &Rc::new(Hole::outside(name)),
            &Arguments::new(operands.iter().cloned(), site),
        )
    }
}
