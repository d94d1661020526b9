//! Which of a project's tables some data is of.

use std::fs::File;
use std::path::Path;

use super::layout::Layout;
use super::stream;
use super::tally::Tally;
use crate::model::{Definition, Design, Table};
use crate::source::{Partial, Problem, did_you_mean};

const NAME_IT: &str = "say which table it is of with `--table ID`";

/// A table that data may be of.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub definition: &'a Definition,
    pub design: &'a Design,
}

pub(super) struct Owners<'a> {
    pub targets: &'a [Target<'a>],
    /// The table that the user named.
    chosen: Option<usize>,
}

impl<'a> Target<'a> {
    /// The table as it is in the environment where it has this name.
    pub fn table_called(&self, name: Option<&str>) -> &'a Table {
        let named = self.definition.branches().find(|it| name.is_some_and(|name| it.name.is(name)));
        named.unwrap_or(&self.definition.table)
    }

    pub fn is_known_as(&self, name: &str) -> bool {
        self.definition.branches().any(|it| it.address() == name || it.names().any(|it| it == name))
    }

    /// How well a deployed table's name fits: 3 if it is this one's, and 0 if it cannot be.
    fn fit(&self, name: &str) -> u8 {
        let fit = |table: &Table| match table.full_name() {
            _ if table.name.is(name) => 3,
            Some(own) if !own.may_equal(&Partial::<()>::literal(name)) => 0,
            Some(own) if !own.prefix().is_empty() => 2,
            // A generated name has the table's id in it.
            _ => 1 + u8::from(name.contains(table.id.as_str())),
        };
        self.definition.branches().map(|it| fit(it)).max().unwrap_or(0)
    }

    fn takes_first_item(&self, path: &Path) -> bool {
        let layout = Layout::new(&self.definition.table, self.design, 0, false);
        let mut fits = false;
        if let Ok(file) = File::open(path).and_then(stream::decoded) {
            _ = stream::read_items(std::io::Read::take(file, 4 << 20), |fields| {
                fits = Tally::new(&layout).add(fields, None).is_ok();
                Err(String::new())
            });
        }
        fits
    }
}

impl<'a> Owners<'a> {
    pub fn new(targets: &'a [Target<'a>], chosen: Option<&str>) -> Result<Self, String> {
        let Some(name) = chosen else { return Ok(Self { targets, chosen: None }) };
        match Self::those(targets, |it| it.is_known_as(name))[..] {
            [only] => Ok(Self { targets, chosen: Some(only) }),
            [] => {
                let ids = targets.iter().map(|it| it.definition.table.id.as_str());
                Err(format!(
                    "--table {name}: the project has no such table; {}",
                    did_you_mean(name, ids)
                ))
            }
            _ => Err(format!(
                "--table {name}: several tables are called that; name the file of one with --project"
            )),
        }
    }

    fn those(targets: &[Target<'_>], holds: impl Fn(&Target<'_>) -> bool) -> Vec<usize> {
        (0..targets.len()).filter(|at| holds(&targets[*at])).collect()
    }

    /// The table that is deployed under a name. The user's choice holds unless the name is another's.
    pub fn named(&self, name: &str, path: &Path) -> Result<usize, Problem> {
        let best = self.targets.iter().map(|it| it.fit(name)).max().filter(|it| *it > 0);
        let found = Self::those(self.targets, |it| Some(it.fit(name)) == best);
        let fault = match (self.chosen, &found[..]) {
            (Some(chosen), _) if best < Some(3) || found.contains(&chosen) => return Ok(chosen),
            (None, [only]) => return Ok(*only),
            (Some(_), _) => "is another of the project's tables than `--table` names",
            (None, []) => "is none of the project's tables",
            (None, _) => "could be any of several of the project's tables",
        };
        let problem =
            Problem::in_file(format!("this data is of table `{name}`, which {fault}"), path);
        Err(if self.chosen.is_some() {
            problem
        } else {
            problem.with_help(format!("if it is one of them, {NAME_IT}"))
        })
    }

    /// The word of a metric's label that names its table, if any does.
    pub fn table_among<'w>(&self, words: &[&'w str]) -> Option<&'w str> {
        let is_index = |word: &str| {
            self.targets
                .iter()
                .any(|it| it.definition.branches().any(|it| it.index(word).is_some()))
        };
        let fit = |word: &&str| self.targets.iter().map(|it| it.fit(word)).max();
        words.iter().rev().copied().filter(|it| !is_index(it) || fit(it) == Some(3)).max_by_key(fit)
    }

    /// The table of data that names none: the one that other data named, or the only one that fits.
    pub fn unnamed(
        &self,
        named: &[usize],
        path: &Path,
        holds_items: bool,
    ) -> Result<usize, Problem> {
        let mut found = match self.chosen {
            Some(chosen) => vec![chosen],
            None if named.is_empty() => Self::those(self.targets, |_| true),
            None => named.to_vec(),
        };
        if found.len() > 1 && holds_items {
            found.retain(|it| self.targets[*it].takes_first_item(path));
        }
        match found[..] {
            [only] => Ok(only),
            [] => Err(Problem::in_file(
                "these items have the key of none of the project's tables",
                path,
            )),
            _ => {
                Err(Problem::in_file("this could be data of several tables", path)
                    .with_help(NAME_IT))
            }
        }
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        self.chosen.is_none_or(|it| self.targets[it].is_known_as(name))
    }
}
