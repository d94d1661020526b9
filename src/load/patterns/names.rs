//! Checks that the names in entities and steps refer to something.

use crate::model::{Binding, Definition, Design, Entity, Step};
use crate::source::{Problem, Span, Text, did_you_mean, nearest};

pub(super) fn check_entity(entity: &Entity, definition: &Definition, problems: &mut Vec<Problem>) {
    let declared = || entity.attributes.iter().map(|attribute| attribute.name.as_str());
    let key_names =
        || definition.branches().flat_map(|table| table.keys()).flat_map(|key| key.names());
    let before = problems.len();
    for rule in &entity.keys {
        let fields = rule.template.fields().map(|name| (name, &rule.span));
        for (name, span) in fields.chain(rule.when.iter().map(|it| (&it.attribute, &it.span))) {
            if entity.attribute(name).is_none() {
                problems.push(unknown_attribute(entity, name, span, declared()));
            }
        }
        rule.when.iter().for_each(|test| check_value(entity, test, problems));
        // A key for an index that does not exist yet, or no longer does, is no mistake.
        if key_names().all(|name| *name != rule.attribute) {
            let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
            let unfilled = key_names().filter(|it| {
                entity.template_of(it).is_none() && letters(it) != letters(&rule.attribute)
            });
            if let Some(meant) = nearest(&rule.attribute, unfilled.map(Text::as_str)) {
                let problem = Problem::new(
                    format!("`{}` is not a key attribute of the table", rule.attribute),
                    &rule.span,
                );
                problems.push(problem.with_help(format!("did you mean `{meant}`?")));
            }
        }
    }
    let has_one_key =
        definition.branches().all(|it| it.key.names().eq(definition.table.key.names()));
    if problems.len() > before || !has_one_key {
        return;
    }
    for name in definition.table.key.names() {
        if entity.template_of(name).is_none() {
            let help = match nearest(name, declared()).filter(|close| close != name) {
                Some(close) => format!("did you mean `{name}` where it says `{close}`?"),
                None => "give it a template under `keys`, or list it under `attributes`".to_owned(),
            };
            let message =
                format!("{} has no `{name}`, which is part of the table's key", entity.name);
            problems.push(Problem::new(message, &entity.span).with_help(help));
        } else if let Some(test) = entity.key_rule(name).and_then(|rule| rule.when.first()) {
            let problem = Problem::new(
                format!("`{name}` is part of the table's key, so it always exists"),
                &test.span,
            );
            problems.push(problem.with_help("use `when` only for the key of an index"));
        }
    }
}

/// `home` is the design of the table that the step runs on.
pub(super) fn check_step(step: &Step, home: &Design, problems: &mut Vec<Problem>) {
    let mut entities = Vec::new();
    for name in &step.entities {
        match home.entity(name) {
            Some(entity) => entities.push(entity),
            None => {
                let help =
                    did_you_mean(name, home.entities.iter().map(|entity| entity.name.as_str()));
                problems.push(
                    Problem::new(format!("{} has no entity `{name}`", home.table.id), &step.span)
                        .with_help(help),
                );
                return;
            }
        }
    }
    let valid = || {
        entities.iter().flat_map(|entity| {
            let keys = entity.keys.iter().map(|rule| rule.attribute.as_str());
            entity.attributes.iter().map(|attribute| attribute.name.as_str()).chain(keys)
        })
    };
    let bindings = || {
        step.by.iter().flatten().chain(step.changes()).chain(step.filter.iter().map(|it| &it.test))
    };
    let located = step
        .returns
        .iter()
        .flatten()
        .chain(&step.order_by)
        .chain(&step.sorted_in_app)
        .map(|it| (&it.value, &it.span));
    let used = bindings().map(|it| (&it.attribute, &it.span)).chain(located);
    let Some(first) = entities.first() else { return };
    for (name, span) in used.chain(step.across.iter().map(|name| (name, &step.span))) {
        if valid().all(|known| known != name) {
            problems.push(unknown_attribute(first, name, span, valid()));
        }
    }
    if let [only] = entities.as_slice() {
        bindings().for_each(|binding| check_value(only, binding, problems));
    }
}

/// A value that is not listed may be a passing state, so only a near miss counts as a mistake.
fn check_value(entity: &Entity, binding: &Binding, problems: &mut Vec<Problem>) {
    let (Some(attribute), Some(value)) = (entity.attribute(&binding.attribute), &binding.value)
    else {
        return;
    };
    let listed = attribute.values.iter().map(|(value, _)| value.as_str());
    let is_word = value.len() > 2 && !value.contains(|it: char| it.is_ascii_digit());
    let is_slip = |meant: &&str| {
        meant != value && strsim::osa_distance(&meant.to_lowercase(), &value.to_lowercase()) <= 1
    };
    if listed.clone().all(|it| it != value)
        && let Some(meant) = nearest(value, listed).filter(|it| is_word && is_slip(it))
    {
        let problem = Problem::new(
            format!("`{value}` is not one of the values of `{}`", attribute.name),
            &binding.span,
        );
        problems.push(problem.with_help(format!("did you mean `{meant}`?")));
    }
}

fn unknown_attribute<'a>(
    entity: &Entity,
    name: &str,
    span: &Span,
    valid: impl Iterator<Item = &'a str>,
) -> Problem {
    let has_direction = name.rsplit_once(' ').is_some_and(|(_, last)| {
        ["asc", "desc"].iter().any(|it| last.to_lowercase().starts_with(it))
    });
    let help = if has_direction {
        "leave out the direction; a key can be read either way".to_owned()
    } else {
        did_you_mean(name, valid)
    };
    Problem::new(format!("{} has no attribute `{name}`", entity.name), span).with_help(help)
}
