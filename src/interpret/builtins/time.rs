//! Clocks and dates, so that a value is known to be a time, and in which unit.

use crate::interpret::{
    Arguments, Facts, Hole, Interpreter, Kind, Library, Meaning, Native, Value,
};
use crate::syntax::Binary;

pub(super) const UNITS: [(&str, f64); 8] = [
    ("millisecond", 0.001),
    ("second", 1.0),
    ("minute", 60.0),
    ("hour", 3600.0),
    ("day", 86_400.0),
    ("week", 604_800.0),
    ("month", 2_592_000.0),
    ("year", 31_536_000.0),
];
pub(super) const NOW: Meaning = Meaning::Instant { offset: Some(0.0) };

pub(super) struct JavaScript;
pub(super) struct Python;

/// Python's `timedelta`, in seconds if that is known.
struct Duration(Option<f64>);

pub(super) fn time(run: &mut Interpreter<'_>, kind: Kind, meaning: Meaning) -> Value {
    let name = if matches!(meaning, Meaning::Day { .. }) { "today" } else { "now" };
    Hole { name: name.into(), facts: Facts::meaning(kind, meaning), ..run.computed_hole(&[]) }
        .into()
}

pub(super) fn clock(
    run: &mut Interpreter<'_>,
    kind: Kind,
    ticks_per_second: f64,
    offset: Option<f64>,
) -> Value {
    time(run, kind, Meaning::Clock { ticks_per_second, offset })
}

pub(super) fn meaning(value: &Value) -> Meaning {
    value.as_hole().map(|it| it.facts.meaning).unwrap_or_default()
}

/// The day that some characters of an ISO 8601 text spell, if they are its first ten.
pub(super) fn as_day(
    run: &mut Interpreter<'_>,
    text: &Value,
    [start, end]: [&Value; 2],
) -> Option<Value> {
    let is_day = start.as_number().unwrap_or(0.0) == 0.0 && end.as_number() == Some(10.0);
    let Meaning::Instant { offset } = meaning(text) else { return None };
    is_day.then(|| time(run, Kind::Text, Meaning::Day { offset }))
}

fn split_at_time(
    run: &mut Interpreter<'_>,
    separator: &Value,
    offset: Option<f64>,
) -> Option<Value> {
    let parts = (separator.as_str() == Some("T"))
        .then(|| [time(run, Kind::Text, Meaning::Day { offset }), run.unknown()])?;
    Some(run.list(parts))
}

fn formatted(run: &mut Interpreter<'_>, format: &Value, offset: Option<f64>) -> Value {
    let is_day =
        format.as_str().is_some_and(|it| !it.contains(['H', 'T', 's', 'S', 'X', 'h', 'c']));
    time(
        run,
        Kind::Text,
        if is_day { Meaning::Day { offset } } else { Meaning::Instant { offset } },
    )
}

impl Library for JavaScript {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let given = match (name, &arguments.positional[..]) {
            ("Date.now", _) => return Some(clock(run, Kind::Number, 1000.0, Some(0.0))),
            ("Date" | "moment" | "moment.utc" | "dayjs" | "dayjs.utc", []) => NOW,
            ("Date" | "moment" | "dayjs", [only]) => meaning(only),
            _ => return None,
        };
        Some(match given {
            Meaning::Instant { offset } | Meaning::Clock { offset, .. } => {
                time(run, Kind::Any, Meaning::Instant { offset })
            }
            _ => run.computed(&arguments.positional),
        })
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let Meaning::Instant { offset } = meaning(receiver) else {
            // Only a date has these, so they give a time even where the date is not known.
            let facts = match name {
                "getTime" => Facts::meaning(
                    Kind::Number,
                    Meaning::Clock { ticks_per_second: 1000.0, offset: None },
                ),
                "toISOString" => Facts::of(Kind::Text),
                _ => return None,
            };
            return receiver.as_hole().map(|_| run.derived(receiver, name, facts));
        };
        // A date can be moved in place, after which it is no longer known how far ahead it is.
        let offset = offset.filter(|_| run.member_if_stored(receiver, "moved").is_none());
        Some(match name {
            "getTime" | "valueOf" => clock(run, Kind::Number, 1000.0, offset),
            "unix" => clock(run, Kind::Number, 1.0, offset),
            "toISOString" | "toJSON" => time(run, Kind::Text, Meaning::Instant { offset }),
            "toDateString" => time(run, Kind::Text, Meaning::Day { offset }),
            "utc" | "toDate" | "clone" => receiver.clone(),
            "format" => formatted(run, &arguments.nth(0), offset),
            "split" => split_at_time(run, &arguments.nth(0), offset)?,
            "add" | "subtract" => {
                let unit = UNITS.iter().find(|(unit, _)| {
                    arguments.nth(1).as_str().is_some_and(|it| it.trim_end_matches('s') == *unit)
                });
                let seconds =
                    arguments.nth(0).as_number().zip(unit).map(|(count, (_, each))| count * each);
                let offset = offset
                    .zip(seconds)
                    .map(|(it, by)| if name == "add" { it + by } else { it - by });
                time(run, Kind::Any, Meaning::Instant { offset })
            }
            _ if name.starts_with("set") => {
                run.store(receiver, &Value::text("moved"), Value::Bool(true), arguments.site);
                clock(run, Kind::Number, 1000.0, None)
            }
            _ => return None,
        })
    }
}

impl Library for Python {
    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        Some(match name {
            "time.time" => clock(run, Kind::Float, 1.0, Some(0.0)),
            "time.time_ns" => clock(run, Kind::Number, 1e9, Some(0.0)),
            "datetime.datetime.now" | "datetime.datetime.utcnow" | "datetime.datetime.today" => {
                time(run, Kind::Any, NOW)
            }
            "datetime.date.today" => time(run, Kind::Any, Meaning::Day { offset: Some(0.0) }),
            "datetime.timedelta" => {
                let mut part = |(unit, each): &(&str, f64)| {
                    let position =
                        ["day", "second"].iter().position(|it| it == unit).unwrap_or(usize::MAX);
                    let count = arguments.get(run, position, &format!("{unit}s"));
                    if count.is_nothing() { Some(0.0) } else { Some(count.as_number()? * each) }
                };
                Value::native(Duration(UNITS.iter().map(&mut part).sum()))
            }
            _ => return None,
        })
    }

    fn method(
        &self,
        run: &mut Interpreter<'_>,
        receiver: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        Some(match (meaning(receiver), name) {
            (Meaning::Instant { offset }, "timestamp") => clock(run, Kind::Float, 1.0, offset),
            (Meaning::Instant { offset }, "strftime") => formatted(run, &arguments.nth(0), offset),
            (Meaning::Instant { offset }, "date") => time(run, Kind::Any, Meaning::Day { offset }),
            (Meaning::Instant { offset }, "split") => {
                split_at_time(run, &arguments.nth(0), offset)?
            }
            (Meaning::Instant { .. } | Meaning::Day { .. }, "astimezone" | "replace") => {
                receiver.clone()
            }
            (own @ (Meaning::Instant { .. } | Meaning::Day { .. }), "isoformat" | "strftime") => {
                time(run, Kind::Text, own)
            }
            _ => return None,
        })
    }
}

impl Native for Duration {
    fn call(&self, _: &mut Interpreter<'_>, method: Option<&str>, _: &Arguments) -> Option<Value> {
        let value = self.0.filter(|_| method == Some("total_seconds"))?;
        Some(Value::Number(crate::syntax::Number { value, is_float: true }))
    }

    fn operate(
        &self,
        run: &mut Interpreter<'_>,
        operator: Option<Binary>,
        operands: &[Value],
    ) -> Option<Value> {
        let sign = match operator? {
            Binary::Add => 1.0,
            Binary::Subtract => -1.0,
            _ => return None,
        };
        let meaning = match operands.iter().map(meaning).find(|it| *it != Meaning::Plain)? {
            Meaning::Instant { offset } => {
                Meaning::Instant { offset: offset.zip(self.0).map(|(it, by)| it + sign * by) }
            }
            Meaning::Day { offset } => {
                Meaning::Day { offset: offset.zip(self.0).map(|(it, by)| it + sign * by) }
            }
            other => other,
        };
        Some(time(run, Kind::Any, meaning))
    }
}
