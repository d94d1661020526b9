//! One partition key value that takes more traffic than a partition can.

mod measured;

use super::words::{self, counted, figure, percent};
use super::{Basis, Context, Finding, Label, advice, names, one_off};
use crate::config::Severity;
use crate::engine::{Access, Pin};
use crate::model::{Attribute, Design, Entity, Fact, Index, KeyElement, Listing, Part, Template};
use crate::proof::witness::{Heat, HotKey};
use crate::proof::{
    Candidate, Fix, Proved, STAND_IN_ITEM_BYTES, with_stand_in_entity, with_stand_in_writes,
};
use crate::source::Text;

/// Enough to throttle even the smallest items, so that the engine shows where throttling starts.
const PROBE_WRITES_PER_SECOND: f64 = 2000.0;
const MAX_SOURCES_SHOWN: usize = 3;

/// The table, or one of its GSIs.
#[derive(Clone, Copy)]
struct Store<'a> {
    index: Option<&'a Index>,
    key: &'a Listing<KeyElement>,
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let table = &design.table;
    let indexes = table.indexes.iter().filter(|it| it.is_global() && table.is_addressable(it));
    let stores = indexes.map(|index| Store { index: Some(index), key: &index.key });
    for store in std::iter::once(Store { index: None, key: &table.key })
        .chain(stores)
        .filter(|it| it.key.is_known())
    {
        // Code that only reads a key, or was not seen to write it, says no more than its name does.
        let is_written = |entity: &Entity| {
            let mut writes = design
                .steps()
                .filter(|(_, it)| it.operation.is_write() && it.touches(&entity.name));
            writes.any(|(_, it)| !it.call.as_deref().is_some_and(one_off::makes))
        };
        let is_known = |entity: &Entity| {
            !entity.is_inferred || !entity.measured_as.is_empty() || is_written(entity)
        };
        let is_measured = measured::check(context, store);
        if !is_measured
            && design.entities.iter().all(|it| it.is_inferred)
            && !design.members_of(store.name().map(Text::as_str)).any(is_known)
        {
            guess_from_names(context, store);
        }
        let mut suspects = Vec::new();
        for group in design.collections_of(store.name().map(Text::as_str)) {
            let writes_are_hot = judge(context, store, &group, Access::Write);
            judge(context, store, &group, Access::Read);
            if !writes_are_hot
                && !is_measured
                && group.iter().any(|it| is_known(it))
                && !is_incidental(design, store, &group)
            {
                suspects.push(group);
            }
        }
        guess_once(context, store, &suspects);
    }
}

/// Whether a constant key in code says nothing of load: it is that of a single item, such as a
/// setting, or it is one caller's argument to a call that others give any key.
fn is_incidental(design: &Design, store: Store<'_>, group: &[&Entity]) -> bool {
    let is_single = |entity: &&Entity| entity.fields_of(design.table.key.names()).is_empty();
    let is_free = |entity: &Entity| {
        let mut templates = store.partition_names().filter_map(|name| entity.template_of(name));
        templates.all(|it| matches!(it.parts[..], [Part::Field { .. }]))
    };
    let steps = || design.steps().map(|(_, step)| step);
    let own = || steps().filter(|step| group.iter().any(|it| step.touches(&it.name)));
    let shares_call = |entity: &Entity| {
        steps().any(|step| step.touches(&entity.name) && own().any(|it| it.span == step.span))
    };
    let mut members = design.members_of(store.name().map(Text::as_str));
    group.iter().all(|it| it.is_inferred && it.fields_of(store.partition_names()).is_empty())
        && (group.iter().all(is_single) || members.any(|it| is_free(it) && shares_call(it)))
}

/// One note for a key, with its other suspect values as labels.
fn guess_once(context: &mut Context<'_>, store: Store<'_>, groups: &[Vec<&Entity>]) {
    let first = context.findings.len();
    groups.iter().for_each(|group| guess_from_entities(context, store, group));
    let mut notes = context.findings.split_off(first).into_iter();
    let Some(mut note) = notes.next() else { return };
    if notes.len() > 0 {
        note.message += &format!("; so may {}", counted(notes.len() as f64, "other key"));
    }
    context.findings.push(note.related(notes.flat_map(|it| it.related).take(MAX_SOURCES_SHOWN)));
}

impl<'a> Store<'a> {
    fn name(&self) -> Option<&'a Text> {
        self.index?.name.value()
    }

    fn partition_names(&self) -> impl Iterator<Item = &'a Text> + use<'a> {
        self.key.partition().filter_map(Fact::value)
    }

    fn describe(&self, design: &Design) -> String {
        words::store(&design.table, self.name().map(Text::as_str))
    }

    fn label(&self, text: String) -> Label {
        let key = self.key.partition().next().map_or(&self.key.span, |name| &name.span);
        Label::new(self.index.map_or(key, |index| &index.name.span), text)
    }

    fn witness(&self, entities: Vec<Text>, access: Access) -> HotKey {
        HotKey { index: self.name().cloned(), entities, access }
    }

    /// A table with no sort key holds one item for each value, so a name says nothing of its load.
    fn can_collect_items(&self) -> bool {
        self.index.is_some() || self.key.sort().next().is_some()
    }
}

fn prove(context: &mut Context<'_>, design: &Design, witness: HotKey) -> Option<Proved<Heat>> {
    // Every shard of a hot key is read as often as the key was, so shards cure only writes.
    let shard = Fix::Shard { index: witness.index.clone(), entities: witness.entities.clone() };
    let fixes = (witness.access == Access::Write)
        .then_some(shard)
        .into_iter()
        .chain([Fix::ShedLoad])
        .collect();
    context.prover.prove(Candidate { design, witness, fixes })
}

fn entity_names(group: &[&Entity]) -> Vec<Text> {
    group.iter().map(|entity| entity.name.clone()).collect()
}

/// Judges a key by declared figures, and tells whether it was found hot.
fn judge(context: &mut Context<'_>, store: Store<'_>, group: &[&Entity], access: Access) -> bool {
    let design = context.design;
    let witness = store.witness(entity_names(group), access);
    let has_traffic = witness.steps(design).any(|(pattern, _)| pattern.peak.is_some());
    let Some(proved) = has_traffic.then(|| prove(context, design, witness)).flatten() else {
        return false;
    };
    let Proved { before, after, .. } = &proved;
    let (noun, requests) = (words::access(access), format!("{}s", words::access(access)));
    let (asked, limit) = (figure(before.asked), figure(before.limit));
    let (severity, outcome) = match before.pin {
        _ if !before.is_over_limit() => (
            Severity::Note,
            format!(
                "{} of the {limit} that a partition takes",
                percent(before.asked / before.limit)
            ),
        ),
        None => {
            (Severity::Warning, format!("but a partition takes {limit} until DynamoDB splits it"))
        }
        Some(Pin::LocalIndex) => (
            Severity::Error,
            format!("but a partition takes {limit}, and the table's LSI keeps it from splitting"),
        ),
        Some(Pin::OneItem) => {
            (Severity::Error, format!("but one item cannot take more than {limit}"))
        }
        Some(Pin::MovingEnd) => (
            Severity::Error,
            format!("but a partition takes {limit}, and with a rising sort key no split helps"),
        ),
    };
    let value = describe_value(store, group[0], before);
    let message = format!(
        "{} sends {asked} {noun} units a second to {value} at peak, {outcome}",
        store.describe(design)
    );
    let replayed = words::list(
        before
            .sources
            .iter()
            .take(MAX_SOURCES_SHOWN)
            .map(|it| format!("{} at {}/s", it.pattern, figure(it.runs_per_second))),
    );
    let story = if before.is_over_limit() {
        let spillover = if store.index.is_some() && access == Access::Write {
            ", which fails the writes to the table itself"
        } else {
            ""
        };
        format!(
            "replaying {replayed} throttled {} of the {requests} on that key{spillover}",
            percent(1.0 - before.sustainable_share())
        )
    } else {
        format!("replaying {replayed} throttled nothing yet")
    };
    let sources = before.sources.iter().take(MAX_SOURCES_SHOWN).map(|it| {
        Label::new(&it.span, format!("{} {noun} units/s on that key", figure(it.units_per_second)))
    });
    let primary =
        store.label(format!("{asked} {noun} units/s on one partition; the limit is {limit}"));
    let mut finding =
        Finding::new(proved.proof.clone(), severity, Basis::Declared, message, primary)
            .on_index(store.name())
            .in_pattern(before.sources.first().map(|it| &it.pattern))
            .about(format!("{requests} of {}", group[0].name))
            .related(key_label(store, group[0]).into_iter().chain(sources))
            .story(story);
    let (parts, rest) = (figure(proved.parameter as f64), figure(after.asked));
    finding = match (&proved.fix, access) {
        (Fix::Shard { .. }, _) => finding
            .help(format!("{} with {parts} shards: {rest} units/s each, none throttled; a read of the key then takes {parts} requests", shard_advice(design, store, group[0])))
            .help(rollout(design, store, group[0]))
            .help_if(!group[0].is_inferred, format!("in the access-pattern file, add `shard: {{ type: number, distinct: {} }}` to the attributes, and `across: shard` with `requests: {0}` to each read of the key", proved.parameter)),
        (_, Access::Read) => finding.help(format!("cache these reads, in the application or with DAX, so that at most 1 in {parts} reaches DynamoDB: {rest} units/s")),
        (_, Access::Write) => finding.help(format!("queue and merge these writes, so that at most 1 in {parts} reaches DynamoDB: {rest} units/s")),
    };
    context.findings.push(finding);
    true
}

fn describe_value(store: Store<'_>, entity: &Entity, heat: &Heat) -> String {
    let fields = entity.fields_of(store.partition_names());
    if fields.is_empty() {
        let constants = store.partition_names().filter_map(|name| entity.template_of(name));
        return format!("the key {}", words::list(constants.map(|it| format!("\"{it}\""))));
    }
    let describe =
        |field: &&Attribute| match heat.named_values.iter().find(|(name, _)| *name == field.name) {
            Some((name, value)) => format!("`{name}` \"{value}\""),
            None if field.period_seconds().is_some() => format!("the current `{}`", field.name),
            None => format!("the busiest `{}`", field.name),
        };
    words::list(fields.iter().map(describe))
}

fn key_label(store: Store<'_>, entity: &Entity) -> Option<Label> {
    let is_constant = entity.fields_of(store.partition_names()).is_empty();
    let text = if is_constant {
        format!("the same value for every {}", entity.name)
    } else {
        format!("the partition key of {}", entity.name)
    };
    Some(Label::new(entity.span_of(store.partition_names().next()?)?, text))
}

fn shard_advice(design: &Design, store: Store<'_>, entity: &Entity) -> String {
    let attribute = store.partition_names().last().cloned().unwrap_or_default();
    let is_number =
        design.table.definition_of(&attribute).is_some_and(|it| it.attribute_type.is("N"));
    match entity.template_of(&attribute) {
        Some(template) if is_number && template.fields().next().is_none() => {
            format!("put a shard number in `{attribute}`,")
        }
        template => {
            let template =
                template.map_or_else(|| Template::field(attribute), |it| it.into_owned());
            format!("use \"{}\"", template.with_suffix(&"shard".into()))
        }
    }
}

fn rollout(design: &Design, store: Store<'_>, entity: &Entity) -> String {
    let is_built =
        store.partition_names().last().is_some_and(|name| entity.key_rule(name).is_some());
    match (store.index, is_built) {
        (Some(_), true) => "the index itself can stay: read both the old value and the shards until existing items are rewritten".to_owned(),
        (Some(index), false) => format!("store that in a new attribute; {}", advice::replace_index(&design.table, index)),
        (None, true) => "existing items keep their old key, so read both until they are copied to the new one".to_owned(),
        (None, false) => advice::replace_table(&design.table),
    }
}

fn guess_from_names(context: &mut Context<'_>, store: Store<'_>) {
    let mut names = store.partition_names().peekable();
    if store.can_collect_items()
        && names.peek().is_some()
        && names.all(|name| names::suggests_few_values(name))
    {
        let stand_in = with_stand_in_entity(context.design, |_| {});
        let group: Vec<_> = stand_in.entities.iter().map(AsRef::as_ref).collect();
        guess(
            context,
            store,
            &stand_in,
            &group,
            &format!("{} items", words::bytes(STAND_IN_ITEM_BYTES as f64)),
        );
    }
}

/// Covers a key whose load, or whose spread of values, the design leaves out.
fn guess_from_entities(context: &mut Context<'_>, store: Store<'_>, group: &[&Entity]) {
    let design = context.design;
    let fields = group[0].fields_of(store.partition_names());
    let witness = store.witness(entity_names(group), Access::Write);
    let is_never_written = design.complete && witness.steps(design).next().is_none();
    let has_rate = witness.steps(design).any(|(pattern, _)| pattern.peak.is_some());
    let is_suspect = |field: &&Attribute| match field.traffic_share() {
        None => names::suggests_few_values(&field.name),
        Some(share) => share >= 0.2,
    };
    let lacks_figures = !has_rate || fields.iter().any(|field| field.traffic_share().is_none());
    if store.can_collect_items()
        && !is_never_written
        && lacks_figures
        && fields.iter().all(is_suspect)
    {
        let items = if group[0].is_inferred && group[0].measured_as.is_empty() {
            "small items".to_owned()
        } else {
            format!("{} items", group[0].name)
        };
        guess(context, store, design, group, &items);
    }
}

fn guess(
    context: &mut Context<'_>,
    store: Store<'_>,
    design: &Design,
    group: &[&Entity],
    items: &str,
) {
    let (entity, entities) = (group[0], entity_names(group));
    let fields: Vec<_> = entity.fields_of(store.partition_names());
    let is_guessed = |field: &Attribute| field.traffic_share().is_none_or(|share| share == 0.0);
    let guessed: Vec<_> =
        fields.iter().filter(|it| is_guessed(it)).map(|it| it.name.clone()).collect();
    let mut assumed = design.clone();
    assumed.edit_entities(&entities, |entity| {
        entity
            .attributes
            .iter_mut()
            .filter(|it| guessed.contains(&it.name))
            .for_each(|it| it.hottest = Some(1.0));
    });
    let witness = || store.witness(entities.clone(), Access::Write);
    // Where rates are given, the guess matters only if it would make the key hot at those rates.
    if witness().steps(design).any(|(pattern, _)| pattern.peak.is_some())
        && prove(context, &assumed, witness()).is_none()
    {
        return;
    }
    let shares: f64 =
        fields.iter().filter(|it| !is_guessed(it)).filter_map(|it| it.traffic_share()).product();
    let probe = PROBE_WRITES_PER_SECOND / shares;
    let assumed = with_stand_in_writes(&assumed, &entity.name, probe);
    let Some(proved) = prove(context, &assumed, witness()).filter(|it| it.before.is_over_limit())
    else {
        return;
    };
    let break_even = counted((probe * proved.before.sustainable_share()).round(), "write");
    let assumption = match guessed.as_slice() {
        [] => format!(
            "{} sends its writes to {}",
            store.describe(design),
            describe_value(store, entity, &proved.before)
        ),
        _ if guessed.iter().all(|it| names::suggests_day(it)) => {
            format!(
                "if {} holds a day, {} sends all of that day's writes to one partition",
                words::names(&guessed),
                store.describe(design)
            )
        }
        _ => format!(
            "if {} has few values, as its name suggests, {} crowds writes onto one partition",
            words::names(&guessed),
            store.describe(design)
        ),
    };
    let message = format!("{assumption}, which throttles above {break_even} a second of {items}");
    let story = format!(
        "replaying {} writes a second on one key throttled {} of them; with {} shards, none",
        figure(probe),
        percent(1.0 - proved.before.sustainable_share()),
        proved.parameter
    );
    let finding = Finding::new(
        proved.proof,
        Severity::Note,
        Basis::Assumed,
        message,
        store.label("may be a hot partition".to_owned()),
    )
    .on_index(store.name())
    .about(format!("writes of {}", entity.name))
    .related(
        key_label(store, entity)
            .filter(|_| context.design.entities.iter().any(|it| std::ptr::eq(&**it, entity))),
    )
    .story(story)
    .help(format!(
        "below that rate, nothing needs to change; above it, {} and read every shard",
        shard_advice(design, store, entity).trim_end_matches(',')
    ))
    .help(advice::DECLARE_FIGURES);
    context.findings.push(finding);
}
