//! Which commit is the base, and what is read from it.

use serde_json::json;

use super::{FINE, LOST, assert_verdict};
use crate::support::{
    Project, Run, Table, assert_contains, dynalint, invalid_template, terraform_table, text,
};

const NEW_ONLY: [&str; 3] = ["--base", "HEAD", "--new-only"];

fn keyed(key: &str) -> String {
    Table::new(key).template()
}

fn auto(project: &Project, variables: &[(&str, &str)]) -> String {
    let mut command = dynalint(project.path());
    command.args(["check", "--base", "auto", "--format", "json"]).envs(variables.iter().copied());
    text(&Run::of(&mut command).json()["base"]["commit"]).to_owned()
}

fn history(commits: usize) -> Project {
    (0..commits)
        .fold(Project::new(), |it, n| it.with("t.json", keyed(&format!("k{n}"))).committed())
}

#[test]
fn auto_never_compares_a_clean_commit_with_itself() {
    let project = history(3);
    let [head, parent, first] =
        ["HEAD", "HEAD^", "HEAD^^"].map(|it| project.git(&format!("rev-parse {it}")));
    assert_eq!(auto(&project, &[]), parent);
    project.git("update-ref refs/remotes/origin/main HEAD");
    project.write("t.json", project.read("t.json"));
    assert_eq!(auto(&project, &[]), parent);
    assert_contains(
        &project.run(&["check", "--base", "auto"]).stderr,
        &format!("against the parent commit ({})", &parent[..7]),
    );

    project.write("event", json!({ "before": first }).to_string());
    assert_eq!(auto(&project, &[("GITHUB_EVENT_PATH", "event")]), first);
    assert_eq!(auto(&project, &[("CI_COMMIT_BEFORE_SHA", &first)]), first);
    for useless in ["0", "1"] {
        assert_eq!(auto(&project, &[("CI_COMMIT_BEFORE_SHA", &useless.repeat(40))]), parent);
    }
    project.write("t.json", keyed("edited"));
    assert_eq!(auto(&project, &[]), head);
}

#[test]
fn auto_takes_the_branch_that_ci_names_or_the_nearest_main_line() {
    let project = history(5);
    let branch = |name: &str, at: &str| {
        project.git(&format!("update-ref refs/remotes/origin/{name} {at}"));
        project.git(&format!("rev-parse {at}"))
    };
    let [main, release, develop] =
        [branch("main", "HEAD~4"), branch("release/1", "HEAD~3"), branch("develop", "HEAD~2")];
    assert_eq!(auto(&project, &[]), develop);
    assert_eq!(auto(&project, &[("GITHUB_BASE_REF", "release/1")]), release);
    assert_eq!(auto(&project, &[("CI_DEFAULT_BRANCH", "main")]), main);
    project.git("symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main");
    assert_eq!(auto(&project, &[]), main);
    let missing = Run::of(
        dynalint(project.path()).args(["check", "--base", "auto"]).env("GITHUB_BASE_REF", "gone"),
    );
    assert_contains(&missing.stderr, "there is no revision `gone`");
}

#[test]
fn an_edit_counts_even_if_git_is_told_to_overlook_it() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let project = history(1);
        project.git(&format!("update-index {flag} t.json"));
        project.write("t.json", keyed("k9"));
        assert_verdict(&project.check_with(&["--base", "HEAD"]), LOST, flag);
    }
}

#[test]
fn a_submodule_is_compared_with_the_commit_that_the_base_names() {
    let (inner, outer) = (history(1), Project::new().committed());
    let add = ["-c", "protocol.file.allow=always", "submodule", "add"];
    outer.command("git").args(add).arg(inner.path()).arg("data").assert().success();
    outer.commit();
    let check = || outer.check_with(&["--base", "HEAD"]);
    assert_verdict(&check(), FINE, "untouched");
    outer.write("data/t.json", keyed("other"));
    assert_verdict(&check(), LOST, "edited");
    outer.git("-C data commit --all --message=Change");
    assert_verdict(&check(), LOST, "moved on");
    outer.git("add data");
    assert_verdict(&check(), LOST, "staged");
    outer.git(&format!("update-index --cacheinfo 160000,{},data", "1".repeat(40)));
    outer.git("commit --message=Lost");
    assert_contains(&check().words("unchecked-table"), "submodule lacks the commit");
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_as_it_was_at_the_base() {
    let project = Project::new()
        .with("shared/one.txt", terraform_table("main", "name = \"one\""))
        .with("shared/two.txt", terraform_table("main", "name = \"two\""));
    let link =
        |target: &str| project.command("ln").args(["-sf", target, "main.tf"]).assert().success();
    link("shared/one.txt");
    project.commit();
    let check = || project.check_with(&["--base", "HEAD"]);
    assert_verdict(&check(), FINE, "untouched");
    link("shared/two.txt");
    assert_verdict(&check(), LOST, "pointed elsewhere");
    link("shared/one.txt");
    project.write("shared/one.txt", project.read("shared/two.txt"));
    assert_verdict(&check(), LOST, "its target edited");
}

#[cfg(unix)]
#[test]
fn no_filter_is_run_and_a_file_that_one_hides_is_said_to_be_uncompared() {
    for (filter, rule) in [("cat", "table-replacement"), ("base64", "unchecked-table")] {
        let project = Project::new().with(".gitattributes", "*.json filter=x\n").committed();
        let set = ["config", "filter.x.clean", &format!("touch .git/ran; {filter}")];
        project.command("git").args(set).assert().success();
        let project = project.with("t.json", keyed("id")).committed();
        let ran = project.path().join(".git/ran");
        std::fs::remove_file(&ran).unwrap();
        assert_eq!(project.check_with(&["--base", "HEAD"]).headlines(), [""; 0]);
        project.write("t.json", keyed("di"));
        for base in ["HEAD", "auto"] {
            assert!(project.check_with(&["--base", base]).of(rule).is_some(), "{filter}");
        }
        assert!(!ran.exists());
    }
}

#[test]
fn a_named_file_is_compared_with_its_former_name() {
    let project = history(1);
    std::fs::remove_file(project.path().join("t.json")).unwrap();
    project.write("u.json", keyed("other"));
    for staging in ["status", "add --all"] {
        project.git(staging);
        assert_verdict(
            &project.check_with(&["u.json", "--base", "HEAD", "--new-only"]),
            LOST,
            staging,
        );
    }
}

#[test]
fn a_scratch_file_blocks_no_commit_and_hides_nothing() {
    let project = Project::new().with("main.tf", terraform_table("main", "")).committed();
    project.write("scratch.json", invalid_template());
    project.write("scratch.tf", "resource \"aws_dynamodb_table\" \"half\" {");
    let run = project.run(&[&["check"], &NEW_ONLY[..]].concat());
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert_contains(&run.stderr, "Not checked: 2 untracked files.");
    assert_eq!(project.check_with(&[&["scratch.json"], &NEW_ONLY[..]].concat()).status, 1);
    project.write("main.tf", "");
    assert_verdict(&project.check_with(&NEW_ONLY), LOST, "removed");
}

fn hot(entity: &str, pattern: &str, peak: u32) -> String {
    format!(
        "tables: {{Main: {{entities: {{{entity}: {{keys: {{id: A}}}}}}, patterns: {{{pattern}: {{put: {entity}, peak: {peak}/s}}}}}}}}"
    )
}

#[test]
fn a_renamed_finding_is_old_and_one_made_plainly_worse_is_new() {
    let project = Project::new()
        .with("t.json", keyed("id"))
        .with("dynalint.yaml", hot("Item", "add", 2000))
        .committed();
    project.git("mv dynalint.yaml a.dynalint.yaml");
    for (usage, status) in [
        (hot("Item", "add", 2200), 0),
        (hot("Event", "record", 2000), 0),
        (hot("Item", "add", 4000), 1),
        (hot("Event", "record", 4000), 1),
    ] {
        project.write("a.dynalint.yaml", &usage);
        assert_eq!(project.check_with(&NEW_ONLY).status, status, "{usage}");
    }
}

#[test]
fn the_summary_names_what_has_nothing_to_be_compared_with() {
    let project = history(1)
        .with(".gitignore", "out\n")
        .with("out/a.yaml", keyed("id").replace("Main", "Other"));
    let summary =
        |paths: &[&str]| project.run(&[&["check", "--base", "HEAD"], paths].concat()).stderr;
    assert!(!summary(&[]).contains("Not checked"));
    assert_contains(&summary(&[".", "out"]), "changes to tables that git does not track");
    project.git("rm t.json");
    assert_contains(&summary(&[]), "what becomes of 1 deleted stack");
}
