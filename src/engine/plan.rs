//! Works out the answer to a request, which may span tables, without changing anything.

use std::sync::Arc;

use super::capacity::Consistency;
use super::limits::{BATCH_GET_KEYS, BATCH_WRITES};
use super::store::Address;
use super::table::Table;
use super::write::Change;
use super::{Database, Error, Get, Invalid, Request, Response, Write, WriteAction};

/// A request's answer, and the changes still to be made for it.
pub(super) type Plan = (Response, Vec<Change>);

impl Database {
    pub(super) fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let single = std::slice::from_ref;
        match request {
            Request::Read(read) => Ok((self.readable(read)?.read(read, None)?, Vec::new())),
            Request::Get(get) => self.plan_gets(std::slice::from_ref(get), 1),
            Request::BatchGet(gets) => self.plan_gets(gets, BATCH_GET_KEYS),
            Request::TransactGet(gets) => self.plan_read_transaction(gets),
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
            Request::TransactWrite(writes) => self.plan_write_transaction(writes),
        }
    }

    fn plan_gets(&self, gets: &[Get], most: usize) -> Result<Plan, Error> {
        check_members(gets, most, |a, b| a.table == b.table && a.key == b.key)?;
        gets.iter().try_for_each(Get::validate)?;
        let mut response = Response::default();
        for get in gets {
            let (item, charge) =
                self.table(&get.table)?.get(get, Consistency::new(get.consistent))?;
            response.items.push(item);
            response.consumed.0.push(charge);
        }
        Ok((response, Vec::new()))
    }

    fn plan_writes(&self, writes: &[Write], most: usize) -> Result<Plan, Error> {
        writes.iter().try_for_each(Write::validate)?;
        let mut targets: Vec<(&Table, Address)> = Vec::with_capacity(writes.len());
        for write in writes {
            let table = self.table(&write.table)?;
            targets.push((table, table.address_of_write(write)?));
        }
        check_members(&targets, most, |a, b| std::ptr::eq(a.0, b.0) && a.1 == b.1)?;
        let changes = writes.iter().zip(targets);
        let changes =
            changes.map(|(write, (table, address))| table.plan_write(write, address, &self.limits));
        self.charge_for(changes.collect::<Result<_, _>>()?, 1.0)
    }

    pub(super) fn charge_for(&self, changes: Vec<Change>, item_factor: f64) -> Result<Plan, Error> {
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
pub(super) fn check_members<T>(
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
