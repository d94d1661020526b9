//! A whole check in a line: what was read, what was found, and what was not read.

use crate::check::{Reason, Report};
use crate::config::Severity;
use crate::rules::words::counted;

pub const NO_TABLE: &str = "No DynamoDB table was found.";

pub fn summary(report: &Report) -> String {
    let count = |count: usize, noun: &str| counted(count as f64, noun);
    let unless_none = |number: usize, text: String| (number > 0).then_some(text);
    let figures = &report.summary;
    let of = |severity: Severity| {
        let number = report.findings.iter().filter(|it| it.severity() == severity).count();
        unless_none(number, count(number, &severity.to_string()))
    };
    let mut found: Vec<_> =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(of).collect();
    let hidden = [
        unless_none(figures.suppressed, format!("{} suppressed", figures.suppressed)),
        unless_none(
            figures.already_in_base,
            format!("{} already in the base", figures.already_in_base),
        ),
    ];
    let is_blank =
        found.is_empty() && hidden.iter().all(Option::is_none) && report.problems.is_empty();
    found.extend(found.is_empty().then(|| "no findings".to_owned()));
    found.extend(hidden.into_iter().flatten());

    let mut text = if is_blank && figures.tables + figures.patterns == 0 {
        NO_TABLE.to_owned()
    } else {
        let read = [
            Some(count(figures.tables, "table")),
            unless_none(
                figures.patterns,
                format!("and {}", count(figures.patterns, "access pattern")),
            ),
            unless_none(figures.files, format!("in {}", count(figures.files, "file"))),
            report.base.as_ref().map(|base| format!("against {}", base.name)),
        ];
        format!(
            "Checked {}: {}.",
            read.into_iter().flatten().collect::<Vec<_>>().join(" "),
            found.join(", ")
        )
    };

    let omitted = |reason| report.omissions.iter().filter(|it| it.reason == reason).count();
    let (links, untracked) = (omitted(Reason::LeadsOut), omitted(Reason::Untracked));
    let (generated, deleted) = (omitted(Reason::NotInBase), omitted(Reason::DeletedStack));
    let languages = Vec::from_iter(report.unread_languages());
    let unread = [
        unless_none(
            report.problems.len(),
            format!("input with {}", count(report.problems.len(), "mistake")),
        ),
        unless_none(figures.unchecked, format!("tables in {}", count(figures.unchecked, "place"))),
        unless_none(
            figures.unresolved,
            format!(
                "{} in code (`dynalint patterns` says why)",
                count(figures.unresolved, "place")
            ),
        ),
        unless_none(languages.len(), format!("code in {}", languages.join(" and "))),
        unless_none(
            figures.not_replayed,
            format!(
                "{} that could not be replayed (`--format json` lists them)",
                count(figures.not_replayed, "suspected fault")
            ),
        ),
        unless_none(links, format!("{} out of the project", count(links, "link"))),
        unless_none(untracked, count(untracked, "untracked file")),
        unless_none(generated, "changes to tables that git does not track".to_owned()),
        unless_none(deleted, format!("what becomes of {}", count(deleted, "deleted stack"))),
        unless_none(
            omitted(Reason::InvalidAtBase),
            "changes to tables that were invalid at the base".to_owned(),
        ),
        unless_none(
            omitted(Reason::NoGit),
            "tracked files that match .gitignore, since git failed".to_owned(),
        ),
    ];
    let unread: Vec<_> = unread.into_iter().flatten().collect();
    if !unread.is_empty() {
        text += &format!(" Not checked: {}.", unread.join(", "));
    }
    text
}
