//! Joins the sections of access-pattern files to the tables that they describe.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Section, names};
use crate::model::{Definition, Design, Pattern, Step, Table};
use crate::source::{Located, Problem, Text, did_you_mean, directory_of, display_path, distance};

pub struct Bound {
    /// For each definition, the design of its first branch.
    pub designs: Vec<Design>,
    /// For each section, the definition that it describes.
    pub owners: Vec<Option<usize>>,
    /// Each with the section that it lies in.
    pub problems: Vec<(usize, Problem)>,
}

/// A table whose sections have a mistake is left without any, so that no finding rests on it.
pub fn bind(definitions: &[&Definition], sections: &[&Section]) -> Bound {
    let finder = Finder::new(definitions);
    let bare = |at: usize| Design::new(Arc::clone(&definitions[at].table));
    let mut bound = Bound {
        designs: (0..definitions.len()).map(bare).collect(),
        owners: Vec::new(),
        problems: Vec::new(),
    };
    let mut problems = Vec::new();
    for (at, section) in sections.iter().enumerate() {
        let owner =
            finder.find(&section.table, section.source.as_ref().map(|it| it.value.as_path()));
        let owner = owner.map_err(|problem| problems.push(problem)).ok();
        if let Some(owner) = owner {
            add_entities(section, definitions[owner], &mut bound.designs[owner], &mut problems);
        }
        bound.owners.push(owner);
        bound.problems.extend(problems.drain(..).map(|problem| (at, problem)));
    }
    for (at, section) in sections.iter().enumerate() {
        let Some(owner) = bound.owners[at] else { continue };
        let table_named = |name: &Located<Text>| {
            let is_sibling = |other: &&Section| {
                other.table.value == name.value && other.table.span.path() == name.span.path()
            };
            let sibling = sections.iter().position(is_sibling).and_then(|at| bound.owners[at]);
            sibling.map_or_else(|| finder.find(name, None), Ok)
        };
        for pattern in &section.patterns {
            let named = pattern.steps.iter().flat_map(|it| &it.entities);
            named.for_each(|it| bound.designs[owner].adopt_measured(it));
            add_pattern(pattern, owner, &mut bound.designs, &table_named, &mut problems);
        }
        bound.problems.extend(problems.drain(..).map(|problem| (at, problem)));
    }
    for owner in bound.problems.iter().filter_map(|(at, _)| bound.owners[*at]) {
        bound.designs[owner] = bare(owner);
    }
    bound
}

fn add_entities(
    section: &Section,
    definition: &Definition,
    design: &mut Design,
    problems: &mut Vec<Problem>,
) {
    if let Some(measurement) = &section.measured {
        if design.measured.replace(Arc::clone(measurement)).is_some() {
            let message = format!("{} has another measured file", design.table.id);
            problems
                .push(Problem::new(message, &section.table.span).with_help("delete the older one"));
        }
        return;
    }
    let is_first = design.entities.is_empty();
    design.horizon_seconds = if is_first {
        section.horizon_seconds
    } else {
        design.horizon_seconds.max(section.horizon_seconds)
    };
    design.complete |= section.complete;
    for entity in &section.entities {
        if !is_first && design.entity(&entity.name).is_some() {
            let message = format!("{} already has an entity `{}`", design.table.id, entity.name);
            problems.push(
                Problem::new(message, &entity.span)
                    .with_help("describe it once; any file can then use it"),
            );
        }
        names::check_entity(entity, definition, problems);
        design.entities.push(Arc::clone(entity));
    }
}

/// Gives a pattern to every table that it touches, each seeing the others' steps as elsewhere.
fn add_pattern(
    pattern: &Arc<Pattern>,
    owner: usize,
    designs: &mut [Design],
    table_named: &dyn Fn(&Located<Text>) -> Result<usize, Problem>,
    problems: &mut Vec<Problem>,
) {
    let is_own = |step: &Step| {
        step.entities.iter().all(|it| !it.contains('.') || designs[owner].entity(it).is_some())
    };
    if pattern.steps.iter().all(is_own) {
        pattern.steps.iter().for_each(|step| names::check_step(step, &designs[owner], problems));
        designs[owner].patterns.push(Arc::clone(pattern));
        return;
    }

    let mut placed = Vec::new();
    for step in &pattern.steps {
        let table = step
            .entities
            .first()
            .and_then(|it| it.rsplit_once('.'))
            .filter(|_| !is_own(step))
            .map(|it| it.0);
        let home = match table
            .map_or(Ok(owner), |name| table_named(&Located::new(name.into(), &step.span)))
        {
            Ok(home) => home,
            Err(problem) => return problems.push(problem),
        };
        let prefix = table.map(|table| format!("{table}.")).unwrap_or_default();
        let entities =
            step.entities.iter().map(|it| it.strip_prefix(&prefix).unwrap_or(it).into()).collect();
        let step = Step { entities, ..step.clone() };
        names::check_step(&step, &designs[home], problems);
        placed.push((home, step));
    }
    let mut homes: Vec<_> = placed.iter().map(|(home, _)| *home).collect();
    homes.sort_unstable();
    homes.dedup();
    for here in homes {
        let seen_from_here = |(home, step): &(usize, Step)| {
            let elsewhere = (*home != here)
                .then(|| Arc::new(Design { patterns: Vec::new(), ..designs[*home].clone() }));
            Step { elsewhere, ..step.clone() }
        };
        let steps = placed.iter().map(seen_from_here).collect();
        designs[here].patterns.push(Arc::new(Pattern { steps, ..Pattern::clone(pattern) }));
    }
}

struct Finder<'a> {
    definitions: &'a [&'a Definition],
    /// By name and directory; with no directory, all tables of that name.
    named: FxHashMap<(&'a str, Option<&'a Path>), Vec<usize>>,
}

impl<'a> Finder<'a> {
    fn new(definitions: &'a [&'a Definition]) -> Self {
        let mut named = FxHashMap::<_, Vec<_>>::default();
        for (at, definition) in definitions.iter().enumerate() {
            for name in definition.branches().flat_map(|table| table.names()) {
                for directory in [None, Some(definition.table.stack.directory())] {
                    let tables = named.entry((name, directory)).or_default();
                    tables.extend((tables.last() != Some(&at)).then_some(at));
                }
            }
        }
        Self { definitions, named }
    }

    /// The table of a name that lies in `source` or, failing that, nearest to where it is named.
    fn find(&self, name: &Located<Text>, source: Option<&Path>) -> Result<usize, Problem> {
        let here = directory_of(name.span.path());
        let table = |at: usize| &self.definitions[at].table;
        let in_source = |table: &Table| {
            source.is_none_or(|it| {
                table.span.path().starts_with(it) || table.stack.path().starts_with(it)
            })
        };
        let named = |directory| self.named.get(&(name.value.as_str(), directory));
        let candidates = named(Some(here)).filter(|_| source.is_none()).or_else(|| named(None));
        let mut ranked: Vec<_> = candidates
            .into_iter()
            .flatten()
            .filter(|at| in_source(table(**at)))
            .map(|&at| {
                let directories =
                    [table(at).stack.directory(), directory_of(table(at).span.path())];
                (directories.map(|it| distance(source.unwrap_or(here), it)).into_iter().min(), at)
            })
            .collect();
        ranked.sort_unstable();
        match ranked.as_slice() {
            [] => {
                let place = if source.is_some() { " in its `source`" } else { "" };
                let known = self
                    .definitions
                    .iter()
                    .map(|it| &it.table)
                    .filter(|it| in_source(it))
                    .flat_map(|it| it.names());
                let help = format!(
                    "{}; `source` names the file that defines a table",
                    did_you_mean(&name.value, known)
                );
                Err(Problem::new(
                    format!("no table named `{}` was found{place}", name.value),
                    &name.span,
                )
                .with_help(help))
            }
            [(best, first), (next, second), ..] if best == next => {
                let [first, second] = [first, second].map(|at| {
                    format!("{} in {}", table(*at).id, display_path(table(*at).span.path(), here))
                });
                let problem = Problem::new(
                    format!("`{}` could be {first} or {second}", name.value),
                    &name.span,
                );
                Err(problem.with_help(
                    "name the table in full, or add `source` with the file that defines it",
                ))
            }
            [(_, nearest), ..] => Ok(*nearest),
        }
    }
}
