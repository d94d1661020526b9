//! An item collection that outgrows the 10 GB to which an LSI limits it.

mod measured;

use super::words::{self, bytes, counted, days, figure, percent};
use super::{Basis, Context, Finding, Label, advice, growth, names, one_off};
use crate::config::Severity;
use crate::engine::IndexKind;
use crate::interpret::{Data, Meaning, Unknown};
use crate::model::{DAY_SECONDS, Design, Entity, Fact, Index, Operation, Pattern, Request, Step};
use crate::proof::witness::{CollectionSize, LargestCollection};
use crate::proof::{
    Candidate, Fix, Proved, STAND_IN_ITEM_BYTES, with_stand_in_entity, with_stand_in_writes,
};
use crate::source::Text;

const ALARM: &str =
    "until then, ask for ReturnItemCollectionMetrics on writes and raise an alarm at 8 GB";

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let Some(index) = design.table.indexes_of(IndexKind::Local).next() else { return };
    let mut has_figures = measured::check(context, index);
    for group in
        design.collections_of(None).into_iter().filter(|it| !design.has_only_measured_volume(it))
    {
        let is_spread_known = group[0]
            .fields_of(partition_key(design))
            .iter()
            .all(|it| it.stored_share().or(it.traffic_share()).is_some());
        let has_volume = |entity: &&Entity| {
            entity.count.is_some()
                || design.steps().any(|(it, step)| {
                    it.rate.is_some() && step.operation.is_write() && step.touches(&entity.name)
                })
        };
        let names_heat = design.steps().any(|(_, step)| step.hottest.is_some());
        if group.iter().any(has_volume) && (is_spread_known || names_heat) {
            has_figures = true;
            judge(context, index, &group);
        }
    }
    if !has_figures && design.entities.iter().all(|entity| entity.retention_seconds.is_none()) {
        guess(context, index);
    }
}

fn partition_key(design: &Design) -> impl Iterator<Item = &Text> {
    design.table.key.partition().filter_map(Fact::value)
}

fn prove(
    context: &mut Context<'_>,
    design: &Design,
    index: &Index,
    entities: Vec<Text>,
    fix: Fix,
) -> Option<Proved<CollectionSize>> {
    let witness = LargestCollection { entities, index: index.name.value().cloned() };
    context.prover.prove(Candidate { design, witness, fixes: vec![fix] })
}

fn global_index_help(design: &Design) -> String {
    let reads = || design.steps().map(|(_, it)| it).filter(|it| design.reads_local_index(it));
    let fetched: indexmap::IndexSet<_> = reads().flat_map(|it| design.fetched_by(it)).collect();
    let projection = if fetched.is_empty() {
        String::new()
    } else {
        format!("; it must also project {}", words::names(fetched))
    };
    let lag = if reads().any(|it| it.consistent) { "; its reads cannot be strong" } else { "" };
    format!(
        "use a GSI in place of each LSI that is read, which lifts the limit{projection}{lag}; an LSI cannot be removed, so {}",
        advice::new_table_steps(&design.table)
    )
}

/// The longest retention that keeps the collection small. It deletes data, so it is never the first
/// help.
fn expiry_help(context: &mut Context<'_>, index: &Index, entities: Vec<Text>) -> Option<String> {
    let (design, fix) = (context.design, Fix::Expire { entities: entities.clone() });
    let proved = prove(context, design, index, entities, fix).filter(|it| it.proof.is_fixed())?;
    Some(format!(
        "or, only if these items may be deleted, expire them with a TTL after at most {}, and give that as `retention`: the collection then stays at {}",
        counted(Fix::days_kept(design, proved.parameter) as f64, "day"),
        bytes(proved.after.bytes)
    ))
}

fn judge(context: &mut Context<'_>, index: &Index, group: &[&Entity]) {
    let design = context.design;
    let entities: Vec<_> = group.iter().map(|it| it.name.clone()).collect();
    let Some(proved) = prove(context, design, index, entities.clone(), Fix::LocalToGlobal) else {
        return;
    };
    let size = &proved.before;
    let fields: Vec<_> =
        group[0].fields_of(partition_key(design)).iter().map(|it| &it.name).collect();
    let collection = if fields.is_empty() {
        format!("the {} items", group[0].name)
    } else {
        format!("the items of one {}", words::names(&fields))
    };
    let (table, limit, horizon) =
        (&design.table.id, bytes(size.limit), days(design.horizon_seconds / DAY_SECONDS));
    let (severity, outcome) = match size.full_on_day {
        Some(0) => (
            Severity::Error,
            format!(
                "come to {}, past the {limit} that its LSI allows, so writes to them fail",
                bytes(size.bytes)
            ),
        ),
        Some(day) => (
            Severity::Error,
            format!(
                "pass the {limit} that its LSI allows within {}, and then writes to them fail",
                days(day as f64)
            ),
        ),
        None => {
            let when = if size.grows {
                format!("reach {} in {horizon}", bytes(size.bytes))
            } else {
                format!("come to {}", bytes(size.bytes))
            };
            (
                Severity::Note,
                format!(
                    "{when}, {} of the {limit} that its LSI allows",
                    percent(size.bytes / size.limit)
                ),
            )
        }
    };
    // Items that carry the TTL attribute do expire, but nothing says when.
    let ttl = &design.table.time_to_live;
    let may_expire = |entity: &&Entity| {
        entity.retention_seconds.is_none()
            && entity.measured_as.is_empty()
            && (ttl.is_unknown() || ttl.as_str().is_some_and(|it| entity.attribute(it).is_some()))
    };
    let is_guess = size.grows && size.full_on_day != Some(0) && group.iter().any(may_expire);
    let (basis, unless) = if is_guess {
        (Basis::Assumed, "unless TTL removes them first, ")
    } else {
        (Basis::Declared, "")
    };
    let message = format!("{unless}in table {table} {collection} {outcome}");
    let story = match size.full_on_day {
        Some(_) => format!(
            "of {} put under one key, all after the first {} were refused with ItemCollectionSizeLimitExceededException",
            counted(size.items, "item"),
            figure(size.items_when_full)
        ),
        None => format!(
            "{} under one key took {} with their LSI entries",
            counted(size.items, "item"),
            bytes(size.bytes)
        ),
    };
    let key = partition_key(design).next().and_then(|name| group[0].span_of(name));
    let expiry = expiry_help(context, index, entities);
    let finding = Finding::new(
        proved.proof,
        severity,
        basis,
        message,
        Label::new(&index.name.span, format!("limits each partition key to {limit}")),
    )
    .on_index(index.name.value())
    .about(group[0].name.as_str())
    .related(
        key.map(|span| Label::new(span, format!("{} under its largest value", bytes(size.bytes)))),
    )
    .story(story)
    .help(global_index_help(design));
    context.findings.push(expiry.into_iter().fold(finding, Finding::help).help(ALARM));
}

/// A put in code that adds an item with each run, to a collection that lasts and that nothing empties.
fn endless_put<'a>(
    design: &'a Design,
    partition: &str,
    sort: &str,
) -> Option<(&'a Pattern, &'a Step)> {
    let ttl = &design.table.time_to_live;
    let is_endless = |step: &Step, request: &Request| {
        let parts = |name| request.value_of(name).into_iter().flat_map(Data::unknowns);
        let is_passing = |it: &Unknown| {
            growth::is_new_each_time(it) || matches!(it.facts.meaning, Meaning::Day { .. })
        };
        step.operation == Operation::Put
            && parts(sort).any(growth::is_new_each_time)
            && !parts(partition).any(is_passing)
            && (ttl.is_unset() || ttl.as_str().is_some_and(|it| !request.may_write(it)))
            && !step.entities.iter().any(|it| is_pruned(design, it))
    };
    let put = design
        .calls()
        .find(|(_, step, call)| is_endless(step, &call.request) && !one_off::makes(call));
    put.map(|(pattern, step, _)| (pattern, step))
}

fn is_pruned(design: &Design, entity: &Text) -> bool {
    design.calls().any(|(_, it, _)| it.operation == Operation::Delete && it.touches(entity))
}

fn guess(context: &mut Context<'_>, index: &Index) {
    let declared = context.design;
    let table = &declared.table;
    let Some((sort_key, partition)) = table.key.sort().next().zip(partition_key(declared).next())
    else {
        return;
    };
    let Some(name) = sort_key.value() else { return };
    let rises =
        |entity: &std::sync::Arc<Entity>| entity.fields_of([name]).iter().any(|field| field.rising);
    let mut growing =
        declared.entities.iter().filter(|it| names::suggests_time(name) || rises(it)).peekable();
    let put = endless_put(declared, partition, name);
    let is_suggested = table.time_to_live.is_unset()
        && (growing.peek().is_none() || !growing.all(|it| is_pruned(declared, &it.name)))
        && (names::suggests_time(name) || declared.entities.iter().any(rises));
    if names::suggests_day(partition) || (put.is_none() && !is_suggested) {
        return;
    }
    let stand_in =
        with_stand_in_entity(declared, |it| it.distinct = (it.name == *partition).then_some(1.0));
    let Some(entity) = stand_in.entities.first().map(|it| it.name.clone()) else { return };
    let design = with_stand_in_writes(&stand_in, &entity, 1.0);
    let Some(proved) = prove(context, &design, index, vec![entity], Fix::LocalToGlobal) else {
        return;
    };
    let (size, Some(day)) = (&proved.before, proved.before.full_on_day) else { return };
    let (cause, source) = match put {
        Some((pattern, step)) => (
            format!(
                "{} adds an item under one `{partition}` with each run, and no code deletes any, so",
                pattern.name
            ),
            Label::new(&step.span, format!("a new `{name}` each time")),
        ),
        None => (
            format!("if items pile up under one `{partition}`, as `{name}` suggests,"),
            Label::new(&sort_key.span, "a new value for every write, and no TTL"),
        ),
    };
    let message = format!(
        "{cause} the LSI of table {} stops writes to it at {}: after {} items of {}",
        table.id,
        bytes(size.limit),
        figure(size.items_when_full),
        bytes(STAND_IN_ITEM_BYTES as f64)
    );
    let primary =
        Label::new(&index.name.span, format!("limits each partition key to {}", bytes(size.limit)));
    let finding = Finding::new(proved.proof, Severity::Note, Basis::Assumed, message, primary)
        .on_index(index.name.value())
        .related([source])
        .story(format!(
            "at one write a second to one key, writes were refused within {}",
            days(day as f64)
        ))
        .help(format!("if one key can get that far, {}", global_index_help(context.design)))
        .help("or, only if old items may be deleted, expire them with a TTL")
        .help(ALARM);
    context.findings.push(finding);
}
