//! One module for each input format, all producing the model.

mod api_shape;
mod autoscaling;
mod cloudformation;
pub mod patterns;
mod reader;
mod terraform;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::Definition;
use crate::source::{Files, Node, Problem, SourceFile, parse_documents};

const DEFINITION_EXTENSIONS: [&str; 5] = ["json", "yaml", "yml", "template", "tfstate"];

const FORMATS: [Format; 2] = [terraform::export::FORMAT, cloudformation::FORMAT];

/// A way of defining tables in a YAML or JSON document.
struct Format {
    /// A quick look at the text. A file that no format claims is never parsed, so it may be broken.
    mentions_table: fn(&str) -> bool,
    read: fn(&Node, &Context<'_>) -> Result<Vec<Definition>, Problem>,
}

/// The values that a deployment would be given.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub parameters: BTreeMap<String, String>,
    pub variable_files: Vec<PathBuf>,
}

pub struct Context<'a> {
    pub files: &'a dyn Files,
    pub inputs: &'a Inputs,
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
    let Some(format) = FORMATS.iter().find(|format| (format.mentions_table)(file.text())) else {
        return Ok(Vec::new());
    };
    let documents = if terraform::export::is_export(file.text()) {
        file.mark_confidential();
        vec![terraform::export::parse(file)?]
    } else {
        parse_documents(file)?
    };
    let mut definitions = Vec::new();
    for document in &documents {
        definitions.extend((format.read)(document, context)?);
    }
    Ok(definitions)
}
