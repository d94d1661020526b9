//! Takes each question that a deployment decides both ways, one combination at a time.

use std::sync::Arc;

use crate::model::{Assumption, Choice, Environment};
use crate::source::Text;

/// Past this many questions about one table, the rest go by their defaults or stay unknown.
pub(super) const MAX_QUESTIONS: usize = 64;

/// Something that a deployment decides: a parameter, or a value such as the Region.
#[derive(Default)]
pub(super) struct Subject<'a> {
    pub name: Text,
    pub default: Option<&'a str>,
    /// Empty if any value is allowed.
    pub allowed: Vec<&'a str>,
}

#[derive(Clone)]
pub(super) struct Branch {
    answers: Vec<Answer>,
    /// Values that were used without a question.
    implied: Vec<Assumption>,
    room: usize,
    uses_defaults: bool,
    /// Whether a question was left out for want of room.
    pub is_cut_short: bool,
}

#[derive(Clone)]
struct Answer {
    assumption: Assumption,
    /// Whether the opposite answer is still to be tried.
    is_first: bool,
    lists_values: bool,
}

/// Whether a default only marks a parameter as not given.
pub(super) fn is_blank(default: &str) -> bool {
    ["", "0", "-", "none", "null", "n/a"].iter().any(|it| default.eq_ignore_ascii_case(it))
}

impl Branch {
    /// The first of all combinations, which is the one that the defaults give.
    pub fn first() -> Self {
        Self { room: MAX_QUESTIONS, ..Self::by_defaults() }
    }

    /// A branch that answers only what a default answers.
    pub fn by_defaults() -> Self {
        Self { uses_defaults: true, ..Self::undecided() }
    }

    /// A branch that answers nothing.
    pub fn undecided() -> Self {
        let (answers, implied) = (Vec::new(), Vec::new());
        Self { answers, implied, room: 0, uses_defaults: false, is_cut_short: false }
    }

    /// This branch, with no further question asked.
    pub fn settled(&self, uses_defaults: bool) -> Self {
        Self { room: 0, uses_defaults, ..self.clone() }
    }

    /// Whether `subject` equals `value`, in keeping with earlier answers.
    pub fn ask(&mut self, subject: &Subject<'_>, value: &str) -> Option<bool> {
        if let Some(known) = self.settled_value(subject) {
            return Some(known == value);
        }
        let is_allowed = subject.allowed.is_empty() || subject.allowed.contains(&value);
        if self.rules_out(subject, value) || !is_allowed {
            return Some(false);
        }
        if self.answers.len() >= self.room {
            self.is_cut_short |= self.room > 0;
            let is_implied = self.implied.iter().any(|it| it.subject == subject.name);
            let known = if self.uses_defaults || is_implied && self.is_override() {
                self.value_of(subject)
            } else {
                None
            };
            return known.map(|it| it == value);
        }
        let (holds, choice) = match subject.default {
            Some(default) if !self.rules_out(subject, default) => {
                (default == value, Choice::Default)
            }
            Some(_) => (true, Choice::Override),
            None => (true, Choice::Open),
        };
        let assumption =
            Assumption { holds, ..Assumption::is(subject.name.clone(), value, choice) };
        let lists_values = !subject.allowed.is_empty();
        self.answers.push(Answer { assumption, is_first: true, lists_values });
        Some(holds)
    }

    /// Asks whether `subject` is each of some values, until it is one. The default goes first, so
    /// that the default environment spends one question.
    pub fn choose<'v>(&mut self, subject: &Subject<'v>, values: impl Iterator<Item = &'v str>) {
        for value in subject.default.into_iter().chain(values) {
            if self.ask(subject, value) != Some(false) || self.is_cut_short {
                break;
            }
        }
    }

    /// What `subject` is in this branch, if that can be told without a question.
    pub fn value_of(&mut self, subject: &Subject<'_>) -> Option<Text> {
        self.settled_value(subject).or_else(|| {
            let default = subject.default.filter(|it| !self.rules_out(subject, it))?;
            // Whoever sets one parameter fills in the blanks that go with it.
            if is_blank(default) && self.is_override() {
                return None;
            }
            Some(self.imply(subject, default))
        })
    }

    pub fn is_override(&self) -> bool {
        self.assumptions().any(|it| it.choice == Choice::Override)
    }

    /// Whether a parameter that is blank by default has been given, so that others may have to be.
    pub fn fills_a_blank(&self) -> bool {
        self.assumptions()
            .any(|it| it.choice == Choice::Override && !it.holds && is_blank(&it.value))
    }

    /// Whether a parameter has none of several values that the template tests for, its default
    /// among them. Unless other values are listed, nothing says that there are any.
    pub fn is_unforeseen(&self) -> bool {
        self.answers.iter().any(|Answer { assumption, lists_values, .. }| {
            let about = || self.assumptions().filter(|it| it.subject == assumption.subject);
            assumption.choice == Choice::Override
                && !lists_values
                && about().count() > 1
                && about().all(|it| !it.holds)
        })
    }

    pub fn environment(&self, inputs: &Arc<[Text]>) -> Environment {
        Environment {
            assumptions: self.assumptions().cloned().collect(),
            defaults: self.implied.clone(),
            inputs: Arc::clone(inputs),
        }
    }

    /// The next combination: the last untried answer is reversed, and what followed is asked afresh.
    /// If subjects are varied `singly`, only one at a time differs from the first combination.
    pub fn next(&self, singly: bool) -> Option<Self> {
        let varied = self.answers.iter().position(|it| !it.is_first).filter(|_| singly);
        let may_vary = |at: &usize| {
            let subject = |at: usize| &self.answers[at].assumption.subject;
            self.answers[*at].is_first
                && varied.is_none_or(|it| *at < it || subject(*at) == subject(it))
        };
        let last = (0..self.answers.len()).rfind(may_vary)?;
        let mut answers = self.answers[..=last].to_vec();
        let Answer { assumption, is_first, .. } = &mut answers[last];
        (assumption.holds, *is_first) = (!assumption.holds, false);
        if assumption.choice == Choice::Default {
            assumption.choice = Choice::Override;
        }
        Some(Self { answers, ..Self::first() })
    }

    fn assumptions(&self) -> impl Iterator<Item = &Assumption> {
        self.answers.iter().map(|it| &it.assumption)
    }

    fn rules_out(&self, subject: &Subject<'_>, value: &str) -> bool {
        self.assumptions().any(|it| !it.holds && it.subject == subject.name && it.value == value)
    }

    /// The value that an answer gave, or the only allowed one that is left.
    fn settled_value(&mut self, subject: &Subject<'_>) -> Option<Text> {
        if let Some(answer) = self.assumptions().find(|it| it.holds && it.subject == subject.name) {
            return Some(answer.value.clone());
        }
        let mut left = subject.allowed.iter().filter(|it| !self.rules_out(subject, it));
        let only = left.next().filter(|_| left.next().is_none())?;
        Some(self.imply(subject, only))
    }

    fn imply(&mut self, subject: &Subject<'_>, value: &str) -> Text {
        let choice = if subject.default == Some(value) { Choice::Default } else { Choice::Open };
        if self.room > 0 && self.implied.iter().all(|it| it.subject != subject.name) {
            self.implied.push(Assumption::is(subject.name.clone(), value, choice));
        }
        value.into()
    }
}
