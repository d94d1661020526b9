//! What texts do in every language.

use crate::interpret::{Facts, Hole, Interpreter, Kind, Site, Value};
use crate::source::{Partial, Piece};

/// No text is padded or repeated to more than this.
const MAX_WIDTH: usize = 256;

/// Changes each literal that a text may be. Any other becomes unknown, as a `step` from what it was.
pub(super) fn of_literal(
    run: &mut Interpreter<'_>,
    text: &Value,
    step: &str,
    change: &dyn Fn(&mut Interpreter<'_>, &str) -> Option<Value>,
) -> Value {
    let text = run.spread_out(text);
    run.distribute(&text, &mut |run, text| {
        let changed =
            text.as_str().filter(|it| run.spend(it.len() / 64)).and_then(|it| change(run, it));
        changed
            .map(|it| run.bounded(it))
            .unwrap_or_else(|| run.derived(text, step, Facts::default()))
    })
}

/// Changes the literal parts of a text in a way that treats each letter by itself.
pub(super) fn recased(
    run: &mut Interpreter<'_>,
    text: &Value,
    is_upper: bool,
    site: Site,
) -> Value {
    let text = run.spread_out(text);
    run.distribute(&text, &mut |run, text| {
        let recase = |piece| match piece {
            Piece::Literal(it) if is_upper => Piece::Literal(it.to_uppercase().into()),
            Piece::Literal(it) => Piece::Literal(it.to_lowercase().into()),
            Piece::Hole(it) => Piece::Hole(run.derived(
                &it,
                if is_upper { "upper" } else { "lower" },
                Facts::of(Kind::Text),
            )),
        };
        let pieces = match text {
            Value::Template(it) => it.text.clone(),
            other => other.as_key().map_or_else(|| Partial::hole(other.clone()), Partial::literal),
        };
        Value::template(pieces.into_iter().map(recase).collect(), site)
    })
}

/// Takes some letters, or else white space, from the start and the end of a text, as far as asked.
pub(super) fn trimmed(
    run: &mut Interpreter<'_>,
    text: &Value,
    letters: &Value,
    [start, end]: [bool; 2],
    site: Site,
) -> Value {
    if !letters.is_nothing() && letters.as_str().is_none() {
        return run.computed_as(&[text.clone(), letters.clone()], Facts::of(Kind::Text));
    }
    let goes = |it: char| letters.as_str().map_or(it.is_whitespace(), |all| all.contains(it));
    let trim = |text: &str| {
        let text = if start { text.trim_start_matches(goes) } else { text };
        Value::Text(if end { text.trim_end_matches(goes) } else { text }.into(), site)
    };
    run.distribute(text, &mut |run, text| match text.as_hole() {
        // No stack puts white space around a setting.
        Some(hole) if hole.is_setting() && letters.is_nothing() => text.clone(),
        _ => of_literal(run, text, "trimmed", &|_, text| Some(trim(text))),
    })
}

/// The letters between two positions, either of which may be nothing or count from the end.
pub(super) fn sliced(
    run: &mut Interpreter<'_>,
    text: &Value,
    [start, end]: [&Value; 2],
    site: Site,
) -> Value {
    let bound =
        |value: &Value, default| if value.is_nothing() { Some(default) } else { value.as_number() };
    let Some((start, end)) = bound(start, 0.0).zip(bound(end, f64::INFINITY)) else {
        return run.computed_as(&[text.clone(), start.clone(), end.clone()], Facts::of(Kind::Text));
    };
    of_literal(run, text, &format!("{start}..{end}"), &|_, text| {
        let length = text.len() as f64;
        let [start, end] = [start, end]
            .map(|at| (if at < 0.0 { length + at } else { at }).clamp(0.0, length) as usize);
        text.is_ascii().then(|| Value::Text(text.get(start..end).unwrap_or_default().into(), site))
    })
}

pub(super) fn split(
    run: &mut Interpreter<'_>,
    text: &Value,
    separator: &Value,
    site: Site,
) -> Value {
    of_literal(run, text, "split", &|run, text| {
        let parts = text.split(separator.as_str().filter(|it| !it.is_empty())?);
        Some(run.list(parts.map(|it| Value::Text(it.into(), site))))
    })
}

pub(super) fn replaced(
    run: &mut Interpreter<'_>,
    text: &Value,
    [old, new]: [&Value; 2],
    times: usize,
    site: Site,
) -> Value {
    match old
        .as_str()
        .filter(|it| !it.is_empty())
        .zip(new.as_str().filter(|it| !it.contains('$') && it.len() < MAX_WIDTH))
    {
        Some((old, new)) => of_literal(run, text, &format!("{old}>{new}"), &|_, text| {
            Some(Value::Text(text.replacen(old, new, times).into(), site))
        }),
        None => run.computed(&[text.clone(), old.clone(), new.clone()]),
    }
}

/// Whether a text starts, or else ends, with another.
pub(super) fn has_end(
    run: &mut Interpreter<'_>,
    text: &Value,
    part: &Value,
    is_start: bool,
) -> Value {
    let text = run.spread_out(text);
    let holds = run.condition(&text, &mut |run, text| {
        let pieces = run.pieces(text);
        let known = if is_start { pieces.prefix() } else { pieces.suffix() };
        match part.as_str().filter(|it| known.len() >= it.len() || text.as_str().is_some()) {
            Some(part) => {
                (if is_start { known.starts_with(part) } else { known.ends_with(part) }).into()
            }
            None => run.undecided(&[text.clone(), part.clone()]),
        }
    });
    holds.into()
}

/// A value as text, with zeros before it up to a width.
pub(super) fn zero_padded(
    run: &mut Interpreter<'_>,
    value: &Value,
    width: usize,
    site: Site,
) -> Value {
    let width = width.min(MAX_WIDTH);
    run.distribute(value, &mut |run, value| {
        let pieces = run.pieces(value);
        let padded = match (pieces.as_literal(), pieces.as_hole().and_then(Value::as_hole)) {
            (Some(text), _) if !text.starts_with('-') => {
                Partial::literal(format!("{text:0>width$}"))
            }
            (_, Some(hole)) => Partial::hole(
                Hole { facts: Facts { width, ..hole.facts.clone() }, ..Hole::clone(hole) }.into(),
            ),
            _ => Partial::hole(run.computed(std::slice::from_ref(value))),
        };
        Value::template(padded, site)
    })
}

/// Joins the parts of a path with slashes. Nothing is made of `..`.
pub(super) fn path_joined(run: &mut Interpreter<'_>, parts: &[Value], site: Site) -> Value {
    let parts = run.list(parts.iter().cloned());
    super::lists::joined(run, &parts, &Value::text("/"), site)
}

/// The path of the module that is being run.
pub(super) fn own_path(run: &Interpreter<'_>) -> Value {
    Value::text(run.module().path().to_string_lossy())
}

pub(super) fn directory_of(run: &mut Interpreter<'_>, path: &Value) -> Value {
    of_literal(run, path, "directory", &|_, path| {
        Some(Value::text(path.rsplit_once(['/', '\\'])?.0))
    })
}
