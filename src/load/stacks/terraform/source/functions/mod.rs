//! Terraform's built-in functions. One that is not here gives an unknown value, as does a use of one
//! whose result is not sure to be Terraform's.

mod collections;
mod encoding;
mod files;
mod format;
mod numbers;
mod sets;
mod strings;

use super::budget::{Budget, Failure, fail};
use super::evaluate::Evaluator;
use super::syntax::Expr;
use super::types::{Type, common_type, convert};
use super::value::{Evaluated, Value};
use crate::source::{Span, Text};

/// `None` where the call is not evaluated.
type Called = Result<Option<Value>, Failure>;

/// The functions whose result depends on the order of a sequence, or on its exact type.
const POSITIONAL: [&str; 9] = [
    "chunklist",
    "element",
    "format",
    "formatlist",
    "index",
    "join",
    "jsonencode",
    "slice",
    "zipmap",
];

struct Call<'a> {
    name: &'a str,
    arguments: &'a [Value],
    span: &'a Span,
    budget: &'a Budget,
}

impl Evaluator<'_, '_> {
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        spreads_last: bool,
        span: &Span,
    ) -> Evaluated {
        match (name, arguments) {
            ("try", _) if !spreads_last => return self.first_success(arguments, span),
            ("can", [only]) => {
                return Ok(match self.attempt(only) {
                    (Ok(value), true) => Value::derived(name, [&value], span),
                    (result, _) => Value::boolean(result.is_ok(), span),
                });
            }
            // Not Terraform's: only the stand-in for the registry module uses it.
            ("known_or", [value, fallback]) => {
                let value = self.evaluate(value)?;
                return if value.is_unknown() { self.evaluate(fallback) } else { Ok(value) };
            }
            _ => {}
        }
        let mut values = self.evaluate_all(arguments)?;
        if let Some(last) = values.pop_if(|_| spreads_last) {
            if last.is_unknown() || (last.is_unordered() && name != "merge" && name != "concat") {
                return Ok(Value::derived(name, values.iter().chain([&last]), span));
            }
            self.budget().spend(last.members().len())?;
            values.extend_from_slice(last.elements()?);
        }
        let call = Call { name, arguments: &values, span, budget: self.budget() };
        let result = match call.evaluate()? {
            Some(result) => Some(result),
            None if values.iter().any(Value::is_unknown) => None,
            None => self.file_function(&call)?,
        };
        let is_doubtful = |it: &Value| it.is_unknown() || it.kind() == Type::Unknown;
        self.may_have_failed |= name != "lookup" && values.iter().any(is_doubtful);
        // Members of unknown type may not fit in one collection.
        if let Some(Type::List(it) | Type::Set(it) | Type::Map(it)) =
            result.as_ref().and_then(Value::shape)
        {
            self.may_have_failed |= name != "lookup" && it.holds(&Type::Unknown);
        }
        Ok(result.unwrap_or_else(|| {
            let members = values.iter().flat_map(Value::members).find(|it| it.is_unknown());
            Value::derived(name, values.iter().chain(members), span)
        }))
    }

    fn first_success(&mut self, arguments: &[Expr], span: &Span) -> Evaluated {
        for argument in arguments {
            match self.attempt(argument) {
                (Ok(value), true) if !value.is_unknown() => {
                    return Ok(Value::derived("try", [&value], span));
                }
                (Ok(value), _) => return Ok(value),
                (Err(_), _) => {}
            }
        }
        fail("no argument of try succeeds")
    }
}

impl Call<'_> {
    fn evaluate(&self) -> Called {
        if POSITIONAL.contains(&self.name) && self.arguments.iter().any(Value::is_unordered) {
            return Ok(None);
        }
        let with_unknowns: [fn(&Call<'_>) -> Called; 3] = [choices, format::call, numbers::call];
        let with_known: [fn(&Call<'_>) -> Called; 4] =
            [strings::call, collections::call, sets::call, encoding::call];
        let is_known = !self.arguments.iter().any(Value::is_unknown);
        for family in with_unknowns.iter().chain(with_known.iter().filter(|_| is_known)) {
            if let Some(result) = family(self)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn text(&self, text: impl AsRef<str>) -> Called {
        self.budget.spend(text.as_ref().len() / 4)?;
        Ok(Some(Value::string(text.as_ref(), self.span)))
    }

    fn boolean(&self, flag: bool) -> Called {
        Ok(Some(Value::boolean(flag, self.span)))
    }

    fn count(&self, count: usize) -> Called {
        Ok(Some(Value::count(count, self.span)))
    }

    fn list(&self, element: Type, members: impl IntoIterator<Item = Value>) -> Called {
        Ok(Some(self.loose_if_any_is(Value::list(element, self.paid(members)?, self.span))))
    }

    fn tuple(&self, members: impl IntoIterator<Item = Value>) -> Called {
        Ok(Some(self.loose_if_any_is(Value::tuple(self.paid(members)?, self.span))))
    }

    fn strings(&self, texts: impl IntoIterator<Item = impl Into<Text>>, span: &Span) -> Called {
        let members = self.paid(texts.into_iter().map(|text| Value::string(text, span)))?;
        Ok(Some(Value::list(Type::String, members, self.span)))
    }

    fn paid(&self, members: impl IntoIterator<Item = Value>) -> Result<Vec<Value>, Failure> {
        members.into_iter().map(|member| self.budget.spend(1).map(|()| member)).collect()
    }

    /// The type and order of a collection that is made from others follow from theirs.
    fn loose_if_any_is(&self, mut result: Value) -> Value {
        result.is_loose |= self.arguments.iter().any(|it| it.is_loose && it.to_text().is_err());
        result
    }

    fn convert(&self, value: &Value, to: &Type) -> Evaluated {
        convert(value, to, self.budget)
    }

    /// An argument that must be a list, which a tuple or a set becomes.
    fn as_list(&self, value: &Value, element: Type) -> Evaluated {
        value.elements()?;
        self.convert(value, &Type::List(element.into()))
    }
}

/// A whole number, or `None` if it is not known.
fn whole(value: &Value) -> Result<Option<i64>, Failure> {
    match value.to_number()?.as_number() {
        Some(number) if number.fract() != 0.0 => fail("a whole number is needed"),
        number => Ok(number.map(|it| it as i64)),
    }
}

/// The functions that pick or convert one of their arguments, and need not know the others.
fn choices(call: &Call<'_>) -> Called {
    let any = || Type::Any.into();
    let to = |kind: Type| match call.arguments {
        [value] => call.convert(value, &kind).map(Some),
        _ => Ok(None),
    };
    match (call.name, call.arguments) {
        ("sensitive", [value]) => Ok(Some(value.concealed("", &call.span.start_only()))),
        ("nonsensitive", [value]) => Ok(Some(value.clone())),
        ("tostring", _) => to(Type::String),
        ("tonumber", _) => to(Type::Number),
        ("tobool", _) => to(Type::Bool),
        ("tolist", _) => to(Type::List(any())),
        ("toset", _) => to(Type::Set(any())),
        ("tomap", _) => to(Type::Map(any())),
        ("lookup", [map, key, default @ ..]) => lookup(call, map, key, default),
        ("coalesce", values) => {
            let Some(shared) = common_type(values, call.budget) else { return Ok(None) };
            match values.iter().find(|it| !it.is_null() && it.as_str() != Some("")) {
                // An unknown string with some known text in it is not empty.
                Some(first) if first.as_unknown().is_some_and(|it| it.text.as_hole().is_some()) => {
                    Ok(None)
                }
                Some(first) => Ok(call.convert(first, &shared).ok()),
                None => fail("all of its arguments are empty"),
            }
        }
        ("coalescelist", values) => {
            let is_list = |it: &Value| it.is_unknown() || (it.elements().is_ok() && !it.is_set());
            match values.iter().find(|it| it.is_unknown() || !it.members().is_empty()) {
                _ if !values.iter().all(is_list) => Ok(None),
                Some(first) => Ok(Some(first.clone()).filter(|it| !it.is_unknown())),
                None => fail("all of its arguments are empty"),
            }
        }
        _ => Ok(None),
    }
}

/// A map converts the default to the type of its members, and an object does not.
fn lookup(call: &Call<'_>, map: &Value, key: &Value, default: &[Value]) -> Called {
    if map.is_unknown() || key.is_unknown() || default.len() > 1 {
        return Ok(None);
    }
    let name = key.to_text()?;
    let default = match (map.shape(), default.first()) {
        _ if !map.is_mapping() => return fail("a map is needed"),
        (_, Some(default)) if map.is_loose => Some(call.convert(default, &Type::Unknown)?),
        (Some(Type::Map(element)), Some(default)) => match call.convert(default, element) {
            Ok(default) if **element != Type::Any => Some(default),
            Ok(default) => Some(call.convert(&default, &Type::Unknown)?),
            Err(_) => return Ok(None),
        },
        (_, default) => default.cloned(),
    };
    match (map.get(&name), default) {
        (Some(found), _) => Ok(Some(found.clone())),
        _ if map.has_unknown_key() => Ok(None),
        (None, Some(default)) => Ok(Some(default)),
        (None, None) => fail("its key is not in the map"),
    }
}
