//! Reads a request's expressions with the engine's own parser.

use indexmap::{IndexMap, IndexSet};

use crate::engine::parse::{self, Fault, ParseError, Placeholders};
use crate::engine::{
    self, Comparator, Condition, Operand, Path, SetValue, UpdateAction, UpdateOperand,
};
use crate::interpret::Data;
use crate::model::{
    Action, AttributeKind, Expressions, Operation, Placeholder, Request, Written, plain,
};
use crate::source::{Located, Piece, Span, Text};

/// Stands for a part of an expression's text that is not known.
const HOLE: &str = "#unknown";
/// Put before a reserved word, to see what the expression was meant to say.
const ESCAPE: &str = "#reserved_";
const MAX_RESERVED_WORDS: usize = 32;
const NAMES: &str = "ExpressionAttributeNames";
const VALUES: &str = "ExpressionAttributeValues";

struct Reader<'r> {
    fields: &'r Data,
    /// Where the request is made.
    span: &'r Span,
    /// The placeholders that the current expression has asked for.
    asked: IndexSet<Text>,
    /// The placeholders of the expressions that are wholly known.
    names: IndexMap<Text, Text>,
    values: IndexMap<Text, Placeholder>,
    texts: Vec<(&'static str, Located<Text>)>,
    fault: Option<Located<Fault>>,
    /// Whether all expressions so far are wholly known.
    is_whole: bool,
}

pub(super) fn read(request: &mut Request, span: &Span) {
    let fields = request.fields.clone();
    let is_whole = fields.as_map().is_some_and(|it| !it.is_open());
    let mut reader = Reader {
        fields: &fields,
        span,
        asked: IndexSet::new(),
        names: IndexMap::new(),
        values: IndexMap::new(),
        texts: Vec::new(),
        fault: None,
        is_whole,
    };
    let expressions = Expressions {
        key_condition: reader.parse("KeyConditionExpression", parse::condition),
        update: reader.parse("UpdateExpression", parse::update),
        filter: reader.parse("FilterExpression", parse::condition),
        projection: reader.parse("ProjectionExpression", parse::projection),
        condition: reader.parse("ConditionExpression", parse::condition),
    };
    expressions.key_condition.iter().for_each(|it| reader.key_condition(&it.value, request));
    expressions.update.iter().flat_map(|it| &it.value).for_each(|it| reader.update(it, request));
    read_legacy(&fields, request);
    request.expressions = expressions;
    request.written = reader.written(request);
}

/// The parameters that expressions replaced.
fn read_legacy(fields: &Data, request: &mut Request) {
    let entries =
        |name| fields.get(name).and_then(Data::as_map).into_iter().flat_map(|it| &it.entries);
    for (name, test) in entries("KeyConditions") {
        let value = test.get("AttributeValueList").and_then(|it| it.elements()?.first());
        match value.filter(|_| test.get("ComparisonOperator").and_then(Data::as_str) == Some("EQ"))
        {
            Some(value) => request.key.push((name.clone(), plain(&value.data).clone())),
            None => request.ranged.push(name.clone()),
        }
    }
    let values = entries("AttributeUpdates")
        .filter_map(|(name, update)| Some((name.clone(), plain(update.get("Value")?).clone())));
    request.assigned.extend(values);
}

impl Placeholders for Reader<'_> {
    fn name(&mut self, placeholder: &str) -> Option<engine::Name> {
        if let Some(word) = placeholder.strip_prefix(ESCAPE) {
            return Some(word.into());
        }
        self.asked.insert(placeholder.into());
        Some(self.given(placeholder).and_then(Data::as_str).unwrap_or(placeholder).into())
    }

    fn value(&mut self, placeholder: &str) -> Option<engine::Value> {
        self.asked.insert(placeholder.into());
        Some(engine::Value::string(placeholder))
    }
}

fn holder_of(placeholder: &str) -> &'static str {
    if placeholder.starts_with('#') { NAMES } else { VALUES }
}

impl<'r> Reader<'r> {
    fn given(&self, placeholder: &str) -> Option<&'r Data> {
        self.fields.get(holder_of(placeholder))?.as_map()?.get(placeholder)
    }

    /// Whether all the placeholders of one kind are known by name.
    fn is_closed(&self, holder: &str) -> bool {
        let is_closed = |it: &Data| {
            it.as_map()
                .is_some_and(|it| !it.is_open() && it.entries.iter().all(|(_, it)| !it.is_optional))
        };
        self.fields.as_map().is_some_and(|it| !it.is_open())
            && self.fields.get(holder).is_none_or(is_closed)
    }

    /// `None` if the request has no such expression, or it cannot be read.
    fn parse<T>(
        &mut self,
        field: &'static str,
        parser: fn(&str, &mut dyn Placeholders) -> Result<T, ParseError>,
    ) -> Option<Located<T>> {
        let given = self.fields.get(field)?;
        let (spelt, span) =
            (given.spelt(), given.span.clone().unwrap_or_else(|| self.span.clone()));
        let written: String = spelt
            .pieces()
            .iter()
            .map(|it| if let Piece::Literal(text) = it { text } else { HOLE })
            .collect();
        // DynamoDB may take the size of a value, which the parser has no form for.
        let is_literal = given.as_str().is_some()
            && !given.is_optional
            && !written.replace(' ', "").contains("size(:");
        let (mut text, mut fault, mut parsed) = (written.clone(), None, None);
        self.asked.clear();
        for _ in 0..if spelt.as_hole().is_some() { 0 } else { MAX_RESERVED_WORDS } {
            let error = match parser(&text, self) {
                Ok(value) => {
                    parsed = Some(value);
                    break;
                }
                Err(error) => error,
            };
            let is_reserved = matches!(error.fault, Fault::ReservedWord(_));
            // Beside a hole, a word may be only a part of a name.
            let is_apart = !text[..error.span.start].ends_with(HOLE)
                && !text[error.span.end..].starts_with(HOLE);
            if is_literal || (is_reserved && is_apart) {
                fault.get_or_insert_with(|| {
                    Located::new(error.fault.clone(), &narrowed(&span, &text[error.span.clone()]))
                });
            }
            if !is_reserved {
                break;
            }
            text.insert_str(error.span.start, ESCAPE);
        }
        let asked = std::mem::take(&mut self.asked);
        let undefined = asked
            .iter()
            .find(|it| is_literal && self.given(it).is_none() && self.is_closed(holder_of(it)));
        let fault = fault
            .or(undefined
                .map(|it| Located::new(Fault::Undefined(it.clone()), &narrowed(&span, it))));
        let has_names = asked
            .iter()
            .filter(|it| it.starts_with('#'))
            .all(|it| self.given(it).and_then(Data::as_str).is_some());
        self.is_whole &= is_literal && has_names;
        if fault.is_some() || (is_literal && has_names) {
            self.texts.push((field, Located::new(written.into(), &span)));
            asked.iter().filter(|it| Some(*it) != undefined).for_each(|it| self.define(it));
        }
        self.fault = self.fault.take().or(fault);
        Some(Located { value: parsed?, span })
    }

    fn define(&mut self, placeholder: &Text) {
        if let Some(label) = placeholder.strip_prefix('#') {
            let name = self.given(placeholder).and_then(Data::as_str).unwrap_or(label);
            self.names.insert(placeholder.clone(), name.into());
        } else {
            let plain = Placeholder {
                name: placeholder.clone(),
                attribute: None,
                kind: AttributeKind::String,
            };
            self.values.entry(placeholder.clone()).or_insert(plain);
        }
    }

    /// Notes what a value is used for, and gives what the code passes for it.
    fn used_as(&mut self, marker: &engine::Value, path: &Path, kind: AttributeKind) -> Data {
        let Some(engine::Scalar::String(name)) = marker.as_scalar() else { return Data::unknown() };
        if let Some(placeholder) = self.values.get_mut(name) {
            (placeholder.attribute, placeholder.kind) =
                (path.nested.is_empty().then(|| path.attribute.clone()), kind);
        }
        self.given(name).map_or_else(Data::unknown, |it| plain(it).clone())
    }

    fn key_condition(&mut self, condition: &Condition, request: &mut Request) {
        for test in condition.tests() {
            let Some(path) = test.paths().into_iter().find(|it| Expressions::is_named(it)) else {
                continue;
            };
            let mut last = None;
            for operand in test.operands() {
                if let Operand::Value(marker) = operand {
                    last = Some(self.used_as(marker, path, AttributeKind::String));
                }
            }
            match (test, last) {
                (Condition::Compare(_, Comparator::Equal, _), Some(value)) => {
                    request.key.push((path.attribute.clone(), value))
                }
                (Condition::BeginsWith(..), Some(value)) => {
                    request.ranged.push(path.attribute.clone());
                    request.prefix = Some((path.attribute.clone(), value));
                }
                _ => request.ranged.push(path.attribute.clone()),
            }
        }
        request.is_key_whole = condition.paths().into_iter().all(Expressions::is_named);
    }

    fn update(&mut self, action: &UpdateAction, request: &mut Request) {
        match action {
            UpdateAction::Set(path, SetValue::Operand(UpdateOperand::Value(marker))) => {
                let value = self.used_as(marker, path, AttributeKind::String);
                request.assigned.extend(
                    (path.nested.is_empty() && Expressions::is_named(path))
                        .then(|| (path.attribute.clone(), value)),
                );
            }
            UpdateAction::Set(path, SetValue::Operand(operand)) => {
                self.operand(operand, path, AttributeKind::String)
            }
            UpdateAction::Set(path, SetValue::Plus(a, b) | SetValue::Minus(a, b)) => {
                [a, b].into_iter().for_each(|it| self.operand(it, path, AttributeKind::Number))
            }
            UpdateAction::Add(path, marker) => {
                _ = self.used_as(marker, path, AttributeKind::Number)
            }
            UpdateAction::Delete(path, marker) => {
                _ = self.used_as(marker, path, AttributeKind::Set)
            }
            UpdateAction::Remove(_) => {}
        }
    }

    fn operand(&mut self, operand: &UpdateOperand, path: &Path, kind: AttributeKind) {
        match operand {
            UpdateOperand::Path(_) => {}
            UpdateOperand::Value(marker) => _ = self.used_as(marker, path, kind),
            UpdateOperand::IfNotExists(_, default) => self.operand(default, path, kind),
            UpdateOperand::ListAppend(a, b) => {
                [a, b].into_iter().for_each(|it| self.operand(it, path, AttributeKind::List))
            }
        }
    }

    /// What is left out of the result could not make DynamoDB accept what is in it.
    fn written(mut self, request: &Request) -> Option<Written> {
        let has_key_condition =
            self.texts.iter().any(|(field, _)| *field == "KeyConditionExpression");
        if request.action == Action::Known(Operation::Query)
            && !has_key_condition
            && self.fault.is_none()
        {
            return None;
        }
        // A placeholder is only unused if no expression could use it.
        for holder in [NAMES, VALUES]
            .into_iter()
            .filter(|it| self.is_whole && self.is_closed(it))
            .collect::<Vec<_>>()
        {
            let given = self
                .fields
                .get(holder)
                .and_then(Data::as_map)
                .into_iter()
                .flat_map(|it| &it.entries);
            let is_undefined = |name: &Text| matches!(&self.fault, Some(Located { value: Fault::Undefined(it), .. }) if it == name);
            let unused: Vec<_> = given
                .map(|(name, _)| name)
                .filter(|it| holder_of(it) == holder && !is_undefined(it))
                .collect();
            unused.into_iter().for_each(|it| self.define(it));
        }
        let is_single = !matches!(request.operation(), Some(Operation::Query | Operation::Scan));
        Some(Written {
            expressions: self.texts,
            names: self.names.into_iter().collect(),
            values: self.values.into_values().collect(),
            key: (is_single && request.is_key_whole)
                .then(|| request.key.iter().map(|(name, _)| name.clone()).collect()),
            selects_all: self.fields.get("Select").and_then(Data::as_str) == Some("ALL_ATTRIBUTES"),
            fault: self.fault,
        })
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
