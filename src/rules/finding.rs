use serde::Serialize;

use crate::config::Severity;
use crate::model::{Design, Pattern, Stack, Step, StepId, Table};
use crate::proof::{Fix, Proof, ProofKind};
use crate::source::{Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static str,
    severity: Severity,
    pub basis: Basis,
    /// What breaks, and at what load.
    pub message: String,
    /// What to change, a paragraph at a time.
    pub help: Vec<String>,
    pub table: Option<Text>,
    pub index: Option<Text>,
    pub pattern: Option<Text>,
    pub primary: Label,
    pub related: Vec<Label>,
    proof: Option<Proof>,
    /// The proofs of the faults that the fix would raise, whose fixes are to be made with it.
    follow_ups: Vec<Proof>,
    /// The proof in a sentence.
    story: String,
    pub stack: Option<Stack>,
    /// The path of the CDK construct that makes the table.
    pub construct_path: Option<Text>,
    /// Tells the finding from others of its rule on the same table and index. It holds no line
    /// number, and no figure that drifts.
    subject: String,
    /// Whether the fix is to do without the index.
    pub drops_index: bool,
    /// Whether the call that it rests on may be for another table.
    is_doubtful: bool,
    /// Whether its message says which measurement it rests on.
    pub(super) is_dated: bool,
    /// The step that it is about, if its pattern's name does not say.
    pub(super) step: Option<StepId>,
    /// If not, it is a fault of a call on any table.
    pub needs_table: bool,
    /// How many tables its call may be for.
    pub(super) candidate_tables: usize,
    pub edit: Option<Edit>,
    /// Whether it is at or above its `fail-on`.
    pub fails: bool,
}

/// The weakest knowledge that a finding rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Schema,
    Declared,
    Measured,
    Code,
    Assumed,
}

/// A change to a file that is safe whether or not the table is deployed.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

impl Edit {
    pub fn removal(title: impl Into<String>, span: Span) -> Self {
        Self { title: title.into(), span, replacement: String::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Label {
    /// Labels stay on one line, where a pull request can show them.
    pub fn new(span: &Span, text: impl Into<String>) -> Self {
        Self { span: span.first_line(), text: text.into() }
    }
}

impl Finding {
    pub(super) fn new(
        proof: Proof,
        severity: Severity,
        basis: Basis,
        message: String,
        primary: Label,
    ) -> Self {
        let unproved = Self::about_file("", message, primary, String::new());
        let mut finding = Self { basis, help: Vec::new(), proof: Some(proof), ..unproved };
        finding.set_severity(severity);
        finding
    }

    /// A finding about a file and not about a table, which is why it needs no proof.
    pub fn about_file(rule: &'static str, message: String, primary: Label, help: String) -> Self {
        Self {
            rule,
            severity: Severity::Warning,
            basis: Basis::Schema,
            message,
            help: vec![help],
            table: None,
            index: None,
            pattern: None,
            primary,
            related: Vec::new(),
            proof: None,
            follow_ups: Vec::new(),
            story: String::new(),
            stack: None,
            construct_path: None,
            subject: String::new(),
            drops_index: false,
            is_doubtful: false,
            is_dated: false,
            step: None,
            needs_table: true,
            candidate_tables: 1,
            edit: None,
            fails: false,
        }
    }

    /// The message, with the construct that it is about.
    pub fn headline(&self) -> String {
        match &self.construct_path {
            Some(path) => format!("{} (CDK construct {path})", self.message),
            None => self.message.clone(),
        }
    }

    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// A guess stays a note, whatever is asked.
    pub fn set_severity(&mut self, severity: Severity) {
        self.severity = if self.is_guess() { Severity::Note } else { severity };
    }

    pub fn proof(&self) -> Option<&Proof> {
        self.proof.as_ref()
    }

    pub fn proof_in_words(&self) -> &str {
        &self.story
    }

    /// The proof and the help, each on a line with its label.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let proof = self.proof.as_ref().map(|proof| {
            format!(
                "{}: {}",
                if proof.kind() == ProofKind::Illustrated { "effect" } else { "proof" },
                self.story
            )
        });
        proof.into_iter().chain(self.help.iter().map(|help| format!("help: {help}")))
    }

    pub fn is_about_change(&self) -> bool {
        super::Rule::named(self.rule).is_some_and(|rule| rule.subject == super::Judges::Change)
    }

    pub fn is_guess(&self) -> bool {
        self.basis == Basis::Assumed || self.is_doubtful
    }

    pub(super) fn doubt(&mut self, why: String) {
        self.help.extend((self.severity > Severity::Note).then_some(why));
        (self.is_doubtful, self.severity) = (true, Severity::Note);
    }

    /// A design with the first help followed.
    pub fn mend(&self, design: &Design) -> Option<Design> {
        let mut proofs = self.proof.iter().chain(&self.follow_ups);
        proofs.try_fold(design.clone(), |design, proof| proof.mend(&design))
    }

    /// The part of the first help that must be deployed before the rest.
    #[cfg(test)]
    pub fn preliminary(&self) -> Option<&Proof> {
        self.follow_ups.iter().find(|it| self.waits_for(it))
    }

    /// A wider index takes writes from the moment it is added, so they must be spread by then.
    fn waits_for(&self, follow_up: &Proof) -> bool {
        let widens = self.proof().is_some_and(|it| matches!(it.fix(), Fix::Project { .. }));
        widens && matches!(follow_up.fix(), Fix::Shard { .. })
    }

    /// Makes the fix of a fault that the first help would raise a part of that help.
    pub(super) fn follow_up(&mut self, raised: Self) {
        let when =
            if raised.proof().is_some_and(|it| self.waits_for(it)) { "first" } else { "also" };
        let (Some(first), Some(cure)) = (self.help.first_mut(), raised.help.first()) else {
            return;
        };
        *first += &format!(
            ". That alone would raise {} ({}), so {when} {cure}",
            raised.rule, raised.message
        );
        self.follow_ups.extend(raised.proof);
    }

    /// If no fix worked, takes back what the rule said of one. The fault stands.
    pub(super) fn withdraw_failed_fix(&mut self) {
        let Some(proof) = self.proof.as_ref().filter(|it| !it.is_fixed()) else { return };
        self.story = super::words::measurement(proof);
        self.help = vec![format!(
            "no fix that was tried cleared this; `dynalint explain {}` has the usual ones",
            self.rule
        )];
        self.edit = None;
    }

    pub fn is_about(&self, table: &Table) -> bool {
        self.table.as_ref() == Some(&table.id) && self.stack.as_ref() == Some(&table.stack)
    }

    /// The rule, table, index and subject, which stay the same while the file around them changes.
    pub fn identity(&self) -> [&str; 4] {
        [
            self.rule,
            self.table.as_deref().unwrap_or_default(),
            self.index.as_deref().unwrap_or_default(),
            &self.subject,
        ]
    }

    pub fn about(self, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    pub fn with_edit(self, edit: Option<Edit>) -> Self {
        Self { edit, ..self }
    }

    pub(super) fn on_index(self, index: Option<&Text>) -> Self {
        Self { index: index.cloned(), ..self }
    }

    pub(super) fn against_index(self, index: &Text) -> Self {
        Self { drops_index: true, ..self.on_index(Some(index)) }
    }

    pub(super) fn in_pattern(self, pattern: Option<&Text>) -> Self {
        Self { pattern: pattern.cloned(), ..self }
    }

    pub(super) fn at_step(self, pattern: &Pattern, step: &Step) -> Self {
        Self { step: Some(step.id()), ..self.in_pattern(Some(&pattern.name)) }
    }

    pub(super) fn on_any_table(self, holds: bool) -> Self {
        Self { needs_table: !holds, ..self }
    }

    pub(super) fn shows(&self, span: &Span) -> bool {
        self.related.iter().chain([&self.primary]).any(|it| it.span == span.first_line())
    }

    pub(super) fn story(self, story: impl Into<String>) -> Self {
        Self { story: story.into(), ..self }
    }

    pub(super) fn help(mut self, paragraph: impl Into<String>) -> Self {
        self.help.push(paragraph.into());
        self
    }

    pub(super) fn help_if(self, applies: bool, paragraph: impl Into<String>) -> Self {
        if applies { self.help(paragraph) } else { self }
    }

    pub fn related(mut self, labels: impl IntoIterator<Item = Label>) -> Self {
        self.related.extend(labels.into_iter().filter(|label| label.span != self.primary.span));
        self
    }
}
