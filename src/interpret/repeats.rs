//! Tells when running something again would show nothing new.

use rustc_hash::FxHashMap;

use super::heap::ObjectId;
use super::shape::Shape;
use super::value::Closure;
use super::{Arguments, Interpreter, Site, Value};

/// Shapes are taken of a function's arguments once it has had this many steps.
const COSTLY_STEPS: usize = 2_000;
/// The steps that a function gets for what it has done before.
const SHARE_OF_STEPS: usize = 4_000;
/// A function that takes this many steps a run is no mere wrapper of a request that it is given, so
/// only the surface of its arguments counts.
const HEAVY_STEPS: usize = 5_000;
/// Two runs show what the first one changed.
const MOST_RUNS: usize = 2;

#[derive(Default)]
pub(super) struct Repeats {
    by_function: FxHashMap<Site, Runs>,
    /// By the hash of a function and the shape of its arguments.
    by_shape: FxHashMap<u64, Runs>,
    /// How often outside code has been taken to call each closure in each root.
    callbacks: FxHashMap<(usize, Site, ObjectId, Option<ObjectId>), usize>,
}

#[derive(Clone, Copy, Default)]
struct Runs {
    count: usize,
    steps: usize,
    /// The last root that ran it, and the steps of those runs.
    in_root: (usize, usize),
    /// Whether any did more than give a value.
    has_effects: bool,
    /// Whether any gave something that an unknown value could not stand for.
    is_needed: bool,
    /// Whether any changed its object or the variables around it.
    has_changed_state: bool,
}

/// What one run of a function did.
pub(super) struct Run {
    pub steps: usize,
    pub has_effects: bool,
    pub is_needed: bool,
    pub has_changed_state: bool,
}

pub(super) enum Plan {
    /// It has only ever given values, and has had its share of steps.
    Idle,
    /// It has made its requests for arguments of this shape, and has had its share of steps.
    Seen,
    /// With the key under which to count the run.
    Run(Option<u64>),
}

impl Runs {
    fn add(&mut self, run: &Run, root: usize) {
        let earlier = if self.in_root.0 == root { self.in_root.1 } else { 0 };
        self.in_root = (root, earlier + run.steps);
        (self.count, self.steps) = (self.count + 1, self.steps + run.steps);
        self.has_effects |= run.has_effects;
        self.is_needed |= run.is_needed;
        self.has_changed_state |= run.has_changed_state;
    }
}

impl Interpreter<'_> {
    pub(super) fn plan_call(&self, closure: &Closure, arguments: &Arguments) -> Plan {
        let runs = self.repeats.by_function.get(&closure.site()).copied().unwrap_or_default();
        if runs.steps < COSTLY_STEPS {
            return Plan::Run(None);
        }
        let (root, steps) = runs.in_root;
        if !runs.has_effects
            && root == self.recorder.root
            && steps > SHARE_OF_STEPS
            && !self.carries_code(arguments.values())
        {
            return Plan::Idle;
        }
        if self.world.libraries.iter().any(|it| it.minds_instances()) {
            return Plan::Run(None);
        }
        let is_heavy = runs.steps > runs.count * HEAVY_STEPS;
        let mut shape = Shape::new(self, is_heavy);
        shape.add_closure(closure);
        let key = shape.finish(arguments.values().chain(&closure.receiver));
        let alike = key.and_then(|it| self.repeats.by_shape.get(&it)).copied().unwrap_or_default();
        let is_needed = alike.is_needed || (alike.has_changed_state && !is_heavy);
        if alike.count >= MOST_RUNS && alike.steps > SHARE_OF_STEPS && !is_needed {
            return Plan::Seen;
        }
        Plan::Run(key)
    }

    pub(super) fn note_run(&mut self, function: Site, key: Option<u64>, run: &Run) {
        let root = self.recorder.root;
        self.repeats.by_function.entry(function).or_default().add(run, root);
        key.into_iter().for_each(|it| self.repeats.by_shape.entry(it).or_default().add(run, root));
    }

    /// Counts a call by outside code, and tells whether it is one of the first few.
    pub(super) fn is_new_callback(&mut self, closure: &Closure) -> bool {
        let receiver = if let Some(Value::Object(id)) = closure.receiver { Some(id) } else { None };
        let key = (self.recorder.root, closure.site(), closure.scope, receiver);
        let count = self.repeats.callbacks.entry(key).or_default();
        *count += 1;
        *count <= MOST_RUNS
    }
}
