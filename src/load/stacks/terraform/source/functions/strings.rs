//! The functions on strings.

use regex::{Regex, RegexBuilder};

use super::super::budget::{Failure, fail};
use super::super::types::Type;
use super::super::value::{Data, Value};
use super::{Call, Called, whole};

const MAX_REGEX_BYTES: usize = 1 << 20;
const REGEX_STEPS: usize = 200;

const NAMES: [&str; 20] = [
    "basename",
    "chomp",
    "dirname",
    "endswith",
    "length",
    "lower",
    "regex",
    "regexall",
    "replace",
    "split",
    "startswith",
    "strcontains",
    "strrev",
    "substr",
    "title",
    "trim",
    "trimprefix",
    "trimspace",
    "trimsuffix",
    "upper",
];

pub(super) fn call(call: &Call<'_>) -> Called {
    let is_other_length =
        call.name == "length" && call.arguments.iter().any(|it| it.as_str().is_none());
    if !NAMES.contains(&call.name) || is_other_length {
        return Ok(None);
    }
    let texts = call.arguments.iter().map(Value::to_text).collect::<Result<Vec<_>, _>>()?;
    call.budget.spend(texts.iter().map(|it| it.len() / 64).sum())?;
    let texts: Vec<_> = texts.iter().map(|it| it.as_str()).collect();
    match (call.name, texts.as_slice()) {
        ("lower", [text]) => recase(call, text, char::to_lowercase),
        ("upper", [text]) => recase(call, text, char::to_uppercase),
        ("title", [text]) if text.is_ascii() => call.text(title(text)),
        ("chomp", [text]) => call.text(text.trim_end_matches(['\r', '\n'])),
        ("trimspace", [text]) => call.text(text.trim()),
        ("trim", [text, letters]) => call.text(text.trim_matches(|it| letters.contains(it))),
        ("trimprefix", [text, prefix]) => call.text(text.strip_prefix(prefix).unwrap_or(text)),
        ("trimsuffix", [text, suffix]) => call.text(text.strip_suffix(suffix).unwrap_or(text)),
        ("strrev", [text]) if is_simple(text) => call.text(text.chars().rev().collect::<String>()),
        ("basename", [path]) => {
            let name = path.trim_end_matches('/').rsplit('/').next().filter(|it| !it.is_empty());
            name.map_or(Ok(None), |name| call.text(name))
        }
        // Terraform also tidies the path.
        ("dirname", [path]) => match path.rsplit_once('/') {
            None => call.text("."),
            Some((it, _)) if it.split('/').all(|part| !matches!(part, "" | "." | "..")) => {
                call.text(it)
            }
            Some(_) => Ok(None),
        },
        ("startswith", [text, prefix]) => call.boolean(text.starts_with(prefix)),
        ("endswith", [text, suffix]) => call.boolean(text.ends_with(suffix)),
        ("strcontains", [text, part]) => call.boolean(text.contains(part)),
        ("length", [text]) if is_simple(text) => call.count(text.chars().count()),
        ("substr", [text, _, _]) if is_simple(text) => substring(call, text),
        ("split", [separator, text]) => {
            // A part keeps the place of the whole, unless that would show the rest of a secret.
            let whole = Some(&call.arguments[1].span).filter(|it| !it.file().is_confidential());
            let parts = text.split(separator).filter(|it| !(separator.is_empty() && it.is_empty()));
            call.strings(parts, whole.unwrap_or(call.span))
        }
        ("replace", [text, old, new]) => replace(call, text, old, new),
        ("regex" | "regexall", [pattern, text]) => matches(call, pattern, text),
        _ => Ok(None),
    }
}

/// Terraform counts what a reader sees as letters. In this text, each of those is one character.
pub(super) fn is_simple(text: &str) -> bool {
    text.chars().all(|it| it < '\u{300}') && !text.contains("\r\n")
}

/// Go changes a letter only into one other letter.
fn recase<T: ExactSizeIterator<Item = char>>(
    call: &Call<'_>,
    text: &str,
    change: fn(char) -> T,
) -> Called {
    let letters = text.chars().map(change).map(|mut it| it.next().filter(|_| it.len() == 0));
    letters.collect::<Option<String>>().map_or(Ok(None), |text| call.text(text))
}

fn title(text: &str) -> String {
    let words = text.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words
        .flat_map(|word| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1))
        })
        .collect()
}

/// A negative offset counts from the end, and a negative length means the rest.
fn substring(call: &Call<'_>, text: &str) -> Called {
    match (whole(&call.arguments[1])?, whole(&call.arguments[2])?) {
        (Some(..0), Some(0)) | (None, _) | (_, None) => Ok(None),
        (Some(offset), Some(length)) => {
            let start = if offset < 0 { text.chars().count() as i64 + offset } else { offset };
            let rest = text.chars().skip(usize::try_from(start).unwrap_or(0));
            call.text(rest.take(usize::try_from(length).unwrap_or(usize::MAX)).collect::<String>())
        }
    }
}

/// `None` if Go and this library may read the pattern differently, as they do `\w` beyond ASCII.
fn regex(call: &Call<'_>, pattern: &str, text: &str) -> Result<Option<Regex>, Failure> {
    call.budget.spend(REGEX_STEPS)?;
    let is_common = text.is_ascii()
        && !["&&", "--", "~~", "\\<", "\\>", "(?x"].iter().any(|it| pattern.contains(it));
    Ok(RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().ok().filter(|_| is_common))
}

/// What is to be replaced is a regular expression if it stands between slashes.
fn replace(call: &Call<'_>, text: &str, old: &str, new: &str) -> Called {
    call.budget.spend((text.len() + 1).saturating_mul(new.len()) / 4)?;
    match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => regex(call, pattern, text)?
            .map_or(Ok(None), |regex| call.text(regex.replace_all(text, new))),
        None => call.text(text.replace(old, new)),
    }
}

/// A match is a string, or with groups a tuple, or with named groups an object.
fn matches(call: &Call<'_>, pattern: &str, text: &str) -> Called {
    let Some(regex) = regex(call, pattern, text)? else { return Ok(None) };
    let (span, names) = (call.span, regex.capture_names().flatten().collect::<Vec<_>>());
    let groups = regex.captures_len() - 1;
    if !names.is_empty() && names.len() < groups {
        return fail("its pattern mixes named and unnamed groups");
    }
    let value = |captures: Option<regex::Captures<'_>>| {
        let part = |at: usize| match captures.as_ref().and_then(|it| it.get(at)) {
            Some(found) => Value::string(found.as_str(), span),
            None => Value::new(Data::Null(Type::String), span),
        };
        match groups {
            0 => part(0),
            _ if names.is_empty() => Value::tuple((1..=groups).map(part).collect(), span),
            _ => Value::record(names.iter().copied().zip((1..).map(part)), span),
        }
    };
    let mut found = regex.captures_iter(text).map(Some).map(value);
    if call.name == "regexall" {
        call.list(value(None).kind(), found)
    } else {
        found.next().map_or_else(|| fail("its pattern does not match"), |it| Ok(Some(it)))
    }
}
