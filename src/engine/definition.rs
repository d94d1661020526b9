//! The CreateTable request, as a caller sends it: nothing here is known to be valid.

use super::Name;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTable {
    pub name: Name,
    pub attributes: Vec<AttributeDefinition>,
    pub key: Vec<KeyElement>,
    pub indexes: Vec<IndexDefinition>,
    /// Attributes in the search schemas of vector indexes, which need definitions as keys do.
    pub search_attributes: Vec<Name>,
    pub deletion_protection: bool,
    pub billing_mode: Option<Name>,
    pub provisioned: Throughput,
    pub on_demand_maximum: Throughput,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeDefinition {
    pub name: Name,
    pub attribute_type: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KeyElement {
    pub name: Name,
    pub key_type: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    Global,
    Local,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IndexDefinition {
    pub name: Name,
    pub kind: IndexKind,
    pub key: Vec<KeyElement>,
    pub projection_type: Option<Name>,
    pub non_key_attributes: Vec<Name>,
    pub provisioned: Throughput,
    pub on_demand_maximum: Throughput,
}

/// Units a second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Throughput {
    pub read: Option<f64>,
    pub write: Option<f64>,
}

impl CreateTable {
    pub const ON_DEMAND: &str = "PAY_PER_REQUEST";
    pub const PROVISIONED: &str = "PROVISIONED";

    pub fn is_on_demand(&self) -> bool {
        self.billing_mode.as_deref() == Some(Self::ON_DEMAND)
    }

    /// The elements of the table's key, then of each index's.
    pub(super) fn key_elements(&self) -> impl Iterator<Item = &KeyElement> {
        self.key.iter().chain(self.indexes.iter().flat_map(|index| &index.key))
    }

    pub fn count_indexes(&self, kind: IndexKind) -> usize {
        self.indexes.iter().filter(|index| index.kind == kind).count()
    }
}

impl KeyElement {
    pub const HASH: &str = "HASH";
    pub const RANGE: &str = "RANGE";

    pub fn hash(name: impl Into<Name>) -> Self {
        Self { name: name.into(), key_type: Self::HASH.into() }
    }

    pub fn range(name: impl Into<Name>) -> Self {
        Self { name: name.into(), key_type: Self::RANGE.into() }
    }

    pub fn is_hash(&self) -> bool {
        self.key_type == Self::HASH
    }
}

impl IndexKind {
    /// How many attributes each side of such an index's key may have.
    pub fn attributes_per_side(self) -> usize {
        match self {
            Self::Global => 4,
            Self::Local => 1,
        }
    }
}

impl IndexDefinition {
    pub const ALL: &str = "ALL";
    pub const KEYS_ONLY: &str = "KEYS_ONLY";
    pub const INCLUDE: &str = "INCLUDE";

    pub fn includes(&self) -> bool {
        self.projection_type.as_deref() == Some(Self::INCLUDE)
    }
}

impl Throughput {
    pub fn is_set(&self) -> bool {
        self.read.is_some() || self.write.is_some()
    }
}
