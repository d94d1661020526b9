//! Witnesses of what was measured: an item near the limit, and a declared figure that is far off.

use super::item_size::{ItemSize, Weighed};
use super::{Witness, sealed::Sealed};
use crate::engine::Access;
use crate::model::{Attribute, Design};
use crate::proof::{Estimate, ProofKind, ReplayContext};
use crate::source::Text;

/// Puts an item, and then the same with a third more in its last attribute.
pub struct Headroom(pub Text);

impl Sealed for Headroom {}

impl Witness for Headroom {
    type Reading = [Weighed; 2];

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Self::Reading> {
        let mut grown = design.clone();
        grown.edit_entities(std::slice::from_ref(&self.0), |entity| {
            let last = entity.attributes.last_mut();
            last.into_iter().for_each(|it| it.size = it.size.map(|size| size + size / 3));
        });
        let item = ItemSize(self.0.clone());
        Some([item.replay(design, context)?, item.replay(&grown, context)?])
    }

    fn shows_fault(&self, [_, grown]: &Self::Reading) -> bool {
        grown.is_refused
    }

    fn measure(&self, before: &Self::Reading, after: &Self::Reading) -> (&'static str, [f64; 2]) {
        ("bytes", [before, after].map(|[it, _]| it.bytes() as f64))
    }

    fn estimate(&self, _: &Self::Reading) -> Option<u64> {
        Some(1)
    }
}

/// Reads a figure off a design, to hold it against the measured one.
pub struct Drift {
    pub figure: Figure,
    pub measured: f64,
}

pub enum Figure {
    /// The sum of some entities' counts.
    Count(Vec<Text>),
    OfAttribute {
        entity: Text,
        attribute: Text,
        read: fn(&Attribute) -> Option<f64>,
    },
    /// What the engine charges the patterns each second, in the table and its LSIs.
    Units(Access),
}

impl Drift {
    /// One figure is far from another if it is this many times as large.
    const FAR: f64 = 3.0;

    pub fn is_far(&self, declared: f64) -> bool {
        declared.max(self.measured) > Self::FAR * declared.min(self.measured)
    }
}

impl Sealed for Drift {}

impl Witness for Drift {
    type Reading = f64;

    fn kind(&self) -> ProofKind {
        ProofKind::Illustrated
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<f64> {
        match &self.figure {
            Figure::Count(entities) => entities.iter().map(|it| design.entity(it)?.count).sum(),
            Figure::OfAttribute { entity, attribute, read } => {
                read(design.entity(entity)?.attribute(attribute)?)
            }
            Figure::Units(access) => Estimate::declared_units(design, context, *access),
        }
    }

    fn shows_fault(&self, declared: &f64) -> bool {
        self.is_far(*declared)
    }

    fn measure(&self, before: &f64, after: &f64) -> (&'static str, [f64; 2]) {
        ("the declared figure", [*before, *after])
    }
}
