//! What each language has built in, with the few common packages that keys and requests are made with.

mod go;
mod java;
mod javascript;
mod lists;
mod python;
mod texts;
mod time;
mod typed;

use super::{Arguments, Facts, Interpreter, Kind, Library, Meaning, Native, Value};
use crate::syntax::Language;

const LOG_LEVELS: [&str; 10] =
    ["log", "debug", "info", "warn", "warning", "error", "exception", "critical", "fatal", "trace"];

pub(super) fn of(language: Language) -> &'static [&'static dyn Library] {
    match language {
        Language::Python => &[&python::Functions, &python::Methods, &time::Python],
        Language::Go => &[&typed::Operations, &go::Go],
        Language::Java => &[&typed::Operations, &java::Java],
        _ => &[&javascript::Functions, &javascript::Methods, &time::JavaScript],
    }
}

impl Interpreter<'_> {
    /// A list's elements as text, with a separator between those that are there.
    pub fn joined_by(&mut self, list: &Value, separator: &str, site: super::Site) -> Value {
        lists::joined(self, list, &Value::text(separator), site)
    }

    /// Adds to a list, on the current path.
    pub fn extend(&mut self, list: &Value, elements: Vec<super::Element>) {
        lists::extend(self, list, elements);
    }
}

/// Whether a call writes to a log, which neither changes nor hands on what it is given.
fn is_logging(receiver: &Value, method: &str) -> bool {
    let is_log = |name: &str| name == "console" || name.to_ascii_lowercase().contains("log");
    LOG_LEVELS.contains(&method)
        && receiver
            .as_hole()
            .is_some_and(|it| is_log(&it.name) || it.qualified().is_some_and(is_log))
}

fn new_id(run: &mut Interpreter<'_>, meaning: Meaning) -> Value {
    run.computed_as(&[], Facts::meaning(Kind::Any, meaning))
}

/// The program's environment variables.
struct Environment;

impl Native for Environment {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(run.setting(name))
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        (method == Some("get")).then(|| setting_or_default(run, arguments))
    }
}

fn setting_or_default(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    let (name, default) = (arguments.get(run, 0, "key"), arguments.get(run, 1, "default"));
    run.distribute(&name, &mut |run, name| match name.as_str().map(|it| run.setting(it)) {
        Some(setting) if default.is_nothing() => setting,
        Some(setting) => run.or_default(&setting, &mut |_| default.clone()),
        None => match run.pieces(name).prefix() {
            "" => run.computed(std::slice::from_ref(name)),
            start => run.setting(&format!("{start}{}", crate::interpret::ANY_ENDING)),
        },
    })
}

/// A function with some of its arguments already given.
struct Bound {
    function: Value,
    given: Arguments,
}

impl Native for Bound {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let named = match (&self.given.named, &arguments.named) {
            (Value::Undefined, only) | (only, Value::Undefined) => only.clone(),
            (first, second) => run.merged(&[first.clone(), second.clone()]),
        };
        let positional = [&self.given.positional[..], &arguments.positional].concat();
        method.is_none().then(|| {
            run.call(&self.function, &Arguments { positional, named, ..arguments.clone() })
        })
    }

    fn escape(&self, run: &mut Interpreter<'_>) {
        if run.is_in_function() {
            let arguments =
                Arguments { rest: Some(run.unknown()), ..Arguments::new([], self.given.site) };
            let result = run.call_apart(|run| self.call(run, None, &arguments).unwrap_or_default());
            run.escape(&result);
        }
    }

    fn weight(&self) -> usize {
        self.given
            .values()
            .chain([&self.function])
            .fold(1, |sum, it| sum.saturating_add(it.weight()))
    }
}

fn bound(run: &mut Interpreter<'_>, function: Value, given: Arguments) -> Value {
    run.bounded(Value::native(Bound { function, given }))
}

/// A number that is worked out from another, and is a time if that one is.
fn rounded(run: &mut Interpreter<'_>, value: &Value, round: fn(f64) -> f64, kind: Kind) -> Value {
    run.distribute(value, &mut |run, value| match value
        .as_number()
        .or_else(|| value.as_str()?.trim().parse().ok())
        .map(round)
    {
        Some(value) => {
            Value::Number(crate::syntax::Number { value, is_float: kind == Kind::Float })
        }
        None => {
            let inner =
                if let Value::Template(it) = value { it.text.as_hole() } else { Some(value) };
            let meaning = inner.and_then(Value::as_hole).map(|it| it.facts.meaning);
            let meaning =
                meaning.filter(|it| matches!(it, Meaning::Clock { .. })).unwrap_or_default();
            run.derived(value, "number", Facts::meaning(kind, meaning))
        }
    })
}

/// What parsing some text gives. Text that a caller gives can parse to anything.
fn parsed(run: &mut Interpreter<'_>, text: &Value) -> Value {
    run.distribute(text, &mut |run, text| match text.as_str().map(str::trim) {
        Some("{}") => run.map([]),
        _ if text.as_hole().is_some_and(|it| !it.is_result()) => {
            run.part(text, super::Selector::Member("".into()))
        }
        _ => run.computed(std::slice::from_ref(text)),
    })
}

/// A copy that shares nothing with its original.
fn deep_copy(run: &mut Interpreter<'_>, value: &Value, depth: usize) -> Value {
    run.distribute(value, &mut |run, value| match depth.checked_sub(1).filter(|_| run.spend(1)) {
        Some(depth) if run.is_list(value) => {
            let mut elements = run.elements(value);
            elements.iter_mut().for_each(|it| it.value = deep_copy(run, &it.value, depth));
            run.list_of(elements)
        }
        Some(depth) if run.is_map(value) => {
            let copy = run.merged(std::slice::from_ref(value));
            for (key, entry) in
                run.pairs(value).into_iter().filter(|(key, _)| key.as_str().is_some())
            {
                if entry.value.leaves().any(|it| matches!(it, Value::Object(_))) {
                    run.when(entry.when, |run| {
                        let inner = deep_copy(run, &entry.value, depth);
                        run.store(&copy, &key, inner, key.site().unwrap_or_default());
                    });
                }
            }
            copy
        }
        _ => value.clone(),
    })
}
