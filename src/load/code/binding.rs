//! Tells which table each request is for: by the settings of its function, by a literal name, or as
//! a guess by the names in it.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::Entry;
use super::found::{Found, Name, Request};
use super::wiring::{Setting, table_of};
use crate::model::{Definition, Operation, Table};
use crate::source::{Span, distance};

/// A request with its table, if that can be told.
pub(super) struct Placed<'a> {
    /// All calls of the run that made it, and its call's place among them.
    pub run: &'a [Found],
    pub at: usize,
    pub request: &'a Request,
    pub home: Option<Home>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Home {
    pub definition: usize,
    pub is_guess: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    /// The request names nothing to judge by.
    Maybe,
    Yes,
}

pub(super) struct Binder<'a> {
    definitions: &'a [&'a Definition],
    by_id: FxHashMap<(&'a Path, &'a str), usize>,
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// The tables at or below each directory.
    below: FxHashMap<&'a Path, Vec<usize>>,
    /// The functions that have a setting of each name, each with the table that it stands for.
    by_setting: FxHashMap<&'a str, Vec<(&'a Entry<'a>, Option<usize>)>>,
    is_one_application: bool,
}

impl<'a> Placed<'a> {
    pub fn call(&self) -> &'a Found {
        &self.run[self.at]
    }

    /// The table of a request that is known well enough to be a step.
    pub fn settled_home(&self) -> Option<Home> {
        let knows_index = self.request.index.is_none() || self.request.index_name().is_some();
        self.home.filter(|_| self.request.step.is_some() && knows_index)
    }
}

impl<'a> Binder<'a> {
    pub fn new(definitions: &'a [&'a Definition], entries: &'a [Entry<'a>]) -> Self {
        let is_one_application = definitions
            .windows(2)
            .all(|it| it[0].table.stack.directory() == it[1].table.stack.directory());
        let mut binder = Self {
            definitions,
            by_id: FxHashMap::default(),
            by_name: FxHashMap::default(),
            below: FxHashMap::default(),
            by_setting: FxHashMap::default(),
            is_one_application,
        };
        for (at, table) in definitions.iter().map(|it| &it.table).enumerate() {
            binder.by_id.insert((table.stack.path(), &table.id), at);
            table
                .name
                .as_str()
                .into_iter()
                .for_each(|name| binder.by_name.entry(name).or_default().push(at));
            table
                .stack
                .directory()
                .ancestors()
                .for_each(|it| binder.below.entry(it).or_default().push(at));
        }
        for entry in entries {
            for (name, setting) in entry.environment.iter() {
                let text = if let Setting::Known(text) = setting { text.as_str() } else { "" };
                let table = table_of(text).and_then(|it| binder.by_id.get(&it).copied());
                binder.by_setting.entry(name).or_default().push((entry, table));
            }
        }
        binder
    }

    pub fn place<'r>(&self, runs: &[&'r [Found]]) -> Vec<Placed<'r>> {
        let mut placed = Vec::new();
        for run in runs {
            for (at, call) in run.iter().enumerate() {
                let forms: Vec<_> = call
                    .requests
                    .iter()
                    .map(|request| Placed {
                        run,
                        at,
                        request,
                        home: self.home(request, call.span.path()),
                    })
                    .collect();
                // Of two tables and two indexes that the code chooses between, not every pair is made.
                let has_index = |it: &Placed<'_>| {
                    it.home.zip(it.request.index_name()).is_none_or(|(home, name)| {
                        self.definitions[home.definition]
                            .branches()
                            .any(|it| it.index(name).is_some())
                    })
                };
                let served: Vec<_> = forms
                    .iter()
                    .filter(|it| has_index(it))
                    .filter_map(|it| it.request.index_name())
                    .collect();
                placed.extend(forms.into_iter().filter(|it| {
                    has_index(it)
                        || it.request.index_name().is_none_or(|name| !served.contains(&name))
                }));
            }
        }
        // A function that is also run by itself, without its settings, is no second request.
        let firmness = |it: &Placed<'_>| it.home.map(|home| !home.is_guess);
        let path = |it: &Placed<'r>| {
            std::iter::once(&it.call().span)
                .chain(it.call().callers())
                .map(Span::order)
                .collect::<Vec<_>>()
        };
        let mut best = FxHashMap::default();
        for it in &placed {
            let path = path(it);
            for length in 1..=path.len() {
                let (known, run) =
                    best.entry(path[..length].to_vec()).or_insert((firmness(it), it.run));
                if firmness(it) > *known {
                    (*known, *run) = (firmness(it), it.run);
                }
            }
        }
        placed.retain(|it| {
            best.get(&path(it))
                .is_none_or(|(known, run)| firmness(it) >= *known || std::ptr::eq(*run, it.run))
        });
        placed
    }

    fn home(&self, request: &Request, file: &Path) -> Option<Home> {
        let guess = |definition| Home { definition, is_guess: true };
        let hint = match &request.table {
            Name::Known(text) => {
                if let Some(table) = table_of(text) {
                    return self
                        .by_id
                        .get(&table)
                        .map(|&definition| Home { definition, is_guess: false });
                }
                if let Some(at) = self.named(text, file) {
                    let is_near = self.is_one_application
                        || file.starts_with(self.definitions[at].table.stack.directory());
                    return Some(Home {
                        definition: at,
                        is_guess: !is_near && self.fit(at, request) != Fit::Yes,
                    });
                }
                text
            }
            Name::Unknown { hint, fallback } => {
                let named = self
                    .set_as(hint, file)
                    .or_else(|| self.named(fallback.as_ref()?, file).map(guess));
                if let Some(home) = named.filter(|it| self.fit(it.definition, request) != Fit::No) {
                    return Some(home);
                }
                hint
            }
        };
        self.best_fit(request, hint, file).map(guess)
    }

    fn named(&self, name: &str, file: &Path) -> Option<usize> {
        let tables = self.by_name.get(name.rsplit(":table/").next()?)?;
        only_best(tables.iter().map(|at| {
            (std::cmp::Reverse(distance(file, self.definitions[*at].table.stack.directory())), *at)
        }))
    }

    /// The table that the functions around a file all get under a setting's name. That is no guess in
    /// a single application whose build hides which file such a function comes from, as CDK's does.
    fn set_as(&self, hint: &str, file: &Path) -> Option<Home> {
        let scope = self.scope(file)?.0;
        let mut near =
            self.by_setting.get(hint)?.iter().filter(|(entry, _)| entry.stack.starts_with(scope));
        let is_hidden =
            self.is_one_application && near.clone().any(|(entry, _)| entry.script.is_none());
        let definition = near.next()?.1?;
        near.all(|(_, table)| *table == Some(definition))
            .then_some(Home { definition, is_guess: !is_hidden })
    }

    /// The smallest directory around a file that has tables, with those.
    fn scope<'p>(&self, file: &'p Path) -> Option<(&'p Path, &[usize])> {
        file.ancestors().find_map(|it| Some((it, self.below.get(it)?.as_slice())))
    }

    fn best_fit(&self, request: &Request, hint: &str, file: &Path) -> Option<usize> {
        let (tables, hint) = (self.scope(file)?.1, words(hint));
        let rank = |&at: &usize| {
            let (table, fit) = (
                &self.definitions[at].table,
                Some(self.fit(at, request)).filter(|it| *it != Fit::No)?,
            );
            let service = table
                .stack
                .directory()
                .file_name()
                .and_then(|it| it.to_str())
                .filter(|_| !self.is_one_application);
            let own: FxHashSet<_> = table.names().chain(service).flat_map(words).collect();
            let shared = hint.iter().filter(|it| own.contains(*it)).count();
            let is_named = shared > 0 && shared == hint.len();
            (fit == Fit::Yes || is_named || tables.len() == 1)
                .then_some(((fit, shared, is_named && words(&table.id) == hint), at))
        };
        only_best(tables.iter().filter_map(rank))
    }

    fn fit(&self, at: usize, request: &Request) -> Fit {
        self.definitions[at].branches().map(|table| fit(table, request)).max().unwrap_or(Fit::No)
    }
}

fn fit(table: &Table, request: &Request) -> Fit {
    if request.index.is_some() && request.index_name().is_none() {
        return Fit::Maybe;
    }
    let Some(key) = table.key_of(request.index_name().map(|it| it.as_str())) else {
        return Fit::No;
    };
    let given: Vec<_> = request
        .key
        .iter()
        .map(|(name, _)| name)
        .chain(&request.ranged)
        .filter(|it| !it.is_empty())
        .collect();
    let (has_all, has_others) = (
        key.names().all(|it| given.contains(&it)),
        given.iter().any(|it| key.names().all(|name| name != *it)),
    );
    match request.operation() {
        _ if !key.is_known() => Fit::Maybe,
        Some(Operation::Put) if has_all => Fit::Yes,
        Some(Operation::Put) if !request.is_key_whole => Fit::Maybe,
        _ if has_others => Fit::No,
        _ if given.is_empty() && request.index.is_none() => Fit::Maybe,
        Some(Operation::Query | Operation::Scan) => Fit::Yes,
        _ if has_all => Fit::Yes,
        _ if request.is_key_whole => Fit::No,
        _ => Fit::Maybe,
    }
}

/// The one that ranks above all others, if one does.
fn only_best<R: Ord>(ranked: impl Iterator<Item = (R, usize)>) -> Option<usize> {
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let (rank, best) = ranked.pop()?;
    ranked.last().is_none_or(|(next, _)| *next < rank).then_some(best)
}

/// The words of a name that tell one table from another, in the singular.
fn words(name: &str) -> FxHashSet<String> {
    const COMMON: [&str; 12] = [
        "table", "name", "dynamo", "db", "ddb", "dynamodb", "aws", "env", "environ", "process",
        "module", "this",
    ];
    let snake = heck::ToSnakeCase::to_snake_case(name);
    snake
        .split('_')
        .filter(|it| it.len() > 1 && !COMMON.contains(it))
        .map(|it| it.trim_end_matches('s').to_owned())
        .collect()
}
