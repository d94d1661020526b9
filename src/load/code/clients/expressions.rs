//! Reads a request's expressions with the engine's own parser.

use indexmap::IndexMap;

use super::Client;
use super::request::Form;
use crate::engine::parse::{self, Fault, ParseError, Placeholders};
use crate::engine::{
    self, Comparator, Condition, Operand, Path, SetValue, UpdateAction, UpdateOperand,
};
use crate::load::code::found::Request;
use crate::load::code::machine::value::{Piece, Value};
use crate::model::{AttributeKind, Binding, Filter, Operation, Placeholder, Step, Written};
use crate::source::{Located, Span, Text};

/// Stands for an attribute whose name is not known.
const UNKNOWN_NAME: &str = "unknown attribute";
/// How many reserved words are mended in one expression, to see what it was meant to say.
const MAX_RESERVED_WORDS: usize = 32;

#[derive(Default)]
struct Bindings {
    given: IndexMap<Text, Value>,
    used_names: IndexMap<Text, Text>,
    used_values: IndexMap<Text, Placeholder>,
    has_unknown_names: bool,
    fault: Option<Located<Fault>>,
    texts: Vec<(&'static str, Located<Text>)>,
    /// Whether an expression, or the set of placeholders, is not wholly known.
    is_vague: bool,
    has_unknown_text: bool,
}

impl Placeholders for Bindings {
    fn name(&mut self, placeholder: &str) -> Option<engine::Name> {
        if let Some(word) = placeholder.strip_prefix("#reserved_") {
            return Some(word.into());
        }
        let name = self.given.get(placeholder).and_then(Value::literal).cloned();
        self.has_unknown_names |= name.is_none() && self.given.contains_key(placeholder);
        let name = name.unwrap_or_else(|| format!("{UNKNOWN_NAME} {placeholder}").into());
        self.used_names.insert(placeholder.into(), name.clone());
        Some(name)
    }

    fn value(&mut self, placeholder: &str) -> Option<engine::Value> {
        self.used_values.insert(
            placeholder.into(),
            Placeholder { name: placeholder.into(), attribute: None, kind: AttributeKind::String },
        );
        Some(engine::Value::string(placeholder))
    }
}

impl Bindings {
    /// Notes what a value is used for, and gives what the code passes for it.
    fn used_as(&mut self, marker: &engine::Value, attribute: &Path, kind: AttributeKind) -> Value {
        let Some(engine::Scalar::String(name)) = marker.as_scalar() else { return Value::Absent };
        let attribute = Some(attribute.attribute.clone()).filter(|_| attribute.nested.is_empty());
        self.used_values.insert(name.clone(), Placeholder { name: name.clone(), attribute, kind });
        self.given.get(name).cloned().unwrap_or_default()
    }

    /// A request that the code may not make as it is here keeps only a fault that is in the text
    /// itself.
    fn written(self, key: Option<Vec<Text>>, selects_all: bool, is_exact: bool) -> Option<Written> {
        let is_exact =
            is_exact && !self.is_vague && !self.has_unknown_names && !self.has_unknown_text;
        let (mut names, mut values) = (self.used_names, self.used_values);
        if is_exact {
            names.retain(|name, _| self.given.contains_key(name));
            values.retain(|name, _| self.given.contains_key(name));
            for (name, value) in self.given.iter().filter(|(_, value)| !value.is_nothing()) {
                match value.literal().filter(|_| name.starts_with('#')) {
                    Some(text) => _ = names.entry(name.clone()).or_insert(text.clone()),
                    None if name.starts_with(':') => {
                        _ = values.entry(name.clone()).or_insert(Placeholder {
                            name: name.clone(),
                            attribute: None,
                            kind: AttributeKind::String,
                        })
                    }
                    None => {}
                }
            }
        } else if !matches!(self.fault, Some(Located { value: Fault::ReservedWord(_), .. })) {
            return None;
        }
        Some(Written {
            expressions: self.texts,
            names: names.into_iter().collect(),
            values: values.into_values().collect(),
            key,
            selects_all,
            fault: self.fault,
        })
    }
}

fn is_known(path: &&Path) -> bool {
    !path.attribute.starts_with(UNKNOWN_NAME)
}

impl Form<'_, '_> {
    pub(super) fn read_expressions(
        &mut self,
        request: &Value,
        step: &mut Step,
        found: &mut Request,
    ) {
        let mut bindings = Bindings::default();
        for field in ["ExpressionAttributeNames", "ExpressionAttributeValues"] {
            let given = self.field(request, field);
            let given = self.peek(&given);
            bindings.is_vague |= !given.is_nothing() && self.is_open(&given);
            for (name, value) in
                self.machine.heap.object(&given).map(|it| it.entries.clone()).unwrap_or_default()
            {
                let is_optional = value.alternatives().iter().any(|it| matches!(it, Value::Absent));
                let value =
                    if is_optional || name.starts_with('#') { self.peek(&value) } else { value };
                bindings.given.extend((!matches!(value, Value::Absent)).then_some((name, value)));
            }
        }
        let has_key_condition = self.key_condition(request, &mut bindings, found);
        self.update(request, &mut bindings, step, found);
        if let Some(filter) =
            self.parse(request, "FilterExpression", &mut bindings, parse::condition)
        {
            let tests = filter.value.paths().into_iter().filter(is_known).map(|path| Filter {
                test: Binding::new(&path.attribute, &filter.span),
                keeps: None,
            });
            step.filter = tests.collect();
        }
        if let Some(paths) = self
            .parse(request, "ProjectionExpression", &mut bindings, parse::projection)
            .filter(|it| it.value.iter().all(|it| is_known(&it)))
        {
            step.returns = Some(
                paths
                    .value
                    .iter()
                    .map(|path| Located::new(path.attribute.clone(), &paths.span))
                    .collect(),
            );
        }
        self.parse(request, "ConditionExpression", &mut bindings, parse::condition);

        let select = self.field(request, "Select");
        let select = self.peek(&select).literal().cloned().unwrap_or_default();
        let key = (!step.reads_many() && found.is_key_whole)
            .then(|| found.key.iter().map(|(name, _)| name.clone()).collect());
        let is_legacy =
            step.operation == Operation::Query && !has_key_condition && bindings.fault.is_none();
        found.written = bindings.written(
            key,
            select == "ALL_ATTRIBUTES",
            !self.has_choices && !self.is_open(request) && !is_legacy,
        );
    }

    fn key_condition(
        &mut self,
        request: &Value,
        bindings: &mut Bindings,
        found: &mut Request,
    ) -> bool {
        let Some(condition) =
            self.parse(request, "KeyConditionExpression", bindings, parse::condition)
        else {
            return false;
        };
        for test in condition.value.tests() {
            let operands = test.operands();
            let Some(path) = test.paths().into_iter().find(is_known) else { continue };
            let values = operands.iter().filter_map(|it| {
                if let Operand::Value(marker) = it {
                    Some(bindings.used_as(marker, path, AttributeKind::String))
                } else {
                    None
                }
            });
            match (test, values.last()) {
                (Condition::Compare(_, Comparator::Equal, _), Some(value)) => {
                    found.key.push((path.attribute.clone(), self.shape(&value)))
                }
                _ => found.ranged.push(path.attribute.clone()),
            }
        }
        found.is_key_whole = condition.value.paths().iter().all(is_known);
        true
    }

    fn update(
        &mut self,
        request: &Value,
        bindings: &mut Bindings,
        step: &mut Step,
        found: &mut Request,
    ) {
        let Some(update) = self.parse(request, "UpdateExpression", bindings, parse::update) else {
            return;
        };
        for action in &update.value {
            let (path, binding) =
                (action.path(), Binding::new(&action.path().attribute, &update.span));
            let value = match action {
                UpdateAction::Set(_, SetValue::Operand(UpdateOperand::Value(marker))) => {
                    Some(bindings.used_as(marker, path, AttributeKind::String))
                }
                UpdateAction::Set(_, SetValue::Operand(operand)) => {
                    type_operand(operand, path, AttributeKind::String, bindings)
                }
                UpdateAction::Set(_, SetValue::Plus(a, b) | SetValue::Minus(a, b)) => [a, b]
                    .into_iter()
                    .filter_map(|it| type_operand(it, path, AttributeKind::Number, bindings))
                    .last(),
                UpdateAction::Add(_, marker) => {
                    Some(bindings.used_as(marker, path, AttributeKind::Number))
                }
                UpdateAction::Delete(_, marker) => {
                    Some(bindings.used_as(marker, path, AttributeKind::Set))
                }
                UpdateAction::Remove(_) => None,
            };
            match action {
                _ if !is_known(&path) => {}
                UpdateAction::Remove(path) if path.nested.is_empty() => step.remove.push(binding),
                UpdateAction::Set(path, SetValue::Operand(UpdateOperand::Value(_)))
                    if path.nested.is_empty() =>
                {
                    found
                        .assigned
                        .extend(value.map(|it| (path.attribute.clone(), self.shape(&it))));
                    step.set.push(binding);
                }
                _ => step.set.push(binding),
            }
        }
    }

    /// `None` if the request has no such expression, or it cannot be read.
    fn parse<T>(
        &mut self,
        request: &Value,
        field: &'static str,
        bindings: &mut Bindings,
        parser: fn(&str, &mut dyn Placeholders) -> Result<T, ParseError>,
    ) -> Option<Located<T>> {
        let value = self.field(request, field);
        let value = if matches!(field, "KeyConditionExpression" | "UpdateExpression") {
            self.decide(&value)
        } else {
            self.peek(&value)
        };
        let (mut text, span) = match &value {
            Value::Absent | Value::Null => return None,
            Value::Client(client) if let Client::Test(test) = &**client => {
                let placeholders: Vec<_> = test
                    .placeholders
                    .iter()
                    .map(|(name, value)| {
                        (
                            name.clone(),
                            if name.starts_with('#') { self.peek(value) } else { value.clone() },
                        )
                    })
                    .collect();
                bindings.given.extend(placeholders);
                (test.text.clone(), self.machine.locate(test.site))
            }
            _ => (
                value
                    .pieces()
                    .iter()
                    .map(|it| if let Piece::Literal(text) = it { text } else { "#unknown" })
                    .collect(),
                self.span_of(&value),
            ),
        };
        let is_whole = value.literal().is_some() || matches!(value, Value::Client(_));
        bindings.has_unknown_text |= !is_whole;
        if value.hole().is_some() {
            return None;
        }
        bindings.texts.push((field, Located::new(text.as_str().into(), &span)));
        for _ in 0..MAX_RESERVED_WORDS {
            let error = match parser(&text, bindings) {
                Ok(parsed) => return Some(Located { value: parsed, span }),
                Err(error) => error,
            };
            // DynamoDB may take the size of a value, which the parser has no form for.
            bindings.has_unknown_text |= text.replace(' ', "").contains("size(:");
            if is_whole || matches!(error.fault, Fault::ReservedWord(_)) {
                bindings.fault.get_or_insert_with(|| {
                    Located::new(
                        error.fault.clone(),
                        &narrowed(&span, text.get(error.span.clone()).unwrap_or_default()),
                    )
                });
            }
            if !matches!(error.fault, Fault::ReservedWord(_)) {
                break;
            }
            text.insert_str(error.span.start, "#reserved_");
        }
        if !is_whole {
            bindings.texts.pop();
        }
        None
    }
}

fn type_operand(
    operand: &UpdateOperand,
    path: &Path,
    kind: AttributeKind,
    bindings: &mut Bindings,
) -> Option<Value> {
    match operand {
        UpdateOperand::Path(_) => None,
        UpdateOperand::Value(marker) => Some(bindings.used_as(marker, path, kind)),
        UpdateOperand::IfNotExists(_, default) => type_operand(default, path, kind, bindings),
        UpdateOperand::ListAppend(a, b) => [a, b]
            .into_iter()
            .filter_map(|it| type_operand(it, path, AttributeKind::List, bindings))
            .last(),
    }
}

/// The place of a word in an expression, where the code has it written out.
fn narrowed(span: &Span, word: &str) -> Span {
    let text = span.text();
    let stands_alone = |(at, _): &(usize, &str)| {
        !text[..*at].ends_with(|it: char| it.is_alphanumeric() || "#:_".contains(it))
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(word).find(stands_alone).filter(|_| !word.is_empty()).map_or_else(
        || span.clone(),
        |(at, _)| {
            let start = span.range().start + at;
            Span::new(span.file(), start..start + word.len())
        },
    )
}
