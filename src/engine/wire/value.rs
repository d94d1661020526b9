//! Items and attribute values.

use std::collections::BTreeSet;

use data_encoding::BASE64;
use serde_json::{Value as Json, json};

use super::fields::{Fields, boolean, list, malformed, text};
use crate::engine::{Error, Invalid, Item, Scalar, ScalarType, Value};

pub fn encode_item(item: &Item) -> Json {
    item.iter().map(|(name, value)| (name.as_str(), encode_value(value))).collect()
}

pub(super) fn encode_value(value: &Value) -> Json {
    let content = match value {
        Value::Scalar(scalar) => encode_scalar(scalar),
        Value::Bool(truth) => json!(truth),
        Value::Null => json!(true),
        Value::List(elements) => elements.iter().map(encode_value).collect(),
        Value::Map(members) => encode_item(members),
        Value::Set(members) => members.iter().map(encode_scalar).collect(),
    };
    Json::from_iter([(value.type_code(), content)])
}

fn encode_scalar(scalar: &Scalar) -> Json {
    Json::String(match scalar {
        Scalar::String(text) => text.as_str().to_owned(),
        Scalar::Number(number) => number.to_string(),
        Scalar::Binary(bytes) => BASE64.encode(bytes),
    })
}

pub(super) fn decode_item(json: &Json) -> Result<Item, Error> {
    decode_members(json, 0)
}

fn decode_members(json: &Json, depth: usize) -> Result<Item, Error> {
    let members = Fields::of(json)?.members();
    members.map(|(name, json)| Ok((name.into(), decode_value(json, depth)?))).collect()
}

fn decode_value(json: &Json, depth: usize) -> Result<Value, Error> {
    Value::check_depth(depth)?;
    let (code, content) = Fields::of(json)?.only_one(&Value::TYPE_CODES)?;
    if let Some(kind) = ScalarType::from_code(code) {
        return decode_scalar(content, kind).map(Value::Scalar);
    }
    if let Some(kind) = code.strip_suffix('S').and_then(ScalarType::from_code) {
        return decode_set(content, kind);
    }
    match code {
        "L" => list(content, |element| decode_value(element, depth + 1)).map(Value::List),
        "M" => decode_members(content, depth + 1).map(Value::Map),
        "BOOL" => boolean(content).map(Value::Bool),
        _ if boolean(content)? => Ok(Value::Null),
        _ => Err(Invalid::Value.because("NULL can only be true")),
    }
}

fn decode_set(json: &Json, kind: ScalarType) -> Result<Value, Error> {
    let listed = list(json, |member| decode_scalar(member, kind))?;
    let count = listed.len();
    let members = BTreeSet::from_iter(listed);
    if members.len() < count {
        return Err(Invalid::Value.because("a set contains duplicates"));
    }
    let set = Value::Set(members);
    set.validate(0).map(|()| set)
}

fn decode_scalar(json: &Json, kind: ScalarType) -> Result<Scalar, Error> {
    let text = text(json)?;
    Ok(match kind {
        ScalarType::String => Scalar::String(text.into()),
        ScalarType::Number => Scalar::Number(text.parse()?),
        ScalarType::Binary => {
            Scalar::Binary(BASE64.decode(text.as_bytes()).map_err(|_| malformed("base64"))?.into())
        }
    })
}
