//! One module for each input format, all producing the model.

pub mod clients;
pub mod code;
mod context;
pub mod data;
mod panics;
pub mod patterns;
mod stacks;
pub mod unread;

pub use crate::source::map_in_parallel;
use crate::source::mentions;
pub use context::{Context, Inputs, Unchecked};
pub use panics::catch_panic;
pub use stacks::{deployments, has_own_syntax, in_code, may_define_tables, terraform};
