//! JSON and YAML, in and out.

use super::super::budget::{Budget, Failure, fail};
use super::super::number;
use super::super::value::{Data, Evaluated, Value};
use super::{Call, Called};
use crate::source::{Kind, Node, SourceFile, Span, parse_json, parse_yaml};

pub(super) fn call(call: &Call<'_>) -> Called {
    match (call.name, call.arguments) {
        ("jsonencode", [value]) if !has_loose_part(value, call.budget)? => {
            json_text(value, call.span, call.budget).map(Some)
        }
        ("jsondecode" | "yamldecode", [text]) => decode(call, text),
        _ => Ok(None),
    }
}

/// Whether conversion may have changed how it is written in JSON.
fn has_loose_part(value: &Value, budget: &Budget) -> Result<bool, Failure> {
    budget.spend(1)?;
    let own = value.is_unordered() || (value.is_loose && value.to_text().is_ok());
    value.members().iter().try_fold(own, |found, it| Ok(found || has_loose_part(it, budget)?))
}

/// A value as JSON, in which each unknown part is a string with a hole in it.
fn json_text(value: &Value, span: &Span, budget: &Budget) -> Evaluated {
    let mut parts = Vec::new();
    write_json(value, &mut parts, budget)?;
    Value::concatenation(&parts, span)
}

fn write_json(value: &Value, parts: &mut Vec<Value>, budget: &Budget) -> Result<(), Failure> {
    budget.spend(4 + value.text_bytes() / 4)?;
    let text = |text: &str| Value::string(text, &value.span);
    match &value.data {
        Data::Null(_) => parts.push(text("null")),
        Data::Bool(_) | Data::Number(_) => parts.push(value.clone()),
        Data::String(string) => parts.push(text(&format!("\"{}\"", escaped(string)))),
        Data::Unknown(_) => parts.extend([text("\""), value.with_literals(escaped), text("\"")]),
        Data::Collection(_) => {
            let mut keys = value.entries().map(|(key, _)| key);
            parts.push(text(if value.is_mapping() { "{" } else { "[" }));
            for (at, member) in value.members().iter().enumerate() {
                parts.extend((at > 0).then(|| text(",")));
                if let Some(key) = keys.next() {
                    write_json(key, parts, budget)?;
                    parts.push(text(":"));
                }
                write_json(member, parts, budget)?;
            }
            parts.push(text(if value.is_mapping() { "}" } else { "]" }));
        }
    }
    Ok(())
}

/// The inside of a JSON string as Go writes it, which also escapes what is special in HTML.
fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    let escape =
        |text: String, letter: char| text.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(quoted[1..quoted.len() - 1].into(), escape)
}

/// What is decoded straight from a file keeps its places in that file.
fn decode(call: &Call<'_>, text: &Value) -> Called {
    let content = text.to_text()?;
    call.budget.spend(content.len() / 4)?;
    let is_whole_file = text.span.file().text() == content;
    let file = if is_whole_file {
        text.span.file().clone()
    } else {
        SourceFile::new("", content.as_str())
    };
    let decoder = Decoder {
        is_yaml: call.name == "yamldecode",
        place: Some(call.span).filter(|_| !is_whole_file),
        budget: call.budget,
    };
    let documents = match decoder.is_yaml {
        // A tag changes how its value is read, and the tree keeps none of the standard ones.
        true if content.contains("!!") => return Ok(None),
        true => parse_yaml(&file).unwrap_or_default(),
        false if serde_json::from_str::<serde::de::IgnoredAny>(&content).is_err() => {
            return fail("what it decodes is not valid");
        }
        false => parse_json(&file).into_iter().collect(),
    };
    match documents.as_slice() {
        [only] => decoder.value(only).map(Some),
        _ => Ok(None),
    }
}

struct Decoder<'a> {
    is_yaml: bool,
    /// Where all values are placed, if not where they are in the text.
    place: Option<&'a Span>,
    budget: &'a Budget,
}

impl Decoder<'_> {
    fn value(&self, node: &Node) -> Evaluated {
        self.budget.spend(1)?;
        let span = self.place.unwrap_or(&node.span);
        Ok(match &node.kind {
            Kind::List(items) => {
                Value::tuple(items.iter().map(|it| self.value(it)).collect::<Result<_, _>>()?, span)
            }
            Kind::Map(_) => {
                let mut entries = Vec::new();
                for entry in node.entries() {
                    let key = self.value(&Node::text(entry.key.value.clone(), &entry.key.span))?;
                    let key = Value::concatenation(std::slice::from_ref(&key), &key.span)?;
                    entries.push((key, self.value(&entry.value)?));
                }
                Value::object(entries, span)
            }
            Kind::Text(text) | Kind::Number(text)
                if self.is_yaml && !node.span.text().starts_with(['"', '\'']) =>
            {
                plain_scalar(text, span)
            }
            other => Value::of_literal(other, span),
        })
    }
}

/// Terraform reads YAML 1.1's booleans, and rewrites dates.
fn plain_scalar(text: &str, span: &Span) -> Value {
    let is_date = text
        .split_once('-')
        .is_some_and(|(year, _)| year.len() == 4 && year.bytes().all(|it| it.is_ascii_digit()));
    let unsigned = text.trim_start_matches(['+', '-']);
    let is_special = [".inf", ".nan"].iter().any(|it| unsigned.eq_ignore_ascii_case(it));
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "True" | "TRUE" => {
            Value::boolean(true, span)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "False" | "FALSE" => {
            Value::boolean(false, span)
        }
        "" | "~" | "null" | "Null" | "NULL" => Value::null(span),
        _ if is_date || is_special || unsigned.starts_with("0o") => {
            Value::unknown("Terraform rewrites this YAML value", span)
        }
        _ if unsigned.starts_with(|it: char| it.is_ascii_digit() || it == '.') => {
            match number::parse(text, span) {
                Ok(number) => number.of_type(super::Type::Unknown),
                // Versions differ on `1_000`.
                Err(_) if text.replace('_', "").parse::<f64>().is_ok() => {
                    Value::unknown("Terraform may take this YAML value for a number", span)
                }
                Err(_) => Value::string(text, span),
            }
        }
        _ => Value::of_literal(&Kind::Text(text.into()), span),
    }
}
