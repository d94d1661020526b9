//! Runs a program: first its handlers, each with its own settings, and then whatever they leave.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::found::Found;
use super::machine::{Machine, Outcome};
use super::program::Program;
use super::script::Script;
use super::wiring::Environment;
use crate::load::map_in_parallel;
use crate::source::{Span, Text};

/// A place at which the deployment starts the code.
pub(super) struct Entry<'a> {
    pub stack: &'a Path,
    pub script: Option<usize>,
    pub function: Option<Text>,
    /// Where its code is, for when the script cannot be told.
    pub directory: Option<&'a Path>,
    pub environment: Environment,
}

/// What was found in scripts that import one another.
#[derive(Default)]
pub(super) struct Analysis {
    /// The calls of each run.
    pub runs: Vec<Vec<Found>>,
    pub cut_short: Vec<Span>,
    /// Every script that was run.
    pub loaded: Vec<Arc<Script>>,
    inputs: Inputs,
}

#[derive(Default, PartialEq)]
struct Inputs {
    /// The addresses of the scripts, and of what they import.
    scripts: Vec<usize>,
    entries: Vec<(usize, Option<Text>, Environment)>,
    environments: Vec<Environment>,
}

/// The analyses of the last time, so that an edit runs again only the scripts that it bears on.
#[derive(Clone, Default)]
pub struct Analyses(FxHashMap<usize, Arc<Analysis>>);

fn address(script: &Script) -> usize {
    std::ptr::from_ref(script).addr()
}

impl Analyses {
    pub(super) fn update(
        &mut self,
        program: &Program<'_>,
        entries: &[Entry<'_>],
    ) -> Vec<Arc<Analysis>> {
        let alive: FxHashSet<_> = program.scripts().iter().map(|it| address(it)).collect();
        let (mut by_script, mut by_directory) =
            (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for entry in entries {
            entry.script.into_iter().for_each(|it| by_script.entry(it).or_default().push(entry));
            entry
                .directory
                .into_iter()
                .for_each(|it| by_directory.entry(it).or_default().push(entry));
        }
        let analyses = map_in_parallel(&groups(program), |scripts| {
            let group = Group::new(program, scripts, &by_script, &by_directory);
            let (key, inputs) = (address(program.script(scripts[0])), group.inputs());
            let known = self.0.get(&key).filter(|it| {
                it.inputs == inputs && it.loaded.iter().all(|it| alive.contains(&address(it)))
            });
            (key, known.cloned().unwrap_or_else(|| Arc::new(Analysis { inputs, ..group.run() })))
        });
        self.0 = analyses.iter().cloned().collect();
        analyses.into_iter().map(|(_, analysis)| analysis).collect()
    }
}

/// The scripts that lead to requests, in groups that imports connect. In each, importers come first.
fn groups(program: &Program<'_>) -> Vec<Vec<usize>> {
    let count = program.scripts().len();
    let imports = |script| program.imports(script).filter(|it| program.leads_to_requests(*it));
    let (mut order, mut is_seen, mut leader) =
        (Vec::new(), vec![false; count], (0..count).collect::<Vec<_>>());
    let find = |leader: &mut [usize], mut at: usize| {
        while leader[at] != at {
            (leader[at], at) = (leader[leader[at]], leader[at]);
        }
        at
    };
    let mut pending: Vec<_> =
        (0..count).filter(|it| program.leads_to_requests(*it)).map(|it| (it, false)).collect();
    while let Some((script, is_done)) = pending.pop() {
        if is_done {
            order.push(script);
        } else if !std::mem::replace(&mut is_seen[script], true) {
            pending.push((script, true));
            for imported in imports(script) {
                let (a, b) = (find(&mut leader, script), find(&mut leader, imported));
                leader[a] = b;
                pending.push((imported, false));
            }
        }
    }
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    order
        .into_iter()
        .rev()
        .for_each(|script| groups.entry(find(&mut leader, script)).or_default().push(script));
    groups.into_values().collect()
}

struct Group<'a> {
    program: &'a Program<'a>,
    entries: Vec<(usize, &'a Entry<'a>)>,
    /// Scripts with the settings on which all that may run them agree, by their distance from the top.
    waves: Vec<Vec<(usize, Environment)>>,
}

impl<'a> Group<'a> {
    fn new(
        program: &'a Program<'a>,
        scripts: &[usize],
        by_script: &FxHashMap<usize, Vec<&'a Entry<'a>>>,
        by_directory: &FxHashMap<&Path, Vec<&'a Entry<'a>>>,
    ) -> Self {
        let mut group = Self { program, entries: Vec::new(), waves: Vec::new() };
        let mut reached = FxHashMap::<usize, (usize, Option<Environment>)>::default();
        for &script in scripts {
            let own = by_script.get(&script).map_or(&[][..], Vec::as_slice);
            group.entries.extend(own.iter().map(|entry| (script, *entry)));
            let (wave, inherited) = reached.remove(&script).unwrap_or_default();
            let environment = own
                .iter()
                .map(|it| it.environment.clone())
                .chain(inherited)
                .reduce(|a, b| a.agreed_with(&b));
            for imported in program.imports(script).filter(|it| program.leads_to_requests(*it)) {
                let (its_wave, its_environment) = reached.entry(imported).or_default();
                *its_wave = (wave + 1).max(*its_wave);
                *its_environment = its_environment
                    .take()
                    .into_iter()
                    .chain(environment.clone())
                    .reduce(|a, b| a.agreed_with(&b));
            }
            let around = || {
                program
                    .script(script)
                    .path()
                    .ancestors()
                    .find_map(|it| by_directory.get(it))?
                    .iter()
                    .map(|it| it.environment.clone())
                    .reduce(|a, b| a.agreed_with(&b))
            };
            group.waves.resize(group.waves.len().max(wave + 1), Vec::new());
            group.waves[wave].push((script, environment.or_else(around).unwrap_or_default()));
        }
        group
    }

    fn inputs(&self) -> Inputs {
        let (scripts, environments): (Vec<_>, _) = self.waves.iter().flatten().cloned().unzip();
        let with_imports =
            scripts.into_iter().flat_map(|it| std::iter::once(it).chain(self.program.imports(it)));
        Inputs {
            scripts: with_imports.map(|it| address(self.program.script(it))).collect(),
            entries: self
                .entries
                .iter()
                .map(|(script, it)| {
                    (
                        address(self.program.script(*script)),
                        it.function.clone(),
                        it.environment.clone(),
                    )
                })
                .collect(),
            environments,
        }
    }

    fn run(&self) -> Analysis {
        let run = |environment: &Environment, act: &dyn Fn(&mut Machine<'_>)| {
            let mut machine = Machine::new(self.program, environment);
            act(&mut machine);
            machine.finish()
        };
        let mut all = Gathered::default();
        all.add(map_in_parallel(&self.entries, |(script, entry)| {
            run(&entry.environment, &|it| it.run_handler(*script, entry.function.as_deref()))
        }));
        for wave in &self.waves {
            all.add(map_in_parallel(wave, |(script, environment)| {
                run(environment, &|it| it.sweep(*script, &all.outcome.entered))
            }));
        }
        // A test may have seemed decided only because of what is not followed, such as earlier runs.
        let doubtful: FxHashSet<_> = all
            .outcome
            .partly_run
            .iter()
            .map(|it| it.script)
            .filter(|it| self.program.script(*it).may_make_requests)
            .collect();
        let scripts: Vec<_> =
            self.waves.iter().flatten().filter(|(script, _)| doubtful.contains(script)).collect();
        let mut outcomes = map_in_parallel(&scripts, |(script, environment)| {
            run(environment, &|it| it.run_every_branch(*script, &all.outcome.partly_run))
        });
        let known: FxHashSet<_> = all.runs.iter().flatten().map(|it| it.span.order()).collect();
        outcomes
            .iter_mut()
            .flat_map(|it| &mut it.calls)
            .filter(|it| known.contains(&it.span.order()))
            .for_each(|it| it.requests.clear());
        all.add(outcomes);

        let mut loaded = all.outcome.loaded;
        loaded.extend(
            self.waves.iter().flatten().flat_map(|(script, _)| self.program.imports(*script)),
        );
        loaded.sort_unstable();
        loaded.dedup();
        let loaded = loaded.into_iter().map(|it| Arc::clone(&self.program.scripts()[it])).collect();
        Analysis {
            runs: all.runs,
            cut_short: all.outcome.cut_short,
            loaded,
            inputs: Inputs::default(),
        }
    }
}

#[derive(Default)]
struct Gathered {
    runs: Vec<Vec<Found>>,
    outcome: Outcome,
}

impl Gathered {
    fn add(&mut self, outcomes: Vec<Outcome>) {
        for Outcome { calls, entered, partly_run, cut_short, loaded } in outcomes {
            self.runs.extend((!calls.is_empty()).then_some(calls));
            self.outcome.entered.extend(entered);
            self.outcome.partly_run.extend(partly_run);
            self.outcome.cut_short.extend(cut_short);
            self.outcome.loaded.extend(loaded);
        }
    }
}
