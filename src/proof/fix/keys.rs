//! Fixes that change how a key is built.

use std::sync::Arc;

use super::{indexes_of, unused_name};
use crate::engine::{IndexDefinition, IndexKind};
use crate::model::{
    Attribute, AttributeKind, Binding, Design, Entity, Fact, Heat, Index, Operation, Part, StepId,
    Template,
};
use crate::source::Text;

/// Enough for any 64-bit number.
pub const PADDED_DIGITS: usize = 20;

pub(super) fn shard(
    design: &mut Design,
    index: Option<&str>,
    entities: &[Text],
    shards: f64,
) -> Option<()> {
    let attribute = design.table.key_of(index)?.partition().last()?.value()?.clone();
    let field = unused_name(design, "shard");
    design.edit_entities(entities, |entity| {
        rebuild(entity, &attribute, |old| old.with_suffix(&field));
        let shard = Attribute::new(field.clone(), AttributeKind::Number, &entity.span);
        entity.attributes.push(Attribute {
            distinct: Some(shards),
            size: Some(2),
            stored: false,
            ..shard
        });
    });
    design.edit_steps(
        |step| entities.iter().any(|entity| step.touches(entity)),
        |step| {
            let addresses_key = step.index_name() == index;
            if let Some(Heat::Share(share)) = step.hottest.as_mut().filter(|_| addresses_key) {
                *share /= shards;
            }
            if step.operation == Operation::Query && addresses_key {
                step.requests *= shards;
                step.across.push(field.clone());
            }
        },
    );
    Some(())
}

pub(super) fn stable_key(design: &mut Design, entity: &Text, fields: &[Text]) -> Option<()> {
    let old_key = design.table.key.clone();
    for (at, element) in old_key.iter().enumerate() {
        let Some(name) = element.name.value() else { continue };
        let changes = fields.contains(name)
            || design.entity(entity)?.fields_of([name]).iter().any(|it| fields.contains(&it.name));
        if changes {
            let id = unused_name(design, "id");
            let attribute = Attribute::new(id.clone(), AttributeKind::Id, &element.name.span);
            design
                .entities
                .iter_mut()
                .for_each(|it| Arc::make_mut(it).attributes.push(attribute.clone()));
            Arc::make_mut(&mut design.table).key.items[at].name =
                Fact::known(id, &element.name.span);
        }
    }
    let known = |text: &str| Fact::known(Text::from(text), &old_key.span);
    let index = Index::new(IndexKind::Global, known("ByFormerKey"), &old_key.span);
    let index = Index { projection_type: known(IndexDefinition::ALL), key: old_key, ..index };
    indexes_of(design).push(index);
    Some(())
}

/// Moves what a read filters on to the front of the sort key that it reads.
pub(super) fn prefix_sort_key(design: &mut Design, read: &StepId) -> Option<()> {
    let (_, step) = design.step(read)?;
    let (entities, filter) = (step.entities.clone(), step.filter.clone());
    let entity = design.entity(entities.first()?)?;
    let attribute = design.table.key_of(step.index_name())?.sort().next()?.value()?.clone();
    let known =
        design.known_fields(step, entity).into_iter().map(|it| Binding::new(&it.name, &read.span));
    let by: Vec<_> = known.chain(filter.iter().map(|it| it.test.clone())).collect();
    let kept = design.kept_share(step)?;
    design.edit_entities(&entities, |entity| {
        let prefix = Template::joining(filter.iter().map(|it| &it.test.attribute));
        rebuild(entity, &attribute, |old| Template {
            parts: [prefix.parts, vec![Part::Literal("#".into())], old.parts].concat(),
        });
    });
    design.edit_steps(
        |step| step.is(read),
        |step| {
            (step.by, step.filter) = (Some(by.clone()), Vec::new());
            step.items.iter_mut().flatten().for_each(|items| *items *= kept);
        },
    );
    Some(())
}

/// Pads a number, or writes a time in ISO 8601, wherever it is part of a key.
pub(super) fn make_sortable(design: &mut Design, entity: &Text, key: &Text, field: &Text) {
    design.edit_entities(std::slice::from_ref(entity), |entity| {
        let Some(attribute) = entity.attributes.iter_mut().find(|it| it.name == *field) else {
            return;
        };
        attribute.format = None;
        if attribute.kind == AttributeKind::Number {
            rebuild(entity, key, |old| old.padding(field, PADDED_DIGITS));
        }
    });
}

/// Gives a key attribute a new template, whether it had one or was a plain attribute.
fn rebuild(entity: &mut Entity, attribute: &Text, change: impl FnOnce(Template) -> Template) {
    let Some(template) = entity.template_of(attribute).map(|it| change(it.into_owned())) else {
        return;
    };
    match entity.keys.iter_mut().find(|rule| rule.attribute == *attribute) {
        Some(rule) => rule.template = template,
        None => entity.add_key(attribute.clone(), template, Vec::new()),
    }
}
