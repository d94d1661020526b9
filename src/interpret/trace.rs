//! What a run did: each library call, the tests that led to it, and what became of its result.

use std::sync::Arc;

use super::{Data, Selector};
use crate::source::{Span, Text};

#[derive(Debug, Default)]
pub struct Trace {
    /// In the order in which they were made.
    pub events: Vec<Event>,
    pub needs: Vec<Need>,
}

/// A member of an input without which the code throws.
#[derive(Debug, PartialEq)]
pub struct Need {
    pub member: Text,
    pub span: Span,
    /// The kinds of input, as a library names them, for which the code comes there without it.
    pub cases: Vec<&'static str>,
}

/// A call that a library recorded.
#[derive(Debug)]
pub struct Event {
    pub operation: Text,
    /// What the library says of itself, to whoever reads the event.
    pub tags: &'static [&'static str],
    /// Which of the entry's roots made it. Events of different roots are not in one run.
    pub root: usize,
    /// The call in the function that built the argument.
    pub span: Span,
    /// That function's name, or that of the nearest one around it that has a name.
    pub function: Text,
    /// The calls that lead to `span`, innermost first.
    pub callers: Vec<Span>,
    /// The library call itself, which may be in a wrapper that the argument was handed to.
    pub made_at: Span,
    pub variants: Vec<Variant>,
    pub guards: Vec<Guard>,
    /// The settings that decided whether it happened.
    pub tested_settings: Vec<Text>,
    /// The last few events that a run may have made before this one.
    pub precedents: Vec<Precedent>,
    /// In the order in which they first happened.
    pub uses: Vec<Use>,
}

/// The argument as one set of answers makes it. Together, an event's variants cover all of its runs.
#[derive(Debug)]
pub struct Variant {
    pub argument: Data,
    /// The tests that the argument depends on, by a number that holds within the event.
    pub answers: Arc<[(usize, bool)]>,
    /// Whether some input leads to those answers, as far as every test on the way is understood.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Precedent {
    pub event: usize,
    /// Whether every run that makes the later event has made this one.
    pub is_needed: bool,
    /// Whether every run that makes this one goes on to the later.
    pub is_enough: bool,
}

/// A part of an event's result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub event: usize,
    pub path: Vec<Selector>,
}

/// A part of an earlier result that decided whether an event happened.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub source: Source,
    /// Whether it had to be there and not empty, or had to be missing or empty. `None` for any other test.
    pub is_present: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct Use {
    pub path: Vec<Selector>,
    pub kind: UseKind,
    /// Where a member was read.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UseKind {
    /// It was taken from what holds it. Where it is required, its absence is an exception.
    Read { is_required: bool },
    /// The code asked whether it is there.
    Probed,
    /// The code stored it, or took it away.
    Written,
    /// It decided a test after which the code did more than log.
    Decides,
    /// It went into a total.
    Summed,
    /// It decided whether a loop goes on.
    EndsLoop,
    /// It, or something worked out from it, went into the argument of an event.
    Sent,
    /// It, or something worked out from it, went to code that is not read.
    Escaped,
    /// It went to code that is not read, which may have changed it.
    Exposed,
}

impl Source {
    /// The first member that it is in.
    pub fn top(&self) -> Option<&str> {
        top(&self.path)
    }
}

impl Use {
    /// The first member that it is in.
    pub fn top(&self) -> Option<&str> {
        top(&self.path)
    }

    /// Whether it may be handled by code that was not seen.
    pub fn is_handed_on(&self) -> bool {
        matches!(self.kind, UseKind::Escaped | UseKind::Exposed)
    }
}

fn top(path: &[Selector]) -> Option<&str> {
    path.iter()
        .find_map(|it| if let Selector::Member(name) = it { Some(name.as_str()) } else { None })
}
