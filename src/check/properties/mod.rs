//! Following a finding's advice must settle it and break nothing, and following it all must end.

mod designs;
mod files;
mod user;

use std::collections::BTreeSet;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use self::user::User;
use crate::config::Config;
use crate::load::{self, Context, Inputs, map_in_parallel, patterns};
use crate::model::Design;
use crate::rules::{self, Finding, Judges, RULES};
use crate::source::{Overlay, SourceFile};

const DESIGNS: usize = 60;
/// `DYNALINT_DESIGNS` gives another count.
const DESIGNS_TO_MEND: usize = 15;
/// No random design is invalid, measured, or has shards or twin keys. Only code can have the other faults.
const OUT_OF_REACH: [&str; 13] = [
    "expired-item-read",
    "missing-permission",
    "missing-stream-image",
    "wrong-key-range",
    "key-collision",
    "outdated-figure",
    "invalid-table",
    "unpaginated-read",
    "limit-before-filter",
    "lost-update",
    "stale-read",
    "dropped-batch-items",
    "unprojected-read",
];

fn design(template: &str, usage: &str) -> Result<Design, String> {
    let (files, inputs, syntax) = (Overlay::default(), Inputs::default(), Default::default());
    let deployments = load::deployments(
        &SourceFile::new("/t.yaml", template),
        &Context::new(&files, &inputs, &syntax),
    )
    .unwrap();
    let sections = patterns::read(&SourceFile::new("/a.dynalint.yaml", usage))
        .map_err(|problems| problems[0].message.clone())?;
    let mut bound = patterns::bind(&[&deployments[0].tables[0]], &[&sections[0]]);
    bound.problems.pop().map_or_else(|| Ok(bound.designs.remove(0)), |(_, it)| Err(it.message))
}

fn projects(count: usize) -> Vec<(String, String)> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| designs::project().new_tree(&mut runner).unwrap().current()).collect()
}

fn findings(design: &Design) -> Vec<Finding> {
    rules::check(design, &Config::default(), false, |_| true).findings
}

#[test]
fn following_the_advice_ends_clean_and_passes_the_hook_at_each_step() {
    let count = std::env::var("DYNALINT_DESIGNS").map_or(DESIGNS_TO_MEND, |it| it.parse().unwrap());
    let outcomes = map_in_parallel(&projects(count), |(template, usage)| {
        let mut user = User::new();
        let outcome = user.mend(design(template, usage).unwrap());
        if let Err(why) = &outcome {
            eprintln!("{why}, after\n  {}\n{template}\n{usage}\n", user.followed.join("\n  "));
        }
        outcome.map(|()| (user.followed.len(), user.commits))
    });
    let (fixes, commits) =
        outcomes.iter().flatten().fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    eprintln!("{count} designs, {fixes} fixes, {commits} commits");
    assert_eq!(outcomes.iter().filter(|it| it.is_err()).count(), 0);
    assert!(fixes > count);
}

#[test]
fn the_random_designs_have_every_fault_that_they_can() {
    let rules_of = |(template, usage): &(String, String)| {
        let found = findings(&design(template, usage).unwrap());
        found.iter().filter(|it| !it.is_guess()).map(|it| it.rule).collect::<Vec<_>>()
    };
    let fired: BTreeSet<_> =
        map_in_parallel(&projects(DESIGNS), rules_of).into_iter().flatten().collect();
    let expected = RULES.iter().filter(|it| {
        matches!(it.subject, Judges::Design | Judges::Calls) && !OUT_OF_REACH.contains(&it.id)
    });
    assert_eq!(fired, expected.map(|it| it.id).collect());
}

#[test]
fn writes_are_spread_before_a_wider_index_is_added() {
    let template = "
Resources:
  Main:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: id, AttributeType: S}
        - {AttributeName: phase, AttributeType: S}
        - {AttributeName: at, AttributeType: S}
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      GlobalSecondaryIndexes:
        - IndexName: ByPhase
          KeySchema: [{AttributeName: phase, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
";
    let usage = "
tables:
  Main:
    entities:
      Item:
        count: 1000000
        attributes:
          {id: id, at: timestamp, title: string, phase: {values: {open: 2%, done: 98%}}, body: {size: 6000}}
    patterns:
      add: {put: Item, rate: 300/s}
      list: {query: Item, index: ByPhase, by: {phase: open}, items: 50, returns: [title], rate: 1/day}
";
    let mut user = User::new();
    assert_eq!(user.mend(design(template, usage).unwrap()), Ok(()));
    assert!(user.followed[0].contains(", so first use"), "{:?}", user.followed);
}
