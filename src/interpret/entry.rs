//! Where runs begin. A *root* is a function that is called with unknown inputs, and an *entry* is
//! a module with some of its roots: the unit that is run, and remembered, by itself.

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{ObjectId, ObjectKind};
use super::value::Closure;
use super::{Condition, Frame, Interpreter, Site, Trace, Value, World, classes};
use crate::source::{Span, Text};
use crate::syntax::{CONSTRUCTOR, FunctionKind, Language, ModuleId};

/// The steps for one root or one module's top level, with all that it calls.
pub(super) const ROOT_STEPS: usize = 300_000;
const BRIEF_STEPS: usize = 30_000;
/// The steps for one entry.
pub(super) const ENTRY_STEPS: usize = 3_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub module: ModuleId,
    pub roots: Roots,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Roots {
    /// The function that the module exports under a name, if any.
    Handler(Option<Text>),
    /// What the module exports under a name, or as a whole, which is called if it is a function.
    Export(Option<Text>),
    /// Every function that the module makes, but for these, which have been run elsewhere.
    AllBut(Vec<Site>),
    /// The top level of a whole program, which goes on for as long as it comes to new functions, and
    /// then the functions that it left.
    Program,
    /// These functions, and those in them that nothing calls.
    Only(Vec<Site>),
    /// The same, for a few steps each. They only give arguments to functions that are run anyway, so
    /// nothing is lost where they are cut short.
    Briefly(Vec<Site>),
    /// These functions and those in them, with no test taken as settled.
    Doubted(Vec<Site>),
}

#[derive(Default)]
pub struct Outcome {
    pub trace: Arc<Trace>,
    /// The functions that were run to their end.
    pub entered: FxHashSet<Site>,
    /// Those of the watched calls that were made.
    pub reached: FxHashSet<Site>,
    /// Where code was not followed to its end.
    pub cuts: Vec<Span>,
    /// The modules that it depends on.
    pub loaded: Vec<ModuleId>,
    /// For each interface that was asked about, its only implementation.
    implementations: FxHashMap<(Language, Text), Option<(ModuleId, Text)>>,
}

impl Outcome {
    pub fn has_same_implementations(&self, world: World<'_>) -> bool {
        self.implementations.iter().all(|((language, interface), found)| {
            Self::default().implementation(world, *language, interface) == *found
        })
    }

    pub(super) fn implementation(
        &mut self,
        world: World<'_>,
        language: Language,
        interface: &Text,
    ) -> Option<(ModuleId, Text)> {
        let search = || {
            let modules = world
                .program
                .ids()
                .filter(|it| world.relevant[it.index()])
                .map(|id| (id, world.program.module(id)));
            let mut found = modules
                .filter(|(_, it)| {
                    !interface.is_empty()
                        && it.language.family() == language.family()
                        && it.mentions(interface)
                })
                .flat_map(|(id, it)| classes::implementations(it.body(), id, interface));
            found.next().filter(|_| found.next().is_none())
        };
        self.implementations.entry((language, interface.clone())).or_insert_with(search).clone()
    }
}

pub fn run(world: World<'_>, entry: &Entry) -> Outcome {
    let mut run = Interpreter::new(world, entry.module);
    run.is_brief = matches!(entry.roots, Roots::Briefly(_));
    run.budget.last_advance = (entry.roots == Roots::Program).then_some(0);
    if let Some(scope) = run.load(entry.module) {
        run.budget.last_advance = None;
        match &entry.roots {
            Roots::Handler(None) => {}
            Roots::Handler(Some(name)) if run.is_typed() => run.typed_handler(name),
            Roots::Only(sites) | Roots::Briefly(sites) => {
                run.each_function(&|it| sites.iter().any(|site| site.contains(it)), false)
            }
            Roots::Handler(Some(name)) => {
                run.root(Site { module: entry.module, ..Site::default() }, &|_| false, |this| {
                    name.split('.')
                        .fold(Value::Object(scope), |holder, name| this.member(&holder, name))
                })
            }
            Roots::Export(name) => {
                let site = Site { module: entry.module, ..Site::default() };
                run.as_root(site, |this| {
                    let value = match name {
                        Some(name) => this.exported(scope, name),
                        None => this.exported(scope, "default").or(this.common_exports(scope)),
                    };
                    let value = value.unwrap_or_default();
                    if matches!(value, Value::Function(_)) {
                        return value;
                    }
                    this.libraries().for_each(|it| it.returned(this, "", &value, site));
                    Value::Undefined
                })
            }
            Roots::AllBut(done) => run.each_function(&|it| done.binary_search(&it).is_err(), false),
            Roots::Program => run.each_function(&|_| true, false),
            Roots::Doubted(sites) => {
                run.each_function(&|it| sites.iter().any(|site| site.contains(it)), true)
            }
        }
    }
    let loaded = run.modules.into_keys().collect();
    Outcome { trace: Arc::new(run.recorder.trace), loaded, ..run.outcome }
}

impl Interpreter<'_> {
    /// Runs the functions that the entry's top level made, those that nothing else names first.
    fn each_function(&mut self, is_wanted: &dyn Fn(Site) -> bool, doubts: bool) {
        if self.is_typed() {
            self.make_declared_functions();
        }
        let mut closures = std::mem::take(&mut self.closures);
        let top_level = 0..self.heap.next_id();
        // What a class of this module inherits is run as that class's.
        let classes: Vec<_> = (0..self.heap.next_id())
            .filter(|id| !self.is_typed() && matches!(&self.heap.get(*id).kind, ObjectKind::Class(it) if it.module == self.entry))
            .collect();
        let heirs: FxHashMap<_, _> = classes
            .iter()
            .flat_map(|class| self.lineage(*class).into_iter().map(|base| (base, *class)))
            .collect();
        for base in
            classes.iter().flat_map(|it| self.lineage(*it)).filter(|it| !classes.contains(it))
        {
            let methods =
                self.heap.get(base).entries.values().filter_map(|it| {
                    if let Value::Function(it) = &it.value { Some(it) } else { None }
                });
            closures.extend(methods.filter(|it| self.is_relevant(it.module)).cloned());
        }
        closures.retain(|it| is_wanted(it.site()));
        if closures.is_empty() {
            return;
        }
        let mut mentions = FxHashMap::<&str, usize>::default();
        let words = self.module().text().split(|it: char| !it.is_alphanumeric() && it != '_');
        words.filter(|it| !it.is_empty()).for_each(|word| *mentions.entry(word).or_default() += 1);
        let is_named_again =
            |it: &Closure| mentions.get(it.function.name.as_str()).is_some_and(|count| *count > 1);
        closures.sort_by_key(|it| {
            (it.module != self.entry, is_named_again(it), Reverse(it.function.at.start))
        });
        for closure in closures {
            if doubts || !self.outcome.entered.contains(&closure.site()) {
                self.doubted = doubts.then(|| closure.site());
                let class = closure.class.map(|it| heirs.get(&it).copied().unwrap_or(it));
                self.root(closure.site(), is_wanted, |this| {
                    this.with_receiver(&closure, class, top_level.clone())
                });
            }
        }
    }

    /// A function as it can be called by itself: a method needs an instance, which a constructor makes.
    /// One that is `among` some objects will do. Others may be left from a root that was undone.
    fn with_receiver(
        &mut self,
        closure: &Rc<Closure>,
        class: Option<ObjectId>,
        mut among: std::ops::Range<ObjectId>,
    ) -> Value {
        let Some(class) = class.filter(|_| closure.function.receiver.is_some()) else {
            return Value::Function(Rc::clone(closure));
        };
        let is_instance = |id: &ObjectId| matches!(self.heap.get(*id).kind, ObjectKind::Instance(it) if it == class);
        let receiver = match closure.function.kind {
            _ if [CONSTRUCTOR, "__init__"].contains(&closure.function.name.as_str()) => {
                return Value::Object(class);
            }
            FunctionKind::OfClass => Value::Object(class),
            _ if self.is_typed()
                && !closure
                    .class
                    .and_then(|it| self.class_object(it))
                    .is_some_and(|it| it.syntax.name.is_empty()) =>
            {
                self.any_of_class(class)
            }
            _ => among
                .find(is_instance)
                .map_or_else(|| self.any_instance(class, closure.site()), Value::Object),
        };
        Value::Function(Rc::new(Closure { receiver: Some(receiver), ..Closure::clone(closure) }))
    }

    /// Calls something with unknown inputs, then the wanted functions that it made and nothing called,
    /// and puts the heap back as it was.
    pub(super) fn root(
        &mut self,
        site: Site,
        is_wanted: &dyn Fn(Site) -> bool,
        callee: impl FnOnce(&mut Self) -> Value,
    ) {
        let mark = self.heap.mark();
        self.closures.clear();
        self.as_root(site, callee);
        let mut tried = FxHashSet::default();
        while let Some(closure) = self.closures.pop() {
            if is_wanted(closure.site())
                && !self.outcome.entered.contains(&closure.site())
                && tried.insert(closure.site())
            {
                let own = mark.floor..self.heap.next_id();
                self.as_root(closure.site(), |this| {
                    this.with_receiver(&closure, closure.class, own)
                });
            }
        }
        self.heap.undo(mark);
    }

    fn as_root(&mut self, site: Site, callee: impl FnOnce(&mut Self) -> Value) {
        self.recorder.next_root();
        let steps = if self.is_brief { BRIEF_STEPS } else { ROOT_STEPS };
        self.budget.root_limit = (self.budget.spent + steps).min(ENTRY_STEPS);
        (self.budget.limit, self.path, self.thrown) =
            (self.budget.root_limit, Condition::TRUE, Condition::FALSE);
        let outside = Closure {
            function: Default::default(),
            module: site.module,
            scope: 0,
            class: None,
            receiver: None,
        };
        let frame = Frame {
            closure: Some(outside.into()),
            module: site.module,
            floor: self.heap.next_id(),
            ..Frame::default()
        };
        self.within(frame, |this| {
            let arguments = this.inputs(site);
            let callee = callee(this);
            let result = this.distribute(&callee, &mut |this, callee| match callee {
                Value::Function(closure) => {
                    let result = this.invoke(closure, &arguments, None);
                    this.libraries()
                        .for_each(|it| it.returned(this, &closure.function.name, &result, site));
                    result
                }
                other => this.call(other, &arguments),
            });
            this.escape(&result);
        });
        if self.budget.spent > self.budget.root_limit && !self.is_brief {
            self.note_cut(site);
        }
    }
}
