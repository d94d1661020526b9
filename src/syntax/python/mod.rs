//! Python.

mod definitions;
mod expressions;
mod resolve;
mod statements;

use std::cell::{Cell, RefCell};

use ruff_text_size::Ranged;

pub(super) use self::resolve::resolve;
pub use self::resolve::submodule;
use super::{Extent, Flaw, Nesting, Stmt};
use crate::source::Text;

#[derive(Default)]
struct Lowering {
    nesting: Nesting,
    /// Whether the function being lowered is a generator.
    has_yield: Cell<bool>,
    /// The block that a `break` leaves, where that is more than the loop.
    break_label: RefCell<Option<Text>>,
    /// The names that the function being lowered has declared `global` or `nonlocal`.
    outer_names: RefCell<Vec<Text>>,
}

fn extent(node: &impl Ranged) -> Extent {
    Extent { start: node.start().into(), end: node.end().into() }
}

pub(super) fn lower(text: &str) -> (Vec<Stmt>, Option<Flaw>) {
    let Ok(parsed) = ruff_python_parser::parse_module(text) else {
        return (Vec::new(), Some(Flaw::Syntax));
    };
    let lowering = Lowering::default();
    lowering.nesting.finish(lowering.statements(&parsed.syntax().body))
}

/// In `from a import b`, `b` may be a module too.
pub(super) fn imports(text: &str) -> Vec<Text> {
    let mut modules = Vec::new();
    let mut covered = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), "import") {
        let after = &text[at + "import".len()..];
        if at < covered || !after.starts_with(|it: char| it.is_whitespace() || "(*".contains(it)) {
            continue;
        }
        let list = names_after_import(after);
        covered = at + list.len();
        let names = list.split(',').filter_map(|it| words(it).next());
        let before = text[..at].rsplit(['\n', '\r', ';', ':']).next().unwrap_or_default();
        match words(before).take(3).collect::<Vec<_>>()[..] {
            ["from", package] => {
                modules.extend(names.map(|name| submodule(package, name)).chain([package.into()]))
            }
            [] => modules.extend(names.map(Text::from)),
            _ => {}
        }
    }
    modules
}

/// Brackets, or a backslash, carry the list on to further lines.
fn names_after_import(text: &str) -> &str {
    let is_bracketed = text.trim_start().starts_with('(');
    let ends = |(at, letter): &(usize, char)| match letter {
        _ if is_bracketed => *letter == ')',
        '\n' | '\r' => !text[..*at].strip_suffix('\r').unwrap_or(&text[..*at]).ends_with('\\'),
        _ => *letter == ';',
    };
    &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)]
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "(\\".contains(it)).filter(|it| !it.is_empty())
}
