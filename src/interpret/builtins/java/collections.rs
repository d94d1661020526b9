//! Lists, sets and maps.

use std::cell::Cell;

use super::super::lists::{self, View};
use super::streams;
use crate::interpret::{Arguments, Count, Element, Interpreter, Native, Site, Value};
use crate::source::Text;
use crate::syntax::Lookup;

struct Entry([Value; 2]);

struct ListIterator {
    list: Value,
    /// How many elements have been taken.
    taken: Cell<usize>,
}

/// Guava's builder, or a `StringJoiner`: adds to a collection, and gives it in the end.
#[derive(Clone)]
struct Builder {
    collection: Value,
    /// What a joiner puts between, before and after.
    glue: Vec<Value>,
}

/// The arguments as a list.
pub(super) fn listed(run: &mut Interpreter<'_>, arguments: &Arguments) -> Value {
    match &arguments.positional[..] {
        [only] if only.as_hole().is_some_and(|it| it.is_list) => lists::copy(run, only),
        given => {
            let rest = arguments.rest.clone().map(|value| Element {
                value,
                when: run.undecided(&[]),
                count: Count::ANY,
            });
            run.list_of(given.iter().cloned().map(Element::one).chain(rest).collect())
        }
    }
}

pub(super) fn make(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, site) = (arguments.nth(0), arguments.site);
    let is_size = first.as_number().is_some()
        || first.as_hole().is_some_and(|it| it.facts.kind == crate::interpret::Kind::Number);
    let source =
        if is_size || matches!(first, Value::Function(_)) { Value::Null } else { first.clone() };
    Some(match name.strip_prefix("Immutable").unwrap_or(name) {
        "Arrays.asList" if arguments.positional.len() == 1 && run.is_list(&first) => first,
        "List.of"
        | "Set.of"
        | "Arrays.asList"
        | "Collections.singletonList"
        | "Collections.singleton"
        | "Collections.emptyList"
        | "Collections.emptySet" => listed(run, arguments),
        "ArrayList" | "LinkedList" | "List.copyOf" => lists::copy(run, &source),
        "HashSet" | "LinkedHashSet" | "Set.copyOf" => {
            let elements = run.elements(&source);
            run.set_of(elements)
        }
        "HashMap" | "LinkedHashMap" | "TreeMap" | "ConcurrentHashMap" | "Map.copyOf"
        | "Maps.newHashMap" => run.merged(&[source]),
        "Map.of" | "Collections.singletonMap" | "Collections.emptyMap" => {
            let map = run.map([]);
            for pair in arguments.positional.chunks_exact(2) {
                run.store(&map, &pair[0], pair[1].clone(), pair[0].site().unwrap_or(site));
            }
            map
        }
        "Map.entry" | "AbstractMap.SimpleEntry" => Value::native(Entry([first, arguments.nth(1)])),
        "Map.ofEntries" => {
            let entries = arguments.positional.iter().map(|it| it.as_native::<Entry>());
            let (entries, map) = (entries.collect::<Option<Vec<_>>>()?, run.map([]));
            entries
                .iter()
                .for_each(|Entry([key, value])| run.store(&map, key, value.clone(), site));
            map
        }
        "Map.builder" => Value::native(Builder { collection: run.map([]), glue: Vec::new() }),
        "List.builder" => Value::native(Builder { collection: run.list([]), glue: Vec::new() }),
        "StringJoiner" => {
            Value::native(Builder { collection: run.list([]), glue: arguments.positional.clone() })
        }
        "Collections.unmodifiableMap"
        | "Collections.unmodifiableList"
        | "Collections.unmodifiableSet" => first,
        "Lists.partition" | "Iterables.partition" | "ListUtils.partition" => {
            lists::chunks(run, &first, &arguments.nth(1))
        }
        _ => return None,
    })
}

pub(super) fn of_list(
    run: &mut Interpreter<'_>,
    list: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (first, site) = (arguments.nth(0), arguments.site);
    Some(match (name, arguments.positional.len()) {
        ("stream" | "parallelStream", 0) => streams::over(list.clone()),
        ("size", 0) => run.length(list),
        ("isEmpty", 0) => super::is_empty(run, list),
        ("get", 1) => run.access(list, &first, Lookup::Plain, site),
        ("getFirst" | "getLast", 0) => {
            run.element_at(list, if name == "getFirst" { 0 } else { -1 })
        }
        ("contains", 1) => run.contains(list, &first).into(),
        ("subList", 2) => run.slice(list, &first, &arguments.nth(1)),
        ("toArray", _) => lists::copy(run, list),
        ("iterator", 0) => Value::native(ListIterator { list: list.clone(), taken: Cell::new(0) }),
        ("forEach", 1) => {
            lists::apply(run, list, &first, site);
            Value::Undefined
        }
        ("add" | "addAll", 1) => {
            let more = if name == "add" { vec![Element::one(first)] } else { run.elements(&first) };
            lists::extend(run, list, more);
            run.unknown()
        }
        ("clear", 0) => {
            lists::replace(run, list, Vec::new());
            Value::Undefined
        }
        ("remove" | "removeIf" | "removeAll" | "retainAll" | "removeLast" | "removeFirst", _)
            if let Value::Object(id) = list =>
        {
            run.thin_out(*id, &first);
            run.call_unread(list, arguments)
        }
        _ => return None,
    })
}

pub(super) fn of_map(
    run: &mut Interpreter<'_>,
    map: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (key, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    let or_null =
        |it: Value| it.map_leaves(&mut |it| if it.is_nothing() { Value::Null } else { it.clone() });
    Some(match (name, arguments.positional.len()) {
        ("get", 1) => or_null(run.access(map, &key, Lookup::Plain, site)),
        ("getOrDefault", 2) => {
            run.contains(map, &key);
            lists::get_or(run, map, &key, &second, site)
        }
        ("containsKey", 1) => run.contains(map, &key).into(),
        ("put", 2) | ("remove", 1) => {
            run.store(map, &key, if name == "put" { second } else { Value::Absent }, site);
            run.unknown()
        }
        ("putIfAbsent", 2) => {
            let is_there = run.contains(map, &key);
            run.when(!is_there, |run| run.store(map, &key, second.clone(), site));
            run.unknown()
        }
        ("putAll", 1) => {
            run.update(map, &[key]);
            Value::Undefined
        }
        ("size", 0) => run.length(map),
        ("isEmpty", 0) => super::is_empty(run, map),
        ("keySet", 0) => lists::view(run, map, View::Keys),
        ("values", 0) => lists::view(run, map, View::Values),
        ("entrySet", 0) => {
            let entry = |(key, it): (Value, Element)| Element {
                value: Value::native(Entry([key, it.value.clone()])),
                ..it
            };
            let entries = run.pairs(map).into_iter().map(entry).collect();
            run.list_of(entries)
        }
        ("forEach", 1) => {
            let pairs = lists::view(run, map, View::Pairs);
            let pairs = run.elements(&pairs);
            run.for_each(&pairs, &mut |run, pair| {
                let given = [0, 1].map(|at| run.element_at(&pair, at));
                run.call(&key, &Arguments::new(given, site))
            });
            Value::Undefined
        }
        ("clear", 0) if let Value::Object(id) = map => {
            run.thin_out(*id, &Value::Null);
            Value::Undefined
        }
        _ => return None,
    })
}

impl Native for Entry {
    fn call(&self, _: &mut Interpreter<'_>, method: Option<&str>, _: &Arguments) -> Option<Value> {
        Some(self.0[["getKey", "getValue"].iter().position(|it| Some(*it) == method)?].clone())
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("key".into(), self.0[0].clone()), ("value".into(), self.0[1].clone())]
    }
}

impl Native for ListIterator {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        _: &Arguments,
    ) -> Option<Value> {
        Some(match (method?, self.taken.get()) {
            ("hasNext", 0) => {
                let is_empty = super::is_empty(run, &self.list);
                (!run.truth(&is_empty)).into()
            }
            ("hasNext", _) => run.undecided(std::slice::from_ref(&self.list)).into(),
            ("next", taken) => {
                self.taken.set(taken + 1);
                let position = if taken == 0 { Value::number(0.0) } else { run.unknown() };
                run.access(&self.list, &position, Lookup::Plain, Site::default())
            }
            _ => return None,
        })
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("list".into(), self.list.clone())]
    }
}

impl Native for Builder {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        match (method?, &self.glue[..]) {
            ("build" | "buildOrThrow", _) => Some(self.collection.clone()),
            ("toString", [between, around @ ..]) => {
                let joined = lists::joined(run, &self.collection, between, arguments.site);
                let parts: Vec<_> = around
                    .first()
                    .cloned()
                    .into_iter()
                    .chain([joined])
                    .chain(around.get(1).cloned())
                    .collect();
                Some(run.concatenated(&parts, arguments.site))
            }
            ("length", _) => Some(run.computed(std::slice::from_ref(&self.collection))),
            (name, _) => {
                run.call_named(&self.collection, name, arguments);
                Some(Value::native(self.clone()))
            }
        }
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("collection".into(), self.collection.clone())]
    }
}
