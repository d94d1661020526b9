//! JavaScript's and Node's built-ins.

use super::lists::{self, View};
use super::{Environment, texts, time};
use crate::interpret::heap::ObjectKind;
use crate::interpret::value::Closure;
use crate::interpret::{
    Arguments, Count, Element, Facts, Interpreter, Kind, Library, Meaning, Native, Value,
};
use crate::source::Text;
use crate::syntax::Lookup;

/// These only look at their arguments.
const PURE: [&str; 12] = [
    "Array.isArray",
    "Number.isInteger",
    "Number.isFinite",
    "Number.isNaN",
    "isNaN",
    "Math.max",
    "Math.min",
    "Math.abs",
    "Math.pow",
    "encodeURIComponent",
    "decodeURIComponent",
    "Buffer.from",
];
const RANDOM_IDS: [&str; 6] = [
    "uuid.v4",
    "uuid/v4",
    "crypto.randomUUID",
    "nanoid.nanoid",
    "cuid",
    "@paralleldrive/cuid2.createId",
];
const RISING_IDS: [&str; 5] =
    ["uuid.v7", "ulid.ulid", "ulidx.ulid", "ksuid.randomSync", "ksuid.random"];

pub(super) struct Functions;
pub(super) struct Methods;

/// Settles a promise, by adding to a list of its outcomes.
struct Resolve(Value);
struct Map(Value);
struct Pattern {
    source: Text,
    is_global: bool,
}

impl Library for Functions {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(match name {
            "process.env" => Value::native(Environment),
            "__filename" => texts::own_path(run),
            "__dirname" => texts::directory_of(run, &texts::own_path(run)),
            _ => return None,
        })
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, site) = (arguments.nth(0), arguments.site);
        Some(match name {
            "Object.keys" => lists::view(run, &first, View::Keys),
            "Object.values" => lists::view(run, &first, View::Values),
            "Object.entries" => lists::view(run, &first, View::Pairs),
            "Object.fromEntries" => lists::from_pairs(run, &first, site),
            "Object.assign" => {
                run.update(&first, &arguments.skipping(1).values().cloned().collect::<Vec<_>>());
                first
            }
            "Object.hasOwn" | "Object.prototype.hasOwnProperty.call" => {
                run.contains(&first, &arguments.nth(1)).into()
            }
            "Object.freeze" | "Promise.resolve" | "Promise.all" => first,
            "Array.from" if run.may_have(&first, "length") => {
                let each = Element {
                    value: Value::Undefined,
                    when: run.undecided(&[first]),
                    count: Count::ANY,
                };
                let list = run.list_of(vec![each]);
                lists::mapped(run, &list, &arguments.nth(1), site)
            }
            "Array.from" => lists::mapped(run, &first, &arguments.nth(1), site),
            "Array.isArray" if first.leaves().all(|it| it.as_hole().is_none()) => {
                run.condition(&first, &mut |run, it| run.is_list(it).into()).into()
            }
            "Set" => {
                let elements = run.elements(&first);
                run.set_of(elements)
            }
            "Map" => Value::native(Map(lists::from_pairs(run, &first, site))),
            "RegExp" => Value::native(Pattern {
                source: first
                    .as_str()
                    .filter(|_| {
                        !arguments.nth(1).as_str().is_some_and(|it| it.contains(['i', 'm', 's']))
                    })?
                    .into(),
                is_global: arguments.nth(1).as_str().is_some_and(|it| it.contains('g')),
            }),
            "String" => run.concatenated(&[first], site),
            "Boolean" => run.truth(&first).into(),
            "Number" | "parseFloat" => super::rounded(run, &first, |it| it, Kind::Number),
            "parseInt" | "Math.trunc" => super::rounded(run, &first, f64::trunc, Kind::Number),
            "Math.floor" => super::rounded(run, &first, f64::floor, Kind::Number),
            "Math.ceil" => super::rounded(run, &first, f64::ceil, Kind::Number),
            "Math.round" => super::rounded(run, &first, |it| (it + 0.5).floor(), Kind::Number),
            "Math.random" => run.computed_as(&[], Facts::of(Kind::Number)),
            "JSON.parse" => super::parsed(run, &first),
            "JSON.stringify" => run.computed_as(&[first], Facts::of(Kind::Text)),
            "structuredClone" | "lodash.cloneDeep" | "lodash/cloneDeep" => {
                super::deep_copy(run, &first, 8)
            }
            "lodash.chunk" | "lodash/chunk" => {
                let part = run.slice(&first, &Value::number(0.0), &arguments.nth(1));
                let when = run.has_contents(&first);
                run.list_of(vec![Element { value: part, when, count: Count::ANY }])
            }
            "Promise" => {
                let outcomes = run.list([]);
                let settle = [Value::native(Resolve(outcomes.clone())), run.unknown()];
                run.call_apart(|run| run.call(&first, &Arguments::new(settle, site)));
                let outcomes = run.elements(&outcomes).into_iter().map(|it| it.value).collect();
                run.any_of(outcomes, &[])
            }
            "Promise.allSettled" => {
                let mut outcomes = run.elements(&first);
                for outcome in &mut outcomes {
                    let status = run.unknown();
                    outcome.value = run.map([
                        ("status", status.clone()),
                        ("reason", status),
                        ("value", outcome.value.clone()),
                    ]);
                }
                run.list_of(outcomes)
            }
            "Promise.reject" | "process.exit" => {
                run.escape(&first);
                run.throw();
                Value::Undefined
            }
            "util.promisify" => first,
            "path.join" | "path.resolve" => texts::path_joined(run, &arguments.positional, site),
            "path.dirname" => texts::directory_of(run, &first),
            "Error" | "TypeError" | "RangeError" => run.computed(&arguments.positional),
            _ if name.starts_with("console.") => Value::Undefined,
            _ if PURE.contains(&name) => run.computed(&arguments.positional),
            _ if RANDOM_IDS.contains(&name) => super::new_id(run, Meaning::RandomId),
            _ if RISING_IDS.contains(&name) => super::new_id(run, Meaning::RisingId),
            _ => return None,
        })
    }
}

impl Library for Methods {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if super::is_logging(receiver, name) {
            return Some(Value::Undefined);
        }
        let own = match receiver {
            Value::Text(..) | Value::Template(_) | Value::Number(_) => {
                of_text(run, receiver, name, arguments)
            }
            Value::Function(closure) => of_function(run, closure, name, arguments),
            Value::Object(_) if run.is_list(receiver) => of_list(run, receiver, name, arguments)
                .or_else(|| changing_list(run, receiver, name, arguments)),
            Value::Unknown(hole) => of_unknown(run, receiver, hole.facts.kind, name, arguments),
            _ => None,
        };
        own.or_else(|| of_anything(run, receiver, name, arguments))
    }
}

/// A promise is held as its outcome.
fn of_anything(
    run: &mut Interpreter<'_>,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let recover = |run: &mut Interpreter<'_>, outcome: Value, handler: &Value| {
        let fails = if handler.is_nothing() { false.into() } else { run.undecided(&[]) };
        run.branch(fails, |run, holds| match holds {
            true => {
                let error = run.unknown();
                run.call(handler, &Arguments::new([error], arguments.site))
            }
            false => outcome.clone(),
        })
    };
    Some(match name {
        "then" => {
            let outcome =
                run.call(&arguments.nth(0), &Arguments::new([receiver.clone()], arguments.site));
            recover(run, outcome, &arguments.nth(1))
        }
        "catch" => recover(run, receiver.clone(), &arguments.nth(0)),
        "finally" => {
            run.call(&arguments.nth(0), &Arguments::new([], arguments.site));
            receiver.clone()
        }
        "hasOwnProperty" => run.contains(receiver, &arguments.nth(0)).into(),
        _ => return None,
    })
}

/// The methods that show what an unknown value is, or that do the same whatever it is.
fn of_unknown(
    run: &mut Interpreter<'_>,
    receiver: &Value,
    kind: Kind,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, is_result) =
        (arguments.nth(0), receiver.as_hole().is_some_and(|it| it.is_result()));
    let takes_function = matches!(first, Value::Function(_))
        || first.as_hole().is_some_and(|it| it.qualified().is_some());
    match name {
        "bind" => Some(receiver.clone()),
        "slice" | "substring" | "substr"
            if let Some(day) = time::as_day(run, receiver, [&first, &arguments.nth(1)]) =>
        {
            Some(day)
        }
        "toString" | "toLowerCase" | "toUpperCase" | "padStart" | "trim" | "startsWith"
        | "endsWith" | "split" | "replace" | "replaceAll" => {
            of_text(run, receiver, name, arguments)
        }
        "slice" | "concat" if kind == Kind::Text => of_text(run, receiver, name, arguments),
        "map" | "flatMap" | "forEach" | "filter" | "find" | "findLast" | "findIndex" | "some"
        | "every" | "reduce"
            if takes_function =>
        {
            of_list(run, receiver, name, arguments)
        }
        "sort" | "toSorted" | "reverse" | "concat" | "flat" | "at" if is_result => {
            of_list(run, receiver, name, arguments)
        }
        "pop" | "shift" if is_result => {
            Some(run.element_at(receiver, if name == "pop" { -1 } else { 0 }))
        }
        "slice" | "splice"
            if arguments.positional.len() == 2
                && receiver.as_hole().is_some_and(|it| !it.is_setting())
                && (is_result
                    || name == "splice"
                    || arguments.nth(1).distance_from(&arguments.nth(0)).is_some()) =>
        {
            of_list(run, receiver, "slice", arguments)
        }
        "includes" | "indexOf" | "join" | "slice" => Some(
            run.computed(&[std::slice::from_ref(receiver), &arguments.positional[..]].concat()),
        ),
        _ => None,
    }
}

fn of_function(
    run: &mut Interpreter<'_>,
    closure: &Closure,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let receiver =
        Some(arguments.nth(0)).filter(|it| !it.is_nothing()).or(closure.receiver.clone());
    let function = Value::Function(Closure { receiver, ..closure.clone() }.into());
    Some(match name {
        "call" => run.call(&function, &arguments.skipping(1)),
        "apply" => {
            let elements = run.elements(&arguments.nth(1));
            let sure = elements.iter().take_while(|it| it.is_sure()).map(|it| it.value.clone());
            let rest = elements.iter().find(|it| !it.is_sure()).map(|it| it.value.clone());
            run.call(&function, &Arguments { rest, ..Arguments::new(sure, arguments.site) })
        }
        "bind" if arguments.positional.len() <= 1 => function,
        "bind" => super::bound(run, function, arguments.skipping(1)),
        _ => return None,
    })
}

fn of_text(
    run: &mut Interpreter<'_>,
    text: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    let is_natural = |it: &Value| it.as_number().is_none_or(|it| it >= 0.0);
    Some(match name {
        "toString" if first.is_nothing() => run.concatenated(std::slice::from_ref(text), site),
        "concat" => run
            .concatenated(&[std::slice::from_ref(text), &arguments.positional[..]].concat(), site),
        "toLowerCase" | "toUpperCase" => texts::recased(run, text, name == "toUpperCase", site),
        "trim" | "trimStart" | "trimEnd" => texts::trimmed(
            run,
            text,
            &Value::Undefined,
            [name != "trimEnd", name != "trimStart"],
            site,
        ),
        "slice" => texts::sliced(run, text, [&first, &second], site),
        "charAt" if let Some(at) = first.as_number().filter(|it| *it >= 0.0) => {
            texts::sliced(run, text, [&first, &Value::number(at + 1.0)], site)
        }
        "substring"
            if is_natural(&first)
                && is_natural(&second)
                && second.as_number().is_none_or(|it| Some(it) >= first.as_number()) =>
        {
            texts::sliced(run, text, [&first, &second], site)
        }
        "split" if second.is_nothing() => texts::split(run, text, &first, site),
        "replace" | "replaceAll"
            if let Some(pattern) = first.as_native::<Pattern>()
                && second.as_str().is_some() =>
        {
            pattern.replace(run, text, &second, arguments)
        }
        "replace" | "replaceAll" if !matches!(second, Value::Function(_)) => texts::replaced(
            run,
            text,
            [&first, &second],
            if name == "replace" { 1 } else { usize::MAX },
            site,
        ),
        "startsWith" | "endsWith" if second.is_nothing() => {
            texts::has_end(run, text, &first, name == "startsWith")
        }
        "includes" => {
            let text = run.spread_out(text);
            run.contains(&text, &first).into()
        }
        "padStart" if let (Some(width), Some("0")) = (first.as_number(), second.as_str()) => {
            texts::zero_padded(run, text, width as usize, site)
        }
        _ if arguments.values().all(|it| !matches!(it, Value::Function(_))) => {
            run.computed(&[std::slice::from_ref(text), &arguments.positional[..]].concat())
        }
        _ => return None,
    })
}

fn of_list(
    run: &mut Interpreter<'_>,
    list: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, site) = (arguments.nth(0), arguments.site);
    Some(match name {
        "map" => lists::mapped(run, list, &first, site),
        "forEach" => {
            lists::apply(run, list, &first, site);
            Value::Undefined
        }
        "flat" | "flatMap" => {
            let nested =
                if name == "flat" { list.clone() } else { lists::mapped(run, list, &first, site) };
            lists::flattened(run, &nested)
        }
        "filter" | "find" | "findLast" | "findIndex" | "some" | "every" => {
            let kept = lists::filtered(run, list, &first, name != "every", site);
            match name {
                "filter" => kept,
                "find" | "findLast" => run.element_at(&kept, if name == "find" { 0 } else { -1 }),
                "findIndex" => run.computed_as(&[kept], Facts::of(Kind::Number)),
                _ => run.has_contents(&kept).is(name == "some").into(),
            }
        }
        "reduce" => lists::reduced(run, list, &first, arguments.positional.get(1).cloned(), site),
        "includes" | "has" => run.contains(list, &first).into(),
        "indexOf" => run.computed_as(&[list.clone(), first], Facts::of(Kind::Number)),
        "join" => lists::joined(
            run,
            list,
            &if first.is_nothing() { Value::text(",") } else { first },
            site,
        ),
        "slice" => run.slice(list, &first, &arguments.nth(1)),
        "at" => run.element_at(list, first.as_number()? as i64),
        "values" | "keys"
            if name == "values" || matches!(run.heap.object(list)?.kind, ObjectKind::Set) =>
        {
            lists::copy(run, list)
        }
        "entries" => {
            let mut pairs = lists::numbered(run, list, 0.0);
            for pair in &mut pairs {
                let swapped = [1, 0].map(|at| run.element_at(&pair.value, at));
                pair.value = run.list(swapped);
            }
            run.list_of(pairs)
        }
        "concat" => {
            let (own, others) = (run.elements(list), run.list(arguments.values().cloned()));
            let others = lists::flattened(run, &others);
            let all = [own, run.elements(&others)].concat();
            run.list_of(all)
        }
        "sort" | "toSorted" | "reverse" => {
            let elements = if name == "reverse" {
                run.elements(list).into_iter().rev().collect()
            } else {
                lists::sorted(run, list, &first, site)
            };
            if name == "toSorted" || !run.is_list(list) {
                return Some(run.list_of(elements));
            }
            lists::replace(run, list, elements);
            list.clone()
        }
        _ => return None,
    })
}

fn changing_list(
    run: &mut Interpreter<'_>,
    list: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let mut given: Vec<_> = arguments.positional.iter().cloned().map(Element::one).collect();
    given.extend(arguments.rest.clone().map(|value| Element {
        when: run.undecided(std::slice::from_ref(&value)),
        value,
        count: Count::ANY,
    }));
    match name {
        "push" | "add" => lists::extend(run, list, given),
        "unshift" => lists::prepend(run, list, given),
        "pop" | "shift" => return Some(lists::take_end(run, list, name == "shift")),
        "delete" => lists::remove(run, list, &arguments.nth(0)),
        "clear" => lists::replace(run, list, Vec::new()),
        "splice" if let (2, Some(0.0)) = (given.len(), arguments.nth(0).as_number()) => {
            let (taken, rest) = (
                run.slice(list, &arguments.nth(0), &arguments.nth(1)),
                run.slice(list, &arguments.nth(1), &Value::Undefined),
            );
            let rest = run.elements(&rest);
            lists::replace(run, list, rest);
            return Some(taken);
        }
        "splice" | "fill" => {
            let (unknown, Value::Object(id)) = (run.computed(&arguments.positional), list) else {
                return None;
            };
            let taken = run.slice(list, &unknown, &unknown);
            run.thin_out(*id, &unknown);
            given
                .iter()
                .skip(if name == "fill" { 0 } else { 2 })
                .for_each(|it| run.store(list, &unknown, it.value.clone(), arguments.site));
            return Some(if name == "fill" { list.clone() } else { taken });
        }
        _ => return None,
    }
    Some(if name == "add" { list.clone() } else { run.unknown() })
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
    fn replace(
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
