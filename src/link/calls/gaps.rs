//! What is not known about the code, and which indexes it may therefore read.

use std::path::Path;
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Placed;
use super::binding::Binder;
use crate::load::code::Script;
use crate::load::map_in_parallel;
use crate::model::{Action, Api, Certainty, Definition, Design, Gap, tag};
use crate::source::{Span, Text};

/// Code that chooses an index, in any client, has one of these words.
const INDEX_WORDS: [&str; 6] = ["ndex", "NDEX", "gsi", "GSI", ".using(", "SELECT "];

pub(super) fn of_request(it: &Placed, definitions: &[&Definition]) -> Gap {
    let (event, request, name) = (it.occurrence.event(), &it.occurrence.request, &it.unknown_table);
    let hint = name.as_hole().map_or_else(|| name.to_string(), ToString::to_string);
    let reason = match name.as_literal().filter(|it| !it.is_empty()) {
        _ if it.api() == Api::ExecuteStatement => "PartiQL statements are not read".to_owned(),
        _ if it.occurrence.has_tag(tag::SUSPECTED) => {
            let receiver = if it.occurrence.has_tag(tag::MAPPED) { "model" } else { "client" };
            format!("it is not known where its {receiver} comes from")
        }
        _ if request.action == Action::Unknown => {
            "the request is only known at run time".to_owned()
        }
        _ if it.home.is_some() => "its index is only known at run time".to_owned(),
        Some(name) => format!("no table named `{name}` was found"),
        None if !hint.is_empty() => {
            format!("no stack says which table `{hint}` is, and no one table fits")
        }
        None => "its table is only known at run time, and no one table fits".to_owned(),
    };
    Gap {
        span: event.span.clone(),
        call: Some((it.api(), it.name())),
        table: it.home.map(|home| Arc::clone(&definitions[home.definition].table)),
        index: request.index_name().map(Text::from),
        reason,
    }
}

/// Leaves one gap for each place and thing that is not known.
pub(super) fn sort(gaps: &mut Vec<Gap>) {
    fn identity(it: &Gap) -> impl Ord + use<'_> {
        let table = it.table.as_ref().map(|it| (it.stack.path(), &it.id));
        (it.span.order(), it.call.as_ref().map(|(api, _)| api.name()), table, &it.index)
    }
    gaps.sort_by(|a, b| identity(a).cmp(&identity(b)));
    gaps.dedup_by(|a, b| identity(a) == identity(b));
}

/// Tells each design which of its indexes may be read in a way that was not seen.
pub(super) fn mark_possible_reads(
    unseen: &[Gap],
    placed: &[Placed],
    scripts: &[Arc<Script>],
    binder: &Binder<'_>,
    designs: &mut [Design],
) {
    let near = |path| binder.scope(path).map_or(&[][..], |it| it.1);
    // A table and one of its indexes, or `None` for any.
    let mut reads = FxHashSet::<(usize, Option<&str>)>::default();
    let mut files = FxHashSet::default();
    for gap in
        unseen.iter().filter(|it| it.call.as_ref().is_none_or(|(api, _)| api.may_read_index()))
    {
        if files.insert(gap.span.path())
            && INDEX_WORDS.iter().any(|it| gap.span.file().text().contains(it))
        {
            reads.extend(near(gap.span.path()).iter().map(|at| (*at, None)));
        }
    }
    for it in placed.iter().filter(|it| it.api().may_read_index()) {
        let request = &it.occurrence.request;
        let firm =
            it.home.filter(|home| home.certainty != Certainty::Guess).map(|home| home.definition);
        if (request.index.is_none() && request.action != Action::Unknown)
            || (firm.is_some() && it.settled_home().is_some())
        {
            continue;
        }
        match (firm, request.index_name()) {
            (Some(table), index) => _ = reads.insert((table, index)),
            (None, Some(index)) => reads.extend(
                (0..designs.len())
                    .filter(|at| binder.may_fit(*at, request))
                    .map(|at| (at, Some(index))),
            ),
            (None, None) => {
                reads.extend(near(it.occurrence.event().span.path()).iter().map(|at| (*at, None)))
            }
        }
    }
    let names_of = |at: usize| {
        binder.definitions[at]
            .branches()
            .flat_map(|table| table.indexes.iter())
            .filter_map(|index| index.name.value())
    };
    // An index that the code names, though no call was seen to read it, is read in a way that was missed.
    let in_use = designs.iter().enumerate().filter(|(at, it)| {
        (it.complete || !it.patterns.is_empty()) && !reads.contains(&(*at, None))
    });
    let unread: Vec<_> = in_use
        .flat_map(|(at, design)| {
            names_of(at).filter(|name| design.is_unread(name)).map(move |name| (at, name))
        })
        .collect();
    if !unread.is_empty() {
        let names = unread.iter().map(|(_, name)| name.as_str()).collect();
        let mut named = quoted_in(scripts, names, &placed.iter().filter_map(own_index).collect());
        let settings = binder
            .environments
            .0
            .iter()
            .filter(|_| !unseen.is_empty())
            .flat_map(|(_, it)| it.values().flatten());
        named.extend(settings.filter_map(|it| it.as_literal()));
        reads.extend(
            unread
                .iter()
                .filter(|(_, name)| named.contains(name.as_str()))
                .map(|(at, name)| (*at, Some(name.as_str()))),
        );
    }
    for (at, design) in designs.iter_mut().enumerate().filter(|_| !reads.is_empty()) {
        let may_be_read = |name: &&Text| {
            [None, Some(name.as_str())].into_iter().any(|index| reads.contains(&(at, index)))
        };
        design.maybe_read.extend(names_of(at).filter(may_be_read).cloned());
    }
}

/// Where a request whose table is known spells out its index, as the place of the opening quote.
fn own_index(it: &Placed) -> Option<(&Path, usize)> {
    it.settled_home().filter(|home| home.certainty == Certainty::Firm)?;
    let request = &it.occurrence.request;
    let (index, whole) = (request.index.as_ref()?.span.as_ref()?, &it.occurrence.event().span);
    let is_inside =
        |whole: &Span| whole.path() == index.path() && whole.range().contains(&index.range().start);
    // A resolver's template is one request.
    let is_template = index.path().extension().is_some_and(|it| it == "vtl");
    (is_template || is_inside(whole)).then(|| (index.path(), index.range().start))
}

/// The names that code has in quotes, anywhere but at the places that are `accounted` for.
fn quoted_in<'n>(
    scripts: &[Arc<Script>],
    names: IndexSet<&'n str>,
    accounted: &FxHashSet<(&Path, usize)>,
) -> FxHashSet<&'n str> {
    let Ok(finder) = AhoCorasick::new(&names) else { return names.into_iter().collect() };
    let found = map_in_parallel(scripts, |script| {
        let (text, quotes) = (script.module.text(), ['"', '\'', '`']);
        let start = script.module.locate(Default::default());
        let quoted = finder.find_overlapping_iter(text).filter(|it| {
            text[..it.start()].ends_with(quotes)
                && text[it.end()..].starts_with(quotes)
                && !accounted.contains(&(start.path(), it.start() - 1))
        });
        quoted.map(|it| names[it.pattern().as_usize()]).collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}
