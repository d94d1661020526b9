//! Throttling: what each partition, table and GSI can take in one second.

use rustc_hash::FxHashMap;

use super::{Access, Charge, Name, Partition};

/// Something with a limit on its units a second.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gauge {
    Partition(Partition),
    /// The provisioned capacity or on-demand maximum of a table (with its LSIs) or of a GSI.
    Capacity {
        table: Name,
        global_index: Option<Name>,
    },
}

/// Which limits a scaled request presses.
#[derive(Clone, Copy, Debug)]
pub enum Focus<'a> {
    /// The copies of the request have every key in common.
    Everything,
    /// The copies have only this in common, and are spread thin everywhere else.
    Only(&'a Gauge),
}

/// The traffic that one gauge met in the current second, in units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demand {
    pub asked: f64,
    pub served: f64,
}

#[derive(Debug, Default)]
pub(super) struct Meter {
    demand: FxHashMap<(Gauge, Access), Demand>,
}

impl Gauge {
    fn of(charge: &Charge) -> [Self; 2] {
        let Partition { table, global_index, .. } = charge.partition.clone();
        [Self::Partition(charge.partition.clone()), Self::Capacity { table, global_index }]
    }

    pub fn meets(&self, charge: &Charge) -> bool {
        match self {
            Self::Partition(partition) => *partition == charge.partition,
            Self::Capacity { table, global_index } => {
                *table == charge.partition.table && *global_index == charge.partition.global_index
            }
        }
    }
}

impl Meter {
    /// How many of `times` such requests go through. A request goes through whole or not at all,
    /// which is how a GSI that cannot keep up throttles its table.
    pub fn admit(
        &mut self,
        charges: &[Charge],
        times: f64,
        focus: Focus<'_>,
        limit: impl Fn(&Gauge, Access) -> f64,
    ) -> f64 {
        let mut needs: Vec<((Gauge, Access), f64)> = Vec::new();
        let mut need = |gauge: Gauge, charge: &Charge| {
            let key = (gauge, charge.access);
            match needs.iter_mut().find(|(other, _)| *other == key) {
                Some((_, units)) => *units += charge.units,
                None => needs.push((key, charge.units)),
            }
        };
        for charge in charges {
            match focus {
                Focus::Everything => {
                    Gauge::of(charge).into_iter().for_each(|gauge| need(gauge, charge))
                }
                Focus::Only(gauge) if gauge.meets(charge) => need(gauge.clone(), charge),
                Focus::Only(_) => {}
            }
        }

        let admitted = needs.iter().fold(times, |admitted, (key, units)| {
            let room = limit(&key.0, key.1) - self.demand.get(key).map_or(0.0, |it| it.served);
            if admitted * units <= room { admitted } else { (room / units).floor().max(0.0) }
        });
        for (key, units) in needs {
            let demand = self.demand.entry(key).or_default();
            demand.asked += times * units;
            demand.served += admitted * units;
        }
        admitted
    }

    pub fn demand(&self, gauge: &Gauge, access: Access) -> Demand {
        self.demand.get(&(gauge.clone(), access)).copied().unwrap_or_default()
    }
}
