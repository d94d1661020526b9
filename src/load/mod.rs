//! One module for each input format, all producing the model.

mod api;
mod api_shape;
mod autoscaling;
mod cloudformation;
mod context;
pub mod patterns;
mod reader;
mod serverless;
pub mod terraform;
mod workbench;

use std::path::Path;
use std::sync::Arc;

pub use context::{Context, Inputs};

use crate::model::Definition;
use crate::source::{Node, Problem, SourceFile, parse_documents};

const DEFINITION_EXTENSIONS: [&str; 5] = ["json", "yaml", "yml", "template", "tfstate"];

/// The first that finds tables in a document has it.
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
    read: fn(&Node, &Context<'_>) -> Result<Vec<Definition>, Problem>,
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

/// The tables that a YAML or JSON file defines.
pub fn definitions(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Definition>, Problem> {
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
    let documents = if strongest == Claim::Yes { parsed? } else { parsed.unwrap_or_default() };
    let mut definitions = Vec::new();
    for document in &documents {
        let before = definitions.len();
        for (format, _) in FORMATS.iter().zip(claims).filter(|(_, claim)| *claim != Claim::No) {
            if definitions.len() == before {
                definitions.extend((format.read)(document, context)?);
            }
        }
    }
    Ok(definitions)
}

fn mentions(text: &str, word: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some()
}
