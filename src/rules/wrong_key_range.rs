//! A key condition that takes in, or leaves out, items that the code does not mean it to.

use super::sort_keys::{Pair, align, pairs, respelt};
use super::{Basis, Context, Finding, Label, names, words};
use crate::config::Severity;
use crate::engine::{Comparator, Condition, Operand};
use crate::interpret::{Data, Meaning, Unknown};
use crate::model::{DAY_SECONDS, Design, Fact, Given, Operation};
use crate::proof::witness::{Shards, Trial};
use crate::proof::{Candidate, Fix};
use crate::source::Piece;

/// A bound of a key condition that looks wrong, and the text that would mend it if it followed.
struct Suspect<'a> {
    bound: &'a Data,
    trial: Trial,
    ending: String,
    fault: String,
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let mut reported = Vec::new();
    for pair in pairs(design, |it| !it.ranged.is_empty()) {
        if !reported.contains(&pair.read.id())
            && let Some(suspect) = suspect(design, &pair)
            && let Some(finding) = judge(context, &pair, suspect)
        {
            reported.push(pair.read.id());
            context.findings.push(finding);
        }
    }
    judge_shards(context);
}

fn suspect<'a>(design: &Design, pair: &Pair<'a>) -> Option<Suspect<'a>> {
    let query = pair.query;
    let passed = |operand: &Operand| {
        let Operand::Value(marker) = operand else { return None };
        let [only] = Given::each(query.passed_for(marker)?)[..] else { return None };
        Some(only.data)
    };
    match query.key_test(pair.attribute)? {
        Condition::BeginsWith(_, prefix) => open_prefix(design, pair, passed(prefix)?),
        Condition::Compare(Operand::Path(_), Comparator::LessOrEqual, high) => {
            bare_day(pair, passed(high)?)
        }
        Condition::Between(_, low, high) => {
            // From yesterday to today is a way to ask for all of yesterday.
            let yesterday = Meaning::Day { offset: Some(-DAY_SECONDS) };
            let is_one_day = passed(low)?.unknowns().iter().any(|it| it.facts.meaning == yesterday);
            bare_day(pair, passed(high).filter(|_| !is_one_day)?)
        }
        _ => None,
    }
}

/// A prefix that ends in a field, without the separator that follows that field in the key.
fn open_prefix<'a>(design: &Design, pair: &Pair<'_>, bound: &'a Data) -> Option<Suspect<'a>> {
    let (asked, written) = (bound.spelt(), pair.value.spelt());
    let (last, own, next) = align(&asked, &written)?;
    let separator = next.chars().next().filter(|it| !it.is_alphanumeric())?;
    // Under another name it may well be the start of a value, as in a search.
    let name = own
        .names
        .first()
        .filter(|it| last.names.first().is_some_and(|other| names::are_alike(it, other)))?;
    let has_one_length = |it: &Unknown| {
        it.facts.meaning != Meaning::Plain || it.facts.width > 0 || !it.facts.values.is_empty()
    };
    let is_generated =
        |it: &Unknown| matches!(it.facts.meaning, Meaning::RandomId | Meaning::RisingId);
    let mut values = design.occurrences().flat_map(|(.., it)| it.request.values());
    let may_be_generated =
        names::suggests_id(name) && values.any(|it| it.unknowns().into_iter().any(is_generated));
    let is_safe = has_one_length(last)
        || has_one_length(own)
        || may_be_generated
        || names::suggests_fixed_length(name);
    (!is_safe).then(|| Suspect {
        bound,
        trial: Trial::LongerValue(own.id),
        ending: separator.into(),
        fault: format!("a prefix that ends in `{name}`, so it also gets the items of every longer `{name}` that starts the same way"),
    })
}

/// Today's date as the upper bound of keys that go on with the time.
fn bare_day<'a>(pair: &Pair<'_>, bound: &'a Data) -> Option<Suspect<'a>> {
    let (asked, written) = (bound.spelt(), pair.value.spelt());
    let (last, own, _) = align(&asked, &written)?;
    let is_cut_short = last.facts.meaning == Meaning::Day { offset: Some(0.0) }
        && matches!(own.facts.meaning, Meaning::Instant { .. });
    is_cut_short.then(|| Suspect {
        bound,
        trial: Trial::Present,
        ending: "~".to_owned(),
        fault: "a range that ends at a date, which sorts before every time of that day, so it misses the last day".to_owned(),
    })
}

fn judge(context: &mut Context<'_>, pair: &Pair<'_>, suspect: Suspect<'_>) -> Option<Finding> {
    let (Pair { pattern, read, attribute, .. }, Suspect { bound, trial, ending, fault }) =
        (pair, suspect);
    let mut mended = bound.spelt();
    mended.push(Piece::Literal(ending.as_str().into()));
    let fixes = vec![Fix::Rewrite { request: read.id(), to: respelt(pair.query, bound, &mended) }];
    let proved = context.prover.prove(Candidate {
        design: context.design,
        witness: pair.witness(trial),
        fixes,
    })?;
    let (wanted, got) = (words::list(&proved.before.wanted), words::list(&proved.before.got));
    let (story, why) = match trial {
        Trial::Present => (
            format!("an item with the key {wanted} was not returned"),
            "which sorts after every time of day",
        ),
        _ => (format!("the Query for {wanted} returned {got}"), "as the key has it"),
    };
    let message = format!("{} reads `{attribute}` by {fault}", pattern.name);
    let primary = Label::new(bound.span.as_ref().unwrap_or(&read.span), "ends too soon");
    let finding = Finding::new(proved.proof, Severity::Warning, Basis::Code, message, primary)
        .on_index(read.index.as_ref().map(|it| &it.value))
        .at_step(pattern, read)
        .about(format!("{attribute} in {}", pattern.name))
        .related([
            Label::new(&read.span, "read here"),
            Label::new(
                pair.value.span.as_ref().unwrap_or(&pair.write.span),
                "the key as it is written",
            ),
        ])
        .story(story);
    Some(finding.help(format!("end it with \"{ending}\", {why}")))
}

/// A declared read of a key with a shard in it, which neither names the shard nor goes through them all.
fn judge_shards(context: &mut Context<'_>) {
    let design = context.design;
    let is_single = |it: &crate::model::Step| {
        it.operation == Operation::Query && it.call.is_none() && it.requests <= 1.0
    };
    for (pattern, step) in design.steps().filter(|(_, it)| is_single(it)) {
        let Some((key, entity)) =
            design.table.key_of(step.index_name()).zip(design.entities_of(step).first().copied())
        else {
            continue;
        };
        let fields = entity.fields_of(key.partition().filter_map(Fact::value));
        let shard = fields
            .into_iter()
            .filter(|it| names::suggests_shard(&it.name) && !step.knows(&it.name));
        let Some((field, count)) =
            shard.filter_map(|it| Some((it, it.value_count()?))).find(|it| it.1 > 1.0)
        else {
            continue;
        };
        let fixes = vec![Fix::ReadAcross { read: step.id(), field: field.name.clone(), count }];
        let witness = Shards { read: step.id(), field: field.name.clone() };
        let Some(proved) = context.prover.prove(Candidate { design, witness, fixes }) else {
            continue;
        };
        let (name, count) = (&field.name, words::figure(count));
        let message = format!(
            "{} makes one Query, so it sees one of the {count} values of `{name}`",
            pattern.name
        );
        let finding = Finding::new(
            proved.proof,
            Severity::Note,
            Basis::Declared,
            message,
            Label::new(&step.span, "reads one shard"),
        )
        .on_index(step.index.as_ref().map(|it| &it.value))
        .at_step(pattern, step)
        .about(format!("{name} in {}", pattern.name))
        .related([Label::new(&field.span, format!("spreads the items over {count} keys"))])
        .story("of two items in different shards, the Query returned one")
        .help(format!(
            "query every shard and merge the results: `requests: {count}` and `across: [{name}]`"
        ))
        .help(format!("or, if the caller knows the shard, list `{name}` under `by`"));
        context.findings.push(finding);
    }
}
