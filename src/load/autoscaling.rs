//! Application Auto Scaling targets, which raise a table's or an index's provisioned capacity.

use crate::model::{Fact, Table};

pub(super) struct ScalingTarget {
    /// As in `table/Orders/index/ByUser`, with the table's name or its id.
    pub resource_id: Fact<crate::source::Text>,
    /// As in `dynamodb:index:WriteCapacityUnits`.
    pub dimension: Fact<crate::source::Text>,
    pub maximum: Fact<f64>,
}

impl ScalingTarget {
    /// A target that cannot be told apart from one for this table may be, so the ceiling that it
    /// would set becomes unknown.
    pub fn apply_to(&self, table: &mut Table) {
        let dimension = self.dimension.as_str();
        if dimension.is_some_and(|it| !it.starts_with("dynamodb:")) {
            return;
        }
        let target = self.resource_id.as_str().map(|id| {
            let id = id.strip_prefix("table/").unwrap_or(id);
            id.rsplit_once("/index/").map_or((id, None), |(table, index)| (table, Some(index)))
        });
        if target.is_some_and(|(name, _)| table.names().all(|known| known != name)) {
            return;
        }
        let is_certain = target.is_some() && dimension.is_some();
        let maximum =
            if is_certain { self.maximum.clone() } else { Fact::unknown(&self.maximum.span) };
        let indexes =
            table.indexes.items.iter_mut().map(|index| (Some(&index.name), &mut index.capacity));
        for (name, capacity) in indexes.chain([(None, &mut table.capacity)]) {
            if target
                .is_some_and(|(_, index)| index != name.map(|it| it.as_str().unwrap_or_default()))
            {
                continue;
            }
            let units = &mut capacity.autoscaling_maximum;
            for (word, slot) in [("Read", &mut units.read), ("Write", &mut units.write)] {
                if dimension.is_none_or(|it| it.contains(word)) && (is_certain || slot.is_unset()) {
                    *slot = maximum.clone();
                }
            }
        }
    }
}
