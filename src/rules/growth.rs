//! What names and code suggest of how many items a Query may come to cover.

use super::names;
use crate::interpret::{Data, Meaning, Unknown};
use crate::model::{Design, Entity, Fact, Request};
use crate::source::{Piece, Text};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// The parts of one thing, such as the lines of an order.
    Parts,
    /// What belongs to one user, tenant or device.
    Belongings,
    /// All items of a kind, or a log.
    Endless,
}

/// Whether each run has a value that none had before: the time, or a new id.
pub(super) fn is_new_each_time(it: &Unknown) -> bool {
    matches!(
        it.facts.meaning,
        Meaning::Instant { .. } | Meaning::Clock { .. } | Meaning::RandomId | Meaning::RisingId
    )
}

/// Whether some of the words in a value's text, or the names of its unknown parts, pass a test.
fn mentions(value: &Data, test: fn(&str) -> bool) -> bool {
    value.spelt().pieces().iter().any(|piece| match piece {
        Piece::Literal(text) => test(text),
        Piece::Hole(it) => it.names.first().is_some_and(|it| test(it)),
    })
}

/// `entities` are those that it is known to meet.
pub(super) fn of_query(design: &Design, query: &Request, entities: &[&Entity]) -> Extent {
    let has_few_values = |it: &Unknown| {
        it.setting.is_some()
            || !it.facts.values.is_empty()
            || matches!(it.facts.meaning, Meaning::Day { .. })
            || it.names.first().is_some_and(|it| names::suggests_few_values(it))
    };
    let asked = || query.key.iter().chain(&query.prefix);
    let is_whole_kind = asked().all(|(name, value)| {
        names::suggests_few_values(name) || value.unknowns().into_iter().all(has_few_values)
    });
    let key = design.table.key_of(query.index_name());
    let sort = key.into_iter().flat_map(|it| it.sort()).filter_map(Fact::value);
    let open: Vec<_> =
        sort.chain(&query.ranged).filter(|it| query.value_of(it).is_none()).collect();
    let is_log = open.iter().any(|it| names::suggests_time(it) || names::suggests_day(it))
        || entities.iter().any(|entity| {
            entity
                .fields_of(open.iter().copied())
                .iter()
                .any(|it| it.rising || names::suggests_time(&it.name))
        });
    let is_owned = |(name, value): &(Text, Data)| {
        names::suggests_owner(name) || mentions(value, names::suggests_owner)
    };
    match () {
        () if is_whole_kind || is_log => Extent::Endless,
        () if asked().any(is_owned) => Extent::Belongings,
        () => Extent::Parts,
    }
}
