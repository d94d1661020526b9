//! Mends the reasons for which CreateTable is refused, so that a proof shows one fault at a time.

use super::create_request::{CreateRequest, valid_name};
use crate::engine::{
    AttributeDefinition, CreateTable, Flaw, IndexDefinition, IndexKind, KeyElement, Limits, Name,
    Throughput, Violation,
};

/// One repair may uncover or cause another fault, but such chains are short.
const MAX_ROUNDS: usize = 12;

/// The default quota for a table or a GSI, so that a repair never throttles.
const AMPLE_UNITS: f64 = 40_000.0;

impl CreateRequest {
    /// Repairs every violation but `spared`, changing as little as it can.
    pub fn repair(&mut self, limits: &Limits, spared: Option<&Violation>) {
        for _ in 0..MAX_ROUNDS {
            let mut found = self.violations(limits);
            found.retain(|violation| Some(violation) != spared);
            if found.is_empty() {
                return;
            }
            let unused: rustc_hash::FxHashSet<_> = found
                .iter()
                .filter_map(|it| match &it.flaw {
                    Flaw::UnusedDefinition(name) => Some(name),
                    _ => None,
                })
                .collect();
            self.request.attributes.retain(|definition| !unused.contains(&definition.name));
            for violation in &found {
                self.mend(violation, limits, spared.and_then(|it| it.index));
            }
        }
    }

    fn mend(&mut self, violation: &Violation, limits: &Limits, spared_index: Option<usize>) {
        if let Flaw::TooManyIndexes(kind) = violation.flaw {
            let most = if kind == IndexKind::Global {
                limits.global_indexes
            } else {
                Limits::LOCAL_INDEXES
            };
            return self.drop_indexes(kind, most, spared_index);
        }
        let table = &mut self.request;
        let position = violation.index.and_then(|origin| self.origins.binary_search(&origin).ok());
        match (&violation.flaw, position) {
            (Flaw::AttributeName(name), _) => rename_attribute(table, name),
            (Flaw::UndefinedKey(name), _) => {
                table
                    .attributes
                    .push(AttributeDefinition { name: name.clone(), attribute_type: "S".into() });
            }
            (flaw, Some(at)) => {
                let partition_key = table.key.first().cloned();
                mend_index(&mut table.indexes[at], flaw, at, partition_key);
            }
            (flaw, None) if violation.index.is_none() => {
                let spared =
                    spared_index.and_then(|origin| self.origins.binary_search(&origin).ok());
                mend_table(table, flaw, spared);
            }
            _ => {}
        }
    }

    /// Drops the last indexes of a kind until `most` are left.
    fn drop_indexes(&mut self, kind: IndexKind, most: usize, spared: Option<usize>) {
        let mut excess = self.request.count_indexes(kind).saturating_sub(most);
        for at in (0..self.origins.len()).rev() {
            if excess > 0
                && self.request.indexes[at].kind == kind
                && Some(self.origins[at]) != spared
            {
                self.request.indexes.remove(at);
                self.origins.remove(at);
                excess -= 1;
            }
        }
    }
}

fn mend_table(table: &mut CreateTable, flaw: &Flaw, spared_index: Option<usize>) {
    match flaw {
        Flaw::Name => table.name = valid_name(&table.name),
        Flaw::Key(_) => mend_key(&mut table.key, 1),
        Flaw::AttributeType(name) => {
            let definitions = table.attributes.iter_mut().filter(|it| it.name == *name);
            definitions.for_each(|definition| definition.attribute_type = "S".into());
        }
        Flaw::DuplicateDefinition(name) => {
            let mut seen = false;
            table.attributes.retain(|it| it.name != *name || !std::mem::replace(&mut seen, true));
        }
        Flaw::TooManyProjectedInAll => {
            let mut room = Limits::PROJECTED_PER_TABLE;
            let mut indexes: Vec<_> =
                table.indexes.iter_mut().enumerate().filter(|(_, it)| it.includes()).collect();
            indexes.sort_by_key(|(at, _)| Some(*at) != spared_index);
            for (_, index) in indexes {
                index.non_key_attributes.truncate(room);
                room -= index.non_key_attributes.len();
            }
        }
        Flaw::BillingMode => table.billing_mode = Some(CreateTable::ON_DEMAND.into()),
        other => mend_capacity(&mut table.provisioned, &mut table.on_demand_maximum, other),
    }
}

fn mend_index(
    index: &mut IndexDefinition,
    flaw: &Flaw,
    position: usize,
    partition_key: Option<KeyElement>,
) {
    match flaw {
        Flaw::Name | Flaw::DuplicateIndexName => {
            index.name = valid_name(&format!("{position}.{}", index.name))
        }
        Flaw::Key(_) => mend_key(&mut index.key, index.kind.attributes_per_side()),
        Flaw::LocalWithoutTableSortKey | Flaw::LocalWithoutSortKey => {
            index.kind = IndexKind::Global
        }
        Flaw::LocalWithOtherPartitionKey => _ = index.key.splice(..1, partition_key),
        Flaw::ProjectionType | Flaw::IncludeWithoutAttributes => {
            index.projection_type = Some(IndexDefinition::KEYS_ONLY.into());
        }
        Flaw::AttributesWithoutInclude => index.non_key_attributes.clear(),
        Flaw::TooManyProjected => index.non_key_attributes.truncate(Limits::PROJECTED_PER_INDEX),
        other => mend_capacity(&mut index.provisioned, &mut index.on_demand_maximum, other),
    }
}

fn mend_capacity(provisioned: &mut Throughput, maximum: &mut Throughput, flaw: &Flaw) {
    let enough = |units: Option<f64>| units.filter(|units| *units >= 1.0).or(Some(AMPLE_UNITS));
    match flaw {
        Flaw::MissingCapacity => {
            *provisioned =
                Throughput { read: enough(provisioned.read), write: enough(provisioned.write) }
        }
        Flaw::CapacityOnDemand => *provisioned = Throughput::default(),
        Flaw::MaximumWhenProvisioned => *maximum = Throughput::default(),
        _ => {}
    }
}

fn mend_key(key: &mut Vec<KeyElement>, per_side: usize) {
    let mut seen = rustc_hash::FxHashSet::default();
    key.retain(|element| seen.insert(element.name.clone()));
    key.sort_by_key(|element| !element.is_hash());
    if key.is_empty() {
        key.push(KeyElement::hash("id"));
    }
    let hashes = key.iter().filter(|element| element.is_hash()).count().clamp(1, per_side);
    key.truncate(hashes + per_side);
    for (at, element) in key.iter_mut().enumerate() {
        element.key_type = if at < hashes { KeyElement::HASH } else { KeyElement::RANGE }.into();
    }
}

fn rename_attribute(table: &mut CreateTable, name: &Name) {
    let keys =
        std::iter::once(&mut table.key).chain(table.indexes.iter_mut().map(|index| &mut index.key));
    let uses = keys.flatten().map(|element| &mut element.name).chain(&mut table.search_attributes);
    let names = uses.chain(table.attributes.iter_mut().map(|definition| &mut definition.name));
    names.filter(|it| *it == name).for_each(|it| *it = valid_name(name));
}
