//! An index that another index, or the table, makes unnecessary.

use super::words::{counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::model::{Design, Fact, Index};
use crate::proof::witness::{Goal, Measure, Saving};
use crate::proof::{Candidate, Fix, keys_differ, with_small_stand_in_writes};

enum Twin<'a> {
    Identical(&'a Index),
    Wider(&'a Index),
    Table,
}

pub(super) fn check(context: &mut Context<'_>) {
    let (design, table) = (context.design, &context.design.table);
    for index in table.indexes.iter().filter(|it| table.is_addressable(it)) {
        let Some((name, twin)) = index.name.value().zip(twin_of(design, index)) else { continue };
        if context.has_condemned(name) {
            continue;
        }
        let other = match twin {
            Twin::Identical(other) | Twin::Wider(other) => Some(other),
            Twin::Table => None,
        };
        let other_name = other.and_then(|it| it.name.value());
        let stores = [None]
            .into_iter()
            .chain(other_name.into_iter().chain([name]).cloned().map(Some))
            .collect();
        let witness = Saving {
            stores,
            reads: Vec::new(),
            goal: Goal::Illustration,
            measure: Measure::WritesPerItem,
        };
        let candidate = Candidate {
            design: &with_small_stand_in_writes(design),
            witness,
            fixes: vec![Fix::DropIndex { index: name.clone(), successor: other_name.cloned() }],
        };
        let Some(proved) = context.prover.prove(candidate) else { continue };
        let other_name = other_name.map_or("the table", |it| it.as_str());
        let (severity, likeness, unless) = match twin {
            Twin::Identical(_) => (Severity::Warning, "the same key and projection as", ""),
            Twin::Wider(_) => (
                Severity::Note,
                "the same key as the wider index",
                "unless it is there to make a busy read cheaper, or is about to take the other's place, ",
            ),
            Twin::Table => (
                Severity::Note,
                "the same key as",
                "unless it is there to keep reads off the table or to make them smaller, ",
            ),
        };
        let [before, after] =
            [&proved.before, &proved.after].map(|it| it.usage.write_units_per_second);
        let finding = Finding::new(
            proved.proof,
            severity,
            Basis::Schema,
            format!(
                "index {name} has {likeness} {other_name}, so each write to it is paid for twice"
            ),
            Label::new(&index.name.span, "adds no way to read"),
        )
        .against_index(name)
        .related(other.map(|it| Label::new(&it.name.span, "serves the same reads")))
        .story(format!(
            "a small put took {}, and {} without {name}",
            counted(before, "write unit"),
            figure(after)
        ))
        .help(format!(
            "{unless}read {other_name} instead, and {}",
            advice::drop_index(table, index)
        ));
        context.findings.push(finding);
    }
}

/// Whether an index is the one to drop of two that are identical.
pub(super) fn is_copy(design: &Design, index: &Index) -> bool {
    matches!(twin_of(design, index), Some(Twin::Identical(_)))
}

/// Whether an index is the spare copy of one that may be read.
pub(super) fn is_spare_copy(design: &Design, index: &Index) -> bool {
    let may_be_read = |twin: &Index| {
        !design.complete || twin.name.as_str().is_some_and(|name| !design.is_unread(name))
    };
    matches!(twin_of(design, index), Some(Twin::Identical(twin)) if may_be_read(twin))
}

fn twin_of<'a>(design: &'a Design, index: &'a Index) -> Option<Twin<'a>> {
    let table = &design.table;
    index.projection().filter(|_| index.key.is_known())?;
    let is_comparable = |other: &&Index| {
        other.kind == index.kind
            && other.key.is_known()
            && !keys_differ(&other.key, &index.key)
            && other.projection().is_some()
            && table.is_addressable(other)
    };
    let alike: Vec<_> = table.indexes.iter().filter(is_comparable).collect();
    // Of identical indexes the one to keep is the first that is read, or else the first.
    let identical = alike.iter().copied().filter(|it| it.projection() == index.projection());
    let kept =
        identical.min_by_key(|it| it.name.as_str().is_some_and(|name| design.is_unread(name)))?;
    if !std::ptr::eq(kept, index) {
        return Some(Twin::Identical(kept));
    }
    let is_wider = |other: &&Index| {
        other.projection() != index.projection()
            && !index.projects_all()
            && index.non_key_attributes.iter().filter_map(Fact::as_str).all(|it| other.holds(it))
    };
    let is_copy = index.is_global() && table.key.is_known() && !keys_differ(&table.key, &index.key);
    alike.into_iter().find(is_wider).map(Twin::Wider).or(is_copy.then_some(Twin::Table))
}
