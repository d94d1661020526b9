//! Puts findings in the order, and in the groups, in which a person reads them.

use rustc_hash::FxHashMap;

use crate::rules::{Finding, Label};

/// A finding that stands for others with the same cause.
pub(super) struct Cause<'a> {
    pub finding: &'a Finding,
    others: Vec<&'a Finding>,
}

impl<'a> Cause<'a> {
    /// The gravest come last, next to the prompt. Findings of one rule and severity have one cause
    /// if they say the same, as copies of a template do, or have the same help for one place.
    pub fn gather(findings: &'a [Finding]) -> Vec<Self> {
        let mut causes: Vec<Self> = Vec::new();
        let (mut by_message, mut by_place) = (FxHashMap::default(), FxHashMap::default());
        for finding in findings {
            let (kind, span) = ((finding.rule, finding.severity()), &finding.primary.span);
            let message = (kind, &finding.message, &finding.construct_path);
            let place = (kind, span.path(), span.range(), &finding.help);
            let known = by_message.get(&message).or(by_place.get(&place)).copied();
            let at = known.unwrap_or(causes.len());
            by_message.insert(message, at);
            by_place.insert(place, at);
            match causes.get_mut(at) {
                Some(cause) => cause.others.push(finding),
                None => causes.push(Self { finding, others: Vec::new() }),
            }
        }
        causes.sort_by_key(|it| it.finding.severity());
        causes
    }

    /// How many findings this is.
    pub fn size(&self) -> usize {
        1 + self.others.len()
    }

    /// A label for each of the other findings.
    pub fn other_places(&self) -> Vec<Label> {
        let label = |other: &&Finding| {
            let own = Some(other.headline()).filter(|it| *it != self.finding.headline());
            Label::new(&other.primary.span, own.unwrap_or_else(|| "the same here".to_owned()))
        };
        self.others.iter().map(label).collect()
    }
}
