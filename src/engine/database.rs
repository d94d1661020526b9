//! The tables, the virtual clock, and the ways to send a request.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::limits::TOKEN_LIFETIME;
use super::segment::ScanSegment;
use super::store::{Address, Row};
use super::table::Table;
use super::throughput::Meter;
use super::write::{Change, EntryChange};
use super::{
    Access, CreateTable, Demand, Error, ErrorKind, Focus, Gauge, Get, IndexKind, Invalid, Item,
    Key, Limits, Name, Read, Request, Response, Schema, StreamRecord, StreamView, UpdateTable,
    Write,
};

#[derive(Debug, Default)]
pub struct Database {
    pub(super) limits: Limits,
    tables: BTreeMap<Name, Table>,
    now: Duration,
    replication_lag: Duration,
    /// Changes on their way to a GSI, oldest first, with the time at which each arrives.
    in_flight: VecDeque<(Duration, Name, EntryChange)>,
    /// What a replica that lags still holds in place of each recent write, oldest first, and until when.
    overwritten: VecDeque<(Duration, Name, Address, Option<Row>)>,
    meter: Meter,
    /// The transactions that came with a token, and the time at which each token expires.
    tokens: BTreeMap<Name, (Duration, Vec<Write>)>,
    /// The TTL attribute of each table that has one.
    expiring: BTreeMap<Name, Name>,
    streams: BTreeMap<Name, (StreamView, Vec<StreamRecord>)>,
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

impl Database {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn create_table(&mut self, definition: &CreateTable) -> Result<Arc<Schema>, Error> {
        let schema = Arc::new(Schema::new(definition, &self.limits)?);
        if self.tables.contains_key(&schema.name) {
            return Err(ErrorKind::ResourceInUse.because("a table of that name exists"));
        }
        self.tables.insert(schema.name.clone(), Table::new(Arc::clone(&schema)));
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
        if self.table(name)?.schema.definition.deletion_protection {
            return Err(Invalid::Parameter.because("the table is protected against deletion"));
        }
        self.in_flight.retain(|(_, table, _)| table != name);
        self.tables.remove(name);
        self.expiring.remove(name);
        self.streams.remove(name);
        Ok(())
    }

    pub fn schema(&self, table: &str) -> Result<Arc<Schema>, Error> {
        self.table(table).map(|table| Arc::clone(&table.schema))
    }

    pub(super) fn table_names(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(Name::as_str)
    }

    /// Runs a request on a quiet database, where nothing is throttled.
    pub fn execute(&mut self, request: &Request) -> Result<Response, Error> {
        let lagging = if request.is_eventual() { self.overwritten.len() } else { 0 };
        (0..lagging).rev().for_each(|at| self.swap_overwritten(at));
        let plan = self.plan(request);
        (0..lagging).for_each(|at| self.swap_overwritten(at));
        let (response, changes) = plan?;
        changes.into_iter().for_each(|change| self.commit(change));
        Ok(response)
    }

    /// Undoes a recent write to the table's rows, or makes it again.
    fn swap_overwritten(&mut self, at: usize) {
        let Some((_, table, address, row)) = self.overwritten.get_mut(at) else { return };
        let Some(table) = self.tables.get_mut(table) else { return };
        match std::mem::replace(row, table.rows.get(address).cloned()) {
            Some(row) => table.rows.insert(address.clone(), row),
            None => table.rows.remove(address),
        }
    }

    pub(super) fn scan_segment(
        &self,
        read: &Read,
        segment: ScanSegment,
    ) -> Result<Response, Error> {
        self.readable(read)?.read(read, Some(segment))
    }

    /// Runs a transaction, unless it has run under this token: then it only pays to read its items.
    pub(super) fn transact_once(
        &mut self,
        token: &Name,
        writes: &[Write],
    ) -> Result<Response, Error> {
        self.tokens.retain(|_, (expiry, _)| *expiry > self.now);
        let Some((_, earlier)) = self.tokens.get(token) else {
            let response = self.execute(&Request::TransactWrite(writes.to_vec()))?;
            let expiry = self.now.saturating_add(TOKEN_LIFETIME);
            self.tokens.insert(token.clone(), (expiry, writes.to_vec()));
            return Ok(response);
        };
        if earlier != writes {
            return Err(ErrorKind::TokenReused.because("the token belongs to another transaction"));
        }
        let gets = writes.iter().map(|write| {
            let key = self.table(&write.table)?.schema.key.pick(write.action.target());
            Ok(Get { table: write.table.clone(), key, ..Get::default() })
        });
        self.execute(&Request::TransactGet(gets.collect::<Result<_, Error>>()?))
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
        self.load_within(table, item, copies, self.limits)
    }

    /// The same, for items that stand for many collections, and so fill none.
    pub fn load_spread(&mut self, table: &str, item: &Item, copies: u64) -> Result<Loaded, Error> {
        self.load_within(table, item, copies, Limits { collection_bytes: u64::MAX, ..self.limits })
    }

    fn load_within(
        &mut self,
        table: &str,
        item: &Item,
        copies: u64,
        limits: Limits,
    ) -> Result<Loaded, Error> {
        let table = self.table(table)?;
        let address = table.address_of_item(item)?;
        let partition = address.partition.clone();
        let mut change =
            table.change(address, Some(Row::new(item.clone(), copies)), &Item::new())?;
        let each = change.collection_bytes_per_copy();
        let room =
            table.room_in(&change.address, &limits).saturating_add(change.collection_bytes().0);
        let stored = copies.min(room / each);
        if stored < copies {
            change =
                table.change(change.address, Some(Row::new(item.clone(), stored)), &Item::new())?;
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

    /// Sets how long later writes take to reach the GSIs, and eventually consistent reads of the table.
    pub fn set_replication_lag(&mut self, lag: Duration) {
        self.replication_lag = lag;
    }

    pub fn set_time_to_live(&mut self, table: &Name, attribute: &Name) {
        self.expiring.insert(table.clone(), attribute.clone());
    }

    pub fn open_stream(&mut self, table: &Name, view: StreamView) {
        self.streams.insert(table.clone(), (view, Vec::new()));
    }

    /// The records of a table's changes since its stream was opened.
    pub fn stream(&self, table: &str) -> &[StreamRecord] {
        self.streams.get(table).map_or(&[], |(_, records)| records)
    }

    pub fn advance(&mut self, time: Duration) {
        let then = self.now;
        self.now = then.saturating_add(time);
        if self.now.as_secs() != then.as_secs() {
            self.meter = Meter::default();
        }
        let tables =
            self.expiring.iter().filter_map(|(name, it)| Some((self.tables.get(name)?, it)));
        let deletes: Vec<_> =
            tables.flat_map(|(table, it)| table.expiring(it, then, self.now)).collect();
        deletes.into_iter().for_each(|it| _ = self.execute(&it.into()));
        self.replicate();
    }

    /// The table of a valid read, unless the index that it names is still being filled.
    pub(super) fn readable(&self, read: &Read) -> Result<&Table, Error> {
        read.validate()?;
        let table = self.table(&read.table)?;
        let ready = read.index.as_ref().and_then(|name| table.readable_from.get(name));
        if ready.is_some_and(|time| *time > self.now) {
            return Err(Invalid::Parameter.because("the index is still being filled"));
        }
        Ok(table)
    }

    pub(super) fn table(&self, name: &str) -> Result<&Table, Error> {
        self.tables.get(name).ok_or_else(|| {
            ErrorKind::ResourceNotFound.because(format!("there is no table `{name}`"))
        })
    }

    fn commit(&mut self, change: Change) {
        let Some(table) = self.tables.get_mut(&change.table) else { return };
        if let Some((view, records)) = self.streams.get_mut(&change.table) {
            records.extend(view.record_of(&change));
        }
        if !self.replication_lag.is_zero() {
            let (due, before) =
                (self.now.saturating_add(self.replication_lag), change.before.clone());
            self.overwritten.push_back((due, change.table.clone(), change.address.clone(), before));
        }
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
        self.overwritten.retain(|(due, ..)| *due > self.now);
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
