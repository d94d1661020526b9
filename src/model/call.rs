//! What is known about a step that was found in application code, beyond what a declared one says.

use super::{AttributeKind, Operation};
use crate::engine::parse::Fault;
use crate::source::{Located, Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub api: Api,
    /// Whether its table is only the one that fits best.
    pub is_guess: bool,
    /// Whether another step stands for its load: a declared one, or the same call by itself.
    pub is_described: bool,
    /// Whether the request is the same whichever way the code before it went.
    pub is_exact: bool,
    /// The calls that lead to it, innermost first.
    pub callers: Vec<Span>,
    /// The request's own text, where all of that is known.
    pub written: Option<Written>,
    pub paging: Paging,
    pub drops_unprocessed: bool,
    /// The attributes that the code takes from the items that come back.
    pub uses: Vec<Located<Text>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    GetItem,
    PutItem,
    UpdateItem,
    DeleteItem,
    Query,
    Scan,
    BatchGetItem,
    BatchWriteItem,
    TransactGetItems,
    TransactWriteItems,
    ExecuteStatement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Paging {
    /// It asks for the same page again and again.
    Stuck,
    FirstPage,
    /// It follows the pages, leaves that to its caller, or wants no more than the first.
    Sound,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// Each under its name in the API, as in `UpdateExpression`.
    pub expressions: Vec<(&'static str, Located<Text>)>,
    pub names: Vec<(Text, Text)>,
    pub values: Vec<Placeholder>,
    /// The attributes of `Key`, or of a put's `Item`.
    pub key: Option<Vec<Text>>,
    pub selects_all: bool,
    /// What the parser finds wrong in the expressions.
    pub fault: Option<Located<Fault>>,
}

/// A `:value`, with as much as says what type it has.
#[derive(Clone, Debug, PartialEq)]
pub struct Placeholder {
    pub name: Text,
    /// The attribute that it is compared with or assigned to.
    pub attribute: Option<Text>,
    pub kind: AttributeKind,
}

impl Api {
    const NAMES: [(Self, &[&str]); 11] = [
        (Self::GetItem, &["GetItem", "get"]),
        (Self::PutItem, &["PutItem", "put"]),
        (Self::UpdateItem, &["UpdateItem", "update"]),
        (Self::DeleteItem, &["DeleteItem", "delete"]),
        (Self::Query, &["Query"]),
        (Self::Scan, &["Scan"]),
        (Self::BatchGetItem, &["BatchGetItem", "batchGet"]),
        (Self::BatchWriteItem, &["BatchWriteItem", "batchWrite"]),
        (Self::TransactGetItems, &["TransactGetItems", "transactGet"]),
        (Self::TransactWriteItems, &["TransactWriteItems", "transactWrite"]),
        (
            Self::ExecuteStatement,
            &["ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction"],
        ),
    ];

    /// By the name that any SDK gives it, as in `put_item`, `putItem` or `Put`.
    pub fn named(name: &str) -> Option<Self> {
        let letters = || name.bytes().filter(|it| *it != b'_').map(|it| it.to_ascii_lowercase());
        let is_named = |known: &&str| known.bytes().map(|it| it.to_ascii_lowercase()).eq(letters());
        Self::NAMES.iter().find(|(_, names)| names.iter().any(is_named)).map(|(api, _)| *api)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1[0]
    }

    pub fn of(operation: Operation) -> Self {
        match operation {
            Operation::Get => Self::GetItem,
            Operation::Put => Self::PutItem,
            Operation::Update => Self::UpdateItem,
            Operation::Delete => Self::DeleteItem,
            Operation::Query => Self::Query,
            Operation::Scan => Self::Scan,
        }
    }

    /// `None` for a request that holds others.
    pub fn operation(self) -> Option<Operation> {
        Operation::ALL.into_iter().find(|it| Self::of(*it) == self)
    }

    pub fn has_pages(self) -> bool {
        matches!(self, Self::Query | Self::Scan)
    }

    pub fn is_batch(self) -> bool {
        matches!(self, Self::BatchGetItem | Self::BatchWriteItem)
    }
}
