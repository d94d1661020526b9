//! The fields of structs and objects. One that nothing has set has its type's zero value, unless code
//! that is not read may have set it.

use std::rc::Rc;

use crate::interpret::heap::{ClassObject, Object, ObjectId, ObjectKind, Slot};
use crate::interpret::hole::derived;
use crate::interpret::members::EXTENDED;
use crate::interpret::{Arguments, Hole, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{Expr, ExprKind, Field, Lookup, Member, Type};

/// The entry under which a struct or a list keeps the unknown value that was decoded into it.
pub(in crate::interpret) const DECODED: Text = Text::new_static("what was decoded");
/// The entry under which an empty list keeps the class of its elements.
pub(super) const ELEMENT_CLASS: Text = Text::new_static("the element class");
/// The most types that are looked through, one inside another.
pub(super) const MAX_TYPE_DEPTH: usize = 4;
const INJECTIONS: [&str; 7] =
    ["Inject", "Autowired", "Resource", "Value", "ConfigProperty", "Property", "EJB"];

/// A field, in the class that declares it.
pub(super) struct Declared {
    pub class: Rc<ClassObject>,
    pub position: usize,
}

impl Declared {
    pub fn field(&self) -> &Field {
        &self.class.syntax.fields[self.position]
    }
}

pub(super) fn annotation_name(annotation: &Expr) -> Option<&Text> {
    if let ExprKind::Call(name, _) = &annotation.kind { name.last_name() } else { None }
}

/// The name of a type from the project or from outside it, under any pointer.
pub(super) fn type_name(declared: Option<&Type>) -> Option<&Expr> {
    match declared? {
        Type::Named(name) => Some(name),
        Type::Optional(inner) => type_name(Some(inner)),
        _ => None,
    }
}

/// The value of one key of a Go field's tag.
pub(super) fn tag_value<'t>(tag: &'t str, key: &str) -> Option<&'t str> {
    let mut parts = tag.split('"');
    std::iter::from_fn(|| parts.next().zip(parts.next()))
        .find_map(|(name, value)| (name.trim().trim_end_matches(':') == key).then_some(value))
}

/// The environment variable that a tag or an annotation says a field is filled from.
fn setting_of(field: &Field) -> Option<&str> {
    let tagged =
        ["env", "envconfig"].iter().find_map(|it| tag_value(&field.tag, it)?.split(',').next());
    let annotated = || {
        field.annotations.iter().find_map(|it| match &it.kind {
            ExprKind::Call(_, given)
                if let [Member::Keyed(_, Expr { kind: ExprKind::Text(text), .. })] = &given[..] =>
            {
                text.strip_prefix("${")?.strip_suffix('}')?.split(':').next()
            }
            _ => None,
        })
    };
    tagged.or_else(annotated).filter(|it| !it.is_empty() && !it.contains(char::is_lowercase))
}

impl Interpreter<'_> {
    pub(super) fn field_of(&self, class: ObjectId, name: &str) -> Option<Declared> {
        self.ancestry(class).into_iter().find_map(|(_, class)| {
            let position = class.syntax.fields.iter().position(|it| it.name == name)?;
            Some(Declared { class, position })
        })
    }

    /// The project's class that a type names, where it is written in another class.
    pub(super) fn class_named(
        &mut self,
        around: &ClassObject,
        declared: Option<&Type>,
    ) -> Option<ObjectId> {
        let name = type_name(declared)?;
        let class = self.in_class(around, |this| this.evaluate(name));
        self.class_id(&class)
    }

    /// The embedded field through which a struct has a member. A type from outside may have any.
    pub(super) fn promoting(&mut self, class: ObjectId, name: &str, depth: usize) -> Option<Text> {
        let (class, mut outside) =
            (self.class_object(class).filter(|_| depth < MAX_TYPE_DEPTH)?, None);
        for field in class.syntax.fields.iter().filter(|it| it.is_embedded) {
            match self.class_named(&class, field.declared.as_ref()).filter(|_| self.spend(1)) {
                Some(inner)
                    if self.field_of(inner, name).is_some()
                        || self.declares_method(inner, name)
                        || self.promoting(inner, name, depth + 1).is_some() =>
                {
                    return Some(field.name.clone());
                }
                Some(_) => {}
                // A lock has no member that matters here.
                None if field.name.ends_with("Mutex") => {}
                None => outside = outside.or(Some(field.name.clone())),
            }
        }
        outside
    }

    /// `None` if the value's class does not say what the member is.
    pub(in crate::interpret) fn declared_member(
        &mut self,
        object: &Value,
        name: &str,
        site: Site,
    ) -> Option<Value> {
        let class = self.class_id(object)?;
        let field = self.field_of(class, name);
        if field.is_none() {
            if let Some(scope) = self.static_scope(class, name) {
                return Some(self.variable_in(scope, name));
            } else if let Some(method) = self.go_method(class, name, object) {
                return Some(Value::Function(method));
            }
        }
        match object {
            Value::Unknown(hole) if hole.renaming.is_some() => {
                Some(self.decoded_member(hole, name, site))
            }
            Value::Unknown(hole) => {
                let is_stored = self.member_if_stored(object, name).is_some() || hole.is_result();
                setting_of(field.filter(|_| !is_stored)?.field()).map(|it| self.setting(it))
            }
            Value::Object(id) => {
                let own = self.heap.get(*id).value(name).cloned().unwrap_or(Value::Absent);
                Some(self.distribute(&own, &mut |this, own| match own {
                    Value::Absent => this.unset_field(*id, class, field.as_ref(), name, site),
                    Value::Unknown(_) => this.as_field(*id, name, own.clone()),
                    other => other.clone(),
                }))
            }
            _ => None,
        }
    }

    fn unset_field(
        &mut self,
        id: ObjectId,
        class: ObjectId,
        field: Option<&Declared>,
        name: &str,
        site: Site,
    ) -> Value {
        let (key, object) = (Value::text(name), self.heap.get(id));
        let source = object.value(&DECODED).or(object.value(&EXTENDED).filter(|_| field.is_none()));
        self.distribute(
            &source.cloned().unwrap_or(Value::Absent),
            &mut |this, source| match field {
                _ if !source.is_nothing() => {
                    this.forwarded(|this| this.access(source, &key, Lookup::Plain, site))
                }
                Some(field) => this.initial_value(id, field),
                None if let Some(inner) = this.promoting(class, name, 0) => {
                    let inner = this.member(&Value::Object(id), &inner);
                    this.forwarded(|this| this.access(&inner, &key, Lookup::Plain, site))
                }
                None => this.computed_named(&[], name, Default::default()),
            },
        )
    }

    fn initial_value(&mut self, id: ObjectId, declared: &Declared) -> Value {
        let (field, object) = (declared.field(), self.heap.get(id));
        let is_injected = field
            .annotations
            .iter()
            .filter_map(annotation_name)
            .any(|it| INJECTIONS.contains(&it.as_str()));
        if object.is_exposed || field.is_final || is_injected {
            let unknown = Hole {
                id: derived(id as u64, &field.name),
                name: field.name.clone(),
                ..Hole::default()
            };
            return match setting_of(field) {
                Some(setting) => self.setting(setting),
                None => self.as_field(id, &field.name, unknown.into()),
            };
        }
        // It has been there for as long as its holder.
        let path = std::mem::replace(&mut self.path, object.born);
        let zero = self.in_class(&declared.class, |this| this.zero(field.declared.as_ref()));
        self.path = path;
        if matches!(zero, Value::Object(_) | Value::Native(_)) {
            let old = self.heap.get(id).value(&field.name).cloned().unwrap_or(Value::Absent);
            let value = old
                .map_leaves(&mut |it| if matches!(it, Value::Absent) { &zero } else { it }.clone());
            self.heap.set(id, &field.name, Slot { value, site: Site::default() });
        }
        zero
    }

    fn zero(&mut self, declared: Option<&Type>) -> Value {
        match declared {
            Some(it @ (Type::Number | Type::Bool)) => self.composite(it, &[], Site::default()),
            Some(it @ (Type::Text | Type::List(_) | Type::Named(_))) if self.is_go() => {
                self.composite(it, &[], Site::default())
            }
            _ => Value::Null,
        }
    }

    /// Tells whether the value's class has said where the member goes.
    pub(in crate::interpret) fn store_declared(
        &mut self,
        object: &Value,
        name: &Text,
        value: &Value,
        site: Site,
    ) -> bool {
        let Some(class) = self.class_id(object) else { return false };
        if let Some(hole) = object.as_hole().filter(|it| it.renaming.is_some()) {
            self.store_decoded(hole, name, value, site);
        } else if self.field_of(class, name).is_some() {
            return false;
        } else if let Some(scope) = self.static_scope(class, name) {
            self.set_entry(scope, name, value.clone(), site);
        } else if let Some(inner) = (object.as_hole().is_none() && !self.is_decoded(object))
            .then(|| self.promoting(class, name, 0))
            .flatten()
        {
            let inner = self.member(object, &inner);
            self.forwarded(|this| {
                this.store(&inner, &Value::text(name.clone()), value.clone(), site);
                Value::Undefined
            });
        } else {
            return false;
        }
        true
    }

    pub(in crate::interpret) fn composite(
        &mut self,
        declared: &Type,
        members: &[Member],
        site: Site,
    ) -> Value {
        let (mut declared, mut around) = (declared.clone(), None::<Rc<ClassObject>>);
        for _ in 0..MAX_TYPE_DEPTH {
            let mut evaluate = |name: &Expr| match &around {
                Some(class) => self.in_class(class, |this| this.evaluate(name)),
                None => self.evaluate(name),
            };
            let named = match &declared {
                Type::Text | Type::OneOf(_) => return Value::text(""),
                Type::Number => return Value::number(0.0),
                Type::Bool => return Value::Bool(false),
                Type::Optional(_) => return Value::Null,
                Type::Map => return self.map_of(ObjectKind::Map, members),
                Type::List(element) => {
                    let class =
                        type_name(element.as_deref()).filter(|_| members.is_empty()).map(evaluate);
                    return self.typed_list(members, class);
                }
                Type::Named(name) => evaluate(name),
            };
            match self.class_id(&named).and_then(|id| Some((id, self.class_object(id)?))) {
                Some((_, class)) if let Some(underlying) = class.syntax.underlying.clone() => {
                    (declared, around) = (underlying, Some(class))
                }
                Some((_, class)) if class.syntax.is_abstract => return Value::Null,
                Some((id, class)) => return self.structure(id, &class, members),
                None => return self.outside_structure(&named, members, site),
            }
        }
        self.unknown()
    }

    fn typed_list(&mut self, members: &[Member], class: Option<Value>) -> Value {
        let elements = members.iter().flat_map(|it| self.elements_of(it)).collect();
        let list = self.list_of(elements);
        if let (Value::Object(id), Some(value)) = (&list, class.filter(|it| self.is_class(it))) {
            self.heap.set(*id, &ELEMENT_CLASS, Slot { value, site: Site::default() });
        }
        list
    }

    /// The parts of a literal, each with its field's name if that is written.
    fn given_fields(&mut self, members: &[Member]) -> Vec<(Option<Text>, Slot)> {
        let given = |member: &Member| {
            let (name, value) = match member {
                Member::Keyed(
                    Expr { kind: ExprKind::Name(name) | ExprKind::Text(name), .. },
                    it,
                ) => (Some(name), it),
                Member::Keyed(_, it)
                | Member::Plain(it)
                | Member::Spread(it)
                | Member::Merged(it) => (None, it),
            };
            (name.cloned(), Slot { value: self.evaluate(value), site: self.site(value.at) })
        };
        members.iter().map(given).collect()
    }

    fn structure(&mut self, id: ObjectId, class: &ClassObject, members: &[Member]) -> Value {
        let given = self.given_fields(members).into_iter().zip(&class.syntax.fields);
        let entries =
            given.map(|((name, slot), field)| (name.unwrap_or(field.name.clone()), slot)).collect();
        Value::Object(
            self.heap.add(Object { entries, ..Object::new(ObjectKind::Instance(id), self.path) }),
        )
    }

    /// A library sees a literal of its type as a call of that type, with the fields as named arguments.
    fn outside_structure(&mut self, class: &Value, members: &[Member], site: Site) -> Value {
        let given = self.given_fields(members);
        let (mut fields, mut positional) = (Object::new(ObjectKind::Map, self.path), Vec::new());
        for (name, slot) in given {
            match name {
                Some(name) => _ = fields.entries.insert(name, slot),
                None => positional.push(slot.value),
            }
        }
        let named = Value::Object(self.heap.add(fields));
        self.call(class, &Arguments { named, ..Arguments::new(positional, site) })
    }
}
