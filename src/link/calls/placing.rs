//! Gives each request of each run its table, and remembers that for as long as the stacks stay.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::binding::Binder;
use super::{Placed, functions};
use crate::interpret::Trace;
use crate::link::Linker;
use crate::load::clients::requests_of;
use crate::load::code::{Analysis, Run};
use crate::model::{Action, Definition, Executor, Function, Occurrence, Table};
use crate::source::{Stack, map_in_parallel};

/// Its owner starts a new one when a stack changes.
#[derive(Clone, Default)]
pub struct Placements {
    tables: Vec<Arc<Table>>,
    without_code: Vec<usize>,
    /// The trace is kept so that no other gets its address.
    by_run: FxHashMap<RunKey, (Arc<Trace>, Arc<[Placed]>)>,
}

/// The address of a run's trace, and its functions.
type RunKey = (usize, Vec<usize>);

impl Placements {
    pub(super) fn of<'a>(
        &mut self,
        analysis: &Analysis,
        binder: &Binder<'_>,
        linker: &Linker<'a>,
        functions: &[(&'a Stack, &'a Function)],
    ) -> Vec<Placed> {
        let tables: Vec<_> = binder.definitions.iter().map(|it| Arc::clone(&it.table)).collect();
        let is_current = self.tables.iter().map(Arc::as_ptr).eq(tables.iter().map(Arc::as_ptr))
            && self.without_code == analysis.without_code;
        let mut known =
            if is_current { std::mem::take(&mut self.by_run) } else { FxHashMap::default() };
        let key = |run: &Run| (Arc::as_ptr(&run.trace).addr(), run.functions.clone());
        let new = analysis.runs.iter().filter(|it| !known.contains_key(&key(it)));
        let new: Vec<_> = new.map(|it| (it, functions::executors(it, linker, functions))).collect();
        known.extend(map_in_parallel(&new, |(run, executors)| {
            (key(run), (Arc::clone(&run.trace), place(run, executors, binder).into()))
        }));
        let (mut all, mut by_run) = (Vec::new(), FxHashMap::default());
        for (key, own) in analysis.runs.iter().filter_map(|it| known.remove_entry(&key(it))) {
            all.extend_from_slice(&own.1);
            by_run.insert(key, own);
        }
        *self = Self { tables, without_code: analysis.without_code.clone(), by_run };
        all
    }
}

fn place(run: &Run, executors: &Arc<[Executor]>, binder: &Binder<'_>) -> Vec<Placed> {
    let mut placed = Vec::new();
    for environment in binder.environments.of(run) {
        let requests: Arc<[_]> = run
            .trace
            .events
            .iter()
            .map(|it| requests_of(it, &|name| environment.text(name)))
            .collect();
        for (at, event) in run.trace.events.iter().enumerate() {
            let first = placed.len();
            for request in requests[at].iter().filter(|it| it.action != Action::Check) {
                let occurrence = Occurrence {
                    trace: Arc::clone(&run.trace),
                    at,
                    requests: Arc::clone(&requests),
                    request: Arc::clone(request),
                    is_from_handler: run.is_from_handler,
                    executors: Arc::clone(executors),
                };
                let homes = binder.homes(request, &environment, event.span.path()).into_iter();
                placed.extend(homes.map(|(home, unknown_table)| Placed {
                    occurrence: occurrence.clone(),
                    home,
                    unknown_table,
                }));
            }
            drop_unlikely_pairs(&mut placed, first, binder.definitions);
        }
    }
    placed
}

/// Where a setting may be either of two tables, an index that one of them has is meant for that one.
fn drop_unlikely_pairs(placed: &mut Vec<Placed>, first: usize, definitions: &[&Definition]) {
    let has_index = |it: &Placed| {
        let pair = it.home.zip(it.occurrence.request.index_name());
        pair.is_none_or(|(home, name)| {
            definitions[home.definition].branches().any(|it| it.index(name).is_some())
        })
    };
    let mut own = placed.split_off(first);
    let served: Vec<_> = own
        .iter()
        .filter(|it| has_index(it))
        .filter_map(|it| it.occurrence.request.index.clone())
        .collect();
    let is_certain = |it: &Placed| {
        it.occurrence
            .event()
            .variants
            .get(it.occurrence.request.variant)
            .is_some_and(|it| it.is_certain && !it.answers.is_empty())
    };
    own.retain(|it| {
        has_index(it)
            || is_certain(it)
            || it.occurrence.request.index.as_ref().is_none_or(|name| !served.contains(name))
    });
    placed.append(&mut own);
}
