//! The formats that define tables and what runs beside them.

mod api;
mod api_shape;
mod autoscaling;
mod cloudformation;
pub mod in_code;
mod inline;
mod reader;
mod serverless;
pub mod terraform;
mod unchecked;
mod workbench;

use std::path::Path;
use std::sync::Arc;

use super::{Context, mentions};
use crate::model::{Definition, Deployment};
use crate::source::{Node, Problem, SourceFile, Stack, parse_documents};

const DEFINITION_EXTENSIONS: [&str; 5] = ["json", "yaml", "yml", "template", "tfstate"];

/// The first that finds anything in a document has it.
const FORMATS: [Format; 5] = [
    terraform::export::FORMAT,
    serverless::FORMAT,
    cloudformation::FORMAT,
    workbench::FORMAT,
    api::FORMAT,
];

/// A way of defining tables in a YAML or JSON document.
struct Format {
    /// A quick look at the text. A file that no format claims is never parsed.
    claim: fn(&str) -> Claim,
    read: fn(&Node, &Context<'_>) -> Result<Deployment, Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    No,
    /// Worth parsing, but not worth a complaint if it is broken.
    Maybe,
    Yes,
}

impl Claim {
    fn yes_if(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub fn may_define_tables(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| DEFINITION_EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// What a YAML or JSON file deploys.
pub fn deployments(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Deployment>, Problem> {
    let claims = FORMATS.map(|format| (format.claim)(file.text()));
    let strongest = claims.into_iter().max().unwrap_or(Claim::No);
    if strongest == Claim::No {
        return Ok(Vec::new());
    }
    let parsed = if terraform::export::is_export(file.text()) {
        file.mark_confidential();
        terraform::export::parse(file).map(|root| vec![root])
    } else {
        parse_documents(file)
    };
    let documents = match parsed {
        Err(problem) if strongest == Claim::Yes && !unchecked::report_templated(file, context) => {
            return Err(problem);
        }
        parsed => parsed.unwrap_or_default(),
    };
    let mut deployments = Vec::new();
    for document in &documents {
        unchecked::report_hidden_tables(document, context);
        for (format, _) in FORMATS.iter().zip(claims).filter(|(_, claim)| *claim != Claim::No) {
            let deployment = (format.read)(document, context)?;
            if !deployment.is_empty() {
                deployments.push(deployment);
                break;
            }
        }
    }
    Ok(deployments)
}

/// The deployment of a document that defines nothing but tables.
fn only_tables(root: &Node, tables: Vec<Definition>) -> Deployment {
    Deployment::new(Stack::File(root.span.path().into()), tables)
}

fn mentions_tables(text: &str) -> bool {
    ["Table", "TABLE", "ynamo", "_table"].iter().any(|it| mentions(text, it))
}
