//! A design as a reviewer looks at it, before any format. The review page and the editor share it.

mod access;
mod keys;
mod requests;
mod samples;
mod summary;

pub(super) use access::access;
pub(super) use keys::keys;
pub(super) use requests::requests;
pub(super) use samples::{Partition, partitions};
pub use summary::{of_entity, of_step};

use crate::model::{Design, Entity};

/// The table, as `None`, and then each index.
pub(super) fn stores(design: &Design) -> impl Iterator<Item = Option<&str>> {
    let indexes = design.table.indexes.iter().filter(|it| design.table.is_addressable(it));
    std::iter::once(None).chain(indexes.map(|it| it.name.as_str()))
}

pub(super) fn store_name(index: Option<&str>) -> String {
    index.map_or("table".to_owned(), |name| format!("index {name}"))
}

/// The entities that are worth showing. What only a read in code suggests is most often another view
/// of one that is written.
fn entities(design: &Design) -> Vec<&Entity> {
    let is_known = |entity: &&Entity| {
        !entity.is_inferred
            || !entity.measured_as.is_empty()
            || design
                .every_step()
                .any(|(_, it)| it.operation.is_write() && it.touches(&entity.name))
    };
    let known: Vec<_> = design.members_of(None).filter(is_known).collect();
    if known.is_empty() { design.members_of(None).collect() } else { known }
}
