//! An index that copies attributes, or holds items, which its reads do not need.

use std::sync::Arc;

use super::words::{self, counted};
use super::{Basis, Context, Finding, Label, advice, names, savings};
use crate::config::Severity;
use crate::model::{Attribute, AttributeKind, Design, Entity, Fact, Index, Pattern, Step};
use crate::proof::witness::{Goal, Measure, Saving};
use crate::proof::{
    Candidate, Fix, STAND_IN_ITEM_BYTES, Sparse, with_measured_writes, with_stand_in_entity,
    with_stand_in_writes,
};
use crate::source::Text;

/// A read is rare, and may be made to fetch from the table, if it is at most this share of the
/// index's reads...
const RARE_AMONG_READS: f64 = 0.1;
/// ...or reads at most this many items for each write to the table. A second request is slower, so
/// a common read keeps its attributes even where fetching them would be cheaper.
const RARE_BESIDE_WRITES: f64 = 0.01;
const MAX_FETCHING_PATTERNS: usize = 8;
const MANY_FULL_INDEXES: usize = 3;

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    let before = context.findings.len();
    for index in design.table.indexes.iter() {
        if let Some(name) =
            index.name.value().filter(|it| !context.has_condemned(it) && design.knows_reads_of(it))
        {
            match with_measured_writes(design, context.config, name) {
                Some(loaded) => {
                    let findings = context.judge_on(&loaded, |it| judge(it, index, name));
                    context.findings.extend(findings);
                }
                None => judge(context, index, name),
            }
        }
    }
    let is_described = design.patterns.iter().any(|it| it.rate.is_some())
        || design.entities.iter().flat_map(|it| &it.attributes).any(|it| it.size.is_some());
    if !is_described && !design.complete && context.findings.len() == before {
        guess(context);
    }
}

fn judge(context: &mut Context<'_>, index: &Index, name: &Text) {
    let design = context.design;
    let members: Vec<_> = design.members_of(Some(name)).collect();
    let projected = projected(design, index, &members);
    let narrower = narrower_projections(design, index, name, &projected);
    let sparse = Sparse::for_index(design, name).map(Fix::MakeSparse);
    if narrower.is_empty() && sparse.is_none() {
        return;
    }
    let writes = || {
        design.steps().filter(|(_, it)| {
            it.operation.is_write() && members.iter().any(|entity| it.touches(&entity.name))
        })
    };
    let is_guess = writes().next().is_some() && writes().all(|(pattern, _)| pattern.rate.is_none());
    let mut replayed = design.clone();
    // Code gives no sizes. What it stores matters only if a name or a type suggests that it is large.
    let is_sized_by_guess = members.iter().all(|it| it.is_inferred && it.measured_as.is_empty());
    if is_sized_by_guess {
        let Some(Fix::Project { attributes: Some(kept), .. }) = narrower.first() else { return };
        let is_unused = |it: &Text| projected.contains(it) && !kept.contains(it);
        if !enlarge(&mut replayed, &members, is_unused) {
            return;
        }
    }
    if is_guess {
        replayed
            .patterns
            .iter_mut()
            .filter(|it| it.rate.is_none())
            .for_each(|it| Arc::make_mut(it).rate = Some(1.0));
    }
    let min_saving = context.config.limits.min_saving;
    let mut prove = |fixes: Vec<Fix>| {
        let witness = Saving {
            stores: vec![Some(name.clone())],
            reads: design.reads_of(name).map(|(_, step)| step.id()).collect(),
            goal: if is_guess { Goal::FewerWrites } else { Goal::Money },
            measure: Measure::IndexWrites,
        };
        let candidate = Candidate { design: &replayed, witness, fixes };
        Some(candidate).filter(|it| !it.fixes.is_empty()).and_then(|it| context.prover.prove(it))
    };
    // If each change pays on top of the other, both are made, so that the index is replaced once.
    let proved = match (prove(narrower), prove(Vec::from_iter(sparse))) {
        (Some(narrow), Some(sparse)) => {
            let both = prove(vec![Fix::All(vec![narrow.fix.clone(), sparse.fix.clone()])]);
            let best =
                if sparse.after.monthly_usd < narrow.after.monthly_usd { sparse } else { narrow };
            both.filter(|it| best.after.monthly_usd - it.after.monthly_usd >= min_saving)
                .or(Some(best))
        }
        (narrow, sparse) => narrow.or(sparse),
    };
    let Some(proved) = proved else { return };
    // At a guessed rate, a few measured bytes of storage are not worth a note.
    let (before, after) = (&proved.before, &proved.after);
    if design.measured.is_some()
        && before.usage.write_units_per_second == after.usage.write_units_per_second
        && before.monthly_usd - after.monthly_usd < min_saving
    {
        return;
    }
    let fixes =
        if let Fix::All(both) = &proved.fix { both } else { std::slice::from_ref(&proved.fix) };
    let excess = |fix: &Fix| match fix {
        Fix::Project { attributes: Some(kept), fetching, .. } => {
            Some(Excess::of_attributes(design, index, &members, kept, fetching))
        }
        Fix::MakeSparse(sparse) => Some(Excess::of_items(design, index, sparse)),
        _ => None,
    };
    let excesses: Vec<_> = fixes.iter().filter_map(excess).collect();
    let Some(first) = excesses.first() else { return };

    let sizes = format!("that comes to {}", words::bytes(STAND_IN_ITEM_BYTES as f64));
    let assumptions = [
        is_sized_by_guess.then_some(sizes.as_str()),
        is_guess.then_some("each pattern runs once a second"),
    ];
    let assumptions: Vec<_> = assumptions.into_iter().flatten().collect();
    let load = if assumptions.is_empty() {
        String::new()
    } else {
        format!(" if {}", assumptions.join(" and "))
    };
    let faults: Vec<_> = excesses.iter().map(|it| it.fault.as_str()).collect();
    let message = format!(
        "index {name} {}, at a cost of {} a month{load}",
        faults.join(", and "),
        proved.saving()
    );
    let (basis, severity) = (
        if assumptions.is_empty() { Basis::Declared } else { Basis::Assumed },
        if design.complete { Severity::Warning } else { Severity::Note },
    );
    let cures: Vec<_> = excesses.iter().map(|it| it.cure.as_str()).collect();
    let rollout = if excesses.iter().any(|it| it.edits_index) {
        advice::replace_index(&design.table, index)
    } else {
        "the index itself can stay; existing items leave it as they are rewritten".to_owned()
    };
    let mut finding =
        Finding::new(proved.proof.clone(), severity, basis, message, first.primary.clone())
            .on_index(Some(name))
            .related(excesses.iter().filter_map(|it| it.related.clone()))
            .story(proved.story(&words::list(excesses.iter().map(|it| it.change))))
            .help(cures.join("; and "))
            .help(rollout);
    if !design.complete {
        finding = finding.help("first make sure that no other read needs them; `complete: true` says that all reads are declared");
    }
    context.findings.push(finding);
}

/// Shares a stand-in size among those of each entity's unused attributes that may be large, and tells
/// whether there were any.
fn enlarge(design: &mut Design, members: &[&Entity], is_unused: impl Fn(&Text) -> bool) -> bool {
    let is_bulky = |it: &Attribute| {
        let is_document = matches!(it.kind, AttributeKind::List | AttributeKind::Map);
        let is_long_text = it.kind == AttributeKind::String
            && it.values.is_empty()
            && names::suggests_bulk(&it.name);
        is_unused(&it.name) && (is_document || is_long_text)
    };
    let bulky = members.iter().filter(|it| it.attributes.iter().any(is_bulky));
    let bulky: Vec<_> = bulky.map(|it| it.name.clone()).collect();
    design.edit_entities(&bulky, |entity| {
        let own: Vec<_> = entity.attributes.iter_mut().filter(|it| is_bulky(it)).collect();
        let size = STAND_IN_ITEM_BYTES / own.len();
        own.into_iter().for_each(|it| it.size = it.size.or(Some(size)));
    });
    !bulky.is_empty()
}

/// One way in which an index holds too much, in words.
struct Excess {
    fault: String,
    cure: String,
    /// The cure, as in "with the narrower projection".
    change: &'static str,
    edits_index: bool,
    primary: Label,
    related: Option<Label>,
}

impl Excess {
    fn of_attributes(
        design: &Design,
        index: &Index,
        members: &[&Entity],
        kept: &[Text],
        fetching: &[Text],
    ) -> Self {
        // What a read takes out of a key is dropped too, but it would be wrong to call it unused.
        let is_in_key = |name: &Text| {
            design.outside_keys(std::iter::once(name), index.name.as_str(), members).is_empty()
        };
        let dropped = projected(design, index, members).into_iter().filter(|it| !kept.contains(it));
        let (in_keys, others): (Vec<_>, Vec<_>) = dropped.partition(is_in_key);
        let dropped = if others.is_empty() { in_keys } else { others };
        let need = match (fetching.is_empty(), design.complete) {
            (true, true) => "none of its reads uses",
            (true, false) if !design.is_declared() => "no read in the code uses",
            (true, false) => "no declared read uses",
            (false, _) => "its reads seldom or never use",
        };
        let attributes = members.iter().flat_map(|it| &it.attributes);
        let largest = attributes.filter(|it| dropped.contains(&it.name)).max_by_key(|it| it.size);
        let fetchers = words::list(fetching);
        let fetch = match (fetching.is_empty(), index.is_global()) {
            (true, _) => String::new(),
            (false, true) => {
                format!(", and let {fetchers} get the rest from the table with BatchGetItem")
            }
            (false, false) => {
                format!("; DynamoDB then fetches the rest from the table for {fetchers}")
            }
        };
        let name = index.name.as_str().unwrap_or_default();
        Self {
            fault: format!("copies {}, which {need}", words::names(&dropped)),
            cure: format!("project {}{fetch}", advice::projection(Some(kept))),
            change: "with the narrower projection",
            edits_index: true,
            primary: Label::new(&index.projection_type.span, "more than the reads need"),
            related: largest.map(|it| Label::new(&it.span, format!("copied into {name}"))),
        }
    }

    fn of_items(design: &Design, index: &Index, sparse: &Sparse) -> Self {
        let limits = [
            (!sparse.conditions.is_empty())
                .then(|| format!("only while {}", savings::conditions(&sparse.conditions))),
            (!sparse.unwanted.is_empty()).then(|| match &sparse.unwanted[..] {
                [only] => format!("on no {only}"),
                all => format!("on none of {}", words::list(all)),
            }),
        ];
        let limits = words::list(limits.into_iter().flatten());
        let cure = match &sparse.replaces {
            None => format!("make it sparse: write `{}` {limits}", sparse.attribute),
            Some(former) => {
                format!("make it sparse: key it on a copy of `{former}` that is written {limits}")
            }
        };
        let read = if design.complete { "none of its reads" } else { "no declared read" };
        Self {
            fault: format!("holds items that {read} wants"),
            cure,
            change: "with the sparse index",
            edits_index: sparse.replaces.is_some(),
            primary: Label::new(&index.name.span, "could be sparse"),
            related: sparse
                .conditions
                .first()
                .map(|it| Label::new(&it.span, "the only value that is read")),
        }
    }
}

/// The attributes that an index holds beyond its keys.
fn projected(design: &Design, index: &Index, members: &[&Entity]) -> Vec<Text> {
    let stored = members.iter().flat_map(|entity| {
        let attributes = entity.attributes.iter().filter(|it| it.stored).map(|it| &it.name);
        attributes.chain(entity.keys.iter().map(|rule| &rule.attribute))
    });
    let is_key =
        |name: &Text| design.table.key.names().chain(index.key.names()).any(|it| it == name);
    let is_held = |name: &&Text| {
        index.projects_all() || index.non_key_attributes.iter().any(|it| it.is(name))
    };
    let held: indexmap::IndexSet<_> =
        stored.filter(|name| !is_key(name)).filter(is_held).cloned().collect();
    held.into_iter().collect()
}

/// The projection that serves every read, then those that leave ever more rare reads to fetch.
fn narrower_projections(design: &Design, index: &Index, name: &Text, held: &[Text]) -> Vec<Fix> {
    let mut reads: Vec<(&Pattern, &Step, Vec<Text>)> = Vec::new();
    for (pattern, step) in design.reads_of(name) {
        let entities = design.entities_of(step);
        // A declared read that does not say what it returns uses all of its own entities. What a call
        // in code reads may be of entities that are not known.
        let everything = || step.call.is_none().then(|| projected(design, index, &entities));
        let Some(needed) = design.attributes_needed(step, &entities).or_else(everything) else {
            return Vec::new();
        };
        reads.push((pattern, step, needed));
    }
    let items_per_second =
        |pattern: &Pattern, step: &Step| Some(pattern.rate? * step.item_count()?);
    let all_reads: f64 = reads.iter().filter_map(|(pattern, ..)| pattern.rate).sum();
    let all_writes: f64 = design
        .steps()
        .filter(|(_, it)| it.operation.is_write())
        .filter_map(|(it, _)| it.rate)
        .sum();
    let mut rare: Vec<_> = reads
        .iter()
        .filter_map(|(pattern, step, _)| {
            let (items, runs) = (items_per_second(pattern, step)?, pattern.rate?);
            (runs <= all_reads * RARE_AMONG_READS || items <= all_writes * RARE_BESIDE_WRITES)
                .then_some((items, &pattern.name))
        })
        .collect();
    rare.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut fixes = Vec::new();
    let mut widest = held.len();
    for count in (0..=rare.len().min(MAX_FETCHING_PATTERNS)).filter(|_| !reads.is_empty()) {
        let may_fetch =
            |pattern: &Pattern| rare[..count].iter().any(|(_, name)| **name == pattern.name);
        let is_kept = |name: &&Text| {
            reads.iter().any(|(pattern, step, needed)| {
                let is_tested = step.filter.iter().any(|it| it.test.attribute == **name)
                    || step.order_by.iter().any(|it| it.value == **name);
                needed.contains(name) && (is_tested || !may_fetch(pattern))
            })
        };
        let attributes: Vec<_> = held.iter().filter(is_kept).cloned().collect();
        if attributes.len() < widest {
            widest = attributes.len();
            let lacks = |needed: &[Text]| {
                needed.iter().any(|it| held.contains(it) && !attributes.contains(it))
            };
            let fetching: indexmap::IndexSet<_> =
                reads.iter().filter(|(.., it)| lacks(it)).map(|(it, ..)| it.name.clone()).collect();
            fixes.push(Fix::Project {
                indexes: vec![name.clone()],
                attributes: Some(attributes),
                fetching: fetching.into_iter().collect(),
            });
        }
    }
    fixes
}

fn guess(context: &mut Context<'_>) {
    let table = &context.design.table;
    let full: Vec<_> = table
        .indexes
        .iter()
        .filter(|it| {
            it.projects_all()
                && it.key.is_known()
                && it.name.value().is_some_and(|name| context.design.knows_reads_of(name))
        })
        .collect();
    if full.len() < MANY_FULL_INDEXES {
        return;
    }
    let stand_in = with_stand_in_entity(context.design, |_| {});
    let Some(design) =
        stand_in.entities.first().map(|it| with_stand_in_writes(&stand_in, &it.name, 1.0))
    else {
        return;
    };
    let indexes: Vec<_> = full.iter().map(|it| &it.name).filter_map(Fact::value).cloned().collect();
    let fixes = vec![Fix::Project {
        indexes: indexes.clone(),
        attributes: Some(Vec::new()),
        fetching: Vec::new(),
    }];
    let witness = Saving {
        stores: indexes.into_iter().map(Some).collect(),
        reads: Vec::new(),
        goal: Goal::Illustration,
        measure: Measure::IndexWrites,
    };
    let Some(proved) = context.prover.prove(Candidate { design: &design, witness, fixes }) else {
        return;
    };
    let message = format!(
        "{} of table {} each copy the whole item; with {} items, every write a second costs up to {} a month more than keys alone would",
        counted(full.len() as f64, "index"),
        table.id,
        words::bytes(STAND_IN_ITEM_BYTES as f64),
        proved.saving()
    );
    let finding = Finding::new(proved.proof.clone(), Severity::Note, Basis::Assumed, message, Label::new(&full[0].projection_type.span, "a copy of every item"))
        .related(full[1..].iter().take(MANY_FULL_INDEXES).map(|it| Label::new(&it.projection_type.span, "another")))
        .story(proved.story("with the narrower projection"))
        .help("project only what each index's reads return; items under 1 KB cost no more to write, however wide")
        .help(advice::DECLARE_FIGURES);
    context.findings.push(finding);
}
