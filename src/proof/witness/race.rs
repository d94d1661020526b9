//! A read and the write that follows from it, as the code makes them, with another writer in between.

use super::{Witness, sealed::Sealed};
use crate::engine::{
    Condition, ErrorKind, Item, Path, Request, Response, UpdateAction, Value, Write, WriteAction,
};
use crate::interpret::Data;
use crate::model::{Design, Found, Occurrence, Remedy, StepId};
use crate::proof::run::{Run, fitted, together};
use crate::proof::sandbox::{LAG, Sandbox};
use crate::proof::satisfy::{converted, in_range_of, satisfy, shifted, spelling};
use crate::proof::{ProofKind, ReplayContext};
use crate::source::Text;

/// The attribute that a mended write counts the item's changes in.
const VERSION: &str = "version";

/// Counts the writes that go through although what was read no longer holds.
pub struct Race<'a> {
    pub read: (StepId, &'a Occurrence),
    pub write: (StepId, &'a Occurrence),
    pub rival: Rival,
}

/// What happens between the read and the write, or just before a read of an index that lags.
#[derive(Clone, PartialEq)]
pub enum Rival {
    /// A second run, which has read the same item, writes first.
    Rewrites,
    /// A second run, which has also found nothing, writes first.
    Creates,
    Deletes,
    /// Another writer changes these attributes.
    Changes(Vec<Text>),
}

pub struct Raced {
    pub stale_writes: usize,
    /// Whether the write is to the item that was read.
    pub is_same_item: bool,
}

impl Sealed for Race<'_> {}

impl Witness for Race<'_> {
    type Reading = Raced;

    fn kind(&self) -> ProofKind {
        if self.reads_index() { ProofKind::Modelled } else { ProofKind::Reproduced }
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Raced> {
        let ((_, step), (_, write_step)) =
            (design.step(&self.read.0)?, design.step(&self.write.0)?);
        let is_guarded = write_step.has(Remedy::Guard);
        let (read, write) = (self.read.1, self.write.1);
        let (design, mut sandbox) = (fitted(design, &read.request), context.sandbox());
        let test_table = sandbox.create_around(&design, step.index_name())?;
        let mut own = Run::new(&test_table);
        own.shared.extend(read.request.values().flat_map(Data::unknowns).map(|it| it.id));
        if self.rival != Rival::Creates {
            own.share(write.members().flat_map(|it| it.condition_values()));
        }
        let reading = own.read(step, &read.request)?;
        let stored = match self.rival {
            Rival::Creates => Item::new(),
            _ => self.store(&mut sandbox, &own, &reading, is_guarded)?,
        };
        let key = test_table.key_of(&stored);
        if self.reads_index() {
            sandbox.set_replication_lag(LAG);
        }

        let look = |sandbox: &mut Sandbox, serial| {
            let item = first_item(sandbox.execute(&reading).ok()?);
            let is_expected = item.is_none() == (self.rival == Rival::Creates);
            Some(is_expected.then(|| Run { seen: item.map(|it| (read.at, it)), ..own.nth(serial) }))
        };
        let act = |sandbox: &mut Sandbox, run: &Run<'_>| {
            let mut writes = run.writes(write)?;
            if is_guarded {
                self.guard(run, &reading, &stored, &mut writes)?;
            }
            match sandbox.send(together(writes)).map_err(|it| it.kind) {
                Ok(_) => Some(true),
                Err(ErrorKind::ConditionFailed | ErrorKind::TransactionCanceled(_)) => Some(false),
                Err(_) => None,
            }
        };
        let interfere = |sandbox: &mut Sandbox| {
            let action = match &self.rival {
                Rival::Rewrites | Rival::Creates => {
                    return look(sandbox, 2)?.map_or(Some(false), |run| act(sandbox, &run));
                }
                Rival::Deletes => WriteAction::Delete { key: key.clone() },
                Rival::Changes(names) => {
                    let change = |name: &Text| match stored.get(name) {
                        // Leaving the index is the change that the most conditions notice.
                        Some(_)
                            if test_table.schema.key_attributes().any(|it| it.name == *name) =>
                        {
                            UpdateAction::Remove(Path::top(name.clone()))
                        }
                        old => {
                            let new = shifted(old.unwrap_or(&Value::Null), 2);
                            UpdateAction::set(name.clone(), own.typed(name, new))
                        }
                    };
                    let actions = names.iter().map(change).collect();
                    WriteAction::Update { key: key.clone(), actions }
                }
            };
            sandbox.send(test_table.write(action)).ok().map(|_| true)
        };
        let (has_changed, run) = if self.reads_index() {
            (interfere(&mut sandbox)?, look(&mut sandbox, 1)?)
        } else {
            let run = look(&mut sandbox, 1)?;
            (interfere(&mut sandbox)?, run)
        };
        let Some(run) = run.filter(|_| has_changed) else {
            return Some(Raced { stale_writes: 0, is_same_item: true });
        };
        let is_same_item = test_table.key_of(&run.attributes(&write.request)) == key;
        Some(Raced { stale_writes: act(&mut sandbox, &run)?.into(), is_same_item })
    }

    fn shows_fault(&self, raced: &Raced) -> bool {
        raced.stale_writes > 0
    }

    fn measure(&self, before: &Raced, after: &Raced) -> (&'static str, [f64; 2]) {
        let name = if self.reads_index() { "writes made on stale data" } else { "writes lost" };
        (name, [before, after].map(|it| it.stale_writes as f64))
    }
}

pub(super) fn first_item(response: Response) -> Option<Item> {
    let mut items = response.items.into_iter().flatten().chain(response.page.items);
    items.next().map(|it| Item::clone(&it))
}

impl Race<'_> {
    fn reads_index(&self) -> bool {
        self.read.1.request.index.is_some()
    }

    /// Stores an item that the read finds, and whatever else the write's conditions ask for.
    fn store(
        &self,
        sandbox: &mut Sandbox,
        run: &Run<'_>,
        reading: &Request,
        is_guarded: bool,
    ) -> Option<Item> {
        let (read, write, test_table) = (self.read.1, self.write.1, run.test_table);
        let mut item = match reading {
            Request::Get(get) => get.key.clone(),
            Request::Read(page) => in_range_of(page),
            _ => return None,
        };
        // A part of the key that the write does not take from the read is one that the item has.
        for (name, value) in &write.request.key {
            if test_table.schema.key.contains(name) && read.found_in(value).next().is_none() {
                item.entry(name.clone()).or_insert_with(|| run.typed(name, run.value(value)));
            }
        }
        run.fill_keys(&mut item);
        let used = write.members().flat_map(|it| it.values().chain(it.condition_values()));
        let used = used.flat_map(|it| read.found_in(it)).filter_map(Found::attribute);
        let version = (is_guarded && self.rival == Rival::Rewrites).then(|| Text::from(VERSION));
        run.fill(&mut item, used.chain(read.tested_for(write)).chain(&version));
        if let Request::Read(page) = reading {
            page.filter.iter().for_each(|it| satisfy(it, true, &mut item));
        }
        let keys: Item = test_table.key_of(&item);
        let informed = Run { seen: Some((read.at, item.clone())), ..run.clone() };
        for it in informed.writes(write)? {
            let (Some(condition), key) = (&it.condition, test_table.key_of(it.action.target()))
            else {
                continue;
            };
            if key == keys {
                satisfy(condition, true, &mut item);
                item.extend(key);
            } else {
                let mut other = Item::new();
                satisfy(condition, true, &mut other);
                if !other.is_empty() {
                    other.extend(key);
                    sandbox.put(test_table, &other).ok()?;
                }
            }
        }
        sandbox.put(test_table, &item).ok()?;
        Some(item)
    }

    /// Makes the writes check what was read.
    fn guard(
        &self,
        run: &Run<'_>,
        reading: &Request,
        stored: &Item,
        writes: &mut Vec<Write>,
    ) -> Option<()> {
        let test_table = run.test_table;
        let partition = test_table.schema.key.partition.first()?;
        let is_new = Condition::NotExists(Path::top(partition.name.clone()));
        let unchanged = |name: &Text| match stored.get(name) {
            Some(value) => Condition::equals(name.clone(), value.clone()),
            None => Condition::NotExists(Path::top(name.clone())),
        };
        let check = match (&self.rival, reading) {
            (Rival::Creates, Request::Read(page)) if self.reads_index() => {
                let sought: String = in_range_of(page).values().map(spelling).collect();
                let claim = test_table.schema.key.attributes().map(|it| {
                    (it.name.clone(), converted(Value::string(format!("CLAIM#{sought}")), it.kind))
                });
                let claim = test_table.write(WriteAction::Put(claim.collect()));
                writes.push(Write { condition: Some(is_new), ..claim });
                return Some(());
            }
            (Rival::Creates, _) => is_new,
            (Rival::Deletes, _) => Condition::Exists(Path::top(partition.name.clone())),
            (Rival::Changes(names), _) => Condition::all(names.iter().map(unchanged))?,
            (Rival::Rewrites, _) => {
                let next = shifted(stored.get(VERSION)?, 1);
                match &mut writes.first_mut()?.action {
                    WriteAction::Put(item) => _ = item.insert(VERSION.into(), next),
                    WriteAction::Update { actions, .. } => {
                        actions.retain(|it| it.path().attribute != VERSION);
                        actions.push(UpdateAction::set(VERSION, next));
                    }
                    _ => {}
                }
                unchanged(&VERSION.into())
            }
        };
        let key = test_table.key_of(stored);
        let is_target =
            |it: &&mut Write| key.is_empty() || test_table.key_of(it.action.target()) == key;
        match writes.iter_mut().find(is_target) {
            Some(it) => {
                it.condition = Condition::all(it.condition.take().into_iter().chain([check]))
            }
            None => writes.push(Write {
                condition: Some(check),
                ..test_table.write(WriteAction::Check { key })
            }),
        }
        Some(())
    }
}
