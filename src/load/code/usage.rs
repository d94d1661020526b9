//! What the code does with a call's answer. A call is given the benefit of all runs through its
//! place, since one caller that pages or retries shows that the code provides for it.

use std::ffi::OsStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Placed;
use super::found::Found;
use crate::model::{Definition, Operation, Paging, Table};
use crate::source::{Located, Text};

pub(super) type Place<'a> = (&'a OsStr, u32, u32);

pub(super) struct Usage<'a> {
    runs: FxHashMap<Place<'a>, Handling>,
    /// Where an attribute is taken from an item that may have it.
    satisfied: FxHashSet<(Place<'a>, &'a Text)>,
}

#[derive(Clone, Copy, Default)]
struct Handling {
    minds_pages: bool,
    retries: bool,
}

fn lacks(table: &Table, index: Option<&Text>, attribute: &str) -> bool {
    index.and_then(|name| table.index(name)).is_some_and(|it| table.leaves_out(it, attribute))
}

impl<'a> Usage<'a> {
    pub fn new(placed: &[Placed<'a>], definitions: &[&Definition]) -> Self {
        let mut usage = Self { runs: FxHashMap::default(), satisfied: FxHashSet::default() };
        let mut seen = FxHashSet::default();
        for call in placed.iter().filter(|it| seen.insert(it.run.as_ptr())).flat_map(|it| it.run) {
            let handling = usage.runs.entry(call.span.order()).or_default();
            handling.minds_pages |= call.follows_pages || call.marker.is_some();
            handling.retries |= call.retries;
        }
        for it in placed {
            let may_have = |name: &Text| {
                it.home.is_none_or(|home| {
                    !lacks(&definitions[home.definition].table, it.request.index_name(), name)
                })
            };
            usage.satisfied.extend(
                it.call()
                    .uses
                    .iter()
                    .filter(|used| may_have(&used.attribute))
                    .map(|used| (used.span.order(), &used.attribute)),
            );
        }
        usage
    }

    fn handling(&self, call: &Found) -> Handling {
        self.runs.get(&call.span.order()).copied().unwrap_or_default()
    }

    pub fn drops_unprocessed(&self, call: &Found) -> bool {
        call.api.is_batch() && !self.handling(call).retries
    }

    pub fn paging(&self, placed: &Placed<'_>, table: &Table) -> Paging {
        let (call, request) = (placed.call(), placed.request);
        let key = table.key_of(request.index_name().map(Text::as_str));
        // An index with no sort key gathers any number of items under one value.
        let is_full_key = request.operation() == Some(Operation::Query)
            && key.is_some_and(|key| {
                key.names().all(|it| request.shape_of(it).is_some())
                    && (request.index.is_none() || key.sort().next().is_some())
            });
        let wants_first = !call.uses_many && !request.has_filter;
        if !call.api.has_pages() || is_full_key {
            Paging::Sound
        } else if call.is_stuck {
            Paging::Stuck
        } else if request.has_limit
            || request.may_resume
            || wants_first
            || self.handling(call).minds_pages
        {
            Paging::Sound
        } else {
            Paging::FirstPage
        }
    }

    /// Code that serves whole items too may well do without an attribute, unless that is an exception.
    pub fn uses(&self, placed: &Placed<'a>, table: &Table) -> Vec<Located<Text>> {
        let (call, index) = (placed.call(), placed.request.index_name());
        let own = call
            .uses
            .iter()
            .filter(|it| !call.has_own_names && !call.supplied.contains(&it.attribute));
        let needed = own.filter(|it| {
            !lacks(table, index, &it.attribute)
                || (it.must_exist && placed.request.is_exact)
                || !self.satisfied.contains(&(it.span.order(), &it.attribute))
        });
        needed.map(|it| Located::new(it.attribute.clone(), &it.span)).collect()
    }
}
