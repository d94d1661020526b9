//! Which module an import names.

use std::path::{Path, PathBuf};

use crate::source::{Text, directory_of};
use crate::syntax::{Language, ModuleId, Paths};

/// Common modules, which a file of the same name elsewhere in a project does not stand in for.
const INSTALLED: [&str; 22] = [
    "base64",
    "boto3",
    "botocore",
    "collections",
    "copy",
    "datetime",
    "decimal",
    "email",
    "enum",
    "functools",
    "http",
    "json",
    "logging",
    "os",
    "random",
    "re",
    "requests",
    "sys",
    "time",
    "types",
    "typing",
    "uuid",
];

pub(in crate::syntax) fn resolve(paths: &Paths, importer: &Path, name: &str) -> Option<ModuleId> {
    let (here, dotted) = (directory_of(importer), name.trim_start_matches('.'));
    let tail: PathBuf = dotted.split('.').collect();
    match name.len() - dotted.len() {
        0 if dotted.split('.').next().is_some_and(|it| INSTALLED.contains(&it)) => None,
        0 if paths.ending_with(&tail, Language::Python).next().is_none() => None,
        // What is not under a directory above comes from a layer, or a package beside this one.
        0 => here
            .ancestors()
            .find_map(|root| paths.at(&root.join(&tail), Language::Python))
            .or_else(|| paths.nearest(&tail, here, Language::Python)),
        dots => paths.at(&here.ancestors().nth(dots - 1)?.join(tail), Language::Python),
    }
}

/// The module that `from package import name` names, if `name` is one.
pub fn submodule(package: &str, name: &str) -> Text {
    smol_str::format_smolstr!("{package}{}{name}", if package.ends_with('.') { "" } else { "." })
}
