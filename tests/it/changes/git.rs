use super::{FINE, LOST, UNDEPLOYABLE, assert_verdict};
use crate::support::{Project, Report, Table, assert_contains, invalid_template};

fn keyed(key: &str) -> String {
    Table::new(key).template()
}

#[test]
fn it_works_from_a_subdirectory_and_in_a_linked_work_tree() {
    let project = Project::new().with("infra/t.json", keyed("id")).committed();
    project.git("worktree add linked");
    for tree in ["", "linked/"] {
        project.write(&format!("{tree}infra/t.json"), keyed("other"));
        assert_verdict(
            &Report::in_directory(
                &project.path().join(format!("{tree}infra")),
                &["--base", "main"],
            ),
            LOST,
            tree,
        );
    }
    assert_eq!(project.git("status --porcelain --untracked-files=no"), "M infra/t.json");
}

#[test]
fn a_moved_file_is_still_compared() {
    let project = Project::new().with("a/t.json", keyed("id")).with("a/other.txt", "").committed();
    std::fs::remove_file(project.path().join("a/t.json")).unwrap();
    assert_verdict(&project.check_with(&["--base", "HEAD"]), FINE, "deleted");
    project.write("b/stack.json", keyed("id"));
    assert_verdict(&project.check_with(&["--base", "HEAD"]), FINE, "moved");
    project.write("b/stack.json", keyed("other"));
    assert_verdict(&project.check_with(&["--base", "HEAD"]), LOST, "moved and changed");
}

#[test]
fn a_broken_file_removes_no_table() {
    let report = Project::new()
        .with("t.json", keyed("id"))
        .committed()
        .with("t.json", keyed("id") + "}")
        .check_with(&["--base", "HEAD"]);
    assert_eq!((report.status, report.findings().len()), (2, 0));
}

#[test]
fn auto_sees_a_branchs_commits_together_and_not_the_default_branchs() {
    let one = Table::new("id").gsi("One", "a", "ALL");
    let origin = Project::new().with("t.json", keyed("id")).with("u.json", keyed("id")).committed();
    let clone = Project::new();
    clone.command("git").arg("clone").arg(origin.path()).arg(".").assert().success();
    let clone = clone
        .with("t.json", one.template())
        .committed()
        .with("t.json", one.gsi("Two", "b", "ALL").template());
    let _origin = origin.with("u.json", keyed("other")).committed();
    clone.git("fetch");
    assert_verdict(&clone.check_with(&["--base", "HEAD"]), FINE, "one commit");
    assert_verdict(&clone.check_with(&["--base", "auto"]), UNDEPLOYABLE, "the branch");
    clone.git("checkout -- t.json");
    clone.git("merge --no-commit origin/main");
    assert_verdict(&clone.check_with(&["--base", "auto"]), FINE, "while merging");
}

#[test]
fn a_base_that_cannot_be_found_is_an_error() {
    let error = |project: &Project, reference: &str| {
        let run = project.run(&["check", &format!("--base={reference}")]);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        run.stderr
    };
    let project = Project::new().with("t.json", keyed("id"));
    assert_contains(&error(&project, "HEAD"), "one git repository");
    let project = project.committed().committed();
    assert_contains(&error(&project, "nowhere"), "there is no revision `nowhere`");
    assert_contains(&error(&project, "--all"), "there is no revision `--all`");

    project.git("switch --create topic");
    project.commit();
    let shallow = Project::new();
    shallow
        .command("git")
        .args(["clone", "--depth=1", "--no-local"])
        .arg(project.path())
        .arg(".")
        .assert()
        .success();
    shallow.git("remote set-head origin --delete");
    for reference in ["auto", "HEAD~1"] {
        assert_contains(&error(&shallow, reference), "git fetch --unshallow");
    }
}

#[test]
fn a_repository_with_no_commits_has_an_empty_base() {
    let project = Project::new().with("t.json", invalid_template());
    project.git("init");
    for staging in ["status", "add --all"] {
        project.git(staging);
        assert_eq!(
            project.check_with(&["--base", "auto", "--new-only"]).headlines(),
            ["error[invalid-table]"]
        );
    }
}

#[test]
fn new_only_hides_old_findings_by_identity_and_counts_them() {
    let project = Project::new().with("t.json", invalid_template()).committed();
    project.git("mv t.json moved.json");
    project.write(
        "moved.json",
        format!("\n\n{}", Table::new("id").define("new", "S").define("email", "S").template()),
    );
    let report = project.check_with(&["--base", "HEAD", "--new-only"]);
    assert_contains(&report.words("invalid-table"), "`new`");
    assert_eq!(report.json["summary"]["already_in_base"], 1);
    assert_contains(
        &project.run(&["check", "--base", "HEAD", "--new-only"]).stderr,
        "1 error, 1 already in the base",
    );
}

#[test]
fn a_finding_that_gets_worse_is_new() {
    let usage = |peak| {
        format!(
            "tables: {{Main: {{entities: {{Item: {{keys: {{id: A}}}}}}, patterns: {{add: {{put: Item, peak: {peak}/s}}}}}}}}"
        )
    };
    let project =
        Project::new().with("t.json", keyed("id")).with("a.dynalint.yaml", usage(600)).committed();
    for (peak, expected) in [(700, &[][..]), (1100, &["error[fat-partition]"])] {
        project.write("a.dynalint.yaml", usage(peak));
        assert_eq!(project.check_with(&["--base", "HEAD", "--new-only"]).headlines(), expected);
    }
}

#[test]
fn an_acknowledgement_passes_this_commit_and_the_next() {
    let yaml = |comment: &str, key: &str| {
        format!("Resources:\n  {comment}\n  Main: {}\n", Table::new(key).resource())
    };
    let comment = "# dynalint: ignore[table-replacement] it is only a cache";
    for (name, content) in [
        ("t.yaml", yaml(comment, "other")),
        ("t.yaml", format!("{comment}\nResources: {{}}\n")),
        ("dynalint.toml", "[[ignore]]\nrule = 'table-replacement'\ntable = 'Main'\n".to_owned()),
    ] {
        let project = Project::new()
            .with("t.yaml", yaml("", "id"))
            .committed()
            .with("t.yaml", "Resources: {}\n")
            .with(name, content);
        assert_eq!(
            project.check_with(&["--base", "HEAD"]).json["summary"]["suppressed"],
            1,
            "{name}"
        );
        let project = project.committed();
        assert_eq!(
            [project.check_with(&["--base", "HEAD"]).status, project.check().status],
            [0, 0],
            "{name}"
        );
    }
}
