//! Terraform computes with 512 bits. A result is known here only where 53 give the same.

use super::budget::fail;
use super::types::Type;
use super::value::{Data, Evaluated, Value};
use crate::source::Span;

/// Any decimal of this many digits comes back from an `f64` as it was written.
const MAX_DIGITS: usize = 15;
const MAX_EXACT: f64 = 1e15;
const MAX_EXACT_FRACTION: f64 = 1e6;
const NOT_EXACT: &str = "Terraform computes it with more digits";

pub(super) fn parse(text: &str, span: &Span) -> Evaluated {
    let Ok(number) = text.parse::<f64>() else {
        // Go also reads `1p4` and `0x10`.
        let is_other_form = text.trim_start_matches(['+', '-']).starts_with("0x")
            || text.replace(['p', 'P'], "e").parse::<f64>().is_ok();
        return if is_other_form { Ok(inexact(span)) } else { fail("a number is needed") };
    };
    let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
    let digits = mantissa.replace(['.', '-', '+'], "");
    let digits = digits.trim_matches('0');
    let is_in_range = (1e-15..MAX_EXACT).contains(&number.abs());
    let is_zero = digits.is_empty() && number.is_sign_positive();
    Ok(if is_zero || (is_in_range && digits.len() <= MAX_DIGITS) {
        Value::new(Data::Number(number), span)
    } else {
        inexact(span)
    })
}

/// Whether a binary float of any width holds the number with no rounding.
pub(super) fn is_exact(number: f64) -> bool {
    let is_whole = number.fract() == 0.0 && number.abs() < MAX_EXACT;
    let is_short_fraction = (number * 256.0).fract() == 0.0 && number.abs() < MAX_EXACT_FRACTION;
    // Terraform prints a negative zero as such.
    (is_whole || is_short_fraction) && (number != 0.0 || number.is_sign_positive())
}

/// The result of arithmetic on some operands, which is unknown if it was rounded on the way.
pub(super) fn computed(result: f64, operands: &[f64], span: &Span) -> Value {
    if is_exact(result) && operands.iter().copied().all(is_exact) {
        Value::new(Data::Number(result), span)
    } else {
        inexact(span).near(result)
    }
}

fn inexact(span: &Span) -> Value {
    Value::unknown(NOT_EXACT, span).of_type(Type::Number)
}
