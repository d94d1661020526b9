//! One small syntax for all languages, and for each a front end and its module resolution.

mod concrete;
mod control;
mod go;
mod java;
mod javascript;
mod language;
mod module;
mod nesting;
mod packages;
mod paths;
mod program;
mod python;
mod stack;
mod tokens;
mod tree;
mod walk;

pub use language::Language;
pub use module::{Flaw, Module};
pub use nesting::Nesting;
pub use packages::{PackageId, Packages};
pub use paths::{BUILD_DIRECTORIES, Paths};
pub use program::{Imports, ModuleId, Program, Resolutions};
pub use python::submodule;
pub use tokens::Tokens;
pub use tree::*;
pub use walk::{WrittenCall, for_each_call};
