//! The methods of Python's texts, dictionaries and lists.

use super::formatting::brace_formatted;
use crate::interpret::builtins::lists::{self, View};
use crate::interpret::builtins::{self, texts};
use crate::interpret::{Arguments, Element, Facts, Interpreter, Kind, Library, Meaning, Value};
use crate::syntax::Lookup;

pub struct Methods;

impl Library for Methods {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match receiver {
            _ if builtins::is_logging(receiver, name) => Some(Value::Null),
            Value::Text(..) | Value::Template(_) => of_text(run, receiver, name, arguments),
            Value::Object(_) if run.is_list(receiver) => of_list(run, receiver, name, arguments),
            Value::Object(_) if run.is_map(receiver) => {
                of_dictionary(run, receiver, name, arguments)
            }
            // A model of a validation library.
            Value::Object(_) if matches!(name, "model_dump" | "dict") => {
                let dump = run.computed(std::slice::from_ref(receiver));
                Some(run.merged(&[dump]))
            }
            Value::Unknown(hole) => match name {
                "lower" | "upper" | "strip" | "zfill" | "startswith" | "endswith" | "split" => {
                    of_text(run, receiver, name, arguments)
                }
                "replace" if hole.facts.meaning == Meaning::Plain => {
                    of_text(run, receiver, name, arguments)
                }
                "sort" if hole.is_result() => of_list(run, receiver, name, arguments),
                "pop" if hole.is_result() && arguments.nth(0).as_str().is_none() => {
                    Some(run.element_at(receiver, -1))
                }
                "extend" | "append" if hole.is_result() => {
                    run.escape(&arguments.nth(0));
                    run.elements(receiver);
                    Some(Value::Null)
                }
                // The client that a package makes may have a `get` or an `update` of its own.
                _ if hole.qualified().is_some()
                    || (!arguments.named.is_nothing() && !hole.is_result()) =>
                {
                    None
                }
                _ => of_dictionary(run, receiver, name, arguments),
            },
            _ => None,
        }
    }
}

fn of_text(
    run: &mut Interpreter<'_>,
    text: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, site) = (arguments.nth(0), arguments.site);
    Some(match name {
        "join" => lists::joined(run, &first, text, site),
        "format"
            if let Some(template) = text.as_str()
                && let Some(filled) = brace_formatted(run, template, arguments) =>
        {
            filled
        }
        "lower" | "upper" => texts::recased(run, text, name == "upper", site),
        "strip" | "lstrip" | "rstrip" => {
            texts::trimmed(run, text, &first, [name != "rstrip", name != "lstrip"], site)
        }
        "split" if arguments.values().count() == 1 => texts::split(run, text, &first, site),
        "replace" if arguments.positional.len() == 2 => {
            texts::replaced(run, text, [&first, &arguments.nth(1)], usize::MAX, site)
        }
        "startswith" | "endswith" if arguments.positional.len() == 1 => {
            texts::has_end(run, text, &first, name == "startswith")
        }
        "zfill" if let Some(width) = first.as_number() => {
            texts::zero_padded(run, text, width as usize, site)
        }
        _ => {
            run.computed(&[text].into_iter().chain(arguments.values()).cloned().collect::<Vec<_>>())
        }
    })
}

fn of_dictionary(
    run: &mut Interpreter<'_>,
    map: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (key, site) = (arguments.nth(0), arguments.site);
    let default = arguments.positional.get(1).cloned().unwrap_or(Value::Null);
    Some(match name {
        "get" if !key.is_nothing() => lists::get_or(run, map, &key, &default, site),
        "pop" | "setdefault" if !key.is_nothing() => {
            let found = lists::get_or(run, map, &key, &default, site);
            run.store(map, &key, if name == "pop" { Value::Absent } else { found.clone() }, site);
            found
        }
        "update" => {
            let given = if run.is_list(&key) { lists::from_pairs(run, &key, site) } else { key };
            run.update(map, &[given, arguments.named.clone()]);
            Value::Null
        }
        "copy" => run.merged(std::slice::from_ref(map)),
        "keys" => lists::view(run, map, View::Keys),
        "values" => lists::view(run, map, View::Values),
        "items" => lists::view(run, map, View::Pairs),
        "clear" | "popitem" if let Value::Object(id) = map => {
            run.thin_out(*id, &Value::Null);
            run.computed(std::slice::from_ref(map))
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
    let first = arguments.nth(0);
    match (name, first.as_number()) {
        ("append" | "add", _) => lists::extend(run, list, vec![Element::one(first)]),
        ("extend" | "update", _) => {
            let added = run.elements(&first);
            lists::extend(run, list, added)
        }
        ("insert", Some(0.0)) => lists::prepend(run, list, vec![Element::one(arguments.nth(1))]),
        ("remove" | "discard", _) => lists::remove(run, list, &first),
        ("clear", _) => lists::replace(run, list, Vec::new()),
        ("sort", _) => {
            let by = if arguments.named.is_nothing() {
                Value::Null
            } else {
                run.member(&arguments.named, "key")
            };
            let by = if by.is_nothing() && !arguments.named.is_nothing() {
                run.outside(&"repr".into())
            } else {
                by
            };
            let elements = lists::sorted(run, list, &by, arguments.site);
            lists::replace(run, list, elements)
        }
        ("pop", None | Some(0.0 | -1.0)) if first.is_nothing() || first.as_number().is_some() => {
            return Some(lists::take_end(run, list, first.as_number() == Some(0.0)));
        }
        ("copy", _) => return Some(lists::copy(run, list)),
        ("index" | "count", _) => {
            return Some(run.computed_as(&[list.clone(), first], Facts::of(Kind::Number)));
        }
        ("pop" | "insert" | "reverse", _) => {
            let unknown = run.unknown();
            let taken = run.access(list, &unknown, Lookup::Required, arguments.site);
            run.store(
                list,
                &unknown,
                if name == "insert" { arguments.nth(1) } else { taken.clone() },
                arguments.site,
            );
            return Some(taken);
        }
        _ => return None,
    }
    Some(Value::Null)
}
