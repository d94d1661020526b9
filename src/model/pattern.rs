//! An access pattern: the requests of one thing that the application does, and how often.

use std::sync::Arc;

use super::{Call, Design, Share};
use crate::engine::Access;
use crate::source::{Located, Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub name: Text,
    pub span: Span,
    /// Runs a second, on average and at peak. With a rate there is always a peak.
    pub rate: Option<f64>,
    pub peak: Option<f64>,
    pub steps: Vec<Step>,
    pub transaction: bool,
    /// Where the delete and the put are said to be one item changing its key.
    pub moves: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: Operation,
    pub span: Span,
    /// Tells apart the requests that one call in code makes for different callers.
    pub variant: usize,
    /// One entity, or for a Query or Scan perhaps several.
    pub entities: Vec<Text>,
    /// The table that holds the entities, if it is not the design's own.
    pub elsewhere: Option<Arc<Design>>,
    pub index: Option<Located<Text>>,
    pub order_by: Option<Located<Text>>,
    /// The attribute that the application sorts the results by, so that the key need not.
    pub sorted_in_app: Option<Located<Text>>,
    pub by: Option<Vec<Binding>>,
    /// For each entity, the items read in one run.
    pub items: Option<Vec<f64>>,
    pub requests: f64,
    pub across: Vec<Text>,
    /// A field that the read covers a range of, which the sort key leads with.
    pub range: Option<Text>,
    pub hottest: Option<Heat>,
    pub filter: Vec<Filter>,
    pub returns: Option<Vec<Located<Text>>>,
    pub consistent: bool,
    pub set: Vec<Binding>,
    pub remove: Vec<Binding>,
    pub replaces: Share,
    pub condition: bool,
    /// The position of the earlier read on which this write depends.
    pub depends_on: Option<usize>,
    /// `None` for a step that is declared.
    pub call: Option<Arc<Call>>,
}

/// Names a step in a design and in every fixed form of it.
#[derive(Clone, Debug, PartialEq)]
pub struct StepId {
    pub span: Span,
    variant: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Get,
    Put,
    Update,
    Delete,
    Query,
    Scan,
}

/// An attribute, perhaps with a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub attribute: Text,
    pub value: Option<Text>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub test: Binding,
    /// The share of items that pass, where the test is not for one value.
    pub keeps: Option<Share>,
}

/// The busiest key's share of a pattern's traffic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heat {
    Share(Share),
    Even,
}

impl Pattern {
    pub fn new(name: impl Into<Text>, span: &Span, steps: Vec<Step>) -> Self {
        let (name, span) = (name.into(), span.clone());
        Self { name, span, rate: None, peak: None, steps, transaction: false, moves: None }
    }

    pub fn is_declared(&self) -> bool {
        self.steps.iter().all(|step| step.call.is_none())
    }

    pub fn items_written(&self) -> usize {
        self.steps
            .iter()
            .filter(|it| it.operation.is_write())
            .map(|it| it.item_count().unwrap_or(1.0))
            .sum::<f64>() as usize
    }

    pub fn at_rate(self, per_second: f64) -> Self {
        Self { rate: Some(per_second), peak: Some(per_second), ..self }
    }
}

impl Step {
    pub fn new(operation: Operation, entities: Vec<Text>, span: &Span) -> Self {
        Self {
            operation,
            span: span.clone(),
            variant: 0,
            entities,
            elsewhere: None,
            index: None,
            order_by: None,
            sorted_in_app: None,
            by: None,
            items: None,
            requests: 1.0,
            across: Vec::new(),
            range: None,
            hottest: None,
            filter: Vec::new(),
            returns: None,
            consistent: false,
            set: Vec::new(),
            remove: Vec::new(),
            replaces: 0.0,
            condition: false,
            depends_on: None,
            call: None,
        }
    }

    pub fn id(&self) -> StepId {
        StepId { span: self.span.clone(), variant: self.variant }
    }

    pub fn is(&self, id: &StepId) -> bool {
        self.span == id.span && self.variant == id.variant
    }

    pub fn index_name(&self) -> Option<&str> {
        self.index.as_ref().map(|index| index.value.as_str())
    }

    pub fn has(&self, remedy: super::Remedy) -> bool {
        self.call.as_ref().is_some_and(|it| it.remedies.contains(&remedy))
    }

    pub fn reads_many(&self) -> bool {
        matches!(self.operation, Operation::Query | Operation::Scan)
    }

    /// Whether `by` names an attribute.
    pub fn knows(&self, attribute: &str) -> bool {
        self.by.iter().flatten().any(|it| it.attribute == attribute)
    }

    pub fn touches(&self, entity: &str) -> bool {
        self.entities.iter().any(|name| name == entity)
    }

    /// The attributes that the step sets or removes.
    pub fn changes(&self) -> impl Iterator<Item = &Binding> {
        self.set.iter().chain(&self.remove)
    }

    /// The items that one run reads or writes, where that is said.
    pub fn item_count(&self) -> Option<f64> {
        Some(self.items.as_ref()?.iter().sum())
    }

    /// The items that one run adds to the table; negative for a delete.
    pub fn items_created(&self) -> f64 {
        match self.operation {
            Operation::Put => (1.0 - self.replaces) * self.repeats(),
            Operation::Delete => -self.repeats(),
            _ => 0.0,
        }
    }

    /// The single-item requests in one run of a get or a write.
    pub fn repeats(&self) -> f64 {
        self.item_count().map_or(self.requests, |items| items.max(self.requests))
    }
}

impl Operation {
    pub const ALL: [Self; 6] =
        [Self::Get, Self::Put, Self::Update, Self::Delete, Self::Query, Self::Scan];

    /// The word for the operation in an access-pattern file.
    pub fn word(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::Put => "put",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Query => "query",
            Self::Scan => "scan",
        }
    }

    pub fn access(self) -> Access {
        match self {
            Self::Get | Self::Query | Self::Scan => Access::Read,
            Self::Put | Self::Update | Self::Delete => Access::Write,
        }
    }

    pub fn is_write(self) -> bool {
        self.access() == Access::Write
    }
}

impl Binding {
    pub fn new(attribute: &Text, span: &Span) -> Self {
        Self { attribute: attribute.clone(), value: None, span: span.clone() }
    }
}
