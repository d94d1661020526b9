//! Classes, their instances, and what a declared type says about an unknown value.

use std::rc::Rc;
use std::sync::Arc;

use super::heap::{ClassObject, Object, ObjectId, ObjectKind, Slot};
use super::hole::Origin;
use super::members::EXTENDED;
use super::value::Closure;
use super::{Arguments, Facts, Frame, Hole, Interpreter, Kind, Native, Site, Value};
use crate::source::Text;
use crate::syntax::{CONSTRUCTOR, Class, Expr, ExprKind, ModuleId, Stmt, Type};

/// The most classes that a member is looked for in.
const MAX_ANCESTORS: usize = 16;
/// No instance is made from a type with more calls than this under way.
const MAX_DEPTH_FOR_TYPES: usize = 24;

/// What `super` is in a method of a class.
pub(super) struct Inherited {
    pub class: ObjectId,
    pub receiver: Value,
}

impl Native for Inherited {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        if run.is_typed() {
            return Some(run.call_super(self.class, &self.receiver, method, arguments));
        }
        let ancestors = run.lineage(self.class).split_off(1);
        let name = method.unwrap_or(CONSTRUCTOR);
        run.call_inherited(&ancestors, name, &self.receiver, arguments).or_else(|| match name {
            CONSTRUCTOR => run.extend_outside(self.class, &self.receiver, arguments),
            _ => {
                let extended = run.heap.object(&self.receiver)?.value(&EXTENDED)?.clone();
                Some(run.call_named(&extended, name, arguments))
            }
        })
    }
}

impl Interpreter<'_> {
    pub(super) fn class_object(&self, id: ObjectId) -> Option<Rc<ClassObject>> {
        if let ObjectKind::Class(class) = &self.heap.get(id).kind {
            Some(Rc::clone(class))
        } else {
            None
        }
    }

    pub(super) fn is_relevant_class(&self, id: ObjectId) -> bool {
        self.class_object(id).is_some_and(|it| self.is_relevant(it.module))
    }

    pub(super) fn class(&mut self, syntax: &Arc<Class>, site: Site) -> Value {
        let bases: Vec<_> = syntax.bases.iter().map(|it| self.evaluate(it)).collect();
        let is_enum = bases.iter().any(|base| match base {
            Value::Object(id) => matches!(self.heap.get(*id).kind, ObjectKind::Enum),
            other => other
                .as_hole()
                .and_then(|it| it.qualified())
                .is_some_and(|it| it.starts_with("enum.")),
        });
        let class = ClassObject {
            syntax: Arc::clone(syntax),
            bases,
            module: self.frame.module,
            scope: self.frame.scope,
        };
        let kind = if is_enum { ObjectKind::Enum } else { ObjectKind::Class(Rc::new(class)) };
        let id = self.heap.add(Object::new(kind, self.path));
        let (methods, values): (Vec<_>, Vec<_>) =
            syntax.members.iter().partition(|(_, it)| matches!(it.kind, ExprKind::Function(_)));
        for (name, member) in methods {
            if let ExprKind::Function(function) = &member.kind {
                let slot =
                    Slot { value: self.closure(function, Some(id)), site: self.site(member.at) };
                self.heap.set(id, name, slot);
            }
        }
        // A value may be made from those before it, or from the class by its name.
        self.scoped(false, |this| {
            this.declare(&syntax.name, Value::Object(id));
            for (name, member) in values {
                let value = this.evaluate(member);
                this.is_python().then(|| this.declare(name, value.clone()));
                this.heap.set(id, name, Slot { value, site: this.site(member.at) });
            }
        });
        let class = Value::Object(id);
        if let Some(base) = self.outside_base(id)
            && let Some(base) = base.as_hole().and_then(|it| it.qualified())
            && let Some(value) =
                self.libraries().find_map(|it| it.subclass(self, base, &class, site))
        {
            self.heap.set(id, &EXTENDED, Slot { value, site: Site::default() });
        }
        class
    }

    /// The first class from outside the project that a class extends.
    pub(super) fn outside_base(&self, class: ObjectId) -> Option<Value> {
        let is_outside = |it: &&Value| it.as_hole().is_some_and(|it| it.qualified().is_some());
        let mut ancestors = self.lineage(class).into_iter().filter_map(|it| self.class_object(it));
        ancestors.find_map(|it| it.bases.iter().find(is_outside).cloned())
    }

    /// The class of an instance.
    pub fn class_of(&self, instance: &Value) -> Option<Value> {
        match self.heap.object(instance)?.kind {
            ObjectKind::Instance(class) => Some(Value::Object(class)),
            _ => None,
        }
    }

    /// What a class or an instance has or inherits under each name, the oldest names first.
    pub fn attributes(&self, holder: &Value) -> indexmap::IndexMap<Text, Value> {
        let Value::Object(id) = holder else { return Default::default() };
        let entries = self.lineage(*id).into_iter().rev().flat_map(|it| &self.heap.get(it).entries);
        let own = entries.filter(|(name, _)| **name != EXTENDED);
        own.map(|(name, slot)| (name.clone(), slot.value.clone())).collect()
    }

    /// An instance for which no constructor is run. It extends what `extend` gives for it.
    pub fn bare_instance(&mut self, class: &Value, extend: impl FnOnce(&Value) -> Value) -> Value {
        let Value::Object(class) = class else { return self.unknown() };
        let id = self.heap.add(Object::new(ObjectKind::Instance(*class), self.path));
        let value = extend(&Value::Object(id));
        self.heap.set(id, &EXTENDED, Slot { value, site: Site::default() });
        Value::Object(id)
    }

    /// An object, its class, and that one's ancestors.
    pub(super) fn lineage(&self, id: ObjectId) -> Vec<ObjectId> {
        let (mut lineage, mut next) = (vec![id], 0);
        while let Some(id) = lineage.get(next).filter(|_| next < MAX_ANCESTORS) {
            match &self.heap.get(*id).kind {
                ObjectKind::Instance(class) => lineage.push(*class),
                ObjectKind::Class(class) => lineage.extend(
                    class
                        .bases
                        .iter()
                        .filter_map(|it| if let Value::Object(id) = it { Some(*id) } else { None }),
                ),
                _ => {}
            }
            next += 1;
        }
        lineage
    }

    pub(super) fn own_or_inherited(&self, id: ObjectId, name: &str) -> Option<Value> {
        let inherited = || {
            let is_heir =
                matches!(self.heap.get(id).kind, ObjectKind::Instance(_) | ObjectKind::Class(_));
            is_heir
                .then(|| self.lineage(id))?
                .iter()
                .skip(1)
                .find_map(|it| self.heap.get(*it).value(name).cloned())
        };
        match self.heap.get(id).value(name) {
            Some(own @ Value::Either(_)) if let Some(inherited) = inherited() => {
                Some(own.map_leaves(&mut |it| {
                    if matches!(it, Value::Absent) { inherited.clone() } else { it.clone() }
                }))
            }
            own => own.cloned().or_else(inherited),
        }
    }

    fn call_inherited(
        &mut self,
        classes: &[ObjectId],
        name: &str,
        receiver: &Value,
        arguments: &Arguments,
    ) -> Option<Value> {
        let Value::Function(method) =
            classes.iter().find_map(|it| self.heap.get(*it).value(name))?
        else {
            return None;
        };
        let method =
            Rc::new(Closure { receiver: Some(receiver.clone()), ..Closure::clone(method) });
        Some(self.invoke(&method, arguments, Some(arguments.site)))
    }

    /// Calls the constructor of the outside class that a class extends, if a library knows it.
    pub(super) fn extend_outside(
        &mut self,
        class: ObjectId,
        instance: &Value,
        arguments: &Arguments,
    ) -> Option<Value> {
        let base = self.outside_base(class)?;
        let base = base.as_hole()?.qualified()?;
        let arguments = Arguments { instance: Some(instance.clone()), ..arguments.clone() };
        let extended = self.libraries().find_map(|it| it.call(self, base, &arguments))?;
        self.store(instance, &Value::text(EXTENDED), extended, arguments.site);
        Some(Value::Undefined)
    }

    /// The library's object that a value is, or that its class extends.
    pub fn extended(&self, value: &Value) -> Value {
        let own = self.heap.object(value).and_then(|it| it.value(&EXTENDED)?.leaves().next());
        own.unwrap_or(value).clone()
    }

    pub(super) fn in_class<T>(
        &mut self,
        class: &ClassObject,
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let closure = self.frame.closure.clone();
        let frame = Frame {
            module: class.module,
            scope: class.scope,
            floor: self.heap.next_id(),
            closure,
            ..Frame::default()
        };
        self.within(frame, |this| this.scoped(true, act)).0
    }

    pub(super) fn instantiate(&mut self, class: ObjectId, arguments: &Arguments) -> Value {
        let id = self.heap.add(Object::new(ObjectKind::Instance(class), self.path));
        let (instance, lineage) = (Value::Object(id), self.lineage(class));
        if self.callers.len() >= super::calls::MAX_CALL_DEPTH || !self.spend(1) {
            return instance;
        }
        let classes: Vec<_> =
            lineage.iter().rev().filter_map(|it| self.class_object(*it)).collect();
        let initialize = |this: &mut Self, is_late: bool| {
            for class in
                classes.iter().filter(|it| it.syntax.fields.iter().any(|it| it.value.is_some()))
            {
                this.in_class(class, |this| {
                    this.declare(&"this".into(), instance.clone());
                    for (name, value) in class
                        .syntax
                        .fields
                        .iter()
                        .filter_map(|it| Some((&it.name, it.value.as_ref()?)))
                    {
                        let is_set =
                            this.heap.get(id).value(name).is_some_and(|it| it.as_hole().is_none());
                        if !is_late || (!is_set && matches!(value.kind, ExprKind::Access(_))) {
                            let slot =
                                Slot { value: this.evaluate(value), site: this.site(value.at) };
                            this.heap.set(id, name, slot);
                        }
                    }
                });
            }
        };
        initialize(self, false);
        if self.call_inherited(&lineage, CONSTRUCTOR, &instance, arguments).is_some() {
            // A field may be made from one that the constructor's parameters declare.
            initialize(self, true);
        } else if self.extend_outside(class, &instance, arguments).is_none() {
            self.fill_fields(id, &classes, arguments);
        }
        instance
    }

    /// A data class takes its fields as arguments.
    fn fill_fields(&mut self, id: ObjectId, classes: &[Rc<ClassObject>], arguments: &Arguments) {
        let fields = classes.iter().filter(|_| self.is_python()).flat_map(|it| &it.syntax.fields);
        let names: Vec<_> = fields.map(|it| it.name.clone()).collect();
        for (at, name) in names.iter().enumerate() {
            let value = match (arguments.get(self, at, name), &arguments.rest) {
                (Value::Undefined, _) => continue,
                (_, Some(rest)) if at >= arguments.positional.len() => self.member(rest, name),
                (given, _) => given,
            };
            self.heap.set(id, name, Slot { value, site: arguments.site });
        }
        arguments.positional.iter().skip(names.len()).for_each(|it| self.escape(it));
        if names.is_empty() {
            self.merge_into(id, &arguments.named);
        }
    }

    /// An unknown value, with what its class or its interface declares about the field that holds it.
    pub(super) fn as_field(&mut self, holder: ObjectId, name: &str, value: Value) -> Value {
        if !matches!(self.heap.get(holder).kind, ObjectKind::Instance(_) | ObjectKind::Class(_)) {
            return value;
        }
        for class in self
            .lineage(holder)
            .into_iter()
            .filter_map(|it| self.class_object(it))
            .collect::<Vec<_>>()
        {
            if let Some(declared) = class
                .syntax
                .fields
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| it.declared.as_ref())
            {
                return self.in_class(&class, |this| this.as_declared(value, declared));
            }
        }
        value
    }

    pub(super) fn as_declared(&mut self, value: Value, declared: &Type) -> Value {
        let is_vague = |value: &Value| {
            value.as_hole().is_some_and(|it| {
                it.facts == Facts::default()
                    && it.interface.is_none()
                    && it.renaming.is_none()
                    && !it.is_setting()
            })
        };
        if !value.leaves().any(is_vague) {
            return value;
        }
        value.map_leaves(&mut |leaf| match (leaf.as_hole().filter(|_| is_vague(leaf)), declared) {
            (None, _) => leaf.clone(),
            (Some(hole), Type::Text) => with_facts(hole, Kind::Text, &[]),
            (Some(hole), Type::Number) => with_facts(hole, Kind::Number, &[]),
            (Some(hole), Type::Bool) => with_facts(hole, Kind::Bool, &[]),
            (Some(hole), Type::OneOf(values)) => with_facts(hole, Kind::Text, values),
            (Some(_), Type::Map) => leaf.clone(),
            (Some(_), Type::Optional(inner)) => self.as_declared(leaf.clone(), inner),
            (Some(hole), Type::List(element)) => self.as_list(hole, element.as_deref()),
            (Some(hole), Type::Named(name)) => {
                self.as_named(hole, name).unwrap_or_else(|| leaf.clone())
            }
        })
    }

    fn as_named(&mut self, hole: &Rc<Hole>, name: &Expr) -> Option<Value> {
        let (unknown, site) = (Value::Unknown(Rc::clone(hole)), self.site(name.at));
        let id = match self.evaluate(name) {
            Value::Unknown(class) => {
                let class = class.qualified()?;
                let known = self.libraries().find_map(|it| it.instance(self, class, &unknown));
                let class_name = name.last_name().filter(|_| self.is_typed());
                return known.or_else(|| {
                    Some(
                        Hole {
                            class_name: Some(Rc::new(class_name?.clone())),
                            ..Hole::clone(hole)
                        }
                        .into(),
                    )
                });
            }
            Value::Object(id) => id,
            _ => return None,
        };
        if self.is_typed() {
            return self.as_class(hole, id);
        }
        let Some(class) = self.class_object(id) else {
            let values = self
                .elements(&Value::Object(id))
                .iter()
                .map(|it| it.value.as_str().map(Text::from))
                .collect::<Option<Vec<_>>>()?;
            return Some(with_facts(hole, Kind::Text, &values));
        };
        let is_data = hole.bases().iter().any(|it| it.is_result())
            || self.callers.len() > MAX_DEPTH_FOR_TYPES
            || self.world.libraries.iter().any(|it| it.minds_instances());
        let concrete = match () {
            () if is_data => None,
            () if class.syntax.is_abstract || has_stub(&class.syntax) => {
                self.only_implementation(&class.syntax.name)
            }
            () => Some(id)
                .filter(|it| self.is_relevant_class(*it) && !class.syntax.members.is_empty()),
        };
        Some(match concrete {
            Some(class) => self.any_instance(class, site),
            None => Hole { interface: Some(id), ..Hole::clone(hole) }.into(),
        })
    }

    /// An instance that was made with arguments that are not known.
    pub(super) fn any_instance(&mut self, class: ObjectId, site: Site) -> Value {
        if self.is_typed() {
            return self.any_of_class(class);
        }
        let rest = Hole { id: self.new_id(), origin: Origin::Computed, ..Hole::default() };
        let (path, thrown) = (self.path, self.thrown);
        let arguments = Arguments { rest: Some(rest.into()), ..Arguments::new([], site) };
        let made = self.factory(class).map(|it| self.call(&it, &arguments));
        let made =
            made.filter(|it| self.class_of(it).is_some_and(|it| it.is_same(&Value::Object(class))));
        let instance = made.unwrap_or_else(|| {
            self.path = path;
            self.instantiate(class, &arguments)
        });
        // It was made, so its constructor did not throw.
        self.path = if self.is_dead() { path } else { self.path };
        self.thrown = thrown;
        instance
    }

    /// A class's only static method that makes an instance, and waits for nothing on the way. It
    /// knows what the constructor is given.
    fn factory(&mut self, class: ObjectId) -> Option<Value> {
        let call = format!("new {}(", self.class_object(class)?.syntax.name);
        let makes_instance = |it: &Closure| {
            let written = self.world.program.module(it.module).locate(it.function.at);
            it.function.kind == crate::syntax::FunctionKind::OfClass
                && written.text().contains(&call)
                && !["await ", ".then("].iter().any(|it| written.text().contains(it))
        };
        let mut factories =
            self.heap.get(class).entries.iter().filter_map(|(name, slot)| match &slot.value {
                Value::Function(it) if makes_instance(it) => {
                    Some((name.clone(), self.times_running(it)))
                }
                _ => None,
            });
        let (name, 0) = factories.next().filter(|_| factories.next().is_none())? else {
            return None;
        };
        Some(self.member(&Value::Object(class), &name))
    }

    /// The one class that implements an interface, among those that may call a library.
    fn only_implementation(&mut self, interface: &Text) -> Option<ObjectId> {
        let (module, name) =
            self.outcome.implementation(self.world, self.module().language, interface)?;
        let scope = self.load(module)?;
        if let Value::Object(class) = self.exported(scope, &name)? { Some(class) } else { None }
    }
}

/// The classes at the top of a module that say they implement an interface.
pub(super) fn implementations(
    body: &[Stmt],
    module: ModuleId,
    interface: &Text,
) -> impl Iterator<Item = (ModuleId, Text)> {
    body.iter().filter_map(move |statement| {
        let Stmt::Expr(Expr { kind: ExprKind::Assign(target, value), .. }) = statement else {
            return None;
        };
        let ExprKind::Class(class) = &value.kind else { return None };
        Some((module, target.name()?.clone()))
            .filter(|_| !class.is_abstract && class.implements.contains(interface))
    })
}

fn with_facts(hole: &Hole, kind: Kind, values: &[Text]) -> Value {
    Hole {
        facts: Facts { is_declared: true, values: values.into(), ..Facts::of(kind) },
        ..hole.clone()
    }
    .into()
}

/// Whether a method only throws, as one does that a subclass must supply.
fn has_stub(class: &Class) -> bool {
    fn only_throws(body: &[Stmt]) -> bool {
        match body {
            [Stmt::Block(inner)] => only_throws(inner),
            _ => matches!(body, [Stmt::Throw(_)]),
        }
    }
    let is_stub = |it: &Expr| matches!(&it.kind, ExprKind::Function(it) if only_throws(&it.body));
    class.members.iter().any(|(_, it)| is_stub(it))
}
