//! The largest item collection of a table with an LSI, as it grows.

use super::{Witness, sealed::Sealed};
use crate::model::{Attribute, DAY_SECONDS, Design, Entity, Heat};
use crate::proof::ReplayContext;
use crate::proof::item_group::{
    Effect, ItemGroup, Serials, is_among, nested_shares, partition_fields, sort_fields,
};
use crate::proof::sandbox::TestTable;
use crate::proof::{ProofKind, sample, search};
use crate::source::Text;

/// Fills one collection with the items that it holds at its fullest within the horizon.
pub struct LargestCollection {
    /// Entities whose partition keys have the same template.
    pub entities: Vec<Text>,
    /// An index to create even if a fix has made it a GSI, so that the replay shows the fix.
    pub index: Option<Text>,
}

pub struct CollectionSize {
    /// The collection's size if no write were refused. Zero without an LSI.
    pub bytes: f64,
    pub items: f64,
    pub limit: f64,
    /// The first day on which the engine refused a write; today is 0.
    pub full_on_day: Option<u64>,
    /// How many items it held when it did.
    pub items_when_full: f64,
    pub grows: bool,
}

/// A collection's size from today to the horizon.
pub struct Growth {
    /// Days from now, each with the bytes then.
    pub points: Vec<(f64, f64)>,
    pub limit: f64,
    pub full_on_day: Option<u64>,
}

impl Growth {
    const STEPS: u32 = 36;

    pub fn today(&self) -> f64 {
        self.points.first().map_or(0.0, |(_, bytes)| *bytes)
    }

    pub fn largest(&self) -> f64 {
        self.points.iter().map(|(_, bytes)| *bytes).fold(0.0, f64::max)
    }
}

struct Filling {
    bytes: f64,
    items: f64,
    stored_items: f64,
    limit: f64,
}

impl Sealed for LargestCollection {}

impl Witness for LargestCollection {
    type Reading = CollectionSize;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<CollectionSize> {
        let last_day = (design.horizon_seconds / DAY_SECONDS).ceil() as u64;
        let on_day = |day: u64| {
            self.fill(design, context, (day as f64 * DAY_SECONDS).min(design.horizon_seconds))
        };
        let (today, last) = (on_day(0)?, on_day(last_day)?);
        let grows = last.bytes > today.bytes;
        let fullest = if grows { &last } else { &today };
        let days = if today.is_full() { 0..=0 } else { 1..=last_day };
        // Growth is linear until retention or the number of keys bounds it, so this guess is
        // usually exact.
        let estimate = ((last.limit - today.bytes) / (last.bytes - today.bytes) * last_day as f64)
            .ceil() as u64;
        let full = fullest
            .is_full()
            .then(|| {
                search::smallest(days, Some(estimate), |day| on_day(day).filter(Filling::is_full))
            })
            .flatten();
        Some(CollectionSize {
            bytes: fullest.bytes,
            items: fullest.items,
            limit: fullest.limit,
            full_on_day: full.map(|(day, _)| day),
            items_when_full: fullest.stored_items,
            grows,
        })
    }

    fn shows_fault(&self, size: &CollectionSize) -> bool {
        size.bytes > size.limit / 2.0
    }

    fn measure(&self, before: &CollectionSize, after: &CollectionSize) -> (&'static str, [f64; 2]) {
        ("bytes in the largest item collection", [before.bytes, after.bytes])
    }
}

impl Filling {
    fn is_full(&self) -> bool {
        self.stored_items < self.items
    }
}

impl LargestCollection {
    /// `None` if no figure says how large the collection is or gets.
    pub(in crate::proof) fn growth(
        &self,
        design: &Design,
        context: &ReplayContext<'_>,
    ) -> Option<Growth> {
        let size = self.replay(design, context).filter(|it| it.bytes > 0.0)?;
        let point = |step| {
            let seconds = design.horizon_seconds * f64::from(step) / f64::from(Growth::STEPS);
            Some((seconds / DAY_SECONDS, self.fill(design, context, seconds)?.bytes))
        };
        Some(Growth {
            points: (0..=Growth::STEPS).map(point).collect::<Option<_>>()?,
            limit: size.limit,
            full_on_day: size.full_on_day,
        })
    }

    /// The collection as it is `seconds` from now.
    fn fill(&self, design: &Design, context: &ReplayContext<'_>, seconds: f64) -> Option<Filling> {
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, self.index.as_deref())?;
        let limit = sandbox.limits().collection_bytes as f64;
        let mut filling = Filling { bytes: 0.0, items: 0.0, stored_items: 0.0, limit };
        let lead = design.entity(self.entities.first()?)?;
        let shared: Vec<_> = partition_fields(lead, &test_table.schema.key)
            .into_iter()
            .map(|it| (&it.name, sample::nth(it, 0)))
            .collect();
        let (mut rows, mut partition) = (0, None);
        for entity in self.entities.iter().filter_map(|name| design.entity(name)) {
            let mut group = ItemGroup::with_key(entity, &test_table.schema.key);
            for (name, value) in &shared {
                group.narrow(entity.attribute(name)?, value.clone(), 1.0);
            }
            let group = group.given().with_cost_variety(&test_table.schema);
            let items = items_at(&test_table, entity, seconds);
            let kinds = group.cases(Serials::nth(0), false, |_| Effect::default()).len();
            for kind in 0..kinds {
                // Each kind of item needs a sort key of its own.
                rows += 1;
                let case = group
                    .cases(Serials::nth(rows), false, |_| Effect::default())
                    .into_iter()
                    .nth(kind)?;
                let copies = (items * case.weight).round() as u64;
                let item = sample::item(&test_table, entity, &case.before, 0);
                let Ok(loaded) = sandbox.load(&test_table, &item, copies) else {
                    continue;
                };
                filling.items += copies as f64;
                filling.stored_items += loaded.stored as f64;
                filling.bytes += loaded.refused_bytes as f64;
                partition = Some(loaded.partition);
            }
        }
        match sandbox.database.collection_bytes(&test_table.schema.name, &partition?) {
            Some(held) => filling.bytes += held as f64,
            None => (filling.bytes, filling.stored_items) = (0.0, filling.items),
        }
        Some(filling)
    }
}

/// How many of an entity's items the largest collection holds `seconds` from now.
fn items_at(test_table: &TestTable<'_>, entity: &Entity, seconds: f64) -> f64 {
    let fields = partition_fields(entity, &test_table.schema.key);
    let share = |of: &dyn Fn(&Attribute) -> Option<f64>| {
        nested_shares(&fields, |it| of(it).unwrap_or(0.0)).iter().product::<f64>()
    };
    let today = entity.count.unwrap_or(0.0) * share(&Attribute::stored_share);

    let mut per_second = 0.0;
    for (pattern, step) in test_table.design.steps().filter(|(_, step)| step.touches(&entity.name))
    {
        let share = match step.hottest {
            Some(Heat::Share(share)) if !fields.is_empty() => share,
            Some(Heat::Even) => share(&|field| field.value_count().map(f64::recip)),
            _ => share(&|field| field.largest.or(field.traffic_share())),
        };
        per_second += step.items_created() * pattern.rate.unwrap_or(0.0) * share;
    }

    // A key with a day in it takes writes for that day, and then a new collection starts.
    let open_for = fields.iter().filter_map(|field| field.period_seconds()).reduce(f64::min);
    let kept_for = entity.retention_seconds.unwrap_or(f64::INFINITY);
    let added = per_second.max(0.0) * seconds.min(kept_for).min(open_for.unwrap_or(f64::INFINITY));
    let remaining = today * (1.0 - seconds / kept_for).max(0.0);
    let items = if open_for.is_some() { remaining.max(added) } else { remaining + added };

    let choices = |field: &Attribute| match field.period_seconds() {
        Some(period) if field.distinct.is_none() => Some(seconds / period + 1.0),
        _ => field.value_count(),
    };
    let sort = sort_fields(entity, &test_table.schema.key)
        .into_iter()
        .filter(|it| !is_among(&it.name, &fields));
    let is_dated = sort.clone().any(|field| field.period_seconds().is_some());
    let keys = sort
        .map(choices)
        .product::<Option<f64>>()
        .filter(|_| test_table.design.table.key.is_known());
    // If the key has a date in it, each future day adds keys to those in use today.
    keys.map_or(items, |keys| items.min(if is_dated { today + keys } else { keys.max(today) }))
}
