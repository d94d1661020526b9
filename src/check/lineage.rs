//! Finds what became of each table of an earlier revision. Tables are matched by stack and id, and a
//! stack whose file or directory moved is known by its tables.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Project, Subject};
use crate::load::terraform;
use crate::model::{Fate, History, Stack, Table};
use crate::proof::keys_differ;
use crate::source::{Files, Span, Text};

pub(super) struct Lineage<'a> {
    pub before: &'a Subject,
    /// `None` if the table is removed.
    pub after: Option<&'a Subject>,
    pub fate: Fate,
    pub is_released: bool,
}

type Stacks<'a> = IndexMap<&'a Stack, Vec<&'a Subject>, rustc_hash::FxBuildHasher>;

fn by_stack<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Stacks<'a> {
    let mut stacks = Stacks::default();
    subjects.into_iter().for_each(|subject| {
        stacks.entry(subject.design.table.stack.root()).or_default().push(subject)
    });
    stacks
}

/// A stack that is gone altogether leaves no lineage: deleting a file deletes nothing in an account.
pub(super) fn trace<'a>(
    earlier: &'a [Subject],
    now: &'a Project,
    elsewhere: Option<&'a Project>,
    files: &dyn Files,
) -> Vec<Lineage<'a>> {
    let projects = || std::iter::once(now).chain(elsewhere);
    let (old_stacks, new_stacks) =
        (by_stack(earlier), by_stack(projects().flat_map(|it| &it.subjects)));
    let mut unclaimed =
        Unclaimed::new(new_stacks.iter().filter(|(stack, _)| !old_stacks.contains_key(*stack)));
    let no_history = History::default();
    let mut lineages = Vec::new();
    for (old_stack, old_tables) in &old_stacks {
        let stays = new_stacks.contains_key(old_stack) || now.stacks.contains(old_stack.path());
        let Some(stack) = (if stays {
            Some(*old_stack)
        } else {
            unclaimed.take_successor(old_stack, old_tables)
        }) else {
            continue;
        };
        let history = projects()
            .find_map(|it| it.histories.get(stack.path()))
            .map_or(&no_history, Arc::as_ref);
        let new_tables = new_stacks.get(stack).map_or(&[][..], Vec::as_slice);
        // A template that gains or loses a parent was read with other values, which tell nothing.
        let nests = |tables: &[&Subject], other: &Stack| {
            tables.iter().any(|it| it.design.table.stack.path() == other.path())
        };
        if stack != *old_stack && (nests(new_tables, old_stack) || nests(old_tables, stack)) {
            continue;
        }
        // A table may only seem to be gone because its file is broken.
        let is_whole = || now.problems.is_empty();
        let removal =
            |table: &Table| is_whole().then(|| place_of_removal(table, stack, files)).flatten();
        lineages.extend(within_stack(old_tables, new_tables, history, &removal));
    }
    lineages
}

fn within_stack<'a>(
    old: &[&'a Subject],
    new: &[&'a Subject],
    history: &History,
    removal: &dyn Fn(&Table) -> Option<Span>,
) -> Vec<Lineage<'a>> {
    let mut unmatched: IndexMap<Text, &Subject, rustc_hash::FxBuildHasher> =
        new.iter().map(|it| (it.design.table.address(), *it)).collect();
    let (mut lineages, mut gone) = (Vec::new(), Vec::new());
    for before in old {
        let id = &before.design.table.address();
        let address = if history.moves.is_empty() { id.clone() } else { history.destination(id) };
        // Terraform moves a resource by itself when it gains or loses `count`.
        let twin =
            || address.strip_suffix("[0]").map_or_else(|| format!("{address}[0]"), str::to_owned);
        match unmatched
            .swap_remove(address.as_str())
            .or_else(|| unmatched.swap_remove(id.as_str()))
            .or_else(|| unmatched.swap_remove(twin().as_str()))
        {
            Some(after) => lineages.push(Lineage {
                before,
                after: Some(after),
                fate: Fate::Kept,
                is_released: false,
            }),
            None => gone.push(*before),
        }
    }
    // An instance whose key is unknown may be any instance of its resource.
    let is_unsettled = |id: &str| id.contains("[?]");
    let resource = |id: &'a str| id.split('[').next();
    let unsettled: Vec<_> = new
        .iter()
        .map(|it| it.design.table.id.as_str())
        .filter(|id| is_unsettled(id))
        .map(resource)
        .collect();
    for before in gone {
        let table = &before.design.table;
        let may_remain = || {
            is_unsettled(&table.id)
                && new.iter().any(|it| resource(&it.design.table.id) == resource(&table.id))
        };
        if unsettled.contains(&resource(&table.id))
            || may_remain()
            || history.hides(&table.address())
        {
            continue;
        }
        let is_left_with_stack =
            table.lifecycle.is_retained_with_stack && !history.nested.contains(&table.stack);
        let is_released = table.lifecycle.is_retained_on_removal
            || is_left_with_stack
            || history.releases(&table.id);
        let only = |test: &dyn Fn(&Table) -> bool| {
            let mut found = unmatched.values().filter(|it| test(&it.design.table));
            found.next().filter(|_| found.next().is_none()).copied()
        };
        let successor =
            only(&|it| has_same_name(table, it)).or_else(|| only(&|it| may_be_the_same(table, it)));
        let lineage =
            match successor.and_then(|it| unmatched.swap_remove(&it.design.table.address())) {
                Some(after) if is_released && history.imports(&after.design.table.id) => {
                    Some((Some(after), Fate::Kept))
                }
                Some(after) => Some((Some(after), Fate::Readdressed)),
                None => removal(table).map(|span| (None, Fate::Removed(span))),
            };
        lineages.extend(lineage.map(|(after, fate)| Lineage { before, after, fate, is_released }));
    }
    lineages
}

fn has_same_name(a: &Table, b: &Table) -> bool {
    let written = |table: &'_ Table| table.partial_name.clone();
    (a.name.value().is_some() && a.name.state == b.name.state)
        || written(a).is_some_and(|it| Some(it) == written(b))
}

fn may_be_the_same(a: &Table, b: &Table) -> bool {
    a.name.value().zip(b.name.value()).is_none()
        && a.key.is_known()
        && b.key.is_known()
        && !keys_differ(&a.key, &b.key)
}

/// The stacks that are new, any of which may be an old one in another place.
struct Unclaimed<'a> {
    /// By the ids and names of their tables.
    by_name: FxHashMap<&'a str, Vec<&'a Stack>>,
    taken: rustc_hash::FxHashSet<&'a Stack>,
}

impl<'a> Unclaimed<'a> {
    fn new<'s>(stacks: impl Iterator<Item = (&'s &'a Stack, &'s Vec<&'a Subject>)>) -> Self
    where
        'a: 's,
    {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (stack, tables) in stacks {
            tables
                .iter()
                .flat_map(|it| identifying_names(&it.design.table))
                .for_each(|name| by_name.entry(name).or_default().push(*stack));
        }
        Self { by_name, taken: rustc_hash::FxHashSet::default() }
    }

    /// The stack of the same kind that has most of the old one's tables, and then the most alike path.
    fn take_successor(&mut self, old: &Stack, tables: &[&Subject]) -> Option<&'a Stack> {
        let mut shared: IndexMap<&Stack, usize> = IndexMap::new();
        let stacks = tables
            .iter()
            .flat_map(|it| identifying_names(&it.design.table))
            .filter_map(|name| self.by_name.get(name))
            .flatten();
        let is_free = |stack: &&&Stack| {
            !self.taken.contains(**stack)
                && std::mem::discriminant(**stack) == std::mem::discriminant(old)
        };
        stacks.filter(is_free).for_each(|stack| *shared.entry(stack).or_default() += 1);
        let likeness = |stack: &Stack| {
            stack.path().iter().filter(|part| old.path().iter().any(|it| it == *part)).count()
        };
        let (stack, _) = shared
            .into_iter()
            .filter(|(_, count)| count * 2 >= tables.len())
            .max_by_key(|(stack, count)| (*count, likeness(stack)))?;
        self.taken.insert(stack);
        Some(stack)
    }
}

fn identifying_names(table: &Table) -> impl Iterator<Item = &str> {
    std::iter::once(table.id.as_str()).chain(table.name.as_str())
}

/// A place to report a table that is no longer written anywhere: the top of the file that held it, or
/// of what is left of its stack.
fn place_of_removal(table: &Table, stack: &Stack, files: &dyn Files) -> Option<Span> {
    let former = table.callers.first().unwrap_or(&table.span);
    let in_stack = match stack {
        Stack::File(_) | Stack::Nested(_) => vec![stack.root().path().to_owned()],
        Stack::Module(directory) => {
            files.list(directory).into_iter().filter(|path| terraform::is_source(path)).collect()
        }
    };
    let file = std::iter::once(former.path())
        .chain(in_stack.iter().map(AsRef::as_ref))
        .find_map(|path| files.read(path).ok())?;
    // A plan still names the table that it deletes.
    if former.file().is_confidential() {
        return Some(former.clone());
    }
    let resources = file
        .text()
        .match_indices("Resources")
        .find(|(at, word)| file.text()[at + word.len()..].starts_with([':', '"']));
    let first_code = || {
        (0..=file.line_of(file.text().len()))
            .map(|line| file.line_range(line))
            .find(|it| file.text()[it.clone()].starts_with(char::is_alphabetic))
    };
    Some(Span::new(
        &file,
        resources.map(|(at, word)| at..at + word.len()).or_else(first_code).unwrap_or(0..0),
    ))
}
