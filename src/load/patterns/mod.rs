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
use crate::model::{Design, Entity, Measurement, Pattern};
use crate::source::{
    Entry, Located, Node, Problem, SourceFile, Text, directory_of, normalize, parse_documents,
};

const SUFFIXES: [&str; 3] = [".dynalint.yaml", ".dynalint.yml", ".dynalint.json"];
/// A larger file is not parsed only to see whether it holds access patterns.
pub const MAX_SNIFFED_BYTES: usize = 4 << 20;

/// What one access-pattern file says about one table.
#[derive(Debug)]
pub struct Section {
    pub table: Located<Text>,
    pub source: Option<Located<PathBuf>>,
    pub complete: bool,
    pub horizon_seconds: f64,
    pub entities: Vec<Arc<Entity>>,
    pub patterns: Vec<Arc<Pattern>>,
    /// If set, the file is a measured one, and says nothing else.
    pub measured: Option<Arc<Measurement>>,
}

/// Whether a name or a directory suggests access patterns, as `dynalint.yaml` does. It takes the
/// content to be sure, since a CI workflow or a saved report may be called that too.
pub fn may_be_pattern_file(path: &Path) -> bool {
    let mentions_tool = |name: &std::ffi::OsStr| {
        name.as_encoded_bytes().windows(8).any(|it| it.eq_ignore_ascii_case(b"dynalint"))
    };
    let in_own_directory =
        ["dynalint", ".dynalint"].iter().any(|it| directory_of(path).ends_with(it));
    super::may_define_tables(path)
        && (path.file_name().is_some_and(mentions_tool) || in_own_directory)
}

/// Whether a file is meant as access patterns, by its name or by its content, mistakes or not.
pub fn holds_patterns(file: &Arc<SourceFile>) -> bool {
    let text = file.text();
    let has_fields =
        || ["entities", "patterns", "complete"].iter().any(|it| super::mentions(text, it));
    let has_tables = || match parse_documents(file) {
        Ok(roots) => roots.iter().any(|it| !it.entries_at("tables").is_empty()),
        Err(_) => text.lines().any(|line| {
            line.starts_with("tables:") || line.trim_start().starts_with("\"tables\": {")
        }),
    };
    is_pattern_file(file.path())
        || (text.len() <= MAX_SNIFFED_BYTES
            && super::mentions(text, "tables")
            && has_fields()
            && has_tables())
}

/// Whether the name alone settles it.
pub fn is_pattern_file(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix.as_bytes()))
}

/// The sections of a file or, if it has mistakes, all of those.
pub fn read(file: &Arc<SourceFile>) -> Result<Vec<Section>, Vec<Problem>> {
    let mut sections = Vec::new();
    let mut problems = Vec::new();
    for root in parse_documents(file).map_err(|problem| vec![problem])? {
        if super::data::file::is_measured_file(file.path()) && root.get("tables").is_none() {
            sections.push(measured_section(&root).map_err(|problem| vec![problem])?);
            continue;
        }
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
    if super::data::file::is_measured_file(file.path()) && file.text().trim().is_empty() {
        let problem = Problem::in_file("this measured file is empty", file.path());
        problems.push(problem.with_help(super::data::file::MEASURE_AGAIN));
    }
    if problems.is_empty() { Ok(sections) } else { Err(problems) }
}

fn source_of(node: &Node) -> Option<Located<PathBuf>> {
    let source = node.get("source")?;
    let path = directory_of(source.span.path()).join(source.as_str()?.replace('\\', "/"));
    Some(Located::new(normalize(&path), &source.span))
}

fn measured_section(root: &Node) -> Result<Section, Problem> {
    let (table, measurement) = super::data::file::read(root)?;
    Ok(Section {
        table,
        source: source_of(root),
        complete: false,
        horizon_seconds: Design::DEFAULT_HORIZON_SECONDS,
        entities: Vec::new(),
        patterns: Vec::new(),
        measured: Some(Arc::new(measurement)),
    })
}

fn section(entry: &Entry, horizon_seconds: f64, problems: &mut Vec<Problem>) -> Section {
    let node = &entry.value;
    let shared = entity::attributes(node, &[], problems);
    let entities = node.entries_at("entities").iter();
    let entities = entities.map(|it| Arc::new(entity::read(it, &shared, problems))).collect();
    let patterns = node
        .entries_at("patterns")
        .iter()
        .map(|it| Arc::new(pattern::read(it, &entry.key.value, problems)));
    Section {
        table: entry.key.clone(),
        source: source_of(node),
        complete: node.get("complete").and_then(Node::as_bool).unwrap_or(false),
        horizon_seconds,
        entities,
        patterns: patterns.collect(),
        measured: None,
    }
}
