//! Transactions. A fault of the request as such refuses it; a fault that an action meets in its
//! table cancels it, with a reason for each action.

use super::capacity::Consistency;
use super::limits::{TRANSACTION_ACTIONS, TRANSACTION_BYTES};
use super::plan::{Plan, check_members};
use super::write::check_item_size;
use super::{
    Consumed, Database, Error, ErrorKind, Get, Invalid, Item, Name, Response, Schema, SetValue,
    UpdateAction, UpdateOperand, Write, WriteAction, item_size,
};

impl Database {
    pub(super) fn plan_read_transaction(&self, gets: &[Get]) -> Result<Plan, Error> {
        gets.iter().try_for_each(Get::validate)?;
        let outcome = |get: &Get| Ok(self.table(&get.table)?.get(get, Consistency::Transactional));
        let outcomes: Vec<_> = gets.iter().map(outcome).collect::<Result<_, Error>>()?;
        if outcomes.iter().any(Result::is_err) {
            return Err(cancel(outcomes));
        }
        self.check_targets(gets.iter().map(|get| (&get.table, &get.key)))?;
        let (items, charges) = outcomes.into_iter().flatten().unzip();
        Ok((Response { items, consumed: Consumed(charges), ..Response::default() }, Vec::new()))
    }

    /// A transaction doubles what its tables pay, and leaves what their indexes pay as it is.
    pub(super) fn plan_write_transaction(&self, writes: &[Write]) -> Result<Plan, Error> {
        writes.iter().try_for_each(Write::validate)?;
        self.check_targets(writes.iter().map(|write| (&write.table, write.action.target())))?;
        let mut outcomes = Vec::with_capacity(writes.len());
        for write in writes {
            let table = self.table(&write.table)?;
            check_given_values(write, &table.schema)?;
            outcomes.push(match table.address_of_write(write) {
                Ok(address) => table.plan_write(write, address, &self.limits),
                Err(error) if error.kind == ErrorKind::Invalid(Invalid::KeyUpdate) => {
                    return Err(error);
                }
                Err(error) => Err(error),
            });
        }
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
        Err(Error { consumed, ..cancel(outcomes) })
    }

    /// A key that does not fit its table names no item, and so cannot be a repeat.
    fn check_targets<'a>(
        &self,
        targets: impl Iterator<Item = (&'a Name, &'a Item)>,
    ) -> Result<(), Error> {
        let item = |(table, key): (&'a Name, _)| {
            Some((table, self.table(table).ok()?.address_of_item(key).ok()?))
        };
        let items: Vec<_> = targets.map(item).collect();
        check_members(&items, TRANSACTION_ACTIONS, |a, b| a.is_some() && a == b)
    }
}

/// An item that is too large as it is sent, or an empty value for any key, is refused up front.
fn check_given_values(write: &Write, schema: &Schema) -> Result<(), Error> {
    let actions = match &write.action {
        WriteAction::Put(item) => check_item_size(item_size(item) as u64).map(|()| &[][..])?,
        WriteAction::Update { actions, .. } => actions,
        WriteAction::Delete { .. } | WriteAction::Check { .. } => &[],
    };
    let assigned = actions.iter().filter_map(|action| match action {
        UpdateAction::Set(path, SetValue::Operand(UpdateOperand::Value(value)))
            if path.nested.is_empty() =>
        {
            Some((&path.attribute, value))
        }
        _ => None,
    });
    let given = write.action.target().iter().chain(assigned);
    for (name, value) in
        given.filter(|(_, value)| value.as_scalar().is_some_and(|it| it.size() == 0))
    {
        let mut keys = schema.key_attributes();
        if let Some(key) = keys.find(|it| it.name == *name && it.kind.code() == value.type_code()) {
            key.accept(value)?;
        }
    }
    Ok(())
}

fn cancel<T>(outcomes: Vec<Result<T, Error>>) -> Error {
    let reasons = outcomes.into_iter().map(|outcome| Some(outcome.err()?.kind)).collect();
    ErrorKind::TransactionCanceled(reasons).because("an action of the transaction failed")
}
