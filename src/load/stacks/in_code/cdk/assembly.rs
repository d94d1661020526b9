//! Gathers what all runs made into stacks, each construct once.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::addresses::{Address, is_stack, place_of};
use super::app::App;
use super::graph::Step;
use super::names::{CORE, SST};
use super::roles::Roles;
use super::tables::TableKind;
use super::{functions, sst, tables};
use crate::load::Context;
use crate::load::stacks::cloudformation;
use crate::load::unread::Sighting;
use crate::model::{Definition, Deployment, Table, UNKNOWN_INSTANCE};
use crate::source::{Entry, Node, Problem, Reference, Span, Stack, Text};
use crate::syntax::Paths;

/// The run and the root that made a construct, and where its stack was made.
type Visit = ((usize, usize), Option<Span>);

#[derive(Default)]
pub(super) struct Assembly {
    stacks: IndexMap<Stack, Deployment>,
    /// By the place that makes a construct.
    seen: FxHashMap<Text, Vec<Visit>>,
    /// For each logical id, of a table or not, the calls that gave it.
    taken: FxHashMap<(Stack, Text, bool), Vec<Text>>,
    runs: usize,
    /// Where tables are made of which not even the partition key is known.
    unread: Vec<Span>,
    pub problems: Vec<Problem>,
}

/// In a run that was cut short, the stacks that are made again for another stage. Where it was cut
/// is chance, which must not decide what tables there are.
fn repeated_stacks<'g>(app: &App<'g>) -> FxHashSet<u64> {
    let stacks = app.graph.steps.iter().filter(|it| !app.graph.is_whole && is_stack(it));
    let mut seen = FxHashSet::default();
    let is_repeat = |it: &&'g Step<'g>| {
        let is_staged = app.addresses.lineage(it).iter().any(|it| it.is(CORE, "stage"));
        let id = it.argument(1, "id").as_str().map(Text::from);
        is_staged && !seen.insert((it.event.made_at.order(), id))
    };
    stacks.filter(is_repeat).map(|it| it.number).collect()
}

impl Assembly {
    pub fn add<'g>(&mut self, app: &App<'g>, paths: &Paths, context: &Context<'_>) {
        self.runs += 1;
        let roles = Roles::new(app);
        let mut mappings = FxHashMap::<_, Vec<_>>::default();
        for step in app.graph.steps.iter().filter(|it| it.is("lambda", "eventsourcemapping")) {
            mappings.entry(step.properties().get("target").number()).or_default().push(step);
        }
        let repeats = repeated_stacks(app);
        for step in app.graph.steps.iter().filter(|it| it.owner.is_none()) {
            if !repeats.is_empty()
                && app.addresses.lineage(step).iter().any(|it| repeats.contains(&it.number))
            {
                continue;
            }
            if is_stack(step) {
                self.deployment(&app.addresses.stack(&app.addresses.lineage(step)));
            } else if functions::is_function(step) {
                let address = app.addresses.of(step, &["Resource"]);
                if let Some(id) = self.claim(step, &address) {
                    let mappings = mappings.get(&Some(step.number)).map_or(&[][..], Vec::as_slice);
                    let mut function = functions::read(app, step, id, mappings, paths);
                    function.role = roles.of(step);
                    self.deployment(&address.stack).functions.push(function);
                }
            } else if let Some(kind) = TableKind::of(step) {
                self.add_table(app, step, kind, context);
            } else if step.service == SST && step.name != "app" {
                let address = app.addresses.of(step, &[]);
                if self.claim(step, &address).is_some() {
                    self.deployment(&address.stack)
                        .functions
                        .extend(sst::functions(app, step, paths));
                }
            } else {
                self.add_export(app, step);
            }
            if TableKind::of(step) == Some(TableKind::Sst) {
                let (stack, consumers) =
                    (app.addresses.of(step, &[]).stack, sst::functions(app, step, paths));
                self.deployment(&stack).functions.extend(consumers);
            }
        }
    }

    fn deployment(&mut self, stack: &Stack) -> &mut Deployment {
        self.stacks
            .entry(stack.clone())
            .or_insert_with(|| Deployment::new(stack.clone(), Vec::new()))
    }

    /// The id for a construct, unless it has been met. Code that is read by itself makes again
    /// what its callers made, and a loop over what is unknown is run more than once.
    fn claim(&mut self, step: &Step<'_>, address: &Address) -> Option<Text> {
        let root = (self.runs, step.event.root);
        let earlier =
            self.seen.entry(format!("{:?}", step.event.made_at.order()).into()).or_default();
        let repeats = |(other, stack): &(_, Option<Span>)| {
            *other != root && (address.stack_span.is_none() || *stack == address.stack_span)
        };
        if !address.is_in_app && earlier.iter().any(repeats) {
            return None;
        }
        let own = (root, address.stack_span.clone());
        earlier.extend((!earlier.contains(&own)).then_some(own));
        let (id, place) = (&address.logical_id, place_of(step));
        let places = self
            .taken
            .entry((address.stack.clone(), id.clone(), TableKind::of(step).is_some()))
            .or_default();
        if places.contains(&place) || !(places.is_empty() || id.contains(UNKNOWN_INSTANCE)) {
            return None;
        }
        places.push(place);
        Some(if places.len() == 1 { id.clone() } else { format!("{id}{}", places.len()).into() })
    }

    fn add_table<'g>(
        &mut self,
        app: &App<'g>,
        step: &'g Step<'g>,
        kind: TableKind,
        context: &Context<'_>,
    ) {
        let address = app.addresses.of(step, kind.inner_ids());
        let Some(id) = self.claim(step, &address) else { return };
        let span = step.span();
        let resources =
            tables::resources(app, step, kind, &id).into_iter().enumerate().map(|(at, it)| {
                Entry::new(
                    if at == 0 { id.clone() } else { format!("{id}.{at}").into() },
                    &span,
                    it,
                )
            });
        let template =
            Node::map([Entry::new("Resources", &span, Node::map(resources, &span))], &span);
        let read =
            cloudformation::evaluate(&template, &address.stack, context, &mut |_| Vec::new());
        let definitions =
            read.map_err(|it| self.problems.push(it)).map(|it| it.tables).unwrap_or_default();
        if definitions.iter().all(|it| it.table.key.partition().all(|it| it.is_unknown())) {
            return self.unread.push(span);
        }
        let lineage = app.addresses.lineage(step);
        let ids = lineage.iter().take_while(|it| !is_stack(it)).map(|it| it.argument(1, "id"));
        let aliases: Vec<_> = ids
            .filter_map(|it| it.as_str().map(Text::from))
            .chain([address.path.clone()])
            .collect();
        // The last call is the one that makes the stack, which says little about the table.
        let stack_call =
            lineage.iter().find(|it| is_stack(it)).map_or(&[][..], |it| &it.event.callers);
        let callers = step.event.callers.iter().rev().filter(|it| !stack_call.contains(it));
        let callers: Vec<_> = callers.map(Span::first_line).collect();
        let with_source = |table: &Table| Table {
            aliases: aliases.clone(),
            callers: callers.clone(),
            construct_path: Some(address.path.clone()),
            ..table.clone()
        };
        let definitions = definitions.into_iter().filter_map(|it| {
            Definition::new(it.branches().map(|it| with_source(it)), it.absent_from.clone())
        });
        self.deployment(&address.stack).tables.extend(definitions);
    }

    fn add_export<'g>(&mut self, app: &App<'g>, step: &'g Step<'g>) {
        let (kind, [name, value]): (fn(_) -> _, _) = match (step.service, step.name) {
            (CORE, "cfnoutput") => (Reference::Import, ["exportName", "value"]),
            ("ssm", "stringparameter") => (Reference::Stored, ["parameterName", "stringValue"]),
            _ => return,
        };
        let [name, value] = [name, value].map(|it| step.properties().get(it));
        let address = app.addresses.of(step, &[]);
        if !name.is_nothing() && self.claim(step, &address).is_some() {
            self.deployment(&address.stack).exports.push((kind(app.text(&name)), app.text(&value)));
        }
    }

    /// The root stacks, each with those that are nested in it.
    pub fn finish(mut self, context: &Context<'_>) -> Vec<Deployment> {
        let tables = self.stacks.values().flat_map(|it| &it.tables).map(|it| &it.table);
        let places = tables.flat_map(|it| it.callers.iter().chain([&it.span]));
        let with_tables: FxHashSet<_> = places.map(Span::path).collect();
        // A file from which no table is read is reported by its signs.
        let is_reported = |it: &&Span| {
            !with_tables.contains(it.path()) && Sighting::first_in(it.file()).is_some()
        };
        for span in self.unread.iter().filter(|it| !is_reported(it)) {
            context.unchecked(
                span,
                "a table is defined here whose key only running the program gives",
                "write the key in the source, or check the output of `cdk synth` and suppress this finding",
            );
        }
        let mut roots = Vec::new();
        // A stack is made after the one that it is nested in.
        while let Some((stack, deployment)) = self.stacks.pop() {
            match &stack {
                Stack::Nested(nested) => {
                    self.deployment(&nested.parent).children.insert(0, deployment)
                }
                _ => roots.push(deployment),
            }
        }
        roots.reverse();
        roots
    }
}
