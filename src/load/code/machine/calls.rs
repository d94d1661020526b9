//! Calling functions and classes, and handing values to code that is not read.

use std::rc::Rc;

use super::heap::{Id, Kind, Object};
use super::value::{Arguments, Closure, Hole, Site, Value};
use super::{Flow, Frame, HELPER_STEPS, Machine};
use crate::load::code::clients::Client;
use crate::load::code::syntax::{CONSTRUCTOR, Function, Parameter, Reach};

const MAX_CALL_DEPTH: usize = 48;
/// A function that is running this many times over is not entered again.
const MAX_RECURSION: usize = 2;

impl Machine<'_> {
    pub fn call(&mut self, callee: &Value, arguments: &Arguments, site: Site) -> Value {
        self.distribute(callee, &mut |this, callee| match callee {
            Value::Function(closure) => this.invoke(closure, arguments, Some(site)),
            Value::Object(id) if matches!(this.heap.get(*id).kind, Kind::Class { .. }) => {
                this.instantiate(*id, arguments, site)
            }
            Value::Object(id) if matches!(this.heap.get(*id).kind, Kind::Enum) => arguments.nth(0),
            Value::Client(client) => this.call_client(client, None, arguments, site),
            Value::Unknown(hole) => this.call_unknown(hole, arguments, site),
            other => this.opaque_call(other, arguments),
        })
    }

    /// A call about which nothing is known.
    pub fn opaque_call(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        let sources = self.sources_of(arguments.values().chain([callee]));
        let mut functions: Vec<_> =
            arguments.values().filter(|it| matches!(it, Value::Function(_))).cloned().collect();
        functions.extend(arguments.values().chain([callee]).filter(|it| matches!(it, Value::Client(client) if matches!(**client, Client::Wrapper(_)))).cloned());
        self.release(arguments.values());
        arguments.values().for_each(|it| self.expose(it));
        if self.is_at_top() && !functions.is_empty() {
            return Client::wrapping(&functions).into();
        }
        Hole { sources, ..self.hole("") }.into()
    }

    /// Hands values to code that may do anything with them, such as call them. At the top of a
    /// script that is left for later, since a handler may be being wrapped.
    pub fn release<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) {
        let contents = self.contents(values);
        contents.iter().flat_map(Value::holes).for_each(|hole| self.note_escape(hole));
        let given = Arguments {
            rest: Some(Hole { sources: self.sources_of(&contents), ..self.hole("") }.into()),
            ..Arguments::default()
        };
        for value in &contents {
            match value {
                Value::Client(client) => self.release_client(client),
                Value::Function(closure)
                    if !self.is_at_top()
                        && self.program.leads_to_requests(closure.script)
                        && !self.is_running(closure, 1) =>
                {
                    self.perhaps(|this| {
                        let result = this.invoke(closure, &given, None);
                        this.contents([&result])
                            .iter()
                            .flat_map(Value::holes)
                            .for_each(|hole| this.note_escape(hole));
                    });
                }
                _ => {}
            }
        }
    }

    fn expose(&mut self, value: &Value) {
        let mut pending = vec![value.clone()];
        while let Some(value) = pending.pop().filter(|_| self.spend(1)) {
            match value {
                Value::Either(it) => pending.extend_from_slice(&it.sides),
                Value::Object(id)
                    if matches!(
                        self.heap.get(id),
                        Object { kind: Kind::Plain, is_exposed: false, .. }
                    ) =>
                {
                    let object = self.heap.edit(id);
                    object.is_exposed = true;
                    pending.extend(object.entries.values().cloned());
                }
                _ => {}
            }
        }
    }

    fn is_running(&self, closure: &Closure, times: usize) -> bool {
        let running = self.callers.iter().chain([&self.frame]).filter_map(|it| it.closure.as_ref());
        running.filter(|it| it.site() == closure.site()).count() >= times
    }

    pub(super) fn invoke(
        &mut self,
        closure: &Rc<Closure>,
        arguments: &Arguments,
        called_from: Option<Site>,
    ) -> Value {
        if self.callers.len() >= MAX_CALL_DEPTH
            || self.is_running(closure, MAX_RECURSION)
            || !self.spend(1)
        {
            let contents = self.contents(arguments.values());
            contents.iter().flat_map(Value::holes).for_each(|hole| self.note_escape(hole));
            return self.worked_out_from(&contents);
        }
        let (outer_limit, is_helper) =
            (self.limit, !self.program.leads_to_requests(closure.script));
        self.limit =
            if is_helper { outer_limit.min(self.steps + HELPER_STEPS) } else { self.root_limit };
        let frame = Frame {
            closure: Some(Rc::clone(closure)),
            script: closure.script,
            scope: closure.scope,
            called_from,
            ..Frame::default()
        };
        let (flow, Frame { mut returns, yields, .. }) = self.within(frame, |this| {
            this.scoped(true, |this| {
                this.frame.floor = this.frame.scope;
                this.bind(closure, arguments);
                this.run(&closure.function.body)
            })
        });
        let is_whole = self.steps <= std::mem::replace(&mut self.limit, outer_limit);
        if !is_whole {
            return self.opaque_call(&Value::Absent, arguments);
        }
        self.outcome.entered.extend((!is_helper).then(|| closure.site()));
        returns.extend((flow == Flow::Next).then_some(Value::Null));
        yields.map_or_else(|| self.any_of(returns), Value::Object)
    }

    pub(super) fn within<T>(
        &mut self,
        frame: Frame,
        act: impl FnOnce(&mut Self) -> T,
    ) -> (T, Frame) {
        let known = self.assumed.len();
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        let result = act(self);
        self.assumed.truncate(known);
        (result, std::mem::replace(&mut self.frame, self.callers.pop().unwrap_or_default()))
    }

    fn bind(&mut self, closure: &Closure, arguments: &Arguments) {
        let Function { receiver, parameters, rest, named_rest, .. } = &*closure.function;
        if let Some(name) = receiver {
            let this = closure.receiver.clone().unwrap_or_else(|| self.hole(name).into());
            let base = closure.home.map(|home| {
                if let Kind::Class { base, .. } = &self.heap.get(home).kind {
                    base.clone()
                } else {
                    Value::Absent
                }
            });
            base.into_iter().for_each(|base| {
                self.declare(
                    &"super".into(),
                    Reach::Block,
                    Client::Super { base, this: this.clone() }.into(),
                )
            });
            self.declare(name, Reach::Block, this);
        }
        let is_named = |parameter: &Parameter, name: &str| {
            parameter.target.name().is_some_and(|it| it == name)
        };
        for (at, parameter) in parameters.iter().enumerate() {
            let given = arguments.positional.get(at).or_else(|| {
                Some(&arguments.named.iter().find(|(name, _)| is_named(parameter, name))?.1)
            });
            let other = arguments.rest.as_ref().map(|rest| {
                Hole {
                    id: self.new_choice(),
                    ..rest.as_hole().part(parameter.target.name().map_or("", |it| it))
                }
                .into()
            });
            let value = given.cloned().or(other).unwrap_or_default();
            let value = self.as_annotated(value, parameter);
            self.assign(&parameter.target, value);
        }
        if let Some(target) = rest {
            let others =
                arguments.positional.iter().skip(parameters.len()).chain(&arguments.rest).cloned();
            let others = self.list(others);
            self.assign(target, others);
        }
        if let Some(target) = named_rest {
            let others = arguments
                .named
                .iter()
                .filter(|(name, _)| !parameters.iter().any(|it| is_named(it, name)));
            let others = Object {
                entries: others.cloned().collect(),
                rest: arguments.rest.clone(),
                ..Object::default()
            };
            let others = Value::Object(self.heap.add(others));
            self.assign(target, others);
        }
    }

    /// An unknown argument, with what the parameter's type says about it.
    fn as_annotated(&mut self, value: Value, parameter: &Parameter) -> Value {
        let Some((hole, annotation)) = value
            .hole()
            .filter(|it| it.role.is_none() && it.library.is_none())
            .zip(parameter.annotation.as_ref())
        else {
            return value;
        };
        let Value::Object(id) = self.evaluate(annotation) else { return value };
        let object = self.heap.get(id);
        let values = object
            .entries
            .values()
            .chain(&object.items)
            .filter_map(Value::literal)
            .cloned()
            .collect();
        match object.kind {
            Kind::Enum | Kind::List => Hole { values, ..Hole::clone(hole) }.into(),
            Kind::Class { .. } => self.instantiate(
                id,
                &Arguments { rest: Some(value.clone()), ..Arguments::default() },
                self.site(annotation.at),
            ),
            _ => value,
        }
    }

    pub(super) fn instantiate(&mut self, class: Id, arguments: &Arguments, site: Site) -> Value {
        let instance = self.heap.add(Object::of(Kind::Instance(class)));
        if self.callers.len() >= MAX_CALL_DEPTH || !self.spend(1) {
            return Value::Object(instance);
        }
        let mut declared = Vec::new();
        for id in self.lineage(class).collect::<Vec<_>>().into_iter().rev() {
            let Kind::Class { syntax, script, scope, .. } = self.heap.get(id).kind.clone() else {
                continue;
            };
            declared.extend(
                syntax
                    .fields
                    .iter()
                    .filter(|(_, value)| value.is_none())
                    .map(|(name, _)| name.clone()),
            );
            let frame = Frame { script, scope, floor: self.heap.ids().end, ..Frame::default() };
            self.within(frame, |this| {
                this.scoped(true, |this| {
                    this.declare(&"this".into(), Reach::Block, Value::Object(instance));
                    for (name, value) in syntax
                        .fields
                        .iter()
                        .filter_map(|(name, value)| Some((name, value.as_ref()?)))
                    {
                        let value = this.evaluate(value);
                        this.heap.edit(instance).entries.insert(name.clone(), value);
                    }
                })
            });
        }
        if self
            .call_inherited(
                &Value::Object(class),
                CONSTRUCTOR,
                &Value::Object(instance),
                arguments,
                site,
            )
            .is_none()
        {
            // A data class takes its fields as arguments.
            let others = arguments.rest.iter().flat_map(|rest| {
                declared.iter().map(|name| (name.clone(), rest.as_hole().part(name).into()))
            });
            let given = declared
                .iter()
                .cloned()
                .zip(arguments.positional.iter().cloned())
                .chain(arguments.named.iter().cloned());
            let entries: Vec<_> = others.chain(given).collect();
            self.release(arguments.positional.iter().skip(declared.len()));
            self.heap.edit(instance).entries.extend(entries);
        }
        Value::Object(instance)
    }

    /// `None` if the class has no such method.
    pub fn call_inherited(
        &mut self,
        class: &Value,
        name: &str,
        instance: &Value,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let (Value::Object(class), receiver) = (class, Some(instance.clone())) else { return None };
        let Value::Function(method) = self.own_or_inherited(*class, name)? else { return None };
        Some(self.invoke(
            &Rc::new(Closure { receiver, ..Closure::clone(&method) }),
            arguments,
            Some(site),
        ))
    }
}
