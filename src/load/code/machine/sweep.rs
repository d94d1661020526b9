//! Where runs begin: at a handler, and then at each function that nothing has called.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::{Id, Kind};
use super::value::{Arguments, Closure, Site, Value};
use super::{Frame, Machine, ROOT_STEPS, TOTAL_STEPS};
use crate::load::code::syntax::{CONSTRUCTOR, Service};

impl Machine<'_> {
    /// Runs a script, and then the function that it exports under a name.
    pub fn run_handler(&mut self, script: usize, name: Option<&str>) {
        self.frame.script = script;
        let Some((scope, name)) = self.load(script).zip(name) else { return };
        let handler =
            name.split('.').fold(Value::Object(scope), |holder, name| self.member(&holder, name));
        self.run_root(&handler, Site { script, ..Site::default() });
    }

    /// Runs a script's functions that are not among `entered`, those that call others first.
    pub fn sweep(&mut self, script: usize, entered: &FxHashSet<Site>) {
        self.run_functions(
            script,
            &|this, site| !entered.contains(&site) && !this.outcome.entered.contains(&site),
            false,
        );
    }

    /// Runs some of a script's functions with every test in them in doubt.
    pub fn run_every_branch(&mut self, script: usize, functions: &FxHashSet<Site>) {
        self.run_functions(script, &|_, site| functions.contains(&site), true);
    }

    fn run_functions(
        &mut self,
        script: usize,
        is_wanted: &dyn Fn(&Self, Site) -> bool,
        doubts: bool,
    ) {
        self.run_handler(script, None);
        let mut mentions = FxHashMap::<&str, usize>::default();
        let words = self.script().text().split(|it: char| !it.is_alphanumeric() && it != '_');
        words.filter(|it| !it.is_empty()).for_each(|word| *mentions.entry(word).or_default() += 1);
        // What a class of this script inherits is run as that class's.
        let own_classes = self.heap.ids().filter(|id| matches!(self.heap.get(*id).kind, Kind::Class { script: home, .. } if home == script));
        let heirs: FxHashMap<Id, Id> = own_classes
            .flat_map(|class| self.lineage(class).map(move |base| (base, class)))
            .collect();
        let mut instances: FxHashMap<Id, Value> = self
            .heap
            .ids()
            .filter_map(|id| {
                if let Kind::Instance(class) = self.heap.get(id).kind {
                    Some((class, Value::Object(id)))
                } else {
                    None
                }
            })
            .collect();
        let mut tried = FxHashSet::default();
        while !self.closures.is_empty() {
            let mut round = std::mem::take(&mut self.closures);
            round.retain(|it| {
                it.script == script || it.home.is_some_and(|class| heirs.contains_key(&class))
            });
            round.sort_by_key(|it| {
                (
                    it.script != script,
                    mentions.get(it.function.name.as_str()).is_some_and(|count| *count > 1),
                    Reverse(it.function.at.start),
                )
            });
            for closure in round {
                if !is_wanted(self, closure.site()) || !tried.insert(closure.site()) {
                    continue;
                }
                self.doubted = doubts.then(|| closure.site());
                let class = closure
                    .home
                    .filter(|_| closure.function.receiver.is_some())
                    .map(|it| heirs.get(&it).copied().unwrap_or(it));
                let root = match class {
                    Some(class)
                        if closure.function.name == CONSTRUCTOR
                            || closure.function.name == "__init__" =>
                    {
                        Value::Object(class)
                    }
                    _ => {
                        let receiver = class.map(|class| {
                            instances
                                .entry(class)
                                .or_insert_with(|| {
                                    self.run_root(&Value::Object(class), closure.site())
                                })
                                .clone()
                        });
                        Value::Function(Rc::new(Closure { receiver, ..Closure::clone(&closure) }))
                    }
                };
                self.run_root(&root, closure.site());
            }
        }
    }

    /// Calls something with unknown arguments, for a caller that may do anything with the result.
    fn run_root(&mut self, callee: &Value, site: Site) -> Value {
        self.root_limit = (self.steps + ROOT_STEPS).min(TOTAL_STEPS);
        self.limit = self.root_limit;
        let caller = Closure {
            function: Default::default(),
            script: site.script,
            scope: 0,
            home: None,
            receiver: None,
        };
        let frame = Frame {
            closure: Some(caller.into()),
            script: site.script,
            floor: self.heap.ids().end,
            ..Frame::default()
        };
        let (result, _) = self.within(frame, |this| {
            let arguments = Arguments { rest: Some(this.unknown()), ..Arguments::default() };
            let result = match callee {
                Value::Function(closure) => this.invoke(closure, &arguments, None),
                other => this.call(other, &arguments, site),
            };
            if matches!(callee, Value::Function(it) if it.function.name == "request") {
                this.declared(&Service::AppSync, &result, site);
            }
            if !matches!(callee, Value::Object(_)) {
                this.release([&result]);
            }
            result
        });
        if self.steps > self.root_limit {
            self.outcome.cut_short.push(self.locate(site));
        }
        result
    }
}
