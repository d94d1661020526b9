//! Pairs each Query in code with the writes that spell the string key which it reads by.

use std::sync::Arc;

use crate::interpret::{Data, DataKind, Unknown};
use crate::model::{Design, Fact, Operation, Pattern, Request, Step, tag};
use crate::proof::witness::{KeyRange, Trial};
use crate::source::{Partial, Piece, Text};

pub(super) type Spelling = Partial<Arc<Unknown>>;

pub(super) struct Pair<'a> {
    pub pattern: &'a Pattern,
    pub read: &'a Step,
    pub query: &'a Arc<Request>,
    pub write: &'a Step,
    pub request: &'a Arc<Request>,
    /// The attribute of the sort key, and what the write gives it.
    pub attribute: &'a Text,
    pub value: &'a Data,
}

/// The pairs of the queries for which `is_wanted` holds.
pub(super) fn pairs(design: &Design, is_wanted: impl Fn(&Request) -> bool) -> Vec<Pair<'_>> {
    let calls = || {
        design
            .calls()
            .filter(|(.., call)| call.occurrences.iter().all(|it| !it.has_tag(tag::MAPPED)))
    };
    let mut pairs = Vec::new();
    for (pattern, read, call) in
        calls().filter(|(_, it, call)| it.operation == Operation::Query && is_wanted(&call.request))
    {
        let Some(key) = design.table.key_of(read.index_name()) else { continue };
        let is_text = |name: &&Text| {
            design.table.definition_of(name).is_some_and(|it| it.attribute_type.is("S"))
        };
        let Some(attribute) = key.sort().find_map(Fact::value).filter(is_text) else { continue };
        let query = &call.request;
        for (_, write, call) in
            calls().filter(|(_, it, _)| it.operation.is_write() && !it.entities.is_empty())
        {
            let request = &call.request;
            let shares_collection = key.partition().filter_map(Fact::value).all(|name| {
                query.value_of(name).is_some_and(|asked| {
                    request
                        .stored_in(name)
                        .iter()
                        .any(|it| it.data.spelt().outline() == asked.spelt().outline())
                })
            });
            if shares_collection && let Some(given) = request.stored_in(attribute).first() {
                pairs.push(Pair {
                    pattern,
                    read,
                    query,
                    write,
                    request,
                    attribute,
                    value: given.data,
                });
            }
        }
    }
    pairs
}

impl Pair<'_> {
    pub fn witness(&self, trial: Trial) -> KeyRange {
        KeyRange {
            write: self.write.id(),
            read: self.read.id(),
            attribute: self.attribute.clone(),
            trial,
        }
    }
}

/// Where a text that a read gives ends in an unknown value: that value, the one that a written key
/// has in its place, and what follows it there.
pub(super) fn align<'s>(
    asked: &'s Spelling,
    written: &'s Spelling,
) -> Option<(&'s Unknown, &'s Unknown, &'s str)> {
    let (asked, written) = (asked.pieces(), written.pieces());
    let agrees = asked.iter().zip(written).all(|pair| match pair {
        (Piece::Literal(a), Piece::Literal(b)) => a == b,
        (a, b) => matches!((a, b), (Piece::Hole(_), Piece::Hole(_))),
    });
    let (Piece::Hole(last), Piece::Hole(own)) = (asked.last()?, written.get(asked.len() - 1)?)
    else {
        return None;
    };
    let next = if let Some(Piece::Literal(text)) = written.get(asked.len()) { text } else { "" };
    agrees.then_some((last, own, next))
}

/// A request with one of its values spelt otherwise.
pub(super) fn respelt(request: &Request, value: &Data, spelling: &Spelling) -> Arc<Request> {
    Arc::new(
        request.with_values(&|it| (it == value).then(|| DataKind::Text(spelling.clone()).into())),
    )
}
