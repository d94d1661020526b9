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
    for at in memchr::memmem::find_iter(text.as_bytes(), "import ") {
        if at < covered {
            continue;
        }
        let (before, after) = (
            text[..at].rsplit('\n').next().unwrap_or_default().trim(),
            text[at + "import ".len()..].trim_start_matches(' '),
        );
        let list =
            after.split(if after.starts_with('(') { ')' } else { '\n' }).next().unwrap_or_default();
        covered = at + list.len();
        let names =
            list.trim_start_matches('(').split(',').filter_map(|it| it.split_whitespace().next());
        match before.strip_prefix("from ").map(str::trim) {
            Some(package) => {
                modules.extend(names.map(|name| submodule(package, name)).chain([package.into()]))
            }
            None if before.is_empty() => modules.extend(names.map(Text::from)),
            None => {}
        }
    }
    modules
}

pub(in crate::load::code) fn submodule(package: &str, name: &str) -> Text {
    smol_str::format_smolstr!("{package}{}{name}", if package.ends_with('.') { "" } else { "." })
}
