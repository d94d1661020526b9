//! Tells which new stack an old one has become, when its file or directory has moved.

use super::Subject;
use super::lineage::{may_be_the_same, outermost_place};
use crate::model::{Stack, Table};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// The stacks that are new, any of which may be an old one in another place.
pub(super) struct Unclaimed<'a> {
    /// By the ids and names of their tables.
    by_name: FxHashMap<&'a str, Vec<&'a Stack>>,
    /// By the files that define their tables.
    by_file: FxHashMap<&'a Path, (&'a Stack, &'a Table)>,
    taken: FxHashSet<&'a Stack>,
}

impl<'a> Unclaimed<'a> {
    pub fn new<'s>(stacks: impl Iterator<Item = (&'s &'a Stack, &'s Vec<&'a Subject>)>) -> Self
    where
        'a: 's,
    {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        let mut by_file = FxHashMap::default();
        for (stack, tables) in stacks {
            for table in tables.iter().map(|it| it.design.table.as_ref()) {
                by_file.entry(outermost_place(table).path()).or_insert((*stack, table));
            }
            tables
                .iter()
                .flat_map(|it| identifying_names(&it.design.table))
                .for_each(|name| by_name.entry(name).or_default().push(*stack));
        }
        Self { by_name, by_file, taken: FxHashSet::default() }
    }

    /// `renamed` is where git says that the old stack's file went.
    pub fn take_successor(
        &mut self,
        old: &Stack,
        tables: &[&Subject],
        renamed: Option<&Path>,
    ) -> Option<&'a Stack> {
        let is_free = |stack: &&'a Stack| self.is_free(stack, old);
        let by_git = renamed.and_then(|path| self.by_file.get(path)).map(|(stack, _)| *stack);
        // git knows of no rename until it is staged.
        let beside = || {
            let first = &tables.first()?.design.table;
            let alike = self.by_file.values().filter(|(stack, table)| {
                stack.directory() == old.directory() && may_be_the_same(first, table)
            });
            let mut found = alike.map(|(stack, _)| *stack).filter(is_free);
            found.next().filter(|_| found.next().is_none())
        };
        let stack = self.by_tables(old, tables).or(by_git.filter(is_free)).or_else(beside)?;
        self.taken.insert(stack);
        Some(stack)
    }

    fn is_free(&self, stack: &Stack, old: &Stack) -> bool {
        !self.taken.contains(stack) && std::mem::discriminant(stack) == std::mem::discriminant(old)
    }

    /// The stack that has most of the old one's tables, and then the most alike path.
    fn by_tables(&self, old: &Stack, tables: &[&Subject]) -> Option<&'a Stack> {
        let mut shared: IndexMap<&Stack, usize> = IndexMap::new();
        let stacks = tables
            .iter()
            .flat_map(|it| identifying_names(&it.design.table))
            .filter_map(|name| self.by_name.get(name))
            .flatten();
        stacks
            .filter(|it| self.is_free(it, old))
            .for_each(|stack| *shared.entry(stack).or_default() += 1);
        let likeness = |stack: &Stack| {
            stack.path().iter().filter(|part| old.path().iter().any(|it| it == *part)).count()
        };
        let (stack, _) = shared
            .into_iter()
            .filter(|(_, count)| count * 2 >= tables.len())
            .max_by_key(|(stack, count)| (*count, likeness(stack)))?;
        Some(stack)
    }
}

fn identifying_names(table: &Table) -> impl Iterator<Item = &str> {
    std::iter::once(table.id.as_str()).chain(table.name.as_str())
}
