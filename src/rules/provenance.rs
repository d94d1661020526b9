//! Marks the findings that rest on code, and holds back those whose table is a guess.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Basis, Finding, Label, one_off};
use crate::config::Severity;
use crate::model::{Certainty, Design, Pattern};
use crate::source::Span;

const MAX_CALLERS_SHOWN: usize = 2;

pub(super) fn mark(findings: &mut Vec<Finding>, design: &Design) {
    let mut from_code = FxHashMap::<_, Vec<&Pattern>>::default();
    design
        .patterns
        .iter()
        .filter(|it| !it.is_declared())
        .for_each(|it| from_code.entry(&it.name).or_default().push(it));
    if from_code.is_empty() {
        return;
    }
    // All requests of one function have its name.
    let pattern_of = |finding: &Finding| {
        let named = from_code.get(finding.pattern.as_ref()?)?;
        let is_meant = |it: &&&Pattern| match &finding.step {
            Some(id) => it.steps.iter().any(|step| step.is(id)),
            None => finding.shows(&it.span),
        };
        named.iter().find(is_meant).or(named.first()).copied()
    };
    findings.retain(|finding| {
        let needs_traffic = finding.severity() < Severity::Error
            && one_off::RULES_OF_TRAFFIC.contains(&finding.rule);
        let call = pattern_of(finding).and_then(|it| it.steps.first()?.call.as_deref());
        !(needs_traffic && call.is_some_and(one_off::makes))
    });
    for finding in findings.iter_mut() {
        let pattern = pattern_of(finding);
        if finding.basis == Basis::Declared && (pattern.is_some() || !design.is_declared()) {
            finding.basis = Basis::Code;
        }
        let steps = pattern.iter().flat_map(|it| &it.steps);
        let involved: Vec<_> = steps
            .filter(|it| it.depends_on.is_none() || finding.shows(&it.span))
            .filter_map(|it| it.call.as_deref())
            .collect();
        let callers =
            involved.first().into_iter().flat_map(|it| it.callers()).take(MAX_CALLERS_SHOWN);
        let labels: Vec<_> = callers
            .filter(|it| !finding.shows(it))
            .map(|it| Label::new(it, "called from here"))
            .collect();
        match involved.iter().map(|it| it.certainty).min().filter(|_| finding.needs_table) {
            Some(Certainty::Guess) => {
                finding.doubt(format!("this is a note because no stack says which table the call is for; {} is the one that fits", design.table.id))
            }
            Some(Certainty::OneOf(tables)) => finding.candidate_tables = tables,
            _ => {}
        }
        finding.related.extend(labels);
    }
    // A fault in a shared function is one fault, however many callers reach it. The worst stays,
    // with the narrowest label.
    findings.sort_by_key(|it| {
        (std::cmp::Reverse(it.severity()), it.step.as_ref().map(|_| it.primary.span.range().len()))
    });
    let mut seen = FxHashSet::default();
    findings.retain(|it| {
        let Some(pattern) = pattern_of(it) else { return true };
        let key = |span: &Span, what: &str| {
            (it.rule, span.path().to_owned(), span.range(), it.index.clone(), what.to_owned())
        };
        let is_new_place = seen.insert(key(&it.primary.span, ""));
        // The variants of one request can have its fault in texts that are put together at several places.
        let is_new_fault = pattern.steps.len() > 1 || seen.insert(key(&pattern.span, &it.message));
        is_new_place && is_new_fault
    });
}
