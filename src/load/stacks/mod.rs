//! The formats that define tables and what runs beside them.

mod amplify;
mod api;
mod api_shape;
mod architect;
mod autoscaling;
mod cloudformation;
pub mod in_code;
mod inline;
mod jinja;
mod reader;
mod serverless;
pub mod terraform;
mod typed_key;
mod unchecked;
mod workbench;

use std::path::Path;
use std::sync::Arc;

use super::{Context, mentions};
use crate::model::{Definition, Deployment};
use crate::source::{Node, Problem, SourceFile, Stack, parse_documents};

const DEFINITION_EXTENSIONS: [&str; 5] = ["json", "yaml", "yml", "template", "tfstate"];

/// The first that finds anything in a document has it.
const FORMATS: [Format; 6] = [
    terraform::export::FORMAT,
    serverless::FORMAT,
    cloudformation::FORMAT,
    workbench::FORMAT,
    api::FORMAT,
    architect::FORMAT,
];

const SYNTAXES: [Syntax; 3] = [
    Syntax { is_of: architect::is_manifest, read: architect::read_text },
    Syntax { is_of: amplify::is_schema, read: amplify::read_schema },
    Syntax { is_of: jinja::is_template, read: jinja::read },
];

/// A way of defining tables in a file that is neither YAML nor JSON, and is known by its name.
struct Syntax {
    is_of: fn(&Path) -> bool,
    read: fn(&Arc<SourceFile>, &Context<'_>) -> Result<Vec<Deployment>, Problem>,
}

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

pub fn has_own_syntax(path: &Path) -> bool {
    SYNTAXES.iter().any(|it| (it.is_of)(path))
}

/// What a file deploys.
pub fn deployments(
    file: &Arc<SourceFile>,
    context: &Context<'_>,
) -> Result<Vec<Deployment>, Problem> {
    if let Some(syntax) = SYNTAXES.iter().find(|it| (it.is_of)(file.path())) {
        let deployments = (syntax.read)(file, context)?;
        return Ok(deployments.into_iter().filter(|it| !it.is_empty()).collect());
    }
    let claims = claims_on(file.text());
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
    let is_jinja =
        || jinja::has_markup(file.text()) && cloudformation::declared_table(file.text()).is_some();
    let documents = match parsed {
        Err(_) if strongest == Claim::Yes && is_jinja() => return jinja::read(file, context),
        Err(problem) if strongest == Claim::Yes && !unchecked::report_templated(file, context) => {
            return Err(problem);
        }
        Err(problem) if architect::is_named_manifest(file.path()) => return Err(problem),
        parsed => parsed.unwrap_or_default(),
    };
    let mut deployments = Vec::new();
    for document in &documents {
        unchecked::report_hidden_tables(document, context);
        deployments.extend(read_document(document, claims, context)?);
    }
    Ok(deployments)
}

fn claims_on(text: &str) -> [Claim; FORMATS.len()] {
    FORMATS.map(|format| (format.claim)(text))
}

fn read_document(
    document: &Node,
    claims: [Claim; FORMATS.len()],
    context: &Context<'_>,
) -> Result<Option<Deployment>, Problem> {
    for (format, _) in FORMATS.iter().zip(claims).filter(|(_, claim)| *claim != Claim::No) {
        let deployment = (format.read)(document, context)?;
        if !deployment.is_empty() {
            return Ok(Some(deployment));
        }
    }
    Ok(None)
}

/// The deployment of a document that defines nothing but tables.
fn only_tables(root: &Node, tables: Vec<Definition>) -> Deployment {
    Deployment::new(Stack::File(root.span.path().into()), tables)
}

fn mentions_tables(text: &str) -> bool {
    ["Table", "TABLE", "ynamo", "_table"].iter().any(|it| mentions(text, it))
}
