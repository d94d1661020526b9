//! The times in an item: when it was created, and when it expires.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::Offset;

use super::json::Weighed;
use super::outline::Form;
use crate::engine::MAX_EXPIRY_AGE_SECONDS;
use crate::model::AttributeKind;

/// As seconds this is 30,000 years ahead, and as milliseconds it is 2001.
const FIRST_MILLISECONDS: f64 = 1e12;

/// What DynamoDB makes of a value of the TTL attribute.
pub(super) enum Expiry {
    At(i64),
    Milliseconds,
    Text,
    TooOld,
    /// A value such as 0 or null, by which applications say "never".
    Never,
}

/// How surely an attribute's name says that it is the time of the item's first write; 0 if not at all.
pub(super) fn creation_rank(name: &str) -> u8 {
    const EVENTS: [&str; 14] = [
        "timestamp",
        "ts",
        "time",
        "datetime",
        "eventtime",
        "eventtimestamp",
        "receivedat",
        "recordedat",
        "sentat",
        "placedat",
        "occurredat",
        "loggedat",
        "postedat",
        "orderedat",
    ];
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let starts = ["creat", "insert", "datecreated", "timecreated"];
    if starts.iter().any(|it| name.starts_with(it))
        && !name.contains("by")
        && !name.contains("creator")
    {
        2
    } else {
        u8::from(EVENTS.contains(&name.as_str()))
    }
}

/// Seconds since 1970, from ISO 8601 or from a count of seconds, milliseconds or finer.
pub(super) fn second_of(value: &Weighed<'_>) -> Option<i64> {
    match value.kind? {
        AttributeKind::String => second_in(value.text.raw),
        AttributeKind::Number => {
            let count = number(value)?;
            let seconds = [1.0, 1e3, 1e6, 1e9].map(|ticks| count / ticks);
            seconds.into_iter().find(|it| (1e9..4e9).contains(it)).map(|it| it as i64)
        }
        _ => None,
    }
}

/// The timestamp that some text starts with. One with no offset is taken as UTC.
pub(super) fn second_in(text: &[u8]) -> Option<i64> {
    static PARSER: DateTimeParser = DateTimeParser::new();
    let text = text.split(|it| b"#|".contains(it)).next()?;
    let civil = || Offset::UTC.to_timestamp(PARSER.parse_datetime(text).ok()?).ok();
    let time = (Form::of(text) == Form::Timestamp)
        .then(|| PARSER.parse_timestamp(text).ok().or_else(civil));
    Some(time??.as_second())
}

pub(super) fn expiry(value: &Weighed<'_>, now: i64) -> Expiry {
    match (value.kind, number(value)) {
        (Some(AttributeKind::String), _)
            if value.text.raw.iter().any(|it| (b'1'..=b'9').contains(it)) =>
        {
            Expiry::Text
        }
        (Some(AttributeKind::Number), Some(count)) => match count {
            ..60.0 => Expiry::Never,
            _ if value.text.raw.iter().all(|it| *it == b'9') => Expiry::Never,
            // The largest integers of JavaScript and of 64 bits also stand for "never".
            9e15..1e16 | 9e18.. => Expiry::Never,
            FIRST_MILLISECONDS.. => Expiry::Milliseconds,
            _ if count < now as f64 - MAX_EXPIRY_AGE_SECONDS as f64 => Expiry::TooOld,
            4e9.. => Expiry::Never,
            _ => Expiry::At(count as i64),
        },
        _ => Expiry::Never,
    }
}

fn number(value: &Weighed<'_>) -> Option<f64> {
    str::from_utf8(value.text.raw).ok()?.parse().ok()
}
