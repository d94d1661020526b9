//! Expressions with their placeholders resolved, and the document paths in them.

use std::collections::BTreeMap;

use super::{Error, Invalid, Item, Name, Value};

/// A document path such as `order.lines[0]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub attribute: Name,
    pub nested: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Member(Name),
    Element(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Path(Path),
    Value(Value),
    Size(Path),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A key condition, a condition or a filter.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Compare(Operand, Comparator, Operand),
    Between(Operand, Operand, Operand),
    In(Operand, Vec<Operand>),
    Exists(Path),
    NotExists(Path),
    HasType(Path, Operand),
    BeginsWith(Operand, Operand),
    Contains(Operand, Operand),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum UpdateAction {
    Set(Path, SetValue),
    Remove(Path),
    Add(Path, Value),
    Delete(Path, Value),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetValue {
    Operand(UpdateOperand),
    Plus(UpdateOperand, UpdateOperand),
    Minus(UpdateOperand, UpdateOperand),
}

#[derive(Clone, Debug, PartialEq)]
pub enum UpdateOperand {
    Path(Path),
    Value(Value),
    IfNotExists(Path, Box<UpdateOperand>),
    ListAppend(Box<UpdateOperand>, Box<UpdateOperand>),
}

impl Path {
    pub fn top(attribute: impl Into<Name>) -> Self {
        Self { attribute: attribute.into(), nested: Vec::new() }
    }

    pub(super) fn find<'a>(&self, item: &'a Item) -> Option<&'a Value> {
        self.nested.iter().try_fold(item.get(&self.attribute)?, |value, segment| {
            match (value, segment) {
                (Value::Map(members), Segment::Member(name)) => members.get(name),
                (Value::List(elements), Segment::Element(at)) => elements.get(*at),
                _ => None,
            }
        })
    }

    /// Refuses paths of which one lies inside another, or that treat one value as both a list
    /// and a map.
    pub(super) fn check_disjoint<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
        let mut sorted: Vec<_> = paths.collect();
        sorted.sort_by_key(|path| (&path.attribute, &path.nested));
        let clash = sorted.windows(2).find(|pair| {
            let fork = pair[0].nested.iter().zip(&pair[1].nested).find(|(a, b)| a != b);
            let same_kind = |(a, b)| std::mem::discriminant(a) == std::mem::discriminant(b);
            pair[0].attribute == pair[1].attribute && !fork.is_some_and(same_kind)
        });
        match clash {
            Some(pair) => Err(Invalid::Expression
                .because(format!("two paths into `{}` overlap", pair[0].attribute))),
            None => Ok(()),
        }
    }
}

impl Comparator {
    pub(super) const ALL: [Self; 6] = [
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::LessOrEqual,
        Self::Greater,
        Self::GreaterOrEqual,
    ];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

impl Condition {
    pub fn equals(attribute: impl Into<Name>, value: Value) -> Self {
        Self::Compare(Operand::Path(Path::top(attribute)), Comparator::Equal, Operand::Value(value))
    }

    /// The conjunction of some conditions, or `None` if there are none.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Option<Self> {
        conditions.into_iter().reduce(|left, right| Self::And(Box::new(left), Box::new(right)))
    }

    /// The comparisons and functions in a condition, without the logic that joins them.
    pub fn tests(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.tests(),
            Self::And(left, right) | Self::Or(left, right) => {
                [left.tests(), right.tests()].concat()
            }
            test => vec![test],
        }
    }

    /// The parts that must all hold.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::And(left, right) => [left.conjuncts(), right.conjuncts()].concat(),
            other => vec![other],
        }
    }

    /// The attributes that must each equal a value.
    pub fn equalities(&self) -> impl Iterator<Item = (&Name, &Value)> {
        self.conjuncts().into_iter().filter_map(|it| match it {
            Self::Compare(Operand::Path(path), Comparator::Equal, Operand::Value(value))
            | Self::Compare(Operand::Value(value), Comparator::Equal, Operand::Path(path))
                if path.nested.is_empty() =>
            {
                Some((&path.attribute, value))
            }
            _ => None,
        })
    }

    pub fn paths(&self) -> Vec<&Path> {
        let mut paths = Vec::new();
        for test in self.tests() {
            if let Self::Exists(path) | Self::NotExists(path) | Self::HasType(path, _) = test {
                paths.push(path);
            }
            paths.extend(test.operands().into_iter().filter_map(|operand| match operand {
                Operand::Path(path) | Operand::Size(path) => Some(path),
                Operand::Value(_) => None,
            }));
        }
        paths
    }

    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Compare(a, _, b) | Self::BeginsWith(a, b) | Self::Contains(a, b) => vec![a, b],
            Self::Between(value, low, high) => vec![value, low, high],
            Self::In(value, options) => std::iter::once(value).chain(options).collect(),
            Self::HasType(_, code) => vec![code],
            _ => Vec::new(),
        }
    }
}

impl UpdateAction {
    pub fn set(attribute: impl Into<Name>, value: Value) -> Self {
        Self::Set(Path::top(attribute), SetValue::Operand(UpdateOperand::Value(value)))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Set(path, _)
            | Self::Remove(path)
            | Self::Add(path, _)
            | Self::Delete(path, _) => path,
        }
    }
}

/// The parts of an item that some disjoint paths name.
pub(super) fn project(item: &Item, paths: &[Path]) -> Item {
    let mut wanted: BTreeMap<&Name, Vec<&[Segment]>> = BTreeMap::new();
    for path in paths {
        wanted.entry(&path.attribute).or_default().push(&path.nested);
    }
    let part = |(name, rests): (&Name, Vec<_>)| {
        Some((name.clone(), project_value(item.get(name)?, &rests)?))
    };
    wanted.into_iter().filter_map(part).collect()
}

fn project_value(value: &Value, paths: &[&[Segment]]) -> Option<Value> {
    let mut wanted: BTreeMap<&Segment, Vec<&[Segment]>> = BTreeMap::new();
    for path in paths {
        let Some((first, rest)) = path.split_first() else { return Some(value.clone()) };
        wanted.entry(first).or_default().push(rest);
    }
    let (mut members, mut elements) = (Item::new(), Vec::new());
    for (segment, rests) in wanted {
        let inside = |child: Option<&Value>| project_value(child?, &rests);
        match (value, segment) {
            (Value::Map(all), Segment::Member(name)) => {
                members.extend(inside(all.get(name)).map(|part| (name.clone(), part)));
            }
            (Value::List(all), Segment::Element(at)) => elements.extend(inside(all.get(*at))),
            _ => {}
        }
    }
    match (members.is_empty(), elements.is_empty()) {
        (false, _) => Some(Value::Map(members)),
        (_, false) => Some(Value::List(elements)),
        _ => None,
    }
}
