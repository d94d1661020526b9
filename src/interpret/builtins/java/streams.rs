//! Streams and their collectors.

use super::super::lists;
use super::Optional;
use crate::interpret::{Arguments, Interpreter, Native, Site, Value};
use crate::source::Text;

/// Functions are applied when the elements are needed, so that taking the first reads no other.
#[derive(Clone)]
struct Stream {
    source: Value,
    functions: Vec<(Value, Site)>,
}

enum Collector {
    List,
    Joining(Value),
    Map([Value; 2]),
}

pub(super) fn over(source: Value) -> Value {
    Value::native(Stream { source, functions: Vec::new() })
}

pub(super) fn make(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.nth(0);
    Some(match (name, arguments.positional.len()) {
        ("Stream.of", 1) if run.is_list(&first) => over(first),
        ("Stream.of" | "Stream.empty", _) => over(super::collections::listed(run, arguments)),
        ("Arrays.stream", 1) => over(first),
        ("Stream.concat", 2) => {
            let all = [run.elements(&first), run.elements(&arguments.nth(1))].concat();
            over(run.list_of(all))
        }
        ("Collectors.toList" | "Collectors.toSet" | "Collectors.toUnmodifiableList", 0) => {
            Value::native(Collector::List)
        }
        ("Collectors.joining", 0) => Value::native(Collector::Joining(Value::text(""))),
        ("Collectors.joining", 1) => Value::native(Collector::Joining(first)),
        ("Collectors.toMap", 2) => Value::native(Collector::Map([first, arguments.nth(1)])),
        _ => return None,
    })
}

impl Stream {
    fn list(&self, run: &mut Interpreter<'_>) -> Value {
        let apply = |list: Value, (function, site): &(Value, Site)| {
            lists::mapped(run, &list, function, *site)
        };
        self.functions.iter().fold(self.source.clone(), apply)
    }

    fn first(&self, run: &mut Interpreter<'_>) -> Value {
        let first = Value::native(Optional(run.element_at(&self.source, 0)));
        self.functions.iter().fold(first, |it, (function, site)| {
            run.call_named(&it, "map", &Arguments::new([function.clone()], *site))
        })
    }
}

impl Collector {
    fn collect(&self, run: &mut Interpreter<'_>, list: &Value, site: Site) -> Value {
        match self {
            Self::List => copied(run, list),
            Self::Joining(separator) => lists::joined(run, list, separator, site),
            Self::Map(functions) => {
                let elements = run.elements(list);
                let pairs = run.for_each(&elements, &mut |run, it| {
                    let pair = functions
                        .each_ref()
                        .map(|function| run.call(function, &Arguments::new([it.clone()], site)));
                    run.list(pair)
                });
                let pairs = run.list_of(pairs);
                lists::from_pairs(run, &pairs, site)
            }
        }
    }
}

/// An unknown list stays itself, so that it still shows which of its elements are read.
fn copied(run: &mut Interpreter<'_>, list: &Value) -> Value {
    if list.as_hole().is_some() { list.clone() } else { lists::copy(run, list) }
}

impl Native for Collector {}

impl Native for Stream {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (name, first, site) = (method?, arguments.nth(0), arguments.site);
        match name {
            "map" | "mapToInt" | "mapToLong" | "mapToDouble" | "mapToObj" => {
                let functions = self.functions.iter().cloned().chain([(first, site)]).collect();
                return Some(Value::native(Self { functions, ..self.clone() }));
            }
            "parallel" | "sequential" | "boxed" => return Some(Value::native(self.clone())),
            "findFirst" | "findAny" => return Some(self.first(run)),
            "limit" if first.as_number() == Some(1.0) => {
                let only = self.first(run);
                return Some(run.call_named(&only, "stream", &Arguments::new([], site)));
            }
            _ => {}
        }
        let list = self.list(run);
        Some(match name {
            "toList" | "toArray" => copied(run, &list),
            "collect" if let Some(collector) = first.as_native::<Collector>() => {
                collector.collect(run, &list, site)
            }
            "count" => run.length(&list),
            "sum" => {
                let terms = lists::copy(run, &list);
                run.note_summed(&terms);
                run.computed(&[terms])
            }
            "filter" => over(lists::filtered(run, &list, &first, true, site)),
            "limit" => over(run.slice(&list, &Value::number(0.0), &first)),
            "flatMap" => {
                let mut flat = Vec::new();
                for (_, outer) in lists::apply(run, &list, &first, site) {
                    let inner = outer
                        .value
                        .as_native::<Self>()
                        .map_or(outer.value.clone(), |it| it.list(run));
                    flat.push(crate::interpret::Element {
                        value: lists::copy(run, &inner),
                        ..outer
                    });
                }
                let nested = run.list_of(flat);
                over(lists::flattened(run, &nested))
            }
            "anyMatch" | "allMatch" | "noneMatch" => {
                let kept = lists::filtered(run, &list, &first, name != "allMatch", site);
                run.has_contents(&kept).is(name == "anyMatch").into()
            }
            "forEach" | "forEachOrdered" | "iterator" => {
                return super::collections::of_list(
                    run,
                    &list,
                    name.trim_end_matches("Ordered"),
                    arguments,
                );
            }
            _ => {
                let given = [list].into_iter().chain(arguments.values().cloned());
                run.call_unread(&Value::Undefined, &Arguments::new(given, site))
            }
        })
    }

    fn elements(&self, run: &mut Interpreter<'_>) -> Option<Value> {
        Some(self.list(run))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        let functions = self.functions.iter().map(|it| ("function".into(), it.0.clone()));
        functions.chain([("source".into(), self.source.clone())]).collect()
    }
}
