//! Values and items of the sizes that a design declares.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::sandbox::TestTable;
use crate::engine::{Item, Name, Number, Path, Scalar, ScalarType, UpdateAction, Value};
use crate::model::{Attribute, AttributeKind, Entity, KeyRule, Part, Template};

const STRING_BYTES: usize = 20;
const ID_BYTES: usize = 36;
const DOCUMENT_BYTES: usize = 100;
pub(super) const DEFAULT_FORMAT: &str = "%Y-%m-%dT%H:%M:%S.000Z";
/// 2026-01-01T00:00:00Z.
const FIRST_SECOND: i64 = 1_767_225_600;

/// For each of an entity's attributes, its value if the item has one.
pub(super) type Values = Vec<Option<Value>>;

/// An attribute's `n`th value. Listed values come commonest first; made-up ones rise with `n`.
pub(super) fn nth(attribute: &Attribute, n: u64) -> Value {
    if let Some((listed, _)) = attribute.values.get(n as usize) {
        return literal(attribute, listed);
    }
    let size = |default| attribute.size.unwrap_or(default);
    let document =
        |overhead: usize| Value::string(filler(n, size(DOCUMENT_BYTES).saturating_sub(overhead)));
    match attribute.kind {
        AttributeKind::String => Value::string(filler(n, size(STRING_BYTES))),
        AttributeKind::Id => Value::string(filler(n, size(ID_BYTES))),
        AttributeKind::Boolean => Value::Bool(n.is_multiple_of(2)),
        AttributeKind::Number => number(n, attribute.size),
        AttributeKind::Timestamp | AttributeKind::Date => Value::string(time(attribute, n)),
        AttributeKind::Binary => {
            Value::Scalar(Scalar::Binary(filler(n, size(STRING_BYTES)).as_bytes().into()))
        }
        AttributeKind::List => Value::List(vec![document(4)]),
        AttributeKind::Map => Value::Map(Item::from([("v".into(), document(5))])),
        AttributeKind::Set => {
            Value::Set(BTreeSet::from([Scalar::String(filler(n, size(DOCUMENT_BYTES).max(1)))]))
        }
    }
}

/// A value for an ordinary item: the commonest, if the attribute has few values.
pub(super) fn usual(attribute: &Attribute, serial: u64) -> Value {
    nth(attribute, if attribute.has_few_values() { 0 } else { serial })
}

/// A likely value that is not `value`.
pub(super) fn other_than(attribute: &Attribute, value: &Value, serial: u64) -> Value {
    let differs = |candidate: &Value| candidate != value;
    let listed = (0..attribute.values.len().min(2) as u64).map(|n| nth(attribute, n)).find(differs);
    listed
        .or_else(|| Some(nth(attribute, serial)).filter(differs))
        .unwrap_or_else(|| nth(attribute, serial + 1))
}

/// Rising numbers or times that may sort wrongly as text: those on either side of each point where
/// the text gains a digit or wraps round. A number stays within its padded width.
pub(super) fn awkward_values(attribute: &Attribute, width: usize) -> Vec<Value> {
    if attribute.kind == AttributeKind::Number {
        let mut listed: Vec<Number> =
            attribute.values.iter().filter_map(|(text, _)| text.parse().ok()).collect();
        listed.sort();
        let is_possible = |n: &u64| {
            (width == 0 || n.to_string().len() <= width)
                && attribute.distinct.is_none_or(|count| (*n as f64) < count)
        };
        let made_up = [2, 9, 10, 100].into_iter().filter(is_possible).map(Number::from);
        return if listed.is_empty() {
            made_up.map(Value::number).collect()
        } else {
            listed.into_iter().map(Value::number).collect()
        };
    }
    let format = attribute.format.as_deref().unwrap_or(DEFAULT_FORMAT);
    let written = |moment: &str| {
        jiff::fmt::strtime::format(
            format,
            format!("{moment}Z").parse::<Timestamp>().unwrap_or_default(),
        )
        .unwrap_or_default()
    };
    let moments = [
        "2026-09-09T09:09:09",
        "2026-09-09T09:10:01",
        "2026-09-09T10:01:01",
        "2026-09-09T13:00:00",
        "2026-09-10T01:00:00",
        "2026-10-01T00:00:00",
        "2027-01-01T00:00:00",
    ];
    // A format with no day, month or year is assumed to be used only within one day, month or year.
    let tells = |later: &str| written(later) != written(moments[0]);
    let reach = [
        "2027-09-09T09:09:09",
        "2026-10-09T09:09:09",
        "2026-09-10T09:09:09",
        "2026-09-09T10:09:09",
    ]
    .iter()
    .position(|later| tells(later));
    let mut texts: Vec<_> = moments[..reach.map_or(2, |at| moments.len() - at)]
        .iter()
        .map(|moment| written(moment))
        .collect();
    texts.dedup();
    texts.into_iter().map(Value::string).collect()
}

/// Parses a value that the design gives as text.
pub(super) fn literal(attribute: &Attribute, text: &str) -> Value {
    match (attribute.kind, text.parse::<Number>(), text.parse::<bool>()) {
        (AttributeKind::Number, Ok(number), _) => Value::number(number),
        (AttributeKind::Boolean, _, Ok(flag)) => Value::Bool(flag),
        _ => Value::string(text),
    }
}

/// A value as it reads inside a key.
pub(super) fn spell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Scalar(Scalar::String(text)) => Cow::Borrowed(text),
        Value::Scalar(Scalar::Number(number)) => number.to_string().into(),
        Value::Scalar(Scalar::Binary(bytes)) => String::from_utf8_lossy(bytes),
        Value::Bool(flag) => flag.to_string().into(),
        other => other.type_code().into(),
    }
}

/// The item that holds some values, with every key that can be built from them.
pub(super) fn item(
    test_table: &TestTable<'_>,
    entity: &Entity,
    values: &Values,
    serial: u64,
) -> Item {
    let present = entity.attributes.iter().zip(values).filter(|(attribute, _)| attribute.stored);
    let mut item: Item = present
        .filter_map(|(attribute, value)| Some((attribute.name.clone(), value.clone()?)))
        .collect();
    for rule in &entity.keys {
        match render(&rule.template, entity, values).filter(|_| applies(rule, entity, values)) {
            Some(text) => _ = item.insert(rule.attribute.clone(), Value::string(text)),
            None => _ = item.remove(&rule.attribute),
        }
    }
    // Only a key attribute whose name is unknown can be missing here.
    for attribute in test_table.schema.key.attributes() {
        item.entry(attribute.name.clone())
            .or_insert_with(|| Value::string(filler(serial, ID_BYTES)));
    }
    for attribute in test_table.schema.key_attributes() {
        if let Some(value) = item
            .get_mut(&attribute.name)
            .filter(|it| it.as_scalar().map(Scalar::kind) != Some(attribute.kind))
        {
            *value = convert(value, attribute.kind);
        }
    }
    item
}

/// The update that turns one item into another.
pub(super) fn difference(before: &Item, after: &Item) -> Vec<UpdateAction> {
    let changed = after.iter().filter(|(name, value)| before.get(*name) != Some(value));
    let gone = before.keys().filter(|name| !after.contains_key(*name));
    let sets = changed.map(|(name, value)| UpdateAction::set(name.clone(), value.clone()));
    sets.chain(gone.map(|name| UpdateAction::Remove(Path::top(name.clone())))).collect()
}

fn field<'a>(
    entity: &'a Entity,
    values: &'a Values,
    name: &str,
) -> Option<(&'a Attribute, &'a Value)> {
    let (attribute, value) =
        entity.attributes.iter().zip(values).find(|(it, _)| it.name == name)?;
    Some((attribute, value.as_ref()?))
}

fn applies(rule: &KeyRule, entity: &Entity, values: &Values) -> bool {
    rule.when.iter().all(|test| {
        field(entity, values, &test.attribute)
            .zip(test.value.as_ref())
            .is_some_and(|((attribute, value), wanted)| literal(attribute, wanted) == *value)
    })
}

/// `None` if the item lacks a field.
pub(super) fn render(template: &Template, entity: &Entity, values: &Values) -> Option<String> {
    let mut text = String::new();
    for part in &template.parts {
        match part {
            Part::Literal(literal) => text.push_str(literal),
            Part::Field { name, width } => {
                let value = spell(field(entity, values, name)?.1);
                text.extend(std::iter::repeat_n('0', width.saturating_sub(value.len())));
                text.push_str(&value);
            }
        }
    }
    Some(text)
}

/// A value in the type that its key attribute is defined with. Order and distinctness carry over.
pub(super) fn convert(value: &Value, kind: ScalarType) -> Value {
    let text = spell(value);
    Value::Scalar(match kind {
        ScalarType::String => Scalar::String(text.into()),
        ScalarType::Binary => Scalar::Binary(text.as_bytes().into()),
        ScalarType::Number => {
            let digits =
                || text.chars().filter(char::is_ascii_digit).take(38).collect::<String>().parse();
            let from_letters = |_| {
                Number::from(
                    text.bytes().fold(0u64, |sum, byte| (sum * 31 + u64::from(byte)) % 1_000_003),
                )
            };
            Scalar::Number(text.parse().or_else(|_| digits()).unwrap_or_else(from_letters))
        }
    })
}

/// Text of exactly `bytes` that starts with `n`.
fn filler(n: u64, bytes: usize) -> Name {
    let number = smol_str::format_smolstr!("{n:04}");
    if bytes <= number.len() {
        return number[number.len() - bytes..].into();
    }
    const BLOCK: &str = "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx";
    let mut text = String::with_capacity(bytes + BLOCK.len());
    text.push_str(&number);
    while text.len() < bytes {
        text.push_str(BLOCK);
    }
    text[..bytes].into()
}

fn number(n: u64, size: Option<usize>) -> Value {
    let digits = size.map_or(6, |bytes| (bytes.saturating_sub(1) * 2).min(38));
    let wide = (digits > 6)
        .then(|| format!("1{n:0width$}1", width = digits - 2).parse::<Number>().ok())
        .flatten();
    Value::number(
        wide.unwrap_or_else(|| Number::from(if digits == 6 { 100_001 + 10 * n } else { n + 1 })),
    )
}

fn time(attribute: &Attribute, n: u64) -> String {
    // Months and years vary in length. A step a little over the mean always reaches the next one.
    let step = attribute.period_seconds().map_or(1, |period| (period * 1.02) as i64);
    let default = if attribute.kind == AttributeKind::Date { "%Y-%m-%d" } else { DEFAULT_FORMAT };
    moment(FIRST_SECOND + step * (n % 4096) as i64, attribute.format.as_deref().unwrap_or(default))
}

/// A second since 1970, in a strftime format.
pub(super) fn moment(second: i64, format: &str) -> String {
    let moment = Timestamp::from_duration(SignedDuration::from_secs(second)).unwrap_or_default();
    jiff::fmt::strtime::format(format, moment).unwrap_or_default()
}
