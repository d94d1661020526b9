//! The cost of a table in words and figures, before any format.

use super::metered;
use crate::check::{Costing, TableCost};
use crate::config::PriceOverrides;
use crate::cost::PRICES_AS_OF;
use crate::model::Table;
use crate::proof::Growth;
use crate::proof::{Estimate, Figures, Hottest, StoreEstimate};
use crate::report::grid::Grid;
use crate::rules::words::{self, bytes, counted, dollars, figure, percent};

pub(super) struct Sheet {
    pub title: String,
    /// How the table is billed.
    pub terms: String,
    pub stores: Grid,
    pub metered: Option<Grid>,
    pub patterns: Option<Grid>,
    pub remarks: Vec<String>,
}

const UNKNOWN: &str = "unknown";

impl Sheet {
    pub fn new(cost: &TableCost<'_>, has_base: bool) -> Self {
        let table = &cost.subject.design.table;
        let now = cost.now.as_ref();
        Self {
            title: table.id.to_string(),
            terms: if now.is_some() { terms(table) } else { "removed".to_owned() },
            stores: stores(cost, has_base),
            patterns: now.filter(|it| !it.patterns.is_empty()).map(patterns),
            metered: now.and_then(metered::beside_model),
            remarks: now
                .map(|it| [remarks(it), metered::remarks(&cost.subject.design, it)].concat())
                .unwrap_or_default(),
        }
    }
}

/// The total, what it leaves out, and the prices that it rests on.
pub(super) fn conclusion(costing: &Costing<'_>) -> Vec<String> {
    let is_partial = costing.estimates().any(|(_, it)| it.is_partial());
    let total = match costing.monthly_usd() {
        Some(usd) => {
            format!("{}{} a month", if is_partial { "at least " } else { "" }, dollars(usd))
        }
        None => UNKNOWN.to_owned(),
    };
    let change = match costing.change_usd() {
        Some(usd) if signed(usd) == signed(0.0) => ", the same as at the base".to_owned(),
        Some(usd) => format!(
            ", {} {} than at the base",
            dollars(usd.abs()),
            if usd > 0.0 { "more" } else { "less" }
        ),
        None => String::new(),
    };
    let is_overridden =
        costing.estimates().any(|(it, _)| it.config.prices != PriceOverrides::default());
    let overrides = if is_overridden { ", with the overrides in dynalint.toml" } else { "" };
    let mut lines = vec![format!(
        "Total: {total}{change}. Prices are for us-east-1 on {PRICES_AS_OF}{overrides}."
    )];
    if is_partial
        && costing.estimates().all(|(it, _)| it.sections.is_empty() && it.design.measured.is_none())
    {
        lines.push(
            "`dynalint init` starts a file for the rates and sizes that are unknown, and `dynalint measure` takes them from a deployed table.".to_owned(),
        );
    } else if is_partial {
        lines.push("A cost with + leaves out what is unknown: a billing mode, a pattern's `rate` or `items`, an entity's `count`, or whether the table is `complete`.".to_owned());
    }
    lines
}

pub(super) fn store_name(store: &StoreEstimate) -> String {
    crate::report::design::store_name(store.index.as_deref())
}

pub(super) fn heat(hottest: Hottest) -> String {
    let share = if hottest.share_of_limit < 0.001 {
        "<0.1%".to_owned()
    } else {
        percent(hottest.share_of_limit)
    };
    format!("{share} of {} limit", words::access(hottest.access))
}

pub(super) fn outlook(growth: &Growth, largest_today: f64) -> String {
    let (limit, (last_day, last)) =
        (bytes(growth.limit), growth.points.last().copied().unwrap_or_default());
    let outlook = match growth.full_on_day {
        Some(0) => format!("already past the limit of {limit}"),
        Some(day) => format!("and reaches the limit of {limit} in {}", words::days(day as f64)),
        None if last == growth.today() => {
            format!("under the limit of {limit}, with no known growth")
        }
        None => {
            format!("and {} in {}, under the limit of {limit}", bytes(last), words::days(last_day))
        }
    };
    let today = bytes(largest_today);
    if growth.today() < largest_today {
        let smaller = bytes(growth.today());
        format!(
            "The largest item collection is {today} today. Another grows faster: it is {smaller} today, {outlook}."
        )
    } else {
        format!("The largest item collection is {today} today, {outlook}.")
    }
}

fn terms(table: &Table) -> String {
    let billing = match table.billing_mode.is_unknown() {
        true => "billing mode unknown, priced as provisioned",
        false if table.is_on_demand() => "on demand",
        false => "provisioned",
    };
    let class = table.is_infrequent_access().then(|| "infrequent access".to_owned());
    let regions = (table.regions > 1).then(|| counted(table.regions as f64, "Region"));
    [Some(billing.to_owned()), class, regions].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn stores(cost: &TableCost<'_>, has_base: bool) -> Grid {
    let headings = ["", "write units/s", "read units/s", "stored", "hottest partition", "a month"];
    let mut grid = Grid::new(headings.into_iter().chain(has_base.then_some("change")), 1);
    let change = |usd: Option<f64>| has_base.then(|| known(usd, signed));
    let present = || cost.now.iter().flat_map(|it| &it.stores);
    for store in present() {
        let Figures { write_units_per_second, read_units_per_second, stored_bytes, monthly_usd } =
            store.figures;
        let cells = [
            store_name(store),
            known(write_units_per_second, figure),
            known(read_units_per_second, figure),
            known(stored_bytes, bytes),
            store.hottest.map_or("-".to_owned(), heat),
            at_least(monthly_usd, store.is_partial),
        ];
        grid.rows.push(
            cells
                .into_iter()
                .chain(change(cost.store_change_usd(store.index.as_deref())))
                .collect(),
        );
    }
    let mut add_total = |name: String, total: String, usd| {
        let blanks = std::iter::repeat_n(String::new(), headings.len() - 2);
        grid.rows
            .push([name].into_iter().chain(blanks).chain([total]).chain(change(usd)).collect());
    };
    let removed = cost
        .base
        .iter()
        .flat_map(|it| &it.stores)
        .filter(|old| present().all(|it| it.index != old.index));
    for store in removed.clone() {
        add_total(
            store_name(store),
            "removed".to_owned(),
            cost.store_change_usd(store.index.as_deref()),
        );
    }
    if let Some(now) = cost.now.as_ref().filter(|it| it.stores.len() + removed.count() > 1) {
        add_total(
            "in all".to_owned(),
            at_least(now.monthly_usd(), now.is_partial()),
            cost.change_usd(),
        );
    }
    grid
}

fn patterns(estimate: &Estimate) -> Grid {
    let mut grid = Grid::new(["pattern", "runs/s", "write units/s", "read units/s", "a month"], 1);
    for pattern in &estimate.patterns {
        let figures = pattern.figures;
        let rates = [
            pattern.runs_per_second,
            figures.write_units_per_second,
            figures.read_units_per_second,
        ]
        .map(|it| known(it, figure));
        grid.rows.push(
            [pattern.name.to_string()]
                .into_iter()
                .chain(rates)
                .chain([known(figures.monthly_usd, dollars)])
                .collect(),
        );
    }
    grid
}

fn remarks(estimate: &Estimate) -> Vec<String> {
    let multiplier = estimate.write_multiplier().filter(|_| estimate.stores.len() > 1);
    let multiplier = multiplier.map(|it| {
        format!(
            "Write multiplier: {}, that is, all write units for each that the table itself takes.",
            figure(it)
        )
    });
    let growth = estimate.collection.as_ref();
    multiplier
        .into_iter()
        .chain(growth.map(|it| outlook(it, estimate.largest_collection_today)))
        .collect()
}

fn known(figure: Option<f64>, spell: fn(f64) -> String) -> String {
    figure.map_or(UNKNOWN.to_owned(), spell)
}

fn at_least(usd: Option<f64>, is_partial: bool) -> String {
    known(usd, dollars) + if is_partial && usd.is_some() { "+" } else { "" }
}

fn signed(usd: f64) -> String {
    let amount = dollars(usd.abs());
    let sign = if amount == dollars(0.0) {
        ""
    } else if usd > 0.0 {
        "+"
    } else {
        "-"
    };
    format!("{sign}{amount}")
}
