//! Objects, lists and scopes, with a journal of their changes. It shows what a pass of a loop has
//! changed, and lets each root start from the same state.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Condition, Hole, Site, Value};
use crate::source::Text;
use crate::syntax::{Class, ModuleId};

pub type ObjectId = usize;

#[derive(Clone)]
pub struct Object {
    pub kind: ObjectKind,
    pub entries: IndexMap<Text, Slot, FxBuildHasher>,
    /// Entries whose keys are not known, each with the condition on which it is there.
    pub computed: Vec<(Value, Value, Condition)>,
    pub elements: Vec<Element>,
    /// The unknown values whose entries it also has.
    pub rest: Vec<Rc<Hole>>,
    /// Whether code that is not read has had it, and may have changed it.
    pub is_exposed: bool,
    /// The path on which it was made.
    pub born: Condition,
    /// The object that it is mostly a copy of.
    pub copy_of: Option<ObjectId>,
    /// The simple name of the library's class that a map stands for.
    pub class_name: Option<Rc<str>>,
}

/// An entry's value, and where it was given.
#[derive(Clone)]
pub struct Slot {
    pub value: Value,
    pub site: Site,
}

#[derive(Clone)]
pub enum ObjectKind {
    Map,
    Enum,
    List,
    Set,
    Scope {
        parent: ObjectId,
        is_function: bool,
    },
    /// A module's outermost scope, with the modules whose names it takes over.
    Module {
        id: ModuleId,
        wholly_imported: Vec<Text>,
    },
    Class(Rc<ClassObject>),
    Instance(ObjectId),
}

pub struct ClassObject {
    pub syntax: Arc<Class>,
    pub bases: Vec<Value>,
    pub module: ModuleId,
    pub scope: ObjectId,
}

#[derive(Clone)]
pub struct Element {
    pub value: Value,
    /// The condition on which it is there.
    pub when: Condition,
    pub count: Count,
}

/// How many elements one stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    One,
    Many {
        at_most: Option<usize>,
    },
    /// One for each element of an unknown list, which no slice or loop has divided.
    Each,
}

/// How to undo a change.
pub enum Change {
    Entry(ObjectId, Text, Option<Slot>),
    /// The list had this many elements.
    Appended(ObjectId, usize),
    Whole(ObjectId, Box<Object>),
    Overlay(u64),
}

pub struct Heap {
    objects: Vec<Object>,
    /// For unknown values that the code has stored into, what it has stored.
    overlays: FxHashMap<u64, ObjectId>,
    journal: Vec<Change>,
    /// Changes to objects below this are journalled.
    floor: ObjectId,
    /// Objects below this may belong to a module, and so outlive a root.
    kept: ObjectId,
    /// The oldest object that has been stored into since this was last set.
    pub oldest_changed: ObjectId,
    /// What a read of an object that is gone sees.
    vacant: Object,
}

/// A moment in the journal.
#[derive(Clone, Copy)]
pub struct Mark {
    pub floor: ObjectId,
    changes: usize,
    outer_floor: ObjectId,
}

impl Count {
    pub const ANY: Self = Self::Many { at_most: None };
}

impl Element {
    pub fn one(value: Value) -> Self {
        Self { value, when: Condition::TRUE, count: Count::One }
    }

    pub fn is_sure(&self) -> bool {
        self.when == Condition::TRUE && self.count == Count::One
    }
}

impl Object {
    pub fn new(kind: ObjectKind, born: Condition) -> Self {
        let (entries, computed, elements, rest) = Default::default();
        Self {
            kind,
            entries,
            computed,
            elements,
            rest,
            is_exposed: false,
            born,
            copy_of: None,
            class_name: None,
        }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, ObjectKind::List | ObjectKind::Set)
    }

    /// Whether it is data, and not a scope or a class.
    pub fn is_data(&self) -> bool {
        self.is_list() || matches!(self.kind, ObjectKind::Map | ObjectKind::Instance(_))
    }

    /// Whether it may have entries beyond those that are named.
    pub fn is_open(&self) -> bool {
        self.is_exposed || !self.rest.is_empty() || !self.computed.is_empty()
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.entries.get(name).map(|it| &it.value)
    }
}

impl Default for Heap {
    fn default() -> Self {
        let vacant = Object { is_exposed: true, ..Object::new(ObjectKind::Map, Condition::TRUE) };
        let (objects, overlays, journal) = (vec![vacant.clone()], FxHashMap::default(), Vec::new());
        Self { objects, overlays, journal, floor: 0, kept: 0, oldest_changed: 0, vacant }
    }
}

impl Heap {
    pub fn add(&mut self, object: Object) -> ObjectId {
        self.objects.push(object);
        self.objects.len() - 1
    }

    pub fn next_id(&self) -> ObjectId {
        self.objects.len()
    }

    pub fn get(&self, id: ObjectId) -> &Object {
        self.objects.get(id).unwrap_or(&self.vacant)
    }

    pub fn object(&self, value: &Value) -> Option<&Object> {
        if let Value::Object(id) = value { Some(self.get(*id)) } else { None }
    }

    pub fn overlay(&self, hole: &Hole) -> Option<ObjectId> {
        self.overlays.get(&hole.id).copied()
    }

    pub fn add_overlay(&mut self, hole: &Rc<Hole>) -> ObjectId {
        let overlay =
            Object { rest: vec![Rc::clone(hole)], ..Object::new(ObjectKind::Map, Condition::TRUE) };
        let id = self.add(overlay);
        self.overlays.insert(hole.id, id);
        self.journal.push(Change::Overlay(hole.id));
        id
    }

    pub fn set(&mut self, id: ObjectId, name: &Text, slot: Slot) {
        self.oldest_changed = self.oldest_changed.min(id);
        let is_journalled = self.is_journalled(id);
        let old = self.unjournalled(id).entries.insert(name.clone(), slot);
        self.journal.extend(is_journalled.then(|| Change::Entry(id, name.clone(), old)));
    }

    pub fn append(&mut self, id: ObjectId, element: Element) {
        self.oldest_changed = self.oldest_changed.min(id);
        self.journal.extend(
            self.is_journalled(id).then(|| Change::Appended(id, self.get(id).elements.len())),
        );
        self.unjournalled(id).elements.push(element);
    }

    pub fn edit(&mut self, id: ObjectId) -> &mut Object {
        self.journal.extend(
            self.is_journalled(id).then(|| Change::Whole(id, Box::new(self.get(id).clone()))),
        );
        self.unjournalled(id)
    }

    /// For changing again what the journal already knows how to restore.
    pub fn unjournalled(&mut self, id: ObjectId) -> &mut Object {
        self.objects.get_mut(id).unwrap_or(&mut self.vacant)
    }

    pub fn outlives_root(&self, id: ObjectId) -> bool {
        id < self.kept
    }

    fn is_journalled(&self, id: ObjectId) -> bool {
        id < self.floor.max(self.kept)
    }

    pub fn mark(&mut self) -> Mark {
        let (floor, changes) = (self.objects.len(), self.journal.len());
        Mark { floor, changes, outer_floor: std::mem::replace(&mut self.floor, floor) }
    }

    /// The changes since a mark, which stay.
    pub fn release(&mut self, mark: Mark) -> &[Change] {
        self.floor = mark.outer_floor;
        self.journal.get(mark.changes..).unwrap_or_default()
    }

    /// Makes all since a mark last for good.
    pub fn keep(&mut self, mark: Mark) {
        self.journal.truncate(mark.changes);
        (self.floor, self.kept) = (mark.outer_floor, self.objects.len());
    }

    pub fn undo(&mut self, mark: Mark) {
        while let Some(change) =
            (self.journal.len() > mark.changes).then(|| self.journal.pop()).flatten()
        {
            match change {
                Change::Entry(id, name, Some(slot)) => {
                    _ = self.unjournalled(id).entries.insert(name, slot)
                }
                Change::Entry(id, name, None) => {
                    _ = self.unjournalled(id).entries.shift_remove(&name)
                }
                Change::Appended(id, length) => self.unjournalled(id).elements.truncate(length),
                Change::Whole(id, object) => *self.unjournalled(id) = *object,
                Change::Overlay(hole) => _ = self.overlays.remove(&hole),
            }
        }
        self.floor = mark.outer_floor;
        self.objects.truncate(mark.floor.max(self.kept));
    }
}
