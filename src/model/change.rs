//! How a table differs from the one that is deployed, and what guards it.

use std::sync::Arc;

use super::{Fact, Table, Units};
use crate::source::{Span, Text};

/// What becomes of a deployed table in the next deploy.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub before: Arc<Table>,
    pub fate: Fate,
    /// Whether the tool is told to let go of the old table without deleting it.
    pub is_released: bool,
    /// Whether `prevent_destroy` is still written on a table that loses this instance.
    pub is_guarded: bool,
    /// Whether a plan says that the table is replaced. `None` without a plan.
    pub is_replacement_planned: Option<bool>,
    /// Revisions to deploy on the way, in order.
    pub via: Vec<Table>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Kept,
    /// The same table is defined under another logical id or address.
    Readdressed,
    /// With a place in what is left of its stack.
    Removed(Span),
}

/// What a definition says about replacing and deleting its table.
#[derive(Clone, Debug, PartialEq)]
pub struct Lifecycle {
    pub resource_type: Text,
    /// Where the table's first contents come from, which only creating it can set.
    pub origins: Vec<Origin>,
    pub is_protected: bool,
    pub is_retained_on_removal: bool,
    pub is_retained_on_replacement: bool,
    /// Whether the nested stack that holds the table is kept when its parent drops it.
    pub is_retained_with_stack: bool,
    pub prevents_destroy: bool,
    pub creates_before_destroy: bool,
    /// Whether the definition may tell its tool of a name that the table had before.
    pub may_have_alias: bool,
    /// The arguments whose changes the tool does not apply.
    pub ignored: Vec<Text>,
    pub warm_throughput: Units,
    pub vector_indexes: Vec<Text>,
    /// Terraform's `region`. Without it, a table is made in its provider's Region, and then stays put.
    pub region: Fact<Text>,
    pub provider_region: Fact<Text>,
    /// The Regions of a CloudFormation global table, if all of them are known.
    pub replicas: Option<Vec<Text>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub setting: &'static str,
    pub value: Fact<Text>,
    /// If not, taking the setting away replaces nothing.
    pub removal_matters: bool,
}

impl Change {
    pub fn new(before: &Arc<Table>, fate: Fate) -> Self {
        Self {
            before: Arc::clone(before),
            fate,
            is_released: false,
            is_guarded: false,
            is_replacement_planned: None,
            via: Vec::new(),
        }
    }
}

impl Lifecycle {
    /// The type of an Amplify Gen 2 table.
    pub const AMPLIFY_TABLE: &str = "Custom::AmplifyDynamoDBTable";

    pub fn unguarded(span: &Span) -> Self {
        Self {
            resource_type: Text::default(),
            origins: Vec::new(),
            is_protected: false,
            is_retained_on_removal: false,
            is_retained_on_replacement: false,
            is_retained_with_stack: false,
            prevents_destroy: false,
            creates_before_destroy: false,
            may_have_alias: false,
            ignored: Vec::new(),
            warm_throughput: Units::unset(span),
            vector_indexes: Vec::new(),
            region: Fact::unset(span),
            provider_region: Fact::unset(span),
            replicas: None,
        }
    }

    pub fn ignores(&self, argument: &str) -> bool {
        self.ignored.iter().any(|it| it == argument || it == "all")
    }
}
