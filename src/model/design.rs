//! A table together with what is known of its use.

use std::sync::Arc;

use super::{Change, Entity, Pattern, Step, Table};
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
    pub horizon_seconds: f64,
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
            horizon_seconds: Self::DEFAULT_HORIZON_SECONDS,
            repaired: None,
            change: None,
        }
    }

    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().map(Arc::as_ref).find(|entity| entity.name == name)
    }

    /// The steps that run on this table, each with its pattern.
    pub fn steps(&self) -> impl Iterator<Item = (&Pattern, &Step)> {
        self.patterns.iter().flat_map(|pattern| {
            let own = pattern.steps.iter().filter(|step| step.elsewhere.is_none());
            own.map(move |step| (pattern.as_ref(), step))
        })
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

    /// The attributes that a read must find in what it reads, beyond the keys. A field inside a
    /// key comes with the key. `None` if the step does not say what it returns.
    pub fn attributes_needed(&self, step: &Step, entities: &[&Entity]) -> Option<Vec<Text>> {
        let returned = step.returns.as_ref()?.iter().chain(&step.order_by).map(|it| &it.value);
        let used = returned.chain(step.filter.iter().map(|filter| &filter.test.attribute));
        Some(self.outside_keys(used, step.index_name(), entities))
    }

    /// Those of some attributes that an entry of an index does not hold in its keys, each once.
    pub fn outside_keys<'a>(
        &self,
        names: impl Iterator<Item = &'a Text>,
        index: Option<&str>,
        entities: &[&Entity],
    ) -> Vec<Text> {
        let index_key = self.table.key_of(index).into_iter().flat_map(|key| key.names());
        let keys: Vec<_> = self.table.key.names().chain(index_key).collect();
        let is_outside = |entity: &Entity, name: &Text| {
            entity.template_of(name).is_some()
                && entity.fields_of(keys.iter().copied()).iter().all(|it| it.name != *name)
        };
        let mut outside: Vec<Text> = Vec::new();
        for name in names {
            if !keys.contains(&name)
                && !outside.contains(name)
                && entities.iter().any(|it| is_outside(it, name))
            {
                outside.push(name.clone());
            }
        }
        outside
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
