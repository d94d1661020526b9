//! Writes a measured file: YAML with one figure, or one small group of them, on each line.

use serde_json::{Map, Value as Json};

use crate::model::Measured;
use crate::report::starter::quoted;

const HEADER: &str = "\
# Figures from the table's own data. `dynalint measure` writes this file whole, so do not edit it.
# To override a figure, declare it in an access-pattern file.
";

pub fn text(measured: &Measured) -> String {
    let mut text = format!("{HEADER}version: {}\n", Measured::VERSION);
    if let Some(Json::Object(fields)) = serde_json::to_value(measured).ok().and_then(pruned) {
        write_block(&fields, 0, &mut text);
    }
    text
}

/// A value without what is null or empty.
fn pruned(value: Json) -> Option<Json> {
    match value {
        Json::Null => None,
        Json::Array(items) => Some(items.into_iter().filter_map(pruned).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
            .map(Json::from),
        Json::Object(fields) => {
            let fields = fields.into_iter().filter_map(|(name, it)| Some((name, pruned(it)?)));
            Some(fields.collect::<Map<_, _>>()).filter(|it| !it.is_empty()).map(Json::from)
        }
        scalar => Some(scalar),
    }
}

fn write_block(fields: &Map<String, Json>, depth: usize, text: &mut String) {
    let indent = "  ".repeat(depth);
    for (name, value) in fields {
        *text += &format!("{indent}{}:", quoted(name));
        match value {
            Json::Object(inner)
                if name == "keys" || inner.values().any(|it| it.is_object() || it.is_array()) =>
            {
                text.push('\n');
                write_block(inner, depth + 1, text);
            }
            Json::Array(items) if items.iter().any(Json::is_object) => {
                text.push('\n');
                text.extend(items.iter().map(|it| format!("{indent}  - {}\n", inline(it))));
            }
            _ => *text += &format!(" {}\n", inline(value)),
        }
    }
}

fn inline(value: &Json) -> String {
    match value {
        Json::String(text) => quoted(text).into_owned(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Json::Object(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|(name, it)| format!("{}: {}", quoted(name), inline(it)))
                .collect();
            format!("{{ {} }}", fields.join(", "))
        }
        other => other.to_string(),
    }
}
