//! The functions on lists, sets and maps.

use rustc_hash::FxHashSet;

use super::{Call, Called};
use crate::load::stacks::terraform::source::value::{
    self, Failure, elements, elements_of, fail, identity, number_of, text_of,
};
use crate::source::{Entry, Node};

/// Terraform's own limit.
const MAX_RANGE: usize = 1024;

pub(super) fn call(call: &Call<'_>) -> Called {
    let cloned = |list| elements_of(list).map(|members| members.iter().cloned());
    match (call.name, call.arguments) {
        ("length", [map]) if map.is_map() => call.number(map.entries().len() as f64),
        ("length", [list]) => call.number(elements_of(list)?.len() as f64),
        ("tolist" | "toset" | "tomap", [value]) if value.is_null() => Ok(Some(value.clone())),
        ("tomap", [map]) if map.is_map() => Ok(Some(map.clone())),
        ("tolist", [list]) => Ok(Some(Node::list(cloned(list)?, &list.span))),
        ("list", members) => call.list(members.iter().cloned()),
        ("concat", lists) => call
            .list(lists.iter().map(cloned).collect::<Result<Vec<_>, _>>()?.into_iter().flatten()),
        ("reverse", [list]) => call.list(cloned(list)?.rev()),
        ("keys", [map]) if map.is_map() => {
            call.list(value::pairs(map)?.into_iter().map(|(key, _)| key))
        }
        ("values", [map]) if map.is_map() => {
            call.list(value::pairs(map)?.into_iter().map(|(_, value)| value))
        }
        ("merge", maps) if maps.iter().all(|it| it.is_map() || it.is_null()) => {
            map(call, maps.iter().flat_map(Node::entries).cloned().collect())
        }
        ("element", [list, position]) => match (elements_of(list)?, number_of(position)? as i64) {
            ([], _) => fail("its list is empty"),
            (members, position) => {
                Ok(Some(members[position.rem_euclid(members.len() as i64) as usize].clone()))
            }
        },
        ("slice", [list, start, end]) => {
            match elements_of(list)?.get(number_of(start)? as usize..number_of(end)? as usize) {
                Some(members) => call.list(members.iter().cloned()),
                None => fail("its slice is out of range"),
            }
        }
        ("chunklist", [list, size]) => {
            let size =
                Some(number_of(size)? as usize).filter(|size| *size > 0).unwrap_or(usize::MAX);
            call.list(
                elements_of(list)?
                    .chunks(size)
                    .map(|chunk| Node::list(chunk.iter().cloned(), call.span)),
            )
        }
        ("one", [list]) => match elements_of(list)? {
            [] => Ok(Some(Node::new(crate::source::Kind::Null, call.span))),
            [only] => Ok(Some(only.clone())),
            _ => fail("its list has more than one member"),
        },
        ("range", bounds) => {
            range(call, &bounds.iter().map(number_of).collect::<Result<Vec<_>, _>>()?)
        }
        ("setproduct", lists) => product(call, lists),
        _ => deep(call),
    }
}

/// The functions that go over all that their arguments hold.
fn deep(call: &Call<'_>) -> Called {
    let weighed = || call.arguments.iter().try_for_each(|argument| call.budget.weigh(argument));
    let set = |members: &[Node]| Ok(Some(value::set(members, call.span)));
    match (call.name, call.arguments) {
        ("toset", [list]) => weighed().and_then(|()| set(elements_of(list)?)),
        ("distinct", [list]) => {
            weighed().and_then(|()| call.list(value::distinct(elements_of(list)?)))
        }
        ("setunion", lists) => weighed().and_then(|()| {
            set(&lists.iter().map(elements_of).collect::<Result<Vec<_>, _>>()?.concat())
        }),
        ("flatten", [list]) => weighed().and_then(|()| {
            let mut flat = Vec::new();
            flatten(elements_of(list)?, &mut flat);
            // An unknown member may be a list of any length.
            value::first_unknown(&flat, call.span)
                .map_or_else(|| call.list(flat), |unknown| Ok(Some(unknown)))
        }),
        ("contains" | "index", [list, wanted]) => {
            weighed().and_then(|()| search(call, elements_of(list)?, wanted))
        }
        (
            "compact" | "sort" | "sum" | "alltrue" | "anytrue" | "setintersection" | "setsubtract",
            _,
        )
        | ("zipmap", [_, _]) => {
            weighed()?;
            let keys =
                &call.arguments[..if call.name == "zipmap" { 1 } else { call.arguments.len() }];
            let unknown = Call { arguments: keys, ..*call }.unknown_member();
            unknown.map_or_else(|| of_known_members(call), |unknown| Ok(Some(unknown)))
        }
        _ => Ok(None),
    }
}

fn of_known_members(call: &Call<'_>) -> Called {
    let lists = call.arguments.iter().map(elements_of).collect::<Result<Vec<_>, _>>()?;
    let truths =
        |members: &[Node]| members.iter().map(value::truth_of).collect::<Result<Vec<_>, _>>();
    match (call.name, lists.as_slice()) {
        ("compact", [members]) => {
            call.list(members.iter().filter(|it| !it.is_null() && it.as_str() != Some("")).cloned())
        }
        ("sort", [members]) => {
            let mut members = members.to_vec();
            members.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            call.list(members)
        }
        ("sum", [members]) => call.number(members.iter().map(number_of).sum::<Result<f64, _>>()?),
        ("alltrue", [members]) => call.boolean(!truths(members)?.contains(&false)),
        ("anytrue", [members]) => call.boolean(truths(members)?.contains(&true)),
        ("zipmap", [keys, values]) => {
            let entry = |(key, value): (&Node, &Node)| {
                Ok(Entry::new(text_of(key)?, &key.span, value.clone()))
            };
            map(call, keys.iter().zip(*values).map(entry).collect::<Result<_, Failure>>()?)
        }
        ("setintersection" | "setsubtract", [first, others @ ..]) => {
            let identities =
                |members: &[Node]| members.iter().map(identity).collect::<Option<Vec<_>>>();
            let others = others
                .iter()
                .map(|it| identities(it).map(FxHashSet::from_iter))
                .collect::<Option<Vec<_>>>();
            let Some((own, others)) = identities(first).zip(others) else { return Ok(None) };
            let is_kept = |it: &String| {
                others.iter().all(|other| other.contains(it) == (call.name == "setintersection"))
            };
            let kept: Vec<_> = first
                .iter()
                .zip(own)
                .filter(|(_, it)| is_kept(it))
                .map(|(member, _)| member.clone())
                .collect();
            Ok(Some(value::set(&kept, call.span)))
        }
        _ => Ok(None),
    }
}

fn map(call: &Call<'_>, entries: Vec<Entry>) -> Called {
    call.budget.spend(entries.len())?;
    Ok(Some(Node::map(entries, call.span)))
}

fn flatten(members: &[Node], flat: &mut Vec<Node>) {
    for member in members {
        match elements(member) {
            Some(inner) => flatten(inner, flat),
            None => flat.push(member.clone()),
        }
    }
}

fn search(call: &Call<'_>, members: &[Node], wanted: &Node) -> Called {
    let verdicts: Vec<_> = members.iter().map(|member| value::equal(member, wanted)).collect();
    match (verdicts.iter().position(|it| *it == Some(true)), call.name) {
        (Some(_), "contains") => call.boolean(true),
        _ if verdicts.contains(&None) => {
            Ok(Some(Node::unknown("it searches values that are partly unknown", call.span)))
        }
        (Some(position), _) => call.number(position as f64),
        (None, "contains") => call.boolean(false),
        (None, _) => fail("its value is not in the list"),
    }
}

fn range(call: &Call<'_>, bounds: &[f64]) -> Called {
    let (start, end, step) = match *bounds {
        [end] => (0.0, end, end.signum()),
        [start, end] => (start, end, (end - start).signum()),
        [start, end, step] => (start, end, step),
        _ => return fail("range takes one to three numbers"),
    };
    let count = ((end - start) / step).ceil();
    if !(0.0..=MAX_RANGE as f64).contains(&count) {
        return fail("its range is too long");
    }
    call.list(
        (0..count as usize)
            .filter_map(|at| value::number(start + at as f64 * step, call.span).ok()),
    )
}

fn product(call: &Call<'_>, lists: &[Node]) -> Called {
    let mut rows = vec![Vec::new()];
    for list in lists {
        let members = elements_of(list)?;
        call.budget.spend(rows.len().saturating_mul(members.len()).saturating_mul(lists.len()))?;
        rows = rows
            .iter()
            .flat_map(|row| {
                members.iter().map(move |member| [row, std::slice::from_ref(member)].concat())
            })
            .collect();
    }
    let rows: Vec<_> = rows.into_iter().map(|row| Node::list(row, call.span)).collect();
    Ok(Some(if lists.iter().any(value::is_set) {
        value::set(&rows, call.span)
    } else {
        Node::list(rows, call.span)
    }))
}
