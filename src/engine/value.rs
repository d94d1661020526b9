//! Attribute values and their exact sizes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::limits::VALUE_NESTING;
use super::{Error, Invalid, Name, Number};

pub type Item = BTreeMap<Name, Value>;

/// The values of a key's attributes, in the key's order.
pub type Key = Vec<Scalar>;

/// A value that can be a key or a member of a set. Strings and binaries sort by their bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    String(Name),
    Number(Number),
    Binary(Arc<[u8]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarType {
    String,
    Number,
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Scalar(Scalar),
    Bool(bool),
    Null,
    List(Vec<Value>),
    Map(Item),
    Set(BTreeSet<Scalar>),
}

impl ScalarType {
    pub fn from_code(code: &str) -> Option<Self> {
        [Self::String, Self::Number, Self::Binary].into_iter().find(|kind| kind.code() == code)
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::String => "S",
            Self::Number => "N",
            Self::Binary => "B",
        }
    }
}

impl Scalar {
    pub fn kind(&self) -> ScalarType {
        match self {
            Self::String(_) => ScalarType::String,
            Self::Number(_) => ScalarType::Number,
            Self::Binary(_) => ScalarType::Binary,
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Number(number) => number.size(),
            Self::Binary(bytes) => bytes.len(),
        }
    }

    pub(super) fn begins_with(&self, prefix: &Self) -> bool {
        match (self, prefix) {
            (Self::String(text), Self::String(prefix)) => text.starts_with(prefix.as_str()),
            (Self::Binary(bytes), Self::Binary(prefix)) => bytes.starts_with(prefix),
            _ => false,
        }
    }
}

impl Value {
    pub const TYPE_CODES: [&str; 10] = ["S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS", "BS"];

    pub fn string(text: impl Into<Name>) -> Self {
        Self::Scalar(Scalar::String(text.into()))
    }

    pub fn number(number: impl Into<Number>) -> Self {
        Self::Scalar(Scalar::Number(number.into()))
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Bool(_) | Self::Null => 1,
            Self::List(values) => {
                Self::document_size(values.len(), values.iter().map(Self::size).sum())
            }
            Self::Map(entries) => Self::document_size(entries.len(), item_size(entries)),
            Self::Set(members) => members.iter().map(Scalar::size).sum(),
        }
    }

    /// The size of a list or a map, from the number of its members and the sum of their sizes.
    pub fn document_size(members: usize, bytes: usize) -> usize {
        3 + members + bytes
    }

    /// The type as the wire format and `attribute_type` spell it.
    pub fn type_code(&self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.kind().code(),
            Self::Bool(_) => "BOOL",
            Self::Null => "NULL",
            Self::List(_) => "L",
            Self::Map(_) => "M",
            Self::Set(members) => match members.first().map(Scalar::kind) {
                Some(ScalarType::Number) => "NS",
                Some(ScalarType::Binary) => "BS",
                Some(ScalarType::String) | None => "SS",
            },
        }
    }

    /// An attribute of the item itself is at depth 0.
    pub(super) fn check_depth(depth: usize) -> Result<(), Error> {
        if depth >= VALUE_NESTING {
            return Err(Invalid::Value.because("values are nested more than 32 levels deep"));
        }
        Ok(())
    }

    pub(super) fn validate(&self, depth: usize) -> Result<(), Error> {
        Self::check_depth(depth)?;
        match self {
            Self::List(values) => values.iter().try_for_each(|value| value.validate(depth + 1)),
            Self::Map(entries) => entries.values().try_for_each(|value| value.validate(depth + 1)),
            Self::Set(members) => match (members.first(), members.last()) {
                (Some(first), Some(last)) if first.kind() == last.kind() => Ok(()),
                _ => Err(Invalid::Value.because("a set needs members, all of one type")),
            },
            _ => Ok(()),
        }
    }
}

pub fn item_size(item: &Item) -> usize {
    item.iter().map(|(name, value)| name.len() + value.size()).sum()
}
