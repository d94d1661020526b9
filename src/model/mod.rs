//! Tables, entities and access patterns, as plain data with spans.

mod api;
mod call;
mod change;
mod definition;
mod deployment;
mod design;
mod entity;
mod environment;
mod fact;
mod filling;
mod filter;
mod flow;
mod gap;
mod history;
mod measured;
mod pattern;
mod reads;
mod request;
mod stored;
mod table;
mod template;
mod with_measured;

pub use api::Api;
pub use call::{Call, Certainty, Occurrence, Peers, Reach, Remedy, pattern_name, tag};
pub use change::{Change, Fate, Lifecycle, Origin};
pub use definition::Definition;
pub use deployment::{
    Code, Deployment, Effect, Executor, Function, Role, Setting, Statement, StreamReader,
    StreamSource,
};
pub use design::{DAY_SECONDS, Design, YEAR_SECONDS};
pub use entity::{Attribute, AttributeKind, Entity, KeyRule, Share};
pub use environment::{Assumption, Choice, Environment};
pub use fact::{Fact, Listing, State, Unknown};
pub use filter::FilterKind;
pub use flow::{Found, Sent, is_copy, is_same_value};
pub use gap::Gap;
pub use history::History;
pub use measured::{
    Burst, HottestKey, Input, InputKind, Measured, MeasuredAttribute, MeasuredCollection,
    MeasuredEntity, MeasuredStore, Measurement, Metered, NeverExpiring,
};
pub use pattern::{Binding, Filter, Heat, Operation, Pattern, Step, StepId};
pub use request::{Action, Expressions, Placeholder, Request, Written, member_lists, plain, spelt};
pub use stored::Given;
pub use table::{
    AttributeDefinition, Capacity, Deployer, Index, KeyElement, Table, UNKNOWN_INSTANCE, Units,
};
pub use template::{Part, Template};

pub use crate::source::Stack;
