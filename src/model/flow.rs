//! How one request of a run follows from an earlier one.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Call, Design, Expressions, Occurrence, Operation, Pattern, Request, Step, Table};
use crate::interpret::{Data, DataKind, Selector, Source, UseKind};
use crate::source::{Piece, Text};

/// A put that copies this many attributes of what was read is taken to rewrite the whole item.
const COPIES_OF_A_REWRITE: usize = 3;

/// One occurrence of a call, with its place in the design.
#[derive(Clone, Copy)]
pub struct Sent<'a> {
    pub pattern: &'a Pattern,
    pub step: &'a Step,
    pub call: &'a Call,
    pub occurrence: &'a Occurrence,
}

/// What a part of a read's answer is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found<'a> {
    Item,
    Attribute(&'a Text),
}

impl<'a> Found<'a> {
    pub fn at(path: &'a [Selector]) -> Option<Self> {
        let inside = match path {
            [Selector::Member(top), rest @ ..] if top == "Item" => rest,
            [Selector::Member(top), Selector::Any | Selector::Position(_), rest @ ..]
                if top == "Items" =>
            {
                rest
            }
            _ => return None,
        };
        Some(match inside {
            [Selector::Member(name), ..] => Self::Attribute(name),
            _ => Self::Item,
        })
    }

    pub fn attribute(self) -> Option<&'a Text> {
        if let Self::Attribute(name) = self { Some(name) } else { None }
    }
}

/// Whether two values of one run are surely equal.
pub fn is_same_value(a: &Data, b: &Data) -> bool {
    let (a, b) = (a.spelt(), b.spelt());
    a.pieces().len() == b.pieces().len()
        && a.pieces().iter().zip(b.pieces()).all(|pair| match pair {
            (Piece::Literal(a), Piece::Literal(b)) => a == b,
            (Piece::Hole(a), Piece::Hole(b)) => {
                (a.id == b.id && a.id != 0) || (a.setting.is_some() && a.setting == b.setting)
            }
            _ => false,
        })
}

impl Design {
    /// Every request that code sends to the table, once for each time that a run sends it.
    pub fn sent(&self) -> impl Iterator<Item = Sent<'_>> {
        self.calls().filter(|(_, step, _)| step.depends_on.is_none()).flat_map(
            |(pattern, step, call)| {
                call.occurrences.iter().map(move |occurrence| Sent {
                    pattern,
                    step,
                    call,
                    occurrence,
                })
            },
        )
    }

    /// Each request, second, with each earlier one of its run that it uses or closely follows.
    pub fn sequences(&self) -> Vec<(Sent<'_>, Sent<'_>)> {
        let mut by_event = FxHashMap::<_, Vec<_>>::default();
        for it in self.sent() {
            by_event.entry((it.occurrence.run_id(), it.occurrence.at)).or_default().push(it);
        }
        let mut pairs = Vec::new();
        for later in self.sent() {
            let (it, event) = (later.occurrence, later.occurrence.event());
            let sources = it.request.values().flat_map(Data::sources);
            let earlier: IndexSet<_> = sources
                .chain(event.guards.iter().map(|it| &it.source))
                .map(|it| it.event)
                .chain(event.precedents.iter().map(|it| it.event))
                .filter(|at| *at < it.at)
                .collect();
            let earlier =
                earlier.iter().filter_map(|at| by_event.get(&(it.run_id(), *at))).flatten();
            let shares_table = |first: &&Sent<'_>| {
                is_same_value(&first.occurrence.request.table, &it.request.table)
                    || !(first.call.is_guess() || later.call.is_guess())
            };
            pairs.extend(earlier.filter(shares_table).map(|first| (*first, later)));
        }
        pairs
    }
}

impl Occurrence {
    /// The parts of this read's items that a value comes from.
    pub fn found_in<'d>(&self, value: &'d Data) -> impl Iterator<Item = Found<'d>> + use<'d> {
        let at = self.at;
        let own = value.sources().into_iter().filter(move |it| it.event == at);
        own.filter_map(|it| Found::at(&it.path))
    }

    /// The attributes of the table's key. Where the table is not known, a get tells them.
    pub fn key_names<'a>(&'a self, table: &'a Table) -> Vec<&'a Text> {
        let request = &self.request;
        match table.is_stand_in {
            false => table.key.names().collect(),
            true if request.operation() == Some(Operation::Get) && request.is_key_whole => {
                request.key.iter().map(|(name, _)| name).collect()
            }
            true => Vec::new(),
        }
    }

    /// Whether a later request is for an item that this read asked for or returned.
    pub fn shares_item_with(&self, later: &Request, table: &Table) -> bool {
        let is_same = |name: &&Text| match later.value_of(name) {
            Some(value) => {
                self.request.value_of(name).is_some_and(|it| is_same_value(it, value))
                    || (is_copy(value)
                        && self.found_in(value).any(|it| it.attribute() == Some(name)))
            }
            None => self.gives_whole_item_to(later),
        };
        let names = self.key_names(table);
        !names.is_empty() && names.iter().all(is_same)
    }

    pub fn gives_whole_item_to(&self, write: &Request) -> bool {
        let rest = write.key.iter().filter(|(name, _)| name == Request::OTHER_ATTRIBUTES);
        rest.flat_map(|(_, value)| self.found_in(value)).any(|it| it == Found::Item)
    }

    /// For a put of an item that a get returned, that get's position and request.
    pub fn origin_of_item(&self) -> Option<(usize, &Request)> {
        let sources = self.request.value_of(Request::OTHER_ATTRIBUTES)?.sources();
        let at = sources.iter().find(|it| Found::at(&it.path) == Some(Found::Item))?.event;
        let get = self.requests.get(at)?.first()?;
        (get.operation() == Some(Operation::Get)).then_some((at, get))
    }

    /// Whether a put stores again most of an item that this read returned.
    pub fn is_rewritten_by(&self, write: &Request, table: &Table) -> bool {
        write.operation() == Some(Operation::Put)
            && (self.gives_whole_item_to(write)
                || self.returned_by(write, table).len() >= COPIES_OF_A_REWRITE)
    }

    /// The attributes that a write gives a new value, worked out from the one that this read returned.
    pub fn recomputed_by<'w>(&self, write: &'w Request, table: &Table) -> Vec<&'w Text> {
        let is_edited = |name: &Text| {
            self.event().uses.iter().any(|it| {
                it.kind == UseKind::Written && Found::at(&it.path) == Some(Found::Attribute(name))
            })
        };
        let is_new = |(name, value): &&(Text, Data)| {
            let mut own =
                value.alternatives().iter().filter(|it| self.found_in(it).next().is_some());
            own.any(|it| !is_copy(it)) || is_edited(name)
        };
        self.returned_by(write, table).into_iter().filter(is_new).map(|(name, _)| name).collect()
    }

    /// What a write stores, outside the key, under the name that this read found it under.
    fn returned_by<'w>(&self, write: &'w Request, table: &Table) -> Vec<&'w (Text, Data)> {
        let key = self.key_names(table);
        write
            .key
            .iter()
            .chain(&write.assigned)
            .filter(move |(name, value)| {
                !key.contains(&name) && self.found_in(value).any(|it| it.attribute() == Some(name))
            })
            .collect()
    }

    /// Whether a later request is only made if this read finds nothing.
    pub fn must_find_nothing_for(&self, later: &Self) -> bool {
        let is_result = |it: &Source| {
            it.event == self.at
                && matches!(it.top(), Some("Item" | "Items" | "Count"))
                && Found::at(&it.path).is_none_or(|it| it == Found::Item)
        };
        later.event().guards.iter().any(|it| it.is_present == Some(false) && is_result(&it.source))
    }

    /// The attributes of this read's items that decide whether a later request is made.
    pub fn tested_for<'a>(&self, later: &'a Self) -> impl Iterator<Item = &'a Text> + use<'a> {
        let at = self.at;
        let own = later.event().guards.iter().filter(move |it| it.source.event == at);
        own.filter_map(|it| Found::at(&it.source.path)?.attribute())
    }

    /// Whether it, or its transaction, may have a condition that a replay on its table cannot run.
    pub fn has_unknown_condition(&self) -> bool {
        self.members().filter(|it| it.may_have_condition()).any(|it| {
            let is_known = it
                .expressions
                .condition
                .as_ref()
                .is_some_and(|it| it.value.paths().into_iter().all(Expressions::is_named));
            !is_known || it.table != self.request.table
        })
    }
}

/// Whether a value is a part of an answer as it came.
pub fn is_copy(value: &Data) -> bool {
    matches!(&value.kind, DataKind::Unknown(it) if it.is_source)
}
