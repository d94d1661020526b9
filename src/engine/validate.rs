//! Every reason for which CreateTable is refused.

use rustc_hash::FxHashSet;

use super::{
    CreateTable, IndexDefinition, IndexKind, KeyElement, Limits, Name, ScalarType, Throughput,
};

const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    /// The position of the index at fault, if one is.
    pub index: Option<usize>,
    pub flaw: Flaw,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    /// Not 3 to 255 characters of `A-Za-z0-9_.-`.
    Name,
    DuplicateIndexName,
    /// An attribute's name is empty or over 255 bytes.
    AttributeName(Name),
    AttributeType(Name),
    DuplicateDefinition(Name),
    UnusedDefinition(Name),
    UndefinedKey(Name),
    Key(KeyFlaw),
    LocalWithoutTableSortKey,
    LocalWithOtherPartitionKey,
    LocalWithoutSortKey,
    ProjectionType,
    IncludeWithoutAttributes,
    AttributesWithoutInclude,
    TooManyProjected,
    TooManyProjectedInAll,
    BillingMode,
    MissingCapacity,
    CapacityOnDemand,
    MaximumWhenProvisioned,
    TooManyIndexes(IndexKind),
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeyFlaw {
    /// The element at this position is neither HASH nor RANGE.
    KeyType(usize),
    NoPartitionKey,
    RangeBeforeHash,
    TooManyAttributes,
    Repeated(Name),
}

/// All that is wrong with a definition. A fault that only follows from another is left out.
pub fn violations(table: &CreateTable, limits: &Limits) -> Vec<Violation> {
    let mut found = Vec::new();
    let mut add =
        |index, flaw: Option<Flaw>| found.extend(flaw.map(|flaw| Violation { index, flaw }));

    add(None, (!is_valid_name(&table.name)).then_some(Flaw::Name));
    let table_key_flaw = key_flaw(&table.key, 1);
    add(None, table_key_flaw.clone().map(Flaw::Key));
    let table_billing_flaw = billing_flaw(table);
    add(None, table_billing_flaw.clone());
    let billing_is_settled =
        !matches!(table_billing_flaw, Some(Flaw::BillingMode | Flaw::MissingCapacity));

    let mut names = FxHashSet::default();
    for (position, index) in table.indexes.iter().enumerate() {
        let at = Some(position);
        add(at, (!is_valid_name(&index.name)).then_some(Flaw::Name));
        add(
            at,
            (!index.name.is_empty() && !names.insert(&index.name))
                .then_some(Flaw::DuplicateIndexName),
        );
        match (key_flaw(&index.key, index.kind.attributes_per_side()), index.kind) {
            (Some(flaw), _) => add(at, Some(Flaw::Key(flaw))),
            (None, IndexKind::Local) if table_key_flaw.is_none() => {
                add(at, local_flaw(table, index))
            }
            _ => {}
        }
        add(at, projection_flaw(index));
        if index.kind == IndexKind::Global && billing_is_settled {
            add(at, throughput_flaw(table, index.provisioned, index.on_demand_maximum));
        }
    }

    let included = table.indexes.iter().filter(|index| index.includes());
    let projected: usize = included.map(|index| index.non_key_attributes.len()).sum();
    add(None, (projected > Limits::PROJECTED_PER_TABLE).then_some(Flaw::TooManyProjectedInAll));
    for (kind, most) in
        [(IndexKind::Global, limits.global_indexes), (IndexKind::Local, Limits::LOCAL_INDEXES)]
    {
        add(None, (table.count_indexes(kind) > most).then_some(Flaw::TooManyIndexes(kind)));
    }
    definition_flaws(table, &mut |index, flaw| add(index, Some(flaw)));
    found
}

pub(super) fn is_valid_name(name: &str) -> bool {
    (3..=MAX_NAME_BYTES).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn key_flaw(key: &[KeyElement], per_side: usize) -> Option<KeyFlaw> {
    let hashes = key.iter().filter(|element| element.is_hash()).count();
    let has_no_role =
        |element: &KeyElement| !element.is_hash() && element.key_type != KeyElement::RANGE;
    if let Some(position) = key.iter().position(has_no_role) {
        Some(KeyFlaw::KeyType(position))
    } else if hashes == 0 {
        Some(KeyFlaw::NoPartitionKey)
    } else if hashes > per_side || key.len() - hashes > per_side {
        Some(KeyFlaw::TooManyAttributes)
    } else if !key[..hashes].iter().all(KeyElement::is_hash) {
        Some(KeyFlaw::RangeBeforeHash)
    } else {
        let is_repeat = |at: &usize| key[..*at].iter().any(|earlier| earlier.name == key[*at].name);
        (1..key.len()).find(is_repeat).map(|at| KeyFlaw::Repeated(key[at].name.clone()))
    }
}

/// Both keys are known to be well formed.
fn local_flaw(table: &CreateTable, index: &IndexDefinition) -> Option<Flaw> {
    if table.key.len() < 2 {
        Some(Flaw::LocalWithoutTableSortKey)
    } else if index.key[0].name != table.key[0].name {
        Some(Flaw::LocalWithOtherPartitionKey)
    } else {
        (index.key.len() < 2).then_some(Flaw::LocalWithoutSortKey)
    }
}

fn projection_flaw(index: &IndexDefinition) -> Option<Flaw> {
    let listed = index.non_key_attributes.len();
    match index.projection_type.as_deref() {
        Some(IndexDefinition::INCLUDE) if listed == 0 => Some(Flaw::IncludeWithoutAttributes),
        Some(IndexDefinition::INCLUDE) => {
            (listed > Limits::PROJECTED_PER_INDEX).then_some(Flaw::TooManyProjected)
        }
        Some(IndexDefinition::ALL | IndexDefinition::KEYS_ONLY) => {
            (listed > 0).then_some(Flaw::AttributesWithoutInclude)
        }
        _ => Some(Flaw::ProjectionType),
    }
}

fn billing_flaw(table: &CreateTable) -> Option<Flaw> {
    match table.billing_mode.as_deref() {
        None | Some(CreateTable::ON_DEMAND | CreateTable::PROVISIONED) => {
            throughput_flaw(table, table.provisioned, table.on_demand_maximum)
        }
        Some(_) => Some(Flaw::BillingMode),
    }
}

fn throughput_flaw(
    table: &CreateTable,
    provisioned: Throughput,
    maximum: Throughput,
) -> Option<Flaw> {
    let is_enough = |units: Option<f64>| units.is_some_and(|units| units >= 1.0);
    if table.is_on_demand() {
        provisioned.is_set().then_some(Flaw::CapacityOnDemand)
    } else if !is_enough(provisioned.read) || !is_enough(provisioned.write) {
        Some(Flaw::MissingCapacity)
    } else {
        maximum.is_set().then_some(Flaw::MaximumWhenProvisioned)
    }
}

/// The attribute definitions must be exactly the attributes that keys use.
fn definition_flaws(table: &CreateTable, add: &mut dyn FnMut(Option<usize>, Flaw)) {
    let mut defined = FxHashSet::default();
    let mut repeated = FxHashSet::default();
    let mut distinct = Vec::new();
    for definition in &table.attributes {
        let name = &definition.name;
        if defined.insert(name) {
            distinct.push(definition);
        } else if repeated.insert(name) {
            add(None, Flaw::DuplicateDefinition(name.clone()));
        }
    }

    let index_keys = table.indexes.iter().enumerate().map(|(at, index)| (Some(at), &index.key));
    let keys = std::iter::once((None, &table.key)).chain(index_keys);
    let uses = keys.flat_map(|(at, key)| key.iter().map(move |element| (at, &element.name)));
    let mut used = FxHashSet::default();
    for (at, name) in uses.chain(table.search_attributes.iter().map(|name| (None, name))) {
        if !used.insert(name) {
            continue;
        }
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            add(at, Flaw::AttributeName(name.clone()));
        } else if !defined.contains(name) {
            add(at, Flaw::UndefinedKey(name.clone()));
        }
    }

    for definition in distinct {
        if !used.contains(&definition.name) {
            add(None, Flaw::UnusedDefinition(definition.name.clone()));
        } else if ScalarType::from_code(&definition.attribute_type).is_none() {
            add(None, Flaw::AttributeType(definition.name.clone()));
        }
    }
}
