//! Data requests and their responses.

use std::sync::Arc;

use super::{Condition, Consumed, Error, Invalid, Item, Name, Path, UpdateAction, update};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Get(Get),
    /// PutItem, UpdateItem or DeleteItem.
    Write(Write),
    /// Query or Scan.
    Read(Box<Read>),
    BatchGet(Vec<Get>),
    BatchWrite(Vec<Write>),
    TransactGet(Vec<Get>),
    TransactWrite(Vec<Write>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Get {
    pub table: Name,
    pub key: Item,
    pub consistent: bool,
    pub projection: Option<Vec<Path>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub table: Name,
    pub action: WriteAction,
    pub condition: Option<Condition>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteAction {
    Put(Item),
    Update {
        key: Item,
        actions: Vec<UpdateAction>,
    },
    Delete {
        key: Item,
    },
    /// A transaction's ConditionCheck.
    Check {
        key: Item,
    },
}

/// A Query if it has a key condition, else a Scan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Read {
    pub table: Name,
    pub index: Option<Name>,
    pub key_condition: Option<Condition>,
    pub filter: Option<Condition>,
    pub select: Select,
    pub consistent: bool,
    pub descending: bool,
    pub limit: Option<u64>,
    pub start_after: Option<Item>,
    /// Follows `LastEvaluatedKey` as a caller would, until `limit` items are read or none is left.
    pub every_page: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Select {
    /// Whatever the table or index holds.
    #[default]
    Projected,
    All,
    Paths(Vec<Path>),
    Count,
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub consumed: Consumed,
    /// For each get, the item found. For each write, the item as it was before.
    pub items: Vec<Option<Arc<Item>>>,
    /// For each write, the item as it is now.
    pub written: Vec<Option<Arc<Item>>>,
    /// The answer to a Query or a Scan.
    pub page: Page,
}

#[derive(Clone, Debug, Default)]
pub struct Page {
    /// An item that was loaded with copies comes once here, and counts in full below.
    pub items: Vec<Arc<Item>>,
    pub count: u64,
    pub scanned_count: u64,
    pub last_key: Option<Item>,
    pub requests: u64,
}

// What is wrong with a request by itself is reported before any table is looked up.

impl Get {
    pub(super) fn validate(&self) -> Result<(), Error> {
        Path::check_disjoint(self.projection.iter().flatten())
    }
}

impl Read {
    pub(super) fn validate(&self) -> Result<(), Error> {
        if self.limit == Some(0) {
            return Err(Invalid::Parameter.because("Limit must be at least 1"));
        }
        self.key_condition.iter().chain(&self.filter).try_for_each(Condition::validate)?;
        Path::check_disjoint(self.selected().iter())
    }

    pub(super) fn selected(&self) -> &[Path] {
        if let Select::Paths(paths) = &self.select { paths } else { &[] }
    }
}

impl Write {
    pub(super) fn validate(&self) -> Result<(), Error> {
        if let WriteAction::Update { actions, .. } = &self.action {
            update::validate(actions)?;
        }
        self.condition.iter().try_for_each(Condition::validate)
    }

    pub fn new(table: &Name, action: WriteAction) -> Self {
        Self { table: table.clone(), action, condition: None }
    }
}

impl Request {
    /// Whether it is an eventually consistent get, Query or Scan of the table itself.
    pub fn is_eventual(&self) -> bool {
        match self {
            Self::Get(get) => !get.consistent,
            Self::Read(read) => !read.consistent && read.index.is_none(),
            _ => false,
        }
    }
}

impl WriteAction {
    /// The key of the item that is written; for a put, the whole item.
    pub fn target(&self) -> &Item {
        match self {
            Self::Put(key)
            | Self::Update { key, .. }
            | Self::Delete { key }
            | Self::Check { key } => key,
        }
    }
}

impl From<Write> for Request {
    fn from(write: Write) -> Self {
        Self::Write(write)
    }
}

impl From<Read> for Request {
    fn from(read: Read) -> Self {
        Self::Read(Box::new(read))
    }
}
