//! Tells which table each request is for: by the settings of its function, by its name, or as a
//! guess by its keys.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::environment::{Environment, Environments, values_of};
use super::fit::{Fit, fit};
use crate::interpret::{ANY_ENDING, Unknown};
use crate::model::{Certainty, Definition, Request, Table};
use crate::source::{Partial, Reference, Stack, TableAttribute, Text, directory_of, distance};

/// How many letters of a partly known name make a match more than chance.
const MIN_CONSTANT: usize = 3;
/// A call that could be for more tables than this is a gap.
const MAX_CANDIDATES: usize = 8;

/// A table's name as the code gives it, with the settings filled in.
pub(super) type Name = Partial<Reference>;

/// The table that a request goes to, by the position of its definition.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Home {
    pub definition: usize,
    pub certainty: Certainty,
}

pub(super) struct Binder<'a> {
    pub definitions: &'a [&'a Definition],
    pub environments: &'a Environments<'a>,
    by_id: FxHashMap<(&'a Stack, &'a str), usize>,
    by_name: FxHashMap<&'a str, Vec<usize>>,
    by_published_setting: FxHashMap<&'a str, Vec<usize>>,
    /// The tables at or below each directory.
    below: FxHashMap<&'a Path, Vec<usize>>,
    /// For each name of a setting, the functions that have it.
    by_setting: FxHashMap<&'a str, Vec<usize>>,
    without_code: FxHashSet<usize>,
    is_one_application: bool,
    /// For each table, the words of its names.
    words: Vec<OnceLock<FxHashSet<String>>>,
}

/// A home in each of some tables, or in none if they are too many. A guess needs exactly one.
fn among(tables: &[usize], if_only: Certainty) -> Vec<Home> {
    let certainty = if tables.len() == 1 || if_only == Certainty::Guess {
        if_only
    } else {
        Certainty::OneOf(tables.len())
    };
    let most = if if_only == Certainty::Guess { 1 } else { MAX_CANDIDATES };
    tables
        .iter()
        .filter(|_| tables.len() <= most)
        .map(|&definition| Home { definition, certainty })
        .collect()
}

fn firm_if(is_sure: bool) -> Certainty {
    if is_sure { Certainty::Firm } else { Certainty::Guess }
}

impl<'a> Binder<'a> {
    pub fn new(
        definitions: &'a [&'a Definition],
        environments: &'a Environments<'a>,
        without_code: &[usize],
    ) -> Self {
        // Environments of one application deploy the same source from different roots.
        let is_shared = |place: fn(&Table) -> &Path| {
            definitions.windows(2).all(|it| place(&it[0].table) == place(&it[1].table))
        };
        let is_one_application = is_shared(|it| it.stack.root().directory())
            || is_shared(|it| directory_of(it.span.path()));
        let mut binder = Self {
            definitions,
            environments,
            by_id: FxHashMap::default(),
            by_name: FxHashMap::default(),
            by_published_setting: FxHashMap::default(),
            below: FxHashMap::default(),
            by_setting: FxHashMap::default(),
            without_code: without_code.iter().copied().collect(),
            is_one_application,
            words: vec![OnceLock::new(); definitions.len()],
        };
        for (at, definition) in definitions.iter().enumerate() {
            let table = &definition.table;
            binder.by_id.insert((&table.stack, &table.id), at);
            if let Some(setting) = &table.published_as {
                binder.by_published_setting.entry(setting).or_default().push(at);
            }
            let names: FxHashSet<_> =
                definition.branches().filter_map(|it| it.name.as_str()).collect();
            names.into_iter().for_each(|name| binder.by_name.entry(name).or_default().push(at));
            table
                .stack
                .root()
                .directory()
                .ancestors()
                .for_each(|it| binder.below.entry(it).or_default().push(at));
        }
        for (at, (_, settings)) in environments.0.iter().enumerate() {
            settings.keys().for_each(|name| binder.by_setting.entry(name).or_default().push(at));
        }
        binder
    }

    /// Each table that a request may go to or, where none can be told, the name that it gives.
    pub fn homes(
        &self,
        request: &Request,
        environment: &Environment<'_>,
        file: &Path,
    ) -> Vec<(Option<Home>, Name)> {
        let mut found = Vec::new();
        for given in request.table.alternatives().iter().filter(|it| !it.is_nothing()) {
            let spelt = given.spelt();
            let setting_of = |hole: &Unknown| environment.get(&hole.setting.as_ref()?.0);
            let setting = spelt.as_hole().and_then(|it| setting_of(it));
            let filled = spelt.fill(|hole| match setting_of(hole).map(|it| &it.values[..]) {
                Some([only]) => Name::clone(only),
                _ => Name::hole(Reference::Opaque(hint(hole))),
            });
            let names = setting.map_or_else(|| vec![&filled], |it| it.values.clone());
            let first = found.len();
            for name in names {
                let homes = self.homes_of(name, spelt.as_hole().map(|it| &**it), request, file);
                found.extend(homes.iter().map(|it| (Some(*it), Name::default())));
                found.extend(homes.is_empty().then(|| (None, name.clone())));
            }
            if setting.is_some_and(|it| !it.has_each) {
                let mut tables: Vec<_> =
                    found.drain(first..).filter_map(|(home, _)| Some(home?.definition)).collect();
                tables.sort_unstable();
                tables.dedup();
                let fitting =
                    best(tables.into_iter().map(|at| (self.fit(at, request) != Fit::No, at)));
                found.extend(
                    among(&fitting, Certainty::Firm)
                        .into_iter()
                        .map(|it| (Some(it), Name::default())),
                );
                found.extend((found.len() == first).then_some((None, filled)));
            }
        }
        found.extend(found.is_empty().then(|| (None, Name::default())));
        found
    }

    fn table_in(&self, name: &Name) -> Option<usize> {
        match name.as_hole()? {
            Reference::Table {
                stack,
                id,
                attribute: TableAttribute::Name | TableAttribute::Arn,
            } => self.by_id.get(&(stack, id.as_str())).copied(),
            _ => None,
        }
    }

    /// `unknown` is what the code has for the whole name, if it does not spell any of it.
    fn homes_of(
        &self,
        name: &Name,
        unknown: Option<&Unknown>,
        request: &Request,
        file: &Path,
    ) -> Vec<Home> {
        if let Some(at) = self.table_in(name) {
            return among(&[at], Certainty::Firm);
        }
        let setting = unknown.and_then(|it| it.setting.as_ref());
        if let Some(tables) = setting.and_then(|it| self.by_published_setting.get(&*it.0)) {
            return among(&self.nearest(tables, file), Certainty::Firm);
        }
        let name = name.split_once(":table/").map_or_else(|| name.clone(), |(_, name)| name);
        let constant = [name.prefix(), name.suffix()]
            .iter()
            .flat_map(|it| it.chars())
            .filter(|it| it.is_alphanumeric())
            .count();
        if name.as_literal().is_some() || constant >= MIN_CONSTANT {
            return self.named(&name, request, file);
        }
        let fits =
            |homes: &Vec<Home>| homes.iter().any(|it| self.fit(it.definition, request) != Fit::No);
        let fallback = || {
            let name = Name::literal(unknown?.setting.as_ref()?.1.clone()?);
            let homes = self.named(&name, request, file).into_iter().map(|it| it.definition);
            Some(self.guess(&homes.collect::<Vec<_>>()))
        };
        let hint = [name.to_string().into(), unknown.map(hint).unwrap_or_default()].join(" ");
        let set = unknown.and_then(|it| self.by_setting_name(it, request, file)).filter(fits);
        set.or_else(|| fallback().filter(fits)).unwrap_or_else(|| {
            self.best_fit(request, &hint, self.scope(file).map_or(&[], |it| it.1))
        })
    }

    /// The only one of some tables, or the first if they are one definition in several stacks.
    fn guess(&self, tables: &[usize]) -> Vec<Home> {
        let table = |at: usize| &self.definitions[at].table;
        let are_copies = tables.windows(2).all(|pair| {
            let (a, b) = (table(pair[0]), table(pair[1]));
            a.span.order() == b.span.order() && a.id == b.id
        });
        among(if are_copies { tables.get(..1).unwrap_or(tables) } else { tables }, Certainty::Guess)
    }

    fn nearest(&self, tables: &[usize], file: &Path) -> Vec<usize> {
        let directory = |at: usize| self.definitions[at].table.stack.root().directory();
        best(tables.iter().map(|at| (Reverse(distance(file, directory(*at))), *at)))
    }

    /// The nearest tables that have a name, or may have it in some environment.
    fn named(&self, name: &Name, request: &Request, file: &Path) -> Vec<Home> {
        let directory = |at: usize| self.definitions[at].table.stack.root().directory();
        let nearest = |tables: &[usize]| self.nearest(tables, file);
        let is_sure = |at: &usize| {
            self.is_one_application
                || file.starts_with(directory(*at))
                || self.fit(*at, request) == Fit::Yes
        };
        if let Some(exact) = name.as_literal().and_then(|it| self.by_name.get(it)) {
            let tables = nearest(exact);
            return among(&tables, firm_if(tables.iter().any(is_sure)));
        }
        let in_scope = self.scope(file).map_or(&[][..], |it| it.1).iter().copied();
        let may_have_it = |at: &usize| {
            self.definitions[*at].branches().any(|table| match table.full_name() {
                Some(own) => own.may_equal(name),
                // A generated name has the table's id in it.
                None => table.name.is_unknown() || name.to_string().contains(table.id.as_str()),
            })
        };
        let candidates: Vec<_> = in_scope.filter(may_have_it).collect();
        let shared = |at: &usize| {
            let own = self.definitions[*at]
                .branches()
                .filter_map(|it| it.full_name())
                .filter(|it| it.may_equal(name));
            own.map(|it| {
                it.prefix().len().min(name.prefix().len())
                    + it.suffix().len().min(name.suffix().len())
            })
            .max()
            .unwrap_or(0)
        };
        let alike =
            best(candidates.iter().map(|at| (shared(at), *at)).filter(|(shared, at)| {
                *shared > MIN_CONSTANT && self.fit(*at, request) != Fit::No
            }));
        match nearest(&alike)[..] {
            [only] => among(&[only], firm_if(self.fit(only, request) == Fit::Yes)),
            _ => self.best_fit(request, &name.to_string(), &candidates),
        }
    }

    /// The tables that the functions around a file get under a setting's name. That is no guess where
    /// the code of such a function was not found, as when a build makes it.
    fn by_setting_name(
        &self,
        unknown: &Unknown,
        request: &Request,
        file: &Path,
    ) -> Option<Vec<Home>> {
        let (scope, name) = (
            self.scope(file)?.0,
            unknown.setting.as_ref().map(|it| &it.0).or(unknown.names.first())?,
        );
        let all = || {
            (0..self.environments.0.len())
                .filter(|at| !values_of(&self.environments.0[*at].1, name).is_empty())
        };
        let functions: Vec<_> = if name.ends_with(ANY_ENDING) {
            all().collect()
        } else {
            self.by_setting.get(name.as_str())?.clone()
        };
        let near: Vec<_> = functions
            .iter()
            .filter(|at| self.environments.0[**at].0.root().path().starts_with(scope))
            .collect();
        let values =
            near.iter().flat_map(|at| values_of(&self.environments.0[**at].1, name)).flatten();
        let tables: Option<indexmap::IndexSet<_>> = values.map(|it| self.table_in(it)).collect();
        let fitting: Vec<_> =
            tables?.into_iter().filter(|at| self.fit(*at, request) != Fit::No).collect();
        let is_hidden =
            unknown.setting.is_some() && near.iter().any(|at| self.without_code.contains(at));
        let is_sure = is_hidden
            && (self.is_one_application
                || fitting.iter().all(|at| self.fit(*at, request) == Fit::Yes));
        Some(if is_sure { among(&fitting, Certainty::Firm) } else { self.guess(&fitting) })
    }

    /// The smallest directory around a file that has tables, with those.
    pub fn scope<'p>(&self, file: &'p Path) -> Option<(&'p Path, &[usize])> {
        file.ancestors().find_map(|it| Some((it, self.below.get(it)?.as_slice())))
    }

    fn best_fit(&self, request: &Request, hint: &str, tables: &[usize]) -> Vec<Home> {
        let hint = words(hint);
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
            let own = self.words[at]
                .get_or_init(|| table.names().chain(service).flat_map(words).collect());
            let shared = hint.iter().filter(|it| own.contains(*it)).count();
            let is_named = shared > 0 && shared == hint.len();
            (fit == Fit::Yes || is_named || tables.len() == 1)
                .then_some(((fit, shared, is_named && words(&table.id) == hint), at))
        };
        self.guess(&best(tables.iter().filter_map(rank)))
    }

    fn fit(&self, at: usize, request: &Request) -> Fit {
        self.definitions[at].branches().map(|table| fit(table, request)).max().unwrap_or(Fit::No)
    }

    /// Whether a request could be served by a table.
    pub fn may_fit(&self, at: usize, request: &Request) -> bool {
        self.fit(at, request) != Fit::No
    }
}

/// What the code calls an unknown value.
fn hint(unknown: &Unknown) -> Text {
    let says_something = |name: &&Text| !words(name).is_empty();
    let own = unknown
        .setting
        .as_ref()
        .map(|it| &it.0)
        .or(unknown.names.iter().find(says_something))
        .or(unknown.names.first());
    own.cloned().unwrap_or_default()
}

/// Those that rank highest.
fn best<R: Ord>(ranked: impl Iterator<Item = (R, usize)>) -> Vec<usize> {
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let top = ranked.last().map(|(rank, _)| rank);
    ranked.iter().filter(|(rank, _)| Some(rank) == top).map(|(_, at)| *at).collect()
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
