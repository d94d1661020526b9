//! Python.

mod expressions;
mod statements;

use std::cell::RefCell;

use ruff_text_size::Ranged;

use crate::load::code::syntax::{Depth, Extent, Lowered};
use crate::source::Text;

#[derive(Default)]
struct Lowering {
    depth: Depth,
    /// The names that the function being lowered has declared `global` or `nonlocal`.
    outer_names: RefCell<Vec<Text>>,
}

fn extent(node: &impl Ranged) -> Extent {
    Extent { start: node.start().into(), end: node.end().into() }
}

pub(super) fn lower(text: &str) -> Lowered {
    let Ok(parsed) = ruff_python_parser::parse_module(text) else { return Lowered::default() };
    let lowering = Lowering::default();
    lowering.depth.finish(lowering.statements(&parsed.syntax().body))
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

pub(in crate::load::code) fn submodule(package: &str, name: &str) -> Text {
    smol_str::format_smolstr!("{package}{}{name}", if package.ends_with('.') { "" } else { "." })
}
