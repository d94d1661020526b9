//! Turns a tally into the figures of a measured file, scaling those that a sample can stand for.

use std::cmp::Reverse;

use super::entities::Describer;
use super::grouping;
use super::layout::StoreLayout;
use super::rounded;
use super::sums::{Collection, Creations, StoreSum};
use super::tally::Tally;
use crate::engine::Limits;
use crate::model::{Burst, DAY_SECONDS, Measured, MeasuredCollection, MeasuredEntity};
use crate::source::unused_name;

const LARGEST_KEYS_LISTED: usize = 10;
/// Times that fall in fewer seconds of their minute were rounded or copied, and give no rate.
const MIN_SECONDS_OF_A_BURST: u32 = 10;
/// What was created within a shorter time is no trend.
const MIN_TREND_DAYS: f64 = 0.95;

/// How the items that were read relate to the table.
#[derive(Clone, Copy)]
pub(super) struct Coverage {
    pub is_sample: bool,
    /// The table's items for each that was read, if that is known.
    pub scale: Option<f64>,
    /// Whether the layout's time is surely the one at which the items were taken.
    pub is_dated: bool,
}

struct Summary<'a> {
    describer: Describer<'a>,
    names: Vec<String>,
    /// The end of the time that trends are taken from.
    now: i64,
}

pub(super) fn add(tally: &Tally<'_>, coverage: Coverage, measured: &mut Measured) {
    let groups = grouping::group(tally);
    let scale = coverage.scale.unwrap_or(1.0);
    let describer = Describer { tally, groups: &groups, is_sample: coverage.is_sample, scale };
    let mut names = Vec::<String>::new();
    for kind in &groups.entities {
        names.push(unused_name(&describer.name(kind), |it| names.iter().any(|own| own == it)));
    }
    // A file's own time may be that of a copy, long after its last item.
    let last = groups.entities.iter().map(|it| it.created.last).max().unwrap_or(0);
    let is_stale = !coverage.is_dated && tally.layout.taken_at - last > Creations::WINDOW_SECONDS;
    let summary =
        Summary { describer, names, now: if is_stale { last } else { tally.layout.taken_at } };

    let mut entities: Vec<_> =
        groups.entities.iter().map(|it| summary.describer.describe(it)).collect();
    for (entity, kind) in entities.iter_mut().zip(&groups.entities) {
        entity.created_per_day = summary.per_day(kind.created).map(|it| rounded(it * scale));
    }
    for (layout, sum) in tally.layout.stores.iter().zip(&tally.stores) {
        let store = measured.store_mut(layout.index.as_deref());
        let scaled = |count: u64, by: f64| (count as f64 * by).round() as u64;
        let (more_keys, larger_keys) = summary.scales_of(layout, sum);
        store.items = Some(scaled(sum.items, scale));
        store.bytes = Some(scaled(sum.bytes, scale));
        store.partition_keys = Some(scaled(sum.keys.count().min(sum.items), more_keys));
        store.largest_keys =
            sum.collections.iter().map(|it| scaled(it.items, larger_keys)).collect();
        store.largest_keys.sort_unstable_by_key(|it| Reverse(*it));
        store.largest_keys.truncate(LARGEST_KEYS_LISTED);
        let bursts =
            sum.minutes.iter().filter(|it| it.seconds.count_ones() >= MIN_SECONDS_OF_A_BURST);
        store.busiest_minute = bursts.max_by_key(|it| it.write_units).map(|it| Burst {
            entity: summary.names[groups.entity_of[it.majority.kind]].clone(),
            write_units_per_second: rounded(it.write_units as f64 / 60.0 * larger_keys),
        });
        summary.add_spread(layout, sum, &mut entities);
    }
    measured.largest_item_bytes = entities.iter().map(|it| it.largest_item_bytes).max();
    let counts = tally.sizes.iter().map(|it| (*it as f64 * scale).round() as u64);
    measured.item_sizes =
        Measured::SIZE_STEPS.into_iter().zip(counts).filter(|it| it.1 > 0).collect();
    measured.collections = summary.collections(&entities);
    measured.entities = summary.names.into_iter().zip(entities).collect();
}

impl Summary<'_> {
    fn entity_of(&self, collection: &Collection) -> usize {
        self.describer.groups.entity_of[collection.majority.kind]
    }

    /// What scales a store's number of keys, and what scales the size of each. A sample holds some of
    /// the table's partition keys whole, and so a share of each key that many partitions write to.
    /// Of any other key it gives only a lower bound.
    fn scales_of(&self, layout: &StoreLayout, sum: &StoreSum) -> (f64, f64) {
        let (tally, scale) = (self.describer.tally, self.describer.scale);
        if layout.partition == tally.layout.stores[0].partition {
            (scale, 1.0)
        } else if sum.keys.count() * 10 <= tally.stores[0].keys.count().min(sum.items) {
            (1.0, scale)
        } else {
            (1.0, 1.0)
        }
    }

    fn per_day(&self, created: Creations) -> Option<f64> {
        let layout = self.describer.tally.layout;
        let days = |seconds: i64| seconds as f64 / DAY_SECONDS;
        let (amount, span) = if self.now < layout.taken_at {
            (created.all, self.now - created.first)
        } else {
            (created.recent, (self.now - created.first).min(Creations::WINDOW_SECONDS))
        };
        (amount > 0 && !layout.is_public && days(created.last - created.first) >= MIN_TREND_DAYS)
            .then(|| amount as f64 / days(span).max(1.0))
    }

    /// Gives the partition key of each entity its largest value's share. Entities whose keys have the
    /// same outline share their values.
    fn add_spread(&self, layout: &StoreLayout, sum: &StoreSum, entities: &mut [MeasuredEntity]) {
        let (Describer { tally, groups, scale, .. }, &[id]) =
            (&self.describer, &layout.partition[..])
        else {
            return;
        };
        let (more_keys, larger_keys) = self.scales_of(layout, sum);
        let outlines: Vec<_> = groups.entities.iter().map(|it| &it.keys[id].0.outline).collect();
        for (at, entity) in entities.iter_mut().enumerate() {
            let attribute = entity.attributes.get_mut(tally.layout.names[id].as_str());
            let Some(attribute) = attribute.filter(|it| it.largest.is_none()) else { continue };
            let own =
                sum.collections.iter().filter(|it| outlines[self.entity_of(it)] == outlines[at]);
            let sharing =
                groups.entities.iter().zip(&outlines).filter(|(_, it)| **it == outlines[at]);
            let items: u64 = sharing.filter_map(|(it, _)| Some(it.attributes.get(id)?.items)).sum();
            let Some(largest) = own.map(|it| it.items).max() else { continue };
            attribute.largest =
                Some(rounded((largest as f64 * larger_keys / (items as f64 * scale)).min(1.0)));
            attribute.distinct =
                attribute.distinct.map(|it| (it as f64 * more_keys).round() as u64);
        }
    }

    /// The largest item collection and, if it is another, the one that reaches the limit first.
    fn collections(&self, entities: &[MeasuredEntity]) -> Vec<MeasuredCollection> {
        let describe = |it: &Collection| {
            let at = self.entity_of(it);
            let (idle, age) = (self.now - it.created.last, self.now - it.created.first);
            // A key with a date in it, or one that has gone quiet, takes no more items.
            let is_open = !self.describer.groups.entities[at].keys[0].0.has_date
                && idle <= (age / 4).max(DAY_SECONDS as i64);
            let lasting = match entities[at].retention_days {
                Some(_) => 1.0,
                None => 1.0 - it.expiring_bytes as f64 / it.bytes as f64,
            };
            MeasuredCollection {
                entity: self.names[at].clone(),
                items: it.items,
                bytes: it.bytes,
                bytes_per_day: self
                    .per_day(it.created)
                    .filter(|_| is_open)
                    .map(|it| (it * lasting) as u64),
            }
        };
        let all = self.describer.tally.stores[0].collections.iter().map(describe);
        let limit = Limits::default().collection_bytes;
        let days_left =
            |it: &MeasuredCollection| limit.saturating_sub(it.bytes).checked_div(it.bytes_per_day?);
        let fastest = all.clone().filter(|it| days_left(it).is_some()).min_by_key(days_left);
        let mut collections: Vec<_> =
            all.max_by_key(|it| it.bytes).into_iter().chain(fastest).collect();
        collections.dedup();
        collections
    }
}
