//! Whether CreateTable accepts a definition.

use super::{Witness, sealed::Sealed};
use crate::engine::{ErrorKind, Flaw, IndexKind, Violation};
use crate::model::Design;
use crate::proof::ReplayContext;
use crate::proof::create_request::CreateRequest;
use crate::proof::item_group::ItemGroup;
use crate::proof::{ProofKind, account_limits, sample, with_small_stand_in_writes};

/// Sends CreateTable with one violation left in, and counts the refusals that are due to it.
pub struct Creation(pub Violation);

impl Sealed for Creation {}

impl Witness for Creation {
    type Reading = usize;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<usize> {
        let spared = Some(&self.0).filter(|it| design.repaired.as_ref() != Some(it));
        Some(usize::from(is_refused(design, context, spared)?.0))
    }

    fn shows_fault(&self, rejected: &usize) -> bool {
        *rejected > 0
    }

    fn measure(&self, before: &usize, after: &usize) -> (&'static str, [f64; 2]) {
        ("rejected requests", [*before as f64, *after as f64])
    }
}

/// Whether CreateTable fails for `spared` once all else is repaired, and what was sent.
fn is_refused(
    design: &Design,
    context: &ReplayContext<'_>,
    spared: Option<&Violation>,
) -> Option<(bool, CreateRequest)> {
    let mut sandbox = context.sandbox_with(account_limits(context.config));
    let mut create_request = CreateRequest::new(&design.table, |_| true);
    create_request.repair(sandbox.limits(), spared);
    if spared != Some(&Violation { index: None, flaw: Flaw::Name }) {
        sandbox.adopt(&mut create_request);
    }
    match sandbox.create_table(&create_request).map_err(|error| error.kind) {
        Ok(_) => Some((false, create_request)),
        Err(ErrorKind::InvalidTable(violation)) if violation.flaw == spared?.flaw => {
            Some((true, create_request))
        }
        Err(_) => None,
    }
}

/// Counts a table's indexes against a limit.
pub enum IndexCount {
    /// DynamoDB's own limit on one kind.
    Quota(IndexKind),
    /// A team's limit on all kinds together.
    Budget(usize),
}

pub struct Counted {
    pub indexes: usize,
    pub is_over: bool,
    /// The write units of a put that reaches every index, divided by those of the table alone.
    pub write_multiplier: Option<f64>,
}

impl Sealed for IndexCount {}

impl Witness for IndexCount {
    type Reading = Counted;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Counted> {
        match *self {
            Self::Quota(kind) => {
                let violation = Violation { index: None, flaw: Flaw::TooManyIndexes(kind) };
                let (is_over, sent) = is_refused(design, context, Some(&violation))?;
                Some(Counted {
                    indexes: sent.request.count_indexes(kind),
                    is_over,
                    write_multiplier: None,
                })
            }
            Self::Budget(most) => {
                // The item has only its keys, so each index entry costs one unit whatever the index
                // projects.
                let design = with_small_stand_in_writes(design);
                let (mut sandbox, entity) = (context.sandbox(), design.entities.first()?);
                let test_table = sandbox.create(&design)?;
                let item = sample::item(
                    &test_table,
                    entity,
                    &ItemGroup::with_key(entity, &test_table.schema.key).member(|_| 0),
                    0,
                );

                let consumed = sandbox.put(&test_table, &item).ok()?.consumed;
                let indexes = test_table.schema.indexes.len();
                Some(Counted {
                    indexes,
                    is_over: indexes > most,
                    write_multiplier: Some(consumed.total() / consumed.on(None)),
                })
            }
        }
    }

    fn only_illustrates(&self, _: &Counted) -> bool {
        matches!(self, Self::Budget(_))
    }

    fn shows_fault(&self, counted: &Counted) -> bool {
        counted.is_over
    }

    fn measure(&self, before: &Counted, after: &Counted) -> (&'static str, [f64; 2]) {
        ("indexes", [before.indexes as f64, after.indexes as f64])
    }

    fn estimate(&self, before: &Counted) -> Option<u64> {
        match self {
            Self::Budget(most) => Some(before.indexes.saturating_sub(*most) as u64),
            Self::Quota(_) => Some(1),
        }
    }
}
