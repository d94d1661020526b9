//! What the rules about money have in common.

use super::words::{self, dollars, figure, percent};
use super::{Basis, Context, Finding, Label, advice, oversized_projection};
use crate::config::Severity;
use crate::engine::IndexKind;
use crate::model::{Binding, Design, Operation, Pattern, Step};
use crate::proof::witness::{Bill, Goal, Measure, Saving};
use crate::proof::{Amendment, Candidate, Fix, NewIndex, Proved};
use crate::source::Text;

/// A filter that keeps less than this share drops most of what it reads.
pub(super) const LITTLE_KEPT: f64 = 0.5;
/// The shard counts that are tried for a new index with a constant key.
const SHARD_COUNTS: [u32; 4] = [1, 4, 16, 64];

impl Proved<Bill> {
    pub(super) fn saving(&self) -> String {
        dollars(self.before.monthly_usd - self.after.monthly_usd)
    }

    /// The figures that the fix changed. `change` is as in "with the narrower projection".
    pub(super) fn story(&self, change: &str) -> String {
        let (before, after) = (self.before.usage, self.after.usage);
        let changes = [
            (
                "write units a second",
                before.write_units_per_second,
                after.write_units_per_second,
                figure as fn(f64) -> String,
            ),
            (
                "read units a second",
                before.read_units_per_second,
                after.read_units_per_second,
                figure,
            ),
            ("storage", before.stored_bytes, after.stored_bytes, words::bytes),
        ];
        let changed = changes
            .into_iter()
            .map(|(what, from, to, spell)| (what, spell(from), spell(to)))
            .filter(|(_, from, to)| from != to);
        format!(
            "replaying {change} took {}",
            words::list(changed.map(|(what, from, to)| format!("{what} from {from} to {to}")))
        )
    }
}

/// Compares ways of serving one read, counting the table, the index that it reads and `others`.
pub(super) fn of_read(step: &Step, others: &[Text]) -> Saving {
    let indexes = step.index.iter().map(|it| &it.value).chain(others).cloned().map(Some);
    Saving {
        stores: std::iter::once(None).chain(indexes).collect(),
        reads: vec![step.id()],
        goal: Goal::MoneyByOtherReads,
        measure: Measure::ReadsPerRun,
    }
}

/// Proves that one of some fixes, or a GSI made for it, serves a read for less.
pub(super) fn prove_cheaper_read(
    context: &mut Context<'_>,
    pattern: &Pattern,
    step: &Step,
    mut fixes: Vec<Fix>,
) -> Option<Proved<Bill>> {
    let design = context.design;
    let index = NewIndex::for_read(design, step).filter(|index| {
        let helps = step.operation == Operation::Scan || index.absorbed(step).next().is_some();
        helps && can_read_gsi(design, pattern, step)
    });
    let existing = index.as_ref().and_then(|it| it.existing(design));
    let added =
        index.filter(|it| it.abandoned(design, step).is_some() || has_room_for_gsi(context));
    fixes.extend(existing.clone().map(Fix::AddIndex));
    if let Some(index) = &added {
        let is_constant = index.partition.fields().next().is_none() && index.range.is_some();
        let counts = SHARD_COUNTS.into_iter().filter(|it| *it == 1 || is_constant);
        fixes.extend(counts.map(|shards| Fix::AddIndex(index.with_shards(shards))));
    }
    let others: Vec<_> = existing.iter().chain(&added).map(|it| it.name.clone()).collect();
    let candidate = |fixes| Candidate { design, witness: of_read(step, &others), fixes };
    let proved = context.prover.prove(Some(candidate(fixes)).filter(|it| !it.fixes.is_empty())?)?;
    let narrower = narrowed(context, &proved.fix);
    narrower.and_then(|fix| context.prover.prove(candidate(vec![fix]))).or(Some(proved))
}

/// For a fix that adds an index, the same with less in it, if `oversized-projection` would ask for that.
pub(super) fn narrowed(context: &Context<'_>, fix: &Fix) -> Option<Fix> {
    let Fix::AddIndex(index) = fix else { return None };
    let objection = objection_to(context, index, oversized_projection::check)?;
    let Fix::Project { attributes: Some(kept), .. } = objection.proof()?.fix() else { return None };
    Some(Fix::AddIndex(index.fetching_all_but(kept.clone())))
}

/// The warning that a rule would give about a new index.
pub(super) fn objection_to(
    context: &Context<'_>,
    index: &NewIndex,
    rule: fn(&mut Context<'_>),
) -> Option<Finding> {
    let fixed = Fix::AddIndex(index.clone()).apply(context.design, 0).filter(|_| !index.exists)?;
    let mut findings = context.would_find(&fixed, rule).into_iter();
    findings.find(|it| it.index.as_ref() == Some(&index.name) && it.severity() > Severity::Note)
}

pub(super) fn has_room_for_gsi(context: &Context<'_>) -> bool {
    let (table, limits) = (&context.design.table, &context.config.limits);
    table.indexes_of(IndexKind::Global).count() < limits.gsi_quota
        && limits.max_indexes.is_none_or(|most| table.indexes.items.len() < most)
}

/// Whether a read can do with results that lag behind the table.
pub(super) fn can_read_gsi(design: &Design, pattern: &Pattern, step: &Step) -> bool {
    let lags_already = step.index.is_some() && !design.reads_local_index(step);
    let feeds = |write: &Step| {
        let read = write.depends_on.and_then(|at| pattern.steps.get(at));
        !write.condition && read.is_some_and(|it| it.is(&step.id()))
    };
    !step.consistent && (lags_already || !pattern.steps.iter().any(feeds))
}

/// The note for a costly read whose filter no key can take over.
pub(super) fn search_elsewhere(
    context: &mut Context<'_>,
    pattern: &Pattern,
    step: &Step,
) -> Option<Finding> {
    let design = context.design;
    let searched = Step { filter: NewIndex::for_read(design, step)?.remaining, ..step.clone() };
    let first = searched.filter.first()?;
    let kept = design.kept_share(&searched).filter(|it| *it < LITTLE_KEPT)?;
    let witness = Saving {
        stores: Vec::new(),
        reads: vec![step.id()],
        goal: Goal::Money,
        measure: Measure::ReadsPerRun,
    };
    let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Drop }];
    let proved = context.prover.prove(Candidate { design, witness, fixes })?;
    let tested = words::names(searched.filter.iter().map(|it| &it.test.attribute));
    let message = format!(
        "{} pays {} read units a run, or {} a month, and its filter on {tested} drops {} of what it read",
        pattern.name,
        figure(proved.before.read_units_per_run),
        proved.saving(),
        percent(1.0 - kept)
    );
    let primary = Label::new(&first.test.span, "no one key can make these tests");
    let finding = Finding::new(proved.proof.clone(), Severity::Note, Basis::Declared, message, primary)
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(pattern.name.as_str())
        .story(proved.story("without this read"))
        .help("if callers choose these tests, serve them from a search engine that the table's stream feeds, where that costs less")
        .help("if a test is the same in every run, store its outcome as an attribute with `values` and filter on that; a sparse index can then hold just those items");
    Some(finding)
}

/// As in "a GSI keyed on `a`, sorted by `b`, that projects ALL".
fn describe_index(index: &NewIndex) -> String {
    let key = |template: &crate::model::Template| match template.fields().next() {
        Some(field) if *template == crate::model::Template::field(field.clone()) => {
            format!("`{field}`")
        }
        _ => format!("\"{template}\""),
    };
    let sort = index.sort.as_ref().map(|it| format!(", sorted by {}", key(it))).unwrap_or_default();
    let (kind, only) = match index.conditions.as_slice() {
        [] => ("a GSI", String::new()),
        tests => {
            ("a sparse GSI", format!(", with that key written only while {}", conditions(tests)))
        }
    };
    let partition = match index.shards {
        1 => key(&index.partition),
        shards => {
            format!("{} with {shards} shards", key(&index.partition.with_suffix(&"shard".into())))
        }
    };
    format!(
        "{kind} keyed on {partition}{sort}, that projects {}{only}",
        advice::projection(index.attributes.as_deref())
    )
}

/// As in "`status` is "open"".
pub(super) fn conditions(tests: &[Binding]) -> String {
    let describe = |test: &Binding| {
        format!("`{}` is \"{}\"", test.attribute, test.value.as_deref().unwrap_or_default())
    };
    words::list(tests.iter().map(describe))
}

/// As in "add a GSI ..., and read that".
pub(super) fn add_index(index: &NewIndex) -> String {
    let range = index.range.as_ref().map(|it| format!(" for a range of `{it}`"));
    let (range, rest) = (
        range.unwrap_or_default(),
        if index.fetches { ", getting the rest from the table with BatchGetItem" } else { "" },
    );
    if index.exists {
        format!("read index {}{range}, whose key fits", index.name)
    } else {
        format!("add {}, and read that{range}{rest}", describe_index(index))
    }
}

/// Adds what is left to do once a read has a new index or key.
pub(super) fn with_follow_up(finding: Finding, design: &Design, step: &Step, fix: &Fix) -> Finding {
    let abandoned =
        if let Fix::AddIndex(index) = fix { index.abandoned(design, step) } else { None };
    let removal =
        abandoned.map(|name| format!("nothing else reads {name}, so remove it in a later deploy"));
    let restated = fix.apply(design, 0).and_then(|fixed| advice::restate(&fixed, &step.id()));
    removal.into_iter().chain(restated).fold(finding, Finding::help)
}
