//! Fixes that change what an index holds, or its kind.

use std::sync::Arc;

use super::{indexes_of, steps_of};
use crate::engine::{IndexDefinition, IndexKind, Limits};
use crate::model::{Design, Fact, Index, Listing, Operation, Step, Table};
use crate::source::Text;

pub(super) fn copy_to_global(
    design: &mut Design,
    name: &str,
    copy: &Text,
    attributes: Option<&[Text]>,
) -> Option<()> {
    let mut index = design.table.index(name)?.clone();
    (index.kind, index.name) = (IndexKind::Global, Fact::known(copy.clone(), &index.name.span));
    set_projection(&mut index, attributes);
    indexes_of(design).push(index);
    design.edit_steps(
        |step| step.index_name() == Some(name),
        |step| step.index.iter_mut().for_each(|it| it.value = copy.clone()),
    );
    Some(())
}

/// A GSI gives no strong reads and fetches nothing from the table, so its reads become eventual
/// and it projects all that they need.
pub(super) fn local_to_global(design: &mut Design) {
    let original = design.clone();
    let is_needless = |index: &Index| {
        original.complete && index.name.as_str().is_some_and(|name| original.is_unread(name))
    };
    indexes_of(design).retain(|it| it.is_global() || !is_needless(it));
    for index in indexes_of(design).iter_mut().filter(|it| !it.is_global()) {
        index.kind = IndexKind::Global;
        let Some(name) = index.name.value() else { continue };
        let fetched: Vec<_> =
            original.reads_of(name).flat_map(|(_, step)| original.fetched_by(step)).collect();
        if !fetched.is_empty() {
            let held = index.non_key_attributes.iter().filter_map(Fact::value).cloned();
            let all: indexmap::IndexSet<_> = held.chain(fetched).collect();
            let all = Vec::from_iter(all);
            set_projection(index, (all.len() <= Limits::PROJECTED_PER_INDEX).then_some(&all));
        }
    }
    design.edit_steps(|step| original.reads_local_index(step), |step| step.consistent = false);
}

pub(super) fn set_projection(index: &mut Index, attributes: Option<&[Text]>) {
    let span = index.projection_type.span.clone();
    let kind = match attributes {
        None => IndexDefinition::ALL,
        Some([]) => IndexDefinition::KEYS_ONLY,
        Some(_) => IndexDefinition::INCLUDE,
    };
    index.projection_type = Fact::known(kind.into(), &span);
    index.non_key_attributes = Listing::new(
        attributes.into_iter().flatten().map(|it| Fact::known(it.clone(), &span)).collect(),
        &span,
    );
}

pub(super) fn project(
    design: &mut Design,
    name: &str,
    attributes: Option<&[Text]>,
    fetching: &[Text],
) -> Option<()> {
    let table: &mut Table = Arc::make_mut(&mut design.table);
    let index = table.indexes.items.iter_mut().find(|index| index.name.is(name))?;
    set_projection(index, attributes);
    // DynamoDB fetches unprojected attributes for an LSI read. After a GSI read the caller must
    // fetch them.
    if index.kind == IndexKind::Local {
        return Some(());
    }
    for pattern in fetching {
        let steps = steps_of(design, pattern)?;
        let mut gets = Vec::new();
        for read in steps
            .iter_mut()
            .filter(|step| step.elsewhere.is_none() && step.index_name() == Some(name))
        {
            read.returns.iter_mut().for_each(|returns| {
                returns.retain(|it| attributes.is_none_or(|kept| kept.contains(&it.value)))
            });
            for (at, entity) in read.entities.iter().enumerate() {
                let requests =
                    read.items.as_ref().and_then(|items| items.get(at).copied()).unwrap_or(1.0);
                gets.push(Step {
                    requests,
                    variant: read.variant,
                    ..Step::new(Operation::Get, vec![entity.clone()], &read.span)
                });
            }
        }
        steps.extend(gets);
    }
    Some(())
}
