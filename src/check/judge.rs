//! Runs the rules on a table, in each branch of its conditions, and remembers the verdict.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::Lineage;
use super::{Options, Project, Subject};
use crate::config::Config;
use crate::load::{catch_panic, map_in_parallel};
use crate::model::{
    Assumption, Change, Choice, Definition, Deployer, Design, Environment, Fate, Stack, Table,
};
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
    /// The verdict on each of [`Project::judged`].
    pub fn update(&mut self, project: &Project, options: &Options) -> Vec<Arc<Verdict>> {
        let subjects: Vec<_> = project.judged().collect();
        let identity = |subject: &Subject| {
            (subject.design.table.stack.clone(), subject.design.table.id.clone())
        };
        let remembered = |subject: &Subject| {
            Some(Arc::clone(
                &self.0.get(&identity(subject)).filter(|it| it.is_of(subject))?.verdict,
            ))
        };
        let known: Vec<_> = subjects.iter().copied().map(remembered).collect();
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
            let alive: FxHashSet<_> = subjects.iter().copied().map(identity).collect();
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
            && old.measured == new.measured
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
    let was_deployed = |table: &&Arc<Table>| {
        is_replacement_planned.is_some() || is_deployable(table, &subject.config)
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
            is_guarded: lineage.is_guarded,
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
        let absences = lineage.after.iter().flat_map(|it| &it.definition.absent_from);
        designs.extend(absences.filter_map(|it| removal(before, it, &subject.design.table)));
    }
    judge(designs, subject, options)
}

/// A definition that DynamoDB refuses was never deployed, so mending it replaces nothing.
pub(super) fn is_deployable(table: &Arc<Table>, config: &Config) -> bool {
    !defects(table, config).iter().any(|it| is_certain(it, table))
}

/// The removal of a table that is still defined, if it was deployed in an environment that now lacks it.
fn removal(before: &Arc<Table>, absence: &Environment, after: &Table) -> Option<Design> {
    let earlier = &before.environment;
    let is_settled = |it: &Assumption| it.choice != Choice::Open || earlier.knows(&it.subject);
    (absence.can_follow(earlier) && absence.assumptions.iter().all(is_settled)).then(|| {
        let change = Change {
            is_released: before.lifecycle.is_retained_on_removal,
            is_guarded: after.lifecycle.prevents_destroy,
            ..Change::new(before, Fate::Removed(after.span.clone()))
        };
        let table = Table { environment: absence.clone(), ..Table::clone(before) };
        Design { change: Some(Arc::new(change)), ..Design::new(Arc::new(table)) }
    })
}

/// One fault, in all the environments that have it.
struct Fault<'a> {
    finding: Finding,
    gist: String,
    /// By position among the designs.
    environments: Vec<(usize, Vec<&'a Assumption>)>,
}

/// A message without what differs between environments that have the same fault: names and figures.
fn gist(message: &str, design: &Design) -> String {
    let tables = design.change.iter().map(|it| &it.before).chain([&design.table]);
    let names = tables.filter_map(|it| it.name.as_str());
    let unnamed = names.fold(message.to_owned(), |message, name| message.replace(name, ""));
    unnamed.replace(|it: char| it.is_ascii_digit() || ",.".contains(it), "")
}

/// Judges the branches of one table. A fault that only some of them have says which.
fn judge(designs: Vec<Design>, subject: &Subject, options: &Options) -> Verdict {
    let mut found: Vec<Fault<'_>> = Vec::new();
    let (mut refuted, mut not_replayed) = (0, indexmap::IndexSet::new());
    for (nth, design) in designs.iter().enumerate() {
        let verdict = rules::check(design, &subject.config, options.records_proofs, |rule| {
            options.runs(rule.id, &subject.config)
        });
        refuted = refuted.max(verdict.refuted);
        not_replayed.extend(verdict.not_replayed);
        let earlier = design
            .change
            .iter()
            .flat_map(|change| &change.before.environment.assumptions)
            .filter(|it| !design.table.environment.assumptions.contains(it));
        let branch: Vec<_> = design.table.environment.assumptions.iter().chain(earlier).collect();
        for finding in verdict.findings {
            let gist = gist(&finding.message, design);
            let is_same = |it: &&mut Fault<'_>| {
                it.finding.rule == finding.rule
                    && it.finding.severity() == finding.severity()
                    && it.finding.primary.span == finding.primary.span
                    && it.gist == gist
                    && it.environments.last().is_some_and(|(last, _)| *last != nth)
            };
            match found.iter_mut().take_while(|_| nth > 0).find(is_same) {
                Some(fault) => fault.environments.push((nth, branch.clone())),
                None => {
                    found.push(Fault { finding, gist, environments: vec![(nth, branch.clone())] })
                }
            }
        }
    }
    let table = &subject.design.table;
    let is_removed = designs
        .iter()
        .filter_map(|it| it.change.as_deref())
        .any(|it| matches!(it.fate, Fate::Removed(_)));
    let complete = |Fault { mut finding, environments, .. }: Fault<'_>| {
        if environments.len() < designs.len() || !subject.definition.absent_from.is_empty() {
            let branches: Vec<_> = environments.into_iter().map(|it| it.1).collect();
            finding.message.push_str(&when(&branches, branches.len() < designs.len()));
        }
        finding.construct_path.clone_from(&table.construct_path);
        finding.related(table.callers.last().filter(|_| !is_removed).map(|span| {
            Label::new(
                span,
                match table.deployer {
                    Deployer::Terraform => "through this module call",
                    Deployer::CloudFormation => "in this nested stack",
                    _ => "through this call",
                },
            )
        }))
    };
    Verdict {
        findings: found.into_iter().map(complete).collect(),
        refuted,
        not_replayed: Vec::from_iter(not_replayed),
        problem: None,
    }
}

/// Names the environments that have a fault, by what they share or else by the first few.
fn when(branches: &[Vec<&Assumption>], are_only_some: bool) -> String {
    const MAX_NAMED: usize = 3;
    let is_shared = |it: &&&Assumption| branches.iter().all(|branch| branch.contains(it));
    let shared: Vec<_> = branches[0].iter().filter(is_shared).collect();
    if !shared.is_empty() {
        return format!(" (when {})", words::list(shared));
    }
    let mut named: Vec<_> = branches
        .iter()
        .map(|it| if it.is_empty() { "defaults are used".to_owned() } else { words::list(it) })
        .collect();
    named.dedup();
    named.truncate(MAX_NAMED);
    if are_only_some { format!(" (when {})", named.join(", or ")) } else { String::new() }
}
