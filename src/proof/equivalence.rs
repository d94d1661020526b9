//! Checks that a cheaper design gives the same answers and passes no limit, before its saving
//! counts.

use super::caller_read::CallerRead;
use super::sample::{self, Values};
use super::witness::{Heat, HotKey, LargestCollection, Witness};
use super::{ReplayContext, keys_differ};
use crate::engine::Access;
use crate::model::{AttributeKind, Design, Step, StepId};
use crate::source::Text;

/// A read that enumerates buckets, such as days or shards, is tested with items in this many.
const BUCKETS: u64 = 2;

/// A fault whose figure grows by this factor is plainly worse, and so counts as a new one.
pub const PLAINLY_WORSE: f64 = 1.5;

/// Whether a read returns the same items in both designs. The test data has matching items, and
/// near misses that each fail one of the read's conditions.
pub(super) fn returns_the_same(
    (original, before): (&Design, &ReplayContext<'_>),
    (fixed, after): (&Design, &ReplayContext<'_>),
    read: &StepId,
) -> bool {
    let Some((_, step)) = original.step(read) else { return false };
    let Some(entity) = step.entities.first().and_then(|name| original.entity(name)) else {
        return false;
    };
    let known = original
        .known_fields(step, entity)
        .into_iter()
        .map(|it| &it.name)
        .filter(|it| !step.across.contains(it));
    let key = original.table.key_of(step.index_name()).into_iter().flat_map(|key| key.names());
    let conditions = key.filter_map(|name| entity.key_rule(name)).flat_map(|rule| &rule.when);
    let asked: Vec<_> = known
        .chain(step.filter.iter().map(|it| &it.test).chain(conditions).map(|it| &it.attribute))
        .collect();
    let found = found_in(original, before, step, &asked);
    found.as_ref().is_some_and(|it| !it.is_empty()) && found == found_in(fixed, after, step, &asked)
}

/// The numbers of the test items that the read returns in one design.
fn found_in(
    design: &Design,
    context: &ReplayContext<'_>,
    original: &Step,
    asked: &[&Text],
) -> Option<Vec<usize>> {
    let (_, step) = design.step(&original.id())?;
    let mut sandbox = context.sandbox();
    let test_table = sandbox.create_around(design, step.index_name())?;
    let mut caller_read = CallerRead::new(&test_table, step)?;
    let first = caller_read.wanted(0);
    let buckets = if original.across.is_empty() { 1 } else { BUCKETS };
    let like_first = |caller_read: &CallerRead<'_>, serial: u64, bucket: u64| {
        let mut values = caller_read.wanted(serial);
        for attribute in &caller_read.entity.attributes {
            let is_time = attribute.rising || attribute.kind == AttributeKind::Timestamp;
            let value = match caller_read.get(&first, &attribute.name) {
                _ if original.across.contains(&attribute.name) => {
                    Some(sample::nth(attribute, bucket))
                }
                value if asked.contains(&&attribute.name) => value.cloned(),
                // A timestamp must agree with its bucket, so later buckets get later times.
                _ => is_time.then(|| sample::nth(attribute, 20 * bucket + serial)),
            };
            value
                .into_iter()
                .for_each(|value| caller_read.set(&mut values, &attribute.name, value));
        }
        values
    };

    let mut items: Vec<Values> = Vec::new();
    for (at, name) in asked.iter().enumerate() {
        let mut values = like_first(&caller_read, at as u64 + 1, 0);
        let other = sample::other_than(
            caller_read.entity.attribute(name)?,
            caller_read.get(&first, name)?,
            1,
        );
        caller_read.set(&mut values, name, other);
        items.push(values);
    }
    let wanted: Vec<_> =
        (0..buckets).map(|bucket| like_first(&caller_read, 12 + bucket, bucket)).collect();
    let beyond = original.across.iter().find(|name| design.is_bucket(original, name));
    items.extend(beyond.map(|_| like_first(&caller_read, 15, buckets)));
    items.splice(0..0, wanted.iter().cloned());
    items.iter().try_for_each(|values| caller_read.add(&mut sandbox, values.clone()))?;

    let requests = if step.across.is_empty() { &wanted[..1] } else { &wanted[..] };
    let mut found = Vec::new();
    for values in requests {
        let places = caller_read.ask(&mut sandbox, values, wanted.last()).ok()?;
        found.extend(places.into_iter().filter_map(|at| {
            items.iter().position(|it| {
                Some(it) == caller_read.population().nth(at).map(|(values, _)| values)
            })
        }));
    }
    found.sort_unstable();
    Some(found)
}

/// Whether, after a fix, no key of the given tables and indexes throttles and no item collection
/// fills. A fault that the table already had is allowed unless the fix makes it plainly worse, so
/// that one fault does not hide another.
pub(super) fn is_within_limits(
    original: &Design,
    fixed: &Design,
    stores: &[Option<Text>],
    context: &ReplayContext<'_>,
) -> bool {
    let is_cool = |index: &Option<Text>| {
        let global =
            index.clone().filter(|name| fixed.table.index(name).is_some_and(|it| it.is_global()));
        let keys =
            original.table.key_of(global.as_deref()).zip(fixed.table.key_of(global.as_deref()));
        let has_new_key = keys.is_none_or(|(old, new)| keys_differ(old, new));
        fixed.collections_of(global.as_deref()).iter().all(|group| {
            let entities: Vec<_> = group.iter().map(|entity| entity.name.clone()).collect();
            let is_worse = |excess: &dyn Fn(&Design) -> Option<f64>| {
                excess(fixed).is_some_and(|after| {
                    has_new_key
                        || excess(original).is_none_or(|before| after > before * PLAINLY_WORSE)
                })
            };
            let is_hotter = |access| {
                let witness = HotKey { index: global.clone(), entities: entities.clone(), access };
                is_worse(&|design| {
                    let heat =
                        (!witness.is_surely_cool(design)).then(|| witness.replay(design, context));
                    Some(heat?.filter(Heat::is_over_limit)?.asked)
                })
            };
            let witness = LargestCollection { entities: entities.clone(), index: None };
            let is_fuller = || {
                is_worse(&|design| {
                    Some(
                        witness
                            .replay(design, context)
                            .filter(|it| it.full_on_day.is_some())?
                            .bytes,
                    )
                })
            };
            !is_hotter(Access::Read)
                && !is_hotter(Access::Write)
                && (global.is_some() || !fixed.table.has_local_index() || !is_fuller())
        })
    };
    stores.iter().all(is_cool)
}
