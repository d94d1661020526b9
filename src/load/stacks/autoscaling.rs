//! Application Auto Scaling targets, which raise a table's or an index's provisioned capacity.

use crate::model::{Fact, Table};
use crate::source::Text;

pub(super) struct ScalingTarget {
    pub target: Option<Target>,
    /// As in `dynamodb:index:WriteCapacityUnits`.
    pub dimension: Fact<Text>,
    pub minimum: Fact<f64>,
    pub maximum: Fact<f64>,
}

/// A table, by its name or its id, and perhaps one of its indexes.
#[derive(Clone)]
pub(super) struct Target {
    pub table: Text,
    index: Option<Text>,
}

impl Target {
    /// Takes a name, an ARN or `table/Name/index/Name`. A table whose name is not known is given as
    /// `${id}`.
    pub fn parse(reference: &str) -> Self {
        let rest = reference.split_once("table/").map_or(reference, |(_, rest)| rest);
        let (table, index) = rest
            .rsplit_once("/index/")
            .map_or((rest, None), |(table, index)| (table, Some(index.into())));
        let id = table.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        Self { table: id.unwrap_or(table).into(), index }
    }
}

impl ScalingTarget {
    /// A target whose table is not known may be for this one, so the ceiling that it would set
    /// becomes unknown.
    pub fn apply_to(&self, table: &mut Table) {
        let dimension = self.dimension.as_str();
        if dimension.is_some_and(|it| !it.starts_with("dynamodb:")) {
            return;
        }
        let target = self.target.as_ref().map(|it| (it.table.as_str(), it.index.as_deref()));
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
            let (least, most) =
                (&mut capacity.autoscaling_minimum, &mut capacity.autoscaling_maximum);
            for (word, least, most) in [
                ("Read", &mut least.read, &mut most.read),
                ("Write", &mut least.write, &mut most.write),
            ] {
                if dimension.is_none_or(|it| it.contains(word)) && (is_certain || most.is_unset()) {
                    *most = maximum.clone();
                    *least = if is_certain { self.minimum.clone() } else { maximum.clone() };
                }
            }
        }
    }
}
