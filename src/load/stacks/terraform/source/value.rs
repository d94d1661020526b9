//! Terraform's values, each with its type and the place where it was written.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::budget::{Failure, fail};
use super::number;
use super::types::Type;
use super::unknown::Unknown;
use crate::source::{Kind, Node, Span, Text};

pub(super) type Evaluated = Result<Value, Failure>;

#[derive(Clone)]
pub(super) struct Value {
    pub data: Data,
    pub span: Span,
    /// Terraform may have converted it to a type that is not known here: a number may now be a
    /// string, and a tuple a list or a set in another order. It can be used, but not compared.
    pub is_loose: bool,
}

#[derive(Clone)]
pub(super) enum Data {
    Unknown(Rc<Unknown>),
    Null(Type),
    Bool(bool),
    Number(f64),
    String(Text),
    Collection(Rc<Collection>),
}

/// A tuple, list, set, object or map. Members may be shared many times, so what would take a walk
/// to find is worked out once.
pub(super) struct Collection {
    pub kind: Type,
    /// Of an object or a map: the known keys in order, then the unknown ones.
    keys: Vec<Value>,
    members: Vec<Value>,
    size: usize,
    depth: usize,
    is_exact: bool,
    fingerprint: u64,
}

pub(super) fn fingerprint(of: impl Hash) -> u64 {
    FxBuildHasher.hash_one(of)
}

impl Value {
    pub fn new(data: Data, span: &Span) -> Self {
        Self { data, span: span.clone(), is_loose: false }
    }

    pub fn null(span: &Span) -> Self {
        Self::new(Data::Null(Type::Any), span)
    }

    pub fn boolean(flag: bool, span: &Span) -> Self {
        Self::new(Data::Bool(flag), span)
    }

    pub fn count(count: usize, span: &Span) -> Self {
        Self::new(Data::Number(count as f64), span)
    }

    pub fn string(text: impl Into<Text>, span: &Span) -> Self {
        Self::new(Data::String(text.into()), span)
    }

    pub fn tuple(members: Vec<Self>, span: &Span) -> Self {
        let kind = Type::Tuple(members.iter().map(Self::kind).collect());
        Self::collection(kind, Vec::new(), members, span)
    }

    /// The members must already have the type `element`.
    pub fn list(element: Type, members: Vec<Self>, span: &Span) -> Self {
        Self::collection(Type::List(element.into()), Vec::new(), members, span)
    }

    /// Holds each member once, in Terraform's order.
    pub fn set(element: Type, members: &[Self], span: &Span) -> Self {
        let mut members = distinct(members);
        let is_ordered = members.len() < 2 || members.iter().all(Self::is_exact);
        if element == Type::Number {
            let rank = |it: &Self| it.as_number().unwrap_or(f64::INFINITY);
            members.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        } else {
            members.sort_by_cached_key(|it| {
                (it.is_null(), it.as_str().map_or_else(|| it.spelling(), str::to_owned))
            });
        }
        let set = Self::collection(Type::Set(element.into()), Vec::new(), members, span);
        Self { is_loose: !is_ordered, ..set }
    }

    pub fn object(entries: impl IntoIterator<Item = (Self, Self)>, span: &Span) -> Self {
        let (keys, members) = in_key_order(entries);
        let field = |(key, member): (&Self, &Self)| Some((key.as_str()?.into(), member.kind()));
        let kind = Type::Object(keys.iter().zip(&members).filter_map(field).collect());
        Self::collection(kind, keys, members, span)
    }

    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>, span: &Span) -> Self {
        Self::object(fields.into_iter().map(|(name, it)| (Self::string(name, span), it)), span)
    }

    /// The members must already have the type `element`.
    pub fn map(element: Type, entries: Vec<(Self, Self)>, span: &Span) -> Self {
        let (keys, members) = in_key_order(entries);
        Self::collection(Type::Map(element.into()), keys, members, span)
    }

    fn collection(kind: Type, keys: Vec<Self>, members: Vec<Self>, span: &Span) -> Self {
        let parts = || keys.iter().chain(&members);
        let collection = Collection {
            size: parts().fold(1, |size, it| it.size().saturating_add(size)),
            depth: 1 + members.iter().map(Self::depth).max().unwrap_or(0),
            is_exact: parts().all(Self::is_exact),
            fingerprint: parts().fold(1, |sum, it| fingerprint((sum, it.fingerprint()))),
            kind,
            keys,
            members,
        };
        Self::new(Data::Collection(Rc::new(collection)), span)
    }

    /// A literal, or a tree that was read from JSON.
    pub fn of_literal(kind: &Kind, span: &Span) -> Self {
        let of_node = |node: &Node| Self::of_literal(&node.kind, &node.span);
        match kind {
            Kind::Null => Self::null(span),
            Kind::Bool(flag) => Self::boolean(*flag, span),
            Kind::Number(text) => number::parse(text, span)
                .unwrap_or_else(|Failure(reason)| Self::unknown(reason, span)),
            // Terraform joins a combining mark to its letter.
            Kind::Text(text) if !text.is_ascii() && text.contains(is_combining) => {
                Self::unknown("its text is not in Unicode's composed form", span)
            }
            Kind::Text(text) => Self::string(text.clone(), span),
            Kind::List(items) => Self::tuple(items.iter().map(of_node).collect(), span),
            Kind::Map(_) => {
                let node = Node::new(kind.clone(), span);
                let entries = node.entries().iter();
                let entries = entries.map(|it| {
                    (Self::string(it.key.value.clone(), &it.key.span), of_node(&it.value))
                });
                Self::object(entries, span)
            }
            Kind::Unknown(it) => Self::unknown(it.reason.clone(), span),
            _ => Self::unknown("it is not a value that Terraform has", span),
        }
    }

    pub fn at(&self, span: &Span) -> Self {
        Self { span: span.clone(), ..self.clone() }
    }

    /// Its type, as far as that is known.
    pub fn kind(&self) -> Type {
        match &self.data {
            _ if self.is_loose || self.has_unknown_key() => Type::Unknown,
            Data::Unknown(unknown) => unknown.kind.clone(),
            Data::Null(kind) => kind.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::Collection(collection) => collection.kind.clone(),
        }
    }

    fn as_collection(&self) -> Option<&Collection> {
        if let Data::Collection(collection) = &self.data { Some(collection) } else { None }
    }

    /// The type that a collection was made with, even if it is loose.
    pub fn shape(&self) -> Option<&Type> {
        self.as_collection().map(|it| &it.kind)
    }

    /// How many values it holds, itself included.
    pub fn size(&self) -> usize {
        self.as_collection().map_or(1, |it| it.size)
    }

    pub fn depth(&self) -> usize {
        self.as_collection().map_or(0, |it| it.depth)
    }

    /// Whether nothing in it is unknown or loose.
    pub fn is_exact(&self) -> bool {
        !self.is_loose && !self.is_unknown() && self.as_collection().is_none_or(|it| it.is_exact)
    }

    /// Equal for values that were made from the same inputs in the same way.
    pub fn fingerprint(&self) -> u64 {
        match &self.data {
            Data::Unknown(unknown) => fingerprint(&unknown.text),
            Data::Null(_) => 0,
            Data::Bool(flag) => fingerprint(("bool", flag)),
            Data::Number(number) => fingerprint(("number", number.to_bits())),
            Data::String(text) => fingerprint(text),
            Data::Collection(collection) => collection.fingerprint,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self.shape(), Some(Type::Set(_)))
    }

    pub fn is_mapping(&self) -> bool {
        matches!(self.shape(), Some(Type::Map(_) | Type::Object(_)))
    }

    /// Whether it is a sequence whose members may be in another order.
    pub fn is_unordered(&self) -> bool {
        self.is_loose && self.elements().is_ok_and(|it| it.len() > 1)
    }

    pub fn has_unknown_key(&self) -> bool {
        self.as_collection().and_then(|it| it.keys.last()).is_some_and(Self::is_unknown)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Data::Number(number) = self.data { Some(number) } else { None }
    }

    pub fn to_text(&self) -> Result<Text, Failure> {
        match &self.data {
            Data::String(text) => Ok(text.clone()),
            Data::Number(number) => Ok(number.to_string().into()),
            Data::Bool(flag) => Ok(flag.to_string().into()),
            _ => fail("a string is needed"),
        }
    }

    /// A number, or an unknown value if it has more digits than are followed.
    pub fn to_number(&self) -> Evaluated {
        match &self.data {
            Data::Number(_) | Data::Unknown(_) => Ok(Self::new(self.data.clone(), &self.span)),
            Data::String(text) => number::parse(text, &self.span),
            _ => fail("a number is needed"),
        }
    }

    pub fn to_bool(&self) -> Result<bool, Failure> {
        match (&self.data, self.as_str()) {
            (Data::Bool(flag), _) => Ok(*flag),
            (_, Some("true" | "1")) => Ok(true),
            (_, Some("false" | "0")) => Ok(false),
            _ => fail("true or false is needed"),
        }
    }

    /// The members of any collection; none for anything else.
    pub fn members(&self) -> &[Self] {
        self.as_collection().map_or(&[], |it| &it.members)
    }

    /// The members of a tuple, a list or a set.
    pub fn elements(&self) -> Result<&[Self], Failure> {
        match self.shape() {
            Some(Type::Tuple(_) | Type::List(_) | Type::Set(_)) => Ok(self.members()),
            _ => fail("a list or a set is needed"),
        }
    }

    /// The entries of an object or a map; none for anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&Self, &Self)> {
        self.as_collection().into_iter().flat_map(|it| it.keys.iter().zip(&it.members))
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        let collection = self.as_collection()?;
        let at = collection.keys.partition_point(|key| key.as_str().is_some_and(|it| it < name));
        (collection.keys.get(at)?.as_str()? == name).then(|| &collection.members[at])
    }

    /// The keys and values that `for` and `for_each` go over.
    pub fn pairs(&self) -> Result<Vec<(Self, Self)>, Failure> {
        if self.is_mapping() {
            return Ok(self.entries().map(|(key, it)| (key.clone(), it.clone())).collect());
        }
        let key = |at: usize, member: &Self| match () {
            () if self.is_set() => member.clone(),
            () if self.is_unordered() => Self::derived("position", [member], &member.span),
            () => Self { is_loose: self.is_loose, ..Self::count(at, &member.span) },
        };
        Ok(self.elements()?.iter().enumerate().map(|(at, it)| (key(at, it), it.clone())).collect())
    }

    /// `self[key]`.
    pub fn index(&self, key: &Self, span: &Span) -> Evaluated {
        let not_known = || Ok(Self::derived("index", [self, key], span));
        match key.to_text() {
            _ if self.is_null() || key.is_null() => fail("it reads from null"),
            Ok(name) if self.is_unknown() => Ok(self.unknown_member(&name, span)),
            _ if self.is_unknown() || key.is_unknown() || self.is_unordered() => not_known(),
            Ok(name) if self.is_mapping() => match self.get(&name) {
                Some(found) => Ok(found.clone()),
                None if self.has_unknown_key() => not_known(),
                None => fail("its key is not in what it reads"),
            },
            _ if self.is_set() => fail("a set has no positions"),
            _ => match (self.elements()?, key.to_number()?.as_number()) {
                (_, None) => not_known(),
                (members, Some(at)) => members
                    .get(at as usize)
                    .filter(|_| at >= 0.0 && at.fract() == 0.0)
                    .map_or_else(|| fail("its position is not in the list"), |it| Ok(it.clone())),
            },
        }
    }

    /// Terraform's `==`, for which the types must be the same too. `None` if it cannot be told.
    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (&self.data, &other.data) {
            (Data::Unknown(unknown), _) => unknown.differs_from(other).then_some(false),
            (_, Data::Unknown(_)) => other.equals(self),
            _ if self.is_null() || other.is_null() => Some(self.is_null() == other.is_null()),
            _ if self.is_exact() && other.is_exact() => {
                Some(self.kind() == other.kind() && self.spelling() == other.spelling())
            }
            _ => {
                let outline = |it: &Self| (it.to_text().ok(), it.members().is_empty());
                (outline(self) != outline(other)).then_some(false)
            }
        }
    }

    /// Text that tells apart values of one type, and by which Terraform orders a set of collections.
    pub fn spelling(&self) -> String {
        let mut text = String::new();
        self.spell(&mut text);
        text
    }

    fn spell(&self, text: &mut String) {
        match &self.data {
            Data::Unknown(_) => _ = write!(text, "?{}", self.fingerprint()),
            Data::Null(_) => text.push('~'),
            Data::Bool(flag) => text.push(if *flag { 'T' } else { 'F' }),
            Data::Number(number) => _ = write!(text, "{number}"),
            Data::String(string) => _ = write!(text, "{string:?}"),
            Data::Collection(collection) => {
                let [open, close] = match collection.kind {
                    Type::Map(_) => ['{', '}'],
                    Type::List(_) | Type::Set(_) => ['[', ']'],
                    _ => ['<', '>'],
                };
                text.push(open);
                for (at, member) in collection.members.iter().enumerate() {
                    if let Some(key) = collection.keys.get(at).filter(|_| open == '{') {
                        key.spell(text);
                        text.push(':');
                    }
                    member.spell(text);
                    text.push(';');
                }
                text.push(close);
            }
        }
    }
}

/// Members of one type, each once. Unknown ones are the same only if they are made the same way.
pub(super) fn distinct(members: &[Value]) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    members.iter().filter(|it| seen.insert((it.fingerprint(), it.spelling()))).cloned().collect()
}

/// Of a repeated key the last value holds.
fn in_key_order(entries: impl IntoIterator<Item = (Value, Value)>) -> (Vec<Value>, Vec<Value>) {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.reverse();
    fn rank(key: &Value) -> Result<&str, u64> {
        key.as_str().ok_or_else(|| key.fingerprint())
    }
    entries.sort_by(|a, b| rank(&a.0).cmp(&rank(&b.0)));
    entries.dedup_by(|a, b| rank(&a.0) == rank(&b.0));
    entries.into_iter().unzip()
}

fn is_combining(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}')
}
