//! Figures and lists, as messages spell them.

use std::fmt::Display;

use crate::engine::Access;
use crate::model::{Input, Measurement, Table};
use crate::proof::Proof;

const MAX_LISTED: usize = 20;
const OLD_DAYS: f64 = 90.0;

/// A figure with thousands separators, and decimals only where it is small.
pub fn figure(value: f64) -> String {
    if value < 100.0 {
        let decimals =
            if value > 0.0 { (2.0 - value.log10().floor()).clamp(1.0, 9.0) as usize } else { 1 };
        return format!("{value:.decimals$}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned();
    }
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn counted(count: f64, noun: &str) -> String {
    let ending = match noun {
        _ if figure(count) == "1" => "",
        "index" => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", figure(count))
}

/// What a request addresses: an index, or the table for `None`.
pub fn store(table: &Table, index: Option<&str>) -> String {
    match index {
        _ if table.is_stand_in => "its table".to_owned(),
        Some(name) => format!("index {name}"),
        None => format!("table {}", table.id),
    }
}

pub fn access(access: Access) -> &'static str {
    if access == Access::Write { "write" } else { "read" }
}

pub fn percent(share: f64) -> String {
    // What is short of the whole is not rounded up to it.
    let percent = if share < 1.0 { (share * 100.0).min(99.9) } else { share * 100.0 };
    format!("{}%", figure(if (1.0..99.0).contains(&percent) { percent.round() } else { percent }))
}

pub fn dollars(amount: f64) -> String {
    if amount < 100.0 { format!("${amount:.2}") } else { format!("${}", figure(amount)) }
}

pub fn bytes(bytes: f64) -> String {
    let units = ["bytes", "KB", "MB", "GB", "TB"];
    let power = (bytes.max(1.0).log2() as usize / 10).min(units.len() - 1);
    format!("{} {}", figure(bytes / 1024f64.powi(power as i32)), units[power])
}

pub fn days(days: f64) -> String {
    match days {
        ..90.0 => counted(days, "day"),
        ..730.0 => counted((days / 365.0 * 12.0).round(), "month"),
        _ => counted((days / 36.5).round() / 10.0, "year"),
    }
}

pub fn measurement(proof: &Proof) -> String {
    let after = if proof.is_fixed() {
        format!("{} with the fix", figure(proof.after()))
    } else {
        "and no fix worked".to_owned()
    };
    format!("{}: {} now, {after}", proof.measure(), figure(proof.before()))
}

pub fn is_old(measurement: &Measurement, input: &Input) -> bool {
    measurement.age_in_days(input) > OLD_DAYS
}

/// As in "measured from an export of 2026-11-06". An old one says its age too.
pub fn provenance(measurement: &Measurement, input: &Input) -> String {
    let age = is_old(measurement, input)
        .then(|| format!(", {} ago", days(measurement.age_in_days(input))));
    format!("measured from {} of {}{}", input.kind.noun(), input.date, age.unwrap_or_default())
}

/// Names in backticks, as in "`a`, `b` and `c`".
pub fn names(names: impl IntoIterator<Item = impl Display>) -> String {
    list(names.into_iter().map(|name| format!("`{name}`")))
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MAX_LISTED {
        let rest = items.split_off(MAX_LISTED).len();
        items.push(format!("{rest} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_and_group_thousands() {
        let spelt = [0.0, 0.0125, 0.5, 12.34, 99.99, 1600.4, 12_850_000.0].map(figure);
        assert_eq!(spelt, ["0", "0.0125", "0.5", "12.3", "100", "1,600", "12,850,000"]);
        assert_eq!([bytes(4096.0), bytes(10.0 * 1024f64.powi(3))], ["4 KB", "10 GB"]);
    }
}
