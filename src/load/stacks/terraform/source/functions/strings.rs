//! The functions on strings.

use regex::{Regex, RegexBuilder};

use super::{Call, Called};
use crate::load::stacks::terraform::source::value::{
    self, Failure, elements_of, fail, first_unknown, number_of, text_of,
};
use crate::source::{Entry, Kind, Node};

const MAX_REGEX_BYTES: usize = 1 << 20;
const REGEX_STEPS: usize = 200;
const MAX_FORMAT_WIDTH: usize = 1024;

pub(super) fn call(call: &Call<'_>) -> Called {
    let texts: Vec<_> = call.arguments.iter().map_while(Node::as_str).collect();
    let rest = &call.arguments[texts.len()..];
    match (call.name, texts.as_slice(), rest) {
        ("lower", [text], []) => call.text(text.to_lowercase()),
        ("upper", [text], []) => call.text(text.to_uppercase()),
        ("title", [text], []) => call.text(title(text)),
        ("chomp", [text], []) => call.text(text.trim_end_matches(['\r', '\n'])),
        ("trimspace", [text], []) => call.text(text.trim()),
        ("trim", [text, letters], []) => {
            call.text(text.trim_matches(|letter| letters.contains(letter)))
        }
        ("trimprefix", [text, prefix], []) => call.text(text.strip_prefix(prefix).unwrap_or(text)),
        ("trimsuffix", [text, suffix], []) => call.text(text.strip_suffix(suffix).unwrap_or(text)),
        ("strrev", [text], []) => call.text(text.chars().rev().collect::<String>()),
        ("basename", [path], []) => {
            call.text(path.trim_end_matches('/').rsplit('/').next().unwrap_or(path))
        }
        ("dirname", [path], []) => {
            call.text(path.rsplit_once('/').map_or(".", |(directory, _)| directory))
        }
        ("startswith", [text, prefix], []) => call.boolean(text.starts_with(prefix)),
        ("endswith", [text, suffix], []) => call.boolean(text.ends_with(suffix)),
        ("strcontains", [text, part], []) => call.boolean(text.contains(part)),
        ("length", [text], []) => call.number(text.chars().count() as f64),
        ("substr", [text, _, _], []) => substring(call, text),
        ("split", ["", text], []) => call.list(
            text.chars().map(|letter| Node::text(letter.to_string(), &call.arguments[1].span)),
        ),
        ("split", [separator, text], []) => {
            call.list(text.split(separator).map(|part| Node::text(part, &call.arguments[1].span)))
        }
        ("join", [separator], lists) => join(call, separator, lists),
        ("replace", [text, old, new], []) => replace(call, text, old, new),
        ("regex" | "regexall", [pattern, text], []) => matches(call, pattern, text),
        ("format", [form, ..], _) => format(call, form, &call.arguments[1..]),
        ("formatlist", [form, ..], _) => format_list(call, form, &call.arguments[1..]),
        _ => Ok(None),
    }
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
    let (offset, length) = (number_of(&call.arguments[1])?, number_of(&call.arguments[2])?);
    let start = if offset < 0.0 { text.chars().count() as f64 + offset } else { offset };
    call.text(
        text.chars()
            .skip(start as usize)
            .take(if length < 0.0 { usize::MAX } else { length as usize })
            .collect::<String>(),
    )
}

fn join(call: &Call<'_>, separator: &str, lists: &[Node]) -> Called {
    if let Some(unknown) = call.unknown_member() {
        return Ok(Some(unknown));
    }
    let mut parts = Vec::new();
    for list in lists {
        for member in elements_of(list)? {
            parts.push(text_of(member)?);
        }
    }
    call.budget.spend(parts.iter().map(|part| 1 + (part.len() + separator.len()) / 4).sum())?;
    call.text(parts.join(separator))
}

/// `None` if it is a pattern that Go takes and this library does not.
fn regex(call: &Call<'_>, pattern: &str) -> Result<Option<Regex>, Failure> {
    call.budget.spend(REGEX_STEPS)?;
    Ok(RegexBuilder::new(pattern).size_limit(MAX_REGEX_BYTES).build().ok())
}

/// What is to be replaced is a regular expression if it stands between slashes.
fn replace(call: &Call<'_>, text: &str, old: &str, new: &str) -> Called {
    call.budget.spend((text.len() + 1).saturating_mul(new.len()) / 4)?;
    match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => {
            regex(call, pattern)?.map_or(Ok(None), |regex| call.text(regex.replace_all(text, new)))
        }
        None => call.text(text.replace(old, new)),
    }
}

/// A match is a string, or with groups a list, or with named groups a map.
fn matches(call: &Call<'_>, pattern: &str, text: &str) -> Called {
    let Some(regex) = regex(call, pattern)? else { return Ok(None) };
    let span = call.span;
    let node = |part: Option<regex::Match<'_>>| {
        part.map_or(Node::new(Kind::Null, span), |it| Node::text(it.as_str(), span))
    };
    let mut found =
        regex.captures_iter(text).map(|captures| match regex.capture_names().flatten().next() {
            Some(_) => Node::map(
                regex
                    .capture_names()
                    .flatten()
                    .map(|name| Entry::new(name, span, node(captures.name(name)))),
                span,
            ),
            None if captures.len() > 1 => Node::list(captures.iter().skip(1).map(node), span),
            None => node(captures.get(0)),
        });
    if call.name == "regexall" {
        call.list(found)
    } else {
        found.next().map_or_else(|| fail("its pattern does not match"), |it| Ok(Some(it)))
    }
}

/// Takes the verbs `s`, `d` and `v` with a width. Any other leaves the result unknown.
fn format(call: &Call<'_>, mut form: &str, arguments: &[Node]) -> Called {
    let (mut text, mut arguments) = (String::new(), arguments.iter());
    while let Some((before, rest)) = form.split_once('%') {
        text.push_str(before);
        let (flags, after) = rest.split_at(
            rest.find(|it: char| !it.is_ascii_digit() && it != '-').unwrap_or(rest.len()),
        );
        if let Some(after) = after.strip_prefix('%') {
            text.push('%');
            form = after;
            continue;
        }
        let Some(after) = after.strip_prefix(['s', 'd', 'v']) else { return Ok(None) };
        let Some(argument) = arguments.next() else {
            return fail("its format has too few arguments");
        };
        let Some(value) = argument.as_str() else {
            return Ok(first_unknown([argument], call.span));
        };
        let width = flags.trim_start_matches('-').parse().unwrap_or(0).min(MAX_FORMAT_WIDTH);
        call.budget.spend((value.len() + width) / 4)?;
        text.push_str(&match flags.chars().next() {
            Some('0') => format!("{value:0>width$}"),
            Some('-') => format!("{value:<width$}"),
            _ => format!("{value:>width$}"),
        });
        form = after;
    }
    call.text(text + form)
}

fn format_list(call: &Call<'_>, form: &str, arguments: &[Node]) -> Called {
    let length = arguments.iter().filter_map(value::elements).map(<[Node]>::len).min().unwrap_or(1);
    let mut texts = Vec::new();
    for at in 0..length {
        let row: Vec<_> = arguments
            .iter()
            .map(|it| value::elements(it).map_or(it, |members| &members[at]).clone())
            .collect();
        let Some(text) = format(call, form, &row)? else { return Ok(None) };
        texts.push(text);
    }
    call.list(texts)
}
