//! Makes a pattern of each request, and joins to a read of an index the writes that act on it.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::binding::{Home, Placed};
use super::entities;
use super::found::{Found, MAX_FORMS, Request, Shape};
use super::usage::Usage;
use crate::model::{Call, Definition, Design, Operation, Pattern, Step, Table};
use crate::source::{Located, Text};

pub(super) fn add_calls(
    placed: &[Placed<'_>],
    definitions: &[&Definition],
    designs: &mut [Design],
) {
    let usage = Usage::new(placed, definitions);
    let settled: Vec<_> = placed.iter().filter_map(|it| Some((it, it.settled_home()?))).collect();
    // Runs that make the same request at the same place are one pattern.
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for (at, (it, home)) in settled.iter().enumerate() {
        groups.entry((*home, it.call().span.order(), it.request.identity())).or_default().push(at);
    }
    groups.sort_by(|a, _, b, _| a.1.cmp(&b.1));
    let mut by_table = IndexMap::<usize, Vec<usize>>::new();
    groups
        .keys()
        .enumerate()
        .for_each(|(group, (home, ..))| by_table.entry(home.definition).or_default().push(group));

    let mut steps: Vec<Option<Step>> = vec![None; groups.len()];
    for (&table, own) in &by_table {
        let firsts: Vec<_> = own
            .iter()
            .map(|group| settled[groups[*group][0]].0)
            .map(|it| (it.request, &it.call().span))
            .collect();
        for (&group, entities) in own.iter().zip(entities::assign(&firsts, &mut designs[table])) {
            let runs: Vec<_> = groups[group].iter().map(|at| settled[*at]).collect();
            steps[group] = step(&runs, entities, &usage, &mut designs[table]);
        }
    }

    let mut writes = FxHashMap::<_, Vec<_>>::default();
    for (group, members) in groups.values().enumerate() {
        for (write, home) in members
            .iter()
            .map(|at| settled[*at])
            .filter(|(it, _)| it.request.operation().is_some_and(Operation::is_write))
        {
            let sources: indexmap::IndexSet<_> =
                write.request.shapes().flat_map(|it| &it.sources).collect();
            sources.into_iter().for_each(|read| {
                writes.entry((write.run.as_ptr(), *read)).or_default().push((write, home, group))
            });
        }
    }
    for (&table, own) in &by_table {
        let mut taken: FxHashMap<Text, usize> =
            designs[table].patterns.iter().map(|it| (it.name.clone(), 1)).collect();
        for (variant, &group) in own.iter().enumerate() {
            let Some(first) = &steps[group] else { continue };
            let mut dependent = IndexMap::new();
            for (read, home) in groups[group]
                .iter()
                .map(|at| settled[*at])
                .filter(|(it, _)| it.request.index.is_some())
            {
                let followers = writes.get(&(read.run.as_ptr(), read.at)).into_iter().flatten();
                let acting = followers.filter(|(write, its_home, _)| {
                    acts_on(
                        write,
                        read,
                        its_home.definition == home.definition,
                        &definitions[its_home.definition].table,
                    )
                });
                dependent.extend(acting.map(|(_, home, group)| (*group, home.definition)));
            }
            let following = dependent.into_iter().filter_map(|(group, home)| {
                let write = steps[group].as_ref()?;
                let elsewhere = (home != table)
                    .then(|| Arc::new(Design { patterns: Vec::new(), ..designs[home].clone() }));
                let call = Call { is_described: true, ..Call::clone(write.call.as_ref()?) };
                Some(Step {
                    variant: usize::MAX - variant,
                    elsewhere,
                    depends_on: Some(0),
                    call: Some(Arc::new(call)),
                    ..write.clone()
                })
            });
            let steps =
                std::iter::once(Step { variant, ..first.clone() }).chain(following).collect();
            let name = settled[groups[group][0]].0.call().name();
            let name = match *taken.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1) {
                1 => name,
                nth => format!("{name}-{nth}").into(),
            };
            designs[table].patterns.push(Arc::new(Pattern::new(name, &first.span, steps)));
        }
    }
}

fn step<'a>(
    runs: &[(&Placed<'a>, Home)],
    mut entities: Vec<Text>,
    usage: &Usage<'a>,
    design: &mut Design,
) -> Option<Step> {
    let ((first, home), table) = (runs.first()?, Arc::clone(&design.table));
    let (call, request, mut step) = (first.call(), first.request, first.request.step.clone()?);
    step.index = request
        .index
        .as_ref()
        .and_then(|it| Some(Located::new(it.value.known()?.clone(), &it.span)));
    step.range = request.ranged.first().cloned();
    step.set.retain(|it| {
        table.key.names().all(|name| *name != it.attribute)
            || is_always_set(call, request, &it.attribute)
    });
    let uses: IndexMap<_, _> = runs
        .iter()
        .rev()
        .flat_map(|(it, _)| usage.uses(it, &table))
        .map(|it| (it.value.clone(), it))
        .collect();
    let uses: Vec<_> = uses.into_values().collect();
    let is_all_seen =
        runs.iter().all(|(it, _)| !it.call().items_escape && !it.call().has_own_names);
    let asked = step.returns.is_some();
    if !asked && is_all_seen && step.reads_many() {
        step.returns = Some(uses.clone());
    }

    let covers = |declared: &Step| {
        declared.returns.as_ref().is_none_or(|listed| {
            uses.iter().all(|used| listed.iter().any(|it| it.value == used.value))
        })
    };
    let declared = design.steps().map(|(_, it)| it).find(|it| {
        it.call.is_none()
            && it.operation == step.operation
            && it.index_name() == step.index_name()
            && entities.iter().any(|name| it.touches(name))
    });
    let is_described = declared.is_some_and(covers);
    match declared {
        Some(declared) => {
            (entities, step.items, step.requests) =
                (declared.entities.clone(), declared.items.clone(), declared.requests)
        }
        None if !step.reads_many() => entities.truncate(1),
        None => {}
    }
    // A projection that is worked out from the entities would leave out what only the code knows of.
    let is_unlisted = |used: &Located<Text>| {
        design.members_of(step.index_name()).all(|it| it.template_of(&used.value).is_none())
    };
    let has_unlisted = uses.iter().chain(step.returns.iter().flatten()).any(is_unlisted);
    design
        .maybe_read
        .extend(step.index.as_ref().filter(|_| has_unlisted).map(|it| it.value.clone()));

    let call = Call {
        api: call.api,
        is_guess: home.is_guess,
        is_described,
        is_exact: request.is_exact,
        callers: call.callers().cloned().collect(),
        written: request.written.clone(),
        paging: runs.iter().map(|(it, _)| usage.paging(it, &table)).min()?,
        drops_unprocessed: usage.drops_unprocessed(call),
        uses: if asked { Vec::new() } else { uses },
    };
    Some(Step { entities, call: Some(Arc::new(call)), ..step })
}

/// Code that builds an update from an object's fields leaves out the key by a test that may not be followed.
fn is_always_set(call: &Found, request: &Request, attribute: &str) -> bool {
    let sets = |form: &Request| {
        form.step.iter().flat_map(|it| &it.set).any(|it| it.attribute == attribute)
    };
    request.is_exact
        || (call.requests.len() < MAX_FORMS
            && call
                .requests
                .iter()
                .filter(|it| it.table == request.table && it.operation() == request.operation())
                .all(sets))
}

/// Whether a write changes an item that a read chose, or writes back what the read returned. A new
/// item that only mentions it does neither.
fn acts_on(write: &Placed<'_>, read: &Placed<'_>, is_same_table: bool, table: &Table) -> bool {
    let is_from_read = |shape: &Shape| shape.sources.contains(&read.at);
    let request = write.request;
    let key = || {
        table.key.names().filter_map(|name| request.shape_of(name).or_else(|| request.shape_of("")))
    };
    let acts = match request.operation() {
        Some(Operation::Put) => {
            is_same_table
                && key().any(is_from_read)
                && key().all(|it| is_from_read(it) || it.fields.is_empty())
        }
        _ => {
            key().any(is_from_read)
                || (is_same_table && request.assigned.iter().any(|(_, it)| is_from_read(it)))
        }
    };
    let between =
        write.run.get(read.at..write.at).unwrap_or_default().iter().flat_map(|it| &it.requests);
    acts && !between.into_iter().any(|it| {
        it.step.as_ref().is_some_and(|step| step.consistent) && it.shapes().any(is_from_read)
    })
}
