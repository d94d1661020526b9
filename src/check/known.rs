//! The findings that the base had too, which `--new-only` hides.

use std::path::Path;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use crate::config::Severity;
use crate::model::Design;
use crate::proof::PLAINLY_WORSE;
use crate::rules::Finding;

/// The base's findings, under the identities that they would have now.
#[derive(Default)]
pub(super) struct Known {
    /// `None` once it has hidden a finding, since each hides only one.
    weights: Vec<Option<Weight>>,
    by_key: FxHashMap<String, Vec<usize>>,
    /// For each table with a part that may have been renamed, the names that are new.
    new_names: FxHashMap<String, Names>,
    /// Findings under the identities that they would have on an index that may be taking their
    /// index's place. Both indexes have the fault for a time, so these are not used up.
    inherited: FxHashMap<String, Weight>,
}

/// How bad a finding is.
struct Weight {
    severity: Severity,
    /// The proof's measure and its figure.
    figure: Option<(&'static str, f64)>,
    /// Runs a second, for a figure that is of one run.
    rate: Option<f64>,
}

impl Known {
    /// Adds findings on a table of the base, which has since become `after`.
    pub fn add_table(&mut self, before: &Subject, after: &Subject, findings: &[&Finding]) {
        if findings.is_empty() {
            return;
        }
        let (old, new) = (&before.design, &after.design);
        let (home, gone) = (home_of(new), Names::only_in(old, new));
        for finding in findings {
            let renamed = gone.as_ref().map(|names| names.blind_key(finding, &home));
            self.add(
                [key(finding, &home)].into_iter().chain(renamed),
                Weight::of(finding, Some(old)),
            );
            let [rule, _, index, subject] = finding.identity();
            // That an index should go says nothing of the one that takes its place.
            for heir in heirs(index, old, new).filter(|_| !finding.drops_index) {
                let key = [rule, &home, heir, subject].join("\0");
                self.inherited.insert(key, Weight::of(finding, Some(old)));
            }
        }
        self.new_names
            .extend(gone.and_then(|_| Names::only_in(new, old)).map(|names| (home, names)));
    }

    /// Adds a finding that has no table, in the file that is now at `path`.
    pub fn add_in_file(&mut self, finding: &Finding, path: &Path) {
        self.add([key(finding, &path.to_string_lossy())], Weight::of(finding, None));
    }

    fn add(&mut self, keys: impl IntoIterator<Item = String>, weight: Weight) {
        for key in keys {
            self.by_key.entry(key).or_default().push(self.weights.len());
        }
        self.weights.push(Some(weight));
    }

    /// Whether the base had the finding, and about as badly.
    pub fn take(&mut self, finding: &Finding, design: Option<&Design>) -> bool {
        if self.weights.is_empty() {
            return false;
        }
        let home =
            design.map_or_else(|| finding.primary.span.path().to_string_lossy().into(), home_of);
        let renamed = self.new_names.get(&home).map(|names| names.blind_key(finding, &home));
        let keys = [key(finding, &home)].into_iter().chain(renamed);
        let now = Weight::of(finding, design);
        let mut candidates = keys.filter_map(|key| self.by_key.get(&key)).flatten();
        candidates.any(|at| self.weights[*at].take_if(|then| !now.is_worse_than(then)).is_some())
            || self.inherited.get(&key(finding, &home)).is_some_and(|then| !now.is_worse_than(then))
    }
}

impl Weight {
    fn of(finding: &Finding, design: Option<&Design>) -> Self {
        let figure = finding.proof().map(|it| (it.measure(), it.before()));
        let per_run =
            design.filter(|_| figure.is_some_and(|(measure, _)| measure.ends_with("per run")));
        let mut patterns = per_run.into_iter().flat_map(|it| &it.patterns);
        let pattern = patterns.find(|it| Some(&it.name) == finding.pattern.as_ref());
        Self { severity: finding.severity(), figure, rate: pattern.and_then(|it| it.rate) }
    }

    fn is_worse_than(&self, then: &Self) -> bool {
        let (rate, old_rate) = self.rate.zip(then.rate).unwrap_or((1.0, 1.0));
        let has_grown =
            self.figure.zip(then.figure).is_some_and(|((measure, now), (old_measure, old))| {
                measure == old_measure && now * rate > PLAINLY_WORSE * old * old_rate
            });
        self.severity > then.severity || has_grown
    }
}

/// The indexes that may take another's place: those that have taken over one of its reads, and
/// new ones with its partition key.
fn heirs<'a>(index: &'a str, old: &'a Design, new: &'a Design) -> impl Iterator<Item = &'a str> {
    let partition = |design: &Design, name| {
        let key = design.table.key_of(Some(name))?;
        Some(key.partition().filter_map(|it| it.value().cloned()).collect::<Vec<_>>())
    };
    let names = new.table.indexes.iter().filter_map(|it| it.name.as_str());
    names.filter(move |name| {
        let was_read_by = |pattern: &str| old.reads_of(index).any(|(it, _)| it.name == pattern);
        let is_new_twin =
            old.table.index(name).is_none() && partition(old, index) == partition(new, name);
        *name != index && (is_new_twin || new.reads_of(name).any(|(it, _)| was_read_by(&it.name)))
    })
}

/// What identifies a design's table in a key.
fn home_of(design: &Design) -> String {
    format!("{:?}\0{}", design.table.stack, design.table.id)
}

fn key(finding: &Finding, home: &str) -> String {
    let [rule, _, index, subject] = finding.identity();
    // That an index should go is one fault, whichever rule says so.
    let rule = if finding.drops_index { "" } else { rule };
    [rule, home, index, subject].join("\0")
}

/// The names that one revision of a design has and the other lacks, which is how a rename shows.
struct Names(AhoCorasick);

impl Names {
    fn only_in(design: &Design, other: &Design) -> Option<Self> {
        let others: FxHashSet<_> = names_in(other).collect();
        let own: Vec<_> = names_in(design).filter(|it| !others.contains(it)).collect();
        let finder =
            || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&own).ok();
        (!own.is_empty()).then(finder).flatten().map(Self)
    }

    /// A key that is the same for two findings that say the same but for these names.
    fn blind_key(&self, finding: &Finding, home: &str) -> String {
        let [rule, _, index, subject] = finding.identity();
        let text = [index, subject, &finding.message].join("\0");
        let mut key = format!("{rule}\0{home}\0");
        self.0.replace_all_with(&text, &mut key, |found, name, key| {
            let is_inside_word = text[..found.start()].ends_with(char::is_alphanumeric)
                || text[found.end()..].starts_with(char::is_alphanumeric);
            key.push_str(if is_inside_word { name } else { "\0" });
            true
        });
        key
    }
}

fn names_in(design: &Design) -> impl Iterator<Item = &str> {
    let table = &design.table;
    let attributes = design.entities.iter().flat_map(|it| &it.attributes);
    (std::iter::once(table.id.as_str()).chain(table.name.as_str()))
        .chain(table.indexes.iter().filter_map(|it| it.name.as_str()))
        .chain(design.entities.iter().map(|it| it.name.as_str()))
        .chain(attributes.map(|it| it.name.as_str()))
        .chain(design.patterns.iter().map(|it| it.name.as_str()))
        .filter(|name| !name.is_empty())
}
