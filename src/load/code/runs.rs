//! Chooses the entry points: first the handlers, then whatever they leave, and last the functions
//! with a request that no run came to.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Remembered;
use super::handlers::Handler;
use super::leads::Leads;
use super::{Analysis, Cache, Run, Script};
use crate::interpret::{Entry, Roots, Site, World};
use crate::load::{catch_panic, clients, map_in_parallel};
use crate::model::Gap;
use crate::source::Files;
use crate::syntax::{ModuleId, Program};

struct Runner<'a> {
    world: World<'a>,
    scripts: &'a [Arc<Script>],
    files: &'a dyn Files,
    cache: &'a Cache,
    leads: &'a Leads,
    done: Vec<(Entry, Arc<Remembered>)>,
    /// For each module, the functions in it that were run.
    entered: FxHashMap<ModuleId, FxHashSet<Site>>,
    reached: FxHashSet<Site>,
    loaded: FxHashSet<ModuleId>,
    analysis: Analysis,
}

pub(super) fn analyse(
    program: &Program<'_>,
    scripts: &[Arc<Script>],
    handlers: &[Handler<'_>],
    files: &dyn Files,
    cache: &mut Cache,
) -> Analysis {
    let start = std::time::Instant::now();
    let importers = Importers::new(program);
    let mut relevant = vec![false; scripts.len()];
    importers
        .of(program.ids().filter(|it| scripts[it.index()].may_make_requests))
        .iter()
        .for_each(|it| relevant[it.index()] = !scripts[it.index()].is_stack);
    let leads = super::leads::find(scripts, program, &importers, &relevant);
    let started: FxHashSet<_> = handlers.iter().filter_map(|it| it.module).collect();
    for id in program.ids().filter(|it| program.module(*it).language.is_typed()) {
        relevant[id.index()] &= leads.contains_key(&id) || started.contains(&id);
    }
    let is_run = |it: &ModuleId| {
        relevant[it.index()] && (!program.module(*it).language.is_typed() || leads.contains_key(it))
    };
    let modules: Vec<_> = program.ids().filter(is_run).collect();
    let outlines = map_in_parallel(&modules, |it| catch_panic(|| scripts[it.index()].outline()));
    let (mut watched, mut analysis) = (FxHashSet::default(), Analysis::default());
    for (&module, outline) in modules.iter().zip(outlines) {
        match outline {
            Ok(outline) => {
                watched.extend(outline.suspects.iter().map(|(at, ..)| Site { module, at: *at }))
            }
            Err(panic) => {
                analysis.problems.push(panic.problem_at(&program.module(module).span.first_line()));
                relevant[module.index()] = false;
            }
        }
    }
    log::info!("parsing {} modules took {:.1?}", modules.len(), start.elapsed());

    let world =
        World { program, libraries: clients::LIBRARIES, relevant: &relevant, watched: &watched };
    let mut runner = Runner {
        world,
        scripts,
        files,
        cache,
        leads: &leads,
        done: Vec::new(),
        entered: FxHashMap::default(),
        reached: FxHashSet::default(),
        loaded: FxHashSet::default(),
        analysis,
    };
    let mut started = IndexMap::<_, Vec<_>>::new();
    for (at, handler) in handlers.iter().enumerate() {
        match handler.module {
            Some(module) if relevant[module.index()] => started
                .entry(Entry { module, roots: Roots::Handler(handler.function.clone()) })
                .or_default()
                .push(at),
            Some(_) => {}
            None => runner.analysis.without_code.push(at),
        }
    }
    runner.run(started.keys().cloned().collect());
    let mut waves = waves(program, &relevant);
    waves.iter_mut().for_each(|wave| wave.retain(|it| modules.binary_search(it).is_ok()));
    for wave in &waves {
        runner.run(wave.iter().filter_map(|it| runner.rest_of(*it)).collect());
    }
    runner.run(waves.iter().flatten().filter_map(|it| runner.doubted_in(*it)).collect());
    waves.iter().flatten().for_each(|it| runner.note_gaps(*it));

    let Runner { done, mut analysis, .. } = runner;
    if files.is_outdated() {
        cache.add_outcomes(done);
        return Analysis::default();
    }
    let visitors = Visitors::new(handlers);
    for (entry, known) in &done {
        let cuts = known.outcome.cuts.iter();
        analysis
            .gaps
            .extend(cuts.map(|it| Gap::in_code(it, "it was too long to follow to its end")));
        if !known.outcome.trace.events.is_empty() || !known.outcome.trace.needs.is_empty() {
            let functions = started
                .get(entry)
                .cloned()
                .unwrap_or_else(|| visitors.of(entry.module, program, &importers));
            analysis.runs.push(Run {
                trace: Arc::clone(&known.outcome.trace),
                functions,
                is_from_handler: started.contains_key(entry),
            });
        }
    }
    log::info!("parsing and running {} entry points took {:.1?}", done.len(), start.elapsed());
    cache.keep_outcomes(done);
    analysis
}

impl Runner<'_> {
    fn run(&mut self, entries: Vec<Entry>) {
        let outcomes = map_in_parallel(&entries, |it| {
            (!self.files.is_outdated()).then(|| catch_panic(|| self.cache.run(self.world, it)))
        });
        for (entry, known) in entries.into_iter().zip(outcomes) {
            let Some(known) = known else { continue };
            match known {
                Ok(known) => {
                    let outcome = &known.outcome;
                    outcome
                        .entered
                        .iter()
                        .for_each(|it| _ = self.entered.entry(it.module).or_default().insert(*it));
                    self.reached.extend(&outcome.reached);
                    self.loaded.extend(&outcome.loaded);
                    self.done.push((entry, known));
                }
                Err(panic) => self.analysis.problems.push(
                    panic.problem_at(&self.world.program.module(entry.module).span.first_line()),
                ),
            }
        }
    }

    fn is_done(&self, module: ModuleId) -> bool {
        let entered = self.entered.get(&module);
        let was_run = |at: &_| entered.is_some_and(|it| it.contains(&Site { module, at: *at }));
        self.scripts[module.index()].outline().functions.iter().all(was_run)
    }

    /// The functions of a module that nothing has run yet.
    fn rest_of(&self, module: ModuleId) -> Option<Entry> {
        let (entered, program) = (self.entered.get(&module), self.world.program);
        if let Some(leads) = self.leads.get(&module) {
            let sites = leads.iter().map(|&at| Site { module, at });
            let left: Vec<_> =
                sites.filter(|site| entered.is_none_or(|it| !it.contains(site))).collect();
            let is_direct = self.scripts[module.index()].may_make_requests;
            let roots = if is_direct { Roots::Only } else { Roots::Briefly };
            return (!left.is_empty()).then(|| Entry { module, roots: roots(left) });
        }
        // What a class inherits is best run as that class's, which knows more than its base.
        let inherits_rest = || {
            bases_in(program.module(module).text()).any(|base| {
                program.imports(module).any(|it| {
                    self.world.relevant[it.index()]
                        && program.module(it).mentions(&format!("class {base}"))
                        && !self.is_done(it)
                })
            })
        };
        if self.loaded.contains(&module) && self.is_done(module) && !inherits_rest() {
            return None;
        }
        let mut done: Vec<_> = entered.into_iter().flatten().copied().collect();
        done.sort_unstable();
        Some(Entry { module, roots: Roots::AllBut(done) })
    }

    /// A test may have seemed settled only because of what is not followed, such as earlier runs.
    fn doubted_in(&self, module: ModuleId) -> Option<Entry> {
        let suspects = self.scripts[module.index()].outline().suspects.iter();
        let missed = suspects.filter(|(at, ..)| !self.reached.contains(&Site { module, at: *at }));
        let mut functions: Vec<_> =
            missed.filter_map(|(.., around)| Some(Site { module, at: *around.first()? })).collect();
        functions.dedup();
        (!functions.is_empty()).then_some(Entry { module, roots: Roots::Doubted(functions) })
    }

    fn note_gaps(&mut self, module: ModuleId) {
        let script = &self.scripts[module.index()];
        for (at, api, _) in script
            .outline()
            .suspects
            .iter()
            .filter(|(at, ..)| !self.reached.contains(&Site { module, at: *at }))
        {
            let span = script.module.locate(*at);
            let call = Some((*api, crate::model::pattern_name(&span, api.name())));
            self.analysis.gaps.push(Gap {
                call,
                span: span.clone(),
                ..Gap::in_code(&span, "no run of the code comes to it")
            });
        }
        // A module that makes its requests through another hides them too if it is broken.
        let flaw = script.module.flaw().filter(|_| !script.may_make_requests);
        self.analysis.gaps.extend(flaw.map(|it| Gap::in_code(&script.module.span, it.to_string())));
    }
}

/// The names that follow `extends` in a text.
fn bases_in(text: &str) -> impl Iterator<Item = &str> {
    let rests = text.split(" extends ").skip(1);
    rests
        .filter_map(|it| it.split(|it: char| !it.is_alphanumeric()).next())
        .filter(|it| !it.is_empty())
}

/// For each module, those that import it.
pub struct Importers(Vec<Vec<ModuleId>>);

impl Importers {
    pub fn new(program: &Program<'_>) -> Self {
        let mut importers: Vec<_> = program.ids().map(|_| Vec::new()).collect();
        program
            .ids()
            .for_each(|id| program.imports(id).for_each(|it| importers[it.index()].push(id)));
        Self(importers)
    }

    pub fn direct(&self, module: ModuleId) -> &[ModuleId] {
        &self.0[module.index()]
    }

    /// Some modules, and all that import one of them through any others.
    pub fn of(
        &self,
        modules: impl IntoIterator<Item = ModuleId>,
    ) -> indexmap::IndexSet<ModuleId, rustc_hash::FxBuildHasher> {
        let (mut found, mut next): (indexmap::IndexSet<_, _>, _) =
            (modules.into_iter().collect(), 0);
        while let Some(&module) = found.get_index(next) {
            found.extend(&self.0[module.index()]);
            next += 1;
        }
        found
    }
}

/// Tells which functions may run a module.
#[derive(Default)]
struct Visitors<'a> {
    by_module: FxHashMap<ModuleId, Vec<usize>>,
    by_directory: FxHashMap<&'a Path, Vec<usize>>,
}

impl<'a> Visitors<'a> {
    fn new(handlers: &[Handler<'a>]) -> Self {
        let mut visitors = Self::default();
        for (at, handler) in handlers.iter().enumerate() {
            handler
                .module
                .into_iter()
                .for_each(|it| visitors.by_module.entry(it).or_default().push(at));
            handler
                .directory
                .into_iter()
                .for_each(|it| visitors.by_directory.entry(it).or_default().push(at));
        }
        visitors
    }

    /// Those whose handlers import it or, if there are none, those that it is deployed with.
    fn of(&self, module: ModuleId, program: &Program<'_>, importers: &Importers) -> Vec<usize> {
        let mut functions: Vec<_> = importers
            .of([module])
            .iter()
            .filter_map(|it| self.by_module.get(it))
            .flatten()
            .copied()
            .collect();
        if functions.is_empty() {
            functions.extend(
                program
                    .module(module)
                    .path()
                    .ancestors()
                    .find_map(|it| self.by_directory.get(it))
                    .into_iter()
                    .flatten(),
            );
        }
        functions
    }
}

/// The relevant modules, each in a later wave than those that import it, unless they are in a cycle.
pub fn waves(program: &Program<'_>, relevant: &[bool]) -> Vec<Vec<ModuleId>> {
    let imports = |module| program.imports(module).filter(|it: &ModuleId| relevant[it.index()]);
    let (mut order, mut is_seen) = (Vec::new(), vec![false; relevant.len()]);
    let mut pending: Vec<_> =
        program.ids().filter(|it| relevant[it.index()]).map(|it| (it, false)).collect();
    while let Some((module, is_done)) = pending.pop() {
        if is_done {
            order.push(module);
        } else if !std::mem::replace(&mut is_seen[module.index()], true) {
            pending.push((module, true));
            pending.extend(imports(module).map(|it| (it, false)));
        }
    }
    let (mut waves, mut wave_of) = (Vec::<Vec<_>>::new(), vec![0; relevant.len()]);
    for module in order.into_iter().rev() {
        let wave = wave_of[module.index()];
        imports(module).for_each(|it| wave_of[it.index()] = wave_of[it.index()].max(wave + 1));
        waves.resize(waves.len().max(wave + 1), Vec::new());
        waves[wave].push(module);
    }
    waves
}
