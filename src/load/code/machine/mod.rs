//! Runs code without its inputs. What depends on them is a hole, and where a branch depends on them
//! both sides are run. Every function is run anew for each caller, within a budget.

mod access;
mod answers;
mod branches;
mod calls;
mod expressions;
mod globals;
pub(super) mod heap;
mod imports;
mod methods;
mod statements;
mod sweep;
pub(super) mod value;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::access::TYPE_CODES;
use self::heap::{Heap, Id, Kind, Object};
use self::value::{Choice, Closure, Hole, Site, Value};
use super::found::Found;
use super::program::Program;
use super::script::Script;
use super::syntax::Extent;
use super::wiring::Environment;
use crate::source::{Span, Text};

/// The steps for one function that nothing known calls, with all that it calls.
const ROOT_STEPS: usize = 200_000;
/// The steps for one call into a script that leads to no request.
const HELPER_STEPS: usize = 2_000;
/// The steps for all that one machine runs.
const TOTAL_STEPS: usize = 5_000_000;

pub(super) struct Machine<'a> {
    program: &'a Program<'a>,
    environment: &'a Environment,
    pub heap: Heap,
    /// The outermost scope of each script that has been loaded.
    modules: FxHashMap<usize, Id>,
    frame: Frame,
    callers: Vec<Frame>,
    /// The answers that lead to where the machine is.
    assumed: Vec<(Choice, bool)>,
    last_choice: Choice,
    steps: usize,
    /// The step at which the current function, and the one that the run began with, must stop.
    limit: usize,
    root_limit: usize,
    /// Every function that was defined in a script that leads to a request.
    closures: Vec<Rc<Closure>>,
    /// A function in which no test is taken as decided.
    doubted: Option<Site>,
    /// How many commands are being sent, one inside another, because they were handed on.
    pub open_releases: usize,
    pub outcome: Outcome,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub calls: Vec<Found>,
    /// The functions that were run to their end.
    pub entered: FxHashSet<Site>,
    /// The functions in which a branch was passed over.
    pub partly_run: FxHashSet<Site>,
    /// Where a run began that used up its budget.
    pub cut_short: Vec<Span>,
    pub loaded: Vec<usize>,
}

#[derive(Default)]
struct Frame {
    /// `None` at the top of a script.
    closure: Option<Rc<Closure>>,
    script: usize,
    scope: Id,
    /// The first object that was made for this call.
    floor: Id,
    called_from: Option<Site>,
    returns: Vec<Value>,
    yields: Option<Id>,
    /// For each open loop, the choices on which it ends.
    loops: Vec<Vec<Choice>>,
    open_tries: usize,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    Next,
    Continue,
    Break,
    Return,
    Throw,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, environment: &'a Environment) -> Self {
        Self {
            program,
            environment,
            heap: Heap::default(),
            modules: FxHashMap::default(),
            frame: Frame::default(),
            callers: Vec::new(),
            assumed: Vec::new(),
            last_choice: 0,
            steps: 0,
            limit: ROOT_STEPS,
            root_limit: ROOT_STEPS,
            closures: Vec::new(),
            doubted: None,
            open_releases: 0,
            outcome: Outcome::default(),
        }
    }

    pub fn finish(mut self) -> Outcome {
        self.outcome.loaded = self.modules.into_keys().collect();
        self.outcome
    }

    fn script(&self) -> &'a Script {
        self.program.script(self.frame.script)
    }

    pub fn is_at_top(&self) -> bool {
        self.frame.closure.is_none()
    }

    fn site(&self, at: Extent) -> Site {
        Site { script: self.frame.script, at }
    }

    pub fn locate(&self, site: Site) -> Span {
        self.program.script(site.script).locate(site.at)
    }

    /// The named functions that are running, innermost first, each with the place that called it.
    pub fn stack(&self) -> impl Iterator<Item = (&Text, Option<Site>)> {
        let frames = std::iter::once(&self.frame).chain(self.callers.iter().rev());
        frames.map_while(|frame| Some((&frame.closure.as_ref()?.function.name, frame.called_from)))
    }

    /// Whether a function that is running has a word in it, outside its comments.
    pub fn is_near(&self, word: &str) -> bool {
        let closures =
            std::iter::once(&self.frame).chain(&self.callers).filter_map(|it| it.closure.as_ref());
        closures.into_iter().any(|it| {
            let Extent { start, end } = it.function.at;
            self.program.script(it.script).text().get(start as usize..end as usize).is_some_and(
                |text| {
                    text.lines().any(|line| {
                        line.split_once(word).is_some_and(|(before, _)| {
                            !before.contains(['#', '*']) && !before.contains("//")
                        })
                    })
                },
            )
        })
    }

    /// Counts work, and tells whether there is room for it.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        self.steps <= self.limit
    }

    /// Uses up what is left of the budget.
    pub fn stop(&mut self) {
        self.steps += TOTAL_STEPS;
    }

    fn new_choice(&mut self) -> Choice {
        self.last_choice += 1;
        self.last_choice
    }

    pub fn hole(&mut self, name: &str) -> Hole {
        Hole { id: self.new_choice(), name: name.into(), ..Hole::default() }
    }

    pub fn unknown(&mut self) -> Value {
        self.hole("").into()
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Value>) -> Value {
        let mut list = Object::of(Kind::List);
        items.into_iter().for_each(|it| list.push(it));
        Value::Object(self.heap.add(list))
    }

    /// An object with those of some entries that are there.
    pub fn object<'k>(&mut self, entries: impl IntoIterator<Item = (&'k str, Value)>) -> Value {
        let present = entries.into_iter().filter(|(_, value)| !matches!(value, Value::Absent));
        Value::Object(self.heap.add(Object {
            entries: present.map(|(name, value)| (name.into(), value)).collect(),
            ..Object::default()
        }))
    }
}

impl Closure {
    fn site(&self) -> Site {
        Site { script: self.script, at: self.function.at }
    }
}
