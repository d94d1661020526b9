//! What `measure` prints and writes.

mod commands;
mod file;
mod json;
mod text;

pub use commands::{write as write_commands, write_as_json as write_commands_as_json};
pub use file::text as file_text;
pub use json::write as write_as_json;
pub(super) use text::limits_of;
pub use text::write as write_text;
