//! Logic, comparisons, arithmetic and the joining of texts.

use super::heap::ObjectKind;
use super::hole::{Origin, derived};
use super::{Condition, Facts, Hole, Interpreter, Kind, Meaning, Site, Value};
use crate::source::{Partial, Piece};
use crate::syntax::{Binary, Expr, Number, Unary};

/// An operation on numbers that may be more pairs than this gives an unknown.
const MAX_CALCULATIONS: usize = 6;

impl Interpreter<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Value) -> Value {
        match operator {
            Unary::Not => (!self.test(operand)).into(),
            Unary::Negate => {
                self.binary(Binary::Subtract, &Value::number(0.0), operand, Site::default())
            }
            Unary::Invert => self
                .by_native(None, std::slice::from_ref(operand))
                .unwrap_or_else(|| self.computed(std::slice::from_ref(operand))),
            Unary::TypeOf => self.distribute(operand, &mut |this, operand| {
                Value::text(match operand {
                    Value::Unknown(hole) => {
                        let is_missing = this.is_missing(hole);
                        return Value::either(
                            is_missing,
                            Value::text("undefined"),
                            this.derived(operand, "typeof", Facts::of(Kind::Text)),
                        );
                    }
                    Value::Undefined => "undefined",
                    Value::Bool(_) => "boolean",
                    Value::Number(_) => "number",
                    Value::Text(..) | Value::Template(_) => "string",
                    Value::Function(_) => "function",
                    _ => "object",
                })
            }),
        }
    }

    pub(super) fn evaluate_binary(
        &mut self,
        operator: Binary,
        [left, right]: &[Expr; 2],
        site: Site,
    ) -> Value {
        let left = self.evaluate(left);
        let takes_right = match operator {
            Binary::Coalesce | Binary::Or if left.as_hole().is_some_and(|it| it.is_setting()) => {
                return self.or_default(&left, &mut |this| this.evaluate(right));
            }
            Binary::Coalesce => self.is_nothing(&left),
            Binary::And => self.test(&left),
            Binary::Or => !self.test(&left),
            _ => {
                let right = self.evaluate(right);
                return self.binary(operator, &left, &right, site);
            }
        };
        self.branch(takes_right, |this, holds| {
            if holds { this.evaluate(right) } else { this.narrowed(left.clone()) }
        })
    }

    /// A value, or a default where it is undefined. A setting keeps a literal default as its fallback.
    pub fn or_default(
        &mut self,
        value: &Value,
        default: &mut dyn FnMut(&mut Self) -> Value,
    ) -> Value {
        if let Some(hole) = value.as_hole()
            && let Origin::Setting { name, fallback } = &hole.origin
        {
            let mut other = Value::Undefined;
            self.perhaps(|this| other = default(this));
            if other.as_hole().is_none_or(|it| !it.is_setting()) {
                let origin = Origin::Setting {
                    name: name.clone(),
                    fallback: fallback.clone().or(other.as_key()),
                };
                return Hole { origin, ..Hole::clone(hole) }.into();
            }
            return Value::either(self.is_missing(hole), other, value.clone());
        }
        let is_undefined = self.equals(value, &Value::Undefined, false);
        self.branch(
            is_undefined,
            |this, holds| if holds { default(this) } else { this.narrowed(value.clone()) },
        )
    }

    pub fn binary(&mut self, operator: Binary, left: &Value, right: &Value, site: Site) -> Value {
        let is_text = |value: &Value| value.leaves().all(|it| kind_of(it) == Kind::Text);
        match operator {
            // A Python object may define `==`. It is not asked about `None`, as in `is None`.
            Binary::Equal | Binary::LooselyEqual
                if matches!(left, Value::Native(_))
                    && !right.is_nothing()
                    && let Some(result) =
                        self.by_native(Some(operator), &[left.clone(), right.clone()]) =>
            {
                result
            }
            Binary::Equal | Binary::LooselyEqual => {
                self.equals(left, right, operator == Binary::LooselyEqual).into()
            }
            Binary::In => self.contains(right, left).into(),
            Binary::Add if is_text(left) || is_text(right) => {
                self.concatenated(&[left.clone(), right.clone()], site)
            }
            _ => self.by_native(Some(operator), &[left.clone(), right.clone()]).unwrap_or_else(
                || {
                    let operands = [left.clone(), right.clone()];
                    let is_scalar = |it: &Value| matches!(it, Value::Number(_) | Value::Unknown(_));
                    if left.leaves().count() * right.leaves().count() > MAX_CALCULATIONS
                        && operands.iter().flat_map(Value::leaves).all(is_scalar)
                    {
                        return self.computed(&operands);
                    }
                    self.distribute(left, &mut |this, left| {
                        this.distribute(right, &mut |this, right| {
                            this.operate(operator, left, right, site)
                        })
                    })
                },
            ),
        }
    }

    fn by_native(&mut self, operator: Option<Binary>, operands: &[Value]) -> Option<Value> {
        let mut leaves = operands.iter().flat_map(Value::leaves);
        let native =
            leaves.find_map(|it| if let Value::Native(it) = it { Some(it) } else { None })?;
        let result = native.operate(self, operator, operands)?;
        Some(self.bounded(result))
    }

    fn operate(&mut self, operator: Binary, left: &Value, right: &Value, site: Site) -> Value {
        let operands = [left.clone(), right.clone()];
        let is_list = |value: &Value| self.heap.object(value).is_some_and(|it| it.is_list());
        match (operator, left, right) {
            (Binary::Less | Binary::LessOrEqual | Binary::Greater | Binary::GreaterOrEqual, ..) => {
                self.compare(operator, left, right).into()
            }
            (Binary::Add, ..) if operands.iter().any(|it| kind_of(it) == Kind::Text) => {
                self.concatenated(&operands, site)
            }
            (Binary::Add, ..) if self.is_python() && (is_list(left) || is_list(right)) => {
                let elements = [self.elements(left), self.elements(right)].concat();
                self.list_of(elements)
            }
            (Binary::Remainder, Value::Text(..), _) => {
                self.call_outside("operator.mod", &operands, site)
            }
            (Binary::BitOr, ..)
                if operands.iter().any(|it| {
                    matches!(self.heap.object(it).map(|it| &it.kind), Some(ObjectKind::Map))
                }) =>
            {
                self.merged(&operands)
            }
            (_, Value::Number(a), Value::Number(b))
                if let Some(value) = calculate(operator, a.value, b.value) =>
            {
                let is_float =
                    a.is_float || b.is_float || (operator == Binary::Divide && self.is_python());
                let is_whole = self.is_typed() && !is_float;
                Value::Number(Number {
                    value: if is_whole { value.trunc() } else { value },
                    is_float,
                })
            }
            _ => {
                let facts = self.arithmetic_facts(operator, left, right);
                let id = identity(left).zip(identity(right)).map(|it| derived(operator as u64, it));
                let hole = self.computed_hole(&operands);
                let is_sum = operator == Binary::Add;
                if is_sum && left.as_number() == Some(0.0) {
                    self.note_summed(right);
                }
                let above =
                    left.as_hole().map(|it| it.id).zip(right.as_number()).filter(|_| is_sum);
                Hole { facts, id: id.unwrap_or(hole.id), above, ..hole }.into()
            }
        }
    }

    /// What is known of a sum or a product of which a part is unknown.
    fn arithmetic_facts(&self, operator: Binary, left: &Value, right: &Value) -> Facts {
        let meaning = |value: &Value| value.as_hole().map_or(Meaning::Plain, |it| it.facts.meaning);
        let (clock, other) = match (operator, meaning(left)) {
            (Binary::Add | Binary::Multiply, Meaning::Plain) => (meaning(right), left),
            (_, own) => (own, right),
        };
        let sign = if operator == Binary::Subtract { -1.0 } else { 1.0 };
        let meaning = match (operator, clock, other.as_number()) {
            (
                Binary::Add | Binary::Subtract,
                Meaning::Clock { ticks_per_second, offset },
                ticks,
            ) if meaning(other) == Meaning::Plain => Meaning::Clock {
                ticks_per_second,
                offset: offset.zip(ticks).map(|(it, ticks)| it + sign * ticks / ticks_per_second),
            },
            (Binary::Multiply, Meaning::Clock { ticks_per_second, offset }, Some(factor)) => {
                Meaning::Clock { ticks_per_second: ticks_per_second * factor, offset }
            }
            (
                Binary::Divide | Binary::FloorDivide,
                Meaning::Clock { ticks_per_second, offset },
                Some(factor),
            ) => Meaning::Clock { ticks_per_second: ticks_per_second / factor, offset },
            _ => Meaning::Plain,
        };
        let kinds = [kind_of(left), kind_of(right)];
        let (has, is_python) = (|kind| kinds.contains(&kind), self.is_python());
        let kind = match operator {
            Binary::BitAnd | Binary::BitOr => Kind::Any,
            _ if has(Kind::Float) => Kind::Float,
            Binary::Divide if is_python && kinds == [Kind::Number; 2] => Kind::Float,
            _ if kinds == [Kind::Number; 2] => Kind::Number,
            // In JavaScript a number may be added to a text, and in Python a text may be multiplied.
            Binary::Add if !is_python => Kind::Any,
            Binary::Multiply | Binary::Remainder if is_python => Kind::Any,
            _ if is_python && !has(Kind::Number) => Kind::Any,
            _ => Kind::Number,
        };
        Facts::meaning(kind, meaning)
    }

    fn compare(&mut self, operator: Binary, left: &Value, right: &Value) -> Condition {
        // Each becomes `low < high`, or its opposite.
        let (low, high, holds) = match operator {
            Binary::Less => (left, right, true),
            Binary::Greater => (right, left, true),
            Binary::GreaterOrEqual => (left, right, false),
            _ => (right, left, false),
        };
        let is_less = match (low, high) {
            (Value::Number(a), Value::Number(b)) => (a.value < b.value).into(),
            (Value::Text(a, _), Value::Text(b, _)) if a.is_ascii() && b.is_ascii() => {
                (a < b).into()
            }
            // A length that is above 1 is above 0 too.
            (Value::Number(a), Value::Unknown(length))
                if a.value >= 0.0
                    && let Some(is_positive) = length.truth =>
            {
                let is_enough = (a.value >= 1.0).then(|| self.undecided_between("<", low, high));
                self.all(is_enough.into_iter().chain([is_positive]))
            }
            (Value::Unknown(length), Value::Number(b))
                if b.value > 0.0
                    && let Some(is_positive) = length.truth =>
            {
                let is_short = (b.value > 1.0).then(|| self.undecided_between("<", low, high));
                self.any(is_short.into_iter().chain([!is_positive]))
            }
            _ => self.undecided_between("<", low, high),
        };
        is_less.is(holds)
    }

    fn undecided_between(&mut self, relation: &str, left: &Value, right: &Value) -> Condition {
        let operands = [left.clone(), right.clone()];
        match identity(left).zip(identity(right)) {
            Some((a, b)) => self.undecided_as(derived(a, (relation, b)), &operands),
            None => self.undecided(&operands),
        }
    }

    pub fn equals(&mut self, left: &Value, right: &Value, is_loose: bool) -> Condition {
        let (left, right) = (self.spread_out(left), self.spread_out(right));
        self.condition(&left, &mut |this, left| {
            this.condition(&right, &mut |this, right| match this.spend(1) {
                true => this.is_equal(left, right, is_loose),
                false => this.undecided(&[]),
            })
        })
    }

    fn is_equal(&mut self, left: &Value, right: &Value, is_loose: bool) -> Condition {
        let converts = is_loose && !self.is_python();
        match (left, right) {
            (Value::Number(a), Value::Number(b)) => (a.value == b.value).into(),
            _ if left.is_same(right) => Condition::TRUE,
            (Value::Unknown(hole), other) | (other, Value::Unknown(hole)) => match other {
                _ if is_loose && other.is_nothing() => self.is_nullish(hole),
                Value::Undefined | Value::Absent => self.is_missing(hole),
                Value::Null => {
                    let parts = [self.is_nullish(hole), !self.is_missing(hole)];
                    self.all(parts)
                }
                Value::Number(it)
                    if it.value == 0.0
                        && let Some(is_positive) = hole.truth =>
                {
                    !is_positive
                }
                _ if let Some(literal) = other.as_key() => {
                    let is_truthy = self.truth(other) == Condition::TRUE;
                    self.equals_literal(hole, &literal, is_truthy)
                }
                _ => self.undecided_between("=", left, right),
            },
            _ if left.is_nothing() || right.is_nothing() => {
                (is_loose && left.is_nothing() && right.is_nothing()).into()
            }
            (Value::Template(_), other) | (other, Value::Template(_))
                if kind_of(other) == Kind::Text =>
            {
                match self.pieces(left).may_equal(&self.pieces(right)) {
                    false => Condition::FALSE,
                    true if other.as_str() == Some("") => {
                        !self.has_letters(if std::ptr::eq(other, left) { right } else { left })
                    }
                    true => self.undecided_between("=", left, right),
                }
            }
            (Value::Object(_), Value::Object(_)) if self.is_python() || self.is_go() => {
                self.undecided_between("=", left, right)
            }
            (Value::Bool(_), Value::Number(_)) | (Value::Number(_), Value::Bool(_)) if is_loose => {
                self.undecided(&[])
            }
            _ if converts && kind_of(left) != kind_of(right) => {
                self.undecided_between("=", left, right)
            }
            _ => Condition::FALSE,
        }
    }

    /// A value as it is spelt in a text.
    pub fn pieces(&mut self, value: &Value) -> Partial<Value> {
        let is_python = self.is_python();
        match value {
            Value::Text(text, _) => Partial::literal(text.clone()),
            Value::Template(it) => it.text.clone(),
            Value::Number(it) if it.is_float && it.value.fract() == 0.0 => {
                Partial::literal(format!("{:.1}", it.value))
            }
            Value::Bool(flag) if is_python => {
                Partial::literal(if *flag { "True" } else { "False" })
            }
            Value::Null | Value::Undefined if is_python => Partial::literal("None"),
            Value::Null => Partial::literal("null"),
            Value::Undefined => Partial::literal("undefined"),
            _ if let Some(literal) = value.as_key() => Partial::literal(literal),
            Value::Unknown(_) => Partial::hole(value.clone()),
            Value::Either(_) => {
                let site = Site::default();
                Partial::hole(value.map_leaves(&mut |it| match it {
                    Value::Text(..) | Value::Template(_) | Value::Unknown(_) => it.clone(),
                    other => Value::template(self.pieces(other), site),
                }))
            }
            other => Partial::hole(self.computed(std::slice::from_ref(other))),
        }
    }

    pub fn concatenated(&mut self, values: &[Value], site: Site) -> Value {
        let text: Partial<_> = values.iter().flat_map(|it| self.pieces(it)).collect();
        let size =
            |piece: &Piece<_>| if let Piece::Literal(text) = piece { text.len() / 64 } else { 1 };
        self.spend(text.pieces().iter().map(size).sum());
        self.bounded(Value::template(text, site))
    }
}

/// The kind of a value that is no [`Value::Either`], where that is sure.
pub(super) fn kind_of(value: &Value) -> Kind {
    match value {
        Value::Text(..) | Value::Template(_) => Kind::Text,
        Value::Number(number) if number.is_float => Kind::Float,
        Value::Number(_) => Kind::Number,
        Value::Bool(_) => Kind::Bool,
        Value::Unknown(hole) if hole.is_setting() => Kind::Text,
        Value::Unknown(hole) => hole.facts.sure_kind(),
        _ => Kind::Any,
    }
}

/// A number that is equal for equal values, where there is one.
pub(super) fn identity(value: &Value) -> Option<u64> {
    match value {
        Value::Unknown(hole) => Some(hole.id),
        Value::Template(it) => it.text.pieces().iter().try_fold(2, |sum, piece| match piece {
            Piece::Literal(text) => Some(derived(sum, text)),
            Piece::Hole(value) => Some(derived(sum, identity(value)?)),
        }),
        other => Some(derived(3, other.as_key()?)),
    }
}

/// `None` where languages differ.
fn calculate(operator: Binary, a: f64, b: f64) -> Option<f64> {
    let result = match operator {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::FloorDivide => (a / b).floor(),
        Binary::Remainder if a >= 0.0 && b > 0.0 => a % b,
        Binary::Power => a.powf(b),
        Binary::BitOr if b == 0.0 && a.abs() < f64::from(i32::MAX) => a.trunc(),
        _ => return None,
    };
    (result.abs() < 1e15).then_some(result + 0.0)
}
