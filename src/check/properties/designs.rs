//! Random tables, each with an access-pattern file.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

/// Each with whether it is local, and its key.
const INDEXES: [(&str, bool, &[&str]); 9] = [
    ("ByKind", true, &["owner", "kind"]),
    ("ByPhase", false, &["phase", "at"]),
    ("ByDay", false, &["day", "at"]),
    ("Recent", false, &["all", "at"]),
    ("ByRank", false, &["owner", "rank"]),
    ("ByOwnerKind", false, &["owner", "kind"]),
    ("ByState", false, &["state", "at"]),
    ("ByMail", false, &["mail"]),
    ("ByMailToo", false, &["mail"]),
];
const PATTERNS: [&str; 34] = [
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
    "query: Item, items: 400, filter: {at: {keeps: 2%}}",
    "query: Item, items: 400, filter: {kind: {keeps: 25%}, points: {keeps: 10%}}",
    "query: Item, items: 400, filter: {kind: {keeps: 25%}, points: {keeps: 10%}, day: {keeps: 5%}}",
    "scan: Item, filter: {mail: {keeps: 0.0001%}}",
    "scan: Item, filter: {at: {keeps: 0.1%}}, returns: [id]",
    "query: Item, index: ByKind, items: 30, returns: [title, points]",
    "put: Note",
    "query: Note, index: ByMail, items: 5",
    "query: Item, index: ByMail, items: 3, returns: [title]",
    "query: Item, index: ByState, by: {owner: x, phase: open}, items: 10",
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
pub fn project() -> impl Strategy<Value = (String, String)> {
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
        select(vec![1000, 1_000_000, 200_000_000, 2_000_000_000_u64]),
        select(vec![
            (10, ""),
            (5000, ""),
            (1_000_000, ""),
            (5000, "hottest: 5%, largest: 5%"),
            (1_000_000, "hottest: 1%, largest: 1%"),
        ]),
        select(vec![50, 50, 900, 900, 6000, 6000, 420_000]),
        prop::bool::weighted(0.8),
        select(vec!["", "", "retention: 30 days,"]),
    );
    (indexes, subsequence(PATTERNS.to_vec(), 3..=12), rates, figures).prop_map(|((indexes, projections, is_capped), steps, rates, (count, (owners, skew), size, complete, retention))| {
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
        // A read cannot go through more items than an owner has.
        let is_possible = |step: &&&str| !step.contains("items: 400,") || count / owners >= 400;
        let patterns: Vec<_> = steps.iter().filter(has_index).filter(is_possible).zip(rates).enumerate().map(|(at, (step, rate))| format!("p{at}: {{{step}, rate: {rate}}}")).collect();
        let usage = format!(
            "tables: {{Main: {{complete: {complete}, patterns: {{{}}}, attributes: {{owner: {{type: id, distinct: {owners}, {skew}}}}}, entities: {{
               Item: {{
                 count: {count}, {retention}
                 keys: {{all: ALL, rank: 'P#{{points}}', state: '{{owner}}#{{phase}}'}},
                 attributes: {{
                   id: id, mail: id, at: timestamp, day: date, points: number, title: string,
                   kind: {{values: [a, b, c, d]}}, phase: {{values: {{open: 2%, done: 98%}}}}, body: {{size: {size}}}
                 }}
               }},
               Note: {{
                 count: 1k,
                 keys: {{id: 'NOTE#{{noteId}}', mail: 'TAG#{{tag}}'}},
                 attributes: {{owner: null, noteId: id, tag: id, text: {{size: 2000}}}}
               }}}}}}}}",
            patterns.join(", ")
        );
        (json!({ "Resources": { "Main": { "Type": "AWS::DynamoDB::Table", "Properties": table } } }).to_string(), usage)
    })
}
