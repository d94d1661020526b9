//! Each pattern or call, with the index that it uses and its key condition.

use super::store_name;
use crate::engine::{Comparator, Condition};
use crate::model::{Api, Design, Fact, Operation, Part, Pattern, Request, Step, Template, spelt};
use crate::rules::words;
use crate::source::{Span, Text};

pub struct Row<'a> {
    pub pattern: &'a str,
    pub span: &'a Span,
    pub operation: String,
    pub store: String,
    /// The tests that are joined by AND.
    pub key: Vec<String>,
    /// What is done beyond the key: a filter, an order.
    pub rest: String,
    pub entities: String,
}

pub fn requests(design: &Design) -> Vec<Row<'_>> {
    let steps = design.distinct_steps();
    let mut rows: Vec<_> = steps.map(|(pattern, step)| row(design, pattern, step)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    rows.retain(|it| {
        seen.insert((it.span.order(), it.operation.clone(), it.store.clone(), it.key.clone()))
    });
    rows
}

pub(super) fn row<'a>(design: &Design, pattern: &'a Pattern, step: &'a Step) -> Row<'a> {
    let key = match &step.call {
        _ if step.operation == Operation::Scan => Vec::new(),
        Some(call) => key_of_call(design, step, &call.request),
        None => declared_key(design, step),
    };
    let filtered: indexmap::IndexSet<_> = step.filter.iter().map(|it| &it.test.attribute).collect();
    let rest = [
        (step.operation == Operation::Scan).then(|| "reads every item".to_owned()),
        (!filtered.is_empty()).then(|| format!("filter on {}", words::list(filtered))),
        step.order_by.as_ref().map(|it| format!("ordered by {}", it.value)),
        step.consistent.then(|| "consistent".to_owned()),
    ];
    Row {
        pattern: &pattern.name,
        span: &step.span,
        operation: match step
            .call
            .as_ref()
            .map(|it| it.api)
            .filter(|it| *it != Api::of(step.operation))
        {
            Some(api) => format!("{} ({})", api.name(), step.operation.word()),
            None => Api::of(step.operation).name().to_owned(),
        },
        store: store_name(step.index_name()),
        key,
        rest: rest.into_iter().flatten().collect::<Vec<_>>().join("; "),
        entities: words::list(&step.entities),
    }
}

fn key_of_call(design: &Design, step: &Step, request: &Request) -> Vec<String> {
    let test = |name: &Text| {
        if let Some(value) = request.value_of(name) {
            return Some(format!("{name} = {}", spelt(value)));
        } else if let Some((_, prefix)) = request.prefix.as_ref().filter(|it| it.0 == *name) {
            return Some(format!("begins_with({name}, {})", spelt(prefix)));
        }
        let test = request.key_test(name);
        let values: Vec<_> =
            test.into_iter().flat_map(|it| request.values_in(it)).map(spelt).collect();
        match (test, &values[..]) {
            (Some(Condition::Between(..)), [low, high]) => {
                Some(format!("{name} BETWEEN {low} AND {high}"))
            }
            (Some(Condition::Compare(_, comparator, _)), [value]) => {
                Some(format!("{name} {} {value}", sign(*comparator)))
            }
            _ => request.ranged.contains(name).then(|| format!("{name} in a range")),
        }
    };
    design
        .table
        .key_of(step.index_name())
        .into_iter()
        .flat_map(|it| it.names())
        .filter_map(test)
        .collect()
}

fn sign(comparator: Comparator) -> &'static str {
    match comparator {
        Comparator::Equal => "=",
        Comparator::NotEqual => "<>",
        Comparator::Less => "<",
        Comparator::LessOrEqual => "<=",
        Comparator::Greater => ">",
        Comparator::GreaterOrEqual => ">=",
    }
}

/// What a caller who knows the step's fields can ask of the key.
fn declared_key(design: &Design, step: &Step) -> Vec<String> {
    let entities = design.entities_of(step);
    let (Some(key), Some(entity)) = (design.table.key_of(step.index_name()), entities.first())
    else {
        return Vec::new();
    };
    let known = design.known_fields(step, entity);
    let test = |name: &Text, is_whole: bool| {
        let template = entity.template_of(name)?;
        let is_given = |(at, part): &(usize, &Part)| {
            let is_known = |field: &Text| known.iter().any(|it| it.name == *field);
            let is_shared = entities
                .iter()
                .all(|it| it.template_of(name).is_some_and(|it| it.parts.get(*at) == Some(*part)));
            is_whole || (is_shared && !matches!(part, Part::Field { name, .. } if !is_known(name)))
        };
        let given = Template {
            parts: template
                .parts
                .iter()
                .enumerate()
                .take_while(is_given)
                .map(|it| it.1.clone())
                .collect(),
        };
        match given.parts.len() {
            0 => None,
            count if count == template.parts.len() => Some(format!("{name} = {given}")),
            _ => Some(format!("begins_with({name}, {given})")),
        }
    };
    let partition = key.partition().filter_map(Fact::value).filter_map(|it| test(it, true));
    partition
        .chain(key.sort().filter_map(Fact::value).map_while(|it| test(it, !step.reads_many())))
        .collect()
}
