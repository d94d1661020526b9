//! The proofs of the example projects, as `dynalint prove` prints them.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::case::Case;
use crate::endpoint::Endpoint;
use crate::known;
use crate::outcome::canonical;

/// The requests of one side of a proof: before its fix, or after.
pub struct Witness {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
pub struct Step {
    pub operation: String,
    pub request: Json,
    #[serde(default)]
    pub response: Json,
    pub error: Option<String>,
    #[serde(default)]
    pub modelled: bool,
}

#[derive(Deserialize)]
struct Output {
    proofs: Vec<Proof>,
}

#[derive(Deserialize)]
struct Proof {
    rule: String,
    before: Vec<Step>,
    after: Vec<Step>,
}

/// Builds the command if need be, and runs it on each `fixtures/*/faulty`.
pub fn of_fixtures() -> Result<Vec<Witness>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let projects = root.join("fixtures").read_dir()?.map(|entry| Ok(entry?.file_name()));
    let mut projects = projects.collect::<Result<Vec<_>>>()?;
    projects.sort();
    let mut witnesses = Vec::new();
    for project in projects {
        let faulty = Path::new("fixtures").join(&project).join("faulty");
        if !root.join(&faulty).is_dir() {
            continue;
        }
        let output = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--locked", "--", "prove", "--format", "json"])
            .arg(&faulty)
            .current_dir(&root)
            .output()?;
        let Output { proofs } = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        ensure!(!proofs.is_empty(), "{} has no proof", faulty.display());
        for Proof { rule, before, after } in proofs {
            let name = |side| format!("{} {rule} {side}", project.display());
            witnesses.push(Witness { name: name("before"), steps: before });
            witnesses.push(Witness { name: name("after"), steps: after });
        }
    }
    Ok(witnesses)
}

impl Witness {
    /// Sends every step, and gives the number that were compared: those that are not modelled.
    pub fn replay(&self, endpoint: &mut dyn Endpoint) -> Result<usize> {
        let mut tables = HashMap::new();
        for Step { operation, request, response, error, modelled } in &self.steps {
            if operation == "CreateTable" {
                tables.insert(&request["TableName"], request);
            }
            // A proof records no more of an error than its name.
            let reply =
                endpoint.call(operation, request).map_err(|body| json!({"__type": body["__type"]}));
            let recorded =
                error.as_ref().map_or(Ok(response.clone()), |name| Err(json!({"__type": name})));
            let table = tables.get(&request["TableName"]).copied().unwrap_or(&Json::Null);
            let [ours, theirs] = [recorded, reply].map(|it| vec![canonical(operation, &it)]);
            let mut case = Case { operation, request, table, ours, theirs };
            if !modelled && known::reconcile(&mut case).is_none() {
                bail!("{}: {case}", self.name);
            }
        }
        Ok(self.steps.iter().filter(|step| !step.modelled).count())
    }
}
