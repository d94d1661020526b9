//! JavaScript's promises, maps and regular expressions.

use crate::interpret::builtins::lists::{self, View};
use crate::interpret::builtins::texts;
use crate::interpret::{Arguments, Element, Interpreter, Native, Value};
use crate::source::Text;
use crate::syntax::Lookup;

/// Settles a promise, by adding to a list of its outcomes.
pub(super) struct Resolve(pub Value);
pub(super) struct Map(pub Value);
pub(super) struct Pattern {
    pub source: Text,
    pub is_global: bool,
}

impl Native for Resolve {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        method
            .is_none()
            .then(|| lists::extend(run, &self.0, vec![Element::one(arguments.nth(0))]))?;
        Some(Value::Undefined)
    }
}

impl Native for Map {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        (name == "size").then(|| run.length(&self.0))
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (Self(map), key, site) = (self, arguments.nth(0), arguments.site);
        Some(match method? {
            "get" => run.access(map, &key, Lookup::Plain, site),
            "has" => run.contains(map, &key).into(),
            name @ ("set" | "delete") => {
                run.store(
                    map,
                    &key,
                    if name == "set" { arguments.nth(1) } else { Value::Absent },
                    site,
                );
                Value::native(Self(map.clone()))
            }
            "keys" => lists::view(run, map, View::Keys),
            "values" => lists::view(run, map, View::Values),
            "entries" => lists::view(run, map, View::Pairs),
            "forEach" => {
                let pairs = lists::view(run, map, View::Pairs);
                let pairs = run.elements(&pairs);
                run.for_each(&pairs, &mut |run, pair| {
                    let given = [1, 0].map(|at| run.element_at(&pair, at));
                    run.call(&key, &Arguments::new(given, site))
                });
                Value::Undefined
            }
            _ => return None,
        })
    }

    fn elements(&self, run: &mut Interpreter<'_>) -> Option<Value> {
        Some(lists::view(run, &self.0, View::Pairs))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("entries".into(), self.0.clone())]
    }
}

impl Pattern {
    /// Only a pattern that means the same to JavaScript and to the `regex` crate is run.
    pub fn replace(
        &self,
        run: &mut Interpreter<'_>,
        text: &Value,
        new: &Value,
        arguments: &Arguments,
    ) -> Value {
        let (is_plain, times) = (
            self.source.len() < 40 && !self.source.contains(['(', '{']),
            usize::from(!self.is_global),
        );
        let pattern = std::cell::LazyCell::new(|| {
            is_plain.then(|| regex::Regex::new(&self.source).ok()).flatten()
        });
        texts::of_literal(run, text, &self.source, &|run, text| {
            let new = new.as_str().filter(|it| {
                text.is_ascii() && it.len() < 40 && !it.contains('$') && run.spend(200)
            })?;
            Some(Value::Text(
                pattern.as_ref()?.replacen(text, times, new).as_ref().into(),
                arguments.site,
            ))
        })
    }
}

impl Native for Pattern {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        _: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        Some(run.computed(&arguments.positional))
    }
}
