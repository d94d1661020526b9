//! Access-pattern files.

mod bind;
mod entity;
mod fields;
mod lookup;
mod names;
mod pattern;
mod quantity;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use bind::bind;
pub use lookup::{Named, names_at};
pub use schema::SCHEMA;

use self::fields::Fields;
use crate::model::{Design, Entity, Pattern};
use crate::source::{
    Entry, Located, Node, Problem, SourceFile, Text, directory_of, normalize, parse_documents,
};

const SUFFIXES: [&str; 3] = [".dynalint.yaml", ".dynalint.yml", ".dynalint.json"];

/// What one access-pattern file says about one table.
#[derive(Debug)]
pub struct Section {
    pub table: Located<Text>,
    pub source: Option<Located<PathBuf>>,
    pub complete: bool,
    pub horizon_seconds: f64,
    pub entities: Vec<Arc<Entity>>,
    pub patterns: Vec<Arc<Pattern>>,
}

pub fn is_pattern_file(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}

/// The sections of a file or, if it has mistakes, all of those.
pub fn read(file: &Arc<SourceFile>) -> Result<Vec<Section>, Vec<Problem>> {
    let mut sections = Vec::new();
    let mut problems = Vec::new();
    for root in parse_documents(file).map_err(|problem| vec![problem])? {
        let mistakes = schema::validate(&root);
        if !mistakes.is_empty() {
            problems.extend(mistakes);
            continue;
        }
        let horizon = Fields::new(&root, &mut problems).figure("horizon", quantity::duration);
        let horizon = horizon.unwrap_or(Design::DEFAULT_HORIZON_SECONDS);
        sections
            .extend(root.entries_at("tables").iter().map(|it| section(it, horizon, &mut problems)));
    }
    if problems.is_empty() { Ok(sections) } else { Err(problems) }
}

fn section(entry: &Entry, horizon_seconds: f64, problems: &mut Vec<Problem>) -> Section {
    let node = &entry.value;
    let source = |source: &Node| {
        let path = directory_of(source.span.path()).join(source.as_str()?.replace('\\', "/"));
        Some(Located::new(normalize(&path), &source.span))
    };
    let entities =
        node.entries_at("entities").iter().map(|it| Arc::new(entity::read(it, problems))).collect();
    let patterns = node
        .entries_at("patterns")
        .iter()
        .map(|it| Arc::new(pattern::read(it, &entry.key.value, problems)));
    Section {
        table: entry.key.clone(),
        source: node.get("source").and_then(source),
        complete: node.get("complete").and_then(Node::as_bool).unwrap_or(false),
        horizon_seconds,
        entities,
        patterns: patterns.collect(),
    }
}
