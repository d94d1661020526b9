//! The engine and dynoxide give the same answers, apart from the known differences.

use dynalint::engine;
use dynalint_oracle::differential;
use dynalint_oracle::endpoint::Endpoint;
use dynalint_oracle::proofs::{self, Step, Witness};
use serde_json::json;

#[test]
fn on_random_requests() {
    let tally = differential::run(0, 30_000).unwrap();
    assert!(tally.disagreements.is_empty(), "{tally}");
    let served =
        tally.outcomes.iter().filter(|((_, outcome), _)| outcome == differential::SUCCEEDED);
    assert_eq!(served.clone().count(), 13, "an operation never succeeded: {tally}");
    assert!(served.map(|(_, count)| count).sum::<usize>() > tally.requests / 2, "{tally}");
}

#[test]
fn on_every_proof_of_the_fixtures() {
    let witnesses = proofs::of_fixtures().unwrap();
    assert!(!witnesses.is_empty());
    for witness in witnesses {
        let compared = witness.replay(&mut dynoxide::Database::memory().unwrap()).unwrap();
        assert!(compared > 0, "{}", witness.name);
        witness.replay(&mut engine::Database::default()).unwrap();
    }
}

#[test]
fn but_not_on_a_forged_proof() {
    let mut dynoxide = dynoxide::Database::memory().unwrap();
    let table = json!({
        "TableName": "table",
        "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    });
    dynoxide.call("CreateTable", &table).unwrap();
    let mut claim = |units: f64, modelled| {
        let step = Step {
            operation: "PutItem".into(),
            request: json!({"TableName": "table", "Item": {"pk": {"S": "a"}}, "ReturnConsumedCapacity": "TOTAL"}),
            response: json!({"ConsumedCapacity": {"TableName": "table", "CapacityUnits": units}}),
            error: None,
            modelled,
        };
        Witness { name: "forged".into(), steps: vec![step] }.replay(&mut dynoxide).ok()
    };
    assert_eq!([claim(1.0, false), claim(2.0, false), claim(2.0, true)], [Some(1), None, Some(0)]);
}
