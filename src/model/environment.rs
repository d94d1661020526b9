//! The deployments of a stack in which a table has one form.

use std::fmt;
use std::sync::Arc;

use crate::source::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// What sets this environment apart from the table's others.
    pub assumptions: Vec<Assumption>,
    /// The default values that were used.
    pub defaults: Vec<Assumption>,
    /// The subjects that any deployment of the stack could set otherwise: its parameters.
    pub inputs: Arc<[Text]>,
}

/// An answer to a question that is open until deployment: whether `subject` equals `value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    pub subject: Text,
    pub value: Text,
    pub holds: bool,
    pub choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The subject has no default.
    Open,
    /// The answer is the one that the subject's default gives.
    Default,
    /// The answer needs a value other than the default.
    Override,
}

impl Environment {
    /// The environment that a name picks out, such as a stage or a variables file.
    pub fn named(subject: &str, name: &str, choice: Choice) -> Self {
        Self { assumptions: vec![Assumption::is(subject, name, choice)], ..Self::default() }
    }

    /// This environment, as a part of a wider one.
    pub fn within(&self, outer: &Self) -> Self {
        Self {
            assumptions: [&outer.assumptions[..], &self.assumptions].concat(),
            defaults: [&outer.defaults[..], &self.defaults].concat(),
            inputs: Arc::clone(&self.inputs),
        }
    }

    pub fn is_default(&self) -> bool {
        self.overrides().next().is_none()
    }

    /// Whether a stack that was deployed in `earlier` can be deployed in this environment next.
    /// Someone who used a default goes on doing so, and nobody has set an input that is new.
    pub fn can_follow(&self, earlier: &Self) -> bool {
        // An input that is gone may be one that is new, under another name.
        let may_be_renamed = earlier.overrides().any(|it| !self.knows(&it.subject))
            && self.all().any(|it| !earlier.knows(&it.subject));
        !may_be_renamed
            && self.overrides().all(|it| earlier.knows(&it.subject))
            && self.all().all(|new| earlier.all().all(|old| !new.contradicts(old)))
    }

    /// Whether an input is one of the stack's, or something is assumed of it.
    pub fn knows(&self, subject: &Text) -> bool {
        self.inputs.contains(subject) || self.all().any(|it| it.subject == *subject)
    }

    fn overrides(&self) -> impl Iterator<Item = &Assumption> {
        self.assumptions.iter().filter(|it| it.choice == Choice::Override)
    }

    fn all(&self) -> impl Iterator<Item = &Assumption> {
        self.assumptions.iter().chain(&self.defaults)
    }
}

impl Assumption {
    pub fn is(subject: impl Into<Text>, value: impl Into<Text>, choice: Choice) -> Self {
        Self { subject: subject.into(), value: value.into(), holds: true, choice }
    }

    fn contradicts(&self, other: &Self) -> bool {
        let are_defaults = self.choice == Choice::Default && other.choice == Choice::Default;
        self.subject == other.subject
            && !are_defaults
            && if self.value == other.value {
                self.holds != other.holds
            } else {
                self.holds && other.holds
            }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.holds { "is" } else { "is not" };
        write!(f, "{} {verb} \"{}\"", self.subject, self.value)
    }
}
