//! The functions that put strings together. Their unknown parts become holes.

use super::super::budget::fail;
use super::super::number::is_exact;
use super::super::types::Type;
use super::super::value::{Data, Value};
use super::strings::is_simple;
use super::{Call, Called, whole};

const MAX_WIDTH: usize = 1024;

pub(super) fn call(call: &Call<'_>) -> Called {
    match (call.name, call.arguments) {
        (_, [first, ..]) if first.is_unknown() => Ok(None),
        ("join", [separator, lists @ ..]) => join(call, separator, lists),
        ("format", [form, rest @ ..]) => format(call, &form.to_text()?, rest),
        ("formatlist", [form, rest @ ..]) => format_list(call, &form.to_text()?, rest),
        _ => Ok(None),
    }
}

fn concatenate(call: &Call<'_>, parts: &[Value]) -> Called {
    call.budget.spend(parts.iter().map(|it| 1 + it.text_bytes() / 4).sum())?;
    Value::concatenation(parts, call.span).map(Some)
}

fn join(call: &Call<'_>, separator: &Value, lists: &[Value]) -> Called {
    separator.to_text()?;
    if lists.is_empty() || lists.iter().any(Value::is_unknown) {
        return Ok(None);
    }
    let mut parts = Vec::new();
    for list in lists {
        let list = call.as_list(list, Type::String)?;
        parts.extend(list.members().iter().flat_map(|it| [separator.clone(), it.clone()]));
    }
    concatenate(call, parts.get(1..).unwrap_or_default())
}

fn format(call: &Call<'_>, mut form: &str, arguments: &[Value]) -> Called {
    let (mut parts, mut arguments) = (Vec::new(), arguments.iter());
    while let Some((before, rest)) = form.split_once('%') {
        parts.push(Value::string(before, call.span));
        let Some(end) = rest.find(|it: char| !it.is_ascii_digit() && it != '-' && it != '.') else {
            return Ok(None);
        };
        let (flags, Some(verb)) = (&rest[..end], rest[end..].chars().next()) else {
            return Ok(None);
        };
        form = &rest[end + verb.len_utf8()..];
        let part = match verb {
            '%' if flags.is_empty() => Some(Value::string("%", call.span)),
            's' | 'd' | 'v' | 't' | 'f' => match arguments.next() {
                Some(argument) => formatted(call, verb, flags, argument)?,
                None => return fail("its format has too few arguments"),
            },
            _ => None,
        };
        let Some(part) = part else { return Ok(None) };
        parts.push(part);
    }
    if arguments.next().is_some() {
        return fail("its format has too many arguments");
    }
    parts.push(Value::string(form, call.span));
    concatenate(call, &parts)
}

/// One argument under a verb, with flags as in `-8`, `03` or `.2`.
fn formatted(call: &Call<'_>, verb: char, flags: &str, argument: &Value) -> Called {
    let (padding, precision) = flags.split_once('.').map_or((flags, None), |(a, b)| (a, Some(b)));
    let (alignment, digits) = padding.split_at(usize::from(padding.starts_with(['-', '0'])));
    let size = |digits: &str| digits.parse::<usize>().ok().filter(|it| *it <= MAX_WIDTH);
    let width = if padding.is_empty() { Some(0) } else { size(digits) };
    let Some(width) = width.filter(|_| !digits.starts_with('0')) else { return Ok(None) };
    let text = match (verb, precision, &argument.data) {
        ('s' | 'v', None, Data::Unknown(_)) if width == 0 => return Ok(Some(argument.clone())),
        (_, _, Data::Unknown(_) | Data::Null(_)) => return Ok(None),
        ('s', None, _) | ('v', None, Data::String(_)) => argument.to_text()?.to_string(),
        ('t', None, _) | ('v', None, Data::Bool(_)) if width == 0 => {
            argument.to_bool()?.to_string()
        }
        // Beyond these, `%v` has an exponent.
        ('v', None, Data::Number(it)) if *it == 0.0 || (1e-4..1e6).contains(&it.abs()) => {
            it.to_string()
        }
        ('d', None, _) => match whole(argument)? {
            Some(number) => number.to_string(),
            None => return Ok(None),
        },
        ('f', _, _) => match (argument.to_number()?.as_number(), precision.map_or(Some(6), size)) {
            (Some(number), Some(places)) if is_exact(number) => format!("{number:.places$}"),
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    match alignment {
        _ if width > 0 && !is_simple(&text) => Ok(None),
        "0" if text.starts_with('-') => Ok(None),
        "0" => call.text(format!("{text:0>width$}")),
        "-" => call.text(format!("{text:<width$}")),
        _ => call.text(format!("{text:>width$}")),
    }
}

fn format_list(call: &Call<'_>, form: &str, arguments: &[Value]) -> Called {
    let mut lengths = arguments.iter().filter_map(|it| it.elements().ok()).map(<[Value]>::len);
    let length = lengths.next().unwrap_or(1);
    if lengths.any(|it| it != length) {
        return fail("its lists differ in length");
    }
    if arguments.iter().any(|it| it.is_null() || (it.is_unknown() && it.kind() != Type::String)) {
        return Ok(None);
    }
    let mut texts = Vec::new();
    for at in 0..length {
        let row: Vec<_> =
            arguments.iter().map(|it| it.elements().map_or(it, |all| &all[at]).clone()).collect();
        let Some(text) = format(call, form, &row)? else { return Ok(None) };
        texts.push(text);
    }
    call.list(Type::String, texts)
}
