//! Makes a pattern of each request, and joins to a read of an index the writes that follow from it.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Placed;
use super::shape::{Shaped, skeleton};
use super::{declared, entities};
use crate::engine::UpdateAction;
use crate::model::{
    Binding, Call, Certainty, Design, Expressions, Filter, Gap, Occurrence, Operation, Pattern,
    Peers, Request, Step, Table, is_copy,
};
use crate::source::{Located, Span, Text};

/// The runs that make the same request at the same place, on one table.
struct Group<'a> {
    /// Its design, by position. Stand-ins follow the real ones.
    design: usize,
    certainty: Certainty,
    shaped: Shaped<'a>,
    members: Vec<&'a Placed>,
}

/// What tells a request from others that are made at the same place.
fn identity<'a>(it: &Shaped<'a>) -> impl std::hash::Hash + Eq + use<'a> {
    let request = it.request;
    let shapes: Vec<_> =
        it.attributes().map(|(name, it)| (name, skeleton(Some(&it.template)))).collect();
    let written = request.written.as_ref().map(|it| {
        let texts: Vec<_> = it.expressions.iter().map(|(_, it)| &it.value).collect();
        (
            texts,
            &it.names,
            it.values.iter().map(|it| &it.name).collect::<Vec<_>>(),
            &it.key,
            it.selects_all,
        )
    });
    let fields: Vec<_> = request
        .fields
        .as_map()
        .into_iter()
        .flat_map(|it| &it.entries)
        .map(|(name, _)| name)
        .collect();
    let prefix = it.prefix.as_ref().map(|(_, it)| skeleton(Some(&it.template)));
    (prefix, request.action, request.index_name(), request.is_consistent(), shapes, written, fields)
}

/// Adds patterns to the designs, and gives those on stand-in tables.
pub(super) fn add(placed: &[Placed], designs: &mut [Design], gaps: &mut Vec<Gap>) -> Vec<Design> {
    let (mut groups, mut stand_ins) =
        (IndexMap::<_, Group<'_>, FxBuildHasher>::default(), IndexMap::new());
    let mut peers = FxHashMap::<_, Vec<_>>::default();
    for it in placed {
        let span = &it.occurrence.event().span;
        peers.entry(span.order()).or_default().push(it.occurrence.clone());
        let (design, certainty) = match it.settled_home() {
            Some(home) => (home.definition, home.certainty),
            None if it.is_understood() => {
                let entry = stand_ins.entry(span.path());
                let at = designs.len() + entry.index();
                entry.or_insert_with(|| Design::new(Arc::new(Table::stand_in(span))));
                (at, Certainty::Guess)
            }
            None => continue,
        };
        let shaped = Shaped::new(&it.occurrence.request, span);
        let key = (span.order(), design, certainty, identity(&shaped));
        groups
            .entry(key)
            .or_insert(Group { design, certainty, shaped, members: Vec::new() })
            .members
            .push(it);
    }
    groups.sort_by(|a, _, b, _| a.0.cmp(&b.0));
    let groups: Vec<_> = groups.into_values().collect();
    let peers: FxHashMap<_, _> =
        peers.into_iter().map(|(place, all)| (place, Peers(all.into()))).collect();
    let mut stand_ins: Vec<_> = stand_ins.into_values().collect();
    let mut designs: Vec<_> = designs.iter_mut().chain(&mut stand_ins).collect();

    let mut by_design = IndexMap::<usize, Vec<usize>>::new();
    groups.iter().enumerate().for_each(|(at, it)| by_design.entry(it.design).or_default().push(at));
    let mut steps = vec![None; groups.len()];
    for (&design, own) in &by_design {
        let design = &mut *designs[design];
        let shaped: Vec<_> = own
            .iter()
            .map(|at| &groups[*at].shaped)
            .filter(|_| !design.table.is_stand_in)
            .collect();
        let firm = own.iter().map(|at| &groups[*at]).filter(|it| it.certainty == Certainty::Firm);
        gaps.extend(declared::reconcile_keys(
            &firm.map(|it| &it.shaped).collect::<Vec<_>>(),
            design,
        ));
        let mut entities = entities::assign(&shaped, design).into_iter();
        for (variant, &at) in own.iter().enumerate() {
            let peers = peers.get(&groups[at].shaped.span.order()).cloned().unwrap_or_default();
            steps[at] = groups[at]
                .step(entities.next().unwrap_or_default(), peers, design)
                .map(|it| Step { variant, ..it });
        }
    }

    let followers = followers(&groups, &designs);
    let mut next_variant = groups.len()..;
    for (at, group) in groups.iter().enumerate() {
        let Some(first) = &steps[at] else { continue };
        let following = followers.get(&at).into_iter().flatten().filter_map(|write| {
            let (step, design) = (steps[*write].as_ref()?, groups[*write].design);
            let elsewhere = (design != group.design)
                .then(|| Arc::new(Design { patterns: Vec::new(), ..designs[design].clone() }));
            let call =
                Some(Arc::new(Call { is_described: true, ..Call::clone(step.call.as_ref()?) }));
            // A write whose whole key is copied from a result is of the item that was read.
            let is_copied =
                |name: &Text| groups[*write].shaped.request.value_of(name).is_some_and(is_copy);
            let is_same_item = elsewhere.is_none()
                && designs[design].table.key.names().all(is_copied)
                && !step.entities.iter().all(|it| first.touches(it));
            let entities = if is_same_item { &first.entities } else { &step.entities };
            Some(Step {
                entities: entities.iter().take(1).cloned().collect(),
                variant: next_variant.next()?,
                elsewhere,
                depends_on: Some(0),
                call,
                ..step.clone()
            })
        });
        let steps = std::iter::once(first.clone()).chain(following).collect();
        designs[group.design].patterns.push(Arc::new(Pattern::new(
            group.name(),
            &first.span,
            steps,
        )));
    }
    stand_ins
}

/// For each group that reads an index, the groups that write something which it returned.
fn followers(groups: &[Group<'_>], designs: &[&mut Design]) -> FxHashMap<usize, IndexSet<usize>> {
    let members = || {
        let bound =
            groups.iter().enumerate().filter(|(_, it)| !designs[it.design].table.is_stand_in);
        bound.flat_map(|(at, group)| group.members.iter().map(move |it| (at, &it.occurrence)))
    };
    let mut reads = FxHashMap::<_, Vec<_>>::default();
    members()
        .filter(|(_, it)| it.request.index.is_some())
        .for_each(|(at, it)| reads.entry((it.run_id(), it.at)).or_default().push(at));
    let mut followers = FxHashMap::<_, IndexSet<_>>::default();
    for (write, it) in members().filter(|(_, it)| {
        !reads.is_empty() && it.request.operation().is_some_and(Operation::is_write)
    }) {
        for source in it.request.values().flat_map(|it| it.sources()) {
            reads
                .get(&(it.run_id(), source.event))
                .into_iter()
                .flatten()
                .for_each(|read| _ = followers.entry(*read).or_default().insert(write));
        }
    }
    followers
}

impl Group<'_> {
    fn name(&self) -> Text {
        self.members[0].name()
    }

    fn step(&self, mut entities: Vec<Text>, peers: Peers, design: &mut Design) -> Option<Step> {
        let first = self.members.first()?;
        let mut step = plain_step(&first.occurrence, self.shaped.span)?;
        if design.table.is_stand_in {
            step.index = None;
        }
        let occurrences: Arc<[_]> = self.members.iter().map(|it| it.occurrence.clone()).collect();
        let mut used = IndexMap::new();
        for (name, it) in occurrences.iter().flat_map(Occurrence::attributes_read) {
            used.entry(name).or_insert_with(|| {
                Located::new(name.clone(), it.span.as_ref().unwrap_or(&step.span))
            });
        }
        if step.returns.is_none()
            && step.reads_many()
            && !occurrences.iter().any(Occurrence::items_escape)
        {
            step.returns = Some(used.values().cloned().collect());
        }
        step.entities.clone_from(&entities);
        let (pattern, declared) = declared::step_for(design, &step, &self.name()).unzip();
        let declared_as = pattern.map(|it| it.name.clone());
        let covers = |declared: &Step| {
            declared.returns.as_ref().is_none_or(|listed| {
                used.keys().all(|name| listed.iter().any(|it| it.value == **name))
            })
        };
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
            // Measured entities are added later, and then held to the same test.
            design.measured.is_none()
                && design
                    .members_of(step.index_name())
                    .all(|it| it.template_of(&used.value).is_none())
        };
        let has_unlisted = used.values().chain(step.returns.iter().flatten()).any(is_unlisted);
        design
            .maybe_read
            .extend(step.index.as_ref().filter(|_| has_unlisted).map(|it| it.value.clone()));

        let request = Arc::clone(&first.occurrence.request);
        let call = Call {
            api: first.api(),
            certainty: self.certainty,
            is_described,
            declared_as,
            repeats: false,
            remedies: Vec::new(),
            request,
            occurrences,
            peers,
        };
        Some(Step { entities, call: Some(Arc::new(call)), ..step })
    }
}

/// What a request says by itself.
fn plain_step(occurrence: &Occurrence, span: &Span) -> Option<Step> {
    let request: &Request = &occurrence.request;
    let (operation, Expressions { filter, update, projection, .. }) =
        (request.operation()?, &request.expressions);
    let mut step = Step::new(operation, Vec::new(), span);
    step.index = request
        .index
        .as_ref()
        .and_then(|it| Some(Located::new(it.as_str()?.into(), it.span.as_ref().unwrap_or(span))));
    step.range = request.ranged.first().cloned();
    step.consistent = request.is_consistent();
    // One condition guards a whole transaction.
    step.condition = operation.is_write() && occurrence.members().any(|it| it.may_have_condition());
    if let Some(filter) = filter {
        let paths = filter.value.paths().into_iter().filter(|it| Expressions::is_named(it));
        step.filter = paths
            .map(|it| Filter { test: Binding::new(&it.attribute, &filter.span), keeps: None })
            .collect();
    }
    if let Some(paths) = projection.as_ref().filter(|it| it.value.iter().all(Expressions::is_named))
    {
        step.returns = Some(
            paths.value.iter().map(|it| Located::new(it.attribute.clone(), &paths.span)).collect(),
        );
    }
    let Some(update) = update else {
        step.set = request.assigned.iter().map(|(name, _)| Binding::new(name, span)).collect();
        return Some(step);
    };
    for action in update.value.iter().filter(|it| Expressions::is_named(it.path())) {
        let removes = matches!(action, UpdateAction::Remove(path) if path.nested.is_empty());
        if removes { &mut step.remove } else { &mut step.set }
            .push(Binding::new(&action.path().attribute, &update.span));
    }
    Some(step)
}
