//! A table's definition as a CreateTable request, with stand-ins for what is unknown.

use crate::config::Config;
use crate::engine::{
    AttributeDefinition, CreateTable, Flaw, IndexDefinition, IndexKind, KeyElement, KeyFlaw,
    Limits, Name, Throughput, Violation, violations,
};
use crate::model::{self, Capacity, Fact, Index, Listing, State, Table, Units};
use crate::source::Text;

pub(super) struct CreateRequest {
    pub request: CreateTable,
    /// For each of the request's indexes, its position in the table's definition.
    pub origins: Vec<usize>,
}

/// Every reason for which the engine refuses a table. Some may be due to stand-ins: see
/// [`is_certain`].
pub fn defects(table: &Table, config: &Config) -> Vec<Violation> {
    CreateRequest::new(table, |_| true).violations(&super::account_limits(config))
}

/// Whether a violation holds whatever the table's unknown values turn out to be.
pub fn is_certain(violation: &Violation, table: &Table) -> bool {
    let index = violation.index.and_then(|at| table.indexes.items.get(at));
    let key = index.map_or(&table.key, |index| &index.key);
    let capacity = index.map_or(&table.capacity, |index| &index.capacity);
    let all_known =
        |names: &Listing<Fact<Text>>| names.complete && names.iter().all(|it| !it.is_unknown());
    // Any other name is a stand-in.
    let is_written = |name: &str, names: &mut dyn Iterator<Item = &Fact<Text>>| {
        names.filter(|it| !it.is_unknown()).any(|it| it.as_str().unwrap_or_default() == name)
    };
    let billing_is_known = !table.billing_mode.is_unknown();
    match &violation.flaw {
        Flaw::UnusedDefinition(_)
        | Flaw::UndefinedKey(_)
        | Flaw::AttributeName(_)
        | Flaw::AttributeType(_)
        | Flaw::Key(KeyFlaw::NoPartitionKey)
        | Flaw::LocalWithoutTableSortKey
        | Flaw::LocalWithoutSortKey
        | Flaw::ProjectionType
        | Flaw::IncludeWithoutAttributes
        | Flaw::MissingCapacity
            if table.is_provisional =>
        {
            false
        }
        Flaw::Name
            if table.is_provisional
                && index.is_some_and(|it| it.name.as_str().is_none_or(str::is_empty)) =>
        {
            false
        }
        Flaw::UnusedDefinition(name) => {
            is_written(name, &mut table.attributes.iter().map(|it| &it.name))
                && table.indexes.complete
                && table.keys().all(Listing::is_known)
                && all_known(&table.search_attributes)
        }
        Flaw::UndefinedKey(name) => {
            is_written(
                name,
                &mut table
                    .keys()
                    .flat_map(Listing::iter)
                    .map(|it| &it.name)
                    .chain(table.search_attributes.iter()),
            ) && table.attributes.complete
                && table.attributes.iter().all(|it| !it.name.is_unknown())
        }
        Flaw::Key(_) => {
            key.complete
                && key.iter().all(|it| !it.key_type.is_unknown())
                && (key.is_known() || key.items.len() < 2)
        }
        Flaw::LocalWithoutTableSortKey
        | Flaw::LocalWithoutSortKey
        | Flaw::LocalWithOtherPartitionKey => key.is_known() && table.key.is_known(),
        Flaw::IncludeWithoutAttributes => {
            index.is_some_and(|index| index.non_key_attributes.complete)
        }
        Flaw::AttributesWithoutInclude => index.is_some_and(|index| {
            !index.projection_type.is_unknown()
                && index.non_key_attributes.iter().any(|it| !it.is_unknown())
        }),
        Flaw::MissingCapacity => {
            billing_is_known
                && (capacity.provisioned.read.is_unset() || capacity.provisioned.write.is_unset())
        }
        Flaw::CapacityOnDemand => billing_is_known && throughput(&capacity.provisioned).is_set(),
        Flaw::MaximumWhenProvisioned => billing_is_known,
        Flaw::Name
        | Flaw::DuplicateIndexName
        | Flaw::AttributeName(_)
        | Flaw::AttributeType(_)
        | Flaw::DuplicateDefinition(_)
        | Flaw::ProjectionType
        | Flaw::TooManyProjected
        | Flaw::TooManyProjectedInAll
        | Flaw::BillingMode
        | Flaw::TooManyIndexes(_) => true,
    }
}

impl CreateRequest {
    /// The table with those of its indexes for which `keeps` holds.
    pub fn new(table: &Table, keeps: impl Fn(&Index) -> bool) -> Self {
        let mut filler = Filler::default();
        let (origins, indexes): (Vec<_>, Vec<_>) =
            table.indexes.iter().enumerate().filter(|(_, it)| keeps(it)).unzip();
        let (provisioned, on_demand_maximum) = throughputs(&table.capacity);
        let request = CreateTable {
            name: table.name.value().cloned().unwrap_or_else(|| valid_name(&table.id)),
            key: filler.key(&table.key),
            attributes: table.attributes.iter().map(|it| filler.definition(it)).collect(),
            indexes: indexes.into_iter().map(|index| filler.index(index)).collect(),
            search_attributes: table
                .search_attributes
                .iter()
                .map(|name| filler.name(name))
                .collect(),
            deletion_protection: table.lifecycle.is_protected,
            billing_mode: word(&table.billing_mode, CreateTable::ON_DEMAND),
            provisioned,
            on_demand_maximum,
        };
        Self { request, origins }
    }

    /// Violations name an index by its position in the table's definition.
    pub fn violations(&self, limits: &Limits) -> Vec<Violation> {
        let mut found = violations(&self.request, limits);
        for violation in &mut found {
            violation.index = violation.index.and_then(|at| self.origins.get(at).copied());
        }
        found
    }
}

/// The name closest to `text` that DynamoDB accepts.
pub(super) fn valid_name(text: &str) -> Name {
    let allowed = |letter: char| {
        if letter.is_ascii_alphanumeric() || "_.-".contains(letter) { letter } else { '_' }
    };
    let padding = std::iter::repeat_n('_', 3usize.saturating_sub(text.chars().count()));
    text.chars().map(allowed).take(200).chain(padding).collect()
}

/// Gives each unknown name a stand-in of its own.
#[derive(Default)]
struct Filler {
    used: usize,
}

impl Filler {
    fn stand_in(&mut self) -> Name {
        self.used += 1;
        smol_str::format_smolstr!("unknown.{}", self.used)
    }

    fn name(&mut self, fact: &Fact<Text>) -> Name {
        if fact.is_unknown() { self.stand_in() } else { fact.value().cloned().unwrap_or_default() }
    }

    fn definition(&mut self, definition: &model::AttributeDefinition) -> AttributeDefinition {
        let attribute_type = word(&definition.attribute_type, "S").unwrap_or_default();
        AttributeDefinition { name: self.name(&definition.name), attribute_type }
    }

    fn key(&mut self, key: &Listing<model::KeyElement>) -> Vec<KeyElement> {
        let mut elements = Vec::new();
        for element in key.iter() {
            let likely = if elements.is_empty() { KeyElement::HASH } else { KeyElement::RANGE };
            let key_type = word(&element.key_type, likely).unwrap_or_default();
            elements.push(KeyElement { name: self.name(&element.name), key_type });
        }
        // The unknown part of the key may be a sort key. Assume that it is, since that can only
        // remove violations.
        if !key.complete && elements.len() < 2 {
            elements.extend(elements.is_empty().then(|| KeyElement::hash(self.stand_in())));
            elements.push(KeyElement::range(self.stand_in()));
        }
        elements
    }

    fn index(&mut self, index: &Index) -> IndexDefinition {
        let (provisioned, on_demand_maximum) = if index.kind == IndexKind::Global {
            throughputs(&index.capacity)
        } else {
            Default::default()
        };
        IndexDefinition {
            name: self.name(&index.name),
            kind: index.kind,
            key: self.key(&index.key),
            projection_type: word(&index.projection_type, IndexDefinition::KEYS_ONLY),
            non_key_attributes: index
                .non_key_attributes
                .iter()
                .map(|name| self.name(name))
                .collect(),
            provisioned,
            on_demand_maximum,
        }
    }
}

fn word(fact: &Fact<Text>, if_unknown: &str) -> Option<Name> {
    match &fact.state {
        State::Known(word) => Some(word.clone()),
        State::Unknown => Some(if_unknown.into()),
        State::Unset => None,
    }
}

fn throughputs(capacity: &Capacity) -> (Throughput, Throughput) {
    (throughput(&capacity.provisioned), throughput(&capacity.on_demand_maximum))
}

fn throughput(units: &Units) -> Throughput {
    Throughput { read: units.read.value().copied(), write: units.write.value().copied() }
}
