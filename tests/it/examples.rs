//! The example projects, and the examples on each rule's page.

use crate::support::{Project, Report, Run, Table, assert_contains, dynalint, repository};

fn rules_in(fixture: &str) -> Vec<String> {
    let mut headlines =
        Report::in_directory(&repository().join("fixtures").join(fixture), &[]).headlines();
    headlines.sort();
    headlines
}

#[test]
fn each_faulty_project_has_its_faults() {
    assert_eq!(
        rules_in("order-history/faulty"),
        ["error[fat-partition]", "warning[gsi-read-then-write]", "warning[oversized-projection]"]
    );
    assert_eq!(
        rules_in("leaderboard/faulty"),
        ["error[mutable-primary-key]", "note[excess-indexes]"]
    );
    assert_eq!(rules_in("inbox/faulty"), ["error[lsi-collection-limit]"]);
    assert_eq!(
        rules_in("accounts/faulty"),
        ["error[invalid-request]", "error[unprojected-read]", "warning[gsi-read-then-write]"]
    );
}

#[test]
fn each_fixed_project_has_none() {
    for project in ["order-history", "leaderboard", "inbox", "accounts"] {
        assert_eq!(rules_in(&format!("{project}/fixed")), [""; 0], "{project}");
    }
}

#[test]
fn the_readme_shows_real_output() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let run = Run::of(dynalint(&repository().join("fixtures/order-history/faulty")).arg("check"));
    assert_contains(&run.stdout, shown);
}

#[test]
fn the_manuals_access_patterns_are_sound() {
    let page = std::fs::read_to_string(repository().join("docs/access-patterns.md")).unwrap();
    let patterns = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let template = Table::new("PK SK")
        .gsi("GSI1", "GSI1PK GSI1SK", "KEYS_ONLY")
        .template()
        .replace("Main", "OrdersTable");
    assert_eq!(
        Project::new()
            .with("t.json", template)
            .with("a.dynalint.yaml", patterns)
            .check()
            .headlines(),
        [""; 0]
    );
}

/// The files under a heading of a page. Each code block starts with a comment that names its file.
fn example_files<'a>(page: &'a str, heading: &str) -> Vec<(&'a str, &'a str)> {
    let section = page
        .split(&format!("\n## {heading}\n"))
        .nth(1)
        .unwrap_or_default()
        .split("\n## ")
        .next()
        .unwrap();
    let blocks = section.split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once("\n# ").unwrap().1.split_once('\n').unwrap()).collect()
}

#[test]
fn every_rule_fires_on_its_bad_example_and_not_on_its_good_one() {
    let listing = Project::new().run(&["explain"]).stdout;
    assert_eq!(listing.lines().count(), repository().join("rules").read_dir().unwrap().count());
    for rule in listing.lines().map(|line| line.split(' ').next().unwrap()) {
        let project = Project::new();
        let page = project.run(&["explain", rule]).stdout;
        let write = |heading| {
            example_files(&page, heading)
                .into_iter()
                .for_each(|(name, content)| project.write(name, content))
        };
        write("Deployed");
        project.commit();
        let check_after = |heading| {
            write(heading);
            project.check_with(&["--base", "HEAD"])
        };
        let is_only_note = page.contains("It is always a note.");
        assert!(
            check_after("Bad").severity(rule).is_some_and(|it| (it == "note") == is_only_note),
            "{rule}"
        );
        let good = check_after("Good");
        assert_eq!((good.severity(rule), good.status), (None, 0), "{rule}: {:?}", good.headlines());
    }
}
