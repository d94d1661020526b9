//! Settings, from `dynalint.toml`.

mod file;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use serde::{Deserialize, Serialize};

use crate::source::Located;

pub const FILE_NAME: &str = "dynalint.toml";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// The least severity that fails a check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Note,
    Never,
}

#[derive(Debug, Default)]
pub struct Config {
    /// The file that the settings came from, unless they are the defaults.
    pub path: Option<PathBuf>,
    pub fail_on: FailOn,
    exclude: Option<Gitignore>,
    /// For each rule that is set, its severity, or `None` if it is off.
    pub rules: BTreeMap<String, Option<Severity>>,
    pub limits: Limits,
    pub prices: PriceOverrides,
    pub ignores: Vec<Ignore>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub gsi_quota: usize,
    pub max_indexes: Option<usize>,
    /// US dollars a month.
    pub min_saving: f64,
}

/// Prices in US dollars that take the place of the defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct PriceOverrides {
    pub million_write_units: Option<Dollars>,
    pub million_read_units: Option<Dollars>,
    pub wcu_hour: Option<Dollars>,
    pub rcu_hour: Option<Dollars>,
    pub gb_month: Option<Dollars>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Dollars(pub f64);

/// An `[[ignore]]` entry. What it leaves out, it does not narrow by.
#[derive(Clone, Debug)]
pub struct Ignore {
    pub rule: Located<String>,
    pub table: Option<String>,
    pub index: Option<String>,
    pub pattern: Option<String>,
}

impl Config {
    pub fn excludes(&self, path: &Path, is_directory: bool) -> bool {
        self.exclude.as_ref().is_some_and(|it| it.matched(path, is_directory).is_ignore())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            gsi_quota: crate::engine::Limits::default().global_indexes,
            max_indexes: None,
            min_saving: 10.0,
        }
    }
}

impl FailOn {
    pub fn fails(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(amount: f64) -> Result<Self, Self::Error> {
        (0.0..1e15)
            .contains(&amount)
            .then_some(Self(amount))
            .ok_or("expected an amount of zero or more")
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}
