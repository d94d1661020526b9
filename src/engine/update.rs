//! Applies update expressions.

use super::{
    Error, Invalid, Item, Number, Path, Scalar, Segment, SetValue, UpdateAction, UpdateOperand,
    Value,
};

/// Refuses what DynamoDB refuses before it looks at the item.
pub(super) fn validate(actions: &[UpdateAction]) -> Result<(), Error> {
    Path::check_disjoint(actions.iter().map(UpdateAction::path))?;
    for action in actions {
        match action {
            UpdateAction::Add(_, Value::Scalar(Scalar::Number(_))) => {}
            UpdateAction::Add(_, set @ Value::Set(_))
            | UpdateAction::Delete(_, set @ Value::Set(_)) => set.validate(0)?,
            UpdateAction::Add(..) | UpdateAction::Delete(..) => return Err(wrong_type()),
            UpdateAction::Set(_, SetValue::Operand(single)) => validate_operand(single, None)?,
            UpdateAction::Set(_, SetValue::Plus(a, b) | SetValue::Minus(a, b)) => {
                [a, b].into_iter().try_for_each(|term| validate_operand(term, Some("N")))?
            }
            UpdateAction::Remove(_) => {}
        }
    }
    Ok(())
}

fn validate_operand(operand: &UpdateOperand, type_code: Option<&str>) -> Result<(), Error> {
    match operand {
        UpdateOperand::Value(value) if type_code.is_some_and(|code| code != value.type_code()) => {
            Err(wrong_type())
        }
        UpdateOperand::Value(_) | UpdateOperand::Path(_) => Ok(()),
        UpdateOperand::IfNotExists(_, fallback) => validate_operand(fallback, None),
        UpdateOperand::ListAppend(a, b) => {
            [a, b].into_iter().try_for_each(|list| validate_operand(list, Some("L")))
        }
    }
}

/// Every operand and list position refers to the item as it was before the update.
pub(super) fn apply(actions: &[UpdateAction], old: &Item) -> Result<Item, Error> {
    let mut edits = Vec::with_capacity(actions.len());
    for action in actions {
        edits.push((action.path(), outcome(action, old)?));
    }
    // Values go in by rising position, which orders appends. Removals follow by falling position,
    // so that none shifts the element that another names.
    edits.sort_by(|(a, a_value), (b, b_value)| match (a_value, b_value) {
        (Some(_), Some(_)) => a.nested.cmp(&b.nested),
        (None, None) => b.nested.cmp(&a.nested),
        _ => a_value.is_none().cmp(&b_value.is_none()),
    });
    let mut item = old.clone();
    for (path, value) in edits {
        let was_there = path.find(old).is_some();
        edit(&mut item, path, value, was_there)
            .ok_or_else(|| Invalid::Expression.because("a document path does not fit the item"))?;
    }
    Ok(item)
}

/// The value that an action leaves at its path.
fn outcome(action: &UpdateAction, old: &Item) -> Result<Option<Value>, Error> {
    let current = action.path().find(old);
    Ok(match (action, current) {
        (UpdateAction::Set(_, value), _) => Some(set_value(value, old)?),
        (UpdateAction::Remove(_), _) | (UpdateAction::Delete(..), None) => None,
        (UpdateAction::Add(_, value), None) => Some(value.clone()),
        (UpdateAction::Add(_, value) | UpdateAction::Delete(_, value), Some(current))
            if value.type_code() != current.type_code() =>
        {
            return Err(wrong_type());
        }
        (UpdateAction::Add(_, Value::Set(added)), Some(Value::Set(members))) => {
            Some(Value::Set(members | added))
        }
        (UpdateAction::Delete(_, Value::Set(taken)), Some(Value::Set(members))) => {
            Some(members - taken).filter(|left| !left.is_empty()).map(Value::Set)
        }
        (UpdateAction::Add(_, value), Some(current)) => {
            Some(Value::number(number(current)?.plus(number(value)?)?))
        }
        (UpdateAction::Delete(..), Some(_)) => return Err(wrong_type()),
    })
}

fn set_value(value: &SetValue, old: &Item) -> Result<Value, Error> {
    let arithmetic = |a, b, operation: fn(&Number, &Number) -> Result<Number, Error>| {
        operation(number(&operand(a, old)?)?, number(&operand(b, old)?)?).map(Value::number)
    };
    match value {
        SetValue::Operand(single) => operand(single, old),
        SetValue::Plus(a, b) => arithmetic(a, b, Number::plus),
        SetValue::Minus(a, b) => arithmetic(a, b, Number::minus),
    }
}

fn operand(source: &UpdateOperand, old: &Item) -> Result<Value, Error> {
    match source {
        UpdateOperand::Value(value) => Ok(value.clone()),
        UpdateOperand::Path(path) => path.find(old).cloned().ok_or_else(|| {
            Invalid::Expression.because(format!("the item has no `{}` to read", path.attribute))
        }),
        UpdateOperand::IfNotExists(path, fallback) => {
            path.find(old).map_or_else(|| operand(fallback, old), |value| Ok(value.clone()))
        }
        UpdateOperand::ListAppend(a, b) => match (operand(a, old)?, operand(b, old)?) {
            (Value::List(a), Value::List(b)) => Ok(Value::List([a, b].concat())),
            _ => Err(wrong_type()),
        },
    }
}

fn number(value: &Value) -> Result<&Number, Error> {
    match value {
        Value::Scalar(Scalar::Number(number)) => Ok(number),
        _ => Err(wrong_type()),
    }
}

fn wrong_type() -> Error {
    Invalid::Expression.because("an operand of the update has the wrong type")
}

/// Writes or removes the value at a path. `None` if the path's parent is not there.
fn edit(item: &mut Item, path: &Path, value: Option<Value>, was_there: bool) -> Option<()> {
    let put = |members: &mut Item, name: &super::Name, value| match value {
        Some(value) => _ = members.insert(name.clone(), value),
        None => _ = members.remove(name),
    };
    let Some((last, parents)) = path.nested.split_last() else {
        put(item, &path.attribute, value);
        return Some(());
    };
    let parent =
        parents.iter().try_fold(item.get_mut(&path.attribute)?, |value, segment| {
            match (value, segment) {
                (Value::Map(members), Segment::Member(name)) => members.get_mut(name),
                (Value::List(elements), Segment::Element(at)) => elements.get_mut(*at),
                _ => None,
            }
        })?;
    match (parent, last, value) {
        (Value::Map(members), Segment::Member(name), value) => put(members, name, value),
        (Value::List(elements), Segment::Element(at), Some(value)) if was_there => {
            *elements.get_mut(*at)? = value
        }
        (Value::List(elements), Segment::Element(_), Some(value)) => elements.push(value),
        (Value::List(elements), Segment::Element(at), None) if was_there => {
            _ = elements.remove(*at)
        }
        (Value::List(_), Segment::Element(_), None) => {}
        _ => return None,
    }
    Some(())
}
