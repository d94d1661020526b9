//! Counts, sizes, rates, durations and shares, as people type them.

use crate::model::{DAY_SECONDS, Heat, YEAR_SECONDS};

const MAX_FIGURE: f64 = 1e15;
/// Forty times DynamoDB's item limit.
const MAX_SIZE_BYTES: f64 = 16.0 * 1024.0 * 1024.0;

#[derive(Debug, PartialEq)]
pub(super) struct Mistake {
    pub expected: &'static str,
    pub help: &'static str,
}

pub(super) fn count(text: &str) -> Result<f64, Mistake> {
    scaled_count(&text.to_lowercase()).ok_or(Mistake {
        expected: "a count",
        help: "write it as 1500, 1,500, 1.5k, 50M or 2B; a decimal point is a dot, and the most is 10^15",
    })
}

/// A count of at least one.
pub(super) fn positive_count(text: &str) -> Result<f64, Mistake> {
    Some(count(text)?)
        .filter(|it| *it >= 1.0)
        .ok_or(Mistake { expected: "a count of one or more", help: "write 1 or more" })
}

pub(super) fn size(text: &str) -> Result<usize, Mistake> {
    let text = text.to_lowercase();
    let bytes = number(&text).and_then(|(number, unit)| match unit {
        "" | "b" | "byte" | "bytes" => Some(number),
        "k" | "kb" | "kib" | "kilobyte" | "kilobytes" => Some(number * 1024.0),
        "mb" | "mib" | "megabyte" | "megabytes" => Some(number * 1024.0 * 1024.0),
        _ => None,
    });
    bytes.filter(|bytes| *bytes <= MAX_SIZE_BYTES).map(|bytes| bytes.round() as usize).ok_or(
        Mistake {
            expected: "a size",
            help: "write it as 300 for bytes, 6 KB or 1.5 MB, up to 16 MB",
        },
    )
}

/// Runs a second.
pub(super) fn rate(text: &str) -> Result<f64, Mistake> {
    let text = text.to_lowercase();
    let split = ["/", "per ", " a ", " an "].into_iter().find_map(|word| text.split_once(word));
    let per_second = match split.or_else(|| Some((text.strip_suffix("rps")?, "s"))) {
        Some((runs, unit)) => {
            scaled_count(runs).zip(seconds_in(unit.trim())).map(|(runs, seconds)| runs / seconds)
        }
        None => scaled_count(&text).filter(|runs| *runs == 0.0),
    };
    per_second.ok_or(Mistake {
        expected: "a rate",
        help: "say how often, as in 100/s, 1,500/min, 2k/h or 1M/day",
    })
}

/// Seconds.
pub(super) fn duration(text: &str) -> Result<f64, Mistake> {
    let text = text.to_lowercase();
    // A lone `m` could be minutes or months.
    let seconds = number(&text)
        .and_then(|(number, unit)| Some(number * seconds_in(unit).filter(|_| unit != "m")?));
    seconds.filter(|seconds| *seconds > 0.0 && *seconds <= 1000.0 * YEAR_SECONDS).ok_or(Mistake {
        expected: "a length of time",
        help: "write it as 12 hours, 90 days, 6 months or 3 years",
    })
}

pub(super) fn share(text: &str) -> Result<f64, Mistake> {
    let text = text.to_lowercase();
    let share = number(&text).and_then(|(number, unit)| match unit {
        "%" | "percent" => Some(number / 100.0),
        "" => Some(number),
        _ => None,
    });
    share.filter(|share| *share <= 1.0).ok_or(Mistake {
        expected: "a share",
        help: "write a percentage from 0% to 100%, as in 2.5%",
    })
}

pub(super) fn heat(text: &str) -> Result<Heat, Mistake> {
    if text.trim().eq_ignore_ascii_case("even") {
        Ok(Heat::Even)
    } else {
        share(text).map(Heat::Share)
    }
}

pub(super) fn time_format(text: &str) -> Result<crate::source::Text, Mistake> {
    let is_usable = text.len() <= 100
        && text.contains('%')
        && jiff::fmt::strtime::format(text, jiff::Timestamp::UNIX_EPOCH).is_ok();
    is_usable
        .then(|| text.into())
        .ok_or(Mistake { expected: "a strftime format", help: "write it as in \"%Y-%m-%d\"" })
}

fn scaled_count(text: &str) -> Option<f64> {
    let (number, unit) = number(text)?;
    let scale = match unit {
        "" => 1.0,
        "k" | "thousand" => 1e3,
        "m" | "million" => 1e6,
        "b" | "bn" | "billion" => 1e9,
        _ => return None,
    };
    Some(number * scale).filter(|count| *count <= MAX_FIGURE)
}

fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit {
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => DAY_SECONDS,
        "w" | "wk" | "week" | "weeks" => 7.0 * DAY_SECONDS,
        "mo" | "month" | "months" => YEAR_SECONDS / 12.0,
        "y" | "yr" | "yrs" | "year" | "years" => YEAR_SECONDS,
        _ => return None,
    })
}

/// The number that a text starts with, and what follows it.
fn number(text: &str) -> Option<(f64, &str)> {
    let is_separator =
        |letter: char| matches!(letter, ',' | '_' | '\'' | '’') || letter.is_whitespace();
    let text = text.trim();
    if let Some(plain) =
        text.parse().ok().filter(|it: &f64| text.contains('e') && it.is_finite() && *it >= 0.0)
    {
        return Some((plain, ""));
    }
    let end = text
        .find(|it: char| !(it.is_ascii_digit() || it == '.' || is_separator(it)))
        .unwrap_or(text.len());
    let (figure, unit) = (text[..end].trim_end(), &text[end..]);
    let (whole, fraction) = figure.split_once('.').unwrap_or((figure, ""));
    let groups: Vec<_> = whole.split(is_separator).collect();
    let could_lead_thousands = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
    // `1,5` and `1.500` are how much of the world writes one and a half, and fifteen hundred.
    let is_ambiguous = match &groups[1..] {
        [] => could_lead_thousands && fraction.len() == 3 && fraction.ends_with('0'),
        later => !could_lead_thousands || later.iter().any(|group| group.len() != 3),
    };
    let value: f64 =
        format!("{}.{fraction}", groups.concat()).parse().ok().filter(|_| !is_ambiguous)?;
    Some((value, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_as_people_type_them() {
        for text in [
            "4000/s",
            "4,000 / sec",
            "4 000 per second",
            "4K/S",
            "240k/min",
            "4_000 rps",
            "14.4M an hour",
        ] {
            assert_eq!(rate(text), Ok(4000.0), "{text}");
        }
        for text in ["6144", "6 kb", "6KiB", "6,144 bytes"] {
            assert_eq!(size(text), Ok(6144), "{text}");
        }
        for text in ["2B", "2 billion", "2,000M", "2e9"] {
            assert_eq!(count(text), Ok(2e9), "{text}");
        }
        assert_eq!(duration("2 Weeks"), Ok(1_209_600.0));
        assert_eq!(
            [share("2.5 %"), share("0.025"), share("0.100%")],
            [Ok(0.025), Ok(0.025), Ok(0.001)]
        );
    }

    #[test]
    fn ambiguous_and_impossible_figures_are_refused() {
        for text in ["1,5k", "1.500", "0,500", "-3", "", "1e99", "NaN", "1.2.3", "5 apples"] {
            assert!(count(text).is_err(), "{text}");
        }
        assert!(rate("100").is_err() && duration("6m").is_err() && duration("90").is_err());
        assert!(share("30").is_err() && share("101%").is_err() && size("17MB").is_err());
    }
}
