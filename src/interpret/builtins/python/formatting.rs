//! Python's ways of putting values into a text.

use crate::interpret::builtins::texts;
use crate::interpret::{Arguments, Element, Facts, Interpreter, Kind, Site, Value};

/// A value under a format specification, of which only padding with zeros is followed.
pub(super) fn formatted(
    run: &mut Interpreter<'_>,
    value: &Value,
    specification: &str,
    site: Site,
) -> Value {
    let width = specification
        .strip_prefix('0')
        .and_then(|it| it.trim_start_matches('>').trim_end_matches('d').parse().ok());
    match (specification, width) {
        ("" | "s" | "d", _) => run.concatenated(std::slice::from_ref(value), site),
        (_, Some(width)) => texts::zero_padded(run, value, width, site),
        _ => run.computed_as(std::slice::from_ref(value), Facts::of(Kind::Text)),
    }
}

/// Fills in `{}`, `{0}` and `{name}`. `None` for a template with anything else in it.
pub(super) fn brace_formatted(
    run: &mut Interpreter<'_>,
    mut template: &str,
    arguments: &Arguments,
) -> Option<Value> {
    let (mut parts, mut next) = (Vec::new(), 0..);
    while let Some((before, rest)) = template.split_once('{') {
        let (field, after) = rest
            .split_once('}')
            .filter(|(it, _)| !it.contains(['{', '.', '[', '!']) && run.spend(1))?;
        let (name, specification) = field.split_once(':').unwrap_or((field, ""));
        let position = if name.is_empty() { next.next() } else { name.parse().ok() };
        let value =
            position.map_or_else(|| run.member(&arguments.named, name), |at| arguments.nth(at));
        parts.extend([Value::text(before), formatted(run, &value, specification, arguments.site)]);
        template = after;
    }
    parts.push(Value::text(template));
    Some(run.concatenated(&parts, arguments.site))
}

/// Fills in `%s` and `%d`, perhaps padded. `None` for a template with anything else in it.
pub(super) fn percent_formatted(
    run: &mut Interpreter<'_>,
    template: &str,
    given: &Value,
    site: Site,
) -> Option<Value> {
    let elements =
        if run.is_list(given) { run.elements(given) } else { vec![Element::one(given.clone())] };
    let (mut values, mut pieces) =
        (elements.iter().map(|it| it.is_sure().then_some(&it.value)), template.split('%'));
    let mut parts = vec![Value::text(pieces.next()?)];
    for piece in pieces {
        let (specification, after) = piece
            .split_once(['s', 'd'])
            .filter(|(it, _)| it.bytes().all(|it| it.is_ascii_digit()))?;
        parts.extend([formatted(run, values.next()??, specification, site), Value::text(after)]);
    }
    Some(run.concatenated(&parts, site))
}
