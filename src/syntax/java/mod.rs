//! Java.

mod classes;
mod expressions;
mod names;
mod statements;

use std::cell::RefCell;
use std::sync::LazyLock;

use regex::{Captures, Regex};

pub(super) use self::names::{imports, names};
use super::control::Breaks;
use super::{Flaw, Nesting, Stmt, Type, concrete};

#[derive(Default)]
struct Lowering {
    nesting: Nesting,
    breaks: Breaks,
    /// The type of the result of the method being lowered.
    result: RefCell<Option<Type>>,
}

pub(super) fn lower(text: &str) -> (Vec<Stmt>, Option<Flaw>) {
    let lower = |text: &str| {
        concrete::lower(text, tree_sitter_java::LANGUAGE.into(), |root| {
            let lowering = Lowering::default();
            lowering.nesting.finish(lowering.file(root))
        })
    };
    match lower(text) {
        (_, Some(Flaw::Syntax)) if let Some(plainer) = with_plain_patterns(text) => lower(&plainer),
        lowered => lowered,
    }
}

/// The grammar has no `final` in a pattern, and no qualified name of a record. This leaves them out,
/// and keeps all else in its place. `None` if there are none.
fn with_plain_patterns(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"\b(case|instanceof)(\s+final\b)?(\s+[\w.]+)(\([\w\s.,<>?()]*\))?").ok()
    });
    let plainer = PATTERN.as_ref()?.replace_all(text, |found: &Captures<'_>| {
        let [keyword, modifier, name, parts] =
            [1, 2, 3, 4].map(|at| found.get(at).map_or("", |it| it.as_str()));
        let name = if parts.is_empty() { name.to_owned() } else { name.replace('.', "_") };
        [keyword, &modifier.replace("final", "     "), &name, &parts.replace("final ", "      ")]
            .concat()
    });
    (plainer != text).then(|| plainer.into_owned())
}
