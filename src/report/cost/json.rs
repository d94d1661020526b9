//! Costs as JSON. What is unknown is `null`.

use std::io::{self, Write};

use serde::Serialize;

use crate::check::{Costing, TableCost};
use crate::cost::{Billing, PRICES_AS_OF};
use crate::model::Input;
use crate::proof::{Figures, Load, PatternEstimate, StoreEstimate};
use crate::report::{Location, View, write_json};
use crate::rules::words;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    prices_as_of: &'static str,
    monthly_usd: Option<f64>,
    /// Whether `monthly_usd` leaves out something that has no figure.
    partial: bool,
    change_usd: Option<f64>,
    tables: Vec<Table<'a>>,
    removed_tables: Vec<Removed<'a>>,
}

#[derive(Serialize)]
struct Table<'a> {
    id: &'a str,
    location: Location,
    #[serde(flatten)]
    own: Store,
    write_multiplier: Option<f64>,
    largest_collection: Option<Collection>,
    /// Where the figures that are not declared come from.
    measured: Option<&'a [Input]>,
    metered_usd: Option<Billing>,
    stored_bytes_at_horizon: Option<f64>,
    indexes: Vec<Named<'a, Store>>,
    removed_indexes: Vec<Removed<'a>>,
    patterns: Vec<Named<'a, Pattern>>,
}

#[derive(Serialize)]
struct Named<'a, T> {
    name: &'a str,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize)]
struct Store {
    #[serde(flatten)]
    figures: Figures,
    writes: Load,
    reads: Load,
    hottest_partition: Option<Heat>,
    change_usd: Option<f64>,
}

#[derive(Serialize)]
struct Pattern {
    runs_per_second: Option<f64>,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Serialize)]
struct Heat {
    access: &'static str,
    share_of_limit: f64,
}

#[derive(Serialize)]
struct Collection {
    bytes_today: f64,
    most_bytes: f64,
    full_in_days: Option<u64>,
}

#[derive(Serialize)]
struct Removed<'a> {
    name: &'a str,
    change_usd: Option<f64>,
}

pub fn write(costing: &Costing<'_>, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let removed = costing.tables.iter().filter(|it| it.now.is_none());
    let document = Document {
        version: 1,
        prices_as_of: PRICES_AS_OF,
        monthly_usd: costing.monthly_usd(),
        partial: costing.estimates().any(|(_, it)| it.is_partial()),
        change_usd: costing.change_usd(),
        tables: costing.tables.iter().filter_map(|it| table(it, costing.has_base, view)).collect(),
        removed_tables: removed
            .map(|it| Removed { name: &it.subject.design.table.id, change_usd: it.change_usd() })
            .collect(),
    };
    write_json(&document, out)
}

fn table<'a>(cost: &'a TableCost<'_>, has_base: bool, view: View<'_>) -> Option<Table<'a>> {
    let (now, table) = (cost.now.as_ref()?, &cost.subject.design.table);
    let store = |store: &StoreEstimate| Store {
        figures: store.figures,
        writes: store.writes,
        reads: store.reads,
        hottest_partition: store
            .hottest
            .map(|it| Heat { access: words::access(it.access), share_of_limit: it.share_of_limit }),
        change_usd: cost.store_change_usd(store.index.as_deref()).filter(|_| has_base),
    };
    let former = cost.base.iter().flat_map(|it| &it.stores).filter_map(|it| it.index.as_deref());
    let pattern = |it: &'a PatternEstimate| Named {
        name: &it.name,
        rest: Pattern { runs_per_second: it.runs_per_second, figures: it.figures },
    };
    Some(Table {
        id: &table.id,
        location: view.location(&table.span),
        own: store(now.store(None)?),
        write_multiplier: now.write_multiplier(),
        largest_collection: now.collection.as_ref().map(|it| Collection {
            bytes_today: now.largest_collection_today,
            most_bytes: it.largest(),
            full_in_days: it.full_on_day,
        }),
        measured: cost.subject.design.measured.as_ref().map(|it| &it.figures.inputs[..]),
        metered_usd: now.billing,
        stored_bytes_at_horizon: now.stored_at_horizon,
        indexes: now
            .stores
            .iter()
            .filter_map(|it| Some(Named { name: it.index.as_deref()?, rest: store(it) }))
            .collect(),
        removed_indexes: former
            .filter(|name| now.store(Some(name)).is_none())
            .map(|name| Removed { name, change_usd: cost.store_change_usd(Some(name)) })
            .collect(),
        patterns: now.patterns.iter().map(pattern).collect(),
    })
}
