//! Finds what became of each table of an earlier revision. Tables are matched by stack and id.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::moved_stacks::Unclaimed;
use super::{Baseline, Project, Subject};
use crate::config::Config;
use crate::load::{Unchecked, terraform};
use crate::model::{Deployer, Fate, History, Stack, Table, UNKNOWN_INSTANCE};
use crate::proof::{Difference, keys_differ, uncompared};
use crate::source::{Files, Span, Text};

const UNSETTLED: &str = "the keys of its for_each are not known";

pub(super) struct Lineage<'a> {
    pub before: &'a Subject,
    /// `None` if the table is removed.
    pub after: Option<&'a Subject>,
    pub fate: Fate,
    pub is_released: bool,
    pub is_guarded: bool,
}

#[derive(Default)]
pub(super) struct Matching<'a> {
    pub lineages: Vec<Lineage<'a>>,
    /// The tables that changed in a way whose effect is not known.
    pub uncompared: Vec<(Unchecked, Arc<Config>)>,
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
    baseline: Option<&'a Baseline>,
    files: &dyn Files,
) -> Matching<'a> {
    let projects = || std::iter::once(now).chain(baseline.map(|it| &it.elsewhere));
    let (old_stacks, new_stacks) =
        (by_stack(earlier), by_stack(projects().flat_map(|it| &it.subjects)));
    let mut unclaimed =
        Unclaimed::new(new_stacks.iter().filter(|(stack, _)| !old_stacks.contains_key(*stack)));
    let (no_history, mut trace) = (History::default(), Matching::default());
    // A table may only seem to be gone because its file is broken.
    let is_whole = now.problems.is_empty();
    let is_new = |it: &&Subject| {
        let (table, old) = (&it.design.table, old_stacks.get(it.design.table.stack.root()));
        old.into_iter().flatten().all(|it| it.design.table.address() != table.address())
    };
    let strays: Vec<_> = now
        .subjects
        .iter()
        .filter(|it| has_unknown_path(&it.design.table))
        .filter(is_new)
        .collect();
    for (old_stack, old_tables) in &old_stacks {
        let stays = new_stacks.contains_key(old_stack)
            || match old_stack {
                Stack::Named(..) => now.deployments.iter().any(|it| it.stack == **old_stack),
                _ => now.stacks.contains(old_stack.path()),
            };
        let written_in = &outermost_place(&old_tables[0].design.table).path();
        let renamed = baseline.and_then(|it| it.renamed(written_in));
        let successor = match stays {
            true => Some(*old_stack),
            false => unclaimed.take_successor(old_stack, old_tables, renamed),
        };
        let Some(stack) = successor else {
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
        // A program's table may only seem to be gone because part of it was not followed.
        let is_whole = is_whole && (!matches!(stack, Stack::Named(..)) || now.unchecked.is_empty());
        // The same goes for a service or a text template that can no longer be followed.
        let is_hidden = |table: &Table| {
            table.deployer != Deployer::Terraform
                && !crate::load::may_define_tables(table.span.path())
                && now.unchecked.iter().any(|(it, _)| it.span.path() == table.span.path())
        };
        let removal = |table: &Table| {
            (is_whole && !is_hidden(table)).then(|| place_of_removal(table, stack, files)).flatten()
        };
        trace.add_stack(old_tables, new_tables, &strays, history, &removal);
    }
    trace
}

impl<'a> Lineage<'a> {
    fn new(before: &'a Subject, after: Option<&'a Subject>, fate: Fate) -> Self {
        Self { before, after, fate, is_released: false, is_guarded: false }
    }
}

impl<'a> Matching<'a> {
    fn add_stack(
        &mut self,
        old: &[&'a Subject],
        new: &[&'a Subject],
        strays: &[&'a Subject],
        history: &History,
        removal: &dyn Fn(&Table) -> Option<Span>,
    ) {
        let mut unmatched: IndexMap<Text, &Subject, rustc_hash::FxBuildHasher> =
            new.iter().map(|it| (it.design.table.address(), *it)).collect();
        // A plan gives each table the address that it ends up with.
        let is_plan = !history.planned.is_empty();
        let mut gone = Vec::new();
        for before in old {
            let id = &before.design.table.address();
            let address =
                if history.moves.is_empty() { id.clone() } else { history.destination(id) };
            // Terraform moves a resource by itself when it gains or loses `count`.
            let twin = || {
                let twin = address
                    .strip_suffix("[0]")
                    .map_or_else(|| format!("{address}[0]"), str::to_owned);
                Some(twin).filter(|_| !is_plan && !history.mentions(&address))
            };
            let found = unmatched.swap_remove(address.as_str());
            let found = found.or_else(|| unmatched.swap_remove(id.as_str()));
            match found.or_else(|| unmatched.swap_remove(twin()?.as_str())) {
                Some(_) if has_look_alike(&before.design.table, old.iter().chain(new)) => {}
                Some(after) => {
                    self.add_uncompared(before, after, history);
                    let is_released = is_plan && history.releases(id);
                    self.lineages.push(Lineage {
                        is_released,
                        ..Lineage::new(before, Some(after), Fate::Kept)
                    });
                }
                None => gone.push((*before, address)),
            }
        }
        // An instance whose key is unknown may be any instance of its resource.
        let is_unsettled = |id: &str| id.contains(UNKNOWN_INSTANCE);
        let resource = |id: &str| Text::from(id.split('[').next().unwrap_or(id));
        let mut instances = FxHashMap::<Text, &Subject>::default();
        for it in new {
            let known = instances.entry(resource(&it.design.table.id)).or_insert(it);
            *known = if is_unsettled(&it.design.table.id) { it } else { known };
        }
        for (before, address) in gone {
            let table = &before.design.table;
            if matches!(table.stack.root(), Stack::Named(..)) {
                let is_unknown = has_unknown_path(table);
                let others = if is_unknown {
                    unmatched.values().copied().collect()
                } else {
                    strays.to_vec()
                };
                let is_alike = |it: &&Subject| !keys_differ(&table.key, &it.design.table.key);
                if let Some(other) = others.into_iter().find(is_alike) {
                    self.note(
                        other,
                        &other.design.table.span,
                        "its logical id",
                        "its construct path is not fully known",
                    );
                    continue;
                } else if is_unknown {
                    continue;
                }
            }
            if let Some(other) = instances.get(&resource(&address))
                && (is_unsettled(&table.id) || is_unsettled(&other.design.table.id))
            {
                self.note(other, &other.design.table.span, "whether it exists", UNSETTLED);
                continue;
            }
            let is_in_use = |it: &Arc<Table>| history.still_has(&it.environment);
            if history.hides(&address) || !before.definition.branches().any(is_in_use) {
                continue;
            }
            let is_left_with_stack =
                table.lifecycle.is_retained_with_stack && !history.nested.contains(&table.stack);
            let is_released = table.lifecycle.is_retained_on_removal
                || is_left_with_stack
                || history.releases(&address);
            let only = |test: &dyn Fn(&Table) -> bool| {
                let mut found = unmatched
                    .values()
                    .filter(|it| test(&it.design.table) && share_environment(before, it));
                found.next().filter(|_| found.next().is_none()).copied()
            };
            let successor = only(&|it| has_same_name(table, it))
                .or_else(|| only(&|it| may_be_the_same(table, it)));
            let after = successor.and_then(|it| unmatched.swap_remove(&it.design.table.address()));
            let fate = match after {
                Some(after) if is_released && history.imports(&after.design.table.id) => {
                    Some(Fate::Kept)
                }
                Some(_) => Some(Fate::Readdressed),
                None => removal(table).map(Fate::Removed),
            };
            self.lineages.extend(fate.map(|fate| Lineage {
                is_released: is_released && fate != Fate::Kept,
                is_guarded: fate != Fate::Kept && history.guards(&address),
                ..Lineage::new(before, after, fate)
            }));
        }
    }

    /// Notes a change whose effect cannot be told, in the first environment that has one.
    fn add_uncompared(&mut self, before: &Subject, after: &Subject, history: &History) {
        let is_export = matches!(before.design.table.stack, Stack::File(_))
            && before.design.table.deployer != Deployer::CloudFormation;
        if is_export || Arc::ptr_eq(&before.design.table, &after.design.table) {
            return;
        }
        for old in before.definition.branches() {
            let forms = || after.definition.branches();
            let followers = forms().filter(|it| it.environment.can_follow(&old.environment));
            let mut unsettled =
                followers.filter(|new| Difference::between(old, new).causes.is_empty());
            if let Some((what, unknown)) = unsettled.find_map(|new| uncompared(old, new)) {
                let is_current = forms().any(|it| it.unknowns.contains(unknown));
                let span = if is_current { &unknown.span } else { &after.design.table.span };
                return self.note(after, span, what, &unknown.why);
            }
            let mut told = forms().map(|it| &it.environment).chain(&after.definition.absent_from);
            let is_told = told.any(|it| it.can_follow(&old.environment));
            if !is_told && !history.environments.is_empty() && history.still_has(&old.environment) {
                return self.note(after, &after.design.table.span, "whether it exists", UNSETTLED);
            }
            // An environment that went and one that came may be one, under a new name.
            let is_new = |new: &&Arc<Table>| {
                before.definition.branches().all(|it| !new.environment.can_follow(&it.environment))
            };
            let mut arrivals = forms().filter(is_new).peekable();
            if !history.still_has(&old.environment)
                && arrivals.peek().is_some()
                && arrivals.all(|new| !Difference::between(old, new).causes.is_empty())
            {
                let why = "one variables file is gone and another is new";
                return self.note(after, &after.design.table.span, "its environment", why);
            }
        }
    }

    fn note(&mut self, subject: &Subject, span: &Span, what: &str, why: &str) {
        let id = &subject.design.table.id;
        let unchecked = Unchecked {
            span: span.clone(),
            cause: format!("table {id} could not be compared with the base: {what} may have changed, and {why}"),
            way_round: "give the missing value with --var-file or --parameter, or check a plan or a change set and suppress this finding".to_owned(),
        };
        self.uncompared.push((unchecked, Arc::clone(&subject.config)));
    }
}

fn has_unknown_path(table: &Table) -> bool {
    matches!(table.stack.root(), Stack::Named(..)) && table.address().contains(UNKNOWN_INSTANCE)
}

/// Tables whose paths are alike in all that is known are numbered, so their ids say nothing of which is which.
fn has_look_alike<'a>(table: &Table, mut all: impl Iterator<Item = &'a &'a Subject>) -> bool {
    let known = |it: &Table| it.id.split_once(UNKNOWN_INSTANCE).map(|(start, _)| Text::from(start));
    has_unknown_path(table)
        && all.any(|it| {
            it.design.table.id != table.id
                && known(table).is_some()
                && known(&it.design.table) == known(table)
        })
}

fn share_environment(before: &Subject, after: &Subject) -> bool {
    let mut old = before.definition.branches();
    old.any(|old| after.definition.branches().any(|it| it.environment.can_follow(&old.environment)))
}

/// Where the stack's own files define a table, or call what does.
pub(super) fn outermost_place(table: &Table) -> &Span {
    table.callers.first().unwrap_or(&table.span)
}

fn has_same_name(a: &Table, b: &Table) -> bool {
    let written = |table: &'_ Table| table.partial_name.clone();
    (a.name.value().is_some() && a.name.state == b.name.state)
        || written(a).is_some_and(|it| Some(it) == written(b))
}

pub(super) fn may_be_the_same(a: &Table, b: &Table) -> bool {
    a.name.value().zip(b.name.value()).is_none()
        && a.key.is_known()
        && b.key.is_known()
        && !keys_differ(&a.key, &b.key)
}

/// A place to report a table that is no longer written anywhere: the top of the file that held it, or
/// of what is left of its stack.
fn place_of_removal(table: &Table, stack: &Stack, files: &dyn Files) -> Option<Span> {
    let former = outermost_place(table);
    let in_stack = match stack {
        Stack::File(_) | Stack::Named(..) | Stack::Nested(_) => {
            vec![stack.root().path().to_owned()]
        }
        Stack::Module(directory) => {
            files.list(directory).into_iter().filter(|path| terraform::is_of_module(path)).collect()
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
