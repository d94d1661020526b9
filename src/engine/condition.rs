//! Evaluates conditions and filters.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Comparator, Condition, Error, Invalid, Item, Operand, Scalar, Value};

const MAX_IN_OPERANDS: usize = 100;

impl Condition {
    /// A missing attribute, or one of another type, is unequal to everything and has no order.
    pub(super) fn holds(&self, item: &Item) -> bool {
        let both = |a: &Operand, b: &Operand, test: &dyn Fn(&Value, &Value) -> bool| {
            a.evaluate(item).zip(b.evaluate(item)).is_some_and(|(a, b)| test(&a, &b))
        };
        let compare = |a, comparator: Comparator, b| match comparator {
            Comparator::Equal => both(a, b, &|a, b| a == b),
            Comparator::NotEqual => !both(a, b, &|a, b| a == b),
            _ => both(a, b, &|a, b| order(a, b).is_some_and(|order| comparator.accepts(order))),
        };
        match self {
            Self::Compare(a, comparator, b) => compare(a, *comparator, b),
            Self::Between(value, low, high) => {
                compare(value, Comparator::GreaterOrEqual, low)
                    && compare(value, Comparator::LessOrEqual, high)
            }
            Self::In(value, options) => {
                options.iter().any(|option| compare(value, Comparator::Equal, option))
            }
            Self::Exists(path) => path.find(item).is_some(),
            Self::NotExists(path) => path.find(item).is_none(),
            Self::HasType(path, code) => path
                .find(item)
                .zip(code.evaluate(item))
                .is_some_and(|(value, code)| *code == Value::string(value.type_code())),
            Self::BeginsWith(value, prefix) => both(value, prefix, &|value, prefix| {
                value.as_scalar().zip(prefix.as_scalar()).is_some_and(|(a, b)| a.begins_with(b))
            }),
            Self::Contains(whole, part) => both(whole, part, &contains),
            Self::Not(inner) => !inner.holds(item),
            Self::And(left, right) => left.holds(item) && right.holds(item),
            Self::Or(left, right) => left.holds(item) || right.holds(item),
        }
    }

    /// Refuses what DynamoDB refuses before it looks at any item.
    pub(super) fn validate(&self) -> Result<(), Error> {
        for test in self.tests() {
            let operands = test.operands();
            let constants = || operands.iter().filter_map(|operand| operand.constant());
            constants().try_for_each(|value| value.validate(0))?;
            let unordered = || constants().any(|value| value.as_scalar().is_none());
            let fault = match test {
                Self::Compare(_, Comparator::Equal | Comparator::NotEqual, _) => None,
                Self::Compare(..) | Self::Between(..) if unordered() => {
                    Some("only strings, numbers and binaries have an order")
                }
                Self::Between(_, Operand::Value(low), Operand::Value(high)) => (!order(low, high)
                    .is_some_and(Ordering::is_le))
                .then_some("the bounds of BETWEEN must be of one type, the lower first"),
                Self::In(_, options) => {
                    (options.len() > MAX_IN_OPERANDS).then_some("IN takes at most 100 operands")
                }
                Self::BeginsWith(..) => constants()
                    .any(|value| !matches!(value.type_code(), "S" | "B"))
                    .then_some("begins_with takes a string or a binary"),
                Self::HasType(_, Operand::Value(code)) => {
                    (!Value::TYPE_CODES.iter().any(|known| *code == Value::string(*known)))
                        .then_some("attribute_type was not given a type")
                }
                _ => None,
            };
            if let Some(fault) = fault {
                return Err(Invalid::Expression.because(fault));
            }
        }
        Ok(())
    }
}

impl Comparator {
    fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl Operand {
    pub(super) fn constant(&self) -> Option<&Value> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }

    fn evaluate<'a>(&'a self, item: &'a Item) -> Option<Cow<'a, Value>> {
        match self {
            Self::Value(value) => Some(Cow::Borrowed(value)),
            Self::Path(path) => path.find(item).map(Cow::Borrowed),
            Self::Size(path) => {
                let length = match path.find(item)? {
                    Value::Scalar(Scalar::String(text)) => text.encode_utf16().count(),
                    Value::Scalar(Scalar::Binary(bytes)) => bytes.len(),
                    Value::List(elements) => elements.len(),
                    Value::Map(members) => members.len(),
                    Value::Set(members) => members.len(),
                    _ => return None,
                };
                Some(Cow::Owned(Value::number(length as u64)))
            }
        }
    }
}

fn order(a: &Value, b: &Value) -> Option<Ordering> {
    let (a, b) = (a.as_scalar()?, b.as_scalar()?);
    (a.kind() == b.kind()).then(|| a.cmp(b))
}

fn contains(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Scalar(Scalar::String(text)), Value::Scalar(Scalar::String(part))) => {
            text.contains(part.as_str())
        }
        (Value::Scalar(Scalar::Binary(bytes)), Value::Scalar(Scalar::Binary(part))) => {
            memchr::memmem::find(bytes, part).is_some()
        }
        (Value::Set(members), Value::Scalar(member)) => members.contains(member),
        (Value::List(elements), element) => elements.contains(element),
        _ => false,
    }
}
