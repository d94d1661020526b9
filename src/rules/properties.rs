//! Following a finding's advice must settle it, and advice about money must break nothing.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{Finding, Judges, RULES, check};
use crate::config::{Config, Severity};
use crate::load::{self, Context, Inputs, patterns};
use crate::model::Design;
use crate::source::{Overlay, SourceFile};

const DESIGNS: usize = 120;
const MONEY_RULES: [&str; 8] = [
    "oversized-projection",
    "unused-index",
    "redundant-index",
    "unprofitable-index",
    "wasteful-filter",
    "lsi-fetch",
    "query-fan-out",
    "frequent-scan",
];
/// No random table is invalid, and only code can have the faults of the others.
const OUT_OF_REACH: [&str; 4] =
    ["invalid-table", "unpaginated-read", "dropped-batch-items", "unprojected-read"];
/// Each with whether it is local, and its key.
const INDEXES: [(&str, bool, &[&str]); 8] = [
    ("ByKind", true, &["owner", "kind"]),
    ("ByPhase", false, &["phase", "at"]),
    ("ByDay", false, &["day", "at"]),
    ("Recent", false, &["all", "at"]),
    ("ByRank", false, &["owner", "rank"]),
    ("ByOwnerKind", false, &["owner", "kind"]),
    ("ByMail", false, &["mail"]),
    ("ByMailToo", false, &["mail"]),
];
const PATTERNS: [&str; 24] = [
    "put: Item",
    "put: Item, set: {phase: open}",
    "put: Item, replaces: 50%",
    "update: Item, set: {phase: done}",
    "update: Item, set: [title]",
    "update: Item, set: [points]",
    "update: Item, set: [id]",
    "delete: Item",
    "get: Item",
    "query: Item, items: 20",
    "query: Item, items: 400, filter: {phase: open}",
    "query: Item, items: 400, filter: {title: {keeps: 3%}}, returns: [id]",
    "query: Item, by: [mail]",
    "query: Item, order_by: at, items: 10",
    "scan: Item, filter: {phase: open}",
    "scan: Item, by: [kind], returns: [title]",
    "query: Item, index: ByKind, by: [owner, kind], items: 2, returns: [points]",
    "query: Item, index: ByPhase, by: {phase: open}, items: 50, returns: [id, title]",
    "query: Item, index: ByDay, order_by: at, requests: 7, across: [day], items: 7",
    "query: Item, index: Recent, items: 20, returns: [id]",
    "query: Item, index: ByRank, order_by: points, items: 10",
    "query: Item, index: ByOwnerKind, by: [owner, kind], items: 5, returns: [id]",
    "query: Item, index: ByMail, items: 1, consistent: true",
    "steps: [{query: Item, index: ByMail, items: 1}, {update: Item, set: [title]}]",
];

fn key(names: &[&str]) -> Value {
    names
        .iter()
        .zip(["HASH", "RANGE"])
        .map(|(name, role)| json!({ "AttributeName": name, "KeyType": role }))
        .collect()
}

/// A template, and an access-pattern file for it.
fn project() -> impl Strategy<Value = (String, String)> {
    let projections = vec![
        json!({ "ProjectionType": "ALL" }),
        json!({ "ProjectionType": "KEYS_ONLY" }),
        json!({ "ProjectionType": "INCLUDE", "NonKeyAttributes": ["title"] }),
    ];
    let indexes = (
        subsequence(INDEXES.to_vec(), 0..=6),
        prop::collection::vec(select(projections), 6),
        prop::bool::weighted(0.1),
    );
    let rates =
        prop::collection::vec(select(vec!["1/day", "1/min", "2/s", "40/s", "300/s", "2500/s"]), 12);
    let figures = (
        select(vec!["1k", "1M", "200M"]),
        select(vec![10, 5000, 1_000_000]),
        select(vec![50, 50, 900, 900, 6000, 6000, 420_000]),
        prop::bool::weighted(0.8),
    );
    (indexes, subsequence(PATTERNS.to_vec(), 3..=12), rates, figures).prop_map(|((indexes, projections, is_capped), steps, rates, (count, owners, size, complete))| {
        let of_kind = |local: bool| {
            let index = |((name, _, names), projection): (&(&str, bool, &[&str]), &Value)| {
                let mut index = json!({ "IndexName": name, "KeySchema": key(names), "Projection": projection });
                if is_capped && !local {
                    index["OnDemandThroughput"] = json!({ "MaxWriteRequestUnits": 100 });
                }
                index
            };
            Some(indexes.iter().zip(&projections).filter(|(it, _)| it.1 == local).map(index).collect::<Vec<_>>()).filter(|it| !it.is_empty())
        };
        let used: BTreeSet<_> = indexes.iter().flat_map(|it| it.2).chain(&["owner", "id"]).collect();
        let table = json!({
            "BillingMode": "PAY_PER_REQUEST",
            "AttributeDefinitions": used.iter().map(|it| json!({ "AttributeName": it, "AttributeType": "S" })).collect::<Vec<_>>(),
            "KeySchema": key(&["owner", "id"]),
            "GlobalSecondaryIndexes": of_kind(false),
            "LocalSecondaryIndexes": of_kind(true),
        });
        let has_index = |step: &&&str| !step.contains("index:") || indexes.iter().any(|it| step.contains(&format!("index: {},", it.0)));
        let patterns: Vec<_> = steps.iter().filter(has_index).zip(rates).enumerate().map(|(at, (step, rate))| format!("p{at}: {{{step}, rate: {rate}}}")).collect();
        let usage = format!(
            "tables: {{Main: {{complete: {complete}, patterns: {{{}}}, entities: {{Item: {{
               count: {count},
               keys: {{all: ALL, rank: 'P#{{points}}'}},
               attributes: {{
                 owner: {{type: id, distinct: {owners}}}, id: id, mail: id, at: timestamp, day: date, points: number, title: string,
                 kind: {{values: [a, b, c, d]}}, phase: {{values: {{open: 2%, done: 98%}}}}, body: {{size: {size}}}
               }}}}}}}}}}",
            patterns.join(", ")
        );
        (json!({ "Resources": { "Main": { "Type": "AWS::DynamoDB::Table", "Properties": table } } }).to_string(), usage)
    })
}

fn design(template: &str, usage: &str) -> Design {
    let (files, inputs, syntax) = (Overlay::default(), Inputs::default(), Default::default());
    let deployments = load::deployments(
        &SourceFile::new("/t.json", template),
        &Context::new(&files, &inputs, &syntax),
    )
    .unwrap();
    let sections = patterns::read(&SourceFile::new("/a.dynalint.yaml", usage)).unwrap();
    let mut bound = patterns::bind(&[&deployments[0].tables[0]], &[&sections[0]]);
    assert_eq!(bound.problems, []);
    bound.designs.remove(0)
}

/// A faulty pattern may have moved to another index, and an index may go for another reason.
fn is_same_fault(old: &Finding, new: &Finding) -> bool {
    old.identity() == new.identity()
        || (old.rule == new.rule && old.pattern.is_some() && old.pattern == new.pattern)
        || (old.drops_index && new.drops_index && old.index == new.index)
}

#[test]
fn a_fix_removes_its_finding_and_a_saving_adds_no_fault() {
    let (config, mut runner) = (Config::default(), TestRunner::deterministic());
    let findings = |design: &Design| check(design, &config, false, |_| true).findings;
    let fails = |finding: &&Finding| finding.severity() > Severity::Note;
    let (mut fired, mut failures) = (BTreeSet::new(), Vec::new());
    for _ in 0..DESIGNS {
        let (template, usage) = project().new_tree(&mut runner).unwrap().current();
        let design = design(&template, &usage);
        let before = findings(&design);
        let throttles = before
            .iter()
            .filter(fails)
            .any(|it| ["fat-partition", "lsi-collection-limit"].contains(&it.rule));
        for finding in before.iter().filter(|it| !it.is_guess()) {
            fired.insert(finding.rule);
            let (fix, parameter) = &finding.proof().unwrap().fix;
            let after = findings(&fix.apply(&design, *parameter).unwrap());
            let stays = after.iter().filter(|it| {
                it.identity() == finding.identity()
                    && !it.is_guess()
                    && it.severity() >= finding.severity()
            });
            let is_new = |it: &&Finding| {
                let is_old = before.iter().filter(fails).any(|old| is_same_fault(old, it));
                // Relief from throttling lets another saving through, which is no harm done.
                let is_unblocked = throttles && MONEY_RULES.contains(&it.rule);
                MONEY_RULES.contains(&finding.rule) && !is_old && !is_unblocked
            };
            for wrong in stays.chain(after.iter().filter(fails).filter(is_new)) {
                failures.push(format!(
                    "{} -> {}\n  {}\n  {}\n  {}\n{template}\n{usage}",
                    finding.rule, wrong.rule, finding.message, finding.help[0], wrong.message
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    let expected =
        RULES.iter().filter(|it| it.subject == Judges::Design && !OUT_OF_REACH.contains(&it.id));
    assert_eq!(fired, expected.map(|it| it.id).collect());
}
