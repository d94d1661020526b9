//! The functions on lists and maps. Most give a list for a list, and a tuple for a tuple.

use super::super::budget::fail;
use super::super::types::{Type, common_type};
use super::super::value::{Data, Value, distinct};
use super::{Call, Called, whole};

pub(super) fn call(call: &Call<'_>) -> Called {
    match (call.name, call.arguments) {
        ("length", [it]) => {
            // Members of a set that are not known may turn out to be the same.
            let may_merge = it.is_unordered()
                && it.members().iter().any(|member| member.shape().is_none())
                && (it.is_set() || distinct(it.members()).len() < it.members().len());
            match it.shape() {
                Some(_) if !may_merge => call.count(it.members().len()),
                None if it.as_str().is_none() && !it.is_loose => fail("it has no length"),
                _ => Ok(None),
            }
        }
        // Before Terraform 0.15.
        ("list", members) => call.tuple(members.iter().cloned()),
        ("concat", lists) => concat(call, lists),
        ("reverse", [list]) => like(call, list, list.elements()?.iter().rev().cloned()),
        ("keys" | "values", [map]) if !map.is_mapping() => fail("a map is needed"),
        ("keys" | "values", [map]) => {
            let keys = map.entries().map(|(key, _)| key.clone());
            let result = match (call.name, map.shape()) {
                ("keys", Some(Type::Map(_))) => call.list(Type::String, keys)?,
                ("keys", _) => call.tuple(keys)?,
                _ => like(call, map, map.members().iter().cloned())?,
            };
            Ok(result.map(|it| Value { is_loose: it.is_loose || map.has_unknown_key(), ..it }))
        }
        ("merge", maps) => merge(call, maps),
        ("element", [list, position]) => match (positional(list)?, whole(position)?) {
            ([], _) => fail("its list is empty"),
            (members, Some(at @ 0..)) => Ok(Some(members[at as usize % members.len()].clone())),
            _ => Ok(None),
        },
        ("slice", [list, start, end]) => {
            let Some((start, end)) = whole(start)?.zip(whole(end)?) else { return Ok(None) };
            match positional(list)?.get(start as usize..end as usize) {
                Some(members) => like(call, list, members.iter().cloned()),
                None => fail("its slice is out of range"),
            }
        }
        ("chunklist", [list, size]) => {
            let (list, size) = (call.as_list(list, Type::Any)?, whole(size)?);
            let Some(size @ 1..) = size.filter(|_| !list.is_loose) else { return Ok(None) };
            let chunk =
                |members: &[Value]| Value::list(element(&list), members.to_vec(), call.span);
            call.list(list.kind(), list.members().chunks(size as usize).map(chunk))
        }
        ("one", [list]) => match list.elements()? {
            [] => Ok(Some(call.loose_if_any_is(Value::new(Data::Null(element(list)), call.span)))),
            [only] => Ok(Some(only.clone())),
            _ if list.is_loose => Ok(None),
            _ => fail("its list has more than one member"),
        },
        ("distinct", [list]) => {
            let list = call.as_list(list, Type::Any)?;
            call.budget.spend(list.size())?;
            if list.members().len() > 1 && list.members().iter().any(Value::is_unknown) {
                return Ok(None);
            }
            let result = call.list(element(&list), distinct(list.members()))?;
            Ok(result.map(|it| Value { is_loose: it.is_loose || !list.is_exact(), ..it }))
        }
        ("flatten", [list]) => {
            call.budget.spend(list.size())?;
            let (mut flat, mut is_loose) = (Vec::new(), false);
            list.elements()?;
            flatten(list, &mut flat, &mut is_loose);
            // An unknown member may be a list of any length.
            if flat.iter().any(|it| it.is_null() || (it.is_unknown() && it.kind() != Type::String))
            {
                return Ok(None);
            }
            Ok(Some(Value { is_loose, ..Value::tuple(flat, call.span) }))
        }
        ("contains", [list, wanted]) => search(call, list.elements()?, wanted),
        ("index", [list, wanted]) => search(call, positional(list)?, wanted),
        ("compact" | "sort", [list]) => {
            let list = call.as_list(list, Type::String)?;
            let is_empty = |it: &Value| it.equals(&Value::string("", call.span));
            let mut members = list.members().to_vec();
            if call.name == "compact" && members.iter().all(|it| is_empty(it).is_some()) {
                members.retain(|it| !it.is_null() && is_empty(it) == Some(false));
            } else if call.name == "sort" && members.iter().all(|it| it.as_str().is_some()) {
                members.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            } else {
                return Ok(None);
            }
            call.list(Type::String, members)
        }
        ("alltrue" | "anytrue", [list]) => {
            let list = call.as_list(list, Type::Bool)?;
            let is_true = |it: &Value| it.to_bool().unwrap_or(false);
            match call.name {
                _ if list.members().iter().any(Value::is_unknown) => Ok(None),
                "alltrue" => call.boolean(list.members().iter().all(is_true)),
                _ => call.boolean(list.members().iter().any(is_true)),
            }
        }
        ("zipmap", [keys, values]) => {
            let keys = call.as_list(keys, Type::String)?;
            if keys.members().len() != positional(values)?.len() {
                return fail("it has not as many keys as values");
            }
            let entries = keys.members().iter().cloned().zip(values.members().iter().cloned());
            let map = match values.shape() {
                _ if keys.members().iter().any(Value::is_null) => return Ok(None),
                Some(Type::List(_)) => Value::map(element(values), entries.collect(), call.span),
                _ => Value::object(entries, call.span),
            };
            Ok(Some(call.loose_if_any_is(map)))
        }
        _ => Ok(None),
    }
}

/// The members of a list or a tuple.
fn positional(list: &Value) -> Result<&[Value], super::Failure> {
    if list.is_set() { fail("a set has no positions") } else { list.elements() }
}

/// The type of the members of a list, a set or a map.
pub(super) fn element(collection: &Value) -> Type {
    match collection.shape() {
        Some(Type::List(it) | Type::Set(it) | Type::Map(it)) => Type::clone(it),
        _ => Type::Any,
    }
}

/// Some members of a collection: a list of them if they all have its one type, or else a tuple.
fn like(call: &Call<'_>, source: &Value, members: impl Iterator<Item = Value>) -> Called {
    match source.shape() {
        Some(Type::Tuple(_) | Type::Object(_)) => call.tuple(members),
        _ => call.list(element(source), members),
    }
}

fn concat(call: &Call<'_>, lists: &[Value]) -> Called {
    if lists.is_empty() || lists.iter().any(|it| it.is_set() || it.elements().is_err()) {
        return Ok(None);
    }
    let joined =
        |lists: &[Value]| lists.iter().flat_map(Value::members).cloned().collect::<Vec<_>>();
    call.budget.spend(lists.iter().map(|it| it.members().len()).sum())?;
    if lists.iter().any(|it| matches!(it.shape(), Some(Type::Tuple(_))) && !it.is_loose) {
        return call.tuple(joined(lists));
    }
    let shared = common_type(lists, call.budget).unwrap_or(Type::Unknown);
    let lists = lists.iter().map(|it| call.convert(it, &shared)).collect::<Result<Vec<_>, _>>();
    match (lists, &shared) {
        (Ok(lists), _) if lists.iter().any(Value::is_unknown) => Ok(None),
        (Ok(lists), Type::List(element)) => call.list(Type::clone(element), joined(&lists)),
        (Ok(lists), _) => {
            Ok(Some(Value { is_loose: true, ..Value::tuple(joined(&lists), call.span) }))
        }
        (Err(_), _) => Ok(None),
    }
}

/// Maps of one type give that type, and anything else an object.
fn merge(call: &Call<'_>, maps: &[Value]) -> Called {
    let is_absent = |it: &Value| {
        it.is_null()
            && matches!(it.kind(), Type::Any | Type::Map(_) | Type::Object(_) | Type::Unknown)
    };
    if !maps.iter().all(|it| it.is_mapping() || is_absent(it)) {
        return Ok(None);
    }
    call.budget.spend(maps.iter().map(|it| it.members().len()).sum())?;
    let entries = maps.iter().flat_map(Value::entries).map(|(key, it)| (key.clone(), it.clone()));
    let first =
        maps.first().map(Value::kind).filter(|first| maps.iter().all(|it| it.kind() == *first));
    let mut merged = match first {
        Some(Type::Map(element)) => Value::map(Type::clone(&element), entries.collect(), call.span),
        _ => Value::object(entries, call.span),
    };
    merged.is_loose = !maps.is_empty() && maps.iter().all(Value::is_null);
    Ok(Some(call.loose_if_any_is(merged)))
}

fn flatten(value: &Value, flat: &mut Vec<Value>, is_loose: &mut bool) {
    *is_loose |= value.is_unordered();
    match value.elements() {
        Ok(members) => members.iter().for_each(|member| flatten(member, flat, is_loose)),
        Err(_) => flat.push(value.clone()),
    }
}

fn search(call: &Call<'_>, members: &[Value], wanted: &Value) -> Called {
    let sizes = members.iter().map(|it| it.size().saturating_add(wanted.size()));
    call.budget.spend(sizes.fold(0, usize::saturating_add))?;
    let verdicts: Vec<_> = members.iter().map(|member| member.equals(wanted)).collect();
    match (verdicts.iter().position(|it| *it == Some(true)), call.name) {
        // Whether null may be looked for depends on Terraform's version.
        _ if wanted.is_null() => Ok(None),
        (Some(_), "contains") => call.boolean(true),
        _ if verdicts.contains(&None) => Ok(None),
        (Some(position), _) => call.count(position),
        (None, "contains") => call.boolean(false),
        (None, _) => fail("its value is not in the list"),
    }
}
