//! Runs the rules on a table, in each branch of its conditions, and remembers the verdict.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::Lineage;
use super::{Options, Subject};
use crate::config::Config;
use crate::load::{catch_panic, map_in_parallel};
use crate::model::{Assumption, Change, Definition, Deployer, Design, Fate, Stack, Table};
use crate::proof::{defects, is_certain};
use crate::rules::{self, Finding, Label, Verdict, words};
use crate::source::Text;

/// The last verdict on each table, with all that it was made from.
#[derive(Clone, Default)]
pub(super) struct Verdicts(FxHashMap<(Stack, Text), Arc<Remembered>>);

struct Remembered {
    definition: Definition,
    design: Design,
    config: Arc<Config>,
    verdict: Arc<Verdict>,
}

impl Verdicts {
    /// The verdict on each subject's design.
    pub fn update(&mut self, subjects: &[Subject], options: &Options) -> Vec<Arc<Verdict>> {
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
        let fresh = map_in_parallel(&stale, |subject| {
            Arc::new(guarded(subject, || judge(subject.designs().collect(), subject, options)))
        });
        for (subject, verdict) in stale.iter().zip(&fresh) {
            let Subject { definition, design, config, .. } = subject;
            let (definition, design, config, verdict) =
                (definition.clone(), design.clone(), Arc::clone(config), Arc::clone(verdict));
            self.0.insert(
                identity(subject),
                Arc::new(Remembered { definition, design, config, verdict }),
            );
        }
        if self.0.len() > subjects.len() {
            let alive: FxHashSet<_> = subjects.iter().map(identity).collect();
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
            && old.maybe_read == new.maybe_read
            && (old.complete, old.horizon_seconds) == (new.complete, new.horizon_seconds)
    }
}

/// A panic while judging a table costs only that table.
pub(super) fn guarded(subject: &Subject, judge: impl FnOnce() -> Verdict) -> Verdict {
    catch_panic(judge).unwrap_or_else(|panic| Verdict {
        problem: Some(panic.problem_at(&subject.design.table.span)),
        ..Verdict::default()
    })
}

/// The verdict on deploying what became of a table. A plan may say whether that replaces it.
pub(super) fn judge_change(
    lineage: &Lineage<'_>,
    is_replacement_planned: Option<bool>,
    options: &Options,
) -> Verdict {
    let subject = lineage.after.unwrap_or(lineage.before);
    let is_untouched = lineage.fate == Fate::Kept
        && Arc::ptr_eq(&lineage.before.design.table, &subject.design.table);
    // A definition that DynamoDB refuses was never deployed, so mending it replaces nothing.
    let was_deployed = |table: &&Arc<Table>| {
        is_replacement_planned.is_some()
            || !defects(table, &subject.config).iter().any(|it| is_certain(it, table))
    };
    let mut designs = Vec::new();
    for before in lineage
        .before
        .definition
        .branches()
        .filter(|it| !is_untouched && it.deployer != Deployer::Api)
        .filter(was_deployed)
    {
        let change = Arc::new(Change {
            is_released: lineage.is_released,
            is_replacement_planned,
            ..Change::new(before, lineage.fate.clone())
        });
        let can_follow = |after: &&Arc<Table>| {
            after.deployer == before.deployer && after.environment.can_follow(&before.environment)
        };
        let successors = subject.definition.branches().filter(can_follow);
        designs.extend(successors.map(|table| Design {
            change: Some(Arc::clone(&change)),
            ..Design::new(Arc::clone(table))
        }));
    }
    judge(designs, subject, options)
}

/// Judges the branches of one table. A fault that only some of them have says which.
fn judge(designs: Vec<Design>, subject: &Subject, options: &Options) -> Verdict {
    let mut found: Vec<(Finding, Vec<Vec<&Assumption>>)> = Vec::new();
    let mut refuted = 0;
    for (nth, design) in designs.iter().enumerate() {
        let verdict = rules::check(design, &subject.config, options.records_proofs, |rule| {
            options.runs(rule.id, &subject.config)
        });
        refuted = refuted.max(verdict.refuted);
        let earlier = design
            .change
            .iter()
            .flat_map(|change| &change.before.environment.assumptions)
            .filter(|it| !design.table.environment.assumptions.contains(it));
        let branch: Vec<_> = design.table.environment.assumptions.iter().chain(earlier).collect();
        for finding in verdict.findings {
            let is_same = |it: &Finding| {
                it.rule == finding.rule
                    && it.primary.span == finding.primary.span
                    && it.message == finding.message
            };
            match found.iter_mut().take_while(|_| nth > 0).find(|(it, _)| is_same(it)) {
                Some((_, branches)) => branches.push(branch.clone()),
                None => found.push((finding, vec![branch.clone()])),
            }
        }
    }
    let table = &subject.design.table;
    let is_removed = designs
        .iter()
        .filter_map(|it| it.change.as_deref())
        .any(|it| matches!(it.fate, Fate::Removed(_)));
    let complete = |(mut finding, branches): (Finding, Vec<Vec<&Assumption>>)| {
        if branches.len() < designs.len() {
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
        finding.related(
            table
                .callers
                .last()
                .filter(|_| !is_removed)
                .map(|span| Label::new(span, "through this module call")),
        )
    };
    Verdict { findings: found.into_iter().map(complete).collect(), refuted, problem: None }
}
