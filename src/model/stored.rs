//! The values that a request gives, each as the client was given it.

use super::{Expressions, Operation, Request};
use crate::engine::{self, Condition, SetValue, UpdateAction, UpdateOperand};
use crate::interpret::{Data, Meaning};
use crate::source::Text;

/// A value as the code gives it, and the type code around it if it has one, as in `{"N": "1"}`.
#[derive(Clone, Copy, Debug)]
pub struct Given<'a> {
    pub code: Option<&'a str>,
    pub data: &'a Data,
}

impl<'a> Given<'a> {
    /// One for each thing that a value may be, other than nothing.
    pub fn each(value: &'a Data) -> Vec<Self> {
        let present = |it: &'a Data| it.alternatives().iter().filter(|it| !it.is_nothing());
        let typed = |value: &'a Data| match value
            .as_map()
            .filter(|it| !it.is_open())
            .map(|it| &it.entries[..])
        {
            Some([(code, inner)]) if engine::Value::TYPE_CODES.contains(&code.as_str()) => {
                present(inner).map(|data| Self { code: Some(code), data }).collect()
            }
            _ => vec![Self { code: None, data: value }],
        };
        present(value).flat_map(typed).collect()
    }

    /// If it is a count since 1970: its ticks a second, and how many seconds it lies ahead.
    pub fn clock(&self) -> Option<(f64, Option<f64>)> {
        match self.data.spelt().as_hole()?.facts.meaning {
            Meaning::Clock { ticks_per_second, offset } => Some((ticks_per_second, offset)),
            _ => None,
        }
    }
}

impl Request {
    /// What the code passes for a value of one of its `expressions`.
    pub fn passed_for(&self, marker: &engine::Value) -> Option<&Data> {
        let engine::Scalar::String(name) = marker.as_scalar()? else { return None };
        self.fields.get("ExpressionAttributeValues")?.get(name)
    }

    /// The attributes that a put or an update gives a value. One comes twice if the item may be either of two.
    pub fn stored(&self) -> Vec<(&Text, &Data)> {
        let items = self.fields.get("Item").filter(|_| self.operation() == Some(Operation::Put));
        let maps = items.into_iter().flat_map(Data::alternatives).filter_map(Data::as_map);
        let put = maps.flat_map(|it| &it.entries).map(|(name, value)| (name, value));
        let set = self.update_actions().filter_map(|action| {
            let UpdateAction::Set(path, SetValue::Operand(operand)) = action else { return None };
            let operand =
                if let UpdateOperand::IfNotExists(_, it) = operand { it } else { operand };
            let UpdateOperand::Value(marker) = operand else { return None };
            (path.nested.is_empty() && Expressions::is_named(path))
                .then_some((&path.attribute, self.passed_for(marker)?))
        });
        let key = self.fields.get("Key").filter(|_| self.operation() == Some(Operation::Update));
        let key = key.and_then(Data::as_map).into_iter().flat_map(|it| &it.entries);
        put.chain(set).chain(key.map(|(name, value)| (name, value))).collect()
    }

    /// All that it may store in an attribute.
    pub fn stored_in(&self, attribute: &str) -> Vec<Given<'_>> {
        let values = self.stored().into_iter().filter(|(name, _)| *name == attribute);
        values.flat_map(|(_, value)| Given::each(value)).collect()
    }

    /// What a Query asks of one attribute of its key.
    pub fn key_test(&self, attribute: &str) -> Option<&Condition> {
        let tests = self.expressions.key_condition.as_ref()?.value.tests();
        tests.into_iter().find(|it| it.paths().iter().any(|it| it.attribute == attribute))
    }

    pub fn update_actions(&self) -> impl Iterator<Item = &UpdateAction> {
        self.expressions.update.iter().flat_map(|it| &it.value)
    }

    /// Whether it is a write that names an attribute, or one whose attributes are not all known.
    pub fn may_write(&self, attribute: &str) -> bool {
        match self.operation() {
            Some(Operation::Put) => !self.is_key_whole || self.value_of(attribute).is_some(),
            Some(Operation::Update) => {
                self.expressions.update.is_none()
                    || self
                        .update_actions()
                        .map(UpdateAction::path)
                        .any(|it| it.attribute == attribute || !Expressions::is_named(it))
            }
            _ => false,
        }
    }

    /// The request with each value that it passes changed as `new` says.
    pub fn with_values(&self, new: &dyn Fn(&Data) -> Option<Data>) -> Self {
        Self { fields: self.fields.replacing(new), ..self.clone() }
    }
}
