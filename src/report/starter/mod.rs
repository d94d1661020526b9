//! An access-pattern file to start from, or to add to those that there are.

mod draft;
mod yaml;

use std::path::Path;

use rustc_hash::FxHashSet;

use self::yaml::Yaml;
pub(super) use self::yaml::quoted;
use crate::check::Subject;
use crate::source::display_path;

const HEADER: &str = "\
# How the tables are used. Every figure is optional: take the `#` from a line and put in your own.
# `dynalint check` and `dynalint cost` read this file, and `dynalint schema` describes every field.
version: 1
tables:
";

/// Whether no access-pattern file describes a table, or one of the calls on it.
pub fn is_lacking(subject: &Subject) -> bool {
    subject.sections.is_empty() || draft::from_code(&subject.design).is_some()
}

/// A file with what some tables lack, to be kept in `directory`.
pub fn text(subjects: &[&Subject], directory: &Path) -> String {
    let mut file = Yaml(HEADER.to_owned());
    let mut ids = FxHashSet::default();
    for subject in subjects {
        let table = &subject.design.table;
        // A map holds each name once, so a table of the same id starts another document.
        if !ids.insert(&table.id) {
            file.0.push_str("---\nversion: 1\ntables:\n");
            ids = FxHashSet::from_iter([&table.id]);
        }
        let source = display_path(table.stack.path(), directory);
        file.line(1, format!("{}:", quoted(&table.id)), "");
        // A path that is not UTF-8 cannot be written in YAML. The nearest table then wins.
        if !source.contains(char::REPLACEMENT_CHARACTER) {
            let source = quoted(if source.is_empty() { "." } else { &source });
            file.line(2, format!("source: {source}"), "");
        }
        if !subject.design.complete {
            file.line(2, "# complete: true", "once all of the table's patterns are here");
        }
        file.design(&draft::from_code(&subject.design).unwrap_or_else(|| draft::outline(subject)));
    }
    file.0
}
