//! Runs code without its inputs, and gives a [`Trace`] of the library calls that it makes.
//!
//! What depends on an input is a [`Hole`]. Both sides of an open test are run, each under its own
//! *path*: the condition on which it is reached. Whatever is stored on a path holds only there, so
//! two tests of the same thing stay in step. `docs/architecture.md` says where it gives up.

mod builtins;
mod calls;
mod classes;
mod collections;
mod data;
mod entry;
mod expressions;
mod heap;
mod hole;
mod lazy;
mod library;
mod logic;
mod loops;
mod members;
mod modules;
mod needs;
mod operators;
mod outside;
mod path;
mod questions;
mod record;
mod repeats;
mod shape;
mod shared;
mod snapshot;
mod statements;
mod trace;
mod typed;
mod value;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::data::{Data, DataElement, DataKind, DataMap, Unknown};
pub use self::entry::{Entry, Outcome, Roots, run};
pub use self::heap::{Count, Element};
use self::heap::{Heap, ObjectId};
pub use self::hole::{Facts, Hole, Kind, Meaning, Selector};
pub use self::library::{Arguments, Library, Native, UNKNOWN_METHOD};
pub use self::logic::Condition;
use self::logic::Logic;
use self::questions::Questions;
use self::record::Recorder;
pub use self::record::{Place, Recording};
use self::repeats::Repeats;
use self::shared::Shared;
pub use self::snapshot::Detail;
pub use self::trace::{Event, Guard, Need, Precedent, Source, Trace, Use, UseKind, Variant};
pub use self::typed::{Property, Renaming};
use self::value::Closure;
pub use self::value::{Site, Value};
use crate::source::Text;
use crate::syntax::{Extent, Language, Module, ModuleId, Program};

/// Ends the name of a setting of which the code spells only the start.
pub const ANY_ENDING: char = '*';

/// All that a run is given.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub program: &'a Program<'a>,
    pub libraries: &'a [&'a dyn Library],
    /// For each module, whether it or anything that it imports may call a library.
    pub relevant: &'a [bool],
    /// Calls of which the outcome says whether they were reached.
    pub watched: &'a FxHashSet<Site>,
}

pub struct Interpreter<'a> {
    world: World<'a>,
    heap: Heap,
    logic: Logic,
    questions: Questions,
    recorder: Recorder,
    /// The condition on which the code being run is reached.
    path: Condition,
    /// The paths that have thrown since the innermost `try` began.
    thrown: Condition,
    frame: Frame,
    callers: Vec<Frame>,
    /// The outermost scope of each module that has been loaded.
    modules: FxHashMap<ModuleId, ObjectId>,
    /// The modules being loaded, innermost last.
    loading: Vec<ModuleId>,
    open_imports: usize,
    /// How deeply calls of `forwarded` are nested.
    forwardings: usize,
    /// The roots are `Roots::Briefly`.
    is_brief: bool,
    /// The answers of `imports_nearby`.
    nearby_imports: FxHashMap<(ModuleId, &'static str), bool>,
    /// The functions that the entry's own code has made, to be run if nothing calls them.
    closures: Vec<Rc<Closure>>,
    entry: ModuleId,
    /// A function in which no test is taken as settled. While there is one, no variant is certain.
    doubted: Option<Site>,
    budget: Budget,
    repeats: Repeats,
    /// Counts what the code has done that lasts, to tell whether a branch did anything.
    effects: usize,
    outside_calls: usize,
    last_id: u64,
    outcome: Outcome,
    /// For each class that was asked about, the instance that stands for any, if it has one.
    services: FxHashMap<ObjectId, Option<ObjectId>>,
    /// For a class and a method's name, whether another class may override that.
    overridden: FxHashMap<(ObjectId, Text), bool>,
}

/// Steps of work: those taken, and those at which the current function and its root must stop.
#[derive(Clone, Copy, Default)]
struct Budget {
    spent: usize,
    limit: usize,
    root_limit: usize,
    /// Those that had been taken when the last statement began or ended.
    before_statement: usize,
    /// In the top level of a whole program, those that had been taken when it last ran a new function.
    last_advance: Option<usize>,
}

#[derive(Default)]
struct Frame {
    /// `None` at the top of a module.
    closure: Option<Rc<Closure>>,
    module: ModuleId,
    scope: ObjectId,
    /// The first object that was made for this call.
    floor: ObjectId,
    called_from: Option<Site>,
    returns: Vec<(Condition, Value)>,
    yields: Vec<Element>,
    /// The loops and labelled blocks that are open, innermost last.
    exits: Vec<Exit>,
    open_tries: usize,
    /// In a loop, the steps that had been taken when the outermost began or last made a request,
    /// and those of the functions called since.
    idle_from: Option<usize>,
}

struct Exit {
    /// `None` for a loop.
    label: Option<Text>,
    broken: Condition,
    continued: Condition,
}

impl<'a> Interpreter<'a> {
    fn new(world: World<'a>, entry: ModuleId) -> Self {
        Self {
            world,
            heap: Heap::default(),
            logic: Logic::default(),
            questions: Questions::default(),
            recorder: Recorder::default(),
            path: Condition::TRUE,
            thrown: Condition::FALSE,
            frame: Frame { module: entry, ..Frame::default() },
            callers: Vec::new(),
            modules: FxHashMap::default(),
            loading: Vec::new(),
            open_imports: 0,
            forwardings: 0,
            is_brief: false,
            nearby_imports: FxHashMap::default(),
            closures: Vec::new(),
            entry,
            doubted: None,
            budget: Budget::default(),
            repeats: Repeats::default(),
            effects: 0,
            outside_calls: 0,
            last_id: 0,
            outcome: Outcome::default(),
            services: FxHashMap::default(),
            overridden: FxHashMap::default(),
        }
    }

    /// The module whose code is being run.
    pub fn module(&self) -> &'a Module {
        self.world.program.module(self.frame.module)
    }

    fn is_python(&self) -> bool {
        self.module().language == Language::Python
    }

    fn is_typed(&self) -> bool {
        self.module().language.is_typed()
    }

    fn is_go(&self) -> bool {
        self.module().language == Language::Go
    }

    pub fn is_in_function(&self) -> bool {
        self.frame.closure.is_some()
    }

    fn is_relevant(&self, module: ModuleId) -> bool {
        self.world.relevant[module.index()]
    }

    /// The current language's built-ins come first.
    fn libraries(&self) -> impl Iterator<Item = &'a dyn Library> + use<'a> {
        builtins::of(self.module().language).iter().chain(self.world.libraries).copied()
    }

    fn site(&self, at: Extent) -> Site {
        Site { module: self.frame.module, at }
    }

    /// Counts work, and tells whether there is room for it.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.budget.spent += steps + self.logic.take_work();
        self.budget.spent <= self.budget.limit
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Runs something in another frame, and gives that frame back.
    fn within<T>(&mut self, frame: Frame, act: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        let result = act(self);
        (result, std::mem::replace(&mut self.frame, self.callers.pop().unwrap_or_default()))
    }

    /// Innermost first.
    fn frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::once(&self.frame).chain(self.callers.iter().rev())
    }
}
