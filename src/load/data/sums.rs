//! What is summed over the items of an attribute, a kind of item, a partition key, and a minute.

use super::outline::{Common, Form};
use super::sketch::{Distinct, Heaviest, Sum};
use crate::model::{AttributeKind, NeverExpiring};

#[derive(Clone, Copy, Default)]
pub(super) struct AttributeSum {
    pub items: u64,
    /// Of the values, without the name.
    pub bytes: u64,
    /// The first type that was seen, other than null.
    pub kind: Option<AttributeKind>,
    pub form: Option<Form>,
    /// In how many items it gave the creation time.
    pub dates: u64,
}

/// The items whose table keys have one outline.
#[derive(Clone, Default)]
pub(super) struct ItemKind {
    /// The name that a Workbench model gives these items.
    pub label: Option<String>,
    pub items: u64,
    pub bytes: u64,
    pub largest_item: u64,
    pub largest_with_entries: u64,
    /// By id.
    pub attributes: Vec<AttributeSum>,
    /// By the id of each key attribute. Only the values of partition keys are counted.
    pub keys: Vec<(Common, Distinct)>,
    pub created: Creations,
    pub expiring: u64,
    /// Over the items that expire, the seconds for which they are kept.
    pub lifetimes: u64,
    pub never_expiring: NeverExpiring,
}

/// How much was created when, in items or in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Creations {
    pub all: u64,
    pub recent: u64,
    pub first: i64,
    pub last: i64,
}

/// The items under one partition key.
pub(super) struct Collection {
    pub items: u64,
    /// With LSI entries and overhead.
    pub bytes: u64,
    pub expiring_bytes: u64,
    pub created: Creations,
    pub majority: Majority,
}

/// The items that were created under one partition key in one minute.
pub(super) struct Minute {
    pub write_units: u64,
    /// A bit for each second that has an item.
    pub seconds: u64,
    pub majority: Majority,
}

/// The kind that has most of some weight, by Boyer and Moore's vote.
#[derive(Clone, Copy)]
pub(super) struct Majority {
    pub kind: usize,
    pub lead: u64,
}

/// The table, or an index.
#[derive(Default)]
pub(super) struct StoreSum {
    pub items: u64,
    pub bytes: u64,
    pub keys: Distinct,
    pub collections: Heaviest<Collection>,
    pub minutes: Heaviest<Minute>,
}

impl AttributeSum {
    pub fn merge(&mut self, other: &Self) {
        self.items += other.items;
        self.bytes += other.bytes;
        self.dates += other.dates;
        self.kind = self.kind.or(other.kind);
        self.form = self.form.map(|it| it.and(other.form)).or(other.form);
    }
}

impl ItemKind {
    pub fn attribute(&mut self, id: usize) -> &mut AttributeSum {
        if self.attributes.len() <= id {
            self.attributes.resize(id + 1, AttributeSum::default());
        }
        &mut self.attributes[id]
    }

    /// `own_id` turns the other's attribute ids into this one's.
    pub fn merge(&mut self, other: &Self, own_id: impl Fn(usize) -> usize) {
        self.items += other.items;
        self.bytes += other.bytes;
        self.largest_item = self.largest_item.max(other.largest_item);
        self.largest_with_entries = self.largest_with_entries.max(other.largest_with_entries);
        for (id, sum) in other.attributes.iter().enumerate().filter(|(_, it)| it.items > 0) {
            self.attribute(own_id(id)).merge(sum);
        }
        self.keys.resize_with(other.keys.len(), Default::default);
        for (own, other) in self.keys.iter_mut().zip(&other.keys) {
            own.0.merge(&other.0);
            own.1.merge(&other.1);
        }
        self.created.merge(other.created);
        self.expiring += other.expiring;
        self.lifetimes = self.lifetimes.saturating_add(other.lifetimes);
        self.never_expiring.milliseconds += other.never_expiring.milliseconds;
        self.never_expiring.strings += other.never_expiring.strings;
        self.never_expiring.too_old += other.never_expiring.too_old;
    }
}

impl Creations {
    /// What counts as recent.
    pub const WINDOW_SECONDS: i64 = 30 * 86_400;

    pub fn one(amount: u64, second: Option<i64>, now: i64) -> Self {
        second.map_or_else(Self::default, |second| Self {
            all: amount,
            recent: if now - second <= Self::WINDOW_SECONDS { amount } else { 0 },
            first: second,
            last: second,
        })
    }

    pub fn merge(&mut self, other: Self) {
        if self.all == 0 {
            *self = other;
        } else if other.all > 0 {
            (self.all, self.recent) = (self.all + other.all, self.recent + other.recent);
            (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        }
    }
}

impl Majority {
    fn merge(&mut self, other: Self) {
        if self.kind == other.kind {
            self.lead += other.lead;
        } else {
            let kind = if other.lead > self.lead { other.kind } else { self.kind };
            *self = Self { kind, lead: self.lead.abs_diff(other.lead) };
        }
    }
}

impl Sum for Collection {
    const CAPACITY: usize = 7000;

    fn weight(&self) -> u64 {
        self.bytes
    }

    fn absorb(&mut self, other: Self) {
        self.items += other.items;
        self.bytes += other.bytes;
        self.expiring_bytes += other.expiring_bytes;
        self.created.merge(other.created);
        self.majority.merge(other.majority);
    }
}

impl Sum for Minute {
    const CAPACITY: usize = 14_000;

    fn weight(&self) -> u64 {
        self.write_units
    }

    fn absorb(&mut self, other: Self) {
        self.write_units += other.write_units;
        self.seconds |= other.seconds;
        self.majority.merge(other.majority);
    }
}

impl StoreSum {
    /// `own_kind` holds this one's position for each of the other's kinds.
    pub fn merge(&mut self, other: Self, own_kind: &[usize]) {
        let own = |it: Majority| Majority { kind: own_kind[it.kind], ..it };
        self.items += other.items;
        self.bytes += other.bytes;
        self.keys.merge(&other.keys);
        self.collections
            .merge(other.collections, |it| Collection { majority: own(it.majority), ..it });
        self.minutes.merge(other.minutes, |it| Minute { majority: own(it.majority), ..it });
    }
}
