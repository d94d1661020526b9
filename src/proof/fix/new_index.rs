//! Designs a GSI for one read.

use std::borrow::Cow;

use super::indexes::{project, set_projection};
use super::keys::{self, PADDED_DIGITS};
use super::{define, indexes_of, unused_name};
use crate::engine::{IndexKind, Limits};
use crate::model::{
    Attribute, AttributeKind, Binding, Design, Entity, Fact, Filter, FilterKind, Index, KeyElement,
    Operation, Step, StepId, Template,
};
use crate::source::{Located, Text};

/// A caller that gives this many of a filter's values is taken to choose among them, and an index
/// for one choice serves no other.
const AD_HOC_TESTS: usize = 3;

#[derive(Clone, Debug)]
pub struct NewIndex {
    pub name: Text,
    pub partition: Template,
    pub sort: Option<Template>,
    /// The values that an item must have to be in the index.
    pub conditions: Vec<Binding>,
    /// `None` for all attributes.
    pub attributes: Option<Vec<Text>>,
    /// The attribute whose filter becomes a range of the sort key.
    pub range: Option<Text>,
    /// The tests that no key can make, and which stay a filter.
    pub remaining: Vec<Filter>,
    pub shards: u32,
    /// Whether the caller gets what the index does not project from the table.
    pub fetches: bool,
    /// Whether the table has this index already.
    pub exists: bool,
    /// What the caller looks items up by. With nothing, and no range, a Scan reads the whole index.
    fields: Vec<Text>,
    read: StepId,
}

/// A read's filter, by the part of a key that can make each test.
#[derive(Default)]
struct Tests {
    conditions: Vec<Binding>,
    lookups: Vec<Text>,
    range: Option<Text>,
    remaining: Vec<Filter>,
}

impl Tests {
    fn of(step: &Step, entity: &Entity) -> Self {
        let from_caller = step.filter.iter().filter(|it| it.kind(entity) != FilterKind::Constant);
        let is_ad_hoc = from_caller.count() >= AD_HOC_TESTS;
        let mut tests = Self::default();
        for filter in &step.filter {
            let name = &filter.test.attribute;
            let is_sort_key_free =
                tests.range.is_none() && step.order_by.as_ref().is_none_or(|it| it.value == *name);
            match filter.kind(entity) {
                FilterKind::Constant => tests.conditions.push(filter.test.clone()),
                FilterKind::Equality if !is_ad_hoc => tests.lookups.push(name.clone()),
                FilterKind::Range if !is_ad_hoc && is_sort_key_free => {
                    tests.range = Some(name.clone())
                }
                _ => tests.remaining.push(filter.clone()),
            }
        }
        tests
    }
}

impl NewIndex {
    pub fn for_read(design: &Design, step: &Step) -> Option<Self> {
        let entities = design.entities_of(step);
        let entity = entities.first()?;
        let store = design
            .table
            .key_of(step.index_name())
            .filter(|key| entity.fills(key))
            .unwrap_or(&design.table.key);
        let template_of = |name: &Fact<Text>| Some(entity.template_of(name.value()?)?.into_owned());
        let Tests { mut conditions, lookups, range, remaining } = Tests::of(step, entity);
        let known = design.known_fields(step, entity).into_iter().map(|it| it.name.clone());
        let fields: indexmap::IndexSet<_> = known.chain(lookups).collect();
        let partition = match step.operation {
            _ if !fields.is_empty() => Template::joining(&fields),
            Operation::Scan if range.is_none() => {
                design.table.key.partition().next().and_then(template_of)?
            }
            _ => store
                .partition()
                .next()
                .and_then(template_of)
                .filter(|it| it.fields().next().is_none())
                .or_else(|| "ALL".parse().ok())?,
        };
        let sort = match step.order_by.as_ref().map(|it| &it.value).or(range.as_ref()) {
            Some(order) => Some(Template::field(order.clone())).filter(|_| !fields.contains(order)),
            None => store.sort().next().and_then(template_of).filter(|it| {
                step.operation == Operation::Query && it.fields().all(|name| !fields.contains(name))
            }),
        };
        let rules = store.names().filter_map(|name| entity.key_rule(name));
        conditions.extend(rules.flat_map(|rule| &rule.when).cloned());
        let on_table = Step { index: None, filter: remaining.clone(), ..step.clone() };
        let is_key = |name: &Text| {
            partition.fields().chain(sort.iter().flat_map(Template::fields)).any(|it| it == name)
        };
        let attributes = design
            .attributes_needed(&on_table, &entities)
            .map(|names| names.into_iter().filter(|it| !is_key(it)).collect::<Vec<_>>());
        Some(Self {
            name: design.table.unused_index_name(),
            attributes: attributes.filter(|names| names.len() <= Limits::PROJECTED_PER_INDEX),
            conditions,
            partition,
            sort,
            range,
            remaining,
            shards: 1,
            fetches: false,
            exists: false,
            fields: fields.into_iter().collect(),
            read: step.id(),
        })
    }

    /// The same read of an index that the table has already, if one will do.
    pub fn existing(&self, design: &Design) -> Option<Self> {
        let (_, step) = design.step(&self.read)?;
        let entities = design.entities_of(step);
        let mut others =
            design.table.indexes.iter().filter(|it| it.name.as_str() != step.index_name());
        let twin = others.find(|it| entities.iter().all(|entity| self.is_like(it, entity)))?;
        Some(Self { name: twin.name.value()?.clone(), exists: true, ..self.clone() })
    }

    /// Whether an index of the table gives an entity this one's key, and holds all that it would.
    fn is_like(&self, other: &Index, entity: &Entity) -> bool {
        let templates = other.key.names().map(|name| entity.template_of(name));
        let wanted = std::iter::once(&self.partition).chain(&self.sort);
        let when =
            other.key.names().filter_map(|name| entity.key_rule(name)).flat_map(|it| &it.when);
        let test = |it: &Binding| (it.attribute.clone(), it.value.clone());
        other.key.is_known()
            && other.key.partition().count() == 1
            && templates.eq(wanted.map(|it| Some(Cow::Borrowed(it))))
            && when.map(test).eq(self.conditions.iter().map(test))
            && self
                .attributes
                .as_ref()
                .map_or(other.projects_all(), |names| names.iter().all(|it| other.holds(it)))
    }

    /// The index with only some attributes, the caller getting the rest from the table.
    pub fn fetching_all_but(&self, attributes: Vec<Text>) -> Self {
        Self { attributes: Some(attributes), fetches: true, ..self.clone() }
    }

    pub fn with_shards(&self, shards: u32) -> Self {
        Self { shards, ..self.clone() }
    }

    /// The tests of the read's filter that the index's key makes.
    pub fn absorbed<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a Filter> {
        step.filter.iter().filter(|it| !self.remaining.contains(it))
    }

    /// Adds the index and sends the read to it. An index that this leaves unread is dropped.
    pub(super) fn add_to(&self, design: &mut Design) -> Option<()> {
        let (step, span) = (design.step(&self.read)?.1.clone(), &self.read.span);
        let items = self.items_read(design, &step);
        if !self.exists {
            self.define_in(design, &step);
        }
        design.edit_steps(
            |it| it.is(&self.read),
            |step| {
                if step.operation != Operation::Scan
                    || !self.fields.is_empty()
                    || self.range.is_some()
                {
                    step.operation = Operation::Query;
                    step.by = Some(self.fields.iter().map(|it| Binding::new(it, span)).collect());
                }
                if let Some(range) = &self.range {
                    step.order_by = Some(Located::new(range.clone(), span));
                    step.range = Some(range.clone());
                }
                step.index = Some(Located::new(self.name.clone(), span));
                (step.filter, step.items) = (self.remaining.clone(), items.clone());
                step.consistent = false;
            },
        );
        if self.fetches {
            let pattern = design.step(&self.read)?.0.name.clone();
            project(design, &self.name, self.attributes.as_deref(), &[pattern])?;
        }
        if self.shards > 1 {
            keys::shard(design, Some(&self.name), &step.entities, self.shards.into())?;
        }
        if let Some(former) = self.abandoned(design, &step) {
            indexes_of(design).retain(|index| !index.name.is(former));
        }
        Some(())
    }

    fn define_in(&self, design: &mut Design, step: &Step) {
        let span = &self.read.span;
        let partition =
            self.key_attribute(design, &step.entities, &self.partition, &self.conditions);
        let sort = self.sort.as_ref().map(|it| self.key_attribute(design, &step.entities, it, &[]));
        let mut index = Index::new(IndexKind::Global, Fact::known(self.name.clone(), span), span);
        index.key.items.push(KeyElement::hash(partition));
        index.key.items.extend(sort.map(KeyElement::range));
        set_projection(&mut index, self.attributes.as_deref());
        indexes_of(design).push(index);
    }

    /// The GSI that the read used before this fix, if nothing else reads it.
    pub fn abandoned<'a>(&self, design: &Design, step: &'a Step) -> Option<&'a str> {
        let is_unread = |name: &&str| design.reads_of(name).all(|(_, other)| other.is(&self.read));
        step.index_name()
            .filter(|name| {
                design.complete && design.table.index(name).is_some_and(Index::is_global)
            })
            .filter(is_unread)
    }

    /// How many items the read goes through once the index holds only those that it wants.
    fn items_read(&self, design: &Design, step: &Step) -> Option<Vec<f64>> {
        let by_key = Step { filter: self.absorbed(step).cloned().collect(), ..step.clone() };
        let kept = |name: &Text| design.kept_share_of(&by_key, name).unwrap_or(1.0);
        if step.operation != Operation::Scan {
            return step.items.as_ref().map(|items| {
                items.iter().zip(&step.entities).map(|(items, name)| items * kept(name)).collect()
            });
        }
        let of_entity = |(at, name): (usize, &Text)| {
            let entity = design.entity(name)?;
            let looked_up = design
                .known_fields(step, entity)
                .into_iter()
                .map(Attribute::stored_share)
                .product::<Option<f64>>();
            let scanned =
                step.items.as_ref().and_then(|items| items.get(at).copied()).or(entity.count)?;
            Some((scanned * kept(name) * looked_up.unwrap_or(0.0)).max(1.0))
        };
        step.entities.iter().enumerate().map(of_entity).collect()
    }

    /// An attribute to key the index on: the field itself where it can be, else one built for it.
    fn key_attribute(
        &self,
        design: &mut Design,
        entities: &[Text],
        template: &Template,
        when: &[Binding],
    ) -> Fact<Text> {
        let lead = entities.first().and_then(|name| design.entity(name));
        let only_field = template
            .fields()
            .next()
            .filter(|name| *template == Template::field(Text::clone(name)))
            .and_then(|name| lead?.attribute(name));
        let is_number = only_field.is_some_and(|it| it.kind == AttributeKind::Number);
        let is_elsewhere = |name: &str| {
            design
                .entities
                .iter()
                .any(|it| !entities.contains(&it.name) && it.template_of(name).is_some())
        };
        let is_usable = |it: &&Attribute| {
            it.stored
                && it.can_be_key()
                && when.is_empty()
                && !is_elsewhere(&it.name)
                && lead.is_some_and(|lead| lead.key_rule(&it.name).is_none())
        };
        let (name, kind) = match only_field.filter(is_usable) {
            Some(field) => (field.name.clone(), if is_number { "N" } else { "S" }),
            None => {
                let padded = only_field
                    .filter(|_| is_number)
                    .map(|it| template.padding(&it.name, PADDED_DIGITS));
                let name = unused_name(design, "indexKey");
                design.edit_entities(entities, |entity| {
                    entity.add_key(
                        name.clone(),
                        padded.clone().unwrap_or_else(|| template.clone()),
                        when.to_vec(),
                    )
                });
                (name, "S")
            }
        };
        define(design, &name, kind, &self.read.span);
        Fact::known(name, &self.read.span)
    }
}
