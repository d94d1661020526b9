//! Java's standard library. A future is held as its outcome.

mod collections;
mod optional;
mod streams;
mod times;

use self::optional::Optional;
use super::typed::{self, TextBuilder};
use super::{lists, texts};
use crate::interpret::{Arguments, Facts, Interpreter, Kind, Library, Meaning, Native, Value};
use crate::syntax::{Binary, Lookup};

const KNOWN_PACKAGES: [&str; 3] = ["java.", "com.google.common.", "org.apache.commons."];
/// The static methods of these only look at their arguments.
const PURE_CLASSES: [&str; 9] = [
    "Math",
    "String",
    "Integer",
    "Long",
    "Double",
    "Boolean",
    "Character",
    "Objects",
    "StringUtils",
];

pub(super) struct Java;

/// `System.getenv()`.
struct Environment;

/// A name from its class on, if it is of the standard library or of the two that most often add to it.
fn standard(name: &str) -> Option<&str> {
    let is_known = KNOWN_PACKAGES.iter().any(|it| name.starts_with(it))
        || name.starts_with(char::is_uppercase);
    name.get(name.find(char::is_uppercase).filter(|_| is_known && !name.contains('('))?..)
}

fn is_empty(run: &mut Interpreter<'_>, value: &Value) -> Value {
    let length = run.length(value);
    run.binary(Binary::Equal, &length, &Value::number(0.0), Default::default())
}

/// Two objects may be equal without being the same.
fn are_equal(run: &mut Interpreter<'_>, operands: [Value; 2]) -> Value {
    let is_object = |it: &Value| matches!(it, Value::Object(_) | Value::Native(_));
    match operands.iter().flat_map(Value::leaves).any(is_object)
        && !operands[0].is_same(&operands[1])
    {
        true => run.undecided(&operands).into(),
        false => run.equals(&operands[0], &operands[1], false).into(),
    }
}

impl Library for Java {
    fn value(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match standard(name)? {
            "Boolean.TRUE" => Some(Value::Bool(true)),
            "Boolean.FALSE" => Some(Value::Bool(false)),
            _ => None,
        }
    }

    fn exports(&self, package: &str, name: &str) -> bool {
        package == "java.util.stream.Collectors"
            && ["toList", "toSet", "toMap", "joining"].contains(&name)
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        if let Some(logged) =
            name.rsplit_once('.').and_then(|(owner, it)| typed::logged(run, owner, it))
        {
            return Some(logged);
        }
        let (first, site, count) = (arguments.nth(0), arguments.site, arguments.positional.len());
        let name = standard(name)?;
        Some(match name {
            "System.getenv" if count == 0 => Value::native(Environment),
            "System.getenv" => super::setting_or_default(run, arguments),
            "System.exit" => {
                run.throw();
                Value::Undefined
            }
            "String.format" if typed::is_text(&first) || first.as_hole().is_none() => {
                typed::formatted(run, arguments)
            }
            "String.valueOf" | "Long.toString" | "Integer.toString" | "Objects.toString"
                if count == 1 =>
            {
                run.concatenated(&[first], site)
            }
            "String.join" => {
                let parts = match &arguments.positional[..] {
                    [_, only] if !typed::is_text(only) => only.clone(),
                    _ => collections::listed(run, &arguments.skipping(1)),
                };
                lists::joined(run, &parts, &first, site)
            }
            "StringBuilder" | "StringBuffer" => {
                let is_size = count == 0 || first.as_number().is_some();
                TextBuilder::starting(run, if is_size { Value::text("") } else { first })
            }
            "Integer.parseInt" | "Long.parseLong" | "Integer.valueOf" | "Long.valueOf"
            | "Math.toIntExact"
                if count == 1 =>
            {
                super::rounded(run, &first, f64::trunc, Kind::Number)
            }
            "Objects.requireNonNull" | "Preconditions.checkNotNull" => {
                let is_null = run.is_nothing(&first);
                run.when(is_null, Interpreter::throw);
                run.narrowed(first)
            }
            "Objects.requireNonNullElse" => Optional(first).or_else(run, &mut |_| arguments.nth(1)),
            "Objects.isNull" | "Objects.nonNull" => {
                run.is_nothing(&first).is(name == "Objects.isNull").into()
            }
            "Objects.equals" => are_equal(run, [first, arguments.nth(1)]),
            "Optional.of" | "Optional.ofNullable" => Value::native(Optional(first)),
            "Optional.empty" => Value::native(Optional(Value::Null)),
            "CompletableFuture.completedFuture" => first,
            "CompletableFuture.supplyAsync" | "CompletableFuture.runAsync" => {
                run.call(&first, &Arguments::new([], site))
            }
            // What its message quotes is not being used.
            _ if name.ends_with("Exception") => run.unknown(),
            "UUID.randomUUID" => super::new_id(run, Meaning::RandomId),
            _ => {
                let known = collections::make(run, name, arguments)
                    .or_else(|| streams::make(run, name, arguments))
                    .or_else(|| times::make(run, name, arguments));
                let class = name.split('.').next()?;
                let is_pure = PURE_CLASSES.contains(&class);
                return known.or_else(|| is_pure.then(|| run.computed(&arguments.positional)));
            }
        })
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let own = match receiver {
            Value::Function(_)
                if !["andThen", "compose", "negate", "and", "or", "reversed"].contains(&name) =>
            {
                Some(run.call(receiver, arguments))
            }
            Value::Unknown(hole) => typed::logged(run, &hole.name, name)
                .or_else(|| times::method(run, receiver, name, arguments))
                .or_else(|| of_unknown(run, receiver, name, arguments)),
            Value::Text(..) | Value::Template(_) => of_text(run, receiver, name, arguments),
            _ if run.is_list(receiver) => collections::of_list(run, receiver, name, arguments),
            _ if run.is_map(receiver) => collections::of_map(run, receiver, name, arguments),
            _ => None,
        };
        own.or_else(|| of_anything(run, receiver, name, arguments))
    }
}

fn of_anything(
    run: &mut Interpreter<'_>,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, site) = (arguments.nth(0), arguments.site);
    let is_outcome =
        receiver.as_hole().is_none_or(|it| it.is_result()) && arguments.positional.is_empty();
    Some(match name.trim_end_matches("Async") {
        "equals" => are_equal(run, [receiver.clone(), first]),
        "toString" if !matches!(receiver, Value::Object(_) | Value::Native(_)) => {
            run.concatenated(std::slice::from_ref(receiver), site)
        }
        "toString" | "hashCode" | "compareTo" | "getClass" => {
            run.computed(&[receiver.clone(), first])
        }
        "intValue" | "longValue" | "booleanValue" | "toCompletableFuture" => receiver.clone(),
        "join" | "get"
            if is_outcome
                && run
                    .class_id(receiver)
                    .is_none_or(|_| name == "join" || receiver.as_hole().is_some()) =>
        {
            receiver.clone()
        }
        "thenApply" | "thenCompose" | "thenAccept" => {
            run.call(&first, &Arguments::new([receiver.clone()], site))
        }
        "thenRun" => run.call(&first, &Arguments::new([], site)),
        "handle" | "whenComplete"
            if matches!(first, Value::Function(_))
                && receiver.as_hole().is_none_or(|it| it.is_result()) =>
        {
            let error = run.unknown();
            let result = run.call(&first, &Arguments::new([receiver.clone(), error], site));
            if name.starts_with("handle") { result } else { receiver.clone() }
        }
        "exceptionally" => {
            run.escape(&first);
            receiver.clone()
        }
        _ => return None,
    })
}

/// The methods that show what an unknown value is. Only data is taken for a collection, since a
/// cache or a repository has `get` and `put` too.
fn of_unknown(
    run: &mut Interpreter<'_>,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (hole, first, site) = (receiver.as_hole()?, arguments.nth(0), arguments.site);
    let is_data = hole.is_result() || hole.is_input() || hole.is_list;
    match (name, arguments.positional.len()) {
        _ if typed::is_text(receiver) && name != "toString" => {
            of_text(run, receiver, name, arguments)
        }
        (
            "toLowerCase" | "toUpperCase" | "trim" | "isBlank" | "startsWith" | "endsWith"
            | "equalsIgnoreCase",
            _,
        ) => of_text(run, receiver, name, arguments),
        ("readValue" | "fromJson", 2) if first.as_hole().is_some_and(|it| it.is_input()) => {
            Some(typed::parsed_as(run, &first, Some(&arguments.nth(1))))
        }
        ("writeValueAsString" | "toJson", 1) => {
            Some(run.computed_as(&[first], Facts::of(Kind::Text)))
        }
        ("readEnv" | "getenv" | "getEnv", 1)
            if first.as_str().is_some_and(|it| !it.contains(char::is_lowercase)) =>
        {
            Some(super::setting_or_default(run, arguments))
        }
        (
            "isPresent" | "ifPresent" | "ifPresentOrElse" | "orElse" | "orElseGet" | "orElseThrow",
            _,
        ) if hole.bases().iter().all(|it| !it.is_result()) => {
            Optional(receiver.clone()).call(run, Some(name), arguments)
        }
        ("stream" | "parallelStream" | "size" | "isEmpty", 0) => {
            collections::of_list(run, receiver, name, arguments)
        }
        _ if !is_data || (hole.interface.is_some() && !hole.is_list) => None,
        ("get", 1) if hole.is_list || first.as_number().is_some() => {
            collections::of_list(run, receiver, name, arguments)
        }
        ("getFirst" | "getLast" | "iterator" | "subList" | "contains", _) => {
            collections::of_list(run, receiver, name, arguments)
        }
        ("forEach", 1) if matches!(&first, Value::Function(it) if it.function.parameters.len() < 2) => {
            collections::of_list(run, receiver, name, arguments)
        }
        ("get" | "containsKey" | "remove", 1)
        | ("put" | "getOrDefault", 2)
        | ("entrySet" | "keySet" | "values", 0)
            if hole.is_result() || first.as_str().is_some() || first.is_nothing() =>
        {
            collections::of_map(run, receiver, name, arguments)
        }
        (_, 0) if hole.is_input() => {
            let member = name.strip_prefix("get").filter(|it| !it.is_empty())?;
            let member = heck::ToLowerCamelCase::to_lower_camel_case(member);
            Some(run.access(receiver, &Value::text(member), Lookup::Plain, site))
        }
        _ => None,
    }
}

fn of_text(
    run: &mut Interpreter<'_>,
    text: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    let with_text = || [std::slice::from_ref(text), &arguments.positional[..]].concat();
    Some(match name {
        "concat" => run.concatenated(&with_text(), site),
        "formatted" => {
            typed::formatted(run, &Arguments { positional: with_text(), ..arguments.clone() })
        }
        "toLowerCase" | "toUpperCase" => texts::recased(run, text, name == "toUpperCase", site),
        "trim" | "strip" => texts::trimmed(run, text, &Value::Undefined, [true, true], site),
        "substring" if let Some(day) = super::time::as_day(run, text, [&first, &second]) => day,
        "substring" => texts::sliced(run, text, [&first, &second], site),
        "replace" => texts::replaced(run, text, [&first, &second], usize::MAX, site),
        "startsWith" | "endsWith" if second.is_nothing() => {
            texts::has_end(run, text, &first, name == "startsWith")
        }
        "length" => run.length(text),
        "isEmpty" => (!run.truth(text)).into(),
        _ => {
            return of_anything(run, text, name, arguments)
                .or_else(|| Some(run.computed(&with_text())));
        }
    })
}

impl Native for Environment {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        matches!(method?, "get" | "getOrDefault").then(|| super::setting_or_default(run, arguments))
    }
}
