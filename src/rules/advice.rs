//! How to get to a fix on a table that is already deployed.

use super::words;
use crate::model::{Binding, Deployer, Design, Filter, Index, StepId, Table};
use crate::proof::Deploy;
use crate::source::Text;

pub const DECLARE_FIGURES: &str =
    "to have this judged on real figures, give them in an access-pattern file";

/// The way to an index with other keys or another projection.
pub fn replace_index(table: &Table, index: &Index) -> String {
    if !index.is_global() {
        return format!(
            "an LSI cannot be changed once its table exists: {}",
            new_table_steps(table)
        );
    }
    let (why, deploy) = match table.deployer {
        Deployer::CloudFormation => ("CloudFormation refuses to edit a deployed index", "deploy"),
        Deployer::Terraform => {
            ("Terraform drops and rebuilds an edited index, and reads fail meanwhile", "apply")
        }
        Deployer::Pulumi => {
            ("Pulumi drops and rebuilds an edited index, and reads fail meanwhile", "deploy")
        }
        Deployer::Amplify => {
            ("Amplify drops and rebuilds an edited index, and reads fail meanwhile", "deploy")
        }
        Deployer::Api => ("a GSI cannot be edited", "update"),
    };
    format!(
        "{why}: add the new index under another name, move reads to it once it is active, and remove the old one in a second {deploy}"
    )
}

/// The way to a table with another key.
pub fn replace_table(table: &Table) -> String {
    format!("a deployed table's key cannot be changed: {}", new_table_steps(table))
}

pub fn new_table_steps(table: &Table) -> String {
    format!(
        "add a new table beside it and deploy; write to both, copy the items over and move reads; then {}",
        release_table(table)
    )
}

/// The way to take a table out of its stack without losing its data.
pub fn release_table(table: &Table) -> &'static str {
    match table.deployer {
        Deployer::CloudFormation if table.construct_path.is_some() => {
            "deploy the old table with `RemovalPolicy.RETAIN`, and remove it in a later deploy"
        }
        Deployer::CloudFormation => {
            "deploy `DeletionPolicy: Retain` on the old table, and remove it in a later deploy"
        }
        Deployer::Terraform => {
            "put a `removed` block with `destroy = false` in place of the old table"
        }
        Deployer::Pulumi => {
            "deploy `retainOnDelete` on the old table, and remove it in a later deploy"
        }
        Deployer::Amplify => "export the old table before you remove its model",
        Deployer::Api => "delete the old table",
    }
}

/// A reminder for a fix that adds or removes several indexes.
pub fn one_index_at_a_time(table: &Table) -> &'static str {
    if table.deployer == Deployer::CloudFormation {
        "; on a deployed table, one in each deploy"
    } else {
        ""
    }
}

pub fn index_steps(table: &Table, steps: &[Deploy]) -> String {
    let describe = |(at, step): (usize, &Deploy)| {
        let act = match step {
            Deploy::Add { index, replaces } => {
                let name = index.name.as_str().unwrap_or_default();
                let beside = replaces
                    .as_ref()
                    .map(|old| format!(" with the new definition, leaving {old} as it was"))
                    .unwrap_or_default();
                format!("add {name}{beside}, and wait until it is active")
            }
            Deploy::Remove(name) => format!("once nothing reads {name}, remove it"),
            Deploy::Vector(name) | Deploy::Replica(name) => format!("add or remove {name}"),
        };
        format!("({}) {act}", at + 1)
    };
    let verb = if table.deployer == Deployer::Terraform { "apply" } else { "deploy" };
    let list: Vec<_> = steps.iter().enumerate().map(describe).collect();
    format!(
        "{verb} each step by itself, defining only the attributes that its keys use: {}",
        list.join("; ")
    )
}

/// The way to be rid of an index.
pub fn drop_index(table: &Table, index: &Index) -> String {
    let name = index.name.as_str().unwrap_or_default();
    if index.is_global() {
        format!("remove {name}, with any attribute definition that only it uses")
    } else {
        format!("do without {name}; an LSI cannot be removed, so {}", new_table_steps(table))
    }
}

/// A projection of some attributes, or of all for `None`.
pub fn projection(attributes: Option<&[Text]>) -> String {
    match attributes {
        None => "ALL".to_owned(),
        Some([]) => "KEYS_ONLY".to_owned(),
        Some(names) => format!("INCLUDE with {}", words::names(names)),
    }
}

/// How a declared read is to be declared in a fixed design.
pub fn restate(fixed: &Design, read: &StepId) -> Option<String> {
    let (pattern, step) = fixed.step(read).filter(|(_, step)| step.call.is_none())?;
    let listed = |items: Vec<String>| Some(items.join(", ")).filter(|it| !it.is_empty());
    let value = |test: &Binding| Some(format!("{}: {}", test.attribute, test.value.as_ref()?));
    let test = |filter: &Filter| {
        let keeps = filter.keeps.map(|it| format!(" keeps: {} ", words::percent(it)));
        value(&filter.test).unwrap_or_else(|| {
            format!("{}: {{{}}}", filter.test.attribute, keeps.unwrap_or_default())
        })
    };
    let known = step.by.iter().flatten().map(|it| it.attribute.to_string()).collect();
    let order = step.order_by.as_ref().or(step.sorted_in_app.as_ref());
    let fields = [
        (
            step.operation.word(),
            listed(step.entities.iter().map(Text::to_string).collect())
                .map(|it| if step.entities.len() > 1 { format!("[{it}]") } else { it }),
        ),
        ("index", step.index_name().map(str::to_owned)),
        ("by", listed(known).map(|it| format!("[{it}]"))),
        ("order_by", order.map(|it| it.value.to_string())),
        ("sort_in_app", step.sorted_in_app.as_ref().map(|_| "true".to_owned())),
        (
            "across",
            listed(step.across.iter().map(Text::to_string).collect()).map(|it| format!("[{it}]")),
        ),
        ("requests", (step.requests > 1.0).then(|| step.requests.to_string())),
        ("filter", listed(step.filter.iter().map(test).collect()).map(|it| format!("{{ {it} }}"))),
        ("items", step.item_count().map(|it| it.round().max(1.0).to_string())),
    ];
    let fields = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
    Some(format!(
        "in the access-pattern file, {} then reads `{}`",
        pattern.name,
        listed(fields.collect())?
    ))
}
