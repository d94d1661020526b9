//! The contents of lists and maps.

use std::rc::Rc;

use super::heap::{Object, ObjectId, ObjectKind, Slot};
use super::hole::derived;
use super::operators::identity;
use super::{
    Condition, Count, Element, Facts, Hole, Interpreter, Kind, Selector, Site, UseKind, Value,
};
use crate::syntax::Lookup;

/// A position is worked out among this many elements that may or may not be there.
const MAX_OPTIONAL_ELEMENTS: usize = 8;

impl Interpreter<'_> {
    pub fn list(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        self.list_of(values.into_iter().map(Element::one).collect())
    }

    pub fn list_of(&mut self, elements: Vec<Element>) -> Value {
        self.spend(elements.len());
        Value::Object(
            self.heap.add(Object { elements, ..Object::new(ObjectKind::List, self.path) }),
        )
    }

    pub fn set_of(&mut self, elements: Vec<Element>) -> Value {
        let id = self.heap.add(Object::new(ObjectKind::Set, self.path));
        elements.into_iter().for_each(|it| self.append(id, it));
        Value::Object(id)
    }

    /// A map of those of some entries that are not undefined.
    pub fn map<'k>(&mut self, entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
        let present = entries.into_iter().filter(|(_, value)| !matches!(value, Value::Undefined));
        let entries = present
            .map(|(name, value)| (name.into(), Slot { value, site: Site::default() }))
            .collect();
        Value::Object(self.heap.add(Object { entries, ..Object::new(ObjectKind::Map, self.path) }))
    }

    pub fn is_list(&self, value: &Value) -> bool {
        self.heap.object(value).is_some_and(Object::is_list)
    }

    pub fn is_map(&self, value: &Value) -> bool {
        self.heap.object(value).is_some_and(|it| matches!(it.kind, ObjectKind::Map))
    }

    /// Whether any map that a value may be names an entry.
    pub fn may_have(&self, value: &Value, name: &str) -> bool {
        value.leaves().filter_map(|it| self.heap.object(it)).any(|it| it.entries.contains_key(name))
    }

    pub fn has_computed_keys(&self, map: &Value) -> bool {
        self.heap.object(map).is_some_and(|it| !it.computed.is_empty())
    }

    /// Whether a value may have entries beyond those that are named.
    pub fn is_open(&self, value: &Value) -> bool {
        value
            .leaves()
            .any(|it| self.heap.object(it).map_or(it.as_hole().is_some(), |it| it.is_open()))
    }

    /// Adds an element on the current path.
    pub(super) fn append(&mut self, id: ObjectId, mut element: Element) {
        let list = self.heap.get(id);
        let (born, is_set) = (list.born, matches!(list.kind, ObjectKind::Set));
        if born != self.path {
            self.effects += 1;
            let path = self.path_since(born);
            element.when = self.logic.and(path, element.when);
        }
        if is_set && element.count == Count::One {
            let is_there = self.contains(&Value::Object(id), &element.value);
            element.when = self.logic.and(element.when, !is_there);
        }
        if element.when != Condition::FALSE && self.spend(1) {
            self.heap.append(id, element);
        }
    }

    /// The elements that a value may have on the current path. Those of a map are its keys.
    pub fn elements(&mut self, items: &Value) -> Vec<Element> {
        let mut all = Vec::new();
        for (case, items) in self.cases(items) {
            let own = match &items {
                Value::Object(id) if self.heap.get(*id).is_list() => {
                    let Object { mut elements, is_exposed, .. } = self.heap.get(*id).clone();
                    elements.extend(is_exposed.then(|| self.any_elements()));
                    elements
                }
                Value::Object(id) if matches!(self.heap.get(*id).kind, ObjectKind::Enum) => self
                    .pairs(&items)
                    .into_iter()
                    .filter(|it| !matches!(it.1.value, Value::Function(_)))
                    .map(|it| it.1)
                    .collect(),
                Value::Object(_) if self.is_map(&items) => self
                    .pairs(&items)
                    .into_iter()
                    .map(|(key, it)| Element { value: key, ..it })
                    .collect(),
                Value::Unknown(hole) => {
                    let element = Rc::new(hole.part(Selector::Any, self.new_id()));
                    self.note_read(&element, false, Site::default());
                    vec![Element {
                        value: Value::Unknown(element),
                        when: self.has_elements(hole),
                        count: Count::Each,
                    }]
                }
                Value::Native(native) if let Some(list) = native.elements(self) => {
                    self.elements(&list)
                }
                nothing if nothing.is_nothing() => Vec::new(),
                other => vec![Element {
                    value: self.computed(std::slice::from_ref(other)),
                    ..self.any_elements()
                }],
            };
            self.spend(own.len());
            for element in own {
                let when = self.logic.and(case, element.when);
                let when = self.simplified(when);
                all.extend((when != Condition::FALSE).then_some(Element { when, ..element }));
            }
        }
        all
    }

    fn any_elements(&mut self) -> Element {
        Element { value: self.unknown(), when: self.undecided(&[]), count: Count::ANY }
    }

    /// The keys of a map, each with its value as an element.
    pub fn pairs(&mut self, map: &Value) -> Vec<(Value, Element)> {
        let mut pairs = Vec::new();
        for (case, map) in self.cases(map) {
            let object = match &map {
                Value::Object(id) => self.heap.get(*id).clone(),
                Value::Unknown(hole) => match self.heap.overlay(hole) {
                    Some(overlay) => self.heap.get(overlay).clone(),
                    None => Object {
                        rest: vec![Rc::clone(hole)],
                        ..Object::new(ObjectKind::Map, self.path)
                    },
                },
                _ => continue,
            };
            self.spend(object.entries.len() + object.computed.len());
            let mut own = Vec::new();
            // JavaScript gives a list's positions as its keys.
            if object.is_list() && !self.is_python() {
                self.spend(object.elements.len());
                let is_counted = object.elements.iter().all(Element::is_sure);
                for (at, element) in object.elements.iter().enumerate() {
                    let key = match is_counted {
                        true => Value::text(at.to_string()),
                        false => self.computed_as(&[], Facts::of(Kind::Text)),
                    };
                    own.push((key, element.clone()));
                }
            }
            for (name, slot) in &object.entries {
                let mut cases = self.cases(&slot.value);
                cases.retain(|(_, it)| !matches!(it, Value::Absent));
                let when = self.any(cases.iter().map(|it| it.0));
                let value = self.joined(cases);
                own.push((
                    Value::Text(name.clone(), slot.site),
                    Element { value: self.resolved(&value), when, count: Count::One },
                ));
            }
            own.extend(
                object
                    .computed
                    .into_iter()
                    .map(|(key, value, when)| (key, Element { value, when, count: Count::ANY })),
            );
            for rest in object.rest.into_iter().map(Value::Unknown) {
                let key =
                    Hole { id: self.new_id(), facts: Facts::of(Kind::Text), ..Hole::default() };
                own.extend(self.elements(&rest).pop().map(|it| (key.into(), it)));
            }
            own.extend(object.is_exposed.then(|| (self.unknown(), self.any_elements())));
            for (key, element) in own {
                let when = self.logic.and(case, element.when);
                let when = self.simplified(when);
                pairs.extend(
                    (when != Condition::FALSE).then_some((key, Element { when, ..element })),
                );
            }
        }
        pairs
    }

    /// A new map with the entries of some values.
    pub fn merged(&mut self, sources: &[Value]) -> Value {
        let id = self.heap.add(Object::new(ObjectKind::Map, self.path));
        sources.iter().for_each(|it| self.merge_into(id, it));
        Value::Object(id)
    }

    /// Copies the entries of some values into another.
    pub fn update(&mut self, target: &Value, sources: &[Value]) {
        self.distribute_present(target, Lookup::Plain, &mut |this, target| {
            let id = match target {
                Value::Object(id) => *id,
                Value::Unknown(hole) => {
                    this.note_use(&hole.part(Selector::Any, 0), UseKind::Written);
                    this.overlay_of(hole)
                }
                _ => return this.blurred(sources),
            };
            sources.iter().for_each(|it| this.merge_into(id, it));
            Value::Undefined
        });
    }

    pub(super) fn merge_into(&mut self, id: ObjectId, source: &Value) {
        self.distribute(source, &mut |this, source| {
            let from = match source {
                Value::Object(from) => Some(*from),
                Value::Unknown(hole) => this.heap.overlay(hole),
                _ => None,
            };
            match (from, source) {
                (Some(from), _) => this.copy_entries(id, from),
                // A falsy value, as `flag && { ... }` leaves, has no entries.
                (None, Value::Unknown(hole))
                    if this.truth_is(source, false) || hole.facts.sure_kind() == Kind::Bool => {}
                (None, Value::Unknown(hole)) => this.add_rest(id, hole),
                _ => {}
            }
            Value::Undefined
        });
    }

    fn truth_is(&mut self, value: &Value, holds: bool) -> bool {
        let truth = self.truth(value);
        self.simplified(truth) == holds.into()
    }

    fn add_rest(&mut self, id: ObjectId, hole: &Rc<Hole>) {
        if self.heap.get(id).rest.iter().all(|it| it.id != hole.id)
            && self.spend(self.heap.get(id).rest.len())
        {
            self.heap.edit(id).rest.push(Rc::clone(hole));
        }
    }

    fn copy_entries(&mut self, id: ObjectId, from: ObjectId) {
        let source = self.heap.get(from).clone();
        if !self.spend(source.entries.len() + source.computed.len()) {
            return;
        }
        if source.entries.len() > self.heap.get(id).entries.len() {
            self.heap.unjournalled(id).copy_of = Some(source.copy_of.unwrap_or(from));
        }
        source.rest.iter().for_each(|it| self.add_rest(id, it));
        for (name, Slot { value, site }) in source.entries {
            let value = self.narrowed(value);
            let value = self.resolved(&value);
            let old = self.heap.get(id).value(&name).cloned().unwrap_or(Value::Absent);
            let value = value.map_leaves(&mut |it| {
                if matches!(it, Value::Absent) { old.clone() } else { it.clone() }
            });
            let value = self.bounded(value);
            self.set_entry(id, &name, value, site);
        }
        if source.is_exposed || !source.computed.is_empty() {
            let computed: Vec<_> = source
                .computed
                .into_iter()
                .map(|(key, value, when)| (key, value, self.logic.and(when, self.path)))
                .collect();
            let object = self.heap.edit(id);
            object.is_exposed |= source.is_exposed;
            object.computed.extend(computed);
        }
    }

    /// The condition on which a list or a map is not empty.
    pub fn has_contents(&mut self, collection: &Value) -> Condition {
        let elements = self.elements(collection);
        self.any(elements.iter().map(|it| it.when))
    }

    pub fn length(&mut self, value: &Value) -> Value {
        self.distribute(value, &mut |this, value| {
            let (mut hole, is_positive) = match value {
                Value::Text(text, _) if text.is_ascii() => return Value::number(text.len() as f64),
                Value::Text(..) | Value::Template(_) => {
                    (this.computed_hole(std::slice::from_ref(value)), this.has_letters(value))
                }
                Value::Unknown(whole) => (
                    whole.part(Selector::Member("length".into()), derived(whole.id, "length")),
                    this.has_elements(whole),
                ),
                _ => {
                    let elements = this.elements(value);
                    if elements.iter().all(Element::is_sure) {
                        return Value::number(elements.len() as f64);
                    }
                    let lengths = elements.iter().map(|it| {
                        it.value
                            .leaves()
                            .find_map(|it| this.length_of_source(it))
                            .unwrap_or(it.when.into())
                    });
                    let lengths: Vec<_> = lengths.collect();
                    let whens: Vec<_> =
                        elements.iter().map(|it| Value::from(it.when)).chain(lengths).collect();
                    (this.computed_hole(&whens), this.any(elements.iter().map(|it| it.when)))
                }
            };
            (hole.facts, hole.truth) = (Facts::of(Kind::Number), Some(is_positive));
            hole.into()
        })
    }

    /// For an element of an unknown list, that list's length.
    fn length_of_source(&self, element: &Value) -> Option<Value> {
        let (list, Selector::Any) = element.as_hole()?.parent.as_ref()? else { return None };
        Some(list.part(Selector::Member("length".into()), derived(list.id, "length")).into())
    }

    /// An element by its position, which is from the end if it is negative.
    pub fn element_at(&mut self, list: &Value, position: i64) -> Value {
        if list.as_hole().is_some() {
            return self.access(
                list,
                &Value::number(position as f64),
                Lookup::Plain,
                Site::default(),
            );
        }
        let mut elements = self.elements(list);
        if position < 0 {
            elements.reverse();
        }
        let wanted = if position < 0 { -(position + 1) } else { position } as usize;
        if elements.iter().take(wanted.saturating_add(1)).all(Element::is_sure) {
            return elements
                .get(wanted)
                .map(|it| self.narrowed(it.value.clone()))
                .unwrap_or_default();
        }
        match elements.iter().map(|it| (it.when, it.value.clone())).collect::<Vec<_>>() {
            mut cases if wanted == 0 && cases.len() <= MAX_OPTIONAL_ELEMENTS => {
                cases.push((Condition::TRUE, Value::Undefined));
                let first = self.joined(cases);
                self.narrowed(first)
            }
            _ => {
                let options =
                    elements.into_iter().map(|it| it.value).chain([Value::Undefined]).collect();
                self.any_of(options, &[])
            }
        }
    }

    /// The part of a list between two positions, either of which may be nothing.
    pub fn slice(&mut self, list: &Value, start: &Value, end: &Value) -> Value {
        let mut elements = self.elements(list);
        let bound = |value: &Value, default: f64| {
            if value.is_nothing() { Some(default) } else { value.as_number() }
        };
        let length = elements.len() as f64;
        match (bound(start, 0.0), bound(end, f64::INFINITY)) {
            (Some(0.0), Some(f64::INFINITY)) => {}
            (Some(start), Some(end)) if elements.iter().all(Element::is_sure) => {
                let [start, end] = [start, end].map(|at| {
                    (if at < 0.0 { length + at } else { at }).clamp(0.0, length) as usize
                });
                elements = elements.get(start..end).unwrap_or_default().to_vec();
            }
            (from, to) => {
                let at_most = from
                    .zip(to)
                    .filter(|(from, to)| *from >= 0.0 && to >= from && to.is_finite())
                    .map(|(from, to)| to - from)
                    .or_else(|| end.distance_from(start))
                    .map(|it| it as usize);
                for element in &mut elements {
                    let is_kept = self.undecided(&[start.clone(), end.clone()]);
                    element.when = self.logic.and(element.when, is_kept);
                    element.count = match element.count {
                        Count::One => Count::One,
                        Count::Each => Count::Many { at_most },
                        Count::Many { at_most: own } => {
                            Count::Many { at_most: own.into_iter().chain(at_most).min() }
                        }
                    };
                }
            }
        }
        self.list_of(elements)
    }

    /// The condition on which a list has an element, a map a key, or a text a part.
    pub fn contains(&mut self, collection: &Value, wanted: &Value) -> Condition {
        let wanted = self.spread_out(wanted);
        self.condition(collection, &mut |this, collection| {
            this.condition(&wanted, &mut |this, wanted| this.holds(collection, wanted))
        })
    }

    fn holds(&mut self, collection: &Value, wanted: &Value) -> Condition {
        let operands = [collection.clone(), wanted.clone()];
        match (collection, wanted.as_key()) {
            (Value::Text(whole, _), Some(part)) => whole.contains(part.as_str()).into(),
            (Value::Object(id), Some(name)) if self.is_map(collection) => {
                let (own, is_open) =
                    (self.heap.get(*id).value(&name).cloned(), self.heap.get(*id).is_open());
                let parts = [
                    self.is_present(&own.unwrap_or(Value::Absent)),
                    if is_open { self.undecided(&operands) } else { Condition::FALSE },
                ];
                self.any(parts)
            }
            (Value::Object(_), _) if self.is_list(collection) || self.is_map(collection) => {
                let is_match = |this: &mut Self, it: &Element| {
                    let equals = match it.count {
                        Count::One => this.equals(&it.value, wanted, this.is_python()),
                        _ => this.undecided(&[it.value.clone(), wanted.clone()]),
                    };
                    this.logic.and(it.when, equals)
                };
                let matches: Vec<_> =
                    self.elements(collection).iter().map(|it| is_match(self, it)).collect();
                self.any(matches)
            }
            (Value::Unknown(hole), Some(name))
                if self.heap.overlay(hole).is_none()
                    && let Some(key) = identity(wanted) =>
            {
                let part = Rc::new(hole.part(Selector::Member(name), derived(hole.id, key)));
                self.note_use(&part, UseKind::Probed);
                !self.is_missing(&part)
            }
            _ => self.undecided(&operands),
        }
    }
}
