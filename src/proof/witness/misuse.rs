//! A request that is refused for its values, its size or its parameters, and not for its expressions.

use serde_json::json;

use super::{Witness, sealed::Sealed};
use crate::engine::{ErrorKind, Request, Value, Write, wire};
use crate::model::{Api, Design, Occurrence, Operation, Remedy, StepId};
use crate::proof::run::Run;
use crate::proof::{ProofKind, ReplayContext};
use crate::source::Text;

/// A batch is cut to this many members, which is already past every limit.
const MAX_MEMBERS_SENT: usize = 500;

/// Sends the request as the code makes it. The reading is why it is refused.
pub struct Misused<'a> {
    pub step: StepId,
    pub occurrence: &'a Occurrence,
    pub misuse: &'a Misuse,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Misuse {
    /// A key attribute is given a value like this one.
    KeyValue {
        attribute: Text,
        value: Value,
    },
    /// boto3 refuses it before it is sent.
    Float {
        attribute: Text,
    },
    TooMany {
        /// `None` for as many as a page has items.
        members: Option<usize>,
        limit: usize,
    },
    SameItemTwice,
    NoKeyCondition,
    /// A parameter that expressions replaced stands beside an expression.
    Legacy {
        parameter: &'static str,
        expression: &'static str,
    },
}

impl Sealed for Misused<'_> {}

impl Witness for Misused<'_> {
    type Reading = Option<String>;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    /// The engine knows neither the SDK nor the legacy parameters.
    fn only_illustrates(&self, _: &Option<String>) -> bool {
        matches!(self.misuse, Misuse::Float { .. } | Misuse::Legacy { .. })
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Option<String>> {
        let (step, request) = (design.step(&self.step)?.1, &self.occurrence.request);
        let (api, is_mended) = (step.call.as_ref()?.api, step.has(Remedy::Conform));
        let (design, mut sandbox) = (crate::proof::run::fitted(design, request), context.sandbox());
        let test_table = sandbox.create(&design)?;
        let mut run = Run::new(&test_table);
        let plain = |run: &Run<'_>, it| Some(Write { condition: None, ..run.write(it)? });
        let single = |run: &Run<'_>| match step.operation.is_write() {
            true => plain(run, request).map(Request::from),
            false => run.read(step, request),
        };
        let sent = match self.misuse {
            Misuse::KeyValue { attribute, value } => {
                run.verbatim = (!is_mended).then(|| (attribute.clone(), value.clone()));
                single(&run)?
            }
            Misuse::TooMany { members, limit } => {
                let count = if is_mended {
                    *limit
                } else {
                    MAX_MEMBERS_SENT.min(members.unwrap_or(limit + 1))
                };
                let runs = (0..count as u64).map(|serial| run.member(serial));
                let is_read = step.operation == Operation::Get;
                match (api.is_batch(), is_read) {
                    (true, true) => {
                        Request::BatchGet(runs.map(|it| it.get(request, false)).collect())
                    }
                    (false, true) => {
                        Request::TransactGet(runs.map(|it| it.get(request, false)).collect())
                    }
                    (is_batch, false) => {
                        let writes = runs.map(|it| plain(&it, request)).collect::<Option<_>>()?;
                        if is_batch {
                            Request::BatchWrite(writes)
                        } else {
                            Request::TransactWrite(writes)
                        }
                    }
                }
            }
            Misuse::SameItemTwice if !is_mended => {
                let own = self.occurrence.members().filter(|it| it.table == request.table);
                Request::TransactWrite(own.map(|it| run.write(it)).collect::<Option<_>>()?)
            }
            Misuse::NoKeyCondition => {
                let operation = if is_mended { Api::Scan } else { Api::Query }.name();
                let request = json!({"TableName": test_table.schema.name.as_str()});
                match sandbox.decode(wire::RawRequest { operation, request }) {
                    Ok(request) => request?,
                    Err(error) => return Some(Some(error.message)),
                }
            }
            Misuse::Float { .. } | Misuse::Legacy { .. } if !is_mended => {
                return Some(Some(String::new()));
            }
            _ => single(&run)?,
        };
        let error = sandbox.send(sent).err().filter(|it| matches!(it.kind, ErrorKind::Invalid(_)));
        Some(error.map(|it| it.message))
    }

    fn shows_fault(&self, refusal: &Option<String>) -> bool {
        refusal.is_some()
    }

    fn is_cured(
        &self,
        before: &Option<String>,
        after: &Option<String>,
        _: &crate::config::Config,
    ) -> bool {
        before != after
    }

    fn measure(&self, before: &Option<String>, after: &Option<String>) -> (&'static str, [f64; 2]) {
        ("rejected requests", [1.0, f64::from(before == after)])
    }
}
