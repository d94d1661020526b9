//! Terraform and OpenTofu.

pub(super) mod export;
mod shape;

use crate::source::Text;

/// The shorter names of a resource: its own, and that of the module it is in.
fn aliases(address: &str, name: &str) -> Vec<Text> {
    let mut aliases = vec![Text::from(name)];
    let module = shape::TYPES.iter().find_map(|kind| address.rsplit_once(&format!(".{kind}.")));
    if let Some((module, _)) = module {
        aliases.push(module.into());
        aliases.extend(module.rsplit_once("module.").map(|(_, name)| Text::from(name)));
    }
    aliases
}
