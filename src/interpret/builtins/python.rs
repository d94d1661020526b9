//! Python's built-ins and standard library.

use super::lists::{self, View};
use super::{Environment, texts, time};
use crate::interpret::{
    Arguments, Count, Element, Facts, Interpreter, Kind, Library, Meaning, Site, Value,
};
use crate::syntax::{Binary, Lookup};

/// These only look at their arguments.
const PURE: [&str; 14] = [
    "isinstance",
    "issubclass",
    "type",
    "callable",
    "repr",
    "abs",
    "hash",
    "Exception",
    "ValueError",
    "RuntimeError",
    "KeyError",
    "TypeError",
    "traceback.format_exc",
    "time.sleep",
];
/// A longer range is not written out.
const MAX_RANGE: f64 = 200.0;

pub(super) struct Functions;
pub(super) struct Methods;

impl Library for Functions {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        Some(match name {
            "os.environ" => Value::native(Environment),
            "__file__" => texts::own_path(run),
            _ => return None,
        })
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
        Some(match name {
            "os.getenv" => super::setting_or_default(run, arguments),
            "len" => run.length(&first),
            "bool" => run.truth(&first).into(),
            "str" => run.concatenated(&[first], site),
            "format" => formatted(run, &first, second.as_str()?, site),
            "int" | "math.trunc" => super::rounded(run, &first, f64::trunc, Kind::Number),
            "math.floor" => super::rounded(run, &first, f64::floor, Kind::Number),
            "math.ceil" => super::rounded(run, &first, f64::ceil, Kind::Number),
            "round" if second.is_nothing() => {
                super::rounded(run, &first, f64::round_ties_even, Kind::Number)
            }
            "float" => super::rounded(run, &first, |it| it, Kind::Float),
            "decimal.Decimal" => super::rounded(run, &first, |it| it, Kind::Number),
            "random.randint" | "random.randrange" => run.computed_as(&[], Facts::of(Kind::Number)),
            "uuid.uuid4" | "uuid.uuid1" => super::new_id(run, Meaning::RandomId),
            "uuid.uuid7" | "ulid.new" | "ulid.ULID" | "ksuid.Ksuid" => {
                super::new_id(run, Meaning::RisingId)
            }
            "json.loads" => super::parsed(run, &first),
            "json.dumps" => run.computed_as(&[first], Facts::of(Kind::Text)),
            "copy.deepcopy" => super::deep_copy(run, &first, 8),
            "copy.copy" | "vars" | "dataclasses.asdict" if !run.is_list(&first) => {
                run.merged(&[first])
            }
            "typing.cast" => second,
            "getattr" => lists::get_or(
                run,
                &first,
                &second,
                &arguments.positional.get(2).cloned().unwrap_or(Value::Null),
                site,
            ),
            "setattr" => {
                run.store(&first, &second, arguments.nth(2), site);
                Value::Null
            }
            "functools.partial" => super::bound(run, first, arguments.skipping(1)),
            "functools.reduce" => {
                lists::reduced(run, &second, &first, arguments.positional.get(2).cloned(), site)
            }
            "os.path.join" => texts::path_joined(run, &arguments.positional, site),
            "os.path.dirname" => texts::directory_of(run, &first),
            "os.path.abspath" | "os.path.realpath" => first,
            "sys.exit" | "exit" => {
                run.throw();
                Value::Null
            }
            "print" | "pprint.pprint" => Value::Null,
            _ if name
                .strip_prefix("logging.")
                .is_some_and(|it| super::LOG_LEVELS.contains(&it)) =>
            {
                Value::Null
            }
            _ if PURE.contains(&name) => run.computed(&arguments.positional),
            _ => {
                return operator(run, name, arguments)
                    .or_else(|| on_collections(run, name, arguments));
            }
        })
    }
}

fn operator(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    Some(match name {
        "operator.iadd" if run.is_list(&first) => {
            let added = run.elements(&second);
            lists::extend(run, &first, added);
            first
        }
        "operator.iadd" => run.binary(Binary::Add, &first, &second, site),
        "operator.ior" if run.is_map(&first) => {
            run.update(&first, &[second]);
            first
        }
        "operator.ior" => run.binary(Binary::BitOr, &first, &second, site),
        "operator.mod" => percent_formatted(run, first.as_str()?, &second, site)?,
        "operator.getslice" => {
            let end = arguments.nth(2);
            run.distribute(&first, &mut |run, whole| match whole {
                _ if let Some(day) = time::as_day(run, whole, [&second, &end]) => day,
                Value::Object(_) => run.slice(whole, &second, &end),
                Value::Unknown(hole)
                    if hole.is_result() && hole.source().is_some_and(|it| it.path.len() == 1) =>
                {
                    run.slice(whole, &second, &end)
                }
                // What is cut into equal parts is taken for a list.
                Value::Unknown(hole)
                    if hole.facts.kind == Kind::Any && end.distance_from(&second).is_some() =>
                {
                    run.slice(whole, &second, &end)
                }
                _ => texts::sliced(run, whole, [&second, &end], site),
            })
        }
        "contextlib.contextmanager" => {
            let first_yield = run.outside(&"next".into());
            Value::native(Composed([first, first_yield]))
        }
        _ => return None,
    })
}

/// Calls one function, and then another with its result.
struct Composed([Value; 2]);

impl crate::interpret::Native for Composed {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let inner = method.is_none().then(|| run.call(&self.0[0], arguments))?;
        Some(run.call(&self.0[1], &Arguments::new([inner], arguments.site)))
    }

    fn weight(&self) -> usize {
        self.0.iter().map(Value::weight).sum()
    }
}

fn on_collections(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    Some(match name {
        "list" | "tuple" | "iter" | "copy.copy" => lists::copy(run, &first),
        "set" | "frozenset" => {
            let elements = run.elements(&first);
            run.set_of(elements)
        }
        "dict" | "collections.OrderedDict" => {
            let own =
                if run.is_list(&first) { lists::from_pairs(run, &first, site) } else { first };
            run.merged(&[own, arguments.named.clone()])
        }
        "reversed" => {
            let elements = run.elements(&first).into_iter().rev().collect();
            run.list_of(elements)
        }
        "sorted" | "max" | "min" if second.is_nothing() => {
            let mut by = run.member(&arguments.named, "key");
            if by.is_nothing() && run.may_have(&arguments.named, "reverse") {
                by = run.outside(&"repr".into());
            }
            let elements = lists::sorted(run, &first, &by, site);
            if name == "sorted" {
                run.list_of(elements)
            } else {
                run.any_of(elements.into_iter().map(|it| it.value).collect(), &[])
            }
        }
        "max" | "min" => run.computed(&arguments.positional),
        "sum" => {
            let terms = lists::copy(run, &first);
            run.note_summed(&terms);
            run.computed(&[terms])
        }
        "enumerate" => {
            let start = arguments.get(run, 1, "start");
            let mut pairs = lists::numbered(
                run,
                &first,
                if start.is_nothing() { 0.0 } else { start.as_number()? },
            );
            for pair in &mut pairs {
                let swapped = [1, 0].map(|at| run.element_at(&pair.value, at));
                pair.value = run.list(swapped);
            }
            run.list_of(pairs)
        }
        "zip" => {
            let columns: Vec<_> = arguments.positional.iter().map(|it| run.elements(it)).collect();
            let rows = columns
                .iter()
                .map(Vec::len)
                .min()
                .filter(|_| columns.iter().flatten().all(Element::is_sure))?;
            let rows: Vec<_> = (0..rows)
                .map(|row| run.list(columns.iter().map(|it| it[row].value.clone())))
                .collect();
            run.list(rows)
        }
        "range" => range(run, arguments),
        "map" if arguments.positional.len() == 2 => lists::mapped(run, &second, &first, site),
        "filter" => lists::filtered(run, &second, &first, true, site),
        "any" | "all" => {
            let kept = lists::filtered(run, &first, &Value::Null, name == "any", site);
            run.has_contents(&kept).is(name == "any").into()
        }
        "next" => {
            let found = run.element_at(&first, 0);
            let or_else = |it: &Value| {
                if matches!(it, Value::Undefined) { second.clone() } else { it.clone() }
            };
            found.map_leaves(&mut { or_else })
        }
        "itertools.batched" => {
            let part = Element {
                value: run.slice(&first, &Value::number(0.0), &second),
                when: run.has_contents(&first),
                count: Count::ANY,
            };
            run.list_of(vec![part])
        }
        _ => return None,
    })
}

fn range(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    let numbers: Vec<_> = arguments.positional.iter().map(Value::as_number).collect();
    let (start, end, step) = match numbers[..] {
        [end] => (Some(0.0), end, Some(1.0)),
        [start, end] => (start, end, Some(1.0)),
        [start, end, step] => (start, end, step),
        _ => (None, None, None),
    };
    if let (Some(start), Some(end), Some(step)) = (start, end, step)
        && (end - start) / step < MAX_RANGE
    {
        return run.list(
            (0..((end - start) / step).ceil() as usize)
                .map(|nth| Value::number(start + nth as f64 * step)),
        );
    }
    // The first is known, and so is what is worked out from it, such as the size of a slice.
    let (runs, goes_on) = (run.undecided(&arguments.positional), run.undecided(&[]));
    let first = start.map(|it| Element { when: runs, ..Element::one(Value::number(it)) });
    let later = Element {
        value: run.computed_as(&[], Facts::of(Kind::Number)),
        when: run.all([runs, goes_on]),
        count: Count::ANY,
    };
    run.list_of(first.into_iter().chain([later]).collect())
}

impl Library for Methods {
    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        match receiver {
            _ if super::is_logging(receiver, name) => Some(Value::Null),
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

/// A value under a format specification, of which only padding with zeros is followed.
fn formatted(run: &mut Interpreter<'_>, value: &Value, specification: &str, site: Site) -> Value {
    let width = specification
        .strip_prefix('0')
        .and_then(|it| it.trim_start_matches('>').trim_end_matches('d').parse().ok());
    match (specification, width) {
        ("" | "s" | "d", _) => run.concatenated(std::slice::from_ref(value), site),
        (_, Some(width)) => texts::zero_padded(run, value, width, site),
        _ => run.computed_as(std::slice::from_ref(value), Facts::of(Kind::Text)),
    }
}

/// Fills in `{}`, `{0}` and `{name}`. `None` for a template with anything else in it.
fn brace_formatted(
    run: &mut Interpreter<'_>,
    mut template: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (mut parts, mut next) = (Vec::new(), 0..);
    while let Some((before, rest)) = template.split_once('{') {
        let (field, after) = rest
            .split_once('}')
            .filter(|(it, _)| !it.contains(['{', '.', '[', '!']) && run.spend(1))?;
        let (name, specification) = field.split_once(':').unwrap_or((field, ""));
        let position = if name.is_empty() { next.next() } else { name.parse().ok() };
        let value =
            position.map_or_else(|| run.member(&arguments.named, name), |at| arguments.nth(at));
        parts.extend([Value::text(before), formatted(run, &value, specification, arguments.site)]);
        template = after;
    }
    parts.push(Value::text(template));
    Some(run.concatenated(&parts, arguments.site))
}

/// Fills in `%s` and `%d`, perhaps padded. `None` for a template with anything else in it.
fn percent_formatted(
    run: &mut Interpreter<'_>,
    template: &str,
    given: &Value,
    site: Site,
) -> Option<Value> {
    let elements =
        if run.is_list(given) { run.elements(given) } else { vec![Element::one(given.clone())] };
    let (mut values, mut pieces) =
        (elements.iter().map(|it| it.is_sure().then_some(&it.value)), template.split('%'));
    let mut parts = vec![Value::text(pieces.next()?)];
    for piece in pieces {
        let (specification, after) = piece
            .split_once(['s', 'd'])
            .filter(|(it, _)| it.bytes().all(|it| it.is_ascii_digit()))?;
        parts.extend([formatted(run, values.next()??, specification, site), Value::text(after)]);
    }
    Some(run.concatenated(&parts, site))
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
