//! The tree that YAML and JSON are read into. Cloning a node shares its children.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Located, Partial, Problem, Reference, Span, Text};

pub const MAX_NESTING: usize = 128;

/// Up to this many entries, a search is faster than a hash table.
const SMALL_MAP: usize = 16;
/// How much of an unknown value's source stands for it.
const MAX_QUOTED: usize = 200;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    /// A number as it was written.
    Number(Text),
    Text(Text),
    List(Arc<[Node]>),
    Map(Arc<Map>),
    /// A YAML value with a local tag, such as `!Ref`. The tag comes without its `!`.
    Tagged(Arc<(Text, Node)>),
    /// A value that evaluation could not settle.
    Unknown(Arc<Unresolved>),
}

#[derive(Debug)]
pub struct Unresolved {
    pub reason: Text,
    /// What the value is made of, if it is known to be text.
    pub text: Option<Partial<Reference>>,
}

impl Kind {
    pub fn unknown(reason: impl Into<Text>) -> Self {
        Self::Unknown(Arc::new(Unresolved { reason: reason.into(), text: None }))
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Located<Text>,
    pub value: Node,
}

/// Entries in the order written. Of a repeated key the last value holds.
#[derive(Debug, Default)]
pub struct Map {
    entries: Vec<Entry>,
    positions: FxHashMap<Text, usize>,
    /// Each repeated key, with the value that it hides.
    repeats: Vec<Entry>,
}

impl Map {
    pub fn with_capacity(entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries), ..Self::default() }
    }

    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.position(key).map(|at| &self.entries[at])
    }

    pub fn insert(&mut self, entry: Entry) {
        if let Some(at) = self.position(&entry.key.value) {
            let key = entry.key.clone();
            let hidden = std::mem::replace(&mut self.entries[at], entry);
            self.repeats.push(Entry { key, value: hidden.value });
            return;
        }
        self.entries.push(entry);
        if self.entries.len() > SMALL_MAP {
            let unindexed = self.entries.iter().enumerate().skip(self.positions.len());
            self.positions.extend(unindexed.map(|(at, entry)| (entry.key.value.clone(), at)));
        }
    }

    pub fn first_repeat(&self) -> Option<&Located<Text>> {
        self.repeats.first().map(|it| &it.key)
    }

    fn position(&self, key: &str) -> Option<usize> {
        if self.positions.is_empty() {
            self.entries.iter().position(|entry| entry.key.value == key)
        } else {
            self.positions.get(key).copied()
        }
    }
}

impl FromIterator<Entry> for Map {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let entries = entries.into_iter();
        let mut map = Self::with_capacity(entries.size_hint().0);
        entries.for_each(|entry| map.insert(entry));
        map
    }
}

impl Entry {
    pub fn new(key: impl Into<Text>, span: &Span, value: Node) -> Self {
        Self { key: Located::new(key.into(), span), value }
    }
}

impl Node {
    pub fn new(kind: Kind, span: &Span) -> Self {
        Self { span: span.clone(), kind }
    }

    pub fn text(text: impl Into<Text>, span: &Span) -> Self {
        Self::new(Kind::Text(text.into()), span)
    }

    pub fn unknown(reason: impl Into<Text>, span: &Span) -> Self {
        Self::new(Kind::unknown(reason), span)
    }

    /// Text that is unknown for `reason` if it has holes, and plain if it has none.
    pub fn partial(text: Partial<Reference>, reason: impl Into<Text>, span: &Span) -> Self {
        if let Some(whole) = text.as_literal() {
            return Self::text(whole, span);
        }
        let unresolved = Unresolved { reason: reason.into(), text: Some(text) };
        Self::new(Kind::Unknown(Arc::new(unresolved)), span)
    }

    pub fn reference(reference: Reference, reason: impl Into<Text>, span: &Span) -> Self {
        Self::partial(Partial::hole(reference), reason, span)
    }

    /// Texts end to end, of which any may be unknown. `None` if one is a list, a map or null.
    pub fn joined(parts: &[Node], separator: &str, span: &Span) -> Option<Self> {
        let Some(unknown) = parts.iter().find_map(Self::unresolved) else {
            let texts = parts.iter().map(Self::as_str).collect::<Option<Vec<_>>>()?;
            return Some(Self::text(texts.join(separator), span));
        };
        let texts = parts.iter().map(Self::as_partial).collect::<Option<Vec<_>>>()?;
        Some(Self::partial(Partial::join(texts, separator), unknown.reason.clone(), span))
    }

    pub fn list(items: impl IntoIterator<Item = Node>, span: &Span) -> Self {
        Self::new(Kind::List(items.into_iter().collect()), span)
    }

    pub fn map(entries: impl IntoIterator<Item = Entry>, span: &Span) -> Self {
        Self::new(Kind::Map(Arc::new(entries.into_iter().collect())), span)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        match &self.kind {
            Kind::Map(map) => map.get(key),
            _ => None,
        }
    }

    /// The value under `key`, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub fn get_path(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn get_str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            Kind::Map(map) => &map.entries,
            _ => &[],
        }
    }

    /// Each key that a map repeats, with the earlier value that it hides.
    pub fn repeats(&self) -> &[Entry] {
        match &self.kind {
            Kind::Map(map) => &map.repeats,
            _ => &[],
        }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    /// The items of the list under `key`.
    pub fn items_at(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The entries of the map under `key`.
    pub fn entries_at(&self, key: &str) -> &[Entry] {
        self.get(key).map_or(&[], Node::entries)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    /// Any scalar, as text.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) | Kind::Number(text) => Some(text),
            Kind::Bool(true) => Some("true"),
            Kind::Bool(false) => Some("false"),
            _ => None,
        }
    }

    pub fn unresolved(&self) -> Option<&Unresolved> {
        if let Kind::Unknown(unresolved) = &self.kind { Some(unresolved) } else { None }
    }

    /// About how many bytes a copy of the value's text takes.
    pub fn text_size(&self) -> usize {
        let partial = self.unresolved().and_then(|it| it.text.as_ref());
        partial.map_or_else(|| self.as_str().map_or(0, str::len), Partial::size)
    }

    /// Any scalar or unknown value, as text with holes.
    pub fn as_partial(&self) -> Option<Partial<Reference>> {
        let Some(unresolved) = self.unresolved() else {
            return self.as_str().map(Partial::literal);
        };
        let written = || {
            let text = self.span.text();
            Partial::hole(Reference::Opaque(text[..text.floor_char_boundary(MAX_QUOTED)].into()))
        };
        Some(unresolved.text.clone().unwrap_or_else(written))
    }

    /// A number, quoted or not.
    pub fn as_number(&self) -> Option<f64> {
        self.as_str()?.trim().parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// A boolean, quoted or not, in the spellings of YAML 1.1.
    pub fn as_bool(&self) -> Option<bool> {
        match self.as_str()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }
}

pub(super) fn too_deep(span: &Span) -> Problem {
    Problem::new(format!("nested deeper than the limit of {MAX_NESTING} levels"), span)
}
