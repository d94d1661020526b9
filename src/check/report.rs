//! Gathers the verdicts on a project, less what is suppressed or was there already.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use serde::Serialize;

use super::base::Baseline;
use super::discover::{Omission, Reason};
use super::git::Base;
use super::judge::{Verdicts, guarded, is_deployable, judge_change};
use super::known::Known;
use super::lineage::{self, Lineage};
use super::suppress::Suppressions;
use super::{Gap, Options, Project, Subject};
use crate::config::Config;
use crate::load::code::Format;
use crate::load::{Unchecked, map_in_parallel};
use crate::model::{Design, Fate};
use crate::proof::Difference;
use crate::rules::{Basis, Finding, Label, UNCHECKED_TABLE, Verdict, across_tables};
use crate::source::{Files, Problem, Span};

#[derive(Debug, Default)]
pub struct Report {
    /// In the order of their files and lines.
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
    /// What was not understood in code. It fails nothing.
    pub gaps: Vec<Gap>,
    pub omissions: Vec<Omission>,
    /// Each rule that suspected a fault and could not replay it, with the table's place.
    pub not_replayed: Vec<(&'static str, Span)>,
    pub base: Option<Base>,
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
    /// Tables that could not be read or compared, whether or not their findings are shown.
    pub unchecked: usize,
    pub refuted: usize,
    /// Suspected faults that could not be replayed, counted once for each rule and table.
    pub not_replayed: usize,
    /// Findings that none of their rule's fixes cleared.
    pub unfixed: usize,
    pub suppressed: usize,
    /// Findings that are hidden because the base had them too.
    pub already_in_base: usize,
}

impl Report {
    /// The languages that are not read, of the files that mention DynamoDB.
    pub fn unread_languages(&self) -> BTreeSet<&'static str> {
        let extensions = self.gaps.iter().filter_map(|it| it.span.path().extension()?.to_str());
        extensions.filter_map(Format::unread_language).collect()
    }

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
            unchecked: project.unchecked().count(),
            unresolved: project.gaps.len(),
            ..Summary::default()
        };
        let mut report = Self {
            problems: project.problems.clone(),
            gaps: project.gaps.clone(),
            omissions: project.omissions.clone(),
            base: baseline.map(|it| it.base.clone()),
            summary,
            ..Self::default()
        };
        let current = across_tables(verdicts.update(project, options));
        let lineages = baseline
            .map(|it| lineage::trace(&it.project.subjects, project, Some(it), files).lineages)
            .unwrap_or_default();
        let mut known = baseline
            .filter(|_| options.new_only)
            .map(|it| known_at(it, &lineages, options, verdicts.clone()))
            .unwrap_or_default();

        let lost = baseline.map(|it| project.lost_from_view(&it.project)).unwrap_or_default();
        report.omissions.extend(baseline.into_iter().flat_map(|it| deleted_stacks(it, &lineages)));
        report.omissions.extend(lineages.iter().filter_map(invalid_at_base));

        let predecessors: FxHashMap<_, _> = lineages
            .iter()
            .filter_map(|it| Some((std::ptr::from_ref(it.after?), &it.before.design)))
            .collect();
        let mut suppressions = Suppressions::new(project);
        for (subject, verdict) in project.judged().zip(&current) {
            let eased = predecessors
                .get(&std::ptr::from_ref(subject))
                .and_then(|before| verdict.in_migration_from(before));
            report.take(
                eased.as_ref().unwrap_or(verdict),
                subject,
                &mut suppressions,
                &mut known,
                options,
            );
        }
        // That nothing is read is one fact, whichever file it is shown in.
        if baseline.is_some_and(|it| options.new_only && it.project.nothing_read.is_some())
            && let Some((unchecked, _)) = &project.nothing_read
        {
            known.add_in_file(&unchecked_finding(unchecked), unchecked.span.path());
        }
        for (unchecked, config) in project.unchecked().chain(&project.nothing_read).chain(&lost) {
            report.take_unchecked(unchecked, config, &mut suppressions, &mut known, options);
        }
        let planned = lineage::trace(&project.before_plans, project, None, files).lineages;
        // What a plan or a state held at the base says nothing of what is deployed from it.
        let is_source = |it: &&Lineage<'_>| {
            !it.before.design.table.is_terraform_export()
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
            report.add(finding, None, config, &mut known, options);
        }
        report.findings.sort_by(|a, b| a.primary.span.order().cmp(&b.primary.span.order()));
        // A template that is nested twice has each of its faults twice, and so has code that
        // several stacks deploy.
        let mut seen = rustc_hash::FxHashSet::default();
        report.findings.retain(|it| {
            let span = &it.primary.span;
            let is_nested = matches!(it.stack, Some(crate::model::Stack::Nested(_)));
            let is_in_code = it.basis == Basis::Code && it.pattern.is_some();
            let construct = it.construct_path.clone().filter(|_| !is_in_code);
            !(is_nested || is_in_code)
                || seen.insert((
                    span.path().to_owned(),
                    span.range(),
                    it.message.clone(),
                    construct,
                ))
        });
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
        self.summary.not_replayed += verdict.not_replayed.len();
        let table = &subject.design.table.span;
        self.not_replayed
            .extend(verdict.not_replayed.iter().map(|rule| (*rule, table.first_line())));
        self.problems.extend(verdict.problem.clone());
        let is_asked_for = |label: &Label| options.asks_for(label.span.path());
        for finding in verdict.findings.iter().filter(|it| {
            subject.is_named || it.related.iter().chain([&it.primary]).any(is_asked_for)
        }) {
            if suppressions.hide(finding, subject) {
                self.summary.suppressed += 1;
            } else {
                let design = finding.needs_table.then_some(&subject.design);
                self.add(finding.clone(), design, &subject.config, known, options);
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
            self.add(finding, None, config, known, options);
        }
    }

    fn add(
        &mut self,
        mut finding: Finding,
        design: Option<&Design>,
        config: &Config,
        known: &mut Known,
        options: &Options,
    ) {
        if known.take(&finding, design) {
            self.summary.already_in_base += 1;
            return;
        }
        if let Some(Some(severity)) = config.rules.get(finding.rule) {
            finding.set_severity(*severity);
        }
        finding.fails = options.fail_on.unwrap_or(config.fail_on).fails(finding.severity());
        self.summary.unfixed += usize::from(finding.proof().is_some_and(|it| !it.is_fixed()));
        self.findings.push(finding);
    }
}

/// A change that would have replaced a table, had that been valid.
fn invalid_at_base(lineage: &Lineage<'_>) -> Option<Omission> {
    let (before, subject) = (&lineage.before.design.table, lineage.after.unwrap_or(lineage.before));
    let after = &subject.design.table;
    let replaces =
        lineage.fate != Fate::Kept || !Difference::between(before, after).causes.is_empty();
    (replaces && !is_deployable(before, &subject.config))
        .then(|| Omission { path: after.span.path().to_owned(), reason: Reason::InvalidAtBase })
}

/// The stacks of the base that had tables, and whose source is gone.
fn deleted_stacks(baseline: &Baseline, lineages: &[Lineage<'_>]) -> Vec<Omission> {
    let traced: FxHashSet<_> =
        lineages.iter().map(|it| it.before.design.table.stack.root()).collect();
    let tables = baseline.project.subjects.iter().map(|it| &it.design.table);
    let gone = tables.filter(|it| !traced.contains(it.stack.root()) && !it.span.path().exists());
    let paths: BTreeSet<_> = gone.map(|it| it.stack.root().path()).collect();
    paths
        .into_iter()
        .map(|it| Omission { path: it.to_owned(), reason: Reason::DeletedStack })
        .collect()
}

fn unchecked_finding(Unchecked { span, cause, way_round }: &Unchecked) -> Finding {
    let label = Label::new(span, "not checked");
    Finding::about_file(UNCHECKED_TABLE, cause.clone(), label, way_round.clone()).about(cause)
}

/// The findings of the base that are not suppressed there. Taking a suppression away brings its
/// finding to light.
fn known_at(
    baseline: &Baseline,
    lineages: &[Lineage<'_>],
    options: &Options,
    mut verdicts: Verdicts,
) -> Known {
    let base = &baseline.project;
    let successors: FxHashMap<_, _> =
        lineages.iter().filter_map(|it| Some((std::ptr::from_ref(it.before), it.after?))).collect();
    let (mut known, mut suppressions) = (Known::default(), Suppressions::new(base));
    for (subject, verdict) in base.judged().zip(across_tables(verdicts.update(base, options))) {
        let shown = verdict.findings.iter().filter(|it| !suppressions.hide(it, subject));
        let (shown, in_files): (Vec<_>, Vec<_>) = shown.partition(|it| it.needs_table);
        for finding in in_files {
            let path = finding.primary.span.path();
            known.add_in_file(finding, baseline.renamed(path).unwrap_or(path));
        }
        if let Some(successor) = successors.get(&std::ptr::from_ref(subject)) {
            known.add_table(subject, successor, &shown);
        }
    }
    let mut about_files: Vec<_> = (base.unchecked())
        .map(|(it, config)| (unchecked_finding(it), config))
        .filter(|(finding, config)| !suppressions.hide_unchecked(finding, config))
        .map(|(finding, _)| finding)
        .collect();
    about_files.extend(suppressions.unused(options).into_iter().map(|(finding, _)| finding));
    for finding in about_files {
        let path = finding.primary.span.path();
        known.add_in_file(&finding, baseline.renamed(path).unwrap_or(path));
    }
    known
}
