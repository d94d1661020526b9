//! What Go and Java have that the other languages lack: packages, overloads, fields with zero values,
//! and types that can be trusted.

mod decoding;
mod fields;
mod generated;
mod methods;
mod names;
mod roots;
mod services;

use std::rc::Rc;
use std::sync::Arc;

pub use self::decoding::{Property, Renaming};
pub(super) use self::fields::DECODED;
pub(super) use self::generated::CONSTANT_NAME;
use super::heap::{ClassObject, Object, ObjectId, ObjectKind};
use super::{Interpreter, Value};
use crate::source::Text;
use crate::syntax::Class;

/// The variable by which a class's own scope is known.
const OWNER: Text = Text::new_static("the class of this scope");

const MAX_FORWARDINGS: usize = 24;

impl Interpreter<'_> {
    /// A class has a scope, which holds its static fields. Its methods stay in its syntax.
    pub(super) fn typed_class(&mut self, syntax: &Arc<Class>) -> Value {
        let bases = syntax.bases.iter().map(|it| self.evaluate(it)).collect();
        self.scoped(true, |this| {
            let (module, scope) = (this.frame.module, this.frame.scope);
            let class = ClassObject { syntax: Arc::clone(syntax), bases, module, scope };
            let id = this.heap.add(Object::new(ObjectKind::Class(Rc::new(class)), this.path));
            if !this.is_go() {
                this.declare(&OWNER, Value::Object(id));
                this.declare(&syntax.name, Value::Object(id));
            }
            this.run(&syntax.statics);
            // Outside code is likely to call the methods of a class that has no name.
            for method in syntax.methods.iter().filter(|_| syntax.name.is_empty()) {
                this.closure(method, Some(id));
            }
            Value::Object(id)
        })
    }

    /// The class that a value is, or is an instance of.
    pub(super) fn class_id(&self, value: &Value) -> Option<ObjectId> {
        match value {
            Value::Object(id) => match self.heap.get(*id).kind {
                ObjectKind::Instance(class) => Some(class),
                ObjectKind::Class(_) => Some(*id),
                _ => None,
            },
            Value::Unknown(hole) if !hole.is_list => hole.interface,
            _ => None,
        }
    }

    pub(super) fn is_class(&self, value: &Value) -> bool {
        self.heap.object(value).is_some_and(|it| matches!(it.kind, ObjectKind::Class(_)))
    }

    /// Passes a use of a member on to another object. Objects may stand for one another in a circle.
    fn forwarded(&mut self, act: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.forwardings >= MAX_FORWARDINGS || !self.spend(1) {
            return self.unknown();
        }
        self.forwardings += 1;
        let value = act(self);
        self.forwardings -= 1;
        value
    }

    /// A class and its ancestors, nearest first.
    fn ancestry(&self, class: ObjectId) -> Vec<(ObjectId, Rc<ClassObject>)> {
        self.lineage(class)
            .into_iter()
            .filter_map(|id| Some((id, self.class_object(id)?)))
            .collect()
    }

    /// Whether a value is of a class, where both are known.
    pub(super) fn is_instance(&self, value: &Value, class: &Value) -> Option<bool> {
        let (own, Value::Object(wanted)) = (self.class_id(value), class) else { return None };
        let is_heir = self.lineage(own?).contains(wanted);
        (is_heir || value.as_hole().is_none()).then_some(is_heir)
    }
}
