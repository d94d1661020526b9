//! Matches calls to what an access-pattern file declares, and holds its keys to the code's.

use std::sync::Arc;

use super::shape::{Shape, Shaped};
use crate::model::{Design, Entity, Gap, Operation, Part, Pattern, Step, Template};
use crate::source::Text;

/// The declared step that makes the same request as a call. Of several on the same entity and index,
/// it is the one that agrees with the call in most.
pub(super) fn step_for<'a>(
    design: &'a Design,
    call: &Step,
    name: &str,
) -> Option<(&'a Pattern, &'a Step)> {
    let candidates = design.steps().filter(|(_, it)| {
        it.call.is_none()
            && it.operation == call.operation
            && it.index_name() == call.index_name()
            && call.entities.iter().any(|name| it.touches(name))
    });
    fn have_the_same<'n>(steps: [&'n Step; 2], names: fn(&'n Step) -> Vec<&'n Text>) -> bool {
        let [a, b] = steps.map(names);
        a.iter().all(|it| b.contains(it)) && b.iter().all(|it| a.contains(it))
    }
    let disagreements = |(pattern, step): &(&Pattern, &Step)| {
        let pair = [call, *step];
        [
            have_the_same(pair, |it| it.entities.iter().collect()),
            pattern.name.replace('.', "-") == name.replace('.', "-"),
            have_the_same(pair, |it| it.filter.iter().map(|it| &it.test.attribute).collect()),
            have_the_same(pair, |it| it.changes().map(|it| &it.attribute).collect()),
            call.consistent == step.consistent,
            have_the_same(pair, |it| it.returns.iter().flatten().map(|it| &it.value).collect()),
        ]
        .map(|agrees| !agrees)
    };
    candidates.min_by_key(disagreements)
}

/// Gives a gap for each key that a put writes otherwise than its entity declares. The code is what
/// runs, so its key is the one that is checked, if the entity has all of its fields.
pub(super) fn reconcile_keys(requests: &[&Shaped<'_>], design: &mut Design) -> Vec<Gap> {
    let (table, declared) = (Arc::clone(&design.table), design.clone());
    let puts = requests.iter().filter(|it| it.request.operation() == Some(Operation::Put));
    let puts: Vec<_> = puts.filter_map(|put| Some((*put, entity_of(put, &declared)?))).collect();
    let names: indexmap::IndexSet<_> = table.keys().flat_map(|key| key.names()).collect();
    let mut gaps = Vec::new();
    for entity in &declared.entities {
        for rule in names.iter().filter_map(|name| entity.key_rule(name)) {
            let own = puts.iter().filter(|(_, it)| it.name == entity.name);
            let written: Vec<_> =
                own.filter_map(|(put, _)| put.shape_of(&rule.attribute)).collect();
            let differs = |shape: &&Shape| !can_spell(&rule.template, &shape.template);
            let Some(shape) = written.iter().copied().find(differs) else { continue };
            let is_adopted = written.iter().all(|it| it.template == shape.template)
                && shape.template.fields().all(|it| entity.attribute(it).is_some());
            let checked = if is_adopted { "the code's" } else { "the declared one" };
            let reason = format!(
                "the code writes `{}` as \"{}\", but {} declares \"{}\"; {checked} is checked",
                rule.attribute, shape.template, entity.name, rule.template
            );
            gaps.push(Gap::in_code(&shape.span, reason));
            if is_adopted {
                adopt(design, &entity.name, &rule.attribute, shape);
            }
        }
    }
    gaps
}

/// The one declared entity that a put writes: that whose table key it spells, or else that whose key
/// is the put's with more after it, as when only the file has a shard.
fn entity_of<'a>(put: &Shaped<'_>, design: &'a Design) -> Option<&'a Entity> {
    let only = |test: fn(&Template, &Template) -> bool| {
        let fits = |entity: &&Arc<Entity>| {
            design.table.key.names().all(|name| {
                let pair = entity.template_of(name).zip(put.shape_of(name));
                pair.is_some_and(|(declared, shape)| test(&declared, &shape.template))
            })
        };
        design.entities.iter().filter(fits).collect::<Vec<_>>()
    };
    let mut found = only(can_spell);
    if found.is_empty() {
        found =
            only(|declared, written| can_spell(declared, written) || extends(declared, written));
    }
    if let [entity] = found[..] { Some(entity) } else { None }
}

/// Whether a declared template has `#{field}` after what the code writes.
fn extends(declared: &Template, written: &Template) -> bool {
    outline(declared).strip_suffix(&format!("#{ANY}")) == Some(&outline(written))
}

/// Stands for a field in a template's outline.
const ANY: char = '\0';

fn outline(template: &Template) -> String {
    let spell = |part: &Part| match part {
        Part::Literal(text) => text.to_string(),
        Part::Field { .. } => ANY.to_string(),
    };
    template.parts.iter().map(spell).collect()
}

/// Whether what the code writes can be a value of a declared template. A value that the code takes
/// whole from elsewhere, or that begins with such a part, can be anything.
fn can_spell(declared: &Template, written: &Template) -> bool {
    let (declared, written) = (outline(declared), outline(written));
    if written.starts_with(ANY) || written.is_empty() {
        return true;
    }
    let mut literals = declared.split(ANY);
    let Some(rest) = written.strip_prefix(literals.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = literals.next_back() else {
        return rest.is_empty() || rest == ANY.to_string();
    };
    let after = |rest: &'_ str, literal: &str| rest.find(literal).map(|at| at + literal.len());
    let end = literals.try_fold(0, |at, literal| Some(at + after(&rest[at..], literal)?));
    end.is_some_and(|at| rest[at..].ends_with(last))
}

fn adopt(design: &mut Design, entity: &Text, attribute: &Text, shape: &Shape) {
    let mut dropped = Vec::new();
    design.edit_entities(std::slice::from_ref(entity), |entity| {
        for rule in entity.keys.iter_mut().filter(|it| it.attribute == *attribute) {
            let is_dropped = |name: &&Text| shape.template.fields().all(|it| it != *name);
            dropped.extend(rule.template.fields().filter(is_dropped).cloned());
            (rule.template, rule.span) = (shape.template.clone(), shape.span.clone());
        }
    });
    // A read does not go through shards that are never written.
    let table = Arc::clone(&design.table);
    let reads_key = |step: &Step| {
        table.key_of(step.index_name()).is_some_and(|key| key.names().any(|it| it == attribute))
    };
    design.edit_steps(
        |step| step.touches(entity) && reads_key(step),
        |step| {
            if step.across.extract_if(.., |it| dropped.contains(it)).count() > 0
                && step.across.is_empty()
            {
                step.requests = 1.0;
            }
            step.by.iter_mut().for_each(|by| by.retain(|it| !dropped.contains(&it.attribute)));
        },
    );
}
