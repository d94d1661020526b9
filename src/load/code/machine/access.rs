//! Reading and writing the members of values.

use std::rc::Rc;

use super::Machine;
use super::heap::{Id, Kind, Object};
use super::value::{Arguments, Closure, Hole, Piece, Role, Site, Value, Words, merged};
use crate::load::code::wiring::Setting;
use crate::source::Text;

/// How far into nested objects a value is followed, and through how many base classes.
const MAX_DEPTH: usize = 8;
const ENVIRONMENTS: [&str; 3] = ["process.env", "os.environ", "ctx.env"];
/// The members of a value in DynamoDB's JSON, which only give its type.
pub const TYPE_CODES: [&str; 4] = ["S", "N", "B", "BOOL"];

impl Machine<'_> {
    pub fn setting(&mut self, name: &str, site: Site) -> Value {
        match self.environment.get(name) {
            Some(Setting::Known(text)) => Value::Text(Rc::new(Words {
                pieces: vec![Piece::Literal(text.clone())],
                site,
                is_setting: true,
            })),
            Some(Setting::Unknown(hint)) => {
                Hole { is_setting: true, ..Hole::default().part(&format!("{name} {hint}")) }.into()
            }
            None => Hole { is_setting: true, ..Hole::default().part(name) }.into(),
        }
    }

    /// A member that the machine itself asks for.
    pub fn member(&mut self, object: &Value, name: &str) -> Value {
        let site = Site { script: self.frame.script, ..Site::default() };
        let member = self.access(object, &Value::text(name, site), site, false);
        self.narrow(member)
    }

    pub(super) fn access(
        &mut self,
        object: &Value,
        key: &Value,
        site: Site,
        must_exist: bool,
    ) -> Value {
        self.distribute(object, &mut |this, object| {
            this.distribute(key, &mut |this, key| match (object, key.literal()) {
                (Value::Object(id), _) => this.of_object(*id, key, site, must_exist),
                (Value::Unknown(hole), _) => this.of_hole(hole, key, site, must_exist),
                (Value::Client(client), Some(name)) => this.of_client(client, name),
                (Value::Text(_) | Value::Number(_), Some(name)) if name == "value" => {
                    object.clone()
                }
                _ => this.worked_out_from(std::slice::from_ref(object)),
            })
        })
    }

    fn of_object(&mut self, id: Id, key: &Value, site: Site, must_exist: bool) -> Value {
        let object = self.heap.get(id);
        let is_exact =
            object.rest.is_none() && object.items.iter().all(|it| !matches!(it, Value::Either(_)));
        let name = match (key, key.literal()) {
            (Value::Number(at), _)
                if let Some(item) = at
                    .parse()
                    .ok()
                    .and_then(|at: usize| object.items.get(at))
                    .filter(|_| object.is_list() && is_exact) =>
            {
                return item.clone();
            }
            (Value::Text(_), Some(_)) if object.is_list() => return self.unknown(),
            (_, Some(name)) if !object.is_list() => name,
            _ => {
                let options = object
                    .entries
                    .values()
                    .chain(
                        object
                            .items
                            .iter()
                            .skip(usize::from(!object.is_list()))
                            .step_by(if object.is_list() { 1 } else { 2 }),
                    )
                    .chain(&object.rest)
                    .cloned()
                    .collect();
                return self.any_of(options);
            }
        };
        if let Kind::Module { .. } = object.kind {
            return self.exported(id, name, 0).unwrap_or_else(|| self.hole(name).into());
        }
        match self.own_or_inherited(id, name) {
            Some(Value::Function(closure))
                if closure.function.receiver.is_some() && closure.receiver.is_none() =>
            {
                let bound = Value::Function(Rc::new(Closure {
                    receiver: Some(Value::Object(id)),
                    ..Closure::clone(&closure)
                }));
                if closure.function.is_getter {
                    self.call(&bound, &Arguments::default(), site)
                } else {
                    bound
                }
            }
            Some(value) => value,
            None => match (self.heap.get(id), name.as_str()) {
                (Object { rest: Some(rest), .. }, _) => {
                    self.access(&rest.clone(), key, site, must_exist)
                }
                (_, "__dict__") => Value::Object(id),
                (object @ Object { kind: Kind::Plain | Kind::Enum, .. }, _)
                    if !object.is_open() && !must_exist =>
                {
                    Value::Absent
                }
                _ => self.hole(name).into(),
            },
        }
    }

    pub(super) fn own_or_inherited(&self, id: Id, name: &str) -> Option<Value> {
        self.lineage(id).find_map(|it| self.heap.get(it).entries.get(name).cloned())
    }

    /// An object, its class, and that one's bases.
    pub(super) fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        let parent = |id: &Id| match self.heap.get(*id).kind {
            Kind::Instance(parent) | Kind::Class { base: Value::Object(parent), .. } => {
                Some(parent)
            }
            _ => None,
        };
        std::iter::successors(Some(id), parent).take(MAX_DEPTH)
    }

    /// One of some values, and unknown if there are none.
    pub fn any_of(&mut self, mut options: Vec<Value>) -> Value {
        options.retain(|it| !matches!(it, Value::Absent));
        self.spend(options.len());
        let chosen =
            options.into_iter().reduce(|all, next| Value::either(self.new_choice(), all, next));
        chosen.unwrap_or_else(|| self.unknown())
    }

    fn of_hole(&mut self, hole: &Rc<Hole>, key: &Value, site: Site, must_exist: bool) -> Value {
        let name = key.literal().filter(|_| matches!(key, Value::Text(_)));
        match (hole.role, name) {
            (Some((call, role)), _) => {
                self.of_answer(hole, call, role, key, key.site().unwrap_or(site), must_exist)
            }
            (_, Some(name))
                if hole.library.as_deref().is_some_and(|it| ENVIRONMENTS.contains(&it)) =>
            {
                self.setting(name, site)
            }
            (_, Some(name)) if TYPE_CODES.contains(&name.as_str()) || name == "value" => {
                Value::Unknown(Rc::clone(hole))
            }
            (_, Some(name)) => Hole {
                library: hole.library.as_ref().map(|path| extended(path, ".", name)),
                ..hole.part(name)
            }
            .into(),
            _ => Hole {
                kind: hole.kind,
                sources: self.sources_of([&Value::Unknown(Rc::clone(hole)), key]),
                ..self.hole(&hole.name)
            }
            .into(),
        }
    }

    /// The elements that a value may have. One that stands for any number of them may be absent.
    pub fn elements(&mut self, items: &Value) -> Vec<Value> {
        let optional = |this: &mut Self, element: Value| {
            Value::either(this.new_choice(), element, Value::Absent)
        };
        match items {
            Value::Absent | Value::Null => Vec::new(),
            Value::Either(it) => {
                let [yes, no] = it.sides.each_ref().map(|side| self.elements(side));
                let yes =
                    yes.into_iter().map(|element| Value::either(it.choice, element, Value::Absent));
                yes.chain(
                    no.into_iter().map(|element| Value::either(it.choice, Value::Absent, element)),
                )
                .collect()
            }
            Value::Object(id) if self.heap.get(*id).is_list() => {
                let Object { items, rest, .. } = self.heap.get(*id).clone();
                self.spend(items.len());
                items.into_iter().chain(rest.map(|it| optional(self, it))).collect()
            }
            Value::Object(_) => self.pairs(items).into_iter().map(|(key, _)| key).collect(),
            Value::Unknown(hole) => {
                let element = self
                    .element_of_answer(hole)
                    .unwrap_or_else(|| Hole { id: self.new_choice(), ..hole.part("") });
                vec![optional(self, element.into())]
            }
            other => vec![self.worked_out_from(std::slice::from_ref(other))],
        }
    }

    /// The keys and values of an object. A key that may not be there may be absent.
    pub fn pairs(&mut self, value: &Value) -> Vec<(Value, Value)> {
        let mut object = Object::default();
        self.merge_into(&mut object, value);
        let site = Site { script: self.frame.script, ..Site::default() };
        let named = object.entries.iter().map(|(name, value)| {
            (
                where_present(value, &Value::text(name.clone(), value.site().unwrap_or(site))),
                value.clone(),
            )
        });
        let mut pairs: Vec<_> = named
            .chain(object.computed().map(|(key, value)| (key.clone(), value.clone())))
            .collect();
        if let Some(rest) = &object.rest {
            pairs.push((
                Value::either(self.new_choice(), self.unknown(), Value::Absent),
                self.worked_out_from(std::slice::from_ref(rest)),
            ));
        }
        pairs
    }

    /// Copies a value's entries into an object.
    pub fn merge_into(&mut self, object: &mut Object, value: &Value) {
        match value {
            Value::Object(id) if !self.heap.get(*id).is_list() => {
                let source = self.heap.get(*id);
                self.steps += source.entries.len() / 4;
                for (name, value) in &source.entries {
                    let old = object.entries.get(name).cloned().unwrap_or_default();
                    object.entries.insert(name.clone(), where_absent(value, &old));
                }
                source.items.iter().for_each(|it| object.push(it.clone()));
                object.is_exposed |= source.is_exposed;
                if let Some(rest) = source.rest.clone() {
                    self.add_rest(object, rest);
                }
            }
            Value::Either(it) => {
                let [yes, no] = it.sides.each_ref().map(|side| {
                    let mut version = object.clone();
                    self.merge_into(&mut version, side);
                    version
                });
                *object = Object::either(it.choice, yes, &no);
            }
            Value::Unknown(hole) => {
                self.note_copy(hole);
                self.add_rest(object, value.clone());
            }
            _ => {}
        }
    }

    /// Of two unknown sources, either may give what the other lacks.
    fn add_rest(&mut self, object: &mut Object, rest: Value) {
        if let Some(earlier) = object.rest.replace(rest.clone()).filter(|it| !it.is_same(&rest)) {
            [earlier, rest].iter().flat_map(Value::holes).for_each(|hole| self.note_escape(hole));
        }
    }

    /// Notes that any of an object's entries or elements may have been taken out.
    pub(super) fn thin_out(&mut self, id: Id) {
        let mut object = self.heap.get(id).clone();
        let elements = if object.is_list() { object.items.as_mut_slice() } else { &mut [] };
        for value in object.entries.values_mut().chain(elements) {
            *value = Value::either(self.new_choice(), value.clone(), Value::Absent);
        }
        self.spend(object.entries.len() + object.items.len());
        *self.heap.edit(id) = object;
    }

    pub fn store(&mut self, object: &Value, key: &Value, value: Value) {
        self.distribute(object, &mut |this, object| {
            match (object, key.literal()) {
                (Value::Object(id), name)
                    if matches!(value, Value::Absent)
                        && !matches!(key, Value::Absent)
                        && (name.is_none() || this.heap.get(*id).is_list()) =>
                {
                    this.thin_out(*id)
                }
                (Value::Object(id), _) => this.heap.edit(*id).set(key, value.clone()),
                (Value::Unknown(hole), name) => {
                    if let Some((call, Role::Item)) = hole.role {
                        this.outcome.calls[call].supplied.extend(name.cloned());
                        this.outcome.calls[call].items_may_grow |= name.is_none();
                    }
                    this.release([&value]);
                }
                _ => {}
            }
            Value::Absent
        });
    }

    pub(super) fn contains(&mut self, collection: &Value, key: &Value) -> Value {
        self.distribute(collection, &mut |this, collection| match (
            collection,
            key.literal(),
            key.site(),
        ) {
            (Value::Unknown(hole), Some(name), Some(site)) => {
                if let Some((call, Role::Item)) = hole.role {
                    this.outcome.calls[call].supplied.push(name.clone());
                }
                let member = this.of_hole(hole, key, site, false);
                member.hole().map_or(Value::Bool(true), |it| Value::answer(it.id, true))
            }
            _ => this.unknown(),
        })
    }

    /// The values that some values hold, however deeply, with no object among them.
    pub(super) fn contents<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Vec<Value> {
        let mut pending: Vec<_> = values.into_iter().map(|it| (it.clone(), 0)).collect();
        let (mut seen, mut contents) = (rustc_hash::FxHashSet::default(), Vec::new());
        while let Some((value, depth)) = pending.pop() {
            self.steps += 1;
            match value {
                Value::Either(it) => {
                    pending.extend(it.sides.iter().map(|side| (side.clone(), depth)))
                }
                Value::Object(id)
                    if let object @ Object {
                        kind: Kind::Plain | Kind::List | Kind::Instance(_),
                        ..
                    } = self.heap.get(id) =>
                {
                    if depth < MAX_DEPTH && seen.insert(id) {
                        pending.extend(
                            object
                                .entries
                                .values()
                                .chain(&object.items)
                                .chain(&object.rest)
                                .map(|it| (it.clone(), depth + 1)),
                        );
                    }
                }
                other => contents.push(other),
            }
        }
        contents
    }

    /// The calls whose items some values were worked out from.
    pub fn sources_of<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Vec<usize> {
        merged(self.contents(values).iter().flat_map(Value::holes).flat_map(|it| &it.sources))
    }
}

/// A library's path with one more step, unless it is already long.
pub(super) fn extended(path: &Text, separator: &str, step: &str) -> Text {
    if path.len() > 200 { path.clone() } else { [path, separator, step].concat().into() }
}

/// `then` for each alternative of a value that is there.
pub(super) fn where_present(value: &Value, then: &Value) -> Value {
    match value {
        Value::Absent => Value::Absent,
        Value::Either(it) => Value::either(
            it.choice,
            where_present(&it.sides[0], then),
            where_present(&it.sides[1], then),
        ),
        _ => then.clone(),
    }
}

fn where_absent(value: &Value, otherwise: &Value) -> Value {
    match value {
        _ if matches!(otherwise, Value::Absent) => value.clone(),
        Value::Absent => otherwise.clone(),
        Value::Either(it) => Value::either(
            it.choice,
            where_absent(&it.sides[0], otherwise),
            where_absent(&it.sides[1], otherwise),
        ),
        other => other.clone(),
    }
}
