//! Reading and writing the members of values.

use std::rc::Rc;

use super::heap::{Object, ObjectId, ObjectKind, Slot};
use super::hole::{Origin, derived};
use super::operators::identity;
use super::path::MAX_WEIGHT;
use super::value::Closure;
use super::{
    Arguments, Condition, Count, Element, Hole, Interpreter, Selector, Site, UseKind, Value,
};
use crate::source::Text;
use crate::syntax::{FunctionKind, Lookup};

/// The entry under which an instance keeps the outside object that it extends.
pub(super) const EXTENDED: Text = Text::new_static("the extended object");

impl Interpreter<'_> {
    /// A member that a library asks for. It is undefined if its object is.
    pub fn member(&mut self, object: &Value, name: &str) -> Value {
        self.access(object, &Value::text(name), Lookup::Optional, Site::default())
    }

    pub fn access(&mut self, object: &Value, key: &Value, lookup: Lookup, site: Site) -> Value {
        if matches!(key, Value::Either(_) | Value::Template(_)) {
            let key = self.spread_out(key);
            return self
                .distribute(&key, &mut |this, key| this.access_by(object, key, lookup, site));
        }
        self.access_by(object, key, lookup, site)
    }

    fn access_by(&mut self, object: &Value, key: &Value, lookup: Lookup, site: Site) -> Value {
        self.distribute_present(object, lookup, &mut |this, object| match (object, key.as_str()) {
            (Value::Object(id), _) if this.heap.get(*id).is_list() => this.of_list(object, key),
            (_, Some(name))
                if this.is_typed()
                    && let Some(found) = this.declared_member(object, name, site) =>
            {
                found
            }
            (Value::Object(id), _) => this.of_object(*id, key, lookup, site),
            (Value::Unknown(hole), _) => match this.heap.overlay(hole) {
                Some(overlay) => this.of_object(overlay, key, lookup, site),
                None => this.of_hole(hole, key, lookup, site),
            },
            (Value::Native(native), Some(name)) => {
                native.member(this, name).unwrap_or_else(|| this.method_of(object, name))
            }
            (Value::Text(..) | Value::Template(_), Some("length")) => this.length(object),
            // The members of a Python enum are held as their values.
            (Value::Text(..) | Value::Number(_), Some("value")) if this.is_python() => {
                object.clone()
            }
            _ => this.computed(&[object.clone(), key.clone()]),
        })
    }

    /// As [`Self::distribute`], where to use null or undefined is an exception, unless the lookup allows it.
    pub(super) fn distribute_present(
        &mut self,
        value: &Value,
        lookup: Lookup,
        act: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let has_others = value.leaves().any(|it| !it.is_nothing());
        self.distribute(value, &mut |this, value| match lookup {
            _ if !value.is_nothing() => act(this, value),
            Lookup::Optional => Value::Undefined,
            _ if has_others => {
                this.throw();
                Value::Undefined
            }
            // Code that could never work is more likely to be set up in a way that was not seen.
            _ => this.unknown(),
        })
    }

    /// A member that is not known, but that is the value's method if it is called.
    fn method_of(&mut self, object: &Value, name: &str) -> Value {
        let origin = Origin::MemberOf(Box::new(object.clone()));
        Hole { id: self.new_id(), name: name.into(), origin, ..Hole::default() }.into()
    }

    fn of_list(&mut self, list: &Value, key: &Value) -> Value {
        match key {
            Value::Number(at) => self.element_at(list, at.value as i64),
            Value::Text(name, _) if name == "length" || name == "size" => self.length(list),
            Value::Text(name, _) => self.method_of(list, name),
            _ => {
                let options = self.elements(list).into_iter().map(|it| it.value).collect();
                self.any_of(options, std::slice::from_ref(key))
            }
        }
    }

    fn of_object(&mut self, id: ObjectId, key: &Value, lookup: Lookup, site: Site) -> Value {
        let Some(name) = key.as_key() else { return self.by_unknown_key(id, key, lookup, site) };
        let own = match self.heap.get(id).kind {
            ObjectKind::Module { .. } => self.exported(id, &name),
            // A Python object that can be indexed has code of its own for that.
            ObjectKind::Instance(_) if lookup == Lookup::Required => None,
            _ => self.own_or_inherited(id, &name),
        };
        self.distribute(&own.unwrap_or(Value::Absent), &mut |this, own| match own {
            Value::Absent => this.beyond_entries(id, key, &name, lookup, site),
            Value::Function(closure) => this.bound(closure, id, site),
            Value::Unknown(_) => this.as_field(id, &name, own.clone()),
            other => other.clone(),
        })
    }

    fn bound(&mut self, closure: &Rc<Closure>, holder: ObjectId, site: Site) -> Value {
        let receiver = match (&self.heap.get(holder).kind, closure.function.kind) {
            _ if closure.function.receiver.is_none() || closure.receiver.is_some() => None,
            (ObjectKind::Instance(class), FunctionKind::OfClass) => Some(*class),
            (ObjectKind::Class(_), FunctionKind::Plain) | (ObjectKind::Module { .. }, _) => None,
            _ => Some(holder),
        };
        let Some(receiver) = receiver else { return Value::Function(Rc::clone(closure)) };
        let bound = Value::Function(Rc::new(Closure {
            receiver: Some(Value::Object(receiver)),
            ..Closure::clone(closure)
        }));
        if closure.function.kind == FunctionKind::Getter {
            self.call(&bound, &Arguments::new([], site))
        } else {
            bound
        }
    }

    /// What an object gives for a key that it has no entry for.
    fn beyond_entries(
        &mut self,
        id: ObjectId,
        key: &Value,
        name: &Text,
        lookup: Lookup,
        site: Site,
    ) -> Value {
        let object = self.heap.get(id);
        let may_be_key = |it: &Value| match it {
            Value::Template(it) => {
                it.text.may_equal(&crate::source::Partial::<()>::literal(name.clone()))
            }
            _ => true,
        };
        let computed: Vec<_> =
            object.computed.iter().filter(|it| may_be_key(&it.0)).map(|it| it.1.clone()).collect();
        let is_closed = computed.is_empty() && !object.is_exposed;
        match (&object.kind, &object.rest[..]) {
            (ObjectKind::Instance(_), _) if name == "__dict__" => Value::Object(id),
            (ObjectKind::Instance(class), _) if name == "__class__" || name == "constructor" => {
                Value::Object(*class)
            }
            (ObjectKind::Instance(_) | ObjectKind::Class(_), _)
                if let Some(extended) = object.value(&EXTENDED).cloned() =>
            {
                self.access(&extended, key, lookup, site)
            }
            (ObjectKind::Class(_), _) if let Some(base) = self.outside_base(id) => {
                self.access(&base, key, lookup, site)
            }
            (ObjectKind::Map, [only]) if is_closed => {
                self.of_hole(&Rc::clone(only), key, lookup, site)
            }
            (ObjectKind::Map | ObjectKind::Enum, []) if is_closed && lookup != Lookup::Required => {
                Value::Undefined
            }
            (_, rest) => {
                let operands: Vec<_> =
                    rest.iter().cloned().map(Value::Unknown).chain(computed).collect();
                let unknown = Hole {
                    id: derived(id as u64, name),
                    name: name.clone(),
                    ..self.computed_hole(&operands)
                };
                self.as_field(id, name, unknown.into())
            }
        }
    }

    fn by_unknown_key(&mut self, id: ObjectId, key: &Value, lookup: Lookup, site: Site) -> Value {
        let object = self.heap.get(id).clone();
        self.spend(object.entries.len() + object.computed.len());
        if let Some((_, value, _)) = object.computed.iter().rfind(|(known, _, when)| {
            known.is_same(key) && self.logic.given(*when, self.path) == Condition::TRUE
        }) {
            return self.narrowed(value.clone());
        }
        let own = object
            .entries
            .values()
            .map(|it| &it.value)
            .chain(object.computed.iter().map(|it| &it.1));
        let mut options: Vec<_> = own
            .flat_map(Value::leaves)
            .filter(|it| !matches!(it, Value::Absent))
            .cloned()
            .collect();
        options = options.iter().map(|it| self.resolved(it)).collect();
        options.extend(object.rest.iter().map(|rest| self.of_hole(rest, key, lookup, site)));
        if object.is_exposed {
            options.push(self.unknown());
        } else if lookup != Lookup::Required && object.rest.is_empty() {
            options.push(Value::Undefined);
        }
        self.any_of(options, std::slice::from_ref(key))
    }

    fn of_hole(&mut self, hole: &Rc<Hole>, key: &Value, lookup: Lookup, site: Site) -> Value {
        let selector = match key {
            Value::Text(name, _) if name == "length" && !self.is_python() => {
                return self.length(&Value::Unknown(Rc::clone(hole)));
            }
            Value::Text(name, _) => Selector::Member(name.clone()),
            Value::Number(at) => Selector::Position(at.value as i64),
            _ => Selector::Any,
        };
        let id = identity(key).map_or_else(|| self.new_id(), |key| derived(hole.id, key));
        let part = Rc::new(hole.part(selector, id));
        if let Some(name) = part.qualified()
            && let Some(known) = self.libraries().find_map(|it| it.value(self, name))
        {
            return known;
        }
        let is_required = lookup == Lookup::Required && self.frames().all(|it| it.open_tries == 0);
        self.note_read(&part, is_required, key.site().unwrap_or(site));
        self.note_required(&part, lookup, key.site().unwrap_or(site));
        match hole.interface.filter(|_| !hole.is_list).zip(key.as_str()) {
            Some((interface, name)) => self.as_field(interface, name, Value::Unknown(part)),
            None => Value::Unknown(part),
        }
    }

    /// A part of an unknown value, which the code is not yet said to have read.
    pub fn part(&mut self, whole: &Value, selector: Selector) -> Value {
        match whole.as_hole() {
            Some(hole) => hole.part(selector.clone(), derived(hole.id, selector)).into(),
            None => self.computed(std::slice::from_ref(whole)),
        }
    }

    /// Sets an entry on the current path.
    pub(super) fn set_entry(&mut self, id: ObjectId, name: &Text, mut value: Value, site: Site) {
        let object = self.heap.get(id);
        self.effects += usize::from(object.born != self.path);
        if object.born != self.path {
            let born = object.born;
            let mut old = object.value(name).cloned().unwrap_or(Value::Absent);
            old = self.coarsened(old);
            if old.weight() > MAX_WEIGHT / 4 {
                let elsewhere = !self.path;
                let path = std::mem::replace(&mut self.path, elsewhere);
                old = self.narrowed(old);
                self.path = path;
            }
            value = Value::either(self.path_since(born), value, old);
        }
        self.heap.set(id, name, Slot { value, site });
    }

    /// Stores a value under a key. To store [`Value::Absent`] is to delete.
    pub fn store(&mut self, object: &Value, key: &Value, value: Value, site: Site) {
        if let (Value::Object(id), Value::Text(name, _)) = (object, key)
            && !self.is_typed()
            && !self.heap.get(*id).is_list()
        {
            return self.set_entry(*id, name, value, site);
        }
        let key = self.spread_out(key);
        self.distribute_present(object, Lookup::Plain, &mut |this, object| {
            this.distribute(&key, &mut |this, key| {
                match object {
                    _ if this.is_typed()
                        && key
                            .as_key()
                            .is_some_and(|it| this.store_declared(object, &it, &value, site)) => {}
                    Value::Object(id) if this.heap.get(*id).is_list() => {
                        this.store_element(*id, key, value.clone())
                    }
                    Value::Object(id) => this.store_entry(*id, key, value.clone(), site),
                    Value::Unknown(hole) => {
                        let selector = key.as_key().map_or(Selector::Any, Selector::Member);
                        this.note_use(&hole.part(selector, 0), UseKind::Written);
                        let overlay = this.overlay_of(hole);
                        this.store_entry(overlay, key, value.clone(), site);
                        // Whoever else has the unknown value can now see what is in it.
                        this.note_escaped(&value);
                    }
                    Value::Native(native) => native.store(this, key, &value, site),
                    _ => this.escape(&value),
                }
                Value::Undefined
            })
        });
    }

    /// Gives an object or an unknown value a member on every path, without the code having stored it.
    pub fn annotate(&mut self, holder: &Value, name: &str, value: Value) {
        let id = match holder {
            Value::Object(id) => *id,
            Value::Unknown(hole) => self.overlay_of(hole),
            _ => return,
        };
        self.heap.set(id, &name.into(), Slot { value, site: Site::default() });
    }

    /// What the code has stored under a name in an unknown value.
    pub fn member_if_stored(&self, unknown: &Value, name: &str) -> Option<&Value> {
        self.heap.get(self.heap.overlay(unknown.as_hole()?)?).value(name)
    }

    pub(super) fn overlay_of(&mut self, hole: &Rc<Hole>) -> ObjectId {
        self.heap.overlay(hole).unwrap_or_else(|| self.heap.add_overlay(hole))
    }

    fn store_entry(&mut self, id: ObjectId, key: &Value, value: Value, site: Site) {
        match key.as_key() {
            Some(name) => self.set_entry(id, &name, value, site),
            None if matches!(value, Value::Absent) => self.thin_out(id, key),
            None => {
                self.effects += 1;
                self.spend(self.heap.get(id).computed.len() + self.heap.get(id).entries.len());
                let when = self.path;
                self.heap.edit(id).computed.push((key.clone(), value, when));
            }
        }
    }

    fn store_element(&mut self, id: ObjectId, key: &Value, value: Value) {
        let elements = &self.heap.get(id).elements;
        let at = key
            .as_number()
            .map(|it| it as usize)
            .filter(|at| *at < elements.len() && elements[..=*at].iter().all(Element::is_sure));
        match at {
            Some(at) if !matches!(value, Value::Absent) => {
                let value = Value::either(self.path, value, elements[at].value.clone());
                self.spend(elements.len());
                self.heap.edit(id).elements[at].value = self.bounded(value);
            }
            _ => {
                self.thin_out(id, key);
                if !matches!(value, Value::Absent) {
                    let when = self.undecided(&[]);
                    self.append(id, Element { value, when, count: Count::ANY });
                }
            }
        }
    }

    /// Notes that any of an object's entries or elements may have been taken out, as `cause` decides.
    pub(super) fn thin_out(&mut self, id: ObjectId, cause: &Value) {
        let mut object: Object = self.heap.get(id).clone();
        self.effects += 1;
        self.spend(object.entries.len() + object.elements.len());
        let stays = |this: &mut Self| {
            let goes = this.undecided(std::slice::from_ref(cause));
            !this.logic.and(this.path, goes)
        };
        for slot in object.entries.values_mut() {
            let value = Value::either(stays(self), slot.value.clone(), Value::Absent);
            slot.value = self.bounded(value);
        }
        for element in &mut object.elements {
            let stays = stays(self);
            element.when = self.logic.and(element.when, stays);
        }
        *self.heap.edit(id) = object;
    }
}
