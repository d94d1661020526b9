//! The formats that define tables and what runs beside them.

mod api;
mod api_shape;
mod autoscaling;
mod cloudformation;
mod reader;
mod serverless;
pub mod terraform;
mod workbench;

use std::path::Path;
use std::sync::Arc;

use super::{Context, code, mentions};
use crate::model::Definition;
use crate::source::{Node, Problem, SourceFile, Text, parse_documents};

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

/// What a stack may say about code.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    #[default]
    Nothing,
    /// How code is run, and with which tables.
    Settings,
    /// Requests of its own, as in a resolver or a state machine.
    Requests,
}

/// A quick look at a template, a service or a file of Terraform source.
pub fn outlook(file: &SourceFile) -> Outlook {
    const WIRED_TYPES: [&str; 8] = [
        "::Serverless::",
        "::Lambda::",
        "::DynamoDB::",
        "::AppSync::",
        "::StepFunctions::",
        "::ApiGateway",
        "::CloudFormation::Stack",
        "::SSM::Parameter",
    ];
    const OWN_REQUESTS: [&str; 7] = [
        "AppSync::",
        "aws_appsync_",
        "appSync:",
        ":states:::",
        ":dynamodb:action/",
        "ZipFile",
        "InlineCode",
    ];
    let text = file.text();
    let mentions_any = |words: &[&str]| words.iter().any(|it| mentions(text, it));
    let is_stack = terraform::is_source(file.path())
        || (mentions(text, "AWS::") && mentions_any(&WIRED_TYPES))
        || serverless::is_service(text);
    if !is_stack || !mentions_any(&["Table", "TABLE", "ynamo", "_table"]) {
        Outlook::Nothing
    } else if mentions_any(&OWN_REQUESTS) {
        Outlook::Requests
    } else {
        Outlook::Settings
    }
}

/// The name of the JavaScript package that a file describes.
pub fn package_name(file: &SourceFile) -> Option<Text> {
    #[derive(serde::Deserialize)]
    struct Package {
        name: String,
    }
    let package =
        file.path().ends_with("package.json").then(|| serde_json::from_str::<Package>(file.text()));
    Some(package?.ok()?.name.into())
}

/// What a template or a service says about its code. One that is broken says nothing.
pub fn wiring(file: &Arc<SourceFile>, context: &Context<'_>) -> code::Wiring {
    let mut wiring = code::Wiring::default();
    for document in parse_documents(file).unwrap_or_default() {
        match document.get("service") {
            Some(_) => serverless::add_wiring(&document, context, &mut wiring),
            None => cloudformation::add_wiring(&document, context, &mut wiring),
        }
    }
    wiring
}
