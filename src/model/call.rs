//! A step that was found in application code, with the traces that rules ask about it.

use std::sync::Arc;

use super::{Api, Executor, Request};
use crate::interpret::{Event, Selector, Trace, Use, UseKind};
use crate::source::{Span, Text, directory_of};

/// What a client says of an event.
pub mod tag {
    /// The client follows the pages, or sends again what a batch left undone.
    pub const REPEATS: &str = "repeats";
    /// The client writes the expressions itself, and gives items back under names of its own.
    pub const MAPPED: &str = "mapped";
    /// The client takes plain values, and not ones such as `{"S": "text"}`.
    pub const PLAIN_VALUES: &str = "plain values";
    /// It looks like a request, but is made on something that is not known to be a client or a model.
    pub const SUSPECTED: &str = "suspected";
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub api: Api,
    pub certainty: Certainty,
    /// True if a declared step, or this call's own pattern, already gives its load, so that it is
    /// not counted twice.
    pub is_described: bool,
    /// The declared pattern that makes the same request.
    pub declared_as: Option<Text>,
    /// Whether a fix has given it the loop that pages or retries.
    pub repeats: bool,
    /// What else a fix has changed in it.
    pub remedies: Vec<Remedy>,
    pub request: Arc<Request>,
    /// Each time that a run makes this request. There is at least one.
    pub occurrences: Arc<[Occurrence]>,
    /// Each time that a run makes any request at the same place.
    pub peers: Peers,
}

/// The occurrences of all requests at one place. Two lists are equal if they have the same events,
/// since rules ask them only what the code does with the results.
#[derive(Clone, Debug, Default)]
pub struct Peers(pub Arc<[Occurrence]>);

impl Peers {
    pub fn iter(&self) -> impl Iterator<Item = &Occurrence> {
        self.0.iter()
    }
}

impl PartialEq for Peers {
    fn eq(&self, other: &Self) -> bool {
        let event = |it: &Occurrence| (Arc::as_ptr(&it.trace), it.at, it.request.variant);
        self.iter().map(event).eq(other.iter().map(event))
    }
}

/// A change to a call that its witness knows how to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// A write checks that what was read still holds.
    Guard,
    /// A read gets the item from the table, consistently.
    ReadConsistently,
    /// A Scan becomes a Query.
    Query,
    /// Its values, size and parameters become ones that are accepted.
    Conform,
}

/// How well it is known which table a call is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Certainty {
    /// The table is only the one that fits best.
    Guess,
    /// It is one of this many, each of which is given the call.
    OneOf(usize),
    Firm,
}

/// When a call sends a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Only after a test that is not understood, and so perhaps never.
    Unknown,
    /// For inputs that pass several tests at once, which no caller may ever give.
    OnSeveralTests,
    OnOneTest,
    Always,
}

/// One request of one event.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub trace: Arc<Trace>,
    /// The event's position in the trace.
    pub at: usize,
    /// For each event of the trace, the requests of all its variants.
    pub requests: Arc<[Vec<Arc<Request>>]>,
    pub request: Arc<Request>,
    /// Whether the run began at a handler, whose inputs may be anything.
    pub is_from_handler: bool,
    /// The functions that have that handler.
    pub executors: Arc<[Executor]>,
}

/// A file's name and a function's. A file with a name that any may have goes by its directory.
pub fn pattern_name(span: &Span, function: &str) -> Text {
    const COMMON: [&str; 5] = ["index", "main", "app", "__init__", "lambda_function"];
    let path = span.path();
    let stem = path.file_stem().filter(|it| COMMON.iter().all(|common| it != common));
    let directory = directory_of(path).file_name().filter(|it| *it != "src");
    let file = stem.or(directory).or(path.file_stem()).unwrap_or_default().to_string_lossy();
    format!("{file}.{function}").into()
}

impl Call {
    /// The calls that lead to it, innermost first.
    pub fn callers(&self) -> &[Span] {
        self.occurrences.first().map_or(&[], |it| &it.event().callers)
    }

    pub fn is_guess(&self) -> bool {
        self.certainty != Certainty::Firm
    }
}

/// A trace is made again whenever its code changes, so its address identifies it.
impl PartialEq for Occurrence {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.trace, &other.trace)
            && self.at == other.at
            && (Arc::ptr_eq(&self.request, &other.request) || self.request == other.request)
            && (Arc::ptr_eq(&self.executors, &other.executors) || self.executors == other.executors)
    }
}

impl Occurrence {
    /// How sure it is that some run sends a faulty request. `has_fault` is given the position of a
    /// variant of the event.
    pub fn reach(&self, has_fault: impl Fn(usize) -> bool) -> Reach {
        let variants = &self.event().variants;
        let is_certain = variants.get(self.request.variant).is_some_and(|it| it.is_certain);
        let is_enough = |answer| {
            variants.iter().enumerate().all(|(at, it)| {
                has_fault(at) || it.answers.iter().any(|(test, holds)| (*test, !holds) == answer)
            })
        };
        let mut answers = variants
            .get(self.request.variant)
            .into_iter()
            .flat_map(|it| it.answers.iter().copied());
        match () {
            () if (0..variants.len()).all(&has_fault) => Reach::Always,
            () if !is_certain => Reach::Unknown,
            () if answers.any(is_enough) => Reach::OnOneTest,
            () => Reach::OnSeveralTests,
        }
    }

    /// The same for all occurrences of one trace under one set of settings.
    pub fn run_id(&self) -> usize {
        Arc::as_ptr(&self.requests).addr()
    }

    pub fn event(&self) -> &Event {
        &self.trace.events[self.at]
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.event().tags.contains(&tag)
    }

    /// The members of its batch or transaction, itself among them.
    pub fn members(&self) -> impl Iterator<Item = &Arc<Request>> {
        self.requests[self.at].iter().filter(|it| it.variant == self.request.variant)
    }

    /// Whether the code does more with one of some members of the response than look at it or log it,
    /// or hands all of the response to code that may.
    pub fn acts_on(&self, members: &[&str]) -> bool {
        self.event().uses.iter().any(|it| match it.top() {
            // Version 2 of the JavaScript SDK pages through `$response`.
            Some(top) if top == "$response" || members.contains(&top) => {
                !matches!(it.kind, UseKind::Read { .. } | UseKind::Probed)
            }
            Some(_) => false,
            None => it.is_handed_on(),
        })
    }

    /// The uses of the items that come back, each with its path from the item. `None` is all items.
    pub fn item_uses(&self) -> impl Iterator<Item = (Option<&[Selector]>, &Use)> {
        self.event().uses.iter().filter_map(|it| match it.path.as_slice() {
            [] => Some((None, it)),
            [Selector::Member(top), rest @ ..] if top == "Item" => Some((Some(rest), it)),
            [Selector::Member(top)] if top == "Items" => Some((None, it)),
            [Selector::Member(top), Selector::Any | Selector::Position(_), rest @ ..]
                if top == "Items" =>
            {
                Some((Some(rest), it))
            }
            _ => None,
        })
    }

    /// Whether whole items go where any of their attributes may be used.
    pub fn items_escape(&self) -> bool {
        self.has_tag(tag::MAPPED)
            || self.item_uses().any(|(path, it)| match path {
                None | Some([]) => it.is_handed_on() || it.kind == UseKind::Sent,
                Some([first, ..]) => *first == Selector::Any,
            })
    }

    /// The attributes that the code takes from the items as they came back. One that it stores
    /// itself, or asks about first, is left out.
    pub fn attributes_read(&self) -> Vec<(&Text, &Use)> {
        let (mut read, mut supplied) = (Vec::new(), Vec::new());
        for (path, it) in self.item_uses().filter(|_| !self.has_tag(tag::MAPPED)) {
            match (path, it.kind) {
                (Some([Selector::Member(name)]), UseKind::Read { .. }) => read.push((name, it)),
                (Some([Selector::Member(name)]), UseKind::Probed | UseKind::Written) => {
                    supplied.push(name)
                }
                // From here on the items may have more than the table gave them.
                (None | Some([]), UseKind::Exposed) | (Some([Selector::Any]), UseKind::Written) => {
                    break;
                }
                _ => {}
            }
        }
        read.retain(|(name, _)| !supplied.contains(name));
        read
    }
}
