//! Terraform and OpenTofu.

mod deployment;
pub(super) mod export;
mod roles;
mod shape;
mod source;

pub(super) use shape::read_table;
pub use source::{SyntaxCache, is_of_module, lone_file, looks_like_source, root_module};

use crate::source::Text;

/// The shorter names of a resource: its own, and that of the module it is in.
fn aliases(address: &str, name: &str) -> Vec<Text> {
    let mut aliases = vec![Text::from(name)];
    // `count = var.enabled ? 1 : 0` gives an index that nobody thinks of as part of the name.
    aliases.extend(address.strip_suffix("[0]").map(Text::from));
    let module = shape::TYPES.iter().find_map(|kind| address.rsplit_once(&format!(".{kind}.")));
    if let Some((module, _)) = module {
        aliases.push(module.into());
        aliases.extend(module.rsplit_once("module.").map(|(_, name)| Text::from(name)));
    }
    aliases
}
