//! Python's built-in functions and standard library.

mod formatting;
mod methods;

use self::formatting::{formatted, percent_formatted};
pub(super) use self::methods::Methods;
use crate::interpret::builtins::lists;
use crate::interpret::builtins::{self, Environment, texts, time};
use crate::interpret::{
    Arguments, Count, Element, Facts, Interpreter, Kind, Library, Meaning, Value,
};
use crate::syntax::Binary;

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
            "os.getenv" => builtins::setting_or_default(run, arguments),
            "len" => run.length(&first),
            "bool" => run.truth(&first).into(),
            "str" => run.concatenated(&[first], site),
            "format" => formatted(run, &first, second.as_str()?, site),
            "int" | "math.trunc" => builtins::rounded(run, &first, f64::trunc, Kind::Number),
            "math.floor" => builtins::rounded(run, &first, f64::floor, Kind::Number),
            "math.ceil" => builtins::rounded(run, &first, f64::ceil, Kind::Number),
            "round" if second.is_nothing() => {
                builtins::rounded(run, &first, f64::round_ties_even, Kind::Number)
            }
            "float" => builtins::rounded(run, &first, |it| it, Kind::Float),
            "decimal.Decimal" => builtins::rounded(run, &first, |it| it, Kind::Number),
            "random.randint" | "random.randrange" => run.computed_as(&[], Facts::of(Kind::Number)),
            "uuid.uuid4" | "uuid.uuid1" => builtins::new_id(run, Meaning::RandomId),
            "uuid.uuid7" | "ulid.new" | "ulid.ULID" | "ksuid.Ksuid" => {
                builtins::new_id(run, Meaning::RisingId)
            }
            "json.loads" => builtins::parsed(run, &first),
            "json.dumps" => run.computed_as(&[first], Facts::of(Kind::Text)),
            "copy.deepcopy" => builtins::deep_copy(run, &first, 8),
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
            "functools.partial" => builtins::bound(run, first, arguments.skipping(1)),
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
                .is_some_and(|it| builtins::LOG_LEVELS.contains(&it)) =>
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
