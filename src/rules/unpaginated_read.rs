//! Code that reads only the first page of a Query or a Scan.

use rustc_hash::FxHashSet;

use super::growth::{self, Extent};
use super::words::{self, counted, figure};
use super::{Basis, Context, Finding, Label, advice};
use crate::config::Severity;
use crate::interpret::{Selector, Use, UseKind};
use crate::model::{Call, Occurrence, Operation, Pattern, Request, Step, Table, tag};
use crate::proof::witness::Pages;
use crate::proof::{Amendment, Candidate, Fix, STAND_IN_ITEM_BYTES};

const MARKER: &str = "LastEvaluatedKey";
const MAX_ATTRIBUTES_SEARCHED: usize = 2;
const FILTERS: [&str; 3] = ["FilterExpression", "QueryFilter", "ScanFilter"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    /// It asks for the same page again and again.
    Stuck,
    FirstPage,
}

/// One run that minds the pages shows that the code provides for them.
pub(super) fn minds_pages(it: &Occurrence) -> bool {
    it.has_tag(tag::REPEATS) || it.acts_on(&[MARKER]) || it.request.may_have(&["ExclusiveStartKey"])
}

fn fault_of(call: &Call, table: &Table) -> Option<Fault> {
    let wants_all = |it: &Occurrence| {
        !it.request.may_have(&["Limit"])
            && (it.event().uses.iter().any(needs_every_item) || it.request.may_have(&FILTERS))
    };
    if finds_one_item(&call.request, table) {
        None
    } else if call.occurrences.iter().any(is_stuck) {
        Some(Fault::Stuck)
    } else {
        (call.occurrences.iter().any(wants_all) && !call.peers.iter().any(minds_pages))
            .then_some(Fault::FirstPage)
    }
}

/// On a table that is not known, any Query without a range may name a whole key. An index's keys
/// are not unique.
pub(super) fn finds_one_item(request: &Request, table: &Table) -> bool {
    request.operation() == Some(Operation::Query)
        && if table.is_stand_in {
            request.ranged.is_empty()
        } else {
            request.index.is_none() && table.key.names().all(|it| request.value_of(it).is_some())
        }
}

/// How code shows that it takes the page for all that there is.
#[derive(Clone, Copy)]
enum Sign {
    Sums,
    Counts,
    Scans,
    Filters,
    WritesEach,
    ReadsEach,
    Searches,
}

impl Sign {
    fn verb(self) -> &'static str {
        match self {
            Self::Sums => "adds up",
            Self::Counts => "counts",
            Self::Scans => "scans",
            Self::Filters => "filters",
            Self::WritesEach | Self::ReadsEach => "acts on each item of",
            Self::Searches => "searches",
        }
    }

    /// The least that a Query must cover for this to be worth a warning.
    fn needs(self) -> Extent {
        match self {
            Self::Sums | Self::Counts | Self::Scans | Self::Filters => Extent::Parts,
            Self::WritesEach => Extent::Belongings,
            Self::ReadsEach | Self::Searches => Extent::Endless,
        }
    }
}

fn sign_of_wanting_all(read: &Occurrence) -> Option<Sign> {
    let (request, uses) = (&read.request, &read.event().uses);
    let each = |kind| {
        uses.iter().any(|it| {
            it.kind == kind
                && it.top() == Some("Items")
                && it.path.get(1) == Some(&Selector::Any)
                && (kind != UseKind::Decides || it.path.len() > 2)
        })
    };
    let is_count = |it: &Use| match it.path.as_slice() {
        [Selector::Member(top)] => top == "Count",
        [Selector::Member(top), Selector::Member(length)] => top == "Items" && length == "length",
        _ => false,
    };
    let is_counted = !read.items_escape()
        && read.attributes_read().is_empty()
        && uses.iter().any(|it| is_count(it) && (it.is_handed_on() || it.kind == UseKind::Sent));
    let feeds_write = || {
        let later = read.requests.iter().skip(read.at).flatten();
        let writes = later.filter(|it| it.operation().is_some_and(Operation::is_write));
        writes.flat_map(|it| it.values()).any(|it| read.found_in(it).next().is_some())
    };
    match () {
        () if each(UseKind::Summed) => Some(Sign::Sums),
        () if is_counted => Some(Sign::Counts),
        () if request.operation() == Some(Operation::Scan) => Some(Sign::Scans),
        () if FILTERS.iter().any(|it| request.fields.get(it).is_some()) => Some(Sign::Filters),
        () if each(UseKind::Sent) && feeds_write() => Some(Sign::WritesEach),
        () if each(UseKind::Sent) => Some(Sign::ReadsEach),
        () if each(UseKind::Decides) && !read.items_escape() => Some(Sign::Searches),
        () => None,
    }
}

fn needs_every_item(it: &Use) -> bool {
    let is_taken = it.is_handed_on() || it.kind == UseKind::Sent;
    match it.path.as_slice() {
        [Selector::Member(top), Selector::Position(at), ..] if top == "Items" => *at != 0,
        [Selector::Member(top), Selector::Any, ..] => top == "Items",
        [Selector::Member(top), ..] => is_taken && (top == "Items" || top == "Count"),
        _ => false,
    }
}

/// Whether a loop waits for the last page, but makes the same read each time. A loop that writes may
/// be emptying what it reads, and then that is right.
fn is_stuck(read: &Occurrence) -> bool {
    let event = read.event();
    let later = || {
        read.trace
            .events
            .iter()
            .zip(read.requests.iter())
            .skip(read.at)
            .filter(|(it, _)| it.root == event.root)
    };
    let repeats: Vec<_> = later().filter(|(it, _)| it.span == event.span).collect();
    let moves_on = |it: &std::sync::Arc<Request>| {
        it.may_have(&["ExclusiveStartKey"])
            || !it.ranged.is_empty()
            || it.fields.sources().iter().any(|it| it.event >= read.at)
    };
    let in_loop = later()
        .take_while(|(it, _)| repeats.last().is_some_and(|(last, _)| !std::ptr::eq(*it, *last)));
    // The first page may be read at one place, and the others at another.
    let mut in_run = read
        .trace
        .events
        .iter()
        .zip(read.requests.iter())
        .filter(|(it, _)| it.root == event.root)
        .flat_map(|(_, it)| it);
    repeats.len() > 1
        && !in_run.any(|it| {
            it.table == read.request.table && it.fields.get("ExclusiveStartKey").is_some()
        })
        && repeats
            .iter()
            .flat_map(|(it, _)| &it.uses)
            .any(|it| it.kind == UseKind::EndsLoop && it.top() == Some(MARKER))
        && !repeats.iter().flat_map(|(_, requests)| *requests).any(moves_on)
        && in_loop
            .flat_map(|(_, requests)| requests)
            .all(|it| it.operation().is_some_and(|it| !it.is_write()))
}

pub(super) fn check(context: &mut Context<'_>) {
    let design = context.design;
    for (pattern, step, call) in design.calls().filter(|(.., call)| call.api.has_pages()) {
        let Some(fault) = fault_of(call, &design.table) else { continue };
        let has_sizes = step.items.is_some()
            || step.entities.iter().filter_map(|it| design.entity(it)).any(|it| it.count.is_some());
        let before = context.prover.tally().refuted;
        let is_found = has_sizes && judge(context, pattern, step, call, fault, true);
        // The user's own figures settle it, if they say how much the read covers.
        let is_measured = step.items.is_some() || step.operation == Operation::Scan;
        let is_refuted = is_measured && context.prover.tally().refuted > before;
        if !is_found && !is_refuted {
            judge(context, pattern, step, call, fault, false);
        }
    }
}

/// Tells whether there was a finding.
fn judge(
    context: &mut Context<'_>,
    pattern: &Pattern,
    step: &Step,
    call: &Call,
    fault: Fault,
    uses_declared_sizes: bool,
) -> bool {
    let extent = growth::of_query(context.design, &call.request, &context.design.entities_of(step));
    // A test among many other uses of the items is no search.
    let is_telling = |read: &Occurrence| match sign_of_wanting_all(read) {
        None | Some(Sign::ReadsEach) => false,
        Some(Sign::Searches) => {
            let read: FxHashSet<_> = read.attributes_read().into_iter().map(|it| it.0).collect();
            read.len() <= MAX_ATTRIBUTES_SEARCHED
        }
        Some(_) => true,
    };
    let is_idle = fault == Fault::FirstPage
        && extent == Extent::Parts
        && !call.occurrences.iter().any(is_telling);
    if is_idle && !uses_declared_sizes {
        return false;
    }
    let fixes = vec![Fix::Amend { request: step.id(), amendment: Amendment::Paginate }];
    let witness = Pages { read: step.id(), uses_declared_sizes };
    let Some(proved) = context.prover.prove(Candidate { design: context.design, witness, fixes })
    else {
        return false;
    };
    let (name, read, tally) = (&pattern.name, call.api.name(), proved.before);
    let store = words::store(&context.design.table, step.index_name());
    let (got, wanted) = (figure(tally.got as f64), counted(tally.wanted as f64, "item"));
    let page =
        format!("1 MB ({got} items, if they are of {})", words::bytes(STAND_IN_ITEM_BYTES as f64));
    let sign =
        call.occurrences.iter().filter_map(sign_of_wanting_all).find(|it| it.needs() <= extent);
    let (severity, message) = match fault {
        Fault::Stuck => (
            Severity::Warning,
            format!(
                "{name} asks for the first page of {store} again and again, so its loop never ends once there is a second page"
            ),
        ),
        _ if uses_declared_sizes => (
            Severity::Warning,
            format!(
                "{name} reads one page of {store}, and so gets {got} of {wanted}, with no error"
            ),
        ),
        _ if let Some(verb) = sign.map(Sign::verb) => (
            Severity::Warning,
            format!(
                "{name} {verb} one page of {store} as if it were all, and misses the rest with no error once its {read} covers more than {page}"
            ),
        ),
        _ => (
            Severity::Note,
            format!(
                "{name} reads one page of {store}, and misses the rest with no error once its {read} covers more than {page}"
            ),
        ),
    };
    let filter =
        if step.filter.is_empty() { "" } else { "; the 1 MB is counted before the filter" };
    let label = if fault == Fault::Stuck {
        "never given an ExclusiveStartKey"
    } else {
        "LastEvaluatedKey is never looked at"
    };
    let mut finding = Finding::new(proved.proof, severity, Basis::Code, message, Label::new(&step.span, label))
        .on_index(step.index.as_ref().map(|it| &it.value))
        .at_step(pattern, step)
        .on_any_table(!uses_declared_sizes)
        .about(name.as_str())
        .story(format!("with {wanted} to read, one page held {got}; following LastEvaluatedKey read all {}", figure(proved.after.got as f64)))
        .help(format!("pass each answer's LastEvaluatedKey as the next ExclusiveStartKey until there is none, or use the SDK's paginator{filter}"));
    if severity == Severity::Note && step.filter.is_empty() {
        finding = finding.help(format!(
            "if the first few items are all that is wanted, say so with a Limit; {}",
            advice::DECLARE_FIGURES
        ));
    }
    context.findings.push(finding);
    true
}
