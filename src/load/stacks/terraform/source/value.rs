//! Terraform's values, held in the shared tree so that each keeps the place where it was written.

use std::cell::Cell;
use std::sync::Arc;

use crate::source::{Entry, Kind, MAX_NESTING, Node, Span, Text};

pub(super) const MAX_STEPS: usize = 20_000_000;

/// Starts text that stands for a string which is not known. Readers take it for a placeholder.
pub(super) const PLACEHOLDER: &str = "${";

/// What Terraform would report as an error, and `try` would catch.
#[derive(Clone, Debug)]
pub(super) struct Failure(pub Text);

pub(super) type Evaluated = Result<Node, Failure>;

pub(super) fn fail<T>(reason: impl Into<Text>) -> Result<T, Failure> {
    Err(Failure(reason.into()))
}

/// Counts the work done for one root module.
#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<(), Failure> {
        self.0.set(self.0.get().saturating_add(steps));
        if self.is_spent() { fail("the configuration is too large") } else { Ok(()) }
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > MAX_STEPS
    }

    /// Pays for going over a whole value, whose parts may be shared many times.
    pub fn weigh(&self, value: &Node) -> Result<(), Failure> {
        self.weigh_at(value, 0)
    }

    fn weigh_at(&self, value: &Node, depth: usize) -> Result<(), Failure> {
        if depth > MAX_NESTING {
            return fail("it is nested too deeply");
        }
        self.spend(1)?;
        let children = elements(value)
            .unwrap_or_default()
            .iter()
            .chain(value.entries().iter().map(|it| &it.value));
        children.into_iter().try_for_each(|child| self.weigh_at(child, depth + 1))
    }
}

pub(super) fn number(value: f64, span: &Span) -> Evaluated {
    // Adding zero turns -0 into 0.
    if value.is_finite() {
        Ok(Node::new(Kind::Number((value + 0.0).to_string().into()), span))
    } else {
        fail("it is not a finite number")
    }
}

pub(super) fn boolean(value: bool, span: &Span) -> Node {
    Node::new(Kind::Bool(value), span)
}

/// A set of some members: each once and, if they are strings, in order.
pub(super) fn set(members: &[Node], span: &Span) -> Node {
    let mut members = distinct(members);
    if members.iter().all(|member| matches!(member.kind, Kind::Text(_))) {
        members.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    }
    Node::new(Kind::Tagged(Arc::new(("set".into(), Node::list(members, span)))), span)
}

/// Members that are not wholly known are taken to differ.
pub(super) fn distinct(members: &[Node]) -> Vec<Node> {
    let mut seen = rustc_hash::FxHashSet::default();
    members
        .iter()
        .filter(|member| identity(member).is_none_or(|it| seen.insert(it)))
        .cloned()
        .collect()
}

pub(super) fn is_set(value: &Node) -> bool {
    matches!(value.kind, Kind::Tagged(_))
}

/// The members of a list or a set.
pub(super) fn elements(value: &Node) -> Option<&[Node]> {
    match &value.kind {
        Kind::List(items) => Some(items),
        Kind::Tagged(set) => Some(set.1.items()),
        _ => None,
    }
}

/// A map's entries in the order of their keys, which is how Terraform goes over them.
pub(super) fn sorted_entries(value: &Node) -> Vec<&Entry> {
    let mut entries: Vec<_> = value.entries().iter().collect();
    entries.sort_by(|a, b| a.key.value.cmp(&b.key.value));
    entries
}

/// Whether a map has a key that is not known, and so may hold any.
pub(super) fn has_unknown_key(value: &Node) -> bool {
    value.entries().iter().any(|entry| entry.key.value.starts_with(PLACEHOLDER))
}

/// The keys and values that `for` and `for_each` go over.
pub(super) fn pairs(collection: &Node) -> Result<Vec<(Node, Node)>, Failure> {
    if collection.is_map() {
        let key = |entry: &Entry| match &entry.key.value {
            key if key.starts_with(PLACEHOLDER) => {
                Node::unknown("its key is not known", &entry.key.span)
            }
            key => Node::text(key.clone(), &entry.key.span),
        };
        return Ok(sorted_entries(collection)
            .into_iter()
            .map(|entry| (key(entry), entry.value.clone()))
            .collect());
    }
    let Some(members) = elements(collection) else { return fail("it is not a collection") };
    let key = |at: usize, member: &Node| {
        if is_set(collection) { Ok(member.clone()) } else { number(at as f64, &member.span) }
    };
    members.iter().enumerate().map(|(at, member)| Ok((key(at, member)?, member.clone()))).collect()
}

/// Text that is the same for equal values only. `None` if any part is unknown.
pub(super) fn identity(value: &Node) -> Option<String> {
    let mut text = String::new();
    write_identity(value, &mut text).map(|()| text)
}

fn write_identity(value: &Node, text: &mut String) -> Option<()> {
    use std::fmt::Write;
    match &value.kind {
        Kind::Unknown(_) => return None,
        Kind::Null => text.push('~'),
        Kind::Bool(flag) => write!(text, "{flag}").ok()?,
        Kind::Number(_) => write!(text, "#{}", value.as_number()?).ok()?,
        Kind::Text(string) => write!(text, "{string:?}").ok()?,
        Kind::Map(_) if has_unknown_key(value) => return None,
        Kind::Map(_) => {
            text.push('{');
            for entry in sorted_entries(value) {
                write!(text, "{:?}", entry.key.value).ok()?;
                write_identity(&entry.value, text)?;
            }
        }
        Kind::List(_) | Kind::Tagged(_) => {
            text.push('[');
            elements(value)?.iter().try_for_each(|member| write_identity(member, text))?;
        }
    }
    text.push(';');
    Some(())
}

/// `None` if it cannot be told.
pub(super) fn equal(a: &Node, b: &Node) -> Option<bool> {
    if a.is_null() != b.is_null() && !a.is_unknown() && !b.is_unknown() {
        return Some(false);
    }
    Some(identity(a)? == identity(b)?)
}

/// An unknown value at `span`, for the same reason as the first of some values that is unknown.
pub(super) fn first_unknown<'a>(
    values: impl IntoIterator<Item = &'a Node>,
    span: &Span,
) -> Option<Node> {
    values
        .into_iter()
        .find(|value| value.is_unknown())
        .map(|unknown| Node::new(unknown.kind.clone(), span))
}

pub(super) fn text_of(value: &Node) -> Result<&str, Failure> {
    value.as_str().map_or_else(|| fail("a string is needed"), Ok)
}

pub(super) fn number_of(value: &Node) -> Result<f64, Failure> {
    value.as_number().map_or_else(|| fail("a number is needed"), Ok)
}

pub(super) fn truth_of(value: &Node) -> Result<bool, Failure> {
    value
        .as_str()
        .and_then(|text| text.parse().ok())
        .map_or_else(|| fail("true or false is needed"), Ok)
}

pub(super) fn elements_of(value: &Node) -> Result<&[Node], Failure> {
    elements(value).map_or_else(|| fail("a list or a set is needed"), Ok)
}

/// A member of a collection by its key or position.
pub(super) fn member(collection: &Node, key: &str, span: &Span) -> Evaluated {
    let in_list = || collection.items().get(key.parse::<usize>().ok()?);
    match collection.entry(key).map(|entry| &entry.value).or_else(in_list) {
        Some(found) => Ok(found.clone()),
        None if collection.is_unknown() => Ok(Node::new(collection.kind.clone(), span)),
        None if has_unknown_key(collection) => {
            Ok(Node::unknown("the keys of its map are not known", span))
        }
        None => fail(format!("there is no `{key}` in what it reads")),
    }
}
