//! Proofs in DynamoDB's own wire JSON, for any endpoint to replay.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::on_the_wire;
use crate::check::Report;
use crate::engine::wire;
use crate::proof::{Exchange, Interaction, Modelled, Proof};
use crate::report::{Location, View, write_json};

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    proofs: Vec<Replay<'a>>,
}

#[derive(Serialize)]
struct Replay<'a> {
    rule: &'a str,
    table: Option<&'a str>,
    index: Option<&'a str>,
    pattern: Option<&'a str>,
    location: Location,
    message: String,
    proof: &'a Proof,
    before: Steps<'a>,
    after: Steps<'a>,
}

/// Encoded one at a time, since each may hold an item of 400 KB.
struct Steps<'a>(&'a [Exchange]);

#[derive(Serialize)]
struct Step {
    operation: &'static str,
    request: Value,
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(flatten)]
    model: Option<Model>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Response(Value),
    Error(&'static str),
}

#[derive(Serialize)]
struct Model {
    modelled: bool,
    /// How many requests the step stands for, and how many of those went through.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeated: Option<Repeated>,
}

#[derive(Serialize)]
struct Repeated {
    sent: f64,
    accepted: f64,
}

pub fn write(report: &Report, view: View<'_>, out: &mut dyn Write) -> io::Result<()> {
    let proofs = report.findings.iter().filter_map(|finding| {
        let proof = finding.proof()?;
        let [before, after] = proof.transcripts().each_ref().map(|it| Steps(it));
        Some(Replay {
            rule: finding.rule,
            table: finding.table.as_deref(),
            index: finding.index.as_deref(),
            pattern: finding.pattern.as_deref(),
            location: view.location(&finding.primary.span),
            message: finding.headline(),
            proof,
            before,
            after,
        })
    });
    write_json(&Document { version: 1, proofs: proofs.collect() }, out)
}

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().filter_map(step))
    }
}

fn step(exchange: &Exchange) -> Option<Step> {
    let wire::RawRequest { operation, request } = on_the_wire(&exchange.interaction)?;
    let answer = match &exchange.interaction {
        Interaction::Create(_, result)
        | Interaction::Update(_, result)
        | Interaction::Delete(_, result) => {
            result.as_ref().map(|schema| wire::encode_table_response(operation, schema))
        }
        Interaction::Unreadable(_, error) => Err(error),
        Interaction::Data(request, result) => {
            result.as_ref().map(|response| wire::encode_response(request, response))
        }
    };
    let repeated = |modelled| match modelled {
        Modelled::Copies { sent, stored } => {
            Some(Repeated { sent: sent as f64, accepted: stored as f64 })
        }
        Modelled::Load { sent, admitted } => Some(Repeated { sent, accepted: admitted }),
        _ => None,
    };
    Some(Step {
        operation,
        request,
        outcome: answer
            .map_or_else(|error| Outcome::Error(error.kind.exception()), Outcome::Response),
        model: exchange.modelled.map(|it| Model { modelled: true, repeated: repeated(it) }),
    })
}
