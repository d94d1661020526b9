//! A DynamoDB design linter that reproduces every finding on an embedded engine.
//!
//! The product is the `dynalint` command. The engine is public so that tests can hold it against
//! DynamoDB's documented behaviour; it is not a stable interface.

mod check;
pub mod cli;
mod config;
mod cost;
pub mod engine;
mod interpret;
mod link;
mod load;
mod lsp;
mod model;
mod proof;
mod report;
mod rules;
mod source;
mod syntax;

/// What the targets in `tests/fuzz` drive.
#[cfg(feature = "internals")]
pub mod internals {
    pub use crate::load::data::Data;
    pub use crate::{check::*, report::*, source::*};
}
