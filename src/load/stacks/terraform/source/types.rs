//! Terraform's types: the one that several values can share, and converting a value to one.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::budget::{Budget, fail};
use super::value::{Data, Evaluated, Value};
use crate::source::Text;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Type {
    /// Terraform knows the type, and it is not known here.
    Unknown,
    /// No type yet, as for a bare `null`.
    Any,
    String,
    Number,
    Bool,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Tuple(Rc<[Type]>),
    /// In the order of the names.
    Object(Rc<[(Text, Type)]>),
}

impl Type {
    /// The types of a collection's members.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => vec![element],
            Self::Tuple(members) => members.iter().collect(),
            Self::Object(fields) => fields.iter().map(|(_, kind)| kind).collect(),
            _ => Vec::new(),
        }
    }

    pub fn holds(&self, wanted: &Self) -> bool {
        self == wanted || self.parts().into_iter().any(|it| it.holds(wanted))
    }

    fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }
}

/// The type that Terraform converts values of these types to, so that they have the same. `None` if
/// there is none, or it follows a rule that is not followed here.
pub(super) fn unify(types: &[&Type], budget: &Budget) -> Option<Type> {
    budget.spend(types.len()).ok()?;
    let Some(first) = types.first() else { return Some(Type::Any) };
    let all = |test: fn(&Type) -> bool| types.iter().all(|it| test(it));
    let has = |wanted: Type| types.iter().any(|it| **it == wanted);
    if types.iter().all(|it| it == first) {
        return Some(Type::clone(first));
    }
    if all(|it| it.is_primitive() || matches!(it, Type::Any | Type::Unknown)) {
        return match (has(Type::Number), has(Type::Bool)) {
            _ if has(Type::String) => Some(Type::String),
            _ if has(Type::Unknown) => Some(Type::Unknown),
            (true, true) => None,
            (true, false) => Some(Type::Number),
            (false, _) => Some(Type::Bool),
        };
    }
    if has(Type::Unknown) {
        return Some(Type::Unknown);
    }
    let parts: Vec<_> = types.iter().map(|it| it.parts()).collect();
    let column = |at: usize| unify(&parts.iter().map(|it| it[at]).collect::<Vec<_>>(), budget);
    let pooled = || unify(&parts.concat(), budget).map(Rc::new);
    let is_like_first = |other: &&Type| match (first, other) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.iter().map(|it| &it.0).eq(b.iter().map(|it| &it.0)),
        _ => false,
    };
    match first {
        Type::Tuple(members) if types.iter().all(is_like_first) => {
            (0..members.len()).map(column).collect::<Option<_>>().map(Type::Tuple)
        }
        Type::Object(fields) if types.iter().all(is_like_first) => {
            let field = |(at, (name, _)): (usize, &(Text, Type))| Some((name.clone(), column(at)?));
            fields.iter().enumerate().map(field).collect::<Option<_>>().map(Type::Object)
        }
        _ if all(|it| matches!(it, Type::Object(_) | Type::Map(_))) => pooled().map(Type::Map),
        _ if all(|it| matches!(it, Type::Tuple(_) | Type::List(_))) => pooled().map(Type::List),
        _ if all(|it| matches!(it, Type::Set(_))) => pooled().map(Type::Set),
        // Beside other sequences, a set takes a list's type as it is, and gives a tuple its own.
        _ if all(|it| matches!(it, Type::Set(_) | Type::List(_))) => {
            pooled().map(Type::List).filter(|it| types.contains(&it))
        }
        _ if all(|it| matches!(it, Type::Set(_) | Type::Tuple(_))) => {
            pooled().map(Type::Set).filter(|it| types.contains(&it))
        }
        _ => None,
    }
}

pub(super) fn common_type(values: &[Value], budget: &Budget) -> Option<Type> {
    let types: Vec<_> = values.iter().map(Value::kind).collect();
    unify(&types.iter().collect::<Vec<_>>(), budget)
}

pub(super) fn convert(value: &Value, to: &Type, budget: &Budget) -> Evaluated {
    budget.spend(1)?;
    let span = &value.span;
    if is_of_other_sort(&value.kind(), to) {
        return fail("it does not have the type that is needed");
    }
    let mut converted = match (&value.data, to) {
        (_, Type::Any) => return Ok(value.clone()),
        (_, Type::Unknown) => return loosen(value, budget),
        (Data::Unknown(_), _) => {
            let kind = if to.holds(&Type::Any) { Type::Unknown } else { to.clone() };
            return Ok(value.clone().of_type(kind));
        }
        (Data::Null(from), _) => {
            let is_settled = *from == Type::Any || from == to || !to.holds(&Type::Any);
            let is_possible = *from == Type::Any
                || unify(&[from, to], budget).is_some_and(|it| it != Type::Unknown);
            let null = Value::new(Data::Null(to.clone()), span);
            Value { is_loose: !(is_settled && is_possible), ..null }
        }
        (_, Type::String) => Value::string(value.to_text()?, span),
        (_, Type::Number) => value.to_number()?,
        (_, Type::Bool) => Value::boolean(value.to_bool()?, span),
        _ => convert_collection(value, to, budget)?,
    };
    let is_empty = converted.members().is_empty() && converted.to_text().is_err();
    converted.is_loose |= is_empty && to.holds(&Type::Unknown);
    converted.is_loose |= value.is_unordered() && !converted.is_set();
    Ok(converted)
}

/// Whether conversion is refused by the types alone, and so even for null or an empty list.
fn is_of_other_sort(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Any | Type::Unknown, _) | (_, Type::Any | Type::Unknown) => false,
        (Type::Number, Type::Bool) | (Type::Bool, Type::Number) => true,
        (Type::List(from) | Type::Set(from), Type::List(to) | Type::Set(to))
        | (Type::Map(from), Type::Map(to)) => is_of_other_sort(from, to),
        _ => from.is_primitive() != to.is_primitive(),
    }
}

fn convert_collection(value: &Value, to: &Type, budget: &Budget) -> Evaluated {
    let span = &value.span;
    let each = |members: &[Value], to: &Type| {
        members.iter().map(|it| convert(it, to, budget)).collect::<Result<Vec<_>, _>>()
    };
    match to {
        Type::Tuple(types) if value.elements()?.len() == types.len() => {
            let members = value.members().iter().zip(types.iter());
            let members = members.map(|(member, to)| convert(member, to, budget));
            Ok(Value::tuple(members.collect::<Result<_, _>>()?, span))
        }
        Type::Object(fields) if value.is_mapping() => {
            let key_of = |name: &Text| {
                let written = value.entries().find(|(key, _)| key.as_str() == Some(name));
                written.map_or_else(|| Value::string(name.clone(), span), |(key, _)| key.clone())
            };
            budget.spend(fields.len() * value.members().len() / 64)?;
            let field = |(name, to): &(Text, Type)| {
                let key = key_of(name);
                convert(&value.index(&key, span)?, to, budget).map(|member| (key, member))
            };
            Ok(Value::object(fields.iter().map(field).collect::<Result<Vec<_>, _>>()?, span))
        }
        Type::List(element) | Type::Set(element) | Type::Map(element)
            if value.shape().is_some() && value.is_mapping() == matches!(to, Type::Map(_)) =>
        {
            let (mut element, mut members) =
                (Type::clone(element), each(value.members(), element)?);
            let mut is_loose = false;
            // `any` is settled by the members or, with none, by the type that they would have had.
            if element.holds(&Type::Any) {
                let own = value.shape().map(Type::parts).unwrap_or_default();
                let settled = match (members.is_empty(), own.first()) {
                    (true, Some(own)) if element == Type::Any => Some(Type::clone(own)),
                    (true, _) => Some(element),
                    (false, _) => common_type(&members, budget),
                };
                is_loose = settled.is_none() || (members.is_empty() && value.is_loose);
                element = settled.unwrap_or(Type::Unknown);
                members = each(&members, &element)?;
            }
            let mut converted = match to {
                Type::List(_) => Value::list(element, members, span),
                Type::Set(_) => {
                    budget.spend(value.size())?;
                    Value::set(element, &members, span)
                }
                _ => {
                    let keys = value.entries().map(|(key, _)| key.clone());
                    Value::map(element, keys.zip(members).collect(), span)
                }
            };
            converted.is_loose |= is_loose;
            Ok(converted)
        }
        _ => fail("it does not have the type that is needed"),
    }
}

/// A value after conversion to a type that is not known. Only a string is sure to stay as it is.
pub(super) fn loosen(value: &Value, budget: &Budget) -> Evaluated {
    budget.spend(1)?;
    let members = value.members().iter().map(|it| loosen(it, budget));
    let members = members.collect::<Result<Vec<_>, _>>()?;
    let loose = match &value.data {
        _ if value.kind() == Type::String => return Ok(value.clone()),
        Data::Unknown(_) => return Ok(value.clone().of_type(Type::Unknown)),
        Data::Collection(_) if value.is_mapping() => {
            Value::object(value.entries().map(|(key, _)| key.clone()).zip(members), &value.span)
        }
        Data::Collection(_) if value.is_set() => Value::set(Type::Unknown, &members, &value.span),
        // As a set, it would lose its repeats.
        Data::Collection(_) if has_repeat(&members) => {
            return Ok(Value::derived("toset", [value], &value.span));
        }
        Data::Collection(_) => Value::tuple(members, &value.span),
        _ => value.clone(),
    };
    Ok(Value { is_loose: true, ..loose })
}

fn has_repeat(members: &[Value]) -> bool {
    let mut seen = FxHashSet::default();
    !members.iter().all(|it| seen.insert(it.to_text().map_err(|_| it.fingerprint())))
}
