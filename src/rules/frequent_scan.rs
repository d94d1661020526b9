//! A Scan that costs more than an index would.

use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice, savings};
use crate::config::Severity;
use crate::engine::Condition;
use crate::model::{Call, Expressions, Fact, Operation, Pattern, Remedy, Step, Table};
use crate::proof::witness::{QueryKey, ScanForOne};
use crate::proof::{Candidate, Fix, Proof};
use crate::source::Text;

pub(super) fn check(context: &mut Context<'_>) {
    by_figures(context);
    let design = context.design;
    for (pattern, step, call) in design.calls().filter(|(it, step, call)| {
        step.operation == Operation::Scan && it.rate.is_none() && !call.is_described
    }) {
        in_code(context, pattern, step, call);
    }
}

/// A key whose partition a filter names, and that holds every item which passes, whole.
fn key_for(filter: &Condition, step: &Step, table: &Table) -> Option<QueryKey> {
    let is_pinned = |name: &Fact<Text>| filter.equalities().any(|(it, _)| name.is(it));
    let serves = |index: Option<&str>| {
        table.key_of(index).is_some_and(|key| key.is_known() && key.partition().all(is_pinned))
    };
    if serves(step.index_name()) {
        return Some(QueryKey::Existing(step.index_name().map(Text::from)));
    }
    let is_always_there =
        |name: &Fact<Text>| is_pinned(name) || table.key.names().any(|it| name.is(it));
    let whole = table.indexes.iter().filter(|it| {
        step.index.is_none()
            && !step.consistent
            && it.projects_all()
            && it.key.sort().all(is_always_there)
    });
    let name = whole.filter_map(|it| it.name.value()).find(|it| serves(Some(it)))?;
    Some(QueryKey::Existing(Some(name.clone())))
}

/// A filtered Scan for which nobody gave figures.
fn in_code(context: &mut Context<'_>, pattern: &Pattern, step: &Step, call: &Call) {
    let (design, name) = (context.design, &pattern.name);
    let Some(filter) = call.request.expressions.filter.as_ref().map(|it| &it.value) else { return };
    if !filter.paths().into_iter().all(Expressions::is_named) {
        return;
    }
    let (store, sought) =
        (words::store(&design.table, step.index_name()), filter.equalities().next());
    let (key, severity, message, help) = match key_for(filter, step, &design.table) {
        Some(QueryKey::Existing(index)) => {
            let target = words::store(&design.table, index.as_deref());
            let partition =
                design.table.key_of(index.as_deref()).into_iter().flat_map(|it| it.partition());
            let partition = words::names(partition.filter_map(Fact::value));
            (
                QueryKey::Existing(index),
                Severity::Warning,
                format!(
                    "{name} scans all of {store} for one value of {partition}, which a Query of {target} finds directly"
                ),
                format!("query {target}, with the tests of its key in the KeyConditionExpression"),
            )
        }
        _ if step.index.is_none() && call.occurrences.iter().any(|it| it.is_from_handler) => (
            QueryKey::New(sought.map_or("isWanted".into(), |(name, _)| name.clone())),
            Severity::Note,
            format!(
                "{name} scans all of {store} on each run, and pays for the items that its filter drops"
            ),
            format!(
                "if the table grows or this runs often, query a GSI keyed on {}; {}",
                sought.map_or(
                    "an attribute that only the wanted items have".to_owned(),
                    |(name, _)| format!("`{name}`")
                ),
                advice::DECLARE_FIGURES
            ),
        ),
        _ => return,
    };
    let Some((proof, story)) = prove_query(context, step, key) else { return };
    let label = Label::new(&step.span, "reads every item, whatever it keeps");
    let finding = Finding::new(proof, severity, Basis::Code, message, label)
        .at_step(pattern, step)
        .about(name.as_str())
        .story(story)
        .help(help);
    context.findings.push(finding);
}

/// Proves that a Query of a key finds for less what a filtered read in code does, and tells how.
pub(super) fn prove_query(
    context: &mut Context<'_>,
    step: &Step,
    key: QueryKey,
) -> Option<(Proof, String)> {
    let (witness, fixes) =
        (ScanForOne { scan: step.id(), key }, vec![Fix::remedy(step, Remedy::Query)]);
    let proved = context.prover.prove(Candidate { design: context.design, witness, fixes });
    let proved = proved.filter(|it| it.proof.is_fixed())?;
    let story = format!(
        "among {}, the filtered read took {}; a Query by key found the same for {}",
        counted(proved.before.scanned as f64, "stand-in item"),
        counted(proved.before.read_units, "read unit"),
        figure(proved.after.read_units)
    );
    Some((proved.proof, story))
}

fn by_figures(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step) in
        design.steps().filter(|(it, step)| it.rate.is_some() && step.operation == Operation::Scan)
    {
        let has_size = step.items.is_some()
            || step
                .entities
                .iter()
                .all(|name| design.entity(name).is_some_and(|it| it.count.is_some()));
        if !has_size || design.kept_share(step).is_none() {
            continue;
        }
        let Some(proved) = savings::prove_cheaper_read(context, pattern, step, Vec::new()) else {
            let note = savings::search_elsewhere(context, pattern, step);
            context.findings.extend(note);
            continue;
        };
        let Fix::AddIndex(index) = &proved.fix else { continue };
        let store = words::store(&design.table, step.index_name());
        let message = format!(
            "{} scans {store} for {} read units a run, which costs {} a month more than an index would",
            pattern.name,
            figure(proved.before.read_units_per_run),
            proved.saving()
        );
        let finding = Finding::new(
            proved.proof.clone(),
            Severity::Warning,
            Basis::Declared,
            message,
            Label::new(&step.span, "reads every item, whatever it keeps"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .in_pattern(Some(&pattern.name))
        .about(pattern.name.as_str())
        .story(format!("{}, and found the same items", proved.story("with the index")))
        .help(format!(
            "{}: {} a run",
            savings::add_index(index),
            counted(proved.after.read_units_per_run, "read unit")
        ));
        context.findings.push(savings::with_follow_up(finding, design, step, &proved.fix));
    }
}
