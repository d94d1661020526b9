//! Writes expressions as text, with a placeholder for every name and value.

use serde_json::{Map, Value as Json};

use super::value::encode_value;
use crate::engine::parse::is_label;
use crate::engine::{
    Condition, Operand, Path, Segment, SetValue, UpdateAction, UpdateOperand, Value,
};

/// A longer name gets a numbered placeholder, to spare the expression's 4 KB.
const READABLE_NAME_BYTES: usize = 24;

/// Gathers the placeholders of one request.
#[derive(Default)]
pub(super) struct Printer {
    names: Map<String, Json>,
    values: Map<String, Json>,
}

impl Printer {
    pub fn into_members(self) -> impl Iterator<Item = (&'static str, Json)> {
        [("ExpressionAttributeNames", self.names), ("ExpressionAttributeValues", self.values)]
            .into_iter()
            .filter(|(_, placeholders)| !placeholders.is_empty())
            .map(|(member, placeholders)| (member, Json::Object(placeholders)))
    }

    pub fn projection(&mut self, paths: &[Path]) -> String {
        paths.iter().map(|path| self.path(path)).collect::<Vec<_>>().join(", ")
    }

    pub fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::Compare(a, comparator, b) => {
                format!("{} {} {}", self.operand(a), comparator.symbol(), self.operand(b))
            }
            Condition::Between(value, low, high) => {
                let [value, low, high] = [value, low, high].map(|it| self.operand(it));
                format!("{value} BETWEEN {low} AND {high}")
            }
            Condition::In(value, options) => {
                format!("{} IN ({})", self.operand(value), self.operands(options))
            }
            Condition::Exists(path) => format!("attribute_exists({})", self.path(path)),
            Condition::NotExists(path) => format!("attribute_not_exists({})", self.path(path)),
            Condition::HasType(path, code) => {
                format!("attribute_type({}, {})", self.path(path), self.operand(code))
            }
            Condition::BeginsWith(a, b) => format!("begins_with({})", self.operands([a, b])),
            Condition::Contains(a, b) => format!("contains({})", self.operands([a, b])),
            Condition::Not(inner) => format!("NOT {}", self.tighter_than(condition, inner)),
            Condition::And(left, right) | Condition::Or(left, right) => {
                let keyword = if matches!(condition, Condition::And(..)) { "AND" } else { "OR" };
                let left = if tightness(left) == tightness(condition) {
                    self.condition(left)
                } else {
                    self.tighter_than(condition, left)
                };
                format!("{left} {keyword} {}", self.tighter_than(condition, right))
            }
        }
    }

    fn tighter_than(&mut self, outer: &Condition, inner: &Condition) -> String {
        let text = self.condition(inner);
        if tightness(inner) > tightness(outer) { text } else { format!("({text})") }
    }

    /// Each clause comes where its first action does.
    pub fn update(&mut self, actions: &[UpdateAction]) -> String {
        let mut clauses: Vec<(&str, String)> = Vec::new();
        for action in actions {
            let path = self.path(action.path());
            let (keyword, text) = match action {
                UpdateAction::Set(_, value) => {
                    ("SET", format!("{path} = {}", self.set_value(value)))
                }
                UpdateAction::Remove(_) => ("REMOVE", path),
                UpdateAction::Add(_, value) => ("ADD", format!("{path} {}", self.value(value))),
                UpdateAction::Delete(_, set) => ("DELETE", format!("{path} {}", self.value(set))),
            };
            match clauses.iter_mut().find(|(it, _)| *it == keyword) {
                Some((_, clause)) => clause.extend([", ", &text]),
                None => clauses.push((keyword, format!("{keyword} {text}"))),
            }
        }
        clauses.into_iter().map(|(_, clause)| clause).collect::<Vec<_>>().join(" ")
    }

    fn set_value(&mut self, value: &SetValue) -> String {
        match value {
            SetValue::Operand(single) => self.source(single),
            SetValue::Plus(a, b) => format!("{} + {}", self.source(a), self.source(b)),
            SetValue::Minus(a, b) => format!("{} - {}", self.source(a), self.source(b)),
        }
    }

    fn source(&mut self, operand: &UpdateOperand) -> String {
        match operand {
            UpdateOperand::Path(path) => self.path(path),
            UpdateOperand::Value(value) => self.value(value),
            UpdateOperand::IfNotExists(path, fallback) => {
                format!("if_not_exists({}, {})", self.path(path), self.source(fallback))
            }
            UpdateOperand::ListAppend(a, b) => {
                format!("list_append({}, {})", self.source(a), self.source(b))
            }
        }
    }

    fn operands<'a>(&mut self, operands: impl IntoIterator<Item = &'a Operand>) -> String {
        operands.into_iter().map(|it| self.operand(it)).collect::<Vec<_>>().join(", ")
    }

    fn operand(&mut self, operand: &Operand) -> String {
        match operand {
            Operand::Path(path) => self.path(path),
            Operand::Value(value) => self.value(value),
            Operand::Size(path) => format!("size({})", self.path(path)),
        }
    }

    fn path(&mut self, path: &Path) -> String {
        path.nested.iter().fold(self.name(&path.attribute), |text, segment| match segment {
            Segment::Member(name) => format!("{text}.{}", self.name(name)),
            Segment::Element(position) => format!("{text}[{position}]"),
        })
    }

    fn name(&mut self, name: &str) -> String {
        if let Some((placeholder, _)) = self.names.iter().find(|(_, known)| *known == name) {
            return placeholder.clone();
        }
        // Only numbered placeholders start with a digit, so the two kinds never collide.
        let is_readable = name.len() <= READABLE_NAME_BYTES
            && is_label(name)
            && !name.starts_with(|first: char| first.is_ascii_digit());
        let placeholder =
            if is_readable { format!("#{name}") } else { format!("#{}", self.names.len() + 1) };
        self.names.insert(placeholder.clone(), name.into());
        placeholder
    }

    fn value(&mut self, value: &Value) -> String {
        let placeholder = format!(":v{}", self.values.len() + 1);
        self.values.insert(placeholder.clone(), encode_value(value));
        placeholder
    }
}

fn tightness(condition: &Condition) -> u8 {
    match condition {
        Condition::Or(..) => 0,
        Condition::And(..) => 1,
        Condition::Not(_) => 2,
        _ => 3,
    }
}
