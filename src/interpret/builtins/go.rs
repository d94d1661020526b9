//! Go's built-ins and standard library. A function with several results gives a list of them.

use super::typed::{self, TextBuilder};
use super::{lists, texts, time};
use crate::interpret::{Arguments, Facts, Interpreter, Kind, Library, Meaning, Value};

/// The functions of these only look at their arguments.
const PURE_PACKAGES: [&str; 10] = [
    "strings",
    "strconv",
    "math",
    "errors",
    "time",
    "unicode",
    "net/url",
    "encoding/base64",
    "encoding/hex",
    "reflect",
];
const NANOSECONDS: f64 = 1e9;

pub(super) struct Go;

/// A result, with an error that is not known.
fn fallible(run: &mut Interpreter<'_>, value: Value, operand: Value) -> Value {
    let error = run.computed(&[operand]);
    run.list([value, error])
}

impl Library for Go {
    fn value(&self, _: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        let unit = name.strip_prefix("time.")?;
        let (_, seconds) = time::UNITS[..4].iter().find(|(it, _)| it.eq_ignore_ascii_case(unit))?;
        Some(Value::number(seconds * NANOSECONDS))
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let (first, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
        let name = name.strip_prefix("golang.org/x/exp/").unwrap_or(name);
        Some(match name {
            "len" => run.length(&first),
            "delete" => {
                run.store(&first, &second, Value::Absent, site);
                Value::Undefined
            }
            "panic" | "os.Exit" => {
                run.escape(&first);
                run.throw();
                Value::Undefined
            }
            "string" if typed::is_text(&first) => first,
            "string" => run.derived(&first, "text", Facts::of(Kind::Text)),
            "int" | "int32" | "int64" | "uint" | "uint32" | "uint64" | "time.Duration" => {
                super::rounded(run, &first, f64::trunc, Kind::Number)
            }
            "float64" | "float32" if first.as_number().is_some() => {
                super::rounded(run, &first, |it| it, Kind::Float)
            }
            "float64" | "float32" | "any" => first,
            "min" | "max" | "cap" => {
                run.computed_as(&arguments.positional, Facts::of(Kind::Number))
            }
            "os.Getenv" => super::setting_or_default(run, arguments),
            "os.LookupEnv" => {
                let setting = super::setting_or_default(run, arguments);
                let is_set = !run.is_nothing(&setting);
                run.list([setting, is_set.into()])
            }
            "fmt.Sprintf" => typed::formatted(run, arguments),
            "fmt.Fprintf" if let Some(builder) = first.as_native::<TextBuilder>() => {
                let more = typed::formatted(run, &arguments.skipping(1));
                builder.add(run, more, site);
                run.unknown()
            }
            "fmt.Sprint" if arguments.positional.len() == 1 => run.concatenated(&[first], site),
            "strconv.Itoa" => run.concatenated(&[first], site),
            "strconv.FormatInt" | "strconv.FormatUint" if second.as_number() == Some(10.0) => {
                run.concatenated(&[first], site)
            }
            "strconv.Atoi" | "strconv.ParseInt" | "strconv.ParseFloat" => {
                let number = super::rounded(run, &first, |it| it, Kind::Number);
                fallible(run, number, first)
            }
            "fmt.Print" | "fmt.Println" | "fmt.Printf" | "print" | "println" => run.unknown(),
            "fmt.Errorf"
            | "errors.New"
            | "github.com/pkg/errors.New"
            | "github.com/pkg/errors.Errorf" => {
                // It is known not to be nil. What its message quotes is not being used.
                run.computed_as(&[], Facts::of(Kind::Text))
            }
            "github.com/pkg/errors.Wrap"
            | "github.com/pkg/errors.Wrapf"
            | "github.com/pkg/errors.WithStack" => first,
            "errors.Is" | "errors.As" => {
                let parts = [!run.is_nothing(&first), run.undecided(std::slice::from_ref(&first))];
                run.all(parts).into()
            }
            "encoding/json.Unmarshal" => {
                let class = run.declared_class(&second);
                let parsed = typed::parsed_as(run, &first, class.as_ref());
                run.fill(&second, &parsed);
                run.note_escaped(&first);
                run.unknown()
            }
            "encoding/json.Marshal" | "encoding/json.MarshalIndent" => {
                let text = run.computed_as(&[first], Facts::of(Kind::Text));
                run.list([text, Value::Null])
            }
            "math/rand.Intn" | "math/rand/v2.IntN" => run.computed_as(&[], Facts::of(Kind::Number)),
            "time.Now" => time::time(run, Kind::Any, time::NOW),
            "time.Unix" | "time.UnixMilli" => typed::later(run, time::meaning(&first), Some(0.0)),
            "github.com/google/uuid.New"
            | "github.com/google/uuid.NewString"
            | "github.com/satori/go.uuid.NewV4" => super::new_id(run, Meaning::RandomId),
            "github.com/segmentio/ksuid.New"
            | "github.com/oklog/ulid/v2.Make"
            | "github.com/rs/xid.New" => super::new_id(run, Meaning::RisingId),
            "path.Join" | "path/filepath.Join" => {
                texts::path_joined(run, &arguments.positional, site)
            }
            _ => {
                let (package, function) = name.rsplit_once('.')?;
                let known = match package {
                    "strings" | "bytes" => of_strings(run, function, arguments),
                    "slices" | "maps" | "sort" => of_collections(run, function, arguments),
                    _ => typed::logged(run, package, function),
                };
                let has_function = arguments.values().any(|it| matches!(it, Value::Function(_)));
                let is_pure = PURE_PACKAGES.contains(&package) && !has_function;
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
        if let (Some(count), "Seconds") = (receiver.as_number(), name) {
            return Some(Value::number(count / NANOSECONDS));
        }
        let (hole, meaning) = (receiver.as_hole()?, time::meaning(receiver));
        Some(match (name, &arguments.positional[..], meaning) {
            ("Unix", [], _) => typed::counted(run, receiver, 1.0),
            ("UnixMilli", [], _) => typed::counted(run, receiver, 1e3),
            ("UnixMicro", [], _) => typed::counted(run, receiver, 1e6),
            ("UnixNano", [], _) => typed::counted(run, receiver, NANOSECONDS),
            ("String", [], Meaning::RandomId | Meaning::RisingId) => receiver.clone(),
            ("UTC" | "Local" | "In", _, Meaning::Instant { .. }) => receiver.clone(),
            ("Add", [by], Meaning::Instant { .. }) => {
                typed::later(run, meaning, by.as_number().map(|it| it / NANOSECONDS))
            }
            ("AddDate", parts, Meaning::Instant { .. }) => {
                let days = parts
                    .iter()
                    .zip([365.0, 30.0, 1.0])
                    .map(|(it, days)| Some(it.as_number()? * days));
                typed::later(run, meaning, days.sum::<Option<f64>>().map(|it| it * 86_400.0))
            }
            ("Format", [layout], Meaning::Instant { offset }) => {
                let is_day =
                    layout.as_str().is_some_and(|it| it.contains("2006") && !it.contains("04"))
                        || layout.as_hole().is_some_and(|it| it.name == "DateOnly");
                time::time(run, Kind::Text, if is_day { Meaning::Day { offset } } else { meaning })
            }
            ("Before" | "After" | "Sub" | "Equal", [other], _) => {
                run.computed(&[receiver.clone(), other.clone()])
            }
            ("Error" | "IsZero", [], _) => run.computed(std::slice::from_ref(receiver)),
            ("Do", [once @ Value::Function(_)], _)
                if hole.name.to_ascii_lowercase().contains("once") =>
            {
                run.call(once, &Arguments::new([], arguments.site))
            }
            _ => return typed::logged(run, &hole.name, name),
        })
    }
}

fn of_strings(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let (text, second, site) = (arguments.nth(0), arguments.nth(1), arguments.site);
    Some(match name {
        "Builder" | "Buffer" => TextBuilder::starting(run, Value::text("")),
        "Join" => lists::joined(run, &text, &second, site),
        "ToLower" | "ToUpper" => texts::recased(run, &text, name == "ToUpper", site),
        "TrimSpace" | "Trim" | "TrimLeft" | "TrimRight" => {
            texts::trimmed(run, &text, &second, [name != "TrimRight", name != "TrimLeft"], site)
        }
        "TrimPrefix" | "TrimSuffix" if let Some(end) = second.as_str() => {
            texts::of_literal(run, &text, &format!("{name}{end}"), &|_, text| {
                let rest = if name == "TrimPrefix" {
                    text.strip_prefix(end)
                } else {
                    text.strip_suffix(end)
                };
                Some(Value::Text(rest.unwrap_or(text).into(), site))
            })
        }
        "Split" => texts::split(run, &text, &second, site),
        "ReplaceAll" => texts::replaced(run, &text, [&second, &arguments.nth(2)], usize::MAX, site),
        "HasPrefix" | "HasSuffix" => texts::has_end(run, &text, &second, name == "HasPrefix"),
        _ => return None,
    })
}

fn of_collections(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, second) = (arguments.nth(0), arguments.nth(1));
    Some(match name {
        "Clone" if first.leaves().any(|it| run.is_map(it)) => run.merged(&[first]),
        "Clone" | "Collect" => lists::copy(run, &first),
        "Copy" => {
            run.update(&first, &[second]);
            Value::Undefined
        }
        "Contains" => run.contains(&first, &second).into(),
        "Chunk" => lists::chunks(run, &first, &second),
        "Strings" | "Sort" if run.is_list(&first) => {
            let elements = lists::sorted(run, &first, &Value::Null, arguments.site);
            lists::replace(run, &first, elements);
            Value::Undefined
        }
        _ => return None,
    })
}
