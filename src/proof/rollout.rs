//! The deploys that change a table's indexes one at a time, with none ever out of service.

use super::difference::Difference;
use crate::engine::{IndexKind, Limits};
use crate::model::{Fact, Index, Table};
use crate::source::Text;

/// What one deploy does.
#[derive(Clone, Debug)]
pub enum Deploy {
    /// `replaces` names the index that this one is the new form of.
    Add {
        index: Box<Index>,
        replaces: Option<Text>,
    },
    Remove(Text),
    /// Adds or removes a vector index.
    Vector(Text),
    /// Adds or removes a Region.
    Replica(Text),
}

pub fn deploys(before: &Table, after: &Table) -> Vec<Deploy> {
    let difference = Difference::between(before, after);
    let name_of = |index: &Index| index.name.value().cloned().unwrap_or_default();
    let successor = |index: &&Index| {
        let is_free = |name: &Text| before.index(name).is_none() && after.index(name).is_none();
        let name = (2..)
            .map(|n| Text::from(format!("{}-v{n}", name_of(index))))
            .find(is_free)
            .unwrap_or_default();
        let renamed = Index { name: Fact::known(name, &index.name.span), ..Index::clone(index) };
        Deploy::Add { index: Box::new(renamed), replaces: Some(name_of(index)) }
    };
    let additions = difference
        .added
        .iter()
        .map(|index| Deploy::Add { index: Box::new(Index::clone(index)), replaces: None });
    let mut removals =
        difference.removed.iter().map(|index| Deploy::Remove(name_of(index))).peekable();
    let mut room = Limits::default()
        .global_indexes
        .saturating_sub(before.indexes_of(IndexKind::Global).count());
    let mut deploys = Vec::new();
    for addition in additions {
        // An index is removed early only to stay within the quota.
        deploys.extend(removals.next_if(|_| room == 0));
        room = room.saturating_sub(1);
        deploys.push(addition);
    }
    deploys.extend(removals);
    deploys.extend(
        difference
            .edited
            .iter()
            .flat_map(|index| [successor(index), Deploy::Remove(name_of(index))]),
    );
    deploys.extend(difference.vector_indexes.into_iter().cloned().map(Deploy::Vector));
    deploys.extend(difference.replicas.into_iter().cloned().map(Deploy::Replica));
    deploys
}

/// The table after each of those deploys.
pub(super) fn revisions(before: &Table, after: &Table) -> Vec<Table> {
    let mut table = Table { indexes: before.indexes.clone(), ..after.clone() };
    table.lifecycle.vector_indexes.clone_from(&before.lifecycle.vector_indexes);
    table.lifecycle.replicas.clone_from(&before.lifecycle.replicas);
    let toggle = |names: &mut Vec<Text>, name: Text| match names.contains(&name) {
        true => names.retain(|it| *it != name),
        false => names.push(name),
    };
    let revise = |deploy| {
        match deploy {
            Deploy::Add { index, .. } => table.indexes.items.push(*index),
            Deploy::Remove(name) => table.indexes.items.retain(|index| !index.name.is(&name)),
            Deploy::Vector(name) => toggle(&mut table.lifecycle.vector_indexes, name),
            Deploy::Replica(name) => toggle(table.lifecycle.replicas.get_or_insert_default(), name),
        }
        table.clone()
    };
    deploys(before, after).into_iter().map(revise).collect()
}
