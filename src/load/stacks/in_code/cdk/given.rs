//! An argument of a construct, in either language's spelling.

use std::sync::Arc;

use super::library::NUMBER;
use super::names::is_same;
use crate::interpret::{Count, Data, DataKind};
use crate::source::{Span, Text};

#[derive(Clone)]
pub(super) struct Given {
    pub data: Data,
    /// Where it is written or, failing that, what holds it.
    pub span: Span,
}

impl Given {
    pub fn new(data: &Data, around: &Span) -> Self {
        let span = data.span.as_ref().unwrap_or(around).clone();
        let present = Data { is_optional: false, ..data.clone() };
        let data = match data.is_optional {
            true => DataKind::OneOf(Arc::new([present, Data::default()])).into(),
            false => present,
        };
        Self { data, span }
    }

    pub fn nothing(span: &Span) -> Self {
        Self::new(&Data::default(), span)
    }

    pub fn unknown(span: &Span) -> Self {
        Self::new(&Data::unknown(), span)
    }

    pub fn is_nothing(&self) -> bool {
        self.cases().iter().all(|it| it.data.is_nothing())
    }

    pub fn as_str(&self) -> Option<&str> {
        self.data.as_str()
    }

    /// Itself, or another if it is known to be left out.
    pub fn or(self, other: Self) -> Self {
        if self.is_nothing() { other } else { self }
    }

    pub fn or_text(self, text: &str) -> Self {
        let default = Self::new(&Data::text(text), &self.span);
        self.or(default)
    }

    /// All that it may be.
    pub fn cases(&self) -> Vec<Self> {
        match &self.data.kind {
            DataKind::OneOf(all) => {
                all.iter().flat_map(|it| Self::new(it, &self.span).cases()).collect()
            }
            _ => vec![self.clone()],
        }
    }

    pub fn get(&self, name: &str) -> Self {
        match &self.data.kind {
            DataKind::Undefined | DataKind::Null => self.clone(),
            DataKind::Map(map) => match map.entries.iter().rfind(|(key, _)| is_same(key, name)) {
                Some((_, value)) => Self::new(value, &self.span),
                None if map.is_open() => Self::unknown(&self.span),
                None => Self::nothing(&self.span),
            },
            DataKind::OneOf(_) => {
                let mut all: Vec<_> = self.cases().iter().map(|it| it.get(name)).collect();
                all.dedup_by(|a, b| a.data == b.data);
                match &all[..] {
                    [only] => only.clone(),
                    _ => Self {
                        data: DataKind::OneOf(all.into_iter().map(|it| it.data).collect()).into(),
                        span: self.span.clone(),
                    },
                }
            }
            _ => Self::unknown(&self.span),
        }
    }

    /// The items of a list, each with whether it is surely there, and once.
    pub fn items(&self) -> Vec<(Self, bool)> {
        match &self.data.kind {
            DataKind::Undefined | DataKind::Null => Vec::new(),
            DataKind::List(all) | DataKind::Set(all) => (all.iter())
                .map(|it| {
                    let item =
                        Self::new(&Data { is_optional: false, ..it.data.clone() }, &self.span);
                    (item, it.count == Count::One && !it.data.is_optional)
                })
                .collect(),
            DataKind::OneOf(_) => {
                self.cases().iter().flat_map(Self::items).map(|(it, _)| (it, false)).collect()
            }
            _ => vec![(Self::unknown(&self.span), false)],
        }
    }

    /// The entries that a map may have.
    pub fn entries(&self) -> Vec<(Text, Self)> {
        let cases = self.cases();
        let entries = cases.iter().filter_map(|it| it.data.as_map()).flat_map(|it| &it.entries);
        entries.map(|(key, value)| (key.clone(), Self::new(value, &self.span))).collect()
    }

    /// Whether it is left out, or is one map of which all the keys are known.
    pub fn is_closed(&self) -> bool {
        self.is_nothing() || self.data.as_map().is_some_and(|it| !it.is_open())
    }

    /// The number of the CDK's object that it is.
    pub fn number(&self) -> Option<u64> {
        whole_number(self.data.get(NUMBER)?)
    }

    /// The numbers of the objects in it, however deep.
    pub fn numbers(&self) -> Vec<u64> {
        let inner: Vec<_> = match &self.data.kind {
            _ if let Some(number) = self.number() => return vec![number],
            DataKind::Map(_) => self.entries().into_iter().map(|it| it.1).collect(),
            DataKind::List(_) | DataKind::Set(_) => {
                self.items().into_iter().map(|it| it.0).collect()
            }
            DataKind::OneOf(_) => self.cases(),
            _ => Vec::new(),
        };
        inner.iter().flat_map(Self::numbers).collect()
    }
}

pub(super) fn whole_number(data: &Data) -> Option<u64> {
    if let DataKind::Number(number) = &data.kind { Some(number.value as u64) } else { None }
}
