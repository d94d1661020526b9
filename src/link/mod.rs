//! Joins what was loaded: references to the tables that they name, and calls to their tables.

mod calls;
mod settings;

pub use calls::{Linked, Placements, link_calls};
pub use settings::Linker;
