//! A value as it was when a library was given it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Count, Facts, Kind, Meaning, Source};
use crate::source::{Partial, Span, Text};
use crate::syntax::Number;

#[derive(Clone, Debug, Default)]
pub struct Data {
    pub kind: DataKind,
    /// Where the code gives it.
    pub span: Option<Span>,
    /// Whether the map or the list that holds it may be without it.
    pub is_optional: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum DataKind {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
    Text(Partial<Arc<Unknown>>),
    List(Arc<[DataElement]>),
    Set(Arc<[DataElement]>),
    Map(Arc<DataMap>),
    Unknown(Arc<Unknown>),
    /// One of these, where the library did not ask for a variant for each.
    OneOf(Arc<[Data]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataElement {
    pub data: Data,
    pub count: Count,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataMap {
    pub entries: Vec<(Text, Data)>,
    /// Entries whose keys are not wholly known.
    pub computed: Vec<(Data, Data)>,
    /// Unknown values whose entries it also has.
    pub rest: Vec<Arc<Unknown>>,
    /// Whether code that is not read may have changed it.
    pub is_exposed: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unknown {
    /// Equal, within one trace, for the same value.
    pub id: u64,
    /// What the code calls it, and then each value that it is a part of.
    pub names: Vec<Text>,
    pub facts: Facts,
    /// The setting that it is, with what stands in where that is not set.
    pub setting: Option<(Text, Option<Text>)>,
    /// The parts of results that it is, or is worked out from.
    pub sources: Vec<Source>,
    /// Whether it is just the first of those.
    pub is_source: bool,
}

/// Data is equal wherever it was written.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.is_optional == other.is_optional
    }
}

impl From<DataKind> for Data {
    fn from(kind: DataKind) -> Self {
        Self { kind, ..Self::default() }
    }
}

impl DataMap {
    pub fn get(&self, name: &str) -> Option<&Data> {
        self.entries.iter().find(|(key, _)| key == name).map(|(_, data)| data)
    }

    /// Whether it may have entries beyond those that are named.
    pub fn is_open(&self) -> bool {
        self.is_exposed || !self.rest.is_empty() || !self.computed.is_empty()
    }
}

impl Data {
    pub fn text(text: impl Into<Text>) -> Self {
        DataKind::Text(Partial::literal(text)).into()
    }

    pub fn unknown() -> Self {
        DataKind::Unknown(Arc::default()).into()
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self.kind, DataKind::Undefined | DataKind::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let DataKind::Text(text) = &self.kind { text.as_literal() } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let DataKind::Bool(flag) = self.kind { Some(flag) } else { None }
    }

    /// A map with one more entry. Anything else is taken for a map with no others.
    pub fn with_entry(&self, name: &str, value: Self) -> Self {
        let mut map = self.as_map().cloned().unwrap_or_default();
        map.entries.push((name.into(), value));
        DataKind::Map(Arc::new(map)).into()
    }

    /// The value with the text that `setting` gives for each setting in it.
    pub fn with_settings(&self, setting: &dyn Fn(&str) -> Option<Text>) -> Self {
        let text_of = |unknown: &Unknown| setting(&unknown.setting.as_ref()?.0);
        if self.unknowns().into_iter().all(|it| text_of(it).is_none()) {
            return self.clone();
        }
        let elements = |all: &[DataElement]| {
            all.iter()
                .map(|it| DataElement { data: it.data.with_settings(setting), count: it.count })
                .collect()
        };
        let kind = match &self.kind {
            DataKind::Text(_) | DataKind::Unknown(_) => DataKind::Text(self.spelt().fill(|it| {
                text_of(it).map_or_else(|| Partial::hole(Arc::clone(it)), Partial::literal)
            })),
            DataKind::List(all) => DataKind::List(elements(all)),
            DataKind::Set(all) => DataKind::Set(elements(all)),
            DataKind::OneOf(all) => {
                DataKind::OneOf(all.iter().map(|it| it.with_settings(setting)).collect())
            }
            DataKind::Map(map) => {
                let entries = map
                    .entries
                    .iter()
                    .map(|(name, it)| (name.clone(), it.with_settings(setting)))
                    .collect();
                let mut filled = DataMap {
                    entries,
                    computed: Vec::new(),
                    rest: map.rest.clone(),
                    is_exposed: map.is_exposed,
                };
                for (key, value) in map
                    .computed
                    .iter()
                    .map(|(key, value)| (key.with_settings(setting), value.with_settings(setting)))
                {
                    match key.as_str() {
                        Some(name) => filled.entries.push((name.into(), value)),
                        None => filled.computed.push((key, value)),
                    }
                }
                DataKind::Map(Arc::new(filled))
            }
            other => other.clone(),
        };
        Self { kind, ..self.clone() }
    }

    /// The value with each that `new` gives another for replaced, in any of its maps.
    pub fn replacing(&self, new: &dyn Fn(&Self) -> Option<Self>) -> Self {
        new(self).unwrap_or_else(|| match &self.kind {
            DataKind::OneOf(all) => {
                DataKind::OneOf(all.iter().map(|it| it.replacing(new)).collect()).into()
            }
            DataKind::Map(map) => {
                let mut map = DataMap::clone(map);
                map.entries.iter_mut().for_each(|(_, it)| *it = it.replacing(new));
                DataKind::Map(Arc::new(map)).into()
            }
            _ => self.clone(),
        })
    }

    pub fn as_map(&self) -> Option<&DataMap> {
        if let DataKind::Map(map) = &self.kind { Some(map) } else { None }
    }

    pub fn elements(&self) -> Option<&[DataElement]> {
        if let DataKind::List(elements) | DataKind::Set(elements) = &self.kind {
            Some(elements)
        } else {
            None
        }
    }

    /// An entry of a map, unless it is nothing.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_map()?.get(name).filter(|it| !it.is_nothing())
    }

    /// All that it may be.
    pub fn alternatives(&self) -> &[Self] {
        if let DataKind::OneOf(all) = &self.kind { all } else { std::slice::from_ref(self) }
    }

    /// The value as it would be spelt in a text. A choice between several is one hole.
    pub fn spelt(&self) -> Partial<Arc<Unknown>> {
        match &self.kind {
            DataKind::Text(text) => text.clone(),
            DataKind::Number(number) => Partial::literal(number.value.to_string()),
            DataKind::Bool(flag) => Partial::literal(flag.to_string()),
            DataKind::Unknown(unknown) => Partial::hole(Arc::clone(unknown)),
            _ => {
                let present: Vec<_> =
                    self.alternatives().iter().filter(|it| !it.is_nothing()).collect();
                match present[..] {
                    [only] if !std::ptr::eq(only, self) => only.spelt(),
                    _ => Partial::hole(Arc::new(self.blurred(&present))),
                }
            }
        }
    }

    fn blurred(&self, alternatives: &[&Self]) -> Unknown {
        let unknowns = self.unknowns();
        let values =
            alternatives.iter().map(|it| it.as_str().map(Text::from)).collect::<Option<_>>();
        let is_number = |it: &&Self| match it.spelt().as_hole() {
            Some(hole) => {
                (hole.facts.kind, hole.facts.meaning, hole.facts.width)
                    == (Kind::Number, Meaning::Plain, 0)
            }
            None => it.spelt().as_literal().is_some_and(|it| it.parse::<u64>().is_ok()),
        };
        let is_plain = |it: &&Self| !std::ptr::eq(*it, self) && is_number(it);
        let kind = if !unknowns.is_empty() && alternatives.iter().all(is_plain) {
            Kind::Number
        } else {
            Kind::Any
        };
        let sources: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> =
            unknowns.iter().flat_map(|it| &it.sources).collect();
        Unknown {
            names: unknowns.first().map(|it| it.names.clone()).unwrap_or_default(),
            facts: Facts { values: values.unwrap_or_default(), ..Facts::of(kind) },
            sources: sources.into_iter().cloned().collect(),
            ..Unknown::default()
        }
    }

    /// The unknown values in it, however deep.
    pub fn unknowns(&self) -> Vec<&Unknown> {
        let mut found = Vec::new();
        self.add_unknowns(&mut found);
        found
    }

    fn add_unknowns<'d>(&'d self, found: &mut Vec<&'d Unknown>) {
        match &self.kind {
            DataKind::Text(text) => found.extend(text.holes().map(Arc::as_ref)),
            DataKind::Unknown(unknown) => found.push(unknown),
            DataKind::List(all) | DataKind::Set(all) => {
                all.iter().for_each(|it| it.data.add_unknowns(found))
            }
            DataKind::OneOf(all) => all.iter().for_each(|it| it.add_unknowns(found)),
            DataKind::Map(map) => {
                let computed = map.computed.iter().flat_map(|(key, value)| [key, value]);
                let inner = map.entries.iter().map(|(_, value)| value).chain(computed);
                inner.for_each(|it| it.add_unknowns(found));
                found.extend(map.rest.iter().map(Arc::as_ref));
            }
            _ => {}
        }
    }

    /// The parts of results that anything in it comes from.
    pub fn sources(&self) -> Vec<&Source> {
        self.unknowns().into_iter().flat_map(|it| &it.sources).collect()
    }

    /// Hashes all but which unknown values it holds.
    pub(super) fn hash_outline(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(&self.kind).hash(hasher);
        match &self.kind {
            DataKind::Bool(flag) => flag.hash(hasher),
            DataKind::Number(number) => number.value.to_bits().hash(hasher),
            DataKind::Text(text) => {
                text.outline().hash(hasher);
                text.holes().for_each(|it| it.setting.hash(hasher));
            }
            DataKind::Unknown(unknown) => {
                (&unknown.setting, unknown.sources.is_empty()).hash(hasher)
            }
            DataKind::List(all) | DataKind::Set(all) => {
                all.iter().for_each(|it| it.data.hash_outline(hasher))
            }
            DataKind::OneOf(all) => all.iter().for_each(|it| it.hash_outline(hasher)),
            DataKind::Map(map) => {
                map.is_open().hash(hasher);
                map.computed
                    .iter()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|it| it.hash_outline(hasher));
                for (key, value) in &map.entries {
                    key.hash(hasher);
                    value.hash_outline(hasher);
                }
            }
            DataKind::Undefined | DataKind::Null => {}
        }
    }
}
