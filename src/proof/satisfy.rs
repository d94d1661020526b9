//! Makes up items that pass or fail a condition. The engine has the last word on whether they do.

use std::hash::{Hash, Hasher};

use crate::engine::{
    Comparator, Condition, Item, Number, Operand, Path, Read, Scalar, ScalarType, Value,
};

pub(super) fn spelling(value: &Value) -> String {
    match value.as_scalar() {
        Some(Scalar::String(text)) => text.to_string(),
        Some(Scalar::Number(number)) => number.to_string(),
        Some(Scalar::Binary(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
        None => value.type_code().to_owned(),
    }
}

/// A value that a key of some type can hold. Equal values stay equal.
pub(super) fn converted(value: Value, kind: ScalarType) -> Value {
    let text = Some(spelling(&value)).filter(|it| !it.is_empty()).unwrap_or_else(|| "-".to_owned());
    match kind {
        ScalarType::String => Value::string(text),
        ScalarType::Binary => Value::Scalar(Scalar::Binary(text.as_bytes().into())),
        ScalarType::Number => Value::number(text.parse::<Number>().unwrap_or_else(|_| {
            let mut hasher = fnv::FnvHasher::default();
            text.hash(&mut hasher);
            Number::from(hasher.finish() % 1_000_000)
        })),
    }
}

/// A later value of the same type.
pub(super) fn shifted(value: &Value, step: u64) -> Value {
    moved(value, |it| it.plus(&step.into()).ok(), format!("{}-{step}", spelling(value)))
}

/// An earlier value of the same type, with room for some between the two.
fn lowered(value: &Value) -> Value {
    moved(value, |it| it.minus(&10.into()).ok(), "!".to_owned())
}

fn moved(value: &Value, number: impl Fn(&Number) -> Option<Number>, text: String) -> Value {
    match value.as_scalar() {
        Some(Scalar::Number(it)) => number(it).map_or_else(|| value.clone(), Value::number),
        scalar => converted(Value::string(text), scalar.map_or(ScalarType::String, Scalar::kind)),
    }
}

/// An item with what a read's key condition asks for.
pub(super) fn in_range_of(read: &Read) -> Item {
    let mut item = Item::new();
    read.key_condition.iter().for_each(|it| satisfy(it, true, &mut item));
    item
}

/// Edits an item towards one for which a condition is `wanted`.
pub(super) fn satisfy(condition: &Condition, wanted: bool, item: &mut Item) {
    use Operand::{Path as At, Value as Given};
    let mut set = |path: &Path, value: Value| {
        let nest = |value, segment: &crate::engine::Segment| match segment {
            crate::engine::Segment::Member(name) => Value::Map([(name.clone(), value)].into()),
            crate::engine::Segment::Element(_) => Value::List(vec![value]),
        };
        item.insert(path.attribute.clone(), path.nested.iter().rev().fold(value, nest));
    };
    match (condition, wanted) {
        (Condition::And(a, b) | Condition::Or(a, b), _) => {
            satisfy(a, wanted, item);
            satisfy(b, wanted, item);
        }
        (Condition::Not(inner), _) => satisfy(inner, !wanted, item),
        (Condition::Compare(At(path), Comparator::Equal, Given(value)), true)
        | (Condition::Compare(Given(value), Comparator::Equal, At(path)), true)
        | (Condition::Compare(At(path), Comparator::NotEqual, Given(value)), false)
        | (
            Condition::Between(At(path), Given(value), _)
            | Condition::BeginsWith(At(path), Given(value))
            | Condition::Contains(At(path), Given(value)),
            true,
        ) => set(path, value.clone()),
        (Condition::Compare(At(path), how, Given(value)), true) => {
            let is_below = matches!(how, Comparator::Less | Comparator::LessOrEqual);
            set(path, if is_below { lowered(value) } else { shifted(value, 1) })
        }
        (Condition::In(At(path), options), true) => {
            if let Some(Given(value)) = options.first() {
                set(path, value.clone());
            }
        }
        (Condition::Exists(path), true) | (Condition::NotExists(path), false) => {
            item.entry(path.attribute.clone()).or_insert_with(|| Value::number(1_u64));
        }
        (Condition::NotExists(path), true) => _ = item.remove(&path.attribute),
        _ => {}
    }
}
