//! Sums up items in one pass and in bounded memory. The tallies of several files merge.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::json::Field;
use super::layout::{Layout, StoreLayout};
use super::outline::{self, Common, FIELD, Form, Parsed, Position};
use super::sketch::hash;
use super::sums::{Collection, Creations, ItemKind, Majority, Minute, StoreSum};
use super::times::{self, Expiry};
use crate::engine::{STORAGE_OVERHEAD_BYTES, write_units};
use crate::model::{AttributeKind, Measured};

/// Further names are summed as one.
const MAX_NAMES: usize = 512;
const MAX_NAME_BYTES: usize = 255;
/// Further outlines are summed as one.
const MAX_KINDS: usize = 512;
/// With more words than this in one place of a key, the words are values.
const MAX_WORDS: usize = 64;
/// A clock may be this far ahead. A later time is not one of creation.
const CLOCK_SLACK_SECONDS: i64 = 86_400;

pub(super) struct Tally<'a> {
    pub layout: &'a Layout,
    /// Each attribute's name and its [`times::creation_rank`]. Its position is its id.
    pub names: IndexMap<Box<[u8]>, u8, FxBuildHasher>,
    /// By label and outlines.
    pub kinds: IndexMap<Box<[u8]>, ItemKind, FxBuildHasher>,
    /// One for each of the layout's.
    pub stores: Vec<StoreSum>,
    /// The items up to each of [`Measured::SIZE_STEPS`].
    pub sizes: [u64; Measured::SIZE_STEPS.len()],
    /// For the partition and the sort key, in lower and in upper case, the hashes of the words let in.
    words: [[FxHashSet<u64>; 2]; 2],
    scratch: Scratch,
}

/// What is worked out for one item. It is kept so that the next allocates nothing.
#[derive(Default)]
struct Scratch {
    /// For each field, its id.
    ids: Vec<usize>,
    /// For each of the layout's attributes, its position among the fields.
    slots: Vec<Option<usize>>,
    /// For each key attribute, its value and that value's hash.
    keys: Vec<(Parsed, u64)>,
    /// For each store, the size of the item's entry.
    entries: Vec<Option<u64>>,
    signature: Vec<u8>,
}

impl<'a> Tally<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let known = layout.names.iter().map(|it| (it.as_bytes().into(), times::creation_rank(it)));
        let keys = layout.key_types.iter().map(|_| Default::default()).collect();
        Self {
            layout,
            names: known.collect(),
            kinds: IndexMap::default(),
            stores: layout.stores.iter().map(|_| StoreSum::default()).collect(),
            sizes: Default::default(),
            words: Default::default(),
            scratch: Scratch { keys, ..Scratch::default() },
        }
    }

    pub fn items(&self) -> u64 {
        self.stores.first().map_or(0, |it| it.items)
    }

    /// Fails, with the reason, if the item cannot be one of this table's.
    pub fn add(&mut self, fields: &[Field<'_>], label: Option<&str>) -> Result<(), String> {
        let size = self.identify(fields);
        self.read_keys(fields)?;
        let (layout, now) = (self.layout, self.layout.taken_at);
        let mut signature = std::mem::take(&mut self.scratch.signature);
        let outlines = self.scratch.keys.iter().map(|(it, _)| &it.common);
        sign(&mut signature, label, outlines.take(layout.table_key_width()));
        let at = self.position_of(&signature, label);
        self.scratch.signature = signature;
        let created = self.creation_time(fields);

        let Scratch { ids, slots, keys, entries, .. } = &mut self.scratch;
        entries.clear();
        entries.extend(layout.stores.iter().map(|it| entry_size(it, fields, slots, keys, size)));
        let sizes = || layout.stores.iter().zip(entries.iter());
        let local = || sizes().filter(|(it, _)| it.is_local).filter_map(|(_, size)| *size);

        let kind = &mut self.kinds[at];
        kind.items += 1;
        kind.bytes += size;
        kind.largest_item = kind.largest_item.max(size);
        kind.largest_with_entries =
            kind.largest_with_entries.max(size + local().max().unwrap_or(0));
        for (field, id) in fields.iter().zip(ids.iter()) {
            let sum = kind.attribute(*id);
            sum.items += 1;
            sum.bytes += field.value.size as u64;
            sum.kind = sum.kind.or(field.value.kind);
            if sum.form != Some(Form::Other) && field.value.kind.is_some() {
                sum.form = Some(Form::of(field.value.text.raw).and(sum.form));
            }
        }
        for (own, (parsed, _)) in kind.keys.iter_mut().zip(keys.iter()) {
            own.0.merge(&parsed.common);
        }
        let (dated_by, created) = created.unzip();
        dated_by.into_iter().for_each(|id| kind.attribute(id).dates += 1);
        kind.created.merge(Creations::one(1, created, now));
        let expiry = layout.time_to_live.and_then(|id| slots[id]);
        let expires = expiry.is_some_and(|at| add_expiry(kind, &fields[at], created, now));
        let step = Measured::SIZE_STEPS.iter().position(|it| size <= *it);
        self.sizes[step.unwrap_or(Measured::SIZE_STEPS.len() - 1)] += 1;

        for ((store, entry), sum) in sizes().zip(&mut self.stores) {
            let Some(entry) = *entry else { continue };
            let key = store.partition.iter().map(|id| keys[*id].1).reduce(|a, b| hash((a, b)));
            let key = key.unwrap_or_default();
            sum.items += 1;
            sum.bytes += entry;
            sum.keys.add(key);
            if store.is_local {
                continue;
            }
            store.partition.iter().for_each(|id| kind.keys[*id].1.add(keys[*id].1));
            // An LSI's entries lie in the table's partitions.
            let held = || local().filter(|_| store.index.is_none()).chain([entry]);
            let bytes = held().map(|it| it + STORAGE_OVERHEAD_BYTES).sum();
            let collection = Collection {
                items: 1,
                bytes,
                expiring_bytes: if expires { bytes } else { 0 },
                created: Creations::one(bytes, created, now),
                majority: Majority { kind: at, lead: bytes },
            };
            sum.collections.add(key, collection);
            if let Some(second) = created {
                let write_units = held().map(write_units).sum::<f64>() as u64;
                let majority = Majority { kind: at, lead: write_units };
                let minute = Minute { write_units, seconds: 1 << second.rem_euclid(60), majority };
                sum.minutes.add(hash((key, second.div_euclid(60))), minute);
            }
        }
        Ok(())
    }

    /// Gives each field its id, and returns the item's size.
    fn identify(&mut self, fields: &[Field<'_>]) -> u64 {
        self.scratch.slots.clear();
        self.scratch.slots.resize(self.layout.names.len(), None);
        self.scratch.ids.resize(fields.len(), 0);
        for (at, field) in fields.iter().enumerate() {
            // Most often it is the attribute that the last item had in this place.
            let (name, last) = (field.name.unescaped(), self.scratch.ids[at]);
            let is_same = self.names.get_index(last).is_some_and(|(it, _)| **it == *name);
            let id = if is_same { last } else { self.id_of(&name) };
            self.scratch.ids[at] = id;
            self.scratch.slots.get_mut(id).into_iter().for_each(|it| *it = Some(at));
        }
        fields.iter().map(|it| it.size() as u64).sum()
    }

    fn id_of(&mut self, name: &[u8]) -> usize {
        self.names.get_index_of(name).unwrap_or_else(|| {
            let has_room = self.names.len() < MAX_NAMES && name.len() <= MAX_NAME_BYTES;
            let name = if has_room { name } else { b"" };
            let rank = times::creation_rank(&String::from_utf8_lossy(name));
            self.names.insert_full(name.into(), rank).0
        })
    }

    /// Takes each key apart. One that is missing or unfit gets an empty outline.
    fn read_keys(&mut self, fields: &[Field<'_>]) -> Result<(), String> {
        let layout = self.layout;
        for (id, (parsed, digest)) in self.scratch.keys.iter_mut().enumerate() {
            let value = self.scratch.slots[id].map(|at| &fields[at].value);
            let fits = |kind| match (layout.key_types[id], kind) {
                // Plain JSON has a binary as a string.
                (Some(AttributeKind::Binary), AttributeKind::String) | (None, _) => true,
                (Some(defined), _) => defined == kind,
            };
            let is_of_table = id < layout.table_key_width();
            let Some(value) =
                value.filter(|it| it.kind.is_some_and(fits) && !it.text.raw.is_empty())
            else {
                let fault = if value.is_some() { "has the wrong type in" } else { "lacks" };
                if is_of_table {
                    let name = &layout.names[id];
                    return Err(format!(
                        "{fault} the key attribute `{name}`, so it is not this table's"
                    ));
                }
                parsed.common.outline.clear();
                continue;
            };
            let text = value.text.unescaped();
            let is_text = value.kind == Some(AttributeKind::String);
            let mut words = self.words.get_mut(id).filter(|_| is_of_table);
            *digest = hash(&*text);
            parsed.read(&text, |word, position| {
                let is_likely = || match position {
                    Position::First => outline::is_word(word),
                    Position::Between => {
                        outline::is_word(word) && (layout.is_public || outline::is_upper_case(word))
                    }
                    Position::Last => layout.is_public && outline::is_word(word),
                    Position::OfValue => false,
                };
                is_text
                    && (layout.is_own_text(word)
                        || (is_likely() && words.as_mut().is_none_or(|it| admit(it, word))))
            });
        }
        Ok(())
    }

    fn position_of(&mut self, signature: &[u8], label: Option<&str>) -> usize {
        self.kinds.get_index_of(signature).unwrap_or_else(|| {
            let signature = if self.kinds.len() < MAX_KINDS { signature } else { b"" };
            let entry = self.kinds.entry(signature.into());
            let at = entry.index();
            entry.or_insert_with(|| ItemKind {
                label: label.map(str::to_owned),
                keys: vec![Default::default(); self.layout.key_types.len()],
                ..ItemKind::default()
            });
            at
        })
    }

    /// The attribute that says when the item was created, and the second that it says.
    fn creation_time(&self, fields: &[Field<'_>]) -> Option<(usize, i64)> {
        let Scratch { ids, slots, keys, .. } = &self.scratch;
        let named = |rank: u8| {
            let mut own = fields.iter().zip(ids).filter(|(_, id)| self.names[**id] == rank);
            own.find_map(|(field, id)| Some((*id, times::second_of(&field.value)?)))
        };
        let in_sort_key = || {
            let id = (self.layout.table_key_width() == 2).then_some(1)?;
            let text = fields[slots[id]?].value.text.raw;
            Some((id, times::second_in(text.get(keys[id].0.time_at?..)?)?))
        };
        let time = named(2).or_else(|| named(1)).or_else(in_sort_key);
        time.filter(|(_, it)| (1..self.layout.taken_at + CLOCK_SLACK_SECONDS).contains(it))
    }

    pub fn merge(&mut self, other: Self) {
        let ids: Vec<_> = other.names.keys().map(|it| self.id_of(it)).collect();
        let mut positions = Vec::new();
        let mut signature = Vec::new();
        for (_, mut kind) in other.kinds {
            let keys = &mut kind.keys[..self.layout.table_key_width()];
            for ((common, _), words) in keys.iter_mut().zip(&mut self.words) {
                let is_value = |word| !self.layout.is_own_text(word) && !admit(words, word);
                if outline::first_word(&common.outline).map(|it| it.0).is_some_and(is_value) {
                    common.cut(0);
                }
            }
            sign(&mut signature, kind.label.as_deref(), keys.iter().map(|it| &it.0));
            let at = self.position_of(&signature, kind.label.as_deref());
            self.kinds[at].merge(&kind, |id| ids[id]);
            positions.push(at);
        }
        self.stores.iter_mut().zip(other.stores).for_each(|(own, it)| own.merge(it, &positions));
        self.sizes.iter_mut().zip(other.sizes).for_each(|(own, it)| *own += it);
    }
}

/// Whether a word is among the first that were seen in its place.
fn admit(words: &mut [FxHashSet<u64>; 2], word: &[u8]) -> bool {
    let (words, word) = (&mut words[usize::from(outline::is_upper_case(word))], hash(word));
    words.contains(&word) || (words.len() < MAX_WORDS && words.insert(word))
}

fn sign<'a>(signature: &mut Vec<u8>, label: Option<&str>, keys: impl Iterator<Item = &'a Common>) {
    signature.clear();
    signature.extend_from_slice(label.unwrap_or_default().as_bytes());
    for key in keys {
        signature.push(FIELD + 1);
        signature.extend_from_slice(&key.outline);
    }
}

/// `None` if the item is not in the store.
fn entry_size(
    store: &StoreLayout,
    fields: &[Field<'_>],
    slots: &[Option<usize>],
    keys: &[(Parsed, u64)],
    item_size: u64,
) -> Option<u64> {
    let size_of = |ids: &Vec<usize>| {
        ids.iter().filter_map(|id| slots[*id]).map(|at| fields[at].size() as u64).sum()
    };
    let has_key = store.key.iter().all(|id| !keys[*id].0.common.outline.is_empty());
    has_key.then(|| store.projected.as_ref().map_or(item_size, size_of))
}

/// Tells whether the item will expire.
fn add_expiry(kind: &mut ItemKind, field: &Field<'_>, created: Option<i64>, now: i64) -> bool {
    match times::expiry(&field.value, now) {
        Expiry::At(second) => {
            // With steady writes, the average item has half of its life left.
            let lifetime = created.map_or(2 * (second - now), |it| second - it);
            kind.lifetimes = kind.lifetimes.saturating_add(lifetime.max(0) as u64);
            kind.expiring += 1;
            return true;
        }
        Expiry::Milliseconds => kind.never_expiring.milliseconds += 1,
        Expiry::Text => kind.never_expiring.strings += 1,
        Expiry::TooOld => kind.never_expiring.too_old += 1,
        Expiry::Never => {}
    }
    false
}
