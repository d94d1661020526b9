//! `java.time` and `Date`.

use super::super::{time, typed};
use crate::interpret::{Arguments, Interpreter, Kind, Meaning, Native, Value};

/// In seconds, if that is known.
struct Duration(Option<f64>);

/// The seconds in the unit that a name such as `DAYS` or `Millis` gives.
fn unit(name: &str) -> Option<f64> {
    let name = name.to_ascii_lowercase();
    let name = if name == "millis" { "millisecond" } else { name.trim_end_matches('s') };
    time::UNITS.iter().find(|(known, _)| *known == name).map(|(_, seconds)| *seconds)
}

/// The seconds in a duration, or in a count and its unit.
fn seconds(suffix: &str, arguments: &Arguments) -> Option<f64> {
    match &arguments.positional[..] {
        [only] if suffix.is_empty() => only.as_native::<Duration>()?.0,
        [count] => Some(count.as_number()? * unit(suffix)?),
        [count, of] => Some(count.as_number()? * unit(&of.as_hole()?.name)?),
        _ => None,
    }
}

pub(super) fn make(run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.nth(0);
    Some(match name {
        "Instant.now" | "ZonedDateTime.now" | "OffsetDateTime.now" | "LocalDateTime.now" => {
            time::time(run, Kind::Any, time::NOW)
        }
        "Date" if arguments.positional.is_empty() => time::time(run, Kind::Any, time::NOW),
        "LocalDate.now" => time::time(run, Kind::Any, Meaning::Day { offset: Some(0.0) }),
        "System.currentTimeMillis" => time::clock(run, Kind::Number, 1e3, Some(0.0)),
        "Date" | "Date.from" | "Instant.ofEpochMilli" | "Instant.ofEpochSecond"
            if time::meaning(&first) != Meaning::Plain =>
        {
            typed::later(run, time::meaning(&first), Some(0.0))
        }
        _ if let Some(suffix) = name.strip_prefix("Duration.of") => {
            Value::native(Duration(seconds(suffix, arguments)))
        }
        _ => {
            let (from, to) = name.strip_prefix("TimeUnit.")?.split_once(".to")?;
            let factor = Value::Number(crate::syntax::Number {
                value: unit(from)? / unit(to)?,
                is_float: true,
            });
            let product =
                run.binary(crate::syntax::Binary::Multiply, &first, &factor, arguments.site);
            super::super::rounded(run, &product, f64::trunc, Kind::Number)
        }
    })
}

pub(super) fn method(
    run: &mut Interpreter<'_>,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let meaning = time::meaning(receiver);
    let is_clock = receiver.as_hole()?.name.to_ascii_lowercase().ends_with("clock");
    Some(match (name, meaning) {
        ("getEpochSecond" | "toEpochSecond", _) => typed::counted(run, receiver, 1.0),
        ("toEpochMilli", _) | ("getTime", Meaning::Instant { .. }) => {
            typed::counted(run, receiver, 1e3)
        }
        ("instant", _) if is_clock => time::time(run, Kind::Any, time::NOW),
        ("millis", _) if is_clock => time::clock(run, Kind::Number, 1e3, Some(0.0)),
        ("toString", Meaning::RandomId | Meaning::RisingId) => receiver.clone(),
        ("isBefore" | "isAfter", _) => run.computed(&[receiver.clone(), arguments.nth(0)]),
        (_, Meaning::Instant { .. } | Meaning::Day { .. }) => match name {
            "toInstant" | "atZone" | "atOffset" => receiver.clone(),
            "toString" => time::time(run, Kind::Text, meaning),
            _ if let Some(suffix) = name.strip_prefix("plus") => {
                typed::later(run, meaning, seconds(suffix, arguments))
            }
            _ => typed::later(
                run,
                meaning,
                seconds(name.strip_prefix("minus")?, arguments).map(|it| -it),
            ),
        },
        _ => return None,
    })
}

impl Native for Duration {
    fn call(&self, _: &mut Interpreter<'_>, method: Option<&str>, _: &Arguments) -> Option<Value> {
        let wanted = method?.strip_prefix("to").or(method?.strip_prefix("get"))?;
        Some(Value::number((self.0? / unit(wanted)?).trunc()))
    }

    fn parts(&self) -> Vec<(crate::source::Text, Value)> {
        vec![("seconds".into(), self.0.map(Value::number).unwrap_or_default())]
    }
}
