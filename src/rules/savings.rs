//! What the rules about money have in common.

use super::words::{self, dollars, figure};
use super::{Context, advice};
use crate::engine::IndexKind;
use crate::model::{Design, Filter, Pattern, Step};
use crate::proof::witness::{Bill, Goal, Measure, Saving};
use crate::proof::{Fix, NewIndex, Proved};
use crate::source::Text;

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

/// Compares ways of serving one read, counting the table, the index that it reads and `another`.
pub(super) fn of_read(step: &Step, another: Option<&Text>) -> Saving {
    let indexes = step.index.iter().map(|it| &it.value).chain(another).cloned().map(Some);
    Saving {
        stores: std::iter::once(None).chain(indexes).collect(),
        reads: vec![step.id()],
        goal: Goal::MoneyByOtherReads,
        measure: Measure::ReadsPerRun,
    }
}

/// A GSI for a read, unless the read needs what a GSI cannot give or the table has no room for one.
pub(super) fn index_for(context: &Context<'_>, pattern: &Pattern, step: &Step) -> Option<NewIndex> {
    let (design, limits) = (context.design, &context.config.limits);
    let index = NewIndex::for_read(design, step)?;
    let reads_gsi = step
        .index_name()
        .and_then(|name| design.table.index(name))
        .is_some_and(|it| it.is_global());
    let feeds = |write: &Step| {
        !write.condition
            && write
                .depends_on
                .and_then(|at| pattern.steps.get(at))
                .is_some_and(|it| it.is(&step.id()))
    };
    let has_room = index.abandoned(design, step).is_some()
        || (design.table.indexes_of(IndexKind::Global).count() < limits.gsi_quota
            && limits.max_indexes.is_none_or(|most| design.table.indexes.items.len() < most));
    (has_room && !step.consistent && (reads_gsi || !pattern.steps.iter().any(feeds)))
        .then_some(index)
}

/// As in "a GSI keyed on `a`, sorted by `b`, that projects ALL".
pub(super) fn describe_index(index: &NewIndex) -> String {
    let key = |template: &crate::model::Template| match template.fields().next() {
        Some(field) if *template == crate::model::Template::field(field.clone()) => {
            format!("`{field}`")
        }
        _ => format!("\"{template}\""),
    };
    let sort = index.sort.as_ref().map(|it| format!(", sorted by {}", key(it))).unwrap_or_default();
    let test = |filter: &Filter| match &filter.test.value {
        Some(value) => format!("`{}` is \"{value}\"", filter.test.attribute),
        None => format!("`{}` passes the filter", filter.test.attribute),
    };
    let (kind, only) = match index.conditions.as_slice() {
        [] => ("a GSI", String::new()),
        tests => (
            "a sparse GSI",
            format!(", with that key written only while {}", words::list(tests.iter().map(test))),
        ),
    };
    format!(
        "{kind} keyed on {}{sort}, that projects {}{only}",
        key(&index.partition),
        advice::projection(index.attributes.as_deref())
    )
}

/// What to do with the index that a fix leaves unread, if it leaves one.
pub(super) fn leftover(design: &Design, step: &Step, fix: &Fix) -> Option<String> {
    let Fix::AddIndex(index) = fix else { return None };
    index
        .abandoned(design, step)
        .map(|name| format!("nothing else reads {name}, so remove it in a later deploy"))
}
