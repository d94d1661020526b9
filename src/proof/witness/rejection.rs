//! A request that DynamoDB refuses.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{ErrorKind, Invalid};
use crate::model::Design;
use crate::proof::ProofKind;
use crate::proof::Terms;
use crate::proof::scene::Script;
use crate::source::Span;

/// Sends the request of the step at a place. The reading is the reason for which it is refused.
pub struct Rejection(pub Span);

pub struct Refused {
    pub reason: Invalid,
    pub message: String,
}

impl Sealed for Rejection {}

impl Witness for Rejection {
    type Reading = Option<Refused>;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, terms: &Terms<'_>) -> Option<Option<Refused>> {
        let Some((pattern, step)) = design.step_at(&self.0) else { return Some(None) };
        let mut lab = terms.lab();
        let site = lab.create_around(design, step.index_name())?;
        let scene = Script::new(&site, pattern, step).smallest_scene()?;
        let error = lab.stage(&site, &scene, |lab| Some(lab.execute(&scene.request).err()))?;
        Some(error.and_then(|error| match error.kind {
            // These are faults of the item or of the table's key, which have proofs of their own.
            ErrorKind::Invalid(Invalid::ItemSize | Invalid::KeyUpdate) => None,
            ErrorKind::Invalid(reason) => Some(Refused { reason, message: error.message }),
            _ => None,
        }))
    }

    fn shows_fault(&self, refused: &Option<Refused>) -> bool {
        refused.is_some()
    }

    /// A fix may uncover another reason, which is another fault.
    fn is_cured(&self, before: &Option<Refused>, after: &Option<Refused>, _: &Config) -> bool {
        after.as_ref().map(|it| it.reason) != before.as_ref().map(|it| it.reason)
    }

    fn measure(
        &self,
        before: &Option<Refused>,
        after: &Option<Refused>,
    ) -> (&'static str, [f64; 2]) {
        let reason = before.as_ref().map(|it| it.reason);
        (
            "rejected requests",
            [before, after]
                .map(|it| it.iter().filter(|it| Some(it.reason) == reason).count() as f64),
        )
    }
}
