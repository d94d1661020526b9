//! Fixes that change how a pattern reads.

use std::sync::Arc;

use super::indexes_of;
use crate::engine::Value;
use crate::engine::parse::{self, Bindings, Fault, ParseError};
use crate::model::{
    Attribute, AttributeKind, Binding, Design, Entity, Fact, Filter, Heat, Operation, Part,
    Pattern, Share, Step, StepId, Template, Written,
};
use crate::proof::item_group::nested_shares;
use crate::source::{Located, Text};

/// A small change to one request.
#[derive(Clone, Debug)]
pub enum Amendment {
    /// Reads an index, or the table for `None`.
    Target(Option<Text>),
    Eventual,
    /// Leaves the filter to the caller.
    Unfiltered,
    /// Gives each reserved word a placeholder.
    Alias,
    /// Follows `LastEvaluatedKey`.
    Paginate,
    /// Sends again what a batch left undone.
    Retry,
    /// Makes a write check that what was read still holds.
    Guard,
    /// Changes a call in code.
    Remedy(crate::model::Remedy),
    /// Does without the request.
    Drop,
}

/// What is read of the table in place of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The item collection that an average run meets.
    Collection,
    /// The largest item collection, at least once in the busiest second.
    LargestCollection,
    WholeTable,
}

pub(super) fn amend(design: &mut Design, request: &StepId, amendment: &Amendment) {
    let holders =
        design.patterns.iter_mut().filter(|it| it.steps.iter().any(|step| step.is(request)));
    holders.flat_map(|it| &mut Arc::make_mut(it).steps).filter(|step| step.is(request)).for_each(
        |step| match amendment {
            Amendment::Target(index) => {
                step.index = index.clone().map(|name| Located::new(name, &request.span));
                // Only a Query can find an item through an index.
                if step.operation == Operation::Get && index.is_some() {
                    step.operation = Operation::Query;
                }
            }
            Amendment::Eventual => step.consistent = false,
            Amendment::Unfiltered => step.filter.clear(),
            Amendment::Alias => {
                let requests =
                    step.call.iter_mut().map(|it| Arc::make_mut(&mut Arc::make_mut(it).request));
                requests.flat_map(|it| &mut it.written).for_each(alias)
            }
            Amendment::Paginate | Amendment::Retry => {
                step.call.iter_mut().for_each(|it| Arc::make_mut(it).repeats = true)
            }
            Amendment::Guard => step.condition = true,
            Amendment::Remedy(remedy) => {
                step.call.iter_mut().for_each(|it| Arc::make_mut(it).remedies.push(*remedy))
            }
            Amendment::Drop => {}
        },
    );
    let holders = design.patterns.iter_mut().filter(|_| matches!(amendment, Amendment::Drop));
    for (pattern, at) in holders
        .filter_map(|it| it.steps.iter().position(|step| step.is(request)).map(|at| (it, at)))
    {
        skip(&mut Arc::make_mut(pattern).steps, at);
    }
}

fn alias(written: &mut Written) {
    for (field, text) in &mut written.expressions {
        let mut mended = text.value.to_string();
        loop {
            let names = written.names.iter().cloned().collect();
            let mut bindings = Bindings::new(
                names,
                written.values.iter().map(|it| (it.name.clone(), Value::string("S"))).collect(),
            );
            let error = match *field {
                "UpdateExpression" => parse::update(&mended, &mut bindings).err(),
                "ProjectionExpression" => parse::projection(&mended, &mut bindings).err(),
                _ => parse::condition(&mended, &mut bindings).err(),
            };
            let Some(ParseError { fault: Fault::ReservedWord(word), span }) = error else { break };
            mended.insert(span.start, '#');
            written.names.push((format!("#{word}").into(), word));
        }
        text.value = mended.into();
    }
    written.fault.take_if(|it| matches!(it.value, Fault::ReservedWord(_)));
}

fn skip(steps: &mut Vec<Step>, read: usize) {
    if read < steps.len() {
        steps.remove(read);
    }
    for step in steps {
        step.depends_on =
            step.depends_on.filter(|at| *at != read).map(|at| at - usize::from(at > read));
    }
}

/// Drops an index, and serves its reads by filtering a Query or a Scan of the table.
pub(super) fn read_table(design: &mut Design, index: &str, source: Source) -> Option<()> {
    let rewritten: Vec<_> = design
        .reads_of(index)
        .map(|(_, step)| from_table(design, step, source))
        .collect::<Option<_>>()?;
    for new in rewritten {
        if source == Source::LargestCollection {
            let busiest = busiest_share(
                &new,
                &collection_fields(design, design.entity(new.entities.first()?)?),
            );
            let holds_it = |it: &&mut Arc<Pattern>| it.steps.iter().any(|step| step.is(&new.id()));
            let pattern = Arc::make_mut(design.patterns.iter_mut().find(holds_it)?);
            pattern.peak = pattern.peak.map(|peak| peak.max(busiest.recip()));
        }
        design.edit_steps(|step| step.is(&new.id()), |step| *step = new.clone());
    }
    indexes_of(design).retain(|it| !it.name.is(index));
    Some(())
}

fn collection_fields<'a>(design: &Design, entity: &'a Entity) -> Vec<&'a Attribute> {
    entity.fields_of(design.table.key.partition().filter_map(Fact::value))
}

/// One key value's share, from the shares of its fields.
fn key_share(fields: &[&Attribute], share: impl Fn(&Attribute) -> Option<Share>) -> Option<Share> {
    fields
        .iter()
        .all(|it| share(it).is_some())
        .then(|| nested_shares(fields, |it| share(it).unwrap_or(1.0)).iter().product())
}

/// The share of a step's runs that go to the largest collection, which is taken to be the busiest.
fn busiest_share(step: &Step, fields: &[&Attribute]) -> Share {
    let share = match step.hottest {
        Some(Heat::Share(share)) => Some(share),
        Some(Heat::Even) => key_share(fields, |it| it.value_count().map(f64::recip)),
        None => key_share(fields, Attribute::traffic_share),
    };
    share.filter(|it| *it > 0.0).unwrap_or(1.0)
}

fn from_table(design: &Design, step: &Step, source: Source) -> Option<Step> {
    let (entities, scans) = (design.entities_of(step), source == Source::WholeTable);
    let (lead, span) = (entities.first()?, &step.span);
    let collection = if scans { Vec::new() } else { collection_fields(design, lead) };
    let known = design.known_fields(step, lead);
    if !collection.iter().all(|field| {
        known.iter().any(|it| it.name == field.name) && !step.across.contains(&field.name)
    }) {
        return None;
    }
    let is_loose = |field: &&Attribute| {
        collection.iter().all(|it| it.name != field.name) && !step.across.contains(&field.name)
    };
    let looked_up = known.iter().copied().filter(is_loose).map(|field| {
        let named = step.by.iter().flatten().find(|it| it.attribute == field.name);
        match named.filter(|it| it.value.is_some() && field.has_few_values()) {
            Some(test) => Filter { test: test.clone(), keeps: None },
            None => Filter { test: Binding::new(&field.name, span), keeps: field.stored_share() },
        }
    });
    let rules =
        design.table.index(step.index_name()?)?.key.names().filter_map(|name| lead.key_rule(name));
    let conditions =
        rules.flat_map(|rule| &rule.when).map(|test| Filter { test: test.clone(), keeps: None });
    let filter: Vec<_> = looked_up.chain(conditions).collect();
    // A lookup by id returns a few items whatever the table's size, so it says nothing of how large
    // a collection is.
    let is_class =
        |it: &&Filter| lead.attribute(&it.test.attribute).is_some_and(Attribute::has_few_values);
    let classes =
        Step { filter: filter.iter().filter(is_class).cloned().collect(), ..step.clone() };
    let in_index = design.kept_share(&classes).filter(|it| *it > 0.0).unwrap_or(1.0);
    // The Query reads the whole item collection. That holds at least what the index returned, and
    // at least the average collection's items.
    let in_collection = |(at, entity): (usize, &&Entity)| {
        let fields = collection.iter().map(|it| entity.attribute(&it.name));
        let fields = fields.collect::<Option<Vec<_>>>()?;
        let average = key_share(&fields, |it| it.value_count().map(f64::recip))?;
        let largest = key_share(&fields, |it| it.largest.or(it.hottest).or(it.stored_share()))?;
        let busiest = if source == Source::Collection { busiest_share(step, &fields) } else { 1.0 };
        let returned = step.items.as_ref().and_then(|items| items.get(at).copied());
        let held = entity.count? * (busiest * largest + (1.0 - busiest) * average);
        Some(held.max(returned.map_or(1.0, |items| items / in_index)).round())
    };
    let items = entities.iter().enumerate().map(in_collection).collect::<Option<Vec<_>>>()?;
    Some(Step {
        operation: if scans { Operation::Scan } else { Operation::Query },
        index: None,
        order_by: None,
        sorted_in_app: step.order_by.clone().or(step.sorted_in_app.clone()),
        by: Some(collection.iter().map(|it| Binding::new(&it.name, span)).collect()),
        items: Some(items).filter(|_| !scans),
        requests: 1.0,
        across: Vec::new(),
        filter: step.filter.iter().cloned().chain(filter).collect(),
        ..step.clone()
    })
}

/// Takes a bucket, such as a day, out of a partition key, so that one range of the sort key covers
/// what took a request for each bucket.
pub(super) fn merge_buckets(
    design: &mut Design,
    index: Option<&str>,
    entity: &Text,
    bucket: &Text,
) -> Option<()> {
    let key = design.table.key_of(index)?;
    let lead = design.entity(entity)?;
    let holder = key
        .partition()
        .filter_map(Fact::value)
        .find(|name| lead.fields_of([*name]).iter().any(|it| it.name == *bucket))?
        .clone();
    let mut partition = lead.template_of(&holder)?.into_owned();
    partition
        .parts
        .iter_mut()
        .filter(|part| matches!(part, Part::Field { name, .. } if name == bucket))
        .for_each(|part| *part = Part::Literal("ALL".into()));
    let sort_key = key.sort().next()?.value()?.clone();
    let is_by_time = lead
        .fields_of([&sort_key])
        .first()
        .is_some_and(|it| it.kind == AttributeKind::Timestamp || it.rising);
    let sort = lead.template_of(&sort_key).filter(|_| !is_by_time).map(|old| Template {
        parts: [
            Template::field(bucket.clone()).parts,
            vec![Part::Literal("#".into())],
            old.parts.clone(),
        ]
        .concat(),
    });

    let span = lead.span.clone();
    // Each changed key gets an attribute of its own, since the old one may be in other keys too.
    for (old, template) in [(holder, Some(partition)), (sort_key, sort)] {
        let Some(template) = template else { continue };
        let name = super::unused_name(design, "range");
        design.edit_entities(std::slice::from_ref(entity), |it| {
            it.add_key(
                name.clone(),
                template.clone(),
                it.key_rule(&old).map(|rule| rule.when.clone()).unwrap_or_default(),
            )
        });
        super::define(design, &name, "S", &span);
        let table = Arc::make_mut(&mut design.table);
        let key = match index {
            Some(index) => &mut table.indexes.items.iter_mut().find(|it| it.name.is(index))?.key,
            None => &mut table.key,
        };
        key.items
            .iter_mut()
            .filter(|it| it.name.is(&old))
            .for_each(|it| it.name = Fact::known(name.clone(), &it.name.span));
        if design.table.keys().all(|key| key.names().all(|it| *it != old)) {
            design.edit_entities(std::slice::from_ref(entity), |it| {
                it.keys.retain(|rule| rule.attribute != old)
            });
        }
    }
    design.edit_steps(
        |step| {
            step.operation == Operation::Query && step.index_name() == index && step.touches(entity)
        },
        |step| {
            if step.across.contains(bucket) {
                step.requests = 1.0;
            }
            step.across.retain(|it| it != bucket);
            step.by.iter_mut().for_each(|by| by.retain(|it| it.attribute != *bucket));
            step.range = Some(bucket.clone());
        },
    );
    Some(())
}
