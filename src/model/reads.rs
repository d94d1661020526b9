//! What a design says about one of its reads: what the caller knows, keeps and needs.

use super::{Attribute, AttributeKind, Design, Entity, Fact, Operation, Part, Share, Step};
use crate::source::Text;

impl Design {
    pub fn entities_of(&self, step: &Step) -> Vec<&Entity> {
        step.entities.iter().filter_map(|name| self.entity(name)).collect()
    }

    /// The attributes that the caller of a step knows. A built key that it knows gives its fields.
    pub fn known_fields<'e>(&self, step: &Step, entity: &'e Entity) -> Vec<&'e Attribute> {
        let key = self.table.key_of(step.index_name()).unwrap_or(&self.table.key);
        let names: Vec<&Text> = match (&step.by, step.operation) {
            (Some(by), _) => by.iter().map(|it| &it.attribute).collect(),
            (None, Operation::Scan) => Vec::new(),
            (None, Operation::Query) => key.partition().filter_map(Fact::value).collect(),
            (None, _) => key.names().collect(),
        };
        let fields_of = |name: &Text| {
            entity
                .attribute(name)
                .filter(|_| step.by.is_some())
                .map_or_else(|| entity.fields_of([name]), |it| vec![it])
        };
        let mut known: Vec<&Attribute> = Vec::new();
        for field in names
            .into_iter()
            .flat_map(fields_of)
            .chain(step.across.iter().filter_map(|name| entity.attribute(name)))
        {
            known.extend(known.iter().all(|it| it.name != field.name).then_some(field));
        }
        known
    }

    /// The fields of the sort key that vary among the items that a step reads, in the key's order.
    pub fn free_sort_fields<'e>(&self, step: &Step, entity: &'e Entity) -> Vec<&'e Attribute> {
        let Some(key) = self.table.key_of(step.index_name()) else { return Vec::new() };
        let known = self.known_fields(step, entity);
        let conditions: Vec<_> = key
            .names()
            .filter_map(|name| entity.key_rule(name))
            .flat_map(|rule| &rule.when)
            .collect();
        let is_free = |field: &&Attribute| {
            known.iter().all(|it| it.name != field.name)
                && conditions.iter().all(|it| it.attribute != field.name)
                && field.value_count() != Some(1.0)
        };
        entity.fields_of(key.sort().filter_map(Fact::value)).into_iter().filter(is_free).collect()
    }

    /// The attribute of the sort key that a step reads which holds a field.
    pub fn sort_attribute_with(&self, step: &Step, entity: &Entity, field: &str) -> Option<&Text> {
        let mut names = self.table.key_of(step.index_name())?.sort().filter_map(Fact::value);
        names.find(|name| entity.fields_of([*name]).iter().any(|it| it.name == field))
    }

    /// The width to which a field is padded in that attribute; zero if it is not.
    pub fn padding_of(&self, step: &Step, entity: &Entity, field: &str) -> usize {
        let template =
            self.sort_attribute_with(step, entity, field).and_then(|name| entity.template_of(name));
        let width = |part: &Part| {
            if let Part::Field { name, width } = part {
                (name == field).then_some(*width)
            } else {
                None
            }
        };
        template.and_then(|it| it.parts.iter().find_map(width)).unwrap_or(0)
    }

    /// The share of what a step reads that its filter keeps, if that is known.
    pub fn kept_share(&self, step: &Step) -> Option<Share> {
        let weight =
            |at: usize| step.items.as_ref().and_then(|items| items.get(at).copied()).unwrap_or(1.0);
        let kept = step
            .entities
            .iter()
            .enumerate()
            .map(|(at, name)| Some(weight(at) * self.kept_share_of(step, name)?));
        let read: f64 = (0..step.entities.len()).map(weight).sum();
        Some(kept.sum::<Option<f64>>()? / read).filter(|it| it.is_finite())
    }

    /// The same, of one of the step's entities.
    pub fn kept_share_of(&self, step: &Step, entity: &str) -> Option<Share> {
        let entity = self.entity(entity)?;
        let of_value = |name: &str, value: &str| match entity.attribute(name) {
            Some(it) => Some(it.share_of(value)? * it.present),
            None => entity.key_rule(name).is_none().then_some(0.0),
        };
        step.filter
            .iter()
            .map(|it| it.keeps.or_else(|| of_value(&it.test.attribute, it.test.value.as_ref()?)))
            .product()
    }

    /// Whether a field that a step enumerates is a span of time, and not a shard.
    pub fn is_bucket(&self, step: &Step, field: &str) -> bool {
        let attribute = step.entities.first().and_then(|name| self.entity(name)?.attribute(field));
        attribute
            .is_some_and(|it| matches!(it.kind, AttributeKind::Date | AttributeKind::Timestamp))
    }

    /// Whether any step changes an attribute of an entity's existing items.
    pub fn updates(&self, entity: &Entity, attribute: &str) -> bool {
        let rewrites = |step: &Step| step.operation == Operation::Update || step.replaces > 0.0;
        self.steps().any(|(_, step)| {
            rewrites(step)
                && step.touches(&entity.name)
                && step.changes().any(|it| it.attribute == attribute)
        })
    }

    /// The attributes that a read must find in what it reads, beyond the keys. A field inside a
    /// key comes with the key. `None` if the step does not say what it returns.
    pub fn attributes_needed(&self, step: &Step, entities: &[&Entity]) -> Option<Vec<Text>> {
        let returned = step.returns.as_ref()?.iter().chain(&step.sorted_in_app).map(|it| &it.value);
        let used = returned.chain(step.filter.iter().map(|filter| &filter.test.attribute));
        Some(self.outside_keys(used, step.index_name(), entities))
    }

    pub fn reads_local_index(&self, step: &Step) -> bool {
        step.index_name().and_then(|it| self.table.index(it)).is_some_and(|it| !it.is_global())
    }

    /// The attributes that a read needs and its index does not project.
    pub fn fetched_by(&self, step: &Step) -> Vec<Text> {
        let index = step.index_name().and_then(|name| self.table.index(name));
        let mut needed = self.attributes_needed(step, &self.entities_of(step)).unwrap_or_default();
        needed.retain(|name| index.is_some_and(|it| !it.holds(name)));
        needed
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
}
