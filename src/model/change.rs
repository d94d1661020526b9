//! How a table differs from the one that is deployed, and what guards it.

use std::sync::Arc;

use super::{Definition, Environment, Fact, Table, Units};
use crate::source::{Located, Span, Stack, Text};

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

/// What a stack says about its own past.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Addresses, or their beginnings, from and to.
    pub moves: Vec<(Text, Text)>,
    /// Addresses that leave the stack without being destroyed.
    pub released: Vec<Text>,
    /// Addresses that take over an existing table.
    pub imported: Vec<Text>,
    /// Resources that are still written, with `prevent_destroy`, whether or not they have instances.
    pub guarded: Vec<Text>,
    /// Modules whose tables could not be read.
    pub unread: Vec<Text>,
    /// All the environments that the stack has, if it names them.
    pub environments: Vec<Environment>,
    /// The nested stacks that were read.
    pub nested: Vec<Stack>,
    /// The addresses of those that could not be read.
    pub unread_stacks: Vec<Located<Text>>,
    /// For a plan: the tables as they are before it is applied, and whether it replaces each.
    pub planned: Vec<(Definition, bool)>,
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

impl History {
    /// Where an address ends up after every move that applies to it.
    pub fn destination(&self, address: &str) -> Text {
        let mut address = Text::from(address);
        let mut unused: Vec<_> = self.moves.iter().collect();
        while let Some((at, rest)) = unused.iter().enumerate().find_map(|(at, (from, to))| {
            Some((
                at,
                rest_after(&address, from)
                    .filter(|rest| !(rest.starts_with('[') && to.ends_with(']')))?,
            ))
        }) {
            address = format!("{}{rest}", unused.remove(at).1).into();
        }
        address
    }

    pub fn releases(&self, address: &str) -> bool {
        self.released.iter().any(|it| {
            rest_after(address, it).or(rest_after(&without_keys(address), it).map(|_| "")).is_some()
        })
    }

    /// Whether a table at an address would be in a nested stack that could not be read.
    pub fn hides(&self, address: &str) -> bool {
        self.hiding_stack(address).is_some()
            || self.unread.iter().any(|it| rest_after(address, it).is_some())
    }

    pub fn hiding_stack(&self, address: &str) -> Option<&Located<Text>> {
        self.unread_stacks
            .iter()
            .find(|it| address.strip_prefix(&*it.value).is_some_and(|it| it.starts_with('/')))
    }

    /// Whether a stack that was deployed in an environment can still be.
    pub fn still_has(&self, earlier: &Environment) -> bool {
        self.environments.is_empty() || self.environments.iter().any(|it| it.can_follow(earlier))
    }

    pub fn guards(&self, address: &str) -> bool {
        self.guarded.iter().any(|it| without_keys(it) == without_keys(address))
    }

    /// Whether a `moved` block names any instance of a resource. Terraform then makes no move of its own.
    pub fn mentions(&self, address: &str) -> bool {
        let named = self.moves.iter().flat_map(|(from, to)| [from, to]);
        named.map(|it| without_keys(it)).any(|it| it == without_keys(address))
    }

    pub fn imports(&self, address: &str) -> bool {
        self.imported.iter().any(|it| without_keys(it) == without_keys(address))
    }
}

/// What follows `start` in an address, if that is the resource or the module that it begins with.
fn rest_after<'a>(address: &'a str, start: &str) -> Option<&'a str> {
    address.strip_prefix(start).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

fn without_keys(address: &str) -> String {
    address
        .split('[')
        .enumerate()
        .map(
            |(at, part)| {
                if at == 0 { part } else { part.rsplit_once(']').map_or("", |(_, rest)| rest) }
            },
        )
        .collect()
}
