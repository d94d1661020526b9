//! Whether a request could be for a table, going by its keys and its index.

use crate::model::{Operation, Request, Table};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// The request names nothing to judge by.
    Maybe,
    Yes,
}

pub(super) fn fit(table: &Table, request: &Request) -> Fit {
    if request.index.is_some() && request.index_name().is_none() {
        return Fit::Maybe;
    }
    let Some(key) = table.key_of(request.index_name()) else {
        return Fit::No;
    };
    let given: Vec<_> = request
        .key
        .iter()
        .map(|(name, _)| name)
        .chain(&request.ranged)
        .filter(|it| !it.is_empty())
        .collect();
    let (has_all, has_others) = (
        key.names().all(|it| given.contains(&it)),
        given.iter().any(|it| key.names().all(|name| name != *it)),
    );
    match request.operation() {
        _ if !key.is_known() => Fit::Maybe,
        Some(Operation::Put) if has_all => Fit::Yes,
        Some(Operation::Put) if !request.is_key_whole => Fit::Maybe,
        _ if has_others => Fit::No,
        _ if given.is_empty() && request.index.is_none() => Fit::Maybe,
        Some(Operation::Query | Operation::Scan) => Fit::Yes,
        _ if has_all => Fit::Yes,
        _ if request.is_key_whole => Fit::No,
        _ => Fit::Maybe,
    }
}
