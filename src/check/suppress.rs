//! Suppressions, in comments and in settings, and those of them that hide nothing.

use std::ffi::OsStr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::Comment;
use super::{Options, Project, Subject};
use crate::config::{Config, Ignore};
use crate::rules::{Edit, Finding, Judges, Label, Rule, UNCHECKED_TABLE, UNUSED_SUPPRESSION};
use crate::source::{Located, Span, did_you_mean};

pub(super) struct Suppressions<'a> {
    project: &'a Project,
    by_line: FxHashMap<&'a OsStr, FxHashMap<usize, Vec<&'a Comment>>>,
    /// The places of the rule names that hid something.
    used: FxHashSet<(&'a OsStr, usize)>,
}

fn place(span: &Span) -> (&OsStr, usize) {
    (span.path().as_os_str(), span.range().start)
}

impl<'a> Suppressions<'a> {
    pub fn new(project: &'a Project) -> Self {
        let mut by_line = FxHashMap::<_, FxHashMap<_, Vec<_>>>::default();
        for (comment, _) in &project.comments {
            by_line
                .entry(comment.rule.span.path().as_os_str())
                .or_default()
                .entry(comment.line)
                .or_default()
                .push(comment);
        }
        Self { project, by_line, used: FxHashSet::default() }
    }

    /// Whether a finding is suppressed. Every suppression that covers it counts as used.
    pub fn hide(&mut self, finding: &Finding, subject: &'a Subject) -> bool {
        let ignores = subject.config.ignores.iter().filter(|it| covers(it, finding, subject));
        self.hide_by(finding, ignores, anchors(finding, subject))
    }

    /// As [`Self::hide`], for a table that was not read. An entry's `table` is matched against the
    /// text that the finding points at.
    pub fn hide_unchecked(&mut self, finding: &Finding, config: &'a Config) -> bool {
        let span = &finding.primary.span;
        let ignores = config.ignores.iter().filter(|it| {
            it.rule.value == finding.rule
                && it.table.as_deref().is_none_or(|name| span.text().contains(name))
        });
        self.hide_by(finding, ignores, std::iter::once(span))
    }

    fn hide_by<'s>(
        &mut self,
        finding: &Finding,
        ignores: impl Iterator<Item = &'a Ignore>,
        anchors: impl Iterator<Item = &'s Span>,
    ) -> bool {
        let mut rules: Vec<&'a Located<String>> = ignores.map(|it| &it.rule).collect();
        if !self.by_line.is_empty() {
            for span in anchors {
                let line = span.file().line_of(span.range().start);
                let comments = self
                    .by_line
                    .get(span.path().as_os_str())
                    .and_then(|it| it.get(&line))
                    .into_iter()
                    .flatten();
                rules.extend(comments.map(|it| &it.rule).filter(|rule| rule.value == finding.rule));
            }
        }
        self.used.extend(rules.iter().map(|rule| place(&rule.span)));
        // The file that a stack's last table was removed from is not otherwise read for comments.
        let span = &finding.primary.span;
        let is_acknowledged = |comment: &Comment| {
            comment.rule.value == finding.rule
                && comment.line == span.file().line_of(span.range().start)
        };
        !rules.is_empty()
            || ((finding.is_about_change() || finding.rule == UNCHECKED_TABLE)
                && Comment::all_in(span.file()).iter().any(is_acknowledged))
    }

    /// Findings for the suppressions that name no rule or hid nothing.
    pub fn unused(mut self, options: &Options) -> Vec<(Finding, &'a Config)> {
        let project = self.project;
        let is_named = |span: &Span| options.asks_for(span.path());
        let comments = project
            .comments
            .iter()
            .map(|(it, config)| (&it.rule, Some(&it.removal), config, is_named(&it.rule.span)));
        let ignores = project.configs.iter().flat_map(|config| {
            let is_whole = config
                .path
                .as_ref()
                .is_some_and(|it| project.walked.iter().any(|root| it.starts_with(root)));
            config.ignores.iter().map(move |ignore| (&ignore.rule, None, config, is_whole))
        });
        let mut findings = Vec::new();
        for (rule, removal, config, saw_all_it_covers) in comments.chain(ignores) {
            if !options.runs(UNUSED_SUPPRESSION, config) || !self.used.insert(place(&rule.span)) {
                continue;
            }
            let id = &rule.value;
            let (message, help) = match Rule::named(id) {
                None if id.is_empty() => ("this suppression names no rule".to_owned(), "write it as `dynalint: ignore[rule-id] reason`".to_owned()),
                None => (format!("this suppression names `{id}`, which is not a rule"), did_you_mean(id, Rule::ids())),
                // An acknowledgement has done its work once the change is in the base.
                Some(rule) if rule.subject == Judges::Change => continue,
                // What could not be read may hold the very finding that it is there for.
                Some(_) if saw_all_it_covers && project.problems.is_empty() && options.runs(id, config) => (
                    format!("this suppression of {id} hides nothing"),
                    "remove it; a comment covers its own line or the next, if that is the flagged line, its index or its table".to_owned(),
                ),
                Some(_) => continue,
            };
            let edit = removal.map(|span| Edit::removal("Remove the suppression", span.clone()));
            let finding = Finding::about_file(
                UNUSED_SUPPRESSION,
                message,
                Label::new(&rule.span, "has no effect"),
                help,
            );
            findings.push((finding.about(id).with_edit(edit), config.as_ref()));
        }
        findings
    }
}

/// An entry for `dynalint.toml` that suppresses a finding.
pub fn ignore_entry(finding: &Finding) -> String {
    let fields = [
        ("rule", Some(finding.rule)),
        ("table", finding.table.as_deref()),
        ("index", finding.index.as_deref()),
        ("reason", Some("")),
    ];
    let lines = fields
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name} = {}\n", toml::Value::from(value?))));
    std::iter::once("[[ignore]]\n".to_owned()).chain(lines).collect()
}

fn covers(ignore: &Ignore, finding: &Finding, subject: &Subject) -> bool {
    let fits = |wanted: &Option<String>, found: Option<&str>| {
        wanted.as_deref().is_none_or(|it| Some(it) == found)
    };
    ignore.rule.value == finding.rule
        && ignore.table.as_deref().is_none_or(|name| {
            subject.definition.branches().any(|it| it.names().any(|it| it == name))
        })
        && fits(&ignore.index, finding.index.as_deref())
        && fits(&ignore.pattern, finding.pattern.as_deref())
}

/// The places at which a comment suppresses a finding.
fn anchors<'a>(finding: &'a Finding, subject: &'a Subject) -> impl Iterator<Item = &'a Span> {
    let table = &subject.design.table;
    let labels = std::iter::once(&finding.primary).chain(&finding.related).map(|label| &label.span);
    let indexes =
        subject.definition.branches().filter_map(|table| table.index(finding.index.as_ref()?));
    let pattern =
        subject.design.patterns.iter().filter(|it| Some(&it.name) == finding.pattern.as_ref());
    labels
        .chain(indexes.flat_map(|index| [&index.span, &index.name.span]))
        .chain(pattern.map(|pattern| &pattern.span))
        .chain([&table.span])
        .chain(&table.callers)
        .chain(&subject.sections)
}
