//! Takes each question that defaults leave open both ways, one combination at a time.

use crate::model::Assumption;
use crate::source::Text;

/// Past this many open questions about one table, the rest stay unknown.
const MAX_QUESTIONS: usize = 6;

pub(super) struct Branch {
    /// The answers to give first, in order. Later questions are answered yes.
    script: Vec<bool>,
    pub answers: Vec<Assumption>,
    room: usize,
}

impl Default for Branch {
    fn default() -> Self {
        Self { script: Vec::new(), answers: Vec::new(), room: MAX_QUESTIONS }
    }
}

impl Branch {
    /// A branch that answers nothing.
    pub fn undecided() -> Self {
        Self { room: 0, ..Self::default() }
    }

    /// Whether `subject` equals `value`, in keeping with earlier answers and with the values that
    /// the subject is allowed, if those are listed.
    pub fn ask(&mut self, subject: &str, value: &str, allowed: &[&str]) -> Option<bool> {
        if let Some(known) = self.value_of(subject) {
            return Some(known == value);
        }
        let is_ruled_out =
            |value: &str| self.answers.iter().any(|it| it.subject == subject && it.value == value);
        if is_ruled_out(value) || (!allowed.is_empty() && !allowed.contains(&value)) {
            return Some(false);
        }
        if !allowed.is_empty() && allowed.iter().all(|other| *other == value || is_ruled_out(other))
        {
            return Some(true);
        }
        if self.answers.len() >= self.room {
            return None;
        }
        let yes = self.script.get(self.answers.len()).copied().unwrap_or(true);
        self.answers.push(Assumption {
            subject: subject.into(),
            value: value.into(),
            holds: yes,
            choice: crate::model::Choice::Open,
        });
        Some(yes)
    }

    pub fn value_of(&self, subject: &str) -> Option<&Text> {
        self.answers.iter().find(|it| it.holds && it.subject == subject).map(|it| &it.value)
    }

    /// The next combination: the last yes becomes a no, and what follows it is asked afresh.
    pub fn next(&self) -> Option<Self> {
        let last_yes = self.answers.iter().rposition(|answer| answer.holds)?;
        let script = self.answers[..last_yes].iter().map(|answer| answer.holds).chain([false]);
        Some(Self { script: script.collect(), ..Self::default() })
    }
}
