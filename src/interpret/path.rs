//! The current path, and values that differ from one path to another.

use super::heap::ObjectKind;
use super::{Condition, Interpreter, UseKind, Value};
use crate::source::{Partial, Piece};

/// A value that may be more things than this is unknown.
const MAX_CASES: usize = 24;
/// So is one that takes more work than this to go through.
pub(super) const MAX_WEIGHT: usize = 2000;
/// And so is any choice, in a statement that has taken this many steps by itself.
const STATEMENT_STEPS: usize = 1000;
const HURRIED_STATEMENT_STEPS: usize = 50;
/// The most unknown values and numbers that are told apart in one value.
const MAX_VAGUE_CASES: usize = 6;

impl Interpreter<'_> {
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        conditions.into_iter().fold(Condition::TRUE, |all, it| self.logic.and(all, it))
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        conditions.into_iter().fold(Condition::FALSE, |any, it| self.logic.or(any, it))
    }

    /// A condition, less what the current path settles.
    pub fn simplified(&mut self, it: Condition) -> Condition {
        self.logic.given(it, self.path)
    }

    /// Goes on only where a condition holds.
    pub fn assume(&mut self, it: Condition) {
        self.path = self.logic.and(self.path, it);
    }

    /// Forgets why a statement went on, if that is involved. Every later test would pay for it.
    pub(super) fn keep_path_small(&mut self, before: Condition) {
        if self.path != before && !self.is_dead() {
            let added = self.logic.given(self.path, before);
            let summary = self.manageable(added);
            if summary != added {
                self.path = self.logic.and(before, summary);
            }
        }
    }

    /// The current path, less what holds wherever an object exists.
    pub(super) fn path_since(&mut self, born: Condition) -> Condition {
        self.logic.given(self.path, born)
    }

    /// The condition on which the code being run is reached.
    pub fn path(&self) -> Condition {
        self.path
    }

    /// Whether each run that took an earlier path comes here, unless it throws on the way.
    pub fn always_follows(&mut self, earlier: Condition) -> bool {
        let accounted = self.logic.or(self.path, self.thrown);
        self.logic.excludes(earlier, !accounted)
    }

    pub(super) fn is_dead(&self) -> bool {
        self.path == Condition::FALSE
    }

    /// The outcome of one of the code's own tests.
    pub(super) fn test(&mut self, value: &Value) -> Condition {
        let truth = self.truth(value);
        let truth = self.simplified(truth);
        let is_doubted = self
            .doubted
            .zip(self.frame.closure.as_ref())
            .is_some_and(|(it, own)| it.contains(own.site()));
        if is_doubted && truth.known().is_some() { self.undecided(&[]) } else { truth }
    }

    /// Runs `side` where a test holds and where it does not, and gives what each made.
    pub fn branch(
        &mut self,
        test: Condition,
        mut side: impl FnMut(&mut Self, bool) -> Value,
    ) -> Value {
        let test = self.simplified(test);
        let test = self.manageable(test);
        let test = self.simplified(test);
        if let Some(holds) = test.known() {
            return side(self, holds);
        }
        let (before, effects) = (self.path, self.effects);
        let [(yes, yes_start, yes_end), (no, no_start, no_end)] = [true, false].map(|holds| {
            let start = self.logic.and(before, test.is(holds));
            self.path = start;
            (if self.is_dead() { Value::Undefined } else { side(self, holds) }, start, self.path)
        });
        let is_whole = (yes_start, no_start) == (yes_end, no_end);
        self.path = if is_whole { before } else { self.logic.or(yes_end, no_end) };
        if !is_whole || self.effects > effects {
            self.note_tested(test, UseKind::Decides);
        }
        match (yes_end, no_end) {
            (Condition::FALSE, _) => no,
            (_, Condition::FALSE) => yes,
            _ => self.bounded(Value::either(test, yes, no)),
        }
    }

    pub fn when(&mut self, test: Condition, mut act: impl FnMut(&mut Self)) {
        self.branch(test, |this, holds| {
            holds.then(|| act(this));
            Value::Undefined
        });
    }

    /// Does something that may or may not happen.
    pub fn perhaps(&mut self, act: impl FnMut(&mut Self)) {
        let happens = self.undecided(&[]);
        self.when(happens, act);
    }

    /// Each different thing that a value may be on the current path, with the condition for it.
    pub fn cases(&mut self, value: &Value) -> Vec<(Condition, Value)> {
        let (mut cases, mut pending) =
            (Vec::<(Condition, Value)>::new(), vec![(Condition::TRUE, value)]);
        while let Some((when, value)) = pending.pop() {
            self.budget.spent += 1;
            match value {
                Value::Either(it) => {
                    let test = self.simplified(it.test);
                    for (side, holds) in [(&it.no, false), (&it.yes, true)] {
                        let inner = self.logic.and(when, test.is(holds));
                        if inner == when || self.simplified(inner) != Condition::FALSE {
                            pending.push((inner, side));
                        }
                    }
                }
                _ => match cases.iter_mut().take(MAX_CASES).find(|(_, known)| known.is_same(value))
                {
                    Some((known, _)) => *known = self.logic.or(*known, when),
                    None => cases.push((when, value.clone())),
                },
            }
        }
        cases
    }

    /// The value that is each of some cases where its condition holds. They cover the current path.
    pub fn joined(&mut self, cases: Vec<(Condition, Value)>) -> Value {
        if cases.len() > MAX_CASES {
            return self.blurred(&cases.into_iter().map(|(_, value)| value).collect::<Vec<_>>());
        }
        let mut cases = cases.into_iter().rev();
        let last = cases.next().map(|(_, value)| value).unwrap_or_default();
        let joined =
            cases.fold(last, |no, (test, yes)| Value::either(self.manageable(test), yes, no));
        self.bounded(joined)
    }

    pub fn bounded(&mut self, value: Value) -> Value {
        if value.weight() > MAX_WEIGHT { self.blurred(&[value]) } else { self.coarsened(value) }
    }

    /// Makes one unknown value of many, and of numbers. To keep them apart would tell nothing.
    pub(super) fn coarsened(&mut self, value: Value) -> Value {
        let is_vague = |it: &&Value| match it {
            Value::Unknown(hole) => !hole.is_setting() && hole.qualified().is_none(),
            other => other.as_number().is_some(),
        };
        if value.weight() <= MAX_VAGUE_CASES || !matches!(value, Value::Either(_)) {
            return value;
        }
        let mut vague = Vec::<Value>::new();
        for leaf in value.leaves().filter(is_vague) {
            vague.extend(
                (!vague.iter().take(MAX_VAGUE_CASES).any(|it| it.is_same(leaf)))
                    .then(|| leaf.clone()),
            );
        }
        if vague.len() <= MAX_VAGUE_CASES {
            return value;
        }
        let any = self.blurred(&vague);
        value.map_leaves(&mut |it| if is_vague(&it) { &any } else { it }.clone())
    }

    /// A value, less what the current path rules out.
    pub fn narrowed(&mut self, value: Value) -> Value {
        let Value::Either(it) = &value else { return value };
        self.budget.spent += 1;
        let test = self.simplified(it.test);
        let narrow = match test.known() {
            Some(holds) => return self.narrowed(if holds { &it.yes } else { &it.no }.clone()),
            None => {
                Value::either(test, self.narrowed(it.yes.clone()), self.narrowed(it.no.clone()))
            }
        };
        if narrow.leaves().nth(MAX_CASES).is_none() {
            return narrow;
        }
        let cases = self.cases(&narrow);
        self.joined(cases)
    }

    /// Does something with each thing that a value may be.
    pub fn distribute(
        &mut self,
        value: &Value,
        act: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        let value = self.narrowed(value.clone());
        self.with_each(&value, act)
    }

    fn with_each(
        &mut self,
        value: &Value,
        act: &mut dyn FnMut(&mut Self, &Value) -> Value,
    ) -> Value {
        match value {
            Value::Either(_) if self.is_statement_long() => {
                let any = self.blurred(std::slice::from_ref(value));
                act(self, &any)
            }
            Value::Either(it) => self.branch(it.test, |this, holds| {
                this.with_each(if holds { &it.yes } else { &it.no }, act)
            }),
            only => act(self, only),
        }
    }

    fn is_statement_long(&mut self) -> bool {
        self.spend(1);
        let limit = if self.is_hurried() { HURRIED_STATEMENT_STEPS } else { STATEMENT_STEPS };
        self.budget.spent - self.budget.before_statement > limit
    }

    /// One of some values, by a test that is not understood. It is unknown if there are none.
    pub fn any_of(&mut self, options: Vec<Value>, operands: &[Value]) -> Value {
        match options.len() {
            0 => self.computed(operands),
            3.. if options.iter().flat_map(Value::leaves).all(|it| it.as_number().is_some()) => {
                self.computed(operands)
            }
            1..=MAX_CASES if options.iter().flat_map(Value::leaves).nth(MAX_CASES).is_none() => {
                let cases = options.into_iter().map(|it| (self.undecided(operands), it)).collect();
                self.joined(cases)
            }
            _ => self.blurred(&options),
        }
    }

    /// The condition on which something holds of a value.
    pub fn condition(
        &mut self,
        value: &Value,
        holds: &mut dyn FnMut(&mut Self, &Value) -> Condition,
    ) -> Condition {
        let Value::Either(it) = value else { return holds(self, value) };
        self.budget.spent += 1;
        let (yes, no) = (self.condition(&it.yes, holds), self.condition(&it.no, holds));
        let test = self.simplified(it.test);
        self.logic.choose(test, yes, no)
    }

    pub fn is_present(&mut self, value: &Value) -> Condition {
        self.condition(value, &mut |_, it| (!matches!(it, Value::Absent)).into())
    }

    /// The condition on which a value is null or undefined.
    pub fn is_nothing(&mut self, value: &Value) -> Condition {
        self.condition(value, &mut |this, it| match it {
            Value::Unknown(hole) => this.is_nullish(hole),
            other => other.is_nothing().into(),
        })
    }

    /// The condition on which a value passes a test.
    pub fn truth(&mut self, value: &Value) -> Condition {
        self.condition(value, &mut |this, value| match value {
            Value::Absent | Value::Undefined | Value::Null => Condition::FALSE,
            Value::Bool(holds) => (*holds).into(),
            Value::Number(number) => (number.value != 0.0 && !number.value.is_nan()).into(),
            Value::Text(..) | Value::Template(_) => this.has_letters(value),
            Value::Unknown(hole) => this.is_truthy(hole),
            Value::Object(id) if this.is_python() => match this.heap.get(*id).kind {
                ObjectKind::Map | ObjectKind::List | ObjectKind::Set => this.has_contents(value),
                _ => Condition::TRUE,
            },
            _ => Condition::TRUE,
        })
    }

    /// The condition on which a text is not empty.
    pub(super) fn has_letters(&mut self, text: &Value) -> Condition {
        self.condition(text, &mut |this, text| match text {
            Value::Template(it)
                if it.text.pieces().iter().all(|it| matches!(it, Piece::Hole(_))) =>
            {
                let parts: Vec<_> = it.text.holes().map(|it| this.has_letters(it)).collect();
                this.any(parts)
            }
            Value::Unknown(hole) => this.has_elements(hole),
            other => (other.as_str() != Some("")).into(),
        })
    }

    /// A text with each choice inside it made outside instead, so that each case can be looked at.
    pub fn spread_out(&mut self, text: &Value) -> Value {
        self.distribute(text, &mut |this, text| {
            let Value::Template(it) = text else { return text.clone() };
            let mut versions = vec![(Condition::TRUE, Partial::default())];
            for piece in it.text.pieces() {
                let Piece::Hole(choice @ Value::Either(_)) = piece else {
                    versions.iter_mut().for_each(|(_, text)| text.push(piece.clone()));
                    continue;
                };
                let (choice, mut longer) = (this.spread_out(choice), Vec::new());
                for (test, case) in this.cases(&choice) {
                    for (when, start) in &versions {
                        let when = this.logic.and(*when, test);
                        if this.simplified(when) != Condition::FALSE {
                            longer.push((
                                when,
                                start.clone().into_iter().chain(this.pieces(&case)).collect(),
                            ));
                        }
                    }
                }
                if longer.len() > MAX_CASES || !this.spend(longer.len()) {
                    return text.clone();
                }
                versions = longer;
            }
            this.joined(
                versions
                    .into_iter()
                    .map(|(when, text)| (when, Value::template(text, it.site)))
                    .collect(),
            )
        })
    }
}
