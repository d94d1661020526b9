//! Files, spans, and one spanned tree for YAML and JSON.

mod file;
mod files;
mod json;
mod nearest;
mod parallel;
mod partial;
mod paths;
mod problem;
mod reference;
mod removal;
mod span;
mod stack;
mod tree;
mod yaml;

pub use file::{Position, SourceFile};
pub use files::{Files, Overlay, read_limited};
pub use json::{parse_json, parse_json_keeping};
pub use nearest::{did_you_mean, nearest};
pub use parallel::{map_in_parallel, start_threads};
pub use partial::{Partial, Piece};
pub use paths::{
    boundary_of, directory_of, display_path, distance, is_inside, leads_out, normalize,
    repository_root,
};
pub use problem::Problem;
pub use reference::{Reference, TableAttribute};
pub use span::{Located, Span};
pub use stack::Stack;
pub use tree::{Entry, Kind, MAX_NESTING, Map, Node, Unresolved};
pub use yaml::parse_yaml;

/// A string that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// The documents of a YAML or JSON file. CloudFormation tells the two apart by content, so a
/// `.json` or `.template` file may hold either.
pub fn parse_documents(file: &std::sync::Arc<SourceFile>) -> Result<Vec<Node>, Problem> {
    let named_yaml = file.path().extension().is_some_and(|it| it == "yaml" || it == "yml");
    if !named_yaml && file.text().trim_start().starts_with(['{', '[']) {
        parse_json(file).map(|root| vec![root])
    } else {
        parse_yaml(file)
    }
}

pub fn mentions(text: &str, word: &str) -> bool {
    /// To set up the faster search takes as long as the other takes for this many bytes.
    const SHORT_BYTES: usize = 4096;
    if text.len() < SHORT_BYTES {
        text.contains(word)
    } else {
        memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some()
    }
}

/// A name, with a number after it if it is taken.
pub fn unused_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|n| format!("{wanted}{n}"));
    std::iter::once(wanted.to_owned()).chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
}
