//! Groups kinds of item into entities, by telling the words of keys that name a type from those that
//! are values. `ann#1` and `bob#2` with the same attributes are one entity, and neither name is shown.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{first_word, is_upper_case};
use super::sums::ItemKind;
use super::tally::Tally;

/// The smallest of any more are taken as one.
const MAX_ENTITIES: usize = 64;
/// A word in capitals names a type, unless this many others in its place have the same attributes.
const MANY_TWINS: usize = 5;

pub(super) struct Groups {
    /// The largest first.
    pub entities: Vec<ItemKind>,
    /// For each of the tally's kinds, its entity.
    pub entity_of: Vec<usize>,
    /// The words that were found to be values.
    pub values: FxHashSet<Vec<u8>>,
}

/// The attributes that most items of a kind have, besides the table's key.
struct Usual(BTreeSet<usize>);

impl Usual {
    fn of(kind: &ItemKind, key_width: usize) -> Self {
        let others = kind.attributes.iter().enumerate().skip(key_width);
        Self(others.filter(|(_, it)| it.items * 2 >= kind.items).map(|(id, _)| id).collect())
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self.0.intersection(&other.0).count();
        shared * 4 >= (self.0.len() + other.0.len() - shared) * 3
    }
}

pub(super) fn group(tally: &Tally<'_>) -> Groups {
    let width = tally.layout.table_key_width();
    let mut kinds: Vec<_> = tally.kinds.values().cloned().collect();
    let usual: Vec<_> = kinds.iter().map(|it| Usual::of(it, width)).collect();
    let mut values = FxHashSet::default();
    // Once the words of one side are fields, more of the other's have twins.
    for side in (0..width).chain(0..width) {
        let found = values_in(tally, &kinds, &usual, side);
        for (common, _) in kinds.iter_mut().map(|it| &mut it.keys[side]) {
            if first_word(&common.outline).is_some_and(|(word, _)| found.contains(word)) {
                common.cut(0);
            }
        }
        values.extend(found);
    }

    let mut order: Vec<_> = (0..kinds.len()).collect();
    order.sort_by_key(|at| Reverse(kinds[*at].items));
    let belongs = |a: usize, b: usize| {
        let pairs = || {
            kinds[a]
                .keys
                .iter()
                .zip(&kinds[b].keys)
                .take(width)
                .map(|(a, b)| (&a.0.outline, &b.0.outline))
        };
        let starts_alike = || pairs().all(|(a, b)| first_word(a) == first_word(b));
        kinds[a].label == kinds[b].label
            && (kinds[a].label.is_some()
                || pairs().all(|(a, b)| a == b)
                || (!tally.layout.is_public && starts_alike() && usual[a].is_like(&usual[b])))
    };
    let (mut leaders, mut entities) = (Vec::new(), Vec::<ItemKind>::new());
    let mut entity_of = vec![0; kinds.len()];
    for at in order {
        let last = (leaders.len() == MAX_ENTITIES).then_some(MAX_ENTITIES - 1);
        entity_of[at] =
            leaders.iter().position(|it| belongs(*it, at)).or(last).unwrap_or(leaders.len());
        match entities.get_mut(entity_of[at]) {
            Some(entity) => entity.merge(&kinds[at], |id| id),
            None => {
                leaders.push(at);
                entities.push(kinds[at].clone());
            }
        }
    }
    Groups { entities, entity_of, values }
}

/// Whether a word is written as the names of types are: `USER`, `u`, `$order`.
fn is_conventional(word: &[u8]) -> bool {
    is_upper_case(word) || word.len() <= 2 || word.starts_with(b"$")
}

/// The words at the start of the partition key (side 0) or the sort key that are values.
fn values_in(
    tally: &Tally<'_>,
    kinds: &[ItemKind],
    usual: &[Usual],
    side: usize,
) -> FxHashSet<Vec<u8>> {
    let width = tally.layout.table_key_width();
    let start = |at: usize, side: usize| first_word(&kinds[at].keys[side].0.outline);
    let may_be_name = |at, side| start(at, side).is_some_and(|(word, _)| !is_conventional(word));
    let are_twins = |a: usize, b: usize| {
        // One name may start both keys.
        let agrees = |other| {
            start(a, other) == start(b, other)
                || [a, b].iter().all(|it| may_be_name(*it, side) && may_be_name(*it, other))
        };
        kinds[a].label == kinds[b].label
            && start(a, side) != start(b, side)
            && (0..width).all(|other| other == side || agrees(other))
            && usual[a].is_like(&usual[b])
    };
    // For each word, the kinds that differ from one of its own only in that word.
    let mut twins = FxHashMap::<_, Vec<_>>::default();
    for (at, word) in (0..kinds.len()).filter_map(|at| Some((at, start(at, side)?))) {
        twins.entry(word).or_default().extend((0..kinds.len()).filter(|it| are_twins(at, *it)));
    }
    twins.retain(|(word, _), _| !tally.layout.is_own_text(word));
    let is_value = |&(word, has_separator): &(&[u8], bool), twins: &[usize]| {
        let words: FxHashSet<_> = twins.iter().map(|it| start(*it, side)).collect();
        let is_bare = |at: usize| {
            start(at, side).is_none_or(|(it, has_separator)| !has_separator && it != word)
        };
        match (has_separator, is_conventional(word)) {
            (false, false) if side == 0 => (0..kinds.len()).any(is_bare) || !twins.is_empty(),
            (false, true) if side == 0 => !twins.is_empty(),
            (false, true) => words.len() >= MANY_TWINS || words.contains(&None),
            (true, true) => {
                words.len() >= MANY_TWINS
                    || twins.iter().any(|it| kinds[*it].keys[side].0.leads_with_field)
            }
            (_, false) => !twins.is_empty(),
        }
    };
    let found: FxHashSet<_> =
        twins.iter().filter(|(it, twins)| is_value(it, twins)).map(|(it, _)| it.0).collect();
    // Where most such words are values, the rest are too.
    let others: Vec<_> = twins.keys().map(|it| it.0).filter(|it| !is_conventional(it)).collect();
    let are_most = others.iter().filter(|it| found.contains(**it)).count() * 2 > others.len();
    found.iter().chain(others.iter().filter(|_| are_most)).map(|it| it.to_vec()).collect()
}
