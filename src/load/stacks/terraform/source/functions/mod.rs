//! Terraform's built-in functions. One that is not here gives an unknown value.

mod collections;
mod files;
mod strings;

use super::evaluate::Evaluator;
use super::syntax::Expr;
use super::value::{self, Budget, Evaluated, Failure, boolean, fail, first_unknown, number_of};
use crate::source::{Kind, Node, Span};

/// `None` where no function has the name.
type Called = Result<Option<Node>, Failure>;

/// A call whose arguments are known, though what they hold may not be.
struct Call<'a> {
    name: &'a str,
    arguments: &'a [Node],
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
            ("try", _) => {
                return arguments
                    .iter()
                    .find_map(|it| self.evaluate(it).ok())
                    .map_or_else(|| fail("no argument of try succeeds"), Ok);
            }
            ("can", [only]) => {
                return Ok(self.evaluate(only).map_or(boolean(false, span), |it| {
                    first_unknown([&it], span).unwrap_or(boolean(true, span))
                }));
            }
            // Not Terraform's: only the stand-in for the registry module uses it.
            ("known_or", [value, fallback]) => {
                return self
                    .evaluate(value)
                    .and_then(|it| if it.is_unknown() { self.evaluate(fallback) } else { Ok(it) });
            }
            _ => {}
        }
        let mut values = self.evaluate_all(arguments)?;
        if let Some(last) = values.pop_if(|last| spreads_last && !last.is_unknown()) {
            values.extend_from_slice(value::elements_of(&last)?);
        }
        let call = Call { name, arguments: &values, span, budget: self.budget() };
        if let Some(result) = call.despite_unknowns()?.or_else(|| first_unknown(&values, span)) {
            return Ok(result);
        }
        for family in [strings::call, collections::call, scalars] {
            if let Some(result) = family(&call)? {
                return Ok(result);
            }
        }
        Ok(self
            .file_function(&call)?
            .unwrap_or_else(|| Node::unknown(format!("{name}() is not evaluated"), span)))
    }
}

impl Call<'_> {
    /// The functions that need not know every argument.
    fn despite_unknowns(&self) -> Called {
        Ok(match (self.name, self.arguments) {
            ("lookup", [map, key, default @ ..]) if !key.is_unknown() => {
                match (value::member(map, value::text_of(key)?, self.span), default) {
                    (Err(_), [default]) if map.is_map() => Some(default.clone()),
                    (found, _) => Some(found?),
                }
            }
            ("coalesce", values) => {
                Some(first_of(values, |it| !it.is_null() && it.as_str() != Some(""))?)
            }
            ("coalescelist", values) => Some(first_of(values, |it| {
                !it.is_null() && value::elements(it).is_none_or(|members| !members.is_empty())
            })?),
            _ => None,
        })
    }

    fn text(&self, text: impl AsRef<str>) -> Called {
        self.budget.spend(text.as_ref().len() / 4)?;
        Ok(Some(Node::text(text.as_ref(), self.span)))
    }

    fn number(&self, number: f64) -> Called {
        value::number(number, self.span).map(Some)
    }

    fn boolean(&self, flag: bool) -> Called {
        Ok(Some(boolean(flag, self.span)))
    }

    fn list(&self, members: impl IntoIterator<Item = Node>) -> Called {
        let members = members.into_iter().map(|member| self.budget.spend(1).map(|()| member));
        Ok(Some(Node::list(members.collect::<Result<Vec<_>, _>>()?, self.span)))
    }

    /// An unknown result, if a member of any argument is unknown.
    fn unknown_member(&self) -> Option<Node> {
        first_unknown(self.arguments.iter().filter_map(value::elements).flatten(), self.span)
    }
}

fn first_of(values: &[Node], counts: impl Fn(&Node) -> bool) -> Evaluated {
    values
        .iter()
        .find(|value| counts(value))
        .cloned()
        .map_or_else(|| fail("all of its arguments are empty"), Ok)
}

/// The functions on numbers, and the conversions of single values.
fn scalars(call: &Call<'_>) -> Called {
    let fold = |operation: fn(f64, f64) -> f64| {
        let numbers = call.arguments.iter().map(number_of).collect::<Result<Vec<_>, _>>()?;
        call.number(numbers.into_iter().reduce(operation).unwrap_or(f64::NAN))
    };
    match (call.name, call.arguments) {
        ("sensitive" | "nonsensitive", [value]) => Ok(Some(value.clone())),
        ("tostring" | "tonumber" | "tobool", [value]) if value.is_null() => Ok(Some(value.clone())),
        ("tostring", [value]) => Ok(Some(Node::text(value::text_of(value)?, &value.span))),
        ("tonumber", [value]) if !matches!(value.kind, Kind::Bool(_)) => {
            value::number(number_of(value)?, &value.span).map(Some)
        }
        ("tobool", [value]) => call.boolean(value::truth_of(value)?),
        ("min", _) => fold(f64::min),
        ("max", _) => fold(f64::max),
        ("pow", [_, _]) => fold(f64::powf),
        ("abs", [number]) => call.number(number_of(number)?.abs()),
        ("ceil", [number]) => call.number(number_of(number)?.ceil()),
        ("floor", [number]) => call.number(number_of(number)?.floor()),
        _ => Ok(None),
    }
}
