//! Which method or constructor a call means.

use std::rc::Rc;
use std::sync::Arc;

use super::fields::type_name;
use crate::interpret::calls::MAX_CALL_DEPTH;
use crate::interpret::heap::{ClassObject, Object, ObjectId, ObjectKind};
use crate::interpret::members::EXTENDED;
use crate::interpret::operators::kind_of;
use crate::interpret::value::Closure;
use crate::interpret::{Arguments, Interpreter, Kind, Value};
use crate::syntax::{CONSTRUCTOR, Function, Language, OTHER_CONSTRUCTOR, Parameter, THIS, Type};

/// A class with more descendants than this may have any of its methods overridden.
const MAX_HEIRS: usize = 32;

type Ancestry = [(ObjectId, Rc<ClassObject>)];

/// How well an argument suits a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    Maybe,
    Yes,
}

fn fit_if(holds: bool) -> Fit {
    if holds { Fit::Yes } else { Fit::No }
}

pub(super) fn method_closure(
    id: ObjectId,
    class: &ClassObject,
    function: &Arc<Function>,
    receiver: Option<&Value>,
) -> Rc<Closure> {
    Rc::new(Closure {
        function: Arc::clone(function),
        module: class.module,
        scope: class.scope,
        class: Some(id),
        receiver: receiver.filter(|_| function.receiver.is_some()).cloned(),
    })
}

/// Whether a method takes the place of one that its class inherits.
fn overrides(own: &Closure, inherited: &Closure) -> bool {
    let (ours, theirs) = (&own.function.parameters, &inherited.function.parameters);
    let is_alike = |(ours, theirs): (&Parameter, &Parameter)| {
        let [ours, theirs] = [ours, theirs].map(|it| it.declared.as_ref());
        let names = [ours, theirs].map(|it| type_name(it).and_then(|it| it.last_name()));
        names[1].is_some_and(|it| is_type_parameter(it))
            || (names[0] == names[1]
                && ours.map(std::mem::discriminant) == theirs.map(std::mem::discriminant))
    };
    own.class != inherited.class
        && ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(is_alike)
}

/// By convention, one has no small letters.
fn is_type_parameter(name: &str) -> bool {
    !name.contains(char::is_lowercase) && name.len() <= 2
}

impl Interpreter<'_> {
    pub(super) fn declares_method(&self, class: ObjectId, name: &str) -> bool {
        let packages = &self.world.program.packages;
        self.ancestry(class).iter().any(|(_, it)| {
            let in_package = || {
                let key = format!("{}.{name}", it.syntax.name);
                packages.of(it.module).is_some_and(|it| !packages.declaring(it, &key).is_empty())
            };
            it.syntax.methods.iter().any(|it| it.name == name)
                || it.syntax.signatures.iter().any(|it| it.name == name)
                || (self.is_go() && in_package())
        })
    }

    /// A Go method may be in any file of its type's package.
    pub(super) fn go_method(
        &mut self,
        class: ObjectId,
        name: &str,
        receiver: &Value,
    ) -> Option<Rc<Closure>> {
        let own = self.class_object(class).filter(|_| self.is_go())?;
        let key = format!("{}.{name}", own.syntax.name);
        let scope = self.package_scope(self.world.program.packages.of(own.module)?, &key)?;
        let Value::Function(method) = self.heap.get(scope).value(&key)? else { return None };
        Some(Rc::new(Closure { receiver: Some(receiver.clone()), ..Closure::clone(method) }))
    }

    /// `None` if the receiver's class does not say what the method is.
    pub(in crate::interpret) fn call_declared(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let class = self.class_id(receiver)?;
        if let Some(method) = self.go_method(class, name, receiver) {
            return Some(self.invoke(&method, arguments, Some(arguments.site)));
        } else if self.is_go() {
            if self.field_of(class, name).is_some() {
                let callee = self.member(receiver, name);
                return Some(self.distribute(&callee, &mut |this, callee| {
                    match callee.as_hole().and_then(|it| it.holder()) {
                        // To call a part of an unknown value would be to call this method again.
                        Some(_) => this.call_unread(callee, arguments),
                        None => this.call(callee, arguments),
                    }
                }));
            } else if let Some(inner) = self.promoting(class, name, 0) {
                let inner = self.member(receiver, &inner);
                return Some(self.forwarded(|this| this.call_named(&inner, name, arguments)));
            }
        } else if receiver
            .as_hole()
            .is_none_or(|it| it.renaming.is_some() || !self.may_be_overridden(class, name))
        {
            let known = self.call_overload(&self.ancestry(class), name, receiver, arguments);
            if let Some(result) =
                known.or_else(|| self.call_generated(receiver, class, name, arguments))
            {
                return Some(result);
            }
        }
        let result = match receiver.as_hole() {
            Some(hole) if self.declares_method(class, name) => self
                .call_known_method(receiver, name, arguments)
                .filter(|_| self.is_go())
                .unwrap_or_else(|| self.call_hole_method(hole, &Value::text(name), arguments)),
            Some(_) => return None,
            None => self.call_beyond(receiver, name, arguments),
        };
        Some(self.as_result(class, name, result))
    }

    /// What a method that was not followed is declared to give, unless that is overloaded.
    fn as_result(&mut self, class: ObjectId, name: &str, result: Value) -> Value {
        for (_, class) in self.ancestry(class) {
            let all = class.syntax.methods.iter().map(Arc::as_ref).chain(&class.syntax.signatures);
            match all.filter(|it| it.name == name).collect::<Vec<_>>()[..] {
                [] => {}
                [Function { result: Some(declared), .. }] => {
                    return self.in_class(&class, |this| this.as_declared(result, declared));
                }
                _ => break,
            }
        }
        result
    }

    /// A method that an object has from outside the project.
    fn call_beyond(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Value {
        match self.heap.object(receiver).and_then(|it| it.value(&EXTENDED)).cloned() {
            Some(extended) => self.forwarded(|this| this.call_named(&extended, name, arguments)),
            None => (self.call_known_method(receiver, name, arguments))
                .unwrap_or_else(|| self.call_unread(receiver, arguments)),
        }
    }

    /// Whether a class that extends this one may have a method of its own by that name.
    fn may_be_overridden(&mut self, id: ObjectId, name: &str) -> bool {
        let (program, Some(class)) = (self.world.program, self.class_object(id)) else {
            return true;
        };
        let search = || {
            let (mut names, mut next) = (vec![&class.syntax.name], 0);
            while let Some(base) = names.get(next).copied() {
                for (module, heir) in program.packages.with_trait(Language::Java, base) {
                    if names.len() > MAX_HEIRS || program.module(*module).mentions(name) {
                        return true;
                    }
                    names.push(heir);
                }
                next += 1;
            }
            false
        };
        // A class that was made during a root is gone after it, and its number is used again.
        if self.heap.outlives_root(id) {
            *self.overridden.entry((id, name.into())).or_insert_with(search)
        } else {
            search()
        }
    }

    fn call_overload(
        &mut self,
        classes: &Ancestry,
        name: &str,
        receiver: &Value,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (count, mut all) = (arguments.positional.len(), Vec::<Rc<Closure>>::new());
        // An instance method that is called on its class has an unknown receiver.
        let this = Some(receiver).filter(|it| !self.is_class(it));
        for (id, class) in classes {
            for function in class.syntax.methods.iter().filter(|it| it.name == name) {
                let fixed = function.parameters.len();
                let suits = fixed == count
                    || (fixed < count && function.rest.is_some())
                    || (fixed > count && arguments.rest.is_some());
                let closure = method_closure(*id, class, function, this);
                all.extend(
                    (suits && !all.iter().any(|it| overrides(it, &closure))).then_some(closure),
                );
            }
        }
        if all.len() > 1 {
            let ranks: Vec<_> = all.iter().map(|it| self.rank(it, arguments)).collect();
            let mut ranks = ranks.iter().map(|it| Some(it) == ranks.iter().max());
            all.retain(|_| ranks.next().unwrap_or(false));
        }
        match &all[..] {
            [] => None,
            [only] => {
                let spread = self.spread(only, arguments);
                Some(self.invoke(only, spread.as_ref().unwrap_or(arguments), Some(arguments.site)))
            }
            // To run the wrong one would show requests that are never made.
            _ => Some(self.call_unread(receiver, arguments)),
        }
    }

    /// An array stands for all of a method's further arguments.
    fn spread(&mut self, method: &Closure, arguments: &Arguments) -> Option<Arguments> {
        let (last, others) = arguments.positional.split_last()?;
        let is_array =
            last.leaves().any(|it| self.is_list(it) || it.as_hole().is_some_and(|it| it.is_list));
        if !is_array
            || method.function.rest.is_none()
            || others.len() != method.function.parameters.len()
        {
            return None;
        }
        let (mut spread, mut uncertain) =
            (Arguments::new(others.iter().cloned(), arguments.site), Vec::new());
        for element in self.elements(last) {
            let is_sure = uncertain.is_empty() && element.is_sure();
            if is_sure { &mut spread.positional } else { &mut uncertain }.push(element.value);
        }
        spread.rest = (!uncertain.is_empty()).then(|| self.any_of(uncertain, &[]));
        Some(spread)
    }

    /// An overload that is already running is likelier to be calling another.
    fn rank(&mut self, method: &Closure, arguments: &Arguments) -> impl Ord + use<> {
        let class = method.class.and_then(|it| self.class_object(it));
        let pairs = method.function.parameters.iter().zip(&arguments.positional);
        let fit = |(parameter, given): (&Parameter, &Value)| {
            let fits = given
                .leaves()
                .map(|it| self.fit(it, parameter.declared.as_ref(), class.as_deref()));
            fits.max().unwrap_or(Fit::Maybe)
        };
        let fits: Vec<_> = pairs.map(fit).collect();
        let sure = fits.iter().filter(|it| **it == Fit::Yes).count();
        (
            !fits.contains(&Fit::No),
            self.times_running(method) == 0,
            method.function.rest.is_none(),
            sure,
        )
    }

    fn fit(&mut self, value: &Value, declared: Option<&Type>, around: Option<&ClassObject>) -> Fit {
        let kind = value.as_hole().map_or(kind_of(value), |it| it.facts.kind);
        let is_list = self.is_list(value) || value.as_hole().is_some_and(|it| it.is_list);
        let is_vague = kind == Kind::Any
            && !is_list
            && value.as_hole().is_some_and(|it| it.interface.is_none());
        match declared {
            _ if let Some(own) = value.as_hole().and_then(|it| it.class_name.as_deref())
                && type_name(declared).and_then(|it| it.last_name()) == Some(own) =>
            {
                Fit::Yes
            }
            _ if is_vague || value.is_nothing() => Fit::Maybe,
            None => Fit::Maybe,
            _ if let Some(own) =
                self.heap.object(value).and_then(|it| it.class_name.as_deref()) =>
            {
                match type_name(declared).and_then(|it| it.last_name()) {
                    Some(wanted) if wanted == own => Fit::Yes,
                    Some(_) => Fit::Maybe,
                    None => Fit::No,
                }
            }
            Some(Type::Optional(inner)) => self.fit(value, Some(inner), around),
            Some(Type::Text | Type::OneOf(_)) => fit_if(kind == Kind::Text),
            Some(Type::Number) => fit_if(matches!(kind, Kind::Number | Kind::Float)),
            Some(Type::Bool) => fit_if(kind == Kind::Bool),
            Some(Type::List(_)) => fit_if(is_list),
            // A library's own objects may be held as maps too.
            Some(Type::Map) => fit_if(self.is_map(value)).min(Fit::Maybe),
            Some(Type::Named(_)) => match around.and_then(|it| self.class_named(it, declared)) {
                _ if matches!(value, Value::Function(_)) => Fit::Maybe,
                Some(class) => match self.is_instance(value, &Value::Object(class)) {
                    None if self.class_id(value).is_some() => Fit::Maybe,
                    known => fit_if(known == Some(true)),
                },
                None => {
                    let is_parameter = type_name(declared)
                        .and_then(|it| it.last_name())
                        .is_some_and(|it| is_type_parameter(it));
                    fit_if(is_parameter || kind == Kind::Any).min(Fit::Maybe)
                }
            },
        }
    }

    /// `new` in Java. In Go, to call a type is to convert to it.
    pub(in crate::interpret) fn construct(
        &mut self,
        class: ObjectId,
        arguments: &Arguments,
    ) -> Value {
        if self.is_go() {
            return arguments.nth(0);
        }
        let id = self.heap.add(Object::new(ObjectKind::Instance(class), self.path));
        self.run_constructor(class, &Value::Object(id), arguments);
        // `new HashMap<>() {{ ... }}` is only a way to fill in a collection.
        let is_plain = self
            .class_object(class)
            .is_some_and(|it| it.syntax.name.is_empty() && it.syntax.methods.is_empty());
        self.heap
            .get(id)
            .value(&EXTENDED)
            .filter(|_| is_plain)
            .cloned()
            .unwrap_or(Value::Object(id))
    }

    fn run_constructor(&mut self, id: ObjectId, instance: &Value, arguments: &Arguments) {
        let Some(class) =
            self.class_object(id).filter(|_| self.callers.len() < MAX_CALL_DEPTH && self.spend(1))
        else {
            self.call_unread(instance, arguments);
            return;
        };
        let own = [(id, Rc::clone(&class))];
        if self.call_overload(&own, CONSTRUCTOR, instance, arguments).is_some() {
            return;
        } else if class.syntax.name.is_empty() {
            self.call_super(id, instance, None, arguments);
            return;
        }
        self.call_super(id, instance, None, &Arguments::new([], arguments.site));
        self.assign_components(&class, instance, arguments);
    }

    /// With no name, runs the base's constructor and then the initializers of the class's own fields.
    pub(in crate::interpret) fn call_super(
        &mut self,
        id: ObjectId,
        instance: &Value,
        name: Option<&str>,
        arguments: &Arguments,
    ) -> Value {
        let classes = self.ancestry(id);
        let Some(((_, class), ancestors)) = classes.split_first() else { return self.unknown() };
        match name {
            Some(OTHER_CONSTRUCTOR) => self.run_constructor(id, instance, arguments),
            Some(name) => {
                let known = self.call_overload(ancestors, name, instance, arguments);
                return known.unwrap_or_else(|| self.call_beyond(instance, name, arguments));
            }
            None => self.in_class(class, |this| {
                match class.bases.first().and_then(|it| this.class_id(it)) {
                    Some(base) => this.run_constructor(base, instance, arguments),
                    None if this.extend_outside(id, instance, arguments).is_some() => {}
                    None => arguments.values().for_each(|it| this.escape(it)),
                }
                this.declare(&THIS.into(), instance.clone());
                for (name, expression) in
                    class.syntax.fields.iter().filter_map(|it| Some((&it.name, it.value.as_ref()?)))
                {
                    let value = this.evaluate(expression);
                    if !name.is_empty() {
                        this.store(
                            instance,
                            &Value::text(name.clone()),
                            value,
                            this.site(expression.at),
                        );
                    }
                }
            }),
        }
        Value::Undefined
    }
}
