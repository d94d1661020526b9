//! What a request is charged, and where each charge lands.

use super::{Key, Name};

pub(super) const READ_UNIT_BYTES: u64 = 4096;
const WRITE_UNIT_BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

/// One partition key value of a table or a GSI. An LSI lives in its table's partitions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Partition {
    pub table: Name,
    pub global_index: Option<Name>,
    pub key: Key,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Charge {
    pub access: Access,
    pub units: f64,
    /// The index that the units are reported under.
    pub index: Option<Name>,
    pub partition: Partition,
    /// The place within the partition: the sort key and, in an index, then the table's key.
    pub position: Key,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Consumed(pub Vec<Charge>);

impl Consumed {
    pub fn total(&self) -> f64 {
        self.sum(|_| true)
    }

    /// The units reported under an index, or under the table itself for `None`.
    pub fn on(&self, index: Option<&str>) -> f64 {
        self.sum(|charge| charge.index.as_deref() == index)
    }

    fn sum(&self, counts: impl Fn(&Charge) -> bool) -> f64 {
        self.0.iter().filter(|charge| counts(charge)).fold(0.0, |sum, charge| sum + charge.units)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Consistency {
    Eventual,
    Strong,
    Transactional,
}

impl Consistency {
    pub(super) fn new(consistent: bool) -> Self {
        if consistent { Self::Strong } else { Self::Eventual }
    }

    /// Rounds up first, then scales.
    pub(super) fn read_units(self, bytes: u64) -> f64 {
        let scale = match self {
            Self::Eventual => 0.5,
            Self::Strong => 1.0,
            Self::Transactional => 2.0,
        };
        bytes.div_ceil(READ_UNIT_BYTES).max(1) as f64 * scale
    }
}

pub fn write_units(bytes: u64) -> f64 {
    bytes.div_ceil(WRITE_UNIT_BYTES).max(1) as f64
}
