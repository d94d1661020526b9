//! What kind of test a filter makes, which decides what kind of key can take its place.

use super::{AttributeKind, Entity, Filter};

/// A test that finds no more than this many items in the whole table is looking one up.
const MOST_ITEMS_OF_A_LOOKUP: f64 = 10.0;
/// Shares are estimates, so two within this factor of each other are taken as equal.
const SHARE_TOLERANCE: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterKind {
    /// The same value in every run, so a write knows whether its item passes.
    Constant,
    /// Equality with a value that the caller gives.
    Equality,
    /// A bound that the caller or the clock gives, or that the attribute exists.
    Range,
    /// Any other test, such as a search for a word. No key can make it.
    Other,
}

impl Filter {
    pub fn kind(&self, entity: &Entity) -> FilterKind {
        let Some(attribute) = entity.attribute(&self.test.attribute) else {
            return FilterKind::Other;
        };
        if self.test.value.is_some() && attribute.has_few_values() {
            return FilterKind::Constant;
        }
        if !attribute.can_be_key() {
            return FilterKind::Other;
        }
        // With no list of values, the filter's value is only an example of the caller's.
        if self.test.value.is_some() {
            return FilterKind::Equality;
        }
        let Some(keeps) = self.keeps else { return FilterKind::Other };
        let is_time = matches!(attribute.kind, AttributeKind::Timestamp | AttributeKind::Date);
        let tests_presence = attribute.present < 1.0
            && (1.0 / SHARE_TOLERANCE..=SHARE_TOLERANCE).contains(&(keeps / attribute.present));
        let keeps_one_value = match attribute.stored_share() {
            Some(share) => keeps <= share * SHARE_TOLERANCE,
            None if attribute.kind == AttributeKind::Id => !attribute.rising,
            None => entity.count.is_some_and(|count| count * keeps <= MOST_ITEMS_OF_A_LOOKUP),
        };
        if is_time || tests_presence {
            FilterKind::Range
        } else if keeps_one_value {
            FilterKind::Equality
        } else if attribute.kind == AttributeKind::Number || attribute.rising {
            FilterKind::Range
        } else {
            FilterKind::Other
        }
    }
}
