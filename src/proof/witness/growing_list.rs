//! A list that is appended to until its item is full.

use super::{Witness, sealed::Sealed};
use crate::engine::{
    ErrorKind, Invalid, Limits, Path, SetValue, UpdateAction, UpdateOperand, Value, WriteAction,
    item_size,
};
use crate::model::{Design, StepId};
use crate::proof::run::Run;
use crate::proof::{ProofKind, ReplayContext};
use crate::source::Text;

/// Fills the item of an update with elements of a stand-in size, and appends one more.
pub struct GrowingList {
    pub update: StepId,
    pub attribute: Text,
}

impl GrowingList {
    pub const ELEMENT_BYTES: usize = 200;
}

#[derive(Default)]
pub struct Grown {
    pub is_refused: bool,
    pub elements: usize,
    bytes: usize,
}

impl Sealed for GrowingList {}

impl Witness for GrowingList {
    type Reading = Grown;

    fn kind(&self) -> ProofKind {
        ProofKind::Illustrated
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Grown> {
        let Some(request) = design.request(&self.update) else { return Some(Grown::default()) };
        let mut sandbox = context.sandbox();
        let table = sandbox.create_around(design, None)?;
        let key = table.key_of(&Run::new(&table).attributes(request));
        // An element takes one byte beside its value.
        let list =
            |length| Value::List(vec![Value::string("x".repeat(Self::ELEMENT_BYTES - 1)); length]);
        let mut item = key.clone();
        item.insert(self.attribute.clone(), list(0));
        let elements =
            (Limits::ITEM_BYTES as usize).checked_sub(item_size(&item))? / Self::ELEMENT_BYTES;
        item.insert(self.attribute.clone(), list(elements));
        sandbox.put(&table, &item).ok()?;
        let path = Path::top(self.attribute.clone());
        let longer = UpdateOperand::ListAppend(
            UpdateOperand::Path(path.clone()).into(),
            UpdateOperand::Value(list(1)).into(),
        );
        let actions = vec![UpdateAction::Set(path, SetValue::Operand(longer))];
        let answer = sandbox.send(table.write(WriteAction::Update { key, actions }));
        Some(Grown {
            is_refused: answer.is_err_and(|it| it.kind == ErrorKind::Invalid(Invalid::ItemSize)),
            elements,
            bytes: item_size(&item) + Self::ELEMENT_BYTES,
        })
    }

    fn shows_fault(&self, grown: &Grown) -> bool {
        grown.is_refused
    }

    fn measure(&self, before: &Grown, after: &Grown) -> (&'static str, [f64; 2]) {
        ("bytes", [before, after].map(|it| it.bytes as f64))
    }
}
