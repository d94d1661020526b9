//! Changing attributes from which the table's key is built.

use super::{Witness, sealed::Sealed};
use crate::engine::{ErrorKind, Invalid, Request, WriteAction};
use crate::model::{Attribute, Design};
use crate::proof::ReplayContext;
use crate::proof::item_group::{Edit, Effect, ItemGroup, Serials};
use crate::proof::{ProofKind, sample};
use crate::source::Text;

pub struct KeyChange {
    pub entity: Text,
    pub fields: Vec<Text>,
    pub method: Method,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Update,
    /// A delete and a put where the key changes, and an update where it does not.
    Move {
        transaction: bool,
    },
}

#[derive(Default)]
pub struct Changed {
    pub rejected: usize,
    pub items_written: usize,
    pub write_units: f64,
}

impl KeyChange {
    pub fn by_update(entity: &Text, fields: Vec<Text>) -> Self {
        Self { entity: entity.clone(), fields, method: Method::Update }
    }

    pub fn by_move(entity: &Text, fields: Vec<Text>, transaction: bool) -> Self {
        Self { entity: entity.clone(), fields, method: Method::Move { transaction } }
    }
}

impl Sealed for KeyChange {}

impl Witness for KeyChange {
    type Reading = Changed;

    fn kind(&self) -> ProofKind {
        ProofKind::Reproduced
    }

    fn only_illustrates(&self, _: &Changed) -> bool {
        self.method != Method::Update
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Changed> {
        let mut sandbox = context.sandbox();
        let (test_table, entity) = (sandbox.create(design)?, design.entity(&self.entity)?);
        let effect = |it: &Attribute| Effect {
            known: None,
            edit: if self.fields.contains(&it.name) { Edit::Change } else { Edit::Keep },
        };
        let cases = ItemGroup::with_key(entity, &test_table.schema.key).given().cases(
            Serials::nth(0),
            false,
            effect,
        );
        let case = cases.first()?;
        let (before, mut after) = (
            sample::item(&test_table, entity, &case.before, 0),
            sample::item(&test_table, entity, &case.after, 0),
        );
        // A built key that is set directly takes a value that its template does not give.
        for built in self.fields.iter().filter(|name| entity.attribute(name).is_none()) {
            after.insert(built.clone(), crate::engine::Value::string("changed"));
        }
        sandbox.put(&test_table, &before).ok()?;

        let key = test_table.key_of(&before);
        let requests = match self.method {
            Method::Move { transaction } if key != test_table.key_of(&after) => {
                let writes = vec![
                    test_table.write(WriteAction::Delete { key }),
                    test_table.write(WriteAction::Put(after)),
                ];
                if transaction {
                    vec![Request::TransactWrite(writes)]
                } else {
                    writes.into_iter().map(Request::Write).collect()
                }
            }
            _ => vec![
                test_table
                    .write(WriteAction::Update {
                        key,
                        actions: sample::difference(&before, &after),
                    })
                    .into(),
            ],
        };
        let mut changed = Changed::default();
        for request in requests {
            match sandbox.send(request) {
                Ok(response) => {
                    changed.items_written += response.written.len();
                    changed.write_units += response.consumed.total();
                }
                Err(error) if error.kind == ErrorKind::Invalid(Invalid::KeyUpdate) => {
                    changed.rejected += 1
                }
                Err(_) => return None,
            }
        }
        Some(changed)
    }

    fn shows_fault(&self, changed: &Changed) -> bool {
        changed.rejected > 0 || changed.items_written > 1
    }

    fn measure(&self, before: &Changed, after: &Changed) -> (&'static str, [f64; 2]) {
        match self.method {
            Method::Update => ("rejected writes", [before, after].map(|it| it.rejected as f64)),
            Method::Move { .. } => {
                ("items rewritten per change", [before, after].map(|it| it.items_written as f64))
            }
        }
    }
}
