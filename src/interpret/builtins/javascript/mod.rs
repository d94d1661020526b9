//! JavaScript's and Node's global functions.

mod methods;
mod objects;

pub(super) use self::methods::Methods;
use self::objects::{Map, Pattern, Resolve};
use crate::interpret::builtins::lists::{self, View};
use crate::interpret::builtins::{self, Environment, texts};
use crate::interpret::{
    Arguments, Count, Element, Facts, Interpreter, Kind, Library, Meaning, Value,
};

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
            "Number" | "parseFloat" => builtins::rounded(run, &first, |it| it, Kind::Number),
            "parseInt" | "Math.trunc" => builtins::rounded(run, &first, f64::trunc, Kind::Number),
            "Math.floor" => builtins::rounded(run, &first, f64::floor, Kind::Number),
            "Math.ceil" => builtins::rounded(run, &first, f64::ceil, Kind::Number),
            "Math.round" => builtins::rounded(run, &first, |it| (it + 0.5).floor(), Kind::Number),
            "Math.random" => run.computed_as(&[], Facts::of(Kind::Number)),
            "JSON.parse" => builtins::parsed(run, &first),
            "JSON.stringify" => run.computed_as(&[first], Facts::of(Kind::Text)),
            "structuredClone" | "lodash.cloneDeep" | "lodash/cloneDeep" => {
                builtins::deep_copy(run, &first, 8)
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
            _ if RANDOM_IDS.contains(&name) => builtins::new_id(run, Meaning::RandomId),
            _ if RISING_IDS.contains(&name) => builtins::new_id(run, Meaning::RisingId),
            _ => return None,
        })
    }
}
