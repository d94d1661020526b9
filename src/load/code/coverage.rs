//! What is not known about the code, and which indexes it may therefore read.

use std::sync::Arc;

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashSet;

use super::binding::Placed;
use super::found::Name;
use super::script::Script;
use crate::load::map_in_parallel;
use crate::model::{Api, Definition, Design, Table};
use crate::source::{Span, Text};

/// A request that did not become a step, or code whose requests cannot be seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    pub span: Span,
    /// The call and its pattern's name, if a call was seen.
    pub call: Option<(Api, Text)>,
    pub table: Option<Arc<Table>>,
    pub index: Option<Text>,
    pub reason: String,
}

impl Gap {
    pub(super) fn identity(&self) -> impl Ord + use<'_> {
        let table = self.table.as_ref().map(|it| (it.stack.path(), &it.id));
        (self.span.order(), self.call.as_ref().map(|(api, _)| api.name()), table, &self.index)
    }

    pub(super) fn in_code(span: &Span, reason: impl Into<String>) -> Self {
        Self {
            span: span.first_line(),
            call: None,
            table: None,
            index: None,
            reason: reason.into(),
        }
    }
}

pub(super) fn unresolved(placed: &[Placed<'_>], definitions: &[&Definition]) -> Vec<Gap> {
    let gap = |it: &Placed<'_>| {
        let (call, request) = (it.call(), it.request);
        let reason = match &request.table {
            _ if call.api == Api::ExecuteStatement => "PartiQL statements are not read".to_owned(),
            _ if request.step.is_none() => "the request is only known at run time".to_owned(),
            _ if it.home.is_some() => "its index is only known at run time".to_owned(),
            Name::Known(name) if super::wiring::table_of(name).is_none() => {
                format!("no table named `{name}` was found")
            }
            Name::Unknown { hint, .. } if !hint.trim().is_empty() => {
                format!(
                    "no stack says which table `{}` is, and no one table fits",
                    hint.trim_matches([' ', '$', '{', '}'])
                )
            }
            _ => "its table is only known at run time, and no one table fits".to_owned(),
        };
        let table = it.home.map(|home| Arc::clone(&definitions[home.definition].table));
        Gap {
            span: call.span.clone(),
            call: Some((call.api, call.name())),
            table,
            index: request.index_name().cloned(),
            reason,
        }
    };
    placed.iter().filter(|it| it.settled_home().is_none()).map(gap).collect()
}

pub(super) fn mark_possible_reads(
    gaps: &[Gap],
    placed: &[Placed<'_>],
    scripts: &[Arc<Script>],
    definitions: &[&Definition],
    designs: &mut [Design],
) {
    // A table and an index, of which `None` stands for any.
    let mut reads = FxHashSet::<(Option<usize>, Option<&str>)>::default();
    reads.extend(gaps.iter().any(|it| it.call.is_none()).then_some((None, None)));
    for it in placed
        .iter()
        .filter(|it| it.call().api.has_pages() || it.call().api == Api::ExecuteStatement)
    {
        let table = it.home.filter(|home| !home.is_guess).map(|home| home.definition);
        let may_read_index = it.request.index.is_some() || it.request.step.is_none();
        let is_certain = it.settled_home().is_some() && table.is_some();
        reads.extend(
            (may_read_index && !is_certain)
                .then(|| (table, it.request.index_name().map(Text::as_str))),
        );
    }
    let names_of = |at: usize| {
        definitions[at]
            .branches()
            .flat_map(|table| table.indexes.iter())
            .filter_map(|index| index.name.value())
    };
    // An index that the code names, though no call was seen to read it, is read in a way that was missed.
    let unread = |(at, design): (usize, &Design)| {
        names_of(at)
            .filter(|name| {
                (design.complete || !design.patterns.is_empty()) && design.is_unread(name)
            })
            .map(|name| (at, name))
            .collect::<Vec<_>>()
    };
    let unread: Vec<_> = designs.iter().enumerate().flat_map(unread).collect();
    if !unread.is_empty() && !reads.contains(&(None, None)) {
        let named = quoted_in(scripts, unread.iter().map(|(_, name)| *name).collect());
        reads.extend(
            unread
                .iter()
                .filter(|(_, name)| named.contains(name))
                .map(|(at, name)| (Some(*at), Some(name.as_str()))),
        );
    }
    for (at, design) in designs.iter_mut().enumerate().filter(|_| !reads.is_empty()) {
        let may_be_read = |name: &&Text| {
            [None, Some(at)].into_iter().any(|table| {
                [None, Some(name.as_str())].into_iter().any(|index| reads.contains(&(table, index)))
            })
        };
        design.maybe_read.extend(names_of(at).filter(may_be_read).cloned());
    }
}

fn quoted_in<'n>(
    scripts: &[Arc<Script>],
    names: indexmap::IndexSet<&'n Text>,
) -> FxHashSet<&'n Text> {
    let Ok(finder) = AhoCorasick::new(names.iter().map(|it| it.as_bytes())) else {
        return names.into_iter().collect();
    };
    let found = map_in_parallel(scripts, |script| {
        let (text, quotes) = (script.text(), ['"', '\'', '`']);
        let quoted = finder.find_overlapping_iter(text).filter(|it| {
            text[..it.start()].ends_with(quotes) && text[it.end()..].starts_with(quotes)
        });
        quoted.map(|it| names[it.pattern().as_usize()]).collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}
