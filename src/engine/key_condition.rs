//! Checks a Query's key condition against the key that it reads.

use super::{Comparator, Condition, Error, Invalid, Key, KeySchema, Name, Operand, Value};

/// The partition that a key condition names, if DynamoDB accepts the condition.
pub(super) fn partition_of(condition: &Condition, key: &KeySchema) -> Result<Key, Error> {
    let mut clauses = Vec::new();
    collect(condition, &mut clauses)?;
    for (at, clause) in clauses.iter().enumerate() {
        let name = clause.attribute;
        let Some(attribute) = key.attributes().find(|attribute| attribute.name == *name) else {
            return Err(refuse(format!("`{name}` is not part of the key")));
        };
        if clauses[..at].iter().any(|earlier| earlier.attribute == name) {
            return Err(refuse(format!("`{name}` has more than one condition")));
        }
        clause.values.iter().try_for_each(|value| attribute.accept(value).map(drop))?;
    }

    let clause_on = |name: &Name| clauses.iter().find(|clause| clause.attribute == name);
    let is_pinned = |name| clause_on(name).is_some_and(|clause| clause.is_equality);
    let last_used = key.sort.iter().rposition(|attribute| clause_on(&attribute.name).is_some());
    let must_be_pinned = key.partition.iter().chain(&key.sort[..last_used.unwrap_or(0)]);
    if let Some(loose) =
        must_be_pinned.map(|attribute| &attribute.name).find(|name| !is_pinned(name))
    {
        return Err(refuse(format!("`{loose}` needs a condition with `=`")));
    }
    let values = key
        .partition
        .iter()
        .filter_map(|attribute| clause_on(&attribute.name)?.values[0].as_scalar());
    Ok(values.cloned().collect())
}

struct Clause<'a> {
    attribute: &'a Name,
    /// Never empty.
    values: Vec<&'a Value>,
    is_equality: bool,
}

fn collect<'a>(condition: &'a Condition, clauses: &mut Vec<Clause<'a>>) -> Result<(), Error> {
    use Operand::{Path, Value};
    let (path, values) = match condition {
        Condition::And(left, right) => {
            return collect(left, clauses).and_then(|()| collect(right, clauses));
        }
        Condition::Compare(Path(path), comparator, Value(value))
        | Condition::Compare(Value(value), comparator, Path(path))
            if *comparator != Comparator::NotEqual =>
        {
            (path, vec![value])
        }
        Condition::BeginsWith(Path(path), Value(prefix)) => (path, vec![prefix]),
        Condition::Between(Path(path), Value(low), Value(high)) => (path, vec![low, high]),
        _ => {
            return Err(refuse(
                "only =, <, <=, >, >=, BETWEEN and begins_with, joined by AND, are allowed",
            ));
        }
    };
    if !path.nested.is_empty() {
        return Err(refuse("a nested attribute cannot be a key"));
    }
    let is_equality = matches!(condition, Condition::Compare(_, Comparator::Equal, _));
    clauses.push(Clause { attribute: &path.attribute, values, is_equality });
    Ok(())
}

fn refuse(reason: impl std::fmt::Display) -> Error {
    Invalid::KeyCondition.because(format!("in the key condition, {reason}"))
}
