//! Objects, lists and scopes, with a journal so that both sides of a branch can be tried.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::value::{Choice, Value};
use crate::load::code::syntax::Class;
use crate::source::Text;

/// A list keeps no more elements than this.
const MAX_ITEMS: usize = 64;

pub type Id = usize;
pub type Changes = IndexMap<Id, Object, FxBuildHasher>;

#[derive(Clone, Default)]
pub struct Object {
    pub kind: Kind,
    pub entries: IndexMap<Text, Value, FxBuildHasher>,
    /// A list's elements or, in turn, the keys and values of entries whose keys are not known.
    pub items: Vec<Value>,
    /// Where any other entries come from.
    pub rest: Option<Value>,
    /// Whether code that is not read has had it, and may have changed it.
    pub is_exposed: bool,
}

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Plain,
    Enum,
    List,
    Scope {
        parent: Id,
        is_function: bool,
    },
    /// A script's outermost scope, with the modules whose names it takes over.
    Module {
        script: usize,
        wholly_imported: Vec<Text>,
    },
    Class {
        syntax: Arc<Class>,
        base: Value,
        script: usize,
        scope: Id,
    },
    Instance(Id),
}

#[derive(Default)]
pub struct Heap {
    objects: Vec<Object>,
    /// For each open branch, the first id made in it, and older objects as they were before it.
    journals: Vec<(Id, Changes)>,
}

impl Object {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List)
    }

    /// Whether it may have entries beyond those that are named.
    pub fn is_open(&self) -> bool {
        self.rest.is_some() || (!self.is_list() && !self.items.is_empty())
    }

    pub fn computed(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.items.chunks_exact(2).filter(|_| !self.is_list()).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn push(&mut self, value: Value) {
        if self.items.len() < MAX_ITEMS {
            self.items.push(value);
        } else {
            self.rest = Some(value.as_hole().into());
        }
    }

    pub fn set(&mut self, key: &Value, value: Value) {
        match key.literal() {
            _ if self.is_list() => self.push(value),
            Some(name) => _ = self.entries.insert(name.clone(), value),
            None => [key.clone(), value].into_iter().for_each(|it| self.push(it)),
        }
    }

    /// The object that is `yes` or `no`, as a choice turns out.
    pub fn either(choice: Choice, mut yes: Self, no: &Self) -> Self {
        for (name, value) in &mut yes.entries {
            *value = Value::either(
                choice,
                value.clone(),
                no.entries.get(name).cloned().unwrap_or_default(),
            );
        }
        for (name, value) in &no.entries {
            yes.entries
                .entry(name.clone())
                .or_insert_with(|| Value::either(choice, Value::Absent, value.clone()));
        }
        let mut shared = yes.items.iter().zip(&no.items).take_while(|(a, b)| a.is_same(b)).count();
        shared -= if yes.is_list() { 0 } else { shared % 2 };
        let only_yes = yes
            .items
            .split_off(shared)
            .into_iter()
            .map(|it| Value::either(choice, it, Value::Absent));
        let only_no =
            no.items[shared..].iter().map(|it| Value::either(choice, Value::Absent, it.clone()));
        only_yes.chain(only_no).for_each(|it| yes.push(it));
        Self {
            rest: yes.rest.take().or(no.rest.clone()),
            is_exposed: yes.is_exposed || no.is_exposed,
            ..yes
        }
    }
}

impl Heap {
    pub fn add(&mut self, object: Object) -> Id {
        self.objects.push(object);
        self.objects.len() - 1
    }

    pub fn get(&self, id: Id) -> &Object {
        &self.objects[id]
    }

    pub fn object(&self, value: &Value) -> Option<&Object> {
        if let Value::Object(id) = value { Some(self.get(*id)) } else { None }
    }

    pub fn edit(&mut self, id: Id) -> &mut Object {
        if let Some((_, saved)) = self.journals.last_mut().filter(|(first, _)| id < *first) {
            saved.entry(id).or_insert_with(|| self.objects[id].clone());
        }
        &mut self.objects[id]
    }

    pub fn ids(&self) -> std::ops::Range<Id> {
        0..self.objects.len()
    }

    pub fn begin(&mut self) {
        self.journals.push((self.objects.len(), Changes::default()));
    }

    /// Undoes a branch, and gives the older objects as it left them.
    pub fn undo(&mut self) -> Changes {
        let mut changes = self.journals.pop().unwrap_or_default().1;
        changes.iter_mut().for_each(|(id, saved)| std::mem::swap(saved, &mut self.objects[*id]));
        changes
    }

    /// Takes in both sides of a branch. `counts` says whether a side's version of an object lives on.
    pub fn merge(
        &mut self,
        choice: Choice,
        mut sides: [Changes; 2],
        counts: impl Fn(usize, Id, &Object) -> bool,
    ) {
        let ids: Vec<_> = sides[0]
            .keys()
            .chain(sides[1].keys().filter(|id| !sides[0].contains_key(*id)))
            .copied()
            .collect();
        for id in ids {
            let [yes, no] = [0, 1].map(|side| {
                let version = sides[side].swap_remove(&id).unwrap_or_else(|| self.get(id).clone());
                counts(side, id, &version).then_some(version)
            });
            *self.edit(id) = match (yes, no) {
                (Some(yes), Some(no)) => Object::either(choice, yes, &no),
                (Some(only), None) | (None, Some(only)) => only,
                (None, None) => continue,
            };
        }
    }
}
