//! What each variable of a condition asks, and so whether a set of answers can really be given.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hole::{Origin, derived};
use super::logic::Variable;
use super::{Condition, Guard, Hole, Interpreter, Kind, Shared, UseKind, Value};

/// A test with more nodes than this makes every later one slow.
const MAX_NODES: usize = 12;

/// Each is independent of the others: a value is true only if it is neither missing nor null, and
/// `Truthy` holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Missing,
    Null,
    Truthy,
    /// Whether it is the literal with this hash, if it is none that was asked about before.
    Equals(u64),
    HasElements,
    /// Anything else.
    Other,
}

struct Asked {
    question: Question,
    /// The unknown value that it is about.
    subject: Option<Rc<Hole>>,
    /// The inputs and the parts of results on which the answer depends.
    bases: Shared<Rc<Hole>>,
    /// Whether the caller can make the answer either yes or no.
    is_free: bool,
}

#[derive(Default)]
pub(super) struct Questions {
    asked: FxHashMap<Variable, Asked>,
    by_subject: FxHashMap<(u64, Question), Condition>,
    summaries: FxHashMap<Condition, Condition>,
    bases: FxHashMap<Condition, Shared<Rc<Hole>>>,
    /// For each unknown value, the condition that it is one of the literals asked about so far.
    is_listed: FxHashMap<u64, Condition>,
}

impl Interpreter<'_> {
    fn variable(&mut self, asked: Asked) -> Condition {
        let (variable, holds) = self.logic.new_variable();
        self.questions.asked.insert(variable, asked);
        holds
    }

    fn ask(&mut self, hole: &Rc<Hole>, question: Question) -> Condition {
        if let Some(known) = self.questions.by_subject.get(&(hole.id, question)) {
            return *known;
        }
        // An empty list is an input that code is seldom written for.
        let is_free = matches!(hole.origin, Origin::Input) && question != Question::HasElements;
        let asked =
            Asked { question, subject: Some(Rc::clone(hole)), bases: hole.shared_bases(), is_free };
        let holds = self.variable(asked);
        self.questions.by_subject.insert((hole.id, question), holds);
        holds
    }

    /// A test of some values that is not understood.
    pub fn undecided(&mut self, operands: &[Value]) -> Condition {
        let bases = self.bases_of(operands);
        self.variable(Asked { question: Question::Other, subject: None, bases, is_free: false })
    }

    /// The same, but a test with the same key has the same answer.
    pub(super) fn undecided_as(&mut self, key: u64, operands: &[Value]) -> Condition {
        let known = self.questions.by_subject.get(&(key, Question::Other)).copied();
        let holds = known.unwrap_or_else(|| self.undecided(operands));
        self.questions.by_subject.insert((key, Question::Other), holds);
        holds
    }

    pub(super) fn is_missing(&mut self, hole: &Rc<Hole>) -> Condition {
        if hole.facts.sure_kind() == Kind::Any {
            self.ask(hole, Question::Missing)
        } else {
            Condition::FALSE
        }
    }

    pub(super) fn is_nullish(&mut self, hole: &Rc<Hole>) -> Condition {
        if hole.facts.sure_kind() != Kind::Any {
            return Condition::FALSE;
        }
        let (missing, null) = (self.ask(hole, Question::Missing), self.ask(hole, Question::Null));
        self.logic.or(missing, null)
    }

    pub(super) fn is_truthy(&mut self, hole: &Rc<Hole>) -> Condition {
        hole.truth.unwrap_or_else(|| {
            let (nullish, truthy) = (self.is_nullish(hole), self.ask(hole, Question::Truthy));
            self.logic.and(!nullish, truthy)
        })
    }

    pub(super) fn has_elements(&mut self, hole: &Rc<Hole>) -> Condition {
        self.ask(hole, Question::HasElements)
    }

    /// Whether an unknown value is a literal, which is itself true or false in a test.
    pub(super) fn equals_literal(
        &mut self,
        hole: &Rc<Hole>,
        literal: &str,
        is_truthy: bool,
    ) -> Condition {
        let key = (derived(hole.id, literal), Question::Equals(0));
        if let Some(known) = self.questions.by_subject.get(&key) {
            return *known;
        }
        let listed = self.questions.is_listed.get(&hole.id).copied().unwrap_or(Condition::FALSE);
        let parts = [
            !self.is_nullish(hole),
            self.is_truthy(hole).is(is_truthy),
            !listed,
            self.ask(hole, Question::Equals(key.0)),
        ];
        let equals = self.all(parts);
        let listed = self.logic.or(listed, equals);
        self.questions.is_listed.insert(hole.id, listed);
        self.questions.by_subject.insert(key, equals);
        equals
    }

    /// The test itself or, if it is too involved to carry along, one that is not understood. The
    /// same test always gets the same one.
    pub(super) fn manageable(&mut self, it: Condition) -> Condition {
        if !self.logic.has_more_nodes_than(it, 1) {
            return it;
        }
        let plain = it.min(!it);
        let summary = match self.questions.summaries.get(&plain) {
            Some(known) => *known,
            None if self.logic.has_more_nodes_than(plain, MAX_NODES) => {
                let summary = self.summarized(plain);
                self.questions.summaries.insert(plain, summary);
                summary
            }
            None => return it,
        };
        summary.is(it == plain)
    }

    fn summarized(&mut self, it: Condition) -> Condition {
        let bases = self.bases_of_condition(it);
        self.variable(Asked { question: Question::Other, subject: None, bases, is_free: false })
    }

    /// The inputs and the parts of results that a condition depends on.
    pub(super) fn bases_of_condition(&mut self, it: Condition) -> Shared<Rc<Hole>> {
        let Questions { asked, bases, .. } = &mut self.questions;
        let gather = || {
            let (variables, mut seen) = (self.logic.support(it), FxHashSet::default());
            match &variables.iter().filter_map(|it| asked.get(it)).collect::<Vec<_>>()[..] {
                [only] => only.bases.clone(),
                all => {
                    let all = all.iter().flat_map(|it| it.bases.iter());
                    all.filter(|it| seen.insert(it.id)).cloned().collect::<Vec<_>>().into()
                }
            }
        };
        bases.entry(it.min(!it)).or_insert_with(gather).clone()
    }

    /// Notes a use of the results that a condition depends on.
    pub(super) fn note_tested(&mut self, it: Condition, kind: UseKind) {
        if it.known().is_none() && self.recorder.has_events() {
            self.bases_of_condition(it).iter().for_each(|hole| self.note_use(hole, kind));
        }
    }

    /// Outside code has seen the outcome of a test, and may have stopped the run because of it.
    pub(super) fn distrust(&mut self, it: Condition) {
        for variable in self.logic.support(it) {
            self.questions.asked.entry(variable).and_modify(|it| it.is_free = false);
        }
    }

    /// Whether the caller can bring about some answers on the current path, which includes them.
    pub(super) fn is_certain(&mut self, answers: &[Condition]) -> bool {
        if self.doubted.is_some() || answers.is_empty() {
            return self.doubted.is_none();
        }
        let decided: Vec<_> = answers.iter().flat_map(|it| self.logic.support(*it)).collect();
        let on_the_way = self.logic.support(self.path);
        let asked = &self.questions.asked;
        let subject = |variable| asked.get(variable).filter(|it| it.is_free)?.subject.as_ref();
        let Some(subjects) = decided.iter().map(subject).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let mut wholes = Vec::new();
        for variable in &on_the_way {
            let Some(other) = asked.get(variable) else { return false };
            for (own, base) in
                subjects.iter().flat_map(|own| other.bases.iter().map(move |base| (own, base)))
            {
                match own.is_related_to(base) {
                    true if !other.is_free => return false,
                    true if own.id != base.id => {
                        wholes.push(Rc::clone(if own.lineage().count() < base.lineage().count() {
                            own
                        } else {
                            base
                        }))
                    }
                    _ => {}
                }
            }
        }
        // A part can be anything only where what holds it is there.
        wholes.iter().all(|whole| {
            let is_there = !self.is_nullish(whole);
            self.simplified(is_there) == Condition::TRUE
        })
    }

    /// The settings that the current path depends on.
    pub(super) fn tested_settings(&mut self) -> Vec<crate::source::Text> {
        let variables = self.logic.support(self.path);
        let name = |variable| match &self.questions.asked.get(variable)?.subject.as_ref()?.origin {
            Origin::Setting { name, .. } => Some(name.clone()),
            _ => None,
        };
        variables.iter().filter_map(name).collect()
    }

    /// Whether each test on the current path is understood, and asks of the parts of `whole` only
    /// about those in `known`.
    pub(super) fn asks_only_about(&mut self, whole: &Hole, known: &[u64]) -> bool {
        self.logic.support(self.path).iter().all(|variable| {
            self.questions.asked.get(variable).is_some_and(|asked| {
                let is_part = |it: &Rc<Hole>| it.lineage().any(|it| it.id == whole.id);
                match &asked.subject {
                    Some(it) if known.contains(&it.id) => true,
                    _ => !asked.bases.is_empty() && !asked.bases.iter().any(is_part),
                }
            })
        })
    }

    /// Whether the current path needs something of the tests that are not understood, which `before`
    /// did not: one answer, or that some of them hold, or that some fail.
    pub(super) fn rests_on_unknown(&mut self, before: Condition) -> bool {
        let mut open = Vec::new();
        for variable in self.logic.support(before) {
            let holds = self.logic.holds(variable);
            let is_unknown = self.questions.asked.get(&variable).is_none_or(|it| !it.is_free);
            open.extend(
                (is_unknown && self.logic.given(holds, before).known().is_none()).then_some(holds),
            );
        }
        let alike = [true, false].map(|holds| self.all(open.iter().map(|it| it.is(holds))));
        open.iter()
            .flat_map(|it| [*it, !*it])
            .chain(alike)
            .any(|it| self.logic.excludes(it, self.path) && !self.logic.excludes(it, before))
    }

    /// The parts of results that the current path depends on.
    pub(super) fn guards(&mut self) -> Vec<Guard> {
        let mut guards = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
        for variable in self.logic.support(self.path) {
            let Some(asked) = self.questions.asked.get(&variable) else { continue };
            let (question, subject) =
                (asked.question, asked.subject.clone().filter(|it| it.is_result()));
            for source in asked.bases.iter().filter_map(|it| it.source()).collect::<Vec<_>>() {
                let is_present = subject.as_ref().and_then(|it| {
                    // A call that only some runs make decides nothing in the others.
                    let path = self.path;
                    self.assume(self.recorder.path_of(source.event));
                    let is_present =
                        (!self.is_dead()).then(|| self.presence(it, question, variable));
                    self.path = path;
                    is_present.flatten()
                });
                guards.insert(Guard { source, is_present });
            }
        }
        guards.into_iter().collect()
    }

    fn presence(
        &mut self,
        hole: &Rc<Hole>,
        question: Question,
        variable: Variable,
    ) -> Option<bool> {
        let (least, most) = match question {
            Question::HasElements => (self.logic.holds(variable), self.logic.holds(variable)),
            Question::Missing | Question::Null | Question::Truthy => {
                (!self.is_missing(hole), self.is_truthy(hole))
            }
            Question::Equals(_) | Question::Other => return None,
        };
        match (self.simplified(least).known(), self.simplified(most).known()) {
            (_, Some(false)) => Some(false),
            (Some(true), _) => Some(true),
            _ => None,
        }
    }
}
