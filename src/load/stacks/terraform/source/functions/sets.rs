//! The functions on sets.

use rustc_hash::FxHashSet;

use super::super::types::{Type, common_type};
use super::super::value::Value;
use super::collections::element;
use super::{Call, Called};

pub(super) fn call(call: &Call<'_>) -> Called {
    match (call.name, call.arguments.len()) {
        ("setunion" | "setintersection", 1..) | ("setsubtract", 2) => combine(call),
        ("setproduct", 2..) => product(call),
        _ => Ok(None),
    }
}

fn combine(call: &Call<'_>) -> Called {
    let all_as = |values: &[Value], kind: &Type| {
        let convert = |it: &Value| it.elements().and_then(|_| call.convert(it, kind));
        values.iter().map(convert).collect::<Result<Vec<_>, _>>()
    };
    let sets = all_as(call.arguments, &Type::Set(Type::Any.into()))?;
    let shared = common_type(&sets, call.budget).filter(|it| matches!(it, Type::Set(_)));
    let shared = shared.unwrap_or_else(|| Type::Set(Type::Unknown.into()));
    let Ok(sets) = all_as(&sets, &shared) else { return Ok(None) };
    let Some((first, others)) = sets.split_first() else { return Ok(None) };
    let members: Vec<_> = match call.name {
        "setunion" => sets.iter().flat_map(Value::members).cloned().collect(),
        _ if !sets.iter().all(Value::is_exact) => return Ok(None),
        name => {
            let spellings = |set: &Value| set.members().iter().map(Value::spelling).collect();
            let others: Vec<FxHashSet<_>> = others.iter().map(spellings).collect();
            let is_kept = |member: &&Value| {
                let own = member.spelling();
                others.iter().all(|other| other.contains(&own) == (name == "setintersection"))
            };
            first.members().iter().filter(is_kept).cloned().collect()
        }
    };
    let mut set = Value::set(element(first), &members, call.span);
    set.is_loose |= sets.iter().any(|it| it.is_loose) || shared.holds(&Type::Unknown);
    Ok(Some(set))
}

/// A list of tuples or, if any argument is a set, a set of them.
fn product(call: &Call<'_>) -> Called {
    let lists = call.arguments.iter().map(|it| call.as_list(it, Type::Any));
    let lists = lists.collect::<Result<Vec<_>, _>>()?;
    let mut rows = vec![Vec::new()];
    for list in &lists {
        let members = list.members();
        call.budget.spend(rows.len().saturating_mul(list.size()).saturating_mul(lists.len()))?;
        let extended = |row: &Vec<Value>| {
            members.iter().map(|it| [row, std::slice::from_ref(it)].concat()).collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(extended).collect();
    }
    let rows: Vec<_> = rows.into_iter().map(|row| Value::tuple(row, call.span)).collect();
    call.budget.spend(rows.iter().map(Value::size).fold(0, usize::saturating_add))?;
    let row = Type::Tuple(lists.iter().map(element).collect());
    let mut product = if call.arguments.iter().any(Value::is_set) {
        Value::set(row, &rows, call.span)
    } else {
        Value::list(row, rows, call.span)
    };
    product.is_loose |= lists.iter().any(|it| it.is_loose);
    Ok(Some(call.loose_if_any_is(product)))
}
