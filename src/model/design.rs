//! A table together with what is known of its use.

use std::sync::Arc;

use super::{
    Call, Change, Entity, Measurement, Occurrence, Pattern, Request, Step, StepId, StreamReader,
    Table,
};
use crate::engine::Violation;
use crate::source::Text;

pub const DAY_SECONDS: f64 = 86_400.0;
pub const YEAR_SECONDS: f64 = 365.0 * DAY_SECONDS;

/// Parts are shared, so that trying a fix copies only what the fix edits.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub table: Arc<Table>,
    pub entities: Vec<Arc<Entity>>,
    /// Every pattern with a step on this table.
    pub patterns: Vec<Arc<Pattern>>,
    /// Whether these are all of the table's patterns.
    pub complete: bool,
    /// The indexes that code which was not understood may read.
    pub maybe_read: Vec<Text>,
    pub stream_readers: Vec<StreamReader>,
    pub horizon_seconds: f64,
    pub measured: Option<Arc<Measurement>>,
    /// A fault of the definition that is to be taken as mended.
    pub repaired: Option<Violation>,
    /// How the table differs from the one that is deployed, if that is what is to be judged.
    pub change: Option<Arc<Change>>,
}

impl Design {
    pub const DEFAULT_HORIZON_SECONDS: f64 = 3.0 * YEAR_SECONDS;

    pub fn new(table: Arc<Table>) -> Self {
        Self {
            table,
            entities: Vec::new(),
            patterns: Vec::new(),
            complete: false,
            maybe_read: Vec::new(),
            stream_readers: Vec::new(),
            horizon_seconds: Self::DEFAULT_HORIZON_SECONDS,
            measured: None,
            repaired: None,
            change: None,
        }
    }

    /// Whether an access-pattern file says anything about the table.
    pub fn is_declared(&self) -> bool {
        self.complete || self.entities.iter().any(|it| !it.is_inferred)
    }

    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().map(Arc::as_ref).find(|entity| entity.name == name)
    }

    /// The steps that make up this table's load, each with its pattern.
    pub fn steps(&self) -> impl Iterator<Item = (&Pattern, &Step)> {
        self.every_step().filter(|(_, step)| step.call.as_ref().is_none_or(|it| !it.is_described))
    }

    /// The steps that were found in code.
    pub fn calls(&self) -> impl Iterator<Item = (&Pattern, &Step, &Call)> {
        self.every_step().filter_map(|(pattern, step)| Some((pattern, step, step.call.as_deref()?)))
    }

    /// Each time that a run makes one of the `calls`.
    pub fn occurrences(&self) -> impl Iterator<Item = (&Pattern, &Step, &Occurrence)> {
        self.calls().flat_map(|(pattern, step, call)| {
            call.occurrences.iter().map(move |it| (pattern, step, it))
        })
    }

    /// The request of a step that was found in code.
    pub fn request(&self, id: &StepId) -> Option<&Request> {
        Some(&self.step(id)?.1.call.as_ref()?.request)
    }

    /// The design in which a call makes this request.
    pub fn with_request(&self, id: &StepId, request: &Arc<Request>) -> Self {
        let mut design = self.clone();
        design.edit_steps(
            |step| step.is(id),
            |step| {
                step.call.iter_mut().for_each(|it| Arc::make_mut(it).request = Arc::clone(request))
            },
        );
        design
    }

    /// The steps on this table, with the calls whose load another step already counts.
    pub fn every_step(&self) -> impl Iterator<Item = (&Pattern, &Step)> {
        self.patterns.iter().flat_map(|pattern| {
            let own = pattern.steps.iter().filter(|step| step.elsewhere.is_none());
            own.map(move |step| (pattern.as_ref(), step))
        })
    }

    /// Each of those once. In code, a write that follows a read is also a pattern of its own.
    pub fn distinct_steps(&self) -> impl Iterator<Item = (&Pattern, &Step)> {
        self.every_step().filter(|(_, it)| it.call.is_none() || it.depends_on.is_none())
    }

    /// A step on this table. A fix may add others of the same id, after it.
    pub fn step(&self, id: &StepId) -> Option<(&Pattern, &Step)> {
        self.every_step().find(|(_, step)| step.is(id))
    }

    /// The pattern that has a step, on whichever table, and the step's position in it.
    pub fn pattern_with(&self, id: &StepId) -> Option<(&Pattern, usize)> {
        self.patterns
            .iter()
            .find_map(|it| Some((it.as_ref(), it.steps.iter().position(|step| step.is(id))?)))
    }

    pub fn is_unread(&self, index: &str) -> bool {
        self.knows_reads_of(index) && self.reads_of(index).next().is_none()
    }

    pub fn knows_reads_of(&self, index: &str) -> bool {
        self.maybe_read.iter().all(|it| it != index)
    }

    /// The steps that read an index.
    pub fn reads_of<'a>(&'a self, index: &'a str) -> impl Iterator<Item = (&'a Pattern, &'a Step)> {
        self.steps().filter(move |(_, step)| step.index_name() == Some(index))
    }

    /// The entities that are in an index, or in the table for `None`.
    pub fn members_of(&self, index: Option<&str>) -> impl Iterator<Item = &Entity> + use<'_> {
        let key = self.table.key_of(index);
        self.entities
            .iter()
            .map(Arc::as_ref)
            .filter(move |entity| key.is_some_and(|key| entity.fills(key)))
    }

    /// The members of a table or index, grouped by the templates of their partition key. The
    /// entities of one group share item collections and heat.
    pub fn collections_of(&self, index: Option<&str>) -> Vec<Vec<&Entity>> {
        let Some(key) = self.table.key_of(index) else { return Vec::new() };
        let mut groups: indexmap::IndexMap<_, Vec<_>> = indexmap::IndexMap::new();
        for entity in self.members_of(index) {
            let templates: Vec<_> =
                key.partition().filter_map(|name| entity.template_of(name.value()?)).collect();
            groups.entry(templates).or_default().push(entity);
        }
        groups.into_values().collect()
    }

    /// The design with each entity's `count` as it will be at the horizon.
    pub fn at_horizon(&self) -> Self {
        let grown = |entity: &Arc<Entity>| {
            let per_second = self.created_per_second(entity).unwrap_or(0.0);
            let kept_for = entity.retention_seconds.unwrap_or(f64::INFINITY);
            let added = per_second.max(0.0) * self.horizon_seconds.min(kept_for);
            let fields = entity.fields_of(self.table.key.names());
            let keys: Option<f64> = fields.iter().map(|it| it.value_count()).product();
            let count = entity.count.map(|today| {
                let remaining = today * (1.0 - self.horizon_seconds / kept_for).max(0.0);
                (remaining + added).min(keys.unwrap_or(f64::INFINITY)).max(today)
            });
            Arc::new(Entity { count, ..Entity::clone(entity) })
        };
        Self { entities: self.entities.iter().map(grown).collect(), ..self.clone() }
    }

    /// The design with a count for each entity that has none, but has a rate and a retention.
    pub fn with_retained_counts(&self) -> Self {
        let counted = |entity: &Arc<Entity>| {
            let count =
                entity.retention_seconds.zip(self.created_per_second(entity)).map(|(a, b)| a * b);
            match count.filter(|it| entity.count.is_none() && *it > 0.0) {
                None => Arc::clone(entity),
                count => Arc::new(Entity { count, ..Entity::clone(entity) }),
            }
        };
        Self { entities: self.entities.iter().map(counted).collect(), ..self.clone() }
    }

    /// The items that puts add a second, less those that deletes remove. `None` if neither has a rate.
    fn created_per_second(&self, entity: &Entity) -> Option<f64> {
        let writes = self.steps().filter(|(_, step)| step.touches(&entity.name));
        writes.filter_map(|(it, step)| Some(it.rate? * step.items_created())).reduce(|a, b| a + b)
    }

    pub fn edit_entities(&mut self, which: &[Text], edit: impl FnMut(&mut Entity)) {
        let chosen = self.entities.iter_mut().filter(|entity| which.contains(&entity.name));
        chosen.map(Arc::make_mut).for_each(edit);
    }

    /// Edits the steps on this table for which `chosen` holds.
    pub fn edit_steps(&mut self, chosen: impl Fn(&Step) -> bool, mut edit: impl FnMut(&mut Step)) {
        let chosen = |step: &Step| step.elsewhere.is_none() && chosen(step);
        for pattern in self.patterns.iter_mut().filter(|pattern| pattern.steps.iter().any(chosen)) {
            Arc::make_mut(pattern).steps.iter_mut().filter(|step| chosen(step)).for_each(&mut edit);
        }
    }
}
