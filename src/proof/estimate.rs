//! A design's load and cost, from replaying all of it. What is not declared is `None`.

use indexmap::IndexMap;

use super::ledger::{self, Charge, per_second};
use super::measured::{LOAD, with_collection, with_created_items};
use super::witness::{Growth, HotKey, LargestCollection, Witness};
use super::{ReplayContext, tidy};
use crate::config::Config;
use crate::cost::{Billing, Tariff, Usage, billed_units};
use crate::engine::{Access, IndexKind};
use crate::model::{Design, Entity, Index, Metered, Operation};
use crate::source::Text;

pub struct Estimate {
    /// The table, then each index.
    pub stores: Vec<StoreEstimate>,
    pub patterns: Vec<PatternEstimate>,
    /// The item collection that fills first, or else gets largest. Only a table with an LSI has them.
    pub collection: Option<Growth>,
    /// The bytes in the collection that is largest today, which may be another.
    pub largest_collection_today: f64,
    /// Only for a table whose load was metered.
    pub billing: Option<Billing>,
    /// The bytes in the table and its indexes, if measured items go on being created.
    pub stored_at_horizon: Option<f64>,
}

/// The two accounts of a store's reads, or of its writes.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Load {
    /// Units a second, by the declared rates.
    pub modelled: Option<f64>,
    pub metered: Option<Metered>,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Figures {
    pub write_units_per_second: Option<f64>,
    pub read_units_per_second: Option<f64>,
    pub stored_bytes: Option<f64>,
    pub monthly_usd: Option<f64>,
}

pub struct StoreEstimate {
    /// `None` for the table.
    pub index: Option<Text>,
    pub figures: Figures,
    pub writes: Load,
    pub reads: Load,
    /// The dollars for writes, for reads and for storage.
    pub usd_by_use: [f64; 3],
    /// Whether the dollars leave out something that has no figure.
    pub is_partial: bool,
    /// The busiest partition at peak. An LSI has none of its own.
    pub hottest: Option<Hottest>,
}

pub struct PatternEstimate {
    pub name: Text,
    pub runs_per_second: Option<f64>,
    /// The cost is of the units that the pattern uses, without any idle provisioned capacity.
    pub figures: Figures,
    lines: Vec<Charge>,
}

#[derive(Clone, Copy)]
pub struct Hottest {
    pub access: Access,
    pub share_of_limit: f64,
}

impl Estimate {
    pub fn of(declared: &Design, config: &Config) -> Self {
        let counted = declared.with_retained_counts();
        let created = with_created_items(&counted);
        let design = created.as_ref().unwrap_or(&counted);
        let (table, context) = (&design.table, &ReplayContext::new(config));
        let tariff = Tariff::of(table, &config.prices);
        let indexes = table.indexes.iter().filter(|index| table.is_addressable(index));
        let mut lines = ledger::reads(design, context, |_| true);
        let mut stores = Vec::new();
        for index in std::iter::once(None).chain(indexes.map(Some)) {
            let name = index.and_then(|it| it.name.as_str());
            let upkeep = ledger::upkeep(design, context, name).unwrap_or_default();
            lines.extend(upkeep.writes);
            stores.push(StoreEstimate::new(
                design,
                context,
                &tariff,
                index,
                &lines,
                upkeep.stored_bytes,
            ));
        }
        let mut patterns: IndexMap<_, _> = design
            .patterns
            .iter()
            .filter(|it| it.name != LOAD)
            .filter(|it| {
                it.steps.iter().any(|step| step.call.as_ref().is_none_or(|call| !call.is_described))
            })
            .map(|it| (&it.name, (it.rate, Vec::new())))
            .collect();
        for line in lines {
            if let Some((_, own)) = patterns.get_mut(&line.pattern) {
                own.push(line);
            }
        }
        let patterns = patterns
            .into_iter()
            .map(|(name, (rate, lines))| PatternEstimate::new(name, rate, lines, &tariff))
            .collect();
        let growths = growths(declared, config);
        let loads =
            stores.iter().flat_map(|it| [(Access::Write, it.writes), (Access::Read, it.reads)]);
        let loads: Vec<_> = loads.filter_map(|(access, it)| Some((access, it.metered?))).collect();
        let stored_at_horizon = created.as_ref().map(Design::at_horizon).and_then(|later| {
            stores
                .iter()
                .filter_map(|it| ledger::upkeep(&later, context, it.index.as_deref())?.stored_bytes)
                .reduce(|a, b| a + b)
        });
        let full_on = |growth: &Growth| growth.full_on_day.unwrap_or(u64::MAX);
        Self {
            stores,
            patterns,
            billing: (!loads.is_empty()).then(|| Billing::of(table, &config.prices, &loads)),
            stored_at_horizon,
            largest_collection_today: growths.iter().map(Growth::today).fold(0.0, f64::max),
            collection: growths.into_iter().min_by(|a, b| {
                full_on(a).cmp(&full_on(b)).then(b.largest().total_cmp(&a.largest()))
            }),
        }
    }

    /// The units a second that the declared rates take from the table and its LSIs.
    pub(super) fn declared_units(
        design: &Design,
        context: &ReplayContext<'_>,
        access: Access,
    ) -> Option<f64> {
        let local = design.table.indexes_of(IndexKind::Local).filter_map(|it| it.name.as_str());
        let stores: Vec<_> = std::iter::once(None).chain(local.map(Some)).collect();
        let lines = match access {
            Access::Read => ledger::reads(design, context, |it| stores.contains(&it.index_name())),
            Access::Write => stores
                .iter()
                .filter_map(|it| ledger::upkeep(design, context, *it))
                .flat_map(|it| it.writes)
                .collect(),
        };
        lines.iter().any(|it| it.runs_per_second.is_some()).then(|| per_second(&lines))
    }

    pub fn store(&self, index: Option<&str>) -> Option<&StoreEstimate> {
        self.stores.iter().find(|store| store.index.as_deref() == index)
    }

    /// The cost of the table and its indexes together.
    pub fn monthly_usd(&self) -> Option<f64> {
        self.stores.iter().filter_map(|it| it.figures.monthly_usd).reduce(|a, b| a + b)
    }

    pub fn is_partial(&self) -> bool {
        self.stores.iter().any(|store| store.is_partial)
            || self.patterns.iter().any(|it| it.figures.monthly_usd.is_none())
    }

    /// The write units of the table and its indexes, divided by those of the table alone.
    pub fn write_multiplier(&self) -> Option<f64> {
        let units = |store: &StoreEstimate| store.figures.write_units_per_second;
        let own = units(self.store(None)?).filter(|it| *it > 0.0)?;
        Some(self.stores.iter().filter_map(units).sum::<f64>() / own)
    }
}

impl StoreEstimate {
    fn new(
        design: &Design,
        context: &ReplayContext<'_>,
        tariff: &Tariff,
        index: Option<&Index>,
        lines: &[Charge],
        stored_bytes: Option<f64>,
    ) -> Self {
        let name = index.and_then(|index| index.name.value());
        let own = || lines.iter().filter(|line| line.store.as_ref() == name);
        let measured = design.measured_store(name.map(Text::as_str));
        let load = |access| {
            let declared =
                || own().filter(move |line| line.access == access && line.pattern != LOAD);
            let is_known = declared().any(|line| line.runs_per_second.is_some())
                || (declared().next().is_none() && design.complete);
            Load {
                modelled: is_known.then(|| per_second(declared())),
                metered: measured.and_then(|it| it.metered(access)),
            }
        };
        let (writes, reads) = (load(Access::Write), load(Access::Read));
        // CloudWatch counts an LSI's units as its table's.
        let is_in_table = |load: Load, access| {
            let of_table = design.measured_store(None).and_then(|it| it.metered(access));
            load.modelled.is_none() && of_table.is_some() && index.is_some_and(|it| !it.is_global())
        };
        let units = |load: Load, access| {
            let created = own().filter(|it| it.access == access && it.pattern == LOAD);
            let created =
                Some(per_second(created)).filter(|it| *it > 0.0 && !is_in_table(load, access));
            let modelled = load.modelled.map(|it| it + created.unwrap_or(0.0));
            modelled.or(load.metered.map(|it| it.average)).or(created)
        };
        let (write_units_per_second, read_units_per_second) =
            (units(writes, Access::Write), units(reads, Access::Read));
        let is_metered = [(writes, Access::Write), (reads, Access::Read)].map(|(it, access)| {
            is_in_table(it, access) || (it.modelled.is_none() && it.metered.is_some())
        });
        let whole = whole_bytes(design, name);
        let stored_bytes = whole.or(stored_bytes);
        let billed = |access, used| billed_units(&design.table, index, access, used);
        let parts = [
            billed(Access::Write, write_units_per_second),
            billed(Access::Read, read_units_per_second),
            stored_bytes,
        ];
        let [write, read, bytes] = parts.map(|part| part.unwrap_or(0.0));
        let usage = Usage {
            write_units_per_second: write,
            read_units_per_second: read,
            stored_bytes: bytes,
        };
        let monthly_usd =
            parts.iter().any(Option::is_some).then(|| tidy(tariff.monthly_usd(&usage)));
        let lacks_count = design.members_of(name.map(Text::as_str)).any(|it| it.count.is_none());
        let guesses_items = design.steps().any(|(_, it)| {
            it.operation == Operation::Query
                && it.index_name() == name.map(Text::as_str)
                && it.items.is_none()
        });
        Self {
            index: name.cloned(),
            figures: Figures {
                write_units_per_second,
                read_units_per_second,
                stored_bytes,
                monthly_usd,
            },
            writes,
            reads,
            usd_by_use: tariff.itemise(&usage),
            is_partial: design.table.billing_mode.is_unknown()
                || stored_bytes.is_none()
                || (lacks_count && whole.is_none())
                || (is_metered != [true; 2]
                    && (parts.contains(&None)
                        || guesses_items
                        || own().any(|it| it.runs_per_second.is_none() || it.pattern == LOAD))),
            hottest: index
                .is_none_or(Index::is_global)
                .then(|| hottest(design, context, name))
                .flatten(),
        }
    }
}

impl PatternEstimate {
    fn new(name: &Text, runs_per_second: Option<f64>, lines: Vec<Charge>, tariff: &Tariff) -> Self {
        let units = |access| per_second(lines.iter().filter(|it| it.access == access));
        let usage = Usage {
            write_units_per_second: units(Access::Write),
            read_units_per_second: units(Access::Read),
            stored_bytes: 0.0,
        };
        // A refused request is charged nothing. Its cost is then unknown, not zero.
        let known = |figure| runs_per_second.and(Some(figure)).filter(|_| !lines.is_empty());
        let figures = Figures {
            write_units_per_second: known(usage.write_units_per_second),
            read_units_per_second: known(usage.read_units_per_second),
            stored_bytes: None,
            monthly_usd: known(tidy(tariff.monthly_usd(&usage))),
        };
        Self { name: name.clone(), runs_per_second, figures, lines }
    }

    /// What one run takes from an index, or from the table for `None`.
    pub fn units_per_run(&self, store: Option<&Text>, access: Access) -> f64 {
        let own = self.lines.iter().filter(|it| it.store.as_ref() == store && it.access == access);
        own.fold(0.0, |sum, line| sum + line.units_per_run)
    }
}

/// What a whole store was found to hold, unless a declared count says otherwise.
fn whole_bytes(design: &Design, index: Option<&Text>) -> Option<f64> {
    let own = design.measured.as_ref().map_or(&design.entities, |it| &it.own_entities);
    let is_member = |entity: &Entity| {
        design.members_of(index.map(Text::as_str)).any(|it| it.name == entity.name)
    };
    let has_totals = design.measured.as_ref().is_some_and(|it| it.figures.has_totals());
    let measured = design
        .measured_store(index.map(Text::as_str))
        .filter(|_| has_totals)
        .and_then(|it| it.stored_bytes());
    let described =
        design.table.described_bytes.iter().find(|it| it.0.as_ref() == index).map(|it| it.1);
    measured.or(described).filter(|_| !own.iter().any(|it| it.count.is_some() && is_member(it)))
}

/// The item collections of a table with an LSI: as measured, or else as the figures imply.
fn growths(design: &Design, config: &Config) -> Vec<Growth> {
    let growth = |design: &Design, group: &[&Entity]| {
        let entities = group.iter().map(|it| it.name.clone()).collect();
        LargestCollection { entities, index: None }.growth(design, &ReplayContext::new(config))
    };
    let groups = design.collections_of(None).into_iter().filter(|_| design.table.has_local_index());
    let (measured, others): (Vec<_>, Vec<_>) =
        groups.partition(|it| design.has_only_measured_volume(it));
    let collections = design.measured.iter().flat_map(|it| &it.figures.collections);
    let measured = collections.filter_map(|collection| {
        let entity = measured
            .iter()
            .flatten()
            .find(|it| it.measured_as.iter().any(|it| *it == collection.entity))?;
        growth(&with_collection(design, config, collection)?, &[entity])
    });
    measured.chain(others.iter().filter_map(|it| growth(design, it))).collect()
}

fn hottest(design: &Design, context: &ReplayContext<'_>, index: Option<&Text>) -> Option<Hottest> {
    let groups = design.collections_of(index.map(Text::as_str));
    let heats = groups.iter().flat_map(|group| {
        [Access::Write, Access::Read].map(|access| {
            let entities = group.iter().map(|entity| entity.name.clone()).collect();
            let heat =
                HotKey { index: index.cloned(), entities, access }.replay(design, context)?;
            (heat.asked > 0.0)
                .then_some(Hottest { access, share_of_limit: heat.asked / heat.limit })
        })
    });
    let burst =
        design.measured_store(index.map(Text::as_str)).and_then(|it| it.busiest_minute.as_ref());
    let limit = crate::engine::Limits::default().partition_write_units;
    let burst = burst.map(|it| Hottest {
        access: Access::Write,
        share_of_limit: it.write_units_per_second / limit,
    });
    heats.flatten().chain(burst).max_by(|a, b| a.share_of_limit.total_cmp(&b.share_of_limit))
}
