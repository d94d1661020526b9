//! Runs the rules on every table, and applies settings and suppressions to what they find.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::suppress::Suppressions;
use super::unit::map_in_parallel;
use super::{Options, Project, Report, Subject, Summary};
use crate::config::Config;
use crate::model::{Definition, Design, Stack};
use crate::rules::{self, Finding, Label, Verdict, words};
use crate::source::Text;

/// The last verdict on each table, with all that it was made from.
#[derive(Default)]
pub(super) struct Verdicts(FxHashMap<(Stack, Text), Remembered>);

struct Remembered {
    definition: Definition,
    design: Design,
    config: Arc<Config>,
    verdict: Arc<Verdict>,
}

pub(super) fn report(project: &Project, options: &Options, verdicts: &mut Verdicts) -> Report {
    let summary = Summary {
        files: project.files,
        tables: project.subjects.len(),
        patterns: project.patterns,
        ..Summary::default()
    };
    let mut report = Report { problems: project.problems.clone(), summary, ..Report::default() };
    let mut suppressions = Suppressions::new(project);
    for (subject, verdict) in
        project.subjects.iter().zip(verdicts.update(&project.subjects, options))
    {
        report.summary.refuted += verdict.refuted;
        for finding in &verdict.findings {
            if suppressions.hide(finding, subject) {
                report.summary.suppressed += 1;
            } else {
                report.add(finding.clone(), &subject.config, options);
            }
        }
    }
    for (finding, config) in suppressions.unused(options) {
        report.add(finding, config, options);
    }
    report.findings.sort_by(|a, b| a.primary.span.order().cmp(&b.primary.span.order()));
    report
}

impl Options {
    /// Naming a rule on the command line turns it on.
    pub(super) fn runs(&self, rule: &str, config: &Config) -> bool {
        if self.rules.is_empty() {
            config.rules.get(rule) != Some(&None)
        } else {
            self.rules.iter().any(|it| it == rule)
        }
    }
}

impl Report {
    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.fails)
    }

    fn add(&mut self, mut finding: Finding, config: &Config, options: &Options) {
        if let Some(Some(severity)) = config.rules.get(finding.rule) {
            finding.set_severity(*severity);
        }
        finding.fails = options.fail_on.unwrap_or(config.fail_on).fails(finding.severity());
        self.findings.push(finding);
    }
}

impl Verdicts {
    fn update(&mut self, subjects: &[Subject], options: &Options) -> Vec<Arc<Verdict>> {
        let identity = |subject: &Subject| {
            (subject.design.table.stack.clone(), subject.design.table.id.clone())
        };
        let remembered = |subject: &Subject| {
            Some(Arc::clone(
                &self.0.get(&identity(subject)).filter(|it| it.is_of(subject))?.verdict,
            ))
        };
        let known: Vec<_> = subjects.iter().map(remembered).collect();
        let stale: Vec<_> = subjects
            .iter()
            .zip(&known)
            .filter(|(_, it)| it.is_none())
            .map(|(subject, _)| subject)
            .collect();
        let fresh = map_in_parallel(&stale, |subject| Arc::new(judge(subject, options)));
        for (subject, verdict) in stale.iter().zip(&fresh) {
            let Subject { definition, design, config, .. } = subject;
            let (definition, design, config, verdict) =
                (definition.clone(), design.clone(), Arc::clone(config), Arc::clone(verdict));
            self.0.insert(identity(subject), Remembered { definition, design, config, verdict });
        }
        if self.0.len() > subjects.len() {
            let alive: rustc_hash::FxHashSet<_> = subjects.iter().map(identity).collect();
            self.0.retain(|table, _| alive.contains(table));
        }
        let mut fresh = fresh.into_iter();
        known.into_iter().filter_map(|verdict| verdict.or_else(|| fresh.next())).collect()
    }
}

impl Remembered {
    fn is_of(&self, subject: &Subject) -> bool {
        fn same<T: PartialEq>(a: &[Arc<T>], b: &[Arc<T>]) -> bool {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
        }
        let (old, new) = (&self.design, &subject.design);
        Arc::ptr_eq(&self.config, &subject.config)
            && same(std::slice::from_ref(&old.table), std::slice::from_ref(&new.table))
            && same(&self.definition.other_branches, &subject.definition.other_branches)
            && same(&old.entities, &new.entities)
            && same(&old.patterns, &new.patterns)
            && (old.complete, old.horizon_seconds) == (new.complete, new.horizon_seconds)
    }
}

/// Checks each branch of a table. A fault that only some branches have says which.
fn judge(subject: &Subject, options: &Options) -> Verdict {
    let mut found: Vec<(Finding, Vec<Vec<Text>>)> = Vec::new();
    let mut refuted = 0;
    for (nth, design) in subject.designs().enumerate() {
        let verdict =
            rules::check(&design, &subject.config, |rule| options.runs(rule.id, &subject.config));
        refuted = refuted.max(verdict.refuted);
        for finding in verdict.findings {
            let is_same = |it: &Finding| {
                it.rule == finding.rule
                    && it.primary.span == finding.primary.span
                    && it.message == finding.message
            };
            match found.iter_mut().take_while(|_| nth > 0).find(|(it, _)| is_same(it)) {
                Some((_, branches)) => branches.push(design.table.branch.clone()),
                None => found.push((finding, vec![design.table.branch.clone()])),
            }
        }
    }
    let table = &subject.design.table;
    let complete = |(mut finding, branches): (Finding, Vec<Vec<Text>>)| {
        if branches.len() < subject.definition.branches().count() {
            let common: Vec<_> = branches[0]
                .iter()
                .filter(|it| branches.iter().all(|branch| branch.contains(it)))
                .collect();
            let conditions =
                if common.is_empty() { words::list(&branches[0]) } else { words::list(common) };
            finding.message = format!("{} (when {conditions})", finding.message);
        }
        if let Some(path) = &table.construct_path {
            finding.message = format!("{} (CDK construct {path})", finding.message);
        }
        finding
            .related(table.callers.last().map(|span| Label::new(span, "through this module call")))
    };
    Verdict { findings: found.into_iter().map(complete).collect(), refuted }
}
