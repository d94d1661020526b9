//! Joins what was loaded: references to the tables that they name.

mod settings;

pub use settings::Linker;
