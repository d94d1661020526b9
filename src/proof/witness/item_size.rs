//! An item against the 400 KB limit.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{ErrorKind, IndexKind, Invalid, Limits};
use crate::model::Design;
use crate::proof::ReplayContext;
use crate::proof::item_group::ItemGroup;
use crate::proof::{Fix, ProofKind, bounds, sample};
use crate::source::Text;

/// Puts an item of an entity, with the largest of the attributes that only some of its items have.
pub struct ItemSize(pub Text);

pub struct Weighed {
    pub is_refused: bool,
    pub own_bytes: u64,
    /// The size of its entry in each LSI that holds it.
    pub entry_bytes: Vec<u64>,
}

impl Weighed {
    pub fn bytes(&self) -> u64 {
        self.own_bytes + self.entry_bytes.iter().sum::<u64>()
    }

    /// AWS does not say whether the limit is on the item with all of its entries or with each.
    pub fn is_over_on_any_reading(&self) -> bool {
        self.own_bytes + self.entry_bytes.iter().max().unwrap_or(&0) > Limits::ITEM_BYTES
    }
}

impl Sealed for ItemSize {}

impl Witness for ItemSize {
    type Reading = Weighed;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn is_out_of_reach(&self, design: &Design, _: &[Fix], _: &Config) -> bool {
        let copies = 1 + design.table.indexes_of(IndexKind::Local).count();
        let most = |it| bounds::most_item_bytes(design, it) * copies as f64;
        design.entity(&self.0).is_some_and(|it| most(it) < Limits::ITEM_BYTES as f64)
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Weighed> {
        let mut sandbox = context.sandbox();
        let (test_table, entity) = (sandbox.create_around(design, None)?, design.entity(&self.0)?);
        let optional = entity.attributes.iter().filter(|it| it.present < 1.0 && it.present > 0.0);
        let largest = optional.max_by_key(|it| it.size).map(|it| &it.name);
        let mut values = ItemGroup::with_key(entity, &test_table.schema.key).member(|_| 0);
        let in_key = entity.fields_of(design.table.key.names());
        // Two attributes that only some items have may never be in the same one.
        for (attribute, value) in entity
            .attributes
            .iter()
            .zip(&mut values)
            .filter(|(it, _)| it.present < 1.0 && in_key.iter().all(|key| key.name != it.name))
        {
            *value = (Some(&attribute.name) == largest).then(|| sample::usual(attribute, 0));
        }
        let item = sample::item(&test_table, entity, &values, 0);
        let is_refused = sandbox
            .put(&test_table, &item)
            .is_err_and(|error| error.kind == ErrorKind::Invalid(Invalid::ItemSize));
        let (own_bytes, entry_bytes) =
            sandbox.database.weigh(&test_table.schema.name, &item).ok()?;
        Some(Weighed { is_refused, own_bytes, entry_bytes })
    }

    fn shows_fault(&self, weighed: &Weighed) -> bool {
        weighed.is_refused
    }

    fn measure(&self, before: &Weighed, after: &Weighed) -> (&'static str, [f64; 2]) {
        ("bytes", [before, after].map(|it| it.bytes() as f64))
    }

    fn estimate(&self, _: &Weighed) -> Option<u64> {
        Some(1)
    }
}
