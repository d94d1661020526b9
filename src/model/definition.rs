//! A table in all the environments of its stack.

use super::{Environment, Table};
use crate::source::{Stack, Text};
use indexmap::IndexMap;
use std::sync::Arc;

/// One table, in the form that it has in each environment.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The form in the default environment, if the table exists there.
    pub table: Arc<Table>,
    pub other_branches: Vec<Arc<Table>>,
    /// The environments that do not have the table.
    pub absent_from: Vec<Environment>,
}

impl Definition {
    /// A table from its form in each environment, the default first. `None` if it has none.
    pub fn new(
        forms: impl IntoIterator<Item = Table>,
        absent_from: Vec<Environment>,
    ) -> Option<Self> {
        let mut forms = forms.into_iter().map(Arc::new);
        Some(Self { table: forms.next()?, other_branches: forms.collect(), absent_from })
    }

    /// One definition for each table, from the tables of each named environment, the default first.
    pub fn across(environments: Vec<(Environment, Vec<Self>)>) -> Vec<Self> {
        let mut tables: IndexMap<(Stack, Text), Vec<Option<&Self>>> = IndexMap::new();
        for (at, (_, definitions)) in environments.iter().enumerate() {
            for it in definitions {
                let identity = (it.table.stack.clone(), it.table.id.clone());
                tables.entry(identity).or_insert(vec![None; environments.len()])[at] = Some(it);
            }
        }
        let merged = tables.into_values().filter_map(|found| {
            let (mut forms, mut absent_from) = (Vec::new(), Vec::new());
            for ((named, _), definition) in environments.iter().zip(found) {
                let Some(definition) = definition else {
                    absent_from.push(named.clone());
                    continue;
                };
                absent_from.extend(definition.absent_from.iter().map(|it| it.within(named)));
                forms.extend(definition.branches().map(|it| Table {
                    environment: it.environment.within(named),
                    ..Table::clone(it)
                }));
            }
            Self::new(forms, absent_from)
        });
        merged.collect()
    }

    pub fn branches(&self) -> impl Iterator<Item = &Arc<Table>> {
        std::iter::once(&self.table).chain(&self.other_branches)
    }
}

impl From<Table> for Definition {
    fn from(table: Table) -> Self {
        Self { table: Arc::new(table), other_branches: Vec::new(), absent_from: Vec::new() }
    }
}
