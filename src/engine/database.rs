//! Tables, the requests that span them, and the virtual clock.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::capacity::Consistency;
use super::limits::{BATCH_GET_KEYS, BATCH_WRITES, TRANSACTION_ACTIONS, TRANSACTION_BYTES};
use super::store::{Address, Row};
use super::table::Table;
use super::throughput::Meter;
use super::write::{Change, EntryChange};
use super::{
    Access, Consumed, CreateTable, Demand, Error, ErrorKind, Focus, Gauge, Get, IndexKind, Invalid,
    Item, Key, Limits, Name, Request, Response, Schema, UpdateTable, Write, WriteAction,
};

#[derive(Debug, Default)]
pub struct Database {
    limits: Limits,
    tables: BTreeMap<Name, Table>,
    now: Duration,
    replication_lag: Duration,
    /// Changes on their way to a GSI, oldest first, with the time at which each arrives.
    in_flight: VecDeque<(Duration, Name, EntryChange)>,
    meter: Meter,
}

/// What became of the copies of an item.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub stored: u64,
    /// The bytes that did not fit in the item collection.
    pub refused_bytes: u64,
    pub partition: Key,
}

/// What became of a request that was sent many times.
#[derive(Clone, Debug)]
pub struct Offered {
    /// The answer to one of the requests, had none been throttled.
    pub response: Response,
    pub admitted: f64,
}

/// A request's answer, and the changes still to be made for it.
type Plan = (Response, Vec<Change>);

impl Database {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn create_table(&mut self, definition: &CreateTable) -> Result<Arc<Schema>, Error> {
        let schema = Arc::new(Schema::new(definition, &self.limits)?);
        if self.tables.contains_key(&schema.name) {
            return Err(ErrorKind::ResourceInUse.because("a table of that name exists"));
        }
        self.tables
            .insert(schema.name.clone(), Table::new(Arc::clone(&schema), definition.clone()));
        Ok(schema)
    }

    pub fn update_table(&mut self, update: &UpdateTable) -> Result<(), Error> {
        let table = self.table(&update.table)?.altered(update, &self.limits, self.now)?;
        // Its indexes were filled from its items, so they lack nothing that was on its way.
        self.in_flight.retain(|(_, name, _)| *name != update.table);
        self.tables.insert(update.table.clone(), table);
        Ok(())
    }

    pub fn delete_table(&mut self, name: &str) -> Result<(), Error> {
        if self.table(name)?.definition.deletion_protection {
            return Err(Invalid::Parameter.because("the table is protected against deletion"));
        }
        self.in_flight.retain(|(_, table, _)| table != name);
        self.tables.remove(name);
        Ok(())
    }

    /// Runs a request on a quiet database, where nothing is throttled.
    pub fn execute(&mut self, request: &Request) -> Result<Response, Error> {
        let (response, changes) = self.plan(request)?;
        changes.into_iter().for_each(|change| self.commit(change));
        Ok(response)
    }

    /// Sends `times` requests like this one within the current second. Each is taken to meet an
    /// item in the state that this one meets; only this one's change is kept.
    pub fn offer(
        &mut self,
        request: &Request,
        times: f64,
        focus: Focus<'_>,
    ) -> Result<Offered, Error> {
        let (response, changes) = self.plan(request)?;
        let limit = |gauge: &Gauge, access| limit_of(gauge, access, &self.limits, &self.tables);
        let admitted = self.meter.admit(&response.consumed.0, times, focus, limit);
        if admitted > 0.0 {
            changes.into_iter().for_each(|change| self.commit(change));
        }
        Ok(Offered { response, admitted })
    }

    /// The traffic that [`Self::offer`] has brought to a gauge in the current second.
    pub fn demand(&self, gauge: &Gauge, access: Access) -> Demand {
        self.meter.demand(gauge, access)
    }

    /// Puts `copies` items like this one side by side in its collection, as far as they fit.
    pub fn load(&mut self, table: &str, item: &Item, copies: u64) -> Result<Loaded, Error> {
        let table = self.table(table)?;
        let address = table.address_of_item(item)?;
        let partition = address.partition.clone();
        let mut change = table.change(address, Some(Row::new(item.clone(), copies)))?;
        let each = change.collection_bytes_per_copy();
        let room = table
            .room_in(&change.address, &self.limits)
            .saturating_add(change.collection_bytes().0);
        let stored = copies.min(room / each);
        if stored < copies {
            change = table.change(change.address, Some(Row::new(item.clone(), stored)))?;
        }
        if stored > 0 {
            self.commit(change);
        }
        Ok(Loaded { stored, refused_bytes: (copies - stored).saturating_mul(each), partition })
    }

    /// An item's size, and that of its entry in each LSI that it would be in.
    pub fn weigh(&self, table: &str, item: &Item) -> Result<(u64, Vec<u64>), Error> {
        let table = self.table(table)?;
        let (address, row) = (table.address_of_item(item)?, Row::new(item.clone(), 1));
        let entries = table
            .schema
            .local_indexes()
            .filter_map(|index| Table::entry_in(index, &row, &address).transpose());
        Ok((row.bytes, entries.map(|entry| Ok(entry?.1.bytes)).collect::<Result<_, Error>>()?))
    }

    /// The billed size of a table's own items, or of one of its indexes.
    pub fn stored_bytes(&self, table: &str, index: Option<&str>) -> Option<u64> {
        let table = self.tables.get(table)?;
        let Some(name) = index else { return Some(table.rows.stored_bytes()) };
        let position = table.schema.indexes.iter().position(|index| index.name == name)?;
        Some(table.entries[position].stored_bytes())
    }

    /// The size of an item collection. Only a table with an LSI has them.
    pub fn collection_bytes(&self, table: &str, partition: &Key) -> Option<u64> {
        let table = self.tables.get(table).filter(|table| table.schema.has_local_index())?;
        Some(table.collection_bytes(partition))
    }

    /// Sets how long later writes take to reach the GSIs.
    pub fn set_replication_lag(&mut self, lag: Duration) {
        self.replication_lag = lag;
    }

    pub fn advance(&mut self, time: Duration) {
        let then = self.now;
        self.now = then.saturating_add(time);
        if self.now.as_secs() != then.as_secs() {
            self.meter = Meter::default();
        }
        self.replicate();
    }

    fn table(&self, name: &str) -> Result<&Table, Error> {
        self.tables.get(name).ok_or_else(|| {
            ErrorKind::ResourceNotFound.because(format!("there is no table `{name}`"))
        })
    }

    fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let single = std::slice::from_ref;
        match request {
            Request::Read(read) => {
                let table = self.table(&read.table)?;
                if read
                    .index
                    .as_ref()
                    .and_then(|name| table.readable_from.get(name))
                    .is_some_and(|time| *time > self.now)
                {
                    return Err(Invalid::Parameter.because("the index is still being filled"));
                }
                Ok((table.read(read)?, Vec::new()))
            }
            Request::Get(get) => self.plan_gets(std::slice::from_ref(get), 1, false),
            Request::BatchGet(gets) => self.plan_gets(gets, BATCH_GET_KEYS, false),
            Request::TransactGet(gets) => self.plan_gets(gets, TRANSACTION_ACTIONS, true),
            Request::Write(write) => self.plan_writes(single(write), 1),
            Request::BatchWrite(writes) => {
                let is_plain = |write: &Write| {
                    write.condition.is_none()
                        && matches!(write.action, WriteAction::Put(_) | WriteAction::Delete { .. })
                };
                if !writes.iter().all(is_plain) {
                    return Err(Invalid::Parameter
                        .because("a batch takes only puts and deletes, without conditions"));
                }
                self.plan_writes(writes, BATCH_WRITES)
            }
            Request::TransactWrite(writes) => self.plan_transaction(writes),
        }
    }

    fn plan_gets(&self, gets: &[Get], most: usize, transactional: bool) -> Result<Plan, Error> {
        check_members(gets, most, |a, b| a.table == b.table && a.key == b.key)?;
        let mut response = Response::default();
        for get in gets {
            let consistency = if transactional {
                Consistency::Transactional
            } else {
                Consistency::new(get.consistent)
            };
            let (item, charge) = self.table(&get.table)?.get(get, consistency)?;
            response.items.push(item);
            response.consumed.0.push(charge);
        }
        Ok((response, Vec::new()))
    }

    /// Plans each write by itself. The outer error is one that refuses the request as a whole.
    fn plan_each(
        &self,
        writes: &[Write],
        most: usize,
    ) -> Result<Vec<Result<Change, Error>>, Error> {
        let mut targets: Vec<(&Table, Address)> = Vec::with_capacity(writes.len());
        for write in writes {
            let table = self.table(&write.table)?;
            targets.push((table, table.validate_write(write)?));
        }
        check_members(&targets, most, |a, b| std::ptr::eq(a.0, b.0) && a.1 == b.1)?;
        let plan = |(write, (table, address)): (_, (&Table, _))| {
            table.plan_write(write, address, &self.limits)
        };
        Ok(writes.iter().zip(targets).map(plan).collect())
    }

    fn plan_writes(&self, writes: &[Write], most: usize) -> Result<Plan, Error> {
        let changes = self.plan_each(writes, most)?.into_iter().collect::<Result<_, _>>()?;
        self.charge_for(changes, 1.0)
    }

    /// A transaction doubles what its tables pay, and leaves what their indexes pay as it is.
    fn plan_transaction(&self, writes: &[Write]) -> Result<Plan, Error> {
        let outcomes = self.plan_each(writes, TRANSACTION_ACTIONS)?;
        let rows = outcomes.iter().flatten().filter_map(|change| change.after.as_ref());
        if rows.map(|row| row.bytes).sum::<u64>() > TRANSACTION_BYTES as u64 {
            return Err(Invalid::Parameter.because("a transaction holds at most 4 MB"));
        }
        if outcomes.iter().all(Result::is_ok) {
            return self.charge_for(outcomes.into_iter().flatten().collect(), 2.0);
        }
        let mut consumed = Consumed::default();
        for outcome in &outcomes {
            match outcome {
                Ok(change) => consumed.0.push(self.table(&change.table)?.item_charge(change)),
                Err(error) => consumed.0.extend_from_slice(&error.consumed.0),
            }
        }
        consumed.0.iter_mut().for_each(|charge| charge.units *= 2.0);
        let reasons = outcomes.into_iter().map(|outcome| Some(outcome.err()?.kind)).collect();
        let error =
            ErrorKind::TransactionCanceled(reasons).because("an action of the transaction failed");
        Err(Error { consumed, ..error })
    }

    fn charge_for(&self, changes: Vec<Change>, item_factor: f64) -> Result<Plan, Error> {
        let mut response = Response::default();
        for change in &changes {
            let table = self.table(&change.table)?;
            let mut charge = table.item_charge(change);
            charge.units *= item_factor;
            response.consumed.0.push(charge);
            table.index_charges(change, &mut response.consumed.0);
            response.items.push(change.before.as_ref().map(|row| Arc::clone(&row.item)));
            response.written.push(change.after.as_ref().map(|row| Arc::clone(&row.item)));
        }
        Ok((response, changes))
    }

    fn commit(&mut self, change: Change) {
        let Some(table) = self.tables.get_mut(&change.table) else { return };
        match change.after {
            Some(row) => table.rows.insert(change.address, row),
            None => table.rows.remove(&change.address),
        }
        for entry in change.entries {
            match entry.kind {
                IndexKind::Local => apply_entry(table, entry),
                IndexKind::Global => {
                    let due = self.now.saturating_add(self.replication_lag);
                    self.in_flight.push_back((due, change.table.clone(), entry));
                }
            }
        }
        self.replicate();
    }

    fn replicate(&mut self) {
        while let Some((_, table, entry)) =
            self.in_flight.pop_front_if(|(due, ..)| *due <= self.now)
        {
            if let Some(table) = self.tables.get_mut(&table) {
                apply_entry(table, entry);
            }
        }
    }
}

fn apply_entry(table: &mut Table, entry: EntryChange) {
    let Some(store) = table.entries.get_mut(entry.index) else { return };
    if let Some((address, _)) = &entry.before {
        store.remove(address);
    }
    if let Some((address, row)) = entry.after {
        store.insert(address, row);
    }
}

fn limit_of(gauge: &Gauge, access: Access, limits: &Limits, tables: &BTreeMap<Name, Table>) -> f64 {
    let Gauge::Capacity { table, global_index } = gauge else {
        return limits.partition_units(access);
    };
    let ceiling = tables.get(table).and_then(|table| match global_index {
        Some(name) => Some(table.schema.index(name)?.ceiling),
        None => Some(table.schema.ceiling),
    });
    let units = ceiling.and_then(|ceiling| match access {
        Access::Read => ceiling.read,
        Access::Write => ceiling.write,
    });
    units.unwrap_or(f64::INFINITY)
}

/// A batch or a transaction needs from one to `most` members, each on its own item.
fn check_members<T>(
    members: &[T],
    most: usize,
    same_item: impl Fn(&T, &T) -> bool,
) -> Result<(), Error> {
    if !(1..=most).contains(&members.len()) {
        return Err(Invalid::Parameter.because(format!("the request takes from 1 to {most} items")));
    }
    let is_repeat =
        |at: usize| members[..at].iter().any(|earlier| same_item(earlier, &members[at]));
    if (1..members.len()).any(is_repeat) {
        return Err(Invalid::Parameter.because("the request names one item twice"));
    }
    Ok(())
}
