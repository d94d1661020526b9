//! A request that a function's role does not allow.

use super::{Witness, sealed::Sealed};
use crate::engine::{ErrorKind, Permission, Request, Write};
use crate::model::{Api, Design, Effect, Executor, Statement, Step, StepId, Table};
use crate::proof::run::Run;
use crate::proof::sandbox::TestTable;
use crate::proof::{ProofKind, ReplayContext};
use crate::source::{Partial, Piece, Reference, TableAttribute};

/// Sends a step's request under the role of each function that starts one of its occurrences.
pub struct Denial {
    pub request: StepId,
    pub occurrence: usize,
}

impl Denial {
    /// Whether any of a role's statements allows an action, on whatever table.
    pub fn names_action(executor: &Executor, action: &str) -> bool {
        let allowing = executor.role.statements.iter().filter(|it| it.effect == Effect::Allow);
        allowing.map(|it| permission(it, Vec::new())).any(|it| it.has_action(action))
    }

    /// Whether the role allows all that a step does, so that there is nothing to replay.
    pub fn is_plainly_allowed(executor: &Executor, table: &Table, step: &Step, api: Api) -> bool {
        Permission::is_granted(&role(executor, table, "T"), Self::action(step, api), &target(step))
    }

    /// The statement of a role that surely denies a step, if one does.
    pub fn prohibition<'a>(
        executor: &'a Executor,
        table: &Table,
        step: &Step,
        api: Api,
    ) -> Option<&'a Statement> {
        let mut statements = executor.role.statements.iter().zip(role(executor, table, "T"));
        let denies =
            |it: &Permission| it.denies && it.covers(Self::action(step, api), &target(step));
        statements.find(|(_, it)| denies(it)).map(|(it, _)| it)
    }

    /// The action that a step needs. A transaction has none of its own.
    pub fn action(step: &Step, api: Api) -> &'static str {
        if api.is_batch() { api } else { Api::of(step.operation) }.name()
    }
}

/// What a step reads or writes, if its table is called `T`.
fn target(step: &Step) -> String {
    step.index_name().map_or_else(|| "T".to_owned(), |it| format!("T/index/{it}"))
}

fn permission(statement: &Statement, resources: Vec<String>) -> Permission {
    let actions = statement.actions.iter().map(ToString::to_string).collect();
    Permission { denies: statement.effect == Effect::Deny, actions, resources }
}

/// A role, with the table called `name`. A statement allows whatever it may, and denies only what it
/// must: its condition is taken to turn out well for the request.
fn role(executor: &Executor, table: &Table, name: &str) -> Vec<Permission> {
    let convert = |statement: &Statement| {
        let counts = |arn: &&Partial<Reference>| {
            statement.effect == Effect::Allow || (!statement.has_condition && is_exact(arn, table))
        };
        let resources = statement.resources.iter().filter(counts);
        permission(statement, resources.filter_map(|it| resource(it, table, name)).collect())
    };
    executor.role.statements.iter().map(convert).collect()
}

/// Whether a resource is everything, or is built on this table's own ARN.
fn is_exact(arn: &Partial<Reference>, table: &Table) -> bool {
    match arn.pieces() {
        [
            Piece::Hole(Reference::Table { stack, id, attribute: TableAttribute::Arn }),
            rest @ ..,
        ] => {
            (stack, id) == (&table.stack, &table.id)
                && rest.iter().all(|it| matches!(it, Piece::Literal(_)))
        }
        _ => arn.as_literal() == Some("*"),
    }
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
    let (call, run) = (step.call.as_ref()?, Run::new(table));
    if !step.operation.is_write() {
        return Some(match (run.read(step, &call.request)?, call.api) {
            (Request::Get(get), Api::BatchGetItem) => Request::BatchGet(vec![get]),
            (Request::Get(get), Api::TransactGetItems) => Request::TransactGet(vec![get]),
            (read, _) => read,
        });
    }
    let write = Write { condition: None, ..run.write(&call.request)? };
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
            let role = role(executor, &design.table, &table.schema.name);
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
