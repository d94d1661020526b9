//! A hash of all that is known of some values, but not of which unknown values they hold, nor of
//! the tests that choose among them.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::heap::{ObjectId, ObjectKind};
use super::value::Closure;
use super::{Interpreter, Value};
use crate::source::Piece;

/// Values with more parts than this have no shape.
const MAX_PARTS: usize = 400;

pub(super) struct Shape<'r, 'a> {
    run: &'r Interpreter<'a>,
    hasher: FxHasher,
    /// Whether to leave out the objects and functions inside objects, and which instance each is.
    is_shallow: bool,
    /// The objects that are being gone through, outermost first.
    open: Vec<ObjectId>,
    parts: usize,
}

impl<'r, 'a> Shape<'r, 'a> {
    pub fn new(run: &'r Interpreter<'a>, is_shallow: bool) -> Self {
        let mut shape =
            Self { run, hasher: FxHasher::default(), is_shallow, open: Vec::new(), parts: 0 };
        shape.add(is_shallow);
        shape
    }

    pub fn add(&mut self, part: impl Hash) -> Option<()> {
        part.hash(&mut self.hasher);
        self.parts += 1;
        (self.parts <= MAX_PARTS).then_some(())
    }

    pub fn add_closure(&mut self, closure: &Closure) -> Option<()> {
        self.add_identity(closure.scope);
        self.add(closure.site())
    }

    pub fn finish<'v>(mut self, values: impl IntoIterator<Item = &'v Value>) -> Option<u64> {
        values.into_iter().try_for_each(|it| self.add_value(it))?;
        Some(self.hasher.finish())
    }

    /// Each root uses the same ids again for its own objects.
    fn add_identity(&mut self, id: ObjectId) -> Option<()> {
        self.add((id, (!self.run.heap.outlives_root(id)).then_some(self.run.recorder.root)))
    }

    fn add_value(&mut self, value: &Value) -> Option<()> {
        self.add(std::mem::discriminant(value))?;
        match value {
            Value::Object(_) | Value::Function(_) if self.is_shallow && !self.open.is_empty() => {
                Some(())
            }
            Value::Absent | Value::Undefined | Value::Null | Value::Import(_) => Some(()),
            Value::Bool(flag) => self.add(flag),
            Value::Number(it) => self.add((it.value.to_bits(), it.is_float)),
            Value::Text(text, _) => self.add(text),
            Value::Function(closure) => self.add_closure(closure),
            Value::Object(id) => self.add_object(*id),
            Value::Either(it) => {
                [&it.yes, &it.no].into_iter().try_for_each(|it| self.add_value(it))
            }
            Value::Template(it) => it.text.pieces().iter().try_for_each(|piece| match piece {
                Piece::Literal(text) => self.add(text),
                Piece::Hole(value) => self.add_value(value),
            }),
            Value::Unknown(hole) => {
                let is_named = hole.is_setting() || hole.qualified().is_some();
                self.add((is_named.then_some(hole.id), hole.facts.kind, hole.is_result()))?;
                self.run.heap.overlay(hole).into_iter().try_for_each(|it| self.add_object(it))
            }
            // One that shows nothing of itself may still differ from the next.
            Value::Native(native) => Some(native.parts())
                .filter(|it| !it.is_empty())?
                .iter()
                .try_for_each(|(name, part)| self.add(name).and_then(|()| self.add_value(part))),
        }
    }

    fn add_object(&mut self, id: ObjectId) -> Option<()> {
        let object = self.run.heap.get(id);
        let holds_client = |it: &Value| it.leaves().any(|it| matches!(it, Value::Native(_)));
        let is_instance = match object.kind {
            _ if self.open.contains(&id) || !object.is_data() => return self.add_identity(id),
            ObjectKind::Instance(class) => {
                // Its identity stands for the clients that it holds.
                let is_alike =
                    self.is_shallow && !object.entries.values().any(|it| holds_client(&it.value));
                self.add_identity(if is_alike { class } else { id }).is_some()
            }
            _ => false,
        };
        self.add((object.entries.len(), object.elements.len(), object.is_open()))?;
        self.open.push(id);
        for (name, slot) in
            object.entries.iter().filter(|(_, it)| !is_instance || !holds_client(&it.value))
        {
            self.add(name)?;
            self.add_value(&slot.value)?;
        }
        let computed = object.computed.iter().flat_map(|(key, value, _)| [key, value]);
        object
            .elements
            .iter()
            .map(|it| &it.value)
            .chain(computed)
            .try_for_each(|it| self.add_value(it))?;
        self.open.pop().map(drop)
    }
}
