//! What `dynalint measure` found of a table. These types are the measured file's fields, so a change
//! to one is a change to that format.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{AttributeKind, Entity, Share, Table, Template};
use crate::engine::{Access, STORAGE_OVERHEAD_BYTES};
use crate::source::{Located, Span, Text};

/// A measured file, as a design holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    pub figures: Measured,
    pub span: Span,
    pub entity_spans: Vec<Located<Text>>,
    /// The day on which the file was read.
    pub today: Date,
    /// The design's entities before these figures went into them.
    pub own_entities: Vec<Arc<Entity>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measured {
    pub table: String,
    /// The file that defines the table.
    pub source: Option<String>,
    pub inputs: Vec<Input>,
    #[serde(flatten)]
    pub own: MeasuredStore,
    pub largest_item_bytes: Option<u64>,
    /// Each of [`Self::SIZE_STEPS`] that has items, with how many lie between the step before and it.
    pub item_sizes: Vec<(u64, u64)>,
    /// The largest, and then the one that fills first if that is another.
    pub collections: Vec<MeasuredCollection>,
    pub indexes: BTreeMap<String, MeasuredStore>,
    pub entities: BTreeMap<String, MeasuredEntity>,
}

/// Where some of the figures came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub kind: InputKind,
    /// The day on which the data was taken, as `YYYY-MM-DD`.
    pub date: String,
    /// The items that were read.
    pub items: Option<u64>,
    /// For a sample, the table's items for each that was read.
    pub scale: Option<f64>,
    /// The time that metrics cover.
    pub days: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InputKind {
    Export,
    ExportPart,
    Scan,
    Lines,
    Workbench,
    Description,
    Metrics,
    Insights,
}

/// The table without its indexes, or one index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeasuredStore {
    /// Its key attributes when it was measured. With others, the figures no longer hold.
    pub key: Vec<String>,
    pub items: Option<u64>,
    /// Without DynamoDB's overhead.
    pub bytes: Option<u64>,
    pub partition_keys: Option<u64>,
    /// The items under each of the largest partition keys.
    pub largest_keys: Vec<u64>,
    pub busiest_minute: Option<Burst>,
    pub reads: Option<Metered>,
    pub writes: Option<Metered>,
    pub hottest_key: Option<HottestKey>,
}

/// The minute in which most was created under one partition key. It leaves out updates and deleted
/// items, so it is a lower bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Burst {
    pub entity: String,
    pub write_units_per_second: f64,
}

/// Units a second, by CloudWatch. A table's include those of its LSIs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metered {
    pub average: f64,
    pub peak: f64,
    /// The average of each hour's peak, which is about what autoscaling follows.
    pub hourly_peak: f64,
    /// Throttling events in all, and a second at their peak.
    pub throttled: Option<u64>,
    pub throttled_peak: Option<f64>,
}

/// By Contributor Insights, which counts a write unit as three read units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HottestKey {
    pub share: Share,
    pub entity: Option<String>,
    pub peak_units: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeasuredCollection {
    /// The entity that has most of it.
    pub entity: String,
    pub items: u64,
    /// With LSI entries and overhead.
    pub bytes: u64,
    pub bytes_per_day: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeasuredEntity {
    pub items: u64,
    pub bytes: u64,
    pub largest_item_bytes: u64,
    pub largest_with_lsi_entry_bytes: Option<u64>,
    /// From creation times, and so a lower bound.
    pub created_per_day: Option<f64>,
    /// How long the TTL keeps an item, if nearly all expire.
    pub retention_days: Option<f64>,
    pub never_expiring: NeverExpiring,
    /// The template of each key attribute that has fixed text.
    pub keys: BTreeMap<String, String>,
    pub attributes: BTreeMap<String, MeasuredAttribute>,
}

/// The items whose TTL value DynamoDB will not act on, by the reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NeverExpiring {
    #[serde(skip_serializing_if = "is_default")]
    pub milliseconds: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub strings: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub too_old: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MeasuredAttribute {
    /// For a key with a template, that of its first field.
    #[serde(rename = "type")]
    pub kind: AttributeKind,
    /// The mean.
    pub size: u64,
    pub present: Option<Share>,
    #[serde(skip_serializing_if = "is_default")]
    pub rising: bool,
    pub distinct: Option<u64>,
    pub largest: Option<Share>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Measured {
    pub const VERSION: u32 = 1;
    pub const SIZE_STEPS: [u64; 11] = [
        256,
        512,
        1 << 10,
        2 << 10,
        4 << 10,
        8 << 10,
        16 << 10,
        32 << 10,
        100 << 10,
        200 << 10,
        400 << 10,
    ];

    pub fn input(&self, kind: InputKind) -> Option<&Input> {
        self.inputs.iter().find(|it| it.kind == kind)
    }

    pub fn has(&self, kind: InputKind) -> bool {
        self.input(kind).is_some()
    }

    /// Where the items came from, if any were read.
    pub fn item_input(&self) -> Option<&Input> {
        self.inputs.iter().find(|it| it.items.is_some())
    }

    /// Where the counts of the table and its indexes came from.
    pub fn count_input(&self) -> Option<&Input> {
        self.input(InputKind::Description).or(self.item_input())
    }

    /// Whether the counts are of the whole table, and not of a sample of unknown scale.
    pub fn has_totals(&self) -> bool {
        self.count_input().is_some_and(|it| !it.is_sample() || it.scale.is_some())
    }

    pub fn store(&self, index: Option<&str>) -> Option<&MeasuredStore> {
        index.map_or(Some(&self.own), |it| self.indexes.get(it))
    }

    pub fn store_mut(&mut self, index: Option<&str>) -> &mut MeasuredStore {
        index.map_or(&mut self.own, |it| self.indexes.entry(it.to_owned()).or_default())
    }

    pub fn stores_mut(&mut self) -> impl Iterator<Item = (Option<&str>, &mut MeasuredStore)> {
        let indexes = self.indexes.iter_mut().map(|(name, it)| (Some(name.as_str()), it));
        std::iter::once((None, &mut self.own)).chain(indexes)
    }

    pub fn rename_entity(&mut self, old: &str, new: &str) {
        let entity = self.entities.remove(old);
        self.entities.extend(entity.map(|it| (new.to_owned(), it)));
        let stores =
            std::iter::once(&mut self.own).chain(self.indexes.values_mut()).flat_map(|it| {
                [
                    it.busiest_minute.as_mut().map(|it| &mut it.entity),
                    it.hottest_key.as_mut().and_then(|it| it.entity.as_mut()),
                ]
            });
        let names = stores.flatten().chain(self.collections.iter_mut().map(|it| &mut it.entity));
        names.filter(|it| *it == old).for_each(|it| *it = new.to_owned());
    }
}

impl Input {
    pub fn day(&self) -> Option<Date> {
        self.date.parse().ok()
    }

    pub fn is_sample(&self) -> bool {
        self.items.is_some() && self.kind != InputKind::Export
    }
}

impl InputKind {
    /// As in "from an export".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Export => "an export",
            Self::ExportPart => "a part of an export",
            Self::Scan => "a scan",
            Self::Lines => "a sample of items",
            Self::Workbench => "a Workbench model",
            Self::Description => "describe-table",
            Self::Metrics => "CloudWatch metrics",
            Self::Insights => "Contributor Insights",
        }
    }
}

impl MeasuredStore {
    pub fn metered(&self, access: Access) -> Option<Metered> {
        if access == Access::Write { self.writes } else { self.reads }
    }

    pub fn metered_mut(&mut self, access: Access) -> &mut Option<Metered> {
        if access == Access::Write { &mut self.writes } else { &mut self.reads }
    }

    /// With DynamoDB's overhead, as storage is billed.
    pub fn stored_bytes(&self) -> Option<f64> {
        Some(self.bytes? as f64 + self.items? as f64 * STORAGE_OVERHEAD_BYTES as f64)
    }

    pub fn has_key_of(&self, table: &Table, index: Option<&str>) -> bool {
        table.key_of(index).is_some_and(|key| key.names().map(Text::as_str).eq(&self.key))
    }
}

impl MeasuredEntity {
    /// How its items fill a key attribute, if any does.
    pub fn template_of(&self, attribute: &str) -> Option<Template> {
        match self.keys.get(attribute) {
            Some(template) => template.parse().ok(),
            None => self.attributes.contains_key(attribute).then(|| Template::field(attribute)),
        }
    }
}

impl Measurement {
    pub fn span_of(&self, entity: &str) -> &Span {
        self.entity_spans.iter().find(|it| it.value == entity).map_or(&self.span, |it| &it.span)
    }

    pub fn age_in_days(&self, input: &Input) -> f64 {
        input.day().map_or(0.0, |it| self.today.duration_since(it).as_hours() as f64 / 24.0)
    }
}
