//! What a stack deploys: tables, the functions that use them, and what it tells other stacks.

use std::path::PathBuf;
use std::sync::Arc;

use super::Definition;
use crate::engine::{Image, StreamEvent};
use crate::source::{Partial, Reference, Span, Stack, Text};
use crate::syntax::Module;

#[derive(Clone, Debug)]
pub struct Deployment {
    pub stack: Stack,
    pub tables: Vec<Definition>,
    pub functions: Vec<Function>,
    /// What a parent stack can read.
    pub outputs: Vec<Setting>,
    /// What any stack can read: the value of each `Reference::Import` or `Reference::Stored`.
    pub exports: Vec<(Reference, Partial<Reference>)>,
    /// Nested stacks, evaluated with the values that this one passes them.
    pub children: Vec<Deployment>,
    /// Requests that are made without code, and are not read.
    pub unread_requests: Vec<Span>,
}

/// Code that a stack runs: a Lambda function, a resolver or a state machine.
#[derive(Clone, Debug)]
pub struct Function {
    pub id: Text,
    pub span: Span,
    pub code: Code,
    /// As in `python3.12`.
    pub runtime: Option<Text>,
    /// Environment variables or substitutions. Of several with one name, the first holds.
    pub settings: Vec<Setting>,
    /// The table that a resolver's requests go to.
    pub data_source: Option<Partial<Reference>>,
    pub role: Role,
    pub streams: Vec<StreamSource>,
}

#[derive(Clone, Debug)]
pub enum Code {
    Handler { directory: Option<PathBuf>, handler: Text },
    File { path: PathBuf, function: Option<Text> },
    Inline { module: Arc<Module>, function: Option<Text> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: Text,
    pub value: Partial<Reference>,
}

/// What a function may do. The default is a role of which nothing is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Role {
    pub statements: Vec<Statement>,
    /// Whether nothing else grants the role access to a table.
    pub is_complete: bool,
}

/// A statement of an IAM policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub span: Span,
    pub effect: Effect,
    /// As written, wildcards and all.
    pub actions: Vec<Text>,
    pub resources: Vec<Partial<Reference>>,
    /// Where the resources are listed, if that is known.
    pub resources_span: Option<Span>,
    pub has_condition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Allow,
    Deny,
}

/// A table's stream that invokes a function.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamSource {
    pub span: Span,
    /// The stream's ARN. Only linking tells whether it is a table's.
    pub stream: Partial<Reference>,
    pub has_filter: bool,
}

/// A function that runs some code, with the resources of its role linked to tables.
#[derive(Clone, Debug, PartialEq)]
pub struct Executor {
    pub id: Text,
    pub role: Role,
    /// The settings that refer to something else that is deployed, and so are no switches.
    pub references: Vec<Text>,
}

/// A place where a stream's handler throws if a record lacks an image.
#[derive(Clone, Debug, PartialEq)]
pub struct StreamReader {
    pub function: Text,
    pub source: StreamSource,
    pub image: Image,
    /// The records with which the handler comes there.
    pub events: Vec<StreamEvent>,
    pub span: Span,
}

impl Deployment {
    pub fn new(stack: Stack, tables: Vec<Definition>) -> Self {
        Self {
            stack,
            tables,
            functions: Vec::new(),
            outputs: Vec::new(),
            exports: Vec::new(),
            children: Vec::new(),
            unread_requests: Vec::new(),
        }
    }

    /// This deployment and all that are nested in it.
    pub fn with_descendants(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::with_descendants)).collect()
    }

    /// The tables of this deployment and of all that are nested in it.
    pub fn all_tables(&self) -> impl Iterator<Item = &Definition> {
        self.with_descendants().into_iter().flat_map(|it| &it.tables)
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
            && self.functions.is_empty()
            && self.exports.is_empty()
            && self.children.is_empty()
            && self.unread_requests.is_empty()
    }
}

impl Function {
    /// The setting under which a resolver's code finds its `data_source`.
    pub const DATA_SOURCE: &str = "data source";

    /// A function about which nothing but its code is said yet.
    pub fn new(id: impl Into<Text>, span: &Span, code: Code) -> Self {
        Self {
            id: id.into(),
            span: span.clone(),
            code,
            runtime: None,
            settings: Vec::new(),
            data_source: None,
            role: Role::default(),
            streams: Vec::new(),
        }
    }
}
