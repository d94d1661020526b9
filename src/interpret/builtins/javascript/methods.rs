//! The methods of JavaScript's texts, lists and functions.

use super::objects::Pattern;
use crate::interpret::builtins::lists;
use crate::interpret::builtins::{self, texts, time};
use crate::interpret::heap::ObjectKind;
use crate::interpret::value::Closure;
use crate::interpret::{Arguments, Count, Element, Facts, Interpreter, Kind, Library, Value};

pub struct Methods;

impl Library for Methods {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if builtins::is_logging(receiver, name) {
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
        "bind" => builtins::bound(run, function, arguments.skipping(1)),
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
