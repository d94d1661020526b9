//! Loops. One whose passes are known runs them all. Any other runs once, is *widened* so that what
//! it changed may be anything that more passes could make it, and runs once more in that state.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::heap::{Change, Mark, ObjectId};
use super::{Condition, Count, Element, Facts, Hole, Interpreter, Kind, Site, UseKind, Value};
use crate::source::{Partial, Piece, Text};
use crate::syntax::{Loop, Stmt, Target};

/// A loop that goes on for more passes or steps than this is widened.
const MAX_PASSES: usize = 200;
const MAX_STEPS: usize = 20_000;
/// The same, for one that has not called a library.
const MAX_IDLE_STEPS: usize = 2_000;

/// The state before a pass.
struct Start {
    mark: Mark,
    yields: usize,
}

/// What a pass did to things that were there before it.
#[derive(Default)]
struct Changes {
    is_felt: bool,
    /// Lists, with the elements that it appended to them.
    appended: Vec<(ObjectId, std::ops::Range<usize>)>,
    yielded: std::ops::Range<usize>,
}

impl Interpreter<'_> {
    pub(super) fn each(&mut self, target: &Target, items: &Value, body: &[Stmt]) {
        let elements = self.elements(items);
        let exit = self.with_exit(None, |this| {
            this.for_each(&elements, &mut |this, item| {
                this.scoped(false, |this| {
                    this.assign(target, item, Site::default());
                    this.pass(body);
                });
                Value::Undefined
            });
        });
        self.path = self.logic.or(self.path, exit.broken);
    }

    fn pass(&mut self, body: &[Stmt]) {
        self.run(body);
        if let Some(exit) = self.frame.exits.last_mut() {
            let continued = std::mem::replace(&mut exit.continued, Condition::FALSE);
            self.path = self.logic.or(self.path, continued);
        }
    }

    /// Does something with each of some elements, and gives an element for each result.
    pub fn for_each(
        &mut self,
        elements: &[Element],
        act: &mut dyn FnMut(&mut Self, Value) -> Value,
    ) -> Vec<Element> {
        self.in_loop(|this| this.go_through(elements, act))
    }

    fn in_loop<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> T {
        let is_outermost = self.frame.idle_from.is_none();
        self.frame.idle_from.get_or_insert(self.budget.spent);
        let result = act(self);
        self.frame.idle_from.take_if(|_| is_outermost);
        result
    }

    pub(super) fn end_idling(&mut self) {
        self.frame.idle_from = self.frame.idle_from.and(Some(self.budget.spent));
    }

    /// Whether the current function has long been in a loop that makes no request. Loops inside
    /// loops would multiply the work, so from then on values are given up sooner.
    pub(super) fn is_hurried(&self) -> bool {
        self.frame.idle_from.is_some_and(|it| self.budget.spent > it + MAX_IDLE_STEPS)
    }

    fn go_through(
        &mut self,
        elements: &[Element],
        act: &mut dyn FnMut(&mut Self, Value) -> Value,
    ) -> Vec<Element> {
        let (mut results, start) = (Vec::new(), self.progress());
        for (at, element) in elements.iter().enumerate() {
            if self.is_dead() || !self.spend(1) {
                break;
            }
            let left = elements.len() - at;
            if (left > 2 && self.is_long(start)) || (left > 1 && self.is_hurried()) {
                let rest: Vec<_> = elements[at..].iter().map(|it| it.value.clone()).collect();
                let any = Element {
                    value: self.blurred(&rest),
                    when: self.undecided(&[]),
                    count: Count::ANY,
                };
                results.extend(self.for_each(&[any], act));
                break;
            }
            self.when(element.when, |this| {
                let item = this.narrowed(element.value.clone());
                let value = match element.count {
                    Count::One => act(this, item),
                    count => this.many_times(count, &mut |this| act(this, item.clone())),
                };
                results.push(Element { value, ..element.clone() });
            });
        }
        results
    }

    /// The steps taken, and the library calls made.
    pub(super) fn progress(&self) -> (usize, usize) {
        (self.budget.spent, self.recorder.calls)
    }

    fn is_long(&self, (spent, calls): (usize, usize)) -> bool {
        self.budget.spent - spent
            > if self.recorder.calls > calls { MAX_STEPS } else { MAX_IDLE_STEPS }
    }

    fn many_times(&mut self, count: Count, act: &mut dyn FnMut(&mut Self) -> Value) -> Value {
        let (start, calls) = (self.start_pass(), self.recorder.calls);
        let result = act(self);
        let first = self.widen(start, count);
        if !first.is_felt || self.is_dead() || (self.is_hurried() && self.recorder.calls == calls) {
            return result;
        }
        let start = self.start_pass();
        let result = act(self);
        let second = self.widen(start, count);
        // What the second pass appended stands for the first one's too.
        for (id, range) in first.appended {
            let elements = &mut self.heap.unjournalled(id).elements;
            if second.appended.iter().any(|it| it.0 == id) && elements.get(range.clone()).is_some()
            {
                elements.drain(range);
            }
        }
        if !second.yielded.is_empty() {
            self.frame.yields.drain(first.yielded);
        }
        result
    }

    pub(super) fn repeat(&mut self, it: &Loop) {
        self.in_loop(|this| this.go_round(it));
    }

    fn go_round(&mut self, it: &Loop) {
        let (entered, progress) = (self.path, self.progress());
        let exit = self.with_exit(None, |this| {
            for nth in 0.. {
                let start = this.start_pass();
                this.iterate(it, nth > 0 || it.tests_first);
                let has_left =
                    this.frame.exits.last().is_some_and(|it| it.broken != Condition::FALSE);
                let is_long = nth >= MAX_PASSES || this.is_long(progress) || this.is_hurried();
                if this.is_dead() || !this.spend(1) {
                    this.heap.release(start.mark);
                    return;
                } else if has_left || is_long || it.test.is_none() {
                    this.widen(start, Count::ANY);
                    break;
                }
                this.heap.release(start.mark);
            }
            let start = this.start_pass();
            this.iterate(it, true);
            this.widen(start, Count::ANY);
            let goes_on = this.logic.given(this.path, entered);
            this.note_tested(goes_on, UseKind::EndsLoop);
        });
        // Whatever is still going round leaves in the end, if there is a way out.
        let has_way_out = it.test.is_some() || exit.broken != Condition::FALSE;
        self.path =
            self.logic.or(if has_way_out { self.path } else { Condition::FALSE }, exit.broken);
    }

    fn iterate(&mut self, it: &Loop, tests: bool) {
        if let Some(test) = it.test.as_ref().filter(|_| tests) {
            let value = self.evaluate(test);
            let holds = self.test(&value);
            self.when(!holds, |this| this.run(&[Stmt::Break(None)]));
        }
        self.pass(&it.body);
        if let Some(update) = it.update.as_ref().filter(|_| !self.is_dead()) {
            self.evaluate(update);
        }
    }

    fn start_pass(&mut self) -> Start {
        Start { mark: self.heap.mark(), yields: self.frame.yields.len() }
    }

    fn widen(&mut self, start: Start, count: Count) -> Changes {
        let mut entries = IndexMap::<(ObjectId, Text), Option<Value>, FxBuildHasher>::default();
        let mut lists = IndexMap::<ObjectId, usize, FxBuildHasher>::default();
        let mut reworked = Vec::new();
        for change in self.heap.release(start.mark) {
            match change {
                Change::Entry(id, name, old) if *id < start.mark.floor => {
                    entries
                        .entry((*id, name.clone()))
                        .or_insert_with(|| old.as_ref().map(|it| it.value.clone()));
                }
                Change::Appended(id, length) if *id < start.mark.floor => {
                    _ = lists.entry(*id).or_insert(*length)
                }
                Change::Whole(id, old) if *id < start.mark.floor && old.is_list() => {
                    reworked.push(*id)
                }
                _ => {}
            }
        }
        self.spend(entries.len() + lists.len());
        let mut changes =
            Changes { is_felt: !lists.is_empty() || !reworked.is_empty(), ..Changes::default() };
        for ((id, name), old) in entries {
            let Some(new) = self.heap.get(id).value(&name).cloned() else { continue };
            changes.is_felt |=
                old.as_ref().map_or(self.heap.get(id).is_data(), |it| !it.is_same(&new));
            let old = old.unwrap_or(Value::Absent);
            let widened = new.map_leaves(&mut |leaf| self.widened(&old, leaf, start.mark.floor));
            self.heap.unjournalled(id).entries.entry(name).and_modify(|it| it.value = widened);
        }
        // Positions in a list that was also reworked say nothing of what was appended.
        lists.retain(|id, _| !reworked.contains(id));
        for id in reworked {
            self.loosen(id, 0, Count::ANY);
        }
        for (id, length) in lists {
            // A loop may send and empty its list whenever that is full.
            self.loosen(id, length, if count == Count::Each { Count::ANY } else { count });
            changes.appended.push((id, length..self.heap.get(id).elements.len()));
        }
        let mut yields = std::mem::take(&mut self.frame.yields);
        changes.yielded = start.yields.min(yields.len())..yields.len();
        self.repeat_elements(&mut yields[changes.yielded.clone()], count);
        self.frame.yields = yields;
        changes
    }

    /// Lets a list's elements, from a position on, each stand for many.
    fn loosen(&mut self, id: ObjectId, from: usize, count: Count) {
        let mut elements = std::mem::take(&mut self.heap.unjournalled(id).elements);
        self.repeat_elements(elements.get_mut(from..).unwrap_or_default(), count);
        self.heap.unjournalled(id).elements = elements;
    }

    fn repeat_elements(&mut self, elements: &mut [Element], count: Count) {
        self.spend(elements.len());
        for element in elements {
            element.count = if element.count == Count::One { count } else { Count::ANY };
        }
    }

    /// All that a variable may become, if one pass has made it `new`.
    fn widened(&mut self, old: &Value, new: &Value, floor: ObjectId) -> Value {
        let mut unknown = |kind| self.computed_as(std::slice::from_ref(new), Facts::of(kind));
        match new {
            _ if old.leaves().any(|it| it.is_same(new)) => new.clone(),
            Value::Bool(_) => unknown(Kind::Bool),
            Value::Number(_) => unknown(Kind::Number),
            Value::Unknown(hole) if hole.truth.is_some() => {
                Hole { truth: None, id: self.new_id(), ..Hole::clone(hole) }.into()
            }
            Value::Text(..) | Value::Template(_) => {
                let tail = unknown(Kind::Text);
                let (before, after) = (self.pieces(old), self.pieces(new));
                // Text that is only ever added to keeps its start.
                let start = Some(before.prefix())
                    .filter(|it| old.site().is_some() && after.prefix().starts_with(it));
                let text: Partial<_> =
                    [Piece::Literal(start.unwrap_or_default().into()), Piece::Hole(tail)]
                        .into_iter()
                        .collect();
                Value::template(text, new.site().unwrap_or_default())
            }
            Value::Object(id)
                if *id >= floor && old.leaves().any(|it| matches!(it, Value::Object(_))) =>
            {
                self.loosen(*id, 0, Count::ANY);
                new.clone()
            }
            _ => new.clone(),
        }
    }
}
