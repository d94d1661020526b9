//! The functions of the standard libraries that keys and requests are made with.

use std::rc::Rc;

use super::Machine;
use super::access::{extended, where_present};
use super::heap::Object;
use super::value::{Arguments, Hole, Piece, Site, Value, Words};
use crate::load::code::clients::Client;
use crate::model::AttributeKind;

/// Functions that give back their argument, for all that matters here.
const IDENTITIES: [&str; 33] = [
    "str",
    "int",
    "float",
    "String",
    "Number",
    "parseInt",
    "Decimal",
    "list",
    "tuple",
    "set",
    "Set",
    "sorted",
    "reversed",
    "iter",
    "asdict",
    "vars",
    "deepcopy",
    "structuredClone",
    "freeze",
    "resolve",
    "all",
    "promisify",
    "marshall",
    "unmarshall",
    "serialize",
    "deserialize",
    "toMapValues",
    "toDynamoDB",
    "toDynamoDBJson",
    "toMapValuesJson",
    "toJson",
    "toString",
    "toStringJson",
];
/// These give one value that holds another, which is used only if that value is.
const WRAPPERS: [&str; 2] = ["JSON.stringify", "json.dumps"];
const RISING_IDS: [&str; 4] = ["ulid", "ksuid", "v7", "uuid7"];
const RANDOM_IDS: [&str; 5] = ["uuid", "nanoid", "cuid", "autoid", "v4"];
const CLOCKS: [&str; 9] = [
    "Date",
    "Date.now",
    "moment",
    "dayjs",
    "time.time",
    "time.time_ns",
    "util.time.nowISO8601",
    "util.time.nowEpochSeconds",
    "util.time.nowEpochMilliSeconds",
];

impl Machine<'_> {
    pub(super) fn call_unknown(
        &mut self,
        callee: &Rc<Hole>,
        arguments: &Arguments,
        site: Site,
    ) -> Value {
        let Some(path) = &callee.library else {
            return self.opaque_call(&Value::Unknown(Rc::clone(callee)), arguments);
        };
        let known = self
            .call_library(path, arguments, site)
            .or_else(|| self.call_standard(path, arguments, site));
        known.unwrap_or_else(|| match self.opaque_call(&Value::Absent, arguments) {
            Value::Unknown(result) => {
                let service =
                    arguments.values().next().and_then(Value::literal).map_or("", |it| it);
                let library = Some(extended(path, "(", &format!("{service})")));
                Hole { library, ..made_by(path, arguments, Hole::clone(&result)) }.into()
            }
            wrapper => wrapper,
        })
    }

    fn call_standard(&mut self, path: &str, arguments: &Arguments, site: Site) -> Option<Value> {
        let (first, name) = (arguments.nth(0), path.rsplit('.').next()?);
        Some(match path {
            "os.getenv" => {
                let setting = self.setting(first.literal()?, site);
                self.or_else(&setting, &mut |_| arguments.nth(1))
            }
            "Object.assign" => {
                self.update(&first, &arguments.positional[1.min(arguments.positional.len())..]);
                first
            }
            "dict" | "copy.copy" => {
                let copy = self.keywords(arguments);
                self.update(&copy, &arguments.positional);
                copy
            }
            "Object.keys" | "Object.values" | "Object.entries" => self.view(&first, name),
            "Object.fromEntries" => {
                let object = self.object([]);
                self.for_each(&first, &mut |this, pair| {
                    let [key, value] = [0, 1].map(|at| {
                        this.access(&pair, &Value::Number(at.to_string().into()), site, false)
                    });
                    this.store(&object, &key, value);
                });
                object
            }
            "enumerate" => {
                let pairs: Vec<_> = self
                    .elements(&first)
                    .into_iter()
                    .map(|element| {
                        let position = self.unknown();
                        where_present(&element, &self.list([position, element.clone()]))
                    })
                    .collect();
                self.list(pairs)
            }
            "next" => {
                let elements = self.elements(&first);
                self.any_of(elements)
            }
            "getattr" => self.access(&first, &arguments.nth(1), site, false),
            "typing.cast" => arguments.nth(1),
            "Array.from" if arguments.positional.len() == 1 => first,
            "len" | "isinstance" | "Array.isArray" | "print" => self.unknown(),
            "Promise" => {
                let results = self.list([]);
                let settle =
                    Arguments::of([Client::Resolver(results.clone()).into(), self.unknown()]);
                self.call(&first, &settle, site);
                let results = self.elements(&results);
                self.any_of(results)
            }
            _ if WRAPPERS.contains(&path) => {
                // Each once, or a text that is made of itself would double every time.
                let mut seen = rustc_hash::FxHashSet::default();
                let holes = self
                    .contents([&first])
                    .iter()
                    .flat_map(Value::holes)
                    .filter(|it| !it.sources.is_empty() && seen.insert(it.id))
                    .map(|it| Piece::Hole(Rc::clone(it)))
                    .collect::<Vec<_>>();
                let pieces = [Piece::Hole(self.hole("").into()), Piece::Literal(" ".into())]
                    .into_iter()
                    .chain(holes)
                    .collect();
                Value::Text(Rc::new(Words { pieces, site, is_setting: false }))
            }
            _ if IDENTITIES.contains(&name)
                && !first.is_nothing()
                && !matches!(first, Value::Function(_))
                && !path.starts_with("path.") =>
            {
                first
            }
            _ => return None,
        })
    }

    /// A call's named arguments as an object.
    pub fn keywords(&mut self, arguments: &Arguments) -> Value {
        Value::Object(self.heap.add(Object {
            entries: arguments.named.iter().cloned().collect(),
            rest: arguments.rest.clone(),
            ..Object::default()
        }))
    }

    /// Copies the entries of some values into an object.
    pub fn update(&mut self, target: &Value, sources: &[Value]) {
        self.distribute(target, &mut |this, target| {
            if let Value::Object(id) = target {
                let mut object = this.heap.get(*id).clone();
                sources.iter().for_each(|it| this.merge_into(&mut object, it));
                *this.heap.edit(*id) = object;
            } else {
                this.release(sources.iter().chain([target]));
            }
            Value::Absent
        });
    }

    /// An object's `keys`, its `values`, or else both in pairs.
    pub(super) fn view(&mut self, object: &Value, which: &str) -> Value {
        let pairs = self.pairs(object).into_iter().map(|(key, value)| match which {
            "keys" => key,
            "values" => where_present(&key, &value),
            _ => where_present(&key, &self.list([key.clone(), value])),
        });
        let elements: Vec<_> = pairs.collect();
        self.list(elements)
    }
}

/// What a function's name says about its result.
fn made_by(path: &str, arguments: &Arguments, result: Hole) -> Hole {
    let lower = path.to_lowercase();
    let has = |words: &[&str]| {
        lower
            .split(['.', '(', '/'])
            .any(|part| words.iter().any(|it| part.ends_with(it) || part.starts_with(it)))
    };
    let is_now = (CLOCKS.contains(&path) && arguments.positional.is_empty())
        || ["datetime.now", "datetime.utcnow"].iter().any(|it| path.ends_with(it));
    let (kind, name) = match () {
        () if is_now => (Some(AttributeKind::Timestamp), "now"),
        () if path.ends_with("date.today") => (Some(AttributeKind::Date), "today"),
        () if has(&RISING_IDS) || has(&RANDOM_IDS) => (Some(AttributeKind::Id), ""),
        () => {
            return match arguments.positional.as_slice() {
                [Value::Unknown(only), ..] if path.starts_with("Math.") || path == "round" => {
                    Hole { kind: only.kind, name: only.name.clone(), ..result }
                }
                _ => result,
            };
        }
    };
    Hole { kind, name: name.into(), is_rising: has(&RISING_IDS), ..result }
}
