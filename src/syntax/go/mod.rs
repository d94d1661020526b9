//! Go.

mod declarations;
mod expressions;
mod names;
mod statements;

use std::cell::{Cell, RefCell};

pub(super) use self::names::{import_path, imports, is_manifest, module_roots, names};
use super::control::Breaks;
use super::{Flaw, Nesting, Stmt, Type, concrete};
use crate::source::Text;

#[derive(Default)]
struct Lowering {
    nesting: Nesting,
    breaks: Breaks,
    /// The position of the constant being lowered in its group.
    iota: Cell<usize>,
    /// The results of the function being lowered, each with its name if it has one.
    results: RefCell<Vec<(Option<Text>, Option<Type>)>>,
}

pub(super) fn lower(text: &str) -> (Vec<Stmt>, Option<Flaw>) {
    concrete::lower(text, tree_sitter_go::LANGUAGE.into(), |root| {
        let lowering = Lowering::default();
        lowering.nesting.finish(lowering.file(root))
    })
}
