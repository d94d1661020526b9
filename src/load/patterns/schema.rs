//! Validates a file against the JSON Schema, and puts each mistake in plain words at its place.

use std::sync::LazyLock;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::LocationSegment;
use serde_json::Value;

use crate::source::{Kind, Node, Problem, Span, did_you_mean, nearest};

pub const SCHEMA: &str = include_str!("schema.json");

/// Words from DynamoDB's API, and what a pattern says in their place.
const OTHER_WORDS: [(&[&str], &str); 4] = [
    (&["limit"], "`items` says how many items are read"),
    (&["projection", "select"], "`returns` lists the attributes that are used"),
    (
        &["between", "range", "descending", "reverse", "sort"],
        "name the attribute in `order_by`, whichever way it runs, and give the `items` read",
    ),
    (
        &["begins_with", "key_condition"],
        "the entity's key templates give the prefix; `by` lists what else the caller knows",
    ),
];

static PARSED: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(SCHEMA).unwrap_or_default());

/// Built at compile time, since building it takes as long as the rest of a small check.
#[jsonschema::validator(path = "src/load/patterns/schema.json", methods = { validate = false, evaluate = false })]
struct Validator;

pub(super) fn validate(root: &Node) -> Vec<Problem> {
    let mut problems = Vec::new();
    let value = to_json(root, &mut problems);
    if !Validator::is_valid(&value) {
        Validator::iter_errors(&value).for_each(|error| explain(&error, root, &mut problems));
    }
    problems.sort_by_key(|problem| problem.span.range().start);
    problems.dedup_by_key(|problem| problem.span.range().start);
    problems
}

fn to_json(node: &Node, problems: &mut Vec<Problem>) -> Value {
    match &node.kind {
        Kind::Null | Kind::Unknown(_) => Value::Null,
        Kind::Bool(value) => Value::Bool(*value),
        Kind::Number(_) => node.as_number().map_or(Value::Null, Value::from),
        Kind::Text(text) => Value::String(text.to_string()),
        Kind::List(items) => items.iter().map(|item| to_json(item, problems)).collect(),
        Kind::Map(map) => {
            if let Some(key) = map.first_repeat() {
                let problem = Problem::new(format!("`{}` is given twice", key.value), &key.span);
                problems.push(problem.with_help("remove one, or give it another name"));
            }
            node.entries()
                .iter()
                .map(|it| (it.key.value.to_string(), to_json(&it.value, problems)))
                .collect()
        }
        Kind::Tagged(tagged) => {
            problems.push(Problem::new(
                format!("`!{}` has no meaning in an access-pattern file", tagged.0),
                &node.span,
            ));
            Value::Null
        }
    }
}

fn explain(error: &ValidationError<'_>, root: &Node, problems: &mut Vec<Problem>) {
    let (name, node) = locate(error, root);
    let rule = error
        .schema_path()
        .as_str()
        .rsplit_once('/')
        .and_then(|(parent, _)| PARSED.pointer(parent));
    let rule = rule.unwrap_or(&Value::Null);
    let mut add = |message: String, span: &Span, help: String| {
        problems.push(Problem::new(message, span).with_help(help))
    };
    if let [only] = node.entries()
        && only.value.is_null()
        && rule["required"].is_array()
    {
        let help = format!("put it in quotes: \"{}\"", node.span.text());
        return add(
            "YAML reads a key that starts with a brace as a map".to_owned(),
            &node.span,
            help,
        );
    }
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let valid = || {
                rule["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
            };
            for field in unexpected {
                let help = if field.starts_with(|it: char| it.is_ascii_digit()) {
                    "inside braces a comma ends a value, so quote a figure that has one".to_owned()
                } else if let Some((_, help)) =
                    OTHER_WORDS.iter().find(|(words, _)| words.contains(&field.as_str()))
                {
                    (*help).to_owned()
                } else {
                    did_you_mean(field, valid())
                };
                add(
                    format!("unknown field `{field}`"),
                    node.entry(field).map_or(&node.span, |it| &it.key.span),
                    help,
                );
            }
        }
        ValidationErrorKind::Enum { .. } if name == "version" => {
            add(
                format!("this release cannot read version {}", node.span.text()),
                &node.span,
                "it reads version 1".to_owned(),
            );
        }
        ValidationErrorKind::Enum { options } => {
            let written = node.as_str().unwrap_or_else(|| node.span.text());
            let valid = options.as_array().into_iter().flatten().filter_map(Value::as_str);
            let hint = nearest(written, valid.clone())
                .map_or("; a key's constant or template goes under `keys`", |_| "");
            let help = did_you_mean(written, valid) + hint;
            add(format!("`{written}` is not a type"), &node.span, help);
        }
        ValidationErrorKind::Required { property } => {
            let missing = property.as_str().unwrap_or_default();
            add(format!("`{name}` has no `{missing}`"), &node.span, format!("add `{missing}`"));
        }
        _ => {
            let description =
                rule["description"].as_str().unwrap_or("`dynalint schema` prints the format");
            add(
                format!("`{name}` must be {}", expected_types(&rule["type"])),
                &node.span,
                description.to_owned(),
            );
        }
    }
}

/// The node that an error is about, and the nearest key above it.
fn locate<'a>(error: &ValidationError<'_>, root: &'a Node) -> (&'a str, &'a Node) {
    error.instance_path().iter().fold(("the file", root), |(name, node), segment| {
        let key = match segment {
            LocationSegment::Index(at) if node.is_list() => {
                return (name, node.items().get(at).unwrap_or(node));
            }
            LocationSegment::Index(at) => at.to_string().into(),
            LocationSegment::Property(key) => key,
        };
        node.entry(&key).map_or((name, node), |entry| (entry.key.value.as_str(), &entry.value))
    })
}

fn expected_types(types: &Value) -> String {
    let types = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
    let word = |kind: &Value| match kind.as_str()? {
        "string" => Some("text"),
        "number" => Some("a number"),
        "boolean" => Some("true or false"),
        "array" => Some("a list"),
        "object" => Some("a map"),
        _ => None,
    };
    types.iter().filter_map(word).collect::<Vec<_>>().join(" or ")
}
