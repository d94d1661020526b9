//! What the object mappers share. Each builds the request that the real one would send, under the
//! names that attributes are stored by, and with placeholders of our own.

mod expressions;
mod groups;
mod layout;

pub(super) use self::expressions::{Changes, all_of, chained, compare, form_of, key_condition};
pub(super) use self::groups::{Pending, send_batch, send_transaction};
pub use self::layout::{Index, Key, Layout, Mapper};
use super::Outgoing;
use super::boto3::conditions::with_expressions;
use crate::interpret::{Arguments, Facts, Hole, Interpreter, Kind, Meaning, Selector, Site, Value};
use crate::model::{Api, tag};
use crate::source::Text;

/// Further attributes of a schema or of an object are unknown.
pub(super) const MAX_ATTRIBUTES: usize = 300;

/// A request's fields, in which an expression may be a condition object.
pub(super) type Fields = Vec<(&'static str, Value)>;

pub(super) fn request(run: &mut Interpreter<'_>, mut fields: Fields) -> Value {
    for (_, value) in &mut fields {
        *value = run.distribute(value, &mut |_, it| match it {
            Value::Null => Value::Undefined,
            other => other.clone(),
        });
    }
    let request = run.map(fields);
    with_expressions(run, &request);
    request
}

/// Gives the response. A mapper that `repeats` follows the pages, or sends again what was left.
pub(super) fn send(
    run: &mut Interpreter<'_>,
    api: Api,
    request: &Value,
    repeats: bool,
    site: Site,
) -> Value {
    send_built(run, (api, request), request, repeats, site)
}

/// The same, for a request that is shown where the code made `builder`.
pub(super) fn send_built(
    run: &mut Interpreter<'_>,
    (api, request): (Api, &Value),
    builder: &Value,
    repeats: bool,
    site: Site,
) -> Value {
    let tags: &[_] = if repeats { &[tag::MAPPED, tag::REPEATS] } else { &[tag::MAPPED] };
    let place = run.place_of(builder, site);
    Outgoing { api, request, tags, site }.send_from(run, place)
}

/// A request that was not understood, which becomes a gap.
pub(super) fn send_unknown(run: &mut Interpreter<'_>, table: Value, site: Site) -> Value {
    let request = run.map([("TableName", table)]);
    send(run, Api::Unknown, &request, false, site)
}

/// A request for the code to send by itself. The mapper's own placeholders are not known.
pub(super) fn handed_back(run: &mut Interpreter<'_>, request: Value, site: Site) -> Value {
    run.call_unread(&Value::Undefined, &Arguments::new([request.clone()], site));
    request
}

pub(super) fn members<const N: usize>(
    run: &mut Interpreter<'_>,
    holder: &Value,
    names: [&str; N],
) -> [Value; N] {
    names.map(|it| run.member(holder, it))
}

/// A member that the code spells out. Unlike `member`, it takes none from the unknown rest of a map.
pub(super) fn written_member(
    run: &mut Interpreter<'_>,
    holder: &Value,
    name: &str,
) -> Option<Value> {
    run.may_have(holder, name).then(|| run.member(holder, name))
}

/// The parts that are there, as one text. A part that is alone stays as it is.
pub(super) fn joined_parts(run: &mut Interpreter<'_>, parts: [Value; 3], site: Site) -> Value {
    let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_nothing()).collect();
    if let [only] = &parts[..] { only.clone() } else { run.concatenated(&parts, site) }
}

/// The entries of a map whose keys are known.
pub(super) fn entries(run: &mut Interpreter<'_>, map: &Value) -> Vec<(Text, Value)> {
    let pairs = run.pairs(map).into_iter().take(MAX_ATTRIBUTES);
    pairs.filter_map(|(name, it)| Some((name.as_key()?, it.value))).collect()
}

/// Whether a map may have more than its `entries`.
pub(super) fn is_open(run: &mut Interpreter<'_>, map: &Value) -> bool {
    run.is_open(map) || run.pairs(map).len() > MAX_ATTRIBUTES
}

/// A map of some attributes. One that `is_open` may have others.
pub(super) fn item(run: &mut Interpreter<'_>, named: &[(Text, Value)], is_open: bool) -> Value {
    run.spend(named.len());
    let named = run.map(named.iter().map(|(name, it)| (name.as_str(), it.clone())));
    if !is_open {
        return named;
    }
    let others = run.unknown();
    run.merged(&[others, named])
}

/// The elements of a list, or the one value that stands in its place.
pub(super) fn one_or_many(run: &mut Interpreter<'_>, value: &Value) -> Vec<Value> {
    match value {
        _ if run.is_list(value) => run.elements(value).into_iter().map(|it| it.value).collect(),
        _ if value.is_nothing() => Vec::new(),
        only => vec![only.clone()],
    }
}

pub(super) fn part(run: &mut Interpreter<'_>, response: &Value, name: &str) -> Value {
    run.part(response, Selector::Member(name.into()))
}

pub(super) fn is_true(value: &Value) -> bool {
    matches!(value, Value::Bool(true))
}

pub(super) fn is_false(value: &Value) -> bool {
    matches!(value, Value::Bool(false))
}

pub(super) fn or(value: Value, other: Value) -> Value {
    if value.is_nothing() { other } else { value }
}

/// A value that must be there, since the mapper throws without it.
pub(super) fn required(run: &mut Interpreter<'_>, value: &Value) -> Value {
    let mut present = value.leaves().filter(|it| !it.is_nothing());
    match (present.next(), present.next()) {
        (None, _) => run.unknown(),
        (Some(only), None) => only.clone(),
        _ => run.distribute(value, &mut |run, it| {
            if it.is_nothing() { run.unknown() } else { it.clone() }
        }),
    }
}

/// What a schema gives as a value, or as a function that makes one.
pub(super) fn evaluated(
    run: &mut Interpreter<'_>,
    maker: &Value,
    given: &[Value],
    site: Site,
) -> Value {
    let is_callable = |it: &Value| {
        matches!(it, Value::Function(_)) || it.as_hole().is_some_and(|it| it.qualified().is_some())
    };
    match maker {
        Value::Function(_) => {
            run.call_apart(|run| run.call(maker, &Arguments::new(given.iter().cloned(), site)))
        }
        _ if is_callable(maker) => run.call(maker, &Arguments::new([], site)),
        _ => maker.clone(),
    }
}

/// A value after a conversion on its way to the table. What was read is stored as it came.
pub(super) fn converted(
    run: &mut Interpreter<'_>,
    value: &Value,
    convert: &mut dyn FnMut(&mut Interpreter<'_>, &Value) -> Value,
) -> Value {
    run.distribute(value, &mut |run, it| match it.as_hole() {
        Some(hole) if hole.is_result() => it.clone(),
        _ if it.is_nothing() => Value::Undefined,
        _ => convert(run, it),
    })
}

/// A value in a form that is not followed.
pub(super) fn encoded(run: &mut Interpreter<'_>, value: &Value) -> Value {
    converted(run, value, &mut |run, it| run.derived(it, "encoded", Facts::default()))
}

/// A moment as a count since 1970 or, with no `ticks_per_second`, as ISO 8601 text.
pub(super) fn moment(
    run: &mut Interpreter<'_>,
    value: &Value,
    ticks_per_second: Option<f64>,
) -> Value {
    converted(run, value, &mut |run, it| {
        let offset = match it.as_hole().map(|it| it.facts.meaning) {
            Some(Meaning::Instant { offset }) => offset,
            _ => None,
        };
        run.derived(it, "stored", facts_of_moment(ticks_per_second, offset))
    })
}

/// The time of the request, or some seconds after it, in the form that `moment` gives.
pub(super) fn now(
    run: &mut Interpreter<'_>,
    ticks_per_second: Option<f64>,
    offset: Option<f64>,
) -> Value {
    run.computed_named(&[], "now", facts_of_moment(ticks_per_second, offset))
}

fn facts_of_moment(ticks_per_second: Option<f64>, offset: Option<f64>) -> Facts {
    match ticks_per_second {
        Some(ticks_per_second) => {
            Facts::meaning(Kind::Number, Meaning::Clock { ticks_per_second, offset })
        }
        None => Facts::meaning(Kind::Text, Meaning::Instant { offset }),
    }
}

/// The same value, under the name and with the facts that a schema gives it if it is unknown.
pub(super) fn described(value: &Value, name: &str, describe: impl FnOnce(&mut Facts)) -> Value {
    let Some(hole) = value.as_hole().filter(|it| !it.is_setting()) else { return value.clone() };
    let mut hole = Hole::clone(hole);
    hole.name = name.into();
    describe(&mut hole.facts);
    hole.into()
}

/// Whether an option is given, and may be more than one.
pub(super) fn may_exceed_one(option: &Value) -> bool {
    option.leaves().any(|it| !it.is_nothing() && it.as_number() != Some(1.0))
}
