//! A request that DynamoDB refuses.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{ErrorKind, Invalid, Request, WriteAction};
use crate::model::{Call, Design, Pattern, Step, StepId};
use crate::proof::ReplayContext;
use crate::proof::item_group::ItemGroup;
use crate::proof::run::Run;
use crate::proof::scenario::ScenarioBuilder;
use crate::proof::written::{self, Values};
use crate::proof::{ProofKind, sample, with_small_stand_in_writes};
use crate::source::Text;

/// Sends one step's request. The reading is the reason for which it is refused.
pub struct Rejection(pub StepId);

#[derive(PartialEq)]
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

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Option<Refused>> {
        let Some((pattern, step)) = design.step(&self.0) else { return Some(None) };
        if let Some(call) = &step.call {
            let send =
                |context: &_, values| as_written(design, context, (pattern, step), call, values);
            // A value that only a real run knows must cause no refusal, nor hide one.
            let answer = |values| send(&ReplayContext::new(context.config), values);
            let shows_own =
                context.is_recording() && answer(Values::Own) == answer(Values::Harmless);
            return send(context, if shows_own { Values::Own } else { Values::Harmless });
        }
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, step.index_name())?;
        let scenario = ScenarioBuilder::new(&test_table, pattern, step).smallest_scenario()?;
        let error = sandbox.stage(&test_table, &scenario, |sandbox| {
            Some(sandbox.execute(&scenario.request).err())
        })?;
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

/// Sends as much of the request as the code is known to write. A refusal for its values is `Misused`.
fn as_written(
    design: &Design,
    context: &ReplayContext<'_>,
    (pattern, step): (&Pattern, &Step),
    call: &Call,
    values: Values,
) -> Option<Option<Refused>> {
    let (written, mut sandbox) = (call.request.written.as_ref(), context.sandbox());
    let test_table = &sandbox.create_around(design, step.index_name())?;
    let raw = |it| written::request(&Run::new(test_table), step, (&call.request, it), values);
    let request = match written.map(|it| sandbox.decode(raw(it))) {
        Some(Ok(request)) => request?,
        Some(Err(error)) => {
            let is_in_text =
                written?.fault.is_some() || error.kind == ErrorKind::Invalid(Invalid::Expression);
            return Some(
                is_in_text
                    .then_some(Refused { reason: Invalid::Expression, message: error.message }),
            );
        }
        None => {
            let bare = Step {
                index: step.index.clone(),
                consistent: step.consistent,
                ..Step::new(step.operation, step.entities.clone(), &step.span)
            };
            ScenarioBuilder::new(test_table, pattern, &bare).smallest_scenario()?.request
        }
    };
    Some(sandbox.send(request).err().and_then(|error| match error.kind {
        ErrorKind::Invalid(reason @ (Invalid::UnknownIndex | Invalid::ConsistentIndexRead)) => {
            Some(Refused { reason, message: error.message })
        }
        ErrorKind::Invalid(
            reason @ (Invalid::Unprojected
            | Invalid::KeyCondition
            | Invalid::Key
            | Invalid::KeyUpdate),
        ) if written.is_some() => Some(Refused { reason, message: error.message }),
        _ => None,
    }))
}

/// A transaction is cut to this many actions, which is already past DynamoDB's limit.
const MAX_ACTIONS_SENT: usize = 500;

/// Sends a pattern's writes as one transaction, or else the first of them by itself.
pub struct WholeTransaction(pub Text);

impl Sealed for WholeTransaction {}

impl Witness for WholeTransaction {
    type Reading = bool;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<bool> {
        let pattern = design.patterns.iter().find(|it| it.name == self.0)?;
        // The limit is on the number of actions, so small stand-in puts will do.
        let (stand_in, mut sandbox) = (with_small_stand_in_writes(design), context.sandbox());
        let (test_table, entity) =
            (sandbox.create_around(&stand_in, None)?, stand_in.entities.first()?);
        let group = ItemGroup::with_key(entity, &test_table.schema.key);
        let put = |serial| {
            test_table.write(WriteAction::Put(sample::item(
                &test_table,
                entity,
                &group.member(|_| serial),
                serial,
            )))
        };
        let actions =
            if pattern.transaction { pattern.items_written().min(MAX_ACTIONS_SENT) } else { 1 };
        Some(sandbox.send(Request::TransactWrite((0..actions as u64).map(put).collect())).is_err())
    }

    fn shows_fault(&self, is_refused: &bool) -> bool {
        *is_refused
    }

    fn measure(&self, before: &bool, after: &bool) -> (&'static str, [f64; 2]) {
        ("rejected requests", [before, after].map(|it| f64::from(*it)))
    }
}
