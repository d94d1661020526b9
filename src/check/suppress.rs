//! Suppressions, in comments and in settings, and those of them that hide nothing.

use std::ffi::OsStr;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Options, Project, Subject};
use crate::config::{Config, Ignore};
use crate::load::code::Format;
use crate::rules::{Edit, Finding, Judges, Label, Rule, UNCHECKED_TABLE, UNUSED_SUPPRESSION};
use crate::source::{Located, SourceFile, Span, did_you_mean};

const MARKER: &str = "dynalint:";

/// One rule of a `# dynalint: ignore[rule, ...] reason` comment.
#[derive(Clone, Debug)]
pub(super) struct Comment {
    /// Empty if the comment names none.
    rule: Located<String>,
    /// The line that it covers, counted from 0.
    line: usize,
    /// What to delete to be rid of it.
    removal: Span,
}

impl Comment {
    pub fn all_in(file: &Arc<SourceFile>) -> Vec<Self> {
        let text = file.text();
        let mut comments = Vec::new();
        let mut last = None;
        for at in memchr::memmem::find_iter(text.as_bytes(), MARKER) {
            let own_line = file.line_of(at);
            if last.is_some_and(|(line, _)| line == own_line) {
                continue;
            }
            let range = file.line_range(own_line);
            let rest = text[at + MARKER.len()..range.end].trim_start().strip_prefix("ignore");
            let Some((code, rest)) = code_before_comment(&text[range.start..at]).zip(rest) else {
                continue;
            };
            let line = match last {
                _ if !code.trim().is_empty() => own_line,
                Some((_, covered)) if covered > own_line => covered,
                _ => next_code_line(file, own_line),
            };
            last = Some((own_line, line));
            let whole = Span::new(
                file,
                if line == own_line {
                    range.start + code.trim_end().len()..range.end
                } else {
                    range.start..file.line_range(own_line + 1).start
                },
            );
            let Some((list, _)) =
                rest.trim_start().strip_prefix('[').and_then(|it| it.split_once(']'))
            else {
                let rule =
                    Located::new(String::new(), &Span::new(file, at..range.end - rest.len()));
                comments.push(Self { rule, line, removal: whole });
                continue;
            };
            let mut start = range.end - rest.trim_start().len() + 1;
            for part in list.split(',') {
                let from = start + part.len() - part.trim_start().len();
                let rule = Located::new(
                    part.trim().to_owned(),
                    &Span::new(file, from..from + part.trim().len()),
                );
                let removal =
                    if list.contains(',') { rule.span.with_separator() } else { whole.clone() };
                comments.push(Self { rule, line, removal });
                start += part.len() + 1;
            }
        }
        comments
    }
}

/// What precedes the comment sign that ends `before`, unless that sign is inside a string.
fn code_before_comment(before: &str) -> Option<&str> {
    let before = before.trim_end();
    let code = ["#", "//", "/*"]
        .into_iter()
        .find_map(|sign| before.strip_suffix(sign))?
        .trim_end_matches(['#', '/']);
    let mut open = None;
    let mut previous = ' ';
    for letter in code.chars() {
        match (open, letter) {
            (None, '"' | '\'' | '`') if !previous.is_alphanumeric() => open = Some(letter),
            (Some(quote), _) if letter == quote && previous != '\\' => open = None,
            _ => {}
        }
        previous = letter;
    }
    open.is_none().then_some(code)
}

fn next_code_line(file: &SourceFile, line: usize) -> usize {
    let is_code = |line: &usize| {
        let text = file.text()[file.line_range(*line)].trim_start();
        !(text.is_empty() || text.starts_with('#') || text.starts_with("//"))
    };
    (line + 1..=file.line_of(file.text().len())).find(is_code).unwrap_or(line)
}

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
        let is_named = |span: &Span| options.paths.iter().any(|path| span.path().starts_with(path));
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

/// A comment above a finding's line that suppresses it. JSON has no comments.
pub fn suppression_comment(finding: &Finding) -> Option<Edit> {
    let (span, file) = (&finding.primary.span, finding.primary.span.file());
    if file.text().trim_start().starts_with(['{', '[']) {
        return None;
    }
    let line = file.line_range(file.line_of(span.range().start));
    let text = &file.text()[line.clone()];
    let (indent, ending) = (
        &text[..text.len() - text.trim_start().len()],
        if file.text()[line.end..].starts_with('\r') { "\r\n" } else { "\n" },
    );
    let sign = Format::of(file.path()).map_or("#", Format::comment_sign);
    let replacement = format!("{indent}{sign} {MARKER} ignore[{}]{ending}", finding.rule);
    Some(Edit {
        title: format!("Suppress {} with a comment", finding.rule),
        span: Span::new(file, line.start..line.start),
        replacement,
    })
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
