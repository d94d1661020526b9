//! A project's tables, each with its use and its settings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comments::Comment;
use super::discover::{Discovery, Omission};
use super::unit::{Loaded, Unit, Units};
use super::{Options, code, copies, in_code};
use crate::config::Config;
use crate::link::Linked;
use crate::load::{Unchecked, patterns};
use crate::model::{Definition, Deployment, Design, Gap, History, Table};
use crate::source::{Files, Problem, Span, directory_of};

#[derive(Default)]
pub struct Project {
    pub subjects: Vec<Subject>,
    /// For each file, its calls whose table is not known, on a stand-in table.
    pub(super) unbound: Vec<Subject>,
    pub problems: Vec<Problem>,
    pub gaps: Vec<Gap>,
    pub deployments: Vec<Deployment>,
    /// The command line's parameters that no stack takes, as `NAME=VALUE`.
    pub stray_parameters: Vec<String>,
    /// A `--var-file` that sets no variable of any root module.
    pub stray_variable_file: Option<PathBuf>,
    pub(super) unchecked: Vec<(Unchecked, Arc<Config>)>,
    /// Set if the project uses DynamoDB, and neither a table nor a call was read.
    pub nothing_read: Option<(Unchecked, Arc<Config>)>,
    pub(super) omissions: Vec<Omission>,
    pub(super) comments: Vec<(Comment, Arc<Config>)>,
    /// All settings in use, each once.
    pub(super) configs: Vec<Arc<Config>>,
    pub(super) walked: Vec<PathBuf>,
    /// The paths of the files and modules that stand alone, whether or not they have tables.
    pub(super) stacks: FxHashSet<PathBuf>,
    pub(super) histories: FxHashMap<PathBuf, Arc<History>>,
    /// The tables that plans start from.
    pub(super) before_plans: Vec<Subject>,
    pub(super) files: usize,
    pub(super) patterns: usize,
}

/// A table to be checked.
pub struct Subject {
    pub definition: Definition,
    pub design: Design,
    pub config: Arc<Config>,
    /// Where access-pattern files name the table.
    pub sections: Vec<Span>,
    /// If not, only what is found in the code that was named is reported.
    pub(super) is_named: bool,
}

impl Project {
    pub(super) fn load(
        discovery: &Discovery,
        units: &mut Units,
        files: &dyn Files,
        options: &Options,
    ) -> Self {
        units.load(discovery.units.keys(), files, &options.inputs);
        let mut discovery = with_sources(discovery, units, files, options);
        let in_code = in_code::load(&discovery, units, files, &options.inputs);
        code::add_deployed(&mut discovery, units, in_code.iter().map(|(_, it, _)| &**it));
        if let Cow::Owned(extended) = &discovery {
            units.load(extended.units.keys(), files, &options.inputs);
        }
        let held: Vec<_> = discovery
            .units
            .iter()
            .filter_map(|(unit, standing)| Some((unit, Arc::clone(units.get(unit)?), standing)))
            .collect();
        units.set_stacks(held.iter().map(|it| &it.1).chain(in_code.iter().map(|it| &it.1)));
        let all: Vec<_> = held
            .iter()
            .map(|(unit, it, standing)| (*unit, it.as_ref(), *standing))
            .chain(in_code.iter().map(|(unit, it, standing)| (unit, it.as_ref(), standing)))
            .collect();
        let mut alone = copies::standing_alone(&all);
        copies::drop_synthesized_copies(&mut alone);
        let loaded: Vec<_> = alone.iter().map(|(_, it, standing)| (*it, *standing)).collect();
        let mut definitions: Vec<_> = loaded
            .iter()
            .flat_map(|(it, standing)| it.definitions.iter().map(move |it| (it, *standing)))
            .collect();
        copies::drop_exported_copies(&mut definitions, &discovery.named);
        copies::drop_described_copies(&mut definitions, &discovery.named);
        copies::drop_local_copies(&mut definitions);
        let sections: Vec<_> = loaded
            .iter()
            .flat_map(|(it, standing)| it.sections.iter().map(move |it| (it, *standing)))
            .collect();
        let tables: Vec<_> = definitions.iter().map(|it| it.0).collect();
        let mut bound =
            patterns::bind(&tables, &sections.iter().map(|it| it.0).collect::<Vec<_>>());
        let (Linked { mut gaps, unbound }, panics) =
            code::add_calls(&alone, &tables, &mut bound.designs, units, files);
        bound.designs.iter_mut().for_each(Design::take_in_measured);
        let is_asked_for = |span: &Span| options.asks_for(span.path());
        gaps.retain(|it| is_asked_for(&it.span));
        let mut named_at = vec![Vec::new(); definitions.len()];
        for ((section, _), owner) in sections.iter().zip(&bound.owners) {
            let owner = owner.filter(|_| section.measured.is_none());
            owner.iter().for_each(|owner| named_at[*owner].push(section.table.span.clone()));
        }

        let mut project = Self {
            problems: discovery.problems.clone(),
            walked: discovery.walked.clone(),
            gaps,
            deployments: loaded.iter().flat_map(|(it, _)| &it.deployments).cloned().collect(),
            stray_variable_file: (options.inputs.variable_files.iter())
                .find(|path| !all.iter().any(|(_, it, _)| it.taken_variable_files.contains(path)))
                .cloned(),
            stray_parameters: (options.inputs.parameters.iter())
                .filter(|(name, _)| {
                    !all.iter().any(|(_, it, _)| it.taken_parameters.contains(name))
                })
                .map(|(name, value)| format!("{name}={value}"))
                .collect(),
            ..Self::default()
        };
        for (((definition, standing), design), sections) in
            definitions.into_iter().zip(bound.designs).zip(named_at)
        {
            let is_called = || {
                design.calls().any(|(_, step, call)| {
                    call.callers().iter().chain([&step.span]).any(is_asked_for)
                })
            };
            if standing.is_reported || is_called() {
                project.patterns += design.steps().filter(|(_, it)| it.call.is_some()).count();
                project.subjects.push(Subject {
                    is_named: standing.is_reported,
                    definition: definition.clone(),
                    design,
                    config: Arc::clone(&standing.config),
                    sections,
                });
            }
        }
        project.problems.extend(panics);
        if !unbound.is_empty() {
            let standings: FxHashMap<_, _> =
                alone.iter().map(|(unit, _, standing)| (unit.path(), *standing)).collect();
            project.unbound.extend(unbound.into_iter().filter_map(|design| {
                let standing =
                    design.table.span.path().ancestors().find_map(|it| standings.get(it))?;
                let definition = Definition::new([Table::clone(&design.table)], Vec::new())?;
                Some(Subject {
                    definition,
                    design,
                    config: Arc::clone(&standing.config),
                    sections: Vec::new(),
                    is_named: standing.is_reported,
                })
            }));
        }
        let reported = || loaded.iter().filter(|(_, standing)| standing.is_reported);
        for (unit, standing) in reported() {
            project.problems.extend_from_slice(&unit.problems);
            project
                .unchecked
                .extend(unit.unchecked.iter().map(|it| (it.clone(), Arc::clone(&standing.config))));
            project
                .comments
                .extend(unit.comments.iter().map(|it| (it.clone(), Arc::clone(&standing.config))));
        }
        project.problems.extend(
            bound.problems.into_iter().filter(|(at, _)| sections[*at].1.is_reported).map(|it| it.1),
        );
        project.problems.sort_by(|a, b| a.span.order().cmp(&b.span.order()));
        project
            .problems
            .dedup_by(|a, b| a.span.order() == b.span.order() && a.message == b.message);

        let mut seen = FxHashSet::default();
        let configs =
            discovery.configs.values().chain(reported().map(|(_, standing)| &standing.config));
        project.configs =
            configs.filter(|config| seen.insert(Arc::as_ptr(config))).cloned().collect();
        for (unit, loaded, standing) in
            alone.iter().filter(|(_, it, standing)| it.exists && standing.is_reported)
        {
            // A plan that lies beside its source may be stale, and counts only if it was named.
            let is_copy = || {
                !discovery.named.contains(unit.path())
                    && discovery
                        .units
                        .contains_key(&Unit::Module(directory_of(unit.path()).to_owned()))
            };
            if (options.inputs.needs_history && loaded.history.planned.is_empty())
                || (!loaded.history.planned.is_empty() && !is_copy())
            {
                project.add_stack(unit.path(), &loaded.history, &standing.config);
            }
        }
        project.count(reported().map(|(unit, _)| *unit));
        project.note_unread(&alone, &discovery, options, files);
        project
    }

    /// The tables and the stand-ins.
    pub(super) fn judged(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.iter().chain(&self.unbound)
    }

    fn add_stack(&mut self, path: &Path, history: &Arc<History>, config: &Arc<Config>) {
        self.stacks.insert(path.to_owned());
        self.histories.insert(path.to_owned(), Arc::clone(history));
        self.before_plans.extend(history.planned.iter().map(|(definition, _)| Subject {
            design: Design::new(Arc::clone(&definition.table)),
            definition: definition.clone(),
            config: Arc::clone(config),
            sections: Vec::new(),
            is_named: true,
        }));
    }

    /// The tables of an earlier revision that lay in a nested stack which can no longer be read.
    pub(super) fn lost_from_view(&self, earlier: &Self) -> Vec<(Unchecked, Arc<Config>)> {
        let lost = |subject: &Subject| {
            let table = &subject.design.table;
            let stack =
                self.histories.get(table.stack.root().path())?.hiding_stack(&table.address())?;
            let unchecked = Unchecked {
                span: stack.span.clone(),
                cause: format!(
                    "{} is not compared with the base: the template of {} cannot be read now",
                    table.id, stack.value
                ),
                way_round: "keep that template beside this one, under the file name in the URL"
                    .into(),
            };
            Some((unchecked, Arc::clone(&subject.config)))
        };
        earlier.subjects.iter().filter_map(lost).collect()
    }

    pub(super) fn plans_to_replace(&self, table: &Table) -> bool {
        let planned =
            self.histories.get(table.stack.path()).into_iter().flat_map(|history| &history.planned);
        planned
            .into_iter()
            .any(|(definition, is_replaced)| *is_replaced && definition.table.id == table.id)
    }

    fn count<'a>(&mut self, units: impl Iterator<Item = &'a Loaded>) {
        let mut files = FxHashSet::default();
        for unit in units {
            let spans = unit
                .definitions
                .iter()
                .map(|it| &it.table.span)
                .chain(unit.sections.iter().map(|it| &it.table.span));
            files.extend(spans.map(|span| span.path().as_os_str()));
            self.patterns +=
                unit.sections.iter().map(|section| section.patterns.len()).sum::<usize>();
        }
        let calls = self.subjects.iter().flat_map(|it| it.design.calls());
        self.files = calls
            .map(|(_, step, _)| step.span.path().as_os_str())
            .chain(files)
            .collect::<FxHashSet<_>>()
            .len();
    }
}

impl Subject {
    /// The design in each of the table's environments. A pattern that reads an index
    /// is taken to run only where that exists.
    pub fn designs(&self) -> impl Iterator<Item = Design> {
        self.definition.branches().map(|table| {
            let table = &with_index_names_of(&self.definition.table, table);
            let mut design = Design { table: Arc::clone(table), ..self.design.clone() };
            let is_elsewhere = |name: &str| {
                table.index(name).is_none()
                    && self.definition.branches().any(|it| it.index(name).is_some())
            };
            design.patterns.retain(|it| {
                !it.steps.iter().any(|step| {
                    step.elsewhere.is_none() && step.index_name().is_some_and(is_elsewhere)
                })
            });
            design
        })
    }
}

/// Patterns name an index as the default environment does. Another may put its stage in the name.
fn with_index_names_of(default: &Table, table: &Arc<Table>) -> Arc<Table> {
    let mut renamed = Arc::clone(table);
    for (at, (index, usual)) in table.indexes.iter().zip(default.indexes.iter()).enumerate() {
        let is_only_here = |name: &str| default.index(name).is_none();
        if index.name.span == usual.name.span
            && index.name.as_str().is_some_and(is_only_here)
            && usual.name.as_str().is_some_and(|it| table.index(it).is_none())
        {
            Arc::make_mut(&mut renamed).indexes.items[at].name = usual.name.clone();
        }
    }
    renamed
}

fn may_be_export(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "json" || it == "tfstate")
}

/// Adds what access-pattern files name as their `source`, which may be ignored or lie elsewhere.
fn with_sources<'a>(
    discovery: &'a Discovery,
    units: &mut Units,
    files: &dyn Files,
    options: &Options,
) -> Cow<'a, Discovery> {
    let mut extended = Cow::Borrowed(discovery);
    let mut seen = FxHashSet::default();
    for unit in discovery.units.keys().filter(|unit| matches!(unit, Unit::Patterns(_))) {
        let is_asked_for = options.asks_for(unit.path());
        let sources = units
            .get(unit)
            .into_iter()
            .flat_map(|it| &it.sections)
            .filter_map(|it| it.source.as_ref());
        // All of a table's patterns are those of its file and those of the code around that.
        if units.get(unit).is_some_and(|it| it.sections.iter().any(|it| it.complete))
            && !discovery.walked.iter().any(|root| unit.path().starts_with(root))
        {
            extended.to_mut().add_surroundings(
                directory_of(unit.path()),
                |it| matches!(it, Unit::Code(_)),
                options,
                files,
            );
        }
        for source in sources.filter(|it| seen.insert(&it.value)) {
            if discovery
                .units
                .get(&Unit::named(&source.value))
                .is_none_or(|it| (is_asked_for && !it.is_reported) || may_be_export(&source.value))
                && source.value.exists()
            {
                extended.to_mut().add_named(&source.value, is_asked_for, options, files);
            }
        }
    }
    if let Cow::Owned(extended) = &extended {
        units.load(extended.units.keys(), files, &options.inputs);
    }
    extended
}
