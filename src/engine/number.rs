//! DynamoDB's decimal numbers: 38 significant digits, from 1E-130 to just under 1E+126.

use std::fmt;
use std::str::FromStr;

use bigdecimal::num_bigint::Sign;
use bigdecimal::{BigDecimal, Zero};

use super::{Error, Invalid};

const MAX_DIGITS: u64 = 38;
const MAGNITUDES: std::ops::RangeInclusive<i64> = -130..=125;
/// Far more than any number needs; parsing takes quadratic time in the digits.
const MAX_TEXT_BYTES: usize = 4096;

/// Always held without trailing zeros, so equal numbers have equal digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(BigDecimal);

impl Number {
    fn new(decimal: &BigDecimal) -> Result<Self, Error> {
        if decimal.is_zero() {
            return Ok(Self(BigDecimal::zero()));
        }
        // Checked first: normalizing adjusts the exponent, which must have room for that.
        let magnitude =
            (decimal.digits() as i64 - 1).saturating_sub(decimal.fractional_digit_count());
        if !MAGNITUDES.contains(&magnitude) {
            return Err(Invalid::Value.because("the number is too large or too small"));
        }
        let decimal = decimal.normalized();
        if decimal.digits() > MAX_DIGITS {
            return Err(Invalid::Value.because("the number has more than 38 significant digits"));
        }
        Ok(Self(decimal))
    }

    pub fn plus(&self, other: &Self) -> Result<Self, Error> {
        Self::new(&(&self.0 + &other.0))
    }

    pub fn minus(&self, other: &Self) -> Result<Self, Error> {
        Self::new(&(&self.0 - &other.0))
    }

    /// One byte, one more for each pair of digits counted outward from the decimal point, and
    /// one for a minus sign.
    pub fn size(&self) -> usize {
        if self.0.is_zero() {
            return 1;
        }
        let lowest = -self.0.fractional_digit_count();
        let highest = lowest + self.0.digits() as i64 - 1;
        size_between(highest, lowest, self.0.sign() == Sign::Minus)
    }

    /// The size of the number that some text spells. A plain decimal needs no parsing.
    pub fn size_of(text: &[u8]) -> Option<usize> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let point = digits.iter().position(|it| !it.is_ascii_digit()).unwrap_or(digits.len());
        let is_plain = digits[point..]
            .iter()
            .enumerate()
            .all(|(at, it)| if at == 0 { *it == b'.' } else { it.is_ascii_digit() });
        if !is_plain || point == 0 || digits.len() > MAX_DIGITS as usize {
            return Some(str::from_utf8(text).ok()?.parse::<Self>().ok()?.size());
        }
        let is_significant = |it: &u8| (b'1'..=b'9').contains(it);
        let power = |at: usize| point as i64 - at as i64 - i64::from(at < point);
        let ends =
            digits.iter().position(is_significant).zip(digits.iter().rposition(is_significant));
        Some(ends.map_or(1, |(first, last)| {
            size_between(power(first), power(last), digits.len() < text.len())
        }))
    }
}

/// The size of a number whose first and last digits stand for these powers of ten.
fn size_between(highest: i64, lowest: i64, is_negative: bool) -> usize {
    let pairs = highest.div_euclid(2) - lowest.div_euclid(2) + 1;
    1 + pairs as usize + usize::from(is_negative)
}

impl From<u64> for Number {
    fn from(mut integer: u64) -> Self {
        let mut scale = 0;
        while integer != 0 && integer.is_multiple_of(10) {
            integer /= 10;
            scale -= 1;
        }
        Self(BigDecimal::new(integer.into(), scale))
    }
}

impl FromStr for Number {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plain = |byte: u8| byte.is_ascii_digit() || b"+-.eE".contains(&byte);
        let decimal = (text.len() <= MAX_TEXT_BYTES && text.bytes().all(plain))
            .then(|| text.parse::<BigDecimal>().ok())
            .flatten();
        Self::new(&decimal.ok_or_else(|| Invalid::Value.because("the text is not a number"))?)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write_plain_string(f)
    }
}
