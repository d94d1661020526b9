//! Gathers the verdicts on a project, less what is suppressed or was there already.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::base::Baseline;
use super::judge::{Verdicts, guarded, judge_change};
use super::lineage::{self, Lineage};
use super::suppress::Suppressions;
use super::{Options, Project, Subject};
use crate::config::{Config, Severity};
use crate::load::{Unchecked, map_in_parallel};
use crate::model::{Deployer, Fate, Stack, Table};
use crate::rules::{Finding, Label, UNCHECKED_TABLE, Verdict};
use crate::source::{Files, Problem};

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    /// The files that hold tables or patterns.
    pub files: usize,
    pub tables: usize,
    pub patterns: usize,
    /// Calls, and files of code, that were not understood.
    pub unresolved: usize,
    pub refuted: usize,
    pub suppressed: usize,
    /// Findings that are hidden because the base had them too.
    pub already_in_base: usize,
}

impl Report {
    pub(super) fn new(
        project: &Project,
        baseline: Option<&Baseline>,
        options: &Options,
        verdicts: &mut Verdicts,
        files: &dyn Files,
    ) -> Self {
        let summary = Summary {
            files: project.files,
            tables: project.subjects.len(),
            patterns: project.patterns,
            unresolved: project.gaps.len(),
            ..Summary::default()
        };
        let mut report = Self { problems: project.problems.clone(), summary, ..Self::default() };
        let current = verdicts.update(&project.subjects, options);
        let lineages = baseline
            .map(|it| lineage::trace(&it.project.subjects, project, Some(&it.elsewhere), files))
            .unwrap_or_default();
        let mut known = baseline
            .filter(|_| options.new_only)
            .map(|it| Known::new(it, &lineages, options, verdicts.clone()))
            .unwrap_or_default();

        let mut suppressions = Suppressions::new(project);
        for (subject, verdict) in project.subjects.iter().zip(&current) {
            report.take(verdict, subject, &mut suppressions, &mut known, options);
        }
        for (unchecked, config) in distinct(&project.unchecked) {
            report.take_unchecked(unchecked, config, &mut suppressions, &mut known, options);
        }
        let planned = lineage::trace(&project.before_plans, project, None, files);
        // What a plan or a state held at the base says nothing of what is deployed from it.
        let is_source = |it: &&Lineage<'_>| {
            !is_export(&it.before.design.table)
                && it.after.is_none_or(|after| {
                    project.stacks.contains(after.design.table.stack.root().path())
                })
        };
        let from_plans =
            planned.iter().map(|it| (it, Some(project.plans_to_replace(&it.before.design.table))));
        let changes: Vec<_> =
            lineages.iter().filter(is_source).map(|it| (it, None)).chain(from_plans).collect();
        for ((lineage, _), verdict) in
            changes.iter().zip(map_in_parallel(&changes, |(it, is_replaced)| {
                guarded(it.after.unwrap_or(it.before), || judge_change(it, *is_replaced, options))
            }))
        {
            report.summary.tables += usize::from(matches!(lineage.fate, Fate::Removed(_)));
            report.take(
                &verdict,
                lineage.after.unwrap_or(lineage.before),
                &mut suppressions,
                &mut Known::default(),
                options,
            );
        }
        for (finding, config) in suppressions.unused(options) {
            report.add(finding, config, &mut known, options);
        }
        report.findings.sort_by(|a, b| a.primary.span.order().cmp(&b.primary.span.order()));
        report
    }

    pub fn fails(&self) -> bool {
        self.findings.iter().any(|finding| finding.fails)
    }

    fn take<'a>(
        &mut self,
        verdict: &Verdict,
        subject: &'a Subject,
        suppressions: &mut Suppressions<'a>,
        known: &mut Known,
        options: &Options,
    ) {
        self.summary.refuted += verdict.refuted;
        self.problems.extend(verdict.problem.clone());
        let is_asked_for =
            |label: &Label| options.paths.iter().any(|path| label.span.path().starts_with(path));
        for finding in verdict.findings.iter().filter(|it| {
            subject.is_named || it.related.iter().chain([&it.primary]).any(is_asked_for)
        }) {
            if suppressions.hide(finding, subject) {
                self.summary.suppressed += 1;
            } else {
                self.add(finding.clone(), &subject.config, known, options);
            }
        }
    }

    fn take_unchecked<'a>(
        &mut self,
        unchecked: &Unchecked,
        config: &'a Config,
        suppressions: &mut Suppressions<'a>,
        known: &mut Known,
        options: &Options,
    ) {
        if !options.runs(UNCHECKED_TABLE, config) {
            return;
        }
        let finding = unchecked_finding(unchecked);
        if suppressions.hide_unchecked(&finding, config) {
            self.summary.suppressed += 1;
        } else {
            self.add(finding, config, known, options);
        }
    }

    fn add(&mut self, mut finding: Finding, config: &Config, known: &mut Known, options: &Options) {
        if known.take(&finding) {
            self.summary.already_in_base += 1;
            return;
        }
        if let Some(Some(severity)) = config.rules.get(finding.rule) {
            finding.set_severity(*severity);
        }
        finding.fails = options.fail_on.unwrap_or(config.fail_on).fails(finding.severity());
        self.findings.push(finding);
    }
}

fn unchecked_finding(Unchecked { span, cause, way_round }: &Unchecked) -> Finding {
    let label = Label::new(span, "not checked");
    Finding::about_file(UNCHECKED_TABLE, cause.clone(), label, way_round.clone()).about(cause)
}

/// Each environment and each caller of a module meets the same cause again.
fn distinct<T>(entries: &[(Unchecked, T)]) -> impl Iterator<Item = &(Unchecked, T)> {
    let mut seen = FxHashSet::default();
    entries.iter().filter(move |(it, _)| seen.insert((it.span.order(), &it.cause)))
}

fn is_export(table: &Table) -> bool {
    table.deployer == Deployer::Terraform && matches!(table.stack, Stack::File(_))
}

/// The findings of the base, under the identities that they have now.
#[derive(Default)]
struct Known(FxHashMap<String, Vec<Severity>>);

impl Known {
    fn new(
        baseline: &Baseline,
        lineages: &[Lineage<'_>],
        options: &Options,
        mut verdicts: Verdicts,
    ) -> Self {
        let base = &baseline.project;
        let successors: FxHashMap<_, _> = lineages
            .iter()
            .filter_map(|it| Some((std::ptr::from_ref(it.before), it.after?)))
            .collect();
        let (mut known, mut suppressions) = (Self::default(), Suppressions::new(base));
        for (subject, verdict) in base.subjects.iter().zip(verdicts.update(&base.subjects, options))
        {
            let successor = successors.get(&std::ptr::from_ref(subject)).map(|it| &it.design.table);
            for finding in &verdict.findings {
                // Taking a suppression away brings its finding to light.
                if let (false, Some(table)) = (suppressions.hide(finding, subject), successor) {
                    known
                        .0
                        .entry(key(finding, table.stack.path(), &table.id))
                        .or_default()
                        .push(finding.severity());
                }
            }
        }
        let mut about_files: Vec<_> = distinct(&base.unchecked)
            .map(|(it, config)| (unchecked_finding(it), config))
            .filter(|(finding, config)| !suppressions.hide_unchecked(finding, config))
            .map(|(finding, _)| finding)
            .collect();
        about_files.extend(suppressions.unused(options).into_iter().map(|(finding, _)| finding));
        for finding in about_files {
            let path = finding.primary.span.path();
            known
                .0
                .entry(key(&finding, baseline.renamed(path).unwrap_or(path), ""))
                .or_default()
                .push(finding.severity());
        }
        known
    }

    /// Whether the base had the finding, and at least as badly. Each of its own hides only one.
    fn take(&mut self, finding: &Finding) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let home = finding.stack.as_ref().map_or(finding.primary.span.path(), Stack::path);
        let Some(severities) =
            self.0.get_mut(&key(finding, home, finding.table.as_deref().unwrap_or_default()))
        else {
            return false;
        };
        severities
            .iter()
            .position(|it| *it >= finding.severity())
            .map(|at| severities.swap_remove(at))
            .is_some()
    }
}

fn key(finding: &Finding, home: &Path, table: &str) -> String {
    let [rule, _, index, subject] = finding.identity();
    [rule, &home.to_string_lossy(), table, index, subject].join("\0")
}
