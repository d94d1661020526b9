//! Runs the projects in `tests/code/*.md`. `tests/code/README.md` gives the format.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Project, place, repository, text};

const LABELS: [&str; 6] = ["error", "warning", "note", "request", "guess", "gap"];

#[derive(Clone, Default)]
struct Section {
    depth: usize,
    title: String,
    files: BTreeMap<String, String>,
    /// Rules, and `requests`.
    checks: Vec<String>,
}

/// The sections that have no others in them, each with all that it inherits.
fn cases(markdown: &str) -> Vec<Section> {
    let (mut open, mut cases) = (vec![Section::default()], Vec::new());
    let mut lines = markdown.lines().chain(["# End"]);
    while let Some(line) = lines.next() {
        let depth = line.bytes().take_while(|it| *it == b'#').count();
        let current = open.last_mut().unwrap();
        if let Some(info) = line.strip_prefix("```") {
            let name = info.split_once(' ').unwrap_or_else(|| panic!("{line} names no file")).1;
            let block = lines.by_ref().take_while(|it| *it != "```");
            current
                .files
                .entry(name.to_owned())
                .or_default()
                .extend(block.flat_map(|it| [it, "\n"]));
        } else if let Some(names) = line.strip_prefix("Checks: ") {
            current.checks = names.split('`').skip(1).step_by(2).map(str::to_owned).collect();
        } else if depth > 0 {
            cases.extend((depth <= current.depth).then(|| current.clone()));
            open.retain(|it| it.depth < depth);
            let parent = open.last().unwrap();
            open.push(Section {
                depth,
                title: format!("{} / {}", parent.title, &line[depth + 1..]),
                ..parent.clone()
            });
        }
    }
    cases
}

impl Section {
    fn expected(&self) -> BTreeSet<String> {
        let mut expected = BTreeSet::new();
        for (name, content) in &self.files {
            for (number, line) in (1..).zip(content.lines()) {
                let comment =
                    line.rsplit_once(" // ").or(line.rsplit_once(" # ")).map_or("", |it| it.1);
                let is_labelled =
                    |it: &&str| it.split_once(": ").is_some_and(|it| LABELS.contains(&it.0));
                expected.extend(
                    comment
                        .split("; ")
                        .filter(is_labelled)
                        .map(|it| format!("{name}:{number} {it}")),
                );
            }
        }
        expected
    }

    fn found(&self) -> BTreeSet<String> {
        let project =
            self.files.iter().fold(Project::new(), |it, (name, content)| it.with(name, content));
        let is_checked = |name: &str| self.checks.iter().any(|it| it == name);
        let report = project.check();
        assert_ne!(report.status, 2, "{}", self.title);
        let findings = report.findings().iter().filter(|it| is_checked(text(&it["rule"])));
        let mut found: BTreeSet<_> = findings
            .map(|it| format!("{} {}: {}", place(it), text(&it["severity"]), text(&it["rule"])))
            .collect();
        if is_checked("requests") {
            let listing = project.run(&["patterns", "--format", "json"]).json();
            found.extend(listing["requests"].as_array().unwrap().iter().map(request));
        }
        found
    }
}

fn request(it: &Value) -> String {
    let label = match (it["unresolved"].is_string(), it["guessed"] == true) {
        (true, _) => "gap",
        (_, true) => "guess",
        _ => "request",
    };
    let words: Vec<_> =
        ["operation", "table", "index"].iter().filter_map(|name| it[name].as_str()).collect();
    format!(
        "{} {label}: {}",
        place(it),
        if words.is_empty() { "file".to_owned() } else { words.join(" ") }
    )
}

#[test]
fn projects_give_what_their_comments_say() {
    let directory = repository().join("tests/code");
    let read = |name: &std::path::Path| std::fs::read_to_string(directory.join(name)).unwrap();
    let names = directory.read_dir().unwrap().map(|it| it.unwrap().path());
    let pages = names
        .filter(|it| it.extension().is_some_and(|it| it == "md") && !it.ends_with("README.md"));
    let mut all: Vec<_> = pages.flat_map(|it| cases(&read(&it))).collect();
    let wanted = std::env::var("CASE").unwrap_or_default();
    all.retain(|it| it.title.contains(&wanted));
    assert!(!all.is_empty());
    let failure = |case: &mut Section| {
        assert!(!case.checks.is_empty(), "{} checks nothing", case.title);
        if !case
            .files
            .keys()
            .any(|it| it.ends_with(".yaml") || it.ends_with(".yml") || it.ends_with(".tf"))
        {
            case.files.insert("template.yaml".to_owned(), super::TEMPLATE.to_owned());
        }
        let (expected, found) = (case.expected(), case.found());
        let (missing, unexpected): (Vec<_>, Vec<_>) =
            (expected.difference(&found).collect(), found.difference(&expected).collect());
        (expected != found).then(|| {
            format!("{}\n  missing: {missing:?}\n  unexpected: {unexpected:?}", case.title)
        })
    };
    let failures: Vec<_> = all.par_iter_mut().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
