use super::{Consumed, Violation};

/// A refused request. One whose condition failed has still used capacity.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {message}", kind.exception())]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub consumed: Consumed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ErrorKind {
    InvalidTable(Violation),
    Invalid(Invalid),
    AccessDenied,
    ResourceNotFound,
    ResourceInUse,
    LimitExceeded,
    ConditionFailed,
    /// For each action of the transaction, why it could not run.
    TransactionCanceled(Vec<Option<ErrorKind>>),
    CollectionFull,
    /// A transaction's token was used for another transaction.
    TokenReused,
    /// The JSON does not have the shape of a request.
    Malformed,
    UnknownOperation,
}

/// What is wrong with a request that DynamoDB answers with a `ValidationException`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    Value,
    Key,
    KeyUpdate,
    KeyCondition,
    ItemSize,
    Expression,
    UnknownIndex,
    ConsistentIndexRead,
    Unprojected,
    Parameter,
}

impl ErrorKind {
    /// The exception's name on the wire.
    pub fn exception(&self) -> &'static str {
        match self {
            Self::InvalidTable(_) | Self::Invalid(_) => "ValidationException",
            Self::AccessDenied => "AccessDeniedException",
            Self::ResourceNotFound => "ResourceNotFoundException",
            Self::ResourceInUse => "ResourceInUseException",
            Self::LimitExceeded => "LimitExceededException",
            Self::ConditionFailed => "ConditionalCheckFailedException",
            Self::TransactionCanceled(_) => "TransactionCanceledException",
            Self::CollectionFull => "ItemCollectionSizeLimitExceededException",
            Self::TokenReused => "IdempotentParameterMismatchException",
            Self::Malformed => "SerializationException",
            Self::UnknownOperation => "UnknownOperationException",
        }
    }

    pub(super) fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), consumed: Consumed::default() }
    }
}

impl Invalid {
    pub(super) fn because(self, message: impl Into<String>) -> Error {
        ErrorKind::Invalid(self).because(message)
    }
}
