//! Prices: units and bytes into dollars.

use crate::config::{Dollars, PriceOverrides};
use crate::engine::Access;
use crate::model::{Fact, Index, Metered, Table};

pub const PRICES_AS_OF: &str = "2026-10-28";

const HOURS_A_MONTH: f64 = 730.0;
const GIGABYTE: f64 = (1u64 << 30) as f64;
/// The use that autoscaling aims for, unless it is told otherwise.
const AUTOSCALING_TARGET: f64 = 0.7;

/// Steady use of a table or an index.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub write_units_per_second: f64,
    pub read_units_per_second: f64,
    pub stored_bytes: f64,
}

/// What one table pays, in US dollars a month.
#[derive(Clone, Copy, Debug)]
pub struct Tariff {
    per_write_unit_a_second: f64,
    per_read_unit_a_second: f64,
    per_gigabyte: f64,
}

/// List prices in us-east-1 on [`PRICES_AS_OF`].
struct Prices {
    million_write_units: f64,
    million_read_units: f64,
    wcu_hour: f64,
    rcu_hour: f64,
    gb_month: f64,
}

const STANDARD_PRICES: Prices = Prices {
    million_write_units: 0.625,
    million_read_units: 0.125,
    wcu_hour: 0.00065,
    rcu_hour: 0.00013,
    gb_month: 0.25,
};

const INFREQUENT_ACCESS_PRICES: Prices = Prices {
    million_write_units: 0.78,
    million_read_units: 0.155,
    wcu_hour: 0.00081,
    rcu_hour: 0.00016,
    gb_month: 0.10,
};

impl Tariff {
    /// A table whose billing mode is unknown gets the lower, provisioned, prices, so that no
    /// saving is overstated.
    pub fn of(table: &Table, overrides: &PriceOverrides) -> Self {
        Self::billed(table, overrides, table.is_on_demand())
    }

    fn billed(table: &Table, overrides: &PriceOverrides, is_on_demand: bool) -> Self {
        let list =
            if table.is_infrequent_access() { INFREQUENT_ACCESS_PRICES } else { STANDARD_PRICES };
        let price = |set: Option<Dollars>, listed: f64| set.map_or(listed, |dollars| dollars.0);
        let (write_hour, read_hour) = if is_on_demand {
            let millions_an_hour = 3600.0 / 1e6;
            (
                price(overrides.million_write_units, list.million_write_units) * millions_an_hour,
                price(overrides.million_read_units, list.million_read_units) * millions_an_hour,
            )
        } else {
            (price(overrides.wcu_hour, list.wcu_hour), price(overrides.rcu_hour, list.rcu_hour))
        };
        // Every Region repeats each write and holds the data, but a read is served by one.
        let regions = table.regions as f64;
        Self {
            per_write_unit_a_second: write_hour * HOURS_A_MONTH * regions,
            per_read_unit_a_second: read_hour * HOURS_A_MONTH,
            per_gigabyte: price(overrides.gb_month, list.gb_month) * regions,
        }
    }

    pub fn monthly_usd(&self, usage: &Usage) -> f64 {
        self.itemise(usage).iter().sum()
    }

    /// The dollars for writes, for reads and for storage.
    pub fn itemise(&self, usage: &Usage) -> [f64; 3] {
        [
            usage.write_units_per_second * self.per_write_unit_a_second,
            usage.read_units_per_second * self.per_read_unit_a_second,
            usage.stored_bytes / GIGABYTE * self.per_gigabyte,
        ]
    }
}

/// What a metered load's units cost a month under each way of paying.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Billing {
    pub on_demand: f64,
    /// Provisioned, with each hour's peak at autoscaling's target.
    pub autoscaled: f64,
    /// Provisioned for the highest peak.
    pub fixed: f64,
}

impl Billing {
    /// `loads` are of the table and its GSIs.
    pub fn of(table: &Table, overrides: &PriceOverrides, loads: &[(Access, Metered)]) -> Self {
        let cost = |is_on_demand, units: fn(&Metered) -> f64| {
            let sum =
                |access| loads.iter().filter(|it| it.0 == access).map(|it| units(&it.1)).sum();
            let usage = Usage {
                write_units_per_second: sum(Access::Write),
                read_units_per_second: sum(Access::Read),
                stored_bytes: 0.0,
            };
            Tariff::billed(table, overrides, is_on_demand).monthly_usd(&usage)
        };
        // No capacity is under one unit.
        Self {
            on_demand: cost(true, |it| it.average),
            autoscaled: cost(false, |it| (it.hourly_peak / AUTOSCALING_TARGET).max(1.0)),
            fixed: cost(false, |it| it.peak.ceil().max(1.0)),
        }
    }
}

/// The units a second that a table or an index pays for, given those that it uses. On demand they
/// are the same; provisioned capacity is paid for whether it is used or not.
pub fn billed_units(
    table: &Table,
    index: Option<&Index>,
    access: Access,
    used: Option<f64>,
) -> Option<f64> {
    if table.is_on_demand() || table.billing_mode.is_unknown() {
        return used;
    }
    // An LSI draws on its table's capacity.
    let capacity = match index {
        Some(index) if !index.is_global() => return used.map(|_| 0.0),
        Some(index) => &index.capacity,
        None => &table.capacity,
    };
    if access == Access::Read && !capacity.replica_reads.is_empty() {
        // The reads are taken to go to the first Region. The others still pay for their least.
        let loads = std::iter::once(used).chain(std::iter::repeat(Some(0.0)));
        let each = capacity.replica_reads.iter().zip(loads);
        let each = each.filter_map(|([least, most], used)| kept(least.value(), most, used));
        return each.reduce(|a, b| a + b);
    }
    let least = capacity.autoscaling_minimum.of(access).value();
    let least = least.or(capacity.provisioned.of(access).value());
    let own = kept(least, capacity.autoscaling_maximum.of(access), used)?;
    // Each replica starts with the table's read capacity. The tariff counts writes for each Region.
    let others = if access == Access::Read { table.regions.saturating_sub(1) } else { 0 };
    Some(own + others as f64 * least.unwrap_or(&0.0))
}

/// The capacity that is kept for a load: fixed, or scaled between two bounds.
fn kept(least: Option<&f64>, most: &Fact<f64>, used: Option<f64>) -> Option<f64> {
    let scaled =
        used.filter(|_| !most.is_unset() || least.is_none()).map(|it| it / AUTOSCALING_TARGET);
    let scaled = scaled.map(|units| most.value().map_or(units, |most| units.min(*most)));
    least.copied().into_iter().chain(scaled).reduce(f64::max)
}
