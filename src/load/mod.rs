//! One module for each input format, all producing the model.

pub mod code;
mod context;
mod panics;
mod parallel;
pub mod patterns;
mod stacks;
mod unread;

pub use context::{Context, Inputs, Unchecked};
pub use panics::catch_panic;
pub use parallel::map_in_parallel;
pub use stacks::{
    Outlook, definitions, may_define_tables, outlook, package_name, terraform, wiring,
};
pub use unread::unread_table;

fn mentions(text: &str, word: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some()
}

/// The text before, inside and after the first outermost `${...}`.
fn next_reference(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let mut depth = 0usize;
    let end = rest.find(|letter| {
        depth += usize::from(letter == '{');
        letter == '}' && depth.checked_sub(1).map(|less| depth = less).is_none()
    })?;
    Some((before, &rest[..end], &rest[end + 1..]))
}
