//! A write that follows a read of a GSI.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{
    Condition, ErrorKind, Get, Item, Path, Request, UpdateAction, Write, WriteAction,
};
use crate::model::{Design, Pattern, Step, StepId};
use crate::proof::ProofKind;
use crate::proof::ReplayContext;
use crate::proof::sandbox::{LAG, TestTable};
use crate::proof::scenario::ScenarioBuilder;
use crate::source::Text;

/// Another writer changes an item; before the index has caught up, the pattern reads the index and
/// acts on what it finds. Counts the writes that go through.
pub struct StaleWrite {
    pub write: StepId,
}

pub struct Staleness {
    pub stale_writes: usize,
    /// The index key attribute that the other writer changed, or `None` if it deleted the item.
    pub changed: Option<Text>,
    /// Whether the write is to the item that was read.
    pub is_same_item: bool,
}

impl Sealed for StaleWrite {}

impl Witness for StaleWrite {
    type Reading = Staleness;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Staleness> {
        let (pattern, write) = design.pattern_with(&self.write)?;
        let write = pattern.steps.get(write)?;
        let read = pattern.steps.get(write.depends_on?)?;
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, read.index_name())?;
        let other_test_table = write.elsewhere.as_deref().map(|it| sandbox.create_around(it, None));
        let write_test_table =
            other_test_table.as_ref().map_or(Some(&test_table), Option::as_ref)?;

        let is_same_entity =
            write.elsewhere.is_none() && write.entities.iter().all(|it| read.touches(it));
        let entities = if is_same_entity { write.entities.clone() } else { read.entities.clone() };
        let one_item =
            Step { entities, returns: None, filter: Vec::new(), consistent: false, ..read.clone() };
        let reading = ScenarioBuilder::new(&test_table, pattern, &one_item).smallest_scenario()?;
        let (item, _) = reading.stored.first()?;
        let key = test_table.key_of(item);
        sandbox.put(&test_table, item).ok()?;

        sandbox.set_replication_lag(LAG);
        let index_key = &test_table.index(read.index_name()?)?.key;
        let changed = index_key
            .attributes()
            .map(|it| &it.name)
            .find(|name| !test_table.schema.key.contains(name));
        sandbox
            .send(test_table.write(match changed {
                Some(name) => WriteAction::Update {
                    key: key.clone(),
                    actions: vec![UpdateAction::Remove(Path::top(name.clone()))],
                },
                None => WriteAction::Delete { key: key.clone() },
            }))
            .ok()?;

        let found = sandbox.send(reading.request.clone()).ok()?.page.items.into_iter().next();
        let get = Get {
            table: test_table.schema.name.clone(),
            key: key.clone(),
            consistent: true,
            projection: None,
        };
        let truth = sandbox.send(Request::Get(get)).ok()?.items.pop()?;
        let Some(seen) = found
            .map(|entry| index_key.pick(&entry))
            .filter(|seen| truth.is_none_or(|it| index_key.pick(&it) != *seen))
        else {
            return Some(Staleness {
                stale_writes: 0,
                changed: changed.cloned(),
                is_same_item: is_same_entity,
            });
        };

        let mut act =
            dependent_write(write_test_table, pattern, write, is_same_entity.then_some(&key))?;
        let guard =
            Condition::all(seen.into_iter().map(|(name, value)| Condition::equals(name, value)))
                .filter(|_| write.condition);
        let is_same_item =
            write.elsewhere.is_none() && test_table.key_of(act.action.target()) == key;
        let request = if is_same_item || guard.is_none() {
            act.condition = guard;
            Request::Write(act)
        } else {
            Request::TransactWrite(vec![
                Write { condition: guard, ..test_table.write(WriteAction::Check { key }) },
                act,
            ])
        };
        let stale_writes = match sandbox.send(request).map_err(|error| error.kind) {
            Ok(_) => 1,
            Err(ErrorKind::ConditionFailed | ErrorKind::TransactionCanceled(_)) => 0,
            Err(_) => return None,
        };
        Some(Staleness { stale_writes, changed: changed.cloned(), is_same_item })
    }

    fn shows_fault(&self, reading: &Staleness) -> bool {
        reading.stale_writes > 0
    }

    fn measure(&self, before: &Staleness, after: &Staleness) -> (&'static str, [f64; 2]) {
        ("writes made on stale data", [before, after].map(|it| it.stale_writes as f64))
    }
}

/// A step's write, aimed at the item that was read if it is of the same entity. An update leaves
/// the table's key alone, since changing that is another fault.
fn dependent_write(
    test_table: &TestTable<'_>,
    pattern: &Pattern,
    step: &Step,
    target: Option<&Item>,
) -> Option<Write> {
    let mut write =
        match ScenarioBuilder::new(test_table, pattern, &Step { index: None, ..step.clone() })
            .smallest_scenario()?
            .request
        {
            Request::Write(write) => write,
            Request::TransactWrite(mut writes) => writes.pop()?,
            _ => return None,
        };
    if let WriteAction::Update { actions, .. } = &mut write.action {
        actions.retain(|action| !test_table.schema.key.contains(&action.path().attribute));
    }
    let (WriteAction::Put(item)
    | WriteAction::Update { key: item, .. }
    | WriteAction::Delete { key: item }
    | WriteAction::Check { key: item }) = &mut write.action;
    item.extend(target.cloned().unwrap_or_default());
    Some(test_table.write(write.action))
}

/// Counts the requests of one run of a pattern.
pub struct RoundTrips {
    pub write: StepId,
}

impl Sealed for RoundTrips {}

impl Witness for RoundTrips {
    type Reading = f64;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<f64> {
        let (pattern, _) = design.pattern_with(&self.write)?;
        let (mut requests, mut has_transaction) = (0.0, false);
        for step in &pattern.steps {
            let mut sandbox = context.sandbox();
            let test_table = sandbox
                .create_around(step.elsewhere.as_deref().unwrap_or(design), step.index_name())?;
            for scenario in ScenarioBuilder::new(&test_table, pattern, step).all_scenarios() {
                match (sandbox.play(&test_table, &scenario), &scenario.request) {
                    (None, _) => {}
                    (Some(_), Request::TransactWrite(_)) => has_transaction = true,
                    (Some(response), _) => {
                        requests += scenario.weight * response.page.requests.max(1) as f64
                    }
                }
            }
        }
        Some(requests + f64::from(u8::from(has_transaction)))
    }

    fn shows_fault(&self, requests: &f64) -> bool {
        *requests > 1.0
    }

    fn is_cured(&self, before: &f64, after: &f64, _: &Config) -> bool {
        after < before
    }

    fn measure(&self, before: &f64, after: &f64) -> (&'static str, [f64; 2]) {
        ("requests per run", [*before, *after])
    }
}
