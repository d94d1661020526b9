//! Two entities whose items can have the same key.

mod in_code;

use indexmap::IndexMap;

use super::{Basis, Context, Finding, Label};
use crate::config::Severity;
use crate::model::{Attribute, AttributeKind, Design, Entity, Operation};
use crate::proof::witness::{Collision, Put};
use crate::proof::{Candidate, Fix};

/// Whether each item gets a value of its own: a time, or an id that is named after nothing else.
fn is_own(design: &Design, field: &Attribute) -> bool {
    let is_bare = field.name.eq_ignore_ascii_case("id")
        || design.table.key.names().last() == Some(&field.name);
    field.kind == AttributeKind::Timestamp || (field.kind == AttributeKind::Id && is_bare)
}

pub(super) fn check(context: &mut Context<'_>) {
    in_code::check(context);
    let (design, key) = (context.design, &context.design.table.key);
    let puts = design.steps().filter(|(_, it)| it.operation == Operation::Put && !it.condition);
    let put: rustc_hash::FxHashSet<_> = puts.flat_map(|(_, it)| &it.entities).collect();
    let mut first_with = IndexMap::<_, &Entity>::new();
    for entity in design.members_of(None).filter(|it| !it.is_inferred && put.contains(&it.name)) {
        if entity.fields_of(key.names()).iter().any(|it| is_own(design, it)) {
            continue;
        }
        let templates: Vec<_> = key.names().filter_map(|it| entity.template_of(it)).collect();
        let first = *first_with.entry(templates).or_insert(entity);
        if first.name != entity.name {
            judge(context, first, entity);
        }
    }
}

fn judge(context: &mut Context<'_>, first: &Entity, second: &Entity) {
    let design = context.design;
    let Some((attribute, template)) =
        design.table.key.names().last().and_then(|it| Some((it, second.template_of(it)?)))
    else {
        return;
    };
    let mut own = template.into_owned();
    own.parts
        .insert(0, crate::model::Part::Literal(format!("{}#", second.name.to_uppercase()).into()));
    let help = format!(
        "give {} keys of its own, as in `{attribute}: \"{own}\"`; or, if they are one item, declare one entity",
        second.name
    );
    let fixes = vec![Fix::Rekey {
        entity: second.name.clone(),
        attribute: attribute.clone(),
        template: own,
    }];
    let witness = Collision([first, second].map(|it| Put::Entity(it.name.clone())));
    let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else { return };
    let message = format!(
        "{} and {} items can have the same key, so a put of one replaces the other",
        first.name, second.name
    );
    let label = |entity: &Entity| {
        Label::new(
            entity.span_of(attribute).unwrap_or(&entity.span),
            format!("the key of {}", entity.name),
        )
    };
    let finding =
        Finding::new(proved.proof, Severity::Warning, Basis::Declared, message, label(second))
            .about(format!("{} and {}", first.name, second.name))
            .related([label(first)])
            .story(format!("after a put of each, only the {} item was left", second.name))
            .help(help);
    context.findings.push(finding);
}
