//! The functions on numbers.

use super::super::budget::{Failure, fail};
use super::super::number::{computed, is_exact};
use super::super::types::Type;
use super::super::value::{Data, Value};
use super::{Call, Called};

/// Terraform's own limit.
const MAX_RANGE: f64 = 1024.0;
/// An estimate this close to a whole number may be on either side of it.
const ROUNDING: f64 = 1e-6;

pub(super) fn call(call: &Call<'_>) -> Called {
    let operands = match (call.name, call.arguments) {
        ("sum", [list]) if !list.is_unknown() => list.elements()?,
        ("min" | "max" | "pow" | "abs" | "ceil" | "floor" | "signum" | "range", all) => all,
        _ => return Ok(None),
    };
    call.budget.spend(operands.len())?;
    let rounds = matches!(call.name, "ceil" | "floor");
    let number = |operand: &Value| -> Result<_, Failure> {
        let estimate = operand.as_unknown().and_then(|it| it.estimate);
        let is_clear = |it: &f64| rounds && it.abs() < 1e6 && (it - it.round()).abs() > ROUNDING;
        Ok(operand.to_number()?.as_number().or(estimate.filter(is_clear)))
    };
    let Some(numbers) = operands.iter().map(number).collect::<Result<Option<Vec<_>>, _>>()? else {
        return Ok(None);
    };
    let exactly = |number: f64| Ok(Some(Value::new(Data::Number(number + 0.0), call.span)));
    match (call.name, numbers.as_slice()) {
        (_, []) => fail("it has no numbers"),
        ("min", all) => exactly(all.iter().copied().fold(f64::INFINITY, f64::min)),
        ("max", all) => exactly(all.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
        ("abs", [number]) => exactly(number.abs()),
        ("ceil", [number]) => exactly(number.ceil()),
        ("floor", [number]) => exactly(number.floor()),
        ("signum", [number]) if number.fract() == 0.0 => exactly(number.clamp(-1.0, 1.0)),
        ("pow", [base, power]) if power.fract() == 0.0 && *power >= 0.0 => {
            Ok(Some(computed(base.powf(*power), &numbers, call.span)))
        }
        ("sum", all) => Ok(Some(computed(all.iter().sum(), all, call.span))),
        ("range", bounds) if bounds.iter().copied().all(is_exact) => range(call, bounds),
        _ => Ok(None),
    }
}

fn range(call: &Call<'_>, bounds: &[f64]) -> Called {
    let (start, end, step) = match *bounds {
        [end] => (0.0, end, end.signum()),
        [start, end] => (start, end, (end - start).signum()),
        [start, end, step] if step != 0.0 => (start, end, step),
        _ => return Ok(None),
    };
    let steps = (end - start) / step;
    if !(0.0..=MAX_RANGE).contains(&steps) {
        return fail("its range is too long, or runs the wrong way");
    }
    let number = |at: usize| computed(start + at as f64 * step + 0.0, &[], call.span);
    call.list(Type::Number, (0..steps.ceil() as usize).map(number))
}
