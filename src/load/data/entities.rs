//! Describes an entity. This is the only place from which any text of an item leaves, so it holds
//! the rules for what may: fixed text up to a separator, a key that all of a large entity's items
//! share, what the project's own files hold, and the names of usual attributes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::grouping::Groups;
use super::outline::{self, FIELD, Form, SEPARATORS, is_separator, is_upper_case};
use super::rounded;
use super::sums::{AttributeSum, ItemKind};
use super::tally::Tally;
use crate::model::{AttributeKind, DAY_SECONDS, MeasuredAttribute, MeasuredEntity, Part, Template};
use crate::source::unused_name;

/// An entity with this many items is large.
const LARGE: u64 = 100;
/// With fewer items or partitions than this, what they share may be chance.
const SEVERAL: u64 = 10;
const MAX_ATTRIBUTES: usize = 64;
/// The rest of an item, under one name.
const OTHER_ATTRIBUTES: &str = "otherAttributes";

pub(super) struct Describer<'a> {
    pub tally: &'a Tally<'a>,
    pub groups: &'a Groups,
    pub is_sample: bool,
    /// The table's items for each that was read.
    pub scale: f64,
}

impl Describer<'_> {
    /// After its label, or the word that its sort key or else its partition key starts with.
    pub fn name(&self, kind: &ItemKind) -> String {
        let words = (0..self.tally.layout.table_key_width()).rev().filter_map(|id| {
            let outline = self.shown_outline(kind, id);
            let word =
                String::from_utf8_lossy(outline::first_word(&outline)?.0).to_upper_camel_case();
            word.starts_with(|it: char| it.is_ascii_alphabetic()).then_some(word)
        });
        // An initial says less than a word on the other side.
        let word = words.min_by_key(|it| it.len() < 3);
        kind.label.clone().or(word).unwrap_or_else(|| "Item".to_owned())
    }

    pub fn describe(&self, kind: &ItemKind) -> MeasuredEntity {
        let scaled = |count: u64| (count as f64 * self.scale).round() as u64;
        let attributes = self.attributes(kind);
        let mut fields = Vec::new();
        let keys = self.tally.layout.names.iter().take(kind.keys.len()).enumerate().filter_map(
            |(id, name)| {
                let outline = self.shown_outline(kind, id);
                let mut name_field = |wanted: &str| {
                    let name = unused_name(wanted, |it| {
                        attributes.contains_key(it) || fields.iter().any(|own| own == it)
                    });
                    fields.push(name.clone());
                    name
                };
                (outline.iter().any(|it| *it != FIELD))
                    .then(|| (name.to_string(), template(&outline, &mut name_field).to_string()))
            },
        );
        let mut never_expiring = kind.never_expiring;
        for count in [
            &mut never_expiring.milliseconds,
            &mut never_expiring.strings,
            &mut never_expiring.too_old,
        ] {
            *count = scaled(*count);
        }
        MeasuredEntity {
            items: scaled(kind.items),
            bytes: scaled(kind.bytes),
            largest_item_bytes: kind.largest_item,
            largest_with_lsi_entry_bytes: Some(kind.largest_with_entries)
                .filter(|it| *it > kind.largest_item),
            created_per_day: None,
            retention_days: (kind.expiring * 10 >= kind.items * 9 && kind.lifetimes > 0)
                .then(|| rounded(kind.lifetimes as f64 / kind.expiring as f64 / DAY_SECONDS)),
            never_expiring,
            keys: keys.collect(),
            attributes,
        }
    }

    /// A key's outline, cut before the first text that may be someone's data.
    pub fn shown_outline(&self, kind: &ItemKind, id: usize) -> Vec<u8> {
        let (layout, mut common) = (self.tally.layout, kind.keys[id].0.clone());
        let items = kind.attributes.get(id).map_or(0, |it| it.items);
        let is_value = |text: &[u8]| self.groups.values.contains(text);
        if let Some(value) = common.only_value.as_ref().filter(|_| !common.outline.is_empty()) {
            // A sample may hold one customer's items and no others.
            let is_widespread = !self.is_sample || kind.keys[0].1.count() >= SEVERAL;
            let is_plain = is_code(value) || (outline::is_word(value) && is_widespread);
            let is_shared = items >= LARGE && is_plain && !is_value(value);
            if layout.is_own_text(value) || is_shared {
                return value.clone();
            }
        }
        let mut at = 0;
        for segment in common.outline.clone().split_inclusive(|it| is_separator(*it)) {
            let word =
                segment.split_last().filter(|(last, _)| is_separator(**last)).map(|(_, it)| it);
            let is_first = common.outline[..at].iter().all(|it| is_separator(*it));
            let is_fixed = |word: &[u8]| {
                let is_of_table = id < layout.table_key_width();
                let is_likely = is_first && (is_of_table || is_upper_case(word));
                word.is_empty() || (!is_value(word) && (is_likely || items >= SEVERAL))
            };
            let text = word.unwrap_or(segment);
            if !(text == [FIELD]
                || layout.is_public
                || layout.is_own_text(text)
                || word.is_some_and(is_fixed))
            {
                common.cut(at);
                break;
            }
            at += segment.len();
        }
        common.outline
    }

    fn attributes(&self, kind: &ItemKind) -> BTreeMap<String, MeasuredAttribute> {
        let layout = self.tally.layout;
        let named = self.tally.names.keys().zip(&kind.attributes).enumerate();
        let mut present: Vec<_> = named.filter(|(_, (_, it))| it.items > 0).collect();
        present
            .sort_by_key(|(id, (name, it))| (*id >= layout.names.len(), Reverse(it.bytes), *name));
        let (mut attributes, mut shown_bytes) = (BTreeMap::new(), 0);
        for (id, (name, sum)) in present {
            // Some applications use a date, an address or an id as an attribute's name.
            let is_usual =
                layout.is_public || (is_identifier(name) && sum.items * 100 >= kind.items);
            if id < layout.names.len() || (is_usual && attributes.len() < MAX_ATTRIBUTES) {
                shown_bytes += sum.bytes + sum.items * name.len() as u64;
                attributes.insert(
                    String::from_utf8_lossy(name).into_owned(),
                    self.attribute(kind, id, sum),
                );
            }
        }
        let rest = kind.bytes.saturating_sub(shown_bytes) / kind.items.max(1);
        if let Some(size) = rest.checked_sub(OTHER_ATTRIBUTES.len() as u64) {
            let rest = MeasuredAttribute { size, ..MeasuredAttribute::default() };
            attributes.entry(OTHER_ATTRIBUTES.to_owned()).or_insert(rest);
        }
        attributes
    }

    fn attribute(&self, kind: &ItemKind, id: usize, sum: &AttributeSum) -> MeasuredAttribute {
        let key = kind.keys.get(id);
        let form = key.map_or(sum.form, |(it, _)| it.form).unwrap_or(Form::Other);
        let is_creation_time = sum.dates * 2 > sum.items;
        MeasuredAttribute {
            kind: sum.kind.filter(|it| *it != AttributeKind::String).unwrap_or(form.kind()),
            size: (sum.bytes as f64 / sum.items as f64).round() as u64,
            present: (sum.items < kind.items)
                .then(|| rounded(sum.items as f64 / kind.items as f64)),
            rising: form == Form::RisingId
                || (is_creation_time
                    && (form == Form::Timestamp || sum.kind == Some(AttributeKind::Number))),
            distinct: key.map(|(_, it)| it.count().min(sum.items)).filter(|it| *it > 0),
            largest: None,
        }
    }
}

/// Whether a constant is written as programmers write them: `ORDERS`, `FEED#V2`, `1`.
fn is_code(value: &[u8]) -> bool {
    value.len() <= 32
        && value.iter().filter(|it| it.is_ascii_digit()).count() <= 2
        && value
            .iter()
            .all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || b"#|:_-".contains(it))
}

fn is_identifier(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name);
    name.len() <= 64
        && name.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_alphanumeric() || "_-#".contains(it))
        && name.chars().filter(char::is_ascii_digit).count() <= 3
}

/// A template whose fields are called after the words before them.
fn template(outline: &[u8], name_field: &mut dyn FnMut(&str) -> String) -> Template {
    let text = String::from_utf8_lossy(outline);
    let mut literals = text.split(char::from(FIELD)).peekable();
    let mut parts = Vec::new();
    while let Some(literal) = literals.next() {
        parts.extend((!literal.is_empty()).then(|| Part::Literal(literal.into())));
        if literals.peek().is_some() {
            let word = literal.split(SEPARATORS).rfind(|it| !it.is_empty()).unwrap_or_default();
            let word = Some(word.to_lower_camel_case()).filter(|it| !it.is_empty());
            parts.push(Part::Field {
                name: name_field(word.as_deref().unwrap_or("value")).into(),
                width: 0,
            });
        }
    }
    Template { parts }
}
