//! Chooses the entry points: first the handlers, then whatever they leave, and last the functions
//! with a request that no run came to.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::Remembered;
use super::handlers::Handler;
use super::importers::{Importers, waves};
use super::leads::Leads;
use super::{Analysis, Cache, Coverage, Run, Script};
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
    coverage: Coverage,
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
        coverage: Coverage::default(),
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
                    self.coverage.add(&known.outcome);
                    self.done.push((entry, known));
                }
                Err(panic) => self.analysis.problems.push(
                    panic.problem_at(&self.world.program.module(entry.module).span.first_line()),
                ),
            }
        }
    }

    fn is_done(&self, module: ModuleId) -> bool {
        let was_run = |at: &_| self.coverage.has_run(Site { module, at: *at });
        self.scripts[module.index()].outline().functions.iter().all(was_run)
    }

    /// The functions of a module that nothing has run yet.
    fn rest_of(&self, module: ModuleId) -> Option<Entry> {
        let program = self.world.program;
        if let Some(leads) = self.leads.get(&module) {
            let sites = leads.iter().map(|&at| Site { module, at });
            let left: Vec<_> = sites.filter(|site| !self.coverage.has_run(*site)).collect();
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
        let is_covered =
            self.coverage.has_loaded(module) && self.is_done(module) && !inherits_rest();
        (!is_covered).then(|| self.coverage.rest_of(module))
    }

    /// A test may have seemed settled only because of what is not followed, such as earlier runs.
    fn doubted_in(&self, module: ModuleId) -> Option<Entry> {
        let suspects = self.scripts[module.index()].outline().suspects.iter();
        let missed =
            suspects.filter(|(at, ..)| !self.coverage.has_reached(Site { module, at: *at }));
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
            .filter(|(at, ..)| !self.coverage.has_reached(Site { module, at: *at }))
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
