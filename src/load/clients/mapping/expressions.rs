//! Conditions and updates, as the objects that become expressions.

use super::super::boto3::conditions::{Attribute, is_test, test};
use crate::interpret::{Interpreter, Site, Value};
use crate::source::Text;

/// A longer expression is unknown. DynamoDB takes no more than 4 KB of one.
const MAX_WEIGHT: usize = 1000;

/// The form of a comparison, by any mapper's name for it.
pub fn form_of(operator: &str) -> Option<&'static str> {
    Some(match operator.replace('_', "").to_ascii_lowercase().as_str() {
        "eq" => "{} = {}",
        "ne" => "{} <> {}",
        "lt" => "{} < {}",
        "le" | "lte" => "{} <= {}",
        "gt" => "{} > {}",
        "ge" | "gte" => "{} >= {}",
        "between" => "{} BETWEEN {} AND {}",
        "in" | "isin" => "{} IN ({})",
        "contains" => "contains({}, {})",
        "begins" | "beginswith" | "startswith" => "begins_with({}, {})",
        "exists" => "attribute_exists({})",
        "notexists" | "doesnotexist" => "attribute_not_exists({})",
        _ => return None,
    })
}

/// A test or a change of an attribute, which is given by its name.
pub fn compare(form: &'static str, attribute: Value, values: &[Value], site: Site) -> Value {
    let attribute = Value::native(Attribute::named(attribute));
    test(form, std::iter::once(attribute).chain(values.iter().cloned()).collect(), false, site)
}

/// Two conditions in a form that has room for both, or the one that is there.
fn joined(run: &mut Interpreter<'_>, form: &'static str, pair: [&Value; 2], site: Site) -> Value {
    run.distribute(pair[0], &mut |run, first| {
        run.distribute(
            pair[1],
            &mut |run, second| match (first.is_nothing(), second.is_nothing()) {
                (true, _) => second.clone(),
                (_, true) => first.clone(),
                _ if first.weight() + second.weight() > MAX_WEIGHT => {
                    run.computed(&[first.clone(), second.clone()])
                }
                _ => test(form, vec![first.clone(), second.clone()], true, site),
            },
        )
    })
}

pub fn all_of(run: &mut Interpreter<'_>, conditions: &[Value], site: Site) -> Value {
    conditions.iter().fold(Value::Undefined, |all, it| joined(run, "({} AND {})", [&all, it], site))
}

/// Conditions in a row, each with whether `OR` comes before it. `AND` binds the tighter.
pub fn chained(run: &mut Interpreter<'_>, conditions: Vec<(bool, Value)>, site: Site) -> Value {
    conditions.chunk_by(|_, next| !next.0).fold(Value::Undefined, |any, terms| {
        let terms: Vec<_> = terms.iter().map(|it| it.1.clone()).collect();
        let all = all_of(run, &terms, site);
        joined(run, "({} OR {})", [&any, &all], site)
    })
}

/// `range` may be nothing, or something that is not known to be a test.
pub fn key_condition(
    run: &mut Interpreter<'_>,
    [attribute, value]: [Value; 2],
    range: &Value,
    site: Site,
) -> Value {
    let range = run.distribute(range, &mut |run, it| match it.is_nothing() || is_test(it) {
        true => it.clone(),
        false => compare("{} > {}", run.unknown(), &[run.computed(std::slice::from_ref(it))], site),
    });
    let equality = compare("{} = {}", attribute, &[super::required(run, &value)], site);
    joined(run, "{} AND {}", [&equality, &range], site)
}

/// The actions of an update, each attribute's last.
#[derive(Default)]
pub struct Changes(Vec<(Option<Text>, &'static str, Value)>);

impl Changes {
    pub const SET: &str = "{} = {}";
    pub const SET_ONCE: &str = "{} = if_not_exists({}, {})";
    pub const APPEND: &str = "{} = list_append({}, {})";
    pub const REMOVE: &str = "REMOVE";
    pub const ADD: &str = "ADD";
    pub const DELETE: &str = "DELETE";

    pub fn push(&mut self, action: &'static str, attribute: Value, value: &Value, site: Site) {
        let (name, value) = (attribute.as_key(), value.clone());
        let (clause, change) = match action {
            Self::REMOVE => ("REMOVE {}", compare("{}", attribute, &[], site)),
            Self::ADD => ("ADD {}", compare("{} {}", attribute, &[value], site)),
            Self::DELETE => ("DELETE {}", compare("{} {}", attribute, &[value], site)),
            Self::SET => ("SET {}", compare(action, attribute, &[value], site)),
            _ => {
                let again = Value::native(Attribute::named(attribute.clone()));
                ("SET {}", compare(action, attribute, &[again, value], site))
            }
        };
        self.0.retain(|it| name.is_none() || it.0 != name);
        self.0.push((name, clause, change));
    }

    /// Adds a change of attributes that are not known, to values that come from `source`.
    pub fn push_unknown(&mut self, run: &mut Interpreter<'_>, source: &Value, site: Site) {
        let value = run.computed(std::slice::from_ref(source));
        self.push(Self::SET, run.unknown(), &value, site);
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.0.iter().any(|it| it.0.as_deref() == Some(attribute))
    }

    pub fn expression(&self, run: &mut Interpreter<'_>, site: Site) -> Value {
        let mut whole = Value::Undefined;
        for clause in ["SET {}", "REMOVE {}", "ADD {}", "DELETE {}"] {
            let own: Vec<_> =
                self.0.iter().filter(|it| it.1 == clause).map(|it| it.2.clone()).collect();
            if !own.is_empty() {
                let clause = test(clause, vec![listed(&own, site)], true, site);
                whole = joined(run, "{} {}", [&whole, &clause], site);
            }
        }
        whole
    }
}

/// Halving keeps a long list shallow.
fn listed(changes: &[Value], site: Site) -> Value {
    match changes.split_at(changes.len() / 2) {
        ([], rest) => rest.first().cloned().unwrap_or_default(),
        (first, rest) => test("{}, {}", vec![listed(first, site), listed(rest, site)], true, site),
    }
}
