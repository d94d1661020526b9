//! Marks the findings that rest on code, and holds back those whose table is a guess.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Basis, Finding, Label};
use crate::model::Design;
use crate::source::Span;

const MAX_CALLERS_SHOWN: usize = 2;

pub(super) fn mark(findings: &mut Vec<Finding>, design: &Design) {
    let from_code: FxHashMap<_, _> =
        design.patterns.iter().filter(|it| !it.is_declared()).map(|it| (&it.name, it)).collect();
    if from_code.is_empty() {
        return;
    }
    for finding in findings.iter_mut() {
        let pattern = finding.pattern.as_ref().and_then(|name| from_code.get(name));
        if finding.basis == Basis::Declared && (pattern.is_some() || !design.is_declared()) {
            finding.basis = Basis::Code;
        }
        let steps = || pattern.iter().flat_map(|it| &it.steps);
        let is_shown = |span: &Span| {
            finding.related.iter().chain([&finding.primary]).any(|it| it.span == span.first_line())
        };
        let mut involved = steps()
            .filter(|it| it.depends_on.is_none() || is_shown(&it.span))
            .filter_map(|it| it.call.as_deref());
        let callers =
            involved.clone().next().into_iter().flat_map(|it| &it.callers).take(MAX_CALLERS_SHOWN);
        let labels: Vec<_> = callers
            .filter(|it| !is_shown(it))
            .map(|it| Label::new(it, "called from here"))
            .collect();
        if involved.any(|it| it.is_guess) {
            finding.doubt(format!("this is a note because no stack says which table the call is for; {} is the one that fits", design.table.id));
        }
        finding.related.extend(labels);
    }
    // A fault in a shared function is one fault, however many callers reach it. The worst stays.
    findings.sort_by_key(|it| std::cmp::Reverse(it.severity()));
    let mut seen = FxHashSet::default();
    findings.retain(|it| {
        let Some(pattern) = it.pattern.as_ref().and_then(|name| from_code.get(name)) else {
            return true;
        };
        let key = |span: &Span, what: String| {
            (it.rule, span.path().to_owned(), span.range(), it.index.clone(), what)
        };
        let is_new_place = seen.insert(key(&it.primary.span, String::new()));
        // The forms of one request can have its fault in texts that are put together at several places.
        let is_new_fault = pattern.steps.len() > 1
            || seen.insert(key(&pattern.span, it.message.replace(pattern.name.as_str(), "")));
        is_new_place && is_new_fault
    });
}
