//! Fixes that add an index or change what one holds.

use std::sync::Arc;

use super::keys::PADDED_DIGITS;
use super::{define, indexes_of, steps_of, unused_name};
use crate::engine::{IndexDefinition, IndexKind, Limits};
use crate::model::{
    Attribute, AttributeKind, Binding, Design, Entity, Fact, Filter, Index, KeyElement, Listing,
    Operation, Step, StepId, Table, Template,
};
use crate::source::{Located, Text};

/// A filter given only as a share (`keeps: 2%`) is modelled by a made-up attribute. Items that pass
/// the filter have this value in it.
pub(in crate::proof) const PASSES: &str = "passes";

/// A GSI made for one read.
#[derive(Clone, Debug)]
pub struct NewIndex {
    pub name: Text,
    pub partition: Template,
    pub sort: Option<Template>,
    /// The tests that an item must pass to be in the index.
    pub conditions: Vec<Filter>,
    /// `None` for all attributes.
    pub attributes: Option<Vec<Text>>,
    /// What the caller looks items up by. With nothing, a Scan reads the whole of the new index.
    fields: Vec<Text>,
    read: StepId,
}

impl NewIndex {
    pub fn for_read(design: &Design, step: &Step) -> Option<Self> {
        let entities: Vec<_> =
            step.entities.iter().filter_map(|name| design.entity(name)).collect();
        let entity = entities.first()?;
        let store = design
            .table
            .key_of(step.index_name())
            .filter(|key| entity.fills(key))
            .unwrap_or(&design.table.key);
        let template_of = |name: &Fact<Text>| Some(entity.template_of(name.value()?)?.into_owned());
        // If the attribute has no list of values, the filter's value is only an example, so the
        // read is a lookup by that attribute.
        let is_lookup = |filter: &&Filter| {
            filter.test.value.is_some()
                && entity.attribute(&filter.test.attribute).is_some_and(|it| !it.has_few_values())
        };
        let known = design.known_fields(step, entity).into_iter().map(|it| &it.name);
        let fields: indexmap::IndexSet<_> = known
            .chain(step.filter.iter().filter(is_lookup).map(|it| &it.test.attribute))
            .cloned()
            .collect();
        let partition = match step.operation {
            _ if !fields.is_empty() => Template::joining(&fields),
            Operation::Scan => design.table.key.partition().next().and_then(template_of)?,
            _ => store
                .partition()
                .next()
                .and_then(template_of)
                .filter(|it| it.fields().next().is_none())
                .or_else(|| "ALL".parse().ok())?,
        };
        let sort = match &step.order_by {
            Some(order) => Some(Template::field(order.value.clone()))
                .filter(|_| !fields.contains(&order.value)),
            None => store.sort().next().and_then(template_of).filter(|it| {
                step.operation == Operation::Query && it.fields().all(|name| !fields.contains(name))
            }),
        };
        let rules = store.names().filter_map(|name| entity.key_rule(name));
        let inherited = rules
            .flat_map(|rule| &rule.when)
            .map(|test| Filter { test: test.clone(), keeps: None });
        let returned = step
            .returns
            .as_ref()
            .map(|names| design.outside_keys(names.iter().map(|it| &it.value), None, &entities));
        let is_key = |name: &Text| {
            partition.fields().chain(sort.iter().flat_map(Template::fields)).any(|it| it == name)
        };
        let attributes =
            returned.map(|names| names.into_iter().filter(|it| !is_key(it)).collect::<Vec<_>>());
        Some(Self {
            name: (1..)
                .map(|n| Text::from(format!("NewIndex{n}")))
                .find(|name| design.table.index(name).is_none())?,
            conditions: step
                .filter
                .iter()
                .filter(|it| !is_lookup(it))
                .cloned()
                .chain(inherited)
                .collect(),
            attributes: attributes.filter(|names| names.len() <= Limits::PROJECTED_PER_INDEX),
            partition,
            sort,
            fields: fields.into_iter().collect(),
            read: step.id(),
        })
    }

    /// Adds the index and sends the read to it. An index that this leaves unread is dropped.
    pub(super) fn add_to(&self, design: &mut Design) -> Option<()> {
        let step = design.step(&self.read)?.1.clone();
        let items = self.items_read(design, &step);
        let when: Vec<_> = self
            .conditions
            .iter()
            .map(|filter| stand_in_for(design, &step.entities, filter))
            .collect();
        let partition =
            KeyElement::hash(self.key_attribute(design, &step.entities, &self.partition, &when));
        let sort = self
            .sort
            .as_ref()
            .map(|it| KeyElement::range(self.key_attribute(design, &step.entities, it, &[])));
        let mut index = Index::new(
            IndexKind::Global,
            Fact::known(self.name.clone(), &self.read.span),
            &self.read.span,
        );
        index.key.items = std::iter::once(partition).chain(sort).collect();
        set_projection(&mut index, self.attributes.as_deref());
        indexes_of(design).push(index);
        design.edit_steps(
            |it| it.is(&self.read),
            |step| {
                if step.operation != Operation::Scan || !self.fields.is_empty() {
                    step.operation = Operation::Query;
                    step.by = Some(
                        self.fields
                            .iter()
                            .map(|name| Binding::new(name, &self.read.span))
                            .collect(),
                    );
                }
                (step.index, step.filter, step.items) = (
                    Some(Located::new(self.name.clone(), &self.read.span)),
                    Vec::new(),
                    items.clone(),
                );
                step.consistent = false;
            },
        );
        if let Some(former) = self.abandoned(design, &step) {
            indexes_of(design).retain(|index| !index.name.is(former));
        }
        Some(())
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
        let kept = |name: &Text| design.kept_share_of(step, name).unwrap_or(1.0);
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
                .any(|it| !entities.contains(&it.name) && it.attribute(name).is_some())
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

/// The name of the made-up attribute that says whether an item passes the test on another.
pub(in crate::proof) fn verdict_name(attribute: &str) -> Text {
    format!("{attribute} passes").into()
}

/// Rewrites a filter as an equality. Any other kind of test gets a made-up attribute, which is not
/// stored and which changes whenever the tested attribute does.
fn stand_in_for(design: &mut Design, entities: &[Text], filter: &Filter) -> Binding {
    let Some(keeps) = filter.keeps else { return filter.test.clone() };
    let (tested, span) = (&filter.test.attribute, &filter.test.span);
    let name = verdict_name(tested);
    let mut values = vec![(Text::from(PASSES), keeps), (Text::from("fails"), 1.0 - keeps)];
    values.sort_by(|a, b| b.1.total_cmp(&a.1));
    let verdict = Attribute {
        values,
        stored: false,
        ..Attribute::new(name.clone(), AttributeKind::String, span)
    };
    design.edit_entities(entities, |entity: &mut Entity| entity.attributes.push(verdict.clone()));
    let changes_it = |step: &Step| {
        step.operation == Operation::Update && step.changes().any(|it| it.attribute == *tested)
    };
    design.edit_steps(
        |step| changes_it(step) && entities.iter().any(|it| step.touches(it)),
        |step| step.set.push(Binding::new(&name, span)),
    );
    Binding { value: Some(PASSES.into()), ..Binding::new(&name, span) }
}

fn set_projection(index: &mut Index, attributes: Option<&[Text]>) {
    let span = index.projection_type.span.clone();
    let kind = match attributes {
        None => IndexDefinition::ALL,
        Some([]) => IndexDefinition::KEYS_ONLY,
        Some(_) => IndexDefinition::INCLUDE,
    };
    index.projection_type = Fact::known(kind.into(), &span);
    index.non_key_attributes = Listing::new(
        attributes.into_iter().flatten().map(|it| Fact::known(it.clone(), &span)).collect(),
        &span,
    );
}

pub(super) fn project(
    design: &mut Design,
    name: &str,
    attributes: Option<&[Text]>,
    fetching: &[Text],
) -> Option<()> {
    let table: &mut Table = Arc::make_mut(&mut design.table);
    let index = table.indexes.items.iter_mut().find(|index| index.name.is(name))?;
    set_projection(index, attributes);
    // DynamoDB fetches unprojected attributes for an LSI read. After a GSI read the caller must
    // fetch them.
    if index.kind == IndexKind::Local {
        return Some(());
    }
    for pattern in fetching {
        let steps = steps_of(design, pattern)?;
        let mut gets = Vec::new();
        for read in steps
            .iter_mut()
            .filter(|step| step.elsewhere.is_none() && step.index_name() == Some(name))
        {
            read.returns.iter_mut().for_each(|returns| {
                returns.retain(|it| attributes.is_none_or(|kept| kept.contains(&it.value)))
            });
            for (at, entity) in read.entities.iter().enumerate() {
                let requests =
                    read.items.as_ref().and_then(|items| items.get(at).copied()).unwrap_or(1.0);
                gets.push(Step {
                    requests,
                    variant: read.variant,
                    ..Step::new(Operation::Get, vec![entity.clone()], &read.span)
                });
            }
        }
        steps.extend(gets);
    }
    Some(())
}
