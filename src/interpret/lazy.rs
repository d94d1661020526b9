//! Work that is done when it is first needed, and then lasts beyond the root that needed it.

use std::cell::RefCell;
use std::sync::Arc;

use super::entry::{ENTRY_STEPS, ROOT_STEPS};
use super::heap::{Mark, ObjectId};
use super::modules::MAX_OPEN_MODULES;
use super::statements::named;
use super::value::Import;
use super::{Condition, Frame, Interpreter, Site, Value};
use crate::source::Text;
use crate::syntax::{Expr, ModuleId};

pub struct Lazy {
    expression: Arc<Expr>,
    scope: ObjectId,
    value: RefCell<Option<Value>>,
}

impl Interpreter<'_> {
    pub(super) fn declare_lazily(&mut self, name: &Text, expression: &Arc<Expr>) {
        let (expression, scope) = (Arc::clone(expression), self.frame.scope);
        let lazy = Some(Lazy { expression, scope, value: RefCell::default() });
        let (importer, module) = (self.frame.module, name.clone());
        self.declare(name, Value::Import(Import { importer, module, member: None, lazy }.into()));
    }

    pub(super) fn force(&mut self, variable: &Import, lazy: &Lazy) -> Value {
        if let Some(known) = &*lazy.value.borrow() {
            return known.clone();
        } else if self.loading.len() >= MAX_OPEN_MODULES {
            return self.unknown();
        }
        // It is unknown to whatever it is worked out from.
        lazy.value.replace(Some(self.unknown()));
        let mark = self.heap.mark();
        let evaluate = |this: &mut Self| this.evaluate(&lazy.expression);
        let value = self.lastingly(variable.importer, lazy.scope, mark, evaluate);
        let value = named(value, &variable.module);
        lazy.value.replace(Some(value.clone()));
        value
    }

    /// Keeps all that was made since `mark`. That is not the work of whatever needed it first, nor
    /// true only on its path.
    pub(super) fn lastingly(
        &mut self,
        module: ModuleId,
        scope: ObjectId,
        mark: Mark,
        act: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (budget, path, thrown, doubted) =
            (self.budget, self.path, self.thrown, self.doubted.take());
        let is_program = self.loading.is_empty() && budget.last_advance.is_some();
        let limit = budget.spent + if is_program { ENTRY_STEPS } else { ROOT_STEPS };
        (self.budget.limit, self.budget.root_limit) = (limit, limit);
        self.path = Condition::TRUE;
        self.loading.push(module);
        let (value, _) =
            self.within(Frame { module, scope, floor: mark.floor, ..Frame::default() }, act);
        if self.budget.spent > self.budget.limit && self.is_relevant(module) {
            self.note_cut(Site { module, ..Site::default() });
        }
        // Whoever uses it gets only what did not throw.
        let value = if self.is_dead() { self.unknown() } else { self.narrowed(value) };
        self.settle_exports(mark.floor);
        self.loading.pop();
        let spent = self.budget.spent - budget.spent;
        (self.budget.limit, self.budget.root_limit) =
            (budget.limit + spent, budget.root_limit + spent);
        self.budget.before_statement = budget.before_statement + spent;
        (self.path, self.thrown, self.doubted) = (path, thrown, doubted);
        self.heap.keep(mark);
        value
    }
}
