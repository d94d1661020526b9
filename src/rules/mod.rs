//! One file for each rule. A rule proposes candidates and words the findings; the figures come from
//! the proofs.

mod across_tables;
mod advice;
mod finding;
mod follow_up;
mod growth;
mod measured;
mod migration;
mod misused_request;
mod names;
mod once;
mod one_off;
mod provenance;
mod savings;
mod sort_keys;
pub mod words;

pub use across_tables::across_tables;
pub use finding::{Basis, Edit, Finding, Label};

use crate::config::{Config, Severity};
use crate::model::Design;
use crate::proof::Prover;
use crate::source::Problem;

pub const UNCHECKED_TABLE: &str = "unchecked-table";
pub const UNUSED_SUPPRESSION: &str = "unused-suppression";

pub struct Rule {
    pub id: &'static str,
    /// The rule's page, in Markdown.
    pub page: &'static str,
    pub subject: Judges,
    check: fn(&mut Context<'_>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Judges {
    Design,
    /// A design, or calls whose table is not known.
    Calls,
    /// The difference from a table that is deployed.
    Change,
    /// The pipeline looks for these findings itself.
    File,
}

macro_rules! rules {
    ($($subject:ident $id:literal => $module:ident,)*) => {
        $(mod $module;)*
        pub const RULES: &[Rule] = &[
            $(Rule { id: $id, page: include_str!(concat!("../../rules/", $id, ".md")), subject: Judges::$subject, check: $module::check },)*
            Rule { id: UNCHECKED_TABLE, page: include_str!("../../rules/unchecked-table.md"), subject: Judges::File, check: |_| {} },
            Rule { id: UNUSED_SUPPRESSION, page: include_str!("../../rules/unused-suppression.md"), subject: Judges::File, check: |_| {} },
        ];
    };
}

// A rule that would drop an index comes before those that would only change it.
rules! {
    Design "fat-partition" => fat_partition,
    Design "gsi-read-then-write" => gsi_read_then_write,
    Design "mutable-primary-key" => mutable_primary_key,
    Design "lsi-collection-limit" => lsi_collection_limit,
    Design "excess-indexes" => excess_indexes,
    Design "invalid-table" => invalid_table,
    Calls "invalid-request" => invalid_request,
    Design "unserved-pattern" => unserved_pattern,
    Design "unprojected-read" => unprojected_read,
    Calls "unpaginated-read" => unpaginated_read,
    Calls "limit-before-filter" => limit_before_filter,
    Calls "lost-update" => lost_update,
    Calls "stale-read" => stale_read,
    Calls "dropped-batch-items" => dropped_batch_items,
    Design "oversized-item" => oversized_item,
    Design "wrong-sort-order" => wrong_sort_order,
    Design "wrong-key-range" => wrong_key_range,
    Design "key-collision" => key_collision,
    Design "broken-ttl" => broken_ttl,
    Design "expired-item-read" => expired_item_read,
    Calls "missing-permission" => missing_permission,
    Design "missing-stream-image" => missing_stream_image,
    Design "underprovisioned-index" => underprovisioned_index,
    Design "unused-index" => unused_index,
    Design "redundant-index" => redundant_index,
    Design "unprofitable-index" => unprofitable_index,
    Design "oversized-projection" => oversized_projection,
    Design "wasteful-filter" => wasteful_filter,
    Design "lsi-fetch" => lsi_fetch,
    Design "query-fan-out" => query_fan_out,
    Design "frequent-scan" => frequent_scan,
    Design "outdated-figure" => outdated_figure,
    Change "table-replacement" => table_replacement,
    Change "undeployable-change" => undeployable_change,
    Change "index-rebuild" => index_rebuild,
}

/// What a rule is given, and where it leaves its findings.
struct Context<'a> {
    design: &'a Design,
    config: &'a Config,
    prover: Prover<'a>,
    findings: Vec<Finding>,
}

impl Context<'_> {
    /// Whether an earlier rule has found that an index should go, which makes its other faults moot.
    fn has_condemned(&self, index: &str) -> bool {
        let condemns = |it: &Finding| it.drops_index && it.severity() > Severity::Note;
        self.findings.iter().any(|it| condemns(it) && it.index.as_deref() == Some(index))
    }

    /// Whether the rule that is running has a finding at a place. Its findings have no rule's id yet.
    fn has_reported(&self, span: &crate::source::Span) -> bool {
        self.findings.iter().any(|it| it.rule.is_empty() && it.primary.span == span.first_line())
    }

    /// What a rule makes of another design.
    fn would_find(&self, design: &Design, check: fn(&mut Context<'_>)) -> Vec<Finding> {
        let mut context = Context {
            design,
            config: self.config,
            prover: Prover::new(self.config, false),
            findings: Vec::new(),
        };
        check(&mut context);
        context.findings
    }
}

/// What the rules made of one design.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub refuted: usize,
    /// The rules with a candidate that could not be replayed.
    pub not_replayed: Vec<&'static str>,
    /// Why the rules could not be run, if they could not.
    pub problem: Option<Problem>,
}

impl Rule {
    pub fn named(id: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id == id)
    }

    pub fn ids() -> Vec<&'static str> {
        RULES.iter().map(|rule| rule.id).collect()
    }

    /// The first paragraph of the rule's page.
    pub fn summary(&self) -> String {
        let paragraph = self.page.lines().skip(2).take_while(|line| !line.is_empty());
        paragraph.collect::<Vec<_>>().join(" ")
    }
}

/// Runs those of the rules for which `enabled` holds. With `records`, proofs keep their requests.
pub fn check(
    design: &Design,
    config: &Config,
    records: bool,
    enabled: impl Fn(&Rule) -> bool,
) -> Verdict {
    let mut verdict = run(design, config, records, &enabled);
    if let Some((measurement, unmeasured)) = design.measured.as_ref().zip(design.unmeasured()) {
        let otherwise = run(&unmeasured, config, false, &enabled).findings;
        verdict.findings = measured::mark(verdict.findings, &otherwise, measurement);
    }
    follow_up::complete(&mut verdict.findings, design, |it| {
        run(it, config, false, &enabled).findings
    });
    verdict
}

fn run(
    design: &Design,
    config: &Config,
    records: bool,
    enabled: &dyn Fn(&Rule) -> bool,
) -> Verdict {
    let mut context =
        Context { design, config, prover: Prover::new(config, records), findings: Vec::new() };
    // An item that is refused takes no part in a replay, and would hide its other faults.
    let oversized = context.would_find(design, oversized_item::check_entities);
    let storable = oversized.iter().try_fold(design.clone(), |it, finding| finding.mend(&it));
    let applies = |rule: &&Rule| match rule.subject {
        Judges::Design => design.change.is_none() && !design.table.is_stand_in,
        Judges::Calls => design.change.is_none(),
        Judges::Change => design.change.is_some(),
        Judges::File => false,
    };
    let mut not_replayed = Vec::new();
    for rule in RULES.iter().filter(applies).filter(|rule| enabled(rule)) {
        let (first, earlier) = (context.findings.len(), context.prover.tally().not_replayed);
        context.design =
            storable.as_ref().filter(|_| rule.id != "oversized-item").unwrap_or(design);
        (rule.check)(&mut context);
        not_replayed.extend((context.prover.tally().not_replayed > earlier).then_some(rule.id));
        for finding in &mut context.findings[first..] {
            finding.rule = rule.id;
            finding.withdraw_failed_fix();
            if !design.table.is_stand_in {
                finding.table = Some(design.table.id.clone());
                finding.stack = Some(design.table.stack.clone());
            }
        }
    }
    provenance::mark(&mut context.findings, design);
    once::merge(&mut context.findings, design);
    let refuted = context.prover.tally().refuted;
    Verdict { refuted, not_replayed, findings: context.findings, problem: None }
}
