//! The entities and patterns that a starter file holds.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::check::Subject;
use crate::model::{Api, Attribute, AttributeKind, Design, Entity, Fact, Operation, Pattern, Step};
use crate::source::{Located, Text};

/// A pattern for each call that none is declared for, since figures apply to calls one at a time,
/// and the entities that only the code shows. `None` if there is no such call.
pub(super) fn from_code(design: &Design) -> Option<Design> {
    let mut draft = Design { patterns: Vec::new(), ..design.clone() };
    let mut patterns = IndexMap::new();
    for (at, (pattern, step, call)) in design.calls().enumerate() {
        let is_missing = !call.is_described && call.declared_as.is_none();
        if !is_missing || design.table.key_of(step.index_name()).is_none() {
            continue;
        }
        // The members of a transaction are one pattern.
        let transaction = call.api == Api::TransactWriteItems;
        let member = if transaction { Ok(call.request.variant) } else { Err(at) };
        let pattern = patterns.entry((step.span.order(), member)).or_insert_with(|| Pattern {
            transaction,
            ..Pattern::new(pattern.name.replace('.', "-"), &pattern.span, Vec::new())
        });
        let items = call.request.limit().filter(|_| step.reads_many());
        let items = items.map(|it| vec![it as f64]);
        pattern.steps.push(as_declared(&mut draft, Step { items, ..step.clone() }));
    }
    let declared = design.patterns.iter().filter(|it| it.is_declared());
    let mut names: FxHashSet<_> = declared.map(|it| it.name.clone()).collect();
    for pattern in patterns.into_values() {
        let numbered = (2..).map(|n| Text::from(format!("{}-{n}", pattern.name)));
        let mut choices = std::iter::once(pattern.name.clone()).chain(numbered);
        let name = choices.find(|it| names.insert(it.clone()))?;
        draft.patterns.push(Arc::new(Pattern { name, ..pattern }));
    }
    let steps = || draft.patterns.iter().flat_map(|it| &it.steps);
    draft.entities.retain(|it| it.is_inferred && steps().any(|step| step.touches(&it.name)));
    Some(draft).filter(|it| !it.patterns.is_empty())
}

/// A call's step as a file can declare it. What is wrong with a call is reported where it is, so it
/// is left out here.
fn as_declared(design: &mut Design, mut step: Step) -> Step {
    let (table, span) = (Arc::clone(&design.table), step.span.clone());
    let returned: Vec<_> = step.returns.iter().flatten().map(|it| it.value.clone()).collect();
    let has = |design: &Design, step: &Step, name: &Text| {
        design.entities_of(step).iter().any(|it| it.template_of(name).is_some())
    };
    // That code reads an attribute shows that the item has it.
    let unseen: Vec<_> = returned.iter().filter(|it| !has(design, &step, it)).collect();
    design.edit_entities(&step.entities[..step.entities.len().min(1)], |entity| {
        for name in unseen.iter().filter(|_| entity.is_inferred) {
            match entity.attributes.iter_mut().find(|it| it.name == **name) {
                Some(field) => field.stored = true,
                None => entity.attributes.push(Attribute::new(
                    Text::clone(name),
                    AttributeKind::String,
                    &span,
                )),
            }
        }
    });
    let index = step.index_name().and_then(|name| table.index(name));
    let is_readable = |name: &Text| {
        has(design, &step, name) && index.is_none_or(|it| !table.leaves_out(it, name))
    };
    let can_return = !returned.is_empty() && returned.iter().all(is_readable);
    let entities = design.entities_of(&step);
    let key_fields: Vec<_> =
        entities.iter().flat_map(|it| it.fields_of(table.key.names())).collect();
    let can_change = |name: &Text| {
        entities.iter().any(|it| it.template_of(name).is_some())
            && table.key.names().chain(key_fields.iter().map(|it| &it.name)).all(|it| it != name)
    };
    step.set.retain(|it| can_change(&it.attribute));
    step.remove.retain(|it| can_change(&it.attribute));
    step.returns.take_if(|_| !can_return);
    step.consistent &= !step.operation.is_write() && index.is_none_or(|it| !it.is_global());
    step
}

/// One entity with every key attribute, a put and a get of it, and a query of each index.
pub(super) fn outline(subject: &Subject) -> Design {
    let table = &subject.design.table;
    let mut entity = Entity::new("Item", &table.span);
    for branch in subject.definition.branches() {
        for name in branch.keys().flat_map(|key| key.names()).filter(|name| !name.is_empty()) {
            let kind = branch.kind_of(name).unwrap_or_default();
            if entity.attribute(name).is_none() {
                entity.attributes.push(Attribute::new(name.clone(), kind, &table.span));
            }
        }
    }
    let pattern = |operation: Operation, index: Option<&Text>| {
        let step = Step {
            index: index.map(|it| Located::new(it.clone(), &table.span)),
            ..Step::new(operation, vec![entity.name.clone()], &table.span)
        };
        Arc::new(Pattern::new(
            format!("{}-{}", operation.word(), index.map_or("item", Text::as_str)),
            &table.span,
            vec![step],
        ))
    };
    let of_table = [Operation::Put, Operation::Get]
        .into_iter()
        .chain(table.key.sort().next().map(|_| Operation::Query));
    let indexes = table
        .indexes
        .iter()
        .filter(|it| table.is_addressable(it) && entity.fills(&it.key))
        .map(|it| &it.name)
        .filter_map(Fact::value);
    let patterns = of_table
        .map(|it| pattern(it, None))
        .chain(indexes.filter(|it| *it != "item").map(|it| pattern(Operation::Query, Some(it))))
        .collect();
    Design { entities: vec![Arc::new(entity)], patterns, ..Design::new(Arc::clone(table)) }
}
