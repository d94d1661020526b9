//! A request that a function's role does not allow.

use super::{Witness, sealed::Sealed};
use crate::engine::{ErrorKind, Get, Permission, Read, Request, WriteAction};
use crate::model::{Api, Design, Effect, Executor, Operation, Step, StepId, Table};
use crate::proof::made_up::MadeUp;
use crate::proof::sandbox::TestTable;
use crate::proof::{ProofKind, ReplayContext};
use crate::source::{Partial, Piece, Reference, TableAttribute};

/// Sends a step's request under the role of each function that starts one of its occurrences.
pub struct Denial {
    pub request: StepId,
    pub occurrence: usize,
}

impl Denial {
    /// Whether any of a role's statements names an action, on whatever table.
    pub fn names_action(executor: &Executor, action: &str) -> bool {
        permissions(executor, |_| None).iter().any(|it| it.has_action(action))
    }

    /// Whether the role allows all that a step does, so that there is nothing to replay.
    pub fn is_plainly_allowed(executor: &Executor, table: &Table, step: &Step, api: Api) -> bool {
        let role = permissions(executor, |it| resource(it, table, "T"));
        let on = step.index_name().map_or_else(|| "T".to_owned(), |it| format!("T/index/{it}"));
        role.iter().any(|it| it.allows(Self::action(step, api), &on))
    }

    /// The action that a step needs. A transaction has none of its own.
    pub fn action(step: &Step, api: Api) -> &'static str {
        if api.is_batch() { api } else { Api::of(step.operation) }.name()
    }
}

fn permissions(
    executor: &Executor,
    resource: impl Fn(&Partial<Reference>) -> Option<String>,
) -> Vec<Permission> {
    let allowing = executor.role.statements.iter().filter(|it| it.effect == Effect::Allow);
    allowing
        .map(|it| Permission {
            actions: it.actions.iter().map(ToString::to_string).collect(),
            resources: it.resources.iter().filter_map(&resource).collect(),
        })
        .collect()
}

/// A policy's resource as a pattern in which the table is called `name`. What is not known may be
/// anything, so that only what is sure to be left out is denied.
fn resource(arn: &Partial<Reference>, table: &Table, name: &str) -> Option<String> {
    let pattern = |pieces: &[Piece<Reference>]| -> String {
        pieces.iter().map(|it| if let Piece::Literal(text) = it { text } else { "*" }).collect()
    };
    let path = arn.split_once(":table/").map(|(_, path)| path);
    match (path.as_ref().unwrap_or(arn).pieces(), &path) {
        ([Piece::Hole(Reference::Table { attribute: TableAttribute::StreamArn, .. }), ..], _) => {
            None
        }
        ([Piece::Hole(Reference::Table { stack, id, .. }), rest @ ..], _) => {
            let rest = pattern(rest);
            // Another table's name may be the start of this one's, unless this one's is generated.
            let may_start_it = !table.name.is_unset() && !rest.is_empty() && !rest.starts_with('/');
            match *stack == table.stack && *id == table.id {
                true => Some(format!("{name}{rest}")),
                false => may_start_it.then(|| format!("{name}*")),
            }
        }
        (pieces, Some(_)) => {
            let path = pattern(pieces);
            let (own, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
            Some(format!("{name}{}{rest}", if own.ends_with('*') { "*" } else { "" }))
        }
        (pieces, None) => {
            let whole = pattern(pieces);
            let service = whole.strip_prefix("arn:").and_then(|it| it.split(':').nth(1));
            service.is_none_or(|it| it == "dynamodb" || it.contains('*')).then(|| "*".to_owned())
        }
    }
}

/// The step's operation on one item, as a member of its batch or its transaction.
fn request(table: &TestTable<'_>, step: &Step) -> Option<Request> {
    let (call, values) = (step.call.as_ref()?, MadeUp::new(table));
    let item = values.item(&call.request, table.key(step.index_name())?);
    let (key, query) = (table.key_of(&item), values.query(step.index_name(), &item, None)?);
    let write = match step.operation {
        Operation::Query => return Some(query.into()),
        Operation::Scan => return Some(Read { key_condition: None, ..query }.into()),
        Operation::Get => {
            let get = Get { table: query.table, key, ..Get::default() };
            return Some(match call.api {
                Api::BatchGetItem => Request::BatchGet(vec![get]),
                Api::TransactGetItems => Request::TransactGet(vec![get]),
                _ => Request::Get(get),
            });
        }
        Operation::Delete => table.write(WriteAction::Delete { key }),
        Operation::Put | Operation::Update => values.write(&call.request, &item),
    };
    Some(match call.api {
        Api::BatchWriteItem => Request::BatchWrite(vec![write]),
        Api::TransactWriteItems => Request::TransactWrite(vec![write]),
        _ => write.into(),
    })
}

impl Sealed for Denial {}

impl Witness for Denial {
    /// Whether it is denied under every role.
    type Reading = bool;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<bool> {
        let (step, mut sandbox) = (design.step(&self.request)?.1, context.sandbox());
        let table = sandbox.create_around(design, step.index_name())?;
        let request = request(&table, step)?;
        let executors = &step.call.as_ref()?.occurrences.get(self.occurrence)?.executors;
        Some(executors.iter().all(|executor| {
            let role = permissions(executor, |it| resource(it, &design.table, &table.schema.name));
            sandbox.execute_as(&role, &request).is_err_and(|it| it.kind == ErrorKind::AccessDenied)
        }))
    }

    fn shows_fault(&self, is_denied: &bool) -> bool {
        *is_denied
    }

    fn measure(&self, before: &bool, after: &bool) -> (&'static str, [f64; 2]) {
        ("denied requests", [before, after].map(|it| f64::from(*it)))
    }
}
