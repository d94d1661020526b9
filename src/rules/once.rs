//! A fault of a call is also one of the declared pattern that stands for it. It is reported once.

use super::{Finding, Label};
use crate::model::Design;

/// Keeps the graver finding of each pair, or else the one in the code, where the fix goes.
pub(super) fn merge(findings: &mut Vec<Finding>, design: &Design) {
    let mut dropped = vec![false; findings.len()];
    for in_code in 0..findings.len() {
        let step = findings[in_code].step.as_ref().and_then(|id| design.step(id));
        let Some(pattern) = step.and_then(|(_, it)| it.call.as_ref()?.declared_as.as_ref()) else {
            continue;
        };
        let is_twin = |it: &Finding| {
            it.pattern.as_ref() == Some(pattern) && is_same_fault(&findings[in_code], it)
        };
        let Some(declared) = findings.iter().position(is_twin).filter(|it| *it != in_code) else {
            continue;
        };
        let (kept, other, text) = if findings[declared].severity() > findings[in_code].severity() {
            (declared, in_code, "made here")
        } else {
            (in_code, declared, "declared here")
        };
        let label = Label::new(&findings[other].primary.span, text);
        findings[kept].related.push(label);
        dropped[other] = true;
    }
    let mut dropped = dropped.into_iter();
    findings.retain(|_| dropped.next() != Some(true));
}

fn is_same_fault(in_code: &Finding, declared: &Finding) -> bool {
    // A subject is what is wrong, and then the name of the pattern.
    let what = |it: &Finding| {
        let [.., subject] = it.identity();
        subject.strip_suffix(it.pattern.as_deref().unwrap_or_default()).map(str::to_owned)
    };
    in_code.index == declared.index
        && match (in_code.rule, declared.rule) {
            // A declared read asks for what it uses, so it is refused where the code's gets nothing.
            ("unprojected-read", "invalid-request") => {
                what(declared).is_some_and(|it| it.starts_with("Unprojected"))
            }
            (a, b) => a == b && what(in_code) == what(declared),
        }
}
