//! What an unknown value of a declared class is. One that holds a library's object or a setting is a
//! *service*: a container would have made it with its constructor, so that is how it is made here.

use std::rc::Rc;

use super::fields::type_name;
use super::methods::method_closure;
use crate::interpret::heap::{ClassObject, Object, ObjectId, ObjectKind};
use crate::interpret::modules::MAX_OPEN_MODULES;
use crate::interpret::value::Closure;
use crate::interpret::{Arguments, Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{CONSTRUCTOR, Language, ModuleId, Type};

const STAND_INS: [&str; 6] = ["Mock", "Fake", "Stub", "InMemory", "mock", "fake"];

impl Interpreter<'_> {
    pub(in crate::interpret) fn as_list(
        &mut self,
        hole: &Rc<Hole>,
        element: Option<&Type>,
    ) -> Value {
        let class = type_name(element).map(|it| self.evaluate(it));
        let interface = class.and_then(|it| self.class_id(&it));
        Hole { is_list: true, interface, ..Hole::clone(hole) }.into()
    }

    pub(in crate::interpret) fn as_class(
        &mut self,
        hole: &Rc<Hole>,
        id: ObjectId,
    ) -> Option<Value> {
        let class = self.class_object(id)?;
        if let Some(underlying @ (Type::List(_) | Type::Map)) = &class.syntax.underlying {
            return Some(self.in_class(&class, |this| {
                this.as_declared(Value::Unknown(Rc::clone(hole)), underlying)
            }));
        }
        let concrete = match () {
            () if hole.bases().iter().any(|it| it.is_result()) => None,
            () if class.syntax.is_abstract => self.implementation_of(&class),
            () => Some(id),
        };
        Some(match concrete.and_then(|it| self.service(it)) {
            Some(service) => Value::Object(service),
            None => Hole { interface: Some(id), ..Hole::clone(hole) }.into(),
        })
    }

    /// The receiver of a method that nothing was seen to call.
    pub(in crate::interpret) fn any_of_class(&mut self, class: ObjectId) -> Value {
        match self.service(class) {
            Some(service) => Value::Object(service),
            None => Hole { id: self.new_id(), interface: Some(class), ..Hole::default() }.into(),
        }
    }

    /// The one class that implements an interface, among those that may call a library.
    fn implementation_of(&mut self, interface: &ClassObject) -> Option<ObjectId> {
        let (packages, syntax) = (&self.world.program.packages, &interface.syntax);
        let has_all = |(module, name): &(ModuleId, &Text)| {
            let declares = |method: &Text| {
                packages.of(*module).is_some_and(|it| {
                    !packages.declaring(it, &format!("{name}.{method}")).is_empty()
                })
            };
            match self.is_go() {
                true => syntax.signatures.iter().all(|it| declares(&it.name)),
                false => packages.may_see(*module, interface.module),
            }
        };
        let heirs = match self.is_go() {
            true => packages.with_trait(Language::Go, &syntax.signatures.first()?.name),
            false => packages.with_trait(Language::Java, &syntax.name),
        };
        let is_real = |(module, name): &&(ModuleId, &Text)| {
            self.is_relevant(*module) && !STAND_INS.iter().any(|it| name.contains(it))
        };
        let mut found = heirs.iter().filter(is_real).filter(|it| has_all(it));
        let (module, name) = *found.next().filter(|_| found.next().is_none())?;
        self.load(module)?;
        let scope = self.package_scope(packages.of(module)?, name)?;
        let class = self.variable_in(scope, name);
        let id = self.class_id(&class)?;
        let agrees = syntax.signatures.iter().take(3).all(|wanted| {
            self.go_method(id, &wanted.name, &class)
                .is_none_or(|it| it.function.parameters.len() == wanted.parameters.len())
        });
        Some(id)
            .filter(|it| agrees && self.class_object(*it).is_some_and(|it| !it.syntax.is_abstract))
    }

    fn service(&mut self, id: ObjectId) -> Option<ObjectId> {
        if let Some(known) = self.services.get(&id) {
            return *known;
        }
        let class = self
            .class_object(id)
            .filter(|it| it.syntax.constants.is_empty() && !it.syntax.name.is_empty())?;
        // In Go, a type's methods may be in other files than the type.
        let packages = &self.world.program.packages;
        let with_methods =
            packages.declaring(packages.of(class.module)?, &format!("{}.", class.syntax.name));
        let is_relevant =
            with_methods.iter().chain([&class.module]).any(|it| self.is_relevant(*it));
        if !is_relevant
            || !self.heap.outlives_root(id)
            || self.world.libraries.iter().any(|it| it.minds_instances())
            || self.loading.len() >= MAX_OPEN_MODULES / 2
        {
            return None;
        }
        self.services.insert(id, None);
        let mark = self.heap.mark();
        let made = self.lastingly(class.module, class.scope, mark, |this| {
            let instance = this.long_lived(id, &class);
            if this.holds_service(instance, id) { Value::Object(instance) } else { Value::Null }
        });
        let service = if let Value::Object(id) = made { Some(id) } else { None };
        self.services.insert(id, service);
        service
    }

    /// An instance from the constructor that takes least, in which whatever may have changed since is unknown.
    pub(super) fn long_lived(&mut self, id: ObjectId, class: &ClassObject) -> ObjectId {
        let (path, blank) =
            (self.path, self.heap.add(Object::new(ObjectKind::Instance(id), self.path)));
        let (site, mut made) =
            (Site { module: class.module, ..Site::default() }, Value::Object(blank));
        let unknown = Arguments { rest: Some(self.unknown()), ..Arguments::new([], site) };
        let own = class.syntax.methods.iter().filter(|it| it.name == CONSTRUCTOR);
        let mut makers: Vec<_> = own.map(|it| method_closure(id, class, it, Some(&made))).collect();
        makers.extend(self.go_constructors(class));
        match makers.iter().min_by_key(|it| it.function.parameters.len()) {
            Some(maker) if self.is_go() => made = self.invoke(maker, &unknown, None),
            Some(maker) => _ = self.invoke(maker, &unknown, None),
            None => _ = self.call_super(id, &made, None, &Arguments::new([], site)),
        }
        // A Go constructor may also give an error.
        let firsts = made.leaves().flat_map(|it| {
            match self.heap.object(it).and_then(|it| it.elements.first()) {
                Some(first) => first.value.leaves(),
                None => it.leaves(),
            }
        });
        let instance = firsts
            .filter(|it| self.class_id(it) == Some(id))
            .find_map(|it| if let Value::Object(id) = it { Some(*id) } else { None })
            .unwrap_or(blank);
        if self.is_dead() {
            self.path = path;
        }
        self.forget_state(instance, id);
        instance
    }

    /// The functions in a type's file that are named as its constructor would be.
    fn go_constructors(&self, class: &ClassObject) -> Vec<Rc<Closure>> {
        let (Some(scope), true) = (self.modules.get(&class.module), self.is_go()) else {
            return Vec::new();
        };
        let (text, literal) =
            (self.world.program.module(class.module).text(), format!("{}{{", class.syntax.name));
        let functions =
            self.heap.get(*scope).entries.iter().filter_map(|(name, it)| match &it.value {
                Value::Function(it) if name.starts_with("New") || name.starts_with("new") => {
                    Some(it)
                }
                _ => None,
            });
        let makes_one = |it: &&Rc<Closure>| {
            let range = it.function.at.start as usize..it.function.at.end as usize;
            it.function.receiver.is_none()
                && text.get(range).is_some_and(|it| it.contains(&literal))
        };
        functions.filter(makes_one).cloned().collect()
    }

    fn forget_state(&mut self, instance: ObjectId, class: ObjectId) {
        let mut entries = self.heap.get(instance).entries.clone();
        entries.retain(|name, slot| {
            slot.value = self.narrowed(slot.value.clone());
            let is_final = self.field_of(class, name).is_none_or(|it| it.field().is_final);
            if let Value::Object(id) = slot.value {
                self.heap.edit(id).is_exposed = true;
            }
            is_final
                || slot.value.leaves().all(|it| match it {
                    Value::Text(text, _) => !text.is_empty(),
                    Value::Null
                    | Value::Undefined
                    | Value::Absent
                    | Value::Bool(_)
                    | Value::Number(_) => false,
                    _ => true,
                })
        });
        let object = self.heap.edit(instance);
        (object.entries, object.is_exposed) = (entries, true);
    }

    fn holds_service(&mut self, instance: ObjectId, class: ObjectId) -> bool {
        let classes = self.ancestry(class);
        classes.iter().flat_map(|(_, it)| &it.syntax.fields).filter(|it| !it.name.is_empty()).any(
            |field| {
                let value = self.member(&Value::Object(instance), &field.name);
                let is_setting = |it: &Value| it.as_hole().is_some_and(|it| it.is_setting());
                value.leaves().any(|it| match it {
                    Value::Native(native) => native.parts().is_empty(),
                    Value::Template(it) => it.text.holes().any(is_setting),
                    Value::Object(_) => self
                        .class_id(it)
                        .filter(|_| !self.is_class(it))
                        .is_some_and(|it| self.service(it).is_some()),
                    other => is_setting(other),
                })
            },
        ) || matches!(self.extended(&Value::Object(instance)), Value::Native(_))
    }
}
