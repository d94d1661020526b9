//! Works out the answer to a request, which may span tables, without changing anything.

use std::sync::Arc;

use super::capacity::Consistency;
use super::limits::{BATCH_GET_KEYS, BATCH_WRITES, TRANSACTION_ACTIONS, TRANSACTION_BYTES};
use super::store::Address;
use super::table::Table;
use super::write::Change;
use super::{
    Consumed, Database, Error, ErrorKind, Get, Invalid, Request, Response, Write, WriteAction,
};

/// A request's answer, and the changes still to be made for it.
type Plan = (Response, Vec<Change>);

impl Database {
    pub(super) fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let single = std::slice::from_ref;
        match request {
            Request::Read(read) => Ok((self.readable(read)?.read(read, None)?, Vec::new())),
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
