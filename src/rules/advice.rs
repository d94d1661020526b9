//! How to get to a fix on a table that is already deployed.

use crate::model::{Deployer, Index, Table};

pub const DECLARE_FIGURES: &str =
    "to have this judged on real figures, give them in an access-pattern file";

/// The way to an index with other keys or another projection.
pub fn replace_index(table: &Table, index: &Index) -> String {
    if !index.is_global() {
        return format!("an LSI cannot be changed once its table exists: {NEW_TABLE_STEPS}");
    }
    let (why, deploy) = match table.deployer {
        Deployer::CloudFormation => ("CloudFormation refuses to edit a deployed index", "deploy"),
        Deployer::Terraform => {
            ("Terraform drops and rebuilds an edited index, and reads fail meanwhile", "apply")
        }
        Deployer::Api => ("a GSI cannot be edited", "update"),
    };
    format!(
        "{why}: add the new index under another name, move reads to it once it is active, and remove the old one in a second {deploy}"
    )
}

/// The way to a table with another key.
pub fn replace_table() -> String {
    format!("a deployed table's key cannot be changed: {NEW_TABLE_STEPS}")
}

pub const NEW_TABLE_STEPS: &str =
    "create a new table beside it, write to both, copy the items over, then move reads";
