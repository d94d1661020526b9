//! Java.

mod classes;
mod expressions;
mod names;
mod statements;

use std::cell::RefCell;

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
    concrete::lower(text, tree_sitter_java::LANGUAGE.into(), |root| {
        let lowering = Lowering::default();
        lowering.nesting.finish(lowering.file(root))
    })
}
