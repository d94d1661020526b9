//! DynamoDB's operations on items.

use super::Operation;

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
    /// One that is only known at run time.
    Unknown,
}
impl Api {
    const NAMES: [(Self, &[&str]); 12] = [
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
        (Self::Unknown, &["(unknown)"]),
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

    pub fn may_read_index(self) -> bool {
        matches!(self, Self::Query | Self::Scan | Self::ExecuteStatement | Self::Unknown)
    }

    pub fn is_batch(self) -> bool {
        matches!(self, Self::BatchGetItem | Self::BatchWriteItem)
    }
}
