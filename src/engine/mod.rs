//! An in-memory DynamoDB.
//!
//! [`Database::execute`] runs requests as the service does. Two more entry points let one request
//! stand for many like it: [`Database::load`] stores an item with a number of copies, and
//! [`Database::offer`] sends a request many times within one second of a virtual clock.
//! [`wire`] speaks DynamoDB's JSON, and [`parse`] reads its expressions.

mod alter;
mod capacity;
mod condition;
mod database;
mod definition;
mod error;
mod expiry;
mod expression;
mod key_condition;
mod limits;
mod number;
pub mod parse;
mod permission;
mod plan;
mod read;
mod request;
mod schema;
mod segment;
mod split;
mod store;
mod stream;
mod table;
mod throughput;
mod transaction;
mod update;
mod validate;
mod value;
pub mod wire;
mod write;

pub use alter::{BACKFILL_TIME, IndexUpdate, UpdateTable};
pub use capacity::{Access, Charge, Consumed, Partition, write_units};
pub use database::{Database, Loaded, Offered};
pub use definition::{
    AttributeDefinition, CreateTable, IndexDefinition, IndexKind, KeyElement, Throughput,
};
pub use error::{Error, ErrorKind, Invalid};
pub use expiry::{EXPIRY_DELAY, MAX_EXPIRY_AGE_SECONDS, START_SECOND};
pub use expression::{
    Comparator, Condition, Operand, Path, Segment, SetValue, UpdateAction, UpdateOperand,
};
pub use limits::{Limits, STORAGE_OVERHEAD_BYTES, VALUE_NESTING};
pub use number::Number;
pub use parse::is_reserved;
pub use permission::Permission;
pub use request::{Get, Page, Read, Request, Response, Select, Write, WriteAction};
pub use schema::{IndexSchema, KeyAttribute, KeySchema, Projection, Schema};
pub use split::Pin;
pub use stream::{Image, StreamEvent, StreamRecord, StreamView};
pub use throughput::{Demand, Focus, Gauge};
pub use validate::{Flaw, KeyFlaw, Violation, violations};
pub use value::{Item, Key, Scalar, ScalarType, Value, item_size};

/// A string that is cheap to clone.
pub type Name = smol_str::SmolStr;
