//! The shape of a table that CreateTable accepted.

use rustc_hash::FxHashMap;

use super::limits::{PARTITION_KEY_BYTES, SORT_KEY_BYTES};
use super::{
    CreateTable, Error, ErrorKind, IndexDefinition, IndexKind, Invalid, Item, Key, KeyElement,
    Limits, Name, Scalar, ScalarType, Throughput, violations,
};

#[derive(Debug)]
pub struct Schema {
    pub name: Name,
    pub key: KeySchema,
    pub indexes: Vec<IndexSchema>,
    /// The provisioned capacity, or the on-demand maximum.
    pub ceiling: Throughput,
    pub(super) definition: CreateTable,
}

#[derive(Debug)]
pub struct IndexSchema {
    pub name: Name,
    pub kind: IndexKind,
    pub key: KeySchema,
    pub projection: Projection,
    pub ceiling: Throughput,
}

#[derive(Debug)]
pub struct KeySchema {
    pub partition: Vec<KeyAttribute>,
    pub sort: Vec<KeyAttribute>,
}

#[derive(Debug)]
pub struct KeyAttribute {
    pub name: Name,
    pub kind: ScalarType,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Projection {
    All,
    /// The keys of the table and the index, and any included attributes.
    Only(Vec<Name>),
}

impl Schema {
    pub(super) fn new(table: &CreateTable, limits: &Limits) -> Result<Self, Error> {
        if let Some(violation) = violations(table, limits).into_iter().next() {
            return Err(
                ErrorKind::InvalidTable(violation).because("the table's definition is not valid")
            );
        }
        let types: FxHashMap<_, _> = table
            .attributes
            .iter()
            .filter_map(|it| Some((&it.name, ScalarType::from_code(&it.attribute_type)?)))
            .collect();
        let key_schema = |key: &[KeyElement]| {
            let side = |hash: bool| {
                let elements = key.iter().filter(|element| element.is_hash() == hash);
                elements
                    .filter_map(|it| {
                        Some(KeyAttribute { name: it.name.clone(), kind: *types.get(&it.name)? })
                    })
                    .collect()
            };
            KeySchema { partition: side(true), sort: side(false) }
        };
        let ceiling =
            |provisioned, maximum| if table.is_on_demand() { maximum } else { provisioned };
        let indexes = table.indexes.iter().map(|index| IndexSchema {
            name: index.name.clone(),
            kind: index.kind,
            key: key_schema(&index.key),
            projection: Projection::new(table, index),
            ceiling: ceiling(index.provisioned, index.on_demand_maximum),
        });
        Ok(Self {
            name: table.name.clone(),
            key: key_schema(&table.key),
            indexes: indexes.collect(),
            ceiling: ceiling(table.provisioned, table.on_demand_maximum),
            definition: table.clone(),
        })
    }

    pub fn index(&self, name: &str) -> Option<&IndexSchema> {
        self.indexes.iter().find(|index| index.name == name)
    }

    pub fn local_indexes(&self) -> impl Iterator<Item = &IndexSchema> {
        self.indexes.iter().filter(|index| index.kind == IndexKind::Local)
    }

    pub fn has_local_index(&self) -> bool {
        self.local_indexes().next().is_some()
    }

    /// The attributes of the table's key, then of each index's. One may come more than once.
    pub fn key_attributes(&self) -> impl Iterator<Item = &KeyAttribute> {
        self.key.attributes().chain(self.indexes.iter().flat_map(|index| index.key.attributes()))
    }
}

impl Projection {
    fn new(table: &CreateTable, index: &IndexDefinition) -> Self {
        if index.projection_type.as_deref() == Some(IndexDefinition::ALL) {
            return Self::All;
        }
        let keys = table.key.iter().chain(&index.key).map(|element| &element.name);
        Self::Only(keys.chain(&index.non_key_attributes).cloned().collect())
    }

    pub fn holds(&self, attribute: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(names) => names.iter().any(|name| name == attribute),
        }
    }
}

impl KeySchema {
    pub fn attributes(&self) -> impl Iterator<Item = &KeyAttribute> + Clone {
        self.partition.iter().chain(&self.sort)
    }

    pub fn contains(&self, attribute: &str) -> bool {
        self.attributes().any(|it| it.name == attribute)
    }

    /// The part of an item that is this key.
    pub fn pick(&self, item: &Item) -> Item {
        let present = self.attributes().filter_map(|it| item.get_key_value(&it.name));
        present.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// An item's partition and sort key, or `None` if it lacks an attribute of either. A key
    /// attribute that is present must be valid even then.
    pub(super) fn values(&self, item: &Item) -> Result<Option<(Key, Key)>, Error> {
        let partition = side_values(&self.partition, item, PARTITION_KEY_BYTES)?;
        let sort = side_values(&self.sort, item, SORT_KEY_BYTES)?;
        Ok(partition.zip(sort))
    }
}

impl KeyAttribute {
    pub(super) fn accept<'a>(&self, value: &'a super::Value) -> Result<&'a Scalar, Error> {
        let name = &self.name;
        match value.as_scalar().filter(|scalar| scalar.kind() == self.kind) {
            Some(scalar) if scalar.size() > 0 => Ok(scalar),
            Some(_) => Err(Invalid::Key.because(format!("the key attribute `{name}` is empty"))),
            None => Err(Invalid::Key.because(format!(
                "the key attribute `{name}` has type {}, but was given type {}",
                self.kind.code(),
                value.type_code()
            ))),
        }
    }
}

fn side_values(side: &[KeyAttribute], item: &Item, max_bytes: usize) -> Result<Option<Key>, Error> {
    let mut key = Key::new();
    for attribute in side {
        if let Some(value) = item.get(&attribute.name) {
            key.push(attribute.accept(value)?.clone());
        }
    }
    if key.iter().map(Scalar::size).sum::<usize>() > max_bytes {
        return Err(Invalid::Key.because(format!("a key value is longer than {max_bytes} bytes")));
    }
    Ok((key.len() == side.len()).then_some(key))
}
