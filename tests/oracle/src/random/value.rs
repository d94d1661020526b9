//! Random attribute values.

use serde_json::{Value as Json, json};

use super::Dice;

pub const TYPES: [&str; 10] = ["S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS", "BS"];
pub const MEMBERS: [&str; 3] = ["x", "y", "z"];

/// The attributes that are in no key, each with the type that it usually has.
pub const PLAIN: [(&str, &str); 9] = [
    ("title", "S"),
    ("status", "S"),
    ("score", "N"),
    ("bin", "B"),
    ("flag", "BOOL"),
    ("seq", "L"),
    ("doc", "M"),
    ("tags", "SS"),
    ("marks", "NS"),
];

// The pools are in DynamoDB's order. The last two strings would sort the other way as UTF-16.
const STRINGS: [&str; 8] = ["B", "a", "a#1", "ab", "b", "é", "\u{ff5e}", "\u{1f600}"];
const NUMBERS: [&str; 12] = [
    "-9.9E+125",
    "-20.25",
    "-1",
    "0",
    "1E-130",
    "0.15",
    "1",
    "1.50",
    "2",
    "11",
    "1e2",
    "99999999999999999999999999999999999999",
];
const BINARIES: [&str; 6] = ["AA==", "AAE=", "fw==", "gA==", "/w==", "/wA="];
/// Only in DynamoDB's own spelling: see `set-member-spelling` among the known differences.
const SET_NUMBERS: [&str; 4] = ["-1", "0", "1.5", "11"];

fn pool(code: &str) -> &'static [&'static str] {
    match &code[..1] {
        "S" => &STRINGS,
        "N" => &NUMBERS,
        _ => &BINARIES,
    }
}

/// One of the first `variety` values of a scalar type.
pub fn scalar(dice: &Dice, code: &str, variety: usize) -> Json {
    let pool = pool(code);
    json!({code: dice.pick(&pool[..variety.min(pool.len())])})
}

/// Two values of a scalar type, the lower first.
pub fn bounds(dice: &Dice, code: &str) -> [Json; 2] {
    let mut positions = [(); 2].map(|()| dice.below(pool(code).len()));
    positions.sort_unstable();
    positions.map(|position| json!({code: pool(code)[position]}))
}

pub fn of_type(dice: &Dice, code: &str, depth: usize) -> Json {
    if depth == 0 && dice.slips() && dice.percent(30) {
        return unacceptable(dice);
    }
    let content = match code {
        "S" | "B" if dice.percent(4) => json!(""),
        "S" | "N" | "B" => json!(dice.pick(pool(code))),
        "BOOL" => json!(dice.percent(50)),
        "NULL" => json!(true),
        "L" => (0..dice.below(4)).map(|_| any(dice, depth + 1)).collect(),
        "M" => MEMBERS
            .into_iter()
            .filter(|_| dice.percent(60))
            .map(|it| (it, any(dice, depth + 1)))
            .collect(),
        "NS" => json!(dice.distinct(3, &SET_NUMBERS)),
        _ => json!(dice.distinct(3, pool(code))),
    };
    json!({code: content})
}

pub fn any(dice: &Dice, depth: usize) -> Json {
    of_type(dice, dice.pick(if depth < 3 { &TYPES } else { &TYPES[..5] }), depth)
}

/// Text that brings an item near the edge of some number of kilobytes.
pub fn padding(dice: &Dice, edges: &[usize]) -> Json {
    json!({"S": "x".repeat(dice.pick(edges) * 1024 - dice.below(160))})
}

fn unacceptable(dice: &Dice) -> Json {
    match dice.below(7) {
        0 => json!({"SS": []}),
        1 => json!({"NS": ["1", "1.0"]}),
        2 => json!({"N": "1E126"}),
        3 => json!({"N": "1".repeat(39)}),
        4 => json!({"N": "one"}),
        5 => json!({"S": "a", "N": "1"}),
        _ => json!({}),
    }
}
