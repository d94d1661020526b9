//! What a library that turns objects into other values, and back, needs to know of their classes.
//!
//! A decoded object is held as the unknown value that it came from, so the trace shows which parts of
//! that the code uses.

use std::rc::Rc;

use super::fields::{
    DECODED, ELEMENT_CLASS, MAX_TYPE_DEPTH, annotation_name, tag_value, type_name,
};
use crate::interpret::heap::{ClassObject, ObjectId, ObjectKind};
use crate::interpret::{Arguments, Hole, Interpreter, Kind, Selector, Site, UseKind, Value};
use crate::source::Text;
use crate::syntax::{Expr, ExprKind, Lookup, Member, Type};

/// A field, a getter, or both.
pub struct Property {
    /// The field's name or, if there is none, the getter's less its prefix.
    pub name: Text,
    /// The method that gives it, if that is written out.
    pub getter: Option<Text>,
    /// Its kind, if it is of a built-in type.
    pub kind: Kind,
    /// The simple name of its type, if it is of a class.
    pub class_name: Option<Text>,
    pub annotations: Vec<Annotation>,
    tag: Text,
}

pub struct Annotation {
    pub name: Text,
    /// A map. An argument with no name is under `value`.
    pub arguments: Value,
}

/// The name that a field has in what its object is decoded from.
pub struct Renaming {
    pub field: Text,
    pub name: Text,
    /// False if a name that is only much like it would do as well.
    pub is_exact: bool,
}

impl Property {
    pub fn tag(&self, key: &str) -> Option<&str> {
        tag_value(&self.tag, key)
    }
}

fn kind_of(declared: Option<&Type>) -> Kind {
    match declared {
        Some(Type::Text) => Kind::Text,
        Some(Type::Number) => Kind::Number,
        Some(Type::Bool) => Kind::Bool,
        Some(Type::Optional(inner)) => kind_of(Some(inner)),
        _ => Kind::Any,
    }
}

/// The same unknown value, with nothing said of its class.
fn raw(hole: &Hole) -> Value {
    Hole { interface: None, renaming: None, is_list: false, ..hole.clone() }.into()
}

impl Interpreter<'_> {
    /// The project's class of a value, if that is known and always the same.
    pub fn declared_class(&self, value: &Value) -> Option<Value> {
        let mut classes = value.leaves().filter(|it| !it.is_nothing()).map(|it| self.class_id(it));
        let first = classes.next()??;
        classes.all(|it| it == Some(first)).then_some(Value::Object(first))
    }

    /// The class of a list's elements, if that is declared.
    pub fn element_class(&self, list: &Value) -> Option<Value> {
        match list {
            Value::Unknown(hole) => hole.interface.filter(|_| hole.is_list).map(Value::Object),
            _ => self.heap.object(list)?.value(&ELEMENT_CLASS).cloned(),
        }
    }

    /// Says which of a library's classes a new map stands for, so that an overload can be chosen for it.
    pub fn name_class(&mut self, map: Value, name: &str) -> Value {
        if let Value::Object(id) = map {
            self.heap.unjournalled(id).class_name = Some(name.into());
        }
        map
    }

    /// A copy of a map that stands for the same class.
    pub fn copied(&mut self, map: &Value) -> Value {
        let copy = self.merged(std::slice::from_ref(map));
        match self.heap.object(map).and_then(|it| it.class_name.clone()) {
            Some(name) => self.name_class(copy, &name),
            None => copy,
        }
    }

    pub fn has_method(&self, class: &Value, name: &str) -> bool {
        self.class_id(class).is_some_and(|it| self.declares_method(it, name))
    }

    pub fn is_abstract(&self, class: &Value) -> bool {
        self.class_id(class)
            .and_then(|it| self.class_object(it))
            .is_none_or(|it| it.syntax.is_abstract)
    }

    /// Those of a class and then of its ancestors.
    pub fn annotations(&mut self, class: &Value) -> Vec<Annotation> {
        let classes = self.class_id(class).map(|it| self.ancestry(it)).unwrap_or_default();
        classes.iter().flat_map(|(_, it)| self.evaluated(it, &it.syntax.annotations)).collect()
    }

    /// Lombok's `@Getter(onMethod_ = ...)` holds others, which count as well.
    fn evaluated(&mut self, class: &ClassObject, annotations: &[Expr]) -> Vec<Annotation> {
        let (mut pending, mut all) = (annotations.iter().collect::<Vec<_>>(), Vec::new());
        while let Some(next) = pending.pop() {
            let (ExprKind::Call(_, members) | ExprKind::List(members)) = &next.kind else {
                continue;
            };
            match annotation_name(next).filter(|it| *it != "Getter" && *it != "__") {
                Some(name) => {
                    let arguments =
                        self.in_class(class, |this| this.map_of(ObjectKind::Map, members));
                    all.push(Annotation { name: name.clone(), arguments });
                }
                None => pending.extend(members.iter().filter_map(|it| match it {
                    Member::Keyed(_, inner) | Member::Plain(inner) => Some(inner),
                    _ => None,
                })),
            }
        }
        all
    }

    /// With those that it inherits or embeds. `None` if it may have others, from outside the project.
    pub fn properties(&mut self, class: &Value) -> Option<Vec<Property>> {
        let (id, mut all) = (self.class_id(class)?, Vec::new());
        self.add_fields(id, 0, &mut all)?;
        for (_, class) in self.ancestry(id) {
            for getter in class
                .syntax
                .methods
                .iter()
                .filter(|it| it.receiver.is_some() && it.parameters.is_empty())
            {
                let Some(name) = getter.name.strip_prefix("get").or(getter.name.strip_prefix("is"))
                else {
                    continue;
                };
                if all.iter().all(|it| !it.name.eq_ignore_ascii_case(name)) {
                    all.push(property(name.into(), getter.result.as_ref(), Text::default()));
                }
                let annotations = self.evaluated(&class, &getter.annotations);
                if let Some(own) = all.iter_mut().find(|it| it.name.eq_ignore_ascii_case(name)) {
                    (own.getter, own.kind) =
                        (Some(getter.name.clone()), kind_of(getter.result.as_ref()));
                    own.annotations.extend(annotations);
                }
            }
        }
        Some(all)
    }

    fn add_fields(&mut self, id: ObjectId, depth: usize, all: &mut Vec<Property>) -> Option<()> {
        for (_, class) in self.ancestry(id) {
            if depth >= MAX_TYPE_DEPTH
                || class.syntax.underlying.is_some()
                || !self.spend(class.syntax.fields.len())
            {
                return None;
            }
            let (embedded, own): (Vec<_>, Vec<_>) = class
                .syntax
                .fields
                .iter()
                .partition(|it| it.is_embedded && !it.tag.contains("\"-\""));
            for field in own.into_iter().filter(|it| !it.name.is_empty()) {
                let annotations = self.evaluated(&class, &field.annotations);
                let own = Property {
                    annotations,
                    ..property(field.name.clone(), field.declared.as_ref(), field.tag.clone())
                };
                // The tag that leaves out an embedded struct may be meant for another library.
                (!field.is_embedded).then_some(())?;
                all.extend(all.iter().all(|it| it.name != own.name).then_some(own));
            }
            for field in embedded {
                let inner = self.class_named(&class, field.declared.as_ref())?;
                self.add_fields(inner, depth + 1, all)?;
            }
        }
        Some(())
    }

    /// An unknown value, or each element of one, as an object of a class.
    pub fn decoded(
        &mut self,
        source: &Value,
        class: &Value,
        renaming: &Rc<[Renaming]>,
        is_list: bool,
    ) -> Value {
        let interface = self.class_id(class);
        self.distribute(source, &mut |this, source| match source.as_hole() {
            Some(hole) => Hole {
                interface,
                is_list,
                renaming: Some(Rc::clone(renaming)),
                ..Hole::clone(hole)
            }
            .into(),
            None if is_list && this.is_list(source) => {
                let mut elements = this.elements(source);
                elements
                    .iter_mut()
                    .for_each(|it| it.value = this.decoded(&it.value, class, renaming, false));
                this.list_of(elements)
            }
            None if source.is_nothing() => source.clone(),
            None => Hole { interface, is_list, ..this.opaque(source) }.into(),
        })
    }

    /// What a value becomes in code that is not read.
    fn opaque(&mut self, value: &Value) -> Hole {
        self.escape(value);
        self.computed_hole(std::slice::from_ref(value))
    }

    /// Makes a struct, or a list whose address was given, stand for another value from now on.
    pub fn fill(&mut self, target: &Value, value: &Value) {
        self.distribute(target, &mut |this, target| {
            match target {
                Value::Object(id) if !this.is_map(target) => {
                    for name in this.heap.get(*id).entries.keys().cloned().collect::<Vec<_>>() {
                        if name != ELEMENT_CLASS {
                            this.set_entry(*id, &name, Value::Absent, Site::default());
                        }
                    }
                    this.set_entry(*id, &DECODED, value.clone(), Site::default());
                    this.heap.edit(*id).is_exposed = true;
                }
                _ => {
                    _ = this.call_unread(target, &Arguments::new([value.clone()], Site::default()))
                }
            }
            Value::Undefined
        });
    }

    pub(super) fn is_decoded(&self, object: &Value) -> bool {
        self.heap.object(object).is_some_and(|it| it.entries.contains_key(&DECODED))
    }

    /// The value that an object was decoded from, if it was.
    pub fn source_of(&mut self, object: &Value) -> Option<Value> {
        let own = self.heap.object(object).map_or(Some(object), |it| it.value(&DECODED))?;
        let own = self.narrowed(own.clone());
        own.leaves()
            .find_map(|it| it.as_hole().filter(|it| it.renaming.is_some()).map(|it| raw(it)))
    }

    /// What the code has stored in a field of an instance. It is absent where there is nothing.
    pub fn stored_field(&self, object: &Value, name: &str) -> Value {
        self.heap.object(object).and_then(|it| it.value(name)).cloned().unwrap_or(Value::Absent)
    }

    pub(super) fn decoded_member(&mut self, hole: &Rc<Hole>, field: &str, site: Site) -> Value {
        let Some(renamed) =
            hole.renaming.iter().flat_map(|it| it.iter()).find(|it| it.field == field)
        else {
            return self.opaque(&raw(hole)).into();
        };
        if !renamed.is_exact {
            self.note_use(&hole.part(Selector::Member(renamed.name.clone()), 0), UseKind::Probed);
        }
        // The use is shown where the getter is called.
        let site =
            self.frame.called_from.filter(|_| self.is_in_class(hole.interface)).unwrap_or(site);
        let value =
            self.access(&raw(hole), &Value::text(renamed.name.clone()), Lookup::Plain, site);
        hole.interface.map_or(value.clone(), |class| self.as_field(class, field, value))
    }

    fn is_in_class(&self, class: Option<ObjectId>) -> bool {
        !self.is_go()
            && self
                .frame
                .closure
                .as_ref()
                .and_then(|it| it.class)
                .zip(class)
                .is_some_and(|(own, class)| self.lineage(class).contains(&own))
    }

    pub(super) fn store_decoded(
        &mut self,
        hole: &Rc<Hole>,
        field: &str,
        value: &Value,
        site: Site,
    ) {
        match hole.renaming.iter().flat_map(|it| it.iter()).find(|it| it.field == field) {
            Some(renamed) => {
                // The encoder may give it any form, so only a text stays as it is.
                let is_text = value.leaves().all(|it| {
                    matches!(it, Value::Text(..) | Value::Template(_) | Value::Object(_))
                });
                let value = if is_text {
                    value.clone()
                } else {
                    self.computed(std::slice::from_ref(value))
                };
                self.store(&raw(hole), &Value::text(renamed.name.clone()), value, site)
            }
            None => self.escape(value),
        }
    }
}

fn property(name: Text, declared: Option<&Type>, tag: Text) -> Property {
    let class_name = type_name(declared).and_then(Expr::last_name).cloned();
    Property {
        name,
        getter: None,
        kind: kind_of(declared),
        class_name,
        annotations: Vec::new(),
        tag,
    }
}
