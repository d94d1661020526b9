//! A design's load and cost, from replaying all of it. What is not declared is `None`.

use super::ledger::{Ledger, Line, per_second};
use super::witness::{HotKey, Witness};
use crate::config::Config;
use crate::cost::{Tariff, Usage};
use crate::engine::Access;
use crate::model::{Design, Index};
use crate::source::Text;

pub struct Estimate {
    /// The table, then each index.
    pub stores: Vec<StoreEstimate>,
}

pub struct StoreEstimate {
    /// `None` for the table.
    pub index: Option<Text>,
    pub write_units_per_second: Option<f64>,
    pub read_units_per_second: Option<f64>,
    pub stored_bytes: Option<f64>,
    pub monthly_usd: Option<f64>,
    /// The busiest partition at peak. An LSI has none of its own.
    pub hottest: Option<Hottest>,
}

#[derive(Clone, Copy)]
pub struct Hottest {
    pub access: Access,
    pub share_of_limit: f64,
}

impl Estimate {
    pub fn of(design: &Design, config: &Config) -> Self {
        let indexes =
            design.table.indexes.iter().filter(|index| design.table.is_addressable(index));
        let stores: Vec<Option<&Index>> = std::iter::once(None).chain(indexes.map(Some)).collect();
        let ledgers: Vec<_> = stores
            .iter()
            .map(|index| Ledger::of(design, index.and_then(|it| it.name.as_str())))
            .collect();
        let lines: Vec<_> =
            ledgers.iter().flatten().flat_map(|ledger| ledger.lines.iter().cloned()).collect();
        let estimate = |(index, ledger): (&Option<&Index>, &Option<Ledger>)| {
            StoreEstimate::new(
                design,
                config,
                *index,
                &lines,
                ledger.as_ref().and_then(|it| it.stored_bytes),
            )
        };
        Self { stores: stores.iter().zip(&ledgers).map(estimate).collect() }
    }

    pub fn store(&self, index: Option<&str>) -> Option<&StoreEstimate> {
        self.stores.iter().find(|store| store.index.as_deref() == index)
    }
}

impl StoreEstimate {
    fn new(
        design: &Design,
        config: &Config,
        index: Option<&Index>,
        lines: &[Line],
        stored_bytes: Option<f64>,
    ) -> Self {
        let name = index.and_then(|index| index.name.value());
        let units = |access| {
            let own: Vec<_> = lines
                .iter()
                .filter(|line| line.store.as_ref() == name && line.access == access)
                .collect();
            let is_known = own.iter().any(|line| line.runs_per_second.is_some())
                || (own.is_empty() && design.complete);
            is_known.then(|| per_second(own, access))
        };
        let (write_units_per_second, read_units_per_second) =
            (units(Access::Write), units(Access::Read));
        let billed = |access, used| crate::cost::billed_units(&design.table, index, access, used);
        let figures = [
            billed(Access::Write, write_units_per_second),
            billed(Access::Read, read_units_per_second),
            stored_bytes,
        ];
        let [write, read, bytes] = figures.map(|figure| figure.unwrap_or(0.0));
        let usage = Usage {
            write_units_per_second: write,
            read_units_per_second: read,
            stored_bytes: bytes,
        };
        Self {
            index: name.cloned(),
            write_units_per_second,
            read_units_per_second,
            stored_bytes,
            monthly_usd: figures
                .iter()
                .any(Option::is_some)
                .then(|| Tariff::of(&design.table, &config.prices).monthly_usd(&usage)),
            hottest: index
                .is_none_or(Index::is_global)
                .then(|| hottest(design, config, name))
                .flatten(),
        }
    }
}

fn hottest(design: &Design, config: &Config, index: Option<&Text>) -> Option<Hottest> {
    let groups = design.collections_of(index.map(Text::as_str));
    let heats = groups.iter().flat_map(|group| {
        [Access::Write, Access::Read].map(|access| {
            let entities = group.iter().map(|entity| entity.name.clone()).collect();
            let heat = HotKey { index: index.cloned(), entities, access }.replay(design, config)?;
            (heat.asked > 0.0)
                .then_some(Hottest { access, share_of_limit: heat.asked / heat.limit })
        })
    });
    heats.flatten().max_by(|a, b| a.share_of_limit.total_cmp(&b.share_of_limit))
}
